//! The types that the engine computes in, and what a function may ask of its arguments.

use datafusion::arrow::datatypes::{DataType, IntervalUnit, TimeUnit};

pub const TEXT: DataType = DataType::Utf8View;
pub const TIMESTAMP: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);
/// An interval of fixed length. Unlike Arrow's intervals, these compare by how long they are.
pub const DURATION: DataType = DataType::Duration(TimeUnit::Microsecond);
/// An interval that holds months.
pub const MONTHS: DataType = DataType::Interval(IntervalUnit::MonthDayNano);
pub const MAX_DIGITS: u8 = 38;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub fn timestamp(utc: bool) -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, utc.then(|| "+00:00".into()))
}

pub fn is_moment(kind: &DataType) -> bool {
    matches!(kind, DataType::Date32 | DataType::Date64 | DataType::Timestamp(..))
}

/// The timestamp type that holds a date or timestamp of this type.
pub fn timestamp_like(kind: &DataType) -> DataType {
    timestamp(matches!(kind, DataType::Timestamp(_, Some(_))))
}

/// The types that a function's arguments are converted to, and the type of its result.
pub type Resolved = (Vec<DataType>, DataType);
pub type Resolver = Box<dyn Fn(&[DataType]) -> Option<Resolved> + Send + Sync>;

#[derive(Clone, Copy, Debug)]
pub enum Wants {
    Number,
    Integer,
    Boolean,
    Text,
    /// A date, a timestamp, or the text of one.
    Moment,
}

impl Wants {
    pub fn convert(self, given: &DataType) -> Option<DataType> {
        let (fits, converted) = match self {
            Self::Number => (given.is_numeric(), DataType::Float64),
            Self::Integer => (given.is_integer(), DataType::Int64),
            Self::Boolean => (given == &DataType::Boolean, DataType::Boolean),
            Self::Text => (given.is_string(), TEXT),
            Self::Moment => (is_moment(given) || given.is_string(), TIMESTAMP),
        };
        (fits || given.is_null()).then_some(converted)
    }
}

/// For a function of one shape, whose last `optional` arguments may be left out.
pub fn taking(wants: &'static [Wants], optional: usize, result: DataType) -> Resolver {
    Box::new(move |given| {
        let count_fits = (wants.len() - optional..=wants.len()).contains(&given.len());
        let converted = wants.iter().zip(given).map(|(wants, given)| wants.convert(given));
        Some((converted.collect::<Option<_>>().filter(|_| count_fits)?, result.clone()))
    })
}

/// The name by which an analyst knows a type.
pub fn name_of(kind: &DataType) -> String {
    match kind {
        DataType::Decimal128(digits, scale) => format!("decimal({digits}, {scale})"),
        DataType::Date32 | DataType::Date64 => "date".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Duration(_) => "interval".into(),
        DataType::Interval(_) => "interval of months".into(),
        DataType::Struct(_) => "struct".into(),
        _ if kind.is_integer() => "integer".into(),
        _ if kind.is_floating() => "float".into(),
        _ if kind.is_string() => "text".into(),
        _ => kind.to_string().to_lowercase(),
    }
}
