//! Making the recorded tests again, whole or a share of their draws.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::text::count;
use dda_core::{ChunkSource, Error, ErrorKind, Result, Step};
use dda_record::event::Freeze;
use dda_record::shuffle::{Design, Luck};
use dda_record::state::{Run, State};
use rayon::prelude::*;

use super::{Drawer, Drawn, luck};
use crate::code::Code;
use crate::compare::{Findings, Mismatch};
use crate::replay::Replayer;
use crate::shard::Shard;

/// In fuel and bytes of modules. A browser takes some minutes over this, on its one core.
const MOST_FOR_A_BROWSER: u64 = 300_000_000_000;

/// For each [`Family`] in turn, the figures of its cells by the number of the draw.
pub type Draws = Vec<BTreeMap<u32, Vec<Drawn>>>;

/// Tests that differ only in how many cells and draws they have, and so share their runs.
pub struct Family<'a> {
    /// With every cell, and the most draws.
    design: Design<'a>,
    tests: Vec<(&'a str, Design<'a>, Luck)>,
}

/// Of every test that ended.
pub fn families<'a>(state: &'a State, objects: &dyn ChunkSource) -> Result<Vec<Family<'a>>> {
    let mut families = BTreeMap::new();
    for test in state.own_tests() {
        let design = Design::of(test, state, objects)?;
        let Some(recorded) = design.luck(&test.event, objects)? else { continue };
        let shuffle = dda_record::shuffle::Shuffle { draws: 0, ..design.shuffle.clone() };
        let family = families
            .entry((shuffle, design.snapshot, design.seed))
            .or_insert_with(|| Family { design: design.clone(), tests: Vec::new() });
        let known = BTreeSet::from_iter(family.design.cells.iter().map(|it| &it.0.start.run));
        let new = Vec::from_iter(design.cells.iter().filter(|it| !known.contains(&it.0.start.run)));
        family.design.cells.extend(new);
        family.design.shuffle.draws = family.design.shuffle.draws.max(design.shuffle.draws);
        family.tests.push((test.event.begun.test.as_str(), design, recorded));
    }
    Ok(families.into_values().collect())
}

impl<'a> Family<'a> {
    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.tests.iter().map(|(id, ..)| (*id).into())
    }

    pub fn runs(&self) -> impl Iterator<Item = &'a Run> {
        self.design.cells.iter().map(|(run, _)| *run)
    }

    /// Holds each test against the draws. `excuse` says why they might honestly differ.
    ///
    /// # Errors
    /// If a draw is lacking, as it may be among what shards printed.
    pub fn compare(
        &self,
        drawn: &BTreeMap<u32, Vec<Drawn>>,
        excuse: Option<&str>,
        found: &mut Findings,
    ) -> Result<()> {
        let places = BTreeMap::from_iter(self.runs().map(|run| &run.start.run).zip(0..));
        for (id, design, recorded) in &self.tests {
            let cells = design.cells.iter().map(|(run, _)| {
                let draws = 0..=design.shuffle.draws;
                draws
                    .map(|it| drawn.get(&it)?.get::<usize>(places[&run.start.run]).copied())
                    .collect()
            });
            let cells = cells.collect::<Option<Vec<Vec<_>>>>().ok_or_else(|| {
                Error::refused(
                    format!("the shards did not make every draw of test {id}"),
                    "make them all again, with one version of dda",
                )
            })?;
            let now = luck(&Vec::from_iter(cells.iter().map(Vec::as_slice)), &design.curve);
            match excuse {
                _ if now == *recorded => {}
                Some(excuse) => found.leave(
                    &[],
                    format!("shuffle test {id} comes out otherwise here, {excuse}"),
                    "do not rely on its p-values yet: verify with the dda, the compiler and the engines that made it",
                ),
                None => {
                    let told = |it: &Luck| {
                        let (p, digest) = (it.cells[design.primary].p, it.to_object().digest());
                        format!("primary p {p}, joint p {}, all of it {}", it.joint_p, digest.short())
                    };
                    found.mismatches.push(Mismatch::of_test(id, told(recorded), told(&now)));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Replayer<'a> {
    /// Makes the draws with the code that `code_of` gives, which has to be tied to its source: a
    /// module may be honest on the real data alone. A shard returns its share, to be merged.
    pub(crate) fn check_tests(
        &'a self,
        families: &'a [Family<'a>],
        (code_of, other_version): (impl Fn(&Freeze) -> Result<Code> + Sync, Option<&str>),
        shard: Option<Shard>,
        found: &mut Findings,
    ) -> Result<Draws> {
        let mut all = Draws::new();
        for family in families {
            let met_a_limit = family.tests.iter().any(|(.., luck)| luck.met_a_limit);
            if !self.host.kernel.counts_fuel() && (met_a_limit || self.is_long(family)) {
                let why =
                    if met_a_limit { "needs fuel to be counted" } else { "would take too long" };
                let remedy = Step::Verify.amid("check it with ", "").words;
                found.leave(&[], format!("a shuffle test {why} here"), remedy);
                continue;
            }
            let drawn = match self.draws(&family.design, &code_of, shard) {
                Err(error) if matches!(error.kind, ErrorKind::Incomplete | ErrorKind::Refused) => {
                    found.leave(&[], format!("a shuffle test was not made again: {}", error.cause), "do not rely on its p-values yet: verify with the dda that made it, on a faster machine if need be");
                    continue;
                }
                drawn => drawn?,
            };
            let wasmtime = self.host.kernel.version().wasmtime;
            let counts_otherwise =
                met_a_limit && family.runs().any(|run| run.start.kernel.wasmtime != wasmtime);
            let excuse = other_version
                .map(|version| format!("and was recorded with {version}"))
                .or(counts_otherwise.then(|| "where wasmtime counts fuel otherwise".into()));
            match shard {
                Some(_) => all.push(drawn),
                None => family.compare(&drawn, excuse.as_deref(), found)?,
            }
        }
        Ok(all)
    }

    fn is_long(&self, family: &Family<'a>) -> bool {
        let (mut sizes, mut cost) = (BTreeMap::new(), 0_u64);
        for run in self.with_steps(family.runs()) {
            let module = run.start.module;
            let size = || self.stores.fetch(module).map_or(0, |it| it.bytes().len() as u64);
            let fuel = run.result().map_or(0, |end| end.fuel);
            cost =
                cost.saturating_add(fuel).saturating_add(*sizes.entry(module).or_insert_with(size));
        }
        cost.saturating_mul(family.design.shuffle.draws.into()) > MOST_FOR_A_BROWSER
    }

    fn draws(
        &self,
        design: &Design,
        code_of: impl Fn(&Freeze) -> Result<Code> + Sync,
        shard: Option<Shard>,
    ) -> Result<BTreeMap<u32, Vec<Drawn>>> {
        let manifest = self.manifest(design.snapshot)?;
        let drawer = Drawer::new(self, (design, &manifest), code_of)?;
        let Shard { index, count: shards } = shard.unwrap_or(Shard { index: 1, count: 1 });
        let numbers = Vec::from_iter((0..=design.shuffle.draws).skip(index - 1).step_by(shards));
        let (cells, progress) = (Vec::from_iter(0..design.cells.len()), &self.host.progress);
        progress.doing(&format!("replaying the shuffle test of {}", count(cells.len(), "cell")));
        progress.begin(numbers.len() as u64);
        let drawn = numbers.into_par_iter().with_max_len(1).map(|number| {
            let drawn = if number == 0 { drawer.unshuffled() } else { drawer.draw(number, &cells) };
            progress.advance(1);
            Ok((number, drawn?))
        });
        drawn.collect()
    }
}
