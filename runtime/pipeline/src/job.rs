//! From the record of a run to the kernel's job, and from its outcome back to a record. Running and
//! verifying both go this way, which is why they agree.

use std::collections::BTreeMap;

use dda_core::{
    Cause, ChunkSink, ChunkSource, Content, Digest, Engine, Error, Hashed, Job, Limits, Outcome,
    Result, Source, Status, Stop,
};
use dda_snapshot::Manifest;

use crate::event::{End, Params, Start};
use crate::figures;
use crate::state::State;
use crate::supply::Supply;

type Files = BTreeMap<String, Content>;

/// The files that all runs of one variant on one snapshot share.
#[derive(Clone)]
pub struct Setting(Files);

impl Setting {
    pub fn new(manifest: &Manifest, source: &Source, engine: Option<&Engine>) -> Self {
        let of_engine = engine.into_iter().flat_map(|engine| &engine.files);
        let mut files: Files = of_engine
            .map(|(path, chunks)| (path.clone(), Content::Chunks(chunks[..].into())))
            .collect();
        files.extend(manifest.mounts());
        for (name, file) in &source.files {
            files.insert(format!("variant/{name}"), Content::Bytes(file.bytes().into()));
        }
        Self(files)
    }

    /// With the outputs of the steps that it needs.
    pub fn with(mut self, inputs: Files) -> Self {
        self.0.extend(inputs);
        self
    }

    pub fn job(&self, params: &Params, seed: Digest, limits: Limits) -> Job {
        let mut files = self.0.clone();
        let params = serde_json::to_vec(params).expect("parameters have text keys");
        files.insert("variant/params.json".into(), Content::Bytes(params.into()));
        Job { files, seed, limits }
    }
}

/// What a run finds under `/in`.
pub fn inputs(state: &State, start: &Start, supply: &Supply) -> Result<Files> {
    let mut files = Files::new();
    for (variant, run) in &start.needs {
        for (name, digest) in state.find_run(run)?.outputs().into_iter().flatten() {
            let bytes = supply.fetch(*digest)?.into_bytes();
            files.insert(format!("in/{variant}/{name}"), Content::Bytes(bytes.into()));
        }
    }
    Ok(files)
}

/// A run's end, with the bytes that it names.
pub struct Finished {
    pub end: End,
    pub stdout: Hashed,
    pub stderr: Hashed,
    pub outputs: BTreeMap<String, Hashed>,
    pub bytes_checked: u64,
    pub host_error: Option<Error>,
}

impl Finished {
    pub fn new(run: &str, outcome: Outcome) -> Self {
        let Outcome { stop, fuel, stdout, stderr, outputs, read, bytes_checked, host_error } =
            outcome;
        let stop = stop.or_else(|| {
            let problem = figures::parse(outputs.get(figures::FILE)?).err()?;
            Some(Stop::new(
                Cause::Figures,
                format!("/out/{} is not valid: {problem}", figures::FILE),
            ))
        });
        let (stdout, stderr) = (Hashed::new(stdout), Hashed::new(stderr));
        let outputs: BTreeMap<_, _> =
            outputs.into_iter().map(|(name, bytes)| (name, Hashed::new(bytes))).collect();
        let end = End {
            run: run.into(),
            status: Status::of(stop.as_ref()),
            stop,
            fuel,
            stdout: stdout.digest(),
            stderr: stderr.digest(),
            outputs: outputs.iter().map(|(name, output)| (name.clone(), output.digest())).collect(),
            read,
        };
        Self { end, stdout, stderr, outputs, bytes_checked, host_error }
    }

    /// The one output that is committed. The rest may hold rows.
    pub fn figures(&self) -> Option<&Hashed> {
        self.outputs.get(figures::FILE).filter(|_| self.end.status == Status::Completed)
    }

    /// Its outputs, as a step that needs `variant` sees them.
    pub fn as_inputs(&self, variant: &str) -> Files {
        let outputs = self.outputs.iter();
        outputs
            .map(|(name, output)| {
                (format!("in/{variant}/{name}"), Content::Bytes(output.bytes().into()))
            })
            .collect()
    }

    pub fn keep_outputs(&self, store: &dyn ChunkSink) -> Result<()> {
        let outputs = [&self.stdout, &self.stderr].into_iter().chain(self.outputs.values());
        let mut private =
            outputs.filter(|output| !output.bytes().is_empty() && Some(*output) != self.figures());
        private.try_for_each(|output| store.keep(output))
    }
}

impl End {
    /// stdout, stderr and every output.
    pub(crate) fn digests(&self) -> impl Iterator<Item = Digest> {
        [self.stdout, self.stderr].into_iter().chain(self.outputs.values().copied())
    }
}

/// The bytes of a run's stdout, stderr or output.
pub fn output(workdir: &dda_evidence::Workdir, digest: Digest) -> Result<Vec<u8>> {
    if digest == Digest::of(b"") {
        Ok(Vec::new())
    } else {
        workdir.object(digest).map(Hashed::into_bytes)
    }
}
