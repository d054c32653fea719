//! Python variants. The scripts in `tests/python/` make most of the assertions themselves, since
//! each run costs a start of the engine. `make test` installs it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, SPEC, Said, project, spec};
use crate::skip::test_data;

fn script(name: &str) -> String {
    fs::read_to_string(project("runtime/cli/tests/python").join(name)).unwrap()
}

/// A file that is written after the first run needs a reason.
const WHY: &str = "--why test";

fn run_script(lab: &Lab, name: &str) -> Value {
    lab.run(name, script(name), WHY).ok().run()
}

fn stderr(said: Said) -> String {
    said.run()["stderr"].as_str().unwrap().into()
}

fn locked_on(alias: &str, file: &Path, variants: &str) -> Lab {
    let lab = Lab::planned(variants);
    let source = format!("{alias}: {{paths: [{file:?}], null_values: ['', NA]}}");
    lab.write(CONFIG, format!("version: 1\ndata_roots:\n  {source}\n"));
    lab.write(SPEC, spec(variants).replace("[orders]", &format!("[{alias}]")));
    lab.dda("lock").ok();
    lab
}

#[track_caller]
pub fn assert_close(figures: &Value, expected: &Value) {
    let (figures, expected) = (figures.as_object().unwrap(), expected.as_object().unwrap());
    assert!(figures.keys().eq(expected.keys()), "{figures:?}");
    for (name, expected) in expected {
        let (found, expected) = (figures[name].as_f64().unwrap(), expected.as_f64().unwrap());
        assert!((found - expected).abs() <= 1e-8 * expected.abs(), "{name}: {found} {expected}");
    }
}

fn agrees_with_native_libraries(alias: &str, file: &Path) -> Lab {
    let lab = locked_on(alias, file, "agreement");
    let run = run_script(&lab, "agreement.py");
    assert_close(&run["figures"], &script(&format!("{alias}.json")).parse().unwrap());
    assert_eq!(run["stderr"], "");
    lab
}

#[test]
fn the_libraries_agree_with_native_builds_on_the_example_and_replay() {
    let lab =
        agrees_with_native_libraries("visits", &project("snapshots/checkout/data/visits.csv"));
    lab.verifies(1);
}

#[test]
fn the_libraries_agree_with_native_builds_on_penguins() {
    if let Some(file) = test_data("penguins/penguins.csv") {
        agrees_with_native_libraries("penguins", &file);
    }
}

/// Two groups of rows, with a column for each type and encoding.
fn every_type() -> String {
    let mut text = "row,constant,small,huge,price,ratio,money,vast,won,maybe,Species,note,day,\
                    local,moment,SHOUT\n"
        .to_string();
    for row in 0..70_000_i64 {
        let unless = |every: i64, cell: String| if row % every == 2 { String::new() } else { cell };
        let date = format!("{}-03-{:02}", 1960 + row % 90, 1 + row % 28);
        let cells = [
            row.to_string(),
            "-7".into(),
            unless(5, (row % 200 - 100).to_string()),
            unless(7, ((i64::MAX - row) * (row % 2 * 2 - 1)).to_string()),
            unless(9, format!("{}.{:02}", row % 500 - 20, row % 100)),
            unless(4, format!("{:e}", row as f64 / 7e3)),
            unless(6, format!("{}.{:02}", row % 50 - 9, row % 97)),
            unless(8, format!("{}1234567890123456789012{row}.125", ["", "-"][row as usize % 2])),
            (row * row % 7 < 2).to_string(),
            unless(11, (row % 3 == 0).to_string()),
            unless(17, ["Adélie", "Gentoo", "企鹅", "Emperor"][row as usize % 19 % 4].into()),
            unless(10, format!("{} {row}", if row < 1 << 16 { "note" } else { "nöte" })),
            unless(12, date.clone()),
            unless(14, format!("{date} 10:{:02}:00.{:06}", row % 60, row)),
            unless(15, format!("{date}T23:{:02}:00-02:00", row % 60)),
            "a".into(),
        ];
        writeln!(text, "{}", cells.join(",")).unwrap();
    }
    text
}

#[test]
fn tables_arrive_whole_in_every_type_and_only_the_columns_asked_for_are_read() {
    let lab = Lab::planned("tables, narrow");
    lab.write("data/orders.csv", every_type());
    lab.write(CONFIG, lab.read(CONFIG) + "    types: {money: decimal, vast: decimal}\n");
    lab.dda("lock").ok();
    run_script(&lab, "tables.py");

    let narrow = "import dda\ndda.figure('n', dda.table('orders', ['row', 'won']).sum()['row'])";
    let run = lab.run("narrow.py", narrow, WHY).ok().run();
    assert_eq!(run["figures"]["n"], 69_999_i64 * 35_000);
    let read = run["read"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
    let columns = read.filter(|path| path.starts_with("/tables/") && !path.ends_with(".json"));
    assert_eq!(columns.count(), 2);
}

#[test]
fn figures_outputs_shared_code_and_steps_work_and_the_door_to_the_host_is_shut() {
    let lab = Lab::locked("outputs, later");
    lab.write("variants/lib/helper.py", "import numpy\ndef total(): return numpy.sum([2**30] * 4)");
    lab.write("variants/lib/deep/inner.py", "ONE = 1");
    lab.write("variants/lib/unused.py", "this is not Python");
    let run = run_script(&lab, "outputs.py");
    let expected = json!({
        "float": 0.30000000000000004, "single": 0.10000000149011612, "decimal": 12.5,
        "integer": 9007199254740993_i64, "flag": true, "naïve \"text\"": "é\n",
        "nan": null, "infinite": null, "none": null, "na": null,
        "shared": (1_i64 << 33) + 1, "raw": 42,
    });
    assert_eq!((&run["figures"], &run["stdout"]), (&expected, &"goodbye".into()));
    let output = |name: &str| lab.dda(&format!("show outputs {name}")).ok().stdout;
    assert_eq!(output("rows.csv"), "arm,total\nb,32\n");
    assert_eq!(output("by/arm.csv"), "arm,total\na,10\nb,32\n");
    assert_eq!(output("open.txt"), "kept");

    let later = "import dda, gzip\nprint(gzip.open('/in/outputs/open.gz').read(), dda.params())";
    let later = lab.run("later.py", later, "--needs outputs --param trim=0.25 --why test");
    assert_eq!(later.ok().run()["stdout"], "b'kept' {'trim': 0.25}\n");
    lab.verifies(2);
}

#[test]
fn a_failure_points_at_the_users_line_and_replays() {
    let lab = Lab::locked("raises, syntax, exits");
    lab.write("variants/lib/helper.py", "import dda\n\ndda.figure('x', [])\n");
    let raises =
        "print('before', end='')\ntry:\n    import helper\nexcept TypeError:\n    sum(1 / 0)";
    let said = lab.run("raises.py", raises, WHY).exits(1);
    assert_eq!((&said.run()["stop"]["code"], &said.run()["stdout"]), (&1.into(), &"before".into()));
    let traceback = stderr(said);
    let frames: Vec<_> = traceback.lines().filter(|line| line.starts_with("  File")).collect();
    let frame = |file, line| format!("  File \"/variant/{file}\", line {line}, in <module>");
    assert_eq!(frames, [frame("main.py", 3), frame("lib/helper.py", 3), frame("main.py", 5)]);
    assert!(traceback.contains("    sum(1 / 0)\n        ~~^~~\nZeroDivisionError"), "{traceback}");

    let syntax = stderr(lab.run("syntax.py", "x = 1\nif x\n", WHY).exits(1));
    assert!(syntax.starts_with("  File \"/variant/main.py\", line 2\n    if x\n"), "{syntax}");

    let exits = lab.run("exits.py", "import sys\nsys.exit(3)", WHY).exits(1).run();
    assert_eq!((&exits["stop"]["code"], &exits["stderr"]), (&3.into(), &"".into()));
    lab.verifies(3);
}

/// `sweep.py` prints each call that gives another value than natively.
fn sweep(list: &str) {
    let lab = Lab::locked("sweep");
    let text = script(&format!("sweep/{list}.txt"));
    lab.write("variants/lib/calls.py", format!("TEXT = {}", json!(text)));
    let run = lab.run("sweep.py", script("sweep/sweep.py"), WHY).ok().run();
    let calls = text.lines().filter(|line| !line.starts_with('#')).count();
    assert_eq!(run["figures"]["equal"], calls, "{}\n{}", run["stdout"], run["stderr"]);
}

#[test]
fn large_counts_give_what_native_python_gives() {
    sweep("quick");
}

#[test]
#[ignore = "takes minutes; `make python-sweep` runs it"]
fn a_wide_sweep_of_the_libraries_gives_what_native_python_gives() {
    sweep("slow");
}

#[test]
fn what_cannot_have_64_bits_ends_the_run_at_the_users_line_and_cannot_be_caught() {
    let lab = Lab::locked("a");
    for line in [
        "intp *= intp",
        "intp <<= 20",
        "np.negative(intp - 100_000 - 2**31, out=intp)",
        "np.add.at(intp, [0, 0], 2**30)",
        "np.multiply.accumulate(intp, out=intp)",
        "np.einsum('i,i->i', intp, intp, out=intp)",
        "intp[:] = np.array([2**40, 1])",
        "np.array([1e12]).astype(np.intp)",
        "np.arange(0, 2**33, 2**30, dtype=np.intp)",
        "np.array(['2050'], 'M8[s]').astype(np.intp)",
        "int32 * int32",
        "int32.prod(dtype=np.int32)",
        "int32.dot(int32)",
        "int32 @ int32",
        "pd.Series(int32) ** 2",
        "np.random.binomial(10**10, 0.5)",
        "np.random.hypergeometric(2**30, 2**30, 9)",
        "import scipy.stats; scipy.stats.qmc.discrepancy(np.zeros((50_000, 1)))",
    ] {
        let source = format!(
            "import numpy as np, pandas as pd\n\
             intp, int32 = np.full(2, 100_000, np.intp), np.full(2, 100_000, np.int32)\n\
             try:\n    {line}\nexcept BaseException:\n    pass"
        );
        lab.write("a.py", source);
        lab.dda("rehearse a.py").exits(1).says("main.py\", line 4").says("OverflowError");
    }
}

#[test]
fn the_libraries_are_mended_even_where_the_source_does_not_name_them() {
    let source = "import dda\nframes = __import__('pan' + 'das')\n\
                  dda.figure('rank', frames.Series([0] * 70_000).rank()[0])\n\
                  dda.figure('large', (frames.Series([True]) * 2**20 * 2**20)[0])";
    let run = Lab::locked("a").run("a.py", source, WHY).ok().run();
    assert_eq!(run["figures"], json!({"rank": 35_000.5, "large": 1_i64 << 40}));
}

#[test]
fn a_column_has_its_headers_spelling_and_answers_to_its_lower_case_name() {
    let lab = Lab::planned("spellings");
    let rows = (0..24).map(|row| {
        let (kind, day) = (["a", "b", "c"][row % 3], row + 1);
        format!("{row},{kind},{},{},2020-01-{day:02},{}\n", row * row % 11, row % 5 < 2, row % 2)
    });
    let header = "ID,Species,Body Mass,Won,Day,plain\n".to_string();
    lab.write("data/orders.csv", header + &String::from_iter(rows));
    lab.dda("lock").ok();
    run_script(&lab, "spellings.py");
}

#[test]
fn charts_and_draws_depend_on_the_lock_alone() {
    let lab = Lab::locked("draws, again, charts");
    let draws = run_script(&lab, "draws.py")["figures"].take();
    assert_ne!(draws["first"], draws["second"]);
    // Without scipy the run starts from another image.
    let again = script("draws.py").replace("from scipy import stats", "");
    let again = again.replace("\"scipy\", stats.norm.rvs()", "'sci' 'py', np.random.normal()");
    assert_eq!(lab.run("again.py", again, WHY).ok().run()["figures"], draws);
    let charts = run_script(&lab, "charts.py")["outputs"].take();
    lab.verifies(3);

    let other = Lab::locked("draws, charts");
    for (name, value) in run_script(&other, "draws.py")["figures"].as_object().unwrap() {
        assert_ne!(value, &draws[name], "{name} does not depend on the lock");
    }
    let other_charts = run_script(&other, "charts.py")["outputs"].take();
    assert_eq!(other_charts["totals.svg"].as_str().unwrap(), charts["totals.svg"]);
    assert_ne!(other_charts["charts/current.svg"], charts["charts/current.svg"]);
}

#[test]
fn text_that_spells_a_number_reaches_a_sql_step_as_text() {
    let lab = Lab::locked("a");
    let first = "import dda, pandas as pd\n\
        parts = pd.DataFrame({'part': ['1.1', '1.10', None], 'x': [1.5, None, 2]})\n\
        dda.output('parts.csv', parts)\n\
        dda.output('sums.csv', parts.groupby('part')['x'].sum())\n\
        assert parts['part'][0] == '1.1'\n";
    lab.run("a.py", first, "").ok();
    let second = "SELECT count(DISTINCT part) AS parts, sum(x) AS x,
        (SELECT max(part) FROM a.sums) AS last FROM a.parts";
    let run = lab.run("b.sql", second, &format!("--needs a {WHY}")).ok().run();
    assert_eq!(run["figures"], json!({"parts": 2, "x": 3.5, "last": "1.10"}));
}
