//! A scalar function made of two closures: one for its types, one for its values.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Datum, PrimitiveArray, Scalar, StringViewArray};
use datafusion::arrow::datatypes::{ArrowPrimitiveType, DataType};
use datafusion::common::{Result, ScalarValue, exec_err};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};

use crate::declared::Declared;
use crate::types::Resolver;

/// The arguments for one batch of rows, in the types that the resolver asked for.
pub struct Call<'a> {
    pub name: &'a str,
    pub result: &'a DataType,
    values: &'a [ColumnarValue],
    rows: usize,
}

impl Call<'_> {
    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn kind(&self, index: usize) -> DataType {
        self.values[index].data_type()
    }

    pub fn array(&self, index: usize) -> Result<ArrayRef> {
        self.values[index].to_array(self.rows)
    }

    /// Unlike [`array`](Self::array), this does not repeat a constant for each row.
    pub fn datum(&self, index: usize) -> Result<Box<dyn Datum>> {
        Ok(match &self.values[index] {
            ColumnarValue::Array(values) => Box::new(values.clone()),
            ColumnarValue::Scalar(value) => Box::new(Scalar::new(value.to_array()?)),
        })
    }

    pub fn primitive<T: ArrowPrimitiveType>(&self, index: usize) -> Result<PrimitiveArray<T>> {
        Ok(self.array(index)?.as_primitive().clone())
    }

    pub fn texts(&self, index: usize) -> Result<StringViewArray> {
        Ok(self.array(index)?.as_string_view().clone())
    }

    /// An argument that chooses what the function does, such as a pattern or a unit.
    pub fn constant(&self, index: usize) -> Result<&str> {
        if let ColumnarValue::Scalar(value) = &self.values[index]
            && let Some(Some(text)) = value.try_as_str()
        {
            return Ok(text);
        }
        exec_err!("`{}` needs one fixed text as argument {}", self.name, index + 1)
    }
}

type Function = Declared<String, Box<dyn Fn(&Call) -> Result<ArrayRef> + Send + Sync>>;

pub fn function(
    name: impl Into<String>,
    usage: &'static str,
    resolve: Resolver,
    body: impl Fn(&Call) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Arc<ScalarUDF> {
    Arc::new(Function::new(name.into(), usage, resolve, Box::new(body)).into())
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        &self.name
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

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let rows = if is_constant { 1 } else { call.number_rows };
        let (name, result) = (self.name.as_str(), call.return_type());
        let values = (self.body)(&Call { name, result, values: &call.args, rows })?;
        Ok(match is_constant {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&values, 0)?),
            false => ColumnarValue::Array(values),
        })
    }
}
