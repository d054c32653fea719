use super::{Book, Cell};
use crate::Type;

const MEDIA_TYPE: &str = "application/vnd.oasis.opendocument.spreadsheet";
const SPACE: &str = "urn:oasis:names:tc:opendocument:xmlns";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn cell(cell: &Cell) -> String {
    let text = escaped(cell.text.trim_end_matches(|c| c == 'Z' && cell.kind != Type::Text));
    let (kind, value) = match cell.kind {
        Type::Text => ("string", String::new()),
        Type::Boolean => ("boolean", format!(r#"office:boolean-value="{text}""#)),
        Type::Date | Type::Timestamp { .. } => ("date", format!(r#"office:date-value="{text}""#)),
        _ => ("float", format!(r#"office:value="{text}""#)),
    };
    let shown = if cell.kind == Type::Boolean { text.to_uppercase() } else { text };
    format!(
        r#"<table:table-cell office:value-type="{kind}" {value}><text:p>{shown}</text:p></table:table-cell>"#
    )
}

pub fn files(book: &Book) -> Vec<(String, Vec<u8>)> {
    let table = |name, rows: &str| {
        format!(r#"<table:table table:name="{}">{rows}</table:table>"#, escaped(name))
    };
    let (mut rows, mut next_row) = (String::new(), 0);
    for cells in book.cells.chunk_by(|one, other| one.row == other.row) {
        let blank = "<table:table-row><table:table-cell/></table:table-row>";
        rows += &(blank.repeat((cells[0].row - next_row) as usize) + "<table:table-row>");
        let mut next_column = 0;
        for own in cells {
            rows += &("<table:table-cell/>".repeat((own.column - next_column).into()) + &cell(own));
            next_column = own.column + 1;
        }
        rows += "</table:table-row>";
        next_row = cells[0].row + 1;
    }
    let tables = String::from_iter(book.before.iter().map(|name| table(name, "")))
        + &table(book.name, &rows);
    let content = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><office:document-content xmlns:office="{SPACE}:office:1.0" xmlns:table="{SPACE}:table:1.0" xmlns:text="{SPACE}:text:1.0" office:version="1.2"><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"#
    );
    let manifest = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><manifest:manifest xmlns:manifest="{SPACE}:manifest:1.0"><manifest:file-entry manifest:full-path="/" manifest:media-type="{MEDIA_TYPE}"/><manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/></manifest:manifest>"#
    );
    let files = [
        ("mimetype", MEDIA_TYPE.into()),
        ("content.xml", content),
        ("META-INF/manifest.xml", manifest),
    ];
    files.into_iter().map(|(name, text): (_, String)| (name.into(), text.into())).collect()
}
