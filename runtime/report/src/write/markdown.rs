//! CommonMark with tables, footnotes and formulas, and no HTML.

use super::flat;
use crate::doc::{Align, Block, Inline, Table};

pub fn page(body: &[Block]) -> String {
    blocks(body) + "\n"
}

/// Escapes what could be markup within a line, and little else, as people read this form raw too.
pub fn escape(text: &str) -> String {
    let characters: Vec<char> = flat(text).chars().collect();
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let (before, after) = (&characters[..at], characters.get(at + 1).copied());
        let in_word = before.last().is_some_and(|c| c.is_alphanumeric())
            && after.is_some_and(char::is_alphanumeric);
        let active = match character {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' => true,
            '<' | '&' => after != Some(' '),
            '_' => !in_word,
            '!' => after.is_none(),
            // Some renderers make links of bare addresses.
            ':' => after == Some('/'),
            '.' => before.ends_with(&['w'; 3]),
            _ => false,
        };
        escaped.extend(active.then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// Keeps the start of a line from opening a block.
fn guarded(row: &str) -> String {
    let row = row.trim_start();
    let rest = row.trim_start_matches(|c: char| c.is_ascii_digit());
    let (number, mut marks) = (&row[..row.len() - rest.len()], rest.chars());
    let opens = match (marks.next(), marks.next()) {
        (Some('.' | ')'), None | Some(' ' | '\t')) => !number.is_empty(),
        (Some('-' | '+'), Some(next)) if !matches!(next, ' ' | '\t' | '-') => false,
        (Some('-' | '+' | '=' | '>' | ':'), _) => number.is_empty(),
        _ => false,
    };
    format!("{number}{}{rest}", if opens { "\\" } else { "" })
}

fn blocks(all: &[Block]) -> String {
    let mut written = String::new();
    let mut after_bare = false;
    for one in all {
        let text = block(one);
        if !text.is_empty() {
            let tight = after_bare && matches!(one, Block::List(None | Some(1), _));
            written += if written.is_empty() {
                ""
            } else if tight {
                "\n"
            } else {
                "\n\n"
            };
            written += &text;
            after_bare = matches!(one, Block::Bare(_));
        }
    }
    written
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(level, text) => {
            format!("{} {}", "#".repeat(usize::from(*level)), line(text, " "))
        }
        Block::Paragraph(text) | Block::Bare(text) | Block::Note(text) => paragraph(text),
        Block::List(start, items) => rows((0..).zip(items).map(|(index, item)| {
            let marker = start.map_or("- ".into(), |start| format!("{}. ", start + index));
            hang(&marker, &blocks(item))
        })),
        Block::Quote(inner) => rows(blocks(inner).lines().map(|row| format!("> {row}"))),
        Block::Code(code) => fenced("", code),
        Block::Diff(diff) => fenced("diff", diff),
        Block::Rule => "***".into(),
        Block::Equation(formula, beside) => {
            format!("$${}$$ {}", formula.tex, line(beside, " ")).trim_end().into()
        }
        Block::Footnotes(notes) => {
            let notes = (1..).zip(notes).map(|(number, note): (u32, _)| {
                format!("[^{number}]:{}", hang("    ", &blocks(note)))
            });
            Vec::from_iter(notes).join("\n\n")
        }
        Block::Table(inner) => table(inner),
        Block::Facts(facts) => rows(facts.iter().map(|(term, entries)| {
            let entries = match entries.as_slice() {
                [entry] => format!(" {}", paragraph(entry)),
                _ => format!("\n{}", rows(entries.iter().map(|it| hang("- ", &paragraph(it))))),
            };
            hang("- ", &format!("**{}:**{entries}", escape(term)))
        })),
        Block::Steps(steps) => rows(steps.iter().map(|(_, text)| hang("- ", &paragraph(text)))),
        Block::Picture(picture) => format!("![{}]({})", escape(&picture.description), picture.file),
        Block::Group("contents" | "hint", ..) => String::new(),
        Block::Group(_, _, inner) => blocks(inner),
        Block::Fold(summary, inner) => format!("**{}**\n\n{}", escape(summary), blocks(inner)),
    }
}

fn rows(rows: impl Iterator<Item = String>) -> String {
    rows.collect::<Vec<_>>().join("\n")
}

fn hang(marker: &str, text: &str) -> String {
    let indent = " ".repeat(marker.len());
    rows(text.split('\n').enumerate().map(|(index, row)| match (index, row) {
        (0, _) => format!("{marker}{row}"),
        (_, "") => String::new(),
        _ => format!("{indent}{row}"),
    }))
}

fn paragraph(text: &[Inline]) -> String {
    line(text, "\n").trim().split('\n').map(guarded).collect::<Vec<_>>().join("\\\n")
}

fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", rows(code.lines().map(flat)))
}

pub fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule = |(_, align): &(_, Align)| match align {
        Align::Left => "---".into(),
        Align::Centre => ":-:".into(),
        Align::Right => "--:".into(),
    };
    let head = [
        row(table.head.iter().map(|(text, _)| line(text, " ")).collect()),
        row(table.head.iter().map(rule).collect()),
    ];
    let body = table.rows.iter().map(|cells| row(cells.iter().map(|it| line(it, " ")).collect()));
    rows(head.into_iter().chain(body))
}

pub fn line(inlines: &[Inline], line_break: &str) -> String {
    let written = inlines.iter().map(|inline| match inline {
        Inline::Code(text) if !text.is_empty() && !text.contains(['`', '|']) => {
            format!("`{}`", flat(text))
        }
        Inline::Text(text)
        | Inline::Code(text)
        | Inline::Quiet(text)
        | Inline::Jump(_, text)
        | Inline::Claim(_, text)
        | Inline::Trace(_, text) => escape(text),
        Inline::Break => line_break.into(),
        Inline::Math(formula) => format!("${}$", formula.tex),
        Inline::Footnote(number) => format!("[^{number}]"),
        Inline::Anchor(_) => String::new(),
        Inline::Emphasis(inner) => format!("*{}*", line(inner, line_break)),
        Inline::Strong(inner) => format!("**{}**", line(inner, line_break)),
        Inline::Link(to, inner) => format!("[{}]({})", line(inner, line_break), target(to)),
        Inline::Literal(text) => format!("{} (literal)", escape(text)),
        Inline::Warning(text) => format!(" ({})", escape(text)),
    });
    written.collect()
}

fn target(address: &str) -> String {
    let encoded = flat(address).replace('&', "&amp;");
    let encode = |c: char| match c {
        ' ' | '\t' | '(' | ')' | '<' | '>' | '"' | '`' | '|' | '\\' => format!("%{:02X}", c as u32),
        _ => c.into(),
    };
    encoded.chars().map(encode).collect()
}
