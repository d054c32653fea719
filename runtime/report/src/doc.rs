//! The report as a tree, from which each form is written. Every string in it is plain text, so
//! escaping is the job of the writers alone.

pub type Line = Vec<Inline>;

#[derive(Clone)]
pub enum Inline {
    Text(String),
    Code(String),
    /// Secondary text.
    Quiet(String),
    Break,
    Emphasis(Line),
    Strong(Line),
    Link(String, Line),
    /// A link to an anchor of the page. Markdown gets only the text.
    Jump(String, String),
    /// What leads to the entry of this number among the traces.
    Claim(usize, String),
    /// That entry, which leads back.
    Trace(usize, String),
    Literal(String),
    /// A label that the reader must not miss.
    Warning(String),
    Math(Formula),
    /// The mark of the footnote of this number.
    Footnote(usize),
    /// Where that entry among the traces leads back to, for a claim with no text of its own.
    Anchor(usize),
}

#[derive(Clone)]
pub struct Formula {
    /// With only the commands that the converter knows.
    pub tex: String,
    /// The converter's MathML.
    pub markup: String,
}

pub enum Block {
    Heading(u8, Line),
    Paragraph(Line),
    /// The text of an item in a tight list.
    Bare(Line),
    /// A caption or an aside.
    Note(Line),
    List(Option<u64>, Vec<Vec<Block>>),
    Quote(Vec<Block>),
    Code(String),
    Diff(String),
    Rule,
    /// A formula on a line of its own, and what stands beside it.
    Equation(Formula, Line),
    Footnotes(Vec<Vec<Block>>),
    Table(Table),
    /// Terms, each with its entries.
    Facts(Vec<(String, Vec<Line>)>),
    /// The timeline's steps, each with its class.
    Steps(Vec<(&'static str, Line)>),
    Picture(Picture),
    /// Blocks that are styled as one: a class, and perhaps an anchor.
    Group(&'static str, Option<String>, Vec<Block>),
    /// Closed on a screen until the reader opens it.
    Fold(String, Vec<Block>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

pub struct Table {
    pub head: Vec<(Line, Align)>,
    pub rows: Vec<Vec<Line>>,
    /// So many last rows are set apart.
    pub foot: usize,
}

pub struct Picture {
    /// Beside the Markdown.
    pub file: String,
    pub description: String,
    /// Markup that this crate made, for the HTML.
    pub markup: String,
}

pub fn text(text: impl Into<String>) -> Inline {
    Inline::Text(text.into())
}

pub fn code(text: impl ToString) -> Inline {
    Inline::Code(text.to_string())
}

pub fn quiet(text: impl Into<String>) -> Inline {
    Inline::Quiet(text.into())
}

pub fn strong(words: impl Into<String>) -> Inline {
    Inline::Strong(vec![text(words)])
}

pub fn line(words: impl Into<String>) -> Line {
    vec![text(words)]
}

pub fn paragraph(words: impl Into<String>) -> Block {
    Block::Paragraph(line(words))
}

pub fn heading(level: u8, words: impl Into<String>) -> Block {
    Block::Heading(level, line(words))
}

pub fn bullets(items: impl IntoIterator<Item = Line>) -> Block {
    Block::List(None, items.into_iter().map(|item| vec![Block::Bare(item)]).collect())
}

pub fn table(head: &[(&str, Align)], rows: impl IntoIterator<Item = Vec<Line>>) -> Block {
    let head = head.iter().map(|&(name, align)| (line(name), align)).collect();
    Block::Table(Table { head, rows: rows.into_iter().collect(), foot: 0 })
}

pub fn warnings(labels: impl IntoIterator<Item = String>) -> impl Iterator<Item = Inline> {
    labels.into_iter().map(Inline::Warning)
}
