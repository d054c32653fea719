//! Where installed engines lie: `engines/<name>`, a manifest's digest, and `engines/objects/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dda_core::{
    Built, ChunkSink, ChunkSource, Digest, Engine, Engines, Error, Hashed, IoContext, Language,
    Progress, Result, Source, Step, Store, Wheel,
};
use dda_evidence::{Batch, Objects};
use dda_scratch::Scratch;

/// A guest's small read costs the hashing of one chunk.
const CHUNK_BYTES: usize = 256 << 10;

/// The folders that hold this machine's engines.
pub struct EngineCache {
    /// In the order in which they are searched.
    folders: Vec<PathBuf>,
    writable: Option<PathBuf>,
    /// Outside the cache: the objects of every engine that this user's runs were made on.
    kept: Option<PathBuf>,
}

/// An engine that was found in the cache.
pub struct Installed {
    /// As it is stored; a freeze names its digest.
    pub manifest: Hashed,
    /// The same, parsed.
    pub engine: Engine,
    /// Where it was found.
    pub folder: PathBuf,
}

fn objects_in(folder: &Path) -> Objects {
    Objects::new(folder.into(), "objects")
}

impl EngineCache {
    /// Engines are looked for beside the executable, in `share/dda` of its prefix, where a release
    /// has them, and then in the cache, where they are installed.
    pub fn new(beside_executable: Option<&Path>, cache: Option<&Path>) -> Self {
        let shipped =
            beside_executable.and_then(Path::parent).map(|prefix| prefix.join("share/dda"));
        let folders = [beside_executable, shipped.as_deref(), cache].into_iter().flatten();
        let folders = folders.map(|folder| folder.join("engines"));
        let writable = cache.map(|cache| cache.join("engines"));
        Self { folders: folders.collect(), writable, kept: None }
    }

    /// The same, keeping engines that were run below the user's `state` folder.
    pub fn keeping_in(self, state: Option<PathBuf>) -> Self {
        Self { kept: state.map(|state| state.join("engines")), ..self }
    }

    fn places(&self) -> impl Iterator<Item = Objects> {
        self.folders.iter().chain(&self.kept).map(|folder| objects_in(folder))
    }

    fn recall(&self, key: Digest) -> Option<Hashed> {
        let digest =
            fs::read_to_string(self.writable.as_ref()?.join(format!("made-{key}"))).ok()?;
        self.fetch(digest.parse().ok()?).ok()
    }

    /// A cache that cannot be written costs only time.
    fn remember(&self, key: Digest, made: &Hashed) {
        if let Some(folder) = &self.writable
            && objects_in(folder).put_unsynced(made).is_ok()
        {
            fs::write(folder.join(format!("made-{key}")), made.digest().to_string()).ok();
        }
    }

    /// The first engine of that name, or an error if its manifest is damaged.
    pub fn find(&self, name: &str) -> Result<Option<Installed>> {
        let named = self
            .folders
            .iter()
            .find_map(|folder| Some((folder, fs::read_to_string(folder.join(name)).ok()?)));
        let Some((folder, digest)) = named else { return Ok(None) };
        let manifest =
            digest.trim().parse().ok().and_then(|digest| objects_in(folder).get(digest).ok()?);
        let manifest = manifest.ok_or_else(|| {
            Error::input(
                format!("the {name} engine in {} is damaged", folder.display()),
                Step::InstallEngine(name.into()),
            )
        })?;
        Ok(Some(Installed { engine: Engine::parse(&manifest)?, manifest, folder: folder.clone() }))
    }

    fn require(&self, language: Language) -> Result<Installed> {
        let name = language.engine().unwrap_or_default();
        self.find(name)?.ok_or_else(|| {
            Error::input(
                format!(
                    "a .{} variant needs the {name} engine, which is not installed",
                    language.extension()
                ),
                Step::InstallEngine(name.into()),
            )
        })
    }

    /// Where new ones are installed; an error if there is no cache.
    pub fn folder(&self) -> Result<&Path> {
        self.writable.as_deref().ok_or_else(|| {
            Error::input(
                "there is no cache folder to install an engine in",
                "set DDA_CACHE_DIR to a folder outside the workdir",
            )
        })
    }

    /// Makes an engine the one for `name`. The objects of earlier ones stay.
    pub fn put(
        &self,
        name: &str,
        engine: Engine,
        module: &Hashed,
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Result<Installed> {
        let folder = self.folder()?;
        let batch = Batch::into(objects_in(folder));
        let keep = |bytes: &[u8]| batch.keep_bytes(bytes.into());
        let files = files.iter().map(|(path, bytes)| {
            Ok((path.clone(), bytes.chunks(CHUNK_BYTES).map(keep).collect::<Result<_>>()?))
        });
        let engine = Engine { files: files.collect::<Result<_>>()?, ..engine };
        let manifest = engine.to_object();
        batch.keep(module)?;
        batch.keep(&manifest)?;
        batch.finish()?;
        let (pointer, unfinished) =
            (folder.join(name), folder.join(format!(".{name}.{}", std::process::id())));
        let written = fs::write(&unfinished, manifest.digest().to_string());
        written.and_then(|()| fs::rename(&unfinished, &pointer)).or_cannot("write", &pointer)?;
        Ok(Installed { manifest, engine, folder: folder.into() })
    }
}

impl ChunkSource for EngineCache {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.places().find_map(|objects| objects.get(digest).ok()?).ok_or_else(|| {
            Error::input(
                "a file of the engine is missing or damaged",
                "run `dda engine install` for it again",
            )
        })
    }
}

impl Store for EngineCache {
    fn has(&self, digest: Digest) -> bool {
        self.places().any(|objects| objects.has(digest))
    }
}

impl Engines for EngineCache {
    fn installed(&self, language: Language) -> Result<Hashed> {
        Ok(self.require(language)?.manifest)
    }

    fn current(&self, language: Language) -> Result<Hashed> {
        let name = language.engine().unwrap_or_default();
        let Installed { manifest, engine, folder } = self.require(language)?;
        if !crate::is_outdated(name, &engine) {
            return Ok(manifest);
        }
        // An engine that came with an executable hides the one that is installed.
        let first = match &self.writable {
            Some(cache) if *cache == folder => String::new(),
            _ => format!("remove {}, then ", folder.join(name).display()),
        };
        Err(Error::input(
            format!(
                "the {name} engine was made by another version of dda, and may give values that \
                 this one has corrected"
            ),
            Step::InstallEngine(name.into()).amid(format!("{first}run "), ""),
        ))
    }

    fn require_genuine(&self, language: Language) -> Result<()> {
        let name = language.engine().unwrap_or_default();
        let Ok(Some(installed)) = self.find(name) else { return Ok(()) };
        if !crate::install::is_altered(name, &installed) {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "the {name} engine in {} is not the one that dda makes",
                installed.folder.display()
            ),
            Step::InstallEngine(name.into()),
        ))
    }

    fn prebuilt(&self, source: &Source) -> Option<Built> {
        crate::prebuilt::find(self, source)
    }

    fn keep(&self, engine: &Engine, from: &dyn ChunkSource) -> Result<()> {
        let missing =
            || Error::input("there is no folder to keep the engine in", "set DDA_STATE_DIR");
        let kept = objects_in(self.kept.as_ref().ok_or_else(missing)?);
        fs::create_dir_all(kept.path()).or_cannot("make", kept.path())?;
        let chunks = engine.files.values().flatten();
        let lacking = chunks.clone().filter(|chunk| !kept.has_chunk(chunk)).map(|it| it.digest);
        let batch = Batch::into(kept.clone());
        for digest in lacking.chain((!kept.has(engine.module)).then_some(engine.module)) {
            // A second name for the cache's file takes no room, and outlasts the first.
            let [file, name] =
                [self.folder().map(objects_in).unwrap_or(kept.clone()), kept.clone()]
                    .map(|objects| objects.path().join(digest.to_string()));
            if fs::hard_link(file, name).is_err() {
                batch.keep(&from.fetch(digest)?)?;
            }
        }
        batch.finish()?;
        chunks
            .filter(|chunk| !kept.has_chunk(chunk))
            .try_for_each(|it| kept.put(&from.fetch(it.digest)?))
    }

    fn wheels(&self, requirements: &[String], progress: &dyn Progress) -> Result<Vec<Wheel>> {
        let key = Digest::derive(
            "dda packages",
            &Vec::from_iter(requirements.iter().map(|it| it.as_bytes())),
        );
        let recall = || {
            let listed: Vec<(String, Digest)> =
                serde_json::from_slice(self.recall(key)?.bytes()).ok()?;
            let wheel = |(name, digest)| Some(Wheel { name, file: self.fetch(digest).ok()? });
            listed.into_iter().map(wheel).collect::<Option<Vec<_>>>()
        };
        if let Some(wheels) = recall() {
            return Ok(wheels);
        }
        let scratch = Scratch::new().or_cannot("make a folder in", std::env::temp_dir())?;
        let folder = scratch.path().join("wheels");
        fs::create_dir(&folder).or_cannot("make", &folder)?;
        let wheels = dda_python::wheels(requirements, &folder, progress)?;
        for (folder, wheel) in self.writable.iter().cycle().zip(&wheels) {
            objects_in(folder).put_unsynced(&wheel.file).ok();
        }
        let listed: Vec<_> = wheels.iter().map(|it| (&it.name, it.file.digest())).collect();
        self.remember(key, &Hashed::new(serde_json::json!(listed).to_string()));
        Ok(wheels)
    }

    fn cached(&self, key: Digest, make: &dyn Fn() -> Result<Hashed>) -> Result<Hashed> {
        self.recall(key).map_or_else(|| make().inspect(|made| self.remember(key, made)), Ok)
    }
}
