//! A citation of one figure.

use serde_json::Value;

use super::Draft;
use super::syntax::Reference;
use crate::decimal::Decimal;
use crate::facts::Run;
use crate::format::Format;
use crate::ledger::Claim;
use crate::runs::{bounds, evident_interval, is_companion, title};
use crate::sheet::Sheet;
use crate::words::{exact, unknown};

fn value<'a>(run: &'a Run, name: &str) -> Result<&'a Value, String> {
    match run.figures.get(name) {
        Some(Value::Null) => Err(format!(
            "`{name}` is null in run {}: the data left it undefined, so there is no number to cite",
            run.id
        )),
        Some(value) => Ok(value),
        None => {
            let known = run.figures.keys().map(String::as_str);
            Err(unknown(&format!("`{}` has no figure", title(run)), name, known))
        }
    }
}

pub fn numeric(run: &Run, name: &str) -> Result<Decimal, String> {
    Decimal::of(value(run, name)?).ok_or(format!("`{name}` is not a number, so it takes no format"))
}

/// A bare `ci_low` and `ci_high` may be another number's.
pub fn check_owner(
    name: &str,
    low_name: &str,
    number: &Decimal,
    (low, high): &(Decimal, Decimal),
) -> Result<(), String> {
    if low_name == "ci_low" && !(low.float()..=high.float()).contains(&number.float()) {
        return Err(format!(
            "`{name}` lies outside `ci_low` and `ci_high`; if they are its own, record them as \
             `{name}_ci_low` and `{name}_ci_high`"
        ));
    }
    Ok(())
}

fn shared_bounds(name: &str) -> String {
    format!(
        "another number than `{name}` also lies between `ci_low` and `ci_high`, so they may be that \
         one's; record its own as `{name}_ci_low` and `{name}_ci_high`"
    )
}

/// For a column that is given the bare `ci_low` and `ci_high`: whether they hold another one too.
pub fn rival(sheet: &Sheet, column: usize) -> Option<String> {
    let (low, high) = (sheet.position("ci_low")?, sheet.position("ci_high")?);
    let float = |row, column| Some(sheet.number(row, column).ok()??.float());
    let is_held = |other: usize| {
        let held = |row| Some((float(row, low)?..=float(row, high)?).contains(&float(row, other)?));
        (0..sheet.rows()).filter_map(held).reduce(|all, one| all && one) == Some(true)
    };
    let others = sheet.names.iter().enumerate();
    let mut others = others.filter(|&(other, name)| other != column && !is_companion(name));
    others.any(|(other, _)| is_held(other)).then(|| shared_bounds(&sheet.names[column]))
}

impl<'a> Draft<'a, '_> {
    pub fn figure(&mut self, reference: &Reference, format: Format) -> Result<Claim<'a>, String> {
        let (run, name) =
            (self.ledger.runs.find(&reference.run, &reference.params)?, &reference.name);
        if self.withholds(run, name) {
            return Ok(Claim::new(run, dda_core::WITHHELD.into(), vec![name.clone()]));
        }
        let facts = self.ledger.runs.facts;
        if name.starts_with("shuffle_")
            && facts.planned_a_test
            && facts.standing_test().is_none()
            && !run.figures.contains_key(name)
        {
            return Err(format!(
                "`{name}` needs a shuffle test that is in the plan and covers every try; `dda status` says how to get one"
            ));
        }
        let (value, mut figures) = (value(run, name)?, vec![name.clone()]);
        if !value.is_number() && format == Format::default() {
            return Ok(Claim::new(run, exact(value), figures));
        }
        let number = numeric(run, name)?;
        format.check(&number)?;
        let mut interval = None;
        if format.interval {
            let [low, high] = bounds(name, |bound| run.figures.contains_key(bound)).ok_or(format!(
                "`interval` needs the figures `{name}_ci_low` and `{name}_ci_high`, or `ci_low` and \
                 `ci_high`"
            ))?;
            let ends = (numeric(run, &low)?, numeric(run, &high)?);
            check_owner(name, &low, &number, &ends)?;
            if evident_interval(run, name).is_none() {
                self.ledger.doubts.push(shared_bounds(name));
            }
            interval = Some(ends);
            figures.extend([low, high]);
        }
        let shown = format.prose(&number, interval.as_ref());
        Ok(Claim { format, ..Claim::new(run, shown, figures) })
    }
}
