//! Running a variant: whether the run may be made, and what it is to see.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dda_core::text::shell_word;
use dda_core::{Digest, Error, Host, Language, LimitOverrides, Result, Tier};
use dda_evidence::Workdir;
use dda_record::code::Variant;
use dda_record::event::{Event, Params};
use dda_record::labels::Attempt;
use dda_record::layout::VARIANTS;
use dda_record::names::require_name;
use dda_record::roles::variant_of;
use dda_record::state::{Lock, State};
use dda_verify::code::Code;

use crate::files::advice;
use crate::files::plan::lock_in_force;
use crate::files::session::Session;
use crate::files::temporary::stores_of;
use crate::files::variant::{file_to_run, planned_code, read_variant};
use crate::run::launch::{Ran, Ready};
use crate::run::preflight::Place;

/// What the user asks to run.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The id that the run is recorded under.
    pub variant: String,
    /// Where its code is.
    pub file: PathBuf,
    /// With none, every cell of the variant's grid is run.
    pub params: Params,
    /// Leave out the cells that have their result.
    pub only_missing: bool,
    /// Needed for a run that the plan does not hold.
    pub why: Option<String>,
    /// The planned variant whose role this one takes over.
    pub supersedes: Option<String>,
    /// Variants whose outputs it is to see, besides those that the plan gives it.
    pub needs: Vec<String>,
    /// Over the spec's. A guest cannot see limits, so these do not change the label.
    pub limits: LimitOverrides,
}

/// What the journal settles about a run before it starts.
pub(crate) struct Admitted {
    pub snapshot: Digest,
    pub supersedes: Option<String>,
    pub needs: BTreeMap<String, String>,
    pub cells: Vec<Params>,
}

/// Builds, freezes and runs a variant, once for each cell. `known` is the state in which an earlier
/// step of the same command left the analysis. The state that it leaves may be [abridged](State::abridged).
///
/// # Errors
/// If the run is refused or does not build; nothing is frozen then. A run that fails is no error.
pub fn run(
    workdir: &Workdir,
    host: &Host,
    request: &Request,
    known: Option<State>,
) -> Result<Vec<Ran>> {
    require_name("a variant's id", &request.variant)?;
    request.params.keys().try_for_each(|name| require_name("a parameter's name", name))?;

    let session = match known {
        // A correction can give a role to runs that a checkpoint has left out.
        _ if request.supersedes.is_some() => Session::open(workdir)?,
        Some(state) => Session::resume(workdir, state)?,
        None => Session::open_quickly(workdir)?,
    };
    session.state.require_lock()?;
    let mut variant = read_variant(workdir, &request.file)?;
    let asked = admit(&session, request, &mut variant)?;
    let frozen = session.state.frozen(&request.variant).cloned();
    let state = session.into_state();
    let place = Place::take((workdir, host), &state, (&request.variant, &asked))?;
    let stores = stores_of(workdir, host);
    let code = frozen.and_then(|frozen| Code::frozen(&stores, &frozen));
    let code = code.unwrap_or_else(|| Code::new(host, &stores, &variant))?;
    let program = code.load(host, asked.cells.len())?;

    let session = Session::resume(workdir, state)?;
    let mut admitted = admit(&session, request, &mut variant)?;
    place.drop_made(&session.state, &mut admitted);
    if admitted.cells.is_empty() {
        let id = &request.variant;
        workdir.notes.push(match session.state.require_lock()?.event.custodian {
            Some(_) => format!("the custodian has released `{id}`; `dda show {id}` has the result"),
            None => {
                format!("another dda has made `{id}` meanwhile; `dda show {id}` has the result")
            }
        });
        return Ok(Vec::new());
    }
    let others = if session.state.runs.is_empty() {
        let mut planned = planned_code(
            workdir,
            &session.state,
            &session.state.require_lock()?.event.summary.variants,
        )?;
        planned.retain(|(id, _)| *id != request.variant);
        planned
    } else {
        Vec::new()
    };
    Ready { workdir, host, stores, variant, code, program }.launch(
        session,
        (request, admitted),
        Event::Start,
        &others,
    )
}

/// The snapshot that a look would see now.
pub(crate) fn snapshot_in_force(session: &Session) -> Result<Digest> {
    lock_in_force(session.workdir, &session.state)?.require_snapshot()
}

fn admit(session: &Session, request: &Request, variant: &mut Variant) -> Result<Admitted> {
    let (state, id) = (&session.state, &request.variant);
    let (snapshot, lock) = (snapshot_in_force(session)?, state.require_lock()?);
    require_source(lock, id, variant.source.language)?;
    if let Some(frozen) = state.frozen(id)
        && let Some(changed) = variant.compare_with(frozen)
    {
        let since = if frozen.module.is_some() {
            "its first run"
        } else {
            "the first run of this analysis"
        };
        return Err(Error::refused(
            format!("`{id}` has been frozen since {since}, and {changed} has changed"),
            advice::under_a_new_id(state, id, &variant.path, &request.params),
        ));
    }
    let supersedes = superseded(state, request)?;
    let role = supersedes.as_ref().unwrap_or(id);
    let asked = lock.event.summary.each_cell(&request.needs);
    let needed = lock.event.summary.needs_of(role).iter().chain(&asked);
    let needs = needed.map(|needed| {
        let result = state.result_of(needed, snapshot).ok_or_else(|| {
            Error::refused(
                format!("`{id}` needs the output of `{needed}`, which has no completed run on this snapshot"),
                format!("run `{}` first; `dda run --all` makes the planned runs in order", variant_of(needed)),
            )
        })?;
        Ok((needed.clone(), result.start.run.clone()))
    });
    let needs = needs.collect::<Result<_>>()?;
    let summary = &lock.event.summary;
    let missing = request
        .only_missing
        .then(|| state.cells_to_run().into_iter().find(|(waiting, _)| waiting == id));
    let cells = match missing {
        Some(missing) => missing.map(|(_, cells)| cells).unwrap_or_default(),
        None if request.params.is_empty() => summary.cells(role),
        None => vec![summary.cell_with(role, &request.params)],
    };
    let source = variant.freeze(id).source();
    let attempt = |params| Attempt {
        variant: id,
        params,
        supersedes: supersedes.as_deref(),
        needs: &needs,
        lock: lock.event.lock,
        snapshot,
        source,
    };
    match cells.iter().find_map(|cell| state.label(&attempt(cell)).err()) {
        Some(reason) if request.why.as_ref().is_none_or(|why| why.trim().is_empty()) => {
            let command = advice::command(
                id,
                &variant.path,
                &request.params,
                request.supersedes.as_deref(),
                &request.needs,
            );
            Err(Error::refused(
                format!("this run of `{id}` would be exploratory, because {reason}"),
                format!("say why you are making it: `{command} --why REASON`"),
            ))
        }
        _ => Ok(Admitted { snapshot, supersedes, needs, cells }),
    }
}

pub(crate) fn require_source(lock: &Lock, variant: &str, language: Language) -> Result<()> {
    if language == Language::Wasm && lock.event.custodian.is_some() {
        return Err(Error::refused(
            format!(
                "`{variant}` is a ready module, and a custodian runs only what it builds itself"
            ),
            "write it as .sql, .py or .rs",
        ));
    }
    if language == Language::Wasm && lock.event.summary.tier == Tier::Publish {
        return Err(Error::refused(
            format!(
                "`{variant}` is a ready module, with no source to review, and PUBLISH refuses that"
            ),
            "write it as .sql, .py or .rs; if it has been run, give that a new id and --supersedes",
        ));
    }
    Ok(())
}

/// The planned variant whose role the run has. A correction keeps its role without being told again.
fn superseded(state: &State, request: &Request) -> Result<Option<String>> {
    let (id, planned) = (&request.variant, &state.require_lock()?.event.summary.variants);
    let Some(wanted) = request.supersedes.as_deref().map(|wanted| state.role_of(wanted)) else {
        return Ok(Some(state.role_of(id)).filter(|role| role != id).map(String::from));
    };
    if !planned.iter().any(|planned| planned == wanted) || state.frozen(wanted).is_none() {
        return Err(Error::refused(
            format!(
                "`{wanted}` is not a planned variant whose code is frozen, so there is nothing to supersede"
            ),
            "name one that `dda status` lists and that has been run; until then, just edit its file",
        ));
    }
    if planned.contains(id) || ![id, wanted].contains(&state.role_of(id)) {
        return Err(Error::refused(
            format!("`{id}` has a role in the plan already"),
            format!(
                "give the correction an id of its own, such as {}",
                shell_word(&state.unused_id(wanted))
            ),
        ));
    }
    Ok(Some(wanted.into()))
}

/// A request for each planned run that has not been made, each after those that it needs, and the
/// state that they follow from.
///
/// # Errors
/// If one of them has no file, so that nothing runs before all can.
pub fn planned_requests(workdir: &Workdir) -> Result<(Vec<Request>, State)> {
    let session = Session::open_quickly(workdir)?;
    let state = &session.state;
    snapshot_in_force(&session)?;
    workdir.notes.extend(
        advice::edited_variants(workdir, state).into_iter().map(|edited| edited.to_string()),
    );
    let requests = state.still_to_run().into_iter().map(|id| {
        let file = file_to_run(workdir, state, id)?.ok_or_else(|| no_file(id))?;
        Ok(Request { variant: id.into(), file, only_missing: true, ..Request::default() })
    });
    let requests = requests.collect::<Result<_>>()?;
    Ok((requests, session.into_state()))
}

pub(crate) fn no_file(id: &str) -> Error {
    Error::input(
        format!("the planned variant `{id}` has no file"),
        format!("write {VARIANTS}/{id}.sql, .py, .ipynb or .rs"),
    )
}
