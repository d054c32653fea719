//! From the evidence on a column to its type. What is ambiguous stays text, and a note says why.

use dda_core::text::count;
use dda_core::{Error, Result};

use super::evidence::{Evidence, Moments, Numbers, Place, Seen};
use super::marks::{FirstMarks, MIXED, Marks, Unclear};
use crate::schema::{Column, MAX_DECIMAL_DIGITS, Rules, Type, Unit};
use crate::source::{DateFormat, Mark, Source, TypeName};

pub struct Judge<'a> {
    pub source: &'a Source,
    pub marks: MarkRules,
    pub place: &'a dyn Fn(Place) -> String,
}

/// What the table's columns show of the decimal mark, by each version of the rules.
pub enum MarkRules {
    First(FirstMarks),
    Current(Marks),
}

impl MarkRules {
    /// `delimiters` are those of the files.
    pub fn of(
        rules: Rules,
        source: &Source,
        columns: &[(&String, &Evidence)],
        delimiters: &[Option<char>],
    ) -> Self {
        let first = delimiters.first().copied().flatten();
        if rules == Rules::First {
            let columns = columns.iter().map(|(_, seen)| *seen);
            return Self::First(FirstMarks::of(columns, first == Some(';')));
        }
        let has_a_say =
            |name: &str| !source.is_pii(name) && source.declared(name) != Some(TypeName::Text);
        let columns = columns.iter().filter(|(name, _)| has_a_say(name)).map(|(_, seen)| *seen);
        Self::Current(Marks::of(
            columns,
            first.filter(|_| delimiters.iter().all(|own| *own == first)),
        ))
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
        let is_timed = self.is_current() && seen.clocks > 0 && seen.clocks == seen.filled();
        let verdict = match declared {
            Some(TypeName::Integer | TypeName::Float | TypeName::Decimal) | None
                if is_timed && (seen.elapsed || declared.is_some()) =>
            {
                column.unit = Some(Unit::Seconds);
                Ok(match declared {
                    // A workbook's times are read to the millisecond.
                    Some(TypeName::Decimal) => Type::Decimal { scale: 3 },
                    _ => declared.map_or(Type::Float, Type::from),
                })
            }
            Some(TypeName::Text) => Ok(Type::Text),
            Some(TypeName::Boolean) => Ok(Type::Boolean),
            Some(TypeName::Date | TypeName::Timestamp) => {
                self.moments(column, seen, declared, &mut notes)
            }
            Some(_) if seen.clocks > 0 && self.is_current() => {
                Err("it holds both durations and cells without a unit; give them all one format in the workbook".into())
            }
            Some(_) => self.mark(column, seen)?.and_then(|mark| numbers(column, (seen, mark), declared, &mut notes)),
            None if formatted || all(seen.dates) => self.moments(column, seen, None, &mut notes),
            None if all(seen.numbers) => self.mark(column, seen)?.and_then(|mark| numbers(column, (seen, mark), None, &mut notes)),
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

    fn is_current(&self) -> bool {
        matches!(self.marks, MarkRules::Current(_))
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

    fn mark(&self, column: &Column, seen: &Evidence) -> Result<Result<Mark, Doubt>> {
        let fits = |mark| seen.numbers_under(mark).is_some();
        let chosen = match (self.source.decimal, &self.marks) {
            _ if seen.marked(Mark::Point).count + seen.marked(Mark::Comma).count == 0 => {
                Ok(Mark::Point)
            }
            (Some(mark), _) if fits(mark) => Ok(mark),
            (Some(_), _) => Err(Unclear::Doubt(
                "not all its numbers use the mark that `decimal` names; correct the file or `decimal`",
            )),
            _ if !fits(Mark::Point) && !fits(Mark::Comma) => Err(MIXED),
            (None, MarkRules::First(marks)) => marks.choose(seen),
            (None, MarkRules::Current(marks)) => {
                marks.choose(seen, self.source.declared(&column.name).is_some())
            }
        };
        match chosen {
            Ok(mark) => Ok(Ok(mark)),
            Err(Unclear::Doubt(doubt)) => Ok(Err(doubt.into())),
            Err(Unclear::Scale(place)) => Err(Error::input(
                format!(
                    "{}, column `{}`: the point or comma could mark decimals or thousands, and the rest of the file does not settle it",
                    (self.place)(place),
                    column.name
                ),
                "set `decimal` to the decimal mark, \".\" or \",\"; or make the column text in `types`",
            )),
        }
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
            // Among more dates than a month's first twelve days and one, a lone cell may be a slip.
            _ if self.is_current() && seen.dates.count > 13 && seen.day_first.count.abs_diff(seen.month_first.count) == 1 => {
                return Err("only one of its dates shows whether the day or the month comes first; set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\"".into());
            }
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

fn numbers(
    column: &mut Column,
    (seen, mark): (&Evidence, Mark),
    declared: Option<TypeName>,
    notes: &mut Vec<String>,
) -> Result<Type, Doubt> {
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
            notes.push(
                "is an exact decimal, as a float would lose digits of it; `types` overrides that"
                    .into(),
            );
            decimal
        }
        _ => {
            notes.extend(numbers.beyond_float.then(|| "has more digits than a float holds, and is rounded to the nearest; `types` can keep it as text".into()));
            Type::Float
        }
    })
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
