use dda_core::{Engines, Language, Result};
use dda_evidence::Workdir;
use dda_kernel::Rustc;
use serde_json::json;

use super::{say_next, with_next};
use crate::args::Example;
use crate::context::{Context, from_here, state_folder};
use crate::reply::Reply;

pub fn init(context: &mut Context, example: Option<Example>) -> Result<Reply> {
    let mut workdir = Workdir::create(context.folder(), &state_folder()?)?;
    workdir.notes = context.notes.clone();
    let cache = context.engines();
    let language = example.map(|example| match example {
        Example::Sql => Language::Sql,
        Example::Auto if cache.current(Language::Sql).is_ok() => Language::Sql,
        Example::Python => Language::Python,
        Example::Auto | Example::Rust => Language::Rust,
    });
    let id = match language {
        Some(language) => dda_workflow::init_example(&workdir, language)?,
        None => dda_workflow::init(&workdir)?,
    };
    context.keep_data_out_of_git(&workdir);
    let root = workdir.root().to_string_lossy();
    let mut reply = Reply::new(json!({"analysis": id, "workdir": root}));
    reply
        .text
        .line(format_args!("analysis {id} in {root}"))
        .line("  .analysis/spec.md      the question and the plan")
        .line("  .analysis/config.yaml  where the data is, and who reviews and approves");
    let Some(language) = language else {
        reply.text.line("  variants/              the code");
        return with_next(reply, &workdir);
    };
    reply
        .text
        .line(format_args!("  variants/baseline.{:<5}the code", language.extension()))
        .line("  data/visits.csv        synthetic visits to a shop")
        .line("  answer.md              the report's text");

    // Said now, and not halfway through the example.
    let needs_rustc =
        language == Language::Rust || cache.prebuilt(&dda_workflow::profile_source()).is_none();
    let lacks = [
        needs_rustc.then(Rustc::find).and_then(Result::err),
        language.engine().and_then(|_| cache.current(language).err()),
    ];
    let first = lacks.into_iter().flatten().map(|lack| format!("{}: {}", lack.cause, lack.remedy));
    let first = first.reduce(|one, other| format!("{one}; {other}"));
    say_next(&mut reply, first.as_deref(), &from_here("dda lock", &workdir));
    Ok(reply)
}
