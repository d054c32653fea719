//! A Jupyter notebook, of which only the cells' own text is ever stored.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The cells of an `.ipynb` file.
#[derive(Debug)]
pub struct Notebook {
    /// In order. Messages count all of them, from 1.
    pub cells: Vec<Cell>,
    /// Whether the file held what an earlier run of it showed.
    pub had_outputs: bool,
}

/// One cell.
#[derive(Debug)]
pub struct Cell {
    /// Whether it is run, read or neither.
    pub kind: Kind,
    /// With `\n` for each line end.
    pub text: String,
}

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Python.
    Code,
    /// Prose.
    Markdown,
    /// Left alone.
    Raw,
}

#[derive(Deserialize)]
struct Saved {
    cells: Vec<SavedCell>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct SavedCell {
    cell_type: Kind,
    source: Lines,
    #[serde(default)]
    outputs: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    Joined(String),
    Apart(Vec<String>),
}

impl Notebook {
    /// The problem quotes nothing of the file, whose outputs may hold data.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Saved { cells, metadata } = serde_json::from_str(text).map_err(|error| {
            format!("it is no whole notebook of format 4: see its line {}", error.line())
        })?;
        let named = [&metadata["kernelspec"]["language"], &metadata["language_info"]["name"]];
        let mut languages = named.into_iter().filter_map(Value::as_str);
        if let Some(other) = languages.find(|it| !it.to_lowercase().starts_with("python")) {
            return Err(format!("its kernel is {other:.40}, and dda runs notebooks in Python"));
        }
        let had_outputs = cells.iter().any(|cell| !cell.outputs.is_empty());
        let cells = cells.into_iter().map(|SavedCell { cell_type, source, .. }| {
            let text = match source {
                Lines::Joined(text) => text,
                Lines::Apart(lines) => lines.concat(),
            };
            Cell { kind: cell_type, text: text.replace("\r\n", "\n").replace('\r', "\n") }
        });
        Ok(Self { cells: cells.collect(), had_outputs })
    }

    /// Only from the very bytes that [`Notebook::stored`] gives: in others, two readers of JSON could
    /// find different code.
    pub fn of_stored(bytes: &[u8]) -> Option<Self> {
        Self::parse(str::from_utf8(bytes).ok()?).ok().filter(|it| it.stored().as_bytes() == bytes)
    }

    /// A file that Jupyter opens, with no output, attachment, count or metadata.
    pub fn stored(&self) -> String {
        let cells = self.cells.iter().map(|Cell { kind, text }| {
            let lines =
                text.split_inclusive('\n').map(|line| format!("\n   {}", Value::from(line)));
            let unrun = r#" "execution_count": null, "outputs": [],"#;
            format!(
                "\n  {{\"cell_type\": {},{} \"metadata\": {{}}, \"source\": [{}\n  ]}}",
                serde_json::json!(kind),
                if *kind == Kind::Code { unrun } else { "" },
                lines.collect::<Vec<_>>().join(",")
            )
        });
        let kernel = r#"{"display_name": "Python 3", "language": "python", "name": "python3"}"#;
        format!(
            "{{\n \"cells\": [{}\n ],\n \"metadata\": {{\"kernelspec\": {kernel}}},\n \"nbformat\": 4,\n \"nbformat_minor\": 4\n}}\n",
            cells.collect::<Vec<_>>().join(",")
        )
    }

    /// For people to read: each cell under a comment that has its number.
    pub fn as_script(&self) -> String {
        let cells = self.cells.iter().zip(1..).map(|(Cell { kind, text }, number)| {
            let mark = if *kind == Kind::Code { "" } else { "# " };
            let lines: String = text.lines().flat_map(|line| [mark, line, "\n"]).collect();
            let what = if *kind == Kind::Code { "" } else { ", text" };
            format!("# %% cell {number}{what}\n{lines}")
        });
        cells.collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = r##"{"metadata": {"widgets": "Ann"}, "nbformat": 4, "cells": [
        {"cell_type": "markdown", "source": "# Pay\r\nby arm", "attachments": {"a.png": "Ann"}},
        {"cell_type": "code", "source": ["x = 1\n", "x"], "outputs": [{"text": "Ann"}]}]}"##;

    #[test]
    fn only_the_text_of_cells_is_stored() {
        let notebook = Notebook::parse(SAVED).unwrap();
        assert!(notebook.had_outputs && !notebook.stored().contains("Ann"));
        let again = Notebook::of_stored(notebook.stored().as_bytes()).unwrap();
        assert!(!again.had_outputs);
        assert_eq!(
            again.as_script(),
            "# %% cell 1, text\n# # Pay\n# by arm\n\n# %% cell 2\nx = 1\nx\n"
        );
    }

    #[test]
    fn a_stored_file_with_anything_added_is_not_taken_for_its_cells() {
        let stored = Notebook::parse(SAVED).unwrap().stored();
        let doctored = stored.replacen("\"metadata\": {}", "\"metadata\": {\"n\": 5}", 1);
        assert!(Notebook::parse(&doctored).is_ok());
        assert!(Notebook::of_stored(doctored.as_bytes()).is_none());
    }

    #[test]
    fn another_language_and_a_cut_file_are_named() {
        let in_r = r#"{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}"#;
        assert!(Notebook::parse(in_r).unwrap_err().contains("its kernel is R"));
        assert!(Notebook::parse(&SAVED[..150]).unwrap_err().ends_with("see its line 2"));
    }
}
