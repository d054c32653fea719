//! `log` and `show`.

use std::io::IsTerminal;

use dda_core::text::{count, thousands};
use dda_core::{Error, ErrorKind, Result};
use dda_record::chain::Chain;
use dda_record::figures::Figures;
use dda_record::shuffle::Design;
use dda_record::state::{Run, State};
use dda_workflow::{PROFILE_OUTPUT, check_chain, figures_at_hand, output, remedy_for};
use serde_json::{Value, json};

use super::approve::{entry_json, entry_line};
use super::curve::curve;
use super::lock::lock_json;
use super::review::{call_json, call_line};
use super::run::{Shown, note_on_a_row, status_of};
use crate::context::Context;
use crate::reply::Reply;
use crate::text::Text;

const FIGURES_IN_A_ROW: usize = 3;

pub fn figures_of(workdir: &dda_evidence::Workdir, run: &Run) -> Result<Figures> {
    run.end.as_ref().map_or(Ok(Figures::new()), |end| figures_at_hand(workdir, end))
}

pub fn log(context: &mut Context) -> Result<Reply> {
    let workdir = context.workdir()?;
    let Chain { state, ledger, .. } = check_chain(&workdir)?;
    let mut reply = Reply::new(json!({"tried": state.tried()}));

    reply.json["locks"] =
        state.locks.iter().map(|lock| lock_json(lock, state.lock_label(lock))).collect();
    for lock in &state.locks {
        let (label, question) = (state.lock_label(lock), &lock.event.summary.question);
        reply.text.line(format_args!("lock {}, {label}, {}: {question}", lock.version, lock.at));
        if let Some(reason) = &lock.event.reason {
            reply.text.field("amended", reason);
        }
    }
    reply.json["approvals"] = ledger.entries.iter().map(entry_json).collect();
    for entry in &ledger.entries {
        let caveat = entry.caveat().map(|caveat| format!("; {caveat}")).unwrap_or_default();
        reply.text.line(format_args!(
            "approval, {}: {}{caveat}",
            entry.approval.at,
            entry_line(entry)
        ));
    }
    for void in &ledger.void {
        reply.text.line(format_args!("approval, {}: {void}", void.approval.at));
    }
    reply.json["reviews"] = state.reviews.iter().map(call_json).collect();
    for review in &state.reviews {
        reply.text.line(call_line(review));
    }
    reply.json["corrections"] = json!(state.cases);
    for case in &state.cases {
        reply.text.line(format_args!(
            "correction {}, from analysis {}: {}",
            case.name, case.analysis, case.approved
        ));
    }
    if let Some(abandoned) = &state.abandoned {
        reply.json["abandoned"] = abandoned.event.as_str().into();
        reply.text.line(format_args!("abandoned, {}: {}", abandoned.at, abandoned.event));
    }
    reply.json["levels"] = json!(state.listed);
    for listed in &state.listed {
        reply.text.line(format_args!(
            "levels: the labels of `{}` in `{}` were listed",
            listed.column, listed.source
        ));
    }
    reply.json["queries"] = json!(state.queries);
    for asked in &state.queries {
        reply.text.line(format_args!(
            "query: the rows of `{}` were counted, as {}",
            asked.source,
            asked.query.trim()
        ));
    }
    reply.json["rounds"] = state.rounds.iter().map(|it| it.event.analysis.as_str()).collect();
    for round in &state.rounds {
        reply.text.line(format_args!("another round: analysis {}", round.event.analysis));
    }
    let mut profiles = Vec::new();
    for profile in &state.profiles {
        let (run, status) = (&profile.start.run, status_of(&workdir, profile));
        let unmet = figures_of(&workdir, profile)?.get("unmet").cloned();
        let found = unmet
            .as_ref()
            .map(|unmet| format!(", {unmet} of the spec's expectations unmet"))
            .unwrap_or_default();
        reply.text.line(format_args!("profile {run}, {}: {status}{found}", profile.at));
        profiles.push(json!({"run": run, "at": profile.at, "status": status, "unmet": unmet}));
    }
    reply.json["profiles"] = profiles.into();
    let mut tests = Vec::new();
    for test in state.own_tests() {
        let (id, design) = (&test.event.begun.test, Design::of(test, &state, &workdir)?);
        let found = design.luck(&test.event, &workdir)?;
        let (primary, joint) = found.map(|it| (it.cells[design.primary].p, it.joint_p)).unzip();
        let found = primary.zip(joint).map_or("not ended".into(), |(primary, joint)| {
            format!("primary p {primary:.4}, joint p {joint:.4}")
        });
        let (cells, draws) = (design.cells.len(), design.shuffle.draws);
        reply.text.line(format_args!(
            "test {id}, {}: {} on {} of {}; {found}",
            test.at,
            count(cells, "cell"),
            count(draws, "shuffle"),
            design.shuffle.in_words()
        ));
        tests.push(json!({"test": id, "at": test.at, "cells": cells, "draws": draws, "primary_p": primary, "joint_p": joint}));
    }
    reply.json["tests"] = tests.into();
    reply.json["exposures"] = json!(state.exposures);
    for exposure in &state.exposures {
        let data =
            exposure.source.as_ref().map_or("this data".into(), |alias| format!("`{alias}`"));
        let looked = format!("{} looked at {data}", exposure.who());
        reply.text.line(format_args!(
            "exposure: {}",
            exposure.shared.map_or(looked, |_| exposure.in_words())
        ));
    }
    reply.json["guards"] = state.switches.iter().map(|switch| json!(switch.event)).collect();
    for switch in &state.switches {
        reply.text.line(format_args!("guard, {}: {}", switch.at, switch.event));
    }
    reply.json["mends"] =
        state.mends.iter().map(|(at, mended)| json!({"at": at, "mended": mended})).collect();
    for (at, mended) in &state.mends {
        reply.text.line(format_args!("recovered, {at}: {}", mended.join("; ")));
    }

    let mut runs = Vec::new();
    let mut rows = vec![["run", "variant", "label", "status", "fuel", "result"].map(String::from)];
    for run in &state.runs {
        let figures = figures_of(&workdir, run)?;
        let shown =
            Shown { workdir: &workdir, run, label: state.run_label(run), figures: &figures };
        let mut result: Vec<_> = figures
            .iter()
            .take(FIGURES_IN_A_ROW)
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        result.extend((figures.len() > FIGURES_IN_A_ROW).then(|| "…".into()));
        result.extend(run.end.as_ref().and_then(|end| end.stop.as_ref()).map(ToString::to_string));
        result.extend(
            run.start.supersedes.as_ref().map(|planned| format!("(in place of {planned})")),
        );
        result.extend(run.start.why.as_ref().map(|why| format!("(why: {why})")));
        let fuel = thousands(run.end.as_ref().map_or(0, |end| end.fuel));
        rows.push([
            run.start.run.clone(),
            shown.name(),
            shown.label.to_string(),
            shown.status(),
            fuel,
            result.join(" "),
        ]);
        runs.push(shown.json());
    }
    if !runs.is_empty() {
        reply.text.table("", &rows);
    }
    reply.json["curves"] = curves(&workdir, &state, &mut reply.text)?.into();
    for report in &state.reports {
        reply.text.line(format_args!("report {}, {}", report.event.digest().short(), report.at));
    }
    reply.json["reports"] = state
        .reports
        .iter()
        .map(|report| json!({"report": report.event.digest(), "at": report.at}))
        .collect();
    for reopened in &state.reopenings {
        reply.text.line(format_args!("reopened, {}: {}", reopened.at, reopened.event.reason));
    }
    if let Some(archived) = &state.archived {
        reply.json["archived"] = archived.at.as_str().into();
        reply.text.line(format_args!("archived, {}", archived.at));
    }
    reply.text.line(format_args!("{} tried, in {}", state.tried(), count(runs.len(), "run")));
    reply.json["runs"] = runs.into();
    Ok(reply)
}

fn curves(workdir: &dda_evidence::Workdir, state: &State, text: &mut Text) -> Result<Vec<Value>> {
    let mut curves = Vec::new();
    let Some((summary, snapshot)) =
        state.lock().and_then(|lock| Some((&lock.event.summary, lock.snapshot?)))
    else {
        return Ok(curves);
    };
    for planned in summary.grid.keys() {
        let runs: Vec<_> = state.results_of(planned, snapshot).into_iter().flatten().collect();
        let figures =
            runs.iter().map(|run| figures_of(workdir, run)).collect::<Result<Vec<_>>>()?;
        text.line(format_args!(
            "the grid of {planned}, with {} completed",
            count(runs.len(), "cell")
        ));
        let cells: Vec<_> = runs.into_iter().zip(&figures).collect();
        curves.extend(curve(text, &summary.primary_cell(planned), &cells));
    }
    Ok(curves)
}

pub fn show(context: &mut Context, id: &str, name: Option<&str>) -> Result<Reply> {
    let workdir = context.workdir()?;
    let state = check_chain(&workdir)?.state;
    let run = state.find_cited(id)?;
    let (variant, holder) =
        (&run.start.variant, state.holder_of(state.role_of(&run.start.variant)));
    if holder != variant {
        context.notes.push(format!(
            "`{variant}` is superseded; `dda show {holder}` has the run that counts"
        ));
    }
    if let Some(name) = name.or(run.is_profile().then_some(PROFILE_OUTPUT)) {
        return show_output(&workdir, run, name);
    }
    // A clone has the figures and not the store, and that is no reason to show nothing.
    let stream = |name: &str, digest: Option<_>| match digest.map(|digest| output(&workdir, digest))
    {
        Some(Err(error)) if error.kind == ErrorKind::Input => {
            context
                .notes
                .push(format!("its {name} is not in this store; `dda recover` restores it"));
            Ok(Vec::new())
        }
        found => found.unwrap_or(Ok(Vec::new())),
    };
    let stdout = stream("stdout", run.end.as_ref().map(|end| end.stdout))?;
    let stderr = stream("stderr", run.end.as_ref().map(|end| end.stderr))?;

    let figures = figures_of(&workdir, run)?;
    let shown = Shown { workdir: &workdir, run, label: state.run_label(run), figures: &figures };
    context.notes.extend(note_on_a_row(run));
    let mut reply = Reply::default();
    reply.json = shown.with_streams(&mut reply.text, &stdout, &stderr);
    reply.text.field("started", &run.at).field("snapshot", run.start.snapshot.short());
    let read = run.end.iter().flat_map(|end| &end.read).map(String::as_str);
    let read = read.filter(|file| !file.starts_with("/engine/")).collect::<Vec<_>>().join(", ");
    let stop = run.end.as_ref().and_then(|end| end.stop.as_ref()).map(ToString::to_string);
    let needs: Vec<_> =
        run.start.needs.iter().map(|(variant, run)| format!("{variant} (run {run})")).collect();
    let facts = [
        ("read", Some(read).filter(|read| !read.is_empty())),
        ("needs", Some(needs.join(", ")).filter(|needs| !needs.is_empty())),
        ("why", run.start.why.clone()),
        ("stopped", stop),
        ("fix", remedy_for(&state, run)),
    ];
    for (name, fact) in facts {
        if let Some(fact) = fact {
            reply.text.field(name, fact);
        }
    }
    Ok(reply)
}

fn show_output(workdir: &dda_evidence::Workdir, run: &Run, name: &str) -> Result<Reply> {
    let streams = run.end.iter().flat_map(|end| [("stdout", end.stdout), ("stderr", end.stderr)]);
    let files =
        run.end.iter().flat_map(|end| &end.outputs).map(|(name, digest)| (name.as_str(), *digest));
    let outputs: Vec<_> = files.chain(streams).collect();
    let wanted = name.strip_prefix("/out/").unwrap_or(name);
    let &(_, digest) = outputs.iter().find(|(name, _)| *name == wanted).ok_or_else(|| {
        let names: Vec<_> = outputs.iter().take(20).map(|(name, _)| *name).collect();
        Error::input(
            format!("run {} has no output `{name}`", run.start.run),
            format!("name one of: {}", names.join(", ")),
        )
    })?;
    let bytes = output(workdir, digest)?;
    let text = std::str::from_utf8(&bytes).ok();
    let mut reply = Reply::new(
        json!({"run": run.start.run, "output": wanted, "digest": digest, "size": bytes.len(), "text": text}),
    );
    if std::io::stdout().is_terminal() {
        for line in String::from_utf8_lossy(&bytes).lines() {
            reply.text.line(line);
        }
    } else {
        reply.raw = Some(bytes);
    }
    Ok(reply)
}
