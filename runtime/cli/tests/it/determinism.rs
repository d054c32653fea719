use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::lab::{Lab, SPEC};

const OBSERVER: &str = include_str!("../guests/observer.rs");

#[test]
fn a_guest_sees_the_same_from_another_folder_time_zone_and_cache() {
    let here = Lab::locked("a");
    let first = here.run("a.rs", OBSERVER, "").ok().run();

    let mut there = Lab::new();
    there = there.at(there.path("deeper/down"));
    there.cache = there.outside("cold");
    there.env = vec![
        ("TZ", "Asia/Kathmandu".into()),
        ("LANG", "tr_TR.UTF-8".into()),
        ("RUSTFLAGS", "-Copt-level=0".into()),
    ];
    there.plan("a");
    there.dda("lock").ok();
    let second = there.run("a.rs", OBSERVER, "").ok().run();
    for field in ["stdout", "fuel", "module"] {
        assert_eq!(first[field], second[field], "{field}");
    }
    here.copied("reviewer").verifies(1);

    let stdout = first["stdout"].as_str().unwrap();
    for line in [
        "clock 946684800 s",
        "slept 86400 s",
        "nan 7ff8000000000000 7ff8000000000000 7fc00000",
        r#"args ["variant"] env []"#,
        "stat /data/orders/orders.csv 0 inode 6 size 20 times [946684800000000000, 946684800000000000, 946684800000000000]",
    ] {
        assert!(stdout.contains(line), "{line} is not in {stdout}");
    }
    let listed =
        stdout.lines().filter_map(|line| line.strip_prefix("stat /tmp/")?.split(' ').next());
    assert_eq!(listed.collect::<Vec<_>>(), ["Z", "a", "b", "é"]);

    let seed: dda_core::Digest = first["seed"].as_str().unwrap().parse().unwrap();
    let mut expected = [0; 16];
    rand_chacha::ChaCha20Rng::from_seed(*seed.as_bytes()).fill_bytes(&mut expected);
    assert!(stdout.starts_with(&format!("random {expected:?}")), "{stdout}");
}

#[test]
fn neither_a_new_id_nor_an_amendment_buys_a_new_seed() {
    let source = r#"fn main() { dda_guest::figure("draw", dda_guest::Rng::new().uniform()) }"#;
    let lab = Lab::locked("a");
    let draw = lab.run("a.rs", source, "").ok().run()["figures"].clone();
    assert_eq!(lab.run("b.rs", source, "--why again").ok().run()["figures"], draw);
    lab.edit(SPEC, "[a]", "[a, c]");
    lab.dda("lock --amend luck").ok();
    assert_eq!(lab.run("c.rs", source, "").ok().run()["figures"], draw);

    assert_ne!(Lab::locked("a, z").run("a.rs", source, "").ok().run()["figures"], draw);
}

#[test]
fn a_damaged_cache_is_rebuilt_and_one_in_the_workdir_is_not_used() {
    let mut lab = Lab::with_a_run().copied("reviewer");
    lab.verifies(1);
    let [(path, intact)] = &crate::lab::files_in(&lab.cache)[..] else {
        panic!("one module was compiled")
    };
    let mut damaged = intact.clone();
    damaged[4096] ^= 1;
    std::fs::write(path, damaged).unwrap();
    lab.verifies(1);
    assert_eq!(std::fs::read(path).unwrap(), *intact);

    lab.cache = lab.path("cache");
    lab.verifies(1);
    assert!(!lab.cache.exists());
}

#[cfg(unix)]
#[test]
fn a_cache_that_others_can_write_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let lab = Lab::with_a_run().copied("reviewer");
    std::fs::create_dir_all(lab.cache.join("compiled")).unwrap();
    std::fs::set_permissions(lab.cache.join("compiled"), std::fs::Permissions::from_mode(0o777))
        .unwrap();
    lab.verifies(1);
    assert!(crate::lab::files_in(&lab.cache).is_empty());
    lab.dda("doctor").ok().says("other users can write to it");
}

/// Many runs take turns in one memory, where a few each get a new one.
#[test]
fn no_run_finds_what_an_earlier_one_left() {
    let dirtying = |table: &str, growth: u32| {
        format!(
            r#"(module (memory (export "memory") 2) (data (i32.const 8) "\07") (table {table} funcref)
            (elem declare func $start) (global (mut externref) (ref.null extern))
            (func $is (param i32 i32) (if (i32.ne (local.get 0) (local.get 1)) (then unreachable)))
            (func $swap (param i32 i32)
              (call $is (i32.load (local.get 0)) (local.get 1)) (i32.store (local.get 0) (i32.const -1)))
            (func $start (export "_start")
              (global.set 0 (global.get 0))
              (call $is (memory.grow (i32.const 400)) (i32.const 2))
              (call $swap (i32.const 8) (i32.const 7))
              (call $swap (i32.const 70000) (i32.const 0))
              (call $swap (i32.const 200000) (i32.const 0))
              (call $swap (i32.const 25000000) (i32.const 0))
              (call $is (ref.is_null (table.get (i32.const 0))) (i32.const 1))
              (table.set (i32.const 0) (ref.func $start))
              (call $is (table.grow (ref.null func) (i32.const {growth})) (i32.const 1))))"#
        )
    };
    let (lab, cells) = (Lab::planned("a, b"), Vec::from_iter(0..20));
    lab.edit(
        SPEC,
        "exposure: none",
        &format!("exposure: none\ngrid: {{a: {{n: {cells:?}}}, b: {{n: {cells:?}}}}}"),
    );
    lab.write("variants/a.wat", dirtying("1 100", 50));
    lab.write("variants/b.wat", dirtying("1", 300_000));
    lab.dda("lock").ok();
    let alone = lab.json("run --variant a variants/a.wat --param n=0")["runs"][0].clone();
    let runs = lab.json("run --all")["runs"].clone();
    assert!(runs.as_array().unwrap().iter().all(|run| run["status"] == "completed"), "{runs}");
    assert_eq!(runs[18]["fuel"], alone["fuel"]);
    lab.verifies(40);
}
