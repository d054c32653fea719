use std::path::Path;

use dda_core::text::shell_word;
use dda_core::{Engines, Error, Language, Result, Step};
use dda_evidence::Workdir;
use dda_kernel::Rustc;
use dda_workflow::{Beginning, NextRound};
use serde_json::json;

use super::{say_next, with_next};
use crate::args::{Example, OwnFiles};
use crate::context::{Context, from_here, state_folder};
use crate::reply::Reply;

fn create(context: &Context) -> Result<Workdir> {
    let mut workdir = Workdir::create(context.folder(), &state_folder()?)?;
    workdir.notes = context.notes.clone();
    Ok(workdir)
}

fn begun(context: &Context, workdir: &Workdir, id: &str) -> Reply {
    context.keep_data_out_of_git(workdir);
    let root = workdir.root().to_string_lossy();
    let mut reply = Reply::new(json!({"analysis": id, "workdir": root}));
    reply
        .text
        .line(format_args!("analysis {id} in {root}"))
        .line("  .analysis/spec.md      the question and the plan")
        .line("  .analysis/config.yaml  where the data is, and who reviews and approves");
    reply
}

pub fn from_files(context: &mut Context, own: OwnFiles) -> Result<Reply> {
    let OwnFiles { mut data, custodian, mut code, question, seen } = own;
    let ask = |flag: &str, question: &str| {
        let missing =
            || Error::input(format!("{flag} is missing. {question}"), format!("add {flag}"));
        context.ask(question)?.filter(|answer| !answer.is_empty()).ok_or_else(missing)
    };
    if data.is_empty() && custodian.is_none() {
        data.push(ask("--data PATH", "Which file holds the data?")?);
    }
    if code.is_empty() {
        code.push(ask("--code FILE", "Which notebook, script or query analyses it?")?.into());
    }
    let question = question
        .map_or_else(|| ask("--question TEXT", "What is the question, in one sentence?"), Ok)?;
    let ask_what_was_seen = || {
        ask("--seen none|TEXT", "What have you already seen of this data? If nothing, say `none`.")
    };
    let mut beginning =
        Beginning::new(&data, &code, &question, &seen.map_or_else(ask_what_was_seen, Ok)?)?;
    custodian.iter().try_for_each(|entry| beginning.add_held(entry))?;

    let workdir = create(context)?;
    let mut reply = begun(context, &workdir, &beginning.write(&workdir)?);
    for copy in &beginning.variants {
        reply.text.line(format_args!(
            "  {:<22} a copy of {}; edit this one from now on",
            copy.path,
            copy.from.display()
        ));
    }
    reply.json["sources"] = beginning.sources.keys().map(String::as_str).collect();
    reply.json["variants"] = beginning.variants.iter().map(|copy| copy.path.as_str()).collect();
    say_next(&mut reply, None, &from_here(&Step::Go.to_string(), &workdir));
    Ok(reply)
}

pub fn repeat(context: &mut Context, folder: &Path, data: &[String]) -> Result<Reply> {
    let last = context.workdir()?;
    let next = NextRound::after(&last, data)?;
    next.require_room_in(folder)?;
    let mut workdir = Workdir::create(folder, &state_folder()?)?;
    workdir.notes = context.notes.clone();
    let (id, repeat) = next.write(&workdir)?;
    dda_workflow::keep_data_out_of_git(&workdir, true)
        .unwrap_or_else(|it| context.notes.push(it.to_string()));
    let mut reply = begun(context, &workdir, &id);
    reply
        .text
        .line("  variants/              the code, as it ran")
        .line(format_args!("round {}, after analysis {}", repeat.number, repeat.after));
    (reply.json["round"], reply.json["follows"]) = (repeat.number.into(), repeat.after.into());
    let go = format!("{} {}", Step::Go, shell_word(&folder.to_string_lossy()));
    say_next(&mut reply, None, &go);
    Ok(reply)
}

pub fn init(context: &mut Context, example: Option<Example>) -> Result<Reply> {
    let workdir = create(context)?;
    let cache = context.engines();
    let example = example.map(|example| match example {
        Example::Sql => dda_workflow::Example::SQL,
        Example::Auto if cache.current(Language::Sql).is_ok() => dda_workflow::Example::SQL,
        Example::Auto | Example::Rust => dda_workflow::Example::RUST,
        Example::Python => dda_workflow::Example::PYTHON,
        Example::Paper => dda_workflow::Example::PAPER,
        Example::Luck => dda_workflow::Example::LUCK,
    });
    let id =
        example.as_ref().map_or_else(|| dda_workflow::init(&workdir), |it| it.begin(&workdir))?;
    let mut reply = begun(context, &workdir, &id);
    let Some(dda_workflow::Example { code, data, about, .. }) = example else {
        reply.text.line("  variants/              the code");
        return with_next(reply, &workdir);
    };
    reply
        .text
        .line(format_args!("  {code:<23}the code"))
        .line(format_args!("  {data:<23}synthetic {about}"))
        .line("  answer.md              the report's text");
    let language = Language::of(code.as_ref()).unwrap_or(Language::Rust);

    // Said now, and not halfway through the example.
    let needs_rustc =
        language == Language::Rust || cache.prebuilt(&dda_workflow::profile_source()).is_none();
    let lacks = [
        needs_rustc.then(Rustc::find).and_then(Result::err),
        language.engine().and_then(|_| cache.current(language).err()),
    ];
    let first = lacks.into_iter().flatten().map(|lack| format!("{}: {}", lack.cause, lack.remedy));
    let first = first.reduce(|one, other| format!("{one}; {other}"));
    say_next(&mut reply, first.as_deref(), &from_here(&Step::Go.to_string(), &workdir));
    Ok(reply)
}
