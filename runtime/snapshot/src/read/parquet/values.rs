//! From the stored values of a Parquet column to those of a table.

use half::f16;
use jiff::SignedDuration;
use jiff::civil::Time;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;

use super::damaged;
use super::meaning::Meaning;
use crate::cell::moment::{MICROS_A_DAY, first_day};
use crate::cell::number::as_printed;
use crate::read::Loss;
use crate::values::{Data, Texts, Values};
use crate::{Rules, Type};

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

pub fn read(
    reader: &mut ColumnReader,
    meaning: Meaning,
    rules: Rules,
    rows: usize,
) -> Result<(Values, Loss), ParquetError> {
    let unsigned = meaning == Meaning::Unsigned;
    let typed = |data, valid| Ok((Values { data, valid }, Loss::default()));
    let (integers, valid) =
        match reader {
            ColumnReader::FloatColumnReader(reader) => {
                let widened = |&value: &f32| match rules {
                    Rules::First => value.into(),
                    _ => as_printed(value),
                };
                return next(reader, rows, widened)
                    .and_then(|(floats, valid)| typed(Data::Floats(floats), valid));
            }
            ColumnReader::DoubleColumnReader(reader) => {
                return next(reader, rows, |&value| value)
                    .and_then(|(floats, valid)| typed(Data::Floats(floats), valid));
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                return from_bytes(next(reader, rows, |value| Some(value.clone()))?, meaning);
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                return from_bytes(
                    next(reader, rows, |value| Some(ByteArray::clone(value)))?,
                    meaning,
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
    let data = match meaning {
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
                texts.push(&match rules {
                    _ if !valid => String::new(),
                    // The end of a day, 24:00:00, is not its start.
                    Rules::Second | Rules::Current if hours >= 24 => {
                        format!("{hours}{}", &time[2..])
                    }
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

fn half_as_printed(value: f16) -> f64 {
    let exact = value.to_f64();
    let mut rounded = (0..5).filter_map(|places| format!("{exact:.places$e}").parse().ok());
    rounded.find(|&short| f16::from_f64(short) == value).unwrap_or(exact)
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
