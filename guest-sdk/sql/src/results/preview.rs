//! The first rows of a result, for a person to glance at.

use super::Written;

const MAX_WIDTH: usize = 32;

pub fn count_of_rows(rows: u64) -> String {
    format!("{rows} row{}", if rows == 1 { "" } else { "s" })
}

pub fn print_preview(result: &Written, file: Option<&str>) {
    let mut lines = vec![result.names.iter().map(|name| fit(name)).collect::<Vec<_>>()];
    for row in &result.head {
        lines.push(row.iter().map(|cell| fit(cell.as_deref().unwrap_or("NULL"))).collect());
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    for line in &lines {
        let cells = line.iter().zip(&result.types).enumerate().map(|(column, (cell, kind))| {
            let width = width(column).unwrap_or(0);
            if kind.is_number() { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        println!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
    }
    let shown = result.head.len() as u64;
    let cut =
        if shown < result.rows { format!(", the first {shown} shown") } else { String::new() };
    let place = file.map(|file| format!("{file}: ")).unwrap_or_default();
    println!("{place}{}{cut}", count_of_rows(result.rows));
}

fn fit(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    match text.chars().nth(MAX_WIDTH) {
        Some(_) => format!("{text:.width$}…", width = MAX_WIDTH - 1),
        None => text,
    }
}
