//! The two forms of the report.

pub mod html;
pub mod markdown;

use dda_core::text::inert;

/// Text for one line, with nothing in it that a terminal or an XML parser would act on.
fn flat(text: &str) -> String {
    inert(&text.replace("\r\n", " ").replace('\n', " "))
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
