//! What a hook has to know of an analysis. A hook runs on every tool call, so the fold is kept in
//! the register and only new lines are read. No gate or verification rests on it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use dda_core::{Digest, Error, IoContext, Result, Tier};
use dda_evidence::{CONFIG, SPEC, Workdir};
use dda_record::approval::Kind;
use dda_record::config::Config;
use dda_record::event::{Event, Summary};
use dda_record::guard::Settings;
use dda_record::layout::CORRECTIONS;
use dda_record::spec::Spec;
use dda_record::state::PROFILE;
use dda_record::yaml::is_unwritten;
use serde::{Deserialize, Serialize};

use crate::files::plan::{read_config, read_text};
use crate::files::session::check_chain;
use crate::files::{definitions, documents};
use crate::gates::{Gate, Judge};
use crate::guard::switches::Switches;

/// What a hook has to know of an analysis.
pub struct Watched {
    /// A question has been written in the spec, or locked.
    pub has_spec: bool,
    /// The tier that it was locked at; `None` before the lock.
    pub locked: Option<Tier>,
    /// Archived or abandoned.
    pub closed: bool,
    /// The ids of the planned variants.
    pub planned: Vec<String>,
    /// Each alias with one of its `paths`, as the config has them now and as they were locked.
    pub sources: Vec<(String, String)>,
    /// Each frozen variant's id, with its file.
    pub frozen: Vec<(String, PathBuf)>,
    /// The files of the definitions and corrections that were approved.
    pub approved: Vec<PathBuf>,
    /// As they were locked, so that an edit cannot loosen them.
    pub settings: Settings,
    /// Which guards are off, or will let a refusal through.
    pub switches: Switches,
}

#[derive(Default, Serialize, Deserialize)]
struct Fold {
    /// Where the last line that was read begins, and its digest.
    last: Option<(u64, Digest)>,
    lock: Option<(Summary, Digest)>,
    closed: bool,
    frozen: BTreeSet<(String, String)>,
    definitions: BTreeSet<String>,
    corrections: BTreeSet<String>,
    switches: Switches,
    /// The digest of the spec as it was last seen, and what it said if it parsed.
    spec: Option<(Digest, Option<Summary>)>,
}

/// A grid can be long, and is nothing to a hook.
fn without_grid(summary: Summary) -> Summary {
    Summary { grid: Default::default(), ..summary }
}

impl Fold {
    fn of(workdir: &Workdir, id: &str) -> Result<Self> {
        let kept = workdir.register().path().join(format!("watch/{id}.json"));
        let before =
            std::fs::read(&kept).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let (journal, mut fold) = (workdir.journal_file(id), before.unwrap_or_default());
        let was = fold.last;
        if !fold.catch_up(&journal)? {
            fold = Self::default();
            fold.catch_up(&journal)?;
        }
        if fold.take_spec(workdir) || fold.last != was {
            // If this fails or is torn, the next hook only has more to read.
            let bytes = serde_json::to_vec(&fold).expect("a fold has text keys");
            std::fs::create_dir_all(kept.with_file_name(""))
                .and_then(|()| std::fs::write(&kept, bytes))
                .ok();
        }
        Ok(fold)
    }

    /// Whether the spec has changed. Only then is it parsed.
    fn take_spec(&mut self, workdir: &Workdir) -> bool {
        let text = read_text(workdir, SPEC).ok();
        if text.as_ref().map(|text| text.digest()) == self.spec.as_ref().map(|(seen, _)| *seen) {
            return false;
        }
        self.spec = text.map(|text| {
            let spec = Spec::parse(&String::from_utf8_lossy(text.bytes())).ok();
            (text.digest(), spec.as_ref().map(Summary::of).map(without_grid))
        });
        true
    }

    /// False if the journal no longer has the line that was read last.
    fn catch_up(&mut self, journal: &Path) -> Result<bool> {
        let (mut offset, mut bytes) = (self.last.map_or(0, |(offset, _)| offset), Vec::new());
        let mut file = File::open(journal).or_cannot("open", journal)?;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_to_end(&mut bytes))
            .or_cannot("read", journal)?;
        let mut lines =
            bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        if let Some((_, digest)) = self.last {
            match lines.next() {
                Some(line) if Digest::of(line) == digest => offset += line.len() as u64,
                _ => return Ok(false),
            }
        }
        let mut last = None;
        for line in lines {
            self.apply(line).map_err(|error| {
                Error::altered(
                    format!("{} cannot be read: {error}", journal.display()),
                    "run `dda recover`",
                )
            })?;
            last = Some((offset, line));
            offset += line.len() as u64;
        }
        self.last = last.map(|(offset, line)| (offset, Digest::of(line))).or(self.last);
        Ok(true)
    }

    fn apply(&mut self, line: &[u8]) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        struct Kinded<'a> {
            kind: &'a str,
        }
        if matches!(serde_json::from_slice::<Kinded>(line)?.kind, "start" | "end" | "receipt") {
            return Ok(());
        }
        match serde_json::from_slice(line)? {
            Event::Lock(lock) => self.lock = Some((without_grid(lock.summary), lock.config)),
            Event::Archive(_) | Event::Abandon { .. } => self.closed = true,
            Event::Reopen { .. } => self.closed = false,
            Event::Guard(switch) => self.switches.apply(&switch),
            Event::Freeze(freeze) if freeze.variant != PROFILE => {
                self.frozen.extend(
                    freeze.files.keys().map(|name| (freeze.variant.clone(), freeze.path_of(name))),
                );
            }
            Event::Approval(approval) => {
                for subject in approval.subjects {
                    match subject.kind {
                        Kind::Definition => self.definitions.extend(subject.name),
                        Kind::Correction => self.corrections.extend(subject.name),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn paths_of(config: &Config) -> impl Iterator<Item = (String, String)> {
    let sources = config.data_roots.iter();
    let paths = sources
        .flat_map(|(alias, source)| source.paths.iter().map(|path| (alias.clone(), path.clone())));
    paths.filter(|(_, path)| !is_unwritten(path))
}

/// Each alias with one of its `paths`, as the config has them now.
pub fn live_sources(workdir: &Workdir) -> Result<Vec<(String, String)>> {
    Ok(paths_of(&read_config(workdir)?).collect())
}

/// # Errors
/// If the config does not parse. A spec that does not is only being written.
pub fn watch(workdir: &Workdir, id: &str) -> Result<Watched> {
    let fold = Fold::of(workdir, id)?;
    let locked = fold
        .lock
        .as_ref()
        .map(|(_, config)| Config::of(&workdir.object_of(id, *config)?))
        .transpose()?;
    // git may have taken it away for a while, as `stash` does.
    let live = workdir.has_file(CONFIG).then(|| read_config(workdir)).transpose()?;
    let spec = fold.spec.as_ref().and_then(|(_, summary)| summary.as_ref());
    let summaries = spec.into_iter().chain(fold.lock.iter().map(|(summary, _)| summary));
    let definitions =
        fold.definitions.iter().filter_map(|name| definitions::file_of(workdir, name));
    let corrections = fold
        .corrections
        .iter()
        .filter_map(|name| documents::find(&workdir.root().join(CORRECTIONS), name));
    Ok(Watched {
        has_spec: fold.lock.is_some() || spec.is_some_and(|spec| !is_unwritten(&spec.question)),
        locked: fold.lock.as_ref().map(|(summary, _)| summary.tier),
        closed: fold.closed,
        planned: summaries.flat_map(|summary| summary.variants.clone()).collect(),
        sources: live
            .iter()
            .chain(&locked)
            .flat_map(paths_of)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        frozen: fold
            .frozen
            .iter()
            .map(|(id, path)| (id.clone(), workdir.root().join(path)))
            .collect(),
        approved: definitions.chain(corrections).collect(),
        settings: locked.or(live).map(|config| config.agents).unwrap_or_default(),
        switches: fold.switches,
    })
}

/// G8, by the quick rules.
pub fn report_passes(workdir: &Workdir) -> bool {
    check_chain(workdir)
        .and_then(|chain| Judge::of(workdir, &chain.state)?.rule(Gate::G8, None))
        .is_ok()
}
