//! A damaged file of any format gives an error or a table, and a table gives the same when it is derived again.
#![no_main]

use std::sync::{Arc, LazyLock, Mutex};

use dda_core::{ChunkSink, Hashed, Result};
use dda_snapshot::{Format, Input, Schema, Source, capture, describe, store, synthesize};

const FORMATS: [Format; 9] = [
    Format::Dta,
    Format::Sav,
    Format::Sas7bdat,
    Format::Xpt,
    Format::Xlsb,
    Format::Ods,
    Format::Aligned,
    Format::Csv,
    Format::Query,
];
const TABLE: &str = "Title\n\nn,x,arm,day,at\n,kg,,,\n1,0.5,q,2021-04-03,2021-04-03 10:00:00\n";
const ANSWER: &str = "[{\"name\":\"a\",\"type\":\"decimal\",\"scale\":2},{\"name\":\"b\",\"type\":\"float\",\"unit\":\"seconds\"}]\n[\"1.50\",\"P1DT-2H\"]\n";

/// Keeps the first chunk, which is the file.
#[derive(Default)]
struct First(Mutex<Vec<u8>>);

impl ChunkSink for First {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        let mut first = self.0.lock().unwrap();
        if first.is_empty() {
            first.extend(chunk.bytes());
        }
        Ok(())
    }
}

fn input(bytes: Vec<u8>) -> [Input; 1] {
    [Input::new("t", Arc::new(bytes))]
}

fn read_as(format: Format) -> Source {
    Source { format: Some(format), ..Source::default() }
}

/// A fuzzer would seldom get past a format's header by itself.
static SOUND: LazyLock<[Vec<u8>; 9]> = LazyLock::new(|| {
    let schema = describe(&input(TABLE.into()), &read_as(Format::Csv), &()).unwrap().unwrap();
    FORMATS.map(|format| match format {
        Format::Csv => [TABLE, "2,1,r,,\nTotal,1.5,,,\n\nSource: none\n"].concat().into(),
        Format::Aligned => "n    x  arm\n1  0.5  a b\n2       c\n".into(),
        Format::Query => ANSWER.into(),
        _ => {
            let (schema, file) = (Schema { format, ..schema.clone() }, First::default());
            synthesize("t", &["t".into()], Some(&schema), (&Default::default(), 4), &file).unwrap();
            file.0.into_inner().unwrap()
        }
    })
});

// The first byte picks a format. The rest is a whole file, or else three bytes for each edit of a sound one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&pick, rest)) = bytes.split_first() else { return };
    let place = usize::from(pick >> 1) % FORMATS.len();
    let mut file = if pick & 1 == 0 { rest.to_vec() } else { SOUND[place].clone() };
    for &[low, high, byte] in rest.as_chunks().0.iter().take(usize::from(pick & 1) * 16) {
        let at = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[at] = byte;
    }
    let (files, sink) = (input(file), First::default());
    let Ok(source) = capture(&files, &read_as(FORMATS[place]), None, &sink, &()) else { return };
    let schema = source.table.clone().map(|table| table.schema);
    assert_eq!(store(&files, schema, None, &sink, &()).unwrap(), source);
});
