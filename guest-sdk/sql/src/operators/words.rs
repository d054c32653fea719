//! A 64-bit word for each value of a key, equal where SQL takes the values for equal.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use datafusion::arrow::buffer::ScalarBuffer;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Float64Type, Int64Type, Schema};
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::common::Result;
use datafusion::physical_expr::PhysicalExpr;
use dda_guest::numbering::{float_word, in_fours, scatter};

pub type Expr = Arc<dyn PhysicalExpr>;

const RECENT: usize = 1 << 12;
const NO_TEXT: u64 = u64::MAX;

pub fn column(expr: &Expr, batch: &RecordBatch) -> Result<ArrayRef> {
    expr.evaluate(batch)?.into_array(batch.num_rows())
}

pub fn columns(exprs: &[Expr], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    exprs.iter().map(|expr| column(expr, batch)).collect()
}

/// Whether the key is, or counts like, a signed integer or a float.
pub fn is_number(key: &Expr, schema: &Schema) -> bool {
    use DataType::*;
    key.data_type(schema).is_ok_and(|kind| {
        kind.is_signed_integer()
            || matches!(kind, Boolean | Float64 | Date32 | Timestamp(..) | Duration(_))
    })
}

pub fn has_words(key: &Expr, schema: &Schema) -> bool {
    is_number(key, schema)
        || key
            .data_type(schema)
            .is_ok_and(|kind| matches!(kind, DataType::Utf8View | DataType::Utf8))
}

pub fn integers(array: &ArrayRef) -> Result<ScalarBuffer<u64>> {
    Ok(cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().values().inner().clone().into())
}

pub fn null_rows(array: &dyn Array) -> Vec<usize> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    nulls.map(|nulls| (!nulls.inner()).set_indices().collect()).unwrap_or_default()
}

/// The words of one key. A null gets any word.
#[derive(Default)]
pub struct Words {
    texts: HashMap<Box<str>, u64>,
    /// No more texts are learnt, and those not known share a word that no other has.
    pub closed: bool,
}

impl Words {
    pub fn of(&mut self, array: &ArrayRef) -> Result<ScalarBuffer<u64>> {
        if let Some(floats) = array.as_primitive_opt::<Float64Type>() {
            return Ok(in_fours(floats.values(), float_word).into());
        }
        if let Some(texts) = array.as_string_opt::<i32>() {
            return Ok(self.of_texts(&texts.into()));
        }
        array.as_string_view_opt().map_or_else(|| integers(array), |texts| Ok(self.of_texts(texts)))
    }

    /// Rows from one entry of a dictionary have one view, so most texts are not even read.
    fn of_texts(&mut self, texts: &StringViewArray) -> ScalarBuffer<u64> {
        let size = texts.len().next_power_of_two().min(RECENT);
        // No view has a length of 2^32 - 1.
        let mut recent = vec![(u128::MAX, NO_TEXT); size];
        let word = |(row, &view): (usize, &u128)| {
            let hash = scatter(scatter(view as u64) ^ (view >> 64) as u64) >> 52;
            let known = &mut recent[hash as usize & (size - 1)];
            if known.0 != view {
                *known = (view, self.of_text(texts.value(row)));
            }
            known.1
        };
        texts.views().iter().enumerate().map(word).collect()
    }

    fn of_text(&mut self, text: &str) -> u64 {
        match self.texts.get(text) {
            Some(&word) => word,
            None if self.closed => NO_TEXT,
            None => {
                let word = self.texts.len() as u64;
                self.texts.insert(text.into(), word);
                word
            }
        }
    }
}
