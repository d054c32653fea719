//! `engine list`, `install` and `pack`.

use std::path::Path;

use dda_core::{Language, Progress, Result};
use dda_engines::{Installed, Installer, is_outdated};
use dda_workflow::profile_source;
use serde_json::{Value, json};

use crate::context::Context;
use crate::reply::Reply;
use crate::text::Text;

pub fn list(context: &Context) -> Result<Reply> {
    let (cache, mut reply) = (context.engines(), Reply::new(json!({})));
    let names = Language::ENGINES.into_iter();
    let engines = names.map(|name| Ok(describe(name, cache.find(name)?.as_ref(), &mut reply.text)));
    reply.json["engines"] = engines.collect::<Result<_>>()?;
    Ok(reply)
}

pub fn install(context: &Context, name: &str, from: Option<&Path>) -> Result<Reply> {
    let installer = Installer {
        cache: &context.engines(),
        kernel: &context.kernel(context.workdir().ok().as_ref())?,
        progress: &context.bar,
        say: &|step| {
            context.bar.say(step);
            context.bar.doing("working");
        },
    };
    let installed = installer.install(name, from)?;
    let mut reply = Reply::default();
    reply.json = describe(name, Some(&installed), &mut reply.text);
    Ok(reply)
}

pub fn pack(context: &Context, folder: &Path) -> Result<Reply> {
    let kernel = context.kernel(context.workdir().ok().as_ref())?;
    let packed = dda_engines::pack(&context.engines(), &kernel, &profile_source(), folder)?;
    let mut reply = Reply::default();
    reply.json = describe("sql", packed.find("sql")?.as_ref(), &mut reply.text);
    reply.text.line("the profile's module is there too; dda finds both in `engines` beside itself");
    Ok(reply)
}

fn describe(name: &str, installed: Option<&Installed>, text: &mut Text) -> Value {
    let Some(Installed { manifest, engine, folder }) = installed else {
        text.line(format_args!("{name}: not installed; run `dda engine install {name}`"));
        return json!({"name": name, "installed": false});
    };
    let outdated = is_outdated(name, engine);
    text.line(format_args!("{name}: {}", engine.about))
        .field("engine", manifest.digest().short())
        .field("in", folder.display());
    if outdated {
        text.field("outdated", format_args!("`dda engine install {name}` makes this dda's own"));
    }
    json!({
        "name": name,
        "installed": true,
        "about": engine.about,
        "engine": manifest.digest(),
        "module": engine.module,
        "folder": folder.to_string_lossy(),
        "outdated": outdated,
    })
}
