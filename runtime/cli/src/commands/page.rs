//! `page`: the checker for a browser, which a release carries beside the program.

use std::path::Path;
use std::{env, fs};

use dda_core::{Digest, Error, IoContext, Result};
use serde_json::json;

use crate::reply::Reply;

const NAME: &str = "dda-verify.html";

pub fn page(file: &Path) -> Result<Reply> {
    let program = env::current_exe().and_then(dunce::canonicalize).or_cannot("find", "dda")?;
    let places = [".", "../share/dda"].map(|folder| program.with_file_name(folder).join(NAME));
    let page = places.iter().find_map(|place| fs::read(place).ok()).ok_or_else(|| {
        Error::input(
            "this dda came without the page",
            format!("install the wheel or the archive; or run `make page` in a checkout, which writes target/dist/{NAME}"),
        )
    })?;
    if fs::read(file).is_ok_and(|there| there != page) {
        return Err(Error::input(
            format!("{} exists", file.display()),
            "remove it, or give another name",
        ));
    }
    fs::write(file, &page).or_cannot("write", file)?;
    let mut reply =
        Reply::new(json!({"file": file.to_string_lossy(), "sha256": Digest::of(&page)}));
    reply
        .text
        .line(format_args!(
            "wrote {}; open it in a browser, and drop a bundle on it",
            file.display()
        ))
        .field("SHA-256", Digest::of(&page))
        .line("a reviewer should get their copy from the project, and not from the analyst");
    Ok(reply)
}
