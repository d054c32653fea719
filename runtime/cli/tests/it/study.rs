//! What an analyst begins with: a file of synthetic data, and a notebook.

use serde_json::{Value, json};

use crate::lab::{Lab, Said};

pub const INIT: &str = "init study --data nsw.csv --question Helped? --seen none --code";
pub const ROWS: u64 = 240;

pub fn earnings(row: u64) -> f64 {
    (row.pow(3) * 7919 % 1_999_993 + row % 2 * 180_000) as f64 / 100.0
}

pub fn name(row: u64) -> String {
    format!(
        "Zeb{} Quirk",
        char::from(b'a' + (row % 26) as u8).to_string().repeat(1 + row as usize / 26)
    )
}

pub fn data() -> String {
    let rows = (0..ROWS).map(|row| {
        let arm = ["control", "trained"][row as usize % 2];
        let (age, year, works) = (18 + row * 7 % 37, 1976 + row % 3, u8::from(row * 11 % 7 < 4));
        format!("{},{arm},{},{age},{year},{works},{}\n", name(row), row % 2, earnings(row))
    });
    format!("name,arm,treat,age,year,works,re78\n{}", String::from_iter(rows))
}

/// The difference in mean earnings.
pub fn effect() -> f64 {
    let signed = (0..ROWS).map(|row| earnings(row) * if row % 2 == 1 { 1.0 } else { -1.0 });
    signed.sum::<f64>() / (ROWS / 2) as f64
}

/// A cell that begins with `#!` is Markdown.
pub fn notebook(cells: &[&str]) -> Value {
    let cells = cells.iter().map(|cell| match cell.strip_prefix("#!") {
        Some(text) => json!({"cell_type": "markdown", "metadata": {}, "source": text}),
        None => json!({"cell_type": "code", "metadata": {}, "execution_count": null, "outputs": [], "source": cell}),
    });
    let kernel = json!({"display_name": "Python 3", "language": "python", "name": "python3"});
    json!({"cells": Vec::from_iter(cells), "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4})
}

pub const READ: &str = "import pandas as pd\ndf = pd.read_csv('nsw.csv')";
pub const ESTIMATE: &str =
    "means = df.groupby('treat').re78.mean()\nprint(f'effect: {means[1] - means[0]:.2f}')";

/// In the folder that `init` made of `file`.
pub fn begun(file: &str, code: impl ToString) -> Lab {
    let lab = Lab::new();
    lab.write("nsw.csv", data());
    lab.write(file, code.to_string());
    lab.dda(&format!("{INIT} {file}")).ok();
    lab.at(lab.path("study"))
}

impl Lab {
    pub fn kinds(&self) -> Vec<String> {
        self.events().iter().map(|event| event["kind"].as_str().unwrap().into()).collect()
    }

    pub fn rehearse_cells(&self, cells: &[&str]) -> Said {
        self.write("variants/analysis.ipynb", notebook(cells).to_string());
        self.dda("rehearse analysis --json")
    }
}
