//! The regular expression functions, for patterns that are written in the DSA.
//!
//! DataFusion compiles a pattern for each batch, which costs far more than a small job. Here it is compiled once,
//! with the plan, and a wrong one is reported by `check`.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, AsArray},
    compute::cast,
    datatypes::DataType,
};
use datafusion::{
    common::{DFSchema, DataFusionError, Result, ScalarValue, exec_err},
    logical_expr::{
        BinaryExpr, ColumnarValue, Expr, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
        Signature, Volatility,
    },
};
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Test,
    Extract { group: usize },
    Replace { with: String, all: bool },
}

/// `expr` with its pattern compiled, if it is a call that has one as a literal.
pub fn precompile(expr: &Expr, schema: &DFSchema) -> Result<Option<Expr>> {
    let Some((text, pattern, flags, action)) = recognise(expr) else { return Ok(None) };
    let pattern = Pattern::new(pattern, flags).map_err(DataFusionError::Plan)?;
    let action = match action {
        Some(Action::Extract { group }) if group > pattern.groups() => {
            return exec_err!("the pattern has no group {group}");
        }
        Some(action) => action,
        None => Action::Extract { group: pattern.groups().min(1) },
    };
    let call = Compiled::function(pattern, action, expr.get_type(schema)?).call(vec![text.clone()]);
    let is_negated =
        matches!(expr, Expr::BinaryExpr(BinaryExpr { op: Operator::RegexNotMatch | Operator::RegexNotIMatch, .. }));
    Ok(Some(if is_negated { !call } else { call }))
}

/// The text, the pattern, the flags and the action. No action means: the first group if there is one, else the match.
fn recognise(expr: &Expr) -> Option<(&Expr, &str, &str, Option<Action>)> {
    let call = match expr {
        Expr::ScalarFunction(call) => call,
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let flags = match op {
                Operator::RegexMatch | Operator::RegexNotMatch => "",
                Operator::RegexIMatch | Operator::RegexNotIMatch => "i",
                _ => return None,
            };
            return Some((left, text_of(right)?, flags, Some(Action::Test)));
        }
        _ => return None,
    };
    match (call.name(), call.args.as_slice()) {
        ("regexp_like", [text, pattern, flags @ ..]) => {
            Some((text, text_of(pattern)?, flags_of(flags)?, Some(Action::Test)))
        }
        ("regexp_replace", [text, pattern, with, flags @ ..]) => {
            let flags = flags_of(flags)?;
            Some((
                text,
                text_of(pattern)?,
                flags,
                Some(Action::Replace { with: template(text_of(with)?), all: flags.contains('g') }),
            ))
        }
        ("regexp_extract", [text, pattern]) => Some((text, text_of(pattern)?, "", None)),
        ("regexp_extract", [text, pattern, group]) => {
            Some((text, text_of(pattern)?, "", Some(Action::Extract { group: number_of(group)? })))
        }
        ("array_element", [Expr::ScalarFunction(inner), index])
            if inner.name() == "regexp_match" && number_of(index)? == 1 =>
        {
            let [text, pattern, flags @ ..] = inner.args.as_slice() else { return None };
            Some((text, text_of(pattern)?, flags_of(flags)?, None))
        }
        _ => None,
    }
}

fn literal(expr: &Expr) -> Option<&ScalarValue> {
    match expr {
        Expr::Literal(value, _) => Some(value),
        Expr::Cast(cast) => literal(&cast.expr),
        _ => None,
    }
}

fn text_of(expr: &Expr) -> Option<&str> {
    literal(expr)?.try_as_str()?
}

fn flags_of(optional: &[Expr]) -> Option<&str> {
    optional.first().map_or(Some(""), text_of)
}

fn number_of(expr: &Expr) -> Option<usize> {
    if let ScalarValue::Int64(number) = literal(expr)? { (*number)?.try_into().ok() } else { None }
}

/// SQL writes a group as `\1`, and the regex crate as `${1}`.
fn template(replacement: &str) -> String {
    static GROUP: std::sync::LazyLock<Option<regex::Regex>> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\\{1,2}(\d+)").ok());
    GROUP.as_ref().map_or(replacement.into(), |group| group.replace_all(replacement, "$${$1}")).into_owned()
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Compiled {
    name: String,
    pub pattern: Pattern,
    pub action: Action,
    pub result: DataType,
    signature: Signature,
}

impl Compiled {
    pub fn function(pattern: Pattern, action: Action, result: DataType) -> ScalarUDF {
        let name = format!("regexp({pattern:?}, {action:?})");
        Self { name, pattern, action, result, signature: Signature::any(1, Volatility::Immutable) }.into()
    }
}

impl ScalarUDFImpl for Compiled {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.result.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let texts = cast(&call.args[0].to_array(call.number_rows)?, &DataType::Utf8View)?;
        let texts = texts.as_string_view();
        let result: ArrayRef = match &self.action {
            Action::Test => Arc::new(self.pattern.test(texts)),
            Action::Extract { group } => Arc::new(self.pattern.extract(texts, *group)),
            Action::Replace { with, all } => Arc::new(self.pattern.replace(texts, with, *all)?),
        };
        Ok(cast(&result, &self.result)?.into())
    }
}

/// `regexp_extract(text, pattern[, group])`. Every call that it allows is replaced by [`precompile`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Extract(Signature);

impl Default for Extract {
    fn default() -> Self {
        Self(Signature::user_defined(Volatility::Immutable))
    }
}

impl ScalarUDFImpl for Extract {
    fn name(&self) -> &str {
        "regexp_extract"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        match given.len() {
            count @ (2 | 3) => Ok([DataType::Utf8View, DataType::Utf8View, DataType::Int64][..count].to_vec()),
            _ => exec_err!("regexp_extract takes a text, a pattern and perhaps a group"),
        }
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Utf8View)
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        exec_err!("regexp_extract needs its pattern and group written out; for a computed pattern use regexp_match")
    }
}
