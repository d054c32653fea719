//! Synthetic SAS files.

use sas_xport::sas::SasVariableType;
use sas_xport::sas::xport::{
    XportDatasetVersion, XportFileVersion, XportMetadata, XportSchema, XportValue, XportVariable,
    XportWriter,
};

use crate::Type;
use crate::synthetic::files::{SyntheticFile, Written};
use crate::synthetic::variables::{Cells, fixed};

const MAGIC: [u8; 20] =
    *b"\xc2\xea\x81\x60\xb3\x14\x11\xcf\xbd\x92\x08\x00\x09\xc7\x31\x8c\x18\x1f\x10\x11";
const HEADER_BYTES: usize = 1024;
const PAGE_HEADER_BYTES: usize = 24;
/// Where a block of text begins, behind room for the name of a compression.
const TEXT_START: usize = 36;
/// SAS's `.`, which the transport library knows too.
const MISSING: f64 = f64::from_bits(0xffff_d100_0000_0000);

fn format(cells: &Cells) -> &'static str {
    match cells.column.kind {
        Type::Date => "DATE",
        Type::Timestamp { .. } => "DATETIME",
        _ => "",
    }
}

pub fn transport(synthetic: &SyntheticFile) -> Written {
    let all = synthetic.variables(1_000_000);
    let (mut metadata, mut schema) = (XportMetadata::builder(), XportSchema::builder());
    if all.iter().any(|it| it.column.header.len() > 8) {
        metadata.xport_file_version(XportFileVersion::V8);
        schema.xport_dataset_version(XportDatasetVersion::V8);
    }
    for it in &all {
        let mut variable = XportVariable::builder();
        let kind = it.width.map_or(SasVariableType::Numeric, |_| SasVariableType::Character);
        variable.full_name(&it.column.header).value_type(kind).short_format(format(it));
        variable.value_length(it.width.unwrap_or(8) as u16);
        variable.short_label(&it.label()[..it.label().floor_char_boundary(40)]);
        schema.add_variable(variable);
    }
    let file = XportWriter::from_writer(Vec::new(), metadata.build())?;
    let mut file = file.write_schema(schema.dataset_name("DATA").try_build()?)?;
    for row in 0..synthetic.rows.len() {
        let cells = all.iter().map(|it| match it.width {
            Some(width) => {
                XportValue::from(&it.texts[row][..it.texts[row].floor_char_boundary(width)])
            }
            None => it.numbers[row].unwrap_or(MISSING).into(),
        });
        file.write_record(&Vec::from_iter(cells))?;
    }
    Ok(file.finish()?)
}

/// So many zeros, with some bytes put at their places.
fn block(length: usize, parts: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; length];
    parts.iter().for_each(|(at, part)| bytes[*at..at + part.len()].copy_from_slice(part));
    bytes
}

fn long(number: usize) -> [u8; 4] {
    (number as u32).to_le_bytes()
}

fn shorts<const N: usize>(numbers: [usize; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number as u16).to_le_bytes()).collect()
}

/// A subheader that is a signature, its length, and a list.
fn listing(signature: u32, entries: &[u8]) -> Vec<u8> {
    let parts =
        [(0, &signature.to_le_bytes()[..]), (4, &shorts([entries.len() + 8])), (12, entries)];
    block(entries.len() + 20, &parts)
}

/// Little-endian, of 32 bits, and not compressed. No library writes these.
pub fn data_set(synthetic: &SyntheticFile) -> Written {
    let (all, rows) = (synthetic.variables(1_000_000), synthetic.rows.len());
    let (mut texts, mut names, mut places, mut formats) = (vec![], vec![], vec![], vec![]);
    let mut width = 0;
    for (index, it) in all.iter().enumerate() {
        let (name, format, label) = (&it.column.header, format(it), it.label());
        let text = format!("{name}{format}{label}");
        let length = (TEXT_START + text.len()).next_multiple_of(4) + 8;
        let parts = [
            (0, &b"\xfd\xff\xff\xff"[..]),
            (4, &shorts([length - 8])),
            (4 + TEXT_START, text.as_bytes()),
        ];
        texts.push(block(length + 4, &parts));
        names.extend(shorts([index, TEXT_START, name.len(), 0]));
        let (own, kind) = it.width.map_or((8, 1), |width| (width, 2));
        places.extend([long(width), long(own), [4, 0, kind, 0]].concat());
        width += own;
        let after = TEXT_START + name.len();
        let named = shorts([index, after, format.len(), index, after + format.len(), label.len()]);
        formats.push(block(52, &[(0, b"\xfe\xfb\xff\xff"), (34, &named)]));
    }
    let columns = long(all.len());
    let sizes = [
        block(480, &[(0, &[0xf7; 4]), (20, &long(width)), (24, &long(rows)), (36, &columns)]),
        block(12, &[(0, &[0xf6; 4]), (4, &columns)]),
    ];
    let lists = [listing(0xffff_ffff, &names), listing(0xffff_fffc, &places)];
    let subheaders = [&sizes[..], &texts, &lists, &formats].concat();

    let mut dictionary = block(PAGE_HEADER_BYTES, &[(18, &shorts([subheaders.len(); 2]))]);
    let mut at = PAGE_HEADER_BYTES + 12 * subheaders.len();
    for subheader in &subheaders {
        dictionary.extend([long(at), long(subheader.len()), [0; 4]].concat());
        at += subheader.len();
    }
    dictionary.extend(subheaders.concat());
    let page_bytes = at.max(PAGE_HEADER_BYTES + width).next_multiple_of(4096);
    let data =
        (0..rows).flat_map(|row| all.iter().flat_map(move |it| it.bytes(row, b' ', MISSING)));
    let (data, width) = (Vec::from_iter(data), width.max(1));
    let pages = data.chunks((page_bytes - PAGE_HEADER_BYTES) / width * width).map(|rows| {
        block(page_bytes, &[(16, &shorts([256, rows.len() / width])), (PAGE_HEADER_BYTES, rows)])
    });
    let pages: Vec<_> = [block(page_bytes, &[(0, &dictionary)])].into_iter().chain(pages).collect();
    let header = [
        (12, &MAGIC[..]),
        (32, b"\x22\x22\x00\x22\x33\x01\x02\x31"),
        // UTF-8.
        (70, &[20]),
        (84, b"SAS FILE"),
        (92, &fixed("DATA", 64, b' ')),
        (156, b"DATA    "),
        (196, &[long(HEADER_BYTES), long(page_bytes), long(pages.len())].concat()),
        (216, b"9.0401M0"),
    ];
    Ok([block(HEADER_BYTES, &header), pages.concat()].concat())
}
