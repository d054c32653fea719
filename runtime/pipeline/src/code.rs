//! The module that runs a variant: its own, or the engine of its language.

use dda_core::{ChunkSink, ChunkSource, Digest, Engine, Error, Hashed, Host, Program, Result};
use dda_evidence::{Batch, Workdir};

use crate::event::Freeze;
use crate::supply::Supply;
use crate::variant::Variant;

/// Larger modules and sources go to the store, to keep the repository small.
pub const MAX_COMMITTED_BYTES: usize = 4 << 20;
const MANY_RUNS: usize = 16;

#[derive(Clone)]
pub struct Code {
    pub module: Hashed,
    compiler: Option<String>,
    /// The manifest, as stored and as parsed.
    engine: Option<(Hashed, Engine)>,
}

impl Code {
    pub fn new(host: &Host, supply: &Supply, variant: &Variant) -> Result<Self> {
        let language = variant.source.language;
        if language.engine().is_some() {
            return Self::of_engine(supply, host.engines.current(language)?);
        }
        host.progress.doing(&format!("building {}", variant.path));
        let build = || host.kernel.build(&variant.source, &variant.path);
        let built = host.engines.prebuilt(&variant.source).map_or_else(build, Ok)?;
        Ok(Self { module: built.module, compiler: built.compiler, engine: None })
    }

    /// Like [`Code::new`], for a replay: an engine that is outdated can still confirm a result.
    pub fn own(host: &Host, supply: &Supply, variant: &Variant) -> Result<Self> {
        let language = variant.source.language;
        match language.engine() {
            Some(_) => Self::of_engine(supply, host.engines.installed(language)?),
            None => Self::new(host, supply, variant),
        }
    }

    /// What `frozen` is tied to, whatever has been installed since. `None` before its first run.
    pub fn frozen(supply: &Supply, frozen: &Freeze) -> Option<Result<Self>> {
        let module = frozen.module?;
        if Self::is_at_hand(supply, frozen) == Ok(false) {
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
            Some(engine) => supply.fetch(engine).and_then(|engine| Self::of_engine(supply, engine)),
            None => supply.fetch(module).map(|module| Self {
                module,
                compiler: frozen.compiler.clone(),
                engine: None,
            }),
        })
    }

    /// Whether the engine that `frozen` is tied to, if any, is in the store or installed.
    pub fn is_at_hand(supply: &Supply, frozen: &Freeze) -> Result<bool> {
        let engine =
            frozen.engine.map(|engine| Engine::parse(&supply.fetch(engine)?)).transpose()?;
        Ok(engine
            .iter()
            .flat_map(Engine::objects)
            .all(|object| supply.has(object) || supply.fetch(object).is_ok()))
    }

    fn of_engine(supply: &Supply, manifest: Hashed) -> Result<Self> {
        let engine = Engine::parse(&manifest)?;
        Ok(Self {
            module: supply.fetch(engine.module)?,
            compiler: None,
            engine: Some((manifest, engine)),
        })
    }

    pub fn engine(&self) -> Option<&Engine> {
        self.engine.as_ref().map(|(_, engine)| engine)
    }

    /// For that many runs.
    pub fn load(&self, host: &Host, runs: usize) -> Result<Box<dyn Program>> {
        host.progress.doing(match self.engine {
            Some(_) => {
                "loading the engine, which takes minutes if this machine has not compiled it yet"
            }
            None => "loading the module",
        });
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

    /// Copies the engine into the store, so that no upgrade can strand a run.
    pub fn keep_engine(&self, workdir: &Workdir, supply: &Supply) -> Result<()> {
        let batch = Batch::into(workdir.store());
        let objects = self.engine().into_iter().flat_map(Engine::objects);
        for digest in objects.filter(|digest| !workdir.store().has(*digest)) {
            batch.keep(&supply.fetch(digest)?)?;
        }
        batch.finish()
    }
}

/// Puts the large ones among `objects` in the store, and returns those to commit.
pub fn to_commit<'a>(
    workdir: &Workdir,
    objects: impl Iterator<Item = &'a Hashed>,
) -> Result<Vec<&'a Hashed>> {
    let (small, large): (Vec<_>, Vec<_>) =
        objects.partition(|object| object.bytes().len() <= MAX_COMMITTED_BYTES);
    large.into_iter().try_for_each(|object| workdir.store().put(object))?;
    Ok(small)
}

/// What decides the module that runs, as recorded and as this machine would make it.
pub type ProgramKey = (&'static str, Option<Digest>, Option<Digest>, Option<Digest>);

impl Freeze {
    pub(crate) fn program(&self) -> ProgramKey {
        let source = self.language.engine().is_none().then(|| self.source());
        (self.language.extension(), source, self.module, self.engine)
    }
}
