//! Programs that search: `grep` and its kind, and `find`.

use dda_core::Result;

use crate::effects::options::{Options, among};
use crate::effects::reach::{Filter, Tree};
use crate::effects::walker::Walker;

const GREP_FLAGS: &str = "-e --regexp -f --file -A -B -C -m --max-count --context --after-context \
    --before-context --include --exclude --exclude-dir";
const RIPGREP_FLAGS: &str = "-g --glob --iglob -t --type -T --type-not -d --max-depth -r --replace \
    -M --max-columns -j --threads --color --sort -E --encoding";

impl Walker {
    pub(super) fn search(&mut self, name: &str, arguments: &[String]) -> bool {
        let is_grep = among(name, "grep egrep fgrep zgrep ggrep");
        if !is_grep && !among(name, "rg ag ack") {
            return false;
        }
        let valued = format!("{GREP_FLAGS} {}", if is_grep { "" } else { RIPGREP_FLAGS });
        let options = Options::parse(arguments, &valued);
        self.read_all(&options.values("-f --file"));
        if options.has("-l --files --files-with-matches --files-without-match")
            || (is_grep && options.has("-L"))
            || options.operands.is_empty() && !options.has("-e --regexp -f --file")
        {
            return true;
        }
        let files = options.operands_after(usize::from(!options.has("-e --regexp -f --file")));
        let is_flat = is_grep && !options.has("-r -R --recursive --dereference-recursive");
        if is_flat || options.has("-q --quiet") {
            self.read_all(files);
            return true;
        }
        let mut filter = Filter {
            skips_hidden: !is_grep
                && !options.has("--hidden -.")
                && !arguments.concat().contains("-uu"),
            skips_ignored: !is_grep && !options.has("-u --no-ignore --no-ignore-vcs"),
            max_depth: options.value("-d --max-depth").and_then(|depth| depth.parse().ok()),
            ..Filter::default()
        };
        options.values("--include -g --glob --iglob").iter().for_each(|glob| filter.glob(glob));
        filter
            .exclude
            .extend(options.values("--exclude --exclude-dir").into_iter().map(Into::into));
        filter.include.extend(options.values("-t --type").into_iter().map(glob_of_type));
        filter.exclude.extend(options.values("-T --type-not").into_iter().map(glob_of_type));
        let searches_here = files.is_empty() && (is_grep || self.input.is_empty());
        for file in if searches_here { &["."] } else { files } {
            self.read_below(file, &filter);
        }
        true
    }

    /// Nothing is walked: one made-up path for each root stands for all that would be found.
    pub(super) fn find(&mut self, arguments: &[String]) -> Result<()> {
        let flags = arguments.iter().take_while(|word| among(word, "-H -L -P")).count();
        let arguments = &arguments[flags..];
        let roots = arguments.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
        let (roots, expression) = arguments.split_at(roots);
        let Search { filter, commands, finds_nothing } = Search::of(expression);
        let mut found = Vec::new();
        for root in if roots.is_empty() { vec![".".into()] } else { roots.to_vec() } {
            let root = self.locate(&root);
            let stand_in = root.join(format!("\u{e000}{}", self.selections.len()));
            found.push(if root.is_dir() { &stand_in } else { &root }.display().to_string());
            if !finds_nothing {
                self.selections.insert(stand_in, Tree { root, filter: filter.clone() });
            }
        }
        if commands.is_empty() {
            self.print(&(found.join("\n") + "\n"));
        }
        for command in commands {
            self.deeper(|walker| walker.run_for_each(&command, "{}", found.iter().map(|f| &**f)))?;
        }
        Ok(())
    }
}

fn glob_of_type(name: &str) -> String {
    let extension = match name {
        "python" => "py",
        "rust" => "rs",
        "markdown" => "md",
        "r" => "R",
        "json" => "json*",
        other => other,
    };
    format!("*.{extension}")
}

#[derive(Default)]
struct Search {
    filter: Filter,
    commands: Vec<Vec<String>>,
    /// Nothing with contents, that is.
    finds_nothing: bool,
}

impl Search {
    fn of(expression: &[String]) -> Self {
        let mut search = Self::default();
        let (mut words, mut negated) = (expression.iter(), false);
        while let Some(word) = words.next() {
            let filter = &mut search.filter;
            match word.as_str() {
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                    let list =
                        if negated { &mut filter.exclude } else { &mut filter.include_folders };
                    list.extend(words.next().cloned());
                }
                "-prune" if words.as_slice().first().is_some_and(|next| among(next, "-o -or")) => {
                    filter.exclude.append(&mut filter.include_folders);
                }
                "-maxdepth" => filter.max_depth = words.next().and_then(|depth| depth.parse().ok()),
                "-empty" => search.finds_nothing |= !negated,
                "-delete" => search.commands.push(["rm", "-r", "{}"].map(String::from).into()),
                "-exec" | "-execdir" | "-ok" => {
                    let command = words.by_ref().take_while(|word| !among(word, "; +"));
                    search.commands.push(command.cloned().collect());
                }
                _ => {}
            }
            negated = among(word, "! -not");
        }
        search
    }
}
