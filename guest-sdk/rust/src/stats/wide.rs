//! Double-double arithmetic: about 32 digits from two floats, with no fused multiply-add.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::lanes::Lanes;

/// A float, or [`Lanes`] of them.
pub trait Number:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}
impl Number for f64 {}
impl Number for Lanes {}

/// The unevaluated sum `high + low`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wide<T = f64> {
    pub high: T,
    pub low: T,
}

impl<T: Number> Wide<T> {
    /// `a + b` exactly (Knuth).
    #[inline(always)]
    pub fn sum(a: T, b: T) -> Self {
        let high = a + b;
        let part = high - a;
        Self { high, low: (a - (high - part)) + (b - part) }
    }

    /// Adds to a running total. The low part only collects errors, so it may grow.
    #[inline(always)]
    pub fn accumulate(&mut self, value: T) {
        let sum = Self::sum(self.high, value);
        *self = Self { high: sum.high, low: self.low + sum.low };
    }
}

impl Wide<Lanes> {
    #[inline(always)]
    pub fn zeros() -> Self {
        Self { high: Lanes::all(0.0), low: Lanes::all(0.0) }
    }

    /// Adds every lane to a running total.
    #[inline(always)]
    pub fn add_to(self, total: &mut Wide) {
        for (high, low) in self.high.parts().into_iter().zip(self.low.parts()) {
            total.accumulate(high);
            total.low += low;
        }
    }
}

impl Wide {
    /// The same value, with a low part below the last place of the high one.
    #[inline]
    pub fn normalised(self) -> Self {
        // An infinite high part comes with a NaN low one, which must not replace it.
        if self.high.is_finite() { Self::sum(self.high, self.low) } else { self }
    }

    pub fn value(self) -> f64 {
        self.normalised().high
    }
}

/// A float cut into halves of 26 bits, whose products are exact (Veltkamp).
#[derive(Clone, Copy, Debug, Default)]
pub struct Halves<T = f64> {
    pub whole: T,
    head: T,
    tail: T,
}

impl<T: Number> Halves<T> {
    #[inline(always)]
    pub fn of(whole: T) -> Self {
        let scaled = whole * 134_217_729.0.into();
        let head = scaled - (scaled - whole);
        Self { whole, head, tail: whole - head }
    }

    /// The exact product (Dekker).
    #[inline(always)]
    pub fn times(self, other: Self) -> Wide<T> {
        let high = self.whole * other.whole;
        let rest = (self.head * other.head - high) + self.head * other.tail;
        Wide { high, low: (rest + self.tail * other.head) + self.tail * other.tail }
    }
}

impl From<f64> for Wide {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Neg for Wide {
    type Output = Self;
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<T: Into<Wide>> Add<T> for Wide {
    type Output = Self;
    fn add(self, other: T) -> Self {
        let other = other.into();
        let Self { high, low } = Self::sum(self.high, other.high);
        Self { high, low: low + (self.low + other.low) }.normalised()
    }
}

impl<T: Into<Wide>> Sub<T> for Wide {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Wide>> Mul<T> for Wide {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let other = other.into();
        let Self { high, low } = Halves::of(self.high).times(Halves::of(other.high));
        Self { high, low: low + (self.high * other.low + self.low * other.high) }.normalised()
    }
}

impl<T: Into<Wide>> Div<T> for Wide {
    type Output = Self;
    fn div(self, other: T) -> Self {
        let other = other.into();
        let high = self.high / other.high;
        Self { high, low: (self - other * high).high / other.high }.normalised()
    }
}
