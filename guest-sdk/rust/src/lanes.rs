//! Eight floats that are computed on side by side, with the same bits as one by one.
//!
//! In the sandbox every float operation is followed by a check for NaN, which makes it slow to
//! finish. Vectors share the check, and independent ones hide the wait. The compiler seldom finds
//! that by itself.

use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 8;

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod two {
    use std::arch::wasm32::*;
    pub use std::arch::wasm32::{
        f64x2 as of, f64x2_add as add, f64x2_div as div, f64x2_mul as mul, f64x2_pmax as greater,
        f64x2_pmin as lesser, f64x2_sub as sub, v128 as Two,
    };

    #[inline(always)]
    pub fn of_integers(a: u32, b: u32) -> Two {
        f64x2_convert_low_u32x4(u32x4(a, b, 0, 0))
    }

    #[inline(always)]
    pub fn parts(two: Two) -> [f64; 2] {
        [f64x2_extract_lane::<0>(two), f64x2_extract_lane::<1>(two)]
    }
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
mod two {
    pub type Two = [f64; 2];

    macro_rules! each {
        ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
            #[inline(always)]
            pub fn $name(a: Two, b: Two) -> Two {
                let one = |$a: f64, $b: f64| $result;
                [one(a[0], b[0]), one(a[1], b[1])]
            }
        )*};
    }

    each! {
        add: |a, b| a + b;
        sub: |a, b| a - b;
        mul: |a, b| a * b;
        div: |a, b| a / b;
        lesser: |a, b| if b < a { b } else { a };
        greater: |a, b| if a < b { b } else { a };
    }

    #[inline(always)]
    pub fn of(a: f64, b: f64) -> Two {
        [a, b]
    }

    #[inline(always)]
    pub fn of_integers(a: u32, b: u32) -> Two {
        [a.into(), b.into()]
    }

    #[inline(always)]
    pub fn parts(two: Two) -> [f64; 2] {
        two
    }
}

#[derive(Clone, Copy)]
pub struct Lanes([two::Two; LANES / 2]);

macro_rules! two_by_two {
    ($each:ident, $one:expr, $other:expr) => {{
        let (Lanes([a, b, c, d]), Lanes([e, f, g, h])) = ($one, $other);
        Lanes([two::$each(a, e), two::$each(b, f), two::$each(c, g), two::$each(d, h)])
    }};
}

impl Lanes {
    #[inline(always)]
    pub fn of(&[a, b, c, d, e, f, g, h]: &[f64; LANES]) -> Self {
        Self([two::of(a, b), two::of(c, d), two::of(e, f), two::of(g, h)])
    }

    #[inline(always)]
    pub fn of_integers([a, b, c, d, e, f, g, h]: [u32; LANES]) -> Self {
        let two = two::of_integers;
        Self([two(a, b), two(c, d), two(e, f), two(g, h)])
    }

    #[inline(always)]
    pub fn all(value: f64) -> Self {
        Self([two::of(value, value); LANES / 2])
    }

    #[inline(always)]
    pub fn parts(self) -> [f64; LANES] {
        let Self([p, q, r, s]) = self;
        let [[a, b], [c, d], [e, f], [g, h]] =
            [two::parts(p), two::parts(q), two::parts(r), two::parts(s)];
        [a, b, c, d, e, f, g, h]
    }

    /// Where `other` is NaN, the value of `self`.
    #[inline(always)]
    pub fn lesser(self, other: Self) -> Self {
        two_by_two!(lesser, self, other)
    }

    #[inline(always)]
    pub fn greater(self, other: Self) -> Self {
        two_by_two!(greater, self, other)
    }
}

macro_rules! operators {
    ($($operator:ident $name:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                two_by_two!($name, self, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::all(value)
    }
}
