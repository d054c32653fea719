//! Numbers as programs write them, and as people and spreadsheets dress them up.

use crate::source::Mark;

/// Every integer up to here is a float.
pub const EXACT_IN_A_FLOAT: u64 = 1 << 53;

const CURRENCIES: [&str; 19] = [
    "US$", "R$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "zł", "kr", "USD", "EUR", "GBP", "CHF",
    "JPY", "CAD", "AUD",
];

pub const POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10.0;
        index += 1;
    }
    powers
};

/// A bare number of at most 18 digits: nearly every number in nearly every file.
#[derive(Clone, Copy)]
pub struct Plain {
    pub negative: bool,
    pub digits: u64,
    pub whole_digits: u32,
    pub scale: u32,
}

impl Plain {
    #[inline]
    pub fn parse(text: &str, mark: Mark) -> Option<Self> {
        let (negative, bytes) = match text.as_bytes() {
            [b'-', rest @ ..] => (true, rest),
            bytes => (false, bytes),
        };
        if bytes.len() > 19 || matches!(bytes, [b'0', b'0'..=b'9', ..]) {
            return None;
        }
        let mark = mark.character() as u8;
        let (mut digits, mut whole_digits) = (0_u64, bytes.len());
        for (index, &byte) in bytes.iter().enumerate() {
            match byte.wrapping_sub(b'0') {
                digit @ 0..=9 => digits = digits.wrapping_mul(10).wrapping_add(digit.into()),
                _ if byte == mark && whole_digits == bytes.len() => whole_digits = index,
                _ => return None,
            }
        }
        let scale = bytes.len().saturating_sub(whole_digits + 1);
        ((1..=18).contains(&whole_digits) && whole_digits + 1 != bytes.len()).then_some(Self {
            negative,
            digits,
            whole_digits: whole_digits as u32,
            scale: scale as u32,
        })
    }

    #[inline]
    pub fn integer(self) -> Option<i64> {
        let size = self.digits as i64;
        (self.scale == 0).then_some(if self.negative { -size } else { size })
    }

    /// The nearest float, if `digits` is at most [`EXACT_IN_A_FLOAT`]; otherwise one close to it.
    #[inline]
    pub fn float(self) -> f64 {
        let size = self.digits as i64 as f64 / POWERS[self.scale as usize];
        if self.negative { -size } else { size }
    }
}

/// `digits` divided by 10 to the power of `scale`.
#[derive(Clone, Debug, Default)]
pub struct Number {
    negative: bool,
    /// Without leading zeros.
    digits: String,
    pub scale: i32,
    pub infinite: bool,
    pub has_mark: bool,
    pub has_exponent: bool,
    pub grouped: bool,
    pub percent: bool,
    pub bracketed: bool,
    pub currency: Option<&'static str>,
    /// Like `02139` or `+4722123456`, which a number would spoil.
    pub is_code: bool,
    /// Like `7E2`, which no program writes for 700.
    pub may_be_code: bool,
}

impl Mark {
    pub(crate) fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(crate) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

impl Number {
    pub fn parse(text: &str, mark: Mark) -> Option<Self> {
        let mut number = Self::default();
        let bare = number.undress(text)?;
        if bare.eq_ignore_ascii_case("inf") || bare.eq_ignore_ascii_case("infinity") {
            return Some(Self { infinite: true, ..number });
        }
        let (mantissa, exponent) = split(bare, ['e', 'E']);
        let (whole, fraction) = split(mantissa, [mark.character()]);
        let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        number.grouped = !all_digits(whole);
        if !all_digits(fraction.unwrap_or_default())
            || whole.len() + fraction.map_or(0, str::len) == 0
            || number.grouped && !is_grouped(whole, mark)
        {
            return None;
        }
        let digits = mantissa.chars().filter(char::is_ascii_digit);
        number.digits = digits.skip_while(|&digit| digit == '0').collect();
        number.scale = i32::try_from(fraction.map_or(0, str::len)).ok()?
            - i32::from(exponent.map_or(Ok(0), str::parse::<i16>).ok()?)
            + if number.percent { 2 } else { 0 };
        (number.has_mark, number.has_exponent) = (fraction.is_some(), exponent.is_some());
        number.is_code = whole.len() > 1 && whole.starts_with('0')
            || text.starts_with('+') && whole.len() >= 8 && fraction.is_none();
        number.may_be_code =
            text.split_once('E').is_some_and(|(a, b)| all_digits(a) && all_digits(b));
        let in_range = number.digits.is_empty() || number.whole_digits().abs() < 300 || {
            number.float().is_finite() && number.float() != 0.0
        };
        in_range.then_some(number)
    }

    /// Takes off brackets, a sign, a currency and a percent sign, and notes them.
    fn undress<'a>(&mut self, mut text: &'a str) -> Option<&'a str> {
        let (mut signs, mut minus) = (0, false);
        loop {
            text = text.trim();
            let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
            let currency = || {
                CURRENCIES.into_iter().find_map(|sign| {
                    Some((sign, text.strip_prefix(sign).or_else(|| text.strip_suffix(sign))?))
                })
            };
            if let Some(rest) =
                inner.or_else(|| text.strip_prefix(['-', '−', '+']).or(text.strip_suffix('-')))
            {
                (signs, minus) = (signs + 1, !text.starts_with('+'));
                self.bracketed |= inner.is_some();
                text = rest;
            } else if let Some(rest) = text.strip_suffix('%').filter(|_| !self.percent) {
                (self.percent, text) = (true, rest);
            } else if let Some((sign, rest)) = currency().filter(|_| self.currency.is_none()) {
                (self.currency, text) = (Some(sign), rest);
            } else {
                self.negative = minus;
                return Some(text);
            }
            if signs > 1 {
                return None;
            }
        }
    }

    /// Negative for a number below 0.1.
    pub fn whole_digits(&self) -> i32 {
        self.digits.len() as i32 - self.scale
    }

    pub fn significant_digits(&self) -> usize {
        self.digits.trim_end_matches('0').len()
    }

    pub fn float(&self) -> f64 {
        let size = match self.infinite {
            true => f64::INFINITY,
            false => format!("0{}e{}", self.digits, -self.scale).parse().unwrap_or(f64::NAN),
        };
        if self.negative { -size } else { size }
    }

    /// The number times 10 to the power of `scale`, if that is whole and has at most 38 digits.
    pub fn scaled(&self, scale: u8) -> Option<i128> {
        let kept = self.digits.trim_end_matches('0');
        let size = if kept.is_empty() {
            0
        } else {
            let zeros = self.whole_digits() + i32::from(scale) - kept.len() as i32;
            kept.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(zeros.try_into().ok()?)?)?
        };
        (!self.infinite && size < 10_i128.pow(38)).then_some(if self.negative {
            -size
        } else {
            size
        })
    }
}

/// The double nearest the shortest decimal that gives `value` back. The 5.7 that was stored is then
/// 5.7, and not 5.699999809.
pub fn as_printed(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// The shortest text that gives the float back. A whole one has no point.
pub fn float_text(float: f64) -> String {
    let is_ordinary = float == 0.0 || (1e-4..EXACT_IN_A_FLOAT as f64).contains(&float.abs());
    if is_ordinary { float.to_string() } else { format!("{float:e}") }
}

fn split<const N: usize>(text: &str, at: [char; N]) -> (&str, Option<&str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// `1,234,567`, `1 234`, `1'234`, or India's `12,34,567`.
fn is_grouped(whole: &str, mark: Mark) -> bool {
    let separators = [mark.other().character(), ' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let Some(separator) =
        whole.chars().find(|c| !c.is_ascii_digit()).filter(|c| separators.contains(c))
    else {
        return false;
    };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return false };
    let all_of = |length| first.len() <= length && middle.iter().all(|group| group.len() == length);
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && first.starts_with(|digit| digit != '0')
        && last.len() == 3
        && (all_of(3) || separator == ',' && all_of(2))
}

#[cfg(test)]
mod tests {
    use dda_guest::Rng;

    use super::*;

    #[test]
    fn dressed_numbers_have_their_value() {
        for (text, mark, value) in [
            ("$1,234.50", Mark::Point, 1234.5),
            ("-$5", Mark::Point, -5.0),
            ("5.25-", Mark::Point, -5.25),
            ("($ 5.25)", Mark::Point, -5.25),
            ("1.234,5 €", Mark::Comma, 1234.5),
            ("1\u{202f}234,5", Mark::Comma, 1234.5),
            ("12,34,567", Mark::Point, 1_234_567.0),
            ("−7.1%", Mark::Point, -0.071),
            ("1,5E+3", Mark::Comma, 1500.0),
            (".5", Mark::Point, 0.5),
            ("-Inf", Mark::Point, f64::NEG_INFINITY),
        ] {
            assert_eq!(Number::parse(text, mark).unwrap().float(), value, "{text}");
        }
    }

    #[test]
    fn what_only_resembles_a_number_is_none() {
        let texts =
            "7D2 1,23 1,2345 0,123 ,123 1.2.3 --1 (-1) $ . - e5 1e 1e999 1e-999 0x10 1_000 $5€";
        for text in texts.split(' ') {
            assert!(Number::parse(text, Mark::Point).is_none(), "{text}");
            assert!(Plain::parse(text, Mark::Point).is_none(), "{text}");
        }
    }

    #[test]
    fn both_readers_agree_with_the_standard_library() {
        let mut rng = Rng::from_seed(1);
        for _ in 0..50_000 {
            let digits = (rng.next_u64() >> rng.below(64)).to_string();
            let (whole, fraction) = digits.split_at(1 + rng.below(digits.len()));
            let text = format!("-{whole}.{fraction}");
            let (text, expected) = (text.trim_end_matches('.'), text.parse::<f64>().unwrap());
            let number = Number::parse(text, Mark::Point).unwrap();
            assert_eq!(number.float(), expected, "{text}");
            assert_eq!(number.scaled(fraction.len() as u8), format!("-{digits}").parse().ok());
            if let Some(plain) = Plain::parse(text, Mark::Point) {
                assert!(plain.digits > EXACT_IN_A_FLOAT || plain.float() == expected, "{text}");
            }
        }
    }
}
