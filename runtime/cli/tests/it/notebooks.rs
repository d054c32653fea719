//! Notebooks and scripts that were written with no thought of dda.

use std::io::Read;

use serde_json::json;

use crate::lab::{CONFIG, Lab, SPEC, Said, files_in, project, test_python};
use crate::study::{ESTIMATE, READ, begun, data, earnings, effect, name, notebook};

fn with_cells(cells: &[&str]) -> Lab {
    begun("analysis.ipynb", notebook(cells))
}

/// All that a bundle has but for its engine.
fn text_of_bundle(lab: &Lab, file: &str) -> String {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(lab.path(file)).unwrap()).unwrap();
    let mut bytes = Vec::new();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).unwrap();
        if !entry.name_raw().starts_with(b"store/") {
            entry.read_to_end(&mut bytes).unwrap();
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

#[test]
fn a_notebook_is_its_own_report_and_no_row_leaves_unasked() {
    let lab = with_cells(&[
        "#!# Training\nFirst the data.",
        &format!("%matplotlib inline\nfrom IPython.display import display\n{READ}\ndf.head()"),
        "print(df.sample(3))\ndisplay(df.iloc[7], df.re78.tail())\nprint(f'{len(df)} people')",
        "for row in df.head(4).itertuples():\n    print(f'{row.age} earns {row.re78:,.2f}')",
        "print(df.name[5].upper())",
        "df.drop(columns='name').head(3).to_numpy()",
        "df.plot.scatter('age', 're78')\ndf.set_index('name').re78.nlargest(3).to_frame().plot.bar();",
        "#!Then the estimate.",
        ESTIMATE,
        "display(df.describe(), df.groupby('arm', as_index=False).re78.mean())",
        "%%time\nimport statsmodels.formula.api as smf\nsmf.ols('re78 ~ treat', df).fit().summary()",
        "import matplotlib.pyplot as plt\nmeans.plot.bar()\nplt.savefig('figures/means.png')\nplt.show()\nmeans.to_csv('../results/means.csv')",
    ]);
    let gone = lab.dda("go --json").ok().says("may show rows").json();
    let outputs = gone["runs"][0]["outputs"].as_object().unwrap();
    assert!(outputs.contains_key("figures/means.png") && outputs.contains_key("results/means.csv"));
    assert_eq!(
        gone["runs"][0]["read"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| *it == "/data/nsw/nsw.csv")
            .count(),
        1
    );

    let report = lab.read("reports/answer.md");
    let answer = report.split("How far to trust it").next().unwrap();
    let estimate = format!("effect: {:.2}", effect());
    let order = [
        "Training",
        "240 people",
        "Then the estimate",
        &estimate,
        "| trained",
        "OLS Regression",
        "image-1.svg",
    ];
    let places =
        order.map(|words| answer.find(words).unwrap_or_else(|| panic!("{words}\n{answer}")));
    assert!(places.is_sorted(), "{answer}");
    let shown: Vec<_> =
        answer.lines().filter_map(|line| line.strip_prefix("**Cell ")?.split('*').next()).collect();
    assert_eq!(shown, ["3", "9", "10", "10", "11", "12"]);

    lab.dda("export ../study.zip --no-data").ok();
    let leaves = text_of_bundle(&lab, "../study.zip").to_lowercase();
    assert!(!leaves.contains("quirk") && !leaves.contains(&earnings(3).to_string()));
    lab.dda("verify ../study.zip --data nsw=../nsw.csv").ok();

    lab.write("answer.md", "{{ table analysis/cells/2-1.csv }}");
    lab.dda("go").ok();
    assert!(lab.read("reports/answer.md").contains(&name(2)));
    assert!(files_in(&lab.store()).iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 5 << 20);
}

#[test]
fn a_typed_number_in_markdown_is_refused_and_a_new_run_gets_a_new_draft() {
    let lab = with_cells(&[READ, ESTIMATE, "#!So the effect is $1,794."]);
    lab.dda("go").exits(1).says("`$1,794` is typed");
    lab.write("variants/analysis.ipynb", notebook(&["#!It rose.", READ, ESTIMATE]).to_string());
    lab.dda("run --variant again variants/analysis.ipynb --supersedes analysis").ok();
    lab.dda("go").ok();
    assert!(lab.read("answer.md").starts_with("It rose.\n\n{{ text analysis/cells/3-1.txt }}"));
    lab.edit("answer.md", "It rose.", "My own words.");
    lab.dda("go").ok();
    assert!(lab.read("reports/answer.md").contains("My own words."));
}

#[test]
fn saved_outputs_are_disclosed_and_never_committed() {
    let mut saved = notebook(&[READ, ESTIMATE]);
    saved["cells"][0]["outputs"] =
        json!([{"output_type": "stream", "name": "stdout", "text": "Quirk"}]);
    let at_init = begun("analysis.ipynb", &saved);
    let later = with_cells(&[READ]);
    later.write("variants/analysis.ipynb", saved.to_string());
    for lab in [at_init, later] {
        assert_eq!(lab.json("go")["label"], "pre-data (prior exposure)");
        assert!(lab.read("reports/answer.md").contains("had saved outputs"));
        lab.dda("archive").ok();
        let all = lab.git(&["cat-file", "--batch-all-objects", "--batch"]);
        assert!(all.contains("read_csv") && !all.contains("Quirk"));
    }
}

#[test]
fn an_error_names_its_cell_and_a_shell_escape_is_refused_with_the_reason() {
    let lab = with_cells(&[READ]);
    for (cell, said) in [
        ("x = 1\nprint(y)", "NameError"),
        ("x = 1\nif x", "SyntaxError"),
        ("x = 1\nfiles = !ls", "the sandbox has no shell"),
        ("\n%%bash\nls", "the sandbox has no shell"),
        ("x = 1\n%pip install lifelines", "under `packages`"),
        ("x = 1\n%run other.py", "%run is not supported"),
    ] {
        let failed = lab.rehearse_cells(&["#!Text", READ, cell]).exits(1).says(said);
        assert_eq!(failed.says("in cell 3, line 2").json()["fault"], "code");
    }
    let harmless = [
        "%load_ext autoreload\n%config InlineBackend.figure_format = 'retina'\nlen?",
        "text = \"\"\"\n%d\n!x\"\"\"\nodd = (7\n% 4\n!= 2)\nif odd:\n    %time y = 5\nget_ipython().run_line_magic('matplotlib', 'inline')",
        "y;",
        "text, odd, y",
    ];
    assert_eq!(lab.rehearse_cells(&harmless).ok().json()["stdout"], "('\\n%d\\n!x', True, 5)\n");
}

#[test]
fn labels_flags_and_years_do_not_make_good_code_fail() {
    let lab = with_cells(&[READ]);
    let formulas = "import statsmodels.formula.api as smf\n";
    for cell in [
        "means = df.groupby('arm').re78.mean()\nmeans['trained'] - means['control']".into(),
        "df[df.year == 1977].iloc[0], df.query('year < 1977 and arm == \"trained\"').iloc[0]"
            .into(),
        format!("{formulas}smf.logit('works ~ treat + age', df).fit()"),
        format!("{formulas}smf.ols('re78 ~ C(arm)', df).fit().params['C(arm)[T.trained]']"),
        "import statsmodels.api as sm\nsm.Logit(df.works, df[['age', 're78']]).fit()".into(),
        "assert len(df) == 240\ndf.age.astype(int)".to_string(),
    ] {
        lab.rehearse_cells(&[READ, &cell]).ok();
    }
    lab.write("../nsw.csv", data().replacen("age", "firm_id", 1));
    let wide =
        "assert df.pivot(index='firm_id', columns='year', values='re78').notna().all(axis=None)";
    lab.rehearse_cells(&[READ, wide]).ok();
    assert_eq!(lab.kinds(), ["init"]);
}

#[test]
fn go_tells_the_codes_faults_from_those_of_the_made_up_values() {
    let lab = with_cells(&[READ, "df['re87'].mean()"]);
    assert_eq!(lab.dda("go --anyway --json").exits(1).json()["fault"], "code");

    // Only the real labels can help this one.
    let by_label = "df.groupby('arm').re78.mean()['trai' + 'ned']";
    lab.write(
        "variants/analysis.ipynb",
        notebook(&[READ, by_label, "assert df.re78.max() > 999"]).to_string(),
    );
    let stopped = lab
        .dda("go --json")
        .exits(1)
        .says("listed the labels of `arm`")
        .says("AssertionError")
        .json();
    assert_eq!(
        (&stopped["fault"], &stopped["next"]),
        (&"synthetic data".into(), &"dda go --anyway".into())
    );
    assert_eq!(lab.kinds(), ["init", "levels"]);
    let gone = lab.json("go --anyway");
    assert_eq!((&gone["label"], &gone["runs"][0]["label"]), (&"pre-data".into(), &"locked".into()));
    assert!(lab.read("reports/answer.md").contains("Nothing shows that each output depends"));
}

#[test]
fn a_script_on_a_raw_source_goes_through() {
    let lab = Lab::new();
    lab.write("in/counts.json", "[3, 4]");
    lab.write("a.py", "import json\nprint('total', sum(json.load(open('in/counts.json'))))");
    lab.dda("init study --data in/counts.json --code a.py --question Many? --seen none").ok();
    let lab = lab.at(lab.path("study"));
    lab.dda("rehearse a").exits(1).says("has no table").hides("fix the code");
    lab.dda("go").ok();
    assert!(lab.read("reports/answer.md").contains("total 7"));
}

#[test]
fn a_path_finds_its_own_file_or_fails() {
    let lab = Lab::planned("paths");
    for (path, rows) in
        [("d/2024/s.csv", "1"), ("d/2025/s.csv", "2"), ("parts/a.csv", "3"), ("parts/b.csv", "4")]
    {
        lab.write(path, format!("n\n{rows}\n"));
    }
    let sources = "old: {paths: [d/2024/s.csv]}, new: {paths: [d/2025/s.csv]}, orders: {paths: [parts/*.csv]}";
    lab.write(CONFIG, format!("version: 1\ndata_roots: {{{sources}}}"));
    lab.edit(SPEC, "[orders]", "[old, new, orders]");
    lab.dda("lock").ok();
    let script = std::fs::read(project("runtime/cli/tests/python/paths.py")).unwrap();
    assert_eq!(lab.run("paths.py", script, "").ok().run()["stdout"], "all found\n");
}

#[test]
fn a_cleared_cache_strands_no_run() {
    let mut lab = begun("a.py", format!("{READ}\n{ESTIMATE}"));
    lab.dda("go").ok();
    // Compiling takes minutes, and is no part of this.
    let cleared = lab.outside("cleared");
    std::fs::create_dir(&cleared).unwrap();
    std::os::unix::fs::symlink(lab.cache.join("compiled"), cleared.join("compiled")).unwrap();
    lab.cache = cleared;
    lab.dda("engine list").ok().says("python: not installed");
    lab.dda("verify").ok().hides("your own engine");
    std::fs::remove_dir_all(lab.state.join("engines")).unwrap();
    lab.dda("verify").exits(5);
}

#[test]
fn the_very_same_notebook_runs_blind_in_jupyter() {
    let Some(python) = test_python() else { return };
    let cells = [
        "import dda\ndf = dda.table('nsw')\ndf.head()",
        "means = df.groupby('arm').re78.mean()\ndda.figure('effect', means[df.arm[df.arm == 'trained'].iloc[0]] - df.re78[df.arm == 'control'].mean())",
        "dda.output('means.csv', means)\ndda.chart('means', means.plot.bar())\ndda.params(), dda.rng().integers(1)",
    ];
    let mut lab = with_cells(&cells);
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_dda")).with_file_name("");
    lab.env.push(("PYTHONPATH", project("guest-sdk/python").to_string_lossy().into()));
    lab.env.push(("PYTHONDONTWRITEBYTECODE", "1".into()));
    let mut jupyter = lab.command(&python);
    jupyter.env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    jupyter.args([
        "-m",
        "nbconvert",
        "--execute",
        "--to=notebook",
        "--stdout",
        "variants/analysis.ipynb",
    ]);
    let shown =
        Said::from(jupyter.output().unwrap()).ok().says("MADE UP").says("image/png").hides("Quirk");
    let made_up = lab.json("rehearse analysis")["figures"]["effect"].as_f64().unwrap();
    shown.says(&format!("effect = {}", &made_up.to_string()[..8]));
    assert_eq!((lab.kinds().len(), lab.read("../nsw.csv")), (1, data()));

    let real = lab.json("go")["runs"][0]["figures"]["effect"].as_f64().unwrap();
    assert!((real - effect()).abs() < 1e-8);
}

#[test]
fn a_number_that_is_typed_into_a_cell_is_labelled() {
    let lab = with_cells(&[READ, ESTIMATE, "print('effect: 1794.34')"]);
    let notes = lab.json("go")["notes"].to_string();
    assert!(
        notes.contains("cells/3-1.txt does not depend on the data") && !notes.contains("2-1"),
        "{notes}"
    );
}

#[test]
fn picked_rows_stay_out_in_any_form_and_summaries_beside_them_come_in() {
    let (few, kept) = ("df[['arm', 'works']]", "print(len(df))");
    let rows = [
        format!("{few}.head()"),
        format!("{few}.tail(3).T"),
        format!("{few}.head(3).to_dict('records')"),
        format!("print(\n    {few}.sample(2).to_html())"),
        "top = df.set_index('arm').works.head(4)\nprint(end='')\nprint(top.to_string())".into(),
        "top.to_dict()".into(),
        "for _, row in df.iterrows():\n    if _ < 3:\n        print(row.arm, row.works)".into(),
        "df.set_index('age').works.head(20).plot.bar()".into(),
    ];
    let summaries = [
        format!("df.head()\n{kept}"),
        "df.groupby('year').re78.mean().head()".into(),
        "df.groupby('arm').re78.mean().to_frame().style.format('{:.1f}')".into(),
        "print(df[['age']].describe().to_latex())".into(),
        "import numpy as np, seaborn as sns\nsns.ecdfplot(df.re78)\nsns.kdeplot(df.re78)".into(),
    ];
    let cells: Vec<_> =
        [READ].into_iter().chain(rows.iter().chain(&summaries).map(String::as_str)).collect();
    let lab = with_cells(&cells);
    lab.dda("go").ok().says("leaves out 8 outputs");
    let report = lab.read("reports/answer.md");
    let shown = report.lines().filter_map(|line| line.strip_prefix("**Cell ")?.split('*').next());
    assert_eq!(Vec::from_iter(shown), ["10", "11", "12", "13", "14"]);
}

#[test]
fn a_slip_in_a_formula_or_an_argument_is_the_codes_fault() {
    let lab = with_cells(&[READ]);
    for (cell, said) in [
        ("import statsmodels.formula.api as smf\nsmf.ols('re87 ~ treat', df)", "in cell 2, line 2"),
        ("df.merge(df, how='lefft')", "fix the code"),
        ("import lifelines", "list the package in the spec"),
    ] {
        assert_eq!(lab.rehearse_cells(&[READ, cell]).exits(1).says(said).json()["fault"], "code");
    }
}

#[test]
fn pandas_reads_a_stata_file_in_a_rehearsal_and_in_the_run() {
    let Some(file) = crate::skip::test_data("pyreadstat/sample.dta") else { return };
    let lab = Lab::new();
    lab.write("sample.dta", std::fs::read(file).unwrap());
    let code = "import dda, pandas as pd\ndf = pd.read_stata('sample.dta')\nmen = df.mylabl == 'Male'\n\
        assert men.any() and men.sum() == (dda.table('sample').mylabl_label == 'Male').sum()\n\
        dda.figure('men', int(men.sum()))\ndda.figure('years', df.mydate.dt.year.nunique())";
    lab.write("a.py", code);
    lab.dda("init study --data sample.dta --code a.py --question Who? --seen none").ok();
    lab.dda("meta --workdir study").ok().says("1 = Male, 2 = Female");
    assert_eq!(
        lab.json("go study")["runs"][0]["figures"],
        serde_json::json!({"men": 3, "years": 4})
    );
}

#[test]
fn code_that_would_count_a_row_of_totals_does_not_get_the_file() {
    let lab = Lab::new();
    lab.write("sales.csv", "shop,units\na,1\nb,2\nc,4\nTotal,7\n");
    lab.write(
        "a.py",
        "import dda, pandas as pd\ndda.figure('units', int(pd.read_csv('sales.csv').units.sum()))",
    );
    lab.dda("init study --data sales.csv --code a.py --question Many? --seen none").ok();
    lab.dda("go study").exits(1).says("dda.table(\"sales\")");
    lab.edit("study/variants/a.py", "pd.read_csv('sales.csv')", "dda.table('sales')");
    assert_eq!(lab.json("go study")["runs"][0]["figures"]["units"], 7);
}
