//! Spreading a verification over machines: which runs each replays, and putting their results together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashSet};
use std::fmt;
use std::str::FromStr;

use dda_core::text::{count, normalise, thousands};
use dda_core::{ChunkSource, Digest, Error, Result};
use dda_record::chain::Chain;
use dda_record::state::Run;
use serde::{Deserialize, Serialize};

use crate::compare::{Findings, Mismatch, Unchecked};
use crate::shuffle::check::{Draws, Family, families};
use crate::verdict::{Depth, Verdict};

const MAX_SHARDS: usize = 10_000;
/// The most that one shard may print.
pub const MAX_RESULT_BYTES: u64 = 256 << 20;
/// Starting a replay takes about as long as this much fuel does.
const FUEL_OF_A_START: u128 = 1_000_000;

/// Share `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: usize,
    /// How many shards there are.
    pub count: usize,
}

/// A shard, and the runs that fell to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    /// Which one.
    #[serde(flatten)]
    pub shard: Shard,
    /// Their ids.
    pub runs: Vec<String>,
    /// The figures in its share of the shuffle tests' draws, which only the merge can judge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub draws: Draws,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        numbers.map(|(index, count)| Self { index, count }).filter(Self::is_valid).ok_or_else(
            || {
                let most = thousands(MAX_SHARDS as u64);
                format!(
                    "write it like 2/4: from 1 to the number of shards, which is at most {most}"
                )
            },
        )
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Shard {
    fn is_valid(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MAX_SHARDS
    }

    pub(crate) fn renders_the_report(self) -> bool {
        self.index == 1
    }

    /// Its share of `runs`, in their order. The costliest run goes to the least loaded shard, along
    /// with the runs that it needs. The first shard begins with those whose outputs the report shows.
    pub(crate) fn among<'a>(self, runs: &[&'a Run], shown: &BTreeSet<Digest>) -> Vec<&'a Run> {
        let place: BTreeMap<_, _> = runs.iter().map(|run| &run.start.run).zip(0..).collect();
        // A run only needs earlier ones.
        let mut with_needs = Vec::<BTreeSet<usize>>::new();
        for (index, run) in runs.iter().enumerate() {
            let needed = run.start.needs.values().filter_map(|id| with_needs.get(*place.get(id)?));
            with_needs.push(needed.flatten().copied().chain([index]).collect());
        }
        let cost = |index: &usize| {
            FUEL_OF_A_START + runs[*index].result().map_or(0, |end| u128::from(end.fuel))
        };
        let mut shares = vec![BTreeSet::new(); self.count];
        for digest in shown {
            let gives =
                |run: &&Run| run.outputs().is_some_and(|all| all.values().any(|one| one == digest));
            shares[0]
                .extend(runs.iter().position(gives).into_iter().flat_map(|at| &with_needs[at]));
        }

        let mut given: HashSet<usize> = shares[0].iter().copied().collect();
        let loads = shares.iter().map(|share| share.iter().map(cost).sum::<u128>());
        let mut loads: BinaryHeap<_> = loads.zip(0..).map(Reverse).collect();
        let mut order: Vec<_> = (0..runs.len()).collect();
        order
            .sort_by_cached_key(|&index| Reverse(with_needs[index].iter().map(cost).sum::<u128>()));
        for index in order {
            if let Some(mut least) = loads.peek_mut().filter(|_| !given.contains(&index)) {
                let (load, shard): &mut (u128, usize) = &mut least.0;
                let new = with_needs[index].iter().filter(|run| shares[*shard].insert(**run));
                *load += new.map(cost).sum::<u128>();
                given.extend(&with_needs[index]);
            }
        }
        shares[self.index - 1].iter().map(|&index| runs[index]).collect()
    }
}

/// What `dda verify --shard --json` printed.
#[derive(Deserialize)]
pub struct Printed {
    #[serde(skip)]
    name: String,
    head: Digest,
    shard: Share,
    ok: bool,
    deep: bool,
    mismatches: Vec<Mismatch>,
    unchecked: Vec<Unchecked>,
    columns_only: Vec<String>,
    #[serde(default)]
    attested: Vec<String>,
    bytes_checked: u64,
    report: Option<Digest>,
    notes: Vec<String>,
}

impl Printed {
    /// `name` is that of its file.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let wrong = |problem: String| {
            Error::input(
                format!("{name} is not the result of a shard that finished: {problem}"),
                "write it, as UTF-8, with `dda verify BUNDLE --shard I/N --json > FILE`",
            )
        };
        if bytes.len() as u64 > MAX_RESULT_BYTES {
            return Err(wrong("it is over 256 MiB".into()));
        }
        let text = normalise(bytes);
        let text = text.ok_or_else(|| wrong("it is not UTF-8".into()))?;
        let json: serde_json::Value =
            serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        let cause = json["error"]["cause"].as_str().map(String::from);
        match Self::deserialize(json).map(|printed| Self { name: name.into(), ..printed }) {
            Ok(printed) if !printed.shard.shard.is_valid() => {
                Err(wrong("its number is wrong".into()))
            }
            Ok(printed) if printed.ok || printed.mismatches.len() + printed.unchecked.len() > 0 => {
                Ok(printed)
            }
            Ok(_) => Err(wrong(cause.unwrap_or_else(|| "it failed".into()))),
            Err(error) => Err(wrong(cause.unwrap_or_else(|| error.to_string()))),
        }
    }
}

/// The verdict of a whole set of shards. Nothing is replayed, so it is as good as the machines that
/// printed them.
///
/// # Errors
/// `Refused` unless there is exactly one result for each shard, all of this journal's head.
pub fn merge(
    (chain, objects): (&Chain, &dyn ChunkSource),
    all: Vec<Printed>,
    depth: &Depth,
) -> Result<Verdict> {
    let head = chain.journal.head();
    let mut results = BTreeMap::<usize, Printed>::new();
    for printed in all {
        let shard = printed.shard.shard;
        let other = results.values().next().map(|first| first.shard.shard);
        let problem = match other.filter(|other| other.count != shard.count) {
            _ if printed.head != head => {
                format!("is of the head {}, and not {}", printed.head.short(), head.short())
            }
            Some(other) => format!("is shard {shard}, which does not go with {other}"),
            None if results.contains_key(&shard.index) => format!("repeats shard {shard}"),
            None if depth.deep && !printed.deep => "was not made with --deep".into(),
            None => {
                results.insert(shard.index, printed);
                continue;
            }
        };
        return Err(Error::refused(
            format!("{} {problem}", printed.name),
            "give one result for each shard, all from the same bundle and flags",
        ));
    }
    let shards = results.values().next().map_or(1, |first| first.shard.shard.count);
    if let Some(index) = (1..=shards).find(|index| !results.contains_key(index)) {
        let shard = Shard { index, count: shards };
        return Err(Error::refused(
            format!("{} lacking, the first being {shard}", count(shards - results.len(), "result")),
            format!("make it with `--shard {shard} --json`, and merge again"),
        ));
    }

    let mut found =
        Findings { columns_only: results[&1].columns_only.clone(), ..Findings::default() };
    for one in results.values() {
        found.mismatches.extend(one.mismatches.iter().cloned());
        one.unchecked.iter().for_each(|open| found.add(open.clone()));
    }
    let is_clean = found.mismatches.is_empty() && found.unchecked.is_empty();
    let replayed: HashSet<_> = results.values().flat_map(|one| &one.shard.runs).collect();
    let runs = chain.state.replayable();
    let (rendered, reported) = (results[&1].report, chain.state.report_to_verify());
    let left_out = match runs.iter().find(|run| !replayed.contains(&run.start.run)) {
        Some(run) => Some(format!("replayed run {}", run.start.run)),
        None if is_clean && rendered != reported.map(|one| one.event.digest()) => {
            Some("rendered the report".into())
        }
        None => None,
    };
    if let Some(work) = left_out {
        return Err(Error::refused(
            format!("none of the shards {work}"),
            "make them all again, with one version of dda",
        ));
    }
    let mut families = if is_clean { families(&chain.state, objects)? } else { Vec::new() };
    let attested = BTreeSet::from_iter(results.values().flat_map(|one| one.attested.clone()));
    families.retain(|family| !family.ids().any(|id| attested.contains(&id)));
    for (place, family) in families.iter().enumerate() {
        let shares = results.values().filter_map(|one| one.shard.draws.get(place));
        family.compare(&shares.flat_map(Clone::clone).collect(), None, &mut found)?;
    }
    found.notes.extend(results.values().flat_map(|one| one.notes.iter().cloned()));
    found.notes.push(format!(
        "the replays are the word of the {} that you gave, which nobody signed",
        count(shards, "result")
    ));
    let bytes_checked = results.values().map(|one| one.bytes_checked).fold(0, u64::saturating_add);
    let open: HashSet<_> = found.unchecked.iter().flat_map(|open| &open.runs).collect();
    let ids = runs.iter().map(|run| &run.start.run);
    let replayed = ids.filter(|id| !open.contains(id) && !attested.contains(*id)).count();
    let attested = Vec::from_iter(attested);
    crate::held::weigh(&chain.state, &attested, depth, &mut found);
    let tests = families.iter().flat_map(Family::ids).count();
    Ok(Verdict { replayed, tests, attested, found, bytes_checked, rendered, ..Verdict::default() })
}
