//! How a number is shown: the filters of a citation.

use crate::decimal::Decimal;
use crate::words::unknown;

const FILTERS: [&str; 9] =
    ["abs", "interval", "money", "p", "percent", "plain", "points", "round", "signed"];
const MAX_PLACES: i32 = 12;
const SIGNIFICANT: i32 = 4;
/// Numbers of other magnitudes get an exponent, unless their places are given.
const POSITIONAL: std::ops::RangeInclusive<i32> = -5..=21;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Unit {
    #[default]
    Number,
    /// With no separators, as for a year.
    Plain,
    Percent,
    Points,
    Money(String),
    P,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Format {
    pub unit: Unit,
    pub places: Option<i32>,
    pub signed: bool,
    pub abs: bool,
    pub interval: bool,
}

pub fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '֏' | '؋' | '৳' | '฿' | '៛' | '\u{20a0}'..='\u{20c0}' | '＄' | '￡' | '￥')
}

impl Format {
    pub fn add(&mut self, filter: &str, arguments: &[String]) -> Result<(), String> {
        let mut arguments = arguments.iter();
        let unit = match filter {
            "percent" => Some(Unit::Percent),
            "points" => Some(Unit::Points),
            "money" => Some(Unit::Money(currency(arguments.next())?)),
            "plain" => Some(Unit::Plain),
            "p" => Some(Unit::P),
            "round" | "signed" | "abs" | "interval" => None,
            _ => return Err(unknown("there is no format", filter, FILTERS)),
        };
        if let Some(unit) = unit
            && std::mem::replace(&mut self.unit, unit) != Unit::Number
        {
            return Err("take only one of `percent`, `points`, `money`, `plain` and `p`".into());
        }
        match filter {
            "round" => self.places = Some(0),
            "signed" => self.signed = true,
            "abs" => self.abs = true,
            "interval" => self.interval = true,
            _ => {}
        }
        if matches!(filter, "percent" | "points" | "money" | "round")
            && let Some(places) = arguments.next()
        {
            let places = places.parse().ok().filter(|places| (0..=MAX_PLACES).contains(places));
            self.places =
                Some(places.ok_or(format!("`{filter}` takes 0 to {MAX_PLACES} decimal places"))?);
        }
        if arguments.next().is_some() {
            return Err(format!("`{filter}` has too many arguments"));
        }
        if self.abs && (self.signed || self.interval) {
            return Err("`abs` drops the sign that `signed` and `interval` need".into());
        }
        if self.unit == Unit::P && *self != (Self { unit: Unit::P, ..Self::default() }) {
            return Err("`p` goes with no other format".into());
        }
        Ok(())
    }

    /// Whether `number` is one that this format can stand for.
    pub fn check(&self, number: &Decimal) -> Result<(), String> {
        if self.unit == Unit::P && !(0.0..=1.0).contains(&number.float()) {
            return Err("`p` is for a p-value, which is from 0 to 1".into());
        }
        Ok(())
    }

    /// As it stands in a sentence.
    pub fn prose(&self, number: &Decimal, interval: Option<&(Decimal, Decimal)>) -> String {
        let bare = self.bare(number);
        let shown = match self.unit {
            Unit::Points => format!("{bare} percentage points"),
            Unit::P if bare.starts_with(['<', '>']) => format!("p {bare}"),
            Unit::P => format!("p = {bare}"),
            _ => bare,
        };
        shown + &self.bounds(interval)
    }

    /// As it stands in a table or a chart.
    pub fn cell(&self, number: &Decimal, interval: Option<&(Decimal, Decimal)>) -> String {
        let unit = if self.unit == Unit::Points { " pp" } else { "" };
        format!("{}{unit}{}", self.bare(number), self.bounds(interval))
    }

    /// On an axis, where every digit counts and no other is wanted.
    pub fn tick(&self, number: &Decimal, step: &Decimal) -> String {
        let unit = if self.unit == Unit::P { Unit::Number } else { self.unit.clone() };
        let (shift, suffix) = match (&unit, step.magnitude()) {
            (Unit::Number | Unit::Money(_), 6..=8) => (-6, "M"),
            (Unit::Number | Unit::Money(_), 9..=12) => (-9, "bn"),
            _ => (0, ""),
        };
        let places = step.shifted(shift + self.shift()).places();
        let places = (places <= MAX_PLACES).then_some(places);
        let format = Self { unit, places, signed: self.signed, ..Self::default() };
        format.cell(&number.shifted(shift), None) + if number.is_zero() { "" } else { suffix }
    }

    fn shift(&self) -> i32 {
        if matches!(self.unit, Unit::Percent | Unit::Points) { 2 } else { 0 }
    }

    fn bounds(&self, interval: Option<&(Decimal, Decimal)>) -> String {
        let shown = |(low, high): &_| format!(" ({} to {})", self.bare(low), self.bare(high));
        interval.map(shown).unwrap_or_default()
    }

    fn bare(&self, number: &Decimal) -> String {
        if self.unit == Unit::P {
            return p_value(number);
        }
        let number = number.shifted(self.shift());
        let magnitude = number.magnitude();
        let (least, most) = match (self.places, &self.unit) {
            (Some(places), _) => (places, places),
            (None, Unit::Money(_)) => (2, 2),
            (None, Unit::Percent | Unit::Points) => (1, (2 - magnitude).max(1)),
            (None, _) => (0, (SIGNIFICANT - magnitude).max(0)),
        };
        let rounded = number.rounded(most);
        let digits = if rounded.is_zero()
            || POSITIONAL.contains(&magnitude)
            || (magnitude < 0 && self.places.is_some())
        {
            rounded.digits(least, self.unit != Unit::Plain)
        } else {
            let short = rounded.rounded(SIGNIFICANT - magnitude);
            let exponent = short.magnitude() - 1;
            format!("{}e{exponent}", short.shifted(-exponent).digits(0, false))
        };
        let sign = match rounded.negative {
            true if !self.abs => "-",
            false if self.signed && !rounded.is_zero() => "+",
            _ => "",
        };
        match &self.unit {
            Unit::Percent => format!("{sign}{digits}%"),
            Unit::Money(symbol) if symbol.ends_with(is_currency) => {
                format!("{sign}{symbol}{digits}")
            }
            Unit::Money(code) => format!("{sign}{digits} {code}"),
            _ => format!("{sign}{digits}"),
        }
    }
}

/// Only what can be nothing but a currency, so that no digit or sign comes in with it.
fn currency(argument: Option<&String>) -> Result<String, String> {
    let capitals = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase());
    let sound = |text: &&String| match text.strip_suffix(is_currency) {
        Some(country) => country.len() <= 2 && capitals(country),
        None => text.len() == 3 && capitals(text),
    };
    let refusal =
        r#"`money` takes a currency sign or code, as in `money("$")` or `money("CHF", 0)`"#;
    argument.filter(sound).cloned().ok_or(refusal.into())
}

fn p_value(p: &Decimal) -> String {
    if p.float() < 0.001 {
        return "< 0.001".into();
    }
    // Rounding must not hide on which side of a usual threshold it lies.
    let thresholds = [Decimal::scaled(1, -2), Decimal::scaled(5, -2), Decimal::scaled(1, -1)];
    let clear = |&places: &i32| p.rounded(places) == *p || !thresholds.contains(&p.rounded(places));
    let places = (3..MAX_PLACES).find(clear).unwrap_or(MAX_PLACES);
    match p.rounded(places) {
        rounded if rounded.magnitude() > p.magnitude().max(0) => "> 0.999".into(),
        rounded => rounded.digits(places, false),
    }
}
