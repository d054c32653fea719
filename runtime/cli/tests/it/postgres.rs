//! A PostgreSQL server of the test's own, on loopback, with a password and a certificate.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::lab::Said;
use crate::skip::or_skip;

pub const USER: &str = "reader_of_orders";
pub const PASSWORD: &str = "s3cret-of-the-shop";
/// PostgreSQL does not run as root.
const NOBODY: u32 = 65_534;

pub struct Server {
    programs: PathBuf,
    folder: tempfile::TempDir,
    account: Option<u32>,
    pub port: u16,
}

impl Server {
    pub fn start() -> Option<Self> {
        let programs = or_skip("DDA_TEST_POSTGRES", "the folder that holds initdb")?.into();
        let folder = tempfile::tempdir().unwrap();
        let account = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), account, account).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { programs, folder, account, port };

        fs::write(server.path("password"), PASSWORD).unwrap();
        server.run(
            "initdb",
            &format!("-D data -U {USER} --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"),
        );
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        server.run("openssl", &format!("{new} -subj /CN=authority -keyout root.key -out root.crt"));
        server.run("openssl", &format!(
            "{new} -subj /CN=localhost -CA root.crt -CAkey root.key -keyout data/server.key -out data/server.crt \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        ));
        fs::set_permissions(server.path("data/server.key"), fs::Permissions::from_mode(0o600))
            .unwrap();
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on\nfsync = off\n\
             timezone = 'Asia/Kolkata'\ndatestyle = 'German'\nextra_float_digits = -3\n"
        );
        fs::write(server.path("data/postgresql.auto.conf"), settings).unwrap();
        server.run("pg_ctl", "-D data -l log -w start");
        Some(server)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn address(&self, host: &str) -> String {
        format!("postgresql://{USER}:{PASSWORD}@{host}:{}/postgres", self.port)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.programs.display(), std::env::var("PATH").unwrap());
        command.current_dir(self.folder.path()).env_clear().env("PATH", path);
        self.account.inspect(|&account| _ = command.uid(account).gid(account));
        command
    }

    fn run(&self, program: &str, words: &str) {
        Said::from(self.command(program).args(words.split_whitespace()).output().unwrap()).ok();
    }

    /// What psql prints for it.
    pub fn ask(&self, sql: &str) -> String {
        let ended = self
            .command("psql")
            .args(["-XAt", "-c", sql, &self.address("127.0.0.1")])
            .output()
            .unwrap();
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        String::from_utf8(ended.stdout).unwrap().trim().into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.command("pg_ctl").args(["-D", "data", "-m", "immediate", "stop"]).output().ok();
    }
}
