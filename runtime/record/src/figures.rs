//! `/out/figures.json`: the named numbers of a run. They are committed, so their size is limited,
//! and those that are withheld are read from the store.

use std::fmt;

use dda_core::{ChunkSource, Digest, OTHER_NAMES, Result, Status, WITHHELD};
use indexmap::IndexMap;
use serde::Deserializer;
use serde::de::{self, MapAccess, Visitor};
use serde_json::Value;

use crate::event::{End, Summary};
use crate::plan::Plan;
use crate::shuffle;
use crate::state::{Run, State};

/// Its name below `/out`.
pub const FILE: &str = "figures.json";
const MAX_BYTES: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 200;

/// In the order that the variant gave them.
pub type Figures = IndexMap<String, Value>;

/// The problem is journaled, so it quotes nothing of the file.
pub fn parse(bytes: &[u8]) -> Result<Figures, String> {
    if bytes.len() > MAX_BYTES {
        return Err("it is over 1 MiB".into());
    }
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err("it is not one object of named numbers".into());
    }
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let figures =
        json.deserialize_map(FiguresVisitor).and_then(|figures| json.end().map(|()| figures));
    figures.map_err(|error| error.to_string())
}

impl End {
    /// Whether what it wrote as figures is a row of a source, which is only an output.
    pub fn gives_a_row(&self) -> bool {
        self.status == Status::Completed
            && self.outputs.contains_key(FILE)
            && self.summaries.as_ref().is_some_and(|summaries| !summaries.contains(FILE))
    }

    /// Its `figures.json`, if that has figures that are not committed.
    pub fn withheld(&self) -> Option<Digest> {
        let has_some =
            self.status == Status::Completed && self.figures.is_some() && !self.gives_a_row();
        self.outputs.get(FILE).copied().filter(|_| has_some)
    }
}

/// The figures as they are committed. Only a completed run has any.
pub fn recorded_figures(objects: &dyn ChunkSource, end: &End) -> Result<Figures> {
    match end.figures.as_ref().or(end.outputs.get(FILE)) {
        Some(digest) if end.status == Status::Completed => {
            Ok(parse(objects.fetch(*digest)?.bytes()).unwrap_or_default())
        }
        _ => Ok(Figures::new()),
    }
}

/// With those that are withheld, which `objects` has to have.
pub fn all_figures(objects: &dyn ChunkSource, end: &End) -> Result<Figures> {
    match end.withheld() {
        Some(file) => Ok(parse(objects.fetch(file)?.bytes()).unwrap_or_default()),
        None => recorded_figures(objects, end),
    }
}

/// The figures with only the names and the values that are kept, and marks in place of the rest.
pub fn with_only(
    all: &Figures,
    keeps_name: impl Fn(&str) -> bool,
    keeps_value: impl Fn(&str) -> bool,
) -> Figures {
    let kept = all.iter().map(|(name, value)| match keeps_name(name) {
        true if keeps_value(name) => (name.clone(), value.clone()),
        true => (name.clone(), WITHHELD.into()),
        false => (OTHER_NAMES.into(), WITHHELD.into()),
    });
    kept.collect()
}

impl Summary {
    /// The variant and the figure in `variant.name`. A bare name is the primary variant's.
    pub fn split_name<'a>(&'a self, name: &'a str) -> (&'a str, &'a str) {
        let qualified = name
            .split_once('.')
            .filter(|(variant, _)| self.variants.iter().any(|id| id == variant));
        qualified.unwrap_or((self.variants.first().map_or("", String::as_str), name))
    }
}

/// The run, the bare name and the value of a planned variant's figure. A correction stands in for
/// what it corrects.
pub fn named_figure<'a>(
    objects: &dyn ChunkSource,
    state: &'a State,
    name: &str,
) -> Result<(&'a Run, String, Value), String> {
    let lock = state.lock().ok_or("nothing is locked")?;
    let (variant, figure) = lock.event.summary.split_name(name);
    let missing = || format!("`{variant}` has recorded no figure `{figure}`");
    let run = lock.snapshot.and_then(|snapshot| state.result_of(state.role_of(variant), snapshot));
    let (run, end) = run.and_then(|run| Some((run, run.result()?))).ok_or_else(missing)?;
    let plans_a_test = || Plan::of(lock, objects).is_ok_and(|plan| plan.spec.shuffle.is_some());
    let mut figures = if figure.starts_with(shuffle::PREFIX) && plans_a_test() {
        let standing = state.standing_test(objects).map_err(|error| error.cause)?;
        let (design, luck) = standing.ok_or("no shuffle test covers all the tries")?;
        let own = design.figures(&luck).find(|(cell, _)| cell.as_try() == run.as_try());
        own.map(|(_, figures)| figures).unwrap_or_default()
    } else {
        recorded_figures(objects, end).map_err(|error| error.cause)?
    };
    if figures.get(figure).or(figures.get(OTHER_NAMES)).is_some_and(|value| value == WITHHELD) {
        figures = all_figures(objects, end).map_err(|_| {
            format!("`{name}` is withheld, and this store lacks it; `dda recover` restores it")
        })?;
    }
    let value = figures.swap_remove(figure);
    Ok((run, figure.into(), value.ok_or_else(missing)?))
}

struct FiguresVisitor;

impl<'de> Visitor<'de> for FiguresVisitor {
    type Value = Figures;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("one object of named numbers")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Figures, A::Error> {
        let mut figures = Figures::new();
        while let Some((name, value)) = entries.next_entry::<String, Value>()? {
            let too_long = name.len().max(value.as_str().map_or(0, str::len)) > MAX_TEXT_BYTES;
            let problem = match value {
                _ if too_long => format!("a name or a text is over {MAX_TEXT_BYTES} bytes"),
                _ if figures.contains_key(&name) => "a name is given twice".into(),
                Value::Array(_) | Value::Object(_) => "a figure is not a single value".into(),
                _ => {
                    figures.insert(name, value);
                    continue;
                }
            };
            return Err(de::Error::custom(problem));
        }
        Ok(figures)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_order_and_every_digit() {
        let figures = parse(br#"{"z": 0.30000000000000004, "a": 9007199254740993}"#).unwrap();
        assert_eq!(
            serde_json::to_string(&figures).unwrap(),
            r#"{"z":0.30000000000000004,"a":9007199254740993}"#
        );
    }

    #[test]
    fn what_is_not_a_set_of_figures_is_named() {
        for (json, problem) in [
            (r#"{"a":1,"a":2}"#, "a name is given twice at line 1 column 13"),
            (r#"{"a":[1]}"#, "a figure is not a single value"),
            ("[1]", "one object of named numbers"),
            (r#"{"a":NaN}"#, "expected value"),
            (r#"{"a":1} x"#, "trailing characters"),
        ] {
            assert!(parse(json.as_bytes()).unwrap_err().contains(problem), "{json}");
        }
    }
}
