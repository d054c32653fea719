//! Running a loaded module, and telling how it ended.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll, Waker};

use dda_core::{Cause, ChunkSource, Error, Job, Limits, Outcome, Program, Result, Stop};
use wasmtime::{ExternType, InstancePre, Linker, Module, Store, ThrownException, Trap};

use crate::memory::prefer_huge_pages;
use crate::wasi::{Sandbox, Watch};

/// How often a guest pauses so that the host can look at the time: every few milliseconds. Fuel is
/// counted anyway, so this costs the guest nothing, where epochs would add a check to every loop.
const FUEL_BETWEEN_PAUSES: u64 = 20_000_000;

const ENTRY_POINT: &str = "_start";

/// A WASI command whose imports are resolved.
pub struct Command {
    linked: InstancePre<Sandbox>,
    interrupt: Arc<AtomicBool>,
}

impl Command {
    pub fn link(
        linker: &Linker<Sandbox>,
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

    async fn execute(&self, store: &mut Store<Sandbox>, fuel: u64) -> wasmtime::Result<()> {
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
        let sandbox = Sandbox::new(job, chunks, watch.clone());
        let mut store = Store::new(self.linked.module().engine(), sandbox);
        store.limiter(|sandbox| &mut sandbox.memory_limit);

        let ended = drive(self.execute(&mut store, job.limits.fuel), &watch);
        let fuel = job.limits.fuel.saturating_sub(store.get_fuel().unwrap_or(0));
        let stop = ended.err().and_then(|error| classify(&error, &job.limits));
        store.into_data().finish(stop, fuel)
    }
}

/// No host call ever waits, so the future is pending only when the guest has paused.
fn drive(guest: impl Future<Output = wasmtime::Result<()>>, watch: &Watch) -> wasmtime::Result<()> {
    let mut guest = pin!(guest);
    loop {
        match guest.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(ended) => return ended,
            Poll::Pending => watch.check()?,
        }
    }
}

/// `None` if the guest only exited with code 0.
fn classify(error: &wasmtime::Error, limits: &Limits) -> Option<Stop> {
    if let Some(stop) = error.downcast_ref::<Stop>() {
        return (stop.code != Some(0)).then(|| stop.clone());
    }
    let reason = error.root_cause().to_string();
    let guests_doing = error.is::<wiggle::GuestError>()
        || error.is::<ThrownException>()
        // wiggle has no type for this one.
        || reason.contains("missing required memory export");
    Some(match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => Stop::at_limit(Cause::Fuel, limits),
        Some(Trap::StackOverflow) => Stop::new(Cause::Stack, "the call stack overflowed"),
        None if !guests_doing => Stop::new(Cause::Host, format!("the host failed: {reason}")),
        _ => Stop::new(
            Cause::Trap,
            format!("it trapped: {}", reason.trim_start_matches("wasm trap: ")),
        ),
    })
}
