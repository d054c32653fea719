//! Formulas: TeX to MathML, which a browser sets with no script.

use std::ops::Range;

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};

use super::Place;
use super::mask::Piece;
use super::reader::{Exhibits, Reader};
use super::tokens::CITATION;
use crate::doc::{Block, Formula, Inline, Line, text};
use crate::write::{escape_latex, html};

const MAX_BYTES: usize = 2000;
const MAX_OPENINGS: usize = 200;
/// Stands for a cited number while the formula is converted.
const CITED: char = '\u{e000}';
const WITH_SCRIPTS: [&str; 7] =
    ["msub", "msup", "msubsup", "munder", "mover", "munderover", "mroot"];
/// They would hide a part of the formula, refer to another, or end it in the Markdown.
const REFUSED: [&str; 7] = ["phantom", "\\color", "\\textcolor", "\\eqref", "\\tag", "`", "^^"];

fn mathml(tex: &str, is_displayed: bool) -> Result<String, String> {
    if tex.len() > MAX_BYTES || tex.matches(['{', '\\', '^', '_']).count() > MAX_OPENINGS {
        return Err(format!(
            "a formula has at most {MAX_BYTES} bytes, and {MAX_OPENINGS} commands and groups"
        ));
    }
    let unescaped = tex.replace("\\\\", "").replace("\\%", "").replace("\\$", "");
    if let Some(found) = REFUSED.iter().chain(&["%", "$"]).find(|it| unescaped.contains(**it)) {
        return Err(format!(
            "a formula takes no `{found}`; a percent sign is `\\%`, and `\\label{{NAME}}` numbers it"
        ));
    }
    let converter = LatexToMathML::new(MathCoreConfig::default()).expect("it is given no macros");
    let display = if is_displayed { MathDisplay::Block } else { MathDisplay::Inline };
    let converted = converter.convert_with_local_state(tex, display);
    converted.map(|it| it.mathml).map_err(|error| format!("this formula cannot be read: {error}"))
}

/// What a reader sees of it, with a space wherever two digits would not be read as one number. An
/// index or a power of up to two digits is left out.
fn as_seen(mathml: &str) -> String {
    // Each open element, with how many children have begun.
    let (mut open, mut seen) = (Vec::<(&str, usize)>::new(), String::new());
    for (tag, text) in mathml.split('<').filter_map(|piece| piece.split_once('>')) {
        let is_apart = |open: &[(&str, usize)]| {
            open.last()
                .is_some_and(|(it, _)| WITH_SCRIPTS.contains(it) || ["mfrac", "mtr"].contains(it))
        };
        if tag.starts_with('/') {
            open.pop();
            seen.extend(is_apart(&open).then_some(' '));
        } else if !tag.ends_with('/') {
            open.last_mut().into_iter().for_each(|(_, children)| *children += 1);
            open.push((tag.split(' ').next().unwrap_or_default(), 0));
        }
        let is_script =
            open.iter().any(|(it, children)| WITH_SCRIPTS.contains(it) && *children > 1);
        let text =
            text.replace("&lt;", "<").replace("&gt;", ">").replace(CITED, &CITATION.to_string());
        match text.chars().next() {
            Some(_)
                if is_script && text.len() <= 2 && text.bytes().all(|it| it.is_ascii_digit()) =>
            {
                seen += " "
            }
            Some(_) if text.contains(char::is_alphabetic) => seen += &format!(" {text} "),
            _ => seen += &text,
        }
    }
    seen
}

impl Reader<'_, '_, '_> {
    /// With `exhibits` it stands on a line of its own.
    pub fn formula(
        &mut self,
        parsed: &str,
        range: &Range<usize>,
        line: &mut Line,
        exhibits: Option<&mut Exhibits>,
    ) {
        let (mut tex, mut cited, mut beside) = (String::new(), Vec::new(), Line::new());
        let mut offsets = Vec::new();
        for (piece, at) in self.masked.pieces(parsed, range) {
            let citation = match piece {
                Piece::Text(text) => {
                    tex += &text.replace(CITED, "").replace('\n', " ");
                    continue;
                }
                Piece::Citation(citation) => citation,
            };
            let mut shown = Line::new();
            self.cite(citation, at, &mut shown, &mut None);
            self.seen.pop();
            offsets.push(at);
            tex += &format!("\\text{{{CITED}}}");
            let (first, labels) =
                shown.split_first().map_or((None, &[][..]), |it| (Some(it.0), it.1));
            cited.push(match first {
                Some(Inline::Claim(number, text)) => {
                    beside.push(Inline::Anchor(*number));
                    text.clone()
                }
                Some(Inline::Literal(text)) => {
                    beside.push(Inline::Warning("literal".into()));
                    text.clone()
                }
                Some(Inline::Jump(_, text)) => text.clone(),
                _ => String::new(),
            });
            beside.extend_from_slice(labels);
        }
        self.see(" ", range.start);
        let labelled = tex
            .split_once("\\label{")
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        let (label, tex) = labelled.map_or((None, tex.clone()), |(before, (label, after))| {
            (Some(label), format!("{before}{after}"))
        });
        let numbered = label.map(|label| self.draft.number(label, "Equation")).transpose();
        let (markup, numbered) =
            match mathml(tex.trim(), exhibits.is_some()).and_then(|it| Ok((it, numbered?))) {
                Ok(both) => both,
                Err(problem) => return self.draft.refuse(range.start, problem),
            };
        let mut offsets = offsets.into_iter();
        let placed =
            |c| (c, (c == CITATION).then(|| offsets.next()).flatten().unwrap_or(range.start));
        self.draft.lint_in(Place::Formula, as_seen(&markup).chars().map(placed));
        let filled = |with_marks: &str, escape: fn(&str) -> String| {
            let shown = cited.iter().map(|it| escape(it)).chain([String::new()]);
            with_marks
                .split(CITED)
                .zip(shown)
                .map(|(before, shown)| before.to_owned() + &shown)
                .collect()
        };
        // A bar would end the cell of a table in the Markdown.
        let tex = tex
            .trim()
            .replace("\\|", "\\Vert{}")
            .replace('|', if tex.contains("{array}") { "|" } else { "\\vert{}" });
        let formula =
            Formula { tex: filled(&tex, escape_latex), markup: filled(&markup, html::escape) };
        beside.extend(numbered.iter().map(|(_, number)| text(format!(" ({number})"))));
        match exhibits {
            Some(exhibits) => {
                let equation = vec![Block::Equation(formula, beside)];
                exhibits
                    .push((line.len(), Block::Group("formula", numbered.map(|it| it.0), equation)));
            }
            None => line.extend([Inline::Math(formula)].into_iter().chain(beside)),
        }
    }
}
