//! The types of values, and the one in which two of them meet.

use std::fmt;
use std::rc::Rc;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const MAX_DIGITS: u8 = 38;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Of a bare `NULL`.
    Null,
    Boolean,
    /// Of 64 bits. The narrower ones are checked by their casts, and are then this.
    Integer,
    /// An integer of 128 bits.
    Huge,
    /// With that many digits after the point.
    Decimal(u8),
    /// A float of 32 bits.
    Real,
    Float,
    Text,
    Date,
    Time,
    Timestamp,
    /// With a time zone, which is always UTC.
    Instant,
    Interval,
    /// The fields of a row such as `(a, b)` have empty names.
    Struct(Rc<[(String, Type)]>),
}

use Type::*;

impl Type {
    pub fn is_exact(&self) -> bool {
        matches!(self, Integer | Huge | Decimal(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Real | Float)
    }

    pub fn is_number(&self) -> bool {
        self.is_exact() || self.is_float()
    }

    pub fn is_moment(&self) -> bool {
        matches!(self, Date | Timestamp | Instant)
    }

    /// The digits after the point of an exact number.
    pub fn scale(&self) -> u8 {
        if let Decimal(scale) = self { *scale } else { 0 }
    }

    /// The timestamp that a date becomes, or that a timestamp is.
    pub fn timestamp(&self) -> Self {
        if *self == Instant { Instant } else { Timestamp }
    }

    pub fn fields(&self) -> &[(String, Type)] {
        if let Struct(fields) = self { fields } else { &[] }
    }

    /// The type that holds the values of both. Where one is text, `with_text` says what the other
    /// type makes of it.
    pub fn common(&self, other: &Self, with_text: fn(&Self) -> Option<Self>) -> Option<Self> {
        let rank = |kind: &Self| match kind {
            Boolean => Some(0),
            Integer => Some(1),
            Huge => Some(2),
            Decimal(scale) => Some(3 + scale),
            Real => Some(50),
            Float => Some(51),
            _ => None,
        };
        Some(match (self, other) {
            (Null, kind) | (kind, Null) => kind.clone(),
            _ if self == other => self.clone(),
            (Text, kind) | (kind, Text) => with_text(kind)?,
            (Instant, kind) | (kind, Instant) if kind.is_moment() => Instant,
            (Date, Timestamp) | (Timestamp, Date) => Timestamp,
            (Struct(ours), Struct(theirs)) if ours.len() == theirs.len() => {
                let fields = ours.iter().zip(theirs.iter()).map(|((a, one), (b, other))| {
                    let agree = a.is_empty() || b.is_empty() || a.eq_ignore_ascii_case(b);
                    Some((a.max(b).clone(), one.common(other, with_text).filter(|_| agree)?))
                });
                Struct(fields.collect::<Option<_>>()?)
            }
            (Boolean, Real | Float | Decimal(_)) | (Real | Float | Decimal(_), Boolean) => {
                return None;
            }
            _ if rank(self)? > rank(other)? => self.clone(),
            _ => other.clone(),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Null => "null",
            Boolean => "boolean",
            Integer => "integer",
            Huge => "hugeint",
            Decimal(_) => "decimal",
            Real | Float => "float",
            Text => "text",
            Date => "date",
            Time => "time",
            Timestamp => "timestamp",
            Instant => "timestamp with time zone",
            Interval => "interval",
            Struct(_) => "struct",
        })
    }
}

#[inline]
pub fn power_of_ten(digits: u8) -> i128 {
    static POWERS: [i128; MAX_DIGITS as usize + 1] = {
        let (mut powers, mut at) = ([1; MAX_DIGITS as usize + 1], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    POWERS[usize::from(digits)]
}
