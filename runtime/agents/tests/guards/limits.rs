use crate::scene::{Scene, shell};

#[test]
fn a_command_past_a_limit_is_refused_by_that_limit() {
    let scene = Scene::new();
    let nested = |open: &str, close: &str, n| format!("{}true{}", open.repeat(n), close.repeat(n));
    let doubling: String =
        (0..10).map(|n| format!("f{n}() {{ {} }}; ", format!("f{};", n + 1).repeat(9))).collect();
    for (command, cause) in [
        ("x".repeat(2 << 20), "1 MiB"),
        ("true;".repeat(20_000), "20,000 words"),
        (nested("$(", ")", 100_000), "2,000 substitutions"),
        (nested("$(", ")", 1_999), "12 levels"),
        (nested("\"${a:-", "}\"", 500), "12 levels"),
        (nested("( ", " )", 5_000), "12 levels"),
        (nested("(", "", 5_000), "12 levels"),
        (nested("{ ", "; }", 3_000), "12 levels"),
        (nested("if true; then ", "; fi", 1_000), "12 levels"),
        (nested("{a,", "}", 500), "12 levels"),
        (nested("eval ", "", 100), "12 levels"),
        (nested("env ", "", 100), "12 levels"),
        (doubling + "f0", "20,000 commands"),
        (format!("a=x; {}echo {}", "a=$a$a; ".repeat(19), "\"$a\" ".repeat(900)), "64 MiB"),
        (format!("{{ {}}} <<< {}", "a;".repeat(9_000), "x".repeat(100_000)), "64 MiB"),
        (format!("echo {} | xargs -I% a {}", "x".repeat(100_000), "%".repeat(100_000)), "64 MiB"),
        ("echo 'open".into(), "cannot be parsed"),
        ("if true; then".into(), "cannot be parsed"),
        ("$($( <<-\\".into(), "cannot be parsed"),
        ("(${${<<'')]~ -}''".into(), "cannot be parsed"),
        ("echo 99999999999>x".into(), "no file descriptor"),
    ] {
        let error = scene.effects(&shell(&command)).unwrap_err();
        assert!(error.cause.contains(cause), "{command:.40}: {}", error.cause);
    }
}

#[test]
fn a_large_or_odd_command_within_the_limits_is_still_judged() {
    let scene = Scene::new();
    for start in [
        format!("cat > /tmp/a <<'END'\n{}END", "((( [[[ {{{ it's\n".repeat(5_000)),
        format!("python3 -c '{}'", "f([".repeat(3_000)),
        format!("[[ {}a ]]", "! ".repeat(15_000)),
        format!("a=x; {}", "a=$a$a; ".repeat(60)),
        format!("echo {}", "{a,b}".repeat(60)),
        "echo {1..999999999999} {1..99999999999999999999} ~99999999999999999999999".into(),
        "f() { f; f; }; f".into(),
        "echo if if if if if if if if if if if if if if".into(),
        "echo '. /tmp/self' > /tmp/self; . /tmp/self".into(),
    ] {
        let refusals = scene.judge(&shell(&format!("{start}\ncat latest")));
        assert_eq!(refusals.map(|refusals| refusals.len()), Ok(1), "{start:.40}");
    }
}
