//! Numbers and tables for LaTeX. They need no package but `booktabs`.

use super::flat;
use crate::doc::{Align, Inline, Table};

pub fn escape(text: &str) -> String {
    let characters = Vec::from_iter(flat(text).chars());
    let escaped = characters.iter().enumerate().map(|(at, &character)| match character {
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        '{' | '}' | '$' | '&' | '#' | '_' | '%' => format!("\\{character}"),
        '-' if characters.get(at + 1).is_some_and(char::is_ascii_digit)
            && (at == 0 || " (".contains(characters[at - 1])) =>
        {
            r"\ensuremath{-}".into()
        }
        // These would be taken for an option of the row above, or join the next character.
        '[' | ']' | '*' | '-' | '`' | '"' => format!("{{{character}}}"),
        _ => character.to_string(),
    });
    escaped.collect()
}

pub fn line(inlines: &[Inline]) -> String {
    let written = inlines.iter().map(|inline| match inline {
        Inline::Text(text)
        | Inline::Quiet(text)
        | Inline::Jump(_, text)
        | Inline::Claim(_, text)
        | Inline::Trace(_, text) => escape(text),
        Inline::Code(text) => format!(r"\texttt{{{}}}", escape(text)),
        Inline::Break => " ".into(),
        Inline::Emphasis(inner) => format!(r"\emph{{{}}}", line(inner)),
        Inline::Strong(inner) => format!(r"\textbf{{{}}}", line(inner)),
        Inline::Link(_, inner) => line(inner),
        Inline::Literal(text) => format!("{} (literal)", escape(text)),
        Inline::Warning(text) => format!(" ({})", escape(text)),
        Inline::Math(formula) => format!("${}$", formula.tex),
        Inline::Footnote(_) | Inline::Anchor(_) => String::new(),
    });
    written.collect()
}

pub fn table(table: &Table) -> String {
    let aligns = table.head.iter().map(|(_, align)| match align {
        Align::Left => 'l',
        Align::Centre => 'c',
        Align::Right => 'r',
    });
    let row = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
    // A head of several lines has a row for each.
    let head = Vec::from_iter(
        table
            .head
            .iter()
            .map(|(text, _)| Vec::from_iter(text.split(|it| matches!(it, Inline::Break)))),
    );
    let head = (0..head.iter().map(Vec::len).max().unwrap_or(0)).map(|at| {
        row(head.iter().map(|lines| lines.get(at).map_or(String::new(), |it| line(it))).collect())
    });
    let body = table.rows.iter().enumerate().map(|(at, cells)| {
        let rule = if at + table.foot == table.rows.len() { "\\midrule\n" } else { "" };
        rule.to_owned() + &row(cells.iter().map(|it| line(it)).collect())
    });
    let (aligns, head, body) =
        (String::from_iter(aligns), String::from_iter(head), String::from_iter(body));
    format!(
        "\\begin{{tabular}}{{{aligns}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )
}
