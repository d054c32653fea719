//! The files that a statement of DuckDB or SQLite names.

use crate::effects::options::among;
use crate::effects::walker::Walker;

impl Walker {
    pub fn sql(&mut self, statements: &str) {
        let lines = statements.lines().filter(|line| !line.trim_start().starts_with("--"));
        let text = lines.collect::<Vec<_>>().join("\n");
        let mut previous = String::new();
        for (index, part) in text.split(['\'', '"']).enumerate() {
            let is_quoted = index % 2 == 1;
            let words =
                part.split(|c: char| !is_quoted && (c.is_whitespace() || "();,".contains(c)));
            for word in words.filter(|word| !word.is_empty()) {
                let may_be_file = word.contains(['.', '/']) && word != "/";
                if may_be_file && among(&previous, "to into .output .once") {
                    self.write(word);
                } else if may_be_file && !among(&previous, "= <> != like select") {
                    self.open(word);
                }
                previous = word.to_lowercase();
            }
        }
    }
}
