//! Least squares on any number of terms, by the same code as in a Rust variant.

use std::collections::BTreeSet;

use dda_guest::stats::{Fit, LeastSquares, Robust};

use super::fold::Fold;
use crate::data::Value;
use crate::failure::{Result, fail};
use crate::functions::{Call, Entry, cast, field_at, implicitly, row};
use crate::plan::AggregateCall;
use crate::types::Type::{self, Boolean, Float, Integer};

const MAX_TERMS: usize = 200;
const INTERCEPT: &str = "intercept";

/// The binder hands each its arguments as one struct, so that they keep their names.
pub const ALL: &[Entry<AggregateCall>] = &[
    ("ols", "(y, x, …)", |call| model(call, Errors::Classical)),
    ("ols_robust", "(y, x, …)", |call| model(call, Errors::Robust)),
    ("ols_clustered", "(y, x, …, cluster)", |call| model(call, Errors::Clustered)),
];

#[derive(Clone, Copy, PartialEq)]
enum Errors {
    Classical,
    Robust,
    Clustered,
}

pub fn term_type() -> Type {
    let fields = ["estimate", "ci_low", "ci_high", "p_value", "std_error"];
    Type::Struct(fields.map(|name| (name.into(), Float)).into())
}

fn model(call: &Call, errors: Errors) -> Result<AggregateCall> {
    let given = &call.args[0];
    let fields = given.kind.fields().iter().enumerate();
    let mut args =
        Vec::from_iter(fields.map(|(at, (name, _))| (name.clone(), field_at(given.clone(), at))));
    let cluster = args.pop_if(|_| errors == Errors::Clustered);
    if !(2..=MAX_TERMS + 1).contains(&args.len()) {
        return fail!("`{}` takes {}, with 1 to {MAX_TERMS} terms", call.name, call.usage);
    }
    let mut seen = BTreeSet::from([INTERCEPT.to_owned()]);
    for (place, (name, value)) in args.iter_mut().enumerate() {
        if value.kind != Boolean && !implicitly(value, &Float) {
            return fail!(
                "`{}` takes numbers and booleans, and `{name}` is {}; write a term for each group, such as g = 'a'",
                call.name,
                value.kind
            );
        }
        if place > 0 && !seen.insert(name.to_lowercase()) {
            return fail!(
                "two terms of `{}` are called `{name}`; rename one in a subquery",
                call.name
            );
        }
        *value = cast(value.clone(), &Float)?;
    }
    let names = Vec::from_iter(args[1..].iter().map(|(name, _)| name.clone()));
    let terms = names.iter().map(String::as_str).chain([INTERCEPT]).map(|name| (name, term_type()));
    let whole = [
        ("n", Integer),
        ("r_squared", Float),
        ("adjusted_r_squared", Float),
        ("robust", Boolean),
        ("clustered", Boolean),
    ];
    let kind = Type::Struct(terms.chain(whole).map(|(name, kind)| (name.into(), kind)).collect());
    args.extend(cluster);
    call.fold(&[row(args)], kind, Model { names, errors })
}

#[derive(Clone)]
struct Model {
    names: Vec<String>,
    errors: Errors,
}

/// Robust errors take a second pass, so the rows are held.
#[derive(Clone, Default)]
struct Rows {
    /// Each row's response, and then its terms.
    numbers: Vec<f64>,
    clusters: Vec<Value<'static>>,
}

impl Model {
    fn fit(&self, held: &Rows) -> Fit {
        let rows = || held.numbers.chunks(self.names.len() + 1).map(|row| (row[0], &row[1..]));
        let mut model = LeastSquares::new(&self.names);
        rows().for_each(|(y, x)| model.push(y, x));
        match self.errors {
            Errors::Classical => model.fit(),
            Errors::Robust => {
                let mut again = model.robust(Robust::Hc1);
                rows().for_each(|(y, x)| again.push(y, x));
                again.fit()
            }
            Errors::Clustered => {
                let mut again = model.clustered();
                rows().zip(&held.clusters).for_each(|((y, x), key)| again.push(key, y, x));
                again.fit()
            }
        }
    }
}

impl Fold for Model {
    type Row<'a> = Value<'a>;
    type State = Rows;
    const GROWS: bool = true;

    fn add(&self, held: &mut Rows, row: &Value) {
        let Value::Struct(values) = row else { return };
        if !values.iter().any(Value::is_null) {
            let (numbers, cluster) = values.split_at(self.names.len() + 1);
            let number = |value: &Value| if let Value::Float(it) = value { *it } else { f64::NAN };
            held.numbers.extend(numbers.iter().map(number));
            held.clusters.extend(cluster.iter().map(Value::owned));
        }
    }

    fn finish(&self, held: &mut Rows) -> Result<Value<'static>> {
        let (fit, known) =
            (self.fit(held), |value: f64| Value::from((!value.is_nan()).then_some(value)));
        if let Some(term) = &fit.collinear_term {
            println!(
                "The term `{term}` is constant, or a combination of earlier ones, so its model is null."
            );
        }
        let terms = self.names.iter().map(String::as_str).chain([INTERCEPT]).map(|name| {
            let it = fit.term(name);
            Value::Struct(
                [it.estimate, it.ci_low, it.ci_high, it.p_value, it.std_error].map(known).into(),
            )
        });
        let whole = [
            fit.count.cast_signed().into(),
            known(fit.r_squared),
            known(fit.adjusted_r_squared),
            (self.errors != Errors::Classical).into(),
            (self.errors == Errors::Clustered).into(),
        ];
        Ok(Value::Struct(terms.chain(whole).collect()))
    }
}
