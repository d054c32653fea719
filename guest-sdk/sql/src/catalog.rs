//! The tables and views that a query can name.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use sqlparser::ast::{Ident, Query};

use crate::failure::{Failure, Result, fail, no_such};
use crate::tables::{Named, steps, stored};

#[derive(Clone)]
pub enum Entry {
    Table(Named),
    /// With the names of its first columns. It is read anew at each use, as its tables may be replaced.
    View(Rc<Query>, Vec<Ident>),
}

enum Origin {
    Snapshot {
        alias: String,
    },
    Step(PathBuf),
    /// Two things would have this name, so that either choice could be a silent mistake.
    Ambiguous,
}

pub struct Catalog {
    /// What the sandbox holds, by its name in lower case. Each is opened when a query first names it.
    mounted: BTreeMap<String, (Origin, OnceCell<Named>)>,
    created: BTreeMap<String, Entry>,
}

impl Catalog {
    pub fn new() -> Self {
        let aliases = dda_guest::storage::aliases().into_iter();
        let snapshot = aliases.map(|alias| (alias.clone(), Origin::Snapshot { alias }));
        let steps = steps::outputs().into_iter().map(|(name, path)| (name, Origin::Step(path)));
        let mut mounted = BTreeMap::new();
        for (name, origin) in snapshot.chain(steps) {
            let name = name.to_lowercase();
            let origin = if mounted.contains_key(&name) { Origin::Ambiguous } else { origin };
            mounted.insert(name, (origin, OnceCell::new()));
        }
        Self { mounted, created: BTreeMap::new() }
    }

    pub fn get(&self, name: &str) -> Result<Option<Entry>> {
        let Some((origin, opened)) = self.mounted.get(name) else {
            return Ok(self.created.get(name).cloned());
        };
        let table = match (opened.get(), origin) {
            (Some(table), _) => table.clone(),
            (None, Origin::Snapshot { alias }) => stored::open(alias)?,
            (None, Origin::Step(path)) => steps::read(path)?,
            (None, Origin::Ambiguous) => {
                return fail!("two sources or outputs are called `{name}`; rename one of them");
            }
        };
        Ok(Some(Entry::Table(opened.get_or_init(|| table).clone())))
    }

    /// Whether `name` is to be created now; an error if it is taken.
    pub fn may_create(&self, name: &str, replace: bool, if_not_exists: bool) -> Result<bool> {
        if self.mounted.contains_key(name) {
            return fail!("the name `{name}` belongs to locked data; choose another");
        }
        match self.created.contains_key(name) {
            true if if_not_exists => Ok(false),
            true if !replace => fail!("there is a `{name}` already; use CREATE OR REPLACE"),
            _ => Ok(true),
        }
    }

    pub fn insert(&mut self, name: String, entry: Entry) {
        self.created.insert(name, entry);
    }

    pub fn remove(&mut self, name: &str, if_exists: bool) -> Result<()> {
        if self.mounted.contains_key(name) {
            return fail!("the table `{name}` is locked data, and cannot be dropped");
        }
        if self.created.remove(name).is_none() && !if_exists {
            return Err(self.no_table(name, []));
        }
        Ok(())
    }

    pub fn no_table(&self, name: &str, others: impl IntoIterator<Item = String>) -> Failure {
        let names = self.mounted.keys().chain(self.created.keys()).cloned();
        no_such("table", name, names.chain(others).collect())
    }
}
