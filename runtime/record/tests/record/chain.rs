//! A line that was changed, dropped or moved is found, even if its own checksum was made again.

use dda_core::Digest;
use dda_record::journal::Journal;

use crate::dice::Dice;
use crate::story::{AT, journal, random};

/// With another time, and the `sum` that SPEC.md prescribes.
fn resealed(line: &str) -> String {
    let body = line.rsplit_once(",\"sum\"").unwrap().0.replace(AT, "2020-01-01T00:00:00Z");
    format!("{body},\"sum\":\"{}\"}}\n", Digest::of(body.as_bytes()))
}

#[test]
fn the_first_line_that_does_not_hold_is_named() {
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let sound = journal(&random(dice));
        let text = String::from_utf8(sound.to_bytes()).unwrap();
        let lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
        let at = dice.below(lines.len() - 1);
        let later = at + 1 + dice.below(lines.len() - 1 - at);
        let found_at = |index: usize, change: &dyn Fn(&mut Vec<String>)| {
            let mut lines = lines.clone();
            change(&mut lines);
            for known in [&Journal::default(), &sound] {
                let problem = Journal::parse(lines.concat().as_bytes(), known).unwrap_err();
                let line = format!("line {} ", index + 1);
                assert!(problem.to_string().contains(&line), "seed {seed}: {problem}");
            }
        };
        found_at(later, &|lines| lines[later] = lines[later].replace(AT, "2020-01-01T00:00:00Z"));
        found_at(at + 1, &|lines| lines[at] = resealed(&lines[at]));
        found_at(at, &|lines| drop(lines.drain(at..later)));
        found_at(at, &|lines| lines.swap(at, later));
        found_at(later, &|lines| lines.insert(later, lines[at].clone()));
    }
}

#[test]
fn a_chain_that_was_cut_or_made_again_holds_but_does_not_cover_another_copy() {
    for seed in 0..200 {
        let dice = &mut Dice(seed);
        let mut steps = random(dice);
        let sound = journal(&steps);
        steps.remove(dice.below(steps.len()));
        let forged = Journal::parse(&journal(&steps).to_bytes(), &sound).unwrap().journal;
        assert!(sound.covers(&sound) && !forged.covers(&sound), "seed {seed}");
        assert_eq!(forged.seq_of(sound.head()), None, "seed {seed}");
    }
}
