//! Making an engine, compiling it once, and putting it on the shelf.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dda_core::{Digest, Engine, Error, Hashed, IoContext, Kernel, Result};

use crate::{Installed, Shelf};

pub struct Installer<'a> {
    pub shelf: &'a Shelf,
    pub kernel: &'a dyn Kernel,
    /// Hears each step, with how long it takes.
    pub say: &'a dyn Fn(&str),
}

pub fn is_outdated(_name: &str, _engine: &Engine) -> bool {
    false
}

impl Installer<'_> {
    pub fn install(&self, name: &str, from: Option<&Path>) -> Result<Installed> {
        let file = from.ok_or_else(|| Error::input("no module was given", "pass --from"))?;
        let module = Hashed::new(fs::read(file).or_cannot("read", file)?);
        self.kernel.load(&module)?;
        let engine = Engine {
            about: "a ready module".into(),
            recipe: None::<Digest>,
            module: module.digest(),
            files: BTreeMap::new(),
        };
        self.shelf.put(name, engine, &module, &BTreeMap::new())
    }
}
