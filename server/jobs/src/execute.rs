//! Runs a job on the engine, with its outputs going into the store.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use lenswork_engine::{Arguments, Cause, Dispatch, Failure, Identity, Level, Plan, Progress, StepReport, StepState};
use lenswork_store::{Changes, Payload, PayloadReader, frames::Frames};
use lenswork_tables::{
    ipc,
    read::{self, Chunk, Content, Table, Unit},
    types,
};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Job, JobError, JobId, Jobs, LogEntry, Priority, Reason, Result, State, Submission,
    checkpoints::COMMIT_RETRY,
    host::StoreHost,
    intake::Input,
    keys,
    ledger::Active,
    record::{Event, InputForm},
    turns::Ticket,
};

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
    /// What goes out with those.
    pub posted: Vec<(usize, Dispatch)>,
    pub error: Option<JobError>,
    /// It has not ended, but waits for a review.
    pub is_waiting: bool,
}

impl Finished {
    pub fn of_error(steps: Vec<StepReport>, error: JobError) -> Self {
        Self { steps, payloads: Vec::new(), posted: Vec::new(), error: Some(error), is_waiting: false }
    }
}

/// One run, whether or not its job is stored.
struct Run<'a> {
    jobs: &'a Jobs,
    plan: &'a Plan,
    priority: Priority,
    cancel: &'a CancellationToken,
    /// Its record and its last checkpoint, if it is stored.
    stored: Option<(&'a Job, Option<&'a [u8]>)>,
    host: StoreHost<'a>,
}

impl Jobs {
    /// Runs a stored job until it ends or waits. If the server stops first, it stays as it is, to resume.
    pub(crate) async fn execute(
        self: Arc<Self>,
        active: Arc<Active>,
        ticket: Ticket,
        slot: Option<OwnedSemaphorePermit>,
    ) {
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
        self.note_start(&active).await;
        let finished = self.run_with_room(&active, priority).await;
        match finished {
            Some(finished) => self.end(id, finished).await,
            // An orderly stop is not the job's doing.
            None if active.record.borrow().false_starts.is_some() => self.set_false_starts(id, None).await,
            None => {}
        }
        drop((slot, ticket));
        if active.plan.runs_children() && active.record.borrow().state.has_ended() && !self.stopping.is_cancelled() {
            self.cancel_children(id);
        }
    }

    /// A full disk would fail a whole queue in no time. So a job waits for room, and so does one that has failed on a
    /// full disk and can safely run again.
    async fn run_with_room(self: &Arc<Self>, active: &Arc<Active>, priority: Priority) -> Option<Finished> {
        let store = &self.ledger.store;
        loop {
            if store.is_full() {
                let message = "waits until the data folder's disk has room".to_owned();
                active.log.lock().push(LogEntry::now(Level::Warning, None, message));
            }
            while store.is_full() {
                active.cancel.run_until_cancelled(tokio::time::sleep(COMMIT_RETRY)).await?;
            }
            let (jobs, running) = (self.clone(), active.clone());
            let run = self.offload(priority, move || jobs.run_stored(&running));
            let finished =
                self.timed(&active.cancel, run).await.unwrap_or_else(|Error { reason, message, .. }| {
                    Some(Finished::of_error(active.snapshot().steps, JobError { reason, message, step: None }))
                })?;
            if finished.error.is_none() || active.plan.needs_store() || active.cancel.is_cancelled() || !store.is_full()
            {
                return Some(finished);
            }
            active.progress.rewind(active.record.borrow().steps.clone());
        }
    }

    /// Stores the end of a job's run. The job was accepted, so a full disk only delays this.
    pub(crate) async fn end(&self, id: JobId, finished: Finished) {
        while let Err(error) = self.record(id, finished.clone()).await {
            // It was cancelled, and perhaps deleted too, while it ran.
            if matches!(error.reason, Reason::JobAlreadyEnded | Reason::JobNotFound) {
                return;
            }
            tracing::error!(job_id = id.0, %error, "a job's end cannot be stored yet");
            if self.unless_stopping(tokio::time::sleep(COMMIT_RETRY)).await.is_err() {
                return;
            }
        }
    }

    async fn record(&self, id: JobId, Finished { steps, payloads, posted, error, is_waiting }: Finished) -> Result<()> {
        let event = if is_waiting { Event::Suspended(steps) } else { Event::Ended(steps, error) };
        let mut follow_ups = Vec::new();
        let change = |job: &mut Job, changes: &mut Changes| {
            job.advance(event, Utc::now())?;
            job.add_deliveries(posted);
            payloads.into_iter().for_each(|(step, payload)| changes.put_payload(keys::output(id, step), payload));
            if job.state == State::Completed {
                job.release_checkpoint()
                    .chain((job.input != InputForm::None).then(|| keys::input(id)))
                    .for_each(|key| changes.remove(key));
            }
            follow_ups = self.follow_ups(job)?;
            self.stage(&follow_ups, changes)
        };
        let ended = self.ledger.update(id, change).await;
        self.launch(follow_ups).await;
        let job = ended?;
        job.is_in_series.then(|| self.schedules.wake.notify_one());
        self.start_deliveries(&job);
        if job.state == State::Queued { self.queue_woken(job).await } else { Ok(()) }
    }

    fn run_stored(&self, active: &Active) -> Result<Option<Finished>> {
        let job = active.record.borrow().clone();
        let input = match job.input.clone() {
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
        let written = active.plan.written_variables(&arguments);
        if !written.is_empty() {
            let context = self.connect_context(job.priority, active.cancel.clone());
            match self.settle_doubts(job.id, &written, &active.plan, &context) {
                Err(_) if active.cancel.is_cancelled() => return Ok(None),
                settled => settled.and_then(|()| self.ledger.require_unmoved(&job, &written))?,
            }
        }
        let memory = job.kept.as_ref().map(|_| self.memory(job.id)).transpose()?;
        let run = Run {
            jobs: self,
            plan: &active.plan,
            priority: job.priority,
            cancel: &active.cancel,
            stored: Some((&job, memory.as_deref())),
            host: StoreHost::new(self, job.priority, Some(active)),
        };
        let outcome = run.drive(&input, &arguments, &active.progress, job.started.unwrap_or(job.created), Work::Bulk);
        Ok(run.finish(outcome, active.progress.reports()))
    }

    fn memory(&self, id: JobId) -> Result<Vec<u8>> {
        let payload = self.ledger.store.payload(&keys::memory(id))?;
        Ok(payload.ok_or_else(|| Error::new(Reason::Internal, "the job's checkpoint is missing"))?.read_whole()?.into())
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
        let host = StoreHost::new(self, request.priority, None);
        let run = Run { jobs: self, plan, priority: request.priority, cancel, stored: None, host };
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
            let cause = match error.reason {
                Reason::InvalidInput => Cause::Input,
                Reason::LimitExceeded => Cause::Limit,
                _ => Cause::Internal,
            };
            Failure { cause, step: Some(0), message: format!("input: {error}") }
        })?;
        let lane = self.jobs.lanes.of(self.priority);
        let (scratch, threads) =
            (self.jobs.ledger.store.scratch_folder(), if work == Work::Quick { 1 } else { lane.threads });
        let job = lenswork_engine::Job {
            identity: self
                .stored
                .map(|(job, _)| Identity { id: job.id.0, owner: &job.owner, created: Some(job.created), lineage: None })
                .unwrap_or_default(),
            memory: self.stored.and_then(|(_, memory)| memory),
            may_repeat: self.stored.is_some_and(|(job, _)| job.may_repeat),
            arguments,
            input,
            start_time,
            progress,
            cancel: self.cancel,
            runtime: &lane.runtime,
            scratch,
            threads,
        };
        self.plan.run(job, &self.host)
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
        let is_waiting = outcome.as_ref().is_err_and(|failure| failure.cause == Cause::Waiting);
        let error = match outcome {
            Ok(()) | Err(Failure { cause: Cause::Waiting, .. }) => None,
            Err(Failure { cause, step, message }) => {
                let reason = match cause {
                    Cause::Cancelled | Cause::Waiting => return None,
                    Cause::Input => Reason::InvalidInput,
                    Cause::Step => Reason::JobFailed,
                    Cause::Limit => Reason::LimitExceeded,
                    Cause::Interrupted => Reason::Interrupted,
                    Cause::Internal => Reason::Internal,
                };
                if step == Some(0) {
                    steps[0].state = StepState::Failed;
                }
                Some(JobError { reason, message, step })
            }
        };
        Some(Finished {
            payloads: self.host.outputs(&steps),
            posted: self.host.posted(&steps),
            steps,
            error,
            is_waiting,
        })
    }
}

pub fn stored_rows(payload: &Payload) -> Result<Table> {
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
