//! In the tables, `## STAGE [GUARD…]` begins a section, and `| ` continues a command on a new line.

use crate::scene::{Scene, shell};

pub const PASSES: &str = include_str!("passes.txt");
pub const REFUSED: &str = include_str!("refused.txt");

pub fn sections(table: &str) -> Vec<(Vec<&str>, Vec<String>)> {
    let mut sections: Vec<(_, Vec<String>)> = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty()) {
        if let Some(heading) = line.strip_prefix("## ") {
            sections.push((heading.split(' ').collect(), Vec::new()));
            continue;
        }
        let commands = &mut sections.last_mut().unwrap().1;
        match line.strip_prefix('|') {
            Some(more) => {
                commands.last_mut().unwrap().extend(["\n", more.strip_prefix(' ').unwrap_or(more)]);
            }
            None => commands.push(line.into()),
        }
    }
    sections
}

fn hold(table: &str) {
    let (mut wrong, mut count) = (Vec::new(), 0);
    for (heading, commands) in sections(table) {
        let scene = Scene::at(heading[0]);
        for command in commands {
            count += 1;
            let result = scene.judge(&shell(&command));
            let is_right = result.as_ref().is_ok_and(|refusals| {
                refusals.iter().map(|refusal| refusal.guard.to_string()).eq(heading[1..].to_vec())
                    && refusals.iter().all(|refusal| refusal.remedy.contains("`dda "))
            });
            if !is_right {
                wrong.push(format!("{heading:?} {command}\n    {result:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(count >= 130);
}

#[test]
fn ordinary_work_passes() {
    hold(PASSES);
}

#[test]
fn each_breach_is_refused_by_its_guards_alone() {
    hold(REFUSED);
}
