//! Reaching a custodian: through a real sshd from another account, and as files.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use serde_json::json;

use super::Held;
use crate::lab::{CONFIG, Lab, Said, echo};
use crate::skip::or_skip;

const NOBODY: u32 = 65_534;

struct Sshd(Child);

impl Drop for Sshd {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// On loopback, for the account that the test runs as, with the custodian's own folders.
fn sshd(program: &str, vault: &Lab) -> (Sshd, u16) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let keygen =
        vault.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", "host"]).output();
    Said::from(keygen.unwrap()).ok();
    let (own, cache) = (vault.work.display(), vault.cache.display());
    vault.write(
        "sshd_config",
        format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey \"{own}/host\"\nAuthorizedKeysFile \"{own}/authorized_keys\"\n\
             PidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n\
             PermitRootLogin forced-commands-only\nSetEnv \"HOME={own}\" \"DDA_CACHE_DIR={cache}\"\n"
        ),
    );
    // As root it wants this for its own sandbox.
    fs::create_dir_all("/run/sshd").ok();
    let mut server = vault.command(program);
    server.args(["-D", "-e", "-f"]).arg(vault.path("sshd_config")).stderr(Stdio::null());
    let mut server = Sshd(server.spawn().unwrap());
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(server.0.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    (server, port)
}

/// As root, the analyst is another account, which cannot open the data.
#[test]
fn over_ssh_the_forced_command_names_the_analyst_and_gives_no_shell() {
    let Some(program) = or_skip("DDA_TEST_SSHD", "the path of OpenSSH's sshd") else { return };
    let (held, mut lab) = (Held::planned("review"), Lab::new());
    let is_root = lab.work.metadata().unwrap().uid() == 0;
    fs::set_permissions(&held.vault.work, fs::Permissions::from_mode(0o700)).unwrap();
    let keygen = lab
        .command("ssh-keygen")
        .args(["-q", "-t", "ed25519", "-N", "", "-f", "../login"])
        .output();
    Said::from(keygen.unwrap()).ok();
    let invited = held.vault.json(&format!(
        "custodian --config vault.yaml --analyst team-b --login {}",
        lab.outside("login.pub").display()
    ));
    held.vault.write("authorized_keys", invited["authorized_keys"].as_str().unwrap());
    let (_server, port) = sshd(&program, &held.vault);

    let user = Said::from(lab.command("id").arg("-un").output().unwrap()).stdout;
    let ssh = format!(
        "-F none -i ../login -p {port} -o UserKnownHostsFile=../known -o StrictHostKeyChecking=accept-new -o IdentitiesOnly=yes {}@127.0.0.1",
        user.trim()
    );
    held.plan_with(&lab, "folder: none");
    let words = json!(Vec::from_iter(ssh.split(' '))).to_string();
    let entry = invited["entry"].as_str().unwrap().replace("\"USER@HOST\"]", &words[1..]);
    lab.write(CONFIG, format!("version: 1\ndata_roots:\n{entry}"));
    fs::remove_file(lab.path("variants/a.sql")).unwrap();
    lab.write("variants/a.wat", echo("a"));
    lab.cache = lab.outside("cache");
    let own = lab.outside("dda");
    fs::copy(env!("CARGO_BIN_EXE_dda"), &own).unwrap();
    if is_root {
        Said::from(lab.command("chown").args(["-R", "65534:65534", ".."]).output().unwrap()).ok();
    }
    let analyst = |program: &str, words: &str| {
        let mut command = lab.command(program);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Said::from(command.args(words.split(' ')).output().unwrap())
    };
    let dda = |words: &str| analyst(own.to_str().unwrap(), words);
    if is_root {
        let mut cat = lab.command("cat");
        let read = cat.uid(NOBODY).gid(NOBODY).arg(held.vault.path("orders.csv")).output();
        Said::from(read.unwrap()).exits(1).says("Permission denied");
    }
    analyst("ssh", &format!("{ssh} cat orders.csv")).hides("example.com").says("refused");

    dda("go").exits(3).hides("example.com");
    assert_eq!(held.waiting()[0]["analyst"], "team-b");
    held.release("show").ok().says("example.com");
    held.release("approve --without stdout").ok();
    dda("go").ok().hides("example.com").says("1 tried, 1 reported");
}

#[test]
fn with_no_network_the_same_messages_travel_as_files() {
    let (held, lab) = (Held::planned("review"), Lab::new());
    held.plan_with(&lab, "folder: ../post");
    let carry = || {
        let files = fs::read_dir(lab.outside("post")).unwrap().map(|it| it.unwrap().path());
        for request in Vec::from_iter(files.filter(|it| it.extension().unwrap() == "request")) {
            let mut serve = held.vault.dda_command("serve --config vault.yaml");
            let reply = serve.stdin(fs::File::open(&request).unwrap()).output().unwrap().stdout;
            fs::write(request.with_extension("reply"), reply).unwrap();
        }
    };
    lab.dda("go").exits(3).says("has to be taken to the custodian");
    carry();
    lab.dda("go").exits(3).says("locked: version 1");
    carry();
    lab.dda("go").exits(3).says("to the custodian again");
    held.approve_all();
    carry();
    lab.dda("go").ok().says("1 tried, 1 reported");
    lab.dda(&format!("export {}", lab.outside("it.zip").display())).ok();
    lab.write("key.pub", held.vault.read("vault.key.pub"));
    lab.dda("verify ../it.zip --trust key.pub").ok();
}
