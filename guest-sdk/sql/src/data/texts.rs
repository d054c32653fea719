//! A column of text. Rows name their entries, so a filter or a join copies no text.

use std::rc::Rc;

use dda_guest::numbering::in_fours;

#[derive(Clone, Debug)]
pub struct Texts {
    entries: Rc<Entries>,
    pub codes: Rc<Vec<u32>>,
}

#[derive(Clone, Debug)]
struct Entries {
    text: String,
    /// Where each begins, and then where the last ends.
    offsets: Vec<u32>,
}

impl Default for Texts {
    fn default() -> Self {
        Self::new(String::new(), vec![0], Vec::new())
    }
}

impl Texts {
    pub fn new(text: String, offsets: Vec<u32>, codes: Vec<u32>) -> Self {
        Self { entries: Rc::new(Entries { text, offsets }), codes: Rc::new(codes) }
    }

    pub fn with_codes(&self, codes: Vec<u32>) -> Self {
        Self { entries: self.entries.clone(), codes: Rc::new(codes) }
    }

    pub fn bytes(&self) -> usize {
        self.entries.text.len() + 4 * (self.entries.offsets.len() + self.codes.len())
    }

    pub fn entry_count(&self) -> usize {
        self.entries.offsets.len() - 1
    }

    /// A row for each entry, if they are fewer than the rows. Work on those is then done once.
    pub fn entries_if_fewer(&self) -> Option<Self> {
        let count = self.entry_count();
        (count < self.codes.len()).then(|| self.with_codes((0..count as u32).collect()))
    }

    #[inline]
    pub fn get(&self, row: usize) -> &str {
        let (Entries { text, offsets }, code) = (&*self.entries, self.codes[row] as usize);
        &text[offsets[code] as usize..offsets[code + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.codes.len()).map(|row| self.get(row))
    }

    /// For each row, and once for each entry if those are fewer.
    #[inline]
    pub fn test(&self, holds: impl Fn(&str) -> bool) -> Vec<bool> {
        let Some(entries) = self.entries_if_fewer() else {
            return self.iter().map(holds).collect();
        };
        let of_entries = Vec::from_iter(entries.iter().map(holds));
        in_fours(&self.codes, |code| of_entries[code as usize])
    }

    pub fn push(&mut self, text: &str) {
        let code = self.entry_count() as u32;
        Rc::make_mut(&mut self.codes).push(code);
        let entries = Rc::make_mut(&mut self.entries);
        entries.text.push_str(text);
        entries.offsets.push(entries.text.len() as u32);
    }

    /// Copies the entries or the rows, whichever are fewer, so that `more` can be let go.
    pub fn extend(&mut self, more: &Self) {
        if more.entry_count() > more.codes.len() {
            return more.iter().for_each(|text| self.push(text));
        }
        let first = self.entry_count() as u32;
        Rc::make_mut(&mut self.codes).extend(more.codes.iter().map(|code| first + code));
        let entries = Rc::make_mut(&mut self.entries);
        let start = entries.text.len() as u32;
        entries.text.push_str(&more.entries.text);
        entries.offsets.extend(more.entries.offsets[1..].iter().map(|end| start + end));
    }
}
