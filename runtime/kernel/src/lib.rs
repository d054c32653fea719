//! The sealed kernel: wasmtime and wasmtime-wasi's ABI over [`dda_wasi`], which shows a guest
//! nothing of the host, and the building of variants. It knows no git, journal or spec.
//!
//! A run is a pure function of the module and a [`dda_core::Job`]. Only the time limit, an
//! interrupt, the native stack and host errors fall outside that, and they end a run as aborted.
//!
//! ```
//! use dda_core::{Hashed, Kernel};
//!
//! let kernel = dda_kernel::SealedKernel::new(None)?;
//! assert!(kernel.load(&Hashed::new("not a module")).is_err());
//! # Ok::<(), dda_core::Error>(())
//! ```
#![warn(missing_docs)]

mod ahead;
mod binding;
mod cache;
mod capped;
mod engine;
mod host;
mod memory;
mod pool;
mod program;
mod rustc;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use dda_core::{Built, Error, Hashed, Kernel, KernelVersion, Language, Program, Result, Source};
use wasmtime::{InstanceAllocationStrategy, Linker};

pub use cache::check_private;
pub use rustc::Rustc;

const WASMTIME_VERSION: &str = "48.0.11";
/// By one core.
const BYTES_COMPILED_A_SECOND: usize = 400_000;

/// The [`Kernel`] that runs guests on wasmtime.
pub struct SealedKernel {
    linker: Linker<binding::Guest>,
    /// `None` inside if the machine has no address space for a pool.
    pooled: OnceLock<Option<Linker<binding::Guest>>>,
    cache: cache::Cache,
    interrupt: Arc<AtomicBool>,
}

impl SealedKernel {
    /// Compiled code is kept under `cache`, if that folder can be made private to the user.
    pub fn new(cache: Option<PathBuf>) -> Result<Self> {
        let linker = engine::linker(InstanceAllocationStrategy::OnDemand).map_err(|error| {
            Error::input(
                format!("wasmtime cannot start on this machine: {error:#}"),
                "use a 64-bit machine whose processor has SIMD",
            )
        })?;
        let cache = cache::Cache::new(cache);
        Ok(Self { linker, pooled: OnceLock::new(), cache, interrupt: Arc::default() })
    }

    fn link(&self, linker: &Linker<binding::Guest>, module: &Hashed) -> Result<Box<dyn Program>> {
        let compiled = self.cache.module(linker.engine(), module)?;
        Ok(Box::new(program::Command::link(linker, &compiled, Arc::clone(&self.interrupt))?))
    }
}

impl Kernel for SealedKernel {
    fn version(&self) -> KernelVersion {
        KernelVersion { wasmtime: WASMTIME_VERSION.into(), behaviour: dda_wasi::BEHAVIOUR }
    }

    fn build(&self, source: &Source, shown_as: &str) -> Result<Built> {
        let ready = |module: Vec<u8>| Built { module: Hashed::new(module), compiler: None };
        match source.language {
            Language::Rust => Rustc::find()?.build(source, shown_as, &self.cache),
            Language::Sql | Language::Python | Language::Notebook => Err(Error::input(
                format!("{shown_as} is run by an engine, and is not built"),
                "run it with `dda run`",
            )),
            Language::Wasm => Ok(ready(source.main().to_vec())),
            Language::Wat => wat::Parser::new()
                .parse_bytes(Some(shown_as.as_ref()), source.main())
                .map(|module| ready(module.into_owned()))
                .map_err(|error| does_not_compile(shown_as, error.to_string())),
        }
    }

    fn load(&self, module: &Hashed) -> Result<Box<dyn Program>> {
        self.link(&self.linker, module)
    }

    fn seconds_to_compile(&self, module: &Hashed) -> u64 {
        let bytes_a_second = BYTES_COMPILED_A_SECOND * rayon::current_num_threads();
        let is_done = self.cache.has(self.linker.engine(), module);
        if is_done { 0 } else { (module.bytes().len() / bytes_a_second) as u64 }
    }

    fn load_for_many(&self, module: &Hashed) -> Result<Box<dyn Program>> {
        let pooled = self.pooled.get_or_init(|| engine::linker(pool::config().into()).ok());
        self.link(
            pooled.as_ref().filter(|_| pool::fits(module.bytes())).unwrap_or(&self.linker),
            module,
        )
    }

    fn catch_interrupts(&self) {
        let interrupt = Arc::clone(&self.interrupt);
        // It fails only if the handler is there already.
        ctrlc::set_handler(move || interrupt.store(true, Ordering::Relaxed)).ok();
    }

    fn was_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }
}

fn does_not_compile(shown_as: &str, diagnostics: String) -> Error {
    Error::refused(format!("{shown_as} does not compile"), "fix it and run the command again")
        .with_detail(diagnostics)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_no_module_is_refused_on_one_line() {
        let refused = SealedKernel::new(None).unwrap().load(&Hashed::new("not wasm"));
        let cause = refused.err().unwrap().cause;
        assert!(cause.contains("magic") && !cause.contains('\n'), "{cause}");
    }

    #[test]
    fn the_recorded_wasmtime_version_is_the_one_linked() {
        let pinned = format!("name = \"wasmtime\"\nversion = \"{WASMTIME_VERSION}\"");
        assert!(include_str!("../../../Cargo.lock").contains(&pinned));
    }
}
