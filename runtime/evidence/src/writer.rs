//! Bringing the three copies into line, and appending to them.

use std::fs::File;

use dda_core::text::count;
use dda_core::{Digest, Error, Hashed, Result};
use dda_record::journal::{FORMAT, Init, Journal, Parsed};
use serde::Serialize;

use crate::git_copy::GitCopy;
use crate::survey::Survey;
use crate::workdir::{ANALYSIS, CONFIG, JOURNAL, OBJECTS, SPEC};
use crate::{Objects, Workdir, now, random_id};

const ATTRIBUTES: &str = ".gitattributes";
/// Evidence is checked byte for byte, and two journals are joined by `dda recover`, not by git.
const ATTRIBUTES_TEXT: &str = "* -text -ident -filter\njournal.jsonl -merge\n";

/// The right to append. Other writers in the repository wait until it is dropped.
pub struct Writer<'w> {
    workdir: &'w Workdir,
    id: String,
    journal: Journal,
    git_copy: GitCopy<'w>,
    /// What was recovered when this writer was opened. It is in the journal too.
    pub recovered: Vec<String>,
    /// Lines that the workdir had lost were put back.
    pub restored: bool,
    /// The journal of the analysis that this one has just begun to follow.
    pub followed: Option<Journal>,
    _locks: [File; 2],
}

/// Where the three copies stand before a flush. `None` is a file that has to be written anew.
struct Held<'a> {
    own: Option<&'a Journal>,
    in_git: &'a Journal,
    registered: Option<&'a Journal>,
}

impl<'w> Writer<'w> {
    pub(crate) fn first(
        workdir: &'w Workdir,
        followed: Option<Journal>,
        lock: File,
    ) -> Result<Self> {
        let id = random_id::<16>()?;
        let mut journal = Journal::default();
        let follows = followed.as_ref().and_then(Journal::id);
        journal.push(&now(), &Init { format: FORMAT, analysis: id.clone(), follows }, &[]);
        let mut writer = Self {
            workdir,
            journal,
            git_copy: GitCopy::of(&workdir.repo, &id)?,
            recovered: Vec::new(),
            restored: false,
            followed,
            _locks: [lock, workdir.register().entry(&id).lock("lock")?],
            id,
        };
        writer.flush(&Held { own: None, in_git: &Journal::default(), registered: None })?;
        writer.settle().map(|()| writer)
    }

    /// For copies that are known to end as `journal` does.
    pub(crate) fn after(
        workdir: &'w Workdir,
        id: String,
        journal: Journal,
        git_copy: GitCopy<'w>,
        locks: [File; 2],
    ) -> Result<Self> {
        let (recovered, restored, followed) = (Vec::new(), false, None);
        let writer =
            Self { workdir, id, journal, git_copy, recovered, restored, followed, _locks: locks };
        writer.settle().map(|()| writer)
    }

    /// Makes `journal` the journal of all three copies, and journals what that took.
    pub(crate) fn catch_up(
        mut recovered: Vec<String>,
        workdir: &'w Workdir,
        survey: Survey<'w>,
        mut journal: Journal,
        others: &[Objects],
        locks: [File; 2],
    ) -> Result<Self> {
        let Survey { id, own, git_copy, in_git, registered } = survey;
        let register = workdir.register().objects(&id);
        let own_lines = own.as_ref().map_or(0, |own| own.journal.shared_with(&journal));
        // One command may open many writers, and checks each object once.
        let checked =
            Some(workdir.written().shared_with(&journal)).filter(|lines| *lines <= own_lines);
        let lost_objects = workdir.lacking_objects(&journal, checked.unwrap_or(0))?;
        for &digest in &lost_objects {
            let nearby = [&register]
                .into_iter()
                .chain(others)
                .find_map(|objects| objects.get(digest).ok()?);
            let object =
                nearby.map_or_else(|| git_copy.object(digest), |object| Ok(Some(object)))?;
            workdir.objects().put(&object.ok_or_else(|| no_copy_of(digest))?)?;
        }

        let lost_lines = journal.lines().len() - own_lines;
        if own.as_ref().is_ok_and(|own| own.torn) {
            recovered.push("dropped the part of a line that a crash left".into());
        }
        for (lost, noun) in [(lost_lines, "event"), (lost_objects.len(), "object")] {
            if lost > 0 {
                recovered.push(format!("restored {} to the workdir", count(lost, noun)));
            }
        }
        if in_git.head() != journal.head() && lost_lines == 0 {
            recovered.push(format!("brought {} up to the journal", git_copy.name));
        }
        if !recovered.is_empty() {
            journal.push(&now(), &serde_json::json!({"kind": "mend", "mended": recovered}), &[]);
        }

        let whole =
            |copy: Result<Parsed>| copy.ok().filter(|copy| !copy.torn).map(|copy| copy.journal);
        let (own, registered) = (whole(own), whole(registered));
        let mut writer = Self {
            workdir,
            id,
            journal,
            git_copy,
            recovered,
            restored: lost_lines > 0,
            followed: None,
            _locks: locks,
        };
        writer.flush(&Held {
            own: own.as_ref(),
            in_git: &in_git,
            registered: registered.as_ref(),
        })?;
        writer.settle().map(|()| writer)
    }

    fn settle(&self) -> Result<()> {
        if !self.workdir.folder().has(ATTRIBUTES) {
            self.workdir.folder().replace(ATTRIBUTES, ATTRIBUTES_TEXT.as_bytes())?;
        }
        self.workdir.register().note_workdir(&self.id, self.workdir.root())
    }

    /// Writes what each copy lacks: the journal, then the ref, then the register.
    fn flush(&mut self, held: &Held) -> Result<()> {
        let (workdir, journal) = (self.workdir, &self.journal);
        let objects_from =
            |first| journal.objects_from(first).into_iter().map(|digest| workdir.object(digest));
        workdir.checked.write(&workdir.folder(), held.own, journal)?;

        let in_git = held.in_git.shared_with(journal);
        if let Some(last) = journal.lines()[in_git..].last() {
            let objects = objects_from(in_git).collect::<Result<Vec<_>>>()?;
            self.git_copy.extend(
                &journal.bytes(in_git..),
                &objects,
                &workdir.place,
                &format!("{} {}\n", last.seq, last.kind),
            )?;
        }

        let register = workdir.register().objects(&self.id);
        for object in
            objects_from(held.registered.map_or(0, |registered| registered.shared_with(journal)))
        {
            register.put(&object?)?;
        }
        workdir.checked.write(&workdir.register().entry(&self.id), held.registered, journal)?;
        workdir.written().clone_from(journal);
        Ok(())
    }

    /// The id of the analysis that it writes to.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// With all that has been appended so far. From a checkpoint it is abridged.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Stores `objects`, then writes `event` to every copy of the journal, which must serialise as an object with
    /// a `kind`. Once this returns, killing the process erases nothing.
    pub fn append(&mut self, event: &impl Serialize, objects: &[&Hashed]) -> Result<()> {
        self.append_all([(event, objects)])
    }

    /// [`Writer::append`] for several events, with one sync of each copy.
    pub fn append_all<'a, E: Serialize + 'a>(
        &mut self,
        events: impl IntoIterator<Item = (&'a E, &'a [&'a Hashed])>,
    ) -> Result<()> {
        let (workdir, id, before) = (self.workdir, self.id.clone(), self.journal.clone());
        workdir.vouching(&id, || {
            for (event, objects) in events {
                let mut committed = Vec::new();
                for object in objects {
                    if !committed.contains(&object.digest()) {
                        workdir.objects().put(object)?;
                        committed.push(object.digest());
                    }
                }
                self.journal.push(&now(), event, &committed);
            }
            self.flush(&Held { own: Some(&before), in_git: &before, registered: Some(&before) })
        })
    }

    /// Commits the spec, the config, the evidence and the files `also`, each by its path in the
    /// workdir, to the current branch. It takes off the files `gone`, and touches nothing else.
    pub fn commit(&self, message: &str, also: &[String], gone: &[String]) -> Result<()> {
        let objects =
            self.journal.objects_from(0).into_iter().map(|digest| format!("{OBJECTS}/{digest}"));
        let mut files = Vec::new();
        for name in [ATTRIBUTES, CONFIG, SPEC, JOURNAL].map(String::from).into_iter().chain(objects)
        {
            files.extend(
                self.workdir.read_file(&name)?.map(|bytes| (self.workdir.git_path(&name), bytes)),
            );
        }
        for path in also {
            let bytes = self.workdir.read_path(path)?;
            files.extend(bytes.map(|bytes| (format!("{}{path}", self.workdir.place), bytes)));
        }
        files.sort();
        files.dedup();
        let gone: Vec<_> =
            gone.iter().map(|path| format!("{}{path}", self.workdir.place)).collect();
        self.workdir.repo.commit_to_branch(&self.workdir.place, (&files, &gone), message)
    }
}

fn no_copy_of(digest: Digest) -> Error {
    Error::input(
        format!("the journal needs the file {ANALYSIS}/{OBJECTS}/{digest}, and no copy is at hand"),
        format!(
            "in the clone that made it, commit {ANALYSIS}/{OBJECTS}; or run `dda recover --from` with that clone's path"
        ),
    )
}
