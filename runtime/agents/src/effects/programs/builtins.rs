//! The commands that change the shell itself.

use std::mem;
use std::path::Path;

use dda_core::Result;

use crate::effects::options::{Options, among};
use crate::effects::status::Status;
use crate::effects::syntax::MAX_BYTES;
use crate::effects::walker::Walker;
use crate::effects::words::unescape;
use crate::effects::{Program, UNKNOWN, paths};

/// These make no folder and test for none, though what they run may.
const IDLE: &str = "cd pushd pwd set export echo ls cat true : eval bash sh env timeout";

impl Walker {
    pub(super) fn builtin(&mut self, name: &str, arguments: &[String]) -> Result<Option<Status>> {
        let operands = || Options::parse(arguments, "").operands;
        match name {
            "cd" | "pushd" => {
                let folder = match operands().first() {
                    None => self.variable("HOME").concat(),
                    Some(&"-") => self.variable("OLDPWD").concat(),
                    Some(folder) => folder.to_string(),
                };
                self.set("OLDPWD", self.variable("PWD"));
                self.shell.pushed.extend((name == "pushd").then(|| self.shell.cwd.clone()));
                self.enter(&folder);
            }
            "popd" => self.shell.cwd = self.shell.pushed.pop().unwrap_or(self.locate(UNKNOWN)),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                if name == "export" || Options::parse(arguments, "").has("-x") {
                    self.note_settings(|name| name != "HOME" && operands().contains(&name));
                }
            }
            "unset" => operands().iter().for_each(|name| self.set(name, Vec::new())),
            "set" => self.set_options(arguments),
            "shift" => {
                let rest = self.shell.positional.as_ref().and_then(|all| all.get(1..));
                self.shell.positional = rest.map(Into::into);
            }
            "read" => {
                let names = Options::parse(arguments, "-d -n -p -t -u").operands;
                let input = mem::take(&mut self.input);
                let (line, rest) = input.split_once('\n').unwrap_or((&input, ""));
                let value = if names.len() == 1 && !line.is_empty() { line } else { UNKNOWN };
                names.iter().for_each(|name| self.set(name, vec![value.into()]));
                self.input = rest.into();
            }
            "echo" => {
                let flags =
                    arguments.iter().take_while(|w| matches!(&***w, "-e" | "-n" | "-en" | "-ne"));
                let (flags, words) = arguments.split_at(flags.count());
                let text = words.join(" ") + "\n";
                self.print(&if flags.concat().contains('e') { unescape(&text) } else { text });
            }
            "printf" => self.print(&formatted(arguments)),
            "eval" => return Ok(Some(self.script(&arguments.join(" "))?.of_child())),
            "trap" => {
                let (cwd, action) = (self.shell.cwd.clone(), operands().first().copied());
                self.script(action.unwrap_or_default())?;
                self.shell.cwd = cwd;
            }
            "source" | "." => {
                let file = arguments.first().map_or("", String::as_str);
                self.read(file);
                let text = self.script_text(file).unwrap_or_default();
                return Ok(Some(self.called(|walker| walker.script(&text)).unwrap_or_default()));
            }
            "false" => return Ok(Some(Status::failure())),
            "exit" | "return" => {
                let code = arguments.first().and_then(|code| code.parse::<u8>().ok());
                let passes_on = arguments.first().is_none_or(|code| code == UNKNOWN);
                let fails = code.map_or(passes_on && self.shell.after_failure, |code| code != 0);
                self.shell.may_have_left |= !fails && name == "exit";
                self.shell.may_have_returned |= !fails;
                let exits = name == "exit" || self.shell.can_return;
                return Ok(Some(Status { fails, exits, ..Status::default() }));
            }
            _ => return Ok(None),
        }
        Ok(Some(Status::default()))
    }

    fn enter(&mut self, folder: &str) {
        let is_current = paths::follow(&self.shell.entered, &self.links) == self.shell.cwd;
        self.shell.entered = paths::as_spelt(&match is_current && !folder.starts_with(UNKNOWN) {
            true => Path::new("/").join(&self.shell.entered).join(folder),
            false => self.absolute(folder),
        });
        let target = paths::follow(&self.shell.entered, &self.links);
        let is_idle = |p: &Program| among(&p.name, IDLE);
        let is_missing = !target.is_dir()
            && !target.to_string_lossy().contains(UNKNOWN)
            && self.effects.programs.iter().all(is_idle);
        let left = mem::replace(&mut self.shell.cwd, target);
        if is_missing {
            self.shell.stayed.get_or_insert(left);
        }
    }

    /// The flags of `set`, or of a shell.
    pub(super) fn set_options(&mut self, arguments: &[String]) {
        let mut on = true;
        for (index, word) in arguments.iter().enumerate() {
            match word.as_str() {
                "--" => return self.shell.positional = Some(arguments[index + 1..].into()),
                "pipefail" => self.shell.pipefail = on,
                "errexit" => self.shell.errexit = on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    on = flags.starts_with('-');
                    if flags.contains('e') {
                        self.shell.errexit = on;
                    }
                    // With `-n` nothing is run.
                    self.shell.may_have_left |= on && flags.contains('n');
                }
                _ => {}
            }
        }
    }
}

fn formatted(arguments: &[String]) -> String {
    let Some((format, values)) = arguments.split_first() else { return String::new() };
    let format = unescape(format);
    let (mut text, mut values) = (String::new(), values.iter());
    loop {
        for (index, part) in format.split("%s").enumerate() {
            text.extend((index > 0).then(|| values.next()).flatten().map(String::as_str));
            text.push_str(part);
        }
        if values.len() == 0 || !format.contains("%s") || text.len() > MAX_BYTES {
            return text;
        }
    }
}
