use std::fs;

use dda_core::Digest;
use dda_keys::Query;
use dda_signing::timestamp::check;
use der::asn1::AnyRef;
use der::{Encode, Tag};
use jiff::Timestamp;
use tempfile::TempDir;

use crate::authority::{Authority, P256, P384, PLAIN, RSA, Setup};
use crate::{assert_fails, flips};

fn head() -> Digest {
    Digest::of(b"the journal's head")
}

/// One query, and an authority's reply to it.
struct Exchange {
    folder: TempDir,
    authority: Authority,
    query: Query,
    reply: Vec<u8>,
}

impl Exchange {
    fn new(setup: Setup) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let authority = Authority::with(folder.path(), setup);
        let query = Query::new(head()).unwrap();
        let reply = authority.reply(query.der());
        fs::write(folder.path().join("reply"), &reply).unwrap();
        Self { folder, authority, query, reply }
    }

    fn openssl_text(&self, arguments: &str) -> String {
        String::from_utf8(self.authority.openssl(arguments)).unwrap()
    }

    /// The reply's `TSTInfo`.
    fn content(&self) -> Vec<u8> {
        self.authority.openssl("ts -reply -in reply -token_out -out token");
        self.authority.openssl("cms -verify -noverify -binary -inform DER -in token")
    }

    /// A reply by `openssl cms`, which signs what `openssl ts` cannot or will not.
    fn signed_by_cms(&self, content: &[u8], options: &str) -> Vec<u8> {
        fs::write(self.folder.path().join("content"), content).unwrap();
        let token = self.authority.openssl(&format!(
            "cms -sign -binary -nodetach -in content -econtent_type id-smime-ct-TSTInfo \
             -outform DER -signer tsa.pem -inkey tsa.key {options}"
        ));
        let granted = [0x30, 3, 2, 1, 0];
        AnyRef::new(Tag::Sequence, &[&granted, &token[..]].concat()).unwrap().to_der().unwrap()
    }
}

#[test]
fn openssl_reads_the_query_and_agrees_on_the_reply() {
    for key in [RSA, P256, P384] {
        for (hash, certificate_hash, precision) in
            [("sha256", "sha1", 0), ("sha384", "sha256", 3), ("sha512", "sha512", 6)]
        {
            let exchange = Exchange::new(Setup { key, hash, certificate_hash, precision, ..PLAIN });
            let stamp = exchange.query.accept(&exchange.reply).unwrap();
            assert_eq!(check(&exchange.reply, head()).unwrap(), stamp);

            let ca = exchange.authority.ca_file();
            for against in ["-queryfile query.tsq".to_owned(), format!("-digest {}", head())] {
                let ca = ca.file_name().unwrap().display();
                let said =
                    exchange.openssl_text(&format!("ts -verify -in reply -CAfile {ca} {against}"));
                assert_eq!(said, "Verification: OK\n");
            }
            assert_eq!(stamp.authority, "CN=Test Authority");
            let certificate = exchange.authority.openssl("x509 -in tsa.pem -outform DER");
            assert_eq!(stamp.certificate, Digest::of(&certificate));
            let time = stamp.time.parse::<Timestamp>().unwrap().strftime("%b %e %T%.f %Y GMT");
            let text = exchange.openssl_text("ts -reply -in reply -text");
            assert!(text.contains(&format!("Time stamp: {time}\n")), "{time} in {text}");
        }
    }
}

#[test]
fn a_reply_answers_one_query() {
    let Exchange { reply, authority, query, folder: _folder } = Exchange::new(PLAIN);
    assert_fails(Query::new(head()).unwrap().accept(&reply), "nonce");
    assert_fails(check(&reply, Digest::of(b"another")), "another digest");

    let bare = authority.openssl(&format!("ts -query -digest {} -no_nonce -cert", head()));
    let reply = authority.reply(&bare);
    assert_eq!(check(&reply, head()).unwrap().authority, "CN=Test Authority");
    assert_fails(query.accept(&reply), "nonce");
}

#[test]
fn what_is_no_stamp_says_why() {
    let Exchange { reply, authority, folder: _folder, .. } = Exchange::new(PLAIN);
    let declined = authority.reply(&authority.openssl("ts -query -data ca.pem -sha512"));
    let error = check(&declined, head()).unwrap_err();
    assert!(error.cause.ends_with("it does not accept SHA-256"), "{error:?}");
    assert_eq!(error.detail.unwrap(), "Message digest algorithm is not supported.");

    let bare = authority.reply(&authority.openssl(&format!("ts -query -digest {}", head())));
    assert_fails(check(&bare, head()), "does not enclose the certificate");
    for bad in
        [&b"<html>Not found</html>"[..], &[0x30, 5, 0x30, 3, 2, 1, 0], &[&reply, &[0][..]].concat()]
    {
        assert_fails(check(bad, head()), "not a well-formed");
    }
    for length in 0..reply.len() {
        assert_fails(check(&reply[..length], head()), "not a well-formed");
    }
}

#[test]
fn pss_and_a_signer_named_by_key_are_accepted() {
    let exchange = Exchange::new(Setup { key: RSA, ..PLAIN });
    let (stamp, content) = (check(&exchange.reply, head()).unwrap(), exchange.content());
    let accept = |options: &str| exchange.query.accept(&exchange.signed_by_cms(&content, options));
    let pss = "-cades -keyopt rsa_padding_mode:pss -keyopt rsa_pss_saltlen";
    for hash in ["sha256", "sha384", "sha512"] {
        assert_eq!(accept(&format!("{pss}:digest -md {hash}")).unwrap(), stamp);
    }
    assert_eq!(accept("-cades -keyid").unwrap(), stamp);
    assert_fails(accept(&format!("{pss}:20")), "unusual parameters");
    assert_fails(accept(""), "does not say which certificate");
}

#[test]
fn weak_and_unknown_algorithms_are_refused() {
    for (setup, cause) in [
        (Setup { hash: "sha1", ..PLAIN }, "a hash other than"),
        (Setup { key: "rsa:1024", ..PLAIN }, "under 2048 bits"),
        (Setup { key: "ec -pkeyopt ec_paramgen_curve:P-521", ..PLAIN }, "a curve other than"),
    ] {
        assert_fails(check(&Exchange::new(setup).reply, head()), cause);
    }
}

#[test]
fn the_certificate_must_be_for_timestamping() {
    let exchange = Exchange::new(PLAIN);
    let content = exchange.content();
    for extensions in [
        "",
        "extendedKeyUsage = timeStamping",
        "extendedKeyUsage = critical, serverAuth",
        "extendedKeyUsage = critical, timeStamping, serverAuth",
        "extendedKeyUsage = critical, timeStamping\nkeyUsage = keyAgreement",
    ] {
        Authority::with(exchange.folder.path(), Setup { extensions, ..PLAIN });
        let reply = exchange.signed_by_cms(&content, "-cades");
        assert_fails(check(&reply, head()), "not one for timestamping");
    }
}

#[test]
fn the_certificate_must_be_valid_at_the_stamped_time() {
    let exchange = Exchange::new(PLAIN);
    let mut content = exchange.content();
    let time = content.windows(4).position(|bytes| bytes == b"\x18\x0f20").unwrap() + 2;
    for date in [b"19600101", b"20010101", b"29990101"] {
        content[time..time + 8].copy_from_slice(date);
        assert_fails(check(&exchange.signed_by_cms(&content, "-cades"), head()), "is valid from");
    }
}

/// Some bits are signed by nobody, such as those of the root's certificate.
fn no_flipped_bit_changes_the_stamp(setup: Setup) {
    let exchange = Exchange::new(setup);
    let stamp = check(&exchange.reply, head()).unwrap();
    let certificate = exchange.authority.openssl("x509 -in tsa.pem -outform DER");
    let reply = &exchange.reply;
    let signature = reply[reply.len() - 64..].to_vec();
    let signed = [exchange.content(), certificate, signature].map(|part| {
        let start = reply.windows(part.len()).position(|bytes| bytes == part).unwrap();
        start..start + part.len()
    });
    for (bit, flipped) in flips(reply).enumerate() {
        if let Ok(found) = check(&flipped, head()) {
            assert_eq!(found, stamp, "bit {bit}");
            assert!(!signed.iter().any(|range| range.contains(&(bit / 8))), "bit {bit}");
        }
    }
}

#[test]
fn no_flipped_bit_changes_an_rsa_stamp() {
    no_flipped_bit_changes_the_stamp(Setup { key: RSA, certificate_hash: "sha1", ..PLAIN });
}

#[test]
fn no_flipped_bit_changes_an_ecdsa_stamp() {
    no_flipped_bit_changes_the_stamp(Setup { precision: 3, ..PLAIN });
}
