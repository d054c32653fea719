//! G0 to G3: what a plan has to be before it can be locked.

use dda_core::text::count;
use dda_core::{Error, Result, Tier};
use dda_record::approval::{Kind, Subject};
use dda_record::definition::Definition;
use dda_record::event::Summary;
use dda_record::review::Stage;
use dda_record::spec::{Audience, Rung};
use dda_record::yaml::is_unwritten;
use dda_record::{config, spec};

use crate::files::plan::require_no_way_round_pseudonyms;
use crate::files::secrets::Scanner;
use crate::files::{definitions, exposure};
use crate::gates::Judge;

const TOPICS_THAT_DECIDE: [&str; 4] = ["money", "health", "trading", "safety"];
const SECTIONS: [&str; 4] = ["Hypotheses", "Method", "Exclusions", "Risks"];

fn in_spec(cause: impl Into<String>, verb: &str) -> Error {
    Error::refused(cause, format!("{verb} in {}", spec::FILE))
}

fn require_written(field: &str, text: &str) -> Result<()> {
    if is_unwritten(text) {
        Err(in_spec(format!("`{field}` is not written yet"), "write it"))
    } else {
        Ok(())
    }
}

/// A full stop ends a sentence only after a whole word in lower case, and before a capital: "U.S.",
/// "vs." and "approx. 3" do not.
pub(crate) fn is_one_sentence(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().collect();
    let breaks = |pair: &[&str]| {
        let whole_word = |word: &str| {
            word.chars().count() > 3 && word.chars().all(|c| c.is_lowercase() || c.is_numeric())
        };
        let stops = pair[0].ends_with('?') || pair[0].strip_suffix('.').is_some_and(whole_word);
        stops && pair[1].starts_with(|c: char| c.is_uppercase() || c == '¿')
    };
    !words.windows(2).any(breaks)
        && !text.trim().trim_end_matches(['？', '。']).contains(['？', '。'])
}

impl Judge<'_> {
    pub(crate) fn intake(&self) -> Result<String> {
        let spec = &self.plan()?.spec;
        require_written("question", &spec.question)?;
        require_written("decision", &spec.decision)?;
        if !is_one_sentence(&spec.question) {
            return Err(in_spec(
                "the question is more than one sentence",
                "keep one question, and move the rest to the prose",
            ));
        }
        Ok(format!(
            "one question, on which {} decision rests",
            if spec.informs_a_decision() { "a named" } else { "no" }
        ))
    }

    /// G1, but for the approval of definitions.
    pub(crate) fn written_plan(&self) -> Result<String> {
        let plan = self.plan()?;
        let spec = &plan.spec;
        require_written("prior_exposure", &spec.prior_exposure)?;
        if spec.variants.is_empty() {
            return Err(in_spec("no variant is planned", "list one under `variants`"));
        }
        plan.custodian()?;
        for alias in &spec.sources {
            let source = plan
                .config
                .source(alias)
                .map_err(|error| Error { kind: dda_core::ErrorKind::Refused, ..error })?;
            if source.paths.iter().any(|path| is_unwritten(path)) {
                return Err(Error::refused(
                    format!("the paths of `{alias}` are not written yet"),
                    format!("write them in {}", config::FILE),
                ));
            }
        }
        self.require_prose()?;
        require_no_way_round_pseudonyms(plan, self.workdir)?;
        let scanner = Scanner::of(&plan.config);
        scanner.require_none(spec::FILE, plan.spec_text.bytes())?;
        scanner.require_none(config::FILE, plan.config_text.bytes())?;
        exposure::followed(self.workdir, self.state, plan)?;
        for (name, text) in definitions::of(self.workdir, spec)? {
            self.require_new_version(&name, &text)?;
        }
        let counts = [
            (spec.sources.len(), "source"),
            (Summary::of(spec).variants.len(), "planned variant"),
            (spec.metrics.len(), "defined metric"),
        ];
        Ok(counts.map(|(number, noun)| count(number, noun)).join(", "))
    }

    fn require_prose(&self) -> Result<()> {
        let spec = &self.plan()?.spec;
        if spec.plain_prose().lines().any(|line| {
            !line.trim().is_empty() && is_unwritten(line.trim_start_matches([' ', '-', '*']))
        }) {
            return Err(in_spec("a TODO is left in the prose", "write that part, or remove it"));
        }
        let rung = spec.rung.unwrap_or(Rung::Glance);
        if rung == Rung::Quick
            && spec
                .plain_prose()
                .lines()
                .all(|line| line.trim().is_empty() || line.starts_with('#'))
        {
            return Err(in_spec(
                "`rung: quick` needs some prose, and there is none",
                "say how you will answer the question",
            ));
        }
        if let Some(section) =
            SECTIONS.iter().find(|section| rung >= Rung::Full && !spec.has_section(section))
        {
            return Err(in_spec(
                format!("the spec's `rung` needs a section on {section}"),
                &format!("write one under `## {section}`"),
            ));
        }
        if rung == Rung::Study && spec.follows.is_none() {
            return Err(in_spec(
                "a milestone of a study names the one that it follows",
                "set `follows` to its folder, or to none for the first,",
            ));
        }
        Ok(())
    }

    /// One version has one text, or two reports could mean different things by it.
    fn require_new_version(&self, name: &str, text: &dda_core::Hashed) -> Result<()> {
        let subject = Subject::named(Kind::Definition, name, text.digest());
        let locked =
            self.state.locks.iter().filter_map(|lock| lock.event.definitions.get(name).copied());
        let version = Definition::parse(name, text)?.version;
        for earlier in
            locked.chain(self.ledger.latest(&subject).map(|(_, approved)| approved.digest))
        {
            if earlier != text.digest()
                && Definition::parse(name, &self.workdir.object(earlier)?)?.version == version
            {
                return Err(Error::refused(
                    format!(
                        "the definition of `{name}` has changed, and is still version {version}"
                    ),
                    "raise its `version`, or undo the change",
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn defined(&self) -> Result<String> {
        let (reason, spec) = (self.written_plan()?, &self.plan()?.spec);
        if spec.tier > Tier::Explore {
            for (subject, _) in self.subjects(Kind::Definition, None)? {
                self.require_approval(&subject)?;
            }
        }
        Ok(reason)
    }

    /// The lowest tier that the typed fields allow, if the spec's is not below it.
    pub(crate) fn lowest_tier(&self) -> Result<Tier> {
        let plan = self.plan()?;
        let spec = &plan.spec;
        let decides = |topic: &&String| {
            TOPICS_THAT_DECIDE.iter().any(|known| topic.trim().eq_ignore_ascii_case(known))
        };
        let mut minimums = vec![(Tier::Explore, String::new())];
        for (alias, source) in plan.sources() {
            minimums.extend(source.min_tier.map(|tier| (tier, format!("`min_tier` of `{alias}`"))));
            minimums.extend(
                (!source.pii_columns.is_empty())
                    .then(|| (Tier::Decide, format!("`pii_columns` in `{alias}`"))),
            );
        }
        minimums.extend(
            spec.topics
                .iter()
                .find(decides)
                .map(|topic| (Tier::Decide, format!("the topic {topic}"))),
        );
        minimums.extend(
            spec.informs_a_decision()
                .then(|| (Tier::Decide, "a `decision` other than none".into())),
        );
        minimums.extend(
            (spec.audience == Audience::External)
                .then(|| (Tier::Publish, "`audience: external`".into())),
        );
        let (lowest, reason) = minimums
            .into_iter()
            .max_by_key(|(tier, _)| *tier)
            .unwrap_or((Tier::Explore, String::new()));
        if spec.tier < lowest {
            return Err(in_spec(
                format!("{reason} puts this analysis at {lowest}, and its tier is {}", spec.tier),
                &format!("set `tier: {lowest}`"),
            ));
        }
        Ok(lowest)
    }

    /// The higher of the spec's tier and the lock's: what an approval has to be good enough for.
    pub(crate) fn strictest_tier(&self) -> Result<Tier> {
        Ok(self
            .plan()?
            .spec
            .tier
            .max(self.state.lock().map_or(Tier::Explore, |lock| lock.event.summary.tier)))
    }

    pub(crate) fn tiered(&self) -> Result<String> {
        let (lowest, tier, was) =
            (self.lowest_tier()?, self.plan()?.spec.tier, self.ledger.tier_so_far());
        let reason = format!("{tier}, and the lowest allowed is {lowest}");
        if tier.max(was) == Tier::Explore {
            return Ok(reason);
        }
        let approval = self.require_approval(&Subject::tier(tier))?;
        Ok(format!("{reason}; {}", approval.by()))
    }

    pub(crate) fn torn_down(&self) -> Result<String> {
        let plan = self.plan()?;
        if plan.spec.tier == Tier::Explore {
            return self.reviewed(Stage::Teardown);
        }
        self.reviewers_are_listed()?;
        self.require_approved_config()?;
        let reviewed = self.reviewed(Stage::Teardown)?;
        let approval = self.require_approval(&Subject::of(Kind::Spec, plan.spec_text.digest()))?;
        Ok(format!("{reviewed}; the spec is {}", approval.by()))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn abbreviations_end_no_sentence() {
        for one in [
            "Did U.S. Sales beat those of St. Louis, i.e. Region 3?",
            "Is A vs. B up by approx. 3.5%?",
            "销量上升了吗？",
            "Was \"Why not?\" read more?",
        ] {
            assert!(super::is_one_sentence(one), "{one}");
        }
        for two in
            ["Did it rise? If so, why?", "Sales fell in 2024. Why?", "销量上升了吗？为什么？"]
        {
            assert!(!super::is_one_sentence(two), "{two}");
        }
    }
}
