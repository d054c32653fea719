//! Numbers as the decimal digits that a run recorded, so that scaling and rounding are exact.

use serde_json::Value;

const MAX_LENGTH: usize = 100;
const MAX_EXPONENT: i32 = 400;
/// Beyond this, the distance between two points of a chart could overflow.
const MAX_DRAWN: f64 = 1e300;

/// `digits` × 10^`exponent`, with no zero at either end of `digits`. Zero has none, and no sign.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal {
    pub negative: bool,
    digits: String,
    exponent: i32,
}

impl Decimal {
    fn new(negative: bool, digits: &str, exponent: i32) -> Self {
        let significant = digits.trim_end_matches('0');
        let exponent = exponent + (digits.len() - significant.len()) as i32;
        match significant.trim_start_matches('0') {
            "" => Self::default(),
            digits => Self { negative, digits: digits.into(), exponent },
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (digits, exponent) = (format!("{whole}{fraction}"), exponent.parse::<i32>().ok()?);
        let sound = (1..=MAX_LENGTH).contains(&digits.len())
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && (-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent);
        sound.then(|| Self::new(text.starts_with('-'), &digits, exponent - fraction.len() as i32))
    }

    pub fn of(value: &Value) -> Option<Self> {
        Self::parse(&value.as_number()?.to_string())
    }

    pub fn scaled(integer: i64, exponent: i32) -> Self {
        Self::new(integer < 0, &integer.unsigned_abs().to_string(), exponent)
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// How many digits stand before the point: 2 for 12.5, 0 for 0.5 and -1 for 0.05.
    pub fn magnitude(&self) -> i32 {
        self.digits.len() as i32 + self.exponent
    }

    /// How many digits stand after the point.
    pub fn places(&self) -> i32 {
        (-self.exponent).max(0)
    }

    /// Times 10^`by`.
    pub fn shifted(&self, by: i32) -> Self {
        Self::new(self.negative, &self.digits, self.exponent + by)
    }

    /// A half goes away from zero.
    pub fn rounded(&self, places: i32) -> Self {
        let Ok(kept) = usize::try_from(self.magnitude() + places) else { return Self::default() };
        let Some(&next) = self.digits.as_bytes().get(kept) else { return self.clone() };
        let head = &self.digits[..kept];
        if next < b'5' {
            return Self::new(self.negative, head, -places);
        }
        let mut raised = head.trim_end_matches('9').to_owned();
        let carried = (kept - raised.len()) as i32;
        let last = raised.pop().unwrap_or('0');
        raised.push(char::from(last as u8 + 1));
        Self::new(self.negative, &raised, carried - places)
    }

    /// Without its sign, and padded to `places`.
    pub fn digits(&self, places: i32, grouped: bool) -> String {
        let mut text = String::new();
        for power in (-places.max(self.places())..self.magnitude().max(1)).rev() {
            let index = usize::try_from(self.magnitude() - 1 - power).ok();
            let digit = index.and_then(|index| self.digits.as_bytes().get(index));
            if power == -1 {
                text.push('.');
            }
            text.push(digit.map_or('0', |&digit| char::from(digit)));
            if grouped && power > 0 && power % 3 == 0 {
                text.push(',');
            }
        }
        text
    }

    /// The nearest float.
    pub fn float(&self) -> f64 {
        let sign = if self.negative { "-" } else { "" };
        format!("{sign}0{}e{}", self.digits, self.exponent).parse().expect("this is a float's form")
    }

    pub fn drawable(&self) -> Option<f64> {
        Some(self.float()).filter(|float| float.abs() <= MAX_DRAWN)
    }
}
