//! The functions that make as much as a number says. One row of a caller could otherwise take all memory.

use std::sync::Arc;

use arrow::{
    array::{AsArray, Int64Array},
    compute::{cast, kernels::length::length},
    datatypes::{DataType, FieldRef, Int64Type},
};
use datafusion::{
    common::{Result, resources_err},
    logical_expr::{
        ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
        expr::ScalarFunction,
    },
};

use super::Refusal;

const MOST_VALUE_BYTES: i64 = 16 << 20;
const MOST_BATCH_BYTES: i64 = 512 << 20;
const BYTES_PER_ELEMENT: i64 = 16;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Bounded {
    inner: Arc<ScalarUDF>,
    signature: Signature,
}

impl Bounded {
    /// Each of them has the number as its second argument.
    pub fn function(call: &ScalarFunction) -> Option<ScalarUDF> {
        let is_growing = ["repeat", "lpad", "rpad", "array_repeat", "array_resize"].contains(&call.name());
        let signature = || Signature::any(call.args.len(), Volatility::Immutable);
        is_growing.then(|| Self { inner: call.func.clone(), signature: signature() }.into())
    }

    /// About how many bytes each row's value would have.
    fn sizes(&self, call: &ScalarFunctionArgs, counts: &Int64Array) -> Result<Vec<i64>> {
        let counts = counts.iter().map(Option::unwrap_or_default);
        let per_count = if self.inner.name().starts_with("array") { BYTES_PER_ELEMENT } else { 1 };
        if !self.inner.name().ends_with("repeat") || !call.args[0].data_type().is_string() {
            return Ok(counts.map(|count| count.saturating_mul(per_count)).collect());
        }
        let lengths = cast(&length(&call.args[0].to_array(call.number_rows)?)?, &DataType::Int64)?;
        let lengths = lengths.as_primitive::<Int64Type>().iter().map(|length| length.unwrap_or(0) + per_count - 1);
        Ok(counts.zip(lengths).map(|(count, length)| count.saturating_mul(length)).collect())
    }
}

impl ScalarUDFImpl for Bounded {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.inner.return_type(arguments)
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs<'_>) -> Result<FieldRef> {
        self.inner.return_field_from_args(arguments)
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let given = cast(&call.args[1].to_array(call.number_rows)?, &DataType::Int64)?;
        // Some of DataFusion's reserve room for a negative number as if it were huge.
        let counts: Int64Array = given.as_primitive::<Int64Type>().unary(|count| count.max(0));
        if counts.values() != given.as_primitive::<Int64Type>().values() {
            call.args[1] = cast(&counts, &call.args[1].data_type())?.into();
        }
        let (name, sizes) = (self.name(), self.sizes(&call, &counts)?);
        let too_large = (0..sizes.len()).filter(|row| sizes[*row] > MOST_VALUE_BYTES);
        let cause = || format!("`{name}` may make at most {} MiB", MOST_VALUE_BYTES >> 20);
        Refusal::unless_empty(sizes.len(), too_large.map(|row| (row, cause())).collect())?;
        if sizes.iter().sum::<i64>() > MOST_BATCH_BYTES {
            return resources_err!("`{name}` may make at most {} MiB from one batch of rows", MOST_BATCH_BYTES >> 20);
        }
        self.inner.invoke_with_args(call)
    }
}
