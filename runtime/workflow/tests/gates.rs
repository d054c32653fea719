//! The gates against docs/reference/gates.md, with no binary and no kernel.
#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

use std::process::Command;
use std::{env, fs, thread};

use dda_core::{Digest, Hashed, Limits};
use dda_evidence::Workdir;
use dda_record::approval::{Kind, Subject};
use dda_record::state::State;
use dda_workflow::Gate::{self, *};
use dda_workflow::{Judge, read_plan};
use serde_json::{Value, json};

const SPEC: &str = "---\nquestion: Is b ahead?\ndecision: none\naudience: self\ntier: EXPLORE\n\
    sources: [orders]\nvariants: [a, b]\nprior_exposure: none\n---\nCompare the totals.\n";
const CONFIG: &str = "version: 1\ndata_roots:\n  orders:\n    paths: [orders.csv]\n";

const DRAFT: &str = "It is.\n";
const ALL_PASS: &str = "every gate passes";

struct Study(Workdir);

/// Runs the calling test again, in a process that has an empty home and none of the user's variables.
fn with_a_study(body: impl FnOnce(Study)) {
    if let Some(home) = env::var_os("DDA_TEST_ISOLATED").map(std::path::PathBuf::from) {
        let workdir = Workdir::create(&home.join("study"), &home.join("state")).unwrap();
        dda_workflow::init(&workdir).unwrap();
        workdir.write_file("orders.csv", b"arm,total\na,10\nb,32\n").unwrap();
        return body(Study(workdir));
    }
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_clear()
        .envs([("HOME", home.path()), ("DDA_TEST_ISOLATED", home.path())])
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains("ok. 1 passed"), "{stdout}");
}

impl Study {
    fn plan(&self, spec: &str, config: &str) {
        self.0.write_file(".analysis/spec.md", spec.as_bytes()).unwrap();
        self.0.write_file(".analysis/config.yaml", config.as_bytes()).unwrap();
    }

    fn lock(&self, amend: Option<&str>) -> dda_core::Result<dda_record::state::Lock> {
        dda_workflow::lock(&self.0, amend, &|_| Ok(Vec::new()), &()).map(|locked| locked.lock)
    }

    /// The first gate that fails, and why, if the journal went on with `events`.
    fn first_shut(&self, events: &[Value]) -> (Gate, String) {
        let mut journal = self.0.read().unwrap().sound().unwrap().journal;
        events.iter().for_each(|event| journal.push("2026-03-16T09:00:00Z", event, &[]));
        let state = State::fold(&journal).unwrap();
        let judge = Judge::of(&self.0, &state).unwrap();
        let shut = |gate| Some((gate, judge.rule(gate, None).err()?.to_string()));
        Gate::ALL.into_iter().find_map(shut).unwrap_or((G9, ALL_PASS.into()))
    }

    fn state(&self) -> State {
        State::fold(&self.0.read().unwrap().journal).unwrap()
    }

    /// Journals `event` with the `texts` that it names. One that names a head gets that of now.
    fn record(&self, mut event: Value, texts: &[&Hashed]) {
        let mut writer = self.0.writer().unwrap();
        event["head"] = json!(writer.journal().head());
        writer.append(&event, texts).unwrap();
    }

    fn approve(&self, subject: Subject, texts: &[&Hashed]) {
        let proof = json!({"status": "UNVERIFIED"});
        self.record(json!({"kind": "approval", "subjects": [subject], "proof": proof}), texts);
    }

    /// The first reviewer's verdict on the plan as it is now.
    fn review(&self, call: &str, findings: Value) {
        let (plan, zero) = (read_plan(&self.0).unwrap(), Digest::ZERO);
        let subject = Digest::derive("dda teardown", &[plan.spec_text.digest().as_bytes()]);
        let event = json!({"kind": "review", "call": call, "stage": "teardown", "attempt": 1,
            "reviewer": "critic", "api": "command", "identity": plan.reviewers()[0].identity(),
            "subject": subject, "brief": zero, "packet": zero});
        self.record(event, &[]);
        self.record(json!({"kind": "verdict", "call": call, "findings": findings}), &[]);
    }

    /// Writes `variants/<variant>.wat`, and journals a completed run of it.
    fn run(&self, variant: &str) {
        let (state, code, zero) = (self.state(), Hashed::new("(module)\n"), Digest::ZERO);
        let (lock, run) = (state.lock().unwrap(), format!("{:012}", state.runs.len()));
        let (name, path) = (format!("{variant}.wat"), format!("variants/{variant}.wat"));
        self.0.write_file(&path, code.bytes()).unwrap();
        let freeze = json!({"kind": "freeze", "variant": variant, "path": path, "language": "wat",
            "files": {name: code.digest()}, "module": zero});
        self.record(freeze, &[&code]);
        let start = json!({"kind": "start", "run": run, "variant": variant, "params": {},
            "why": "a test", "lock": lock.event.lock, "snapshot": lock.snapshot, "module": zero,
            "source": self.state().frozen(variant).unwrap().source(), "seed": lock.seed,
            "limits": Limits::default(), "kernel": {"wasmtime": "1", "behaviour": 1}});
        self.record(start, &[]);
        let end = json!({"kind": "end", "run": run, "status": "completed", "fuel": 1,
            "stdout": zero, "stderr": zero, "outputs": {}, "read": []});
        self.record(end, &[]);
    }

    /// Leaves the word that `verify` would.
    fn replay(&self, matched: bool) {
        let state = self.state();
        let parts = [state.id.as_bytes(), state.last_result.as_ref().unwrap().as_bytes()];
        self.0.register().note_replay(Digest::derive("dda replay", &parts), matched).unwrap();
    }

    /// Locked, with the planned runs made and replayed.
    fn verified(&self) {
        self.plan(SPEC, CONFIG);
        self.lock(None).unwrap();
        self.run("a");
        self.run("b");
        self.replay(true);
    }

    /// Writes a draft and a `page`, and journals them as a report.
    fn report(&self, page: &str) {
        let draft = Hashed::new(DRAFT);
        self.0.write_file("answer.md", draft.bytes()).unwrap();
        self.0.write_file("reports/answer.html", page.as_bytes()).unwrap();
        let event = json!({"kind": "report", "draft": draft.digest(), "renderer": 1, "twin": 1,
            "files": {"answer.html": Digest::of(page.as_bytes())}});
        self.record(event, &[&draft]);
    }

    fn commit(&self) {
        self.0.writer().unwrap().commit("Work", &[], &[]).unwrap();
    }

    #[track_caller]
    fn stops_at(&self, gate: Gate, words: &str) {
        let (shut, why) = self.first_shut(&[]);
        assert!(shut == gate && why.contains(words), "{shut}: {why}; expected {gate}: {words}");
    }
}

#[test]
fn each_gap_in_the_plan_shuts_its_gate_and_bars_the_lock() {
    with_a_study(|study| {
        study.stops_at(G0, "question");
        for (from, to, gate, words) in [
            ("ahead?", "ahead? If so, why?", G0, "sentence"),
            ("decision: none", "decision: TODO", G0, "decision"),
            ("[orders]", "[refunds]", G1, "refunds"),
            ("[a, b]", "[]", G1, "variant"),
            ("exposure: none", "exposure: TODO", G1, "prior_exposure"),
            ("Compare the totals.", "TODO", G1, "TODO"),
            ("---\nCompare the totals.", "rung: quick\n---\n# Method", G1, "prose"),
            ("tier:", "rung: full\ntier:", G1, "Hypotheses"),
            ("tier:", "metrics: [revenue]\ntier:", G1, "revenue"),
            ("EXPLORE", "DECIDE", G2, "approve"),
        ] {
            study.plan(&SPEC.replace(from, to), CONFIG);
            study.stops_at(gate, words);
            assert!(study.lock(None).is_err(), "{to}");
        }
        study.plan(SPEC, CONFIG);
        study.stops_at(G4, "not locked");
    });
}

#[test]
fn every_mix_of_fields_asks_for_the_highest_of_their_tiers() {
    const TIERS: [&str; 3] = ["EXPLORE", "DECIDE", "PUBLISH"];
    let fields = [
        ("decision: none", "decision: Whether to ship b", 1),
        ("sources:", "topics: [Health]\nsources:", 1),
        ("audience: self", "audience: external", 2),
        ("    paths:", "    pii_columns: [arm]\n    paths:", 1),
        ("    paths:", "    min_tier: PUBLISH\n    paths:", 2),
        ("the totals", "the money and the safety", 0),
    ];
    with_a_study(|study| {
        for (mix, tier) in (0..1 << fields.len()).flat_map(|mix| (0..3).map(move |at| (mix, at))) {
            let (mut texts, mut least) = ([SPEC.replace(TIERS[0], TIERS[tier]), CONFIG.into()], 0);
            for (_, (from, to, needs)) in fields.iter().enumerate().filter(|f| mix >> f.0 & 1 == 1)
            {
                (texts, least) = (texts.map(|text| text.replace(from, to)), least.max(*needs));
            }
            study.plan(&texts[0], &texts[1]);
            match tier {
                _ if tier < least => study.stops_at(G2, &format!("at {}", TIERS[least])),
                0 => study.stops_at(G4, "not locked"),
                _ => study.stops_at(G2, "approve"),
            }
        }
    });
}

#[test]
fn an_edit_after_the_lock_shuts_g4_until_it_is_undone_or_amended() {
    with_a_study(|study| {
        study.plan(SPEC, CONFIG);
        study.lock(None).unwrap();
        for (spec, config) in [("More.\n", ""), ("", "# more\n")] {
            study.plan(&format!("{SPEC}{spec}"), &format!("{CONFIG}{config}"));
            study.stops_at(G4, "has changed");
            study.plan(SPEC, CONFIG);
            study.stops_at(G6, "a, b");
        }
        study.plan(&SPEC.replace("tier:", "expect: {orders: {total: {min: 0}}}\ntier:"), CONFIG);
        study.lock(Some("expect rows")).unwrap();
        study.stops_at(G5, "profile");
        fs::remove_dir_all(study.0.git_folder().join("dda/store")).unwrap();
        study.stops_at(G5, "orders");
    });
}

#[test]
fn g6_passes_once_each_planned_run_was_made_and_each_other_has_a_reason() {
    with_a_study(|study| {
        study.plan(SPEC, CONFIG);
        let (lock, zero) = (study.lock(None).unwrap(), Digest::ZERO);
        let runs = [
            ("a", None, "completed"),
            ("b", None, "failed"),
            ("b", None, "aborted"),
            ("c", None, "completed"),
            ("c", Some("a hunch"), "completed"),
        ];
        for mix in 0..1 << runs.len() {
            let made = |run: usize| mix >> run & 1 == 1;
            let mut events = Vec::from(["a", "b", "c"].map(|variant| {
                json!({"kind": "freeze", "variant": variant, "path": "", "language": "sql", "files": {}})
            }));
            for (run, (variant, why, status)) in runs.iter().enumerate().filter(|run| made(run.0)) {
                let run = format!("{run:012}");
                events.push(json!({"kind": "start", "run": run, "variant": variant, "params": {},
                    "why": why, "lock": lock.event.lock, "snapshot": lock.snapshot, "source": zero,
                    "module": zero, "seed": zero, "limits": Limits::default(),
                    "kernel": {"wasmtime": "1", "behaviour": 1}}));
                events.push(json!({"kind": "end", "run": run, "status": status, "fuel": 1,
                    "stdout": zero, "stderr": zero, "outputs": {}, "read": []}));
            }
            let passes = made(0) && made(1) && (!made(3) || made(4));
            let (shut, why) = study.first_shut(&events);
            assert_eq!(shut, if passes { G7 } else { G6 }, "runs {mix:05b}: {why}");
        }
    });
}

#[test]
fn g3_takes_an_approved_config_a_review_that_passed_and_an_approved_spec() {
    with_a_study(|study| {
        let spec = SPEC.replace("EXPLORE", "DECIDE");
        let config = format!("{CONFIG}reviewers: [{{api: command, command: [critic]}}]\n");
        let approve = |kind, text: &str| {
            let text = Hashed::new(text);
            study.approve(Subject::of(kind, text.digest()), &[&text]);
        };
        study.plan(&spec, CONFIG);
        study.approve(Subject::tier(dda_core::Tier::Decide), &[]);
        study.stops_at(G3, "needs 1 reviewer");
        study.plan(&spec, &config);
        study.stops_at(G3, "approve the config");
        approve(Kind::Config, &config);
        study.stops_at(G3, "has not reviewed the plan");

        study.review("first", json!([{"blocking": true, "text": "Totals of what?"}]));
        study.stops_at(G3, "1 open finding");
        study
            .record(json!({"kind": "answer", "call": "first", "index": 0, "text": "Orders."}), &[]);
        study.stops_at(G3, "has not seen the answers");
        study.review("second", json!([]));
        study.stops_at(G3, "approve the spec");
        assert!(study.lock(None).is_err());
        approve(Kind::Spec, &spec);
        study.stops_at(G4, "not locked");

        study.plan(&format!("{spec}More.\n"), &config);
        study.stops_at(G3, "since the last change");
        for call in ["third", "fourth"] {
            study.review(call, json!([{"blocking": true, "text": "More of what?"}]));
        }
        study.stops_at(G3, "failed twice");
    });
}

#[test]
fn g7_takes_a_replay_of_every_result_and_each_correction_met() {
    with_a_study(|study| {
        study.verified();
        study.stops_at(G8, "no report");
        study.replay(false);
        study.stops_at(G7, "did not replay");
        study.run("c");
        study.stops_at(G7, "not been replayed");
        study.replay(true);
        study.stops_at(G8, "no report");

        let case = Hashed::new(
            "what: Refunds were sales\ntriggers: {sources: [orders]}\ncheck: refunds == 0\n",
        );
        let event = json!({"kind": "case", "name": "refunds", "case": case.digest(),
            "analysis": "cd".repeat(16), "approved": "by someone"});
        study.record(event, &[&case]);
        study.stops_at(G7, "needs `refunds == 0`");
    });
}

#[test]
fn g8_takes_a_report_that_is_current_and_as_it_was_written() {
    with_a_study(|study| {
        study.verified();
        study.report("earlier");
        study.report("latest");
        for (file, text, words, before) in [
            ("answer.md", "It is not.\n", "answer.md has changed", DRAFT),
            ("reports/answer.html", "better", "was edited", "latest"),
            ("reports/answer.html", "earlier", "of an earlier report", "latest"),
        ] {
            study.0.write_file(file, text.as_bytes()).unwrap();
            study.stops_at(G8, words);
            study.0.write_file(file, before.as_bytes()).unwrap();
            study.stops_at(G9, "lacks the latest evidence");
        }
        study.0.remove_file("reports/answer.html").unwrap();
        study.stops_at(G8, "is missing");
        study.run("c");
        study.replay(true);
        study.stops_at(G8, "stale");
    });
}

#[test]
fn g9_takes_the_evidence_committed_and_the_code_as_it_ran() {
    with_a_study(|study| {
        study.verified();
        study.commit();
        let state = study.state();
        let early = Judge::of(&study.0, &state).unwrap().rule(G9, None).unwrap_err();
        assert!(early.cause.contains("G8"), "{early}");

        study.report("page");
        study.stops_at(G9, "lacks the latest evidence");
        study.commit();
        study.stops_at(G9, ALL_PASS);
        study.record(json!({"kind": "mend", "mended": []}), &[]);
        study.stops_at(G9, ALL_PASS);
        study.0.write_file("variants/b.wat", b"(module (memory 1))\n").unwrap();
        study.stops_at(G9, "edited after `b` ran");
    });
}
