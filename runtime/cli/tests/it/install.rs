//! `dda install`, and what `doctor` says of it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::lab::{Lab, Said, files_in};

const CLAUDE: &str = ".claude/settings.json";

fn home() -> Lab {
    let lab = Lab::new();
    lab.at(lab.outside("home"))
}

#[test]
fn it_prints_what_it_would_write_and_writes_it_once() {
    let home = home();
    home.dda("install").ok().says("hook hermes");
    home.dda("doctor").ok().says("no agent's host is set up");
    for host in ["hermes", "claude-code", "pi", "dsh"] {
        let before = files_in(&home.work);
        let (printed, plan) = (
            home.dda(&format!("install {host}")).ok().stdout,
            home.json(&format!("install {host}")),
        );
        assert_eq!(files_in(&home.work), before);

        home.dda(&format!("install {host} --write")).ok();
        assert_eq!(
            plan["settings_file"].as_str().map(|file| home.read(file)).unwrap_or_default(),
            printed
        );
        let files = plan["files"].as_array().unwrap();
        assert!(files.iter().all(|file| !home.read(file.as_str().unwrap()).is_empty()));
        let after = files_in(&home.work);
        assert_eq!(home.json(&format!("install {host} --write"))["written"], json!([]));
        assert_eq!(files_in(&home.work), after);
    }
    let doctor = home.dda("doctor").ok().says("hermes: the hooks are skipped until you consent");
    doctor
        .says("claude-code: the hooks are live; none has called yet")
        .says("pi: the hooks are live")
        .says("dsh: the hooks are live");
}

#[test]
fn the_users_settings_link_and_permissions_are_kept() {
    let home = home();
    let theirs = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "other hook claude-code"}]});
    let older = json!({"hooks": [{"type": "command", "command": "/old/dda hook claude-code"}]});
    let text = format!(
        "{{\r\n\t\"theme\": \"dark\",\r\n\t\"hooks\": {{\"PreToolUse\": [{older}, {theirs}]}},\r\n\t\"env\": {{\"KEY\": \"é\"}}\r\n}}"
    );
    home.write("dotfiles/claude.json", &text);
    fs::set_permissions(home.path("dotfiles/claude.json"), PermissionsExt::from_mode(0o640))
        .unwrap();
    fs::create_dir(home.path(".claude")).unwrap();
    symlink("../dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    home.dda("doctor").says("/old/dda, which cannot be run");

    home.dda("install claude-code --write").ok();
    assert_eq!(home.read(".claude/settings.json.before-dda"), text);
    let merged = home.read("dotfiles/claude.json");
    assert!(merged.starts_with("{\r\n\t\"theme\": \"dark\",\r\n\t\"hooks\""), "{merged}");
    assert_eq!(home.path(CLAUDE).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    let merged: Value = serde_json::from_str(&merged).unwrap();
    let ours = &merged["hooks"]["Stop"][0];
    assert_eq!(
        (&merged["hooks"]["PreToolUse"], &merged["env"]["KEY"]),
        (&json!([theirs, ours]), &json!("é"))
    );

    home.edit(CLAUDE, "\"PostToolUse\"", "\"Notification\"");
    home.dda("doctor").says("no hook is set for every PostToolUse;");
    home.edit(CLAUDE, "\"theme\": \"dark\"", "\"disableAllHooks\": true");
    home.dda("doctor").says("disableAllHooks");
}

#[test]
fn settings_that_cannot_be_merged_are_left_alone() {
    for (host, file, text) in [
        ("claude-code", CLAUDE, &b"{\"theme\": 1,}"[..]),
        ("claude-code", CLAUDE, b"{\"hooks\": []}"),
        ("claude-code", CLAUDE, b"{\"a\": \"\xff\"}"),
        ("hermes", ".hermes/config.yaml", b"hooks: {pre_verify: [{command: mine}]}\n"),
        ("dsh", ".dsh/cordis.patch.yml", b"not: a list\n"),
    ] {
        let home = home();
        home.write(file, text);
        home.dda(&format!("install {host} --write")).exits(2).says(file).says("fix: ");
        assert_eq!(files_in(&home.work), [(home.path(file), text.into())]);
    }
}

#[test]
fn the_command_survives_a_shell_wherever_dda_lies() {
    let home = home();
    let moved = home.outside("it's $HOME/dda");
    fs::create_dir(moved.parent().unwrap()).unwrap();
    // A copy by this process could still be open for writing in another test's child.
    Said::from(home.command("cp").arg(env!("CARGO_BIN_EXE_dda")).arg(&moved).output().unwrap())
        .ok();
    let mut install = home.command(moved.to_str().unwrap());
    let settings = Said::from(install.args(["install", "claude-code"]).output().unwrap()).json();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    Said::from(home.command("sh").args(["-c", command]).output().unwrap())
        .exits(1)
        .says("is not JSON");
}

#[test]
fn the_skills_name_only_commands_and_flags_that_exist() {
    let home = home();
    home.dda("install --write").ok();
    let skills = files_in(&home.path(".hermes/skills"));
    assert_eq!(skills.len(), 3);
    for (_, text) in skills {
        let text = String::from_utf8(text).unwrap();
        for command in
            text.split('`').skip(1).step_by(2).filter_map(|code| code.strip_prefix("dda "))
        {
            let mut words = command.split(' ');
            let Some(name) = words.next().filter(|name| *name != "COMMAND") else { continue };
            let help = home.dda(&format!("{name} --help")).ok();
            words.filter(|word| word.starts_with("--")).fold(help, Said::says);
        }
    }
}
