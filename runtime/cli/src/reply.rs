//! What a command answers, in both its forms.

use std::io::{self, Write};
use std::process::ExitCode;

use dda_core::Error;
use serde_json::{Value, json};

use crate::text::Text;

#[derive(Default)]
pub struct Reply {
    /// An object. `ok`, `notes` and `error` are added to it.
    pub json: Value,
    pub text: Text,
    /// Bytes to print as they are, in place of `text`.
    pub raw: Option<Vec<u8>>,
    /// Sets the exit code. There may be a result beside it.
    pub error: Option<Error>,
    /// The stderr and the exit code that another program's protocol asks for, beside `raw`.
    pub ending: Option<(String, u8)>,
}

impl Reply {
    pub fn new(json: Value) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn failure(error: Error) -> Self {
        Self { error: Some(error), ..Self::new(json!({})) }
    }

    pub fn print(mut self, as_json: bool, notes: &[String]) -> ExitCode {
        let mut messages = Text::default();
        let result = if as_json {
            self.json["ok"] = self.error.is_none().into();
            self.json["notes"] = notes.into();
            if let Some(error) = &self.error {
                self.json["error"] = json!(error);
            }
            format!("{}\n", self.json).into_bytes()
        } else {
            for note in notes {
                messages.line(format_args!("note: {note}"));
            }
            self.raw.unwrap_or_else(|| self.text.as_str().into())
        };
        // With nowhere to report a failure of stderr, the exit code is all that is left.
        io::stderr().write_all(messages.as_str().as_bytes()).ok();
        let written = io::stdout().write_all(&result).and_then(|()| io::stdout().flush());
        let unwritten = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        let unwritten = unwritten.map(|error| {
            Error::input(format!("cannot write to stdout: {error}"), "check where it goes")
        });

        if let Some((stderr, code)) = self.ending.filter(|_| !as_json) {
            io::stderr().write_all(stderr.as_bytes()).ok();
            return code.into();
        }
        let Some(error) = self.error.or(unwritten) else { return ExitCode::SUCCESS };
        if !as_json {
            let mut report = Text::default();
            for line in error.detail.iter().flat_map(|detail| detail.lines()) {
                report.line(line);
            }
            report
                .line(format_args!(
                    "{}: {}",
                    if error.kind == dda_core::ErrorKind::Waiting { "waiting" } else { "error" },
                    error.cause
                ))
                .line(format_args!("  fix: {}", error.remedy));
            io::stderr().write_all(report.as_str().as_bytes()).ok();
        }
        error.kind.exit_code().into()
    }
}
