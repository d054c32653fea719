//! What each program does with its arguments. One that is not known reads the files it is handed.

mod archives;
mod builtins;
mod dda;
mod files;
mod git;
mod interpreters;
mod net;
mod search;
mod wrappers;

use dda_core::Result;

use super::options::{Options, among};
use super::status::Status;
use super::walker::Walker;
use super::words::WORD_BYTES;
use super::{Program, UNKNOWN, paths};

/// So much of a program's input is kept, to tell whether it sends a report.
const MAX_INPUT: usize = 64 << 10;

/// These tell names, sizes and digests, and nothing of what a file holds.
pub fn shows_no_values(name: &str) -> bool {
    among(
        name,
        "ls stat test [ du df wc file tree eza exa realpath readlink basename dirname which type \
         sha256sum sha1sum sha512sum shasum md5sum md5 b2sum b3sum cksum lsof lsattr getfacl \
         namei echo printf true : sleep date man",
    )
}

pub fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

impl Walker {
    pub fn run(&mut self, words: &[String]) -> Result<Status> {
        let Some((path, arguments)) = words.split_first() else {
            // `$(< file)`
            self.print(if self.fed.is_empty() { "" } else { UNKNOWN });
            return Ok(Status::default());
        };
        let name = last_name(path).trim_end_matches(".exe");
        let input = self.input[..self.input.floor_char_boundary(MAX_INPUT)].to_owned();
        let fed = [self.fed.as_slice(), &self.captured].concat();
        self.spend(input.len() + (fed.len() + arguments.len()) * WORD_BYTES)?;
        self.effects.programs.push(Program {
            name: name.into(),
            arguments: arguments.to_vec(),
            cwd: self.shell.cwd.clone(),
            input,
            fed,
        });
        if name == "dda" {
            return Ok(self.dda(arguments));
        }
        for family in [Self::builtin, Self::wrapper, Self::interpreter] {
            if let Some(status) = family(self, name, arguments)? {
                return Ok(status);
            }
        }
        if name == "find" {
            return self.find(arguments).map(|()| Status::default());
        }
        if self.printer(name, arguments) {
            return Ok(Status::default());
        }
        self.print(UNKNOWN);
        let families = [Self::file_tool, Self::editor, Self::archiver, Self::search, Self::client];
        if name == "git" {
            self.git(arguments);
        } else if !shows_no_values(name) && !families.iter().any(|f| f(self, name, arguments)) {
            self.unknown(arguments);
            if path.contains('/') {
                return Ok(self.executable(path, arguments));
            }
        }
        Ok(Status::default())
    }

    pub fn unknown(&mut self, arguments: &[String]) {
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let (flag, value) = word.split_once('=').map_or((&**word, None), |(a, b)| (a, Some(b)));
            if among(flag, "-o --out --output --output-file --outfile") {
                // In `ps -o pid` and `kubectl -o json` it names no file.
                let value = value.or_else(|| words.next().map(String::as_str));
                value.filter(|value| value.contains(['/', '.'])).inspect(|file| self.write(file));
            } else {
                self.read(word.trim_start_matches('@'));
                value.inspect(|value| self.read(value.trim_start_matches('@')));
            }
        }
    }

    /// Programs whose output is known, or is their input.
    fn printer(&mut self, name: &str, arguments: &[String]) -> bool {
        let options =
            Options::parse(arguments, if name == "cat" || name == "tee" { "" } else { "-n" });
        let first = options.operands.first().copied().unwrap_or(".");
        let lines = match name {
            "pwd" => self.variable("PWD"),
            "which" => vec![first.into()],
            "basename" => {
                let suffix = options.operands.get(1).unwrap_or(&"");
                vec![last_name(first).strip_suffix(suffix).unwrap_or(last_name(first)).into()]
            }
            "dirname" if first == UNKNOWN => vec![UNKNOWN.into()],
            "dirname" => vec![first.rsplit_once('/').map_or(".", |(folder, _)| folder).into()],
            "realpath" | "readlink" => vec![self.locate(first).display().to_string()],
            "mktemp" => vec![format!("/tmp/{UNKNOWN}{}", self.steps)],
            "ls" if options.has("-l") => return false,
            "ls" if self.is_folder(first) && !options.has("-d") => {
                let names = paths::expand("*", &self.locate(first));
                names.iter().map(|name| name.display().to_string()).collect()
            }
            "ls" => options.operands.iter().map(|file| file.to_string()).collect(),
            "git" if arguments == ["rev-parse", "--show-toplevel"] => {
                let top = paths::work_tree(&self.shell.cwd);
                vec![top.map_or(UNKNOWN.into(), |top| top.display().to_string())]
            }
            "tee" => {
                options.operands.iter().for_each(|file| self.write(file));
                self.texts.insert(self.locate(first), self.input.clone());
                vec![self.input.trim_end_matches('\n').into()]
            }
            "cat" | "head" | "tail" | "sort" | "uniq"
                if options.operands.iter().all(|file| *file == "-") && !options.has("-o") =>
            {
                vec![self.input.trim_end_matches('\n').into()]
            }
            _ => return false,
        };
        // An empty word would make `"$(ls new)/"` the root.
        self.print(&if lines.is_empty() { UNKNOWN.into() } else { lines.join("\n") + "\n" });
        true
    }
}
