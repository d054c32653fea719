//! The tables that the sandbox holds: the snapshot's, and the outputs of earlier steps.

mod csv;
mod decode;
mod infer;
mod steps;
mod stored;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::{DataFusionError, Result, plan_err};
use dda_guest::storage::{self, Layout};

pub use infer::looks_typed;

enum Origin {
    Snapshot {
        alias: String,
    },
    Csv(PathBuf),
    Figures(PathBuf),
    /// Two things would have this name, so that either choice could be a silent mistake.
    Ambiguous(String),
}

pub struct Source {
    origin: Origin,
    opened: OnceCell<Arc<dyn TableProvider>>,
}

/// Every table by its name in lower case. Nothing is read yet.
pub fn mounted() -> BTreeMap<String, Source> {
    let aliases = storage::aliases().into_iter();
    let snapshot = aliases.map(|alias| (alias.clone(), Origin::Snapshot { alias }));
    let mut tables = BTreeMap::new();
    for (name, origin) in snapshot.chain(steps::outputs()) {
        let name = name.to_lowercase();
        let origin =
            if tables.contains_key(&name) { Origin::Ambiguous(name.clone()) } else { origin };
        tables.insert(name, Source { origin, opened: OnceCell::new() });
    }
    tables
}

impl Source {
    pub fn open(&self) -> Result<Arc<dyn TableProvider>> {
        if let Some(table) = self.opened.get() {
            return Ok(table.clone());
        }
        let table: Arc<dyn TableProvider> = match &self.origin {
            Origin::Snapshot { alias } => {
                Arc::new(stored::Table::new(Layout::of(alias).map_err(DataFusionError::Plan)?))
            }
            Origin::Csv(path) => Arc::new(steps::read_csv(path)?),
            Origin::Figures(path) => Arc::new(steps::read_figures(path)?),
            Origin::Ambiguous(name) => {
                return plan_err!("two sources or outputs are called `{name}`; rename one of them");
            }
        };
        Ok(self.opened.get_or_init(|| table).clone())
    }
}
