use crate::lab::{Lab, echo};

const SECRET: &str = "a,10";

#[test]
fn a_compile_error_is_rustcs_own_and_freezes_nothing() {
    let lab = Lab::locked("a");
    lab.write("variants/a.rs", "fn main() {\n    let n: u32 = \"one\";\n}\n");
    let run = "run --variant a variants/a.rs";
    lab.dda(run).exits(1).says("error[E0308]: mismatched types\n --> variants/a.rs:2:18");
    lab.write("variants/a.rs", "// include only adults\nfn main() {\n");
    lab.dda(run).exits(1).says("unclosed delimiter");
    assert_eq!(lab.json("status")["tried"], 0);
    assert_eq!(lab.run("a.rs", "fn main() {}", "").ok().run()["label"], "locked");
}

#[test]
fn the_build_cannot_read_round_the_sandbox() {
    let lab = Lab::locked("a");
    let data = lab.path("data/orders.csv");
    lab.write("valid.rs", "pub const N: u8 = 1;");
    let climbing = format!("lib/{}{}", "../".repeat(12), data.display());
    lab.write("variants/lib/unused.rs", "");
    for source in [
        format!("fn main() {{ println!(\"{{}}\", include_str!({data:?})) }}"),
        format!("use std::include_bytes as quiet; fn main() {{ let _ = quiet!({climbing:?}); }}"),
        format!("compile_error!(include_str!({data:?})); fn main() {{}}"),
        format!("compile_error!(include_str!({data:?})); mod missing; fn main() {{ let x = ; }}"),
        format!("fn main() {{ include!({data:?}); }}"),
        format!("#[path = {data:?}] mod data; fn main() {{}}"),
        format!(
            "#[path = {:?}] mod data; fn main() {{ println!(\"{{}}\", data::N) }}",
            lab.path("valid.rs")
        ),
        format!("#![doc = include_str!({data:?})] fn main() {{}}"),
        format!("#[link(name = \":{climbing}\")] unsafe extern \"C\" {{}} fn main() {{}}"),
        "fn main() { println!(env!(\"HOME\")) }".into(),
        "fn main() { println!(\"{:?}\", option_env!(\"PATH\")) }".into(),
    ] {
        lab.run("a.rs", &source, "")
            .exits(1)
            .says("reaches outside itself")
            .hides(SECRET)
            .hides("arm,total");
    }
    assert_eq!(lab.json("status")["tried"], 0);
}

#[test]
fn files_of_the_project_do_not_steer_the_compiler() {
    let plain = Lab::locked("a").run("a.rs", "fn main() {\n    panic!()\n}\n", "").exits(1).run();
    let lab = Lab::locked("b");
    lab.write("rust-toolchain.toml", "[toolchain]\npath = \"/nowhere\"\n");
    lab.write(".cargo/config.toml", "[build]\nrustflags = [\"-Copt-level=0\"]\n");
    let other = lab.run("b.rs", "\u{feff}fn main() {\r\n    panic!()\r\n}\r\n", "").exits(1).run();
    assert_eq!(plain["module"], other["module"]);
}

#[test]
fn an_integer_overflow_fails_the_run() {
    let source = "fn main() { println!(\"{}\", std::hint::black_box([1_i32 << 30; 4]).iter().sum::<i32>()) }";
    Lab::locked("a").run("a.rs", source, "").exits(1).says("overflow");
}

#[test]
fn shared_code_is_frozen_with_the_variant() {
    let lab = Lab::locked("a");
    let source =
        "mod lib { pub mod rate; } fn main() { dda_guest::figure(\"rate\", lib::rate::RATE) }";
    lab.write("variants/lib/rate.rs", "pub const RATE: u8 = 7;");
    assert_eq!(lab.run("a.rs", source, "").ok().run()["figures"]["rate"], 7);
    lab.write("variants/lib/later.rs", "");
    lab.run("a.rs", source, "").ok();
    lab.write("variants/lib/rate.rs", "pub const RATE: u8 = 8;");
    lab.run("a.rs", source, "").exits(1).says("variants/lib/rate.rs has changed");
    lab.verifies(2);
}

#[test]
fn without_rustc_ready_modules_still_run() {
    let mut lab = Lab::locked("a");
    lab.env.push(("PATH", String::new()));
    lab.run("b.rs", "fn main() {}", "--why test").exits(2).says("rustup");
    let module = lab.run("a.wat", echo("a"), "").ok().run()["module"].as_str().unwrap().to_owned();
    let wasm = std::fs::read(lab.path(".analysis/objects").join(&module)).unwrap();
    assert_eq!(lab.run("c.wasm", wasm, "--why test").ok().run()["module"], module.as_str());
    lab.run("d.wasm", "not wasm", "--why test").exits(1).says("does not accept");
    lab.verifies(2);
}
