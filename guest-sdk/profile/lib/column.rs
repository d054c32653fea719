//! The aggregates of one column, in one pass and in bounded memory.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use dda_guest::json::quote;
use dda_guest::stats::Summary;
use dda_guest::storage::{Column, Type};
use dda_guest::{Cells, Decimal, Figure, Table, Value};

/// Beyond this many, a column is no category, and its values are not counted one by one.
const MAX_LEVELS: usize = 50;
const MAX_LEVEL_BYTES: usize = 200;

pub struct Profile<'a> {
    pub column: &'a Column,
    pub count: u64,
    pub nulls: u64,
    /// Null for text.
    pub min: Value,
    pub max: Value,
    numbers: Summary,
    exact_sum: Option<Decimal>,
    levels: Option<BTreeMap<String, u64>>,
}

impl<'a> Profile<'a> {
    pub fn of(table: &Table, column: &'a Column, is_pii: bool) -> Self {
        let may_be_category = matches!(column.kind, Type::Text | Type::Boolean | Type::Integer);
        let mut profile = Self {
            column,
            count: 0,
            nulls: 0,
            min: Value::Null,
            max: Value::Null,
            numbers: Summary::default(),
            exact_sum: matches!(column.kind, Type::Integer | Type::Decimal { .. })
                .then(Decimal::default),
            levels: (may_be_category && !is_pii).then(BTreeMap::new),
        };
        for [cells] in table.drop_nulls([&column.name]).chunks([&column.name]) {
            profile.add(&cells);
        }
        profile.nulls = table.count() - profile.count;
        profile
    }

    fn add(&mut self, cells: &Cells) {
        let rows = 0..cells.rows();
        self.count += rows.len() as u64;
        match self.column.kind {
            Type::Text | Type::Date | Type::Timestamp { .. } => {}
            _ => self.numbers.extend_from_slice(&cells.numbers()),
        }
        match self.column.kind {
            Type::Text => {}
            Type::Integer => self.widen(rows.clone().map(|row| cells.get::<i64>(row))),
            Type::Float => {
                self.widen(cells.numbers().iter().copied().filter(|float| !float.is_nan()))
            }
            _ => rows.clone().for_each(|row| self.widen_to(cells.get(row))),
        }
        self.exact_sum = self.exact_sum.and_then(|sum| {
            let mut values = rows.clone().map(|row| cells.get::<Decimal>(row));
            values.try_fold(sum, |sum, value| {
                Some(Decimal::new(sum.units().checked_add(value.units())?, value.scale()))
            })
        });
        self.levels = self.levels.take().and_then(|levels| match self.column.kind {
            Type::Text => tally(levels, rows.map(|row| cells.text(row).unwrap_or_default())),
            Type::Integer => tally(levels, rows.map(|row| cells.get::<i64>(row))),
            _ => tally(levels, rows.map(|row| cells.get::<bool>(row))),
        });
    }

    fn widen<T: PartialOrd + Copy + Into<Value>>(&mut self, values: impl Iterator<Item = T>) {
        let ends = values.map(|value| [value; 2]).reduce(|[low, high], [value, _]| {
            [if value < low { value } else { low }, if value > high { value } else { high }]
        });
        ends.into_iter().flatten().for_each(|end| self.widen_to(end.into()));
    }

    fn widen_to(&mut self, value: Value) {
        if value.compare(&self.min).is_none_or(Ordering::is_lt) {
            self.min = value.clone();
        }
        if value.compare(&self.max).is_none_or(Ordering::is_gt) {
            self.max = value;
        }
    }

    /// Null for what cannot be added up.
    pub fn sum(&self) -> Value {
        match (self.exact_sum, self.column.kind) {
            (Some(sum), _) => sum.into(),
            (_, Type::Text | Type::Date | Type::Timestamp { .. }) => Value::Null,
            _ => self.numbers.sum().into(),
        }
    }

    pub fn to_json(&self) -> String {
        // Labels that never repeat are the rows themselves, and no aggregate.
        let repeating = self.levels.as_ref().filter(|levels| (levels.len() as u64) < self.count);
        let levels = repeating.map_or("null".into(), |levels| {
            let entries = levels.iter().map(|(label, count)| format!("{}:{count}", quote(label)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
        });
        let fields = [
            ("name", self.column.name.to_json()),
            ("type", self.column.kind.to_string().to_json()),
            ("count", self.count.to_json()),
            ("nulls", self.nulls.to_json()),
            ("min", end_to_json(&self.min)),
            ("max", end_to_json(&self.max)),
            ("mean", self.numbers.mean().to_json()),
            ("sd", self.numbers.sd().to_json()),
            ("sum", self.sum().to_json()),
            ("levels", levels),
        ];
        format!("{{{}}}", fields.map(|(name, value)| format!("\"{name}\":{value}")).join(","))
    }
}

/// JSON has no infinity, and a null would hide it.
fn end_to_json(end: &Value) -> String {
    match end {
        Value::Float(float) if float.is_infinite() => quote(&float.to_string()),
        _ => end.to_json(),
    }
}

/// `None` once there are too many.
fn tally<T: Ord + ToString>(
    mut levels: BTreeMap<String, u64>,
    labels: impl Iterator<Item = T>,
) -> Option<BTreeMap<String, u64>> {
    let mut here = BTreeMap::<T, u64>::new();
    for label in labels {
        *here.entry(label).or_default() += 1;
        (here.len() <= MAX_LEVELS).then_some(())?;
    }
    for (label, count) in here {
        *levels.entry(label.to_string()).or_default() += count;
    }
    (levels.len() <= MAX_LEVELS && levels.keys().all(|label| label.len() <= MAX_LEVEL_BYTES))
        .then_some(levels)
}
