//! A variant's files, and what a freeze says of them.

use dda_core::{ChunkSource, Digest, Hashed, Language, Result, Source};

use crate::event::Freeze;
use crate::layout::VARIANTS;
use crate::notebook::Notebook;

/// A variant's source, and where its main file is.
pub struct Variant {
    /// From the workdir.
    pub path: String,
    /// Its files, the shared ones too.
    pub source: Source,
}

impl Variant {
    /// Fixes its files under `id`, with no module yet.
    pub fn freeze(&self, id: &str) -> Freeze {
        Freeze {
            variant: id.into(),
            path: self.path.clone(),
            language: self.source.language,
            files: self
                .source
                .files
                .iter()
                .map(|(name, file)| (name.clone(), file.digest()))
                .collect(),
            module: None,
            compiler: None,
            engine: None,
        }
    }

    /// Leaves out shared files that came after `frozen`, and names a file that differs from it.
    pub fn compare_with(&mut self, frozen: &Freeze) -> Option<String> {
        self.source.files.retain(|name, _| frozen.files.contains_key(name));
        let differs = |(name, digest): &(&String, &_)| {
            self.source.files.get(*name).map(Hashed::digest) != Some(**digest)
        };
        let (name, _) = frozen.files.iter().rev().find(differs)?;
        Some(if is_shared(name) { format!("{VARIANTS}/{name}") } else { self.path.clone() })
    }
}

/// What decides the module that runs, as recorded and as this machine would make it.
pub type ProgramKey = (&'static str, Option<Digest>, Option<Digest>, Option<Digest>);

/// One of a variant's files, as people read it.
pub fn readable(name: &str, file: &Hashed) -> String {
    let is_notebook = name == Language::Notebook.main_file();
    let notebook = is_notebook.then(|| Notebook::of_stored(file.bytes())).flatten();
    notebook.map_or_else(|| String::from_utf8_lossy(file.bytes()).into(), |it| it.as_script())
}

fn is_shared(name: &str) -> bool {
    name.contains('/')
}

impl Freeze {
    /// Fetches the files that it names.
    pub fn load(&self, objects: &dyn ChunkSource) -> Result<Source> {
        let files =
            self.files.iter().map(|(name, digest)| Ok((name.clone(), objects.fetch(*digest)?)));
        Ok(Source { language: self.language, files: files.collect::<Result<_>>()? })
    }

    /// Where one of its files lay in the workdir.
    pub fn path_of(&self, name: &str) -> String {
        if is_shared(name) { format!("{VARIANTS}/{name}") } else { self.path.clone() }
    }

    /// Equal for two freezes that the same module runs.
    pub fn program(&self) -> ProgramKey {
        let source = self.language.engine().is_none().then(|| self.source());
        (self.language.extension(), source, self.module, self.engine)
    }

    /// Each file's path and text, the main one first. A ready module has none.
    pub fn texts(&self, objects: &dyn ChunkSource) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for (name, digest) in self.files.iter().filter(|_| self.language != Language::Wasm) {
            texts.push((self.path_of(name), readable(name, &objects.fetch(*digest)?)));
        }
        texts.sort_by_key(|(path, _)| *path != self.path);
        Ok(texts)
    }
}
