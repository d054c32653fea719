use crate::lab::{Lab, ORDERS, Said, wat};

#[cfg(target_os = "linux")]
#[test]
fn file_work_gives_what_linux_gives() {
    let source = include_str!("../guests/files.rs");
    let lab = Lab::locked("a");
    let sealed = lab.run("a.rs", source, "").ok().run();

    Said::from(
        lab.command("rustc")
            .args(["--edition=2024", "variants/a.rs", "-o", "native"])
            .output()
            .unwrap(),
    )
    .ok();
    let root = lab.at(lab.outside("root")).work;
    let native = Said::from(
        lab.command(lab.path("native").to_str().unwrap()).env("ROOT", root).output().unwrap(),
    )
    .ok();
    assert_eq!(sealed["stdout"].as_str().unwrap(), native.says("rm -r: Ok").stdout);
}

#[test]
fn the_c_library_works() {
    let lab = Lab::locked("a");
    lab.run("a.rs", include_str!("../guests/libc.rs"), "").ok();
    assert_eq!(lab.dda("show a final.txt").ok().stdout, "Mean 21.00\n");
}

#[test]
fn nothing_outside_the_handle_is_reached_and_data_cannot_change() {
    let lab = Lab::locked("a");
    lab.write("variants/a.rs", include_str!("../guests/trespasser.rs"));
    let live = format!("--param=live={}", lab.path("data/orders.csv").display());
    let said = Said::from(
        lab.dda_command("run --variant a variants/a.rs --why test --json")
            .arg(live)
            .output()
            .unwrap(),
    );
    // In WASI, 76 is "not capable", 58 "not supported", 8 "bad descriptor" and 57 "not a socket".
    let expected = "\
host file: Err(NotFound)
live file: Err(NotFound)
overwrite: Err(ReadOnlyFilesystem)
append: Err(ReadOnlyFilesystem)
create: Err(ReadOnlyFilesystem)
create at the root: Err(ReadOnlyFilesystem)
delete: Err(ReadOnlyFilesystem)
move out: Err(ReadOnlyFilesystem)
move in: Err(ReadOnlyFilesystem)
remove /out: Err(ReadOnlyFilesystem)
own source: Err(ReadOnlyFilesystem)
socket: Err(Unsupported)
open ..: 76
open ../etc/passwd: 76
open data/../../etc: 76
open /etc/passwd: 76
symlink: 58
second handle: 8
accept: 57
";
    assert_eq!(said.ok().run()["stdout"].as_str().unwrap(), expected);
    assert_eq!(lab.read("data/orders.csv"), ORDERS);
}

#[test]
fn a_module_that_asks_for_more_is_refused_and_freezes_nothing() {
    let lab = Lab::locked("a");
    for (module, problem) in [
        (r#"(module (import "env" "system" (func)) (func (export "_start")))"#, "env::system"),
        (
            r#"(module (import "wasi_snapshot_preview1" "sock_open" (func)) (func (export "_start")))"#,
            "sock_open",
        ),
        (r#"(module (memory 1 1 shared) (func (export "_start")))"#, "threads"),
        (r#"(module (memory i64 1) (func (export "_start")))"#, "64"),
        ("(module)", "_start"),
        ("(module", "does not compile"),
    ] {
        lab.run("a.wat", module, "").exits(1).says(problem);
    }
    assert_eq!(lab.json("status")["tried"], 0);
    assert_eq!(lab.run("a.wat", wat(""), "").ok().run()["label"], "locked");
}

#[test]
fn failures_are_recorded_and_replay_to_the_same() {
    let lab = Lab::locked("a");
    let call = |name: &str, signature: &str, body: &str| {
        wat(body).replacen(
            "(module",
            &format!(
                r#"(module (import "wasi_snapshot_preview1" "{name}" (func $call {signature}))"#
            ),
            1,
        )
    };
    let exit = |code: u32| {
        call("proc_exit", "(param i32)", &format!("(call $call (i32.const {code})) unreachable"))
    };
    let wild = call(
        "random_get",
        "(param i32 i32) (result i32)",
        "(drop (call $call (i32.const -9) (i32.const 8)))",
    );
    for (file, module, cause) in [
        ("exit.wat", exit(3), "exit"),
        ("trap.wat", wat("(drop (i32.div_u (i32.const 1) (i32.const 0)))"), "trap"),
        ("wild.wat", wild.clone(), "trap"),
        ("bare.wat", wild.replace(r#"(export "memory")"#, ""), "trap"),
        ("throw.wat", wat("(throw $oops)").replace("(module", "(module (tag $oops)"), "trap"),
        (
            "figures.rs",
            r#"fn main() { dda_guest::output("figures.json", "[1]") }"#.into(),
            "figures",
        ),
    ] {
        let run = lab.run(file, module, "--why test").exits(1).says("under a new id").run();
        assert_eq!(
            (&run["status"], &run["stop"]["cause"]),
            (&"failed".into(), &cause.into()),
            "{file}"
        );
    }
    assert_eq!(lab.run("a.wat", exit(0), "--why test").ok().run()["status"], "completed");
    lab.verifies(7);
}

#[test]
fn the_sdk_passes_parameters_figures_and_outputs() {
    let source = r#"use dda_guest::*;
        fn main() {
            figure("trim", param::<f64>("trim") + param_or("absent", 0.2));
            figure("zip \"code\"", param::<String>("zip"));
            figure("id", param::<u128>("id").to_string());
            figure("undefined", f64::NAN);
            output("tables/t.csv", [0xff, b'\n']);
        }"#;
    let lab = Lab::locked("a");
    let run = lab
        .run(
            "a.rs",
            source,
            "--why test --param trim=0.1 --param zip=02139 --param id=123456789012345678901234",
        )
        .ok()
        .run();
    let figures = serde_json::json!({"trim": 0.30000000000000004, "zip \"code\"": "02139", "id": "123456789012345678901234", "undefined": null});
    assert_eq!(run["figures"], figures);
    assert_eq!(lab.dda_command("show a tables/t.csv").output().unwrap().stdout, [0xff, b'\n']);
    lab.run("a.rs", source, "").exits(1).says("the parameter `trim` is missing");
}
