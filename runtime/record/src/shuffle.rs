//! The shuffle test as the spec plans it and the journal records it: which tries it covers, whether
//! it still stands, and what it found.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use dda_core::text::thousands;
use dda_core::{ChunkSource, Digest, Error, Hashed, Result, Status, Step};
use dda_snapshot::Assignment;
use serde::{Deserialize, Deserializer, Serialize};

use crate::chain::forged;
use crate::event::Params;
use crate::figures::{self, recorded_figures};
use crate::plan::Plan;
use crate::state::{Dated, Run, State};

/// With a test in the plan, the figures whose names begin so are the test's, and no variant's.
pub const PREFIX: &str = "shuffle_";
/// Fewer could never give a p-value of 0.05.
const MIN_DRAWS: u32 = 19;
const MAX_DRAWS: u32 = 99_999;

/// The spec's `shuffle`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shuffle {
    /// The alias.
    pub source: String,
    /// What was assigned at random.
    pub column: String,
    /// The estimate whose size is tested.
    pub figure: String,
    /// The strata.
    #[serde(default, deserialize_with = "one_or_more")]
    pub within: Vec<String>,
    /// The clusters.
    #[serde(default, deserialize_with = "one_or_more")]
    pub by: Vec<String>,
    /// How many shuffles.
    #[serde(default = "usual_draws")]
    pub draws: u32,
}

fn usual_draws() -> u32 {
    999
}

fn one_or_more<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "the name of a column, or a list of them")]
    enum Names {
        One(String),
        More(Vec<String>),
    }
    Ok(match Names::deserialize(from)? {
        Names::One(name) => vec![name],
        Names::More(names) => names,
    })
}

impl Shuffle {
    pub(crate) fn check(&self, sources: &[String]) -> Result<()> {
        let Self { source, column, figure, .. } = self;
        let is_no_estimate = ["p_value", "pvalue", "ci_low", "ci_high", "std_error"];
        let problem = if !sources.contains(source) {
            format!("`{source}` is not among the `sources`")
        } else if !(MIN_DRAWS..=MAX_DRAWS).contains(&self.draws) {
            format!("`draws` has to be from {MIN_DRAWS} to {}", thousands(MAX_DRAWS.into()))
        } else if self.within.iter().chain(&self.by).any(|it| it.eq_ignore_ascii_case(column)) {
            format!("`{column}` is shuffled, so it cannot be in `within` or `by`")
        } else if figure == "p"
            || figure.starts_with(PREFIX)
            || is_no_estimate.iter().any(|end| figure.ends_with(end))
        {
            format!("`{figure}` is no estimate that is near zero when there is no effect")
        } else {
            return Ok(());
        };
        Err(Error::input(
            format!("in `shuffle`, {problem}"),
            "write it like `shuffle: {source: visits, column: arm, figure: lift, draws: 999}`",
        ))
    }

    /// As the snapshot takes it.
    pub fn assignment(&self) -> Assignment<'_> {
        Assignment { column: &self.column, within: &self.within, by: &self.by }
    }

    /// Such as `the column arm in visits, by school, within region`.
    pub fn in_words(&self) -> String {
        let parts = [("by", &self.by), ("within", &self.within)];
        let parts = parts.into_iter().filter(|(_, names)| !names.is_empty());
        let parts = parts.map(|(word, names)| format!(", {word} {}", names.join(" and ")));
        format!("the column {} in {}{}", self.column, self.source, String::from_iter(parts))
    }
}

/// What is journaled before the first draw, so that no test goes untold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Begun {
    /// Its id.
    pub test: String,
    /// The lock whose spec has its `shuffle`.
    pub lock: Digest,
    /// The run that was the primary result.
    pub primary: String,
}

/// A test, whether or not it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    /// As it was journaled.
    pub begun: Begun,
    /// The digest of that line.
    pub line: Digest,
    /// The digest of its [`Luck`], once it has ended.
    pub luck: Option<Digest>,
    /// Why a custodian gave none.
    pub refusal: Option<String>,
    pub(crate) has_a_receipt: bool,
    /// As in its event.
    pub pieces: BTreeMap<Digest, String>,
}

impl Test {
    /// Whether it has yet to end.
    pub fn is_open(&self) -> bool {
        self.luck.is_none() && self.refusal.is_none()
    }
}

/// What a test found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Luck {
    /// Of every cell's figure in every draw.
    pub digest: Digest,
    /// For the median of the planned cells.
    pub joint_p: f64,
    /// In the order of [`Design::cells`].
    pub cells: Vec<CellLuck>,
    /// For the lowest estimate of a shuffle, the next and so on: the 2.5%, 50% and 97.5% points.
    pub band: Vec<[f64; 3]>,
    /// A draw reached a limit on fuel or memory, which not every machine counts alike.
    pub met_a_limit: bool,
}

/// What a test found of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellLuck {
    /// By itself.
    pub p: f64,
    /// Allowing for all the others.
    pub adjusted_p: f64,
    /// The draws in which it gave no number.
    pub failed: u32,
    /// It gave one number whatever the shuffle.
    pub is_constant: bool,
}

impl Luck {
    /// As it is committed.
    pub fn to_object(&self) -> Hashed {
        Hashed::new(serde_json::to_vec(self).expect("it has only text keys"))
    }
}

/// All that decides a test.
#[derive(Clone)]
pub struct Design<'a> {
    /// From the locked spec.
    pub shuffle: Shuffle,
    /// The data.
    pub snapshot: Digest,
    /// That of the analysis.
    pub seed: Digest,
    /// The first run of each try that is tested, with its figure if it gave one.
    pub cells: Vec<(&'a Run, Option<f64>)>,
    /// The place of the primary among them.
    pub primary: usize,
    /// The places of those that are the plan's own results. Only they make the curve, which more tries
    /// near a lucky one would otherwise bend.
    pub curve: Vec<usize>,
    /// The first run of each try that is not tested.
    pub left_out: Vec<&'a Run>,
}

impl Run {
    /// Such as `baseline[days=7]`.
    pub fn title(&self) -> String {
        let params = self.start.params.iter().map(|(name, value)| match value.as_str() {
            Some(text) => format!("{name}={text}"),
            None => format!("{name}={value}"),
        });
        match Vec::from_iter(params).join(", ").as_str() {
            "" => self.start.variant.clone(),
            params => format!("{}[{params}]", self.start.variant),
        }
    }

    /// Runs that agree in this are one try.
    pub fn as_try(&self) -> (&String, &Params, Digest, Option<&Digest>) {
        let completed = self.end.as_ref().filter(|end| end.status == Status::Completed);
        let figures = completed.and_then(|end| end.outputs.get(figures::FILE));
        (&self.start.variant, &self.start.params, self.start.snapshot, figures)
    }
}

impl<'a> Design<'a> {
    /// Of the runs that had ended before line `seq`.
    fn new(
        (state, objects): (&'a State, &dyn ChunkSource),
        (lock, primary): (Digest, &Run),
        seq: u64,
    ) -> Result<Option<Self>> {
        let Some(lock) = state.lock_named(lock) else { return Ok(None) };
        let Some(shuffle) = Plan::of(lock, objects)?.spec.shuffle else { return Ok(None) };
        let (snapshot, seed) = (primary.start.snapshot, lock.seed);
        let runs = || state.runs.iter().filter(|run| run.seq < seq);
        let mut found = Vec::new();
        for run in runs().filter(|run| run.start.snapshot == snapshot) {
            let Some(end) = run.result() else { continue };
            let figure = recorded_figures(objects, end)?.swap_remove(&shuffle.figure);
            // It might have given a number on other data, as it had got as far as reading the table.
            let has_crashed = end.stop.as_ref().is_some_and(|stop| {
                stop.cause.limit(&run.start.limits).is_none()
                    && !(end.failed_before_the_data() && run.start.needs.is_empty())
                    && !end.read.iter().any(|file| file.starts_with("/data/"))
            });
            found.push((run, figure, has_crashed));
        }
        let giving = found.iter().filter(|it| it.1.is_some()).map(|it| &it.0.start.variant);
        let (giving, mut seen) = (BTreeSet::from_iter(giving), HashSet::new());
        let cells = found.iter().filter(|(run, _, has_crashed)| {
            let is_completed = run.result().is_some_and(|end| end.status == Status::Completed);
            (*has_crashed || is_completed && giving.contains(&run.start.variant))
                && seen.insert(run.as_try())
        });
        let cells =
            cells.map(|(run, figure, _)| (*run, figure.as_ref().and_then(|it| it.as_f64())));
        let cells = Vec::from_iter(cells);
        let is_primary =
            |it: &(&Run, Option<f64>)| it.1.is_some() && it.0.as_try() == primary.as_try();
        let Some(primary) = cells.iter().position(is_primary) else { return Ok(None) };
        let planned = cells.iter().enumerate().filter_map(|(at, (Run { start, .. }, figure))| {
            let role = start.supersedes.as_ref().unwrap_or(&start.variant);
            let is_planned =
                lock.event.summary.variants.contains(role) && lock.has_cell(role, &start.params);
            figure.filter(|_| is_planned).map(|_| ((role, &start.params), at))
        });
        // The latest of each, as a correction replaces what it corrects.
        let curve = BTreeSet::from_iter(HashMap::<_, _>::from_iter(planned).into_values());
        let curve = Vec::from_iter(curve);
        let pair = |run: &'a Run| (&run.start.variant, &run.start.params, run.start.snapshot);
        let mut told = HashSet::<_>::from_iter(cells.iter().map(|(run, _)| pair(run)));
        let left_out = runs().filter(|run| told.insert(pair(run))).collect();
        Ok(Some(Self { shuffle, snapshot, seed, cells, primary, curve, left_out }))
    }

    /// The test that the lock in force asks for now; `None` if it has no `shuffle`.
    ///
    /// # Errors
    /// If the primary cell has not given the figure.
    pub fn wanted(state: &'a State, objects: &dyn ChunkSource) -> Result<Option<Self>> {
        let lock = state.require_lock()?;
        let Some(shuffle) = Plan::of(lock, objects)?.spec.shuffle else { return Ok(None) };
        let variant = lock.event.summary.variants.first().map_or("", String::as_str);
        let primary = state.result_of(variant, lock.require_snapshot()?).ok_or_else(|| {
            Error::refused(format!("`{variant}` has no result to test yet"), Step::RunPlanned)
        })?;
        let design = Self::new((state, objects), (lock.event.lock, primary), u64::MAX)?;
        design.map(Some).ok_or_else(|| {
            Error::refused(
                format!(
                    "`shuffle` tests `{}`, and `{variant}` has recorded no such number",
                    shuffle.figure
                ),
                Step::Amend.amid(
                    format!(
                        "`dda show {variant}` lists its figures; name one in the spec, and run "
                    ),
                    "",
                ),
            )
        })
    }

    /// That of a recorded test.
    ///
    /// # Errors
    /// `Altered` if no such test can have been made.
    pub fn of(test: &Dated<Test>, state: &'a State, objects: &dyn ChunkSource) -> Result<Self> {
        let Begun { test: id, lock, primary } = &test.event.begun;
        let primary = state.run_index.get(primary).map(|at| &state.runs[*at]);
        let design = primary.map(|run| Self::new((state, objects), (*lock, run), test.seq));
        design.transpose()?.flatten().ok_or_else(|| forged(format!("test {id} fits no plan")))
    }

    /// Whether both give the same.
    pub fn is_same(&self, other: &Self) -> bool {
        let ids = |it: &Self| Vec::from_iter(it.cells.iter().map(|(run, _)| &run.start.run));
        (&self.shuffle, self.seed, self.primary) == (&other.shuffle, other.seed, other.primary)
            && self.curve == other.curve
            && ids(self) == ids(other)
    }

    /// What the test with this design recorded, if it has ended.
    pub fn luck(&self, test: &Test, objects: &dyn ChunkSource) -> Result<Option<Luck>> {
        let Some(digest) = test.luck else { return Ok(None) };
        let luck = serde_json::from_slice::<Luck>(objects.fetch(digest)?.bytes()).ok();
        let luck = luck.filter(|luck| luck.cells.len() == self.cells.len());
        luck.map(Some)
            .ok_or_else(|| forged(format!("test {} is not of its tries", test.begun.test)))
    }

    /// The figures that `luck` gives each try, under the names by which they are cited.
    pub fn figures<'s>(
        &'s self,
        luck: &'s Luck,
    ) -> impl Iterator<Item = (&'a Run, figures::Figures)> {
        self.cells.iter().zip(&luck.cells).enumerate().map(|(at, ((run, _), cell))| {
            let mut all = vec![("p", cell.p.into()), ("adjusted_p", cell.adjusted_p.into())];
            if at == self.primary {
                all.extend([
                    ("joint_p", luck.joint_p.into()),
                    ("draws", self.shuffle.draws.into()),
                ]);
            }
            // It takes the assignment from elsewhere, and so was not tested at all.
            all.retain(|_| !cell.is_constant);
            (*run, all.into_iter().map(|(name, it)| (format!("{PREFIX}{name}"), it)).collect())
        })
    }
}

impl State {
    /// Those that can be made again: a test in another clone was of that clone's tries.
    pub fn own_tests(&self) -> impl DoubleEndedIterator<Item = &Dated<Test>> {
        self.tests.iter().filter(|test| !test.joined)
    }

    /// The latest test of the `wanted` design, whether or not it has ended.
    pub fn test_of(
        &self,
        wanted: &Design,
        objects: &dyn ChunkSource,
    ) -> Result<Option<&Dated<Test>>> {
        for test in self.own_tests().rev().filter(|test| test.event.refusal.is_none()) {
            if Design::of(test, self, objects)?.is_same(wanted) {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    /// The test that covers the plan and the tries as they are now, if one has ended.
    pub fn standing_test(&self, objects: &dyn ChunkSource) -> Result<Option<(Design<'_>, Luck)>> {
        let wanted = if self.tests.is_empty() { Ok(None) } else { Design::wanted(self, objects) };
        let wanted = match wanted {
            Err(error) if error.kind == dda_core::ErrorKind::Refused => None,
            wanted => wanted?,
        };
        let Some(wanted) = wanted else { return Ok(None) };
        let luck = self.test_of(&wanted, objects)?.map(|it| wanted.luck(&it.event, objects));
        Ok(luck.transpose()?.flatten().map(|luck| (wanted, luck)))
    }

    /// Whether the last lock before the first look has the `shuffle` and the cells of the lock `digest`.
    pub fn planned_test(&self, digest: Digest, objects: &dyn ChunkSource) -> Result<bool> {
        let [blind, own] =
            [self.locks.iter().rfind(|lock| !lock.after_look), self.lock_named(digest)].map(
                |lock| {
                    let plan = lock.map(|lock| Plan::of(lock, objects)).transpose()?;
                    Ok(plan.map(|Plan { spec, .. }| (spec.shuffle, spec.variants, spec.grid)))
                },
            );
        Ok(blind? == own?)
    }
}
