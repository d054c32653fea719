//! The `answer.md` that an analyst starts from.

use std::collections::BTreeSet;

use dda_core::text::inert;
use serde_json::Value;

use super::models::MAX_MODELS;
use super::syntax::is_name;
use super::tokens::Tokens;
use super::typed::numbers;
use super::{cells, disguised};
use crate::Facts;
use crate::facts::Run;
use crate::models::{models_in, terms_of};
use crate::runs::{Runs, evident_interval};
use crate::words::MAX_SHOWN;
use crate::write::markdown::escape;

const PRIMARY_FIGURES: usize = 12;
const OTHER_FIGURES: usize = 3;
const OTHER_VARIANTS: usize = 20;

const HELP: &str = r#"<!--
Say what the answer is, in your own words. Cite each number; a typed one is refused.
  {{ VARIANT.FIGURE | percent(1) | interval }}   also points, round(2), money("$"), signed, p
  {{ VARIANT[PARAMETER=VALUE].FIGURE }}          one cell of a grid
  {{ table VARIANT/result.csv }}                 also bars, lines, histogram, image
  {{ literal "4.5" }}                            a number from no run; the footer lists it
This comment is left out of the report.
-->
"#;

const WITHHELD_HELP: &str = "
<!-- Some figures are withheld, and `dda show VARIANT` has them. One that you cite is published. -->
";

/// An `answer.md` that renders as it is. It depends only on the plan and its results.
pub fn first_draft(facts: &Facts) -> String {
    let runs = Runs::new(facts);
    let mut results = facts.planned.iter().take(OTHER_VARIANTS + 1).map(|plan| {
        let run = runs.find(&plan.variant, &[]).ok().filter(|_| is_citable(&plan.variant));
        (&plan.variant, run.map(|run| findings(&plan.variant, run, facts)).unwrap_or_default())
    });
    let mut shown = 0;
    let of_cells = facts.planned.iter().filter(|plan| is_citable(&plan.variant)).map(|plan| {
        let of_run = |run| cells::of(plan, run, &word(&plan.variant), &mut shown);
        runs.result(plan).map(of_run).unwrap_or_default()
    });
    let of_cells: String = of_cells.collect();
    let mut draft = match results.next() {
        Some((variant, found)) if !found.is_empty() => {
            let items = found.iter().take(PRIMARY_FIGURES).map(|it| format!("- {it}\n"));
            format!("The primary analysis, {}, found:\n\n", label(variant))
                + &items.collect::<String>()
        }
        _ if shown > 0 => String::new(),
        _ => "The primary analysis recorded no figure to cite.\n".into(),
    };
    let primary = facts.planned.first().filter(|plan| is_citable(&plan.variant));
    if let Some((plan, test)) = primary
        .zip(facts.standing_test().filter(|it| is_citable(&it.figure) && it.moved_the_primary()))
    {
        let cite = |name: &str| format!("{{{{ {}.shuffle_{name} | p }}}}", word(&plan.variant));
        draft += &format!("\nThe shuffle test of {} gives {}", label(&test.figure), cite("p"));
        if test.curve.len() > 1 {
            draft += &format!(", and {} for the planned cells together", cite("joint_p"));
        }
        draft += ".\n";
    }
    for plan in facts.planned.iter().filter(|plan| is_citable(&plan.variant)).take(OTHER_VARIANTS) {
        let Some(run) = runs.result(plan) else { continue };
        let (models, cells) = (models_in(run), plan.cells.iter().filter_map(|id| runs.get(id)));
        let are_alike = models.len() * plan.cells.len() <= MAX_MODELS
            && cells.into_iter().all(|it| models_in(it) == models);
        let source = if are_alike { word(&plan.variant) } else { run.id.clone() };
        let fits = (1..=MAX_MODELS).contains(&models.len()) && run.figures.len() <= 1000;
        draft.extend(fits.then(|| format!("\n{{{{ models {source} }}}}\n")));
    }
    let others = results.filter(|(_, found)| !found.is_empty()).map(|(variant, found)| {
        format!(
            "- From {}, {}\n",
            label(variant),
            found[..found.len().min(OTHER_FIGURES)].join("; ")
        )
    });
    match others.collect::<String>() {
        none if none.is_empty() => {}
        others => draft += &format!("\nThe other planned analyses found:\n\n{others}"),
    }
    if facts.planned.iter().any(|plan| runs.result(plan).is_some_and(|run| run.withheld.is_some()))
    {
        draft += WITHHELD_HELP;
    }
    match of_cells.as_str() {
        "" => draft + "\n" + HELP,
        _ => cells::signed(&format!("{of_cells}{draft}\n{HELP}")),
    }
}

fn is_citable(name: &str) -> bool {
    (1..=MAX_SHOWN).contains(&name.len()) && quoted(name).len() <= 4 * MAX_SHOWN
}

/// Those with an interval come first, as they are likely the point.
fn findings(variant: &str, run: &Run, facts: &Facts) -> Vec<String> {
    // Of a model, the first term stands for the table that follows.
    let models = models_in(run);
    let leading = Vec::from_iter(
        models.iter().filter_map(|it| Some(format!("{it}.{}", terms_of(run, it).next()?))),
    );
    let is_in_the_table = |name: &String| {
        !leading.contains(name)
            && models
                .iter()
                .any(|it| name.strip_prefix(it).is_some_and(|rest| rest.starts_with(['.', '_'])))
    };
    let figures = run
        .figures
        .iter()
        .filter(|(name, _)| !run.withholds(name) && !is_in_the_table(name))
        .filter(|(name, _)| facts.test_behind(name).is_none())
        .take(4 * PRIMARY_FIGURES);
    let figures = figures.filter(|(name, value)| is_citable(name) && !value.is_null());
    let mut figures: Vec<_> = figures
        .map(|(name, value)| {
            (name, value, evident_interval(run, name).filter(|_| value.is_number()))
        })
        .collect();
    figures.sort_by_key(|(.., interval)| interval.is_none());
    let folded: Vec<_> = figures.iter().flat_map(|(.., it)| it).flat_map(|it| &it.0).collect();
    let figures = figures.iter().filter(|(name, ..)| !folded.contains(name));
    let finding = |(name, value, interval): &(&String, &Value, Option<_>)| {
        let is_share = value.as_f64().is_some_and(|value| (0.0..=1.0).contains(&value));
        let format = match interval {
            Some(_) => " | interval",
            None if is_share && name.ends_with("p_value") => " | p",
            None => "",
        };
        format!("{}: {{{{ {}.{}{format} }}}}", label(name), word(variant), word(name))
    };
    figures.map(finding).collect()
}

/// A name as prose. One that would read as a typed number, or as markup, is a literal.
fn label(name: &str) -> String {
    let tokens = Tokens::new(name.chars().map(|c| (c, 0)));
    let is_markup = name.starts_with([' ', '\t', '-', '+', '>']) || name.contains(['{', '}']);
    let is_an_amount = disguised::in_words(&tokens).next().is_some()
        || disguised::as_dates(&tokens).next().is_some();
    if !is_markup
        && !is_an_amount
        && inert(name) == name
        && numbers(&tokens, &BTreeSet::new()).is_empty()
    {
        escape(name)
    } else {
        format!("{{{{ literal {} }}}}", quoted(name))
    }
}

fn word(name: &str) -> String {
    if name.chars().all(is_name) { name.into() } else { quoted(name) }
}

fn quoted(name: &str) -> String {
    let escape = |c: char| match c {
        '{' | '}' | '`' | '>' | '\u{7f}' => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    Value::from(name).to_string().chars().map(escape).collect()
}
