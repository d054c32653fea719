//! Streaming on all cores, in bounded memory, with results that do not depend on the cores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use dda_core::Result;

/// Each core holds a block and a group of rows, so more would only cost memory.
const MAX_WORKERS: usize = 16;

/// Each item that `produce` emits goes through `map` on any core, through `fold` in the order of
/// emission, and through `then` on any core. Of several errors in `map` and `fold`, the earliest
/// item's is returned.
pub fn in_order<A: Send, B, C>(
    produce: impl FnOnce(&mut dyn FnMut(A) -> bool) -> Result<()>,
    map: impl Fn(A) -> Result<B> + Sync,
    mut fold: impl FnMut(B) -> Result<C> + Send,
    then: impl Fn(C) -> Result<()> + Sync,
) -> Result<()> {
    let (queue, items) = mpsc::sync_channel(2);
    let items = Mutex::new(items);
    let (error, stopped) = (OnceLock::new(), AtomicBool::new(false));
    // `fold` is a baton: each item waits for it, and passes it on. A failed item drops it.
    let (first, mut baton) = mpsc::channel::<&mut (dyn FnMut(B) -> Result<C> + Send)>();
    first.send(&mut fold).ok();
    let produced = thread::scope(|scope| {
        let work = || {
            while let Some(next) = items.lock().ok().and_then(|items| items.recv().ok()) {
                let (item, baton, pass): (A, mpsc::Receiver<_>, mpsc::Sender<_>) = next;
                let mapped = map(item);
                let Ok::<&mut (dyn FnMut(B) -> Result<C> + Send), _>(fold) = baton.recv() else {
                    stopped.store(true, Ordering::Relaxed);
                    continue;
                };
                let folded = mapped.and_then(&mut *fold).inspect(|_| drop(pass.send(fold)));
                if let Err(failure) = folded.and_then(&then) {
                    error.get_or_init(|| failure);
                    stopped.store(true, Ordering::Relaxed);
                }
            }
        };
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS) {
            scope.spawn(work);
        }
        let queue = queue;
        produce(&mut |item| {
            let (pass, next) = mpsc::channel();
            let sent = queue.send((item, std::mem::replace(&mut baton, next), pass));
            sent.is_ok() && !stopped.load(Ordering::Relaxed)
        })
    });
    error.into_inner().map_or(produced, Err)
}

#[cfg(test)]
mod tests {
    use dda_core::Error;

    use super::*;

    #[test]
    fn folds_in_order_up_to_the_earliest_error() {
        let mut seen = Vec::new();
        let result = in_order(
            |emit| {
                (0..1000)
                    .find(|&item| !emit(item))
                    .map(drop)
                    .ok_or(Error::input("never stopped", ""))
            },
            |item| if item < 500 { Ok(item) } else { Err(Error::input(item.to_string(), "")) },
            |item: u32| {
                seen.push(item);
                Ok(())
            },
            |()| Ok(()),
        );
        assert_eq!(result.unwrap_err().cause, "500");
        assert!(seen.into_iter().eq(0..500));
    }
}
