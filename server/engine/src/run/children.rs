//! Runs one child of a `run` step. One with side effects is a stored job of its own; any other runs right here.

use std::{
    fmt::Write,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use arrow::datatypes::SchemaRef;
use chrono::Utc;
use lenswork_script::Text;
use lenswork_tables::{
    names::count,
    read::Table,
    write::{Encoder, Piece, Writer},
};
use parking_lot::Mutex;

use super::{
    Again, Checkpoint, ChildEnd, ChildJob, Concatenation, Desk, Error, Host, Identity, Job, Level, Progress, Result,
    Spool, Spooler, StepContext, StepReport, StepState, Tally, View, as_json,
};
use crate::{Heritage, InputKind, Options, Plan, dsa::VariableKey, rows::Rows};

/// So many of a step's children are entries in its job's log, and so many more of those that fail.
const MOST_LOGGED: u64 = 1000;
const MOST_LOG_BYTES: usize = 1 << 20;

pub struct Child<'a> {
    pub plan: &'a Arc<Plan>,
    /// The step's [unique suffix](StepContext::unique_suffix).
    pub suffix: &'a str,
    pub index: u64,
    pub heritage: Heritage,
    pub input: Option<Table>,
    pub rows_in: u64,
    /// The output whose rows are wanted.
    pub output: Option<usize>,
    pub keeps_log: bool,
}

pub struct Ended {
    index: u64,
    job: Option<u64>,
    /// Its job's id, or for one without, a name that no other has.
    pub channel: String,
    pub time: Duration,
    pub error: Option<String>,
    /// The rows that have come into it, and those that have left it by an output, a `load` or a `write`.
    pub rows_read: u64,
    pub rows_written: u64,
    pub tally: Tally,
    pub log: String,
    pub output: Option<Arc<Spool>>,
}

impl Ended {
    pub fn name(&self) -> String {
        format!("run {}{}", self.index + 1, self.job.map_or(String::new(), |id| format!(" (job {id})")))
    }
}

impl<'a> StepContext<'a> {
    fn stores(&self, child: &Plan) -> bool {
        child.has_effects && self.run.host.is_durable()
    }

    /// Whether this try goes on after a review.
    fn has_waited(&self) -> bool {
        self.run.board.lock().waited_in_try.contains_key(&self.node)
    }

    /// Stores the step's rows and the state of its scripts, if a crash could otherwise repeat a child.
    pub fn begin_children(&self, desk: &mut Desk<'_>, child: &Plan) -> Result<()> {
        if self.stores(child) { desk.begin(|_| Ok(Vec::new()), |_| None).map(drop) } else { Ok(()) }
    }

    /// The sizes of the step's groups, as `cut` gave them the first time.
    pub fn windows(&self, cut: impl FnOnce() -> Vec<u64>) -> Vec<u64> {
        self.run.board.lock().windows.entry(self.node).or_insert_with(cut).clone()
    }

    pub fn has_child(&self, index: u64) -> Result<bool> {
        Ok(self.run.host.has_child(self.node, index)?)
    }

    /// Makes `rows` what `getNodeOutput` gives for this step.
    pub fn quote_as_own(&self, rows: Option<Arc<Spool>>) -> Result<()> {
        let json = rows.map(|rows| as_json(Concatenation::new(vec![rows]))).transpose()?;
        let json = json.unwrap_or_else(|| Some(Text::data("[]", lenswork_script::Kind::Text)));
        self.note(|note| note.output = Some(json.ok_or_else(|| "the child's output is over 4 MiB".to_owned())));
        Ok(())
    }

    /// A child that fails is no error here; one that waits for a review is.
    pub fn run_child(&self, child: Child<'_>) -> Result<Ended> {
        let Child { plan, suffix, index, rows_in, keeps_log, .. } = child;
        let began = Instant::now();
        let (end, output) = if self.stores(plan) { self.run_stored(child)? } else { self.run_here(child)? };
        if end.is_waiting {
            return Err(Error::Waiting);
        }
        let mut ended = Ended {
            index,
            job: end.id,
            channel: end.id.map_or_else(|| format!("{}-{}", suffix, index + 1), |id| id.to_string()),
            time: end.time.unwrap_or_else(|| began.elapsed()),
            output: output.filter(|_| end.error.is_none()),
            error: end.error,
            rows_read: rows_in,
            rows_written: 0,
            tally: Tally::default(),
            log: String::new(),
        };
        end.steps.iter().for_each(|step| ended.count(step, plan));
        let is_entry = index < MOST_LOGGED
            || ended.error.is_some() && self.scope.failures_logged.fetch_add(1, Ordering::Relaxed) < MOST_LOGGED;
        let is_entry = is_entry && !(end.had_completed && self.has_waited());
        if is_entry || keeps_log {
            let lines = end.log.iter().map(|(level, step, message)| {
                (*level, step.map_or(message.clone(), |step| format!("step `{}`: {message}", plan.nodes[step].name)))
            });
            let outcome = ended.error.as_ref().map_or("completed".to_owned(), |error| format!("failed: {error}"));
            let last = format!("`{}` on {} in {:.1?}: {outcome}", plan.name(), count(rows_in, "row"), ended.time);
            let (name, mut log) = (ended.name(), String::new());
            for (level, line) in lines.chain([(Level::Info, last)]) {
                let _ = keeps_log.then(|| writeln!(log, "{line}"));
                is_entry.then(|| self.run.host.log(self.node, level, format!("{name}: {line}")));
            }
            ended.log = log;
        }
        Ok(ended)
    }

    fn options_for(&self, plan: &Plan, heritage: Heritage) -> Options {
        let (run, value) = (self.run, |name: &str| heritage.get(name)?.value());
        Options {
            params: plan.params.keys().filter_map(|name| Some((name.clone(), value(name)?.to_owned()))).collect(),
            locale: run.arguments.locale_names[0].clone(),
            input_locale: run.arguments.locale_names[1].clone(),
            plan_time: Some(run.plan_time()),
            event: run.arguments.event.clone().filter(|_| plan.below().any(|plan| plan.mentions("eventData"))),
            heritage: Some(heritage),
            ..Options::default()
        }
    }

    fn run_stored(
        &self,
        Child { plan, index, heritage, input, output, .. }: Child<'_>,
    ) -> Result<(ChildEnd, Option<Arc<Spool>>)> {
        let again = match self.note(|note| note.attempts) {
            _ if self.run.may_repeat => Again::Any,
            2.. if !self.has_waited() => Again::Failed,
            _ => Again::None,
        };
        let (options, input) = (self.options_for(plan, heritage), input.or_else(|| no_rows(plan)));
        let job = ChildJob { step: self.node, index, plan, options, input, output, again, stop: &self.scope.stop };
        let end = self.run.host.run_child(job);
        let mut end = self.check_stop().and(end.map_err(Error::from))?;
        let Some(Table { schema, chunks, .. }) = end.output.take() else { return Ok((end, None)) };
        let mut rows = Spooler::new(&schema);
        for chunk in chunks {
            rows.push(&Rows::numbered(chunk?()?, self.node, 0), self.scratch())?;
        }
        Ok((end, Some(rows.finish())))
    }

    fn run_here(
        &self,
        Child { plan, suffix, index, heritage, input, rows_in, output, .. }: Child<'_>,
    ) -> Result<(ChildEnd, Option<Arc<Spool>>)> {
        let (run, progress) = (self.run, Progress::new(plan.pending_reports()));
        let arguments = match plan.arguments(&self.options_for(plan, heritage)) {
            Ok(arguments) => arguments,
            Err(error) => return Ok((ChildEnd { error: Some(error), ..ChildEnd::default() }, None)),
        };
        let host = ChildHost { parent: *self, output, rows: Arc::default(), log: Mutex::default() };
        let job = Job {
            identity: Identity { lineage: Some((suffix, index)), ..run.identity },
            arguments: &arguments,
            input: input.or_else(|| no_rows(plan)),
            start_time: Utc::now(),
            progress: &progress,
            memory: None,
            may_repeat: false,
            cancel: &self.scope.stop,
            runtime: run.runtime,
            scratch: run.scratch,
            threads: if plan.is_quick() && rows_in < 1000 { 1 } else { run.threads },
        };
        let failure = plan.run_within(job, &host, run.budget.clone()).err();
        self.check_stop()?;
        let (error, (log, _), rows) = (failure.map(|it| it.message), host.log.into_inner(), host.rows.lock().take());
        Ok((ChildEnd { error, steps: progress.into_reports(), log, ..ChildEnd::default() }, rows))
    }
}

fn no_rows(plan: &Plan) -> Option<Table> {
    let InputKind::Rows { raw_schema, .. } = &plan.input else { return None };
    Some(Table::of_batches(raw_schema.clone(), std::iter::empty()))
}

impl Ended {
    fn count(&mut self, step: &StepReport, plan: &Plan) {
        let ([_, rows_out, rejected], is_done) = (step.rows, step.state == StepState::Completed);
        let [inserted, updated, deleted] = step.changes.filter(|_| is_done).unwrap_or_default();
        let (input, written) = match step.kind.as_str() {
            "input" if matches!(plan.input, InputKind::Rows { .. }) => (0, 0),
            "input" | "query" | "read" => (rows_out + rejected, 0),
            "output" | "load" | "write" if is_done => (0, rows_out),
            _ => (0, 0),
        };
        self.rows_read += input + step.tally.iter().filter(|_| step.kind != "run").map(|it| it.input).sum::<u64>();
        self.rows_written += written;
        let output = if step.kind == "write" { written } else { inserted };
        let files_read = u64::from(step.kind == "read" && is_done);
        self.tally.include(&Tally { input, output, rejected, updated, deleted, files_read, ..Tally::default() });
        step.tally.iter().for_each(|tally| self.tally.include(tally));
    }
}

/// Keeps a child's log and one of its outputs, and leaves the rest to its parent's host.
struct ChildHost<'a> {
    parent: StepContext<'a>,
    output: Option<usize>,
    rows: Arc<Mutex<Option<Arc<Spool>>>>,
    /// With its size.
    log: Mutex<(Vec<super::host::Logged>, usize)>,
}

impl Host for ChildHost<'_> {
    fn give_way(&self) {
        self.parent.give_way();
    }

    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        Ok((self.output == Some(step)).then(|| {
            let (spooler, scratch, finished) = (Spooler::new(schema), self.parent.scratch().into(), self.rows.clone());
            let encoder: Encoder = Arc::new(|batch| Ok(Piece::Batch(batch.clone())));
            (encoder, Box::new(Collector { spooler, scratch, finished }) as _)
        }))
    }

    fn log(&self, step: usize, level: Level, message: String) {
        let (entries, bytes) = &mut *self.log.lock();
        *bytes += message.len();
        entries.extend((*bytes <= MOST_LOG_BYTES).then_some((level, Some(step), message)));
    }

    /// Only where nothing is stored can such a child set a variable.
    fn checkpoint(&self, Checkpoint { variables, .. }: Checkpoint<'_>) -> Result<(), String> {
        if variables.is_empty() {
            Ok(())
        } else {
            self.parent.run.host.checkpoint(Checkpoint { variables, ..Checkpoint::default() })
        }
    }

    fn variable(&self, key: &VariableKey) -> Result<Option<String>, String> {
        self.parent.run.host.variable(key)
    }

    fn view(&self, view: View) -> Result<Vec<Vec<Text>>, String> {
        self.parent.run.host.view(view)
    }
}

struct Collector {
    spooler: Spooler,
    scratch: std::path::PathBuf,
    finished: Arc<Mutex<Option<Arc<Spool>>>>,
}

impl Writer for Collector {
    fn write(&mut self, piece: Piece) -> lenswork_tables::Result<()> {
        let Piece::Batch(batch) = piece else { unreachable!("this writer's encoder gives batches") };
        Ok(self.spooler.push(&Rows::numbered(batch, 0, 0), &self.scratch).map_err(std::io::Error::other)?)
    }

    fn finish(self: Box<Self>) -> lenswork_tables::Result<()> {
        *self.finished.lock() = Some(self.spooler.finish());
        Ok(())
    }
}
