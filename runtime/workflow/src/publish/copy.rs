//! A copy of the report for Word, or as a PDF. pandoc makes it, and nothing checks it afterwards.

use std::path::Path;
use std::process::Command;

use dda_core::{Error, IoContext, Result};
use dda_evidence::Workdir;
use dda_record::layout::REPORTS;
use dda_record::report::Reported;

/// The report's Markdown, and nothing that could make text into commands.
const FROM: &str = "commonmark+pipe_tables+footnotes+tex_math_dollars-raw_html";

/// Fails unless `file` says what to make.
pub fn require_known_ending(file: &Path) -> Result<()> {
    match file.extension().and_then(|it| it.to_str()) {
        Some("docx" | "odt" | "pdf") => Ok(()),
        _ => Err(Error::input(
            format!("{} names no kind of copy", file.display()),
            "end it in .docx, .odt or .pdf",
        )),
    }
}

/// `reported` is the report whose files are in the workdir.
pub fn write(workdir: &Workdir, reported: &Reported, file: &Path) -> Result<()> {
    let target = std::path::absolute(file).or_cannot("resolve", file)?;
    let mut pandoc = Command::new("pandoc");
    pandoc.current_dir(workdir.root().join(REPORTS)).args([dda_report::MARKDOWN, "--from", FROM]);
    pandoc.arg(format!("--metadata=date:A copy of dda report {}", reported.digest()));
    let done = pandoc
        .args(["--shift-heading-level-by=-1", "--output"])
        .arg(target)
        .output()
        .map_err(|error| {
            Error::input(
                format!("the report is made, but a copy needs pandoc, which did not run: {error}"),
                "install pandoc, or print answer.html from a browser",
            )
        })?;
    let remedy =
        "a PDF needs LaTeX, and its charts rsvg-convert; or print answer.html from a browser";
    let failure = || {
        Error::input(
            format!("the report is made, but pandoc could not write {}", file.display()),
            remedy,
        )
    };
    done.status
        .success()
        .then_some(())
        .ok_or_else(|| failure().with_detail(String::from_utf8_lossy(&done.stderr).into_owned()))
}
