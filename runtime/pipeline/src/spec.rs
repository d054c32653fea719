//! `.analysis/spec.md`: the question and the plan.

use std::collections::BTreeMap;

use dda_core::{Error, LimitOverrides, Result, Tier};
use dda_snapshot::Expectation;
use serde::Deserialize;

use crate::event::Summary;
use crate::names::require_name;

pub const FILE: &str = ".analysis/spec.md";
const MAX_VARIANTS: usize = 200;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub question: String,
    pub decision: String,
    pub audience: Audience,
    pub tier: Tier,
    pub sources: Vec<String>,
    pub variants: Vec<String>,
    pub prior_exposure: String,
    pub rung: Option<Rung>,
    #[serde(default)]
    pub topics: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub limits: LimitOverrides,
    #[serde(default)]
    pub expect: BTreeMap<String, Expectation>,
    #[serde(default)]
    pub needs: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    #[serde(rename = "self")]
    Oneself,
    Team,
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    Glance,
    Quick,
    Full,
    Study,
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self> {
        let spec: Self = crate::yaml::parse(front_matter(text)?, FILE)?;
        for (what, names) in
            [("the alias of a source", &spec.sources), ("a variant's id", &spec.variants)]
        {
            for (index, name) in names.iter().enumerate() {
                require_name(what, name).map_err(|error| error.within(FILE))?;
                if names[..index].contains(name) {
                    return Err(Error::input(format!("{FILE} lists `{name}` twice"), "remove one"));
                }
            }
        }
        if let Some(alias) = spec.expect.keys().find(|alias| !spec.sources.contains(alias)) {
            return Err(Error::input(
                format!("{FILE}: `expect` names `{alias}`, which is not among its `sources`"),
                "write it like `expect: {orders: {total: {min: 0}}}`",
            ));
        }
        spec.check_needs().map_err(|error| error.within(FILE))?;
        Ok(spec)
    }

    fn check_needs(&self) -> Result<()> {
        let summary = Summary::of(self);
        if summary.variants.len() > MAX_VARIANTS {
            return Err(Error::input(
                format!("it plans over {MAX_VARIANTS} variants"),
                "plan fewer",
            ));
        }
        for (variant, needed) in &self.needs {
            needed.iter().try_for_each(|needed| require_name("a variant's id", needed))?;
            if !summary.variants.contains(variant)
                || (1..needed.len()).any(|index| needed[..index].contains(&needed[index]))
            {
                return Err(Error::input(
                    format!(
                        "`needs` names `{variant}`, which is not planned or needs one step twice"
                    ),
                    "write it like `needs: {baseline: [clean]}`",
                ));
            }
        }
        if summary.has_a_cycle() {
            return Err(Error::input(
                "in `needs`, a variant comes to need itself",
                "take out one of those steps",
            ));
        }
        Ok(())
    }

    pub fn declares_exposure(&self) -> bool {
        !is_none(&self.prior_exposure)
    }

    pub fn informs_a_decision(&self) -> bool {
        !is_none(&self.decision)
    }
}

fn is_none(answer: &str) -> bool {
    answer.trim().trim_end_matches('.').eq_ignore_ascii_case("none")
}

/// From the top of the file to the second `---`, so that YAML's line numbers are the file's.
fn front_matter(text: &str) -> Result<&str> {
    let mut offset = 0;
    let mut opened = false;
    for line in text.split_inclusive('\n') {
        match line.trim_end() {
            "---" if opened => return Ok(&text[..offset]),
            "---" => opened = true,
            "" => {}
            _ if opened => {}
            _ => break,
        }
        offset += line.len();
    }
    Err(Error::input(
        format!("{FILE} does not begin with its fields between two `---` lines"),
        "put a `---` line above `question:` and another below the last field",
    ))
}
