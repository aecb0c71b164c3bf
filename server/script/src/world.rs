//! All that a script can reach.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::{Calendar, Error, Result, Text, sql::Dialect};

/// A job, as its substitutions see it. The defaults are those of text that belongs to no job.
pub trait World {
    fn job(&self) -> &JobFacts;

    fn param(&self, name: &str) -> Option<Text>;

    /// A variable without a value is NULL; `None` means that there is no such variable.
    fn variable(&self, _name: &str) -> Option<Text> {
        None
    }

    fn set_variable(&mut self, _name: &str, _value: &Text) -> Result<()> {
        Err(outside_job("variables"))
    }

    /// An option of the step, or else a parameter.
    fn option(&self, name: &str) -> Option<Text> {
        self.param(name)
    }

    /// The job's own calendar, unless one is named.
    fn calendar(&self, name: Option<&str>) -> Result<&Calendar>;

    fn step(&self, _which: Which<'_>) -> Result<StepFacts> {
        Err(outside_job("steps"))
    }

    /// The rows of a step that has ended, as JSON, or a variable's value.
    fn step_output(&self, _name: &str) -> Result<Option<Text>> {
        Err(outside_job("steps"))
    }

    /// The task that is being made or run.
    fn task(&mut self) -> Result<&mut Task> {
        Err(outside_job("tasks"))
    }

    /// The fields of the step's rows, and the tables of its load.
    fn mapping(&self) -> Result<&Mapping> {
        Err(outside_job("rows"))
    }

    /// What a `run` step is running its child for, in that step and in the child.
    fn turn(&self) -> Option<&Turn> {
        None
    }

    /// The name of the connection that `role` means: `SRC`, `DEST`, `WORKREP`, or a connection's own name.
    fn connection(&self, _role: &str) -> Result<String> {
        Err(outside_job("connections"))
    }

    /// A fact about a connection, by a key of `getInfo` without its `SRC_` or `DEST_`.
    fn connection_fact(&mut self, _connection: &str, _key: &str) -> Result<Option<String>> {
        Err(outside_job("connections"))
    }

    /// Runs SQL in the step's transaction, with an argument for each `?`.
    fn execute(&mut self, _connection: &str, _sql: &Text, _arguments: &[Text]) -> Result<Reply> {
        Err(outside_job("connections"))
    }

    fn log(&mut self, _message: &str) {}

    fn is_stopped(&self) -> bool {
        false
    }
}

fn outside_job(what: &str) -> Error {
    Error::new(format!("only a job has {what}, and this text is made outside one"))
}

#[derive(Clone)]
pub struct JobFacts {
    /// 0 for a job that is not stored.
    pub id: u64,
    pub name: String,
    pub version: String,
    pub project: String,
    pub owner: String,
    pub plan_time: DateTime<Utc>,
    pub start_time: DateTime<Utc>,
    pub zone: Tz,
    pub event: Option<String>,
}

impl Default for JobFacts {
    fn default() -> Self {
        let (now, [name, version, project, owner]) = (Utc::now(), Default::default());
        Self { id: 0, name, version, project, owner, plan_time: now, start_time: now, zone: Tz::UTC, event: None }
    }
}

/// What `Loop` gives. It is stored with a child's job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub offset: u64,
    /// The row at the offset, as JSON.
    pub current: String,
    /// Every row so, if a script names them.
    pub all: Option<std::sync::Arc<[String]>>,
}

#[derive(Clone, Copy)]
pub enum Which<'a> {
    Current,
    Previous,
    Named(&'a str),
}

pub struct StepFacts {
    pub name: String,
    /// Its place in the file, from 0.
    pub number: usize,
    /// As ODI writes it: `T` for a procedure, `V` for a refresh, and so on.
    pub kind: &'static str,
    pub status: StepStatus,
    pub attempts: u32,
    pub begin: Option<DateTime<Utc>>,
    pub end: Option<DateTime<Utc>>,
    pub message: String,
    pub counts: Counts,
    /// The ids of its SQL statements.
    pub statements: Vec<String>,
    pub first_insert: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepStatus {
    Waiting,
    Done,
    /// Done, but for errors that it ignored.
    Warning,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub name: String,
    pub counts: Counts,
}

/// Rows, by what was done to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub rows: u64,
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub errors: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.rows = self.rows.saturating_add(more.rows);
        self.inserted = self.inserted.saturating_add(more.inserted);
        self.updated = self.updated.saturating_add(more.updated);
        self.deleted = self.deleted.saturating_add(more.deleted);
        self.errors = self.errors.saturating_add(more.errors);
    }
}

pub struct Mapping {
    pub dialect: Dialect,
    /// The target's columns, and then the fields that it has no column for.
    pub columns: Vec<Column>,
    pub tables: Option<Tables>,
}

pub struct Column {
    pub name: String,
    /// As the database spells it.
    pub type_name: String,
    /// Of its field, if it has one.
    pub field_type: Option<String>,
    pub is_in_target: bool,
    /// The selectors that choose it, such as `UK`.
    pub flags: Vec<String>,
}

pub struct Tables {
    /// As SQL names them.
    pub target: String,
    pub work: String,
    /// Of the target, without quotes.
    pub short_name: String,
    pub schema: Option<String>,
    /// Makes a name this step's own.
    pub suffix: String,
}

pub struct Reply {
    /// The rows that the statement changed.
    pub count: u64,
    pub rows: Option<Box<dyn Cursor>>,
}

pub trait Cursor: Send {
    /// Each column's name, and the name of its type.
    fn columns(&self) -> Vec<(Text, String)>;
    fn next_row(&mut self) -> Result<Option<Vec<Text>>>;
}

/// A world with only a time and parameters.
#[derive(Default)]
pub struct Standalone {
    pub job: JobFacts,
    pub params: BTreeMap<String, Text>,
    pub variables: BTreeMap<String, Text>,
    pub calendar: Calendar,
    pub calendars: BTreeMap<String, Calendar>,
}

impl World for Standalone {
    fn job(&self) -> &JobFacts {
        &self.job
    }

    fn param(&self, name: &str) -> Option<Text> {
        self.params.get(name).cloned()
    }

    fn variable(&self, name: &str) -> Option<Text> {
        self.variables.get(name).cloned()
    }

    fn calendar(&self, name: Option<&str>) -> Result<&Calendar> {
        let Some(name) = name else { return Ok(&self.calendar) };
        self.calendars
            .get(name)
            .ok_or_else(|| Error::new(format!("there is no calendar {}", crate::error::quote(name))))
    }
}
