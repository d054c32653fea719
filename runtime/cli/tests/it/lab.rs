//! A scratch folder with a home, a register and a workdir of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::skip::or_skip;

pub const JOURNAL: &str = ".analysis/journal.jsonl";
pub const SPEC: &str = ".analysis/spec.md";
pub const CONFIG: &str = ".analysis/config.yaml";
pub const ORDERS: &str = "arm,total\na,10\nb,32\n";

/// rustup finds its toolchains through HOME, so the real compiler goes first on the path.
static PATH: LazyLock<String> =
    LazyLock::new(|| format!("{}:{}", *COMPILER, std::env::var("PATH").unwrap()));

/// The folder that holds rustc.
pub static COMPILER: LazyLock<String> = LazyLock::new(|| {
    let sysroot = Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout;
    format!("{}/bin", String::from_utf8(sysroot).unwrap().trim())
});

#[derive(Clone)]
pub struct Lab {
    scratch: Arc<tempfile::TempDir>,
    pub work: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    pub env: Vec<(&'static str, String)>,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn test_python() -> Option<String> {
    or_skip("DDA_TEST_PYTHON", "a python that has requirements-dev.txt")
}

pub fn spec(variants: &str) -> String {
    format!(
        "---\nquestion: Is b ahead?\ndecision: none\naudience: self\ntier: EXPLORE\nsources: [orders]\n\
         variants: [{variants}]\nprior_exposure: none\n---\nCompare the totals.\n"
    )
}

/// A module that prints `text`, then its copy of `/data/orders/orders.csv`, and records `n = 1`.
pub fn echo(text: &str) -> String {
    include_str!("../guests/echo.wat").replace("TEXT", &format!("{text:<8}"))
}

/// A module whose `_start` is `body`.
pub fn wat(body: &str) -> String {
    format!(r#"(module (memory (export "memory") 1) (func $start (export "_start") {body}))"#)
}

impl Lab {
    pub fn new() -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        let root = dunce::canonicalize(scratch.path()).unwrap();
        let work = root.join("my wörk");
        fs::create_dir_all(&work).unwrap();
        // Shared, so that the SDK is built once.
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        Self { scratch, work, state: root.join("state"), cache, env: Vec::new() }
    }

    /// Ready to lock, with `variants` planned.
    pub fn planned(variants: &str) -> Self {
        let lab = Self::new();
        lab.plan(variants);
        lab
    }

    pub fn plan(&self, variants: &str) {
        self.dda("init").ok();
        self.write("data/orders.csv", ORDERS);
        self.write(CONFIG, "version: 1\ndata_roots:\n  orders:\n    paths: [data/orders.csv]\n");
        self.write(SPEC, spec(variants));
    }

    pub fn locked(variants: &str) -> Self {
        let lab = Self::planned(variants);
        lab.dda("lock").ok();
        lab
    }

    /// Locked, with one run of `a`.
    pub fn with_a_run() -> Self {
        let lab = Self::locked("a");
        lab.run("a.wat", echo("a"), "").ok();
        lab
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.scratch.path()).unwrap().join(name)
    }

    /// The same account, in another folder.
    pub fn at(&self, folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        Self { work: folder, ..self.clone() }
    }

    /// A copy of the whole repository, under an account with an empty register and cache.
    pub fn copied(&self, name: &str) -> Self {
        let copy = self.stranger(name);
        copy_folder(&self.work, &copy.work);
        copy
    }

    pub fn cloned(&self, name: &str) -> Self {
        let clone = self.stranger(name);
        self.git(&["clone", ".", clone.work.to_str().unwrap()]);
        clone
    }

    fn stranger(&self, name: &str) -> Self {
        let folder = self.outside(name);
        Self {
            work: folder.join("work"),
            state: folder.join("state"),
            cache: folder.join("cache"),
            ..self.clone()
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.work.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{path} lacks {from}");
        self.write(path, self.read(path).replace(from, to));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.work).env_clear().stdin(Stdio::null());
        command
            .env("PATH", &*PATH)
            .env("HOME", self.outside("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("DDA_STATE_DIR", &self.state)
            .env("DDA_CACHE_DIR", &self.cache)
            .envs(self.env.clone());
        command
    }

    /// `words` is split at spaces.
    pub fn dda_command(&self, words: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_dda"));
        command.args(words.split_whitespace());
        command
    }

    pub fn dda(&self, words: &str) -> Said {
        Said::from(self.dda_command(words).output().unwrap())
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.dda(&format!("{words} --json")).ok().json()
    }

    /// Writes `variants/<file>` and runs it under the file's stem, with `--json`.
    pub fn run(&self, file: &str, source: impl AsRef<[u8]>, more: &str) -> Said {
        self.write(&format!("variants/{file}"), source);
        self.dda(&format!(
            "run --variant {} variants/{file} --json {more}",
            file.split('.').next().unwrap()
        ))
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.try_git(arguments).ok().stdout
    }

    pub fn try_git(&self, arguments: &[&str]) -> Said {
        let identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "core.quotepath=off",
        ];
        Said::from(self.command("git").args(identity).args(arguments).output().unwrap())
    }

    pub fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-m", "Work"]);
    }

    pub fn events(&self) -> Vec<Value> {
        self.read(JOURNAL).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn store(&self) -> PathBuf {
        self.path(".git/dda/store")
    }

    #[track_caller]
    pub fn verifies(&self, runs: usize) {
        let verdict = self.json("verify");
        assert_eq!((&verdict["ok"], &verdict["replayed"]), (&true.into(), &runs.into()));
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    assert!(Command::new("cp").arg("-a").arg(from.join(".")).arg(to).status().unwrap().success());
}

/// Every file below `folder`, with its bytes.
pub fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![(path.clone(), fs::read(path).unwrap())]
            }
        })
        .collect()
}

#[derive(Debug)]
pub struct Said {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Said {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{:.3000}\n{:.3000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no {words:?} in\n{:.3000}\n{:.3000}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn hides(self, words: &str) -> Self {
        assert!(
            !self.stdout.contains(words) && !self.stderr.contains(words),
            "{words:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The first entry of `runs`.
    #[track_caller]
    pub fn run(&self) -> Value {
        self.json()["runs"][0].clone()
    }
}
