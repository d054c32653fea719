//! Labs at DECIDE and PUBLISH: an approver with a real SSH key, and reviewers that are commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, SPEC, Said, echo};

/// Keeps what it is sent, and replies with the file that [`Lab::reviewer_says`] wrote.
const REVIEWER: &str = "#!/bin/sh\ncat > \"$0.packet\"\necho >> \"$0.calls\"\n\
                        sed \"s/THE_ID/$DDA_REVIEW_ID/\" \"$0.reply\"\n";

/// The first is the only one at DECIDE.
pub const REVIEWERS: [&str; 2] = ["first", "second"];

/// A reply with one finding for each severity and text.
pub fn verdict(findings: &[(&str, &str)]) -> Value {
    let findings = findings.iter().map(|(weight, text)| json!({"severity": weight, "text": text}));
    json!({"review": "THE_ID", "findings": findings.collect::<Vec<_>>()})
}

impl Lab {
    /// Plans the variant `a` at `tier`, with the approver `lead` and no reviewer.
    pub fn with_an_approver(tier: &str) -> Self {
        let lab = Self::planned("a");
        lab.edit(SPEC, "tier: EXPLORE", &format!("tier: {tier}"));
        lab.write("variants/a.wat", echo("a"));
        lab.new_key("lead", "");
        lab.dda("approver add lead --key ../home/.ssh/lead.pub").ok();
        lab
    }

    /// The same, with the tier's reviewers, who find nothing. Nothing is approved or reviewed yet.
    pub fn staffed(tier: &str) -> Self {
        let lab = Self::with_an_approver(tier);
        let needed = if tier == "PUBLISH" { 2 } else { 1 };
        let entries: Vec<_> = REVIEWERS[..needed].iter().map(|name| lab.reviewer(name)).collect();
        lab.list_reviewers(&entries.join(", "));
        lab
    }

    /// Approved, reviewed and locked.
    pub fn locked_at(tier: &str) -> Self {
        let lab = Self::staffed(tier);
        lab.pass_the_plan();
        lab.dda("lock").ok();
        lab
    }

    /// Takes the plan through G2 and G3.
    pub fn pass_the_plan(&self) {
        self.dda("approve plan").ok();
        self.dda("review run teardown").ok();
    }

    /// Makes `~/.ssh/NAME`, and returns the line of its public key.
    pub fn new_key(&self, name: &str, passphrase: &str) -> String {
        let file = self.outside("home/.ssh").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let mut keygen = self.command("ssh-keygen");
        keygen.args(["-q", "-t", "ed25519", "-a", "1", "-C", name, "-N", passphrase, "-f"]);
        Said::from(keygen.arg(file).output().unwrap()).ok();
        self.public_key(name)
    }

    pub fn public_key(&self, name: &str) -> String {
        fs::read_to_string(self.outside(&format!("home/.ssh/{name}.pub"))).unwrap().trim().into()
    }

    /// Writes an executable file outside the repository.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let file = self.outside(name);
        fs::write(&file, script).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o700)).unwrap();
        file
    }

    /// Makes a reviewer who finds nothing, and returns its entry for the config.
    pub fn reviewer(&self, name: &str) -> String {
        self.reviewer_says(name, &verdict(&[]));
        format!("{{api: command, command: [{}]}}", json!(self.program(name, REVIEWER)))
    }

    pub fn reviewer_says(&self, name: &str, reply: &Value) {
        fs::write(self.outside(&format!("{name}.reply")), reply.to_string()).unwrap();
    }

    /// The brief and the packet that the reviewer read last.
    pub fn sent_to(&self, name: &str) -> String {
        fs::read_to_string(self.outside(&format!("{name}.packet"))).unwrap()
    }

    pub fn calls_to(&self, name: &str) -> usize {
        fs::read(self.outside(&format!("{name}.calls"))).unwrap_or_default().len()
    }

    /// Replaces the config's reviewers with `entries`, which commas separate.
    pub fn list_reviewers(&self, entries: &str) {
        let config = self.read(CONFIG);
        let kept = config.lines().filter(|line| !line.starts_with("reviewers:"));
        let kept: String = kept.flat_map(|line| [line, "\n"]).collect();
        self.write(CONFIG, format!("{kept}reviewers: [{entries}]\n"));
    }

    /// Adds lines to the spec's fields.
    pub fn specify(&self, fields: &str) {
        self.edit(SPEC, "\nprior_exposure:", &format!("\n{fields}\nprior_exposure:"));
    }

    /// Like [`Lab::dda`], with a last argument that may hold spaces.
    pub fn dda_with(&self, words: &str, last: &str) -> Said {
        Said::from(self.dda_command(words).arg(last).output().unwrap())
    }

    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["kind"] == kind).collect()
    }

    #[track_caller]
    pub fn passes(&self, gate: &str) -> Said {
        self.dda(&format!("gate {gate}")).ok().says(&format!("{gate}: pass — "))
    }

    #[track_caller]
    pub fn fails(&self, gate: &str, reason: &str) -> Said {
        let said = self.dda(&format!("gate {gate}")).exits(1);
        said.says(&format!("{gate}: fail — ")).says(reason).says("fix: ")
    }
}
