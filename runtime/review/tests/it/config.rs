use std::path::Path;

use dda_core::Digest;
use dda_record::reviewer::FaultKind;
use dda_record::reviewer::Reviewer;

use crate::harness::{ask, reviewer, with_env};

const LOCAL: &str = "api: openai, model: m, base_url: 'http://127.0.0.1:11434/v1'";

#[test]
fn each_kind_has_a_label() {
    for (yaml, label) in [
        (&*format!("{{{LOCAL}, name: other}}"), "m at 127.0.0.1:11434"),
        ("{api: openai, model: m, base_url: 'http://[::1]:80', api_key_env: K}", "m at [::1]"),
        ("{api: openai, model: m, base_url: 'http://box.invalid'}", "m at box.invalid"),
        ("{api: anthropic, model: m, api_key_env: ANTHROPIC_API_KEY}", "m at api.anthropic.com"),
        ("{api: command, command: ./review.sh}", "command ./review.sh"),
        ("{api: command, command: [ask, -n, 3, no, 'a b']}", "command ask -n 3 no 'a b'"),
        ("{api: person, name: Ada, key: ssh-ed25519 AAAA}", "Ada"),
    ] {
        assert_eq!(reviewer(yaml).check(), Ok(()), "{yaml}");
        assert_eq!(reviewer(yaml).label(), label);
    }
}

#[test]
fn a_string_is_a_shell_command() {
    assert_eq!(reviewer("{api: command, command: a | b}").command, ["sh", "-c", "a | b"]);
}

#[test]
fn an_unknown_field_is_named() {
    let error = serde_saphyr::from_str::<Reviewer>("{api: openai, modle: m}").unwrap_err();
    assert!(error.to_string().contains("unknown field `modle`"), "{error}");
}

#[test]
fn a_wrong_entry_is_refused_without_quoting_a_secret() {
    let at = |url: &str| format!("api: openai, model: m, api_key_env: K, base_url: '{url}'");
    for (fields, cause) in [
        ("api: openai, model: m", "needs `base_url`"),
        ("api: anthropic, api_key_env: K", "needs `model`"),
        ("api: anthropic, model: m", "needs `api_key_env`"),
        ("api: command, command: []", "needs `command`"),
        ("api: command, command: ' '", "`command` is empty"),
        ("api: command, command: x, model: m", "takes no `model`"),
        ("api: command, command: x, seconds: 0", "`seconds` is not between"),
        ("api: person", "needs `name`"),
        ("api: person, name: a, key: BEGIN PRIVATE KEY hunter2", "private key"),
        (&format!("{LOCAL}, max_tokens: 0"), "`max_tokens` is 0"),
        (&format!("{LOCAL}, key: hunter2"), "takes no `key`"),
        (&format!("{LOCAL}, api_key_env: sk-hunter2"), "does not look like the name"),
        (&format!("{LOCAL}, api_key_env: gsk_hunter2hunter2hunter2"), "does not look like"),
        (&format!("{LOCAL}, api_key_env: AIzahunter2_xYz0123_456"), "does not look like"),
        (&at("https://me:hunter2@a.invalid"), "user name or password"),
        (&at("https://a.invalid/?key=hunter2"), "a part after"),
        (&at("a.invalid/hunter2"), "not an http or https URL"),
        (&at("https://a.invalid:hunter2"), "not an http or https URL"),
        (&at("http://a.invalid"), "unencrypted"),
        (&at("http://127.0.0.1.a.invalid"), "unencrypted"),
    ] {
        let reviewer = reviewer(&format!("{{{fields}}}"));
        let error = reviewer.check().unwrap_err();
        assert!(error.cause.contains(cause), "{fields}: {error}");
        assert!(!format!("{error:?} {}", reviewer.label()).contains("hunter2"), "{fields}");
    }
}

#[test]
fn identity_follows_its_formula() {
    let derive = |parts: &[&str]| {
        Digest::derive("dda reviewer", &parts.iter().map(|p| p.as_bytes()).collect::<Vec<_>>())
    };
    let anthropic = ["anthropic", "https://api.anthropic.com", "m", ""];
    for (yaml, parts) in [
        (
            "{api: openai, model: m, base_url: 'HTTPS://A.invalid:443/V1/', name: n, seconds: 5}",
            &["openai", "https://a.invalid/V1", "m", ""][..],
        ),
        ("{api: anthropic, model: m, api_key_env: K, max_tokens: 9}", &anthropic),
        ("{api: anthropic, model: m, base_url: 'https://api.anthropic.com/v1/'}", &anthropic),
        ("{api: command, command: x, name: n}", &["command", "", "", "", "sh", "-c", "x"]),
        ("{api: person, name: Ada, key: k}", &["person", "", "", "Ada"]),
    ] {
        assert_eq!(reviewer(yaml).identity(), derive(parts), "{yaml}");
    }
}

#[test]
fn a_reviewer_is_ready_once_its_key_is_set() {
    with_env(&[("GOOD", "sk-hunter2\n"), ("BLANK", " "), ("TORN", "sk-hunter2\nx")], || {
        let ready = |name: &str| {
            dda_review::require_ready(
                &reviewer(&format!("{{{LOCAL}, api_key_env: {name}}}")),
                Path::new("."),
            )
        };
        assert_eq!(ready("GOOD"), Ok(()));
        assert_eq!(ready("BLANK").unwrap_err().cause, "the environment variable BLANK is not set");
        assert!(ready("NEVER_SET").unwrap_err().remedy.contains("export NEVER_SET"));
        assert!(!format!("{:?}", ready("TORN").unwrap_err()).contains("hunter2"));
    });
}

#[test]
fn a_person_cannot_be_called() {
    let fault = ask(&reviewer("{api: person, name: Ada}")).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Refused);
    assert!(!fault.kind.is_transient());
}
