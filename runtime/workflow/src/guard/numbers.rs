//! The numbers that an agent may state: those on the record, each with where it stands.

use dda_core::{Result, Status};
use dda_evidence::{CONFIG, SPEC, Workdir};
use dda_record::plan::Plan;
use dda_record::state::State;
use dda_record::{figures, spec};
use dda_verify::report::facts::sources_of;

use crate::files::outputs::figures_at_hand;
use crate::files::plan::read_text;

/// A table of results is short. A long output holds rows, among which any number can be found.
const MAX_OUTPUT_BYTES: usize = 16 << 10;
const RUNS_WITH_OUTPUTS: usize = 50;

/// What the record offers to trace a stated number to.
#[derive(Default)]
pub struct Recorded {
    /// Figures and parameters, the latest first: each one's name, place and value.
    pub figures: Vec<(String, String, f64)>,
    /// dda's own counts.
    pub numbers: Vec<(String, f64)>,
    /// Small outputs, and the plan.
    pub texts: Vec<(String, String)>,
}

/// Gathers them from the workdir's runs, profiles and plan.
pub fn recorded_numbers(workdir: &Workdir) -> Result<Recorded> {
    let state = State::fold(&workdir.read()?.journal)?;
    let mut recorded = Recorded::default();
    let looks = state.runs.iter().rev().enumerate().chain(state.profiles.iter().rev().enumerate());
    for (age, run) in looks {
        let Some(end) = run.result().filter(|end| end.status == Status::Completed) else {
            continue;
        };
        let (variant, id) = (&run.start.variant, &run.start.run);
        let label =
            if run.is_profile() { String::new() } else { format!(", {}", state.run_label(run)) };
        let cell: String =
            run.start.params.iter().map(|(name, value)| format!("[{name}={value}]")).collect();
        for (name, value) in
            figures_at_hand(workdir, end)?.into_iter().chain(run.start.params.clone())
        {
            let place = format!("{variant}{cell}.{name} (run {id}{label})");
            recorded.figures.extend(value.as_f64().map(|value| (name, place, value)));
        }
        recorded.numbers.push((format!("the fuel of run {id}"), end.fuel as f64));
        for (name, digest) in
            end.outputs.iter().filter(|(name, _)| age < RUNS_WITH_OUTPUTS && *name != figures::FILE)
        {
            let size =
                workdir.store().path().join(digest.to_string()).metadata().map(|file| file.len());
            if size.is_ok_and(|size| size <= MAX_OUTPUT_BYTES as u64) && !name.ends_with(".svg") {
                let text = String::from_utf8(workdir.object(*digest)?.into_bytes()).ok();
                recorded
                    .texts
                    .extend(text.map(|text| (format!("{variant}/{name} (run {id}{label})"), text)));
            }
        }
    }
    if let Some((design, luck)) = state.standing_test(workdir)? {
        for (run, figures) in design.figures(&luck) {
            for (name, value) in figures {
                let place = format!("{}.{name} (run {})", run.start.variant, run.start.run);
                recorded.figures.extend(value.as_f64().map(|value| (name, place, value)));
            }
        }
    }
    recorded.numbers.extend(
        [("the count of what was tried", state.tried()), ("the count of runs", state.runs.len())]
            .map(|(name, count)| (name.into(), count as f64)),
    );
    for source in sources_of(workdir, &state)? {
        recorded
            .numbers
            .extend(source.rows.map(|rows| (format!("the rows of {}", source.alias), rows as f64)));
    }
    // Once there is a lock, typing a number into the spec does not put it on the record.
    let plan = match state.lock() {
        Some(lock) => Plan::of(lock, workdir).map(|plan| vec![plan.spec_text, plan.config_text])?,
        None => [SPEC, CONFIG].into_iter().flat_map(|name| read_text(workdir, name)).collect(),
    };
    for text in plan {
        let text = String::from_utf8_lossy(text.bytes()).into_owned();
        let own = text.lines().filter(|line| !spec::TEMPLATE.contains(line.trim()));
        recorded.texts.push(("the plan".into(), own.collect::<Vec<_>>().join("\n")));
    }
    Ok(recorded)
}
