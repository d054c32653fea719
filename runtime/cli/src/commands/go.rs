//! `go`: every next step that needs no person, up to the report.

use dda_core::text::shell_word;
use dda_core::{Error, ErrorKind, Host, LimitOverrides, Result, Status, Step};
use dda_evidence::Workdir;
use dda_record::layout::REPORTS;
use dda_workflow::{Blame, Effort, Gate, Next, Standing};
use serde_json::json;

use super::{advise, engine, lock, profile, rehearse, report, run, say_next, test};
use crate::context::{Context, from_here};
use crate::reply::Reply;

struct Going<'a> {
    context: &'a Context,
    workdir: &'a Workdir,
    host: Host,
    reply: Reply,
    /// The names of the steps that were taken.
    steps: Vec<&'static str>,
}

/// However it ends, it says what to run next.
pub fn go(context: &mut Context, anyway: bool) -> Reply {
    let begun = context.workdir().and_then(|workdir| Ok((context.host(&workdir)?, workdir)));
    let (host, workdir) = match begun {
        Ok(begun) => begun,
        Err(error) => {
            let next = error.step.as_ref().map_or("dda doctor".into(), Step::to_string);
            let mut reply = Reply::failure(error);
            say_next(&mut reply, None, &next);
            return reply;
        }
    };
    let reply = Reply::new(json!({}));
    let mut going = Going { context, workdir: &workdir, host, reply, steps: Vec::new() };
    let ended = going.all_the_way(anyway);
    let Going { mut reply, steps, .. } = going;
    reply.json["steps"] = steps.into();
    match ended {
        Ok(next) => advise(&mut reply, &next, &workdir),
        Err(error) => {
            // Its remedy is said once, by the error.
            let next = error.step.clone().unwrap_or(Step::Go);
            reply.json["next"] = from_here(&next.to_string(), &workdir).into();
            if error.step.is_none() && !error.remedy.contains(" again") {
                reply.error = Some(
                    error
                        .clone()
                        .with_remedy(next.amid(format!("{}; then run ", error.remedy), "")),
                );
            } else {
                reply.error = Some(error);
            }
        }
    }
    reply
}

impl Going<'_> {
    fn standing(&self) -> Result<Standing> {
        let standing = dda_workflow::status(self.workdir)?;
        standing.problem.clone().map_or(Ok(standing), Err)
    }

    /// Takes in what a step answered. Its JSON fields stand beside those of the others.
    fn took(&mut self, step: &'static str, reply: Reply) -> Result<()> {
        self.steps.push(step);
        self.reply.text.append(&reply.text);
        for (key, value) in reply.json.as_object().into_iter().flatten() {
            self.reply.json[key] = value.clone();
        }
        reply.error.map_or(Ok(()), Err)
    }

    /// Installs the engine that `step` lacks, if it does.
    fn with_engine<T>(&self, step: impl Fn() -> Result<T>) -> Result<T> {
        let mut installed = Vec::new();
        loop {
            match step() {
                Err(Error { step: Some(Step::InstallEngine(name)), .. })
                    if !installed.contains(&name) =>
                {
                    self.context
                        .bar
                        .say(&format!("installing the {name} engine, once for this user"));
                    engine::install(self.context, &name, None)?;
                    installed.push(name);
                }
                ended => return ended,
            }
        }
    }

    fn all_the_way(&mut self, anyway: bool) -> Result<Next> {
        let (workdir, standing) = (self.workdir, self.standing()?);
        standing.state.require_not_abandoned()?;
        if standing.state.archived.is_some() {
            self.reply.text.line("this analysis is archived");
            return Ok(standing.next);
        }
        let is_locked = standing.state.lock().is_some();
        // A plan that is not written yet, or that has changed, comes before its code.
        for gate in if is_locked { &[Gate::G4][..] } else { &[Gate::G0, Gate::G1] } {
            match ruling(&standing, *gate) {
                Err(error)
                    if error.kind != ErrorKind::Waiting && error.step != Some(Step::Lock) =>
                {
                    return Err(error);
                }
                _ => {}
            }
        }
        self.rehearse(anyway)?;
        if ruling(&standing, Gate::G4).is_err() {
            self.took("lock", lock::locked(self.context, workdir, None)?)?;
        }
        if self.standing()?.state.require_lock()?.snapshot.is_none() {
            self.took(
                "snapshot",
                lock::describe(&dda_workflow::snapshot(workdir, &self.context.bar)?),
            )?;
        }
        self.profile()?;
        self.run()?;

        let mut standing = self.standing()?;
        if standing.next.step == Step::Test {
            self.took("test", test::tested(workdir, &self.host)?)?;
            standing = self.standing()?;
        }
        if let Step::Suggested(command) = &standing.next.step {
            let cause = standing.next.first.as_ref().or(standing.notes.last());
            let cause = cause.map_or("the next step takes your judgement", String::as_str);
            return Err(Error::refused(cause, Step::Suggested(command.clone())));
        }
        if ruling(&standing, Gate::G8).is_err_and(|error| error.kind != ErrorKind::Waiting) {
            self.took("report", report::reported(workdir, &self.host, None)?)?;
            standing = self.standing()?;
        } else {
            let html = workdir.root().join(REPORTS).join(dda_report::HTML);
            self.reply.text.line("the report is current").field("html", html.display());
            self.reply.json["html"] = html.to_string_lossy().into();
        }
        if standing.next.step != Step::Archive {
            return Ok(standing.next);
        }
        let name = workdir.root().file_name().unwrap_or_default().to_string_lossy();
        let bundle = workdir.repository().with_file_name(format!("{name}.zip"));
        Ok(Step::Suggested(format!("dda export {}", shell_word(&bundle.to_string_lossy()))).into())
    }

    fn rehearse(&mut self, anyway: bool) -> Result<()> {
        for request in dda_workflow::unfrozen(self.workdir)? {
            let rehearse =
                || dda_workflow::rehearse(self.workdir, &self.host, &request, Effort::WithLabels);
            let rehearsed = self.with_engine(rehearse)?;
            rehearsed.untestable.clone().filter(|_| !anyway).map_or(Ok(()), Err)?;
            let path = rehearsed.path.clone();
            let ending = match &rehearsed.blame {
                None => "completed".into(),
                Some(Blame::Raw(alias)) => {
                    format!("only up to a part of `{alias}` that cannot be made up")
                }
                Some(Blame::Values) if anyway => "failed, and is run anyway".into(),
                Some(blame) => {
                    let is_of_the_values = *blame == Blame::Values;
                    let mut reply = rehearse::describe(rehearsed);
                    let next = Step::Suggested(format!("{} --anyway", Step::Go));
                    reply
                        .error
                        .iter_mut()
                        .for_each(|it| it.step = is_of_the_values.then(|| next.clone()));
                    return self.took("rehearse", reply);
                }
            };
            self.steps.push("rehearse");
            self.reply.text.line(format_args!("rehearsed {path} on synthetic data: {ending}"));
        }
        Ok(())
    }

    fn profile(&mut self) -> Result<()> {
        let standing = self.standing()?;
        let (state, expected) = (&standing.state, ruling(&standing, Gate::G5));
        let snapshot = state.require_lock()?.snapshot;
        let has_one = state.profiles.iter().any(|profile| {
            Some(profile.start.snapshot) == snapshot
                && profile.result().is_some_and(|end| end.status == Status::Completed)
        });
        match expected {
            Err(error) if error.step == Some(Step::Amend) => Err(error),
            Err(error) if error.step == Some(Step::Profile) => self.profile_now(),
            // Each column's extremes are the last thing that a custodian wants to release.
            _ if state.require_lock()?.event.custodian.is_some() => Ok(()),
            _ if has_one || !state.runs.is_empty() => Ok(()),
            _ => self.profile_now(),
        }
    }

    fn profile_now(&mut self) -> Result<()> {
        self.took(
            "profile",
            profile::profiled(self.workdir, &self.host, LimitOverrides::default())?,
        )
    }

    fn run(&mut self) -> Result<()> {
        let standing = self.standing()?;
        // A higher limit or a reason is the analyst's to give.
        if matches!(standing.next.step, Step::Suggested(_))
            || standing.state.still_to_run().is_empty()
        {
            return Ok(());
        }
        let reply = self.with_engine(|| {
            let (requests, known) = dda_workflow::planned_requests(self.workdir)?;
            match run::made(self.context, (self.workdir, &self.host), requests, Some(known)).0 {
                Reply {
                    error: Some(error @ Error { step: Some(Step::InstallEngine(_)), .. }),
                    ..
                } => Err(error),
                reply => Ok(reply),
            }
        })?;
        self.took("run", reply).map_err(|error| {
            let next = dda_workflow::status(self.workdir).ok().map(|standing| standing.next.step);
            Error {
                step: error.step.or(next.filter(|it| matches!(it, Step::Suggested(_)))),
                ..error
            }
        })
    }
}

fn ruling(standing: &Standing, gate: Gate) -> Result<()> {
    let found = standing.gates.iter().find(|(ruled, _)| *ruled == gate);
    found.map_or(Ok(()), |(_, ruling)| ruling.clone().map(drop))
}
