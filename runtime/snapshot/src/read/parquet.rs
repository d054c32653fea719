//! Parquet, whose columns have their types already.

use std::io::{BufReader, Read};

use dda_core::{Error, Result};
use half::f16;
use jiff::SignedDuration;
use jiff::civil::Time;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::arrow::{Temporal, temporal_columns};
use super::shielded;
use crate::cell::moment::MICROS_A_DAY;
use crate::names::distinct_names;
use crate::schema::{MAX_DECIMAL_DIGITS, Type};
use crate::values::{Data, Texts, Values};
use crate::{Cursor, Input, Rules};

const CELLS_A_BATCH: usize = 128 << 10;

/// What the stored values of a column mean.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    As(Type),
    Unsigned,
    /// A timestamp, in units of so many nanoseconds.
    Instant {
        nanos: i64,
        utc: bool,
    },
    TimeOfDay {
        nanos: i64,
    },
    /// Read as seconds.
    Duration {
        nanos: i64,
    },
    /// Months, days and milliseconds. Read as seconds, unless it has months.
    Interval,
    DateInMillis,
    /// A period of so many months, read as its first day.
    Months(i64),
    /// A float of 16 bits.
    Half,
    Uuid,
    /// Text if all of it is UTF-8, as old writers did not say.
    Bytes,
}

#[derive(Clone)]
pub struct Leaf {
    index: usize,
    pub name: String,
    pub header: String,
    meaning: Meaning,
    rules: Rules,
}

impl Leaf {
    /// The type that it is read as.
    pub fn kind(&self) -> Type {
        match self.meaning {
            Meaning::As(kind) => kind,
            Meaning::Unsigned => Type::Decimal { scale: 0 },
            Meaning::Instant { utc, .. } => Type::Timestamp { utc },
            Meaning::Duration { .. } | Meaning::Interval | Meaning::Half => Type::Float,
            Meaning::DateInMillis | Meaning::Months(_) => Type::Date,
            Meaning::TimeOfDay { .. } | Meaning::Uuid | Meaning::Bytes => Type::Text,
        }
    }

    pub fn is_unsigned(&self) -> bool {
        self.meaning == Meaning::Unsigned
    }

    pub fn is_duration(&self) -> bool {
        matches!(self.meaning, Meaning::Duration { .. } | Meaning::Interval)
    }

    /// Only reading it shows whether there is a [`Loss`].
    pub fn is_doubtful(&self) -> bool {
        matches!(
            self.meaning,
            Meaning::Bytes
                | Meaning::Interval
                | Meaning::Unsigned
                | Meaning::Instant { nanos: 1, .. }
        )
    }
}

fn meaning(column: &ColumnDescriptor) -> Option<Meaning> {
    use ConvertedType as Old;
    let nanos = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1000,
        TimeUnit::NANOS => 1,
    };
    let instant = |nanos, utc| Meaning::Instant { nanos, utc };
    Some(match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        (Some(LogicalType::Timestamp(time)), ..) => {
            instant(nanos(&time.unit), time.is_adjusted_to_u_t_c)
        }
        (Some(LogicalType::Time(time)), ..) => Meaning::TimeOfDay { nanos: nanos(&time.unit) },
        (Some(LogicalType::Uuid), ..) => Meaning::Uuid,
        (_, Old::TIMESTAMP_MILLIS, _) => instant(1_000_000, true),
        (_, Old::TIMESTAMP_MICROS, _) => instant(1000, true),
        (_, Old::TIME_MILLIS, _) => Meaning::TimeOfDay { nanos: 1_000_000 },
        (_, Old::TIME_MICROS, _) => Meaning::TimeOfDay { nanos: 1000 },
        (_, Old::DATE, _) => Meaning::As(Type::Date),
        (_, Old::DECIMAL, _) if column.type_precision() <= MAX_DECIMAL_DIGITS as i32 => {
            Meaning::As(Type::Decimal { scale: column.type_scale().try_into().ok()? })
        }
        (_, Old::UINT_32 | Old::UINT_64, _) => Meaning::Unsigned,
        (_, Old::UTF8 | Old::ENUM | Old::JSON, _) => Meaning::As(Type::Text),
        (.., Physical::BOOLEAN) => Meaning::As(Type::Boolean),
        (.., Physical::INT32 | Physical::INT64) => Meaning::As(Type::Integer),
        (.., Physical::INT96) => instant(1, false),
        (.., Physical::FLOAT | Physical::DOUBLE) => Meaning::As(Type::Float),
        (None, Old::NONE, _) => Meaning::Bytes,
        _ => return None,
    })
}

/// With what the first rules passed over: two of Parquet's types, and the word of Arrow or pandas.
fn full_meaning(column: &ColumnDescriptor, temporal: Option<Temporal>) -> Option<Meaning> {
    Some(match (meaning(column), temporal) {
        _ if column.logical_type_ref() == Some(&LogicalType::Float16) => Meaning::Half,
        _ if column.converted_type() == ConvertedType::INTERVAL => Meaning::Interval,
        // fastparquet stores a duration as a time of day, and whole seconds under a false unit.
        (Some(Meaning::TimeOfDay { .. }), Some(Temporal::Duration { nanos: 1_000_000_000 })) => {
            return None;
        }
        (Some(Meaning::TimeOfDay { nanos }), Some(Temporal::Duration { .. })) => {
            Meaning::Duration { nanos }
        }
        (Some(Meaning::As(Type::Integer)), Some(temporal)) => match temporal {
            Temporal::Duration { nanos } => Meaning::Duration { nanos },
            Temporal::TimeOfDay { nanos } => Meaning::TimeOfDay { nanos },
            Temporal::Instant { nanos, utc } => Meaning::Instant { nanos, utc },
            Temporal::DateInMillis => Meaning::DateInMillis,
            Temporal::Days => Meaning::As(Type::Date),
            Temporal::Months(months) => Meaning::Months(months),
            Temporal::OtherPeriod => return None,
        },
        (meaning, _) => meaning?,
    })
}

/// The library's own message may quote a value.
fn unreadable(_: ParquetError) -> Error {
    Error::input(
        "it is not a readable Parquet file: it is damaged, encrypted, or of another format",
        "export it again; or set `format`",
    )
}

impl Length for Cursor {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Cursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        // A damaged length must not be allocated.
        if start.saturating_add(length as u64) > self.size() {
            return Err(damaged());
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

pub struct ParquetFile {
    bytes: Cursor,
    reader: SerializedFileReader<Cursor>,
    pub leaves: Vec<Leaf>,
    /// A note on each column that is not among the leaves.
    pub left_out: Vec<String>,
}

/// What reading a column showed that its type does not say.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub below_microseconds: bool,
    pub not_text: bool,
    pub beyond_integer: bool,
    pub has_months: bool,
}

impl ParquetFile {
    pub fn open(file: &Input, rules: Rules) -> Result<Self> {
        let bytes = file.open()?;
        let reader =
            shielded(&bytes, |bytes| SerializedFileReader::new(bytes.clone()).map_err(unreadable))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        let temporal = temporal_columns(reader.metadata().file_metadata());
        let (mut leaves, mut left_out) = (Vec::new(), Vec::new());
        for (index, column) in schema.columns().iter().enumerate() {
            let header = schema.get_column_root(index).name();
            let nested = column.path().parts().len() > 1 || column.max_rep_level() > 0;
            let meaning = match rules {
                Rules::First => meaning(column),
                Rules::Current => full_meaning(column, temporal.get(header).copied()),
            };
            match meaning.filter(|_| !nested) {
                Some(meaning) => leaves.push(Leaf {
                    index,
                    name: String::new(),
                    header: header.into(),
                    meaning,
                    rules,
                }),
                None if nested => left_out.push(format!("`{header}` is nested, and is left out")),
                None => left_out
                    .push(format!("`{header}` has a type that tables lack, and is left out")),
            }
        }
        left_out.dedup();
        let headers: Vec<_> = leaves.iter().map(|leaf| leaf.header.clone()).collect();
        leaves.iter_mut().zip(distinct_names(&headers)?).for_each(|(leaf, name)| leaf.name = name);
        Ok(Self { bytes, reader, leaves, left_out })
    }

    pub fn rows(&self) -> u64 {
        let groups = self.reader.metadata().row_groups().iter();
        groups.fold(0, |rows, group| rows.saturating_add(group.num_rows().max(0) as u64))
    }

    /// Hands `emit` the values of `leaves` a batch at a time, until it returns false.
    pub fn batches(
        &self,
        leaves: &[Leaf],
        emit: &mut dyn FnMut(usize, Vec<(Values, Loss)>) -> bool,
    ) -> Result<()> {
        let batch = (CELLS_A_BATCH / leaves.len().max(1)).clamp(64, 8192);
        for (index, group) in self.reader.metadata().row_groups().iter().enumerate() {
            let mut readers = shielded(&self.bytes, |_| {
                let group = self.reader.get_row_group(index).map_err(unreadable)?;
                leaves
                    .iter()
                    .map(|leaf| group.get_column_reader(leaf.index).map_err(unreadable))
                    .collect::<Result<Vec<_>>>()
            })?;
            let mut left = usize::try_from(group.num_rows()).unwrap_or(0);
            while left > 0 {
                let rows = left.min(batch);
                let read = |(reader, leaf): (&mut ColumnReader, &Leaf)| {
                    shielded(&self.bytes, |_| read(reader, leaf, rows).map_err(unreadable))
                };
                if !emit(rows, readers.par_iter_mut().zip(leaves).map(read).collect::<Result<_>>()?)
                {
                    return Ok(());
                }
                left -= rows;
            }
        }
        Ok(())
    }
}

/// The next `rows` of a column, with `convert` of each value and the default for each null.
fn next<T: DataType, V: Default>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    mut convert: impl FnMut(&T::T) -> V,
) -> Result<(Vec<V>, Vec<bool>), ParquetError> {
    let (mut levels, mut stored) = (Vec::new(), Vec::new());
    let (read, ..) = reader.read_records(rows, Some(&mut levels), None, &mut stored)?;
    // A column that cannot be null has no levels.
    let valid = if levels.is_empty() {
        vec![true; read]
    } else {
        levels.iter().map(|&level| level > 0).collect()
    };
    if valid.len() != rows || valid.iter().filter(|&&valid| valid).count() != stored.len() {
        return Err(damaged());
    }
    let mut stored = stored.iter();
    let values = valid.iter().map(|valid| valid.then(|| stored.next()).flatten().map(&mut convert));
    Ok((values.map(Option::unwrap_or_default).collect(), valid))
}

fn damaged() -> ParquetError {
    ParquetError::General(String::new())
}

fn read(
    reader: &mut ColumnReader,
    leaf: &Leaf,
    rows: usize,
) -> Result<(Values, Loss), ParquetError> {
    let unsigned = leaf.meaning == Meaning::Unsigned;
    let typed = |data, valid| Ok((Values { data, valid }, Loss::default()));
    let (integers, valid) =
        match reader {
            ColumnReader::FloatColumnReader(reader) => {
                let widened = |&value: &f32| match leaf.rules {
                    Rules::First => value.into(),
                    Rules::Current => as_printed(value),
                };
                return next(reader, rows, widened)
                    .and_then(|(floats, valid)| typed(Data::Floats(floats), valid));
            }
            ColumnReader::DoubleColumnReader(reader) => {
                return next(reader, rows, |&value| value)
                    .and_then(|(floats, valid)| typed(Data::Floats(floats), valid));
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                return from_bytes(next(reader, rows, |value| Some(value.clone()))?, leaf.meaning);
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                return from_bytes(
                    next(reader, rows, |value| Some(ByteArray::clone(value)))?,
                    leaf.meaning,
                );
            }
            ColumnReader::BoolColumnReader(reader) => {
                next(reader, rows, |&value| i128::from(value))?
            }
            ColumnReader::Int32ColumnReader(reader) => next(reader, rows, |&value| {
                if unsigned { value.cast_unsigned().into() } else { value.into() }
            })?,
            ColumnReader::Int64ColumnReader(reader) => next(reader, rows, |&value| {
                if unsigned { value.cast_unsigned().into() } else { value.into() }
            })?,
            ColumnReader::Int96ColumnReader(reader) => next(reader, rows, |value| {
                const JULIAN_1970: i128 = 2_440_588;
                let [low, high, day] = [0, 1, 2].map(|word| i128::from(value.data()[word]));
                (day - JULIAN_1970) * 86_400_000_000_000 + (high << 32) + low
            })?,
        };
    let mut loss = Loss::default();
    let data = match leaf.meaning {
        Meaning::As(Type::Decimal { .. }) | Meaning::Unsigned => {
            loss.beyond_integer = integers.iter().any(|&value| value > i64::MAX.into());
            Data::Decimals(integers)
        }
        Meaning::Instant { nanos, .. } => {
            loss.below_microseconds = nanos == 1 && integers.iter().any(|value| value % 1000 != 0);
            let micros = integers
                .iter()
                .map(|value| i64::try_from((value * i128::from(nanos)).div_euclid(1000)));
            Data::Integers(micros.collect::<Result<_, _>>().map_err(|_| damaged())?)
        }
        Meaning::Duration { nanos } => {
            let per_second = (1_000_000_000 / nanos) as f64;
            Data::Floats(integers.iter().map(|&value| value as f64 / per_second).collect())
        }
        Meaning::DateInMillis => Data::Integers(
            integers.iter().map(|&value| (value as i64).div_euclid(MICROS_A_DAY / 1000)).collect(),
        ),
        Meaning::Months(months) => {
            let days = integers.iter().map(|&value| first_day(value * i128::from(months)));
            Data::Integers(days.collect::<Option<_>>().ok_or_else(damaged)?)
        }
        Meaning::TimeOfDay { nanos } => {
            let mut texts = Texts::default();
            for (value, &valid) in integers.iter().zip(&valid) {
                let since_midnight = SignedDuration::from_nanos((value * i128::from(nanos)) as i64);
                let time = Time::midnight().wrapping_add(since_midnight).to_string();
                let hours = since_midnight.as_hours();
                texts.push(&match leaf.rules {
                    _ if !valid => String::new(),
                    // The end of a day, 24:00:00, is not its start.
                    Rules::Current if hours >= 24 => format!("{hours}{}", &time[2..]),
                    _ => time,
                });
            }
            Data::Texts(texts)
        }
        Meaning::As(Type::Integer | Type::Boolean | Type::Date) => {
            Data::Integers(integers.into_iter().map(|value| value as i64).collect())
        }
        _ => return Err(damaged()),
    };
    Ok((Values { data, valid }, loss))
}

/// The double nearest the shortest decimal that gives `value` back. The 5.7 that was stored is then
/// 5.7, and not 5.699999809.
fn as_printed(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

fn half_as_printed(value: f16) -> f64 {
    let exact = value.to_f64();
    let mut rounded = (0..5).filter_map(|places| format!("{exact:.places$e}").parse().ok());
    rounded.find(|&short| f16::from_f64(short) == value).unwrap_or(exact)
}

/// Of the month that is so many after January 1970, in days.
fn first_day(months: i128) -> Option<i64> {
    let year = (1970 + months.div_euclid(12)).try_into().ok()?;
    let first = jiff::civil::Date::new(year, months.rem_euclid(12) as i8 + 1, 1).ok()?;
    Some(first.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24)
}

fn from_bytes(
    (stored, valid): (Vec<Option<ByteArray>>, Vec<bool>),
    meaning: Meaning,
) -> Result<(Values, Loss), ParquetError> {
    let all = stored.iter().map(|value| value.as_ref().map_or(&[][..], ByteArray::data));
    let (mut texts, mut loss) = (Texts::default(), Loss::default());
    if let Meaning::As(Type::Decimal { .. }) = meaning {
        let big_endian = |bytes: &[u8]| {
            let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
            bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
        };
        return Ok((Values { data: Data::Decimals(all.map(big_endian).collect()), valid }, loss));
    }
    if matches!(meaning, Meaning::Half | Meaning::Interval) {
        let floats = all.map(|bytes| match (bytes, bytes.as_chunks().0) {
            ([], _) => Ok(0.0),
            (&[low, high], _) => Ok(half_as_printed(f16::from_le_bytes([low, high]))),
            (_, &[months, days, millis]) => {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                loss.has_months |= months > 0;
                Ok((f64::from(days) * 86_400_000.0 + f64::from(millis)) / 1000.0)
            }
            _ => Err(damaged()),
        });
        let data = Data::Floats(floats.collect::<Result<_, _>>()?);
        return Ok((Values { data, valid }, loss));
    }
    for bytes in all {
        match (meaning, str::from_utf8(bytes)) {
            (Meaning::Uuid, _) if bytes.len() == 16 => {
                texts.push(
                    &[0..4, 4..6, 6..8, 8..10, 10..16]
                        .map(|part| hex::encode(&bytes[part]))
                        .join("-"),
                );
            }
            (Meaning::As(Type::Text) | Meaning::Bytes | Meaning::Uuid, Ok(text)) => {
                texts.push(text)
            }
            (Meaning::Bytes, Err(_)) => {
                loss.not_text = true;
                texts.push("");
            }
            _ => return Err(damaged()),
        }
    }
    Ok((Values { data: Data::Texts(texts), valid }, loss))
}
