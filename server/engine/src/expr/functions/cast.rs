//! `CAST` from text, by the same parser as the input. It never reads blank text as zero.

use arrow::{
    array::ArrayRef,
    compute::{CastOptions, cast_with_options},
    datatypes::{DataType, TimeUnit},
};
use datafusion::{
    common::{DataFusionError, Result, ScalarValue},
    logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility},
};
use lenswork_tables::{
    FieldType,
    parse::{self, Spelling},
};

use super::Refusal;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct TextCast {
    name: String,
    kind: FieldType,
    /// Narrower than `kind`, for a cast to `int` or `smallint`.
    pub target: DataType,
    pub gives_null: bool,
    signature: Signature,
}

impl TextCast {
    /// Nothing, for a cast that is best left to Arrow. With `gives_null` it is `TRY_CAST`.
    pub fn function(source: &DataType, target: &DataType, gives_null: bool) -> Option<ScalarUDF> {
        let kind = match *target {
            _ if !source.is_string() => return None,
            DataType::Decimal128(precision, scale) => FieldType::decimal(precision.into(), scale.try_into().ok()?)?,
            DataType::Float64 => FieldType::Number,
            DataType::Boolean => FieldType::Boolean,
            DataType::Date32 => FieldType::Date,
            DataType::Timestamp(TimeUnit::Microsecond, None) => FieldType::Timestamp,
            _ if target.is_signed_integer() => FieldType::Integer,
            _ => return None,
        };
        // The optimizer takes calls that read the same for the same value.
        let name = format!("{}text_as_{target}", if gives_null { "try_" } else { "" });
        Some(
            Self {
                name,
                kind,
                target: target.clone(),
                gives_null,
                signature: Signature::any(1, Volatility::Immutable),
            }
            .into(),
        )
    }

    fn convert(&self, texts: &ArrayRef) -> Result<ArrayRef> {
        let parsed = parse::column(texts, self.kind, Spelling::SQL_CAST)
            .map_err(|error| DataFusionError::External(error.into()))?;
        if !self.gives_null {
            Refusal::unless_empty(texts.len(), parsed.bad)?;
        }
        Ok(cast_with_options(
            &parsed.values,
            &self.target,
            &CastOptions { safe: self.gives_null, ..CastOptions::default() },
        )?)
    }
}

impl ScalarUDFImpl for TextCast {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.target.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        match &call.args[0] {
            ColumnarValue::Array(texts) => Ok(self.convert(texts)?.into()),
            ColumnarValue::Scalar(text) => {
                Ok(ScalarValue::try_from_array(&self.convert(&text.to_array()?)?, 0)?.into())
            }
        }
    }
}
