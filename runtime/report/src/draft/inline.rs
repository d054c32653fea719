//! What stands within a block: text, citations, code, links and comments.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag};

use super::mask::{MAX_CITATION, Piece};
use super::reader::{Exhibits, Reader};
use super::syntax::{Citation, parse};
use super::tokens::CITATION;
use crate::doc::{Inline, Line, text};
use crate::words::clip;

pub fn is_inline(event: &Event) -> bool {
    match event {
        Event::Start(tag) => {
            matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
        }
        Event::End(_) | Event::Rule => false,
        _ => true,
    }
}

fn inner(citation: &str) -> &str {
    &citation[2..citation.len() - 2]
}

fn is_safe(address: &str) -> bool {
    let lower = address.to_ascii_lowercase();
    let scheme = lower.split(['/', '?', '#']).next().is_some_and(|first| first.contains(':'));
    let relative = !scheme && !address.trim_start().starts_with("//");
    !address.contains(|c: char| c.is_control() || c == '\\')
        && (relative || ["http://", "https://", "mailto:"].iter().any(|it| lower.starts_with(it)))
}

impl Reader<'_, '_, '_> {
    /// Tables and charts may be cited only where there are `exhibits` to take them.
    pub fn inlines(&mut self, mut exhibits: Option<&mut Exhibits>) -> Line {
        let mut line = Line::new();
        while let Some((event, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            let is_html = matches!(event, Event::Html(_) | Event::InlineHtml(_));
            match event {
                Event::Text(parsed) | Event::Html(parsed) | Event::InlineHtml(parsed) => {
                    for (piece, at) in self.masked.pieces(&parsed, &range) {
                        match piece {
                            Piece::Text(raw) if is_html => self.html(raw, at, &mut line),
                            Piece::Text(words) => self.words(words, at, &mut line),
                            Piece::Citation(_) if self.comment.is_some() => {}
                            Piece::Citation(it) => self.cite(it, at, &mut line, &mut exhibits),
                        }
                    }
                }
                Event::Code(code) => line.push(Inline::Code(self.code(&code, &range))),
                Event::Start(tag) => line.push(self.span(tag, range.start)),
                Event::InlineMath(tex) => self.formula(&tex, &range, &mut line, None),
                Event::DisplayMath(tex) => {
                    self.formula(&tex, &range, &mut line, exhibits.as_deref_mut())
                }
                Event::FootnoteReference(name) => {
                    self.see(" ", range.start);
                    line.push(Inline::Footnote(self.marks.insert_full(name.to_lowercase()).0 + 1));
                }
                Event::HardBreak => {
                    self.see(" ", range.start);
                    line.push(Inline::Break);
                }
                _ => self.words(" ", range.start, &mut line),
            }
        }
        line
    }

    pub fn see(&mut self, words: &str, at: usize) {
        self.seen.extend(words.char_indices().map(|(offset, c)| (c, at + offset)));
    }

    fn words(&mut self, words: &str, at: usize, line: &mut Line) {
        if let Some(offset) = words.find("{{") {
            let problem = format!(
                "this `{{{{` has no `}}}}` within its paragraph and {MAX_CITATION} bytes, or has a \
                 backtick before it"
            );
            self.draft.refuse(at + offset, problem);
        }
        self.see(words, at);
        line.extend((!words.is_empty()).then(|| text(words)));
    }

    /// Comments are dropped, and the rest is shown as text.
    fn html(&mut self, mut raw: &str, mut at: usize, line: &mut Line) {
        loop {
            let mark = if self.comment.is_some() { "-->" } else { "<!--" };
            let found = raw.find(mark);
            if self.comment.is_none() {
                self.words(&raw[..found.unwrap_or(raw.len())], at, line);
            }
            let Some(found) = found else { return };
            self.comment = if self.comment.is_none() { Some(at + found) } else { None };
            (raw, at) = (&raw[found + mark.len()..], at + found + mark.len());
        }
    }

    /// Code is shown as it is typed. Only a literal is understood there.
    pub fn code(&mut self, parsed: &str, range: &Range<usize>) -> String {
        let mut code = String::new();
        for (piece, at) in self.masked.pieces(parsed, range) {
            if let Piece::Citation(citation) = piece
                && let Ok(Citation::Literal(literal)) = parse(inner(citation))
            {
                self.seen.push((CITATION, at));
                code += &literal;
                self.draft.ledger.literals.push(literal);
            } else {
                let (Piece::Text(typed) | Piece::Citation(typed)) = piece;
                self.see(typed, at);
                code += typed;
            }
        }
        code
    }

    fn span(&mut self, tag: Tag, at: usize) -> Inline {
        let (seen, claims) = (self.seen.len(), self.draft.ledger.claims.len());
        let within = self.inlines(None);
        self.events.next();
        match tag {
            Tag::Strong => Inline::Strong(within),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
                self.seen.truncate(seen);
                Inline::Link(format!("mailto:{dest_url}"), within)
            }
            Tag::Link { dest_url, .. } => {
                if !is_safe(&dest_url) {
                    self.draft.refuse(at, "a link must be http, https, mailto or relative");
                }
                if self.draft.ledger.claims.len() > claims {
                    self.draft
                        .refuse(at, "a cited figure leads to its run, so it cannot be a link");
                }
                Inline::Link(dest_url.into_string(), within)
            }
            Tag::Image { .. } => {
                let problem = "this image has no run behind it; cite one that a run wrote, as in \
                    {{ image VARIANT/plot.svg }}";
                self.draft.refuse(at, problem);
                Inline::Break
            }
            _ => Inline::Emphasis(within),
        }
    }

    pub fn cite(
        &mut self,
        raw: &str,
        at: usize,
        line: &mut Line,
        exhibits: &mut Option<&mut Exhibits>,
    ) {
        if self.draft.has_given_up() {
            return;
        }
        let citation = parse(inner(raw));
        let is_words = matches!(citation, Ok(Citation::Exhibit(_) | Citation::Ref(_)));
        self.seen.push((if is_words { ' ' } else { CITATION }, at));
        let (written, before) =
            (Vec::from_iter(inner(raw).split_whitespace()).join(" "), line.len());
        let is_a_number = matches!(citation, Ok(Citation::Figure(..) | Citation::Sum(..)));
        let resolved = citation.and_then(|citation| {
            match citation {
                Citation::Literal(literal) => {
                    line.push(Inline::Literal(literal.clone()));
                    self.draft.ledger.literals.push(literal);
                }
                Citation::Figure(reference, format) => {
                    let claim = self.draft.figure(&reference, format)?;
                    self.draft.shares.extend(claim.may_be_a_share().then_some(at));
                    line.extend(self.draft.ledger.claim(claim));
                }
                Citation::Sum(sum, format) => {
                    line.extend(self.draft.worked_out(&sum, &format, (&written, at))?)
                }
                Citation::Ref(label) => line.push(self.draft.reference_to(&label)?),
                Citation::Exhibit(exhibit) => {
                    let exhibits =
                        exhibits.as_mut().ok_or("a table or a chart needs a line of its own")?;
                    exhibits.push((line.len(), self.draft.exhibit(&exhibit, at)?));
                }
            }
            Ok(())
        });
        self.draft.ledger.numbers.extend(is_a_number.then(|| (written, line[before..].to_vec())));
        if let Err(problem) = resolved {
            let words: Vec<_> = raw.split_whitespace().collect();
            self.draft.refuse(at, format!("{}: {problem}", clip(&words.join(" "), 60)));
        }
    }
}
