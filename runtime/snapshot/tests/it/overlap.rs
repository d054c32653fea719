//! Rows that two tables have in common, told from rows that are alike by chance.

use std::sync::Arc;

use dda_guest::Rng;
use dda_snapshot::{Input, Overlap, Table, capture};

use crate::harness::Memory;

fn overlap(tables: [&[String]; 2]) -> Overlap {
    let chunks = Memory::default();
    let [ours, theirs] = tables.map(|rows| {
        let file =
            Input::new("t.csv", Arc::new(format!("arm,total\n{}", rows.concat()).into_bytes()));
        capture(&[file], &Default::default(), None, &chunks, &()).unwrap().table.unwrap()
    });
    Table::overlap((&ours, &chunks), (&theirs, &chunks)).unwrap()
}

#[test]
fn fresh_rows_pass_and_copied_ones_are_found_however_few_values_there_are() {
    let mut rng = Rng::from_seed(1);
    for values in [2, 30, 1000, 100_000, 1 << 31] {
        let mut rows = |count| {
            Vec::from_iter(
                (0..count).map(|_| format!("{},{}\n", ["a", "b"][rng.below(2)], rng.below(values))),
            )
        };
        let (old, new) = (rows(1000), rows(1000));
        assert!(!overlap([&new, &old]).is_beyond_chance, "{values}");
        let grown = overlap([&[&old[800..], &new].concat(), &old]);
        assert!(grown.is_beyond_chance && grown.rows >= 200, "{values}");
        if values == 1 << 31 {
            let one = overlap([&[&new[..], &old[..1]].concat(), &old]);
            assert_eq!(one, Overlap { rows: 1, is_beyond_chance: true });
        }
    }
}
