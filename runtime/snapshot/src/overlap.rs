//! How many rows of one table are in another.

use std::hash::{BuildHasher, RandomState};

use dda_core::{ChunkSource, Result};

use crate::Table;
use crate::lookup::cells;

/// Where few rows differ, so many in a row still tell a copy from chance.
const STRETCH: usize = 32;

/// The rows of a table that an earlier one has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// Equal in every column that both have. A row of the earlier table counts once.
    pub rows: u64,
    /// More rows are equal than rows that merely look alike would be.
    pub is_beyond_chance: bool,
}

impl Table {
    /// Each table comes with its chunks. It takes 16 bytes of memory for each row of both.
    pub fn overlap(
        (table, chunks): (&Self, &dyn ChunkSource),
        (earlier, earlier_chunks): (&Self, &dyn ChunkSource),
    ) -> Result<Overlap> {
        let (mut ours, mut theirs, hasher) = (Vec::new(), Vec::new(), RandomState::new());
        for (at, column) in table.schema.columns.iter().enumerate() {
            let same = earlier.schema.columns.iter().position(|it| {
                it.name == column.name
                    && it.pii == column.pii
                    && (!it.pii || table.key == earlier.key)
            });
            // A new folder does not make its rows new.
            if let Some(same) = same.filter(|_| !column.partition) {
                ours.push(at);
                theirs.push(same);
            }
        }
        let ours = table.fingerprints(&ours, chunks, &hasher)?;
        let theirs = earlier.fingerprints(&theirs, earlier_chunks, &hasher)?;
        let stretches =
            |rows: &[u64]| Vec::from_iter(rows.windows(STRETCH).map(|it| hasher.hash_one(it)));
        let by_stretches = compare(stretches(&ours), stretches(&theirs)).is_beyond_chance;
        let by_rows = compare(ours, theirs);
        Ok(Overlap { is_beyond_chance: by_rows.is_beyond_chance || by_stretches, ..by_rows })
    }

    fn fingerprints(
        &self,
        columns: &[usize],
        chunks: &dyn ChunkSource,
        hasher: &RandomState,
    ) -> Result<Vec<u64>> {
        let mut all = Vec::new();
        for (group, &rows) in self.groups.iter().enumerate().filter(|_| !columns.is_empty()) {
            let start = all.len();
            all.resize(start + rows as usize, 0);
            for &column in columns {
                let chunk = chunks.fetch(self.chunks[column][group].digest)?;
                let cells = cells(chunk.bytes(), self.schema.columns[column].kind)?;
                all[start..]
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(row, cell)| *row = hasher.hash_one((*row, cell)));
            }
        }
        Ok(all)
    }
}

/// A fresh row equals one that stands alone in the earlier table with the chance 2 × pairs / rows,
/// where pairs counts those that stand there twice (Good and Turing).
fn compare(mut ours: Vec<u64>, mut theirs: Vec<u64>) -> Overlap {
    ours.sort_unstable();
    theirs.sort_unstable();
    let (mut rows, mut met_alone, mut pairs, mut repeats) = (0, 0.0, 0.0, false);
    for same in theirs.chunk_by(u64::eq) {
        let met =
            ours.partition_point(|it| *it <= same[0]) - ours.partition_point(|it| *it < same[0]);
        rows += met.min(same.len()) as u64;
        met_alone += f64::from(same.len() == 1 && met > 0);
        pairs += f64::from(same.len() == 2);
        repeats |= same.len() > 1;
    }
    let by_chance =
        2.0 * (pairs + f64::from(repeats)) * ours.len() as f64 / theirs.len().max(1) as f64;
    Overlap { rows, is_beyond_chance: met_alone > by_chance + 3.0 * by_chance.sqrt() }
}
