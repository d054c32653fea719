//! `.analysis/spec.md`: the question and the plan.

use std::collections::BTreeMap;

use dda_core::{Error, LimitOverrides, Result, Tier};
use dda_snapshot::Expectation;
use serde::Deserialize;

use crate::event::Summary;
use crate::grid::Grid;
use crate::names::require_name;
use crate::roles::MAX_NEEDED_CELLS;
use crate::rules::Rule;
use crate::shuffle::Shuffle;
use crate::{grid, rules, yaml};

/// Its path from the workdir.
pub const FILE: &str = ".analysis/spec.md";
/// What a new analysis starts from.
pub const TEMPLATE: &str = include_str!("../templates/spec.md");
const MAX_VARIANTS: usize = 200;

/// The fields at the top of the file, and the prose below them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// One sentence.
    pub question: String,
    /// The choice that rests on the answer, or `none`.
    pub decision: String,
    /// Who the answer is for.
    pub audience: Audience,
    /// As stated; a gate holds it against the least that is allowed.
    pub tier: Tier,
    /// Aliases from the config.
    pub sources: Vec<String>,
    /// The planned ones, the primary first.
    pub variants: Vec<String>,
    /// What the analyst has already seen of this data, or `none`.
    pub prior_exposure: String,
    /// How much prose the plan needs.
    pub rung: Option<Rung>,
    /// Some, such as `money`, raise the tier.
    #[serde(default)]
    pub topics: Vec<String>,
    /// With the topics, they choose the corrections that apply.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Each needs a definition.
    #[serde(default)]
    pub metrics: Vec<String>,
    /// The folder or the id of an earlier analysis, or `none`.
    pub follows: Option<String>,
    /// What Python variants may import besides the engine's own libraries, as pip names it.
    #[serde(default)]
    pub packages: Vec<String>,
    /// For every run.
    #[serde(default)]
    pub limits: LimitOverrides,
    /// What each source must be like, by alias.
    #[serde(default)]
    pub expect: BTreeMap<String, Expectation>,
    /// For each variant, those whose outputs it reads.
    #[serde(default)]
    pub needs: BTreeMap<String, Vec<String>>,
    /// For each variant, its planned parameters.
    #[serde(default)]
    pub grid: BTreeMap<String, Grid>,
    /// What is to be done for each answer.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// The shuffle test, if one is planned.
    pub shuffle: Option<Shuffle>,
    /// All of the above, as it was written.
    #[serde(skip)]
    pub fields: String,
    /// What stands below the fields.
    #[serde(skip)]
    prose: String,
}

/// Who an answer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// The analyst alone.
    #[serde(rename = "self")]
    Oneself,
    /// Colleagues.
    Team,
    /// Outsiders, which makes the tier PUBLISH.
    External,
}

/// How much prose a plan needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    /// None.
    Glance,
    /// Some.
    Quick,
    /// Each section of the template.
    Full,
    /// The same, and `follows`.
    Study,
}

impl Spec {
    /// For a spec that is not locked yet.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_locked(text, None)
    }

    /// A lock keeps the cells that it `recorded`, if they are those that the first release read.
    pub fn parse_locked(text: &str, recorded: Option<&Summary>) -> Result<Self> {
        let fields = front_matter(text)?;
        let prose = text[fields.len()..].split_once('\n').unwrap_or_default().1.into();
        let mut spec = Self {
            prose,
            fields: fields.trim_start().trim_start_matches('-').trim().into(),
            ..yaml::parse_spec(fields, FILE)?
        };
        if let Some(Summary { grid, .. }) = recorded
            && *grid != spec.grid
            && grid::as_yaml_types_them(fields).as_ref() == Some(grid)
        {
            spec.grid.clone_from(grid);
        }
        for (what, names) in [
            ("the alias of a source", &spec.sources),
            ("a variant's id", &spec.variants),
            ("a metric's name", &spec.metrics),
        ] {
            for (index, name) in names.iter().enumerate() {
                require_name(what, name).map_err(|error| error.within(FILE))?;
                if names[..index].contains(name) {
                    return Err(Error::input(format!("{FILE} lists `{name}` twice"), "remove one"));
                }
            }
        }
        if let Some(odd) = spec.packages.iter().find(|package| !is_requirement(package)) {
            return Err(Error::input(
                format!("{FILE}: `{odd}` in `packages` is not a name with a version"),
                "write it like `packages: [linearmodels==7.1]`; pip's own settings say where to look",
            ));
        }
        if let Some(alias) = spec.expect.keys().find(|alias| !spec.sources.contains(alias)) {
            return Err(Error::input(
                format!("{FILE}: `expect` names `{alias}`, which is not among its `sources`"),
                "write it like `expect: {orders: {total: {min: 0}}}`",
            ));
        }
        let summary = Summary::of(&spec);
        let checked = spec.check_needs(&summary).and_then(|()| summary.check_grid());
        checked
            .and_then(|()| rules::check(&spec.rules, &summary.variants))
            .and_then(|()| spec.shuffle.iter().try_for_each(|it| it.check(&spec.sources)))
            .map_err(|error| error.within(FILE))?;
        Ok(spec)
    }

    fn check_needs(&self, summary: &Summary) -> Result<()> {
        if summary.variants.len() > MAX_VARIANTS {
            return Err(Error::input(
                format!("it plans over {MAX_VARIANTS} variants"),
                "plan fewer",
            ));
        }
        for (variant, needed) in &self.needs {
            for needed in needed {
                let all_of = needed.strip_suffix("/*");
                require_name("a variant's id", all_of.unwrap_or(needed))?;
                let cells = summary.each_cell(std::slice::from_ref(needed)).len();
                if all_of.is_some_and(|it| !self.grid.contains_key(it)) || cells > MAX_NEEDED_CELLS
                {
                    return Err(Error::input(
                        format!(
                            "`needs` has `{needed}`, which takes a grid of at most {MAX_NEEDED_CELLS} cells"
                        ),
                        "plan such a `grid` for it, or leave out the `/*`",
                    ));
                }
            }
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

    /// In `[True, False]` both would be text, and Python takes any text for true.
    pub fn require_plain_booleans(&self, text: &str) -> Result<()> {
        let typed = grid::as_yaml_types_them(front_matter(text)?).unwrap_or_default();
        let mut axes = typed.values().flatten().zip(self.grid.values().flatten());
        let Some(((name, _), _)) = axes.find(|((_, typed), (_, read))| {
            typed != read && typed.iter().all(serde_json::Value::is_boolean)
        }) else {
            return Ok(());
        };
        Err(Error::input(
            format!("{FILE}: in `grid`, `{name}` has capitals that make text of true or false"),
            "write `true` and `false` in lower case; if text is meant, put it in quotes",
        ))
    }

    /// What `follows` names, unless that is `none`.
    pub fn followed(&self) -> Option<&str> {
        self.follows.as_deref().filter(|follows| !is_none(follows))
    }

    fn prose_without(&self, dropped: impl Fn(&str) -> bool) -> String {
        let (mut kept, mut rest) = (String::new(), self.prose.as_str());
        while let Some((start, length)) =
            rest.find("<!--").and_then(|start| Some((start, rest[start..].find("-->")? + 3)))
        {
            let (before, comment) = (&rest[..start], &rest[start..start + length]);
            kept.extend([before, if dropped(comment) { "" } else { comment }]);
            rest = &rest[start + length..];
        }
        kept + rest
    }

    /// Without comments.
    pub fn plain_prose(&self) -> String {
        self.prose_without(|_| true)
    }

    /// What the analyst wrote: without the template's advice, blank lines and empty sections.
    pub fn own_prose(&self) -> String {
        let prose = self.prose_without(|comment| TEMPLATE.contains(comment));
        let lines: Vec<_> = prose.lines().filter(|line| !line.trim().is_empty()).collect();
        let is_blank_section = |at: usize| {
            lines[at].starts_with("## ")
                && TEMPLATE.contains(lines[at])
                && lines.get(at + 1).is_none_or(|next| next.starts_with("## "))
        };
        (0..lines.len())
            .filter(|at| !is_blank_section(*at))
            .map(|at| lines[at])
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether some text stands under a heading that has the stem of `title` in it.
    pub fn has_section(&self, title: &str) -> bool {
        let stem = title.to_lowercase();
        let stem = stem.trim_end_matches("es").trim_end_matches('s');
        let level = |line: &str| line.len() - line.trim_start_matches('#').len();
        let prose = self.plain_prose();
        let mut lines = prose
            .lines()
            .skip_while(|line| level(line) == 0 || !line.to_lowercase().contains(stem));
        let Some(own) = lines.next().map(level) else { return false };
        let mut section = lines.take_while(|line| !(1..=own).contains(&level(line)));
        section.any(|line| level(line) == 0 && !line.trim().is_empty())
    }

    /// Whether `prior_exposure` is anything but `none`.
    pub fn declares_exposure(&self) -> bool {
        !is_none(&self.prior_exposure)
    }

    /// Whether `decision` is anything but `none`.
    pub fn informs_a_decision(&self) -> bool {
        !is_none(&self.decision)
    }
}

/// No path, address or option, as it becomes an argument of pip.
fn is_requirement(text: &str) -> bool {
    let (name, version) = text.split_at(text.find(['=', '<', '>', '~', '!']).unwrap_or(text.len()));
    let is_made_of = |text: &str, marks: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && is_made_of(name.trim_end(), "._-")
        && is_made_of(version, "=<>~!.,*+ ")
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
