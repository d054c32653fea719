//! Synthetic values of a column with value labels, which are no values of anyone's.

use crate::values::{Data, Texts, Values};
use crate::{Code, Column, Expected, Schema, Type};

/// Its value labels; made-up ones if it has some that are not shown.
pub fn codes_of(column: &Column, schema: &Schema) -> Vec<Code> {
    let is_labelled =
        schema.columns.iter().any(|it| it.labels.labels_of.as_ref() == Some(&column.name));
    if !is_labelled || !column.labels.codes.is_empty() || column.pii {
        return column.labels.codes.clone();
    }
    let made_up = (1..).zip(["a", "b", "c", "d"]);
    made_up.map(|(code, label)| Code { code: format!("{code}"), label: label.into() }).collect()
}

/// Where the spec says nothing of its values, they are its codes.
pub fn expected(column: &Column, schema: &Schema, mut stated: Expected) -> Expected {
    let codes: Vec<_> = codes_of(column, schema).into_iter().map(|it| it.code).collect();
    let is_open = stated.levels.is_none() && stated.min.is_none() && stated.max.is_none();
    let holds_codes = matches!(column.kind, Type::Integer | Type::Float | Type::Text);
    if !is_open || !holds_codes || codes.is_empty() || stated.unique == Some(true) {
        return stated;
    }
    let mut numbers: Vec<f64> = codes.iter().filter_map(|code| code.parse().ok()).collect();
    numbers.sort_by(f64::total_cmp);
    match numbers[..] {
        // As a scale with words at its ends.
        [low, .., high] if column.labels.partly_labelled && column.kind != Type::Text => {
            (stated.min, stated.max) = (Some(low.to_string()), Some(high.to_string()));
        }
        [_] if column.labels.partly_labelled => {}
        _ if column.kind == Type::Integer && numbers.iter().any(|it| it.fract() != 0.0) => {}
        _ => stated.levels = Some(codes),
    }
    stated
}

/// The labels of `values`, which are those of `column`.
pub fn labels(column: &Column, schema: &Schema, values: &Values) -> Values {
    let (codes, mut texts) = (codes_of(column, schema), Texts::default());
    for row in 0..values.rows() {
        let code = values.spelled(row, column.kind);
        texts.push(codes.iter().find(|it| it.code == code).map_or(&code, |it| &it.label));
    }
    Values { data: Data::Texts(texts), valid: values.valid.clone() }
}
