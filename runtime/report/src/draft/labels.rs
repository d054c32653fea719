//! Numbering tables, figures and equations, and referring to them.

use indexmap::IndexMap;

use super::Draft;
use crate::doc::Inline;
use crate::words::unknown;

const MAX_BYTES: usize = 60;

/// Each label's kind and number.
pub type Labels = IndexMap<String, (&'static str, usize)>;

/// It is part of a file's name, too.
fn anchor_of(label: &str) -> String {
    format!("label-{}", label.to_ascii_lowercase().replace(':', "-"))
}

impl Draft<'_, '_> {
    /// Gives the label the next number of its kind, and returns its anchor and that.
    pub fn number(&mut self, label: &str, kind: &'static str) -> Result<(String, usize), String> {
        let is_plain = label.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
        if !is_plain || label.len() > MAX_BYTES || !label.starts_with(char::is_alphabetic) {
            return Err(format!(
                "a label is a letter, and then up to {MAX_BYTES} letters, digits, `-`, `_` or `:`"
            ));
        }
        if self.labels.keys().any(|known| anchor_of(known) == anchor_of(label)) {
            return Err(format!("the label `{label}` is given twice"));
        }
        let number = 1 + self.labels.values().filter(|(other, _)| *other == kind).count();
        self.labels.insert(label.into(), (kind, number));
        Ok((anchor_of(label), number))
    }

    pub fn reference_to(&self, label: &str) -> Result<Inline, String> {
        // The first reading only finds the labels.
        let Some(all) = &self.all_labels else { return Ok(Inline::Break) };
        let known = || unknown("nothing has the label", label, all.keys().map(String::as_str));
        let (kind, number) = all.get(label).ok_or_else(known)?;
        Ok(Inline::Jump(anchor_of(label), format!("{kind} {number}")))
    }
}
