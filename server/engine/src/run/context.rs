//! What a step may know of its job.

use std::{path::Path, sync::Arc};

use arrow::array::{Array, ArrayRef, StringViewBuilder};
use chrono::{DateTime, Utc};
use lenswork_tables::{FieldType, read::Table, text::as_text};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Cause, Error, Failure, Level, Note, Result, Run, Scope};
use crate::{
    Arguments, InputKind,
    expr::Scalars,
    plan::Node,
    project::Environment,
    rows::{Assignment, Origin, Rows},
    steps::Fields,
};

#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) scope: &'a Scope,
    pub(super) node: usize,
}

impl<'a> StepContext<'a> {
    pub(super) fn plan_node(&self) -> &'a Node {
        &self.run.plan.nodes[self.node]
    }

    pub fn node(&self) -> usize {
        self.node
    }

    /// The fields of this step's rows that later steps read.
    pub fn wanted(&self) -> &Fields {
        &self.run.plan.nodes[self.node].wanted
    }

    pub fn environment(&self) -> &Environment {
        &self.run.plan.environment
    }

    pub fn arguments(&self) -> &Arguments {
        self.run.arguments
    }

    pub fn scalars(&self) -> &Scalars {
        &self.run.scalars
    }

    /// A declared parameter's value as text, unless it is NULL, and its type.
    pub fn param(&self, name: &str) -> (Option<String>, FieldType) {
        let Some((position, _, param)) = self.run.plan.params.get_full(name) else { return (None, FieldType::Text) };
        let text = self.run.scalars[position].to_array().ok().and_then(|value| as_text(&value).ok());
        (text.filter(|text| text.is_valid(0)).map(|text| text.value(0).to_owned()), param.field_type())
    }

    pub fn start_time(&self) -> DateTime<Utc> {
        self.run.start_time
    }

    pub fn scratch(&self) -> &Path {
        self.run.scratch
    }

    pub fn threads(&self) -> usize {
        self.run.threads
    }

    pub fn take_input(&self) -> Option<Table> {
        self.run.input.lock().take()
    }

    pub fn log(&self, message: String) {
        self.run.host.log(self.node, Level::Info, message);
    }

    pub fn warn(&self, message: String) {
        self.run.host.log(self.node, Level::Warning, message);
    }

    /// Changes what later steps can learn of this one.
    pub fn note<T>(&self, change: impl FnOnce(&mut Note) -> T) -> T {
        change(self.run.board.lock().notes.entry(self.node).or_default())
    }

    /// Gives an id to a statement that is about to be sent.
    pub fn name_statement(&self, verb: lenswork_script::sql::Verb) -> String {
        const MOST_LISTED: usize = 10_000;
        let number = 1 + self.run.statements.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let id = format!("{}.{number}", self.run.identity.id);
        self.note(|note| {
            note.statements.extend((note.statements.len() < MOST_LISTED).then(|| id.clone()));
            if verb == lenswork_script::sql::Verb::Insert {
                note.first_insert.get_or_insert_with(|| id.clone());
            }
        });
        id
    }

    /// The bad rows with their `error`, if `rejection` says that they are read. Otherwise the first is the step's error.
    pub fn reject(&self, rows: &Rows, causes: &[String], rejection: Option<&Assignment>) -> Result<Rows> {
        let origins = rows.origins.values().iter();
        let mut errors =
            origins.zip(causes).map(|(origin, cause)| [&self.describe(Origin(*origin)), ": ", cause].concat());
        let Some(rejection) = rejection else { return Err(errors.next().unwrap_or_default().into()) };
        let mut column = StringViewBuilder::with_capacity(causes.len());
        errors.for_each(|error| column.append_value(error));
        Ok(rejection.apply(rows, [Arc::new(column.finish()) as ArrayRef])?)
    }

    pub fn check_stop(&self) -> Result<()> {
        if self.scope.stop.is_cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }

    pub fn waiter(&self) -> Waiter {
        Waiter { runtime: self.run.runtime.clone(), stop: self.scope.stop.clone() }
    }

    pub fn for_database(&self) -> lenswork_connect::Context {
        lenswork_connect::Context {
            runtime: self.run.runtime.clone(),
            cancel: self.scope.stop.clone(),
            scratch: self.run.scratch.to_owned(),
        }
    }

    /// A row as its sender knows it.
    pub fn describe(&self, origin: Origin) -> String {
        match origin.node() {
            0 => self.run.unit.describe(origin.position()),
            node => format!("row {} of `{}`", origin.position(), self.run.plan.nodes[node].name),
        }
    }

    /// The job's failure, for an error of this step.
    pub(super) fn failure(&self, error: Error) -> Failure {
        let (cause, message) = match error {
            Error::Stopped => {
                return Failure { cause: Cause::Cancelled, step: None, message: "the job was cancelled".to_owned() };
            }
            Error::Failed(message) if self.node == 0 => {
                let is_callers = matches!(self.run.plan.input, InputKind::Rows { .. });
                (if is_callers { Cause::Input } else { Cause::Step }, format!("input: {message}"))
            }
            Error::Interrupted(message) => (Cause::Interrupted, format!("step `{}`: {message}", self.plan_node().name)),
            Error::Failed(message) => {
                (Cause::Step, format!("step `{}`: {message}", self.run.plan.nodes[self.node].name))
            }
        };
        Failure { cause, step: Some(self.node), message }
    }
}

/// Waits for asynchronous work, or until the job stops.
pub struct Waiter {
    runtime: Handle,
    stop: CancellationToken,
}

impl Waiter {
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime.block_on(self.stop.run_until_cancelled(work)).ok_or(Error::Stopped)
    }
}
