//! Memory images of the interpreter with libraries imported, which runs start from.

use std::collections::BTreeMap;
use std::sync::Arc;

use dda_core::{
    ChunkSource, Content, Digest, Error, Hashed, Job, Limits, Outcome, Program, Result,
};

/// `dda._engine.images` says what each one holds, and which one a variant gets.
pub const NAMES: [&str; 3] = ["plain", "pandas", "everything"];

/// Runs the engine with no image and no variant, but an order to save this image.
pub fn make(
    name: &str,
    program: &dyn Program,
    files: &BTreeMap<String, Content>,
) -> Result<Vec<u8>> {
    let mut files = files.clone();
    files.insert("engine/make-image".into(), Content::Bytes(name.as_bytes().into()));
    let mut outcome = run(program, files);
    match (outcome.stop, outcome.outputs.remove("image")) {
        (None, Some(image)) => Ok(image),
        (stop, _) => {
            let why = stop.map_or("it saved nothing".into(), |stop| stop.detail);
            Err(Error::refused(
                format!("Python could not prepare its `{name}` image: {why}"),
                "run the command again, with 2 GB of memory free",
            )
            .with_detail(String::from_utf8_lossy(&outcome.stderr)))
        }
    }
}

/// The seed is fixed, so that an image is the same everywhere. Runs seed their generators anew.
pub fn run(program: &dyn Program, files: BTreeMap<String, Content>) -> Outcome {
    let seed = Digest::derive("dda python image", &[]);
    program.run(&Job { files, seed, limits: Limits::default() }, Arc::new(NoChunks))
}

struct NoChunks;

impl ChunkSource for NoChunks {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        Err(Error::input(format!("there is no chunk {digest}"), "mount the file as bytes"))
    }
}
