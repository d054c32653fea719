//! The journal: one JSON object a line.
//!
//! ```text
//! {"seq":1,"prev":"<SHA-256 of the line before>","at":"<UTC>","kind":"…",…,"sum":"<SHA-256>"}
//! ```
//!
//! `prev` covers the line before, without its line feed. `sum` covers this line up to the comma
//! before `"sum"`, so the last line is protected too, even where no other copy is at hand.

use std::collections::HashSet;
use std::sync::Arc;

use dda_core::{Digest, Hasher};
use rayon::prelude::*;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The version of everything that dda stores, named in the first line.
pub const FORMAT: u32 = 2;
/// Fewer lines are not worth another thread.
const LINES_A_THREAD: usize = 512;
const SUM_KEY: &str = ",\"sum\":\"";
const SEAL_LENGTH: usize = SUM_KEY.len() + 64 + "\"}".len();

/// One event, sealed and chained to the line before it.
#[derive(Debug, Deserialize)]
pub struct Line {
    /// Its number in the journal.
    pub seq: u64,
    prev: Digest,
    /// When it happened, by the writer's clock.
    pub at: String,
    /// Which event it holds.
    pub kind: String,
    /// The committed objects that this event brought.
    #[serde(default)]
    pub objects: Vec<Digest>,
    /// The event first happened in another clone.
    #[serde(default)]
    pub joined: bool,
    #[serde(skip)]
    text: String,
    #[serde(skip, default = "zero")]
    digest: Digest,
}

fn zero() -> Digest {
    Digest::ZERO
}

impl Line {
    /// Reads one line and checks its seal, or says what is wrong with it.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let body = &bytes[..bytes.len().saturating_sub(SEAL_LENGTH)];
        let mut hasher = Hasher::default();
        hasher.update(body);
        if bytes[body.len()..] != *seal(hasher.clone().finish()).as_bytes() {
            return Err("does not match its own checksum".into());
        }
        hasher.update(&bytes[body.len()..]);
        let text = String::from_utf8(bytes.to_vec()).map_err(|_| "is not UTF-8")?;
        let line =
            serde_json::from_str(&text).map_err(|error| format!("is not an event: {error}"))?;
        Ok(Self { digest: hasher.finish(), text, ..line })
    }

    /// What the next line names this one by.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Reads the event that it holds as a `T`.
    pub fn event<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.text)
    }

    /// What happened and when, without the line's place in a chain.
    fn content(&self) -> Map<String, Value> {
        let mut content: Map<String, Value> = self.event().unwrap_or_default();
        content.retain(|key, _| !matches!(key.as_str(), "seq" | "prev" | "sum" | "joined"));
        content
    }
}

fn seal(sum: Digest) -> String {
    format!("{SUM_KEY}{sum}\"}}")
}

/// The first event.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "init")]
pub struct Init {
    /// The version of the journal's format.
    pub format: u32,
    /// The analysis's id.
    pub analysis: String,
    /// The id of the earlier analysis that this one carries on from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
}

/// An id names a ref and a folder, so nothing else may pass for one.
pub fn is_analysis_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Lines whose chain holds.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    lines: Vec<Arc<Line>>,
}

/// A journal as it was found in a file.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    /// Its whole lines.
    pub journal: Journal,
    /// A crash left part of a line at the end.
    pub torn: bool,
}

impl Journal {
    /// Checks every line, except those at the start that `known` already holds.
    pub fn parse(bytes: &[u8], known: &Self) -> Result<Parsed, String> {
        Self::parse_after(0, bytes, known)
    }

    /// The same, for `bytes` that follow the first `kept` lines of `known`.
    pub fn parse_after(kept: usize, bytes: &[u8], known: &Self) -> Result<Parsed, String> {
        let (mut texts, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', bytes) {
            texts.push(&bytes[start..end]);
            start = end + 1;
        }
        let parse = |(index, text): (usize, &[u8])| {
            let known = known.lines.get(kept + index).filter(|line| line.text.as_bytes() == text);
            known.cloned().map_or_else(|| Line::parse(text).map(Arc::new), Ok)
        };
        let lines: Vec<_> =
            texts.into_par_iter().with_min_len(LINES_A_THREAD).enumerate().map(parse).collect();

        let mut journal = Self { lines: known.lines.iter().take(kept).cloned().collect() };
        let at_line = |index: usize, problem: &str| format!("line {} {problem}", index + 1);
        for (index, line) in (kept..).zip(lines) {
            let line = line.map_err(|problem| at_line(index, &problem))?;
            if line.seq != index as u64 || line.prev != journal.head() {
                return Err(at_line(index, "does not follow from the line before it"));
            }
            journal.lines.push(line);
            if index == 0 && journal.id().is_none() {
                return Err(at_line(index, "does not begin an analysis"));
            }
        }
        // A crash can cut a line short. It cannot put something else where a line feed was.
        match bytes[start..].split_last() {
            Some((_, rest)) if Line::parse(rest).is_ok() => {
                Err(at_line(journal.lines.len(), "has a stray byte at its end"))
            }
            rest => Ok(Parsed { journal, torn: rest.is_some() }),
        }
    }

    /// Its first and last lines, which are all that it takes to append.
    pub fn ends(&self) -> Option<[String; 2]> {
        Some([self.lines.first()?, self.lines.last()?].map(|line| line.text.clone()))
    }

    /// An abridged journal, from the [`ends`](Self::ends) of one whose chain was checked.
    pub fn between(ends: &[String; 2]) -> Option<Self> {
        let lines = ends.iter().map(|text| Line::parse(text.as_bytes()).ok().map(Arc::new));
        Some(Self { lines: lines.collect::<Option<_>>()? })
    }

    /// Whether no line is left out.
    pub fn is_whole(&self) -> bool {
        self.next_seq() == self.lines.len() as u64
    }

    fn next_seq(&self) -> u64 {
        self.lines.last().map_or(0, |last| last.seq + 1)
    }

    /// Oldest first.
    pub fn lines(&self) -> &[Arc<Line>] {
        &self.lines
    }

    /// The digest of the last line, which stands for all of them.
    pub fn head(&self) -> Digest {
        self.lines.last().map_or(Digest::ZERO, |line| line.digest)
    }

    /// The line that was the last when `head` was the head.
    pub fn seq_of(&self, head: Digest) -> Option<u64> {
        self.seq_before(self.lines.len() as u64, head)
    }

    /// The same, for a head that the line `seq` names, which is seldom far before it.
    pub(crate) fn seq_before(&self, seq: u64, head: Digest) -> Option<u64> {
        self.lines[..seq as usize].iter().rfind(|line| line.digest == head).map(|line| line.seq)
    }

    /// The journal as it was when `head` was the head.
    pub fn up_to(&self, head: Digest) -> Option<Self> {
        Some(Self { lines: self.lines[..=self.seq_of(head)? as usize].into() })
    }

    /// As it is stored in a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.bytes(..)
    }

    /// `None` unless the first line is a readable `init`.
    pub fn init(&self) -> Option<Init> {
        self.lines.first().filter(|line| line.kind == "init")?.event().ok()
    }

    /// The analysis's id; `None` if there are no lines.
    pub fn id(&self) -> Option<String> {
        self.init().map(|init| init.analysis).filter(|id| is_analysis_id(id))
    }

    /// The lines in `range` as they are stored.
    pub fn bytes(
        &self,
        range: impl std::slice::SliceIndex<[Arc<Line>], Output = [Arc<Line>]>,
    ) -> Vec<u8> {
        self.lines[range]
            .iter()
            .flat_map(|line| [line.text.as_bytes(), b"\n"])
            .collect::<Vec<_>>()
            .concat()
    }

    /// The objects that the lines from `first` on name, each once.
    pub fn objects_from(&self, first: usize) -> Vec<Digest> {
        let mut seen = HashSet::new();
        self.lines[first..]
            .iter()
            .flat_map(|line| &line.objects)
            .copied()
            .filter(|digest| seen.insert(*digest))
            .collect()
    }

    /// Whether `line` would follow from one of these lines, or begin a journal.
    pub fn leads_to(&self, line: &Line) -> bool {
        let before = usize::try_from(line.seq).ok().and_then(|seq| seq.checked_sub(1));
        before.is_none_or(|before| {
            self.lines.get(before).is_some_and(|known| known.digest == line.prev)
        })
    }

    /// Adds an event, which must serialise as an object with a `kind`.
    pub fn push(&mut self, at: &str, event: &impl Serialize, objects: &[Digest]) {
        #[derive(Serialize)]
        struct Stamped<'a, E> {
            at: &'a str,
            #[serde(flatten)]
            event: E,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            objects: &'a [Digest],
        }
        self.push_content(&Stamped { at, event, objects });
    }

    fn push_content(&mut self, content: &impl Serialize) {
        #[derive(Serialize)]
        struct Chained<C> {
            seq: u64,
            prev: Digest,
            #[serde(flatten)]
            content: C,
        }
        let chained = Chained { seq: self.next_seq(), prev: self.head(), content };
        let mut text =
            serde_json::to_string(&chained).expect("an event is an object with text keys");
        text.pop();
        text += &seal(Digest::of(text.as_bytes()));
        self.lines.push(Arc::new(Line::parse(text.as_bytes()).expect("an event has a kind")));
    }

    /// How many lines the two have in common at the start.
    pub fn shared_with(&self, other: &Self) -> usize {
        // A line's digest stands for all before it.
        let mut pairs = self.lines.iter().zip(&other.lines);
        pairs.rposition(|(ours, theirs)| ours.digest == theirs.digest).map_or(0, |last| last + 1)
    }

    /// Whether nothing of `other` is lost by keeping only this: it is a prefix, or was joined in.
    pub fn covers(&self, other: &Self) -> bool {
        let shared = self.shared_with(other);
        shared == other.lines.len()
            || (self.lines[shared..].iter().any(|line| line.kind == "join")
                && self.lacks(other).is_empty())
    }

    fn lacks(&self, other: &Self) -> Vec<Map<String, Value>> {
        let shared = self.shared_with(other);
        let ours: HashSet<_> = self.lines[shared..].iter().map(|line| line.content()).collect();
        other.lines[shared..]
            .iter()
            .map(|line| line.content())
            .filter(|content| !ours.contains(content))
            .collect()
    }

    /// Appends a `join` event, then every event that only `other` has. Returns how many those are.
    pub fn join(&mut self, at: &str, other: &Self) -> usize {
        let lacking = self.lacks(other);
        let event = serde_json::json!({"kind": "join", "shared": self.shared_with(other), "head": other.head()});
        self.push(at, &event, &[]);
        let count = lacking.len();
        for mut content in lacking {
            content.insert("joined".into(), true.into());
            self.push_content(&content);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn journal_of(notes: &[&str]) -> Journal {
        let mut journal = Journal::default();
        journal.push("", &Init { format: FORMAT, analysis: "ab".repeat(16), follows: None }, &[]);
        with(&journal, notes)
    }

    fn with(journal: &Journal, notes: &[&str]) -> Journal {
        let mut journal = journal.clone();
        for note in notes {
            journal.push(
                "",
                &json!({"kind": "note", "text": note}),
                &[Digest::of(note.as_bytes())],
            );
        }
        journal
    }

    #[test]
    fn every_flipped_bit_is_rejected() {
        let journal = journal_of(&["é", "two\nlines"]);
        let bytes = journal.bytes(..);
        assert_eq!(
            Journal::parse(&bytes, &Journal::default()).unwrap().journal.head(),
            journal.head()
        );
        for bit in 0..bytes.len() * 8 {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(Journal::parse(&flipped, &Journal::default()).is_err(), "bit {bit}");
            assert!(Journal::parse(&flipped, &journal).is_err(), "bit {bit}, lines known");
        }
    }

    #[test]
    fn a_cut_anywhere_is_a_prefix_and_no_tampering() {
        let journal = journal_of(&["a", "b"]);
        let bytes = journal.bytes(..);
        for length in 1..=bytes.len() {
            let parsed = Journal::parse(&bytes[..length], &Journal::default()).unwrap();
            assert!(journal.covers(&parsed.journal));
            assert_eq!(parsed.torn, bytes[length - 1] != b'\n');
        }
    }

    #[test]
    fn a_line_cannot_be_dropped_or_moved() {
        let journal = journal_of(&["a", "b"]);
        for order in [[0, 2].as_slice(), &[0, 2, 1], &[1, 2], &[0, 1, 1]] {
            let bytes: Vec<u8> =
                order.iter().flat_map(|&index| journal.bytes(index..=index)).collect();
            assert!(Journal::parse(&bytes, &journal).is_err(), "{order:?}");
        }
    }

    #[test]
    fn a_join_covers_both_tails_and_nothing_else_does() {
        let base = journal_of(&["shared"]);
        let (ours, theirs) = (with(&base, &["a"]), with(&base, &["b", "c"]));
        assert!(!ours.covers(&theirs) && !theirs.covers(&ours));

        let mut joined = ours.clone();
        assert_eq!(joined.join("", &theirs), 2);
        assert!(joined.covers(&ours) && joined.covers(&theirs));
        assert!(!joined.covers(&with(&theirs, &["later"])));
        assert!(Journal::parse(&joined.bytes(..), &Journal::default()).is_ok());
    }
}
