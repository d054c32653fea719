//! An aggregate function made of two closures: one for its types, one that picks its fold.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature, Volatility,
};
use datafusion::physical_expr::expressions::Literal;

use super::accumulators::Accumulators;
use super::fold::{Distinct, Fold};
use crate::types::{Resolver, misuse};

pub type Chosen = Result<Box<dyn Accumulators>>;

/// One use of the function in a query.
pub struct Call<'a> {
    pub name: &'static str,
    arguments: AccumulatorArgs<'a>,
}

impl Call<'_> {
    pub fn input(&self) -> &DataType {
        self.arguments.expr_fields[0].data_type()
    }

    pub fn result(&self) -> DataType {
        self.arguments.return_type().clone()
    }

    /// An argument that is the same for all rows; `None` if it was left out.
    pub fn constant(&self, index: usize) -> Result<Option<&ScalarValue>> {
        let Some(argument) = self.arguments.exprs.get(index) else { return Ok(None) };
        match argument.downcast_ref::<Literal>().map(Literal::value) {
            Some(value) if !value.is_null() => Ok(Some(value)),
            _ => plan_err!("`{}` needs a constant as argument {}", self.name, index + 1),
        }
    }

    pub fn number_or(&self, index: usize, default: f64) -> Result<f64> {
        self.constant(index)?.map_or(Ok(default), |value| value.clone().try_into())
    }

    pub fn fold(&self, fold: impl Fold) -> Chosen {
        Ok(if self.arguments.is_distinct { Box::new(Distinct(fold)) } else { Box::new(fold) })
    }
}

struct Function {
    name: &'static str,
    usage: &'static str,
    resolve: Resolver,
    choose: Box<dyn Fn(&Call) -> Chosen + Send + Sync>,
    signature: Signature,
}

/// `usage` completes "it takes …" in the error for wrong arguments.
pub fn aggregate(
    name: &'static str,
    usage: &'static str,
    resolve: Resolver,
    choose: impl Fn(&Call) -> Chosen + Send + Sync + 'static,
) -> Arc<AggregateUDF> {
    let signature = Signature::user_defined(Volatility::Immutable);
    Arc::new(Function { name, usage, resolve, choose: Box::new(choose), signature }.into())
}

impl Function {
    fn accumulators(&self, arguments: AccumulatorArgs) -> Chosen {
        (self.choose)(&Call { name: self.name, arguments })
    }
}

impl AggregateUDFImpl for Function {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Wrong arguments are left for `return_type` to refuse: DataFusion buries an error from here.
    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        Ok((self.resolve)(given).map_or_else(|| given.to_vec(), |(converted, _)| converted))
    }

    fn return_type(&self, given: &[DataType]) -> Result<DataType> {
        let result = (self.resolve)(given).map(|(_, result)| result);
        result.ok_or_else(|| misuse(self.name, self.usage, given))
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let name = format!("{}[ticket]", arguments.name);
        Ok(vec![Arc::new(Field::new(name, DataType::UInt64, true))])
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(self.accumulators(arguments)?.plain())
    }

    fn create_sliding_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn Accumulator>> {
        Ok(self.accumulators(arguments)?.sliding())
    }

    fn groups_accumulator_supported(&self, _arguments: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        let result = arguments.return_type().clone();
        Ok(self.accumulators(arguments)?.grouped(result))
    }

    /// What an empty frame gives.
    fn default_value(&self, result: &DataType) -> Result<ScalarValue> {
        if self.name == "regr_count" { ScalarValue::new_zero(result) } else { result.try_into() }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}
