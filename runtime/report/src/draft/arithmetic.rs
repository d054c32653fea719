//! A number that is worked out from cited ones, such as a difference or a share.

use super::Draft;
use super::figure::numeric;
use super::syntax::Reference;
use crate::decimal::Decimal;
use crate::doc::{Inline, Line};
use crate::format::{Format, Unit};
use crate::ledger::Claim;

/// Any others would let a typed number in.
pub const CONSTANTS: [&str; 3] = ["1", "100", "1000"];
pub const MAX_OPERANDS: usize = 8;

pub enum Sum {
    Figure(Reference),
    Constant(&'static str),
    Of(Box<Sum>, char, Box<Sum>),
}

impl Sum {
    fn is_times_a_hundred(&self) -> bool {
        let Self::Of(a, operator, b) = self else { return false };
        [a, b].iter().any(|it| {
            matches!((operator, &***it), ('*', Self::Constant("100"))) || it.is_times_a_hundred()
        })
    }
}

/// To 15 digits, and with no more decimals than the exact result has, so that 0.3 - 0.1 is 0.2.
fn apply(a: &Decimal, operator: char, b: &Decimal) -> Option<Decimal> {
    let (result, places) = match operator {
        '+' => (a.float() + b.float(), Some(a.places().max(b.places()))),
        '-' => (a.float() - b.float(), Some(a.places().max(b.places()))),
        '*' => (a.float() * b.float(), Some(a.places() + b.places())),
        _ => (a.float() / b.float(), None),
    };
    // A float holds no larger integer exactly, so a difference of two would be made up.
    let is_sound = operator == '*' || operator == '/' || a.magnitude().max(b.magnitude()) <= 15;
    let result = Decimal::parse(&format!("{result:.14e}")).filter(|_| is_sound)?;
    Some(places.map_or(result.clone(), |places| result.rounded(places)))
}

impl<'a> Draft<'a, '_> {
    /// `None` while a figure of it is withheld.
    fn value_of(
        &mut self,
        sum: &Sum,
        claims: &mut Vec<Claim<'a>>,
    ) -> Result<Option<Decimal>, String> {
        match sum {
            Sum::Constant(digits) => Ok(Decimal::parse(digits)),
            Sum::Figure(reference) => {
                let claim = self.figure(reference, Format::default())?;
                let value = (!self.withholds(claim.run, &reference.name))
                    .then(|| numeric(claim.run, &reference.name));
                claims.push(claim);
                value.transpose()
            }
            Sum::Of(a, operator, b) => {
                let values = self.value_of(a, claims)?.zip(self.value_of(b, claims)?);
                let problem = "this divides by zero, or has numbers that are too large; work it out in a variant";
                values.map(|(a, b)| apply(&a, *operator, &b).ok_or(problem.into())).transpose()
            }
        }
    }

    /// `written` is the citation, for its trace.
    pub fn worked_out(
        &mut self,
        sum: &Sum,
        format: &Format,
        (written, at): (&str, usize),
    ) -> Result<Line, String> {
        if format.interval || format.unit == Unit::P {
            return Err(
                "arithmetic gives neither an interval nor a p-value; compute those in a variant"
                    .into(),
            );
        }
        if matches!(format.unit, Unit::Percent | Unit::Points) && sum.is_times_a_hundred() {
            return Err("this format multiplies by 100 itself; leave out the 100".into());
        }
        let mut claims = Vec::new();
        let value = self.value_of(sum, &mut claims)?;
        let shown = value.as_ref().map_or(dda_core::WITHHELD.into(), |it| format.prose(it, None));
        let is_small = value.is_some_and(|it| !it.is_zero() && it.magnitude() <= 0);
        self.shares.extend(
            (is_small && format.unit == Unit::Number && !sum.is_times_a_hundred()).then_some(at),
        );
        for claim in &mut claims {
            (claim.shown, claim.more) = (shown.clone(), vec![format!("worked out as {written}")]);
        }
        let (numbers, labels) = self.ledger.claim_all(claims);
        let (first, others) = numbers.split_first().ok_or("this names no figure")?;
        let anchors = others.iter().map(|number| Inline::Anchor(*number));
        Ok([Inline::Claim(*first, shown)].into_iter().chain(anchors).chain(labels).collect())
    }
}
