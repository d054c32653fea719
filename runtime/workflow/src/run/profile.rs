//! The profile: a look at each column by itself, made in the kernel by a guest of dda's own.

use std::collections::BTreeMap;

use dda_core::{Digest, Error, Hashed, Host, Language, LimitOverrides, Result, Source};
use dda_evidence::Workdir;
use dda_record::code::Variant;
use dda_record::event::Event;
use dda_record::plan::Plan;
use dda_record::sources;
use dda_record::state::PROFILE;
use dda_verify::code::Code;
use serde_json::json;

use crate::files::session::Session;
use crate::files::temporary::stores_of;
use crate::run::launch::{Ran, Ready};
use crate::run::request::{Admitted, Request, snapshot_in_force};

/// The name of the output that holds a profile.
pub const PROFILE_OUTPUT: &str = "profile.json";
const PLAN_FILE: &str = "plan.json";
const PROGRAM: [(&str, &str); 3] = [
    ("main.rs", include_str!("../../../../guest-sdk/profile/main.rs")),
    ("lib/checks.rs", include_str!("../../../../guest-sdk/profile/lib/checks.rs")),
    ("lib/column.rs", include_str!("../../../../guest-sdk/profile/lib/column.rs")),
];

/// The program alone, which is all that its module depends on.
pub fn profile_source() -> Source {
    let files = PROGRAM.map(|(name, text)| (name.into(), Hashed::new(text)));
    Source { language: Language::Rust, files: files.into() }
}

/// The program, with what it is to check and to hide.
fn program(session: &Session, snapshot: Digest) -> Result<Variant> {
    let plan = Plan::of(session.state.require_lock()?, session.workdir)?;
    let manifest = sources::manifest(session.workdir, snapshot)?;
    let tables =
        manifest.sources.iter().filter_map(|(alias, source)| Some((alias, source.table.as_ref()?)));
    let pii = tables.map(|(alias, table)| {
        let columns = table.schema.columns.iter().filter(|column| column.pii);
        (alias, columns.map(|column| &column.name).collect::<Vec<_>>())
    });
    let asked =
        json!({"expect": plan.spec.expect, "pii": pii.collect::<BTreeMap<_, _>>()}).to_string();
    let mut source = profile_source();
    source.files.insert(PLAN_FILE.into(), Hashed::new(asked));
    Ok(Variant { path: PROFILE.into(), source })
}

/// Profiles every table. It is a look, and is journaled and replayed like a run. Its figure `unmet`
/// counts what it found against the spec's `expect`.
pub fn profile(workdir: &Workdir, host: &Host, limits: LimitOverrides) -> Result<Ran> {
    let session = Session::open(workdir)?;
    let (snapshot, lock) = (snapshot_in_force(&session)?, session.state.require_lock()?.event.lock);
    let variant = program(&session, snapshot)?;
    let files = variant.freeze(PROFILE).files;
    let frozen = session
        .state
        .freezes
        .get(PROFILE)
        .into_iter()
        .flatten()
        .find(|frozen| frozen.files == files)
        .cloned();
    drop(session);
    let stores = stores_of(workdir, host);
    let code = frozen.and_then(|frozen| Code::frozen(&stores, &frozen));
    let code = code.unwrap_or_else(|| Code::new(host, &stores, &variant))?;
    let program = code.load(host, 1)?;

    let session = Session::open(workdir)?;
    if session.state.require_lock()?.event.lock != lock {
        return Err(Error::refused("the lock was amended meanwhile", "run `dda profile` again"));
    }
    let request = Request { variant: PROFILE.into(), limits, ..Request::default() };
    let admitted = Admitted {
        snapshot,
        supersedes: None,
        needs: BTreeMap::new(),
        cells: vec![BTreeMap::new()],
    };
    let mut ran = Ready { workdir, host, stores, variant, code, program }.launch(
        session,
        (&request, admitted),
        Event::Profile,
        &[],
    )?;
    Ok(ran.swap_remove(0))
}
