//! The text of a packet.

use dda_core::text::{count, inert};
use dda_core::{Hashed, Result};

const MAX_QUOTED_BYTES: usize = 64 << 10;
/// Past this, code and runs are only counted.
const MAX_BYTES: usize = 1 << 20;

/// Only dda's own words begin a line. Everything else stands behind a bar.
#[derive(Default)]
pub struct Page(pub String);

impl Page {
    pub fn heading(&mut self, words: &str) -> &mut Self {
        self.0 += &format!("\n## {}\n", inert(words));
        self
    }

    pub fn quote(&mut self, text: &str) -> &mut Self {
        let shown = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
        self.0.extend(shown.lines().map(|line| format!("| {}\n", inert(line))));
        if shown.len() < text.len() {
            self.0 += &format!(
                "(cut: {} more that you cannot check)\n",
                count(text.len() - shown.len(), "byte")
            );
        }
        self
    }

    pub fn file(&mut self, file: &Hashed) -> &mut Self {
        self.quote(&String::from_utf8_lossy(file.bytes()))
    }

    /// Writes each of `items` while there is room, and says how many were left out.
    pub fn each<T>(
        &mut self,
        items: Vec<T>,
        noun: &str,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let (limit, total) = (self.0.len() + MAX_BYTES / 2, items.len());
        for (done, item) in items.into_iter().enumerate() {
            if self.0.len() > limit {
                self.0 +=
                    &format!("(cut: {} more that you cannot check)\n", count(total - done, noun));
                break;
            }
            write(self, item)?;
        }
        Ok(())
    }
}
