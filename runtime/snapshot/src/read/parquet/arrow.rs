//! What Arrow and pandas say of a column in a Parquet file's metadata. Parquet has no type for a
//! duration or a period, and none for times in whole seconds, so there they are bare integers.

use std::collections::HashMap;

use base64ct::{Base64, Encoding};
use parquet::file::metadata::FileMetaData;
use serde_json::Value;

/// `nanos` is the length of the unit.
#[derive(Clone, Copy)]
pub enum Temporal {
    Duration {
        nanos: i64,
    },
    TimeOfDay {
        nanos: i64,
    },
    Instant {
        nanos: i64,
        utc: bool,
    },
    /// A date, as the milliseconds since 1970.
    DateInMillis,
    /// A period, as the days since 1970.
    Days,
    /// A period of so many months, counted from 1970.
    Months(i64),
    OtherPeriod,
}

/// By the column's name in the file.
pub fn temporal_columns(metadata: &FileMetaData) -> HashMap<String, Temporal> {
    let entry = |key: &str| {
        metadata.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
    };
    let mut columns = entry("pandas").and_then(of_pandas).unwrap_or_default();
    columns.extend(entry("ARROW:schema").and_then(of_arrow).unwrap_or_default());
    columns
}

const NANOS: [i64; 4] = [1_000_000_000, 1_000_000, 1000, 1];

fn of_pandas(json: &str) -> Option<HashMap<String, Temporal>> {
    let described: Value = serde_json::from_str(json).ok()?;
    let columns = described["columns"].as_array()?.iter().filter_map(|column| {
        let (kind, unit) = column["numpy_type"].as_str()?.strip_suffix(']')?.split_once('[')?;
        let temporal = match (kind, unit) {
            ("timedelta64", _) => {
                let index = ["s", "ms", "us", "ns"].iter().position(|known| *known == unit)?;
                Temporal::Duration { nanos: NANOS[index] }
            }
            ("period", "D") => Temporal::Days,
            ("period", "M") => Temporal::Months(1),
            ("period", "Q-DEC") => Temporal::Months(3),
            ("period", "Y-DEC" | "A-DEC") => Temporal::Months(12),
            ("period", _) => Temporal::OtherPeriod,
            _ => return None,
        };
        Some((column["field_name"].as_str().or(column["name"].as_str())?.into(), temporal))
    });
    Some(columns.collect())
}

/// The slots and the numbers are those of Arrow's `Message.fbs` and `Schema.fbs`.
fn of_arrow(base64: &str) -> Option<HashMap<String, Temporal>> {
    let bytes = Base64::decode_vec(base64).ok()?;
    // A length comes first, and since Arrow 0.15 a marker before that.
    let bytes = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let fields = Flat { bytes, at: 0 }.target()?.slot(2)?.target()?.slot(1)?.target()?;
    let count = fields.length()?.min(crate::names::MAX_COLUMNS);
    let columns = (1..=count).filter_map(|number| {
        let field = fields.ahead(4 * number)?.target()?;
        let kind = field.slot(3)?.target()?;
        let unit = |usual| kind.slot(0).and_then(Flat::read).map_or(usual, u16::from_le_bytes);
        let nanos = |usual| NANOS.get(usize::from(unit(usual))).copied();
        let temporal = match field.slot(2)?.read()? {
            [8] if unit(1) == 1 => Temporal::DateInMillis,
            [9] => Temporal::TimeOfDay { nanos: nanos(1)? },
            [10] => Temporal::Instant { nanos: nanos(0)?, utc: kind.slot(1).is_some() },
            [18] => Temporal::Duration { nanos: nanos(1)? },
            _ => return None,
        };
        let name = field.slot(0)?.target()?;
        let name = bytes.get(name.ahead(4)?.at..)?.get(..name.length()?.min(4096))?;
        Some((str::from_utf8(name).ok()?.into(), temporal))
    });
    Some(columns.collect())
}

/// A place in a FlatBuffer. Arrow's own reader would bring all of Arrow with it.
#[derive(Clone, Copy)]
struct Flat<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Flat<'_> {
    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn ahead(self, bytes: usize) -> Option<Self> {
        Some(Self { at: self.at.checked_add(bytes)?, ..self })
    }

    fn length(self) -> Option<usize> {
        u32::from_le_bytes(self.read()?).try_into().ok()
    }

    /// What the offset that lies here points to.
    fn target(self) -> Option<Self> {
        self.ahead(self.length()?)
    }

    /// A field of the table that lies here, unless it has its default.
    fn slot(self, number: usize) -> Option<Self> {
        let back = isize::try_from(i32::from_le_bytes(self.read()?)).ok()?.checked_neg()?;
        let index = Self { at: self.at.checked_add_signed(back)?, ..self };
        let entry = |at| Some(usize::from(u16::from_le_bytes(index.ahead(at)?.read()?)));
        let place = Some(4 + 2 * number).filter(|&place| Some(place) < entry(0))?;
        self.ahead(entry(place).filter(|&offset| offset > 0)?)
    }
}
