//! The module that runs a variant: its own, or the engine of its language.

use dda_core::{ChunkSource, Engine, Error, Hashed, Host, Program, Result};
use dda_record::code::Variant;
use dda_record::event::Freeze;

use crate::stores::Stores;

const MANY_RUNS: usize = 16;

/// A module, with the compiler or the engine that it came from.
#[derive(Clone)]
pub struct Code {
    /// What the kernel loads.
    pub module: Hashed,
    compiler: Option<String>,
    /// The manifest, as stored and as parsed.
    engine: Option<(Hashed, Engine)>,
}

impl Code {
    /// For new work: it builds the variant, or takes the current engine.
    pub fn new(host: &Host, stores: &Stores, variant: &Variant) -> Result<Self> {
        let language = variant.source.language;
        if language.engine().is_some() {
            return Self::of_engine(stores, host.engines.current(language)?);
        }
        host.progress.doing(&format!("building {}", variant.path));
        let build = || host.kernel.build(&variant.source, &variant.path);
        let built = host.engines.prebuilt(&variant.source).map_or_else(build, Ok)?;
        Ok(Self { module: built.module, compiler: built.compiler, engine: None })
    }

    /// Like [`Code::new`], for a replay: an engine that is outdated can still confirm a result.
    pub fn own(host: &Host, stores: &Stores, variant: &Variant) -> Result<Self> {
        let language = variant.source.language;
        match language.engine() {
            Some(_) => Self::of_engine(stores, host.engines.installed(language)?),
            None => Self::new(host, stores, variant),
        }
    }

    /// What `frozen` is tied to, whatever has been installed since. `None` before its first run.
    pub fn frozen(stores: &Stores, frozen: &Freeze) -> Option<Result<Self>> {
        let module = frozen.module?;
        if Self::is_at_hand(stores, frozen) == Ok(false) {
            let name = frozen.language.engine().unwrap_or_default();
            return Some(Err(Error::input(
                format!(
                    "`{}` is frozen to a {name} engine that is neither in the store nor installed",
                    frozen.variant
                ),
                format!(
                    "run `dda engine install {name}`; if that gives another one, get a copy of the store that the run was made in"
                ),
            )));
        }
        Some(match frozen.engine {
            Some(engine) => stores.fetch(engine).and_then(|engine| Self::of_engine(stores, engine)),
            None => stores.fetch(module).map(|module| Self {
                module,
                compiler: frozen.compiler.clone(),
                engine: None,
            }),
        })
    }

    /// Whether the engine that `frozen` is tied to, if any, is here. A bundle has its module, and only
    /// the pieces that its runs read.
    pub(crate) fn is_at_hand(stores: &Stores, frozen: &Freeze) -> Result<bool> {
        let engine =
            frozen.engine.map(|engine| Engine::parse(&stores.fetch(engine)?)).transpose()?;
        Ok(engine
            .is_none_or(|it| stores.has(it.module) || it.objects().all(|it| stores.can_fetch(it))))
    }

    fn of_engine(stores: &Stores, manifest: Hashed) -> Result<Self> {
        let engine = Engine::parse(&manifest)?;
        Ok(Self {
            module: stores.fetch(engine.module)?,
            compiler: None,
            engine: Some((manifest, engine)),
        })
    }

    /// `None` if the module is the variant's own.
    pub fn engine(&self) -> Option<&Engine> {
        self.engine.as_ref().map(|(_, engine)| engine)
    }

    /// For that many runs.
    pub fn load(&self, host: &Host, runs: usize) -> Result<Box<dyn Program>> {
        match host.kernel.seconds_to_compile(&self.module) {
            0..3 => host.progress.doing("loading the code"),
            seconds => host.progress.announce(&format!("compiling the code for this machine, which is done once and takes about {seconds} s")),
        }
        if runs < MANY_RUNS {
            host.kernel.load(&self.module)
        } else {
            host.kernel.load_for_many(&self.module)
        }
    }

    /// `source` tied to this code.
    pub fn freeze(&self, source: Freeze) -> Freeze {
        Freeze {
            module: Some(self.module.digest()),
            compiler: self.compiler.clone(),
            engine: self.engine.as_ref().map(|(manifest, _)| manifest.digest()),
            ..source
        }
    }

    /// What a freeze has to bring besides the source.
    pub fn object(&self) -> &Hashed {
        self.engine.as_ref().map_or(&self.module, |(manifest, _)| manifest)
    }
}
