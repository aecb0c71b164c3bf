//! The functions that a rewrite makes for one call, as bytes from which an executor makes them again.

use arrow::datatypes::DataType;
use datafusion::{
    common::{DataFusionError, Result},
    execution::FunctionRegistry,
    logical_expr::ScalarUDF,
};
use serde::{Deserialize, Serialize};

use super::{
    Arithmetic, Bounded, TextCast,
    arithmetic::Chain,
    pattern::Pattern,
    regexp::{Action, Compiled},
};
use crate::expr::session;

/// Types are written as Arrow prints them.
#[derive(Serialize, Deserialize)]
enum Portable {
    Chain(Vec<(Arithmetic, String)>),
    Cast { target: String, gives_null: bool },
    Bounded,
    Regexp { pattern: String, action: Action, result: String },
}

/// Nothing for a function that every session has by its name.
pub fn encode(function: &ScalarUDF) -> Vec<u8> {
    let function = function.inner();
    let portable = if let Some(Chain { operations, .. }) = function.downcast_ref() {
        Portable::Chain(operations.iter().map(|(operation, result)| (*operation, result.to_string())).collect())
    } else if let Some(TextCast { target, gives_null, .. }) = function.downcast_ref() {
        Portable::Cast { target: target.to_string(), gives_null: *gives_null }
    } else if let Some(Compiled { pattern, action, result, .. }) = function.downcast_ref() {
        Portable::Regexp { pattern: pattern.source.clone(), action: action.clone(), result: result.to_string() }
    } else if function.downcast_ref::<Bounded>().is_some() {
        Portable::Bounded
    } else {
        return Vec::new();
    };
    serde_json::to_vec(&portable).unwrap_or_default()
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<ScalarUDF> {
    let unknown = || DataFusionError::Plan(format!("there is no function `{name}`"));
    match serde_json::from_slice(bytes).map_err(|_| unknown())? {
        Portable::Chain(operations) => {
            let operations = operations.into_iter().map(|(operation, result)| Ok((operation, result.parse()?)));
            Ok(Chain::function(operations.collect::<Result<_>>()?))
        }
        Portable::Cast { target, gives_null } => {
            TextCast::function(&DataType::Utf8, &target.parse()?, gives_null).ok_or_else(unknown)
        }
        Portable::Bounded => Bounded::function(&session::shared().udf(name)?).ok_or_else(unknown),
        Portable::Regexp { pattern, action, result } => {
            Ok(Compiled::function(Pattern::new(&pattern, "").map_err(DataFusionError::Plan)?, action, result.parse()?))
        }
    }
}
