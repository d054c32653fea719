//! `install` and `hook`.

use dda_agents::hosts::{Host, Response, Setup, Written, respond, this_dda};
use dda_core::Result;
use serde_json::json;

use crate::context::{Context, home_folder};
use crate::reply::Reply;

/// Only the settings go to stdout, so that they can be piped.
pub fn preview(context: &mut Context, host: Host) -> Result<Reply> {
    let (setup, dda) = (Setup::of(host, &home_folder()?), this_dda()?);
    let (settings, file) = (setup.settings(&dda), setup.settings_file().map(shown));
    let files: Vec<_> = setup.files(&dda).into_iter().map(|(path, _)| shown(path)).collect();
    context.notes.push(format!("nothing was changed; `dda install {host} --write` would:"));
    context.notes.extend(files.iter().map(|file| format!("  write {file}")));
    context.notes.extend(file.iter().map(|file| format!("  merge these settings into {file}")));
    let mut reply = Reply::new(
        json!({"host": host.name(), "settings": settings, "settings_file": file, "files": files}),
    );
    for line in settings.lines() {
        reply.text.line(line);
    }
    Ok(reply)
}

pub fn install(host: Host) -> Result<Reply> {
    let (setup, mut reply) = (Setup::of(host, &home_folder()?), Reply::default());
    let mut written = Vec::new();
    for Written { path, backup } in setup.write(&this_dda()?)? {
        let (file, backup) = (shown(path), backup.map(shown));
        let kept = backup.as_ref().map(|backup| format!(", and kept the old one as {backup}"));
        reply.text.line(format_args!("wrote {file}{}", kept.unwrap_or_default()));
        written.push(json!({"file": file, "backup": backup}));
    }
    if written.is_empty() {
        reply.text.line(format_args!("{host} was set up already"));
    }
    let lack = setup.require_live().err();
    reply.json = json!({"host": host.name(), "written": written, "live": lack.is_none()});
    let first = lack
        .map_or(format!("start {host} anew"), |lack| format!("{}: {}", lack.cause, lack.remedy));
    super::say_next(&mut reply, Some(&first), "dda doctor");
    Ok(reply)
}

fn shown(path: std::path::PathBuf) -> String {
    path.display().to_string()
}

pub fn hook(context: &Context, host: Host) -> Reply {
    let Response { code, stdout, stderr } =
        respond(host, std::io::stdin().lock(), context.engine());
    Reply {
        json: json!({"exit_code": code, "stdout": stdout, "stderr": stderr}),
        raw: Some(stdout.into_bytes()),
        ending: Some((stderr, code)),
        ..Reply::default()
    }
}
