use super::keys::Keys;
use super::{Cells, FromRow, Groups, Table};
use crate::Decimal;
use crate::stats::Summary;
use crate::storage::Column;

const LONG_RUN: usize = 64;

/// A table and the columns that group its rows. Each method is one pass over the table, and keeps
/// only a result for each group in memory.
#[derive(Clone)]
pub struct Grouped {
    pub(super) table: Table,
    pub(super) keys: Vec<Column>,
}

impl Grouped {
    /// Groups by one more column.
    #[track_caller]
    pub fn and(mut self, column: &str) -> Self {
        self.keys.extend(self.table.named(&[column]));
        self
    }

    pub fn count(&self) -> Groups<u64> {
        self.gather([], u64::default, |counts, groups, []| {
            groups.iter().for_each(|&group| counts[group as usize] += 1);
        })
    }

    /// [`Table::summary`] for each group.
    #[track_caller]
    pub fn summary(&self, column: &str) -> Groups<Summary> {
        let mut runs = Vec::new();
        self.gather([column], Summary::default, |summaries, groups, [cells]| {
            let (values, count) = (cells.numbers_or_anything(), summaries.len());
            let rows =
                groups.iter().zip(&*values).enumerate().filter(|(row, _)| !cells.is_null(*row));
            // Many values of a group are added far faster together.
            if count * LONG_RUN > groups.len() {
                return rows
                    .for_each(|(_, (&group, &value))| summaries[group as usize].push(value));
            }
            runs.resize_with(count, Vec::new);
            rows.for_each(|(_, (&group, &value))| runs[group as usize].push(value));
            for (summary, run) in summaries.iter_mut().zip(&mut runs) {
                summary.extend_from_slice(run);
                run.clear();
                run.shrink_to(4 * groups.len() / count);
            }
        })
    }

    /// [`Table::total`] for each group.
    #[track_caller]
    pub fn total(&self, column: &str) -> Groups<Decimal> {
        self.fold([column], Decimal::default(), |total, (value,): (Option<Decimal>,)| {
            *total = *total + value.unwrap_or_default();
        })
    }

    /// [`Table::numbers`] for each group.
    #[track_caller]
    pub fn numbers(&self, column: &str) -> Groups<Vec<f64>> {
        self.gather([column], Vec::new, |numbers, groups, [cells]| {
            for (&group, &value) in groups.iter().zip(&*cells.numbers()) {
                numbers[group as usize].push(value);
            }
        })
    }

    /// Any aggregate: each group begins as `start`, and `add` sees each of its rows in order.
    #[track_caller]
    pub fn fold<T: Clone, R: FromRow<N>, const N: usize>(
        &self,
        columns: [&str; N],
        start: T,
        mut add: impl FnMut(&mut T, R),
    ) -> Groups<T> {
        self.gather(
            columns,
            || start.clone(),
            |states, groups, cells| {
                for (row, &group) in groups.iter().enumerate() {
                    add(&mut states[group as usize], R::from_row(cells, row));
                }
            },
        )
    }

    #[track_caller]
    fn gather<T, const N: usize>(
        &self,
        columns: [&str; N],
        start: impl Fn() -> T,
        mut add: impl FnMut(&mut [T], &[u32], &[Cells; N]),
    ) -> Groups<T> {
        let (mut keys, mut states) = (Keys::default(), Vec::new());
        for (_, cells) in self.table.scan([self.keys.clone(), self.table.named(&columns)].concat())
        {
            let (key_cells, cells) = cells.split_last_chunk().expect("the keys come first");
            let groups = keys.number(key_cells);
            states.resize_with(keys.count(), &start);
            add(&mut states, &groups, cells);
        }
        Groups::sorted(keys.into_keys().into_iter().zip(states))
    }
}
