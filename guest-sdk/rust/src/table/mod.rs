//! The locked tables, read a chunk at a time.

mod cells;
mod condition;
mod grouped;
mod groups;
mod keys;
mod value;

use std::path::Path;
use std::rc::Rc;

pub use self::cells::{Cells, FromCell, FromRow};
use self::condition::Truth;
pub use self::condition::{Col, Condition, col};
pub use self::grouped::Grouped;
pub use self::groups::{Groups, Key};
pub use self::value::Value;
use crate::Decimal;
use crate::stats::Summary;
use crate::storage::{Column, Layout};

/// The table of a source.
///
/// # Panics
/// If no source of that name has a table.
#[track_caller]
pub fn table(alias: &str) -> Table {
    Table { layout: Rc::new(or_panic(Layout::of(alias))), condition: None }
}

/// The rows of a table that meet its filters. It holds no data: each method reads the columns that
/// it names, a chunk at a time, so a table may be larger than memory.
///
/// Column names match in any case. A method panics on a name or a type that the table lacks.
#[derive(Clone)]
pub struct Table {
    layout: Rc<Layout>,
    condition: Option<Condition>,
}

#[track_caller]
fn or_panic<T>(result: Result<T, String>) -> T {
    match result {
        Ok(value) => value,
        Err(message) => panic!("{message}"),
    }
}

impl Table {
    /// The table that lies in `folder` as it would under `/tables`, for use outside the sandbox.
    pub fn in_folder(folder: impl AsRef<Path>) -> Option<Self> {
        Some(Self { layout: Rc::new(Layout::read(folder.as_ref())?), condition: None })
    }

    pub fn columns(&self) -> &[Column] {
        &self.layout.columns
    }

    /// The rows for which `condition` is true, and not false or unknown.
    #[track_caller]
    pub fn filter(&self, condition: Condition) -> Self {
        or_panic(condition.check(&self.layout));
        let both = self.condition.clone().into_iter().fold(condition, Condition::and);
        Self { condition: Some(both), ..self.clone() }
    }

    /// The rows that have a value in each of these columns.
    #[track_caller]
    pub fn drop_nulls<const N: usize>(&self, columns: [&str; N]) -> Self {
        let all = columns.map(|name| !col(name).is_null()).into_iter().reduce(Condition::and);
        match all {
            Some(all) => self.filter(all),
            None => self.clone(),
        }
    }

    pub fn count(&self) -> u64 {
        self.scan(Vec::new()).map(|(rows, _)| rows as u64).sum()
    }

    /// Count, mean, variance and range of a column's values. Nulls are left out, as in SQL.
    #[track_caller]
    pub fn summary(&self, column: &str) -> Summary {
        let mut summary = Summary::default();
        for [cells] in self.drop_nulls([column]).chunks([column]) {
            summary.extend_from_slice(&cells.numbers());
        }
        summary
    }

    /// The exact sum of a decimal or an integer column. Nulls are left out.
    #[track_caller]
    pub fn total(&self, column: &str) -> Decimal {
        self.rows([column]).filter_map(|(value,): (Option<Decimal>,)| value).sum()
    }

    /// A whole column in memory, a number for each row. It panics on a null, since leaving one out
    /// would shift this column against another: use [`Table::drop_nulls`] first.
    #[track_caller]
    pub fn numbers(&self, column: &str) -> Vec<f64> {
        let mut numbers = Vec::new();
        for [cells] in self.chunks([column]) {
            numbers.extend_from_slice(&cells.numbers());
        }
        numbers
    }

    /// A whole column in memory. It panics on a null unless `T` is an `Option`.
    #[track_caller]
    pub fn column<T: FromCell>(&self, name: &str) -> Vec<T> {
        self.rows([name]).map(|(value,)| value).collect()
    }

    /// Row by row, as a tuple or an array. It panics on a null unless that part is an `Option`.
    ///
    /// ```no_run
    /// # let orders = dda_guest::table("orders");
    /// for row in orders.rows(["arm", "total"]) {
    ///     let (arm, total): (String, Option<f64>) = row;
    /// }
    /// ```
    #[track_caller]
    pub fn rows<R: FromRow<N>, const N: usize>(
        &self,
        columns: [&str; N],
    ) -> impl Iterator<Item = R> + use<R, N> {
        let (mut chunks, mut cells, mut rows) = (self.chunks(columns), None, 0..0);
        std::iter::from_fn(move || {
            if rows.is_empty() {
                cells = chunks.next();
                rows = 0..cells.as_ref()?.first()?.rows();
            }
            Some(R::from_row(cells.as_ref()?, rows.next()?))
        })
    }

    /// Chunk by chunk, which is the quickest.
    #[track_caller]
    pub fn chunks<const N: usize>(
        &self,
        columns: [&str; N],
    ) -> impl Iterator<Item = [Cells; N]> + use<N> {
        self.scan(self.named(&columns))
            .map(|(_, cells)| cells.try_into().expect("one for each name"))
    }

    /// Groups by the values of a column. Nulls make a group of their own.
    #[track_caller]
    pub fn group_by(&self, column: &str) -> Grouped {
        Grouped { table: self.clone(), keys: self.named(&[column]) }
    }

    #[track_caller]
    fn named(&self, names: &[&str]) -> Vec<Column> {
        or_panic(names.iter().map(|name| self.layout.column(name).cloned()).collect())
    }

    /// For each chunk with rows that meet the condition: how many do, and their cells.
    fn scan(&self, columns: Vec<Column>) -> impl Iterator<Item = (usize, Vec<Cells>)> + use<> {
        let Self { layout, condition } = self.clone();
        (0..layout.groups.len()).filter_map(move |group| {
            let read = |column: &Column| Cells::of(column, or_panic(column.open().chunk(group)));
            let mut loaded: Vec<(&Column, Rc<Cells>)> = Vec::new();
            let rows = layout.groups[group];
            let kept = condition.as_ref().map(|condition| {
                let truths = condition.truths(rows, &mut |name| {
                    let column = or_panic(layout.column(name));
                    let known = loaded.iter().position(|(known, _)| known.name == column.name);
                    let index = known.unwrap_or_else(|| {
                        loaded.push((column, Rc::new(read(column))));
                        loaded.len() - 1
                    });
                    (Rc::clone(&loaded[index].1), column.kind)
                });
                true_rows(&truths)
            });
            let kept = kept.filter(|kept| kept.len() < rows);
            let rows = Some(kept.as_ref().map_or(rows, Vec::len)).filter(|&rows| rows > 0)?;
            let cells = columns.iter().map(|column| {
                let known = loaded.iter().position(|(known, _)| known.name == column.name);
                let mut cells = known.map_or_else(
                    || read(column),
                    |index| Rc::unwrap_or_clone(loaded.swap_remove(index).1),
                );
                kept.iter().for_each(|kept| cells.keep(kept));
                cells
            });
            Some((rows, cells.collect()))
        })
    }
}

/// Without a branch, which would be mispredicted half the time.
fn true_rows(truths: &[Truth]) -> Vec<u16> {
    let (mut rows, mut count) = (vec![0; truths.len()], 0);
    for (row, &truth) in truths.iter().enumerate() {
        rows[count] = row as u16;
        count += usize::from(truth == Truth::True);
    }
    rows.truncate(count);
    rows
}
