//! A citation of a table, a chart or an image.

use std::collections::BTreeSet;

use dda_core::text::inert;
use dda_core::{Digest, Hashed};

use super::figure::numeric;
use super::syntax::{Exhibit, Reference};
use super::{Draft, Place, cells, image, plot, table};
use crate::chart::{self, Bar, Bars, Chart, Estimate};
use crate::doc::{Block, Inline, Line, paragraph, strong, text, warnings};
use crate::format::Format;
use crate::ledger::Claim;
use crate::runs::{evident_interval, title};
use crate::sheet::Sheet;
use crate::words::unknown;

pub const MAX_EXHIBITS: usize = 200;
const MAX_TEXT: usize = 256 << 10;
const MAX_OUTPUT: usize = 16 << 20;
const MAX_READ: usize = 64 << 20;

fn options(kind: &str) -> &'static [&'static str] {
    match kind {
        "table" => &["columns"],
        "bars" => &["x", "y", "low", "high"],
        "lines" => &["x", "y", "low", "high", "series"],
        "histogram" => &["x", "count", "bins", "width"],
        _ => &[],
    }
}

fn framed(heading: &str, labels: Vec<String>, body: Block, note: Line) -> Block {
    let heading = [strong(heading)].into_iter().chain(warnings(labels)).collect();
    Block::Group("exhibit", None, vec![Block::Paragraph(heading), body, Block::Note(note)])
}

fn printed(exhibit: &Exhibit, bytes: &[u8]) -> Result<Block, String> {
    if exhibit.format != Format::default() || !exhibit.column_formats.is_empty() {
        return Err("a text takes no format".into());
    }
    let text = str::from_utf8(bytes).ok().filter(|_| bytes.len() <= MAX_TEXT);
    let text =
        text.ok_or(format!("the output is not UTF-8 text of at most {} KiB", MAX_TEXT >> 10))?;
    Ok(Block::Code(text.trim_matches('\n').lines().map(|line| inert(line) + "\n").collect()))
}

impl Draft<'_, '_> {
    pub fn exhibit(&mut self, exhibit: &Exhibit, at: usize) -> Result<Block, String> {
        self.exhibits += 1;
        self.stars.clear();
        if self.exhibits > MAX_EXHIBITS {
            return Err(format!("an answer has at most {MAX_EXHIBITS} tables and charts"));
        }
        let heading = exhibit.option("title")?;
        let labels = exhibit.sources.iter().filter_map(|(label, _)| label.as_deref());
        for prose in labels.chain(heading) {
            self.lint(prose.chars().map(|c| (c, at)));
        }
        let mut formats = exhibit.column_formats.values().chain([&exhibit.format]);
        if !matches!(exhibit.kind.as_str(), "table" | "models") && formats.any(|format| format.abs)
        {
            return Err("a chart keeps its signs, so it does not take `abs`".into());
        }
        let mut framed = match exhibit.sources.as_slice() {
            _ if exhibit.kind == "models" => {
                let (table, note) = self.models(exhibit, at)?;
                Ok(framed(heading.unwrap_or("Models"), Vec::new(), table, note))
            }
            [(None, output)] if output.is_output => self.of_output(exhibit, output, heading),
            figures @ [_, ..]
                if exhibit.kind == "bars" && figures.iter().all(|(_, it)| !it.is_output) =>
            {
                self.of_figures(exhibit, heading)
            }
            _ => Err(format!("name one output, as in `{} VARIANT/FILE`", exhibit.kind)),
        }?;
        let kind = match exhibit.kind.as_str() {
            "table" | "models" => "Table",
            "text" => "Listing",
            _ => "Figure",
        };
        let numbered =
            exhibit.option("label")?.map(|label| self.number(label, kind)).transpose()?;
        let own_note = exhibit.option("note")?;
        self.lint_in(Place::UnderATable, own_note.unwrap_or_default().chars().map(|c| (c, at)));
        if let Block::Group(_, anchor, blocks) = &mut framed
            && let [Block::Paragraph(heading), _, Block::Note(note)] = &mut blocks[..]
        {
            heading.splice(
                ..0,
                numbered
                    .iter()
                    .flat_map(|(_, number)| [strong(format!("{kind} {number}.")), text(" ")]),
            );
            note.splice(..0, own_note.map(|words| text(format!("{words} "))));
            *anchor = numbered.map(|(anchor, _)| anchor);
        }
        Ok(framed)
    }

    fn fetch(&mut self, digest: Digest) -> Result<Option<Hashed>, String> {
        let too_much = format!(
            "a cited output has at most {} MiB, and all together {} MiB; aggregate in the variant",
            MAX_OUTPUT >> 20,
            MAX_READ >> 20
        );
        if self.bytes_read > MAX_READ {
            return Err(too_much);
        }
        let fetched = self.sight.outputs.map(|outputs| outputs.fetch(digest));
        let output = fetched.and_then(|it| it.map_err(|error| self.failure = Some(error)).ok());
        let size = output.as_ref().map_or(0, |output| output.bytes().len());
        self.bytes_read += size;
        if size > MAX_OUTPUT || self.bytes_read > MAX_READ { Err(too_much) } else { Ok(output) }
    }

    fn of_output(
        &mut self,
        exhibit: &Exhibit,
        reference: &Reference,
        heading: Option<&str>,
    ) -> Result<Block, String> {
        exhibit.allow(options(&exhibit.kind))?;
        let (run, name) =
            (self.ledger.runs.find(&reference.run, &reference.params)?, &reference.name);
        let &digest = run.outputs.get(name).ok_or_else(|| {
            let known = run.outputs.keys().map(String::as_str);
            unknown(&format!("`{}` has no output", title(run)), name, known)
        })?;

        let output = Some((name.clone(), digest));
        let claim = Claim { output, ..Claim::new(run, name.clone(), vec![]) };
        let labels = self.ledger.runs.labels(run, &claim.subjects());
        let mut claim = self.ledger.claim(claim);
        let Some(output) = self.fetch(digest)? else {
            let named = format!("Not shown here: {name} of {}, SHA-256 {digest}", title(run));
            return Ok(framed(heading.unwrap_or(name), labels, paragraph(named), Line::new()));
        };

        let mut note = vec![text("From "), claim.remove(0), text(format!(" of {}. ", title(run)))];
        let cell = cells::place_of(name).filter(|_| run.summaries.contains(name));
        let mut heading = heading.map(str::to_owned).or(cell.map(|it| format!("Cell {}", it.0)));
        let body = match exhibit.kind.as_str() {
            "text" => printed(exhibit, output.bytes())?,
            "image" => {
                let heading = heading.get_or_insert(name.clone());
                image::embed(exhibit, output.bytes(), heading, self.ledger)?
            }
            "table" => {
                let (table, csv) =
                    table::build(exhibit, &Sheet::parse(output.bytes())?, &mut self.ledger.doubts)?;
                let file = self.ledger.attach("table", "csv", csv);
                note.extend([text("Every digit is in "), Inline::Code(file), text(".")]);
                table
            }
            _ => {
                let chart =
                    plot::build(exhibit, &Sheet::parse(output.bytes())?, &mut self.ledger.doubts)?;
                note.push(text(chart.key()));
                let heading = heading.get_or_insert(chart.subject());
                chart::picture(chart.as_ref(), heading, &labels, self.ledger)
            }
        };
        Ok(framed(heading.as_ref().unwrap_or(name), labels, body, note))
    }

    fn of_figures(&mut self, exhibit: &Exhibit, heading: Option<&str>) -> Result<Block, String> {
        exhibit.allow(&[])?;
        if !exhibit.column_formats.is_empty() {
            return Err("bars of figures share one format, as in `| percent`".into());
        }
        let sources = || exhibit.sources.iter().map(|(_, source)| source);
        let runs: BTreeSet<_> = sources().map(|source| (&source.run, &source.params)).collect();
        let names: BTreeSet<_> = sources().map(|source| source.name.as_str()).collect();
        let (mut bars, mut labels, mut note) = (Vec::new(), BTreeSet::new(), vec![text("From ")]);
        for (label, source) in &exhibit.sources {
            let mut claim = self.figure(source, exhibit.format.clone())?;
            let (run, name) = (claim.run, &source.name);
            if self.withholds(run, name) {
                self.ledger.claim(claim);
                continue;
            }
            if claim.figures.len() == 1 && evident_interval(run, name).is_some() {
                claim = self.figure(source, Format { interval: true, ..claim.format })?;
            }
            let numbers = claim.figures.iter().map(|figure| numeric(run, figure).map(Some));
            let estimate = Estimate::new(numbers.collect::<Result<_, _>>()?)
                .ok_or(format!("`{name}` is too large to draw"))?;
            claim.shown = format!("{}.{name}", title(run));
            let label = label.clone().unwrap_or(match (runs.len(), names.len()) {
                (1, _) => name.clone(),
                (_, 1) => title(run),
                _ => claim.shown.clone(),
            });
            note.extend((!bars.is_empty()).then(|| text(", ")));
            bars.push(Bar { label, estimate: Some(estimate) });
            labels.extend(self.ledger.runs.labels(run, &claim.figures));
            note.extend(self.ledger.claim(claim));
        }
        if bars.len() < exhibit.sources.len() {
            return Ok(Block::Rule);
        }
        let chart = Bars::new(crate::words::list(names), bars, exhibit.format.clone())?;
        note.push(text(format!(". {}", chart.key())));
        let heading = heading.map_or_else(|| chart.subject(), str::to_owned);
        let labels: Vec<_> = labels.into_iter().collect();
        let body = chart::picture(&chart, &heading, &labels, self.ledger);
        Ok(framed(&heading, labels, body, note))
    }
}
