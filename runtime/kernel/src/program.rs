//! Running a loaded module, and telling how it ended.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll, Waker};

use dda_core::{Cause, ChunkSource, Error, Job, Limits, Outcome, Program, Result, Stop};
use wasmtime::{ExternType, InstancePre, Linker, Module, Store, ThrownException, Trap};

use crate::ahead::Ahead;
use crate::binding::Guest;
use crate::host::{Machine, Watch};
use crate::memory::prefer_huge_pages;

/// How often a guest pauses so that the host can look at the time: every few milliseconds. Fuel is
/// counted anyway, so this costs the guest nothing, where epochs would add a check to every loop.
const FUEL_BETWEEN_PAUSES: u64 = 20_000_000;

const ENTRY_POINT: &str = "_start";

/// A WASI command whose imports are resolved.
pub struct Command {
    linked: InstancePre<Guest>,
    interrupt: Arc<AtomicBool>,
}

impl Command {
    pub fn link(
        linker: &Linker<Guest>,
        module: &Module,
        interrupt: Arc<AtomicBool>,
    ) -> Result<Self> {
        let remedy =
            "build it as a command for wasm32-wasip1 that imports only wasi_snapshot_preview1";
        let linked = linker.instantiate_pre(module).map_err(|error| {
            Error::refused(
                format!("the module imports what the sandbox does not offer: {error:#}"),
                remedy,
            )
        })?;
        match module.get_export(ENTRY_POINT) {
            Some(ExternType::Func(entry)) if entry.params().len() + entry.results().len() == 0 => {
                Ok(Self { linked, interrupt })
            }
            _ => Err(Error::refused(
                format!(
                    "the module exports no `{ENTRY_POINT}` function without parameters or results"
                ),
                remedy,
            )),
        }
    }

    async fn execute(&self, store: &mut Store<Guest>, fuel: u64) -> wasmtime::Result<()> {
        store.fuel_async_yield_interval(Some(FUEL_BETWEEN_PAUSES))?;
        store.set_fuel(fuel)?;
        let instance = self.linked.instantiate_async(&mut *store).await?;
        let entry = instance.get_typed_func::<(), ()>(&mut *store, ENTRY_POINT)?;
        if let Some(memory) = instance.get_memory(&mut *store, "memory") {
            prefer_huge_pages(memory.data_mut(&mut *store));
        }
        // What instantiation costs differs by operating system, so the count starts here.
        store.set_fuel(fuel)?;
        entry.call_async(store, ()).await
    }
}

impl Program for Command {
    fn run(&self, job: &Job, chunks: Arc<dyn ChunkSource>) -> Outcome {
        let watch = Watch::start(job.limits, Arc::clone(&self.interrupt));
        let guest = Guest::new(job, Machine { chunks: Ahead::new(chunks), watch: watch.clone() });
        let mut store = Store::new(self.linked.module().engine(), guest);
        store.limiter(|guest| guest);

        let ended = drive(self.execute(&mut store, job.limits.fuel), &watch);
        let fuel = job.limits.fuel.saturating_sub(store.get_fuel().unwrap_or(0));
        let stop = ended.err().map(|error| classify(&error, &job.limits));
        store.into_data().sandbox.finish(stop, fuel)
    }
}

/// No host call ever waits, so the future is pending only when the guest has paused.
pub fn drive<T>(
    guest: impl Future<Output = wasmtime::Result<T>>,
    watch: &Watch,
) -> wasmtime::Result<T> {
    let mut guest = pin!(guest);
    loop {
        match guest.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(ended) => return ended,
            Poll::Pending => watch.check()?,
        }
    }
}

pub fn classify(error: &wasmtime::Error, limits: &Limits) -> Stop {
    if let Some(stop) = error.downcast_ref::<Stop>() {
        return stop.clone();
    }
    let reason = error.root_cause().to_string();
    let guests_doing = error.is::<wiggle::GuestError>()
        || error.is::<ThrownException>()
        // wiggle has no type for this one.
        || reason.contains("missing required memory export");
    match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => Stop::at_limit(Cause::Fuel, limits),
        Some(Trap::StackOverflow) => Stop::new(Cause::Stack, "the call stack overflowed"),
        None if !guests_doing => Stop::new(Cause::Host, format!("the host failed: {reason}")),
        _ => Stop::new(
            Cause::Trap,
            format!("it trapped: {}", reason.trim_start_matches("wasm trap: ")),
        ),
    }
}
