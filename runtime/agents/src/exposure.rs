//! Reads that no guard stopped. They are disclosed: in the journal if the file is a source already,
//! and in the register in case it becomes one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dda_core::Result;
use dda_evidence::{ANALYSIS, CONFIG, Register, Sighting, Workdir};
use dda_snapshot::Format;
use dda_workflow::guard::{switches, watch};

use crate::effects::Effects;
use crate::engine::Engine;
use crate::event::Event;
use crate::sessions::key;

type Sources = [(String, PathBuf)];

pub fn nearest_workdir(from: &Path) -> Option<&Path> {
    from.ancestors().find(|folder| folder.join(ANALYSIS).join(CONFIG).is_file())
}

/// `bound` is the session's own analysis, with its sources. Any other that lies round the session's
/// folder or round a file that is read is asked for its own.
pub fn note(
    engine: &Engine,
    event: &Event,
    effects: &Effects,
    bound: Option<(&Workdir, &Sources)>,
) -> Result<()> {
    let (session, register) = (key(&event.session), Register::at(&engine.state));
    let reads = effects.reads();
    let note_in = |workdir: &Workdir, sources: &Sources| {
        let (mut aliases, mut files) = (BTreeSet::new(), Vec::new());
        for (alias, pattern) in sources {
            for file in effects.reads_of(pattern).into_iter().filter(|file| file.is_file()) {
                aliases.insert(alias.clone());
                files.push(Sighting::Path(file));
            }
        }
        files.iter().try_for_each(|file| register.note_read(&session, file))?;
        if aliases.is_empty() { Ok(()) } else { switches::note_reads(workdir, &session, &aliases) }
    };
    for file in reads
        .iter()
        .filter(|file| Format::named(&file.to_string_lossy()).0 != Format::Raw && file.is_file())
    {
        register.note_read(&session, &Sighting::Path(file.into()))?;
    }
    bound.map_or(Ok(()), |(workdir, sources)| note_in(workdir, sources))?;

    let cwd = crate::effects::resolve(&event.cwd, &event.cwd, None);
    let nearby: BTreeSet<_> =
        reads.into_iter().chain([cwd.as_path()]).filter_map(nearest_workdir).collect();
    for folder in nearby
        .into_iter()
        .filter(|folder| bound.is_none_or(|(workdir, _)| workdir.root() != *folder))
    {
        // An analysis that is being set up, or is broken, is no reason to trouble this session.
        if let Ok(workdir) = Workdir::find(folder, &engine.state)
            && let Ok(paths) = watch::live_sources(&workdir)
        {
            note_in(&workdir, &engine.sources(&workdir, &paths))?;
        }
    }
    Ok(())
}
