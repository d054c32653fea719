//! Programs that run another.

use dda_core::Result;

use super::dda::STATE_VARIABLES;
use crate::effects::UNKNOWN;
use crate::effects::options::{Options, among};
use crate::effects::status::Status;
use crate::effects::walker::Walker;

const RUNNER_FLAGS: &str = "--with --with-requirements --python -p --project --directory --extra \
    --group --env-file --from --package -n --name --prefix -e --environment";

impl Walker {
    pub(super) fn wrapper(&mut self, name: &str, arguments: &[String]) -> Result<Option<Status>> {
        // The flags that take a value, and the operands before the command.
        let (valued, skipped) = match name {
            "command" | "builtin" | "nohup" | "setsid" | "unbuffer" | "busybox" => ("", 0),
            "env" => ("-u --unset -C --chdir -S --split-string", 0),
            "sudo" | "doas" => ("-u --user -g --group -p -D --chdir", 0),
            "exec" => ("-a", 0),
            "time" => ("-f --format -o --output", 0),
            "nice" | "ionice" | "watch" => ("-n -c --adjustment --interval", 0),
            "stdbuf" => ("-i -o -e", 0),
            "timeout" => ("-k --kill-after -s --signal", 1),
            "flock" | "taskset" => ("-w --timeout", 1),
            "xargs" => ("-I -n -P -L -d -s -E -a --max-args --max-procs --delimiter", 0),
            "uvx" | "npx" => (RUNNER_FLAGS, 0),
            "uv" | "poetry" | "pipenv" | "pdm" | "pipx" | "pixi" | "conda" | "mamba"
            | "micromamba" => (RUNNER_FLAGS, 0),
            _ => return Ok(None),
        };
        let (mut options, mut command) = Options::leading(arguments, valued);
        if valued == RUNNER_FLAGS && !among(name, "uvx npx") {
            match command.split_first() {
                Some((verb, rest)) if verb == "run" => {
                    (options, command) = Options::leading(rest, valued);
                }
                _ => return Ok(None),
            }
        }
        let command = command.get(skipped..).unwrap_or_default();
        let status = self.deeper(|walker| match name {
            "command" if options.has("-v -V") => {
                walker.print(&command.join("\n"));
                Ok(Status::default())
            }
            "command" | "builtin" => walker.run(command),
            "xargs" => walker.xargs(&options, command).map(|()| Status::default()),
            "watch" => walker
                .subshell(|walker| walker.script(&command.join(" ")))
                .map(|_| Status::default()),
            _ => walker.subshell(|walker| walker.wrapped(name, &options, command)),
        })?;
        Ok(Some(match name {
            "setsid" => Status::default(),
            "exec" if !command.is_empty() => {
                self.shell.may_have_left |= status.proven.is_empty() || self.shell.tested;
                Status { exits: true, ..status }
            }
            _ => status,
        }))
    }

    fn wrapped(&mut self, name: &str, options: &Options, mut command: &[String]) -> Result<Status> {
        if let Some(folder) = options.value("-C -D --chdir --directory") {
            self.shell.cwd = self.locate(folder);
        }
        if name == "time" {
            options.value("-o --output").inspect(|file| self.write(file));
        }
        if name == "env" {
            let cleared =
                STATE_VARIABLES.into_iter().filter(|_| options.has("-i --ignore-environment"));
            cleared.chain(options.values("-u --unset")).for_each(|name| self.set(name, Vec::new()));
        }
        while let Some((name, value)) = command.first().and_then(|word| word.split_once('=')) {
            self.set(name, vec![value.into()]);
            command = &command[1..];
        }
        match (options.value("-S --split-string"), command.first()) {
            (Some(line), _) => self.script(&format!("{line} {}", command.join(" "))),
            (_, Some(file)) if name == "uv" && (file.ends_with(".py") || file == "-") => {
                self.run(&[&["python".into()], command].concat())
            }
            _ => self.run(command),
        }
    }

    fn xargs(&mut self, options: &Options, command: &[String]) -> Result<()> {
        options.value("-a").inspect(|file| self.read(file));
        let input = if self.input.is_empty() { UNKNOWN.into() } else { self.input.clone() };
        let command = if command.is_empty() { &["echo".into()] } else { command };
        match options.value("-I").or(options.has("-i --replace").then_some("{}")) {
            Some(mark) => self.run_for_each(command, mark, input.lines()),
            None => {
                let items = input.split_ascii_whitespace().map(String::from);
                let words: Vec<_> = command.iter().cloned().chain(items).collect();
                self.subshell(|walker| walker.run(&words)).map(drop)
            }
        }
    }

    pub(super) fn run_for_each<'a>(
        &mut self,
        command: &[String],
        mark: &str,
        items: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        for item in items {
            self.step()?;
            self.spend(command.iter().map(|word| word.matches(mark).count() * item.len()).sum())?;
            let words: Vec<_> = command.iter().map(|word| word.replace(mark, item)).collect();
            self.subshell(|walker| walker.run(&words))?;
            if !self.may_loop() {
                break;
            }
        }
        Ok(())
    }
}
