//! `parse(text, type[, locale])`: reads text as a typed field does, in a column where people also write words.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::{
    common::{DataFusionError, Result, ScalarValue, internal_err, plan_err},
    logical_expr::{
        ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDFImpl, Signature, TypeSignature, Volatility,
    },
};
use lenswork_tables::{
    FieldType,
    parse::{self, Spelling},
    text::as_text,
};

use super::Refusal;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Parse(Signature);

impl Default for Parse {
    fn default() -> Self {
        Self(Signature::one_of(vec![TypeSignature::Any(2), TypeSignature::Any(3)], Volatility::Immutable))
    }
}

/// From the arguments after the text.
fn settings<'a>(arguments: impl Iterator<Item = Option<&'a ScalarValue>>) -> Result<(FieldType, Spelling)> {
    let Some(texts) = arguments.map(|it| it?.try_as_str()?).collect::<Option<Vec<&str>>>() else {
        return plan_err!("`parse` takes its type and locale in quotes, as in parse(price, 'decimal(10,2)', 'de')");
    };
    let spelling = Spelling::of_step(texts.get(1).copied().unwrap_or_default());
    Ok((texts[0].parse().map_err(DataFusionError::Plan)?, spelling.map_err(DataFusionError::Plan)?))
}

impl ScalarUDFImpl for Parse {
    fn name(&self) -> &str {
        "parse"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the type of `parse` depends on the values of its arguments")
    }

    fn return_field_from_args(&self, call: ReturnFieldArgs<'_>) -> Result<FieldRef> {
        let (kind, _) = settings(call.scalar_arguments[1..].iter().copied())?;
        Ok(Arc::new(Field::new(self.name(), kind.arrow(), true)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let scalars = call.args[1..].iter().map(|it| if let ColumnarValue::Scalar(it) = it { Some(it) } else { None });
        let ((kind, spelling), given) = (settings(scalars)?, call.args[0].to_array(call.number_rows)?);
        let external = |error: lenswork_tables::Error| DataFusionError::External(error.into());
        let (texts, mut parsed) =
            (as_text(&given).map_err(external)?, parse::column(&given, kind, spelling).map_err(external)?);
        // `on request` holds no value, but `1,234` holds one that must not be lost.
        parsed.bad.retain(|(row, _)| texts.value(*row).contains(char::is_numeric));
        parsed
            .bad
            .iter_mut()
            .for_each(|(_, cause)| *cause = cause.replace("set the step's `locale`", "give `parse` a locale"));
        Refusal::unless_empty(given.len(), parsed.bad).map(|()| parsed.values.into())
    }
}
