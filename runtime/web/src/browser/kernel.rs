//! The browser's engine as a [`Kernel`], under the same sealed WASI as wasmtime.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use dda_core::{
    Built, Cause, Chunk, ChunkSource, Digest, Hashed, Job, Kernel, KernelVersion, Language,
    Outcome, Program, Result, Source, Stop,
};
use dda_wasi::{CALLS, Sandbox};

use super::glue::{self, GuestMemory};
use super::not_here;

/// The modules that have been compiled.
#[derive(Default)]
pub struct Browser(Mutex<BTreeMap<Digest, i32>>);

struct Compiled(i32);

struct Chunks(Arc<dyn ChunkSource>);

thread_local! {
    /// The run that is under way, and what has stopped it.
    static RUNNING: RefCell<Option<(Sandbox, Option<Stop>)>> = const { RefCell::new(None) };
}

impl Kernel for Browser {
    fn version(&self) -> KernelVersion {
        KernelVersion { wasmtime: "none".into(), behaviour: dda_wasi::BEHAVIOUR }
    }

    fn counts_fuel(&self) -> bool {
        false
    }

    fn build(&self, source: &Source, _: &str) -> Result<Built> {
        let module = match source.language {
            Language::Wasm => source.main().to_vec(),
            Language::Wat => {
                let built = wat::parse_bytes(source.main());
                built.map_err(|_| not_here("its text does not compile"))?.into_owned()
            }
            _ => return Err(not_here("a browser cannot build Rust")),
        };
        Ok(Built { module: Hashed::new(module), compiler: None })
    }

    fn load(&self, module: &Hashed) -> Result<Box<dyn Program>> {
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(handle) = compiled.get(&module.digest()) {
            return Ok(Box::new(Compiled(*handle)));
        }
        let handle =
            crate::rewrite(module.bytes(), glue::fuses()).and_then(|it| glue::compile(&it));
        let handle =
            handle.map_err(|why| not_here(format!("this browser cannot run a module: {why}")))?;
        compiled.insert(module.digest(), handle);
        Ok(Box::new(Compiled(handle)))
    }

    fn load_for_many(&self, module: &Hashed) -> Result<Box<dyn Program>> {
        self.load(module)
    }

    fn catch_interrupts(&self) {}

    fn was_interrupted(&self) -> bool {
        false
    }
}

impl dda_wasi::Host for Chunks {
    fn fetch(&mut self, chunk: &Chunk, _: &[Chunk]) -> Result<Arc<Hashed>> {
        self.0.share(chunk.digest)
    }

    /// The reader stops a check by ending its worker.
    fn check(&self) -> Result<(), Stop> {
        Ok(())
    }
}

impl Program for Compiled {
    fn run(&self, job: &Job, chunks: Arc<dyn ChunkSource>) -> Outcome {
        RUNNING.set(Some((Sandbox::new(job, Box::new(Chunks(chunks))), None)));
        let ending = glue::start_guest(self.0);
        let (sandbox, stop) = RUNNING.take().expect("runs do not nest");
        let stop = stop.or(match ending {
            0 => None,
            1 => Some(Stop::new(Cause::Trap, format!("it trapped: {}", glue::complaint()))),
            _ => Some(Stop::new(
                Cause::Host,
                format!("it met a limit of this browser ({})", glue::complaint()),
            )),
        });
        sandbox.finish(stop, 0)
    }
}

/// The call's error number, or -1 once the run has stopped. A guest can catch what the worker then
/// throws, and so has to get no further answer.
pub fn call(place: usize, arguments: &[i64]) -> i32 {
    RUNNING.with_borrow_mut(|running| {
        let Some((sandbox, stop @ None)) = running else { return -1 };
        sandbox.call(CALLS[place].0, arguments, &mut GuestMemory).map_or_else(
            |stopped| {
                *stop = Some(stopped);
                -1
            },
            i32::from,
        )
    })
}
