//! The outputs and the report's files, as this workdir has them.

use dda_core::{Digest, Hashed, Result};
use dda_evidence::Workdir;
use dda_record::event::End;
use dda_record::figures::{Figures, all_figures, recorded_figures};
use dda_record::report::Reported;
use dda_record::state::State;
use dda_verify::compare::{Findings, Mismatch};

/// Finds the files in the workdir that are not the ones that were reported.
pub(crate) fn check_files(
    workdir: &Workdir,
    state: &State,
    reported: &Reported,
    Findings { mismatches: edits, notes, .. }: &mut Findings,
) -> Result<()> {
    for (path, recorded, found) in changed_files(workdir, reported)? {
        let how = match found {
            Some(found) if state.once_reported(found) => {
                "is of an earlier report; `dda report` replaces it"
            }
            _ => "was edited",
        };
        match found {
            Some(found) => {
                edits.push(Mismatch::of_report(format!("{path}, which {how}"), recorded, found))
            }
            None => notes.push(format!("{path} is missing; `dda report` puts it back")),
        }
    }
    Ok(())
}

/// Each file that is not as it was rendered, with its digest now if it is there.
pub(crate) fn changed_files(
    workdir: &Workdir,
    reported: &Reported,
) -> Result<Vec<(String, Digest, Option<Digest>)>> {
    let mut changed = Vec::new();
    for (path, recorded) in reported.paths().zip(reported.files.values()) {
        let found = workdir.read_path(&path)?.map(|bytes| Digest::of(&bytes));
        changed.extend((found != Some(*recorded)).then_some((path, *recorded, found)));
    }
    Ok(changed)
}

/// For the analyst's own eyes: with those that are withheld, unless the store lacks them.
pub fn figures_at_hand(workdir: &Workdir, end: &End) -> Result<Figures> {
    match end.withheld() {
        Some(file) if workdir.store().has(file) => all_figures(workdir, end),
        _ => recorded_figures(workdir, end),
    }
}

/// The bytes of a run's stdout, stderr or output.
pub fn output(workdir: &dda_evidence::Workdir, digest: Digest) -> Result<Vec<u8>> {
    if digest == Digest::of(b"") {
        Ok(Vec::new())
    } else {
        workdir.object(digest).map(Hashed::into_bytes)
    }
}
