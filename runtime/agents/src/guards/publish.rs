//! Reports are rendered by dda, and leave only once they have passed G8.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::{Finding, shown};
use crate::effects::{Effects, Extent, Program, Write, resolve};
use crate::event::{Act, Call};
use crate::situation::Situation;

/// So many words in a row, shared with a report, count as pasted from it.
const PASTED_WORDS: usize = 8;
const MAX_REPORT: u64 = 1 << 20;

pub fn check(
    call: &Call,
    effects: &Effects,
    situation: &Situation,
    report_passes: &dyn Fn() -> bool,
) -> Finding {
    let reports = Reports { situation, home: effects.home.as_deref() };
    let alters = |write: &&Write| {
        // `find -name '*.md'` picks files, and passes over their folder.
        let picks = matches!(write.extent, Extent::Below(_));
        write.alters(&reports.folder()) || (picks && reports.files().any(|f| write.alters(&f)))
    };
    if let Some(write) = effects.changes.iter().find(alters) {
        return Some((
            format!(
                "this would change {}, and only dda writes reports/",
                shown(&write.path, situation)
            ),
            "edit answer.md, and run `dda report`".into(),
        ));
    }
    let by_tool = || {
        let texts: Vec<_> = call.texts.iter().collect();
        let what = reports
            .among(&texts, &effects.cwd)
            .or_else(|| reports.among(&texts, &situation.workdir));
        Some((&call.tool, what?))
    };
    let by_program = || {
        let sends = |it: &&Program| {
            let mut with_a_word =
                it.arguments.iter().take(4).map(|word| format!("{} {word}", it.name));
            is_channel(&it.name, situation)
                || with_a_word.any(|it| situation.channels.contains(&it))
        };
        effects.programs.iter().filter(sends).find_map(|program| {
            let texts: Vec<_> = program.arguments.iter().chain([&program.input]).collect();
            let fed = program.fed.iter().find(|file| reports.holds(file));
            let what = fed.map(|file| shown(file, situation));
            Some((&program.name, what.or_else(|| reports.among(&texts, &program.cwd))?))
        })
    };
    let sends = call.acts.contains(&Act::Send)
        || !call.acts.contains(&Act::Delegate) && is_channel(&call.tool, situation);
    let (channel, what) = sends.then(by_tool).flatten().or_else(by_program)?;
    (!report_passes()).then(|| {
        (
            format!("{channel} would send {what}, and the report has not passed G8"),
            "run `dda report`; `dda gate G8` says what is still missing".into(),
        )
    })
}

fn is_channel(name: &str, situation: &Situation) -> bool {
    let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    situation.channels.iter().any(|channel| {
        let mut glob = channel.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        Pattern::new(&glob).is_ok_and(|pattern| pattern.matches_with(name, options))
    })
}

struct Reports<'a> {
    situation: &'a Situation,
    home: Option<&'a Path>,
}

impl Reports<'_> {
    fn folder(&self) -> PathBuf {
        self.situation.workdir.join("reports")
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.folder()).into_iter().flatten().flatten().map(|e| e.path()).take(32)
    }

    fn draft(&self) -> PathBuf {
        self.situation.workdir.join("answer.md")
    }

    fn holds(&self, file: &Path) -> bool {
        file.starts_with(self.folder()) || file == self.draft()
    }

    /// The report that these texts name, or quote.
    fn among(&self, texts: &[&String], cwd: &Path) -> Option<String> {
        let named = texts.iter().find_map(|text| self.named(text, cwd));
        named.map(|file| shown(&file, self.situation)).or_else(|| self.pasted(texts))
    }

    fn named(&self, text: &str, cwd: &Path) -> Option<PathBuf> {
        let words = text.split(|c: char| c.is_whitespace() || "\"'`=@<>()[],;:".contains(c));
        let paths = words.filter(|word| word.contains("reports/") || word.contains("answer.md"));
        // From within reports/, any word would seem to name a file there.
        let whole = text
            .rsplit(['=', '@'])
            .next()
            .filter(|text| !text.is_empty() && cwd.join(text).exists());
        let candidates = paths.map(|word| word.trim_end_matches(['.', '!', '?'])).chain(whole);
        candidates
            .map(|path| resolve(Path::new(path), cwd, self.home))
            .find(|file| self.holds(file))
    }

    fn pasted(&self, texts: &[&String]) -> Option<String> {
        let sent: Vec<_> = texts.iter().map(|text| words(text)).collect();
        let mut runs: HashSet<_> =
            sent.iter().flat_map(|words| words.windows(PASTED_WORDS)).collect();
        if runs.is_empty() {
            return None;
        }
        // A report repeats the question, which is no result.
        let spec = words_of(&self.situation.spec());
        let planned: HashSet<_> = spec.windows(PASTED_WORDS).collect();
        runs.retain(|run| !planned.contains(run));
        let mut files = self.files().chain([self.draft()]);
        let file = files
            .find(|file| words_of(file).windows(PASTED_WORDS).any(|run| runs.contains(run)))?;
        Some(format!("the text of {}", shown(&file, self.situation)))
    }
}

fn words_of(file: &Path) -> Vec<String> {
    let is_small = file.metadata().is_ok_and(|about| about.is_file() && about.len() <= MAX_REPORT);
    words(&is_small.then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default())
}

/// Markup and punctuation are left out. A character of a script without spaces counts as a word.
fn words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let words =
        runs.flat_map(|run| run.split_inclusive(|c| ('\u{3040}'..='\u{9fff}').contains(&c)));
    words.map(str::to_lowercase).collect()
}
