//! From the type that a Parquet column declares to what its values mean.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::ColumnDescriptor;

use super::arrow::Temporal;
use crate::schema::{MAX_DECIMAL_DIGITS, Type};

/// What the stored values of a column mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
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

impl Meaning {
    /// The type that it is read as.
    pub fn kind(self) -> Type {
        match self {
            Self::As(kind) => kind,
            Self::Unsigned => Type::Decimal { scale: 0 },
            Self::Instant { utc, .. } => Type::Timestamp { utc },
            Self::Duration { .. } | Self::Interval | Self::Half => Type::Float,
            Self::DateInMillis | Self::Months(_) => Type::Date,
            Self::TimeOfDay { .. } | Self::Uuid | Self::Bytes => Type::Text,
        }
    }

    pub fn is_doubtful(self) -> bool {
        matches!(
            self,
            Self::Bytes | Self::Interval | Self::Unsigned | Self::Instant { nanos: 1, .. }
        )
    }
}

pub fn meaning(column: &ColumnDescriptor) -> Option<Meaning> {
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
pub fn full_meaning(column: &ColumnDescriptor, temporal: Option<Temporal>) -> Option<Meaning> {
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
