use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use dda_keys::{find_key_file, generate, parse_trusted, public_key};
use dda_signing::ssh::PublicKey;

use crate::account::{ASKPASS, KINDS, isolated, new_key, shell, try_shell, will_type};
use crate::assert_fails;

#[test]
fn every_kind_reads_as_ssh_keygen_reads_it() {
    isolated(&[], || {
        for kind in KINDS {
            for passphrase in ["", "secret"] {
                let (file, key) = new_key(&format!("{kind}{passphrase}"), kind, passphrase);
                let public = file.with_extension("pub");
                let listed = shell(&format!("ssh-keygen -l -f '{}'", public.display()));
                assert_eq!(listed.split(' ').nth(1).unwrap(), key.fingerprint());
                assert_eq!(fs::read_to_string(&public).unwrap(), format!("{key} a b\n"));
                assert_eq!(public_key(&public).unwrap(), key);
                fs::remove_file(public).unwrap();
                assert_eq!(public_key(&file).unwrap(), key);
                let pasted = format!(" {}\tother\r\n", key.to_string().replace(' ', "  "));
                assert_eq!(PublicKey::parse(&pasted).unwrap(), key);
            }
        }
    });
}

#[test]
fn a_pasted_private_key_is_never_echoed() {
    isolated(&[], || {
        let text = fs::read_to_string(new_key("id", "ed25519", "").0).unwrap();
        let body: Vec<_> = text.lines().filter(|line| !line.starts_with('-')).collect();
        for pasted in [text.clone(), text.replace('\n', " "), body.concat()] {
            for error in
                [PublicKey::parse(&pasted).unwrap_err(), parse_trusted(&pasted).unwrap_err()]
            {
                assert!(error.cause.contains("this is a private key"), "{error:?}");
                assert!(body.iter().all(|line| !format!("{error:?}").contains(line)));
            }
        }
    });
}

#[test]
fn what_is_no_usable_key_is_refused() {
    isolated(&[], || {
        let (_, key) = new_key("id", "ed25519", "");
        let line = key.to_string();
        for bad in ["", "ssh-ed25519", &line[..line.len() - 4], &line.replace("ed25519", "rsa")] {
            assert_fails(PublicKey::parse(bad), "not an SSH public key");
        }
        assert_fails(PublicKey::parse(&format!("{key}\n{key}")), "one line");
        assert_fails(public_key(Path::new("absent")), "cannot read absent");

        shell("ssh-keygen -q -t rsa -b 1024 -N '' -f weak; ssh-keygen -q -s weak -I x .ssh/id.pub");
        assert_fails(public_key(Path::new("weak")), "weak: an RSA key of 1024 bits");
        assert_fails(public_key(Path::new(".ssh/id-cert.pub")), "certificate");
    });
}

#[test]
fn an_older_private_key_is_known_by_its_pub() {
    isolated(&[], || {
        let (file, key) = new_key("id", "ecdsa -m PEM", "");
        assert_eq!(public_key(&file).unwrap(), key);
        fs::remove_file(".ssh/id.pub").unwrap();
        let remedy = public_key(&file).unwrap_err().remedy;
        shell(remedy.split('`').nth(1).unwrap());
        assert_eq!(public_key(&file).unwrap(), key);
    });
}

#[test]
fn the_private_file_is_found_before_the_public_one() {
    isolated(&[], || {
        new_key("another", "ed25519", "");
        let (_, key) = new_key("id", "ed25519", "secret");
        shell(
            "mv .ssh/id .ssh/z; mkfifo .ssh/pipe; mkdir .ssh/folder; echo 'Host *' > .ssh/config",
        );
        let found = || find_key_file(Path::new(""), &key);
        assert_eq!(found().unwrap(), Path::new(".ssh/z"));
        fs::remove_file(".ssh/z").unwrap();
        assert_eq!(found().unwrap(), Path::new(".ssh/id.pub"));
        fs::remove_file(".ssh/id.pub").unwrap();
        assert_eq!(found(), None);
        assert_eq!(find_key_file(Path::new("nowhere"), &key), None);
    });
}

#[test]
fn a_new_key_has_the_passphrase_that_was_typed() {
    isolated(ASKPASS, || {
        will_type("open sesame");
        let key = generate(Path::new("new/id"), "the\nlead").unwrap();
        assert!(key.to_string().starts_with("ssh-ed25519 "));
        assert_eq!(shell("ssh-keygen -y -P 'open sesame' -f new/id"), format!("{key} the lead\n"));
        assert!(!try_shell("ssh-keygen -y -P '' -f new/id").status.success());
        assert_eq!(fs::metadata("new").unwrap().permissions().mode() & 0o777, 0o700);
    });
}

#[test]
fn a_new_key_overwrites_nothing() {
    isolated(ASKPASS, || {
        will_type("open sesame");
        fs::write("a", "mine").unwrap();
        fs::write("b.key.pub", "mine").unwrap();
        symlink("elsewhere", "c").unwrap();
        for path in ["a", "b.key", "c"] {
            assert_fails(generate(Path::new(path), ""), "already exists");
        }
        assert_eq!(shell("cat a b.key.pub"), "minemine");
    });
}

#[test]
fn no_key_is_made_when_nobody_can_be_asked() {
    isolated(&[], || {
        assert_fails(generate(Path::new("id"), ""), "no terminal");
        assert!(!Path::new("id").exists());
    });
}
