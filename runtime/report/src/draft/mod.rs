//! Reads `answer.md`: resolves what it cites, and refuses what it merely asserts.

mod arithmetic;
mod cells;
mod dates;
mod disguised;
mod exhibit;
mod figure;
mod first;
mod image;
mod inline;
mod labels;
mod mask;
mod math;
mod models;
mod plot;
mod reader;
mod scholarly;
mod spec;
mod syntax;
mod table;
mod tokens;
mod typed;

use dda_core::text::{count, inert, normalise};
use dda_core::{ChunkSource, Error, Result};

pub use cells::{held_back, is_unedited};
pub use first::first_draft;

use crate::MARKDOWN;
use crate::doc::Block;
use crate::facts::Run;
use crate::ledger::Ledger;
use labels::Labels;
use mask::Masked;
use spec::Known;
use tokens::Tokens;

const MAX_DRAFT: usize = 256 << 10;
const MAX_CITATIONS: usize = 2000;
const MAX_PROBLEMS: usize = 100;

/// What a reading is given beside the record.
#[derive(Clone, Copy, Default)]
pub struct Sight<'r> {
    pub outputs: Option<&'r dyn ChunkSource>,
    /// The facts have the withheld figures that are cited.
    pub has_withheld: bool,
}

/// Where a text stands, which decides what its numbers can be.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Prose,
    UnderATable,
    Formula,
}

/// The state of one reading.
struct Draft<'a, 'r> {
    ledger: &'r mut Ledger<'a>,
    sight: Sight<'r>,
    /// Those so far, and those of the whole draft once they are known.
    labels: Labels,
    all_labels: Option<Labels>,
    known: Known<'a>,
    /// Each with its offset.
    problems: Vec<(usize, String)>,
    /// The same, for what only a new report is refused for.
    doubts: Vec<(usize, String)>,
    /// The offsets of the citations that may be shares, and are shown as they are.
    shares: Vec<usize>,
    /// The levels of the stars in the table of models just above.
    stars: Vec<f64>,
    /// An output that could not be fetched is no fault of the draft.
    failure: Option<Error>,
    exhibits: usize,
    bytes_read: usize,
}

pub fn read(source: &str, ledger: &mut Ledger, sight: Sight) -> Result<Vec<Block>> {
    let too_much = |what: String| {
        let remedy = "shorten it, and cite a table for long lists of numbers";
        Err(Error::refused(format!("{MARKDOWN} has more than {what}"), remedy))
    };
    if source.len() > MAX_DRAFT {
        return too_much(format!("{} KiB", MAX_DRAFT >> 10));
    }
    let source = normalise(source.as_bytes()).expect("a string is UTF-8");
    if let Some(at) = source.find(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace()) {
        return Err(refusal(&source, vec![(at, "there is a control character here".into())]));
    }
    let masked = Masked::new(&source);
    if masked.citations.len() > MAX_CITATIONS {
        return too_much(count(MAX_CITATIONS, "citation"));
    }
    let refers =
        |it: &std::ops::Range<usize>| source[it.start + 2..].trim_start().starts_with("ref");
    let mut all_labels = Labels::new();
    // A reference may come before its label.
    if masked.citations.iter().any(refers) {
        let mut scratch = Ledger::new(ledger.runs);
        let mut first = Draft::new(&mut scratch, Sight::default(), None);
        reader::read(&masked, &mut first);
        all_labels = first.labels;
    }
    let mut draft = Draft::new(ledger, sight, Some(all_labels));
    let blocks = reader::read(&masked, &mut draft);
    let doubts = draft.doubts.iter().take(MAX_PROBLEMS);
    draft
        .ledger
        .doubts
        .extend(doubts.map(|(at, doubt)| format!("line {}: {doubt}", line_of(&source, *at))));
    match draft.failure {
        Some(failure) => Err(failure),
        None if draft.problems.is_empty() => Ok(blocks),
        None => Err(refusal(&source, draft.problems)),
    }
}

fn line_of(source: &str, at: usize) -> usize {
    source.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1
}

fn refusal(source: &str, mut problems: Vec<(usize, String)>) -> Error {
    problems.sort_by_key(|&(at, _)| at);
    let mut lines = problems
        .iter()
        .take(MAX_PROBLEMS)
        .map(|(at, problem)| format!("{MARKDOWN}:{}: {}", line_of(source, *at), inert(problem)));
    let remedy = "correct answer.md, then run the command again. Cite a number as \
        {{ VARIANT.FIGURE }}, or mark one that comes from no run as {{ literal \"4.5\" }}";
    let error = Error::refused(lines.next().unwrap_or_default(), remedy);
    let more = (problems.len() > MAX_PROBLEMS).then(|| "and more after these".into());
    match lines.chain(more).collect::<Vec<_>>() {
        rest if rest.is_empty() => error,
        rest => error.with_detail(rest.join("\n")),
    }
}

impl<'a, 'r> Draft<'a, 'r> {
    fn new(ledger: &'r mut Ledger<'a>, sight: Sight<'r>, all_labels: Option<Labels>) -> Self {
        let known = Known::new(ledger.runs.facts);
        let (labels, problems, doubts, shares, failure, exhibits, bytes_read) = Default::default();
        Self {
            ledger,
            sight,
            labels,
            all_labels,
            known,
            problems,
            doubts,
            shares,
            stars: Vec::new(),
            failure,
            exhibits,
            bytes_read,
        }
    }

    /// Earlier renderers knew no formulas, footnotes or scholarly numbers.
    fn is_for_papers(&self) -> bool {
        self.ledger.runs.facts.renderer > 2
    }

    fn withholds(&self, run: &Run, name: &str) -> bool {
        !self.sight.has_withheld && run.withholds(name)
    }

    fn refuse(&mut self, at: usize, problem: impl Into<String>) {
        self.problems.push((at, problem.into()));
    }

    fn has_given_up(&self) -> bool {
        self.problems.len() > MAX_PROBLEMS || self.failure.is_some()
    }

    fn lint(&mut self, seen: impl IntoIterator<Item = (char, usize)>) {
        self.lint_in(Place::Prose, seen);
    }

    /// Checks one stretch of text as a reader would see it, with an offset for each character.
    /// Returns whether it holds a legend.
    fn lint_in(&mut self, place: Place, seen: impl IntoIterator<Item = (char, usize)>) -> bool {
        let (tokens, mut has_legend) = (Tokens::new(seen), false);
        for (at, problem) in typed::alterations(&tokens) {
            self.refuse(at, problem);
        }
        let in_words =
            disguised::in_words(&tokens).filter(|(_, it)| !self.known.in_words.contains(it));
        let as_dates = disguised::as_dates(&tokens).map(|(at, number)| (at, number.into()));
        self.doubts.extend(in_words.chain(as_dates).map(|(at, number)| {
(at, format!("`{number}` is typed, and traces to no run; cite a figure, or write {{{{ literal \"{number}\" }}}}"))
}));
        for at in disguised::percentages(&tokens).filter(|at| self.shares.contains(at)) {
            let doubt = "a typed percent makes a share a hundred times too small; use `| percent` or \
                `| points`, or put `pct` in the name of a figure that is a percentage already";
            self.doubts.push((at, doubt.into()));
        }
        self.doubts.extend(disguised::stars(&tokens).map(|at| {
            (
                at,
                "these stars are a typed result; cite the p-value, or use {{ models … stars=yes }}"
                    .into(),
            )
        }));
        for number in typed::numbers(&tokens, &self.known.names) {
            let (shown, is_new) = (&number.shown, self.is_for_papers());
            let is_legend = place == Place::UnderATable && scholarly::is_a_legend(&tokens, &number);
            let passes =
                if place == Place::Formula { scholarly::is_structure } else { scholarly::passes };
            has_legend |= is_legend;
            if is_legend && !scholarly::agrees(&tokens, &number, &self.stars) {
                self.refuse(
                    number.at,
                    "the table's stars have other levels, and it writes its own legend",
                );
            }
            if is_new && (is_legend || passes(&tokens, &number)) {
                continue;
            }
            if self.known.holds(&number) {
                if is_new && scholarly::is_a_verdict(&tokens, &number) {
                    let doubt = format!(
                        "this `p` and `{shown}` are a typed result; cite the p-value, as in {{{{ VARIANT.FIGURE | p }}}}"
                    );
                    self.doubts.push((number.at, doubt));
                }
                self.ledger.from_spec.insert(number.shown);
            } else if number.is_level {
                let problem = format!(
                    "`{shown}` traces to no run, as none records its interval's level; leave it \
                     out, state it in the spec, or write {{{{ literal \"{shown}\" }}}}"
                );
                self.refuse(number.at, problem);
            } else {
                self.refuse(number.at, format!("`{shown}` is typed, and traces to no run"));
            }
        }
        has_legend
    }
}
