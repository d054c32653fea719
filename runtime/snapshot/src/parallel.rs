//! Streaming on all cores, in bounded memory, with results that do not depend on the cores.
//! Where no thread can be started, the calling one does all the work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use dda_core::Result;

/// Each core holds a block and a group of rows, so more would only cost memory.
const MAX_WORKERS: usize = 16;

/// Does the two side by side.
pub fn both<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let started = thread::Builder::new().spawn_scoped(scope, &first);
        let second = second();
        let joined = started.map_or_else(|_| Ok(first()), |started| started.join());
        (joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// Each item that `produce` emits goes through `map` on any core, through `fold` in the order of
/// emission, and through `then` on any core. Of several errors in `map` and `fold`, the earliest
/// item's is returned.
pub fn in_order<A: Send, B, C>(
    produce: impl FnOnce(&mut dyn FnMut(A) -> bool) -> Result<()>,
    map: impl Fn(A) -> Result<B> + Sync,
    fold: impl FnMut(B) -> Result<C> + Send,
    then: impl Fn(C) -> Result<()> + Sync,
) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    in_order_on(cores.min(MAX_WORKERS), produce, map, fold, then)
}

fn in_order_on<A: Send, B, C>(
    workers: usize,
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
    let handle = |(item, baton, pass): (A, mpsc::Receiver<_>, mpsc::Sender<_>)| {
        let mapped = map(item);
        let Ok::<&mut (dyn FnMut(B) -> Result<C> + Send), _>(fold) = baton.recv() else {
            return stopped.store(true, Ordering::Relaxed);
        };
        let folded = mapped.and_then(&mut *fold).inspect(|_| drop(pass.send(fold)));
        if let Err(failure) = folded.and_then(&then) {
            error.get_or_init(|| failure);
            stopped.store(true, Ordering::Relaxed);
        }
    };
    let produced = thread::scope(|scope| {
        let work = || {
            while let Some(next) = items.lock().ok().and_then(|items| items.recv().ok()) {
                handle(next);
            }
        };
        let started = (0..workers).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work));
        let (is_alone, queue) = (started.count() == 0, queue);
        produce(&mut |item| {
            let (pass, next) = mpsc::channel();
            let task = (item, std::mem::replace(&mut baton, next), pass);
            if is_alone {
                handle(task);
            } else if queue.send(task).is_err() {
                return false;
            }
            !stopped.load(Ordering::Relaxed)
        })
    });
    error.into_inner().map_or(produced, Err)
}

#[cfg(test)]
mod tests {
    use dda_core::Error;

    use super::*;

    #[test]
    fn folds_in_order_up_to_the_earliest_error_with_or_without_threads() {
        for workers in [0, 1, 4] {
            let mut seen = Vec::new();
            let result = in_order_on(
                workers,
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
}
