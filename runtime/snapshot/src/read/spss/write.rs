//! A synthetic `.sav`.

use std::sync::Arc;

use ambers::{Compression, SpssMetadata, Value};
use arrow_array::{
    ArrayRef, Date32Array, Float64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};

use crate::Type;
use crate::read::DAYS_TO_1970;
use crate::synthetic::files::{SyntheticFile, Written};

/// Where the header has the time of writing, which would make no two rehearsals alike.
const WRITTEN_AT: std::ops::Range<usize> = 92..109;

pub fn write(synthetic: &SyntheticFile) -> Written {
    let all = synthetic.variables(1_000_000);
    let columns = all.iter().map(|it| {
        let numbers = it.numbers.iter().copied();
        let since_1970 =
            |per_day| numbers.clone().map(move |it| Some(it? as i64 - DAYS_TO_1970 * per_day));
        let values: ArrayRef = match it.column.kind {
            Type::Text => Arc::new(StringArray::from_iter_values(&it.texts)),
            Type::Date => {
                Arc::new(Date32Array::from_iter(since_1970(1).map(|it| Some(it? as i32))))
            }
            Type::Timestamp { .. } => Arc::new(TimestampMicrosecondArray::from_iter(
                since_1970(86_400).map(|it| Some(it? * 1_000_000)),
            )),
            _ => Arc::new(Float64Array::from_iter(numbers.clone())),
        };
        (&it.column.header, values)
    });
    let batch = RecordBatch::try_from_iter(columns)?;
    let mut metadata = SpssMetadata::from_arrow_schema(&batch.schema());
    for it in &all {
        let name = &it.column.header;
        metadata
            .variable_labels
            .extend(it.column.labels.label.clone().map(|it| (name.clone(), it)));
        for code in &it.codes {
            let number = code.code.parse().ok().filter(|_| it.width.is_none());
            let value = number.map_or_else(|| Value::String(code.code.clone()), Value::Numeric);
            metadata
                .variable_value_labels
                .entry(name.clone())
                .or_default()
                .insert(value, code.label.clone());
        }
    }
    let mut file = std::io::Cursor::new(Vec::new());
    ambers::write_sav_to_writer(&mut file, &batch, &metadata, Compression::Bytecode, None)?;
    file.get_mut()[WRITTEN_AT].copy_from_slice(b"01 Jan 0000:00:00");
    Ok(file.into_inner())
}
