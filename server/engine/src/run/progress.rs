//! How far each step of a job has come.

use std::{collections::BTreeMap, sync::Arc};

use arrow::{
    array::{ArrayRef, Int64Array, RecordBatch},
    datatypes::{DataType, SchemaRef},
    error::ArrowError,
};
use chrono::{DateTime, Utc, serde::ts_microseconds_option};
use lenswork_tables::types;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{BatchReadings, Readings};
use crate::{Plan, rows::Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Pending,
    Running,
    /// For people to decide.
    Waiting,
    Completed,
    Failed,
    /// Stopped part-way.
    Cancelled,
    /// Never started: its condition was false, what it reads gave nothing, or the job ended first.
    Skipped,
}

/// This is stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepReport {
    pub name: String,
    /// Empty for the input of a DSA that has none.
    pub kind: String,
    pub state: StepState,
    /// Rows in, rows out and rows rejected.
    pub rows: [u64; 3],
    /// Rows that it has inserted, updated and deleted in databases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<[u64; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tally: Option<Box<Tally>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readings: Option<Box<Readings>>,
    #[serde(with = "ts_microseconds_option")]
    pub start: Option<DateTime<Utc>>,
    #[serde(with = "ts_microseconds_option")]
    pub end: Option<DateTime<Utc>>,
}

/// What a step adds to its job's execution results, beside its rows. For a `run` step, all that its children have done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Rows from and to files and databases.
    pub input: u64,
    pub output: u64,
    pub rejected: u64,
    pub updated: u64,
    pub deleted: u64,
    pub files_read: u64,
    /// Of the last Python task that has failed.
    pub exit_status: u8,
    /// The files that it has written, under the `files` folder.
    pub files: Vec<String>,
}

impl Tally {
    pub fn include(&mut self, more: &Self) {
        self.input += more.input;
        self.output += more.output;
        self.rejected += more.rejected;
        self.updated += more.updated;
        self.deleted += more.deleted;
        self.files_read += more.files_read;
        self.exit_status = if more.exit_status == 0 { self.exit_status } else { more.exit_status };
        self.files.extend_from_slice(&more.files);
    }
}

impl StepReport {
    pub fn is_output(&self) -> bool {
        self.kind == "output"
    }

    /// Ends a step that its job's end finds unfinished.
    pub fn abandon(&mut self, now: DateTime<Utc>) {
        match self.state {
            StepState::Pending => self.state = StepState::Skipped,
            StepState::Running | StepState::Waiting => (self.state, self.end) = (StepState::Cancelled, Some(now)),
            _ => {}
        }
    }
}

impl Plan {
    /// The reports of a job that has not started: the input's, and then each step's.
    pub fn pending_reports(&self) -> Vec<StepReport> {
        let reports = self.nodes.iter().map(|node| StepReport {
            name: node.name.clone(),
            kind: node.built.as_ref().map_or("", |_| node.kind).to_owned(),
            state: StepState::Pending,
            rows: [0; 3],
            changes: None,
            tally: None,
            readings: None,
            start: None,
            end: None,
        });
        reports.collect()
    }
}

/// Any thread may read this while the job runs.
pub struct Progress(Mutex<Vec<StepReport>>, Mutex<Option<usize>>);

impl Progress {
    /// From [`Plan::pending_reports`], or from a checkpoint. What had not completed there starts anew.
    pub fn new(mut reports: Vec<StepReport>) -> Self {
        for report in reports.iter_mut().filter(|report| report.state != StepState::Completed) {
            (report.state, report.rows, report.start, report.end) = (StepState::Pending, [0; 3], None, None);
        }
        Self(Mutex::new(reports), Mutex::default())
    }

    /// For a run that begins again, from the same kind of `reports`.
    pub fn rewind(&self, reports: Vec<StepReport>) {
        *self.0.lock() = Self::new(reports).into_reports();
    }

    pub fn reports(&self) -> Vec<StepReport> {
        self.0.lock().clone()
    }

    /// The step whose commit is on its way, or whose receipt is being asked for.
    pub fn committing(&self) -> Option<usize> {
        *self.1.lock()
    }

    pub(super) fn while_committing<T>(&self, step: usize, commit: impl FnOnce() -> T) -> T {
        *self.1.lock() = Some(step);
        let outcome = commit();
        *self.1.lock() = None;
        outcome
    }

    pub fn into_reports(self) -> Vec<StepReport> {
        self.0.into_inner()
    }

    pub(super) fn is_completed(&self, step: usize) -> bool {
        self.0.lock()[step].state == StepState::Completed
    }

    /// A completed output keeps its report, since its stored rows are kept too.
    pub(super) fn start(&self, steps: &[usize]) {
        let (now, mut reports) = (Utc::now(), self.0.lock());
        for &step in steps {
            let report = &mut reports[step];
            if !(report.is_output() && report.state == StepState::Completed) {
                (report.state, report.rows, report.start, report.end) = (StepState::Running, [0; 3], Some(now), None);
                (report.tally, report.readings) = (None, None);
            }
        }
    }

    pub(super) fn count(&self, steps: &[usize], counts: &[[u64; 3]]) {
        let mut reports = self.0.lock();
        for (&step, counts) in steps.iter().zip(counts) {
            if reports[step].state == StepState::Running {
                reports[step].rows.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
        }
    }

    pub(super) fn complete(&self, step: usize) {
        let report = &mut self.0.lock()[step];
        report.state = StepState::Completed;
        report.end.get_or_insert_with(Utc::now);
    }

    pub(super) fn wait(&self, step: usize) {
        self.0.lock()[step].state = StepState::Waiting;
    }

    pub(super) fn count_readings(&self, step: usize, readings: BatchReadings) {
        self.0.lock()[step].readings.get_or_insert_default().include(readings);
    }

    pub(super) fn set_changes(&self, step: usize, changes: Option<[u64; 3]>) {
        self.0.lock()[step].changes = changes;
    }

    pub(super) fn tally(&self, step: usize, change: impl FnOnce(&mut Tally)) {
        change(self.0.lock()[step].tally.get_or_insert_default());
    }

    /// For a step that the job goes on without.
    pub(super) fn give_up(&self, step: usize, state: StepState) {
        let report = &mut self.0.lock()[step];
        if !(report.is_output() && report.state == StepState::Completed) {
            (report.state, report.end) = (state, report.start.map(|_| Utc::now()));
        }
    }

    pub(super) fn report(&self, step: usize) -> StepReport {
        self.0.lock()[step].clone()
    }

    /// Goes back to a checkpoint. An output that has been stored since stays completed.
    pub(super) fn restore(&self, settled: &BTreeMap<usize, StepReport>) {
        for (step, report) in self.0.lock().iter_mut().enumerate() {
            match settled.get(&step) {
                _ if report.is_output() && report.state == StepState::Completed => {}
                Some(settled) => *report = settled.clone(),
                None => {
                    (report.state, report.rows, report.start, report.end) = (StepState::Pending, [0; 3], None, None)
                }
            }
        }
    }

    pub(super) fn end(&self, failed: Option<usize>) {
        let (now, mut reports) = (Utc::now(), self.0.lock());
        reports.iter_mut().for_each(|report| report.abandon(now));
        if let Some(step) =
            failed.filter(|&step| !(reports[step].is_output() && reports[step].state == StepState::Completed))
        {
            reports[step].state = StepState::Failed;
        }
    }

    /// The one row of `STEP.stats`.
    pub(super) fn stats(&self, step: usize) -> Result<Rows, ArrowError> {
        let (report, mut columns) = (self.report(step), Vec::new());
        let schema = stats_schema(&report.kind);
        for count in report.rows.into_iter().chain(report.changes.unwrap_or_default()).take(schema.fields().len()) {
            columns.push(Arc::new(Int64Array::from(vec![count as i64])) as ArrayRef);
        }
        Ok(Rows::numbered(RecordBatch::try_new(schema, columns)?, step, 0))
    }
}

/// For a step of `kind`.
pub fn stats_schema(kind: &str) -> SchemaRef {
    let names = ["rows_in", "rows_out", "rows_rejected", "rows_inserted", "rows_updated", "rows_deleted"];
    let count = if matches!(kind, "load" | "procedure") { 6 } else { 3 };
    types::schema(names[..count].iter().map(|name| (*name, DataType::Int64)))
}
