//! From a stored chunk to an Arrow array.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, BooleanArray, PrimitiveArray, StringViewArray, StringViewBuilder, UInt16Array,
};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, Float64Type, Int64Type,
    TimestampMicrosecondType,
};
use datafusion::common::{Result, exec_err};
use dda_guest::storage::{Chunk, Type};

use crate::types::{MAX_DIGITS, TEXT, timestamp};

pub fn arrow_type(kind: Type) -> DataType {
    match kind {
        Type::Integer => DataType::Int64,
        Type::Float => DataType::Float64,
        Type::Decimal { scale } => DataType::Decimal128(MAX_DIGITS, scale.cast_signed()),
        Type::Boolean => DataType::Boolean,
        Type::Text => TEXT,
        Type::Date => DataType::Date32,
        Type::Timestamp { utc } => timestamp(utc),
        // A type from a later format: the table stays usable, and only reading this column fails.
        _ => DataType::Binary,
    }
}

pub fn decode(chunk: &Chunk, kind: &DataType) -> Result<ArrayRef> {
    let bits = |bitmap: &[u8]| BooleanBuffer::new(Buffer::from(bitmap), 0, chunk.rows());
    let nulls = chunk.validity().map(|bitmap| NullBuffer::new(bits(bitmap)));
    let integers = || collect(chunk, Chunk::integers);
    match kind {
        DataType::Int64 => array::<Int64Type>(integers(), nulls, kind),
        DataType::Float64 => array::<Float64Type>(collect(chunk, Chunk::floats), nulls, kind),
        DataType::Decimal128(..) => {
            array::<Decimal128Type>(collect(chunk, Chunk::decimals), nulls, kind)
        }
        DataType::Timestamp(..) => array::<TimestampMicrosecondType>(integers(), nulls, kind),
        DataType::Date32 => {
            array::<Date32Type>(integers().iter().map(|&days| days as i32).collect(), nulls, kind)
        }
        DataType::Boolean => {
            let values = integers();
            let values = BooleanBuffer::collect_bool(values.len(), |row| values[row] != 0);
            Ok(Arc::new(BooleanArray::new(values, nulls)))
        }
        DataType::Utf8View => {
            let codes = UInt16Array::try_new(collect(chunk, Chunk::codes).into(), nulls)?;
            // Rows share their entry's bytes, so a dictionary is never spelled out.
            Ok(take(&entries(chunk) as &dyn Array, &codes, None)?)
        }
        _ => exec_err!("a column has a type that this engine does not know; install a newer one"),
    }
}

fn collect<'a, T>(chunk: &Chunk<'a>, append: fn(&Chunk<'a>, &mut Vec<T>)) -> Vec<T> {
    let mut values = Vec::with_capacity(chunk.rows().next_multiple_of(8));
    append(chunk, &mut values);
    values
}

fn array<T: ArrowPrimitiveType>(
    values: Vec<T::Native>,
    nulls: Option<NullBuffer>,
    kind: &DataType,
) -> Result<ArrayRef> {
    Ok(Arc::new(PrimitiveArray::<T>::try_new(values.into(), nulls)?.with_data_type(kind.clone())))
}

fn entries(chunk: &Chunk) -> StringViewArray {
    let entries = chunk.texts().iter();
    let mut builder = StringViewBuilder::with_capacity(entries.len());
    entries.for_each(|entry| builder.append_value(entry));
    builder.finish()
}
