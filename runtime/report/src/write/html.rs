//! One file, with no script, that can load nothing.

use base64ct::{Base64, Encoding};
use dda_core::Digest;

use super::flat;
use crate::chart;
use crate::doc::{Align, Block, Inline, Table};

/// For text and for quoted attributes, in HTML and in SVG.
pub fn escape(text: &str) -> String {
    flat(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// A style sheet as it is shipped, whatever line ends the checkout gave it.
pub fn minified(css: &str) -> String {
    css.lines().map(str::trim).collect()
}

pub fn page(title: &str, body: &[Block], renderer: u32) -> String {
    let of_a_paper = if renderer > 2 { include_str!("paper.css") } else { "" };
    let style = [include_str!("page.css"), chart::STYLE, of_a_paper].map(minified).concat();
    let hash = Base64::encode_string(Digest::of(style.as_bytes()).as_bytes());
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{style}</style>
</head>
<body>
<main>
{}</main>
</body>
</html>
"#,
        escape(title),
        blocks(body)
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect()
}

fn blocks(all: &[Block]) -> String {
    each(all, |one| block(one) + "\n")
}

fn block(block: &Block) -> String {
    let items = |items: &[Vec<Block>]| each(items, |item| format!("<li>{}</li>", blocks(item)));
    match block {
        Block::Heading(level, text) => format!("<h{level}>{}</h{level}>", line(text)),
        Block::Paragraph(text) => format!("<p>{}</p>", line(text)),
        Block::Bare(text) => line(text),
        Block::Note(text) => format!(r#"<p class="note">{}</p>"#, line(text)),
        Block::List(None, list) => format!("<ul>{}</ul>", items(list)),
        Block::List(Some(start), list) => format!(r#"<ol start="{start}">{}</ol>"#, items(list)),
        Block::Quote(inner) => format!("<blockquote>{}</blockquote>", blocks(inner)),
        Block::Code(code) => {
            format!("<pre><code>{}</code></pre>", each(code.lines(), |row| escape(row) + "\n"))
        }
        Block::Diff(diff) => format!(r#"<pre class="diff">{}</pre>"#, each(diff.lines(), change)),
        Block::Rule => "<hr>".into(),
        Block::Equation(formula, beside) => {
            format!(
                r#"<div class="equation">{}<span>{}</span></div>"#,
                formula.markup,
                line(beside)
            )
        }
        Block::Footnotes(notes) => {
            let notes = each((1..).zip(notes), |(number, note): (u32, _)| {
                format!(
                    r##"<li id="note-{number}">{}<a class="back" href="#mark-{number}">↑ Back</a></li>"##,
                    blocks(note)
                )
            });
            format!(r#"<ol class="footnotes">{notes}</ol>"#)
        }
        Block::Table(inner) => table(inner),
        Block::Facts(facts) => {
            let facts = each(facts, |(term, entries)| {
                let entries = each(entries, |entry| format!("<dd>{}</dd>", line(entry)));
                format!("<div><dt>{}</dt>{entries}</div>\n", escape(term))
            });
            format!("<dl>{facts}</dl>")
        }
        Block::Steps(steps) => {
            let steps =
                each(steps, |(class, text)| format!("<li class=\"{class}\">{}</li>\n", line(text)));
            format!(r#"<ol class="steps">{steps}</ol>"#)
        }
        Block::Picture(picture) => picture.markup.clone(),
        Block::Group(class, anchor, inner) => {
            let id = each(anchor, |anchor| format!(r#" id="{}""#, escape(anchor)));
            let element = match *class {
                "masthead" => "header",
                "contents" => "nav",
                "record" => "footer",
                "exhibit" => "figure",
                "part" | "answer" => "section",
                _ => "div",
            };
            format!("<{element} class=\"{class}\"{id}>\n{}</{element}>", blocks(inner))
        }
        Block::Fold(summary, inner) => {
            format!("<details><summary>{}</summary>\n{}</details>", escape(summary), blocks(inner))
        }
    }
}

fn change(row: &str) -> String {
    let element = match row.chars().next() {
        Some('+') => "ins",
        Some('-') => "del",
        Some('@') => "small",
        _ => "span",
    };
    format!("<{element}>{}\n</{element}>", escape(row))
}

fn table(table: &Table) -> String {
    let cell = |element: &str, text: &[Inline], align: Align| {
        let class = match align {
            Align::Left => "",
            Align::Centre => r#" class="c""#,
            Align::Right => r#" class="r""#,
        };
        format!("<{element}{class}>{}</{element}>", line(text))
    };
    let head = each(&table.head, |(text, align)| cell("th", text, *align));
    let rows = each(table.rows.iter().enumerate(), |(at, row)| {
        let cells =
            each(row.iter().zip(&table.head), |(text, (_, align))| cell("td", text, *align));
        let apart = if at + table.foot == table.rows.len() { "</tbody><tbody>" } else { "" };
        format!("{apart}<tr>{cells}</tr>\n")
    });
    format!(
        "<div class=\"scroll\"><table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table></div>"
    )
}

fn line(line: &[Inline]) -> String {
    each(line, inline)
}

fn inline(inline: &Inline) -> String {
    match inline {
        Inline::Text(text) => escape(text),
        Inline::Code(text) => format!("<code>{}</code>", escape(text)),
        Inline::Quiet(text) => format!("<small>{}</small>", escape(text)),
        Inline::Break => "<br>".into(),
        Inline::Math(formula) => formula.markup.clone(),
        Inline::Footnote(number) => {
            format!(r##"<sup><a id="mark-{number}" href="#note-{number}">{number}</a></sup>"##)
        }
        Inline::Anchor(number) => format!(r#"<span id="claim-{number}"></span>"#),
        Inline::Emphasis(inner) => format!("<em>{}</em>", line(inner)),
        Inline::Strong(inner) => format!("<strong>{}</strong>", line(inner)),
        Inline::Link(to, inner) => format!(r#"<a href="{}">{}</a>"#, escape(to), line(inner)),
        Inline::Jump(to, text) => format!(r##"<a href="#{}">{}</a>"##, escape(to), escape(text)),
        Inline::Claim(number, text) => format!(
            r##"<a class="claim" id="claim-{number}" href="#trace-{number}" title="See the run, code and data behind this">{}</a>"##,
            escape(text)
        ),
        Inline::Trace(number, text) => format!(
            r##"<strong class="trace" id="trace-{number}">{}</strong> <a class="back" href="#claim-{number}">↑ Back</a>"##,
            escape(text)
        ),
        Inline::Literal(text) => format!(
            r#"{} <span class="tag" title="Typed by the analyst. It comes from no run.">literal</span>"#,
            escape(text)
        ),
        Inline::Warning(text) => format!(r#" <span class="tag">{}</span>"#, escape(text)),
    }
}
