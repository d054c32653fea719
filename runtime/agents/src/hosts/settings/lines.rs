//! Editing a list in block-style YAML a line at a time, since writing a parsed file out again would
//! lose its comments. The caller parses the result to see that it means what was intended.

use std::ops::Range;

pub struct Lines(Vec<String>);

fn is_content(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && !line.starts_with('#') && line != "---" && line != "..."
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_item(line: &str) -> bool {
    line.split_whitespace().next() == Some("-")
}

/// Where the value begins, if this is the line of `key`.
fn value_start(line: &str, key: &str) -> Option<usize> {
    let (name, _) = line.split_once(':')?;
    (name.trim().trim_matches(['"', '\'']) == key).then_some(name.len() + 1)
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.lines().map(Into::into).collect())
    }

    pub fn text(&self) -> String {
        self.0.iter().flat_map(|line| [line, "\n"]).collect()
    }

    fn content(&self, block: Range<usize>) -> impl Iterator<Item = usize> {
        block.filter(|at| is_content(&self.0[*at]))
    }

    /// Just after the last line of `block` that is no comment.
    fn end(&self, block: Range<usize>) -> usize {
        self.content(block.clone()).last().map_or(block.end, |last| last + 1)
    }

    /// Takes away a value such as `{}`, so that a block can stand in its place.
    fn clear(&mut self, at: usize, start: usize) {
        let line = &mut self.0[at];
        let value = line[start..].split('#').next().unwrap_or_default().trim_end();
        if ["{}", "[]", "~", "null"].contains(&value.replace(' ', "").as_str()) {
            line.replace_range(start..start + value.len(), "");
        }
    }

    /// The lines below the key at the end of `path`, which is added if need be, and their indent.
    fn open(&mut self, path: &[&str]) -> (Range<usize>, usize) {
        let (mut block, mut usual) = (0..self.0.len(), 0);
        let first = self.content(block.clone()).next();
        if let Some(first) = first {
            self.clear(first, 0);
        }
        let depth_of = |lines: &Self, block: &Range<usize>, usual| {
            lines.content(block.clone()).next().map_or(usual, |at| indent(&lines.0[at]))
        };
        for key in path {
            let depth = depth_of(self, &block, usual);
            let siblings = self.content(block.clone()).filter(|at| indent(&self.0[*at]) == depth);
            let found = siblings.filter_map(|at| Some((at, value_start(&self.0[at], key)?))).last();
            block = if let Some((at, start)) = found {
                self.clear(at, start);
                // A list may be indented no further than its key.
                let is_below = |line: &str| indent(line) + usize::from(is_item(line)) > depth;
                let below = self.content(at + 1..block.end).take_while(|at| is_below(&self.0[*at]));
                at + 1..below.last().unwrap_or(at) + 1
            } else {
                let at = self.end(block);
                self.0.insert(at, format!("{:depth$}{key}:", ""));
                at + 1..at + 1
            };
            usual = depth + 2;
        }
        let depth = depth_of(self, &block, usual);
        (block, depth)
    }

    /// In the list at `path`, removes the items whose numbers are `stale`, and adds `item`.
    pub fn put(&mut self, path: &[&str], stale: &[usize], item: &str) {
        let (block, depth) = self.open(path);
        let (mut begun, mut doomed) = (0, Vec::new());
        for at in self.content(block.clone()) {
            begun += usize::from(indent(&self.0[at]) == depth && is_item(&self.0[at]));
            if stale.iter().any(|number| number + 1 == begun) {
                doomed.push(at);
            }
        }
        let end = self.end(block);
        self.0.splice(end..end, item.lines().map(|line| format!("{:depth$}{line}", "")));
        for at in doomed.into_iter().rev() {
            self.0.remove(at);
        }
    }
}
