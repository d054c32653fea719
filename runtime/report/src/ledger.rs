//! Everything that the report claims, in order, and the files that go with it.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::Digest;
use serde_json::Value;

use crate::decimal::Decimal;
use crate::doc::{Inline, Line, warnings};
use crate::facts::Run;
use crate::format::Format;
use crate::runs::{Runs, independence, title};
use crate::words::exact;

pub struct Claim<'a> {
    pub run: &'a Run,
    pub shown: String,
    /// The figure, and then its bounds. Empty for an output.
    pub figures: Vec<String>,
    pub format: Format,
    pub output: Option<(String, Digest)>,
    /// False for a figure that only the rules weigh.
    pub in_answer: bool,
    /// What else its trace says, a line each.
    pub more: Vec<String>,
}

pub struct Ledger<'a> {
    pub runs: &'a Runs<'a>,
    pub claims: Vec<Claim<'a>>,
    pub literals: Vec<String>,
    pub doubts: Vec<String>,
    /// Typed numbers that passed because the spec holds them.
    pub from_spec: BTreeSet<String>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// Each citation of a number as it was typed, and as it is shown.
    pub numbers: Vec<(String, Line)>,
}

impl<'a> Claim<'a> {
    pub fn new(run: &'a Run, shown: String, figures: Vec<String>) -> Self {
        Self {
            run,
            shown,
            figures,
            format: Format::default(),
            output: None,
            in_answer: true,
            more: Vec::new(),
        }
    }

    /// What could be the same on the synthetic data: its figures, or its output after a slash.
    pub fn subjects(&self) -> Vec<String> {
        let output = self.output.iter().map(|(name, _)| format!("/{name}"));
        self.figures.iter().cloned().chain(output).collect()
    }

    /// Whether it shows a number between -1 and 1 as it is, whose name does not make it a percentage.
    pub fn may_be_a_share(&self) -> bool {
        self.figures.first().is_some_and(|name| {
            let size = self.run.figures.get(name).and_then(Value::as_f64).map_or(0.0, f64::abs);
            let name = name.to_lowercase();
            let is_named =
                ["pct", "percent", "%", "_pp", "points"].iter().any(|it| name.contains(it));
            0.0 < size && size < 1.0 && !is_named && !self.shown.contains(['%', 'p'])
        })
    }
}

impl<'a> Ledger<'a> {
    pub fn new(runs: &'a Runs<'a>) -> Self {
        let (claims, literals, doubts, from_spec, files, numbers) = Default::default();
        Self { runs, claims, literals, doubts, from_spec, files, numbers }
    }

    /// Records the claim, and gives it as it stands in the text, with its labels.
    pub fn claim(&mut self, claim: Claim<'a>) -> Line {
        let shown = Inline::Claim(self.claims.len() + 1, claim.shown.clone());
        let labels = self.runs.labels(claim.run, &claim.subjects());
        self.claims.push(claim);
        [shown].into_iter().chain(warnings(labels)).collect()
    }

    /// The same for claims that are shown as one, or not by themselves: where their traces lead back to,
    /// and their labels.
    pub fn claim_all(&mut self, claims: Vec<Claim<'a>>) -> (Vec<usize>, Line) {
        let labels = claims.iter().flat_map(|it| self.runs.labels(it.run, &it.subjects()));
        let labels = warnings(indexmap::IndexSet::<_>::from_iter(labels)).collect();
        let first = self.claims.len() + 1;
        self.claims.extend(claims);
        ((first..=self.claims.len()).collect(), labels)
    }

    /// Ships a file under a name that owes nothing to the user's text.
    pub fn attach(&mut self, kind: &str, extension: &str, bytes: impl Into<Vec<u8>>) -> String {
        let number = self.files.keys().filter(|name| name.starts_with(kind)).count() + 1;
        let name = format!("{kind}-{number}.{extension}");
        self.files.insert(name.clone(), bytes.into());
        name
    }

    pub fn answer(&self) -> impl Iterator<Item = &Claim<'a>> {
        self.claims.iter().filter(|claim| claim.in_answer)
    }

    pub fn reported(&self) -> usize {
        let pair = |run: &'a Run| {
            (&run.variant, run.params.iter().map(|(k, v)| (k, v.to_string())).collect::<Vec<_>>())
        };
        let runs: BTreeMap<_, _> = self.answer().map(|claim| (&claim.run.id, claim.run)).collect();
        runs.into_values().map(pair).collect::<BTreeSet<_>>().len()
    }

    /// A sentence for each thing that is claimed and does not depend on the data.
    pub fn independent(&self) -> BTreeSet<String> {
        let sentence = |claim: &Claim| {
            let why = independence(claim.run, &claim.subjects())?;
            let same =
                claim.figures.iter().find(|name| claim.run.same_on_synthetic.contains(*name));
            let name = match &claim.output {
                Some((output, _)) => format!("/{output}"),
                None => format!(".{}", same.or(claim.figures.first())?),
            };
            Some(format!("{}{name} does not depend on the data: {why}", title(claim.run)))
        };
        self.claims.iter().filter_map(sentence).collect()
    }

    /// The first number that the answer cites of the planned variant's role, with its format.
    pub fn leading(&self, variant: &str) -> Option<(&str, Format)> {
        let plan = self.runs.plan(variant).map(|plan| &plan.holder);
        let mut claims = self.answer().filter(|claim| {
            claim.run.variant == variant || plan.is_some_and(|holder| *holder == claim.run.variant)
        });
        claims.find_map(|claim| {
            let name = claim.figures.first()?;
            let format = Format { abs: false, ..claim.format.clone() };
            claim.run.figures.get(name)?.is_number().then_some((name.as_str(), format))
        })
    }
}

/// Any figure, in the default format.
pub fn shown(value: &Value) -> String {
    match (Decimal::of(value), value) {
        (Some(number), _) => Format::default().cell(&number, None),
        (None, Value::Null) => "undefined".into(),
        (None, _) => exact(value),
    }
}
