//! `test`: the spec's shuffle test.

use dda_core::text::count;
use dda_core::{Error, Host, Result, Step};
use dda_evidence::Workdir;
use dda_record::state::Run;
use dda_workflow::Tested;
use serde_json::json;

use super::with_next;
use crate::context::Context;
use crate::reply::Reply;

const CELLS_SHOWN: usize = 10;

pub fn test(context: &mut Context) -> Result<Reply> {
    let workdir = context.workdir()?;
    with_next(tested(&workdir, &context.host(&workdir)?)?, &workdir)
}

pub fn tested(workdir: &Workdir, host: &Host) -> Result<Reply> {
    let Tested { shuffle, is_planned, cells, primary, curve, left_out, luck } =
        dda_workflow::test(workdir, host)?;
    let all = || cells.iter().zip(&luck.cells);
    let each = all().map(|((Run { start, .. }, value), cell)| {
        json!({
            "variant": start.variant, "params": start.params, "run": start.run, "value": value,
            "p": cell.p, "adjusted_p": cell.adjusted_p, "failed": cell.failed, "constant": cell.is_constant,
        })
    });
    let mut reply = Reply::new(json!({
        "draws": shuffle.draws,
        "primary_p": luck.cells[primary].p,
        "joint_p": luck.joint_p,
        "planned": is_planned,
        "cells": Vec::from_iter(each),
        "left_out": Vec::from_iter(left_out.iter().map(|run| &run.start.run)),
    }));

    let (text, figure) = (&mut reply.text, &shuffle.figure);
    let label = if is_planned { "" } else { " (test not in the plan)" };
    let (tries, draws) = (count(cells.len(), "cell"), count(shuffle.draws, "shuffle"));
    text.line(format_args!(
        "tested `{figure}` of {tries} on {draws} of {}{label}",
        shuffle.in_words()
    ));
    text.field(
        "primary",
        format_args!("p = {}, for {}", shown(luck.cells[primary].p), cells[primary].0.title()),
    );
    if curve > 1 {
        text.field(
            "joint",
            format_args!(
                "p = {}, for the median of the {curve} planned cells",
                shown(luck.joint_p)
            ),
        );
    }
    if cells.len() > 1 {
        let mut sorted = Vec::from_iter(all());
        sorted.sort_by(|a, b| a.1.p.total_cmp(&b.1.p));
        let rows = sorted.iter().take(CELLS_SHOWN).map(|((run, value), cell)| {
            [run.title(), value.map_or("none".into(), shown), shown(cell.p), shown(cell.adjusted_p)]
        });
        let head = ["cell", figure, "p", "adjusted p"].map(String::from);
        text.table("  ", &Vec::from_iter([head].into_iter().chain(rows)));
        if let Some(more) = cells.len().checked_sub(CELLS_SHOWN).filter(|it| *it > 0) {
            text.line(format_args!("  and {more} with no lower p; --json has them all"));
        }
    }
    let failed = all().filter(|it| it.0.1.is_some()).map(|it| u64::from(it.1.failed)).sum::<u64>();
    let constant = Vec::from_iter(all().filter(|it| it.1.is_constant).map(|it| it.0.0.title()));
    let is_one_sided = luck
        .band
        .first()
        .zip(luck.band.last())
        .is_some_and(|(low, high)| low[0] > 0.0 || high[2] < 0.0);
    let notes = [
        (is_one_sided && constant.is_empty()).then(|| format!("even on the shuffles `{figure}` lies to one side of zero, as a ratio does, so the test misses an effect toward zero; test a difference or a logarithm")),
        (failed > 0).then(|| format!("{} on the shuffles gave no number, and each counts against the finding", count(failed, "run"))),
        constant.first().map(|first| format!("no shuffle changed {}, such as {first}; see that it takes the assignment from `{}`", count(constant.len(), "cell"), shuffle.column)),
        left_out.first().map(|first| format!("the test leaves out {} with no `{figure}` on this data, such as {}", count(left_out.len(), "cell"), first.title())),
    ];
    workdir.notes.extend(notes.into_iter().flatten());
    reply.error = luck.cells[primary].is_constant.then(|| {
        Error::refused(
            format!(
                "no shuffle of `{}` changed the primary result, so it has no p-value",
                shuffle.column
            ),
            Step::Amend.amid(
                "name in `shuffle` the column that the code takes the assignment from, and run ",
                "",
            ),
        )
    });
    Ok(reply)
}

/// To four digits; `--json` has them all.
fn shown(number: f64) -> String {
    format!("{number:.3e}").parse::<f64>().unwrap_or(number).to_string()
}
