//! What scalar and aggregate functions share: a name, and a closure that settles their types.

use std::fmt;
use std::hash::{Hash, Hasher};

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, plan_datafusion_err};
use datafusion::logical_expr::{Signature, Volatility};

use crate::types::{Resolver, name_of};

/// Two functions of one name are the same function.
pub struct Declared<Name, Body> {
    pub name: Name,
    pub body: Body,
    pub signature: Signature,
    usage: &'static str,
    resolve: Resolver,
}

impl<Name: fmt::Display, Body> Declared<Name, Body> {
    /// `usage` completes "it takes …" in the error for wrong arguments.
    pub fn new(name: Name, usage: &'static str, resolve: Resolver, body: Body) -> Self {
        let signature = Signature::user_defined(Volatility::Immutable);
        Self { name, body, signature, usage, resolve }
    }

    /// Wrong arguments are left for `result_for` to refuse: DataFusion buries an error from here.
    pub fn converted(&self, given: &[DataType]) -> Vec<DataType> {
        (self.resolve)(given).map_or_else(|| given.to_vec(), |(converted, _)| converted)
    }

    pub fn result_for(&self, given: &[DataType]) -> Result<DataType> {
        (self.resolve)(given).map(|(_, result)| result).ok_or_else(|| {
            let Self { name, usage, .. } = self;
            let given = Vec::from_iter(given.iter().map(name_of)).join(", ");
            plan_datafusion_err!("`{name}` cannot take ({given}); it takes {usage}")
        })
    }
}

impl<Name: fmt::Display, Body> fmt::Debug for Declared<Name, Body> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl<Name: Eq, Body> PartialEq for Declared<Name, Body> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<Name: Eq, Body> Eq for Declared<Name, Body> {}

impl<Name: Hash, Body> Hash for Declared<Name, Body> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}
