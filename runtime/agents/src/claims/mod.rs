//! Holding what an agent says at the end of a turn against what was observed.

mod numbers;
mod words;

use dda_core::text::{count, inert};
use dda_core::{Digest, Result};
use dda_evidence::Workdir;
use dda_record::guard::Guard;
use dda_workflow::guard::switches;
use dda_workflow::guard::watch::Watched;

use crate::MARK;
use crate::event::Answer;
use crate::observed::{Claim, Observed, Standing};
use crate::sessions::{Binding, Sessions};

const MAX_SENTENCE_CHARACTERS: usize = 200;
const MAX_CLAIMS: usize = 200;
const CLAIMS_IN_A_NOTICE: usize = 8;

/// The prose of a message, a sentence at a time: no code blocks, quotations or addresses.
fn sentences(message: &str) -> Vec<String> {
    let (mut sentences, mut in_code) = (Vec::new(), false);
    for line in message.lines().map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        if in_code || is_fence || line.starts_with('>') || line.contains(MARK) {
            continue;
        }
        // A code span is a command or a name, unless it is only a number.
        let is_prose =
            |(index, part): &(usize, &str)| index % 2 == 0 || !part.contains(char::is_alphabetic);
        let parts =
            line.split('`').enumerate().map(|part| if is_prose(&part) { part.1 } else { "…" });
        let line = parts.collect::<String>().replace(['*', '\u{a0}', '\u{202f}'], " ");
        let mut sentence = String::new();
        for word in
            line.split_inclusive([' ', '。', '！', '？', '；']).filter(|word| !word.contains("://"))
        {
            sentence += word;
            if word.trim_end().ends_with(['.', '!', '?', ';', '。', '！', '？', '；']) {
                sentences.push(std::mem::take(&mut sentence));
            }
        }
        sentences.push(sentence);
    }
    sentences.retain(|sentence| {
        !sentence.trim().is_empty() && !sentence.trim_end().ends_with(['?', '？'])
    });
    sentences
}

fn claims_in(
    message: &str,
    standing: &Standing,
    (workdir, watched): (&Workdir, &Watched),
) -> Result<Vec<Claim>> {
    let (sentences, settings) = (sentences(message), &watched.settings);
    let has_digits = sentences.iter().any(|sentence| sentence.contains(char::is_numeric));
    let known = numbers::Known::of(if has_digits {
        dda_workflow::guard::numbers::recorded_numbers(workdir)?
    } else {
        Default::default()
    });
    let mut claims = Vec::new();
    for sentence in sentences.iter().map(|sentence| sentence.trim()) {
        let words = words::claimed(sentence, settings)
            .map(|word| (word, standing.evidence(settings.claim_turns.get())));
        for (said, evidence) in words.into_iter().chain(known.check(sentence)) {
            claims.push(Claim {
                said,
                sentence: sentence.chars().take(MAX_SENTENCE_CHARACTERS).collect(),
                supported: evidence.is_ok(),
                evidence: evidence.unwrap_or_else(|lacking| lacking),
            });
        }
    }
    claims.sort_by_key(|claim| claim.supported);
    claims.truncate(MAX_CLAIMS);
    Ok(claims)
}

fn notice(unsupported: &[&Claim]) -> String {
    let mut lines = vec![format!("{MARK} Your last message claims what was not observed:")];
    let listed = unsupported.iter().take(CLAIMS_IN_A_NOTICE);
    lines.extend(listed.map(|claim| inert(&format!("- \"{}\": {}", claim.said, claim.evidence))));
    lines.extend(
        (unsupported.len() > CLAIMS_IN_A_NOTICE)
            .then(|| format!("- and {} more", unsupported.len() - CLAIMS_IN_A_NOTICE)),
    );
    lines.push("Give the evidence (run `dda verify` by itself; quote figures as `dda show` prints them), or retract the claim.".into());
    lines.join("\n")
}

/// An agent gets one notice a turn at most, so that nothing can loop.
pub fn end_turn(
    sessions: &Sessions,
    binding: &Binding,
    (workdir, watched): (&Workdir, &Watched),
    message: &str,
    (can_go_on, again): (bool, bool),
) -> Result<Answer> {
    let standing = Standing::of(sessions.log(&binding.session, &binding.analysis)?);
    let digest = Digest::of(message.as_bytes());
    // Some hosts tell of one end twice.
    if standing.ended_with == Some(digest) && !can_go_on {
        return Ok(Answer::default());
    }
    let is_on = !watched.switches.off.contains(&Guard::Claims);
    let claims =
        if is_on { claims_in(message, &standing, (workdir, watched))? } else { Vec::new() };
    let unsupported: Vec<_> = claims.iter().filter(|claim| !claim.supported).collect();
    let mut to_notice = !unsupported.is_empty() && !again && !standing.noticed_this_turn;
    if to_notice && watched.switches.allowed.contains(&Guard::Claims) {
        to_notice = !switches::use_allowances(workdir, &[(Guard::Claims, &unsupported[0].said)])?;
    }
    let notice = to_notice.then(|| notice(&unsupported));
    let goes_on = to_notice && can_go_on;

    let mut said = Vec::new();
    if !standing.written_this_turn.is_empty() && !goes_on {
        let evidence =
            standing.evidence(watched.settings.claim_turns.get()).unwrap_or_else(|lacking| lacking);
        said.push(format!("this turn {}; {evidence}", standing.writes_in_words()));
    }
    if let Some(first) = unsupported.first() {
        let asked =
            if goes_on { "the agent is asked to back or retract" } else { "no evidence for" };
        said.push(format!(
            "{asked} {}, such as \"{}\"; `dda audit` has more",
            count(unsupported.len(), "claim"),
            first.said
        ));
    }
    let line = (!said.is_empty()).then(|| inert(&format!("dda observed: {}.", said.join("; "))));

    let mut observed: Vec<_> = claims.iter().cloned().map(Observed::Claim).collect();
    observed.extend(notice.clone().map(|text| Observed::Notice { text, held: !goes_on }));
    observed.extend((!goes_on).then_some(Observed::End { message: digest }));
    sessions.observe(binding, observed)?;
    Ok(Answer { stop: notice.filter(|_| goes_on), context: None, line })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_prose_is_read() {
        let message = "It is **3.5%**. Is it done? Run `dda verify`; see https://example.org/1.5 or `0.25`\n```\ndone 1.5\n```\n> verified\n已完成。对吗？";
        let sentences: Vec<_> = super::sentences(message)
            .iter()
            .map(|one| one.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        assert_eq!(sentences, ["It is 3.5% .", "Run …;", "see or 0.25", "已完成。"]);
    }
}
