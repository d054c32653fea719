//! Beginning the next round of an analysis: its locked plan and its frozen code, on new data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dda_core::{Error, Hashed, IoContext, Result, Step};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_record::code::readable;
use dda_record::config::Config;
use dda_record::event::Event;
use dda_record::layout::{DEFINITIONS, VARIANTS};
use dda_record::plan::Plan;
use dda_record::rounds::Repeat;
use dda_record::sources::bound;
use dda_record::state::State;
use dda_verify::python;

use crate::files::session::{Session, check_chain};
use crate::files::variant::to_commit;
use crate::files::{definitions, documents, rounds};
use crate::plan::begin::{from_the_workdir, list, sources};

/// What the next round is made of. Nothing is written yet.
pub struct NextRound<'w> {
    last: &'w Workdir,
    state: State,
    plan: Plan,
    rounds: Vec<rounds::Copy>,
    /// The new paths of each alias, as they were given.
    data: BTreeMap<String, Vec<PathBuf>>,
    /// By path in the workdir.
    code: BTreeMap<String, Hashed>,
}

impl<'w> NextRound<'w> {
    /// Each of `data` is `[ALIAS=]PATH`. A source that gets none stays where it is.
    pub fn after(last: &'w Workdir, data: &[String]) -> Result<Self> {
        let chain = check_chain(last)?;
        let lock = chain.state.require_lock()?;
        let plan = Plan::of(lock, last)?;
        let with_files: Vec<_> =
            plan.sources().filter(|(_, it)| !it.paths.is_empty()).map(|it| it.0.as_str()).collect();
        let data =
            sources(data, Some(with_files.as_slice()).filter(|it| it.len() == 1).map(|it| it[0]))?;
        if let Some(alias) = data.keys().find(|alias| !with_files.contains(&alias.as_str())) {
            return Err(Error::input(
                format!("the plan has no source of files that is called `{alias}`"),
                match &with_files[..] {
                    [] => "leave out --data; its query is asked again".into(),
                    known => format!("write --data ALIAS=PATH, with one of: {}", known.join(", ")),
                },
            ));
        }
        let mut code = BTreeMap::new();
        for id in &lock.event.summary.variants {
            let frozen = chain.state.code_of(id).ok_or_else(|| {
                Error::refused(
                    format!("the planned variant `{id}` has no code on the record"),
                    Step::Go,
                )
            })?;
            for (name, file) in frozen.load(last)?.files {
                let own = format!("{id}.{}", frozen.language.extension());
                // A record may come from anyone.
                let is_shared = name.starts_with("lib/")
                    && !name.contains('\\')
                    && !name.split('/').any(|it| it == "..");
                code.insert(format!("{VARIANTS}/{}", if is_shared { &name } else { &own }), file);
            }
        }
        let rounds = rounds::find(last, (&chain.journal, &chain.state), true)?;
        Ok(Self { last, plan, rounds, data, code, state: chain.state })
    }

    /// Fails if `folder` holds an analysis, or anything that would be overwritten.
    pub fn require_room_in(&self, folder: &Path) -> Result<()> {
        let mut taken = [ANALYSIS, VARIANTS].into_iter().map(|name| folder.join(name));
        taken.find(|it| it.exists()).map_or(Ok(()), |it| {
            Err(Error::refused(
                format!("{} is there already", it.display()),
                "give each round a new folder",
            ))
        })
    }

    /// Writes it into `workdir`, and returns its id and what makes it a round.
    pub fn write(&self, workdir: &Workdir) -> Result<(String, Repeat)> {
        let (lock, config) = (self.state.require_lock()?, self.config(workdir)?);
        let repeat = Repeat {
            first: self.state.first_round().into(),
            after: self.state.id.clone(),
            number: self.rounds.len() + 1,
            known_as: self.known_as()?,
        };
        let wheels = python::wheels(lock, self.last)?;
        let mut session = Session::over(workdir, workdir.begin()?)?;
        workdir.require_committable()?;
        workdir.register().note_round(&repeat.first, &session.state.id)?;
        let mut events = vec![(
            Event::Repeat(repeat.clone()),
            to_commit(workdir, wheels.iter().map(|it| &it.file))?,
        )];
        events.extend(self.rounds.iter().map(rounds::Copy::event));
        session.record_all(&events)?;

        workdir.write_file(&format!("{ANALYSIS}/{SPEC}"), self.plan.spec_text.bytes())?;
        workdir.write_file(&format!("{ANALYSIS}/{CONFIG}"), config.as_bytes())?;
        self.code.iter().try_for_each(|(path, file)| workdir.write_file(path, file.bytes()))?;
        for (name, digest) in &lock.event.definitions {
            let shared = definitions::file_of(workdir, name)
                .and_then(|it| documents::read_text(workdir, &it).ok());
            if shared.is_none_or(|text| text.digest() != *digest) {
                workdir.write_file(
                    &format!("{DEFINITIONS}/{name}.yaml"),
                    self.last.object(*digest)?.bytes(),
                )?;
            }
        }
        Ok((session.state.id.clone(), repeat))
    }

    /// The locked config, with each source's paths as they are from the new workdir.
    fn config(&self, workdir: &Workdir) -> Result<String> {
        let here = dunce::canonicalize(".").or_cannot("resolve", ".")?;
        let mut text = String::from_utf8_lossy(self.plan.config_text.bytes()).into_owned();
        for (alias, source) in
            self.plan.config.data_roots.iter().filter(|(_, it)| !it.paths.is_empty())
        {
            let paths: Vec<_> = match self.data.get(alias) {
                Some(given) => {
                    given.iter().map(|it| from_the_workdir(it, &here, workdir.root())).collect()
                }
                None => source.paths.iter().map(|it| self.moved(it.as_ref(), workdir)).collect(),
            };
            text = with_paths(&text, alias, &paths).ok_or_else(|| {
                Error::input(
                    format!("the `paths` of `{alias}` are written in a way that dda cannot edit"),
                    Step::Amend.amid("write them like `paths: [orders.csv]`, and run ", ""),
                )
            })?;
        }
        Ok(text)
    }

    fn moved(&self, path: &Path, workdir: &Workdir) -> String {
        let (mut from, mut rest) = (self.last.root(), path);
        while let Some((above, below)) = from.parent().zip(rest.strip_prefix("..").ok()) {
            (from, rest) = (above, below);
        }
        from_the_workdir(rest, from, workdir.root())
    }

    /// Code that names the last round's file finds this round's under that name.
    fn known_as(&self) -> Result<BTreeMap<String, String>> {
        let locked = bound(self.last, self.state.require_lock()?)?;
        let texts: Vec<_> = self.code.values().map(|file| readable("", file)).collect();
        let known = self.plan.sources().filter_map(|(alias, source)| {
            let [file] = &locked.sources.get(alias)?.files[..] else { return None };
            let earlier = self.state.repeat.as_ref().and_then(|it| it.known_as.get(alias)).cloned();
            let path = earlier.unwrap_or_else(|| python::path_of(&file.name, &source.paths));
            let name = path.rsplit('/').next()?;
            texts.iter().any(|text| text.contains(name)).then(|| (alias.clone(), path.clone()))
        });
        Ok(known.collect())
    }
}

/// `text` with other `paths` for one source, and all else as it is, comments too.
fn with_paths(text: &str, alias: &str, paths: &[String]) -> Option<String> {
    let before = Hashed::new(text.to_owned());
    let mut wanted = Config::of(&before).ok()?.data_roots;
    if std::mem::replace(&mut wanted.get_mut(alias)?.paths, paths.into()) == paths {
        return Some(text.into());
    }
    let is_it = |edited: &String| {
        Config::parse(edited).is_ok_and(|it| it.data_roots == wanted)
            && Config::differ_only_in_paths([&before, &Hashed::new(edited.clone())])
    };
    // YAML has several ways to write a list, so the parser says which stretch is this one.
    let starts =
        text.match_indices("paths").filter_map(|(at, _)| Some(at + text[at..].find(':')? + 1));
    let mut edits = starts.flat_map(|start| {
        let ends = text[start..]
            .match_indices([']', '\n'])
            .map(move |(at, end)| start + at + usize::from(end == "]"));
        ends.chain([text.len()])
            .map(move |end| format!("{} {}{}", &text[..start], list(paths), &text[end..]))
    });
    edits.find(is_it)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_paths_of_one_source_change() {
        let config = |a: &str| {
            format!(
                "version: 1\ndata_roots:\n  # its paths: below\n  b: {{paths: [x.csv]}}\n  a:\n    paths:{a}\n    sheet: 1 # first\n"
            )
        };
        for written in [" [x.csv]", "\n      - x.csv\n      - \"y].csv\"", " [x.csv,\n      y.csv]"]
        {
            let edited = super::with_paths(&config(written), "a", &["new file.csv".into()]);
            assert_eq!(edited.unwrap(), config(" [\"new file.csv\"]"));
        }
    }
}
