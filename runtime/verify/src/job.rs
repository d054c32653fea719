//! From the record of a run to the kernel's job, and from its outcome back to a record. Running and
//! verifying both go this way, which is why they agree.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{
    Cause, ChunkSink, ChunkSource, Content, Digest, Engine, Error, Hashed, Job, Limits, Outcome,
    Result, Source, Status, Stop,
};
use dda_record::event::{End, Params, Start};
use dda_record::figures::{self, Figures};
use dda_record::roles::variant_of;
use dda_record::state::State;
use dda_snapshot::Manifest;

use crate::stores::Stores;

/// Where a guest may list the outputs that hold no row of a source. It is no output itself.
const SUMMARIES: &str = ".dda-summaries";
/// The folder of the outputs whose names are withheld, and the output that has those names.
const RENAMED: &str = "withheld/";
const NAMES: &str = "withheld/names.json";
const KEPT_EXTENSIONS: [&str; 5] = [".csv", ".json", ".png", ".svg", ".txt"];

type Files = BTreeMap<String, Content>;

/// The files that all runs of one variant on one snapshot share.
#[derive(Clone)]
pub struct Setting(Files);

impl Setting {
    /// Mounts the engine's files, the snapshot and the variant's source.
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

    /// The job of one run in it.
    pub fn job(&self, params: &Params, seed: Digest, limits: Limits) -> Job {
        let mut files = self.0.clone();
        let params = serde_json::to_vec(params).expect("parameters have text keys");
        files.insert("variant/params.json".into(), Content::Bytes(params.into()));
        Job { files, seed, limits }
    }
}

/// What a run finds under `/in`.
pub fn inputs(state: &State, start: &Start, stores: &Stores) -> Result<Files> {
    let mut files = Files::new();
    for (variant, run) in &start.needs {
        let step = state.find_run(run)?;
        if let Some(end) = &step.end {
            files.extend(as_inputs(end, (variant, &step.start.params), |_, digest| {
                stores.fetch(stores.as_seen(digest))
            })?);
        }
    }
    Ok(files)
}

/// A run's end, with the bytes that it names.
pub struct Finished {
    /// What the journal is to say.
    pub end: End,
    /// What it printed.
    pub stdout: Hashed,
    /// What it printed as errors.
    pub stderr: Hashed,
    /// By path below `/out`.
    pub outputs: BTreeMap<String, Hashed>,
    /// The chunks that it read from.
    pub chunks_read: BTreeSet<Digest>,
    /// The bytes that were fetched and hashed for it.
    pub bytes_checked: u64,
    /// What the machine failed it with, if it did.
    pub host_error: Option<Error>,
}

impl Finished {
    /// Hashes what `run` left. It has failed if its `figures.json` is not valid.
    pub fn new(run: &str, outcome: Outcome) -> Self {
        let Outcome {
            stop,
            fuel,
            stdout,
            stderr,
            mut outputs,
            read,
            chunks_read,
            bytes_checked,
            host_error,
        } = outcome;
        let summaries = outputs.remove(SUMMARIES).map(|listed| {
            let listed = String::from_utf8_lossy(&listed);
            listed.lines().filter(|name| outputs.contains_key(*name)).map(String::from).collect()
        });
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
            figures: None,
            summaries,
            renamed: BTreeSet::new(),
            alike_on_synthetic: None,
            pieces: None,
            kept_back: BTreeSet::new(),
        };
        Self { end, stdout, stderr, outputs, chunks_read, bytes_checked, host_error }
    }

    /// The one output that may be committed. The rest may hold rows.
    pub fn figures(&self) -> Option<&Hashed> {
        self.outputs.get(figures::FILE).filter(|_| self.end.status == Status::Completed)
    }

    /// All of them, withheld or not; none unless it completed.
    pub fn parsed_figures(&self) -> Figures {
        self.figures().and_then(|file| figures::parse(file.bytes()).ok()).unwrap_or_default()
    }

    /// Gives numbers in place of their names to the outputs for which `is_withheld` holds.
    pub fn withhold_names(&mut self, is_withheld: impl Fn(&str) -> bool) {
        if self.outputs.keys().any(|name| is_withheld(name)) {
            let moves = |name: &str| is_withheld(name) || name.starts_with(RENAMED);
            self.rename(
                (0..).zip(self.outputs.keys()).filter(|it| moves(it.1)).map(|it| it.0).collect(),
            );
        }
    }

    /// Withholds of a replay what its record does.
    pub(crate) fn withhold_as(&mut self, recorded: &End) {
        self.end.figures = recorded.figures;
        if !recorded.renamed.is_empty() {
            self.rename(recorded.renamed.clone());
        }
        if !recorded.kept_back.is_empty() {
            let mut notes = recorded.clone();
            let notes: BTreeMap<_, _> = notes.named_digests().collect();
            for (name, digest) in self.end.named_digests() {
                let note = notes.get(name).filter(|_| recorded.kept_back.contains(name));
                *digest = note.map_or(*digest, |note| **note);
            }
        }
    }

    fn rename(&mut self, places: BTreeSet<usize>) {
        let mut names = BTreeMap::new();
        for (place, (mut name, output)) in std::mem::take(&mut self.outputs).into_iter().enumerate()
        {
            if places.contains(&place) {
                let extension = KEPT_EXTENSIONS.into_iter().find(|it| name.ends_with(it));
                let number =
                    format!("{RENAMED}{}{}", names.len() + 1, extension.unwrap_or_default());
                names.insert(number.clone(), std::mem::replace(&mut name, number));
            }
            self.outputs.insert(name, output);
        }
        self.outputs.insert(NAMES.into(), Hashed::new(format!("{:#}\n", serde_json::json!(names))));
        let End { outputs, summaries, renamed, .. } = &mut self.end;
        *outputs =
            self.outputs.iter().map(|(name, output)| (name.clone(), output.digest())).collect();
        summaries.iter_mut().for_each(|listed| listed.retain(|name| outputs.contains_key(name)));
        *renamed = places;
    }

    /// Its outputs, as a step that needs `variant` sees them. It ran with `params`.
    pub fn as_inputs(&self, variant: &str, params: &Params) -> Result<Files> {
        as_inputs(&self.end, (variant, params), |name, _| Ok(self.outputs[name].clone()))
    }

    /// Stores what is not committed: the streams and the outputs, unless they are empty.
    pub fn keep_outputs(&self, store: &dyn ChunkSink) -> Result<()> {
        let outputs = [&self.stdout, &self.stderr].into_iter().chain(self.outputs.values());
        let committed = self.figures().filter(|_| self.end.figures.is_none());
        let mut private =
            outputs.filter(|output| !output.bytes().is_empty() && Some(*output) != committed);
        private.try_for_each(|output| store.keep(output))
    }
}

/// Its outputs under the names that the guest gave them, and its list of summaries.
pub fn as_inputs(
    end: &End,
    (variant, params): (&str, &Params),
    read: impl Fn(&str, Digest) -> Result<Hashed>,
) -> Result<Files> {
    let mut outputs = end.outputs.clone();
    let names = if end.renamed.is_empty() { None } else { outputs.remove(NAMES) };
    let names = names.map(|names| read(NAMES, names)).transpose()?;
    let names: BTreeMap<String, String> =
        names.and_then(|names| serde_json::from_slice(names.bytes()).ok()).unwrap_or_default();
    let mut files = Files::new();
    for (name, digest) in &outputs {
        let path = format!("in/{variant}/{}", names.get(name).unwrap_or(name));
        files.insert(path, Content::Bytes(read(name, *digest)?.into_bytes().into()));
    }
    if variant_of(variant) != variant {
        let params = serde_json::to_vec(params).expect("parameters have text keys");
        files.insert(format!("in/{variant}/params.json"), Content::Bytes(params.into()));
    }
    if let Some(summaries) = &end.summaries {
        let listed = summaries.iter().flat_map(|name| name.bytes().chain([b'\n']));
        files.insert(
            format!("summaries/{}", variant.replace('/', ".")),
            Content::Bytes(listed.collect()),
        );
    }
    Ok(files)
}
