use std::cmp::Ordering;
use std::str::FromStr;
use std::{fmt, iter, ops};

/// An exact decimal number, for money. Arithmetic panics where it would overflow.
///
/// ```
/// let [a, b]: [dda_guest::Decimal; 2] = ["0.10", "0.2"].map(|text| text.parse().unwrap());
/// assert_eq!((a + b).to_string(), "0.30");
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    units: i128,
    scale: u8,
}

const OVERFLOW: &str = "a decimal has at most 38 digits";

impl Decimal {
    /// `units` divided by 10 to the power of `scale`.
    pub fn new(units: i128, scale: u8) -> Self {
        Self { units, scale }
    }

    pub fn units(self) -> i128 {
        self.units
    }

    /// How many digits it has after the point.
    pub fn scale(self) -> u8 {
        self.scale
    }

    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match (i64::try_from(self.units), 10_i64.checked_pow(self.scale.into())) {
            (Ok(units), Some(power)) if units.unsigned_abs() <= 1 << 53 => {
                units as f64 / power as f64
            }
            _ => self.to_string().parse().expect("a decimal prints as a number"),
        }
    }

    fn units_at(self, scale: u8) -> Option<i128> {
        match scale - self.scale {
            _ if self.units == 0 => Some(0),
            0 => Some(self.units),
            more => self.units.checked_mul(10_i128.checked_pow(more.into())?),
        }
    }
}

impl From<i64> for Decimal {
    fn from(integer: i64) -> Self {
        Self::new(integer.into(), 0)
    }
}

impl ops::Add for Decimal {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let scale = self.scale.max(other.scale);
        let both = self.units_at(scale).zip(other.units_at(scale));
        Self::new(both.and_then(|(a, b)| a.checked_add(b)).expect(OVERFLOW), scale)
    }
}

impl ops::Neg for Decimal {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.units.checked_neg().expect(OVERFLOW), self.scale)
    }
}

impl ops::Sub for Decimal {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl ops::Mul for Decimal {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let scale = self.scale.checked_add(other.scale);
        Self::new(self.units.checked_mul(other.units).expect(OVERFLOW), scale.expect(OVERFLOW))
    }
}

impl iter::Sum for Decimal {
    fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
        values.fold(Self::default(), ops::Add::add)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(ours), Some(theirs)) => ours.cmp(&theirs),
            // What overflows at the other's scale is the further from zero.
            (None, _) => self.units.cmp(&0),
            (_, None) => 0.cmp(&other.units),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units =
            format!("{whole}{fraction}").parse().ok().filter(|_| !fraction.starts_with(['+', '-']));
        let both = units.zip(fraction.len().try_into().ok());
        both.map(|(units, scale)| Self::new(units, scale)).ok_or("a decimal is written like -12.50")
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let mut digits = format!("{:01$}", self.units.unsigned_abs(), scale + 1);
        if scale > 0 {
            digits.insert(digits.len() - scale, '.');
        }
        f.pad_integral(self.units >= 0, "", &digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_and_order_are_exact() {
        let of = |text: &str| text.parse::<Decimal>().unwrap();
        assert_eq!((of("19.99") * 3.into() - of("60.005")).to_string(), "-0.035");
        assert_eq!(of("1.50"), of("1.5"));
        assert!(Decimal::new(i128::MIN, 0) < Decimal::new(-1, 30));
        assert_eq!(of("12345678901234567.89").to_f64(), 1.2345678901234568e16);
    }
}
