//! SAS's data sets and transport files. Their value labels lie in a catalogue, which is not read.

mod data_set;
mod transport;
mod write;

pub use self::data_set::DataSet;
pub use self::transport::Transport;
use super::variables::{DAYS_SINCE_1960, FLOAT, INTEGER, Reading, SECONDS, TIME_OF_DAY, instant};
use crate::Type;

/// The formats that show a number as a time, by the unit that they take it in.
const OF_DAYS: &str = "B8601DA DATE DAY DOWNAME E8601DA IS8601DA JULDAY JULIAN MINGUO MONNAME MONTH MONYY \
    NENGO NLDATE NLDATEL NLDATEM NLDATES NLDATEW NLDATEYM QTR QTRR WEEKDATE WEEKDATX WEEKDAY WEEKU \
    WEEKV WEEKW WORDDATE WORDDATX YEAR YYMON EURDFDD EURDFDE EURDFMY EURDFWDX EURDFWKX";
/// Each may end in a letter for its separator.
const OF_DAYS_SEPARATED: [&str; 9] =
    ["DDMMYY", "MMDDYY", "YYMMDD", "MMYY", "YYMM", "YYQ", "YYQR", "YYWEEKU", "YYWEEKV"];
const OF_INSTANTS: &str = "B8601DN B8601DT B8601DX B8601DZ B8601LX DATEAMPM DATETIME DTDATE DTMONYY \
    DTWKDATX DTYEAR DTYYQC E8601DN E8601DT E8601DX E8601DZ E8601LX EURDFDT IS8601DN IS8601DT IS8601DZ \
    MDYAMPM NLDATM NLDATMAP NLDATML NLDATMM NLDATMS NLDATMW";
const OF_TIMES: &str = "B8601LZ B8601TM B8601TX B8601TZ E8601LZ E8601TM E8601TX E8601TZ HHMM IS8601TM \
    IS8601TZ NLTIME NLTIMAP TIME TIMEAMPM TOD";
const INSTANTS: Reading =
    Reading::of(Type::Timestamp { utc: false }, |cell, _| instant(cell.number()?, 1_000_000));

/// How to read numbers of this format, which may have its width behind it.
fn readings(format: &str) -> &'static [Reading] {
    let name =
        format.trim().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_uppercase();
    let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
    let separated = |stem: &str| {
        name.strip_prefix(stem).is_some_and(|rest| rest.len() < 2 && "BCDNPS".contains(rest))
    };
    match &*name {
        _ if is_among(OF_DAYS) || OF_DAYS_SEPARATED.into_iter().any(separated) => {
            &[DAYS_SINCE_1960, INTEGER, FLOAT]
        }
        _ if is_among(OF_INSTANTS) => &[INSTANTS, FLOAT],
        // It shows the time of day of a whole date too.
        "TOD" | "TIMEAMPM" => &[TIME_OF_DAY, INSTANTS, FLOAT],
        _ if is_among(OF_TIMES) => &[TIME_OF_DAY, SECONDS],
        "MMSS" | "HOUR" => &[SECONDS],
        _ => &[INTEGER, FLOAT],
    }
}
