//! From the blocks of the Markdown to those of the report.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::ops::Range;

use indexmap::IndexSet;
use pulldown_cmark::{Alignment, CowStr, Event, HeadingLevel, Options, Parser, Tag};

use super::inline::is_inline;
use super::mask::{DOLLAR, Masked};
use super::{Draft, Place};
use crate::doc::{Align, Block, Inline, Line, Table};

const MAX_DEPTH: usize = 32;
/// A list that starts higher is more likely a number at the start of a sentence.
const MAX_LIST_START: u64 = 99;

pub struct Reader<'t, 'a, 'r> {
    pub events: Peekable<std::vec::IntoIter<(Event<'t>, Range<usize>)>>,
    pub masked: &'t Masked<'t>,
    pub draft: &'t mut Draft<'a, 'r>,
    /// The characters of the block that is being read, each with its offset.
    pub seen: Vec<(char, usize)>,
    /// Where the comment began that is still open.
    pub comment: Option<usize>,
    /// The names of the footnotes, in the order of their first marks.
    pub marks: IndexSet<String>,
    /// Each with its offset.
    pub footnotes: BTreeMap<String, (usize, Vec<Block>)>,
    pub is_under_a_table: bool,
}

/// Tables and charts, each with its place in the paragraph that cites it.
pub type Exhibits = Vec<(usize, Block)>;

pub fn read(masked: &Masked, draft: &mut Draft) -> Vec<Block> {
    let (text, options) = match draft.is_for_papers() {
        true => (masked.without_money(), Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH),
        false => (masked.text.clone(), Options::empty()),
    };
    let parser = Parser::new_ext(&text, Options::ENABLE_TABLES | options).into_offset_iter();
    let events: Vec<_> = parser.map(|(event, range)| (with_money(event), range)).collect();
    let mut depth = 0;
    for (event, range) in &events {
        match event {
            Event::Start(_) if depth == MAX_DEPTH => {
                draft.refuse(range.start, format!("this is nested more than {MAX_DEPTH} deep"));
                return Vec::new();
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let events = events.into_iter().peekable();
    let (seen, comment, marks, footnotes, is_under_a_table) = Default::default();
    let mut reader =
        Reader { events, masked, draft, seen, comment, marks, footnotes, is_under_a_table };
    let mut blocks = reader.blocks();
    let Reader { marks, mut footnotes, .. } = reader;
    let notes =
        Vec::from_iter(marks.iter().map(|name| footnotes.remove(name).unwrap_or_default().1));
    blocks.extend((!notes.is_empty()).then_some(Block::Footnotes(notes)));
    for (name, (at, _)) in footnotes {
        draft.refuse(
            at,
            format!("no text has the mark of this footnote; put `[^{name}]` where it belongs"),
        );
    }
    if blocks.is_empty() && draft.problems.is_empty() {
        draft.refuse(0, "there is no answer here; delete the file to get a first draft");
    }
    blocks
}

fn with_money(mut event: Event) -> Event {
    if let Event::Text(text)
    | Event::Code(text)
    | Event::Html(text)
    | Event::InlineHtml(text)
    | Event::InlineMath(text)
    | Event::DisplayMath(text)
    | Event::Start(Tag::Link { dest_url: text, .. }) = &mut event
        && text.contains(DOLLAR)
    {
        *text = CowStr::from(text.replace(DOLLAR, "$"));
    }
    event
}

impl Reader<'_, '_, '_> {
    /// Up to and with the end of the enclosing block.
    fn blocks(&mut self) -> Vec<Block> {
        let mut blocks = Vec::new();
        loop {
            self.paragraph(&mut blocks, Block::Bare);
            let Some((event, range)) = self.events.next() else { return blocks };
            match event {
                Event::End(_) => return blocks,
                Event::Start(Tag::Heading { level, .. }) => {
                    // The two levels above these are the report's own.
                    let level = if level <= HeadingLevel::H2 { 3 } else { 4 };
                    blocks.push(Block::Heading(level, self.leaf(true)));
                }
                Event::Start(Tag::BlockQuote(_)) => blocks.push(Block::Quote(self.blocks())),
                Event::Start(Tag::CodeBlock(_)) => blocks.push(self.code_block()),
                Event::Start(Tag::List(start)) => blocks.push(self.list(start, range.start)),
                Event::Start(Tag::Table(aligns)) => blocks.push(self.table(&aligns)),
                Event::Start(Tag::FootnoteDefinition(name)) => {
                    let note = (range.start, self.blocks());
                    if self.footnotes.insert(name.to_lowercase(), note).is_some() {
                        self.draft.refuse(range.start, "another footnote has this name");
                    }
                }
                Event::Start(_) => {
                    self.paragraph(&mut blocks, Block::Paragraph);
                    self.events.next();
                }
                _ => blocks.push(Block::Rule),
            }
        }
    }

    /// Whether another child begins. If not, the parent's end has been read.
    fn enter(&mut self) -> bool {
        matches!(self.events.next(), Some((Event::Start(_), _)))
    }

    fn lint(&mut self) {
        if let Some(at) = self.comment.take() {
            self.draft.refuse(at, "this comment is never closed with `-->`");
        }
        let place = if self.is_under_a_table { Place::UnderATable } else { Place::Prose };
        if place == Place::Prose {
            self.draft.stars.clear();
        }
        // A legend may go on in the next item of a list, as which its first star is read.
        self.is_under_a_table = self.draft.lint_in(place, self.seen.drain(..));
    }

    fn paragraph(&mut self, blocks: &mut Vec<Block>, kind: fn(Line) -> Block) {
        if !self.events.peek().is_some_and(|(event, _)| is_inline(event)) {
            return;
        }
        let mut exhibits = Exhibits::new();
        let mut rest = self.inlines(Some(&mut exhibits)).into_iter();
        let has_exhibit = exhibits.iter().any(|(_, it)| matches!(it, Block::Group("exhibit", ..)));
        self.is_under_a_table |= has_exhibit;
        self.lint();
        self.is_under_a_table |= has_exhibit;
        let text = |line: Line| {
            let blank =
                |inline: &Inline| matches!(inline, Inline::Text(it) if it.trim().is_empty());
            (!line.iter().all(blank)).then(|| kind(line))
        };
        let mut taken = 0;
        for (place, exhibit) in exhibits {
            blocks.extend(text(rest.by_ref().take(place - taken).collect()));
            blocks.push(exhibit);
            taken = place;
        }
        blocks.extend(text(rest.collect()));
    }

    /// A heading or a cell.
    fn leaf(&mut self, numbered: bool) -> Line {
        let line = self.inlines(None);
        self.events.next();
        let digits = self.seen.iter().take_while(|(c, _)| c.is_ascii_digit()).count();
        if numbered && digits <= 2 && matches!(self.seen[digits..], [('.' | ')', _), (' ', _), ..])
        {
            self.seen.drain(..digits);
        }
        self.lint();
        line
    }

    fn code_block(&mut self) -> Block {
        let mut code = String::new();
        while let Some((Event::Text(text), range)) = self.events.next() {
            code += &self.code(&text, &range);
        }
        self.lint();
        Block::Code(code)
    }

    fn list(&mut self, start: Option<u64>, at: usize) -> Block {
        if let Some(start) = start.filter(|&start| start > MAX_LIST_START) {
            self.draft.refuse(at, format!("`{start}` is typed, and too high for a list's number"));
        }
        let mut items = Vec::new();
        while self.enter() {
            items.push(self.blocks());
        }
        Block::List(start, items)
    }

    fn table(&mut self, aligns: &[Alignment]) -> Block {
        let mut rows = Vec::new();
        while self.enter() {
            let mut cells = Vec::new();
            while self.enter() {
                cells.push(self.leaf(false));
            }
            rows.push(cells);
        }
        let aligns = aligns.iter().map(|align| match align {
            Alignment::Right => Align::Right,
            Alignment::Center => Align::Centre,
            Alignment::Left | Alignment::None => Align::Left,
        });
        let mut rows = rows.into_iter();
        let head = rows.next().into_iter().flatten().zip(aligns).collect();
        self.is_under_a_table = true;
        Block::Table(Table { head, rows: rows.collect(), foot: 0 })
    }
}
