//! The cited numbers and the tables, for a paper that is written in LaTeX or Quarto.

use dda_core::{Digest, PAPER};
use indexmap::IndexMap;

use super::{latex, markdown};
use crate::doc::{Block, Inline, Line, Table};

const LOOK_UP: &str = r"\providecommand{\dda}[1]{\ifcsname dda:#1\endcsname\csname dda:#1\endcsname\else\errmessage{The report cites no number #1}\fi}";

/// A file that is whole but for the report's digest.
pub struct Piece {
    name: String,
    text: String,
}

impl Piece {
    pub fn naming(self, report: Digest) -> (String, Vec<u8>) {
        let origin = format!("From dda report {report}. Change answer.md, and not this file.");
        let head = match self.name.as_str() {
            "numbers.tex" => format!("% {origin}\n\\def\\ddareport{{{report}}}\n"),
            "_variables.yml" => format!("# {origin}\ndda-report: \"{report}\"\n"),
            name if name.ends_with(".tex") => format!("% {origin}\n"),
            _ => format!("<!-- {origin} -->\n\n"),
        };
        (format!("{PAPER}{}", self.name), (head + &self.text).into())
    }
}

/// A citation's own words, so that no edit elsewhere gives its name to another number.
fn name_of(citation: &str) -> String {
    let spelled = citation.replace(" - ", " minus ").replace("=-", " minus ");
    let spelled = spelled.chars().map(|c| match c {
        '+' => " plus ".into(),
        '*' => " times ".into(),
        '/' => " over ".into(),
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ if c.is_ascii() => " ".into(),
        _ => format!("u{:x}", u32::from(c)),
    });
    Vec::from_iter(String::from_iter(spelled).split_whitespace()).join("-")
}

/// Quarto reads more as markup than CommonMark does.
fn for_quarto(markdown: &str) -> String {
    markdown.replace('@', "\\@").replace("{{", "\\{\\{")
}

pub fn pieces(answer: &[Block], numbers: &[(String, Line)]) -> Vec<Piece> {
    let mut named = IndexMap::<String, (String, String)>::new();
    for (citation, shown) in numbers {
        let (name, forms) =
            (name_of(citation), (latex::line(shown), for_quarto(&markdown::line(shown, " "))));
        let mut names =
            [name.clone()].into_iter().chain((2_u32..).map(|number| format!("{name}--{number}")));
        let free = names.find(|name| named.get(name).is_none_or(|known| *known == forms));
        named.insert(free.unwrap_or_default(), forms);
    }
    let macros = named.iter().map(|(name, (tex, _))| {
        format!("\\expandafter\\def\\csname dda:{name}\\endcsname{{{tex}}}\n")
    });
    let variables =
        named.iter().map(|(name, (_, text))| format!("\"{name}\": {}\n", serde_json::json!(text)));
    let mut pieces = vec![
        Piece {
            name: "numbers.tex".into(),
            text: format!("{LOOK_UP}\n{}", String::from_iter(macros)),
        },
        Piece { name: "_variables.yml".into(), text: variables.collect() },
    ];
    for ((label, table, note), number) in answer.iter().filter_map(table_in).zip(1_u32..) {
        let name = label.map_or(format!("table-{number}"), |label| format!("table-{label}"));
        let below = if note.is_empty() {
            String::new()
        } else {
            format!("\n\\smallskip{{\\footnotesize {}\\par}}\n", latex::line(&note).trim())
        };
        let as_markdown =
            format!("{}\n\n{}\n", markdown::table(table), markdown::line(&note, " ").trim());
        pieces.push(Piece { name: format!("{name}.tex"), text: latex::table(table) + &below });
        pieces.push(Piece { name: format!("{name}.md"), text: for_quarto(&as_markdown) });
    }
    pieces
}

/// Its label, and what has to stand below it: its notes, and the labels of its run.
fn table_in(block: &Block) -> Option<(Option<&str>, &Table, Line)> {
    let (anchor, inner) = match block {
        Block::Table(table) => return Some((None, table, Line::new())),
        Block::Group(_, anchor, inner) => (anchor.as_deref(), inner),
        _ => return None,
    };
    let note = inner.iter().rev().flat_map(|block| match block {
        Block::Note(note) => note.clone(),
        Block::Paragraph(title) => {
            title.iter().filter(|it| matches!(it, Inline::Warning(_))).cloned().collect()
        }
        _ => Line::new(),
    });
    let label = anchor.and_then(|anchor| anchor.strip_prefix("label-"));
    Some((label, inner.iter().find_map(table_in)?.1, note.collect()))
}
