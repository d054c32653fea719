//! The code that a report shows, and how the planned code has changed.

use std::collections::{BTreeMap, BTreeSet};

use dda_core::{ChunkSource, Digest, Engine, Language, Result, RunLabel};
use dda_record::event::Freeze;
use dda_record::notebook::{Kind, Notebook};
use dda_record::state::State;
use dda_report::facts;

/// Longer code is shown only in part.
const MAX_CODE_BYTES: usize = 200_000;

/// That of every run, and then what an edit is to be compared with.
pub fn code(objects: &dyn ChunkSource, state: &State) -> Result<BTreeMap<Digest, facts::Code>> {
    let mut code = BTreeMap::new();
    let ran = state.runs.iter().filter_map(|run| state.freeze_of(&run.start));
    let edits = edits(state);
    let earlier = edits.iter().filter_map(|edit| match &edit.repairs {
        Some(failed) => state.frozen(failed),
        None => state.code_order.unseen(&edit.variant)?.code.as_ref(),
    });
    for freeze in ran.chain(earlier) {
        let source = freeze.source();
        if code.contains_key(&source) {
            continue;
        }
        let engine =
            freeze.engine.map(|engine| Engine::parse(&objects.fetch(engine)?)).transpose()?;
        let mut files = freeze.texts(objects)?;
        for (_, text) in files.iter_mut().filter(|(_, text)| text.len() > MAX_CODE_BYTES) {
            text.truncate(text.floor_char_boundary(MAX_CODE_BYTES));
            *text += "\n(cut short here; the record has all of it)\n";
        }
        let made_with = engine.map(|engine| engine.about).or(freeze.compiler.clone());
        code.insert(
            source,
            facts::Code { language: freeze.language, files, made_with, engine: freeze.engine },
        );
    }
    Ok(code)
}

/// A notebook's cells of Markdown, by their numbers.
pub fn markdown(objects: &dyn ChunkSource, code: &Freeze) -> Result<BTreeMap<usize, String>> {
    let file = code.files.get(&Language::Notebook.main_file()).map(|it| objects.fetch(*it));
    let notebook = file.transpose()?.and_then(|file| Notebook::of_stored(file.bytes()));
    let cells = (1..).zip(notebook.into_iter().flat_map(|notebook| notebook.cells));
    Ok(cells.filter(|(_, it)| it.kind == Kind::Markdown).map(|(at, it)| (at, it.text)).collect())
}

/// One for each variant in a planned role that is a repair, or whose code came after a look.
pub fn edits(state: &State) -> Vec<facts::Edit> {
    let (order, mut seen) = (&state.code_order, BTreeSet::new());
    let planned = state.runs.iter().filter(|run| state.run_label(run) != RunLabel::Exploratory);
    let starts = planned.map(|run| &run.start).filter(|start| seen.insert(&start.variant));
    let edits = starts.filter_map(|start| {
        let (variant, after) = (start.variant.clone(), start.source);
        let is_late = !order.came_first(&variant, after);
        let Some(role) = &start.supersedes else {
            let before = order.unseen(&variant).map(|code| code.source);
            // A variant that only a later amendment planned is labelled as that.
            let blind = state.locks.iter().rfind(|lock| !lock.after_look)?;
            return (is_late && blind.event.summary.variants.contains(&variant))
                .then_some(facts::Edit { variant, repairs: None, is_late, before, after });
        };
        let failed = *order.before(&variant, role).last()?;
        let (repairs, before) = (Some(failed.into()), state.frozen(failed).map(Freeze::source));
        order.is_repair(&variant, role, after).then_some(facts::Edit {
            variant,
            repairs,
            is_late,
            before,
            after,
        })
    });
    edits.collect()
}
