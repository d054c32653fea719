//! The twin's raw files, in the format and the layout of the real ones.

use std::error::Error as StdError;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use dda_core::{Error, Result};
use encoding_rs::{UTF_16BE, UTF_16LE};
use flate2::Compression;
use flate2::write::GzEncoder;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Field;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook};

use crate::cell::moment::{MICROS_A_DAY, civil};
use crate::read::xlsx::area;
use crate::schema::{Column, MAX_DECIMAL_DIGITS, Part, Schema, Type};
use crate::source::{Format, Header, Mark};
use crate::values::{Data, Values};

type Written<T = Vec<u8>> = Result<T, Box<dyn StdError>>;

/// Stands where the real file has a title or a footer, so a variant that forgets them fails early.
const FILLER: &str = "# synthetic";

struct Twin<'a> {
    schema: &'a Schema,
    part: &'a Part,
    values: &'a [Values],
    rows: Range<usize>,
}

pub fn write(
    name: &str,
    schema: &Schema,
    part: &Part,
    values: &[Values],
    rows: Range<usize>,
) -> Result<Vec<u8>> {
    let twin = Twin { schema, part, values, rows };
    let write = || -> Written {
        let bytes = match schema.format {
            Format::Jsonl => twin.encoded(twin.jsonl()?),
            Format::Xlsx => twin.xlsx(),
            Format::Parquet => twin.parquet(),
            Format::Csv | Format::Tsv | Format::Raw => twin.encoded(twin.delimited()?),
        }?;
        if !Format::named(name).1 {
            return Ok(bytes);
        }
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(&bytes)?;
        Ok(zipped.finish()?)
    };
    write().map_err(|error| {
        Error::input(
            format!("cannot make a synthetic {name}: {error}"),
            "check the bounds and levels in `expect`",
        )
    })
}

impl Twin<'_> {
    /// Those that lie in the files.
    fn columns(&self) -> impl Iterator<Item = (&Column, &Values)> {
        self.schema.columns.iter().zip(self.values).filter(|(column, _)| !column.partition)
    }

    fn has_header(&self) -> bool {
        !matches!(
            self.schema.options.header,
            Some(Header::Present(false) | Header::Rows(0) | Header::Names(_))
        )
    }

    /// The lines above the header.
    fn lines_above(&self) -> u64 {
        self.part.first_line.saturating_sub(1 + u64::from(self.has_header()))
    }

    fn skipped_rows(&self) -> u64 {
        self.lines_above().min(self.schema.options.skip_rows.unwrap_or(0).into())
    }

    fn footer_rows(&self) -> u16 {
        self.schema.options.skip_footer.unwrap_or(0)
    }

    fn encoded(&self, utf8: Vec<u8>) -> Written {
        let text = String::from_utf8(utf8)?;
        // encoding_rs reads UTF-16, and does not write it.
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
        };
        Ok(match self.schema.options.known_encoding().map_err(|error| error.cause)? {
            Some(encoding) if encoding == UTF_16LE => utf16(u16::to_le_bytes),
            Some(encoding) if encoding == UTF_16BE => utf16(u16::to_be_bytes),
            Some(encoding) => encoding.encode(&text).0.into(),
            None => text.into(),
        })
    }

    fn delimited(&self) -> Written {
        let filler = |lines| format!("{FILLER}\n").repeat(lines).into_bytes();
        let mut above = filler(self.skipped_rows() as usize);
        above.extend(vec![b'\n'; (self.lines_above() - self.skipped_rows()) as usize]);
        let mut writer = csv::WriterBuilder::new()
            .delimiter(self.part.delimiter.unwrap_or(',') as u8)
            .from_writer(above);
        if self.has_header() {
            writer.write_record(self.columns().map(|(column, _)| &column.header))?;
        }
        for row in self.rows.clone() {
            writer.write_record(
                self.columns().map(|(column, values)| as_in_file(column, values, row)),
            )?;
        }
        Ok([writer.into_inner()?, filler(self.footer_rows().into())].concat())
    }

    fn jsonl(&self) -> Written {
        let mut bytes = Vec::new();
        for row in self.rows.clone() {
            let entries = self.columns().map(|(column, values)| {
                let value = match column.kind {
                    _ if !values.valid[row] => "null".into(),
                    Type::Text | Type::Date | Type::Timestamp { .. } => {
                        serde_json::to_string(&as_in_file(column, values, row))?
                    }
                    kind => values.spelled(row, kind),
                };
                Ok(format!("{}:{value}", serde_json::to_string(&column.header)?))
            });
            writeln!(bytes, "{{{}}}", entries.collect::<Written<Vec<_>>>()?.join(","))?;
        }
        Ok(bytes)
    }

    fn xlsx(&self) -> Written {
        let mut workbook = Workbook::new();
        // Otherwise the file holds the present time, and no two rehearsals would be alike.
        workbook.set_properties(
            &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
        );
        let name = self.part.sheet.as_deref().unwrap_or("Sheet1");
        for other in self.part.sheets.iter().take_while(|other| *other != name) {
            // A library may go by a sheet's place, and this writer refuses some real names.
            workbook.add_worksheet().set_name(other).ok();
        }
        let sheet = workbook.add_worksheet().set_name(name)?;
        let [date, timestamp, elapsed] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss.00"]
            .map(|format| rust_xlsxwriter::Format::new().set_num_format(format));
        let top = u32::try_from(self.lines_above())?;
        let left = u16::try_from(*area(self.schema.options.range.as_deref())?.1.start())?;
        let end = top + u32::from(self.has_header()) + u32::try_from(self.rows.len())?;
        let footer = end..end + u32::from(self.footer_rows());
        for y in (0..u32::try_from(self.skipped_rows())?).chain(footer) {
            sheet.write_string(y, left, FILLER)?;
        }
        for ((column, values), x) in self.columns().zip(left..) {
            if self.has_header() {
                sheet.write_string(top, x, &column.header)?;
            }
            let rows = self.rows.clone().zip(top + u32::from(self.has_header())..);
            for (row, y) in rows.filter(|(row, _)| values.valid[*row]) {
                let text = values.spelled(row, column.kind);
                match column.kind {
                    Type::Text => sheet.write_string(y, x, text),
                    Type::Boolean => sheet.write_boolean(y, x, text.parse()?),
                    Type::Date => sheet.write_datetime_with_format(
                        y,
                        x,
                        ExcelDateTime::parse_from_str(&text)?,
                        &date,
                    ),
                    Type::Timestamp { .. } => sheet.write_datetime_with_format(
                        y,
                        x,
                        ExcelDateTime::parse_from_str(&text)?,
                        &timestamp,
                    ),
                    _ if column.unit.is_some() => sheet.write_number_with_format(
                        y,
                        x,
                        text.parse::<f64>()? / 86_400.0,
                        &elapsed,
                    ),
                    _ => sheet.write_number(y, x, text.parse::<f64>()?),
                }?;
            }
        }
        Ok(workbook.save_to_buffer()?)
    }

    fn parquet(&self) -> Written {
        let fields = self.columns().map(|(column, _)| Ok(Arc::new(parquet_field(column)?)));
        let root = Field::group_type_builder("schema")
            .with_fields(fields.collect::<Written<_>>()?)
            .build()?;
        let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(root), Arc::default())?;
        let mut group = file.next_row_group()?;
        for (_, values) in self.columns() {
            let Some(mut column) = group.next_column()? else { break };
            let levels: Vec<_> =
                self.rows.clone().map(|row| i16::from(values.valid[row])).collect();
            let rows = self.rows.clone().filter(|&row| values.valid[row]);
            macro_rules! write_each {
                ($writer:ident, $value:expr) => {
                    $writer.write_batch(
                        &rows.map($value).collect::<Vec<_>>(),
                        Some(&levels),
                        None,
                    )?
                };
            }
            match (column.untyped(), &values.data) {
                (ColumnWriter::BoolColumnWriter(to), Data::Integers(all)) => {
                    write_each!(to, |row| all[row] != 0)
                }
                (ColumnWriter::Int32ColumnWriter(to), Data::Integers(all)) => {
                    write_each!(to, |row| all[row] as i32)
                }
                (ColumnWriter::Int64ColumnWriter(to), Data::Integers(all)) => {
                    write_each!(to, |row| all[row])
                }
                (ColumnWriter::DoubleColumnWriter(to), Data::Floats(all)) => {
                    write_each!(to, |row| all[row])
                }
                (ColumnWriter::ByteArrayColumnWriter(to), Data::Texts(all)) => {
                    write_each!(to, |row| all.get(row).into())
                }
                (ColumnWriter::FixedLenByteArrayColumnWriter(to), Data::Decimals(all)) => {
                    write_each!(to, |row| all[row].to_be_bytes().to_vec().into())
                }
                _ => unreachable!("each field is made from the type of its values"),
            };
            column.close()?;
        }
        group.close()?;
        Ok(file.into_inner()?)
    }
}

fn parquet_field(column: &Column) -> Written<Field> {
    let field = |physical, logical| {
        Field::primitive_type_builder(&column.header, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical)
    };
    let field = match column.kind {
        Type::Integer => field(Physical::INT64, None),
        Type::Float => field(Physical::DOUBLE, None),
        Type::Boolean => field(Physical::BOOLEAN, None),
        Type::Text => field(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::Date => field(Physical::INT32, Some(LogicalType::Date)),
        Type::Timestamp { utc } => {
            field(Physical::INT64, Some(LogicalType::timestamp(utc, TimeUnit::MICROS)))
        }
        Type::Decimal { scale } => {
            let (scale, digits) = (scale.into(), MAX_DECIMAL_DIGITS as i32);
            let decimal =
                field(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale, digits)));
            decimal.with_length(16).with_precision(digits).with_scale(scale)
        }
    };
    Ok(field.build()?)
}

/// With the decimal mark and the date format of the real file.
fn as_in_file(column: &Column, values: &Values, row: usize) -> String {
    let clean = values.spelled(row, column.kind);
    let order = column.spelling.day_first.map(|day_first| match (day_first, column.kind) {
        (true, Type::Date) => "%d/%m/%Y",
        (false, Type::Date) => "%m/%d/%Y",
        (true, _) => "%d/%m/%Y %H:%M:%S",
        (false, _) => "%m/%d/%Y %H:%M:%S",
    });
    match (column.spelling.date_format.as_deref().or(order), &values.data) {
        (Some(format), Data::Integers(all)) if values.valid[row] => {
            let micros =
                all[row].saturating_mul(if column.kind == Type::Date { MICROS_A_DAY } else { 1 });
            civil(micros)
                .and_then(|at| jiff::fmt::strtime::format(format, at).ok())
                .unwrap_or(clean)
        }
        _ if column.spelling.decimal == Mark::Comma => clean.replace('.', ","),
        _ => clean,
    }
}
