use crate::dice::Dice;
use crate::scene::{Scene, shell};
use crate::tables::{PASSES, REFUSED, sections};

const SCRAPS: [&str; 32] = [
    "'", "\"", "`", "$(", "${", "$((", ")", "}", "{", "(", "[", "]", "<<", "<<-", "<", ">", "|",
    "&", ";", "\n", "\\", " ", "é", "\0", "*", "~", "''", " -", "<<''", "#", "\t", "a",
];

/// Whether it could be parsed. Neither a panic nor a hang may be why not.
fn is_judged(scene: &Scene, command: &str) -> bool {
    let Err(error) = scene.judge(&shell(command)) else { return true };
    let broke = error.cause.contains("the parser failed") || error.cause.contains("seconds");
    assert!(!broke, "{command:?}: {error}");
    false
}

#[test]
fn a_mangled_command_is_judged_or_called_unparsable() {
    let (scene, mut dice) = (Scene::new(), Dice(7));
    let tables = [PASSES, REFUSED].into_iter().flat_map(sections);
    let commands: Vec<_> = tables.flat_map(|(_, commands)| commands).collect();
    let mut mangled = || {
        let mut command = dice.pick(&commands);
        for _ in 0..=dice.below(4) {
            let at = command.floor_char_boundary(dice.below(command.len() + 1));
            let end = command.floor_char_boundary(at + dice.below(12));
            match dice.below(4) {
                0 => command.replace_range(at..end, ""),
                1 => command.insert_str(at, &dice.pick(&commands)),
                _ => command.insert_str(at, dice.pick(&SCRAPS)),
            }
        }
        command
    };
    assert!((0..5_000).filter(|_| is_judged(&scene, &mangled())).count() > 1_000);
}

#[test]
fn scraps_of_syntax_are_judged_or_called_unparsable() {
    let (scene, mut dice) = (Scene::new(), Dice(1));
    let mut scraps = || (0..2 + dice.below(10)).map(|_| dice.pick(&SCRAPS)).collect::<String>();
    assert!((0..10_000).filter(|_| is_judged(&scene, &scraps())).count() > 500);
}

#[test]
fn a_verdict_is_the_same_however_the_command_is_wrapped() {
    let (scene, mut dice, mut wrong) = (Scene::new(), Dice(3), Vec::new());
    let tables = [PASSES, REFUSED].into_iter().flat_map(sections);
    for (heading, commands) in tables.filter(|(heading, _)| heading[0] == "locked") {
        for mut command in commands {
            for _ in 0..2 {
                let quoted = format!("'{}'", command.replace('\'', r"'\''"));
                command = dice.pick(&[
                    format!("bash -c {quoted}"),
                    format!("eval {quoted}"),
                    format!("timeout 5 env A=1 sh -c {quoted} 2>&1 | tail -5"),
                    format!("true && {{ :\n{command}\n}}"),
                    format!("(:\n{command}\n) > /dev/null"),
                    format!("if true; then :\n{command}\nfi"),
                    format!("for round in 1; do :\n{command}\ndone"),
                    format!("step() {{ :\n{command}\n}}; step"),
                    format!("cd .. && cd study\n{command}"),
                ]);
            }
            let refusals = scene.judge(&shell(&command)).expect(&command);
            let guards: Vec<_> = refusals.iter().map(|refusal| refusal.guard.to_string()).collect();
            wrong.extend((guards != heading[1..]).then_some((command, guards)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
