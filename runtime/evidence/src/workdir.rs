use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use dda_core::{ChunkSource, Digest, Error, Hashed, IoContext, Result, Step};
use dda_record::journal::Journal;

use crate::checked::Checked;
use crate::folder::Folder;
use crate::git::Repo;
use crate::git_copy::GitCopy;
use crate::notes::Notes;
use crate::{Objects, Register};

/// The folder of a workdir that holds its evidence.
pub const ANALYSIS: &str = ".analysis";
/// The file that states the question and the plan.
pub const SPEC: &str = "spec.md";
/// The file that names the sources and the settings.
pub const CONFIG: &str = "config.yaml";
pub(crate) const JOURNAL: &str = "journal.jsonl";
pub(crate) const OBJECTS: &str = "objects";

/// The folder of one analysis, and the places outside it where its evidence is kept.
pub struct Workdir {
    root: PathBuf,
    /// The path from the top of the repository, with a slash after each name.
    pub(crate) place: String,
    pub(crate) repo: Repo,
    register: Register,
    written: Mutex<Journal>,
    pub(crate) checked: Checked,
    pub(crate) vouched: Mutex<Option<String>>,
    /// What the steps that were taken in it have to tell.
    pub notes: Notes,
}

impl Workdir {
    /// Makes the folder, and a git repository in it if it lies in none.
    pub fn create(folder: &Path, state: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder).or_cannot("make", folder)?;
        let root = dunce::canonicalize(folder).or_cannot("resolve", folder)?;
        let repo = Repo::around(&root)?.map_or_else(|| Repo::init(&root), Ok)?;
        Self::new(root, repo, state)
    }

    /// An empty workdir in `folder`, with a repository and a register that nothing else shares.
    pub fn apart(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).or_cannot("resolve", folder)?;
        let root = folder.join("workdir");
        Self::new(root.clone(), Repo::init(&root)?, &folder.join("state"))
    }

    /// The nearest workdir from `start` upward, even one whose `.analysis` is gone.
    pub fn find(start: &Path, state: &Path) -> Result<Self> {
        let start = dunce::canonicalize(start).or_cannot("open", start)?;
        let none = || {
            Error::input(
                format!("there is no analysis in or above {}", start.display()),
                Step::Init,
            )
        };
        let Some(repo) = Repo::around(&start)? else {
            let root = start
                .ancestors()
                .find(|folder| {
                    folder.join(ANALYSIS).is_dir() || Register::at(state).last_at(folder).is_some()
                })
                .ok_or_else(none)?;
            return Err(Error::input(
                format!("{} is not in a git repository", root.display()),
                "run `git init` there, and then `dda recover`",
            ));
        };
        let top = repo.top.clone();
        let upward = || start.ancestors().take_while(|folder| folder.starts_with(&top));
        for root in upward() {
            if root.join(ANALYSIS).is_dir()
                || GitCopy::last_at(&repo, &place_of(root, &repo)?)?.is_some()
            {
                return Self::new(root.into(), repo, state);
            }
        }
        let register = Register::at(state);
        let root = upward().find(|root| register.last_at(root).is_some());
        Self::new(root.ok_or_else(none)?.into(), repo, state)
    }

    fn new(root: PathBuf, repo: Repo, state: &Path) -> Result<Self> {
        let (place, register) = (place_of(&root, &repo)?, Register::at(state));
        Ok(Self {
            place,
            root,
            repo,
            register,
            written: Mutex::default(),
            checked: Checked::default(),
            vouched: Mutex::default(),
            notes: Notes::default(),
        })
    }

    /// As this process last wrote it. Where a copy has the same bytes, they need no second parse.
    pub(crate) fn written(&self) -> MutexGuard<'_, Journal> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The journal as this process last wrote it, or as abridged in a checkpoint; or else empty.
    pub fn last_written(&self) -> Journal {
        self.written().clone()
    }

    /// The folder of the analysis, with its spec and its config.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The top of the repository's work tree.
    pub fn repository(&self) -> &Path {
        &self.repo.top
    }

    /// The user's register, which holds the third copy.
    pub fn register(&self) -> &Register {
        &self.register
    }

    pub(crate) fn folder(&self) -> Folder {
        analysis_in(&self.root)
    }

    /// The path of a file in `.analysis`, as git names it.
    pub(crate) fn git_path(&self, name: &str) -> String {
        format!("{}{ANALYSIS}/{name}", self.place)
    }

    /// A file in `.analysis`; `None` if it is missing.
    pub fn read_file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.folder().read(name)
    }

    /// The same, but no more than its first `limit` bytes.
    pub fn read_file_up_to(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        self.folder().read_up_to(name, limit)
    }

    /// Whether anything in `.analysis` has that name, even a link that cannot be followed.
    pub fn has_file(&self, name: &str) -> bool {
        self.root.join(ANALYSIS).join(name).symlink_metadata().is_ok()
    }

    /// Writes a file by its path in the workdir, whole or not at all.
    pub fn write_file(&self, path: &str, bytes: &[u8]) -> Result<()> {
        Folder::at(self.root.clone()).replace(path, bytes)
    }

    /// A file by its path in the workdir; `None` if it is missing.
    pub fn read_path(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Folder::at(self.root.clone()).read(path)
    }

    /// Removes the file at `path`, from the workdir's root.
    pub fn remove_file(&self, path: &str) -> Result<()> {
        Folder::at(self.root.clone()).remove(path)
    }

    /// The file with the journal of the analysis `id`: the register's, which git cannot roll back, if
    /// this account has written to it.
    pub fn journal_file(&self, id: &str) -> PathBuf {
        let registered = self.register.entry(id).path().join(JOURNAL);
        if registered.is_file() { registered } else { self.root.join(ANALYSIS).join(JOURNAL) }
    }

    /// git's common directory.
    pub fn git_folder(&self) -> &Path {
        &self.repo.common
    }

    /// A committed object of the analysis `id`, also while git has taken it out of the workdir.
    pub fn object_of(&self, id: &str, digest: Digest) -> Result<Hashed> {
        self.register.objects(id).get(digest)?.map_or_else(|| self.object(digest), Ok)
    }

    /// The committed objects.
    pub fn objects(&self) -> Objects {
        Objects::inside(self.folder(), OBJECTS)
    }

    /// What is never committed: snapshots, outputs and large modules.
    pub fn store(&self) -> Objects {
        Objects::inside(self.repo.private(), "store")
    }

    /// Notes on large source files, which spare hashing them again to learn that they are unchanged.
    pub fn stamps(&self) -> Objects {
        Objects::inside(self.repo.private(), "stamps")
    }

    /// The secret behind this repository's pseudonyms, made on first use and also put in the store.
    /// The caller is a writer.
    pub fn pseudonym_key(&self) -> Result<Hashed> {
        const FILE: &str = "pseudonym-key";
        let folder = self.repo.private();
        let key = folder
            .read(FILE)?
            .map_or_else(|| crate::random_id::<32>().map(String::into_bytes), Ok)?;
        let key = Hashed::new(key);
        folder.replace(FILE, key.bytes())?;
        self.store().put(&key).map(|()| key)
    }

    /// A committed object, or else one from the store.
    pub fn object(&self, digest: Digest) -> Result<Hashed> {
        self.objects().get(digest)?.map_or_else(|| self.store().fetch(digest), Ok)
    }

    fn committed_journal(&self) -> Result<Vec<u8>> {
        Ok(self.repo.committed(&self.git_path(JOURNAL))?.unwrap_or_default())
    }

    /// Whether the journal on the current branch names `digest`.
    pub fn is_committed(&self, digest: Digest) -> Result<bool> {
        let journal = self.committed_journal()?;
        Ok(String::from_utf8_lossy(&journal).contains(&digest.to_string()))
    }

    /// Whether the journal on the current branch has this very line.
    pub fn has_committed(&self, seq: u64, line: Digest) -> Result<bool> {
        let journal = self.committed_journal()?;
        Ok(journal.split(|byte| *byte == b'\n').nth(seq as usize).map(Digest::of) == Some(line))
    }

    /// Whether the journal that the user has staged names `digest`.
    pub fn is_staged(&self, digest: Digest) -> Result<bool> {
        let staged = self.repo.in_index(&self.git_path(JOURNAL), 0..=0)?.concat();
        Ok(String::from_utf8_lossy(&staged).contains(&digest.to_string()))
    }

    /// Whether `journal` has the events of both sides of git's conflict over it. `None` if there is
    /// no such conflict.
    pub fn conflict_is_joined_in(&self, journal: &Journal) -> Result<Option<bool>> {
        let sides = self.repo.conflicting(&self.git_path(JOURNAL))?;
        let mut parsed = sides.iter().filter_map(|side| Journal::parse(side, journal).ok());
        let is_joined = |side: &Journal| side.id() != journal.id() || journal.covers(side);
        Ok((!sides.is_empty()).then(|| parsed.all(|side| is_joined(&side.journal))))
    }

    /// Whether no merge, rebase or the like is under way.
    pub fn git_is_at_rest(&self) -> bool {
        self.repo.require_at_rest().is_ok()
    }

    /// Fails if dda could not commit now.
    pub fn require_committable(&self) -> Result<()> {
        self.why_git_commits().map(drop)
    }

    /// The same, with the reason if the commit takes the git program.
    pub fn why_git_commits(&self) -> Result<Option<String>> {
        self.repo.require_committable(&self.place)
    }

    /// Fails if a copy of `source` in the store could be read by someone who cannot read `source`.
    pub fn require_no_new_readers(&self, source: &Path) -> Result<()> {
        if self.repo.readers.may_read(source, &self.repo.common) {
            return Ok(());
        }
        Err(Error::refused(
            format!(
                "this repository is shared with a group (core.sharedRepository) that cannot read {}, and the snapshot would let it",
                source.display()
            ),
            "let the group read the file, or work in a clone of your own",
        ))
    }

    /// Fails early if one of the disks that hold the evidence has less than `bytes` free.
    pub fn require_room(&self, bytes: u64) -> Result<()> {
        let register = Objects::new(self.register.path().into(), "analyses");
        [self.objects(), self.store(), register].iter().try_for_each(|one| one.require_room(bytes))
    }
}

impl ChunkSource for Workdir {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        self.object(digest)
    }
}

pub(crate) fn analysis_in(workdir: &Path) -> Folder {
    Folder::at(workdir.join(ANALYSIS))
}

fn place_of(root: &Path, repo: &Repo) -> Result<String> {
    let names = root.strip_prefix(&repo.top).unwrap_or(root).iter();
    let place: Option<String> = names.map(|name| Some(format!("{}/", name.to_str()?))).collect();
    place.ok_or_else(|| {
        Error::input(format!("the name of {} is not UTF-8", root.display()), "rename the folder")
    })
}
