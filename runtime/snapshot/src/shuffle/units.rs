//! What was assigned at random, row by row or cluster by cluster, and another such assignment.

use dda_core::{Digest, Error, Result};
use indexmap::IndexSet;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::columns::numbered;
use crate::values::Values;

pub struct Units {
    /// The unit of each row. One with no value was not assigned, and stays as it is.
    of_row: Vec<Option<u32>>,
    first_row: Vec<u32>,
    /// The units of each stratum. Both come in the order of their first rows.
    strata: Vec<Vec<u32>>,
}

impl Units {
    pub fn of(column: &Values, within: &[Values], by: &[Values]) -> Result<Self> {
        let rows = column.rows();
        let (value, stratum) =
            (numbered(std::slice::from_ref(column), rows), numbered(within, rows));
        let cluster = if by.is_empty() { (0..rows).collect() } else { numbered(by, rows) };
        let mut units = Self { of_row: vec![None; rows], first_row: vec![], strata: vec![] };
        let (mut of_cluster, mut strata) = (vec![None; rows], IndexSet::new());
        for row in (0..rows).filter(|row| column.valid[*row]) {
            let unit = *of_cluster[cluster[row]].get_or_insert_with(|| {
                let (unit, place) =
                    (units.first_row.len() as u32, strata.insert_full(stratum[row]).0);
                units.strata.resize(strata.len(), Vec::new());
                units.strata[place].push(unit);
                units.first_row.push(row as u32);
                unit
            });
            let first = units.first_row[unit as usize] as usize;
            if by.iter().any(|column| !column.valid[row]) {
                return Err(unlike(
                    "a row that was assigned has no value in `by`",
                    "name a column that every such row has",
                ));
            } else if stratum[row] != stratum[first] {
                return Err(unlike(
                    "a cluster of `by` lies in several strata of `within`",
                    "if its numbers begin anew in each stratum, list both columns in `by`",
                ));
            } else if value[row] != value[first] {
                return Err(unlike(
                    "a cluster of `by` has several values of the column",
                    "name in `by` only what was assigned as a whole",
                ));
            }
            units.of_row[row] = Some(unit);
        }
        let value_of = |unit: &u32| value[units.first_row[*unit as usize] as usize];
        let is_mixed = |all: &Vec<u32>| all.iter().any(|unit| value_of(unit) != value_of(&all[0]));
        if !units.strata.iter().any(is_mixed) {
            return Err(unlike(
                "the column has one value in each stratum, so no shuffle changes it",
                "check `column` and `within`; what was assigned as a whole belongs in `by`",
            ));
        }
        Ok(units)
    }

    /// For each row, the row whose value it gets in shuffle `number`.
    pub fn donors(&self, seed: Digest, number: u32) -> Vec<u32> {
        if number == 0 {
            return (0..self.of_row.len() as u32).collect();
        }
        let key = Digest::derive("dda shuffle", &[seed.as_bytes(), &number.to_le_bytes()]);
        let (mut random, mut given) =
            (ChaCha20Rng::from_seed(*key.as_bytes()), self.first_row.clone());
        for units in &self.strata {
            for last in (1..units.len()).rev() {
                // It favours no unit by more than one part in 2³⁸.
                let other = ((u128::from(random.next_u64()) * (last as u128 + 1)) >> 64) as usize;
                given.swap(units[last] as usize, units[other] as usize);
            }
        }
        let rows = self.of_row.iter().zip(0..);
        rows.map(|(unit, row)| unit.map_or(row, |unit| given[unit as usize])).collect()
    }
}

fn unlike(cause: &str, remedy: &str) -> Error {
    Error::refused(
        format!("the data cannot have been assigned as `shuffle` says: {cause}"),
        dda_core::Step::Amend.amid(format!("{remedy}, and run "), ""),
    )
}
