//! From the evidence on a column to its type. What is ambiguous stays text, and a note says why.

use dda_core::text::count;
use dda_core::{Error, Result};

use super::evidence::{Evidence, Moments, Numbers, Place, Seen};
use crate::schema::{Column, MAX_DECIMAL_DIGITS, Type};
use crate::source::{DateFormat, Mark, Source, TypeName};

pub struct Judge<'a> {
    pub source: &'a Source,
    /// The decimal mark that the config or the table's other columns show.
    pub mark: Option<Mark>,
    pub semicolons: bool,
    pub place: &'a dyn Fn(Place) -> String,
}

/// The decimal mark, if the columns that show one agree.
pub fn shown_mark<'e>(columns: impl Iterator<Item = &'e Evidence> + Clone) -> Option<Mark> {
    let shows = |mark: Mark| {
        columns.clone().any(|seen| {
            seen.numbers.count == seen.filled()
                && seen.marked(mark).has_mark
                && seen.numbers_under(mark).is_some()
                && seen.numbers_under(mark.other()).is_none()
        })
    };
    match (shows(Mark::Point), shows(Mark::Comma)) {
        (true, false) => Some(Mark::Point),
        (false, true) => Some(Mark::Comma),
        _ => None,
    }
}

/// Why a column that resembles another type stays text.
type Doubt = String;

impl Judge<'_> {
    /// Settles the type and the spelling of `column`, and returns what the user should know.
    pub fn judge(&self, column: &mut Column, seen: &Evidence) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        let declared = self.source.declared(&column.name);
        let own_format = matches!(self.source.date_format, Some(DateFormat::ByColumn(_)));
        if let Some(place) = seen.off_format.filter(|_| own_format) {
            return Err(Error::input(
                format!(
                    "{}, column `{}`: the value does not fit its `date_format`",
                    (self.place)(place),
                    column.name
                ),
                "correct the format; if the value stands for a missing one, list it in `null_values`",
            ));
        }
        let all = |kind: Seen| kind.count > 0 && kind.count == seen.filled();
        let formatted = seen.formatted.count > 0 && seen.off_format.is_none();
        let verdict = match declared {
            Some(TypeName::Text) => Ok(Type::Text),
            Some(TypeName::Boolean) => Ok(Type::Boolean),
            Some(TypeName::Date | TypeName::Timestamp) => {
                self.moments(column, seen, declared, &mut notes)
            }
            Some(_) => self.numbers(column, seen, declared, &mut notes),
            None if formatted || all(seen.dates) => self.moments(column, seen, None, &mut notes),
            None if all(seen.numbers) => self.numbers(column, seen, None, &mut notes),
            None if all(seen.booleans) => Ok(Type::Boolean),
            None => self.mixture(seen).map_or(Ok(Type::Text), Err),
        };
        column.kind = match (verdict, declared) {
            (Ok(kind), _) => kind,
            (Err(doubt), None) => {
                notes = vec![format!("is left as text: {doubt}")];
                column.spelling = Default::default();
                Type::Text
            }
            (Err(doubt), Some(declared)) => {
                let (cause, remedy) =
                    doubt.rsplit_once("; ").unwrap_or((&doubt, "correct `types`"));
                return Err(Error::input(
                    format!("column `{}` cannot be {declared}: {cause}", column.name),
                    remedy,
                ));
            }
        };

        let null_like = count(seen.null_like.count, "cell");
        match (seen.null_like.count, column.kind) {
            (0, _) => {}
            (_, Type::Text) => notes
                .push(format!("keeps {null_like} like NA as text; `null_values` makes them null")),
            _ => notes.push(format!("has {null_like} like NA, read as null")),
        }
        if let Some(place) = seen.totals.first {
            notes.push(format!(
                "has a label like Total at {}; that row is kept as data",
                (self.place)(place)
            ));
        }
        if seen.decomposed > 0 {
            notes.push(format!(
                "has {} whose accents were composed (NFC)",
                count(seen.decomposed, "cell")
            ));
        }
        if seen.nested {
            notes.push("keeps its lists and objects as JSON text".into());
        }
        Ok(notes.into_iter().map(|note| format!("`{}` {note}", column.name)).collect())
    }

    /// A column that is mostly of one type was probably meant to be of it.
    fn mixture(&self, seen: &Evidence) -> Option<Doubt> {
        let kinds = [("number", seen.numbers), ("date", seen.dates), ("boolean", seen.booleans)];
        let (name, _) =
            kinds.iter().find(|(_, kind)| kind.count > 0 && kind.count * 2 >= seen.filled())?;
        let others = kinds.iter().filter(|(other, _)| other != name);
        let odd = others.fold(seen.words, |odd, (_, kind)| odd.and(*kind));
        Some(format!(
            "it holds {name}s and {} of another kind, the first at {}; list what stands for a missing value in `null_values`, or settle it with `types`",
            count(odd.count, "cell"),
            (self.place)(odd.first?),
        ))
    }

    fn mark(&self, seen: &Evidence, notes: &mut Vec<String>) -> Result<Mark, Doubt> {
        let (point, comma) = (seen.marked(Mark::Point), seen.marked(Mark::Comma));
        let fits = |mark| seen.numbers_under(mark).is_some();
        let undecided = "a comma or a point in it could mark decimals or thousands; set `decimal` to \".\" or \",\"";
        match (self.source.decimal, fits(Mark::Point), fits(Mark::Comma)) {
            _ if point.count + comma.count == 0 => Ok(Mark::Point),
            (Some(mark), ..) if fits(mark) => Ok(mark),
            (Some(_), ..) => Err("not all its numbers use the mark that `decimal` names; correct the file or `decimal`".into()),
            (None, false, false) => Err("some of its numbers have a decimal comma, and some a decimal point; correct the file, which `decimal` cannot do".into()),
            (None, true, false) => Ok(Mark::Point),
            // Dots alone may be those of a version or an address.
            (None, false, true) if comma.has_mark || self.mark == Some(Mark::Comma) => Ok(Mark::Comma),
            (None, false, true) => Err(undecided.into()),
            (None, true, true) => match (self.mark, point.grouped, comma.grouped) {
                (Some(mark), ..) => Ok(mark),
                (None, false, _) => {
                    notes.extend(self.semicolons.then(|| "has its points read as decimal points; if they mark thousands, set `decimal: \",\"`".into()));
                    Ok(Mark::Point)
                }
                (None, true, false) if self.semicolons => Ok(Mark::Comma),
                _ => Err(undecided.into()),
            },
        }
    }

    fn numbers(
        &self,
        column: &mut Column,
        seen: &Evidence,
        declared: Option<TypeName>,
        notes: &mut Vec<String>,
    ) -> Result<Type, Doubt> {
        let mark = self.mark(seen, notes)?;
        column.spelling.decimal = mark;
        let numbers = seen.numbers_under(mark).unwrap_or_default();
        if declared.is_none() {
            doubt_about(&numbers)
                .map_or(Ok(()), |doubt| Err(format!("{doubt}; `types` reads it as numbers")))?;
        }
        let conversions = [
            (mark == Mark::Comma && seen.marked(mark).has_mark, "decimal commas"),
            (seen.quoted, "quotes"),
            (numbers.grouped, "thousands separators"),
            (numbers.currency.is_some(), "a currency sign"),
            (numbers.bracketed, "brackets for negative numbers"),
            (numbers.percents > 0, "percentages, which become fractions"),
        ];
        let conversions: Vec<_> =
            conversions.iter().filter(|(made, _)| *made).map(|(_, what)| *what).collect();
        if !conversions.is_empty() {
            notes.push(format!(
                "is read as numbers written with {}; `decimal` and `types` override that",
                conversions.join(" and ")
            ));
        }

        let fits_decimal = numbers.whole_digits + numbers.scale <= MAX_DECIMAL_DIGITS;
        let decimal = Type::Decimal { scale: numbers.scale as u8 };
        let whole = !numbers.has_mark && !numbers.scientific && numbers.percents == 0;
        Ok(match declared {
            Some(TypeName::Integer) => Type::Integer,
            Some(TypeName::Decimal) if fits_decimal => decimal,
            Some(TypeName::Decimal) => {
                return Err(format!(
                    "it needs over {MAX_DECIMAL_DIGITS} digits; make it a float in `types`"
                ));
            }
            None if whole && numbers.beyond_integer => {
                return Err("it has integers beyond 64 bits, which are usually ids; `types` reads it as decimal or float".into());
            }
            None if whole => Type::Integer,
            None if numbers.beyond_float && fits_decimal && !numbers.scientific => {
                notes.push("is an exact decimal, as a float would lose digits of it; `types` overrides that".into());
                decimal
            }
            _ => {
                notes.extend(numbers.beyond_float.then(|| "has more digits than a float holds, and is rounded to the nearest; `types` can keep it as text".into()));
                Type::Float
            }
        })
    }

    fn moments(
        &self,
        column: &mut Column,
        seen: &Evidence,
        declared: Option<TypeName>,
        notes: &mut Vec<String>,
    ) -> Result<Type, Doubt> {
        let fits = |moments: Moments| moments.count == seen.dates.count;
        let format = self.source.date_format(&column.name);
        let moments = match (fits(seen.day_first), fits(seen.month_first)) {
            // With a declared type, reading by the format names the line that does not fit it.
            _ if format.is_some() && (seen.off_format.is_none() || declared.is_some()) => {
                column.spelling.date_format = format.map(String::from);
                seen.formatted
            }
            (true, true) if !seen.order_matters => seen.day_first,
            (true, true) => return Err("its dates could have the day or the month first; set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\"".into()),
            (false, false) => return Err("its dates have two-digit years, or no one order of day and month; set `date_format`, such as \"%d/%m/%y\"".into()),
            (day_first, _) => {
                column.spelling.day_first = Some(day_first);
                let first = if day_first { "day" } else { "month" };
                notes.push(format!("is read with the {first} first, as only that fits every row; `date_format` overrides that"));
                if day_first { seen.day_first } else { seen.month_first }
            }
        };
        if declared.is_none() && moments.zoned > 0 && moments.zoned < moments.count {
            return Err("only some of its times have an offset from UTC; as a timestamp in `types`, the rest count as UTC".into());
        }
        notes.extend((moments.zoned > 0).then(|| "has its times converted to UTC".into()));
        notes.extend(moments.cut.then(|| "has its times cut to microseconds".into()));
        Ok(match declared {
            Some(TypeName::Date) => Type::Date,
            None if !moments.timed => Type::Date,
            _ => Type::Timestamp { utc: moments.zoned > 0 },
        })
    }
}

fn doubt_about(numbers: &Numbers) -> Option<&'static str> {
    if numbers.has_codes {
        Some("it has leading zeros or a dialling code, which a number would lose")
    } else if numbers.possible_codes > 0 && !numbers.has_mark {
        Some("it has digits round an E, which could be a name or an exponent")
    } else if numbers.several_currencies {
        Some("it has several currency signs")
    } else {
        (numbers.percents > 0 && numbers.percents < numbers.count)
            .then_some("only some of it has a percent sign")
    }
}
