//! Holding the record's signers against a list that the reader keeps. The config's own list was
//! trusted on first use, so only this shows that the keys are those of the people it names.

use std::collections::BTreeSet;
use std::path::Path;

use dda_core::{Error, IoContext, Result, text};
use dda_record::approval::{Kind, Proof, Subject};
use dda_record::ledger::Ledger;
use dda_record::state::State;
use dda_signing::ssh::PublicKey;

/// The id in a line `telegram ID`, which a comment may follow.
fn account(line: &str) -> Option<i64> {
    let mut words = line.split_whitespace();
    words.next().filter(|word| word.eq_ignore_ascii_case("telegram"))?;
    words.next()?.parse().ok()
}

/// The keys and the accounts on Telegram that a reader lists.
pub fn read_trusted(file: &Path) -> Result<(Vec<PublicKey>, Vec<i64>)> {
    let name = file.display();
    let list = text::normalise(&std::fs::read(file).or_cannot("read", file)?)
        .ok_or_else(|| Error::input(format!("{name} is not UTF-8 text"), "save it as UTF-8"))?;
    let keys: Vec<_> = list.lines().map(|line| account(line).map_or(line, |_| "")).collect();
    let keys = dda_keys::parse_trusted(&keys.join("\n")).map_err(|error| error.within(&name))?;
    Ok((keys, list.lines().filter_map(account).collect()))
}

/// Returns a line for each signer.
///
/// # Errors
/// `Refused` if nothing is approved, anyone who signed is not in `file`, or an approval that is
/// needed or was relied on has no signer.
pub fn check_signers(state: &State, ledger: &Ledger, file: &Path) -> Result<Vec<String>> {
    let (name, (keys, accounts)) = (file.display(), read_trusted(file)?);
    let has_key = |key: &str| keys.iter().any(|known| known.to_string() == key);

    let unmended = ledger.void.iter().find(|void| {
        let is_open = |subject: &Subject| {
            let later = ledger.latest(subject).map(|(entry, _)| entry.approval.seq);
            subject.kind != Kind::Approvers && later < Some(void.approval.seq)
        };
        void.approval.event.subjects.iter().any(is_open)
    });
    if let Some(cause) = unmended.map(ToString::to_string).or_else(|| ledger.lacking(state)) {
        return Err(Error::refused(cause, "ask for a signed one"));
    }

    let mut signers = BTreeSet::new();
    for entry in &ledger.entries {
        let (approval, who) = (&entry.approval.event, entry.signer.as_deref().unwrap_or_default());
        match &approval.proof {
            Proof::Verified(signed) => {
                signers.insert((has_key(&signed.key), format!("{who} ({})", signed.fingerprint())));
            }
            Proof::Confirmed { user_id, .. } => {
                let signer = format!("{who} (telegram {user_id}, whose reply nothing proves)");
                signers.insert((accounts.contains(user_id), signer));
            }
            Proof::Unverified => {
                let in_force = |subject: &&_| {
                    ledger.of_subject(subject).is_some_and(|best| best.signer.is_none())
                };
                if let Some(subject) = approval.subjects.iter().find(in_force) {
                    return Err(Error::refused(
                        format!(
                            "the approval of the {subject} is UNVERIFIED, so it has no signer to check"
                        ),
                        "ask for a signed one",
                    ));
                }
            }
        }
    }
    for review in &state.reviews {
        signers.extend(review.signed().map(|signed| {
            (
                has_key(&signed.key),
                format!("{} ({})", review.call.event.reviewer, signed.fingerprint()),
            )
        }));
    }
    match signers.first() {
        // The verdict weighs a custodian's key.
        None if !state.receipts.is_empty() => Ok(Vec::new()),
        None => Err(Error::refused(
            "nobody has signed anything in this analysis",
            "leave out --trust, or ask for an approval",
        )),
        Some((false, signer)) => Err(Error::refused(
            format!("the signer {signer} is not in {name}"),
            "ask that person whether it is theirs; until then, do not rely on the approvals",
        )),
        Some(_) => Ok(signers.into_iter().map(|(_, signer)| signer).collect()),
    }
}
