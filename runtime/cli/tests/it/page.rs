//! The page, in Chromium and from `file://`, gives the verdict that the command gives.

use std::fs;

use serde_json::{Value, json};

use crate::bundle::{entries, exported, zipped};
use crate::lab::{Lab, ORDERS, SPEC, Said, project, test_python, wat};
use crate::skip::or_skip;
use crate::study::{ESTIMATE, READ, begun, notebook};
use crate::tampering::{drop_copies, forge};

#[path = "../../../web/tests/rewrite/floats.rs"]
mod floats;

const HOSTILE: &str =
    "<img src=http://127.0.0.1:9/ onerror=alert(1)></main><script>alert(2)</script>";

/// Someone with the page, and with a dda that has no compiler.
struct Reader {
    lab: Lab,
    python: String,
    page: String,
}

struct Shown(Value);

impl Reader {
    fn new() -> Option<Self> {
        let page = or_skip("DDA_TEST_PAGE", "the file that `make page` builds")?;
        Some(Self { lab: Lab::new(), python: test_python()?, page })
    }

    #[track_caller]
    fn opens(&self, bundle: &[u8], steps: &[&str]) -> Shown {
        self.lab.write("it.zip", bundle);
        let mut driver = self.lab.command(&self.python);
        driver.arg(project("runtime/cli/tests/page.py")).args([&self.page, "it.zip"]).args(steps);
        let shown = Said::from(driver.output().unwrap()).ok().json();
        assert_eq!(shown["problems"], json!([]));
        Shown(shown)
    }

    #[track_caller]
    fn agrees(&self, bundle: &[u8], verdict: &str) -> Shown {
        let shown = self.opens(bundle, &[]).ends(verdict);
        let code = self.lab.dda_command("verify it.zip").env("PATH", "").output().unwrap().status;
        let command = match code.code().unwrap() {
            0 => "ok",
            5 => "incomplete",
            _ => "failed",
        };
        assert_eq!(command, verdict);
        shown
    }
}

impl Shown {
    #[track_caller]
    fn ends(self, verdict: &str) -> Self {
        assert_eq!(self.0["line"], format!("verify: {verdict}"), "{}", self.0["text"]);
        self
    }

    #[track_caller]
    fn has(self, part: &str, words: &[&str]) -> Self {
        let text = self.0[part].as_str().unwrap();
        words.iter().for_each(|it| assert!(text.contains(it), "no {it:?} in {text:.6000}"));
        self
    }
}

fn reported() -> Lab {
    let lab = Lab::with_a_run();
    lab.dda("report").ok();
    lab
}

#[test]
fn the_sql_example_replays_and_a_number_leads_to_its_run() {
    let Some(reader) = Reader::new() else { return };
    let lab = Lab::new();
    for step in ["init --example", "go"] {
        lab.dda(step).ok();
    }
    let shown = reader
        .agrees(&exported(&lab, ""), "ok")
        .has("text", &["Every number checks out", "Fuel", "+8.2"])
        .has("card", &["Replayed in this browser just now, and every", "locked", "FROM visits"]);
    assert_eq!(shown.0["runs"], json!(["matched"; 10].to_vec()));

    let small = exported(&lab, "--no-engine");
    assert!(small.len() < 1 << 20, "{}", small.len());
    reader.opens(&small, &[]).ends("incomplete").has("text", &["dda verify it.zip"]);
    reader.lab.dda("verify it.zip").ok();
}

#[test]
fn a_notebook_replays_from_only_the_parts_of_python_that_it_read() {
    let Some(reader) = Reader::new() else { return };
    let lab = begun("analysis.ipynb", notebook(&[READ, ESTIMATE]));
    lab.dda("go").ok();
    let export = |flags: &str| {
        lab.dda(&format!("export ../out.zip {flags}")).ok();
        fs::read(lab.path("../out.zip")).unwrap()
    };
    let sizes = [export("").len(), export("--no-engine").len()];
    assert!(sizes[0] < 60_000_000 && sizes[1] < 1_000_000, "{sizes:?}");
    reader.agrees(&export(""), "ok").has("text", &["effect: "]);
}

#[test]
fn rust_replays_and_is_left_for_a_compiler_to_tie() {
    let Some(reader) = Reader::new() else { return };
    let lab = crate::report::answered("");
    lab.dda("report").ok();
    let shown = reader.agrees(&exported(&lab, ""), "incomplete");
    let shown = shown.has("text", &["Nothing was found wrong", "Rust", "dda verify it.zip"]);
    assert_eq!(shown.0["runs"], json!(["matched", "not checked in full"]));
}

#[test]
fn the_frozen_analyses_open() {
    let Some(reader) = Reader::new() else { return };
    for (frozen, verdict) in
        [("format-1", "incomplete"), ("format-1/misread", "ok"), ("format-2", "ok")]
    {
        let bundle = fs::read(project(&format!("snapshots/{frozen}/analysis.zip"))).unwrap();
        reader.agrees(&bundle, verdict).has("text", &["How far to trust it"]);
    }
}

#[test]
fn seeded_float_programs_give_wasmtimes_bits() {
    let Some(reader) = Reader::new() else { return };
    let lab = Lab::locked("a");
    for seed in 0..6 {
        lab.run(&format!("floats{seed}.wat"), floats::program(seed), "--why bits").ok();
    }
    assert_eq!(reader.agrees(&exported(&lab, ""), "ok").0["runs"], json!(["matched"; 6].to_vec()));
}

#[test]
fn a_forged_figure_is_shown_beside_the_replayed_one() {
    let Some(reader) = Reader::new() else { return };
    let lab = Lab::with_a_run();
    let [real, forged] = [r#"{"n":1}"#, r#"{"n":7}"#].map(|it| dda_core::Digest::of(it.as_bytes()));
    fs::remove_file(lab.path(&format!(".analysis/objects/{real}"))).unwrap();
    lab.write(&format!(".analysis/objects/{forged}"), r#"{"n":7}"#);
    drop_copies(&lab);
    forge(&lab, |events| {
        let end = events.last_mut().unwrap();
        *end =
            serde_json::from_str(&end.to_string().replace(&real.to_string(), &forged.to_string()))
                .unwrap();
    });
    let shown = reader.agrees(&exported(&lab, ""), "failed");
    assert_eq!(
        shown.has("text", &["Do not rely", "a: figure n\t7\t1"]).0["runs"],
        json!(["differs"])
    );
}

#[test]
fn an_altered_entry_fails() {
    let Some(reader) = Reader::new() else { return };
    let whole = entries(&exported(&reported(), ""));
    for altered in ["journal.jsonl", "store/", "reports/answer.html"] {
        let mut flipped = whole.clone();
        let (_, bytes) = flipped.iter_mut().find(|(name, _)| name.contains(altered)).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        reader.agrees(&zipped(&flipped), "failed").has("text", &["Do not rely"]);
    }
}

#[test]
fn what_is_no_bundle_gets_a_plain_message() {
    let Some(reader) = Reader::new() else { return };
    let bundle = exported(&reported(), "");
    for file in [&bundle[..bundle.len() / 2], ORDERS.as_bytes()] {
        reader.agrees(file, "failed").has("text", &["cannot be read as a bundle", "cut short"]);
    }
}

#[test]
fn a_bundle_without_data_takes_the_readers_own() {
    let Some(reader) = Reader::new() else { return };
    let bundle = exported(&reported(), "--no-data");
    let shown = reader.agrees(&bundle, "incomplete").has("card", &["Not replayed here"]);
    shown.has("text", &["Choose your files", "--data orders=PATH"]);
    reader.lab.write("mine.csv", ORDERS);
    reader.lab.write("other.csv", ORDERS.replace("32", "33"));
    reader
        .opens(&bundle, &["other.csv"])
        .ends("incomplete")
        .has("text", &["is not the data that was locked"]);
    reader.opens(&bundle, &["other.csv", "mine.csv"]).ends("ok");
}

#[test]
fn a_file_that_is_not_the_data_never_gets_ok() {
    let Some(reader) = Reader::new() else { return };
    let bundle = exported(&reported(), "");
    reader.lab.write("orders.csv", ORDERS.replace("32", "33"));
    reader.lab.write("other.zip.part", &bundle[..100]);
    reader.opens(&bundle, &["orders.csv"]).ends("failed").has("text", &["your copy of orders.csv"]);
    reader.lab.dda("verify it.zip --data orders=orders.csv").exits(1);
    reader.opens(&bundle, &["other.zip.part"]).ends("incomplete").has("text", &["it.zip"]);
}

#[test]
fn a_run_without_end_can_be_stopped() {
    let Some(reader) = Reader::new() else { return };
    let lab = Lab::locked("a");
    lab.run("a.wat", wat("(loop (br 0))"), "--limit fuel=1000").exits(1);
    reader.opens(&exported(&lab, ""), &[]).ends("incomplete").has("text", &["its limit on fuel"]);

    // The record now says that it completed.
    drop_copies(&lab);
    forge(&lab, |events| {
        let end = events.last_mut().unwrap().as_object_mut().unwrap();
        end.remove("stop");
        end["status"] = "completed".into();
    });
    let shown = reader.opens(&exported(&lab, ""), &["stop"]).ends("incomplete");
    shown.has("text", &["you stopped the check", "dda verify it.zip"]);
}

#[test]
fn text_stays_text_and_signers_are_named() {
    let Some(reader) = Reader::new() else { return };
    let lab = Lab::staffed("DECIDE");
    lab.edit(SPEC, "Is b ahead?", &format!("'{HOSTILE}'"));
    lab.pass_the_plan();
    for step in ["lock", "profile", "run --all", "review run results", "report"] {
        lab.dda(step).ok();
    }
    let listed =
        lab.command("ssh-keygen").arg("-lf").arg(lab.outside("home/.ssh/lead.pub")).output();
    let listed = Said::from(listed.unwrap()).ok().stdout;
    let shown = reader.agrees(&exported(&lab, ""), "ok");
    let shown = shown.has("digests", &[listed.split(' ').nth(1).unwrap(), "orders.csv"]);
    assert!(shown.0["text"].as_str().unwrap().matches(HOSTILE).count() >= 2);
}

#[test]
fn the_command_writes_the_page_that_came_with_it_and_replaces_nothing_else() {
    let lab = Lab::new();
    lab.write("share/dda/dda-verify.html", "the page");
    fs::create_dir(lab.path("bin")).unwrap();
    // A copy made in this process could still be open in a child of another test.
    let copied = lab.command("cp").args([env!("CARGO_BIN_EXE_dda"), "bin"]).output();
    Said::from(copied.unwrap()).ok();
    let page = || Said::from(lab.command("sh").args(["-c", "bin/dda page"]).output().unwrap());
    page().ok().says("not from the analyst");
    assert_eq!(lab.read("dda-verify.html"), "the page");
    lab.write("dda-verify.html", "mine");
    page().exits(2).says("exists");
    assert_eq!(lab.read("dda-verify.html"), "mine");
    lab.dda("page other.html").exits(2).says("make page");
}

#[test]
fn a_shuffle_test_is_made_again() {
    let Some(reader) = Reader::new() else { return };
    let lab = crate::shuffle::tested();
    lab.dda("report").ok();
    reader.agrees(&exported(&lab, ""), "ok").has("text", &["How much of it is luck"]);
}

#[test]
fn a_custodians_runs_are_attested_until_the_reader_has_the_data() {
    let Some(reader) = Reader::new() else { return };
    let held = crate::custodian::Held::planned("all");
    held.lab.dda("go").ok();
    let bundle = exported(&held.lab, "");
    reader.agrees(&bundle, "incomplete").has("text", &["not replayed here", "Choose the key"]);
    let [key, data] =
        ["vault.key.pub", "orders.csv"].map(|it| held.vault.path(it).display().to_string());
    let shown =
        reader.opens(&bundle, &[&key]).ends("ok").has("card", &["has signed for its numbers"]);
    assert_eq!(
        shown.has("text", &["attested, and not replayed here"]).0["runs"],
        json!(["attested"])
    );
    assert_eq!(reader.opens(&bundle, &[&data]).ends("ok").0["runs"], json!(["matched"]));
}
