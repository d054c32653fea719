//! One simple command, with its assignments and redirects.

use std::mem;
use std::path::PathBuf;

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
    IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect, SimpleCommand,
    SubshellCommand,
};
use dda_core::Result;

use super::UNKNOWN;
use super::options::among;
use super::programs::shows_no_values;
use super::status::Status;
use super::syntax::MAX_BYTES;
use super::walker::Walker;

#[derive(Default)]
pub struct Streams {
    input: Option<String>,
    /// Those that are opened for reading.
    pub files: Vec<String>,
    /// Where stdout goes.
    output: Option<PathBuf>,
}

impl Walker {
    pub fn simple(&mut self, command: &SimpleCommand) -> Result<Status> {
        let before = self.reads_so_far();
        let mut streams = Streams::default();
        let mut words = match &command.word_or_name {
            Some(name) => self.fields(&name.value)?,
            None => Vec::new(),
        };
        let declares =
            words.first().is_some_and(|name| among(name, "export local declare readonly typeset"));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams)?,
                Item::AssignmentWord(assignment, _) if declares => {
                    let (name, values) = self.assignment(assignment)?;
                    self.set(&name, values);
                    words.push(name);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.fields(&word.value)?);
                }
                Item::ProcessSubstitution(_, child) => {
                    let (name, printed) = (format!("/dev/fd/{UNKNOWN}"), self.process(child)?);
                    self.texts.insert(self.locate(&name), printed);
                    words.push(name);
                }
            }
        }
        let mut shadowed = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams)?,
                Item::AssignmentWord(assignment, _) => {
                    let (name, values) = self.assignment(assignment)?;
                    shadowed.push((self.shell.variables.insert(name.clone(), values.into()), name));
                }
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        if !words.first().is_some_and(|name| shows_no_values(name) || name == "dda") {
            streams.files.iter().for_each(|file| self.read(file));
        }
        let status = self.with_streams(streams, before, |walker| walker.call(&words))?;
        // An assignment in front of a command holds for that command alone.
        for (old, name) in shadowed.into_iter().rev().filter(|_| !words.is_empty()) {
            match old {
                Some(old) => self.shell.variables.insert(name, old),
                None => self.shell.variables.remove(&name),
            };
        }
        Ok(status)
    }

    fn call(&mut self, words: &[String]) -> Result<Status> {
        // Taken out while it runs, so that a function that calls itself is followed once.
        let function = words.first().and_then(|name| self.shell.functions.remove_entry(name));
        let Some((name, body)) = function else { return self.run(words) };
        let outer = self.shell.positional.replace(words[1..].into());
        let walk = |walker: &mut Self| walker.redirected(&body.0, body.1.as_ref());
        let status = self.deeper(|walker| walker.called(walk));
        self.shell.positional = outer;
        self.shell.functions.insert(name, body);
        status
    }

    fn assignment(&mut self, assignment: &Assignment) -> Result<(String, Vec<String>)> {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let before = self.reads_so_far();
        let mut values = if assignment.append { self.variable(name) } else { Vec::new() };
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                values = vec![values.concat() + &self.text(&word.value)?]
            }
            AssignmentValue::Array(items) => {
                for (_, word) in items {
                    values.extend(self.fields(&word.value)?);
                }
            }
        }
        if values.iter().map(|value| value.len() + 16).sum::<usize>() > MAX_BYTES {
            values = vec![UNKNOWN.into()];
        }
        self.captured.extend(self.read_since(before));
        Ok((name.clone(), values))
    }

    fn process(&mut self, child: &SubshellCommand) -> Result<String> {
        Ok(self.capture(|walker| walker.subshell(|walker| walker.list(&child.list)))?.1)
    }

    pub fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) -> Result<()> {
        let (descriptor, kind, word) = match redirect {
            IoRedirect::HereDocument(_, document) => {
                let text = &document.doc.value;
                let expands = document.requires_expansion;
                streams.input = Some(if expands { self.document(text)? } else { text.clone() });
                return Ok(());
            }
            IoRedirect::HereString(_, word) => {
                streams.input = Some(self.text(&word.value)? + "\n");
                return Ok(());
            }
            IoRedirect::File(_, kind, Target::ProcessSubstitution(_, child)) => {
                let printed = self.process(child)?;
                if matches!(kind, Kind::Read) {
                    streams.input = Some(printed);
                }
                return Ok(());
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return Ok(()),
            IoRedirect::File(number, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                (*number, kind, word)
            }
            IoRedirect::OutputAndError(word, true) => (None, &Kind::Append, word),
            IoRedirect::OutputAndError(word, false) => (None, &Kind::Write, word),
        };
        for file in self.fields(&word.value)? {
            let is_descriptor = file.chars().all(|c| c.is_ascii_digit() || c == '-');
            match kind {
                Kind::DuplicateInput => {}
                Kind::DuplicateOutput if is_descriptor => {}
                Kind::Read | Kind::ReadAndWrite => {
                    if matches!(kind, Kind::ReadAndWrite) {
                        self.write(&file);
                    }
                    let known = self.texts.get(&self.locate(&file)).cloned();
                    streams.input = Some(known.unwrap_or(UNKNOWN.into()));
                    streams.files.push(file);
                }
                Kind::Write | Kind::Append | Kind::Clobber | Kind::DuplicateOutput => {
                    self.write(&file);
                    let path = self.locate(&file);
                    match matches!(kind, Kind::Append).then(|| self.script_text(&file)).flatten() {
                        Some(text) => self.texts.insert(path.clone(), text),
                        None => self.texts.remove(&path),
                    };
                    if matches!(descriptor, None | Some(1)) {
                        streams.output = Some(path);
                    }
                }
            }
        }
        Ok(())
    }

    /// What was read since `before`, for its words and redirects, is fed to the command.
    pub fn with_streams(
        &mut self,
        streams: Streams,
        before: (usize, usize),
        walk: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        let outer_input = streams.input.map(|input| mem::replace(&mut self.input, input));
        let outer_fed = self.fed.len();
        self.fed.extend(self.read_since(before));
        let (status, printed) = self.capture(walk)?;
        self.spend(printed.len())?;
        match streams.output {
            Some(file) => self.texts.entry(file).or_default().push_str(&printed),
            None => self.print(&printed),
        }
        self.fed.truncate(outer_fed);
        if let Some(input) = outer_input {
            self.input = input;
        }
        Ok(status)
    }
}
