//! Which code was on the record before anything of the data had been shown.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{Digest, Status};
use serde::{Deserialize, Serialize};

use crate::event::{End, Freeze, Start};

/// The last code of a variant that was recorded while nothing had been shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unseen {
    /// The digest of that code.
    pub source: Digest,
    /// `None` where format 1 recorded only the digest.
    pub code: Option<Freeze>,
    seq: u64,
}

/// Which code was recorded before a run could have shown its author anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CodeOrder {
    unseen: BTreeMap<String, Unseen>,
    /// How many runs and profiles may have read data. Even a crash tells something of what it read.
    reading: usize,
    /// For each variant that was started: how many of its runs may have shown data.
    showing: BTreeMap<String, usize>,
    /// For each planned variant, those that took its place, in order.
    successors: BTreeMap<String, Vec<String>>,
    /// What the clone that is being joined has recorded, until its own first look.
    joining: Option<(u64, BTreeSet<(String, Digest)>)>,
}

impl End {
    /// The host saw it read no value, so nothing that it printed or left can come from the data.
    pub fn failed_before_the_data(&self) -> bool {
        let is_data = |file: &String| file.starts_with("/data/") || file.starts_with("/tables/");
        self.status == Status::Failed && !self.read.iter().any(is_data)
    }
}

impl CodeOrder {
    /// Only the last counts, or the analyst could record many and pick one after a look.
    pub fn record(&mut self, seq: u64, (variant, source): (&str, Digest), code: Option<&Freeze>) {
        if let Some((_, recorded)) = &mut self.joining {
            recorded.insert((variant.into(), source));
        }
        if self.reading == 0 && !self.came_first(variant, source) {
            self.unseen.insert(variant.into(), Unseen { source, code: code.cloned(), seq });
        }
    }

    /// Takes in the code that line `seq` records, whole or by digest alone.
    pub fn record_all(&mut self, seq: u64, code: &[Freeze], digests: &BTreeMap<String, Digest>) {
        code.iter().for_each(|code| self.record(seq, (&code.variant, code.source()), Some(code)));
        digests.iter().for_each(|(variant, source)| self.record(seq, (variant, *source), None));
    }

    /// The events that follow are another clone's, from line `shared` on; with `None`, they are not.
    pub fn join(&mut self, shared: Option<u64>) {
        self.joining = shared.map(|shared| (shared, BTreeSet::new()));
    }

    /// Takes in the start of a run.
    pub fn begin(&mut self, start: &Start) {
        // Nothing orders two clones' events, so what one recorded is taken to follow the other's look.
        if let Some((shared, recorded)) = self.joining.take() {
            self.unseen.retain(|variant, code| {
                code.seq < shared || recorded.contains(&(variant.clone(), code.source))
            });
        }
        if let Some(planned) = &start.supersedes {
            let successors = self.successors.entry(planned.clone()).or_default();
            successors
                .extend((!successors.contains(&start.variant)).then(|| start.variant.clone()));
        }
        self.reading += 1;
        *self.showing.entry(start.variant.clone()).or_default() += 1;
    }

    /// Takes in the end of a run, which may turn out to have shown nothing.
    pub fn end(&mut self, start: &Start, end: &End) {
        if let Some(runs) = self.showing.get_mut(&start.variant) {
            let read_nothing = end.failed_before_the_data();
            let crashed_alike = end.status == Status::Failed && end.alike_on_synthetic.is_some();
            self.reading -= usize::from(read_nothing);
            *runs -= usize::from(read_nothing || crashed_alike);
        }
    }

    /// The last code of `variant` that was recorded while nothing had been shown.
    pub fn unseen(&self, variant: &str) -> Option<&Unseen> {
        self.unseen.get(variant)
    }

    /// Whether `source` is that code.
    pub fn came_first(&self, variant: &str, source: Digest) -> bool {
        self.unseen(variant).is_some_and(|code| code.source == source)
    }

    /// The variants that had the role of `planned` before `variant`, in order.
    pub fn before<'a>(&'a self, variant: &str, planned: &'a str) -> Vec<&'a str> {
        let successors = self.successors.get(planned).into_iter().flatten().map(String::as_str);
        [planned].into_iter().chain(successors.take_while(|id| *id != variant)).collect()
    }

    /// Whether `variant` replaces no result: all that ran in its role failed, and showed no data.
    pub fn is_repair(&self, variant: &str, planned: &str, source: Digest) -> bool {
        let earlier = self.before(variant, planned);
        let mut showing = earlier.iter().filter_map(|id| self.showing.get(*id)).peekable();
        // Code that never ran is replaced freely only while nothing at all has been shown.
        (showing.peek().is_some() || self.came_first(variant, source))
            && showing.all(|runs| *runs == 0)
    }
}
