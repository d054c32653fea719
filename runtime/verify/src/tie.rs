//! Replaying runs, and tying each to the source that is shown for it.
//!
//! A run is tied if its module or engine is the one that this machine makes of that source, or one
//! that a release lists, or if what this machine makes gives the same results.

use std::collections::{BTreeMap, HashSet};

use dda_core::text::count;
use dda_core::{
    Cause, ChunkSource, Content, Engine, Error, ErrorKind, Language, Release, Result, Status, Step,
};
use dda_record::code::Variant;
use dda_record::event::Freeze;
use dda_record::state::Run;

use crate::code::Code;
use crate::compare::{Findings, Mismatch, Rigour, compare};
use crate::job::Finished;
use crate::replay::{Replayer, once_each};
use crate::verdict::Depth;

/// What is known of some runs' code before they are replayed.
struct Tie {
    /// False in a clone, which has no engines.
    has_recorded: bool,
    own: Own,
}

/// What this machine makes of the source.
enum Own {
    Same,
    Listed(Release),
    /// `version` is the one that the record names, if that is not this machine's.
    Other {
        code: Box<Code>,
        version: Option<String>,
    },
    Lacking(Error),
}

pub struct Replayed {
    pub runs: usize,
    pub bytes_checked: u64,
    pub has_all_code: bool,
}

/// How one replay went.
struct Compared {
    mismatches: Vec<Mismatch>,
    /// Why this machine cut it short, if it did.
    cut_short: Option<String>,
    bytes_checked: u64,
}

impl Replayer<'_> {
    /// Replays `runs` and ties each to its source.
    pub(crate) fn check_runs(
        &self,
        runs: &[&Run],
        depth: &Depth,
        found: &mut Findings,
    ) -> Result<Replayed> {
        let freezes = runs.iter().map(|run| self.freeze_of(run)).collect::<Result<Vec<_>>>()?;
        let ties =
            once_each(&freezes, |frozen| frozen.program(), |frozen| self.tie(frozen, depth))?;
        let tie_of = |run: &Run| self.freeze_of(run).map(|frozen| &ties[&frozen.program()]);
        let own_code = |frozen: &Freeze| match &ties[&frozen.program()].own {
            Own::Other { code, .. } => Ok(Code::clone(code)),
            _ => self.own_code(frozen),
        };

        let (mut ready, mut has_all_code) = (self.with_their_data(runs, depth, found)?, true);
        let mut without_code = HashSet::new();
        for (&run, frozen) in runs.iter().zip(&freezes) {
            let tie = tie_of(run)?;
            let has_code = tie.has_recorded || !matches!(tie.own, Own::Lacking(_));
            let is_newer = run.start.kernel.behaviour != self.host.kernel.version().behaviour;
            if is_newer {
                found.leave(
                    &[run],
                    "a run needs a later version of the sandbox",
                    "install a newer dda",
                );
            }
            let stop = run.result().and_then(|end| Some(end.stop.as_ref()?.cause));
            if matches!(stop, Some(Cause::Fuel | Cause::Memory)) && !self.host.kernel.counts_fuel()
            {
                let cause = format!(
                    "a run of `{}` stopped at its limit on fuel or memory, which is not counted here",
                    run.start.variant
                );
                found.leave(&[run], cause, Step::Verify.amid("check it with ", "").words);
                without_code.insert(&run.start.run);
            }
            if is_newer || !has_code {
                without_code.insert(&run.start.run);
                has_all_code = false;
            }
            tie.tell(run, frozen, found);
        }
        ready.retain(|run| !without_code.contains(&run.start.run));

        let wasmtime = self.host.kernel.version().wasmtime;
        let best_code = |frozen: &Freeze| match Code::frozen(&self.stores, frozen) {
            Some(recorded) if ties[&frozen.program()].has_recorded => recorded,
            _ => own_code(frozen),
        };
        let first = self.replay_with(&ready, best_code, |run, replayed| {
            let rigour = match (tie_of(run)?.has_recorded, run.start.kernel.wasmtime == wasmtime) {
                (false, _) => Rigour::Results,
                (true, false) => Rigour::AllButFuel,
                (true, true) => Rigour::Everything,
            };
            self.compared(run, &replayed, rigour)
        })?;

        let mut replayed = Replayed { runs: 0, bytes_checked: 0, has_all_code };
        let (mut untied, mut on_own_engine) = (Vec::new(), 0_usize);
        for (&run, compared) in ready.iter().zip(first) {
            let tie = tie_of(run)?;
            replayed.runs += usize::from(compared.is_some());
            replayed.bytes_checked += compared.as_ref().map_or(0, |it| it.bytes_checked);
            on_own_engine += usize::from(!tie.has_recorded);
            let holds = tie.judge(run, compared, !tie.has_recorded, found);
            if holds {
                self.check_failure(run, found)?;
            }
            if holds && tie.has_recorded && matches!(tie.own, Own::Other { .. }) {
                untied.push(run);
            }
        }
        let with_own = |run: &Run, replayed| self.compared(run, &replayed, Rigour::Results);
        for (&run, compared) in untied.iter().zip(self.replay_with(&untied, own_code, with_own)?) {
            tie_of(run)?.judge(run, compared, true, found);
        }
        for (number, how) in [
            (untied.len(), "recorded with another build than yours, and also replayed with yours"),
            (
                on_own_engine,
                "replayed with your own engine, as the recorded one is not here; fuel was not compared for those",
            ),
        ] {
            found.notes.extend((number > 0).then(|| format!("{} {how}", count(number, "run"))));
        }
        Ok(replayed)
    }

    /// For each program of `runs`, code that does what its source says on any data, and the version
    /// that the record names if that is another. `None` if this machine can make none of some source.
    #[allow(clippy::type_complexity, reason = "a closure's type has no name")]
    pub(crate) fn tied_code(
        &self,
        runs: &[&Run],
        depth: &Depth,
    ) -> Result<Option<(impl Fn(&Freeze) -> Result<Code> + Sync + use<>, Option<String>)>> {
        let freezes = runs.iter().map(|run| self.freeze_of(run)).collect::<Result<Vec<_>>>()?;
        let tied = once_each(&freezes, Freeze::program, |frozen| {
            let Tie { has_recorded, own } = self.tie(frozen, depth)?;
            Ok(match (own, Code::frozen(&self.stores, frozen).filter(|_| has_recorded)) {
                (Own::Lacking(_), _) => None,
                (Own::Other { code, version }, _) => Some((*code, version)),
                (_, Some(recorded)) => Some((recorded?, None)),
                (_, None) => Some((self.own_code(frozen)?, None)),
            })
        })?;
        let tied = tied.into_iter().map(|(program, it)| Some((program, it?)));
        Ok(tied.collect::<Option<BTreeMap<_, _>>>().map(|tied| {
            let version = tied.values().find_map(|(_, version)| version.clone());
            (move |frozen: &Freeze| Ok(tied[&frozen.program()].0.clone()), version)
        }))
    }

    /// The code that this machine makes of a frozen source.
    pub fn own_code(&self, frozen: &Freeze) -> Result<Code> {
        let variant = Variant { path: frozen.path.clone(), source: frozen.load(&*self.stores)? };
        Code::own(self.host, &self.stores, &variant)
    }

    fn tie(&self, frozen: &Freeze, depth: &Depth) -> Result<Tie> {
        let (engines, language) = (&self.host.engines, frozen.language);
        let has_recorded = Code::is_at_hand(&self.stores, frozen)?;
        let engine = frozen.engine.filter(|_| has_recorded && language.engine().is_some());
        if let Some(release) =
            engine.and_then(|engine| dda_core::release_of(language.engine()?, engine))
        {
            return Ok(Tie { has_recorded, own: Own::Listed(release) });
        }
        // G7 asks only whether the runs replay. `verify` also vouches for this machine's engine.
        if let (true, Some(_), Err(error)) =
            (depth.report, language.engine(), engines.require_genuine(language))
        {
            return Ok(Tie { has_recorded, own: Own::Lacking(error) });
        }
        if engine.is_some_and(|it| engines.installed(language).is_ok_and(|own| own.digest() == it))
        {
            return Ok(Tie { has_recorded, own: Own::Same });
        }
        // A source that is missing or altered is a failure, and not for want of a compiler.
        frozen.load(&*self.stores)?;
        let code = match self.own_code(frozen) {
            Ok(code) => Box::new(code),
            Err(error) => return Ok(Tie { has_recorded, own: Own::Lacking(error) }),
        };
        let rebuilt = code.freeze(frozen.clone());
        if (rebuilt.module, rebuilt.engine) == (frozen.module, frozen.engine) {
            return Ok(Tie { has_recorded, own: Own::Same });
        }
        let recorded = frozen.engine.map(|engine| Engine::parse(&self.stores.fetch(engine)?));
        let version = match (recorded.transpose()?, code.engine()) {
            (Some(recorded), Some(own)) => (recorded.recipe.is_some()
                && recorded.recipe != own.recipe)
                .then(|| format!("another version of the engine ({})", recorded.about)),
            _ => frozen
                .compiler
                .clone()
                .filter(|_| language == Language::Rust && rebuilt.compiler != frozen.compiler),
        };
        Ok(Tie { has_recorded, own: Own::Other { code, version } })
    }

    /// Those of `runs` whose snapshot is here.
    pub(crate) fn with_their_data<'r>(
        &self,
        runs: &[&'r Run],
        depth: &Depth,
        found: &mut Findings,
    ) -> Result<Vec<&'r Run>> {
        let mut by_snapshot = BTreeMap::<_, Vec<&Run>>::new();
        runs.iter().for_each(|run| by_snapshot.entry(run.start.snapshot).or_default().push(run));
        let mut whole = HashSet::new();
        for (snapshot, runs) in by_snapshot {
            let mounts = self.manifest(snapshot)?.mounts();
            let is_lacking = |content: &Content| matches!(content, Content::Chunks(chunks) if !self.has_all(chunks.iter().map(|chunk| &chunk.digest)));
            let lacking = mounts.iter().filter(|(_, content)| is_lacking(content));
            let mut aliases: Vec<_> =
                lacking.filter_map(|(path, _)| path.split('/').nth(1)).collect();
            aliases.sort_unstable();
            aliases.dedup();
            whole.extend(aliases.is_empty().then_some(snapshot));
            for alias in aliases {
                let (place, or) = match depth.in_bundle {
                    true => ("in this bundle", ""),
                    false => (
                        "here",
                        "; or put the files where the config names them, and run `dda recover`",
                    ),
                };
                found.leave(
                    &runs,
                    format!("the data of `{alias}` is not {place}, so no run on it was replayed"),
                    format!("give your own copy with `--data {alias}=PATH`{or}"),
                );
            }
        }
        Ok(runs.iter().copied().filter(|run| whole.contains(&run.start.snapshot)).collect())
    }

    fn compared(&self, run: &Run, replayed: &Finished, rigour: Rigour) -> Result<Compared> {
        // Another build may need more than the recorded one did.
        let is_ours = |stop: &&dda_core::Stop| {
            let recorded = run.result().and_then(|end| Some(end.stop.as_ref()?.cause));
            let at_limit =
                stop.cause.limit(&run.start.limits).is_some() && recorded != Some(stop.cause);
            replayed.end.status == Status::Aborted || (rigour == Rigour::Results && at_limit)
        };
        Ok(Compared {
            mismatches: compare(&*self.stores, run, replayed, rigour)?,
            cut_short: replayed.end.stop.as_ref().filter(is_ours).map(ToString::to_string),
            bytes_checked: replayed.bytes_checked,
        })
    }
}

impl Tie {
    /// What a reader has to know of the code, whatever the replay gives.
    fn tell(&self, run: &Run, frozen: &Freeze, found: &mut Findings) {
        let (variant, engine) = (&frozen.variant, frozen.language.engine());
        let note = match &self.own {
            // No reported number rests on it.
            Own::Lacking(_) if run.is_profile() && self.has_recorded => {
                "the data's profile was replayed, and not built anew, which takes rustc; no reported number rests on it"
                    .into()
            }
            Own::Lacking(error) => {
                let whose = engine.map_or(format!("`{variant}`"), |name| {
                    format!("the runs on the {name} engine")
                });
                let cause =
                    format!("nothing ties {whose} to the source that is shown: {}", error.cause);
                // A source that does not build is not the reviewer's to fix.
                let remedy = match error.kind {
                    ErrorKind::Refused => {
                        "do not rely on its numbers yet: verify with the compiler that the record names, or ask the analyst"
                    }
                    _ => &error.remedy,
                };
                return found.leave(&[run], cause, remedy);
            }
            Own::Listed(Release::Earlier) => format!(
                "the {} engine is that of an earlier release; dda's CHANGELOG.md lists the values that were corrected since",
                engine.unwrap_or_default()
            ),
            _ if frozen.language == Language::Wasm => {
                format!("`{variant}` is a ready module, which shows no source")
            }
            _ => return,
        };
        found.notes.extend((!found.notes.contains(&note)).then_some(note));
    }

    /// Whether the replay gave the record. `is_own`: it was made with this machine's code.
    fn judge(
        &self,
        run: &Run,
        compared: Option<Compared>,
        is_own: bool,
        found: &mut Findings,
    ) -> bool {
        let variant = &run.start.variant;
        let Some(Compared { mut mismatches, cut_short, .. }) = compared else {
            let cause = format!(
                "`{variant}` was not replayed, for want of the outputs of a step that it needs"
            );
            found.leave(&[run], cause, "complete the replay of that step");
            return false;
        };
        let Some(first) = mismatches.first() else { return true };
        let version = match &self.own {
            Own::Other { version, .. } if is_own => version.as_ref(),
            _ => None,
        };
        let gave_no_number = run.result().is_some_and(|end| end.status == Status::Failed);
        let how = format!(
            "differs in {} (recorded {:.80}, here {:.80})",
            first.what, first.recorded, first.replayed
        );
        match (cut_short, version) {
            (_, Some(version)) if gave_no_number && self.has_recorded => found.notes.push(format!(
                "`{variant}` failed, and replays as recorded with {version}; with yours it {how}"
            )),
            (Some(stop), _) => found.leave(
                &[run],
                format!("the replay of `{variant}` was cut short: {stop}"),
                "verify again, on a faster machine or with the compiler or engine that the report names",
            ),
            // Versions may honestly differ, and anyone can name one.
            (None, Some(version)) => found.leave(
                &[run],
                format!("`{variant}` was recorded with {version}, and with yours its source {how}"),
                "do not rely on its numbers yet: verify with that version, made by yourself; or have the analyst run the file again with today's, under a new id",
            ),
            (None, None) => {
                for mismatch in mismatches.iter_mut().filter(|_| is_own) {
                    mismatch.what += ", when you run the source that is shown";
                }
                found.mismatches.append(&mut mismatches);
            }
        }
        false
    }
}
