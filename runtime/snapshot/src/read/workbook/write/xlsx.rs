use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook};

use super::{Book, Cell};
use crate::Type;
use crate::synthetic::files::Written;

pub fn write(book: &Book) -> Written {
    let mut workbook = Workbook::new();
    // Otherwise the file holds the present time, and no two rehearsals would be alike.
    workbook.set_properties(
        &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
    );
    for other in &book.before {
        // This writer refuses some real names.
        workbook.add_worksheet().set_name(*other).ok();
    }
    let sheet = workbook.add_worksheet().set_name(book.name)?;
    let [date, timestamp, elapsed] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss.00"]
        .map(|format| Format::new().set_num_format(format));
    for &Cell { row: y, column: x, kind, is_duration, ref text } in &book.cells {
        match kind {
            Type::Text => sheet.write_string(y, x, text),
            Type::Boolean => sheet.write_boolean(y, x, text.parse()?),
            Type::Date | Type::Timestamp { .. } => {
                let format = if kind == Type::Date { &date } else { &timestamp };
                sheet.write_datetime_with_format(y, x, ExcelDateTime::parse_from_str(text)?, format)
            }
            _ if is_duration => {
                sheet.write_number_with_format(y, x, text.parse::<f64>()? / 86_400.0, &elapsed)
            }
            _ => sheet.write_number(y, x, text.parse::<f64>()?),
        }?;
    }
    Ok(workbook.save_to_buffer()?)
}
