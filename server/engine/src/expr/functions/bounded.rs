//! The functions that make as much as a number says. One row of a caller could otherwise take all memory.

use std::sync::Arc;

use arrow::{
    array::{AsArray, Int64Array},
    compute::{cast, kernels::length::length},
    datatypes::{DataType, FieldRef, Int64Type, IntervalMonthDayNanoType, IntervalUnit, TimeUnit},
};
use datafusion::{
    common::{Result, resources_err},
    logical_expr::{
        ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
    },
};

use super::Refusal;

const MOST_VALUE_BYTES: i64 = 16 << 20;
const MOST_BATCH_BYTES: i64 = 512 << 20;
const BYTES_PER_ELEMENT: i64 = 16;
/// Each has the number as its second argument.
const COUNTED: [&str; 5] = ["repeat", "lpad", "rpad", "array_repeat", "array_resize"];

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Bounded {
    inner: Arc<ScalarUDF>,
    signature: Signature,
}

impl Bounded {
    pub fn function(inner: &Arc<ScalarUDF>) -> Option<ScalarUDF> {
        let is_growing = COUNTED.contains(&inner.name()) || ["range", "generate_series"].contains(&inner.name());
        is_growing
            .then(|| Self { inner: inner.clone(), signature: Signature::variadic_any(Volatility::Immutable) }.into())
    }

    /// About how many bytes each row's value would have.
    fn sizes(&self, call: &mut ScalarFunctionArgs) -> Result<Vec<i64>> {
        let given = cast(&call.args[1].to_array(call.number_rows)?, &DataType::Int64)?;
        // Some of DataFusion's reserve room for a negative number as if it were huge.
        let counts: Int64Array = given.as_primitive::<Int64Type>().unary(|count| count.max(0));
        if counts.values() != given.as_primitive::<Int64Type>().values() {
            call.args[1] = cast(&counts, &call.args[1].data_type())?.into();
        }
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

/// The same for `range` and `generate_series`. Dates and times are counted in nanoseconds, with months of 28 days.
fn series_sizes(call: &ScalarFunctionArgs) -> Result<Vec<i64>> {
    const DAY: f64 = 86_400e9;
    let arguments = call.args.iter().map(|argument| {
        let values = argument.to_array(call.number_rows)?;
        let unit = match values.data_type() {
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                let steps = values.as_primitive::<IntervalMonthDayNanoType>().values().iter();
                return Ok(steps
                    .map(|it| (it.months as f64 * 28.0 + it.days as f64) * DAY + it.nanoseconds as f64)
                    .collect());
            }
            DataType::Date32 => DAY,
            DataType::Timestamp(TimeUnit::Second, _) => 1e9,
            DataType::Date64 | DataType::Timestamp(TimeUnit::Millisecond, _) => 1e6,
            DataType::Timestamp(TimeUnit::Microsecond, _) => 1e3,
            _ => 1.0,
        };
        let numbers = cast(&values, &DataType::Int64)?;
        Ok(numbers.as_primitive::<Int64Type>().iter().map(|it| it.map_or(f64::NAN, |it| it as f64 * unit)).collect())
    });
    let arguments: Vec<Vec<f64>> = arguments.collect::<Result<_>>()?;
    let count = |row: usize| match &arguments[..] {
        [end] => end[row],
        [start, end] => end[row] - start[row],
        [start, end, step] if step[row] != 0.0 => (end[row] - start[row]) / step[row],
        _ => 0.0,
    };
    Ok((0..call.number_rows).map(|row| (count(row) as i64).max(0).saturating_mul(BYTES_PER_ELEMENT)).collect())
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
        let name = self.name();
        let sizes = if COUNTED.contains(&name) { self.sizes(&mut call)? } else { series_sizes(&call)? };
        let too_large = (0..sizes.len()).filter(|row| sizes[*row] > MOST_VALUE_BYTES);
        let cause = || format!("`{name}` may make at most {} MiB", MOST_VALUE_BYTES >> 20);
        Refusal::unless_empty(sizes.len(), too_large.map(|row| (row, cause())).collect())?;
        if sizes.iter().sum::<i64>() > MOST_BATCH_BYTES {
            return resources_err!("`{name}` may make at most {} MiB from one batch of rows", MOST_BATCH_BYTES >> 20);
        }
        self.inner.invoke_with_args(call)
    }
}
