//! What a step may know of its job.

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
};

use arrow::array::{Array, ArrayRef, StringViewBuilder};
use chrono::{DateTime, Utc};
use lenswork_script::{Counts, sql::Verb};
use lenswork_tables::{
    FieldType,
    read::{Table, Unit},
    text::as_text,
};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{
    BatchReadings, Cause, Error, Failure, Held, Identity, Level, Mark, Note, Result, Run, Scope, Spool, StepReport,
    Tally,
};
use crate::{
    Arguments, InputKind,
    expr::Scalars,
    plan::{Leak, Node, Outlet, Port},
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

    /// Whether a later step, or an expression, reads one of this step's ports.
    pub fn is_read(&self, port: usize) -> bool {
        let mut reads = self.run.plan.nodes.iter().flat_map(Node::reads);
        port == 0 && self.plan_node().is_quoted
            || reads.any(|it| it == Port { node: self.node, outlet: Outlet::Rows(port) })
    }

    pub fn environment(&self) -> &'a Environment {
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

    pub fn scratch(&self) -> &'a Path {
        self.run.scratch
    }

    /// A part of the job's memory, which is empty at first.
    pub fn hold(&self) -> Held {
        self.run.budget.hold()
    }

    pub fn give_way(&self) {
        self.run.host.give_way();
    }

    pub fn threads(&self) -> usize {
        self.run.threads
    }

    pub fn take_input(&self) -> Option<Table> {
        self.run.input.lock().take()
    }

    pub fn log(&self, message: String) {
        self.log_at(Level::Info, message);
    }

    pub fn warn(&self, message: String) {
        self.log_at(Level::Warning, message);
    }

    fn log_at(&self, level: Level, message: String) {
        if !self.scope.is_silent.load(Ordering::Relaxed) {
            self.run.host.log(self.node, level, message);
        }
    }

    /// Until the result is dropped, nothing is logged and no statement gets an id.
    pub fn silence(&self) -> Silence<'a> {
        self.scope.is_silent.store(true, Ordering::Relaxed);
        Silence(self.scope)
    }

    pub fn count_changes(&self, counts: Counts) {
        self.count_so_far(counts);
        self.run.progress.set_changes(self.node, Some([counts.inserted, counts.updated, counts.deleted]));
    }

    pub fn count_rows_in(&self, rows: u64) {
        self.count([rows, 0, 0]);
    }

    /// Adds to its rows in, out and rejected.
    pub fn count(&self, rows: [u64; 3]) {
        self.run.progress.count(&[self.node], &[rows]);
    }

    pub fn count_readings(&self, readings: BatchReadings) {
        self.run.progress.count_readings(self.node, readings);
    }

    pub fn keeps_rejected(&self) -> bool {
        self.plan_node().keeps_rejected
    }

    pub fn tally(&self, change: impl FnOnce(&mut Tally)) {
        self.run.progress.tally(self.node, change);
    }

    /// Where an incremental query leaves its mark before and after its rows.
    pub fn next_marks(&self) -> Arc<Mutex<Option<[Mark; 2]>>> {
        self.scope.marks.clone()
    }

    pub fn set_unit(&self, unit: Unit) {
        self.run.board.lock().units.insert(self.node, unit);
    }

    /// For the names of its tables and files. No other step has it, even in another data folder.
    pub fn unique_suffix(&self) -> String {
        let time = self.run.identity.created.unwrap_or(self.run.start_time).timestamp_micros();
        let (Identity { id, lineage, .. }, node) = (self.run.identity, self.node);
        let (above, index) = lineage.unwrap_or_default();
        blake3::hash(format!("{id} {time} {above} {index} {node}").as_bytes()).to_hex()[..12].to_owned()
    }

    /// Changes what later steps can learn of this one.
    pub fn note<T>(&self, change: impl FnOnce(&mut Note) -> T) -> T {
        change(self.run.board.lock().notes.entry(self.node).or_default())
    }

    /// Gives an id to a statement that is about to be sent.
    pub fn name_statement(&self, verb: Verb) -> String {
        const MOST_LISTED: usize = 10_000;
        if self.scope.is_silent.load(Ordering::Relaxed) {
            return String::new();
        }
        let number = 1 + self.run.statements.fetch_add(1, Ordering::Relaxed);
        let id = format!("{}.{number}", self.run.identity.id);
        self.note(|note| {
            note.statements.extend((note.statements.len() < MOST_LISTED).then(|| id.clone()));
            if verb == Verb::Insert {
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

    /// For the scripts of its later tasks.
    pub fn count_so_far(&self, counts: Counts) {
        self.note(|note| note.counts = Some(counts));
    }

    pub fn leaks(&self) -> &'a [Leak] {
        &self.plan_node().leaks
    }

    pub fn report_of(&self, step: usize) -> StepReport {
        self.run.progress.report(step)
    }

    pub fn spools(&self, ports: &[Port]) -> Result<Vec<Arc<Spool>>> {
        self.run.spools(ports)
    }

    pub fn check_stop(&self) -> Result<()> {
        if self.scope.stop.is_cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Stops this try of the step's stage, on all of its threads.
    pub fn stop_try(&self) {
        self.scope.stop.cancel();
    }

    pub fn waiter(&self) -> Waiter {
        Waiter { runtime: self.run.runtime.clone(), stop: self.scope.stop.clone() }
    }

    pub fn for_database(&self) -> lenswork_connect::Context {
        lenswork_connect::Context {
            runtime: self.run.runtime.clone(),
            cancel: self.scope.stop.clone(),
            scratch: self.run.scratch.to_owned(),
            notices: self.scope.notices.clone(),
        }
    }

    /// A row as its sender knows it.
    pub fn describe(&self, origin: Origin) -> String {
        match origin.node() {
            0 => self.run.unit.describe(origin.position()),
            node => {
                let unit = self.run.board.lock().units.get(&node).copied().unwrap_or(Unit::Row);
                format!("{} of `{}`", unit.describe(origin.position()), self.run.plan.nodes[node].name)
            }
        }
    }

    /// The job's failure, for an error of this step.
    pub(super) fn failure(&self, error: Error) -> Failure {
        let (cause, message) = match error {
            Error::Stopped => {
                return Failure { cause: Cause::Cancelled, step: None, message: "the job was cancelled".to_owned() };
            }
            Error::Waiting => (Cause::Waiting, error.to_string()),
            Error::Failed(message) if self.node == 0 => {
                let is_callers = matches!(self.run.plan.input, InputKind::Rows { .. });
                (if is_callers { Cause::Input } else { Cause::Step }, format!("input: {message}"))
            }
            Error::Limit(message) if self.node == 0 => (Cause::Limit, format!("input: {message}")),
            Error::Limit(message) => (Cause::Limit, format!("step `{}`: {message}", self.plan_node().name)),
            Error::Interrupted(message) => (Cause::Interrupted, format!("step `{}`: {message}", self.plan_node().name)),
            Error::Failed(message) => {
                (Cause::Step, format!("step `{}`: {message}", self.run.plan.nodes[self.node].name))
            }
        };
        Failure { cause, step: Some(self.node), message }
    }
}

pub struct Silence<'a>(&'a Scope);

impl Drop for Silence<'_> {
    fn drop(&mut self) {
        self.0.is_silent.store(false, Ordering::Relaxed);
    }
}

/// Waits for asynchronous work, or until the job stops.
#[derive(Clone)]
pub struct Waiter {
    pub(super) runtime: Handle,
    pub(super) stop: CancellationToken,
}

impl Waiter {
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime.block_on(self.stop.run_until_cancelled(work)).ok_or(Error::Stopped)
    }
}
