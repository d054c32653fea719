//! The forms of the report.

pub mod html;
mod latex;
pub mod markdown;
pub mod paper;

use dda_core::text::inert;

pub use latex::escape as escape_latex;

/// Text for one line, with nothing in it that a terminal or an XML parser would act on.
fn flat(text: &str) -> String {
    inert(&text.replace("\r\n", " ").replace('\n', " "))
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
