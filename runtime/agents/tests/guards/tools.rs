//! Tools other than a shell, and the wording of refusals.

use dda_agents::event::{Act, Call};
use dda_agents::guards::judge;
use dda_record::guard::Guard;

use crate::scene::{FINDING, QUESTION, Scene, shell};

fn guards(scene: &Scene, call: &Call) -> Vec<Guard> {
    scene.judge(call).unwrap().iter().map(|refusal| refusal.guard).collect()
}

fn message(tool: &str, text: &str) -> Call {
    Call { tool: tool.into(), acts: Vec::new(), texts: vec!["#results".into(), text.into()] }
}

#[test]
fn a_hosts_own_tools_are_judged_like_commands() {
    let search = |path: &str, glob: Option<&str>| Act::Search {
        path: path.into(),
        glob: glob.map(Into::into),
    };
    let scene = Scene::new();
    for (act, expected) in [
        (Act::Read("latest".into()), Some(Guard::Data)),
        (Act::Read("~/exports/events-1.parquet".into()), Some(Guard::Data)),
        (Act::Read(".analysis/journal.jsonl".into()), None),
        (search(".", None), Some(Guard::Data)),
        (search("..", Some("**/*.csv")), Some(Guard::Data)),
        (search("..", Some("*.{py,md}")), None),
        (search("variants", None), None),
        (Act::Write("record/journal.jsonl".into()), Some(Guard::Evidence)),
        (Act::Write("variants/new.py".into()), Some(Guard::Plan)),
        (Act::Write("reports/new.md".into()), Some(Guard::Publish)),
        (Act::Write("answer.md".into()), None),
        (Act::Web("typical lift of a checkout test".into()), Some(Guard::Research)),
        (Act::Web("http://127.0.0.1:8000/".into()), None),
        (Act::Code("pl.scan_csv('data/orders.csv')".into()), Some(Guard::Data)),
        (Act::Code("print(1 + 1)".into()), None),
        (
            Act::Shell { command: "cat orders.csv".into(), cwd: Some("data".into()) },
            Some(Guard::Data),
        ),
    ] {
        let call = Call { acts: vec![act], ..Call::default() };
        assert_eq!(guards(&scene, &call), Vec::from_iter(expected), "{call:?}");
    }
}

#[test]
fn a_channel_takes_a_report_only_once_it_passes() {
    let scene = Scene::new();
    for text in
        ["reports/report.html", "See [it](./reports/report.md).", "MEDIA:answer.md", FINDING]
    {
        let call = message("mcp__Slack__post", text);
        assert_eq!(guards(&scene, &call), [Guard::Publish], "{text}");
        assert_eq!(judge(&call, &scene.effects(&call).unwrap(), &scene.situation, &|| true), []);
    }
}

#[test]
fn the_gate_is_not_asked_unless_a_report_is_sent() {
    let scene = Scene::new();
    for call in [
        message("slack", "The reports will come tomorrow."),
        message("slack", QUESTION),
        message("todo", FINDING),
        shell("cat reports/report.md"),
    ] {
        let effects = scene.effects(&call).unwrap();
        assert_eq!(judge(&call, &effects, &scene.situation, &|| panic!("asked for {call:?}")), []);
    }
}

#[test]
fn a_refusal_names_the_resolved_path_and_the_way_on() {
    let scene = Scene::new();
    let refusal = |command| scene.judge(&shell(command)).unwrap().remove(0);
    assert_eq!(refusal("cat latest").seen, "this would read data/orders.csv, of the source orders");
    assert_eq!(
        refusal("echo >> variants/baseline.py").remedy,
        "copy it to variants/baseline-2.py, change that, and run `dda run --variant baseline-2 \
         variants/baseline-2.py --supersedes baseline --why TEXT`"
    );
    assert!(refusal("touch 'reports/\u{1b}[2J'").seen.contains(r"reports/\u{1b}[2J"));
    assert!(refusal("curl https://me:secret@example.org/?key=1").seen.ends_with(": example.org"));
}
