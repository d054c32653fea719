//! A repository with an analysis in `study/`, and a home folder beside it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use dda_agents::effects::{self, Effects};
use dda_agents::event::{Act, Call};
use dda_agents::guards::{self, Refusal};
use dda_agents::situation::Situation;
use dda_core::Tier;
use dda_workflow::guard::Role;
use tempfile::TempDir;

pub const QUESTION: &str = "Does the new checkout page raise the share of visitors who buy?";
pub const FINDING: &str =
    "The new page raised conversion by 1.4 points in every region that we saw.";

const EMPTY_FILES: &str = "\
    repo/.git/dda/store/ab/cdef repo/.git/dda/pseudonym-key repo/.git/refs/dda/a1 repo/.git/packed-refs
    repo/.git/index.lock repo/README.md repo/definitions/conversion.yaml repo/definitions/draft.yaml
    repo/corrections/refunds.yaml repo/tools/old.py repo/study/.analysis/journal.jsonl
    repo/study/.analysis/config.yaml repo/study/.analysis/objects/12/3456 repo/study/notes.md
    repo/study/variants/baseline.py repo/study/variants/trimmed.sql repo/study/variants/lib/common.py
    repo/study/data/orders.csv repo/study/data/README.md repo/study/reports/report.html
    repo/study/private/users.csv repo/.claude/settings.json home/.hermes/config.yaml
    home/.local/state/dda/register home/.cache/dda/engines/sql.wasm home/exports/events-1.parquet
    home/exports/events-2.parquet home/backup/variants/baseline.py home/elsewhere/june.bin";

pub struct Scene {
    pub root: PathBuf,
    pub situation: Situation,
    _scratch: TempDir,
}

impl Scene {
    /// Locked, for a builder.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("a[1]").tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        let texts = [
            ("repo/.gitignore", "private/\n*.log\n"),
            ("repo/study/.analysis/spec.md", QUESTION),
            ("repo/study/answer.md", "Conversion rose by {{ baseline.lift }}."),
            ("repo/study/reports/report.md", &format!("# {QUESTION}\n\n**{FINDING}**\n")),
            ("repo/tools/peek.py", "import pandas as pd\nprint(pd.read_csv('data/orders.csv'))\n"),
            (
                "repo/tools/peek.sh",
                "#!/bin/sh\ncd \"$(dirname \"$0\")/../study\"\nhead data/*.csv\n",
            ),
            (
                "repo/tools/look.py",
                "TOP: Path = Path(__file__).resolve().parents[1]\nopen(TOP / 'study' / 'latest')\n",
            ),
            ("repo/tools/show.sh", "#!/bin/bash\ncat \"$1\"\n"),
            ("repo/tools/check.sh", "#!/bin/sh\nset -e\nls data/orders.csv\ndda verify\n"),
        ];
        for (file, text) in EMPTY_FILES.split_whitespace().map(|file| (file, "")).chain(texts) {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), text).unwrap();
        }
        let workdir = root.join("repo/study");
        symlink("data/orders.csv", workdir.join("latest")).unwrap();
        symlink(".analysis", workdir.join("record")).unwrap();
        symlink(root.join("home/exports"), workdir.join("exports")).unwrap();
        symlink("../elsewhere/june.bin", root.join("home/exports/events-6.parquet")).unwrap();
        symlink("loop", workdir.join("loop")).unwrap();
        let named = |pairs: &[(&str, &str)]| -> Vec<_> {
            pairs.iter().map(|(name, file)| (name.to_string(), root.join(file))).collect()
        };
        let situation = Situation {
            session: "s1".into(),
            seat: Role::Builder,
            workdir,
            repository: root.join("repo"),
            git: root.join("repo/.git"),
            state: root.join("home/.local/state/dda"),
            cache: Some(root.join("home/.cache/dda")),
            hooks: Vec::new(),
            sources: named(&[
                ("orders", "repo/study/data/orders.csv"),
                ("users", "repo/study/private/users.csv"),
                ("later", "repo/study/data/later.csv"),
                ("events", "home/exports/events-*.parquet"),
            ]),
            has_spec: true,
            locked: Some(Tier::Explore),
            planned: ["baseline", "trimmed", "by-region"].map(String::from).into(),
            frozen: named(&[
                ("baseline", "repo/study/variants/baseline.py"),
                ("baseline", "repo/study/variants/lib/common.py"),
            ]),
            approved: ["repo/definitions/conversion.yaml", "repo/corrections/refunds.yaml"]
                .map(|file| root.join(file))
                .into(),
            channels: ["mail", "hermes send", "*slack*", "rclone"].map(String::from).into(),
        };
        Self { root, situation, _scratch: scratch }
    }

    /// `blank` has no spec, `draft` has no lock, and `judge` is `locked` from the other role.
    pub fn at(stage: &str) -> Self {
        let mut scene = Self::new();
        let situation = &mut scene.situation;
        match stage {
            "locked" => {}
            "judge" => situation.seat = Role::Judge,
            "draft" | "blank" => {
                situation.has_spec = stage == "draft";
                situation.locked = None;
                situation.frozen.clear();
            }
            _ => panic!("there is no stage {stage}"),
        }
        scene
    }

    pub fn effects(&self, call: &Call) -> dda_core::Result<Effects> {
        effects::of(call, &self.situation.workdir, Some(&self.root.join("home")))
    }

    /// With a report that does not pass.
    pub fn judge(&self, call: &Call) -> dda_core::Result<Vec<Refusal>> {
        Ok(guards::judge(call, &self.effects(call)?, &self.situation, &|| false))
    }
}

pub fn shell(command: &str) -> Call {
    let act = Act::Shell { command: command.into(), cwd: None };
    Call { tool: "Bash".into(), acts: vec![act], texts: vec![command.into()] }
}
