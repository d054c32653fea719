//! A synthetic workbook.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook};

use super::area;
use crate::Type;
use crate::synthetic::files::{FILLER, SyntheticFile, Written};

pub fn write(synthetic: &SyntheticFile) -> Written {
    let mut workbook = Workbook::new();
    // Otherwise the file holds the present time, and no two rehearsals would be alike.
    workbook.set_properties(
        &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
    );
    let name = synthetic.part.sheet.as_deref().unwrap_or("Sheet1");
    for other in synthetic.part.sheets.iter().take_while(|other| *other != name) {
        // A library may go by a sheet's place, and this writer refuses some real names.
        workbook.add_worksheet().set_name(other).ok();
    }
    let sheet = workbook.add_worksheet().set_name(name)?;
    let [date, timestamp, elapsed] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss.00"]
        .map(|format| rust_xlsxwriter::Format::new().set_num_format(format));
    let top = u32::try_from(synthetic.lines_above())?;
    let left = u16::try_from(*area(synthetic.schema.options.range.as_deref())?.1.start())?;
    let end = top + u32::from(synthetic.has_header()) + u32::try_from(synthetic.rows.len())?;
    let footer = end..end + u32::from(synthetic.footer_rows());
    for y in (0..u32::try_from(synthetic.skipped_rows())?).chain(footer) {
        sheet.write_string(y, left, FILLER)?;
    }
    for ((column, values), x) in synthetic.columns().zip(left..) {
        if synthetic.has_header() {
            sheet.write_string(top, x, &column.header)?;
        }
        let rows = synthetic.rows.clone().zip(top + u32::from(synthetic.has_header())..);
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
                _ if column.unit.is_some() => {
                    sheet.write_number_with_format(y, x, text.parse::<f64>()? / 86_400.0, &elapsed)
                }
                _ => sheet.write_number(y, x, text.parse::<f64>()?),
            }?;
        }
    }
    Ok(workbook.save_to_buffer()?)
}
