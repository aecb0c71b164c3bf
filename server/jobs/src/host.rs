//! What the engine gets from the store while it runs a job.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arrow::datatypes::SchemaRef;
use chrono::{DateTime, Utc};
use lenswork_connect::delivery::Letter;
use lenswork_engine::{
    Checkpoint, ChildEnd, ChildJob, Dispatch, Host, Level, Standing, StepReport, StepState, StoredFrames, Terms, View,
    dsa::VariableKey,
};
use lenswork_script::{Kind, Text};
use lenswork_store::{Order, Payload, PayloadWriter, frames::Frames};
use lenswork_tables::{
    ipc, types,
    write::{Encoder, Piece, Writer},
};
use parking_lot::Mutex;
use tokio::runtime::Handle;

use crate::{
    Error, Job, Jobs, LogEntry, Priority, Reason, Result, checkpoints::COMMIT_RETRY, keys, ledger::Active,
    variables::Revisions,
};

/// Not for ever, since the step may be holding a transaction open.
const FULL_DISK_PATIENCE: Duration = Duration::from_mins(5);

/// Of one run, whether or not its job is stored.
pub struct StoreHost<'a> {
    jobs: &'a Jobs,
    priority: Priority,
    runtime: &'a Handle,
    active: Option<&'a Active>,
    /// The outputs that are written, and not stored yet.
    written: Written,
    posted: Mutex<Vec<(usize, Dispatch)>>,
    revisions: Mutex<Revisions>,
}

type Written = Arc<Mutex<Vec<(usize, Payload)>>>;

impl<'a> StoreHost<'a> {
    pub fn new(jobs: &'a Jobs, priority: Priority, active: Option<&'a Active>) -> Self {
        let runtime = &jobs.lanes.of(priority).runtime;
        let revisions = active.map(|active| active.record.borrow().revisions.clone()).unwrap_or_default().into();
        Self { jobs, priority, runtime, active, written: Written::default(), posted: Mutex::default(), revisions }
    }

    /// The unstored outputs that have ended well.
    pub fn outputs(&self, steps: &[StepReport]) -> Vec<(usize, Payload)> {
        let has_ended = |step: usize| matches!(steps[step].state, StepState::Completed | StepState::Skipped);
        self.written.lock().iter().filter(|(step, _)| has_ended(*step)).cloned().collect()
    }

    /// The deliveries of the steps that have completed.
    pub fn posted(&self, steps: &[StepReport]) -> Vec<(usize, Dispatch)> {
        self.posted.lock().iter().filter(|(step, _)| steps[*step].state == StepState::Completed).cloned().collect()
    }

    fn record(&self) -> Result<Job, String> {
        Ok(self.active.ok_or("the job is not stored")?.record.borrow().clone())
    }

    fn store(&self, active: &Active, checkpoint: Checkpoint<'_>) -> Result<()> {
        let (ledger, is_fact, outputs) = (&self.jobs.ledger, checkpoint.is_fact, self.outputs(&checkpoint.reports));
        if active.cancel.is_cancelled() && !is_fact {
            return Err(Error::stopping());
        }
        let id = active.record.borrow().id;
        let posted = self.posted(&checkpoint.reports);
        let prepared = ledger.prepare(id, checkpoint, &outputs, posted, self.revisions.lock().clone())?;
        let (began, may_wait) = (Instant::now(), || !active.cancel.is_cancelled() && ledger.store.is_full());
        let job = self.runtime.block_on(async {
            loop {
                let error = match ledger.store_checkpoint(active, &prepared).await {
                    // What has happened must be stored, so a full disk only delays it.
                    Err(error) if is_fact && error.reason != Reason::JobNotFound => error,
                    Err(error) if may_wait() && began.elapsed() < FULL_DISK_PATIENCE => error,
                    outcome => return outcome,
                };
                tracing::error!(job_id = id.0, %error, "a checkpoint cannot be stored yet");
                self.jobs.unless_stopping(tokio::time::sleep(COMMIT_RETRY)).await?;
            }
        })?;
        self.jobs.start_deliveries(&job);
        *self.revisions.lock() = job.revisions;
        self.written.lock().retain(|(step, _)| !outputs.iter().any(|(stored, _)| stored == step));
        Ok(())
    }

    fn rows_of(&self, view: View) -> Result<Vec<Vec<Text>>> {
        const MOST_ROWS: usize = 10_000;
        let text = |value: Option<&str>| value.map_or_else(Text::null, |value| Text::data(value, Kind::Text));
        let number =
            |value: Option<u64>| value.map_or_else(Text::null, |value| Text::data(&value.to_string(), Kind::Number));
        let time = |time: Option<DateTime<Utc>>| {
            text(time.map(|it| it.format("%Y-%m-%d %H:%M:%S%.3f").to_string()).as_deref())
        };
        let range = match view {
            View::Variables => keys::variables(None),
            View::History => keys::histories(),
            View::Jobs => {
                let records =
                    self.jobs.ledger.scan(keys::range(keys::job, 0..u64::MAX), Order::Descending, MOST_ROWS)?;
                let rows = records.iter().rev().map(|(key, record)| {
                    let live = self.jobs.ledger.active(keys::id_in(key)).map(|active| active.record.borrow().clone());
                    let job: Job = live.map_or_else(|| serde_json::from_slice(record), Ok)?;
                    let [dsa, state, owner] = [&job.dsa, job.state.name(), &job.owner].map(Some).map(text);
                    let [created, started, ended] = [Some(job.created), job.started, job.ended].map(time);
                    let error = text(job.error.as_ref().map(|error| error.message.as_str()));
                    Ok(vec![number(Some(job.id.0)), dsa, state, owner, created, started, ended, error])
                });
                return rows.collect();
            }
        };
        let rows = self.jobs.ledger.settings(range, Order::Ascending, usize::MAX)?.into_iter().map(|setting| {
            let per = Some(serde_json::to_string(&setting.key.per)?).filter(|_| !setting.key.per.is_empty());
            let [name, per, value] = [Some(&*setting.key.name), per.as_deref(), setting.value.as_deref()].map(text);
            Ok(vec![name, per, value, number(setting.job.map(|id| id.0)), time(Some(setting.time))])
        });
        rows.collect()
    }
}

impl Host for StoreHost<'_> {
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        let schema = types::portable_schema(schema);
        let writer = OutputWriter {
            step,
            schema: schema.clone(),
            payload: self.jobs.new_payload(self.priority),
            written: self.written.clone(),
        };
        let encoder: Encoder =
            Arc::new(move |batch| ipc::encode(batch.columns(), batch.num_rows(), &schema).map(Piece::Frames));
        Ok(Some((encoder, Box::new(writer))))
    }

    fn log(&self, step: usize, level: Level, message: String) {
        self.active
            .into_iter()
            .for_each(|active| active.log.lock().push(LogEntry::now(level, Some(step), message.clone())));
    }

    /// Linux lets even an idle thread run on until the next tick, if the one that wakes has lately had more than its share.
    fn give_way(&self) {
        if self.priority == Priority::Low {
            std::thread::yield_now();
        }
    }

    fn is_durable(&self) -> bool {
        self.active.is_some()
    }

    fn shows_readings(&self) -> bool {
        true
    }

    fn checkpoint(&self, checkpoint: Checkpoint<'_>) -> Result<(), String> {
        self.active.map_or(Ok(()), |active| self.store(active, checkpoint)).map_err(|error| error.message)
    }

    fn kept_rows(&self, key: u32) -> Result<StoredFrames, String> {
        let id = self.active.ok_or("the job is not stored")?.record.borrow().id;
        let payload =
            self.jobs.ledger.store.payload(&keys::rows(id, key)).transpose().ok_or("stored rows are missing")?;
        let frames = Frames::all(payload.and_then(|payload| payload.open()).map_err(|error| error.to_string())?);
        Ok(Box::new(frames.map(|frame| {
            frame.map(|it| ipc::Frame { rows: it.rows as usize, bytes: it.body }).map_err(|it| it.to_string())
        })))
    }

    fn variable(&self, key: &VariableKey) -> Result<Option<String>, String> {
        let setting = self.jobs.ledger.setting(key).map_err(|error| error.message)?;
        let mut revisions = self.revisions.lock();
        revisions.retain(|(known, _)| known != key);
        revisions.push((key.clone(), setting.as_ref().map_or(0, |setting| setting.revision)));
        Ok(setting.and_then(|setting| setting.value))
    }

    fn variable_detail(&self, key: &VariableKey) -> Result<Option<String>, String> {
        let detail =
            self.jobs.ledger.store.payload(&keys::detail(key)).and_then(|it| it.map(|it| it.read_whole()).transpose());
        Ok(detail.map_err(|error| error.to_string())?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn view(&self, view: View) -> Result<Vec<Vec<Text>>, String> {
        self.rows_of(view).map_err(|error| error.message)
    }

    fn run_child(&self, child: ChildJob<'_>) -> Result<ChildEnd, String> {
        self.jobs.shared().run_child(&self.record()?, child).map_err(|error| error.message)
    }

    fn has_child(&self, step: usize, index: u64) -> Result<bool, String> {
        let child = self.active.map(|active| active.record.borrow().id).map(|id| self.jobs.child_id(id, step, index));
        Ok(child.transpose().map_err(|error| error.message)?.flatten().is_some())
    }

    fn post(&self, step: usize, dispatch: Dispatch) {
        self.posted.lock().push((step, dispatch));
    }

    fn review(&self, step: usize) -> Result<Standing, String> {
        self.jobs.standing(&self.record()?, step).map_err(|error| error.message)
    }

    fn open_review(&self, step: usize, terms: Terms, notice: Option<Letter>) -> Result<(), String> {
        let rows = self.written.lock().extract_if(.., |(written, _)| *written == step).last();
        let (id, (_, rows)) = (self.record()?.id, rows.ok_or("the review has no rows")?);
        self.runtime.block_on(self.jobs.open_review(id, step, terms, rows, notice)).map_err(|error| error.message)
    }
}

struct OutputWriter {
    step: usize,
    schema: SchemaRef,
    payload: PayloadWriter,
    written: Written,
}

impl Writer for OutputWriter {
    fn write(&mut self, piece: Piece) -> lenswork_tables::Result<()> {
        let Piece::Frames(frames) = piece else { unreachable!("this writer's encoder gives frames") };
        Ok(frames
            .iter()
            .try_for_each(|frame| self.payload.append_frame(frame.rows, &frame.bytes))
            .map_err(std::io::Error::other)?)
    }

    fn finish(mut self: Box<Self>) -> lenswork_tables::Result<()> {
        if self.payload.is_empty() {
            let no_rows = arrow::array::RecordBatch::new_empty(self.schema.clone());
            self.write(Piece::Frames(ipc::encode(no_rows.columns(), 0, &self.schema)?))?;
        }
        let payload = self.payload.finish().map_err(std::io::Error::other)?;
        self.written.lock().push((self.step, payload));
        Ok(())
    }
}
