//! Drafts and facts as an untrusted bundle could hold them.

use dda_report::{HTML, MARKDOWN, cited, first_draft};
use pulldown_cmark::{Event, Options, Parser, Tag};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::fixture::{ANSWER, Fixture, file};

/// The fixture with `text` in every place that takes text, and a draft that cites all of it.
pub fn infested(text: &str) -> (Fixture, String) {
    let mut fixture = Fixture::with_grid(vec![json!(text), json!(1)], vec![json!(0)]);
    let cell = format!("\"{}\"", text.replace('"', "\"\""));
    fixture.output("t.csv", format!("{cell},v\n{cell},1\n"));
    fixture.figure("words", json!(text));
    fixture.figure(text, json!(1));
    let it = &mut fixture.facts;
    let mut texts = vec![&mut it.question, &mut it.analysis, &mut it.at];
    texts.extend(it.decision.iter_mut().chain(&mut it.disclosures));
    it.drift.push(text.into());
    it.locks[0].reason = Some(text.into());
    for run in &mut it.runs {
        texts.extend(run.why.iter_mut().chain(&mut run.stopped).chain(&mut run.read));
        texts.extend([&mut run.at, &mut run.kernel.wasmtime]);
    }
    for code in it.code.values_mut() {
        texts.extend(
            code.files.iter_mut().flat_map(|(path, text)| [path, text]).chain(&mut code.made_with),
        );
    }
    for source in &mut it.sources {
        texts.extend([&mut source.alias, &mut source.files[0].name, &mut source.notes[0]]);
    }
    for rule in &mut it.ruling.as_mut().unwrap().rules {
        texts.extend(rule.when.iter_mut().chain([&mut rule.then]));
    }
    texts.extend(it.definitions.iter_mut().flat_map(|it| [&mut it.name, &mut it.facts[0].1]));
    texts.extend(
        it.reviews.iter_mut().flat_map(|it| [&mut it.of, &mut it.reviewer, &mut it.outcome]),
    );
    texts.extend(it.findings.iter_mut().flat_map(|it| [&mut it.id, &mut it.text]));
    texts.extend(
        it.approvals.iter_mut().flat_map(|it| it.signer.iter_mut().chain(&mut it.fingerprint)),
    );
    texts.extend(it.witnesses.iter_mut().flat_map(|it| [&mut it.witness, &mut it.detail]));
    texts.extend(it.timeline.iter_mut().map(|moment| &mut moment.text));
    texts.into_iter().for_each(|field| field.insert_str(0, text));
    let draft = "{{ baseline.lift }} {{ baseline.words }} {{ revenue.gain }} <evil onclick=\"x\">\n\n\
        <script>document.title = 'ran'</script>\n\n{{ table baseline/t.csv }}\n\
        {{ bars baseline/t.csv title=\"</title><evil>\" }}\n{{ lines baseline/t.csv }}\n";
    (fixture, draft.into())
}

#[test]
fn text_never_becomes_markdown() {
    let markup = |text: &str| {
        let (fixture, draft) = infested(text);
        let report = fixture.render(&draft).unwrap();
        for name in report.files.keys() {
            assert!(!file(&report, name).contains(['\u{1b}', '\u{202e}', '\r']), "{name}");
        }
        let markdown = file(&report, MARKDOWN);
        let events =
            Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
        let kinds = events.filter_map(|event| match event {
            Event::Start(Tag::Strong) => None,
            Event::Start(tag) => Some(format!("{:?}", tag.to_end())),
            Event::Html(_) | Event::InlineHtml(_) | Event::Rule => Some("raw".into()),
            _ => None,
        });
        kinds.collect::<Vec<_>>()
    };
    let plain = markup("plain");
    assert!(!plain.contains(&"raw".into()));
    for text in [
        "<evil>",
        "![a](b) [a](b)",
        "a | b \\| c",
        "\n\n# a\n",
        "```\n<evil>\n",
        "`",
        "- a",
        "1. a",
        "> a",
        "---",
        "*a* _a_ ~~a~~",
        "    a",
        "\\",
        "[a]: b",
        "\u{1b}[2J\u{202e}\r",
    ] {
        assert!(markup(text) == plain, "{text:?}");
    }
}

#[test]
fn limits_are_stated_when_they_are_passed() {
    let fixture = Fixture::new();
    for (draft, expected) in [
        ("a".repeat((256 << 10) + 1), "more than 256 KiB"),
        ("{{ baseline.lift }} ".repeat(2001), "more than 2,000 citations"),
        ("{{ table baseline/by_arm.csv }}\n".repeat(201), "at most 200 tables"),
        (">".repeat(100_000) + "a", "more than 32 deep"),
        ("42 ".repeat(10_000), "and more after these"),
        ("a\0".into(), "control character"),
        ("<!-- only this -->".into(), "no answer here"),
    ] {
        assert!(fixture.refusal(&draft).contains(expected), "{expected}");
    }
}

fn pick<T: Clone>(random: &mut ChaCha8Rng, from: &[T]) -> T {
    from[random.next_u32() as usize % from.len()].clone()
}

#[test]
fn no_draft_panics_or_lets_the_mask_show() {
    let pieces = "{{¦}}¦{{ baseline.lift }}¦{{ baseline.lift | percent }}¦{{ table baseline/by_arm.csv }}¦\
        {{ literal \"é\" }}¦{{ bars ¦baseline¦.¦/¦[¦]¦(¦)¦|¦|-|¦\"¦`¦```¦*¦_¦<¦>¦<!--¦-->¦<p>¦\\¦&amp;¦\n¦\n\n¦ ¦\t¦- ¦# ¦7¦é¦=¦:";
    let pieces: Vec<_> = pieces.split('¦').collect();
    let (fixture, mut random, mut accepted) = (Fixture::new(), ChaCha8Rng::seed_from_u64(1), 0);
    for round in 0..4000 {
        let draft: String = (0..2 + round % 12).map(|_| pick(&mut random, &pieces)).collect();
        if cited(&draft, &fixture.facts).is_ok() && round % 8 == 0 {
            assert!(!fixture.markdown(&draft).contains(r"\u{1}"), "{draft:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn no_values_or_gaps_in_the_facts_break_the_page() {
    let numbers =
        [0.0, -0.0, 1.0, 1.0 + f64::EPSILON, -3.5, 5e-324, 1e-289, 1e299, -1e299, 1e22, f64::MAX];
    let values: Vec<_> =
        numbers.map(|it| json!(it)).into_iter().chain([Value::Null, json!("a")]).collect();
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for round in 0..150 {
        let mut fixture = Fixture::new();
        let few = [(); 3].map(|()| pick(&mut random, &values));
        let rows =
            (0..4).map(|_| [(); 4].map(|()| pick(&mut random, &few).to_string()).join(",") + "\n");
        fixture.output("t.csv", format!("x,y,y_ci_low,y_ci_high\n{}", rows.collect::<String>()));
        let it = &mut fixture.facts;
        for value in it.runs.iter_mut().flat_map(|run| run.figures.values_mut()) {
            *value = pick(&mut random, &few);
        }
        match round % 10 {
            0 => it.runs.clear(),
            1 => it.planned.clear(),
            2 => (it.locks, it.code, it.timeline) = Default::default(),
            3 => it.planned[0].grid.values_mut().for_each(Vec::clear),
            4 => it.runs.iter_mut().for_each(|run| (run.id, run.fuel) = (String::new(), u64::MAX)),
            5 => it.ruling.as_mut().unwrap().applies = Some(usize::MAX),
            6 => it.runs.iter_mut().for_each(|run| run.supersedes = Some(run.variant.clone())),
            _ => {}
        }
        let mut pages = vec![fixture.html(&first_draft(&fixture.facts))];
        let charts = ["table", "bars", "lines", "histogram"]
            .map(|it| format!("{{{{ {it} baseline/t.csv }}}}"));
        let drafts = charts.iter().map(String::as_str).chain([ANSWER]);
        pages.extend(
            drafts.filter_map(|draft| fixture.render(draft).ok()).map(|it| file(&it, HTML)),
        );
        assert!(
            pages.iter().all(|page| !page.contains("NaN") && !page.contains("inf ")),
            "{few:?}"
        );
    }
}
