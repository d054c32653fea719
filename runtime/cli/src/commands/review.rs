//! `review packet`, `run`, `submit`, `answer` and `list`.

use dda_core::text::count;
use dda_core::{Error, Result};
use dda_evidence::Workdir;
use dda_record::review::{Finding, Raised, Review, Stage};
use dda_record::state::State;
use dda_workflow::check_chain;
use dda_workflow::people::{ask, packet, reading, submit};
use serde_json::{Value, json};

use super::with_next;
use crate::args::ReviewCommand;
use crate::context::{Context, home_folder};
use crate::reply::Reply;
use crate::text::Text;

pub fn review(context: &mut Context, command: ReviewCommand) -> Result<Reply> {
    let workdir = context.workdir()?;
    match command {
        ReviewCommand::Packet { stage, reviewer } => {
            packet(context, &workdir, stage, reviewer.as_deref())
        }
        ReviewCommand::Run { stage } => {
            let outcome = ask::run_review(&workdir, &context.host(&workdir)?, stage)?;
            round(&workdir, stage, outcome)
        }
        ReviewCommand::Submit { stage, blocking, minor, no_findings: _, packet, key } => {
            let raised = |blocking| move |text| Raised { blocking, text };
            let findings =
                blocking.into_iter().map(raised(true)).chain(minor.into_iter().map(raised(false)));
            let submission = submit::submission(
                (&workdir, &context.host(&workdir)?),
                (stage, packet.as_deref()),
                findings.collect(),
                (key.as_deref(), &home_folder()?),
            )?;
            let (packet, findings) = (&submission.packet, &submission.findings);
            let heading = format!(
                "You are signing, as {}, that you read packet {} and have {}.",
                packet.reviewer,
                packet.digest().short(),
                count(findings.len(), "finding")
            );
            let lines = findings
                .iter()
                .map(|finding| format!("  {}: {}", weight(finding.blocking), finding.text));
            context.put_to_the_person(&heading, &lines.collect::<Vec<_>>())?;
            let (state, passed) = submission.sign()?;
            // The submission has succeeded, whatever it found.
            let reply = round(&workdir, stage, (state, passed))?;
            if reply.error.is_some() {
                with_next(Reply { error: None, ..reply }, &workdir)
            } else {
                Ok(reply)
            }
        }
        ReviewCommand::Answer { finding, text } => {
            let finding = submit::answer(&workdir, &finding, &text)?;
            let mut reply = Reply::new(json!({"finding": finding}));
            reply.text.line(format_args!("answered {}", finding.id));
            with_next(reply, &workdir)
        }
        ReviewCommand::List => Ok(list(&check_chain(&workdir)?.state)),
    }
}

fn packet(
    context: &mut Context,
    workdir: &Workdir,
    stage: Option<Stage>,
    reviewer: Option<&str>,
) -> Result<Reply> {
    let has_run = || Ok::<_, Error>(!check_chain(workdir)?.state.runs.is_empty());
    let stage = stage.map_or_else(
        || has_run().map(|ran| if ran { Stage::Results } else { Stage::Teardown }),
        Ok,
    )?;
    let host = context.host(workdir)?;
    let packet = packet::packet(workdir, &host, stage, reviewer)?;
    let page = if stage == Stage::Results && packet.for_a_person {
        reading::preview(workdir, &host)?
    } else {
        None
    };
    let page = page.map(|it| it.to_string_lossy().into_owned());
    let mut reply = Reply::new(json!({
        "stage": stage,
        "reviewer": packet.reviewer,
        "id": packet.digest(),
        "subject": packet.subject,
        "brief": packet.brief,
        "packet": packet.text,
        "page": page,
    }));
    for line in packet.brief.lines().chain([""]).chain(packet.text.lines()) {
        reply.text.line(line);
    }
    if packet.for_a_person {
        if let Some(page) = page {
            reply.text.line("").line(format_args!("Read the report, with its charts, in {page}"));
        }
        reply.text.line("").line(format_args!(
            "Sign with `dda review submit {stage} --packet {}`, and --no-findings, or --blocking TEXT or --minor TEXT for each finding.",
            packet.digest().short()
        ));
    }
    Ok(reply)
}

fn round(
    workdir: &Workdir,
    stage: Stage,
    (state, passed): (State, Result<String>),
) -> Result<Reply> {
    let findings: Vec<_> =
        state.findings().into_iter().filter(|finding| finding.stage == stage).collect();
    let mut reply =
        Reply::new(json!({"stage": stage, "pass": passed.is_ok(), "findings": findings}));
    for finding in findings.iter().filter(|finding| finding.answer.is_none()) {
        describe(&mut reply.text, finding);
    }
    match passed {
        Ok(reason) => {
            reply.text.line(format_args!("{stage}: pass — {reason}"));
            with_next(reply, workdir)
        }
        Err(error) => {
            reply.text.line(format_args!("{stage}: not passed"));
            Ok(Reply { error: Some(error), ..reply })
        }
    }
}

fn weight(blocking: bool) -> &'static str {
    if blocking { "blocking" } else { "minor" }
}

fn describe(text: &mut Text, finding: &Finding) {
    let Finding { id, stage, reviewer, .. } = finding;
    let status = if finding.answer.is_some() { "answered" } else { "open" };
    text.line(format_args!(
        "{id}, {}, {status}, from {reviewer} on the {stage} review",
        weight(finding.blocking)
    ));
    text.quote(finding.text.as_bytes(), "dda review list --json");
    if let Some(answer) = &finding.answer {
        text.line("  answer:").quote(answer.as_bytes(), "dda review list --json");
    }
}

pub fn outcome(review: &Review) -> String {
    match (review.findings(), review.fault()) {
        (Some(findings), _) => count(findings.len(), "finding"),
        (_, Some(fault)) => format!("no verdict ({}: {})", fault.kind, fault.detail),
        _ => "no verdict (under way, or killed)".into(),
    }
}

pub fn call_line(review: &Review) -> String {
    let call = &review.call.event;
    let retry =
        if call.attempt > 1 { format!(", attempt {}", call.attempt) } else { String::new() };
    let caveat = review.caveat().map(|caveat| format!("; {caveat}")).unwrap_or_default();
    format!(
        "{} review by {}{retry}, {}: {}{caveat}",
        call.stage,
        call.reviewer,
        review.call.at,
        outcome(review)
    )
}

pub fn call_json(review: &Review) -> Value {
    let mut json = json!(review.call.event);
    json["at"] = json!(review.call.at);
    json["pass"] = review.passed().into();
    json["fault"] = json!(review.fault());
    json["caveat"] = json!(review.caveat());
    json
}

fn list(state: &State) -> Reply {
    let findings = state.findings();
    let open = findings.iter().filter(|finding| finding.answer.is_none()).count();
    let calls: Vec<_> = state.reviews.iter().map(call_json).collect();
    let mut reply = Reply::new(json!({"calls": calls, "findings": findings, "open": open}));
    for review in &state.reviews {
        reply.text.line(call_line(review));
    }
    for finding in &findings {
        describe(&mut reply.text, finding);
    }
    reply.text.line(format_args!(
        "{}, {}, {open} open",
        count(calls.len(), "call"),
        count(findings.len(), "finding")
    ));
    reply
}
