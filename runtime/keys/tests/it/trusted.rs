use dda_keys::{parse_trusted, sign};
use jiff::{Timestamp, ToSpan};

use crate::account::{isolated, new_key, openssh_accepts};
use crate::assert_fails;
use crate::fido::Token;

#[test]
fn options_mean_what_they_mean_to_ssh_keygen() {
    // Ten hours ahead of UTC.
    isolated(&[("TZ", "XXX-10")], || {
        let (file, key) = new_key("id", "ed25519", "");
        let signature = sign(&file, b"x").unwrap();
        let soon = (Timestamp::now() + 5.hours()).strftime("%Y%m%d%H%M");
        for (options, counts) in [
            ("", true),
            (r#"namespaces="dda""#, true),
            (r#"NAMESPACES="git,dda""#, true),
            (r#"namespaces="a b,d?*""#, true),
            (r#"namespaces="*,!git""#, true),
            (r#"namespaces="git""#, false),
            (r#"namespaces="dd,ddaa,DDA""#, false),
            (r#"namespaces="*,!*a""#, false),
            (r#"namespaces="""#, false),
            ("cert-authority", false),
            (r#"namespaces="dda",Cert-Authority"#, false),
            (r#"valid-after="20000101",valid-before="99991231235959Z""#, true),
            (r#"valid-before="20000101Z""#, false),
            (&format!(r#"valid-after="{soon}""#), true),
            (&format!(r#"valid-after="{soon}Z""#), false),
        ] {
            let line = format!("lead,*@example.com {options} {key} a comment");
            assert_eq!(parse_trusted(&line).unwrap().contains(&key), counts, "{line}");
            assert_eq!(openssh_accepts(&line, &signature, b"x"), counts, "{line}");
        }
    });
}

#[test]
fn every_form_of_line_is_read() {
    let key = Token::ed25519().public_key();
    for before in ["", "sk-team@example.com", r#""A B""#, r#"no-pty,command="x \" AAAA y""#] {
        let text = format!("\u{feff}# ours\r\n\r\n  {before}\t{key} Ann's \"key\r\n{key}\n");
        assert_eq!(parse_trusted(&text).unwrap(), std::slice::from_ref(&key), "{before}");
    }
    for before in ["cert-authority", r#"no-pty,expiry-time="20000101""#, "#"] {
        assert_eq!(parse_trusted(&format!("{before} {key}")).unwrap(), [], "{before}");
    }
}

#[test]
fn an_error_names_its_line() {
    let key = Token::ed25519().public_key();
    for (line, cause) in [
        ("lead".to_owned(), "line 3: this is not an SSH public key"),
        ("lead ssh-ed25519 AAAA".to_owned(), "line 3: this is not an SSH public key"),
        (format!(r#"lead namespaces="git {key}"#), "line 3: this is not an SSH public key"),
        (format!(r#"lead namespace="git" {key}"#), "line 3: an option is unknown"),
        (format!("@revoked * {key}"), "line 3: an option is unknown"),
        (format!(r#"lead valid-before="2030" {key}"#), "line 3: an option's time"),
    ] {
        assert_fails(parse_trusted(&format!("{key}\n\n{line}\n")), cause);
    }
}
