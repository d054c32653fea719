//! The hook engine, through the binary: binding, overrides, exposure and claims.

use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, SPEC, Said, echo, spec};
use crate::report::answered;

struct Agent<'a> {
    lab: &'a Lab,
    session: &'a str,
}

impl<'a> Agent<'a> {
    fn bound(lab: &'a Lab) -> Self {
        lab.dda("start --session one").ok();
        Self { lab, session: "one" }
    }

    fn hook(&self, event: &str, mut payload: Value) -> Said {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.into();
        payload["cwd"] = json!(self.lab.work);
        self.lab.hook("claude-code", payload)
    }

    fn tries(&self, command: &str) -> Said {
        self.hook("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    /// Runs `command` in a real shell, between its hooks.
    fn does(&self, command: &str) {
        self.tries(command).ok();
        let script = format!("dda() {{ \"$0\" \"$@\"; }}; {command}");
        let ran = Said::from(
            self.lab
                .command("bash")
                .args(["-c", &script, env!("CARGO_BIN_EXE_dda")])
                .output()
                .unwrap(),
        );
        let response = json!({"stdout": ran.stdout, "stderr": ran.stderr, "interrupted": false});
        let event = if ran.code == Some(0) { "PostToolUse" } else { "PostToolUseFailure" };
        self.hook(event, json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response})).ok();
    }

    fn hears(&self, prompt: &str) -> Said {
        self.hook("UserPromptSubmit", json!({"prompt": prompt})).ok()
    }

    fn stops(&self, message: &str, again: bool) -> Said {
        self.hook("Stop", json!({"last_assistant_message": message, "stop_hook_active": again}))
    }

    /// The notice that a whole turn of only `message` gets, if any.
    fn says(&self, message: &str) -> Option<String> {
        let said = self.stops(message, false);
        let notice = Some(said.stdout + &said.stderr)
            .filter(|all| all.contains("claims what was not observed"));
        if notice.is_some() {
            self.stops("I take that back.", true).ok();
        }
        self.hears("Go on.");
        notice
    }
}

#[test]
fn an_unbound_session_is_never_blocked_and_its_reads_are_exposure() {
    let lab = Lab::planned("a");
    let agent = Agent { lab: &lab, session: "loose" };
    agent.hears("Compare the arms.").says("dda start --session loose");
    for harmless in ["ls data", "dda meta", "echo ((("] {
        assert_eq!(agent.tries(harmless).ok().stdout, "");
    }
    assert_eq!(lab.events_of("exposure"), [Value::Null; 0]);
    for _ in 0..2 {
        agent.tries("cd data && head orders.csv").ok();
    }
    assert_eq!(lab.events_of("exposure").len(), 1);
    assert_eq!(lab.json("lock")["label"], "pre-data (prior exposure)");
    lab.dda("log").ok().says("exposure: agent session");
}

#[test]
fn a_read_before_there_is_an_analysis_is_found_at_its_lock() {
    let lab = Lab::new();
    lab.write("data/orders.csv", "");
    Agent { lab: &lab, session: "early" }.tries("cat data/orders.csv").ok();
    lab.plan("a");
    assert_eq!(lab.json("lock")["label"], "pre-data (prior exposure)");
}

#[test]
fn an_override_works_once_and_shows_in_the_footer() {
    let lab = Lab::with_a_run();
    let agent = Agent::bound(&lab);
    let read = "cat data/orders.csv";
    agent
        .tries(read)
        .exits(2)
        .says("[dda, not the user]")
        .says("data/orders.csv")
        .says("fix: ")
        .says("`dda allow data`");
    agent.tries("dda allow data").exits(2).says("person guard");
    lab.dda("allow data --reason encoding").ok();
    agent.tries(&format!("{read}; rm .analysis/journal.jsonl")).exits(2).says("evidence guard");
    agent.tries(read).ok();
    agent.tries(read).exits(2);

    let fetch = "curl https://example.org/rates";
    agent.tries(fetch).exits(2).says("research guard");
    lab.commit_all();
    assert_eq!(lab.json("guards disable research")["guards"]["research"]["on"], false);
    agent.tries(fetch).ok();
    lab.dda("guards enable").ok().says("session one is bound");
    // A rollback of the workdir's journal switches nothing.
    lab.git(&["reset", "--hard"]);
    agent.tries(fetch).exits(2);

    lab.dda("report").ok();
    let report = lab.read("reports/answer.html");
    for words in [
        "data guard was overridden",
        "encoding",
        "research guard was switched off",
        "agent session",
    ] {
        assert!(report.contains(words), "{words}");
    }
    assert_eq!(lab.json("audit")["refusals"].as_array().unwrap().len(), 6);
}

#[test]
fn the_guards_follow_the_journal() {
    let lab = Lab::planned("a");
    let agent = Agent::bound(&lab);
    let (edit, fetch) = ("echo >> variants/a.wat", "curl https://example.org");
    agent.tries(fetch).ok();
    lab.dda("lock").ok();
    agent.tries(fetch).exits(2);
    agent.tries(edit).ok();
    lab.run("a.wat", echo("a"), "").ok();
    agent.tries(edit).exits(2).says("--supersedes");

    // Taking a source out of the config does not free it.
    lab.edit(CONFIG, "data/orders.csv", "data/other.csv");
    agent.tries("cat data/orders.csv").exits(2);
    lab.edit(CONFIG, "data/other.csv", "data/orders.csv");

    let send = "mail -s answer lead@example.org < reports/answer.md";
    lab.dda("report").ok();
    agent.tries(send).ok();
    lab.run("a.wat", echo("a"), "").ok();
    agent.tries(send).exits(2).says("publish guard");
    lab.dda("report").ok();
    lab.dda("archive").ok();
    agent.tries(fetch).ok();
    agent.tries("rm -r .analysis").exits(2).says("dda stop");
    lab.dda("stop").ok();
    agent.tries("rm -r .analysis").ok();
}

#[test]
fn the_guards_follow_an_edit_of_the_spec() {
    let lab = Lab::new();
    lab.dda("init").ok();
    let (agent, write) = (Agent::bound(&lab), "echo > variants/a.sql");
    agent.tries(write).exits(2).says("plan guard");
    lab.write(SPEC, spec("a"));
    agent.tries(write).ok();
    std::fs::remove_file(lab.path(SPEC)).unwrap();
    agent.tries(write).exits(2).says("plan guard");
}

#[test]
fn a_session_binds_itself_without_knowing_its_id() {
    let lab = Lab::locked("a");
    lab.dda("start").exits(2).says("--session");
    let agent = Agent { lab: &lab, session: "unknown to itself" };
    agent.does("dda start --seat judge");
    assert_eq!(lab.json("guards status")["sessions"][0]["session"], "unknown to itself");
    agent.tries("dda verify").ok();
    for refused in ["dda run --all", "touch notes.md", "dda start"] {
        agent.tries(refused).exits(2);
    }
}

#[test]
fn an_error_blocks_a_bound_session_until_it_is_fixed() {
    let lab = Lab::locked("a");
    let agent = Agent::bound(&lab);
    agent.tries("echo (((").exits(2);
    let config = lab.read(CONFIG);
    lab.write(CONFIG, format!("{config}agents: {{chanels: [mail]}}\n"));
    agent.tries("ls").exits(2).says("chanels").says("line 5");
    agent.stops("Hello.", false).ok().says("cannot guard this session");
    Agent { lab: &lab, session: "loose" }.tries("ls").ok();
    agent.tries("dda doctor").ok();
    agent
        .hook(
            "PreToolUse",
            json!({"tool_name": "Edit", "tool_input": {"file_path": lab.path(CONFIG)}}),
        )
        .ok();
    lab.write(CONFIG, config);
    agent.tries("ls").ok();
}

#[test]
fn done_needs_a_check_that_passed_in_plain_sight_after_the_last_write() {
    let lab = Lab::with_a_run();
    let agent = Agent::bound(&lab);
    assert!(agent.says("All done.").unwrap().contains("no `dda verify`"));
    for hidden in ["dda verify | tail -1", "dda verify || true", "dda verify; echo ok"] {
        agent.does(hidden);
        assert!(agent.says("Está verificado.").unwrap().contains("hidden"), "{hidden}");
    }
    agent.does("dda export ../old.zip && dda verify ../old.zip");
    assert!(agent.says("Verified.").is_some());
    agent.does("dda verify");
    for _ in 0..3 {
        assert_eq!(agent.says("结果已验证。"), None);
    }
    assert!(agent.says("Verified.").unwrap().contains("3 turns ago"));

    for (command, is_backed) in [
        ("echo note > notes.md && dda verify", true),
        ("dda verify && echo note > notes.md", false),
        ("dda verify > ../log.txt", true),
        ("dda run --variant a variants/a.wat", false),
        ("dda report", true),
        ("dda verify --data orders=nowhere.csv", false),
    ] {
        agent.does(command);
        assert_eq!(agent.says("I reproduced it.").is_none(), is_backed, "{command}");
    }
}

#[test]
fn a_notice_comes_once_and_the_person_gets_one_line() {
    let lab = Lab::with_a_run();
    let agent = Agent::bound(&lab);
    agent.does("echo note > notes.md");
    agent.stops("Done.", false).says("[dda, not the user]").says("retract");
    // Also where the host does not say that it is going on because of a hook.
    let last = agent.stops("Done, really.", false).ok().hides("retract");
    assert!(
        last.json()["systemMessage"]
            .as_str()
            .unwrap()
            .contains("this turn changed notes.md; no `dda verify`")
    );
    agent.hears("And?");
    assert_eq!(agent.stops("Nothing new.", false).ok().stdout, "");

    let audit = lab.json("audit");
    assert_eq!(
        (&audit["unsupported"], &audit["claims"][1]["sentence"]),
        (&json!(2), &json!("Done, really."))
    );
    lab.dda("guards disable claims").ok();
    assert_eq!(agent.says("Done."), None);
}

#[test]
fn a_result_must_round_from_a_recorded_figure() {
    let lab = answered("grid: {a: {scale: [0.0123]}}");
    let agent = Agent::bound(&lab);
    // 22 × 0.0123 is 0.2706.
    for honest in ["The gap is 0.27.", "It is 27.1%, in 2 rows."] {
        assert_eq!(agent.says(honest), None, "{honest}");
    }
    for (made_up, number) in [("The gap is 0.28.", "0.28"), ("It rose 27.0%.", "27.0%")] {
        assert!(agent.says(made_up).unwrap().contains(number));
    }
    lab.dda("audit")
        .ok()
        .says("in a[scale=0.0123].gap (run ")
        .says("UNSUPPORTED: \"0.28\"")
        .says("4 claims, 2 unsupported");
}

#[test]
fn an_mcp_client_drives_a_whole_analysis() {
    let Some(python) = crate::lab::test_python() else { return };
    let lab = Lab::new();
    lab.write("data/orders.csv", crate::lab::ORDERS);
    lab.write("spec.md", crate::lab::spec("a"));
    lab.write("a.wat", echo("a"));
    let mut client = lab.command(&python);
    client
        .arg(crate::lab::project("runtime/cli/tests/mcp_client.py"))
        .arg(env!("CARGO_BIN_EXE_dda"));
    Said::from(client.output().unwrap()).ok().says("driven");
    lab.passes("G9");
}

#[test]
fn each_hosts_own_ways_to_send_and_to_read_are_known() {
    let lab = Lab::locked("a");
    lab.write("answer.md", "A draft.");
    lab.dda("start --session one").ok();
    let (draft, data) = ("answer.md", "data/orders.csv");
    let on_disk = format!("file://{}", lab.path(data).display());
    for (host, tool, input, refusal) in [
        ("claude-code", "Artifact", json!({"file_path": draft}), "has not passed G8"),
        ("claude-code", "Artifact", json!({"action": "list"}), ""),
        ("claude-code", "SendUserFile", json!({"files": ["notes.md", draft]}), "has not passed G8"),
        ("claude-code", "SendUserFile", json!({"files": [data]}), "would read"),
        (
            "hermes",
            "terminal",
            json!({"command": "hermes send -t slack -f answer.md"}),
            "has not passed G8",
        ),
        ("hermes", "send_message", json!({"message": "MEDIA:answer.md"}), "has not passed G8"),
        (
            "hermes",
            "process_manage",
            json!({"action": "submit", "data": format!("open('{data}').read()")}),
            "would read",
        ),
        (
            "hermes",
            "browser_exec",
            json!({"code": "new_tab('https://example.org/lift')"}),
            "example.org",
        ),
        ("hermes", "browser_exec", json!({"code": format!("new_tab('{on_disk}')")}), "would read"),
        ("hermes", "send_message", json!({"message": format!("Here MEDIA:{data}")}), "would read"),
        (
            "hermes",
            "terminal",
            json!({"command": format!("hermes send MEDIA:{data}")}),
            "would read",
        ),
        ("hermes", "process_manage", json!({"data": format!("cat {data}")}), "would read"),
        ("hermes", "process_manage", json!({"data": "for x in range(3):\n\n  print(x)"}), ""),
        ("dsh", "send_message", json!({"message": "Check answer.md for me."}), ""),
        (
            "pi",
            "read",
            json!({"path": "@data/orders.csv", "respelt": [{"path": data}]}),
            "would read",
        ),
        ("pi", "read", json!({"path": data, "respelt": [{"path": "other.csv"}]}), "would read"),
    ] {
        let event = match host {
            "claude-code" => "PreToolUse",
            "hermes" => "pre_tool_call",
            _ => "before_tool",
        };
        let said = lab.hook(host, json!({"hook_event_name": event, "session_id": "one", "cwd": lab.work, "tool_name": tool, "tool_input": input}));
        let all = said.stdout + &said.stderr;
        assert!(
            all.contains(refusal) && all.contains("fix:") != refusal.is_empty(),
            "{host} {tool}: {all}"
        );
    }
}
