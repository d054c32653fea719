//! The few records of [MS-XLSB] that libraries need.

use rust_xlsxwriter::ExcelDateTime;

use super::{Book, Cell};
use crate::Type;
use crate::synthetic::files::Written;

/// Excel's own number formats: general, a date, a date with a time, and a duration.
const FORMATS: [u32; 4] = [0, 14, 22, 46];

/// Its type and its length take seven bits a byte.
fn record(kind: usize, parts: &[&[u8]]) -> Vec<u8> {
    let (inside, mut bytes) = (parts.concat(), Vec::new());
    for mut number in [kind, inside.len()] {
        while number > 0x7f {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    [bytes, inside].concat()
}

fn longs<const N: usize>(numbers: [u32; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn wide(text: &str) -> Vec<u8> {
    let units = text.encode_utf16();
    longs([units.clone().count() as u32])
        .into_iter()
        .chain(units.flat_map(u16::to_le_bytes))
        .collect()
}

fn sheet(cells: &[Cell], texts: &mut Vec<Vec<u8>>) -> Written {
    let last = |place: fn(&Cell) -> u32| cells.iter().map(place).max().unwrap_or(0);
    let size = longs([0, last(|it| it.row), 0, last(|it| it.column.into())]);
    let mut records = vec![record(0x81, &[]), record(0x94, &[&size]), record(0x91, &[])];
    for row in cells.chunk_by(|one, other| one.row == other.row) {
        records.push(record(0, &[&longs([row[0].row]), &[0; 13]]));
        for Cell { column, kind, is_duration, text, .. } in row {
            let at = |style| longs([(*column).into(), style]);
            let number = |style, number: f64| record(5, &[&at(style), &number.to_le_bytes()]);
            records.push(match kind {
                Type::Text => {
                    texts.push(record(0x13, &[&[0], &wide(text)]));
                    record(7, &[&at(0), &longs([texts.len() as u32 - 1])])
                }
                Type::Boolean => record(4, &[&at(0), &[text.parse::<bool>()?.into()]]),
                Type::Date => number(1, ExcelDateTime::parse_from_str(text)?.to_excel()),
                Type::Timestamp { .. } => {
                    number(2, ExcelDateTime::parse_from_str(text)?.to_excel())
                }
                _ if *is_duration => number(3, text.parse::<f64>()? / 86_400.0),
                _ => number(0, text.parse()?),
            });
        }
    }
    Ok([records.concat(), record(0x92, &[]), record(0x82, &[])].concat())
}

pub fn files(book: &Book) -> Written<Vec<(String, Vec<u8>)>> {
    let (mut files, mut texts, mut listed, mut links) = (vec![], vec![], vec![], String::new());
    let sheets =
        book.before.iter().map(|name| (*name, &[][..])).chain([(book.name, &book.cells[..])]);
    for ((name, cells), number) in sheets.zip(1..) {
        files.push((format!("xl/worksheets/sheet{number}.bin"), sheet(cells, &mut texts)?));
        listed.extend(record(
            0x9c,
            &[&longs([0, number]), &wide(&format!("rId{number}")), &wide(name)],
        ));
        links +=
            &format!(r#"<Relationship Id="rId{number}" Target="worksheets/sheet{number}.bin"/>"#);
    }
    let workbook =
        [record(0x83, &[]), record(0x8f, &[]), listed, record(0x90, &[]), record(0x84, &[])];
    let count = longs([texts.len() as u32; 2]);
    let styles = FORMATS.map(|format| record(0x2f, &[&longs([format << 16, 0, 0, 0])])).concat();
    let styles = [record(0x269, &[&longs([FORMATS.len() as u32])]), styles, record(0x26a, &[])];
    files.extend(
        [
            ("xl/workbook.bin", workbook.concat()),
            (
                "xl/_rels/workbook.bin.rels",
                format!("<Relationships>{links}</Relationships>").into(),
            ),
            (
                "xl/sharedStrings.bin",
                [record(0x9f, &[&count]), texts.concat(), record(0xa0, &[])].concat(),
            ),
            ("xl/styles.bin", styles.concat()),
        ]
        .map(|(name, bytes)| (name.into(), bytes)),
    );
    Ok(files)
}
