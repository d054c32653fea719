//! Programs that copy, move, remove or edit files.

use std::path::PathBuf;

use super::last_name;
use crate::effects::options::{Options, among};
use crate::effects::reach::{Extent, Filter};
use crate::effects::walker::Walker;

impl Walker {
    pub(super) fn file_tool(&mut self, name: &str, arguments: &[String]) -> bool {
        let parse = |valued| Options::parse(arguments, valued);
        match name {
            "cp" | "mv" | "ln" | "install" => {
                self.transfer(name, &parse("-t --target-directory -S --suffix -m -o -g"));
            }
            "rsync" | "scp" => self.transfer(name, &parse("-e --exclude --include --filter")),
            "rm" | "unlink" | "trash" | "trash-put" => {
                let options = parse("");
                let recursive = name != "rm" || options.has("-r -R --recursive");
                for file in &options.operands {
                    if recursive || !self.entry(file).is_dir() || self.entry(file).is_symlink() {
                        self.remove(file);
                    }
                }
            }
            "mkdir" | "rmdir" => {
                parse("-m").operands.iter().for_each(|folder| self.change(folder, Extent::Folder));
            }
            "touch" | "truncate" | "shred" => {
                let options = parse("-d -t -r -s -n --size --date --reference");
                options.operands.iter().for_each(|file| self.write(file));
            }
            "chmod" | "chown" | "chgrp" | "chattr" => {
                // A mode may look like a flag, as `-w` does.
                let is_flag =
                    |word: &&String| word.starts_with("--") || among(word, "-R -v -f -c -h");
                for file in arguments.iter().filter(|word| !is_flag(word)).skip(1) {
                    self.change(file, Extent::Kept);
                }
            }
            "dd" => {
                for word in arguments {
                    word.strip_prefix("if=").inspect(|file| self.read(file));
                    word.strip_prefix("of=").inspect(|file| self.write(file));
                }
            }
            "diff" => {
                let options = parse("-x --exclude -U -I");
                let exclude = options.values("-x --exclude").into_iter().map(Into::into).collect();
                let max_depth = (!options.has("-r --recursive")).then_some(1);
                let filter = Filter { exclude, max_depth, ..Filter::default() };
                if !options.has("-q --brief") {
                    options.operands.iter().for_each(|file| self.read_below(file, &filter));
                }
            }
            "cmp" if !parse("").has("-l --verbose -b --print-bytes") => {}
            _ => return false,
        }
        true
    }

    fn transfer(&mut self, name: &str, options: &Options) {
        let syncs = among(name, "rsync scp");
        let given = options.value("-t --target-directory");
        let (target, sources) = match (given, options.operands.split_last()) {
            _ if name == "install" && options.has("-d") => return,
            _ if name == "rsync" && options.has("-n --dry-run --list-only") => return,
            (Some(folder), _) => (folder, options.operands.as_slice()),
            (None, Some((_, []))) if name == "ln" => (".", options.operands.as_slice()),
            (None, Some((target, sources))) if !sources.is_empty() => (*target, sources),
            _ => return,
        };
        let replaces =
            options.has("-T --no-target-directory") || (name == "ln" && options.has("-n"));
        let into = !replaces && (given.is_some() || sources.len() > 1 || self.is_folder(target));
        for source in sources {
            let contents = source.ends_with("/.") || (name == "rsync" && source.ends_with('/'));
            let inside = format!("{target}/{}", last_name(source));
            let destination = if into && !contents { inside.as_str() } else { target };
            if name == "mv" {
                self.rename(source, destination);
            } else if name == "ln" && options.has("-s --symbolic") {
                let link = self.entry(destination);
                let relative = options.has("-r --relative");
                let target = if relative { self.locate(source) } else { PathBuf::from(source) };
                self.record(link.clone(), Extent::Itself);
                self.links.insert(link, target);
            } else if options.has("-r -R -a --recursive --archive") || !self.locate(source).is_dir()
            {
                let exclude = options.values("--exclude").into_iter().map(Into::into).collect();
                let filter = Filter { exclude, ..Filter::default() };
                if syncs && target.contains(':') {
                    self.read_below(source, &filter);
                    continue;
                }
                self.copy(source, destination, &filter);
                if options.has("--delete") {
                    self.change(destination, Extent::Below(filter));
                }
                if options.has("--remove-source-files") {
                    self.remove(source);
                }
            }
        }
    }

    pub fn copy(&mut self, source: &str, destination: &str, filter: &Filter) {
        self.read_below(source, filter);
        self.change(destination, self.arrival(source));
    }

    pub fn rename(&mut self, source: &str, destination: &str) {
        self.remove(source);
        self.record(self.entry(destination), self.arrival(source));
    }

    fn arrival(&self, source: &str) -> Extent {
        Some(self.locate(source))
            .filter(|path| path.is_dir())
            .map_or(Extent::Itself, Extent::CopyOf)
    }

    pub(super) fn editor(&mut self, name: &str, arguments: &[String]) -> bool {
        let parse = |valued| Options::parse(arguments, valued);
        match name {
            "sed" | "gsed" => {
                let options = parse("-e --expression -f --file");
                let scripted = options.has("-e --expression -f --file");
                // BSD's `-i ''` leaves an empty operand.
                let files = options.operands.iter().filter(|word| !word.is_empty());
                let in_place = options.has("-i --in-place");
                files.skip(usize::from(!scripted)).for_each(|file| self.edit(file, in_place));
            }
            "awk" | "gawk" | "mawk" | "jq" | "yq" => {
                let is_awk = name.ends_with("awk");
                let options = parse(if is_awk { "-F -v -f -i" } else { "-f --indent" });
                let in_place = options.has("-i --inplace");
                let files = options.operands_after(usize::from(!options.has("-f")));
                let is_file =
                    |word: &&&str| word.contains(['.', '/']) && !word.contains(['=', ' ']);
                files.iter().filter(is_file).for_each(|file| self.edit(file, in_place));
                self.read_all(files);
                if is_awk {
                    options.operands.first().inspect(|program| self.awk(program));
                }
            }
            "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "ex" | "sponge" | "dos2unix"
            | "unix2dos" => {
                let options = parse("-c --cmd");
                let files = options.operands.iter().filter(|word| !word.starts_with('+'));
                files.for_each(|file| self.edit(file, !options.has("-R")));
            }
            "patch" => self.patch(&parse("-p -i --input -d -o")),
            "black" | "isort" | "ruff" | "rustfmt" | "sqlfluff" => self.format(name, &parse("-l")),
            _ => return false,
        }
        true
    }

    fn edit(&mut self, file: &str, in_place: bool) {
        self.read(file);
        if in_place {
            self.write(file);
        }
    }

    /// `print > "file"` and `getline < "file"`.
    fn awk(&mut self, program: &str) {
        let parts: Vec<_> = program.split('"').collect();
        let mut prints = false;
        for pair in parts.chunks_exact(2) {
            let statement = pair[0].rsplit([';', '{', '}']).next().unwrap_or_default();
            prints = statement.contains("print") || (prints && statement == pair[0]);
            let statement = statement.trim_end();
            if prints && statement.ends_with('>') && pair[1].contains(['.', '/']) {
                self.write(pair[1]);
            } else if statement.ends_with('<') && statement.contains("getline") {
                self.read(pair[1]);
            }
        }
    }

    fn patch(&mut self, options: &Options) {
        if !options.has("--dry-run") {
            match options.operands.first() {
                Some(file) => self.write(file),
                None => self.apply(options.value("-i --input")),
            }
        }
    }

    /// The files that a unified diff changes.
    pub(super) fn apply(&mut self, file: Option<&str>) {
        let fed = self.fed.last().map(|file| file.display().to_string());
        let text = file.or(fed.as_deref()).and_then(|file| self.script_text(file));
        let text = text.unwrap_or(self.input.clone());
        for name in text.lines().filter_map(|line| line.strip_prefix("+++ ")) {
            let name = name.split('\t').next().unwrap_or(name);
            self.write(name.strip_prefix("b/").unwrap_or(name));
        }
    }

    fn format(&mut self, name: &str, options: &Options) {
        let has_verb = among(name, "ruff sqlfluff");
        let verb = options.operands.first().filter(|_| has_verb);
        let rewrites = verb.is_none_or(|verb| among(verb, "format fix")) || options.has("--fix");
        if !rewrites || options.has("--check --diff --check-only --version --help -h") {
            return;
        }
        let glob = match name {
            "rustfmt" => "*.rs",
            "sqlfluff" => "*.sql",
            _ => "*.py",
        };
        let filter = Filter { include: vec![glob.into()], ..Filter::default() };
        let files = options.operands_after(usize::from(has_verb));
        for file in if files.is_empty() && verb.is_some() { &["."] } else { files } {
            self.change(file, Extent::Below(filter.clone()));
        }
    }
}
