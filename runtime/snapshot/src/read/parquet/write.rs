//! A synthetic Parquet file.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Field;

use crate::schema::{Column, MAX_DECIMAL_DIGITS, Type};
use crate::synthetic::files::{SyntheticFile, Written};
use crate::values::Data;

pub fn write(synthetic: &SyntheticFile) -> Written {
    let fields = synthetic.columns().map(|(column, _)| Ok(Arc::new(parquet_field(column)?)));
    let root =
        Field::group_type_builder("schema").with_fields(fields.collect::<Written<_>>()?).build()?;
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(root), Arc::default())?;
    let mut group = file.next_row_group()?;
    for (_, values) in synthetic.columns() {
        let Some(mut column) = group.next_column()? else { break };
        let levels: Vec<_> =
            synthetic.rows.clone().map(|row| i16::from(values.valid[row])).collect();
        let rows = synthetic.rows.clone().filter(|&row| values.valid[row]);
        macro_rules! write_each {
            ($writer:ident, $value:expr) => {
                $writer.write_batch(&rows.map($value).collect::<Vec<_>>(), Some(&levels), None)?
            };
        }
        match (column.untyped(), &values.data) {
            (ColumnWriter::BoolColumnWriter(to), Data::Integers(all)) => {
                write_each!(to, |row| all[row] != 0)
            }
            (ColumnWriter::Int32ColumnWriter(to), Data::Integers(all)) => {
                write_each!(to, |row| all[row] as i32)
            }
            (ColumnWriter::Int64ColumnWriter(to), Data::Integers(all)) => {
                write_each!(to, |row| all[row])
            }
            (ColumnWriter::DoubleColumnWriter(to), Data::Floats(all)) => {
                write_each!(to, |row| all[row])
            }
            (ColumnWriter::ByteArrayColumnWriter(to), Data::Texts(all)) => {
                write_each!(to, |row| all.get(row).into())
            }
            (ColumnWriter::FixedLenByteArrayColumnWriter(to), Data::Decimals(all)) => {
                write_each!(to, |row| all[row].to_be_bytes().to_vec().into())
            }
            _ => unreachable!("each field is made from the type of its values"),
        };
        column.close()?;
    }
    group.close()?;
    Ok(file.into_inner()?)
}

fn parquet_field(column: &Column) -> Written<Field> {
    let field = |physical, logical| {
        Field::primitive_type_builder(&column.header, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical)
    };
    let field = match column.kind {
        Type::Integer => field(Physical::INT64, None),
        Type::Float => field(Physical::DOUBLE, None),
        Type::Boolean => field(Physical::BOOLEAN, None),
        Type::Text => field(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::Date => field(Physical::INT32, Some(LogicalType::Date)),
        Type::Timestamp { utc } => {
            field(Physical::INT64, Some(LogicalType::timestamp(utc, TimeUnit::MICROS)))
        }
        Type::Decimal { scale } => {
            let (scale, digits) = (scale.into(), MAX_DECIMAL_DIGITS as i32);
            let decimal =
                field(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale, digits)));
            decimal.with_length(16).with_precision(digits).with_scale(scale)
        }
    };
    Ok(field.build()?)
}
