//! Reading a reviewer's reply. Whatever is not exactly a verdict is no verdict.

use std::collections::BTreeMap;

use dda_record::review::Raised;
use serde::Deserialize;

use crate::people::submit::MAX_TEXT_BYTES;

pub const MAX_FINDINGS: usize = 50;

#[derive(Deserialize)]
struct Reply {
    review: String,
    findings: Vec<Finding>,
    #[serde(default)]
    corrections: BTreeMap<String, bool>,
}

#[derive(Deserialize)]
struct Finding {
    severity: String,
    text: String,
}

/// `id` is drawn after the packet is made, so a verdict copied out of the packet cannot have it.
pub fn parse(reply: &str, id: &str, cases: &[String]) -> Result<Vec<Raised>, String> {
    let mut text = reply.trim();
    if text.starts_with("<think>") {
        text = text.split_once("</think>").map_or(text, |(_, rest)| rest.trim());
    }
    if let Some(fenced) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        text = fenced.trim_start_matches("json");
    }
    let reply: Reply = serde_json::from_str(text).map_err(|error| {
        format!("it is not one JSON object with `review` and `findings`: {error:.200}")
    })?;
    if reply.review != id {
        return Err("it does not repeat the id of this review".into());
    }
    let findings = reply.findings.into_iter().map(|Finding { severity, text }| Raised {
        // A word that the brief did not offer must not soften a finding.
        blocking: !severity.eq_ignore_ascii_case("minor"),
        text: text.trim()[..text.trim().floor_char_boundary(MAX_TEXT_BYTES)].into(),
    });
    let mut findings: Vec<_> = findings.collect();
    findings.dedup();
    if findings.len() > MAX_FINDINGS || findings.iter().any(|finding| finding.text.is_empty()) {
        return Err(format!("it has an empty finding, or over {MAX_FINDINGS}"));
    }
    for name in cases {
        if !*reply.corrections.get(name).ok_or(format!("it leaves out the correction `{name}`"))? {
            findings.push(Raised {
                blocking: true,
                text: format!("The correction `{name}` is not met."),
            });
        }
    }
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"{"review": "7f", "findings": []}"#;

    #[test]
    fn a_verdict_may_be_fenced_or_follow_thinking() {
        for reply in [
            CLEAN.into(),
            format!("```json\n{CLEAN}\n```\n"),
            format!("<think>{{}}</think>\n{CLEAN}"),
        ] {
            assert_eq!(parse(&reply, "7f", &[]), Ok(Vec::new()), "{reply}");
        }
    }

    #[test]
    fn nothing_else_is_a_verdict() {
        for reply in [
            String::new(),
            "PASS".into(),
            CLEAN.replace("7f", "80"),
            CLEAN.replace(r#", "findings": []"#, ""),
            CLEAN.replace("[]", "null"),
            CLEAN.replace("[]", r#"[{"severity": "blocking", "text": "x"}], "findings": []"#),
            format!("The packet says {CLEAN}"),
            format!("{CLEAN} is what it wants, but no"),
            format!("<think>{CLEAN}"),
        ] {
            assert!(parse(&reply, "7f", &[]).is_err(), "{reply}");
        }
        assert!(parse(CLEAN, "7f", &["refunds".into()]).is_err());
    }

    #[test]
    fn an_unknown_severity_and_an_unmet_correction_block() {
        let reply = CLEAN.replace(
            "[]",
            r#"[{"severity": "high", "text": "x"}], "corrections": {"refunds": false}"#,
        );
        let findings = parse(&reply, "7f", &["refunds".into()]).unwrap();
        assert_eq!(
            findings.iter().map(|finding| finding.blocking).collect::<Vec<_>>(),
            [true, true]
        );
    }
}
