//! Programs that run a text: from an argument, a file or stdin.

use std::fs::File;
use std::io::Read;
use std::mem;

use dda_core::Result;

use crate::effects::UNKNOWN;
use crate::effects::options::{Options, among};
use crate::effects::status::Status;
use crate::effects::walker::Walker;

/// Only this much of a script is read.
const MAX_SCRIPT: u64 = 64 << 10;
const SHELLS: &str = "sh bash zsh dash ksh ash";

impl Walker {
    pub(super) fn interpreter(
        &mut self,
        name: &str,
        arguments: &[String],
    ) -> Result<Option<Status>> {
        if among(name, SHELLS) {
            return self.subshell(|walker| walker.new_shell(arguments)).map(Some);
        }
        // The flags that give the program, and the others that take a value.
        let (inline, valued) = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        {
            "python" | "pypy" | "ipython" => ("-c", "-m -W -X"),
            "node" | "bun" | "tsx" => ("-e -p --eval --print", "-r --require --input-type"),
            "Rscript" | "R" | "julia" => ("-e", ""),
            "perl" | "ruby" => ("-e -E", "-I -M -r"),
            "duckdb" | "sqlite" | "psql" | "mysql" | "clickhouse" | "clickhouse-local" => {
                self.database(arguments);
                return Ok(Some(Status::default()));
            }
            _ => return Ok(None),
        };
        // What follows `-m MODULE` is the module's.
        if let Some(at) = arguments.iter().position(|word| word == "-m")
            && arguments[..at].iter().all(|word| word.starts_with('-') && word != "-c")
        {
            return self.deeper(|walker| walker.run(&arguments[at + 1..])).map(Some);
        }
        let (options, rest) = Options::leading(arguments, &format!("{inline} {valued}"));
        match (options.values(inline), rest.first().filter(|file| *file != "-")) {
            (texts, _) if !texts.is_empty() => self.code(&texts.join("\n"), None),
            (_, Some(file)) => self.code(&self.script_text(file).unwrap_or_default(), Some(file)),
            _ => self.input_texts().iter().for_each(|program| self.code(program, None)),
        }
        self.unknown(rest);
        if among(name, "perl ruby") && options.has("-i") {
            rest.iter().for_each(|file| self.write(file));
        }
        self.print(UNKNOWN);
        Ok(Some(Status::default()))
    }

    fn new_shell(&mut self, arguments: &[String]) -> Result<Status> {
        let (options, rest) = Options::leading(arguments, "-o -O");
        self.begin_shell();
        self.set_options(&arguments[..arguments.len() - rest.len()]);
        match rest.split_first() {
            _ if options.has("-n") => Ok(Status::default()),
            Some((text, rest)) if options.has("-c") => {
                self.set("0", rest.first().cloned().into_iter().collect());
                self.shell.positional = Some(rest.get(1..).unwrap_or_default().into());
                self.script(text)
            }
            Some((file, rest)) if !options.has("-s") && file != "-" => {
                self.read(file);
                Ok(self.shell_file(file, rest))
            }
            _ => {
                self.shell.positional = Some(rest.into());
                let texts = self.input_texts();
                Ok(texts.iter().fold(Status::default(), |_, t| self.script(t).unwrap_or_default()))
            }
        }
    }

    fn begin_shell(&mut self) {
        (self.shell.errexit, self.shell.pipefail, self.shell.tested) = (false, false, false);
        (self.shell.after_failure, self.shell.can_return) = (false, false);
    }

    /// A script that cannot be followed is like any unknown program.
    fn shell_file(&mut self, file: &str, arguments: &[String]) -> Status {
        self.set("0", vec![file.into()]);
        self.set("BASH_SOURCE", vec![file.into()]);
        self.shell.positional = Some(arguments.into());
        // Of a script that is cut short, the end may hide a status.
        let is_whole = |text: &str| (text.len() as u64) < MAX_SCRIPT;
        let text = self.script_text(file);
        let status = text.and_then(|text| self.script(&text).ok().filter(|_| is_whole(&text)));
        status.unwrap_or_else(|| {
            self.unknown(arguments);
            Status::default()
        })
    }

    /// A file that is run by its path.
    pub(super) fn executable(&mut self, file: &str, arguments: &[String]) -> Status {
        let Some(text) = self.script_text(file) else { return Status::default() };
        let first_line = text.lines().next().and_then(|line| line.strip_prefix("#!"));
        if first_line.is_some_and(|line| !line.split(['/', ' ']).any(|word| among(word, SHELLS))) {
            self.code(&text, Some(file));
            return Status::default();
        }
        let status = self.subshell(|walker| {
            walker.begin_shell();
            Ok(walker.shell_file(file, arguments))
        });
        status.unwrap_or_default()
    }

    pub fn script_text(&self, file: &str) -> Option<String> {
        let path = self.locate(file);
        if let Some(text) = self.texts.get(&path) {
            return Some(text.clone());
        }
        let mut bytes = Vec::new();
        // Opening a pipe would wait.
        let opened = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        opened.take(MAX_SCRIPT).read_to_end(&mut bytes).ok()?;
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into())
    }

    /// The text on stdin, or else that of the files that go there.
    fn input_texts(&mut self) -> Vec<String> {
        match mem::take(&mut self.input) {
            input if input.trim() == UNKNOWN => {
                let files = self.fed.iter().take(4);
                files.filter_map(|file| self.script_text(&file.to_string_lossy())).collect()
            }
            input => vec![input],
        }
    }

    fn database(&mut self, arguments: &[String]) {
        let mut statements = self.input_texts();
        for (index, word) in arguments.iter().enumerate() {
            if index > 0 && among(&arguments[index - 1], "-f -init") {
                statements.extend(self.script_text(word));
            }
            self.read(word);
            statements.push(word.clone());
        }
        statements.iter().for_each(|text| self.sql(text));
        self.print(UNKNOWN);
    }
}
