//! Text that must never be committed. Only well-known forms, and the config's own keys, are found.

use dda_core::{Error, Language, Result};
use dda_record::code::Variant;
use dda_record::config::Config;

/// Each issuer's prefix, and how many characters follow it at least.
const TOKENS: [(&str, usize, &str); 11] = [
    ("sk-", 32, "an API key"),
    ("sk_live_", 20, "a Stripe key"),
    ("AIza", 35, "a Google API key"),
    ("AKIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("github_pat_", 40, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("hf_", 34, "a Hugging Face token"),
    ("xoxb-", 24, "a Slack token"),
    ("xoxp-", 24, "a Slack token"),
];
/// A shorter value could be an ordinary word.
const MIN_KNOWN_BYTES: usize = 12;

#[derive(Default)]
pub struct Scanner {
    /// Each secret, and what it is.
    known: Vec<(String, String)>,
}

impl Scanner {
    /// Also knows the values of the variables that `config` names.
    pub fn of(config: &Config) -> Self {
        let keys = config.reviewers.iter().filter_map(|reviewer| reviewer.api_key_env.as_deref());
        let mut scanner = Self::default();
        let addresses = config.data_roots.values().filter_map(|source| source.url_env.as_deref());
        for name in keys.chain(addresses).chain([config.telegram.variable(), "PGPASSWORD"]) {
            scanner.know(&std::env::var(name).unwrap_or_default(), &format!("the value of {name}"));
        }
        scanner
    }

    pub fn know(&mut self, secret: &str, what: &str) {
        if secret.trim().len() >= MIN_KNOWN_BYTES {
            self.known.push((secret.trim().into(), what.into()));
        }
    }

    /// `file` names the bytes in the error, which never quotes them.
    pub fn require_none(&self, file: &str, bytes: &[u8]) -> Result<()> {
        for (line, number) in String::from_utf8_lossy(bytes).lines().zip(1_u64..) {
            let known = self.known.iter().find(|(secret, _)| line.contains(secret));
            if let Some(what) = known.map(|(_, what)| what.as_str()).or_else(|| by_its_form(line)) {
                return Err(Error::refused(
                    format!(
                        "line {number} of {file} holds what looks like {what}, and dda commits no secret"
                    ),
                    "take it out, and revoke it if it was ever shared",
                ));
            }
        }
        Ok(())
    }
}

fn by_its_form(line: &str) -> Option<&'static str> {
    if line.contains("-----BEGIN") && line.contains("PRIVATE KEY") {
        return Some("a private key");
    }
    let has_password = |address: &str| {
        let account =
            address.split([' ', '/', '"', '\'']).next().and_then(|it| it.rsplit_once('@'));
        // A template has capitals or brackets there.
        let password = account.and_then(|(account, _)| account.split_once(':')).map(|it| it.1);
        password
            .is_some_and(|it| it.contains(char::is_lowercase) && !it.contains(['{', '$', '<', '%']))
    };
    if ["postgres://", "postgresql://"].iter().any(|it| line.split(it).skip(1).any(has_password)) {
        return Some("a database's password");
    }
    let in_token = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    // A long name in lower case, such as a slug, is no token.
    let is_random =
        |rest: &str| rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    let token = line.split(|c| !in_token(c)).find_map(|word| {
        TOKENS.iter().find(|(prefix, length, _)| {
            word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= *length && is_random(rest))
        })
    });
    token.map(|(.., what)| *what)
}

/// Frozen code can never be taken back, so this comes before the freeze.
pub fn require_none_in_code(variant: &Variant) -> Result<()> {
    let freeze = variant.freeze("");
    let mut texts =
        variant.source.files.iter().filter(|_| variant.source.language != Language::Wasm);
    texts.try_for_each(|(name, file)| {
        Scanner::default().require_none(&freeze.path_of(name), file.bytes())
    })
}

#[cfg(test)]
mod tests {
    use super::by_its_form;

    #[test]
    fn tokens_are_told_from_words() {
        let tail = "A1b2".repeat(10);
        for prefix in ["KEY=sk-", "\"sk-ant-api03-", "ghp_", "x: AKIA"] {
            assert!(by_its_form(&format!("{prefix}{tail}")).is_some(), "{prefix}");
        }
        for plain in [
            format!("risk-{tail}"),
            "sk-learn-is-not-a-key-however-long-the-slug-may-be".into(),
            "key: sk-ssh-ed25519@openssh.com AAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29t".into(),
            "-----BEGIN SSH SIGNATURE-----".into(),
        ] {
            assert_eq!(by_its_form(&plain), None, "{plain}");
        }
    }
}
