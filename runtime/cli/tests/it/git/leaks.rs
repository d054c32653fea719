//! Data must not get into git, stay in the temporary folder, or gain readers.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use super::script;
use crate::bundle::entries;
use crate::lab::{CONFIG, Lab, ORDERS, echo};

fn with_paths(lab: &Lab, paths: &[&str]) {
    let paths = serde_json::json!(paths);
    lab.write(CONFIG, format!("version: 1\ndata_roots:\n  orders:\n    paths: {paths}\n"));
}

/// What `git add -A` stages, but for `.analysis`.
fn staged(top: &Lab) -> Vec<String> {
    top.git(&["add", "-A"]);
    let files = top.git(&["ls-files", "-z"]);
    let files = files.split_terminator('\0').filter(|path| !path.contains(".analysis/"));
    files.map(String::from).collect()
}

fn reported() -> Lab {
    let lab = Lab::with_a_run();
    lab.dda("report").ok();
    lab
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

#[test]
fn git_ignores_the_data_after_any_command() {
    for command in ["init", "meta", "rehearse a", "status", "doctor", "lock"] {
        let lab = Lab::planned("a");
        lab.write("variants/a.wat", echo("a"));
        lab.dda(command).ok();
        assert_eq!(staged(&lab), ["variants/a.wat"], "{command}");
    }
}

#[test]
fn whatever_its_name_and_wherever_it_lies() {
    let top = Lab::new();
    top.git(&["init"]);
    let lab = top.at(top.path("a [study]"));
    lab.dda("init").ok();
    let odd =
        ["#1.csv", "!a.csv", "b [x].csv", "c*.csv", "d\\e.csv", "f\ng.csv", "h.csv ", "../é.csv"];
    for file in odd.iter().chain(&["../raw/é/1.csv", "../far/real.csv", "kept/back.csv", "u/é.tsv"])
    {
        lab.write(file, ORDERS);
    }
    symlink("../far/real.csv", lab.path("link.csv")).unwrap();
    lab.write(".gitignore", "!kept/*");
    let globs = ["../raw/**/*.csv", "link.csv", "kept/*.csv", "u/?.tsv", "later/*.csv"];
    with_paths(&lab, &[&odd[..], &globs].concat());
    lab.dda("meta").exits(2).says("does not exist");
    let written = || [top.read(".git/info/exclude"), lab.read("kept/.gitignore")];
    let once = written();
    lab.dda("meta").exits(2);
    assert_eq!(written(), once);

    for file in ["../raw/2.csv", "later/1.csv", "b x.csv", "cc.csv"] {
        lab.write(file, ORDERS);
    }
    let own = [".gitignore", "b x.csv", "cc.csv", "kept/.gitignore"];
    assert_eq!(staged(&top), own.map(|name| format!("a [study]/{name}")));
}

#[test]
fn a_glob_of_everything_hides_no_folder_of_the_analysis() {
    let lab = Lab::planned("a");
    lab.write("variants/a.wat", echo("a"));
    fs::rename(lab.path("data/orders.csv"), lab.path("orders.csv")).unwrap();
    with_paths(&lab, &["*"]);
    lab.dda("meta").ok();
    assert_eq!(staged(&lab), ["variants/a.wat"]);
}

#[test]
fn data_that_git_tracks_is_named_at_once_and_history_is_not_called_clean() {
    let lab = Lab::planned("a");
    lab.commit_all();
    lab.write("variants/a.wat", echo("a"));
    for command in ["meta", "doctor", "lock", "run --all", "report", "status"] {
        lab.dda(command).ok().says("git tracks raw data").says("git rm --cached data/orders.csv");
    }
    lab.git(&["rm", "--cached", "data/orders.csv"]);
    lab.commit_all();
    lab.dda("archive").ok().hides("git tracks raw data").says("still has a copy of `orders`");
}

#[test]
fn git_ignores_a_bundle_and_g9_knows_one_under_any_name() {
    let lab = reported();
    lab.dda("export [a].zip").ok();
    assert!(!staged(&lab).contains(&"[a].zip".into()));
    let bundle = fs::read(lab.path("[a].zip")).unwrap();

    lab.write("slides.pptx", &bundle);
    lab.git(&["add", "slides.pptx"]);
    lab.dda("export slides.pptx").exits(1).says("git tracks slides.pptx");
    fs::remove_file(lab.path("slides.pptx")).unwrap();
    lab.dda("archive").exits(1).says("slides.pptx is a bundle with raw data");
    lab.git(&["rm", "--cached", "slides.pptx"]);

    let is_columns = |(name, bytes): &(String, Vec<u8>)| {
        name.starts_with("store/") && bytes != ORDERS.as_bytes()
    };
    lab.write("unzipped", entries(&bundle).into_iter().find(is_columns).unwrap().1);
    lab.git(&["add", "unzipped"]);
    lab.dda("archive").exits(1).says("unzipped is the raw data of `orders`");
    lab.git(&["rm", "--cached", "unzipped"]);

    lab.dda("export record.zip --no-data").ok();
    lab.git(&["add", "--force", "record.zip"]);
    let next = lab.json("archive")["next"].as_str().unwrap().replace("dda export ", "");
    assert_eq!(Path::new(&next).parent(), lab.work.parent());
}

#[test]
fn copies_of_the_data_are_the_owners_alone() {
    let lab = reported();
    lab.dda("export ../out.zip").ok();
    let entry = lab.state.join("analyses").join(lab.json("status")["analysis"].as_str().unwrap());
    let modes = [lab.path(".git/dda"), entry, lab.outside("out.zip")].map(|path| mode(&path));
    assert_eq!(modes, [0o700, 0o700, 0o600]);

    fs::set_permissions(lab.path(".git/dda"), Permissions::from_mode(0o755)).unwrap();
    lab.dda("recover").ok();
    assert_eq!(mode(&lab.path(".git/dda")), 0o700);
}

#[test]
fn a_shared_repository_gives_its_group_only_what_it_could_read() {
    let lab = Lab::new();
    lab.git(&["init", "--shared=group"]);
    lab.plan("a");
    fs::set_permissions(lab.path("data/orders.csv"), Permissions::from_mode(0o600)).unwrap();
    lab.dda("lock").exits(1).says("shared with a group");
    assert!(!lab.store().exists());

    fs::set_permissions(lab.path("data/orders.csv"), Permissions::from_mode(0o640)).unwrap();
    lab.dda("lock").ok();
    let modes = [".git/dda", ".git/dda/store", ".git/dda/lock"].map(|path| mode(&lab.path(path)));
    assert_eq!(modes, [0o770, 0o770, 0o660]);
    assert_eq!(mode(&lab.path(".git/index")) & 0o060, 0o060);
}

#[test]
fn no_signal_leaves_a_temporary_folder_behind() {
    let lab = reported();
    lab.dda("export ../out.zip").ok();
    for signal in ["INT", "TERM", "KILL"] {
        let mut reviewer = lab.at(lab.outside(signal));
        let temporary = reviewer.at(reviewer.path("tmp")).work;
        // dda calls git in a temporary repository, which has nothing of the bundle.
        let look = "PATH=/usr/bin:/bin; cd \"$TMPDIR\"; { ls -lA; grep -rh b,32 .; } > ../seen";
        script(&reviewer, "git", &format!("{look}; kill -s {signal} $PPID"));
        let shown = |path: &Path| path.display().to_string();
        reviewer.env = vec![("TMPDIR", shown(&temporary)), ("PATH", shown(&reviewer.work))];
        let mut verify = super::interruptible(&reviewer);
        verify.args([env!("CARGO_BIN_EXE_dda"), "verify", "../out.zip", "--witness", "nowhere"]);
        assert_eq!(verify.output().unwrap().status.code(), None);
        let seen = reviewer.read("seen");
        assert!(seen.contains("drwx------") && !seen.contains("b,32"), "{seen}");
        let is_empty = || fs::read_dir(&temporary).unwrap().next().is_none();
        let pause = |_: &_| std::thread::sleep(std::time::Duration::from_millis(20));
        assert!((0..3000).inspect(pause).any(|_| is_empty()), "{signal}");
    }
}
