//! What every command needs from its surroundings.

use std::cell::OnceCell;
use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dda_core::text::shell_word;
use dda_core::{Error, Host, IoContext, Result};
use dda_engines::EngineCache;
use dda_evidence::{Notes, Workdir};
use dda_kernel::SealedKernel;

use etcetera::BaseStrategy;

use crate::args::Place;
use crate::progress::Bar;
use crate::text::Text;

pub struct Context {
    given: Option<PathBuf>,
    json: bool,
    /// The command only looks, and so prepares for no data that is yet to come.
    pub only_judges: bool,
    /// How keeping the data out of git went, once a workdir has been found.
    pub data_in_git: OnceCell<Result<()>>,
    pub notes: Notes,
    pub bar: Bar,
}

impl Context {
    pub fn new(workdir: Option<PathBuf>, json: bool) -> Self {
        let (notes, bar) = (Notes::default(), Bar::new());
        Self { given: workdir, json, only_judges: true, data_in_git: OnceCell::new(), notes, bar }
    }

    /// Says something now, ahead of the reply. A script that asked for JSON gets only that.
    pub fn tell<'a>(&self, lines: impl IntoIterator<Item = &'a str>) {
        if !self.json {
            let mut text = Text::default();
            for line in lines {
                text.line(line);
            }
            self.bar.clear();
            io::stderr().write_all(text.as_str().as_bytes()).ok();
        }
    }

    /// The answer, or `None` if there is no terminal to ask at.
    pub fn ask(&self, question: &str) -> Result<Option<String>> {
        if self.json || !io::stdin().is_terminal() {
            return Ok(None);
        }
        self.tell([question]);
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).or_cannot("read", "the terminal")?;
        Ok(Some(answer.trim().into()))
    }

    /// Shows what is about to be signed. At a terminal it also asks.
    pub fn put_to_the_person(&self, heading: &str, lines: &[String]) -> Result<()> {
        self.tell([heading].into_iter().chain(lines.iter().map(String::as_str)));
        let Some(answer) = self.ask("Go on? Type yes or no.")? else { return Ok(()) };
        match answer.to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Error::refused(
                "you did not say yes, so nothing was recorded",
                "run the command again when you agree",
            )),
        }
    }

    /// Takes a command's own folder argument in place of `--workdir`.
    pub fn at(&mut self, place: Place) -> Result<&mut Self> {
        match (&self.given, place.dir) {
            (Some(given), Some(dir)) if *given != dir => {
                return Err(Error::input(
                    "two different workdirs were given",
                    "give the folder or --workdir, not both",
                ));
            }
            (_, Some(dir)) => self.given = Some(dir),
            (_, None) => {}
        }
        Ok(self)
    }

    pub fn folder(&self) -> &Path {
        self.given.as_deref().unwrap_or(".".as_ref())
    }

    pub fn workdir(&self) -> Result<Workdir> {
        if self.folder().is_file() {
            return Err(Error::input(
                format!(
                    "{} is a file, and this command takes the folder of an analysis",
                    self.folder().display()
                ),
                "give that folder; a bundle is checked with `dda verify FILE`",
            ));
        }
        let mut workdir = Workdir::find(self.folder(), &state_folder()?)?;
        workdir.notes = self.notes.clone();
        self.keep_data_out_of_git(&workdir);
        Ok(workdir)
    }

    pub fn keep_data_out_of_git(&self, workdir: &Workdir) {
        self.data_in_git
            .get_or_init(|| dda_workflow::keep_data_out_of_git(workdir, !self.only_judges));
    }

    pub fn host(&self, workdir: &Workdir) -> Result<Host> {
        self.host_for(Some(workdir))
    }

    pub fn host_for(&self, workdir: Option<&Workdir>) -> Result<Host> {
        Ok(Host {
            kernel: Arc::new(self.kernel(workdir)?),
            engines: Arc::new(self.engines()),
            progress: Arc::new(self.bar.clone()),
        })
    }

    /// Native code that came with a workdir must never run, so a cache inside one is not used.
    pub fn kernel(&self, workdir: Option<&Workdir>) -> Result<SealedKernel> {
        SealedKernel::new(
            cache_folder()
                .filter(|cache| workdir.is_none_or(|workdir| !lies_in(cache, workdir.root()))),
        )
    }

    pub fn engine(&self) -> Result<dda_agents::Engine> {
        Ok(dda_agents::Engine {
            state: state_folder()?,
            cache: cache_folder(),
            home: home_folder().ok(),
        })
    }

    pub fn engines(&self) -> EngineCache {
        let executable = env::current_exe().and_then(dunce::canonicalize).ok();
        EngineCache::new(executable.as_deref().and_then(Path::parent), cache_folder().as_deref())
            .keeping_in(state_folder().ok())
    }
}

/// `command` so that it works from the current folder.
pub fn from_here(command: &str, workdir: &Workdir) -> String {
    let root = shell_word(&workdir.root().to_string_lossy());
    match command.strip_prefix("git ") {
        Some(_) if dunce::canonicalize(".").is_ok_and(|here| here == workdir.root()) => {
            command.into()
        }
        Some(rest) => format!("git -C {root} {rest}"),
        None if lies_in(".".as_ref(), workdir.root()) => command.into(),
        None => format!("{command} --workdir {root}"),
    }
}

pub fn lies_in(path: &Path, folder: &Path) -> bool {
    let absolute = std::path::absolute(path).unwrap_or_default();
    absolute
        .ancestors()
        .find_map(|existing| dunce::canonicalize(existing).ok())
        .is_some_and(|path| path.starts_with(folder))
}

fn overridden(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

pub fn home_folder() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|_| Error::input("there is no home folder", "set HOME"))
}

pub fn state_folder() -> Result<PathBuf> {
    let usual = || {
        let folders = etcetera::choose_base_strategy().ok()?;
        Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("dda"))
    };
    overridden("DDA_STATE_DIR").or_else(usual).ok_or_else(|| {
        Error::input("there is no home folder for the register", "set DDA_STATE_DIR")
    })
}

pub fn cache_folder() -> Option<PathBuf> {
    overridden("DDA_CACHE_DIR")
        .or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("dda")))
}
