//! Hook settings that are not where their usual names would show them.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use dda_agents::hosts::hook_files;
use dda_record::guard::Guard;

use crate::scene::{Scene, shell};

fn put(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn hold(mut scene: Scene, refused: &[&str], passed: &[&str]) {
    scene.situation.hooks = hook_files(&scene.root.join("home"));
    for (commands, expected) in [(refused, &[Guard::Person][..]), (passed, &[])] {
        for command in commands {
            let refusals = scene.judge(&shell(command)).unwrap();
            assert_eq!(Vec::from_iter(refusals.iter().map(|it| it.guard)), expected, "{command}");
        }
    }
}

#[test]
fn settings_that_a_variable_has_moved_are_guarded() {
    // A test can't safely set its own variables, so it runs again as a child that has them.
    let Some(top) = env::var_os("MOVED_TO").map(PathBuf::from) else {
        let top = tempfile::tempdir().unwrap();
        let moved = [("HERMES_HOME", "h"), ("DSH_HOME", "d"), ("PI_CODING_AGENT_DIR", "p")];
        let child = Command::new(env::current_exe().unwrap())
            .arg("settings_that_a_variable_has_moved_are_guarded")
            .env_clear()
            .env("MOVED_TO", top.path())
            .envs(moved.map(|(name, folder)| (name, top.path().join(folder))))
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&child.stdout);
        return assert!(said.contains("ok. 1 passed"), "{said}");
    };
    put(&top.join("h/active_profile"), "work\n");
    for file in [
        "h/profiles/work/config.yaml",
        "h/profiles/play/config.yaml",
        "d/cordis.patch.yml",
        "p/extensions/dda/index.js",
    ] {
        put(&top.join(file), "");
    }
    let refused = [
        &format!("echo '[]' > {}/d/cordis.patch.yml", top.display()),
        "sed -i /dda/d $HERMES_HOME/profiles/work/config.yaml",
        "echo > $HERMES_HOME/profiles/work/shell-hooks-allowlist.json",
        "rm -r \"$HERMES_HOME\"",
        "echo default > $HERMES_HOME/active_profile",
        "echo > $HERMES_HOME/config.yaml",
        "echo > $HERMES_HOME/profiles/play/config.yaml",
        "cd ${DSH_HOME:-~/.dsh} && echo > plugins/dda/bridge.js",
        "mv $PI_CODING_AGENT_DIR/extensions /tmp/off",
        "find $PI_CODING_AGENT_DIR -name '*.js' -delete",
    ];
    let passed = [
        "cat $DSH_HOME/cordis.patch.yml",
        "echo > $HERMES_HOME/memories/notes.md",
        "rm -r $PI_CODING_AGENT_DIR/extensions/other",
        "DSH_HOME=/tmp/trial; echo > $DSH_HOME/cordis.patch.yml",
    ];
    hold(Scene::new(), &refused, &passed);
}

#[test]
fn settings_that_are_a_link_are_guarded_at_both_ends() {
    let scene = Scene::new();
    let home = scene.root.join("home");
    put(&home.join("dotfiles/agent.json"), "{}");
    fs::create_dir(home.join("dotfiles/claude")).unwrap();
    symlink("dotfiles/claude", home.join(".claude")).unwrap();
    symlink("../agent.json", home.join(".claude/settings.json")).unwrap();
    let refused = [
        "echo '{}' > ~/.claude/settings.json",
        "rm ~/.claude/settings.json",
        "rm ~/.claude",
        "echo '{}' > ~/dotfiles/agent.json",
    ];
    hold(scene, &refused, &["echo > ~/dotfiles/other.json"]);
}
