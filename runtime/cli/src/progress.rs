//! One line on a terminal that says what a long step is doing. Elsewhere nothing is drawn.

use std::time::Duration;

use dda_core::Progress;
use dda_core::text::inert;
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone)]
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        Self(ProgressBar::no_length())
    }

    fn style(&self, template: &str) {
        self.0.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    }

    /// A line that stays, and is also written where there is no terminal.
    pub fn say(&self, line: &str) {
        use std::io::Write;
        self.0.suspend(|| writeln!(std::io::stderr(), "{}", inert(line)).ok());
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Progress for Bar {
    fn doing(&self, what: &str) {
        self.style("{spinner} {wide_msg} {elapsed}");
        self.0.set_message(inert(what));
        self.0.reset();
        if !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(120));
        }
    }

    fn announce(&self, what: &str) {
        if self.0.is_hidden() { self.say(what) } else { self.doing(what) }
    }

    fn begin(&self, total: u64) {
        self.style("{msg} {wide_bar} {percent}% {eta}");
        self.0.set_length(total);
        self.0.reset();
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}
