//! Writing a paper: models, a step on a whole grid, copies for other tools, review and revision.

use serde_json::{Value, json};

use crate::lab::{COMPILER, Lab, SPEC};

fn example() -> Lab {
    let lab = Lab::new();
    lab.dda("init --example=paper").ok();
    lab
}

fn is_close(figure: &Value, expected: f64) -> bool {
    (figure.as_f64().unwrap() / expected - 1.0).abs() < 1e-9
}

/// From statsmodels, with errors that are clustered by site.
const EFFECT: [f64; 2] = [1540.4181098531167, 335.57206601440623];

#[test]
fn the_example_has_its_table_from_the_planned_grid_and_verifies() {
    let lab = example();
    lab.dda("go").ok().says("4 tried, 4 reported");
    let figures = &lab.json("show effect[youngest=18,cap=1000000]")["figures"];
    assert!(
        is_close(&figures["adjusted.trained"], EFFECT[0])
            && is_close(&figures["adjusted.trained_std_error"], EFFECT[1])
    );
    assert_eq!(
        lab.json("show effect[youngest=25]")["params"],
        json!({"cap": 1_000_000, "youngest": 25})
    );
    lab.dda("show effect[youngest=3]").exits(2).says("no run with those parameters");
    let report = lab.read("reports/answer.md");
    assert!(
        report.contains("Specification curve: adjusted.trained") && !report.contains("(literal)")
    );
    lab.dda("export ../it.zip").ok();
    lab.dda("verify ../it.zip").ok();
    lab.edit("reports/paper/numbers.tex", "$1", "$9");
    lab.dda("verify").exits(1).says("paper/numbers.tex");
}

#[test]
fn a_cell_that_is_put_first_after_a_look_is_labelled_beside_its_number() {
    let lab = example();
    lab.dda("go").ok();
    assert!(!lab.read("reports/answer.md").contains("made primary"));
    lab.edit(SPEC, "[18, 25]", "[25, 18]");
    lab.dda("lock --amend older").ok();
    lab.dda("go").ok();
    assert!(lab.read("reports/answer.md").contains("The primary result was chosen late"));
    assert!(lab.read("reports/paper/_variables.yml").contains("made primary after a look"));
}

#[test]
fn a_step_gets_every_cell_of_a_grid_and_python_records_the_same_model() {
    let lab = example();
    lab.edit(
        SPEC,
        "variants: [effect]",
        "variants: [effect, range, again]\nneeds: {range: [effect/*], again: [effect/*]}",
    );
    let range = r#"SELECT count(*) AS n, max("adjusted.trained") FILTER (youngest = 18 AND cap > 99999) AS main FROM effect.cells"#;
    lab.write("variants/range.sql", range);
    lab.write("variants/again.py", "import dda\nimport statsmodels.formula.api as smf\nd = dda.table('workers').astype(float)\n\
        model = smf.ols('earnings ~ trained + age + schooling + earlier', d)\n\
        dda.model('m', model.fit(cov_type='cluster', cov_kwds={'groups': d.site.astype(int)}))\n\
        dda.model('logit', smf.logit('I(1 * (age > 30)) ~ earlier', d).fit(disp=0))\n\
        dda.figure('main', dda.cells('effect')['adjusted.trained'][1])\n");
    lab.write("answer.md", "{{ range.main }}\n\n{{ models again effect[youngest=18].adjusted }}");
    lab.dda("go").ok().hides("exploratory");
    let [range, again] =
        ["range", "again"].map(|id| lab.json(&format!("show {id}"))["figures"].clone());
    assert!(
        range["n"] == 4
            && again["m_n"] == 800
            && again["m_clustered"] == true
            && again["logit_robust"] == false
    );
    assert!(
        [&range["main"], &again["main"], &again["m.trained"]]
            .iter()
            .all(|it| is_close(it, EFFECT[0]))
    );
    assert!(is_close(&again["m.trained_std_error"], EFFECT[1]));
    assert!(
        lab.read("reports/answer.md").contains("| Errors | clustered | classical | clustered |")
    );
    lab.dda("run --all").ok().hides("completed");
    lab.dda("export ../it.zip --no-engine").ok();
    lab.dda("verify ../it.zip").ok();

    let plain = Lab::planned("a");
    plain.specify("needs: {a: [b/*]}");
    plain.dda("lock").exits(2).says("takes a grid");
}

#[test]
fn an_archived_analysis_goes_on_and_its_next_report_says_what_changed() {
    let lab = example();
    lab.dda("go").ok();
    lab.dda("reopen --reason early").exits(1).says("not archived");
    lab.dda("archive").ok();
    lab.dda("export ../first.zip").ok();
    let check = "SELECT median(earnings) AS middle FROM workers";
    lab.run("median.sql", check, "--why asked").exits(1).says("dda reopen");
    let earlier =
        lab.json("reopen --reason referee")["earlier_report"].as_str().unwrap()[..12].to_owned();
    lab.run("median.sql", check, "--why asked").ok();
    lab.edit(
        "answer.md",
        "## Reference",
        "The median is {{ median.middle }}. <!-- 99 -->\n\n## Reference",
    );
    lab.dda("report").ok();
    let report = lab.read("reports/answer.md");
    for words in [
        "(exploratory) (after reopening)",
        "because: referee",
        &earlier,
        "\n+The median is ",
        "1 run of median",
    ] {
        assert!(report.contains(words), "{words}");
    }
    assert!(!report.contains("\n-Training") && !report.contains("<!--"));
    lab.dda("archive").ok();
    lab.dda("export ../second.zip").ok();
    lab.dda("verify ../second.zip").ok();
    lab.dda("verify ../first.zip").ok().says(&earlier);
}

#[test]
fn a_person_reads_the_rendered_answer_and_after_an_edit_only_the_change() {
    let lab = example();
    let key = lab.new_key("reader", "");
    lab.list_reviewers(&format!("{{api: person, name: reader, key: \"{key}\"}}"));
    ["lock", "run --all"].iter().for_each(|step| drop(lab.dda(step).ok()));
    let packet = lab.json("review packet results");
    let (text, page) = (packet["packet"].as_str().unwrap(), packet["page"].as_str().unwrap());
    assert!(
        text.contains("| Observations | 800 | 800 |")
            && !text.contains("{{")
            && text.contains("The code of effect")
    );
    assert!(std::fs::read_to_string(page).unwrap().contains("<svg"));
    lab.dda("review submit results --no-findings").ok();

    lab.edit("answer.md", "describes nobody", "is about nobody");
    lab.dda("review run results").exits(3);
    lab.dda("review packet results")
        .ok()
        .says("| +[^1]:    The data is synthetic, and is about nobody")
        .hides("The code of effect")
        .hides("LaLonde (1986)");
    lab.dda("review submit results --no-findings").ok().says("results: pass");
    lab.run("more.sql", "SELECT count(*) AS n FROM workers", "--why curious").ok();
    lab.dda("review packet results").ok().says("The code of more").says("LaLonde (1986)");
}

#[test]
#[ignore = "it needs LaTeX and pandoc; `make paper` installs them and runs it"]
fn latex_and_word_get_the_numbers_and_keep_text_as_text() {
    let (mut lab, awkward) = (example(), r"[a] \input x $&#^_%~ <b>");
    lab.env.push(("PATH", format!("{}:{}", *COMPILER, std::env::var("PATH").unwrap())));
    lab.edit("answer.md", r#""Age""#, &json!(awkward).to_string());
    lab.dda("go").ok();
    let paper = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}\input{reports/paper/numbers}
        \begin{document}Gain: \dda{effect-adjusted-trained-round}.\par\input{reports/paper/table-main}\end{document}";
    lab.write("own.tex", paper);
    let output = |program: &str, words: &str| {
        let done = lab.command(program).args(words.split(' ')).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
        Vec::from_iter(String::from_utf8(done.stdout).unwrap().split_whitespace()).join(" ")
    };
    output("pdflatex", "-interaction=nonstopmode own.tex");
    let digest = lab.json("report --copy it.docx")["report"].as_str().unwrap().to_owned();
    lab.dda("report --copy it.pdf").ok();
    let shown = format!("{:.0}", EFFECT[0]);
    let shown = format!("{},{}", &shown[..1], &shown[1..]);
    let word = output("pandoc", "it.docx --standalone --to plain --columns 400");
    assert!(word.contains(&digest) && word.contains("describes nobody"), "{word}");
    for text in [output("pdftotext", "-layout own.pdf -"), word] {
        assert!(text.contains(awkward) && text.contains(&shown), "{text}");
    }
    assert!(output("pdftotext", "it.pdf -").contains(&shown));
    lab.write("own.tex", paper.replace("-round", "-unknown"));
    assert!(!lab.command("pdflatex").arg("own.tex").output().unwrap().status.success());
}
