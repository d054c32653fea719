use std::path::Path;

use dda_agents::hosts::{Host, Setup};
use dda_core::text::count;
use dda_core::{Error, ErrorKind, IoContext, Kernel, Language, Result, Step};
use dda_evidence::Workdir;
use dda_kernel::{Rustc, SealedKernel};
use dda_signing::ssh;
use dda_workflow::people::signing::key_file_of;
use serde_json::json;

use crate::context::{Context, cache_folder, home_folder, lies_in, state_folder};
use crate::reply::Reply;

/// Whether dda can work without the thing checked.
#[derive(PartialEq)]
enum Need {
    Required,
    Optional,
}

pub fn doctor(context: &mut Context) -> Reply {
    let workdir = context.workdir();
    let mut checks = vec![
        ("kernel", Need::Required, kernel()),
        (
            "rustc",
            Need::Optional,
            Rustc::find().map(|rustc| format!("{}, with wasm32-wasip1", rustc.version())),
        ),
        ("cache", Need::Optional, cache(workdir.as_ref().ok())),
        ("register", Need::Required, register(workdir.as_ref().ok())),
    ];
    for name in Language::ENGINES {
        checks.push((name, Need::Optional, engine(context, name)));
    }
    checks.extend(hooks(context).into_iter().map(|live| ("hooks", Need::Optional, live)));
    match &workdir {
        Err(error) if error.step == Some(Step::Init) => {
            checks.push(("workdir", Need::Optional, Err(error.clone())));
        }
        Err(error) => checks.push(("workdir", Need::Required, Err(error.clone()))),
        Ok(workdir) => {
            let chain = dda_workflow::check_chain(workdir);
            checks.extend([
                (
                    "plan",
                    Need::Required,
                    dda_workflow::read_plan(workdir)
                        .map(|_| "the spec and the config parse".into()),
                ),
                (
                    "evidence",
                    Need::Required,
                    chain.map(|chain| {
                        format!(
                            "the chain of {} holds",
                            count(chain.journal.lines().len(), "event")
                        )
                    }),
                ),
            ]);
            checks.push(git(workdir));
            let data = context.data_in_git.take().unwrap_or(Ok(()));
            checks.push((
                "data",
                Need::Optional,
                data.map(|()| "git tracks no source's file".into()),
            ));
            if let Ok(plan) = dda_workflow::read_plan(workdir) {
                for (name, key) in plan.keys() {
                    let file =
                        home_folder().ok().and_then(|home| key_file_of(workdir, &home, &key));
                    checks.push(("key", Need::Optional, exposed(&name, &key, file.as_deref())));
                }
                checks.extend(plan.reviewers().iter().map(|reviewer| {
                    let ready = dda_review::require_ready(reviewer, workdir.root());
                    ("reviewer", Need::Optional, ready.map(|()| reviewer.label()))
                }));
            }
        }
    }

    let mut reply = Reply::new(json!({}));
    let mut results = Vec::new();
    for (name, need, result) in checks {
        let (status, detail, remedy) = match &result {
            Ok(detail) => ("ok", detail, None),
            Err(error) => (
                if need == Need::Required { "fail" } else { "warn" },
                &error.cause,
                Some(&error.remedy),
            ),
        };
        reply.text.line(format_args!("{status:<4}  {name:<8}  {detail}"));
        if let Some(remedy) = remedy {
            reply.text.line(format_args!("{:16}fix: {remedy}", ""));
        }
        results.push(json!({"check": name, "status": status, "detail": detail, "remedy": remedy}));
        if need == Need::Required {
            reply.error = reply.error.or(result.err());
        }
    }
    reply.json["checks"] = results.into();
    reply
}

/// Fails if an agent at this account could sign as `name`.
pub fn exposed(name: &str, key: &ssh::PublicKey, file: Option<&Path>) -> Result<String> {
    let ways: Vec<_> = dda_keys::exposures(key, file).iter().map(ToString::to_string).collect();
    match file {
        _ if !ways.is_empty() => Err(Error::input(
            format!(
                "the key of {name} {}, so an agent could sign with it, and each approval will say so",
                ways.join(" and ")
            ),
            "give it a passphrase with `ssh-keygen -p`, and keep it out of ssh-agent; or use a FIDO key",
        )),
        Some(file) => {
            Ok(format!("the key of {name}, {}, cannot sign without them", file.display()))
        }
        None => Ok(format!("the key of {name} is in neither ~/.ssh nor ssh-agent")),
    }
}

/// A merge or a busy index passes by itself. What else stops a commit does not.
fn git(workdir: &Workdir) -> (&'static str, Need, Result<String>) {
    let top = workdir.repository().display();
    let found = workdir.why_git_commits().map(|why| match why {
        Some(why) => format!(
            "{top}; the git program makes the commits, as {why}. No hook or signature was tried"
        ),
        None => top.to_string(),
    });
    let passes = found.as_ref().is_err_and(|error| error.kind == ErrorKind::Refused);
    ("git", if passes { Need::Optional } else { Need::Required }, found)
}

fn kernel() -> Result<String> {
    let version = SealedKernel::new(None)?.version();
    Ok(format!(
        "dda {}, wasmtime {}, sandbox version {}",
        env!("CARGO_PKG_VERSION"),
        version.wasmtime,
        version.behaviour
    ))
}

fn engine(context: &Context, name: &str) -> Result<String> {
    let problem = match context.engines().find(name)? {
        Some(installed) if dda_engines::is_altered(name, &installed) => {
            "the engine is not the one that dda makes"
        }
        Some(installed) if !dda_engines::is_outdated(name, &installed.engine) => {
            return Ok(installed.engine.about);
        }
        Some(_) => "the engine was made by another version of dda",
        None => "the engine is not installed",
    };
    Err(Error::input(problem, format!("run `dda engine install {name}`")))
}

/// One result for each host that this account has.
fn hooks(context: &Context) -> Vec<Result<String>> {
    let mut results = Vec::new();
    if let (Ok(home), Ok(engine)) = (home_folder(), context.engine()) {
        let setups = Host::ALL.into_iter().map(|host| Setup::of(host, &home));
        let present = setups
            .filter(|setup| setup.folder.is_dir() || engine.last_seen(setup.host.name()).is_some());
        results.extend(present.map(|setup| setup.liveness(&engine)));
    }
    if results.is_empty() {
        results.push(Err(Error::input(
            "no agent's host is set up",
            "if an agent does the work, run `dda install HOST --write`",
        )));
    }
    results
}

fn cache(workdir: Option<&Workdir>) -> Result<String> {
    let unused = |why: String| {
        Error::input(
            format!("compiled code is not cached: {why}"),
            "set DDA_CACHE_DIR to a folder of your own, outside the workdir",
        )
    };
    let folder = cache_folder().ok_or_else(|| unused("there is no home folder".into()))?;
    if workdir.is_some_and(|workdir| lies_in(&folder, workdir.root())) {
        return Err(unused(format!("{} lies in the workdir", folder.display())));
    }
    dda_kernel::check_private(&folder)
        .map_err(|error| unused(format!("{}: {error}", folder.display())))?;
    Ok(folder.display().to_string())
}

fn register(workdir: Option<&Workdir>) -> Result<String> {
    let folder = state_folder()?;
    if workdir.is_some_and(|workdir| lies_in(&folder, workdir.repository())) {
        return Ok(format!(
            "{} (inside the repository, so an older copy of that would replace it too)",
            folder.display()
        ));
    }
    std::fs::create_dir_all(&folder).or_cannot("make", &folder)?;
    Ok(folder.display().to_string())
}
