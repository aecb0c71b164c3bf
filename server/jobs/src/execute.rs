//! Runs a job on the engine, with its outputs going into the store.

use std::{sync::Arc, time::Duration};

use arrow::datatypes::SchemaRef;
use chrono::{DateTime, Utc};
use lenswork_engine::{Arguments, Cause, Failure, Host, Plan, Progress, StepReport, StepState};
use lenswork_store::{Changes, Payload, PayloadReader, PayloadWriter, frames::Frames};
use lenswork_tables::{
    ipc,
    read::{self, Chunk, Content, Table, Unit},
    types,
    write::{Encoder, Piece, Writer},
};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, JobError, JobId, Jobs, LogEntry, Priority, Reason, Result, State, Submission,
    intake::Input,
    keys,
    ledger::Active,
    record::{Event, InputForm},
};

const COMMIT_RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// On the calling thread alone.
    Quick,
    Bulk,
}

/// A run that reached its end or an error.
#[derive(Clone)]
pub struct Finished {
    pub steps: Vec<StepReport>,
    /// The completed outputs that are not stored yet.
    pub payloads: Vec<(usize, Payload)>,
    pub error: Option<JobError>,
}

/// One run, whether or not its job is stored.
struct Run<'a> {
    jobs: &'a Jobs,
    plan: &'a Plan,
    priority: Priority,
    cancel: &'a CancellationToken,
    active: Option<&'a Active>,
    written: Written,
}

type Written = Arc<Mutex<Vec<(usize, Payload)>>>;

impl Jobs {
    /// Runs a stored job to its end. If the server stops first, it stays as it is, to resume.
    pub(crate) async fn execute(self: Arc<Self>, active: Arc<Active>, slot: OwnedSemaphorePermit) {
        let (id, priority) = {
            let job = active.record.borrow();
            (job.id, job.priority)
        };
        let mut is_started = false;
        let lock = self.ledger.lock(id).await;
        active.record.send_modify(|job| is_started = job.advance(Event::Started, Utc::now()).is_ok());
        drop(lock);
        if !is_started {
            return;
        }
        let (jobs, running) = (self.clone(), active.clone());
        let finished = self.offload(priority, move || jobs.run_stored(&running)).await.unwrap_or_else(|error| {
            let error = JobError { reason: error.reason, message: error.message, step: None };
            Some(Finished { steps: active.snapshot().steps, payloads: Vec::new(), error: Some(error) })
        });
        if let Some(finished) = finished {
            self.end(id, finished).await;
        }
        drop(slot);
    }

    /// Stores a job's end. The job was accepted, so a full disk only delays this.
    pub(crate) async fn end(&self, id: JobId, Finished { steps, payloads, error }: Finished) {
        while let Err(error) = self.record(id, Event::Ended(steps.clone(), error.clone()), payloads.clone()).await {
            if error.reason == Reason::JobAlreadyEnded {
                return;
            }
            tracing::error!(job_id = id.0, %error, "a job's end cannot be stored yet");
            if self.unless_stopping(tokio::time::sleep(COMMIT_RETRY)).await.is_err() {
                return;
            }
        }
    }

    async fn record(&self, id: JobId, event: Event, payloads: Vec<(usize, Payload)>) -> Result<()> {
        let change = |job: &mut crate::Job, changes: &mut Changes| {
            job.advance(event, Utc::now())?;
            payloads.into_iter().for_each(|(step, payload)| changes.put_payload(keys::output(id, step), payload));
            if job.state == State::Completed && job.input != InputForm::None {
                changes.remove(keys::input(id));
            }
            Ok(())
        };
        self.ledger.update(id, change).await.map(drop)
    }

    fn run_stored(&self, active: &Active) -> Result<Option<Finished>> {
        let job = active.record.borrow().clone();
        let input = match job.input {
            InputForm::None => Input::None,
            form => Input::Payload(
                form,
                self.ledger
                    .store
                    .payload(&keys::input(job.id))?
                    .ok_or_else(|| Error::new(Reason::Internal, "the job's input is missing"))?,
            ),
        };
        let arguments = active.plan.arguments(&job.options).map_err(Error::invalid)?;
        let run = Run {
            jobs: self,
            plan: &active.plan,
            priority: job.priority,
            cancel: &active.cancel,
            active: Some(active),
            written: Written::default(),
        };
        let outcome = run.drive(&input, &arguments, &active.progress, job.started.unwrap_or(job.created), Work::Bulk);
        Ok(run.finish(outcome, active.progress.reports()))
    }

    /// Runs a job that has no record. Returns nothing if it was cancelled.
    pub(crate) fn run_unattached(
        &self,
        submission: &Submission,
        work: Work,
        cancel: &CancellationToken,
    ) -> Option<Finished> {
        let Submission { plan, input, arguments, request, .. } = submission;
        let progress = Progress::new(plan.pending_reports());
        let run =
            Run { jobs: self, plan, priority: request.priority, cancel, active: None, written: Written::default() };
        let outcome = run.drive(input, arguments, &progress, Utc::now(), work);
        run.finish(outcome, progress.into_reports())
    }
}

impl Run<'_> {
    fn drive(
        &self,
        input: &Input,
        arguments: &Arguments,
        progress: &Progress,
        start_time: DateTime<Utc>,
        work: Work,
    ) -> Result<(), Failure> {
        let input = self.open(input, arguments).map_err(|error| {
            let cause = if error.reason == Reason::InvalidInput { Cause::Input } else { Cause::Internal };
            Failure { cause, step: Some(0), message: format!("input: {error}") }
        })?;
        let lane = self.jobs.lanes.of(self.priority);
        let (scratch, threads) =
            (self.jobs.ledger.store.scratch_folder(), if work == Work::Quick { 1 } else { lane.threads });
        let job = lenswork_engine::Job {
            arguments,
            input,
            start_time,
            progress,
            cancel: self.cancel,
            runtime: &lane.runtime,
            scratch,
            threads,
        };
        self.plan.run(job, self)
    }

    fn open(&self, input: &Input, arguments: &Arguments) -> Result<Option<Table>> {
        Ok(match (input, self.plan.layout(arguments)) {
            (Input::Batch(batch), _) => Some(Table::of_batches(batch.schema(), std::iter::once(Ok(batch.clone())))),
            (Input::Payload(InputForm::File(options), payload), Some(layout)) => {
                let content = match payload.open_verified()? {
                    PayloadReader::Memory(bytes) => Content::Stream(Box::new(std::io::Cursor::new(bytes))),
                    PayloadReader::File(file, _) => Content::File(file),
                };
                Some(read::file(content, &layout, options)?)
            }
            (Input::Payload(_, payload), _) => Some(stored_rows(payload)?),
            (Input::None, _) => None,
        })
    }

    fn finish(&self, outcome: Result<(), Failure>, mut steps: Vec<StepReport>) -> Option<Finished> {
        let error = match outcome {
            Ok(()) => None,
            Err(Failure { cause, step, message }) => {
                let reason = match cause {
                    Cause::Cancelled => return None,
                    Cause::Input => Reason::InvalidInput,
                    Cause::Step => Reason::JobFailed,
                    Cause::Internal => Reason::Internal,
                };
                if step == Some(0) {
                    steps[0].state = StepState::Failed;
                }
                Some(JobError { reason, message, step })
            }
        };
        Some(Finished { payloads: self.completed(&steps), steps, error })
    }

    fn completed(&self, steps: &[StepReport]) -> Vec<(usize, Payload)> {
        self.written.lock().iter().filter(|(step, _)| steps[*step].state == StepState::Completed).cloned().collect()
    }
}

fn stored_rows(payload: &Payload) -> Result<Table> {
    let mut frames = Frames::new(payload.open()?, 0).peekable();
    let first = frames
        .peek()
        .ok_or_else(|| Error::new(Reason::Internal, "the job's input is empty"))?
        .as_ref()
        .map_err(Clone::clone)?;
    let schema = types::working_schema(ipc::decode(first.body.clone())?.schema_ref());
    let working = schema.clone();
    let chunks = frames.map(move |frame| {
        let (frame, schema) = (frame.map_err(std::io::Error::other)?, working.clone());
        Ok(Box::new(move || types::conform(ipc::decode(frame.body)?.columns(), frame.rows as usize, &schema)) as Chunk)
    });
    Ok(Table { schema, unit: Unit::Row, chunks: Box::new(chunks) })
}

impl Host for Run<'_> {
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        let schema = types::portable_schema(schema);
        let writer = OutputWriter {
            step,
            schema: schema.clone(),
            payload: self.jobs.ledger.store.new_payload(),
            written: self.written.clone(),
        };
        let encoder: Encoder =
            Arc::new(move |batch| ipc::encode(batch.columns(), batch.num_rows(), &schema).map(Piece::Frames));
        Ok(Some((encoder, Box::new(writer))))
    }

    fn checkpoint(&self, reports: Vec<StepReport>) {
        let Some(active) = self.active else { return };
        let (id, payloads) = (active.record.borrow().id, self.completed(&reports));
        let stored: Vec<usize> = payloads.iter().map(|(step, _)| *step).collect();
        let commit = self.jobs.record(id, Event::Checkpoint(reports), payloads);
        match self.jobs.lanes.of(self.priority).runtime.block_on(commit) {
            Ok(()) => self.written.lock().retain(|(step, _)| !stored.contains(step)),
            // The outputs stay here, and are stored with the job's end.
            Err(error) => tracing::warn!(job_id = id.0, %error, "a checkpoint was not stored"),
        }
    }

    fn log(&self, step: usize, message: String) {
        self.active.iter().for_each(|active| active.log.lock().push(LogEntry::now(Some(step), message.clone())));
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
