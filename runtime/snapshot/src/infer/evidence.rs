//! What the cells of one column have shown. Every cell is seen, and none is kept.

use unicode_normalization::is_nfc;

use super::shape::as_usual;
use crate::Rules;
use crate::cell::moment::{Moment, Readings, seconds};
use crate::cell::number::{EXACT_IN_A_FLOAT, Number, Plain};
use crate::cell::{Cell, Origin, boolean, mentions_total, says_total};
use crate::source::{Mark, Source};

/// The most that a float is ever written with.
const FLOAT_DIGITS: usize = 17;

/// A file of the source by its number, and a line in it.
pub type Place = (usize, u64);

#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub count: u64,
    pub first: Option<Place>,
}

impl Seen {
    #[inline]
    fn add(&mut self, place: Place) {
        self.count = self.count.wrapping_add(1);
        self.first.get_or_insert(place);
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            first: self.first.into_iter().chain(other.first).min(),
        }
    }
}

/// The cells that are numbers under one decimal mark.
#[derive(Clone, Copy, Default)]
pub struct Numbers {
    pub count: u64,
    pub sum: f64,
    pub whole_digits: u32,
    pub scale: u32,
    pub has_mark: bool,
    /// An exponent or an infinity: these were floats when they were written.
    pub scientific: bool,
    pub beyond_integer: bool,
    /// A float would lose digits of it.
    pub beyond_float: bool,
    pub grouped: bool,
    pub bracketed: bool,
    pub percents: u64,
    pub currency: Option<&'static str>,
    pub several_currencies: bool,
    pub has_codes: bool,
    pub possible_codes: u64,
}

impl Numbers {
    #[inline]
    fn add_plain(&mut self, plain: Plain) {
        self.count = self.count.wrapping_add(1);
        self.sum += plain.float();
        self.whole_digits = self.whole_digits.max(plain.whole_digits);
        self.scale = self.scale.max(plain.scale);
        self.has_mark |= plain.scale > 0;
        if plain.digits > EXACT_IN_A_FLOAT {
            let too_long =
                plain.digits >= 10_u64.pow(FLOAT_DIGITS as u32) && !plain.digits.is_multiple_of(10);
            self.beyond_float |= plain.scale == 0 || too_long;
        }
    }

    fn add(&mut self, number: &Number) {
        let integer = number.scaled(0).filter(|_| !number.has_mark && !number.has_exponent);
        *self = self.and(Self {
            count: 1,
            sum: number.float(),
            whole_digits: number.whole_digits().max(0) as u32,
            scale: number.scale.max(0) as u32,
            has_mark: number.has_mark,
            scientific: number.has_exponent || number.infinite,
            beyond_integer: integer.is_none_or(|integer| i64::try_from(integer).is_err()),
            beyond_float: number.significant_digits() > FLOAT_DIGITS
                || integer.is_some_and(|integer| integer.unsigned_abs() > EXACT_IN_A_FLOAT.into()),
            grouped: number.grouped,
            bracketed: number.bracketed,
            percents: number.percent.into(),
            currency: number.currency,
            several_currencies: false,
            has_codes: number.is_code,
            possible_codes: number.may_be_code.into(),
        });
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            whole_digits: self.whole_digits.max(other.whole_digits),
            scale: self.scale.max(other.scale),
            has_mark: self.has_mark || other.has_mark,
            scientific: self.scientific || other.scientific,
            beyond_integer: self.beyond_integer || other.beyond_integer,
            beyond_float: self.beyond_float || other.beyond_float,
            grouped: self.grouped || other.grouped,
            bracketed: self.bracketed || other.bracketed,
            percents: self.percents + other.percents,
            currency: self.currency.or(other.currency),
            several_currencies: self.several_currencies
                || other.several_currencies
                || self.currency.zip(other.currency).is_some_and(|(ours, theirs)| ours != theirs),
            has_codes: self.has_codes || other.has_codes,
            possible_codes: self.possible_codes + other.possible_codes,
        }
    }
}

/// The numbers that are stored as text, in a format that has numbers too.
#[derive(Clone, Copy, Default)]
pub struct Strings {
    count: u64,
    /// A bit for each count of decimals that occurs.
    scales: u32,
    /// One has a sign, an exponent or the like.
    unusual: bool,
    /// One ends like `1.0`.
    padded: bool,
    /// One ends like `1.10`.
    padded_further: bool,
}

impl Strings {
    fn add(&mut self, text: &str) {
        let plain = Plain::parse(text, Mark::Point).or_else(|| Plain::parse(text, Mark::Comma));
        let scale = plain.map_or(0, |plain| plain.scale);
        let ends_in_zero = text.ends_with('0');
        *self = self.and(Self {
            count: 1,
            scales: 1 << scale,
            unusual: plain.is_none_or(|plain| plain.negative && plain.digits == 0),
            padded: scale > 0 && ends_in_zero,
            padded_further: scale > 1 && ends_in_zero,
        });
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            scales: self.scales | other.scales,
            unusual: self.unusual || other.unusual,
            padded: self.padded || other.padded,
            padded_further: self.padded_further || other.padded_further,
        }
    }

    /// Whether two spellings might give one number, in a column of so many `numbers`.
    pub fn may_collide(self, numbers: u64) -> bool {
        self.unusual || self.padded && (self.count < numbers || self.scales.count_ones() > 1)
    }

    /// Like `1.9` and `1.10`, as no program writes one column of numbers.
    pub fn are_sections(self, numbers: u64) -> bool {
        self.count == numbers && self.padded_further && (self.scales >> 1).count_ones() > 1
    }
}

/// The cells that are dates under one way of reading them.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub count: u64,
    pub zoned: u64,
    pub timed: bool,
    pub cut: bool,
}

impl Moments {
    fn add(&mut self, moment: Option<Moment>) {
        if let Some(Moment { timed, zoned, cut, .. }) = moment {
            *self = self.and(Self { count: 1, zoned: zoned.into(), timed, cut });
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            zoned: self.zoned + other.zoned,
            timed: self.timed || other.timed,
            cut: self.cut || other.cut,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Evidence {
    // Each cell that is not null counts in exactly one of these five.
    pub numbers: Seen,
    pub booleans: Seen,
    pub dates: Seen,
    pub words: Seen,
    pub null_like: Seen,

    /// Numbers that the decimal mark makes no difference to.
    pub unmarked: Numbers,
    point: Numbers,
    comma: Numbers,
    /// Numbers like `1.250` and like `1,250`, which either mark reads. These three are by mark.
    pub open_at: [Seen; 2],
    /// A number that only this mark reads has three decimals, as in `0.250`.
    pub three_places: [bool; 2],
    /// A number that only this mark reads has the other between its thousands.
    pub grouped: [bool; 2],
    pub strings: Strings,
    /// A workbook's times and durations, which count among the words.
    pub clocks: u64,
    pub elapsed: bool,
    pub mentions_total: bool,
    pub day_first: Moments,
    pub month_first: Moments,
    pub order_matters: bool,
    pub formatted: Moments,
    /// The first cell that the config's `date_format` does not read.
    pub off_format: Option<Place>,
    pub totals: Seen,
    pub decomposed: u64,
    pub nested: bool,
    /// A number was a JSON string.
    pub quoted: bool,
}

/// What the config says about a column.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub source: &'a Source,
    pub date_format: Option<&'a str>,
    /// The format tells text from numbers.
    pub has_strings: bool,
    pub rules: Rules,
}

impl Evidence {
    #[inline]
    pub fn add(&mut self, cell: Cell, place: Place, hints: Hints) {
        let text = cell.text;
        if hints.source.is_null(text) {
            return;
        }
        if let Some(format) = hints.date_format.filter(|_| self.off_format.is_none()) {
            let moment = Moment::formatted(text, format);
            self.formatted.add(moment);
            self.off_format = (moment.is_none() && !hints.source.looks_null(text)).then_some(place);
        }
        match Plain::parse(text, Mark::Point) {
            Some(plain) if plain.scale == 0 || cell.origin == Origin::Typed => {
                self.unmarked.add_plain(plain)
            }
            Some(plain) => {
                // `1.234` could be a thousand, as long as every number so far could be read so.
                if plain.scale == 3
                    && self.comma.count >= self.point.count
                    && let Some(number) = Number::parse(text, Mark::Comma)
                {
                    self.comma.add(&number);
                }
                if plain.scale == 3 && plain.whole_digits <= 3 && plain.digits >= 1000 {
                    self.open_at[Mark::Point as usize].add(place);
                } else if plain.scale == 3 {
                    self.three_places[Mark::Point as usize] = true;
                }
                self.point.add_plain(plain);
            }
            None if self.add_unusual_number(cell, place) => {}
            None => {
                return match as_usual(text).filter(|_| hints.rules == Rules::Current) {
                    Some(text) => self.add(Cell { text: &text, ..cell }, place, hints),
                    None => self.add_other(cell, place, hints.source),
                };
            }
        }
        self.quoted |= cell.origin == Origin::Quoted;
        if hints.has_strings && !cell.origin.is_typed() {
            self.strings.add(text);
        }
        self.numbers.add(place);
    }

    fn add_unusual_number(&mut self, Cell { text, origin }: Cell, place: Place) -> bool {
        if let Some(plain) = Plain::parse(text, Mark::Comma).filter(|plain| plain.scale != 3) {
            self.comma.add_plain(plain);
            return true;
        }
        if text.len() > 9 && !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return false;
        }
        let under = |mark, numbers: &mut Numbers| {
            Number::parse(text, mark).inspect(|number| numbers.add(number))
        };
        if origin == Origin::Typed || !text.contains(['.', ',']) {
            return under(Mark::Point, &mut self.unmarked).is_some();
        }
        let (mark, number) =
            match (under(Mark::Point, &mut self.point), under(Mark::Comma, &mut self.comma)) {
                (None, None) => return false,
                (Some(number), None) => (Mark::Point, number),
                (None, Some(number)) => (Mark::Comma, number),
                (Some(_), Some(_)) => {
                    self.open_at[usize::from(text.contains(','))].add(place);
                    return true;
                }
            };
        self.three_places[mark as usize] |= number.has_mark && number.scale == 3 && !number.grouped;
        self.grouped[mark as usize] |= text.contains(mark.other().character());
        true
    }

    fn add_other(&mut self, Cell { text, origin }: Cell, place: Place, source: &Source) {
        if source.looks_null(text) {
            self.null_like.add(place);
        } else if boolean(text).is_some() {
            self.booleans.add(place);
        } else if let Some(readings) = Readings::parse(text) {
            self.dates.add(place);
            self.day_first.add(readings.day_first);
            self.month_first.add(readings.month_first);
            self.order_matters |= readings.day_first != readings.month_first;
        } else {
            self.words.add(place);
            if says_total(text) {
                self.totals.add(place);
            }
            self.mentions_total = self.mentions_total || mentions_total(text);
            self.clocks += u64::from(origin.is_typed() && seconds(text).is_some());
            self.elapsed |= origin == Origin::Elapsed;
            self.decomposed += u64::from(!text.is_ascii() && !is_nfc(text));
            self.nested |= origin == Origin::Quoted && text.starts_with(['[', '{']);
        }
    }

    pub fn merge(&mut self, later: &Self) {
        *self = Self {
            numbers: self.numbers.and(later.numbers),
            booleans: self.booleans.and(later.booleans),
            dates: self.dates.and(later.dates),
            words: self.words.and(later.words),
            null_like: self.null_like.and(later.null_like),
            unmarked: self.unmarked.and(later.unmarked),
            point: self.point.and(later.point),
            comma: self.comma.and(later.comma),
            open_at: [0, 1].map(|mark| self.open_at[mark].and(later.open_at[mark])),
            three_places: [0, 1].map(|mark| self.three_places[mark] || later.three_places[mark]),
            grouped: [0, 1].map(|mark| self.grouped[mark] || later.grouped[mark]),
            strings: self.strings.and(later.strings),
            clocks: self.clocks + later.clocks,
            elapsed: self.elapsed || later.elapsed,
            mentions_total: self.mentions_total || later.mentions_total,
            day_first: self.day_first.and(later.day_first),
            month_first: self.month_first.and(later.month_first),
            order_matters: self.order_matters || later.order_matters,
            formatted: self.formatted.and(later.formatted),
            off_format: self.off_format.or(later.off_format),
            totals: self.totals.and(later.totals),
            decomposed: self.decomposed + later.decomposed,
            nested: self.nested || later.nested,
            quoted: self.quoted || later.quoted,
        };
    }

    /// The cells that are neither null nor look it.
    pub fn filled(&self) -> u64 {
        self.typed() + self.words.count
    }

    pub fn typed(&self) -> u64 {
        self.numbers.count + self.booleans.count + self.dates.count
    }

    pub fn is_empty(&self) -> bool {
        self.filled() + self.null_like.count == 0
    }

    pub fn open(&self) -> Seen {
        self.open_at[0].and(self.open_at[1])
    }

    /// Its numbers, if all of them can be read with this mark.
    pub fn numbers_under(&self, mark: Mark) -> Option<Numbers> {
        let numbers = self.unmarked.and(self.marked(mark));
        (numbers.count == self.numbers.count).then_some(numbers)
    }

    /// The numbers that hold a point or a comma, as this mark reads them.
    pub fn marked(&self, mark: Mark) -> Numbers {
        if mark == Mark::Point { self.point } else { self.comma }
    }
}
