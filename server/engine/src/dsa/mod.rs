//! The DSA file. These types are its parser, its JSON Schema and its reference page.

mod forms;
mod params;
mod schedule;
mod trigger;
mod variables;

pub use crate::steps::load::CodeTemplate;
pub use forms::{FieldEntry, Names, OrText, Retention, Retry, Span, Zone};
use indexmap::IndexMap;
pub use params::{Param, ParamType};
pub use schedule::{Missed, Priority, Schedule, Timetable, moment};
use schemars::JsonSchema;
use serde::Deserialize;
pub use trigger::{Kafka, Start, Trigger};
pub use variables::{Variable, VariableKey};

use crate::steps::{
    executor::RunConfig,
    files::{read::ReadConfig, write::WriteConfig},
    lens::LensConfig,
    load::LoadConfig,
    lookup::LookupConfig,
    matching::MatchConfig,
    output::OutputConfig,
    procedure::TaskConfig,
    query::QueryConfig,
    review::ReviewConfig,
    send::MailConfig,
    variable::VariableConfig,
};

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
    /// Values that last between jobs, by name. They belong to the project, so every DSA sees them.
    #[serde(default)]
    pub variables: IndexMap<String, Variable>,
    /// The time zone of its dates, such as `Europe/Berlin`. By default UTC.
    pub timezone: Option<Zone>,
    /// The calendar of `lenswork.yaml` that says which days are workdays. By default, Monday to Friday are.
    pub calendar: Option<String>,
    /// When it runs by the clock.
    pub schedule: Option<Schedule>,
    /// What else starts it.
    pub trigger: Option<Trigger>,
    /// A DSA that is started when a job of this one fails or is late. Its row has `dsa`, `job_id`, `step` and `error`.
    pub on_failure: Option<String>,
    /// Where its row steps run: `local` (the default), or on the `cluster` of `lenswork.yaml`.
    #[serde(default)]
    pub engine: Engine,
    /// Where its rows come from.
    pub input: Option<Input>,
    /// Its steps, by name.
    pub steps: IndexMap<String, Step>,
    /// How long a job is kept after its end, such as `12h`, or `none`. By default 7 days, and 30 if it was never read.
    pub retention: Option<Retention>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    #[default]
    Local,
    Cluster,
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

/// A step. It has one kind, and may have the keys from `from` to `idempotent`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Where its rows come from: `input`, `STEP` or `STEP.PORT`. A list is read in order. By default, the step above;
    /// but a `procedure` takes rows only if it says so.
    pub from: Option<Names>,
    /// Steps that must end first. For a step that takes no rows, by default the step above.
    pub after: Option<Names>,
    /// An expression such as `#{…}`. If it is false, the step and what reads from it are skipped.
    pub when: Option<String>,
    /// If the step fails: `fail` the job (the default), or `continue` without what reads from it.
    #[serde(default)]
    pub on_error: OnError,
    /// How often to try again after an error: a number, or `{times, wait}`.
    pub retry: Option<Retry>,
    /// How long each try may take, such as `10m`.
    pub timeout: Option<Span>,
    /// Says that running it twice does no harm, so that it runs again after a crash that left its outcome unknown.
    #[serde(default)]
    pub idempotent: bool,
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
    /// Finds duplicates, or counterparts in other rows. Its ports are `new`, `duplicate` and `doubtful`.
    #[serde(rename = "match")]
    pub matching: Option<MatchConfig>,
    /// Rows from a database.
    pub query: Option<QueryConfig>,
    /// Rows from a file under the project's `files` folder.
    pub read: Option<OrText<ReadConfig>>,
    /// Writes its rows to a file under the project's `files` folder.
    pub write: Option<OrText<WriteConfig>>,
    /// Puts its rows into a table, through a code template.
    pub load: Option<LoadConfig>,
    /// Tasks that send commands to databases, in one transaction for each.
    pub procedure: Option<Vec<TaskConfig>>,
    /// Sets a variable, or compares it.
    pub variable: Option<VariableConfig>,
    /// Runs another DSA, for each row or group of rows.
    pub run: Option<OrText<RunConfig>>,
    /// Holds its rows until people approve, edit or reject them. Its ports are `approved` and `rejected`.
    pub review: Option<ReviewConfig>,
    /// Sends a mail, with its rows attached if it has any.
    pub mail: Option<MailConfig>,
    /// Ends the job with this message if any row arrives.
    pub fail: Option<String>,
    /// A named result: a list of fields, or `all`.
    pub output: Option<OutputConfig>,
    /// For an output: addresses to which it is mailed, with substitutions.
    pub email: Option<Names>,
    /// For an output: the place under `ftp` in `lenswork.yaml` to which it is uploaded.
    pub ftp: Option<String>,
    /// The name of the file that `email` and `ftp` send, with substitutions. Its extension decides the format.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Fail,
    Continue,
}

/// Whether `name` can stand unquoted in SQL and in `STEP.PORT`.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}
