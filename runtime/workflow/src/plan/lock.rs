//! Locking the question, amending the lock, and binding sources that came later.

use std::collections::BTreeMap;

use dda_core::{Digest, Error, LockLabel, Progress, Result, Step};
use dda_evidence::Workdir;
use dda_record::event::{Event, LockEvent, Summary};
use dda_record::layout::VARIANTS;
use dda_record::plan::Plan;
use dda_record::sources::bound;
use dda_record::state::Lock;
use dda_snapshot::Manifest;

use crate::files::exposure::Sightings;
use crate::files::plan::{lock_in_force, require_unchanged};
use crate::files::session::Session;
use crate::files::variant::{planned_code, to_record};
use crate::files::{definitions, exposure, packages, rounds, sources};
use crate::gates::{Gate, Judge, binding};

/// The lock that is in force after the step.
pub struct Locked {
    /// As the record has it.
    pub lock: Lock,
    /// Whether it came before the data was seen.
    pub label: LockLabel,
    /// What its snapshot holds of each source.
    pub manifest: Manifest,
}

/// Locks the spec, the config and the data, records the planned code, and commits.
/// With nothing changed it adds no lock.
///
/// # Errors
/// If one of G0 to G3 fails, or the plan differs from an earlier lock and `amend` gives no reason.
pub fn lock(
    workdir: &Workdir,
    amend: Option<&str>,
    fetch: packages::Fetch,
    progress: &dyn Progress,
) -> Result<Locked> {
    if amend.is_some_and(|reason| reason.trim().is_empty()) {
        return Err(Error::input(
            "the reason for the amendment is empty",
            "say after --amend what changed and why",
        ));
    }
    let mut session = Session::over(workdir, workdir.begin()?)?;
    session.state.require_open()?;
    let earlier = session.state.lock().cloned();
    match (&earlier, amend) {
        (None, Some(_)) => {
            return Err(Error::refused("there is no lock to amend", Step::Lock));
        }
        (Some(earlier), None) => {
            require_unchanged(workdir, earlier)?;
            workdir.notes.push("nothing in the plan has changed since the lock".into());
            return finish(session);
        }
        _ => {}
    }
    rounds::catch_up(&mut session)?;
    let judge = Judge::of(workdir, &session.state)?;
    judge.require(&Gate::BEFORE_THE_LOCK, None)?;
    let plan = judge.plan()?.clone();
    plan.spec.require_plain_booleans(&String::from_utf8_lossy(plan.spec_text.bytes()))?;
    let definitions = definitions::of(workdir, &plan.spec)?;
    let followed = exposure::followed(workdir, &session.state, &plan)?;
    let cases = binding::adoptions(&session, &plan)?;
    workdir.require_committable()?;
    let summary = Summary::of(&plan.spec);
    let planned = planned_code(workdir, &session.state, &summary.variants)?;
    let (code, texts) = to_record(&planned);
    let is_unwritten = |id: &&String| !planned.iter().any(|(written, _)| written == *id);
    for id in summary.variants.iter().filter(is_unwritten).filter(|_| !session.state.has_looked()) {
        workdir.notes.push(format!(
            "`{id}` has no file in {VARIANTS}/ yet; it is labelled `locked` only if you write it before `dda profile` and the first run"
        ));
    }

    let wheels = packages::of(workdir, (&plan, &session.state), fetch)?;

    let before = earlier
        .as_ref()
        .map(|lock| Ok((Plan::of(lock, workdir)?, bound(workdir, lock)?)))
        .transpose()?;
    let (mut receipts, held) = (Vec::new(), plan.custodian()?);
    let (manifest, pending) = match &held {
        Some((holder, _)) => (held_by(&session, (&plan, holder), &mut receipts)?, Vec::new()),
        None => take_snapshot(workdir, &plan, before.as_ref(), progress)?,
    };
    if let Some(shuffle) = &plan.spec.shuffle
        && let Some(table) = manifest.sources.get(&shuffle.source).and_then(|it| it.table.as_ref())
    {
        shuffle.assignment().require_in(&table.schema)?;
    }
    let snapshot = manifest.to_object();
    let mut event = LockEvent {
        lock: Digest::ZERO,
        amends: earlier.as_ref().map(|lock| lock.event.lock),
        reason: amend.map(str::to_owned),
        spec: plan.spec_text.digest(),
        config: plan.config_text.digest(),
        snapshot: snapshot.digest(),
        pending,
        definitions: definitions.iter().map(|(name, text)| (name.clone(), text.digest())).collect(),
        packages: wheels.iter().map(|wheel| (wheel.name.clone(), wheel.file.digest())).collect(),
        follows: followed.as_ref().map(|followed| followed.id.clone()),
        custodian: held.map(|(_, key)| key),
        code,
        drafts: BTreeMap::new(),
        summary,
    };
    event.lock = event.digest();
    let content = |event: &LockEvent| {
        let texts = [event.spec, event.config, event.snapshot];
        (texts, event.definitions.clone(), event.summary.clone())
    };
    if earlier.is_some_and(|earlier| content(&earlier.event) == content(&event)) {
        workdir.notes.push("this amendment changes nothing in the plan or the data".into());
    }
    followed.iter().try_for_each(|followed| session.inherit_from(followed))?;
    let mut events: Vec<_> =
        cases.iter().chain(&receipts).map(|(event, text)| (event.clone(), vec![text])).collect();
    let objects =
        [&plan.spec_text, &plan.config_text, &snapshot].into_iter().chain(definitions.values());
    events.push((
        Event::Lock(event),
        objects.chain(texts).chain(wheels.iter().map(|it| &it.file)).collect(),
    ));
    session.record_all(&events)?;
    finish(session)
}

/// The snapshot that the custodian has of the plan's sources. Its receipts go to `receipts`.
fn held_by(
    Session { workdir, state, .. }: &Session,
    (plan, holder): (&Plan, &dda_snapshot::Custodian),
    receipts: &mut Vec<(Event, dda_core::Hashed)>,
) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    for (alias, _) in plan.sources() {
        let told =
            crate::files::custodian::describe(workdir, (&plan.config, state), (alias, holder))?;
        workdir.notes.extend((told.earlier_looks > 0).then(|| {
            format!("the custodian knows of earlier looks of yours at `{alias}`, in other analyses")
        }));
        manifest.sources.insert(alias.clone(), told.source);
        receipts.push(told.receipt);
    }
    Ok(manifest)
}

/// The snapshot of every source that exists, and the aliases of those that do not.
fn take_snapshot(
    workdir: &Workdir,
    plan: &Plan,
    before: Option<&(Plan, Manifest)>,
    progress: &dyn Progress,
) -> Result<(Manifest, Vec<String>)> {
    let mut manifest = Manifest::default();
    let mut pending = Vec::new();
    for (alias, root) in plan.sources() {
        let locked = before.and_then(|(plan, manifest)| {
            Some((plan.config.data_roots.get(alias)?, manifest.sources.get(alias)?))
        });
        let same_config = locked.filter(|(locked_root, _)| *locked_root == root);
        let earlier = same_config.map(|(_, locked)| locked);
        let Some(source) = sources::capture(workdir, (alias, root), earlier, progress)? else {
            pending.push(alias.clone());
            continue;
        };
        if locked.is_some_and(|(_, locked)| *locked != source) {
            workdir
                .notes
                .push(format!("`{alias}` has changed, and this lock holds a new snapshot of it"));
        }
        manifest.sources.insert(alias.clone(), source);
    }
    Ok((manifest, pending))
}

/// Binds the sources that did not exist at the lock. Once all are bound it only confirms them.
///
/// # Errors
/// If a source still does not exist, or a bound one has changed: that takes an amendment.
pub fn snapshot(workdir: &Workdir, progress: &dyn Progress) -> Result<Locked> {
    let mut session = Session::open(workdir)?;
    let lock = lock_in_force(workdir, &session.state)?.clone();
    let plan = Plan::of(&lock, workdir)?;
    let mut manifest = bound(workdir, &lock)?;
    if lock.snapshot.is_some() {
        if let Some(drift) = sources::drift(workdir, &plan, &manifest).first() {
            return Err(Error::refused(
                format!("the lock has its snapshot already ({drift})"),
                Step::Amend.amid("taking another is an amendment: run ", ""),
            ));
        }
        workdir.notes.push("the lock has its snapshot already, and the files are unchanged".into());
        return finish(session);
    }
    workdir.require_committable()?;
    for (alias, root) in plan.sources().filter(|(alias, _)| lock.event.pending.contains(alias)) {
        let source =
            sources::capture(workdir, (alias, root), None, progress)?.ok_or_else(|| {
                Error::input(
                    format!("source `{alias}` does not exist yet: {}", root.paths.join(", ")),
                    Step::Snapshot.amid(
                        "put the files there and run ",
                        ", or correct the config and run `dda lock --amend REASON`",
                    ),
                )
            })?;
        manifest.sources.insert(alias.clone(), source);
    }
    let snapshot = manifest.to_object();
    session.record(
        Event::Snapshot { lock: lock.event.lock, snapshot: snapshot.digest() },
        &[&snapshot],
    )?;
    finish(session)
}

fn finish(mut session: Session) -> Result<Locked> {
    let lock = session.state.require_lock()?.clone();
    let (plan, manifest) = (Plan::of(&lock, session.workdir)?, bound(session.workdir, &lock)?);
    let sightings = Sightings::of(&session, &plan, &manifest);
    sightings.learn_from_the_repository(session.workdir)?;
    sightings.record_exposure(&mut session)?;
    if !session.state.has_looked() || lock.after_look {
        rounds::record_shared_rows(&mut session, &manifest)?;
    }
    exposure::record_saved_outputs(&mut session, None)?;
    session.commit_lock()?;
    for (alias, root) in plan.sources().filter(|(alias, _)| !manifest.sources.contains_key(*alias))
    {
        session.workdir.notes.push(format!(
            "source `{alias}` does not exist yet ({}); `dda snapshot` binds it",
            root.paths.join(", ")
        ));
    }
    session.workdir.notes.extend(sources::drift(session.workdir, &plan, &manifest));
    Ok(Locked { label: session.state.lock_label(&lock), lock, manifest })
}
