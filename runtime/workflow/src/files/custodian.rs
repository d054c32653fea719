//! The analyst's side of data that a custodian holds: what it tells of its sources, and its receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use dda_core::text::{count, shell_word};
use dda_core::{ChunkSource, Error, Hashed, Result, Status};
use dda_evidence::{Register, Workdir, random_id};
use dda_record::config::Config;
use dda_record::custody::{Made, Receipt, Signed, Subject, source_in};
use dda_record::event::Event;
use dda_record::figures;
use dda_record::journal::Journal;
use dda_record::plan::Plan;
use dda_record::protocol::{Answer, Ask, Message, Parcel};
use dda_record::state::State;
use dda_signing::ssh::PublicKey;
use dda_snapshot::{Custodian, Levels, SourceManifest};

use crate::files::messages::{ADDRESS, Reply, ask, not_as_asked};
use crate::files::outputs::output;
use crate::files::session::Session;
use crate::files::variant::to_commit;

/// A source as its custodian tells it.
pub struct Told {
    pub source: SourceManifest,
    /// The event, and the object that it names.
    pub receipt: (Event, Hashed),
    pub earlier_looks: u64,
}

/// Those of a reply, if the custodian's key signed them all.
fn receipts(
    workdir: &Workdir,
    custodian: &Custodian,
    request: &Message<Ask>,
) -> Result<(Vec<(Signed, Receipt)>, Parcel)> {
    let Message { body: Answer::Receipts(all), objects } = reach(workdir, custodian, request)?
    else {
        return Err(not_as_asked());
    };
    let key = PublicKey::parse(&custodian.key)?.to_string();
    let all = all.into_iter().map(|signed| {
        let receipt = signed.receipt().filter(|_| signed.key == key && signed.holds())?;
        Some((signed, receipt))
    });
    Ok((all.collect::<Option<_>>().ok_or_else(not_as_asked)?, objects))
}

/// It asks for all of the config's sources at that custodian, so that one reply on a file serves every step.
pub fn describe(
    workdir: &Workdir,
    (config, state): (&Config, &State),
    (alias, custodian): (&str, &Custodian),
) -> Result<Told> {
    let held = config.data_roots.iter().filter(|(_, it)| it.custodian.as_ref() == Some(custodian));
    let body =
        Ask::Sources { analysis: state.id.clone(), aliases: held.map(|it| it.0.clone()).collect() };
    let (all, objects) =
        receipts(workdir, custodian, &Message { body, objects: Parcel::default() })?;
    for (signed, receipt) in all.into_iter().filter(|(signed, it)| state.admits(&signed.key, it)) {
        if let Subject::Source { alias: named, source } = &receipt.subject
            && named == alias
        {
            return Ok(Told {
                source: source_in(&objects, *source)?,
                receipt: (Event::Receipt(signed), objects.fetch(*source)?),
                earlier_looks: receipt.looks.earlier,
            });
        }
    }
    Err(not_as_asked())
}

/// Those of the columns whose labels the custodian lists.
pub fn labels(
    workdir: &Workdir,
    (alias, custodian): (&str, &Custodian),
    columns: &[String],
) -> Result<BTreeMap<String, Levels>> {
    let body = Ask::Labels { alias: alias.into(), columns: columns.into() };
    match reach(workdir, custodian, &Message { body, objects: Parcel::default() })?.body {
        Answer::Labels(all) => Ok(all
            .into_iter()
            .map(|(name, (labels, withheld))| (name, Levels { labels, withheld }))
            .collect()),
        _ => Err(not_as_asked()),
    }
}

/// Has the custodian at `command` make the released runs and tests again. Returns which gave the same,
/// and how many looks it knows of that the record does not.
pub fn replay_at(command: &str, state: &State) -> Result<(BTreeMap<String, bool>, u64)> {
    let runs = state.replayable().into_iter().map(|run| run.start.run.clone());
    let tests = state.own_tests().map(|it| &it.event).filter(|it| it.luck.is_some());
    let (ids, drawn) =
        (runs.chain(tests.map(|it| it.begun.test.clone())).collect(), random_id::<16>()?);
    let request =
        Message { body: Ask::Replay { ids, nonce: drawn.clone() }, objects: Parcel::default() };
    let Answer::Receipts(all) = ask(Path::new("."), &at_command(command), &request)?.body else {
        return Err(not_as_asked());
    };
    match all.first().filter(|it| it.holds()).and_then(|it| Some((&it.key, it.receipt()?))) {
        Some((
            key,
            Receipt { subject: Subject::Replayed { nonce, mut same }, analysis, looks, .. },
        )) if nonce == drawn && analysis == state.id => {
            same.retain(|id, _| {
                state.lock_of(id).and_then(|it| state.custodian_of(it)) == Some(key)
            });
            let known = state.fullest_receipt().map_or(0, |it| it.looks.all());
            Ok((same, looks.all().saturating_sub(known)))
        }
        _ => Err(not_as_asked()),
    }
}

fn at_command(command: &str) -> Custodian {
    Custodian {
        command: command.split_whitespace().map(String::from).collect(),
        ..Custodian::default()
    }
}

/// An address is no part of the plan, as only the key is believed.
fn reach(workdir: &Workdir, custodian: &Custodian, request: &Message<Ask>) -> Result<Reply> {
    if let Ok(command) = std::env::var(ADDRESS) {
        return ask(workdir.root(), &at_command(&command), request);
    }
    workdir.register().note_command(&custodian.command)?;
    of_the_clone(workdir).note_command(&custodian.command)?;
    ask(workdir.root(), custodian, request)
}

/// Notes that no clone copies, and that outlast the loss of the user's register.
fn of_the_clone(workdir: &Workdir) -> Register {
    Register::at(&workdir.git_folder().join("dda"))
}

/// As [`collect`], for a step that a reader takes too, and that must not run a stranger's command.
pub fn collect_if_known(workdir: &Workdir, state: &State) -> Result<State> {
    if let Some(Custodian { command, folder: None, .. }) = last_custodian(workdir, state)?
        && std::env::var(ADDRESS).is_err()
        && !workdir.register().has_run(&command)
        && !of_the_clone(workdir).has_run(&command)
    {
        let command = Vec::from_iter(command.iter().map(|it| shell_word(it))).join(" ");
        return Err(Error::refused(
            format!("the record reaches its custodian with `{command}`, which you have never run"),
            format!("set {ADDRESS} to a command that you trust to reach it, and run dda again"),
        ));
    }
    collect(workdir)
}

fn last_custodian(workdir: &Workdir, state: &State) -> Result<Option<Custodian>> {
    let Some(lock) = state.locks.iter().rfind(|lock| lock.event.custodian.is_some()) else {
        return Ok(None);
    };
    Ok(Plan::of(lock, workdir)?.custodian()?.map(|it| it.0.clone()))
}

/// The journal with what it names, but for the modules: a custodian builds its own.
fn request(workdir: &Workdir, (journal, state): (&Journal, &State)) -> Result<Message<Ask>> {
    let is_lacking = |run: &&dda_record::state::Run| {
        run.is_held
            && run.end.iter().flat_map(|end| end.digests()).any(|it| output(workdir, it).is_err())
    };
    let lacking = state.looks().filter(is_lacking).map(|run| &run.start.run);
    let wanted = state.awaited().into_iter().chain(lacking).cloned().collect();
    let freezes = || state.freezes.values().flatten();
    let modules = BTreeSet::from_iter(freezes().filter_map(|it| it.module));
    let named = journal.objects_from(0).into_iter().filter(|it| !modules.contains(it));
    let named =
        BTreeSet::from_iter(named.chain(freezes().flat_map(|it| it.files.values().copied())));
    let text = Hashed::new(journal.to_bytes());
    let body = Ask::Runs { journal: text.digest(), wanted };
    let objects = named.into_iter().map(|it| workdir.object(it)).chain([Ok(text)]);
    Ok(Message { body, objects: objects.collect::<Result<_>>()? })
}

/// Sends the journal to the custodian of the last lock that has one, and journals what it has released.
/// Nothing is sent if no lock has one.
pub fn collect(workdir: &Workdir) -> Result<State> {
    let session = Session::open(workdir)?;
    let (journal, state) = (session.writer.journal().clone(), session.into_state());
    let Some(custodian) = &last_custodian(workdir, &state)? else { return Ok(state) };
    let (all, objects) = receipts(workdir, custodian, &request(workdir, (&journal, &state))?)?;

    let mut session = Session::resume(workdir, state)?;
    let (state, mut events) = (&session.state, Vec::new());
    let mut awaited = BTreeSet::from_iter(state.awaited());
    let told = state.fullest_receipt().map(|it| it.looks.off_the_record());
    for (signed, receipt) in all {
        if !state.admits(&signed.key, &receipt) {
            return Err(not_as_asked());
        }
        let (is_new, brought) = match &receipt.subject {
            Subject::Run(made) => (awaited.remove(&made.end.run), keep(workdir, made, &objects)?),
            Subject::Test { test, luck, .. } => {
                workdir.notes.extend(
                    luck.as_ref().err().map(|why| format!("test {test} gave no result: {why}")),
                );
                (
                    awaited.remove(test),
                    luck.iter().map(|it| objects.fetch(*it)).collect::<Result<_>>()?,
                )
            }
            _ => (
                state.require_open().is_ok() && Some(receipt.looks.off_the_record()) > told,
                Vec::new(),
            ),
        };
        if is_new && Some(receipt.looks.off_the_record()) > told {
            let looks = count(receipt.looks.off_the_record(), "look");
            workdir.notes.push(format!("the custodian counts {looks} of yours at this data that this record lacks, and the report will say so"));
        }
        events.extend(is_new.then_some((Event::Receipt(signed), brought)));
    }
    if let Some(folder) = custodian.folder.as_ref().filter(|_| !awaited.is_empty()) {
        workdir.notes.push(format!(
            "the reply in {folder} does not settle all that is asked; take its request to the custodian again"
        ));
    }
    let events =
        events.iter().map(|(event, it)| Ok((event.clone(), to_commit(workdir, it.iter())?)));
    session.record_all(&events.collect::<Result<Vec<_>>>()?)?;
    Ok(session.into_state())
}

/// Stores a run's outputs, and returns what is to be committed with its receipt.
fn keep(
    workdir: &Workdir,
    Made { start, end, .. }: &Made,
    objects: &Parcel,
) -> Result<Vec<Hashed>> {
    let figures = end.figures.or(end.outputs.get(figures::FILE).copied());
    let figures = figures.filter(|_| end.status == Status::Completed);
    for output in end.digests().filter(|it| Some(*it) != figures).map(|it| objects.fetch(it)) {
        output
            .and_then(|it| if it.bytes().is_empty() { Ok(()) } else { workdir.store().put(&it) })?;
    }
    let code = start.engine.unwrap_or(start.module);
    let code = Some(code).filter(|it| workdir.object(*it).is_err());
    figures.into_iter().chain(code).map(|it| objects.fetch(it)).collect()
}

/// For a step that has asked for `what`, and has not got it.
pub fn awaiting(what: String) -> Error {
    Error::waiting(
        format!("{what} awaits the custodian's release, and is picked up when you run this again"),
        "ask the custodian to review it",
    )
}
