//! A synthetic file of release 118. The library that reads them cannot make value labels.

use crate::Type;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::synthetic::variables::{Cells, fixed};

const DOUBLE: u16 = 65_526;
const MISSING: u64 = 0x7fe0_0000_0000_0000;

fn tagged(tag: &str, inside: &[u8]) -> Vec<u8> {
    [format!("<{tag}>").as_bytes(), inside, format!("</{tag}>").as_bytes()].concat()
}

pub fn write(synthetic: &SyntheticFile) -> Written {
    let all = synthetic.variables(1000);
    let each = |tag, bytes: &dyn Fn(&Cells) -> Vec<u8>| {
        tagged(tag, &Vec::from_iter(all.iter().flat_map(bytes)))
    };
    let codes = |it: &Cells| {
        let codes =
            it.codes.iter().filter_map(|it| Some((it.code.parse::<i32>().ok()?, it.label.clone())));
        codes.collect::<Vec<_>>()
    };
    let format = |it: &Cells| match (it.column.kind, it.width) {
        (_, Some(width)) => format!("%{width}s"),
        (Type::Date, _) => "%td".into(),
        (Type::Timestamp { .. }, _) => "%tc".into(),
        _ => "%10.0g".into(),
    };
    let labels = |it: &Cells| {
        let (codes, mut texts, mut starts) = (codes(it), Vec::new(), Vec::new());
        for (_, label) in &codes {
            starts.push(texts.len() as i32);
            texts.extend(label.bytes().chain([0]));
        }
        let numbers = [codes.len() as i32, texts.len() as i32].into_iter().chain(starts);
        let numbers = numbers.chain(codes.iter().map(|(code, _)| *code)).flat_map(i32::to_le_bytes);
        let table: Vec<_> = numbers.chain(texts).collect();
        let named =
            [(table.len() as i32).to_le_bytes().into(), fixed(&it.column.header, 132, 0), table];
        if codes.is_empty() { Vec::new() } else { tagged("lbl", &named.concat()) }
    };
    let rows = (0..synthetic.rows.len())
        .flat_map(|row| all.iter().flat_map(move |it| it.bytes(row, 0, f64::from_bits(MISSING))));
    let header = [
        tagged("release", b"118"),
        tagged("byteorder", b"LSF"),
        tagged("K", &u16::try_from(all.len())?.to_le_bytes()),
        tagged("N", &(synthetic.rows.len() as u64).to_le_bytes()),
        tagged("label", &[0; 2]),
        tagged("timestamp", &[0]),
    ];
    let mut sections = [
        [b"<stata_dta>".into(), tagged("header", &header.concat())].concat(),
        tagged("map", &[0; 14 * 8]),
        each("variable_types", &|it| {
            it.width.map_or(DOUBLE, |width| width as u16).to_le_bytes().into()
        }),
        each("varnames", &|it| fixed(&it.column.header, 129, 0)),
        tagged("sortlist", &vec![0; 2 * all.len() + 2]),
        each("formats", &|it| fixed(&format(it), 57, 0)),
        each("value_label_names", &|it| {
            fixed(if codes(it).is_empty() { "" } else { &it.column.header }, 129, 0)
        }),
        each("variable_labels", &|it| fixed(it.label(), 321, 0)),
        tagged("characteristics", &[]),
        tagged("data", &Vec::from_iter(rows)),
        tagged("strls", &[]),
        each("value_labels", &labels),
        b"</stata_dta>".into(),
    ];
    let ends = sections.iter().scan(0, |end, section| {
        *end += section.len() as u64;
        Some(*end)
    });
    sections[1] =
        tagged("map", &Vec::from_iter([0].into_iter().chain(ends).flat_map(u64::to_le_bytes)));
    Ok(sections.concat())
}
