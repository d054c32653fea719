//! A synthetic analysis with one of everything.

use std::collections::BTreeMap;

use dda_core::{
    ChunkSource, Digest, Error, Hashed, KernelVersion, Language, Result, RunLabel, Status,
};
use dda_report::facts::*;
use dda_report::{HTML, MARKDOWN, Report, render};
use serde_json::{Value, json};

use crate::facts::facts;

pub const ANSWER: &str = include_str!("answer.md");
const REVENUE: &str = "-- Revenue per visit, by arm\nSELECT welch_t(total - refund - refund, arm = 'new') AS gain\nFROM visits\nWHERE NOT is_bot;\n";

pub struct Fixture {
    pub facts: Facts,
    pub outputs: BTreeMap<Digest, Vec<u8>>,
}

impl ChunkSource for Fixture {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        let bytes = self.outputs.get(&digest).cloned();
        bytes.map(Hashed::new).ok_or(Error::input("no such chunk", "restore it"))
    }
}

pub fn file(report: &Report, name: &str) -> String {
    String::from_utf8(report.files[name].clone()).unwrap()
}

pub fn digest(of: &str) -> Digest {
    Digest::of(of.as_bytes())
}

pub fn at(minute: usize) -> String {
    format!("2026-03-16T{:02}:{:02}:00.000Z", 9 + minute / 60 % 12, minute % 60)
}

fn estimate(name: &str, value: f64, reach: f64) -> Vec<(String, Value)> {
    let parts = [("", value), ("_ci_low", value - reach), ("_ci_high", value + reach)];
    parts.map(|(suffix, value)| (format!("{name}{suffix}"), json!(value))).into()
}

impl Fixture {
    pub fn render(&self, draft: &str) -> Result<Report> {
        render(draft, &self.facts, self)
    }

    pub fn markdown(&self, draft: &str) -> String {
        file(&self.render(draft).unwrap(), MARKDOWN)
    }

    pub fn html(&self, draft: &str) -> String {
        file(&self.render(draft).unwrap(), HTML)
    }

    /// The part of the Markdown that the draft became.
    pub fn answer(&self, draft: &str) -> String {
        let markdown = self.markdown(draft);
        let (_, rest) = markdown.split_once("## The answer\n\n").unwrap();
        rest.split_once("\n\n## ").unwrap().0.into()
    }

    /// Every problem, a line each.
    pub fn refusal(&self, draft: &str) -> String {
        let Err(error) = self.render(draft) else { panic!("{draft:?} was accepted") };
        assert_eq!(error.kind, dda_core::ErrorKind::Refused);
        [error.cause].into_iter().chain(error.detail).collect::<Vec<_>>().join("\n")
    }

    pub fn add(
        &mut self,
        variant: &str,
        label: RunLabel,
        figures: Vec<(String, Value)>,
    ) -> &mut Run {
        let index = self.facts.runs.len();
        let text = match variant {
            "revenue" => REVENUE.into(),
            _ => REVENUE.replace(" - refund - refund", " - refund"),
        };
        let (files, engine) =
            (vec![(format!("variants/{variant}.sql"), text)], Some(digest("sql")));
        let code = Code {
            language: Language::Sql,
            files,
            made_with: Some("the SQL engine".into()),
            engine,
        };
        self.facts.code.insert(digest(variant), code);
        self.facts.tried += 1;
        self.facts.runs.push(Run {
            summaries: Default::default(),
            id: digest(&index.to_string()).short(),
            variant: variant.into(),
            params: BTreeMap::new(),
            label,
            status: Status::Completed,
            stopped: None,
            why: None,
            supersedes: None,
            needs: BTreeMap::new(),
            at: at(20 + index),
            figures: figures.into_iter().collect(),
            withheld: None,
            same_on_synthetic: Default::default(),
            outputs: BTreeMap::new(),
            read: vec!["visits: arm, converted, day, total".into()],
            snapshot: digest("snapshot"),
            after_reopening: false,
            on_current_snapshot: true,
            source: digest(variant),
            module: digest("module"),
            seed: digest("seed"),
            fuel: 81_234_567,
            kernel: KernelVersion { wasmtime: "48.0.11".into(), behaviour: 1 },
        });
        self.facts.runs.last_mut().unwrap()
    }

    pub fn primary(&mut self) -> &mut Run {
        &mut self.facts.runs[0]
    }

    pub fn figure(&mut self, name: &str, value: Value) {
        self.primary().figures.insert(name.into(), value);
    }

    pub fn output(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.primary().outputs.insert(name.into(), Digest::of(&bytes));
        self.outputs.insert(Digest::of(&bytes), bytes);
    }

    fn plan(&mut self, variant: &str) -> &mut Planned {
        let last = self.facts.runs.last().unwrap();
        let (holder, result) = (last.variant.clone(), Some(last.id.clone()));
        let (variant, grid, cells) = (variant.into(), BTreeMap::new(), Vec::new());
        self.facts.planned.push(Planned {
            variant,
            holder,
            grid,
            result,
            cells,
            is_primary_since_a_look: false,
            markdown: Default::default(),
        });
        self.facts.planned.last_mut().unwrap()
    }

    pub fn new() -> Self {
        Self::with_grid(
            vec![json!(14), json!(7), json!(10)],
            vec![json!(0), json!(0.01), json!(0.02), json!(0.025)],
        )
    }

    pub fn with_grid(days: Vec<Value>, trim: Vec<Value>) -> Self {
        let mut it = Self { facts: facts(), outputs: BTreeMap::new() };
        let cells = days.iter().flat_map(|days| trim.iter().map(move |trim| (days, trim)));
        for (index, (days, trim)) in cells.enumerate() {
            let lift = (1_430 + index * 371 % 600 - index % 2 * 450 - index % 3 * 200) as f64 / 1e5;
            let run = it.add(
                "baseline",
                RunLabel::Locked,
                estimate("lift", lift, 0.0052 + (index % 4) as f64 / 1e3),
            );
            run.params = [("days".into(), days.clone()), ("trim".into(), trim.clone())].into();
        }
        let cells: Vec<_> = it.facts.runs.iter().map(|run| run.id.clone()).collect();
        let plan = it.plan("baseline");
        plan.grid = [("days".into(), days), ("trim".into(), trim)].into();
        (plan.result, plan.cells) = (Some(cells[0].clone()), cells);
        it.results();
        it.others();
        it
    }

    fn results(&mut self) {
        for (name, value) in
            [("lift_p_value", 0.000_02), ("rate_old", 0.0912), ("rate_new", 0.1055)]
        {
            self.figure(name, json!(value));
        }
        self.figure("visits", json!(48_210));
        self.figure("arms", json!(2));
        self.primary().same_on_synthetic.insert("arms".into());
        self.output(
            "by_arm.csv",
            "arm,visits,rate,ci_low,ci_high,revenue\nOld checkout,24102,0.0912,0.0876,0.0949,131880.4\n\
             New checkout,24108,0.1055,0.1017,0.1094,149302.75\n",
        );
        let daily = (2..16).flat_map(|day| [(day, "old", 860), (day, "new", 1_000)]).map(
            |(day, arm, base)| {
                let rate = base + (day * day * 7 + base) % 110;
                format!("2026-03-{day:02},{arm},{rate}e-4,{}e-4,{}e-4\n", rate - 60, rate + 60)
            },
        );
        self.output(
            "daily.csv",
            format!("day,arm,rate,rate_ci_low,rate_ci_high\n{}", daily.collect::<String>()),
        );
        let totals =
            (0..2_000).map(|it| format!("{}.5\n", 5 + it % 23 + it % 31 + (it % 11) * (it % 13)));
        self.output("totals.csv", format!("total\n{}", totals.collect::<String>()));
        let weighed = Weighed {
            name: "baseline.lift_ci_low".into(),
            run: self.primary().id.clone(),
            figure: "lift_ci_low".into(),
        };
        let rules = vec![
            Rule {
                when: Some("baseline.lift_ci_low > 0.005".into()),
                then: "Ship the new checkout".into(),
            },
            Rule { when: None, then: "Keep the old one".into() },
        ];
        self.facts.ruling = Some(Ruling {
            rules,
            applies: Some(0),
            problem: None,
            figures: vec![weighed],
            written_beforehand: true,
        });
    }

    fn others(&mut self) {
        self.add("adjusted", RunLabel::Locked, estimate("lift", 0.0131, 0.0047));
        self.plan("adjusted");
        self.add("revenue", RunLabel::Locked, estimate("gain", 0.61, 0.3));
        let run = self.add("revenue-2", RunLabel::Corrected, estimate("gain", 0.72, 0.3));
        (run.supersedes, run.why) =
            (Some("revenue".into()), Some("refunds were counted twice".into()));
        self.plan("revenue");
        for (variant, status, stopped) in [
            ("by-country", Status::Failed, Some("it ran out of fuel")),
            ("mobile", Status::Aborted, Some("it was interrupted")),
            ("mobile", Status::Completed, None),
        ] {
            let figures = if stopped.is_none() { estimate("lift", 0.0224, 0.011) } else { vec![] };
            let run = self.add(variant, RunLabel::Exploratory, figures);
            (run.status, run.stopped) = (status, stopped.map(String::from));
            run.why = Some("asked for in the results meeting".into());
        }
        self.facts.tried -= 1;
    }
}
