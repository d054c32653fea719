//! What a call in a program does with the strings that it is handed.

use std::path::Path;

use super::{Value, join, parent};
use crate::effects::options::among;
use crate::effects::reach::{Extent, Filter};
use crate::effects::walker::Walker;
use crate::effects::{UNKNOWN, paths};

/// These give back the path or the text that they are given.
const KEEPS: &str = "str sorted list tuple set c resolve absolute abspath realpath normpath expanduser \
    fspath as_posix strip dedent format Request URL normalizePath enumerate reversed iter next min max";
/// These take a path only as text, or tell no more than `ls` would.
const HARMLESS: &str = "print log cat message paste paste0 len repr exists existsSync isfile isdir \
    is_file is_dir stat statSync lstat getsize getmtime size info basename splitext relpath \
    replace sub subn search match findall compile split startswith endswith count find index includes \
    append add extend insert update push get setdefault dump dumps safe_dump stringify write \
    writelines exit warning error debug urlparse urljoin quote dict isinstance \
    ValueError RuntimeError SystemExit FileNotFoundError Exception Error walk join partition rsplit \
    rfind removeprefix removesuffix escape pprint chmod access islink readlink samefile relative_to";
const WRITES: &str = "savefig savetxt savez save imsave tofile writeFile writeFileSync appendFile \
    appendFileSync createWriteStream truncate truncateSync ggsave ExcelWriter to_csv to_json \
    to_parquet to_excel to_pickle to_feather to_html to_markdown write_csv write_parquet write_json \
    sink_csv sink_parquet";
/// These take the data first, and then the file.
const WRITES_SECOND: &str = "write_csv write_tsv write_table writeLines saveRDS fwrite urlretrieve";
const SHELLS: &str = "system system2 popen Popen check_output check_call getoutput getstatusoutput \
    execSync execFileSync spawnSync spawn terminal";
const CLIENTS: &str = "requests httpx aiohttp urllib3 axios";

pub struct Invocation<'a> {
    /// `os.path.join` is three names.
    pub names: &'a [&'a str],
    pub receiver: Value,
    pub arguments: Vec<(Option<&'a str>, Value)>,
}

impl Invocation<'_> {
    /// The argument at this place, or by one of these names.
    fn argument(&self, place: usize, names: &str) -> &[String] {
        let named = self.arguments.iter().find(|(name, _)| name.is_some_and(|n| among(n, names)));
        let placed = self.arguments.get(place).filter(|(name, _)| name.is_none());
        named.or(placed).map_or(&[], |(_, value)| value)
    }

    fn joined(&self) -> Value {
        let receiver = Some(self.receiver.clone()).filter(|value| !value.is_empty());
        let parts = receiver.into_iter().chain(self.arguments.iter().map(|(_, v)| v.clone()));
        parts.reduce(|head, tail| join(&head, "/", &tail)).unwrap_or(vec![".".into()])
    }
}

impl Walker {
    pub(super) fn invocation(&mut self, call: Invocation) -> Value {
        let name = call.names.last().copied().unwrap_or_default();
        let owner = call.names.iter().rev().nth(1).copied().unwrap_or_default();
        let first =
            call.argument(0, "file path filename fname path_or_buf filepath_or_buffer url src");
        // A method of a path has its subject in front, and its other arguments one place earlier.
        let is_method = !call.receiver.is_empty();
        let subject = if is_method { &call.receiver } else { first };
        let second = call.argument(usize::from(!is_method), "mode dst target");
        match (owner, name) {
            (_, "Path" | "PurePath" | "joinpath") | ("path", "join") | ("file", "path") => {
                return call.joined();
            }
            (_, "dirname") => return parent(first),
            (_, "getenv") | ("environ", "get") => {
                let set = self.shell.variables.get(&first.concat());
                return set.map_or(call.argument(1, "default").to_vec(), |values| values.to_vec());
            }
            (_, "cwd" | "getcwd") => return vec![".".into()],
            ("Path", "home") | ("os", "homedir") => return vec!["~".into()],
            (_, "glob" | "iglob") => return call.joined().into_iter().take(16).collect(),
            (_, "rglob") => return join(&join(subject, "/", &["**".into()]), "/", first),
            (_, "iterdir") => return join(subject, "/", &["*".into()]),
            (_, "listdir" | "readdirSync") => return vec!["*".into()],
            _ if among(name, KEEPS) => return subject.to_vec(),
            (_, "chdir" | "setwd") => self.each(first, |w, folder| w.shell.cwd = w.locate(folder)),
            (_, "open" | "openSync") => {
                let mode = second.first().map_or("r", String::as_str);
                if mode.contains(['w', 'a', 'x', '+']) {
                    self.each(subject, Self::write);
                }
                if mode.contains('r') {
                    self.each(subject, Self::open);
                }
            }
            (_, "read_text" | "read_bytes") => self.each(subject, Self::open),
            (_, "write_text" | "write_bytes" | "touch") => self.each(&call.receiver, Self::write),
            (_, "mkdir" | "makedirs" | "mkdirSync") => {
                self.each(subject, |walker, folder| walker.change(folder, Extent::Folder));
            }
            ("os" | "file" | "", "remove") | (_, "unlink" | "unlinkSync" | "rmtree" | "rmSync") => {
                self.each(subject, Self::remove);
            }
            // That of pandas, which takes one name.
            (_, "rename") if owner != "os" && second.is_empty() => {}
            ("os", "replace") | (_, "rename" | "renameSync" | "move") => {
                self.transfer_each(subject, second, Self::rename);
            }
            (_, "copy" | "copy2" | "copyfile" | "copytree" | "copyFileSync" | "cpSync")
                if !is_method =>
            {
                self.transfer_each(first, second, |w, from, to| {
                    w.copy(from, to, &Filter::default())
                });
            }
            ("subprocess" | "sp" | "", "run" | "call") | ("child_process", "exec") => {
                self.spawn(&call);
            }
            _ if among(name, SHELLS) => self.spawn(&call),
            (_, "sql" | "execute" | "query" | "read_sql" | "read_sql_query" | "dbGetQuery") => {
                call.arguments.iter().flat_map(|(_, texts)| texts).for_each(|text| self.sql(text));
            }
            _ if is_fetch(owner, name, first) => {
                let address = if name == "request" { call.argument(1, "url") } else { first };
                self.fetch(address.first().map_or(UNKNOWN, String::as_str));
                if name == "urlretrieve" || owner == "download" {
                    self.each(call.argument(1, "filename destfile"), Self::write);
                }
            }
            _ if owner == "write" || among(name, WRITES) || among(name, WRITES_SECOND) => {
                let comes_second =
                    owner == "write" || (first.is_empty() && among(name, WRITES_SECOND));
                let file = if comes_second { call.argument(1, "file con") } else { first };
                self.each(file, Self::write);
            }
            _ if among(name, HARMLESS) => {}
            _ => {
                let takes_folders = among(name, "read_parquet scan_parquet dataset ParquetDataset");
                for (_, value) in &call.arguments {
                    self.each(value, Self::open);
                    if takes_folders {
                        self.each(value, |walker, folder| {
                            walker.read_below(folder, &Filter::default())
                        });
                    }
                }
            }
        }
        Value::new()
    }

    fn each(&mut self, paths: &[String], act: impl Fn(&mut Self, &str)) {
        for path in paths.iter().filter(|path| !path.contains('\n')) {
            let path = paths::with_home(Path::new(path), self.effects.home.as_deref());
            let path = path.to_string_lossy();
            // A glob here is what `glob()` would give, or what a library would expand.
            let is_glob = path.contains('*') && !path.contains(' ');
            let found = if is_glob { paths::expand(&path, &self.shell.cwd) } else { Vec::new() };
            found.iter().for_each(|file| act(self, &file.to_string_lossy()));
            if found.is_empty() {
                act(self, &path);
            }
        }
    }

    pub(super) fn open(&mut self, name: &str) {
        if is_address(name) { self.fetch(name) } else { self.read_matching(name) }
    }

    fn transfer_each(&mut self, sources: &[String], to: &[String], act: fn(&mut Self, &str, &str)) {
        let to = to.first().map_or(UNKNOWN, String::as_str);
        self.each(sources, |walker, from| match Path::new(from).file_name() {
            Some(name) if walker.is_folder(to) && !walker.is_folder(from) => {
                act(walker, from, &format!("{to}/{}", name.display()));
            }
            _ => act(walker, from, to),
        });
    }

    /// Its status is not the program's, and a text that is no command is passed over.
    fn spawn(&mut self, call: &Invocation) {
        let words = [call.argument(0, "args command"), call.argument(1, "")].concat();
        let status = self.subshell(|walker| {
            if let [folder] = call.argument(usize::MAX, "cwd") {
                walker.shell.cwd = walker.locate(folder);
            }
            match words.as_slice() {
                [line] => walker.script(line),
                words => walker.deeper(|walker| walker.run(words)),
            }
        });
        drop(status);
    }
}

fn is_address(text: &str) -> bool {
    ["http://", "https://", "ftp://"].iter().any(|scheme| text.starts_with(scheme))
}

fn is_fetch(owner: &str, name: &str, first: &[String]) -> bool {
    let has_address = first.first().is_some_and(|text| is_address(text));
    among(name, "urlopen urlretrieve HTTPConnection HTTPSConnection web_search web_extract")
        || (owner, name) == ("download", "file")
        || (among(name, "get post put patch delete head request")
            && (has_address || among(owner, CLIENTS)))
}
