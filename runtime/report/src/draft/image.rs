//! An image that a run wrote. It is only ever a data URI, in which a browser runs and loads nothing.

use base64ct::{Base64, Encoding};

use super::syntax::Exhibit;
use crate::doc::{Block, Picture};
use crate::format::Format;
use crate::ledger::Ledger;
use crate::write::html::escape;

const MAX_IMAGE: usize = 2 << 20;

pub fn embed(
    exhibit: &Exhibit,
    bytes: &[u8],
    description: &str,
    ledger: &mut Ledger,
) -> Result<Block, String> {
    if exhibit.format != Format::default() || !exhibit.column_formats.is_empty() {
        return Err("an image takes no format".into());
    }
    if bytes.len() > MAX_IMAGE {
        return Err(format!("an image has at most {} MiB", MAX_IMAGE >> 20));
    }
    let is_svg = |text: &str| {
        text.trim_start_matches('\u{feff}').trim().starts_with('<') && text.contains("<svg")
    };
    let kind = match str::from_utf8(bytes) {
        _ if bytes.starts_with(b"\x89PNG\r\n\x1a\n") => "png",
        Ok(text) if is_svg(text) => "svg+xml",
        _ => return Err("the output is neither an SVG nor a PNG".into()),
    };
    let (uri, alt) =
        (format!("data:image/{kind};base64,{}", Base64::encode_string(bytes)), escape(description));
    // The run's own file could run a script if it were opened, so the Markdown gets it wrapped.
    let wrapper = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="680" height="510" role="img"><title>{alt}</title><rect width="680" height="510" fill="#fff"/><image width="680" height="510" href="{uri}"/></svg>"##
    );
    Ok(Block::Picture(Picture {
        file: ledger.attach("image", "svg", wrapper + "\n"),
        description: description.into(),
        markup: format!(r#"<img alt="{alt}" src="{uri}">"#),
    }))
}
