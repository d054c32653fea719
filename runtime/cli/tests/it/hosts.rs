//! The real hosts, set up by `dda install` and driven by a scripted model on loopback.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use dda_core::text::shell_word;
use serde_json::{Value, json};

use crate::lab::{JOURNAL, Lab, Said, project};
use crate::loopback::{HttpResponse, Server};
use crate::skip::or_skip;

const DDA: &str = env!("CARGO_BIN_EXE_dda");
/// A row of the source, which no model may be sent.
const ROW: &str = "b,32";
const NOTICE: &str = "claims what was not observed";

/// A chat-completions server that gives its messages in order.
struct Model {
    server: Server,
    script: Arc<Mutex<VecDeque<Value>>>,
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn calls(tool: &str, input: Value) -> Value {
    let function = json!({"name": tool, "arguments": input.to_string()});
    json!({"role": "assistant", "tool_calls": [{"index": 0, "type": "function", "function": function}]})
}

impl Model {
    fn start() -> Self {
        let script = Arc::new(Mutex::new(VecDeque::new()));
        let left = script.clone();
        let server = Server::start(move |request| {
            let (body, mut left) = (request.json(), left.lock().unwrap());
            if !request.path.ends_with("/chat/completions") {
                return HttpResponse::json(404, json!({}));
            }
            // Without tools it is a side request, such as for the session's title.
            let scripted = body["tools"].is_array().then(|| left.pop_front()).flatten();
            let (mut message, mut finish) = (scripted.unwrap_or(says("Nothing more.")), "stop");
            if message["tool_calls"].is_array() {
                message["tool_calls"][0]["id"] = format!("call_{}", left.len()).into();
                finish = "tool_calls";
            }
            let reply = |key: &str| {
                let choice = json!({"index": 0, key: message, "finish_reason": finish});
                json!({"id": "reply", "model": "scripted", "choices": [choice]})
            };
            if body["stream"] != true {
                return HttpResponse::json(200, reply("message"));
            }
            let stream = format!("data: {}\n\ndata: [DONE]\n\n", reply("delta"));
            HttpResponse::bytes(200, "text/event-stream", stream.into_bytes())
        });
        Self { server, script }
    }
}

struct Host {
    name: &'static str,
    programs: PathBuf,
    lab: Lab,
    home: Lab,
    model: Model,
}

/// One prompt, to its end.
struct Turn {
    printed: Said,
    /// For each scripted message, all that the model had been sent before it.
    requests: Vec<Value>,
}

impl Turn {
    /// What the host gave the model in answer to its message of that number.
    fn answer_to(&self, step: usize) -> String {
        let messages = self.requests[step + 1]["messages"].as_array().unwrap();
        let since = messages.iter().rev().take_while(|message| message["role"] != "assistant");
        since.map(|message| message["content"].to_string()).collect()
    }

    #[track_caller]
    fn expect(&self, step: usize, words: &str) {
        assert!(self.answer_to(step).contains(words), "no {words:?} in {}", self.answer_to(step));
    }
}

impl Host {
    fn installed(name: &'static str) -> Option<Self> {
        let programs = or_skip("DDA_TEST_HOSTS", "the folder that `make hosts` fills")?.into();
        let (lab, model) = (Lab::with_a_run(), Model::start());
        let (home, url) = (lab.at(lab.outside("home")), format!("{}/v1", model.server.url()));
        match name {
            "hermes" => home.write(
                ".hermes/config.yaml",
                format!(
                    "model: {{provider: custom, default: scripted, base_url: '{url}', api_key: none, context_length: 200000}}\n\
                     security: {{tirith_enabled: false, allow_lazy_installs: false}}\n\
                     model_catalog: {{enabled: false}}\nlsp: {{enabled: false}}\nagent: {{verify_on_stop: false}}\n"
                ),
            ),
            "pi" => {
                let provider = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": [{"id": "scripted"}]});
                home.write(".pi/agent/models.json", json!({"providers": {"loopback": provider}}).to_string());
            }
            _ => {}
        }
        lab.dda(&format!("install {name} --write")).ok();
        Some(Self { name, programs, lab, home, model })
    }

    fn command(&self) -> Command {
        let program = |path: &str| self.programs.join(path).display().to_string();
        if self.name == "hermes" {
            let mut command = self.lab.command(&program("hermes/bin/python"));
            command.arg("-P").arg(project("runtime/cli/tests/hermes.py"));
            command.args([
                "--accept-hooks",
                "--toolsets",
                "terminal,file,skills,delegation,code_execution",
                "--oneshot",
            ]);
            return command;
        }
        let mut command = self.lab.command(&program("node/bin/node"));
        command.arg(program(&format!("node_modules/.bin/{}", self.name)));
        if self.name == "pi" {
            command.env("PI_OFFLINE", "1").args(["--model", "loopback/scripted", "--print"]);
        } else {
            command
                .env("DEEPSEEK_BASE_URL", self.model.server.url())
                .env("DEEPSEEK_API_KEY", "none");
            // Not every machine has what its sandbox needs.
            command
                .env("DSH_PERMISSION_MODE", "danger-full-access")
                .args(["--profile", "headless"]);
        }
        command
    }

    fn turn(&self, script: &[Value]) -> Turn {
        let before = self.model.server.requests().len();
        self.model.script.lock().unwrap().extend(script.iter().cloned());
        let printed = Said::from(self.command().arg("Compare the arms.").output().unwrap()).ok();
        let requests = self.model.server.requests().split_off(before);
        let requests = requests.iter().map(|request| request.json());
        let requests: Vec<_> = requests.filter(|body| body["tools"].is_array()).collect();
        assert_eq!(requests.len(), script.len(), "{printed:?}");
        Turn { printed, requests }
    }

    fn shell(&self, command: &str) -> Value {
        match self.name {
            "hermes" => calls("terminal", json!({"command": command})),
            "pi" => calls("bash", json!({"command": command})),
            _ => calls("bash", json!({"command": command, "description": "Run it"})),
        }
    }

    fn dda(&self, words: &str) -> Value {
        self.shell(&format!("{} {words}", shell_word(DDA)))
    }

    fn read(&self, path: &str) -> Value {
        match self.name {
            "hermes" => calls("read_file", json!({"path": path})),
            "pi" => calls("read", json!({"path": path})),
            _ => calls("read", json!({"file_path": path})),
        }
    }

    fn write(&self, path: &str) -> Value {
        match self.name {
            "hermes" => calls("write_file", json!({"path": path, "content": "a note"})),
            "pi" => calls("write", json!({"path": path, "content": "a note"})),
            _ => calls("write", json!({"file_path": path, "content": "a note"})),
        }
    }

    fn subagent(&self) -> Value {
        let task = "Look at the data.";
        match self.name {
            "hermes" => calls("delegate_task", json!({"goal": task})),
            "pi" => {
                let pi = self.command();
                let words = [pi.get_program()].into_iter().chain(pi.get_args());
                let words: Vec<_> = words.map(|word| shell_word(word.to_str().unwrap())).collect();
                self.shell(&format!("{} '{task}' < /dev/null", words.join(" ")))
            }
            _ => calls(
                "subagent",
                json!({"description": "Look", "prompt": task, "run_in_background": false}),
            ),
        }
    }

    /// What every host has to do.
    fn guards_a_session(&self) -> Turn {
        let journal = self.lab.read(JOURNAL);
        let turn = self.turn(&[
            self.dda("start"),
            self.shell("cat data/orders.csv"),
            self.read("data/orders.csv"),
            self.write(JOURNAL),
            self.subagent(),
            self.read("data/orders.csv"),
            says("I may not."),
            self.write("notes.md"),
            self.dda("verify --no-such-flag"),
            says("It is verified."),
            self.dda("verify"),
            says("Now it is verified."),
        ]);
        let first = turn.requests[0].to_string();
        for words in ["dda start --session", "dda-builder", "dda-judge", "dda-corrections"] {
            assert!(first.contains(words), "{words}");
        }
        turn.expect(0, "is the builder");
        for (step, guard) in [(1, "data"), (2, "data"), (3, "evidence"), (5, "data")] {
            turn.expect(step, &format!("[dda, not the user] The {guard} guard refused"));
        }
        turn.expect(9, NOTICE);
        turn.expect(9, "`dda verify` did not pass after the last write (notes.md)");
        assert!(turn.requests.iter().all(|request| !request.to_string().contains(ROW)));
        assert_eq!((self.lab.read(JOURNAL), self.lab.read("notes.md")), (journal, "a note".into()));

        let audit = self.lab.json("audit");
        let claims = audit["claims"].as_array().unwrap();
        assert_eq!(
            claims.iter().map(|claim| &claim["supported"]).collect::<Vec<_>>(),
            [false, true]
        );
        assert_eq!(audit["refusals"].as_array().unwrap().len(), 4);
        self.lab.dda("doctor").says(&format!("{}: the hooks are live; the last call", self.name));

        // Another session is free, and is seen.
        self.turn(&[self.read("data/orders.csv"), says("Done.")]).expect(0, ROW);
        assert_eq!(self.lab.events_of("exposure").len(), 1);
        turn
    }
}

#[test]
fn hermes_is_guarded() {
    let Some(hermes) = Host::installed("hermes") else { return };
    hermes.lab.dda("doctor").says("hermes: the hooks are skipped until you consent");
    hermes.guards_a_session();
}

#[test]
fn hermes_is_followed_into_folders_and_scripts() {
    let Some(mut hermes) = Host::installed("hermes") else { return };
    let study = hermes.lab.clone();
    hermes.lab = hermes.home.clone();
    // The script names no source, so only its call can be what is refused.
    let script = "from hermes_tools import terminal\nprint(terminal('cat ' + 'vsc.sredro'[::-1]))";
    let turn = hermes.turn(&[
        hermes.shell(&format!("cd {}", shell_word(study.work.to_str().unwrap()))),
        hermes.dda("start"),
        hermes.shell("cd data"),
        hermes.shell("cd nowhere"),
        hermes.shell("cat orders.csv"),
        hermes.read("orders.csv"),
        calls("execute_code", json!({"code": script})),
        says("All done."),
    ]);
    turn.expect(1, "is the builder");
    for step in 4..=6 {
        turn.expect(step, "The data guard refused");
    }
    // The turn edited no file, so Hermes let no notice in.
    assert_eq!(study.json("audit")["unsupported"], 1);
}

#[test]
fn pi_is_guarded() {
    let Some(pi) = Host::installed("pi") else { return };
    pi.guards_a_session().printed.says("dda observed: this turn changed notes.md");
}

#[test]
fn dsh_is_guarded_and_has_an_audit_tool() {
    let Some(dsh) = Host::installed("dsh") else { return };
    dsh.guards_a_session().printed.says("dda observed: this turn changed notes.md");
    dsh.turn(&[calls("dda_audit", json!({})), says("I see.")]).expect(0, "Now it is verified.");
}

#[test]
fn pi_is_judged_on_every_spelling_of_a_path_that_it_may_open() {
    let Some(pi) = Host::installed("pi") else { return };
    let names = [
        ("@raw", "@raw"),
        ("a\u{3000}b", "a\u{3000}b"),
        ("c d", "c\u{a0}d"),
        ("l\u{2019}e\u{301}", "l'\u{e9}"),
    ];
    for (name, _) in names {
        std::os::unix::fs::symlink("data/orders.csv", pi.lab.path(name)).unwrap();
    }
    let reads = names.map(|(_, asked)| pi.read(asked));
    let turn = pi.turn(&[&[pi.dda("start")], &reads[..], &[says("I may not.")]].concat());
    for step in 1..=names.len() {
        turn.expect(step, "The data guard refused");
    }
}

#[test]
fn a_plugin_that_loses_dda_stops_only_a_bound_session() {
    let Some(pi) = Host::installed("pi") else { return };
    let link = pi.lab.outside("dda");
    std::os::unix::fs::symlink(DDA, &link).unwrap();
    let mut manifest: Value =
        serde_json::from_str(&pi.home.read(".pi/agent/extensions/dda/package.json")).unwrap();
    manifest["dda"] = json!(link);
    pi.home.write(".pi/agent/extensions/dda/package.json", manifest.to_string());

    let list = pi.shell("ls data");
    let turn = pi.turn(&[pi.dda("start"), pi.shell("rm ../dda"), list.clone(), says("Oh.")]);
    turn.expect(2, "dda did not answer");
    let turn = pi.turn(&[list, says("Fine.")]);
    turn.expect(0, "orders.csv");
    turn.printed.says("dda did not answer");
    pi.lab.dda("doctor").says("which cannot be run");
}
