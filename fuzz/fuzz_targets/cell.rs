//! The readers of numbers and dates agree with each other, the standard library and the guest.
#![no_main]
#![allow(dead_code)]

#[path = "../../runtime/snapshot/src/cell/mod.rs"]
mod cell;
#[path = "../../runtime/snapshot/src/names.rs"]
mod names;
#[path = "../../runtime/snapshot/src/source.rs"]
mod source;

use cell::moment::{MICROS_A_DAY, Moment, Readings};
use cell::number::{EXACT_IN_A_FLOAT, Number, Plain, float_text};
use dda_guest::{Decimal, Timestamp};
use source::Mark;

fn check_number(text: &str, mark: Mark) {
    let number = Number::parse(text, mark);
    if let Some(plain) = Plain::parse(text, mark) {
        let number = number.as_ref().unwrap();
        assert!(plain.digits > EXACT_IN_A_FLOAT || plain.float() == number.float());
        assert!(plain.integer().is_none_or(|integer| number.scaled(0) == Some(integer.into())));
    }
    let Some(number) = number else { return };
    let float = number.float();
    assert_eq!(float.is_finite(), !number.infinite);
    assert!(mark == Mark::Comma || text.parse::<f64>().ok().is_none_or(|known| known == float));
    assert_eq!(Number::parse(&float_text(float), Mark::Point).unwrap().float(), float);
    for scale in [0, 2, 18, 38] {
        if let Some(units) = number.scaled(scale) {
            assert_eq!(Decimal::new(units, scale).to_f64(), float);
        }
    }
}

fn check_moment(moment: Moment) {
    assert!(moment.timed || moment.zoned || moment.micros % MICROS_A_DAY == 0);
    let printed = Timestamp(moment.micros);
    if (0..=9999).contains(&printed.date().ymd().0) {
        let again = Readings::parse(&printed.to_string()).unwrap().moment(None).unwrap();
        assert_eq!(again.micros, moment.micros);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in text.split(['\n', ';']).map(str::trim) {
        check_number(text, Mark::Point);
        check_number(text, Mark::Comma);
        let readings = Readings::parse(text).unwrap_or_default();
        let formats = ["%d/%m/%y", "%Y-%m", "%s", "%d.%m.%Y %H:%M %z"];
        let formatted = formats.map(|format| Moment::formatted(text, format));
        let moments = [readings.day_first, readings.month_first].into_iter().chain(formatted);
        moments.flatten().for_each(check_moment);
    }
});
