//! Arithmetic that fails where DataFusion's would wrap round, pass its precision or give infinity.

use arrow::{
    array::{Array, ArrayRef, AsArray, Datum, Scalar},
    compute::{cast, kernels::numeric},
    datatypes::{DataType, Decimal128Type, Decimal256Type, Float64Type},
    error::ArrowError,
    util::display::{ArrayFormatter, FormatOptions},
};
use datafusion::{
    common::{DataFusionError, Result, ScalarValue},
    logical_expr::{
        ColumnarValue, Expr, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
    },
};
use lenswork_tables::types::type_name;
use serde::{Deserialize, Serialize};

use super::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
}

impl Arithmetic {
    pub fn of(operator: Operator) -> Option<Self> {
        match operator {
            Operator::Plus => Some(Self::Add),
            Operator::Minus => Some(Self::Subtract),
            Operator::Multiply => Some(Self::Multiply),
            Operator::Divide => Some(Self::Divide),
            Operator::Modulo => Some(Self::Remainder),
            _ => None,
        }
    }

    /// The operation as a call, for operands that are coerced already and give `result`.
    ///
    /// `a + b - c` becomes one call, not one inside another, which DataFusion would take far longer to plan.
    pub fn call(self, left: Expr, right: Option<Expr>, result: DataType) -> Expr {
        let chain =
            if let Expr::ScalarFunction(call) = &left { call.func.inner().downcast_ref::<Chain>() } else { None };
        let (mut operations, mut operands) = match (chain.map(|chain| chain.operations.clone()), left) {
            (Some(operations), Expr::ScalarFunction(call)) => (operations, call.args),
            (_, other) => (Vec::new(), vec![other]),
        };
        operations.push((self, result));
        operands.extend(right);
        Chain::function(operations).call(operands)
    }

    fn sign(self) -> char {
        match self {
            Self::Add => '+',
            Self::Subtract => '-',
            Self::Multiply => '*',
            Self::Divide => '/',
            Self::Remainder => '%',
            Self::Negate => '~',
        }
    }

    fn apply(self, left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef, ArrowError> {
        let result = match self {
            Self::Add => numeric::add(left, right),
            Self::Subtract => numeric::sub(left, right),
            Self::Multiply => numeric::mul(left, right),
            Self::Divide => numeric::div(left, right),
            Self::Remainder => numeric::rem(left, right),
            Self::Negate => numeric::neg(left.get().0),
        }?;
        match *result.data_type() {
            DataType::Decimal128(digits, _) => {
                result.as_primitive::<Decimal128Type>().validate_decimal_precision(digits)?
            }
            DataType::Decimal256(digits, _) => {
                result.as_primitive::<Decimal256Type>().validate_decimal_precision(digits)?
            }
            // Infinity and NaN may pass through, but must not arise.
            _ if !is_finite(&result) && (result.len() > 1 || is_finite(left.get().0) && is_finite(right.get().0)) => {
                return Err(ArrowError::ArithmeticOverflow(String::new()));
            }
            _ => {}
        }
        Ok(result)
    }
}

fn as_floats(numbers: &dyn Array) -> Option<arrow::array::Float64Array> {
    cast(numbers, &DataType::Float64).ok().map(|floats| floats.as_primitive::<Float64Type>().clone())
}

fn is_finite(numbers: &dyn Array) -> bool {
    !numbers.data_type().is_floating()
        || as_floats(numbers).is_some_and(|floats| floats.iter().flatten().all(f64::is_finite))
}

/// Operations from left to right, each with the type of its result.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Chain {
    name: String,
    pub operations: Vec<(Arithmetic, DataType)>,
    signature: Signature,
}

impl Chain {
    pub fn function(operations: Vec<(Arithmetic, DataType)>) -> ScalarUDF {
        let name = format!("checked[{}]", operations.iter().map(|(operation, _)| operation.sign()).collect::<String>());
        Self { name, operations, signature: Signature::variadic_any(Volatility::Immutable) }.into()
    }
}

impl ScalarUDFImpl for Chain {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.operations.last().map_or(DataType::Null, |(_, result)| result.clone()))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let mut operands = call.args.into_iter();
        let mut next = || operands.next().ok_or_else(|| DataFusionError::Internal("an operand is missing".to_owned()));
        let mut value = next()?;
        for (operation, result) in &self.operations {
            let right = if *operation == Arithmetic::Negate { value.clone() } else { next()? };
            value = operation.evaluate([value, right], result)?;
        }
        Ok(value)
    }
}

impl Arithmetic {
    fn evaluate(self, operands: [ColumnarValue; 2], result: &DataType) -> Result<ColumnarValue> {
        let datum = |value: &ColumnarValue| -> Result<Box<dyn Datum>> {
            Ok(match value {
                ColumnarValue::Array(array) => Box::new(array.clone()),
                ColumnarValue::Scalar(scalar) => Box::new(Scalar::new(scalar.to_array()?)),
            })
        };
        let (left, right) = (datum(&operands[0])?, datum(&operands[1])?);
        let values = self
            .apply(&*left, &*right)
            .or_else(|_| self.row_by_row(&ColumnarValue::values_to_arrays(&operands)?, result))?;
        if left.get().1 && right.get().1 {
            ScalarValue::try_from_array(&values, 0).map(Into::into)
        } else {
            Ok(values.into())
        }
    }

    fn row_by_row(self, operands: &[ArrayRef], result: &DataType) -> Result<ArrayRef> {
        let (left, right) = (&operands[0], &operands[1]);
        let options = FormatOptions::new();
        let (left_text, right_text) =
            (ArrayFormatter::try_new(left, &options)?, ArrayFormatter::try_new(right, &options)?);
        let (sign, kind) = (self.sign(), type_name(result));
        let divisors = as_floats(right).filter(|_| matches!(self, Arithmetic::Divide | Arithmetic::Remainder));
        let (mut results, mut bad) = (Vec::new(), Vec::new());
        for row in 0..left.len() {
            let Err(_) = self.apply(&left.slice(row, 1), &right.slice(row, 1)).map(|result| results.push(result))
            else {
                continue;
            };
            let (a, b) = (left_text.value(row), right_text.value(row));
            let cause = match self {
                Arithmetic::Negate => format!("-({a}) overflows the type {kind}"),
                _ if divisors.as_ref().is_some_and(|divisors| divisors.value(row) == 0.0) => {
                    format!("{a} {sign} {b} is a division by zero")
                }
                _ => format!("{a} {sign} {b} overflows the type {kind}"),
            };
            bad.push((row, cause));
        }
        Refusal::unless_empty(left.len(), bad)?;
        Ok(arrow::compute::concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }
}
