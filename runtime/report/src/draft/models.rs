//! Models side by side, as a journal sets them.

use dda_core::OTHER_NAMES;
use indexmap::IndexSet;

use super::Draft;
use super::syntax::{Exhibit, Reference};
use crate::decimal::Decimal;
use crate::doc::{Align, Block, Inline, Line, Table, line, text};
use crate::facts::Run;
use crate::format::{Format, Unit};
use crate::ledger::Claim;
use crate::models::{ERROR, models_in, terms_of};
use crate::runs::{number, title};
use crate::words::{MAX_SHOWN, clip, exact, unknown};

pub const MAX_MODELS: usize = 12;
const MAX_TERMS: usize = 200;
const STARS: [&str; 3] = ["0.1", "0.05", "0.01"];
/// The first three are shown unless others are asked for.
const MEASURES: [(&str, &str); 8] = [
    ("n", "Observations"),
    ("r_squared", "R²"),
    ("pseudo_r_squared", "Pseudo R²"),
    ("adjusted_r_squared", "Adjusted R²"),
    ("within_r_squared", "Within R²"),
    ("log_likelihood", "Log likelihood"),
    ("aic", "AIC"),
    ("none", ""),
];

struct Column<'a> {
    heading: String,
    run: &'a Run,
    model: &'a str,
}

impl Column<'_> {
    fn name(&self, term: &str, ending: &str) -> String {
        format!("{}.{term}{ending}", self.model)
    }

    fn errors(&self) -> Option<&'static str> {
        let is = |kind: &str| self.run.figures.get(&format!("{}_{kind}", self.model))?.as_bool();
        Some(if is("clustered")? {
            "clustered"
        } else if is("robust")? {
            "robust"
        } else {
            "classical"
        })
    }
}

fn thresholds(exhibit: &Exhibit) -> Result<Vec<f64>, String> {
    let given =
        Vec::from_iter(exhibit.options.get("stars").into_iter().flatten().map(String::as_str));
    let given = match given[..] {
        [] | ["no"] => &[],
        ["yes"] => &STARS[..],
        _ => &given,
    };
    let levels =
        given.iter().map(|it| it.parse().ok().filter(|level| *level > 0.0 && *level <= 0.1));
    let levels = levels
        .collect::<Option<Vec<f64>>>()
        .filter(|it| it.len() <= 4 && it.is_sorted_by(|a, b| a > b));
    levels.ok_or(
        "`stars` is `yes`, or up to four falling levels from 0.1 down, as in `stars=0.05,0.01`"
            .into(),
    )
}

fn terms<'t>(exhibit: &'t Exhibit, columns: &[Column<'t>]) -> Result<Vec<&'t str>, String> {
    let all = IndexSet::<_>::from_iter(columns.iter().flat_map(|it| terms_of(it.run, it.model)));
    let chosen = exhibit.options.get("terms");
    let named = chosen.into_iter().flatten().chain(exhibit.column_formats.keys());
    if let Some(term) = named.into_iter().find(|term| !all.contains(term.as_str())) {
        return Err(unknown("no model here has the term", term, all));
    }
    let mut terms = Vec::from_iter(all);
    terms.sort_by_key(|term| *term == "intercept");
    let terms = chosen.map_or(terms, |chosen| chosen.iter().map(String::as_str).collect());
    if terms.len() > MAX_TERMS {
        return Err(format!("a table has at most {MAX_TERMS} terms; choose them with `terms=`"));
    }
    Ok(terms)
}

/// The row of a term's estimates, and that of their errors.
fn rows_of(term: &str, mut format: Format, columns: &[Column], levels: &[f64]) -> [Vec<Line>; 2] {
    let of = |column: &Column, ending| number(column.run, &column.name(term, ending));
    // Three digits of the smallest error, and as many places in the whole row.
    let errors = columns.iter().filter_map(|it| of(it, ERROR)).filter(|it| !it.is_zero());
    let finest = errors
        .map(|error| error.magnitude())
        .min()
        .filter(|it| *it > -6 && format.unit == Unit::Number);
    format.places = format.places.or(finest.map(|magnitude| (3 - magnitude).max(0)));
    let cells = columns.iter().map(|column| {
        if !column.run.figures.contains_key(&column.name(term, "")) {
            return (Line::new(), Line::new());
        }
        let shown = |it: Option<Decimal>, format: &Format| {
            it.map_or("undefined".into(), |it| format.cell(&it, None))
        };
        let p = of(column, "_p_value").map_or(1.0, |p| p.float());
        let stars = "*".repeat(levels.iter().filter(|level| p < **level).count());
        let error = shown(of(column, ERROR), &Format { signed: false, ..format.clone() });
        (line(shown(of(column, ""), &format) + &stars), line(format!("({error})")))
    });
    <[_; 2]>::from(cells.unzip())
}

impl<'a> Draft<'a, '_> {
    /// A variant with a grid gives each of its cells, and one without a model's name each of its models.
    fn columns(
        &self,
        label: Option<&String>,
        source: &Reference,
    ) -> Result<Vec<Column<'a>>, String> {
        let runs = self.ledger.runs;
        let plan =
            runs.plan(&source.run).filter(|plan| source.params.is_empty() && plan.cells.len() > 1);
        let cells = match plan {
            Some(plan) => plan.cells.iter().filter_map(|id| runs.get(id)).collect(),
            None => vec![runs.find(&source.run, &source.params)?],
        };
        let mut columns = Vec::new();
        for run in cells {
            let known = models_in(run);
            let models = Vec::from_iter(
                known.iter().copied().filter(|it| source.name.is_empty() || *it == source.name),
            );
            if models.is_empty() || source.is_output {
                return Err(match known[..] {
                    [] => format!(
                        "`{}` recorded no model; use dda.model(name, fit), or ols(y, x) in SQL",
                        title(run)
                    ),
                    _ => unknown(&format!("`{}` has no model", title(run)), &source.name, known),
                });
            }
            let varied =
                plan.iter().flat_map(|plan| &plan.grid).filter(|(_, values)| values.len() > 1);
            let chosen = source.params.iter().map(|(key, _)| key);
            let params = varied.map(|(key, _)| key).chain(chosen.filter(|_| label.is_none()));
            let params = Vec::from_iter(
                params.filter_map(|key| Some(format!("{key}={}", exact(run.params.get(key)?)))),
            );
            for model in &models {
                let own = (label.is_none() && params.is_empty() || models.len() > 1)
                    .then(|| model.to_string());
                let heading =
                    Vec::from_iter(label.cloned().into_iter().chain(own).chain(params.clone()))
                        .join(", ");
                columns.push(Column { heading: clip(&heading, MAX_SHOWN), run, model });
            }
        }
        Ok(columns)
    }

    /// The table, and its note.
    pub fn models(&mut self, exhibit: &Exhibit, at: usize) -> Result<(Block, Line), String> {
        exhibit.allow(&["terms", "labels", "stars", "fit"])?;
        let mut formats = exhibit.column_formats.values().chain([&exhibit.format]);
        if formats.any(|it| it.abs || it.interval || it.unit == Unit::P) {
            return Err("a table of models takes neither `abs`, `interval` nor `p`".into());
        }
        let columns =
            exhibit.sources.iter().map(|(label, source)| self.columns(label.as_ref(), source));
        let columns = Vec::from_iter(columns.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
        if !(1..=MAX_MODELS).contains(&columns.len()) {
            return Err(format!(
                "a table has 1 to {MAX_MODELS} models; name each as `VARIANT.MODEL`, or `VARIANT[PARAMETER=VALUE].MODEL` for one cell"
            ));
        }
        let (terms, levels) = (terms(exhibit, &columns)?, thresholds(exhibit)?);
        let labels = exhibit.options.get("labels");
        if labels.is_some_and(|labels| labels.len() != terms.len()) {
            return Err(format!("`labels` needs one for each term: {}", terms.join(", ")));
        }
        let mut rows = Vec::new();
        for (place, term) in terms.iter().enumerate() {
            labels.iter().for_each(|labels| self.lint(labels[place].chars().map(|c| (c, at))));
            let label = line(clip(labels.map_or(term, |labels| &labels[place]), MAX_SHOWN));
            let format = exhibit.column_formats.get(*term).unwrap_or(&exhibit.format);
            let [estimates, errors] = rows_of(term, format.clone(), &columns, &levels);
            rows.extend([[vec![label], estimates].concat(), [vec![Line::new()], errors].concat()]);
        }

        let usual = || MEASURES[..3].iter().map(|it| it.0.to_owned()).collect();
        let measures = exhibit.options.get("fit").cloned().unwrap_or_else(usual);
        let mut foot = Vec::new();
        for measure in &measures {
            let known = MEASURES.iter().find(|it| it.0 == measure);
            let (_, label) = known
                .ok_or_else(|| unknown("`fit` has no measure", measure, MEASURES.map(|it| it.0)))?;
            let format =
                Format { places: Some(if measure == "n" { 0 } else { 3 }), ..Format::default() };
            let shown = |it: &Column| {
                Some(format.cell(&number(it.run, &format!("{}_{measure}", it.model))?, None))
            };
            let cells = Vec::from_iter(columns.iter().map(shown));
            if exhibit.options.contains_key("fit")
                && !label.is_empty()
                && cells.iter().all(Option::is_none)
            {
                return Err(format!("no model here recorded `{measure}`; leave it out of `fit`"));
            }
            foot.push((*label, cells));
        }
        foot.push(("Errors", columns.iter().map(|it| it.errors().map(String::from)).collect()));
        foot.retain(|(_, cells)| cells.iter().any(Option::is_some));
        let apart = foot.len();
        rows.extend(foot.into_iter().map(|(label, cells)| {
            [line(label)]
                .into_iter()
                .chain(cells.into_iter().map(|it| line(it.unwrap_or_default())))
                .collect()
        }));

        let mut head = vec![(Line::new(), Align::Left)];
        for (column, place) in columns.iter().zip(1_u32..) {
            let recorded = |names: Vec<String>| {
                Vec::from_iter(names.into_iter().filter(|it| column.run.figures.contains_key(it)))
            };
            let ending_in = |endings: &[&str]| {
                Vec::from_iter(
                    terms.iter().flat_map(|term| endings.iter().map(|it| column.name(term, it))),
                )
            };
            // These may be the same on other data by chance.
            let more = [
                ending_in(&["_p_value"]),
                measures.iter().map(|it| format!("{}_{it}", column.model)).collect(),
            ];
            let more = recorded(more.concat())
                .into_iter()
                .map(|name| format!("{name} = {}", exact(&column.run.figures[&name])));
            let claim =
                Claim::new(column.run, format!("({place})"), recorded(ending_in(&["", ERROR])));
            let mut cell = self.ledger.claim(Claim { more: more.collect(), ..claim });
            let labels = cell.split_off(1).into_iter().flat_map(|label| [Inline::Break, label]);
            cell.extend([Inline::Break, text(&column.heading)].into_iter().chain(labels));
            head.push((cell, Align::Centre));
        }
        let legend = levels
            .iter()
            .zip(1..)
            .map(|(level, stars)| format!("{} p < {level}", "*".repeat(stars)));
        let mut note = String::from("Standard errors are in brackets.");
        note.extend(
            (!levels.is_empty()).then(|| format!(" {}.", Vec::from_iter(legend).join(", "))),
        );
        if columns.iter().any(|it| it.run.figures.contains_key(OTHER_NAMES)) {
            note += " Terms that are named after rare values of the data are withheld.";
        }
        let table = Block::Table(Table { head, rows, foot: apart });
        self.stars = levels;
        Ok((Block::Group("models", None, vec![table]), line(note)))
    }
}
