//! The tables that a scan reads: the snapshot's, the outputs of earlier steps, and rows in memory.

mod csv;
mod infer;
pub mod steps;
pub mod stored;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use dda_guest::storage::Layout;
pub use infer::looks_typed;

use crate::data::{Id, Rows, Schema};
use crate::plan::{Grain, Plan};
use crate::run::{Flow, Sink, in_batches};
use crate::types::Type;

pub enum Table {
    Stored(Layout),
    /// With the grain of each column, unless all are constants.
    Held(Vec<Rows>, Vec<Grain>),
    /// The outer rows of a subquery, or the latest rows of a recursion.
    Changing(RefCell<Rows>),
    /// Those columns of a plan, which is run when they are first needed.
    Once(Box<Plan>, Vec<Id>, OnceCell<Vec<Rows>>, Vec<Grain>),
}

/// A table with the names and types of its columns.
#[derive(Clone)]
pub struct Named {
    pub table: Rc<Table>,
    pub columns: Vec<(String, Type)>,
}

impl Table {
    pub fn of_constants(rows: Rows) -> Rc<Self> {
        Rc::new(Self::Held(vec![rows], Vec::new()))
    }

    /// `ids` name all its columns, and `wanted` has those to read.
    pub fn scan(&self, ids: &[Id], wanted: &Schema, sink: Sink) -> Flow {
        let mut hand_on = |all: &[Rows]| {
            all.iter().try_for_each(|rows| in_batches(&rows.named(ids), wanted, sink))
        };
        match self {
            Self::Stored(layout) => stored::scan(layout, ids, wanted, sink),
            Self::Held(all, _) => hand_on(all),
            Self::Changing(_) => hand_on(&[self.latest()]),
            Self::Once(plan, own_ids, all, _) => match all.get() {
                Some(all) => hand_on(all),
                None => {
                    let rows = plan.rows(own_ids)?;
                    hand_on(all.get_or_init(|| rows))
                }
            },
        }
    }

    pub fn guessed_rows(&self) -> u64 {
        match self {
            Self::Stored(layout) => layout.rows,
            Self::Held(all, _) => all.iter().map(|rows| rows.count as u64).sum(),
            Self::Changing(rows) => rows.borrow().count as u64,
            Self::Once(plan, ..) => plan.guessed_rows(),
        }
    }

    fn changing(&self) -> &RefCell<Rows> {
        let Self::Changing(rows) = self else { panic!("a table is fixed") };
        rows
    }

    pub fn latest(&self) -> Rows {
        self.changing().borrow().clone()
    }

    pub fn change_to(&self, rows: Rows) {
        self.changing().replace(rows);
    }
}
