//! The cells of a grid in a terminal: estimates in order, with their intervals and choices.

use dda_record::event::Params;
use dda_record::figures::Figures;
use dda_record::state::Run;
use serde_json::{Value, json};

use super::run::choices;
use crate::text::Text;

const WIDTH: usize = 31;

struct Point<'a> {
    run: &'a Run,
    estimate: f64,
    interval: Option<(f64, f64)>,
}

/// Draws the first figure with an interval of its own, or else the first number. Returns the same
/// as JSON.
pub fn curve(text: &mut Text, primary: &Params, cells: &[(&Run, &Figures)]) -> Option<Value> {
    let (run, figure) = cells.iter().find_map(|(run, figures)| {
        let numbers = figures.iter().filter(|(_, value)| value.is_number()).map(|(name, _)| name);
        Some((run, numbers.min_by_key(|name| !figures.contains_key(&format!("{name}_ci_low")))?))
    })?;
    let points = cells.iter().filter_map(|(run, figures)| {
        let number = |name: &str| figures.get(name)?.as_f64();
        let bounds =
            |stem: &str| number(&format!("{stem}ci_low")).zip(number(&format!("{stem}ci_high")));
        Some(Point {
            run,
            estimate: number(figure)?,
            interval: bounds(&format!("{figure}_")).or(bounds("")),
        })
    });
    let mut points: Vec<_> = points.collect();
    points.sort_by(|one, other| one.estimate.total_cmp(&other.estimate));
    let ends = points.iter().flat_map(|point| {
        point.interval.into_iter().flat_map(<[f64; 2]>::from).chain([point.estimate])
    });
    let (least, most) =
        ends.fold((f64::MAX, f64::MIN), |(least, most), end| (least.min(end), most.max(end)));
    let place = |value: f64| {
        ((((value - least) / (most - least)) * (WIDTH - 1) as f64).round() as usize).min(WIDTH - 1)
    };

    let mut rows =
        vec![["run".into(), figure.clone(), "interval".into(), String::new(), "choices".into()]];
    let mut listed = Vec::new();
    for Point { run, estimate, interval } in points {
        let (low, high) = interval.unwrap_or((estimate, estimate));
        let is_primary = run.start.params == *primary;
        let mark = |at: usize| match at {
            _ if at == place(estimate) => '●',
            _ if least < 0.0 && most > 0.0 && at == place(0.0) => '|',
            _ if (place(low)..=place(high)).contains(&at) => '─',
            _ => ' ',
        };
        rows.push([
            run.start.run.clone(),
            short(estimate),
            interval.map(|_| format!("{} to {}", short(low), short(high))).unwrap_or_default(),
            (0..WIDTH).map(mark).collect(),
            choices(&run.start.params) + if is_primary { " (primary)" } else { "" },
        ]);
        listed.push(json!({"run": run.start.run, "params": run.start.params, "estimate": estimate, "interval": interval, "primary": is_primary}));
    }
    text.table("  ", &rows);
    Some(json!({"variant": run.start.variant, "figure": figure, "cells": listed}))
}

/// Six significant digits, and a whole number whole.
fn short(value: f64) -> String {
    let rounded =
        if value.fract() == 0.0 { value } else { format!("{value:.5e}").parse().unwrap_or(value) };
    if (1e-6..1e15).contains(&rounded.abs()) || rounded == 0.0 {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
