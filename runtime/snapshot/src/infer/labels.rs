//! Where a format has numbers of its own, text such as `1.10` may be text on purpose. It is read as
//! numbers only if what was distinct stays so.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use dda_core::Result;

use super::evidence::Evidence;
use crate::Input;
use crate::cell::number::Number;
use crate::groups::read_groups;
use crate::schema::{Column, Schema, Type};
use crate::source::Mark;

/// A column with more distinct values than this holds measurements.
const MAX_LABELS: usize = 1 << 20;

/// Each number with the hash of its spelling, and whether one had two.
#[derive(Clone, Default)]
struct Spellings(HashMap<i128, u64>, bool);

/// `evidence` is that on each column.
pub fn keep_distinct(files: &[Input], schema: &mut Schema, evidence: &[Evidence]) -> Result<()> {
    let mut doubted = Vec::new();
    for (index, (column, seen)) in schema.columns.iter().zip(evidence).enumerate() {
        let is_number = matches!(column.kind, Type::Integer | Type::Float | Type::Decimal { .. });
        let is_open = is_number && schema.options.declared(&column.name).is_none();
        if is_open && seen.strings.may_collide(seen.numbers.count) {
            doubted.push(index);
        }
    }
    if doubted.is_empty() {
        return Ok(());
    }
    let as_text = |&index: &usize| Column { kind: Type::Text, ..schema.columns[index].clone() };
    let texts = schema.of_columns(doubted.iter().map(as_text).collect());
    let (all, hasher) = (Mutex::new(vec![Spellings::default(); doubted.len()]), RandomState::new());
    read_groups(files, &texts, None, &(), |(_, columns)| {
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        for ((values, column), Spellings(known, twice)) in
            columns.iter().zip(&texts.columns).zip(all.iter_mut())
        {
            for row in 0..values.rows() {
                let text = values.spelled(row, Type::Text);
                // `$5` and `5` are one amount, and no labels.
                let is_bare = text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c));
                let (text, mark) = match column.spelling.decimal {
                    Mark::Comma if text.contains(',') => (text.replace(',', "."), Mark::Point),
                    mark if is_bare => (text, mark),
                    _ => continue,
                };
                let number = Number::parse(&text, mark).and_then(|number| number.scaled(18));
                if let Some(number) = number.filter(|_| known.len() <= MAX_LABELS) {
                    let spelling = hasher.hash_one(&text);
                    *twice |= *known.entry(number).or_insert(spelling) != spelling;
                }
            }
        }
        Ok(())
    })?;

    let all = all.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (index, Spellings(known, twice)) in doubted.into_iter().zip(all) {
        let seen = &evidence[index];
        if known.len() <= MAX_LABELS && (twice || seen.strings.are_sections(seen.numbers.count)) {
            let column = &mut schema.columns[index];
            (column.kind, column.spelling) = (Type::Text, Default::default());
            let about = format!("`{}` ", column.name);
            schema.notes.retain(|note| !note.starts_with(&about) || !note.contains("read as"));
            schema.notes.push(format!("{about}is left as text: it is stored as text, in spellings that numbers would not keep apart; `types` reads it as numbers"));
        }
    }
    Ok(())
}
