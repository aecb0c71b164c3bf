//! Gathers what the children give into batches for the three ports.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use arrow::{
    array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringViewArray},
    compute::{concat, concat_batches},
    datatypes::{DataType, Schema, SchemaRef},
};
use lenswork_tables::{
    BATCH_BYTES, BATCH_ROWS, Field, names,
    parse::{self, Spelling},
    types,
};

use super::Executor;
use crate::{
    rows::{Rows, field_position},
    run::{Concatenation, Ended, Result, StepContext, Tally},
};

pub const PORTS: [&str; 3] = ["rows", "results", "files"];
pub const ROWS: usize = 0;
pub const RESULTS: usize = 1;
pub const FILES: usize = 2;

pub const FIELDS: [&str; 16] = [
    "ExecutionTime",
    "ExecutionResult",
    "ExecutionNrErrors",
    "ExecutionLinesRead",
    "ExecutionLinesWritten",
    "ExecutionLinesInput",
    "ExecutionLinesOutput",
    "ExecutionLinesRejected",
    "ExecutionLinesUpdated",
    "ExecutionLinesDeleted",
    "ExecutionFilesRetrieved",
    "ExecutionExitStatus",
    "ExecutionLogText",
    "ExecutionLogChannelID",
    "error",
    "FileName",
];
pub const LOG_TEXT: usize = 12;
pub const FILE_NAME: usize = 15;

/// Long enough to make batches of quick children, and too short for anyone to wait.
const LINGER: Duration = Duration::from_millis(20);

/// Takes a batch for a port.
pub type Outlet<'a> = Box<dyn FnMut(usize, Rows) -> Result<()> + Send + 'a>;

pub struct Ports<'a> {
    executor: &'a Executor,
    context: StepContext<'a>,
    outlet: Outlet<'a>,
    pub is_read: [bool; 3],
    results: SchemaRef,
    rows: Vec<RecordBatch>,
    /// Each with its group's first row.
    ended: Vec<(Ended, Option<Rows>)>,
    /// The rows and the bytes of logs that are held.
    held: (usize, usize),
    flushed: Instant,
    /// Whether the step is waiting for rows, so that nothing is gained by holding any.
    pub is_idle: bool,
    pub made: [u64; 3],
    pub tally: Tally,
    pub fields_seen: Option<SchemaRef>,
    pub runs: u64,
    /// How many have failed, and why the first has.
    pub failed: Option<(u64, String)>,
}

impl Executor {
    /// A field of `input` whose name is taken, such as `error`, gets `input_` before it.
    pub(super) fn results_schema(&self, input: &Schema) -> SchemaRef {
        let kind = |at| match at {
            1 => DataType::Boolean,
            ..LOG_TEXT => DataType::Int64,
            _ => DataType::Utf8View,
        };
        let own = self.field_names[..FILE_NAME].iter().enumerate().filter(|(_, name)| !name.is_empty());
        let mut fields: Vec<(String, DataType)> = own.map(|(at, name)| (name.clone(), kind(at))).collect();
        for field in input.fields() {
            let mut name = field.name().clone();
            while names::position(fields.iter().map(|(name, _)| name), &name).is_some() {
                name.insert_str(0, "input_");
            }
            fields.push((name, field.data_type().clone()));
        }
        types::schema(fields)
    }

    pub(super) fn files_schema(&self) -> SchemaRef {
        types::schema([(&self.field_names[FILE_NAME], DataType::Utf8View)])
    }

    /// Unless it shows only when a child has run.
    pub(super) fn rows_schema(&self) -> Option<SchemaRef> {
        match (&self.declared, &self.output) {
            (Some(fields), _) => Some(types::schema(fields.iter().map(|field| (&field.name, field.kind.arrow())))),
            (None, Ok(output)) => self.child.certain_schema(*output),
            (None, Err(_)) => Some(Schema::empty().into()),
        }
    }
}

impl<'a> Ports<'a> {
    pub fn new(executor: &'a Executor, input: &Schema, context: StepContext<'a>, outlet: Outlet<'a>) -> Self {
        let (rows, ended, held, is_idle, made, tally, fields_seen, runs, failed) = Default::default();
        let (is_read, results) = (std::array::from_fn(|port| context.is_read(port)), executor.results_schema(input));
        let flushed = Instant::now();
        Self {
            executor,
            context,
            outlet,
            is_read,
            results,
            rows,
            ended,
            held,
            flushed,
            is_idle,
            made,
            tally,
            fields_seen,
            runs,
            failed,
        }
    }

    pub fn push(&mut self, mut ended: Ended, first: Option<Rows>) -> Result<()> {
        self.runs += 1;
        self.tally.include(&ended.tally);
        if let Some(error) = &ended.error {
            self.failed.get_or_insert_with(|| (0, format!("{}: {error}", ended.name()))).0 += 1;
        }
        self.fields_seen = self.fields_seen.take().or_else(|| Some(ended.output.as_ref()?.schema().clone()));
        for rows in ended.output.take().into_iter().flat_map(|spool| Concatenation::new(vec![spool]).into_rows()) {
            let batch = self.as_declared(rows?.batch).map_err(|error| error.within(ended.name()))?;
            if self.rows.last().is_some_and(|last| last.schema_ref() != batch.schema_ref())
                || self.held.0 >= BATCH_ROWS / 8
            {
                self.flush_rows()?;
            }
            self.held.0 += self.rows.push_mut(batch).num_rows();
        }
        self.held.1 += ended.log.len();
        self.ended.push((ended, first));
        let is_full = self.ended.len() >= BATCH_ROWS / 8 || self.held.1 >= BATCH_BYTES;
        if is_full || self.is_idle || self.flushed.elapsed() >= LINGER { self.flush() } else { Ok(()) }
    }

    fn as_declared(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let Some(declared) = &self.executor.declared else { return Ok(batch) };
        let columns = declared.iter().map(|Field { name, kind }| {
            let hint = || names::hint(name, batch.schema_ref().fields().iter().map(|field| field.name()));
            let at = field_position(batch.schema_ref(), name);
            let at = at.ok_or_else(|| format!("its result rows have no field `{name}`; {}", hint()))?;
            let parsed = parse::column(batch.column(at), *kind, Spelling::PROGRAM)?;
            match parsed.bad.first() {
                Some((_, cause)) => Err(format!("field `{name}` of its result rows: {cause}").into()),
                None => Ok(parsed.values),
            }
        });
        let schema = self.executor.rows_schema().unwrap_or_else(|| batch.schema());
        Ok(RecordBatch::try_new(schema, columns.collect::<Result<_>>()?)?)
    }

    pub fn flush(&mut self) -> Result<()> {
        let ended = std::mem::take(&mut self.ended);
        if self.is_read[RESULTS] && !ended.is_empty() {
            self.give(RESULTS, self.results_of(&ended)?)?;
        }
        self.flush_rows()?;
        let files: Vec<&String> = ended.iter().flat_map(|(ended, _)| &ended.tally.files).collect();
        if self.is_read[FILES] && !files.is_empty() {
            let environment = self.context.environment();
            let folder: PathBuf = std::path::absolute(environment.root.join(&environment.settings.files))?;
            let paths = StringViewArray::from_iter_values(files.iter().map(|it| folder.join(it).display().to_string()));
            self.give(FILES, RecordBatch::try_new(self.executor.files_schema(), vec![Arc::new(paths)])?)?;
        }
        (self.held.1, self.flushed) = (0, Instant::now());
        Ok(())
    }

    fn flush_rows(&mut self) -> Result<()> {
        self.held.0 = 0;
        match &std::mem::take(&mut self.rows)[..] {
            [] => Ok(()),
            [only] => self.give(ROWS, only.clone()),
            batches => self.give(ROWS, concat_batches(batches[0].schema_ref(), batches)?),
        }
    }

    fn give(&mut self, port: usize, batch: RecordBatch) -> Result<()> {
        let rows = Rows::numbered(batch, self.context.node(), self.made[port]);
        self.made[port] += rows.len() as u64;
        (self.outlet)(port, rows)
    }

    fn results_of(&self, runs: &[(Ended, Option<Rows>)]) -> Result<RecordBatch> {
        let all = || runs.iter().map(|(ended, _)| ended);
        let number =
            |of: fn(&Ended) -> u64| Arc::new(Int64Array::from_iter_values(all().map(|it| of(it) as i64))) as ArrayRef;
        let text = |of: fn(&Ended) -> Option<&str>| Arc::new(StringViewArray::from_iter(all().map(of))) as ArrayRef;
        let own = [
            number(|it| it.time.as_millis() as u64),
            Arc::new(BooleanArray::from_iter(all().map(|it| Some(it.error.is_none())))),
            number(|it| it.error.is_some().into()),
            number(|it| it.rows_read),
            number(|it| it.rows_written),
            number(|it| it.tally.input),
            number(|it| it.tally.output),
            number(|it| it.tally.rejected),
            number(|it| it.tally.updated),
            number(|it| it.tally.deleted),
            number(|it| it.tally.files_read),
            number(|it| it.tally.exit_status.into()),
            text(|it| Some(&it.log)),
            text(|it| Some(&it.channel)),
            text(|it| it.error.as_deref()),
        ];
        let own = own.into_iter().zip(&self.executor.field_names).filter(|(_, name)| !name.is_empty());
        let carried = (0..runs[0].1.as_ref().map_or(0, |first| first.batch.num_columns())).map(|at| {
            concat(&runs.iter().flat_map(|(_, first)| first).map(|row| &**row.batch.column(at)).collect::<Vec<_>>())
        });
        let columns = own.map(|(column, _)| Ok(column)).chain(carried).collect::<Result<Vec<_>, _>>()?;
        Ok(types::conform(&columns, runs.len(), &self.results)?)
    }
}
