//! An aggregate function made of two closures: one for its types, one that picks its fold.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature,
};
use datafusion::physical_expr::expressions::Literal;

use super::accumulators::Accumulators;
use super::fold::{Distinct, Fold};
use crate::declared::Declared;
use crate::types::Resolver;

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

type Function = Declared<&'static str, Box<dyn Fn(&Call) -> Chosen + Send + Sync>>;

pub fn aggregate(
    name: &'static str,
    usage: &'static str,
    resolve: Resolver,
    choose: impl Fn(&Call) -> Chosen + Send + Sync + 'static,
) -> Arc<AggregateUDF> {
    Arc::new(Function::new(name, usage, resolve, Box::new(choose)).into())
}

impl Function {
    fn accumulators(&self, arguments: AccumulatorArgs) -> Chosen {
        (self.body)(&Call { name: self.name, arguments })
    }
}

impl AggregateUDFImpl for Function {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        Ok(self.converted(given))
    }

    fn return_type(&self, given: &[DataType]) -> Result<DataType> {
        self.result_for(given)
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
