//! The DSA file. These types are its parser, its JSON Schema and its reference page.

mod forms;
mod params;

pub use forms::{FieldEntry, Names, Retention, Span};
use indexmap::IndexMap;
pub use params::{Param, ParamType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::steps::{lens::LensConfig, lookup::LookupConfig, output::OutputConfig, query::QueryConfig};

/// A data service application: `dsas/NAME.yaml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dsa {
    /// What it does, for the catalogue.
    #[serde(default)]
    pub description: String,
    /// The values that a caller may set, by name.
    #[serde(default)]
    pub params: IndexMap<String, Param>,
    /// Where its rows come from.
    pub input: Option<Input>,
    /// Its steps, by name.
    pub steps: IndexMap<String, Step>,
    /// How long a job is kept after its end, such as `12h`, or `none`. By default 7 days, and 30 if it was never read.
    pub retention: Option<Retention>,
}

/// A DSA's input: rows from the caller, or a query.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The caller's fields: a name for text, or `{name: type}`.
    pub fields: Option<Vec<FieldEntry>>,
    /// What becomes of a file's other columns: `drop` (the default), or `keep` as text.
    #[serde(default)]
    pub extra: Extra,
    /// A query whose `?`s take the caller's query parameters.
    pub query: Option<QueryConfig>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extra {
    #[default]
    Drop,
    Keep,
}

/// A step. It has one kind, and may have `from` and `after`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Where its rows come from: `input`, `STEP` or `STEP.PORT`. A list is read in order. By default, the step above.
    pub from: Option<Names>,
    /// Steps that must end first. For a step that takes no rows, by default the step above.
    pub after: Option<Names>,
    /// Adds or replaces fields: each name with its SQL expression.
    pub map: Option<IndexMap<String, String>>,
    /// Keeps the rows for which this SQL condition holds.
    pub filter: Option<String>,
    /// Sends each row to the first port whose SQL condition holds. The last may be `otherwise`.
    pub route: Option<IndexMap<String, String>>,
    /// A `SELECT` over other steps, named as tables.
    pub sql: Option<String>,
    /// Adds fields from a file, a query or a step, by key.
    pub lookup: Option<LookupConfig>,
    /// Reads product text with a lens.
    pub lens: Option<LensConfig>,
    /// Rows from a database.
    pub query: Option<QueryConfig>,
    /// Ends the job with this message if any row arrives.
    pub fail: Option<String>,
    /// A named result: a list of fields, or `all`.
    pub output: Option<OutputConfig>,
}

/// Whether `name` can stand unquoted in SQL and in `STEP.PORT`.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}
