//! What a column probably holds, from its name and from the code. No value of the data is used.

use std::collections::BTreeSet;

use dda_snapshot::{Column, Expectation, Expected, Schema, Type, column_name, words};

use crate::run::hints::{Compared, Hints};

const YES_OR_NO: &str = "bought churn churned control converted default died dummy event female \
    flag has is male married outcome post success survived treat treated treatment";
const UNITS: &str = "city company country county entity firm household id individual person region \
    school state store subject unit";
const PERIODS: &str = "month period quarter time wave week year";
const MOST_PERIODS: usize = 100;
const YEARS: std::ops::Range<f64> = 1800.0..2200.0;

/// How a rehearsal's data is made. Each is tried when the code fails on the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// Every column has gaps.
    Rough,
    /// No gaps, as many rows as the source has, the labels that the code picks out, and perhaps a panel.
    Tame,
    /// The same, and each column that nothing is known of has two values.
    TwoValued,
}

/// `stated` is the spec's word, which stands.
pub fn expected(
    (column, schema): (&Column, &Schema),
    mut stated: Expected,
    hints: &Hints,
    data: Data,
) -> Expected {
    if data != Data::Rough {
        stated.nulls.get_or_insert(false);
        stated.unique = stated.unique.or((column.name == "id").then_some(true));
    }
    let has_labels = |it: &Column| it.labels.labels_of.as_ref() == Some(&column.name);
    let is_a_category = !column.labels.partly_labelled || column.labels.codes.len() > 1;
    if stated.levels.is_some()
        || is_a_category && schema.columns.iter().any(has_labels)
        || stated.min.is_some()
        || stated.max.is_some()
        || stated.unique == Some(true)
    {
        return stated;
    }
    let compared = hints.compared(&column.name);
    match column.kind {
        Type::Text => stated.levels = labels((column, schema), compared.texts, hints, data),
        Type::Boolean => {}
        Type::Date | Type::Timestamp { .. } => {
            let written = compared.texts.iter().filter_map(|text| text.get(..4)?.parse().ok());
            let years = written.chain(compared.equal_to).chain(compared.bounded_by);
            if let Some((first, last)) = span(years.filter(|year| YEARS.contains(year))) {
                stated.min = Some(format!("{:.0}-01-01", first - 1.0));
                stated.max = Some(format!("{:.0}-12-31", last + 1.0));
            }
        }
        _ => numbers(column, &compared, (hints, data), &mut stated),
    }
    stated
}

fn is_called(column: &Column, names: &str) -> bool {
    words(&column.name).any(|word| names.split(' ').any(|name| name == word))
}

/// If the code names a unit and a period, each unit gets each period once, as a panel has them.
pub fn arrange_a_panel(
    schema: &Schema,
    hints: &Hints,
    rows: usize,
    made: &mut Expectation,
) -> Option<()> {
    let find = |names| {
        let mut columns =
            schema.columns.iter().filter(|it| matches!(it.kind, Type::Integer | Type::Text));
        columns
            .find(|it| is_called(it, names) && hints.mentions(&it.name) && !it.partition && !it.pii)
    };
    let (unit, period) = find(UNITS).zip(find(PERIODS)).filter(|(unit, period)| unit != period)?;
    let period = made.columns.get_mut(&period.name)?;
    let bound = |text: &Option<String>, usual| {
        text.as_ref().map_or(Some(usual), |it| it.parse::<i64>().ok())
    };
    let all = (bound(&period.min, 1)?..=bound(&period.max, 4)?).take(MOST_PERIODS);
    let periods =
        period.levels.get_or_insert_with(|| all.map(|it| it.to_string()).collect()).len().max(1);
    period.rows_to_a_level = Some(1);
    let unit = made.columns.get_mut(&unit.name)?;
    unit.levels
        .get_or_insert_with(|| (1..=rows.div_ceil(periods)).map(|it| it.to_string()).collect());
    (unit.unique, unit.rows_to_a_level) = (None, Some(periods));
    Some(())
}

fn span(numbers: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    numbers.map(|it| (it, it)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

fn labels(
    (column, schema): (&Column, &Schema),
    mut labels: BTreeSet<String>,
    hints: &Hints,
    data: Data,
) -> Option<Vec<String>> {
    if data == Data::Tame && labels.len() < 2 && hints.mentions(&column.name) {
        let is_label = |text: &&str| schema.columns.iter().all(|it| it.name != column_name(text));
        labels.extend(hints.picked().into_iter().filter(is_label).map(String::from));
    }
    if labels.is_empty() && data != Data::TwoValued {
        return None;
    }
    for filler in ["a", "b"] {
        labels.extend((labels.len() < 2).then(|| filler.into()));
    }
    Some(labels.into_iter().collect())
}

fn numbers(
    column: &Column,
    compared: &Compared,
    (hints, data): (&Hints, Data),
    made: &mut Expected,
) {
    let is_called = |names| is_called(column, names);
    let Compared { equal_to, bounded_by, .. } = compared;
    let is_whole = column.kind == Type::Integer;
    let used = span(equal_to.iter().chain(bounded_by).copied().filter(|it| it.abs() < 1e15));
    let usual = match used {
        Some((low, high)) if is_whole && YEARS.contains(&low) && YEARS.contains(&high) => {
            Some((low - 2.0, high + 2.0))
        }
        _ if is_called("age") => Some((18.0, 70.0)),
        _ if is_whole && is_called("year") => Some((2015.0, 2024.0)),
        _ if is_whole && is_called("month") => Some((1.0, 12.0)),
        _ => None,
    };
    let is_a_flag = |number: &f64| *number == 0.0 || *number == 1.0;
    let is_compared_as_a_flag =
        bounded_by.is_empty() && equal_to.contains(&1.0) && equal_to.iter().all(is_a_flag);
    let may_be_a_flag = is_whole && equal_to.iter().chain(bounded_by).all(is_a_flag);
    if hints.is_binary_outcome(&column.name)
        || usual.is_none()
            && (is_compared_as_a_flag
                || may_be_a_flag && (is_called(YES_OR_NO) || data == Data::TwoValued))
    {
        made.levels = Some(vec!["0".into(), "1".into()]);
        return;
    }
    let (low, high) = match (usual, used) {
        (Some(usual), used) => {
            span([usual].into_iter().chain(used).flat_map(|it| [it.0, it.1])).unwrap_or(usual)
        }
        // Codes such as 3 and 99, each of which has to come up.
        (None, Some(_)) if is_whole && bounded_by.is_empty() => {
            let codes = equal_to.iter().map(|it| *it as i64).chain([1, 2]);
            made.levels = Some(BTreeSet::from_iter(codes).iter().map(i64::to_string).collect());
            return;
        }
        (None, Some((low, high))) if low != 0.0 || high != 0.0 => {
            (low.min(0.0) * 2.0, (high.abs() * 2.0).max(low.abs()))
        }
        // No zero, for a logarithm or a divisor.
        (None, None) if is_whole && data == Data::Tame => (1.0, 20.0),
        (None, _) => return,
    };
    (made.min, made.max) = (Some(low.to_string()), Some(high.to_string()));
}
