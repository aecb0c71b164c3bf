//! Reading a job's results, which are retrieved once. Reading deletes nothing.

use std::sync::Arc;

use lenswork_engine::{StepReport, StepState, choose_output};
use lenswork_store::{Payload, frames::Frames};
use lenswork_tables::names::count;

use crate::{Action, Caller, Error, Job, JobId, Jobs, Priority, Reason, Result, State, keys};

pub(crate) const MAX_READ_ID_BYTES: usize = 256;

/// A caller's wish to read an output.
#[derive(Clone)]
pub struct Read {
    pub job: JobId,
    /// For the audit log, unless this is the call that has started the job.
    pub reader: Option<Caller>,
    /// `None` means the only output, and only once the whole job has completed.
    pub step: Option<String>,
    pub wait: bool,
    pub offset: u64,
    pub again: bool,
    pub read_id: String,
}

impl Read {
    pub fn check_id(read_id: &str) -> Result<()> {
        if read_id.len() > MAX_READ_ID_BYTES {
            Err(Error::invalid(format!("a read_id has at most {MAX_READ_ID_BYTES} bytes")))
        } else {
            Ok(())
        }
    }
}

/// An open output.
pub struct Output {
    pub step: usize,
    pub name: String,
    pub rows: u64,
    pub priority: Priority,
    /// Whether reading it needs no disk.
    pub is_in_memory: bool,
    /// From the frame that holds the first row that was asked for. Each is a whole Arrow IPC stream.
    pub frames: Frames,
}

impl Output {
    fn open(
        step: usize,
        report: &StepReport,
        payload: Option<&Payload>,
        offset: u64,
        priority: Priority,
    ) -> Result<Self> {
        let payload = payload
            .ok_or_else(|| Error::new(Reason::Internal, format!("the rows of `{}` are missing", report.name)))?;
        let frames = Frames::new(payload.open()?, offset);
        Ok(Self {
            step,
            name: report.name.clone(),
            rows: report.rows[1],
            priority,
            is_in_memory: payload.in_memory().is_some(),
            frames,
        })
    }

    /// The `wanted` outputs of a run that has just ended.
    pub(crate) fn of_run(
        wanted: &[usize],
        steps: &[StepReport],
        payloads: &[(usize, Payload)],
        priority: Priority,
    ) -> Result<Vec<Self>> {
        let payload = |wanted| payloads.iter().find(|(step, _)| *step == wanted).map(|(_, payload)| payload);
        wanted.iter().map(|&step| Self::open(step, &steps[step], payload(step), 0, priority)).collect()
    }
}

impl Job {
    /// An error, unless the job has completed.
    pub fn require_completed(&self) -> Result<()> {
        let (id, cause) = (self.id, self.error.as_ref().map_or("", |error| &error.message));
        let (reason, message) = match self.state {
            State::Completed => return Ok(()),
            State::Failed => (Reason::JobFailed, format!("job {id} failed: {cause}")),
            State::Cancelled => (Reason::JobCancelled, format!("job {id} was cancelled")),
            state => {
                (Reason::JobNotCompleted, format!("job {id} is still {}; ask again later, or set `wait`", state.name()))
            }
        };
        Err(Error::of_job(id, reason, message))
    }

    /// The place of the output `name`, or else of the only one.
    pub fn output(&self, name: Option<&str>) -> Result<usize> {
        let (places, names): (Vec<usize>, Vec<&str>) =
            self.outputs().map(|step| (step, self.steps[step].name.as_str())).unzip();
        choose_output(&self.dsa, &names, name)
            .map(|at| places[at])
            .map_err(|error| Error { job: Some(self.id), ..error.into() })
    }
}

impl Jobs {
    pub async fn open_output(&self, read: &Read) -> Result<Output> {
        Read::check_id(&read.read_id)?;
        let mut job = self.ledger.get(read.job)?;
        let step = job.output(read.step.as_deref())?;
        let is_ready = |job: &Job| read.step.is_some() && job.steps[step].state == StepState::Completed;
        if read.wait && !job.state.has_ended() {
            self.wait_for(read.job, is_ready).await?;
            job = self.ledger.get(read.job)?;
        }
        if !is_ready(&job) {
            job.require_completed()?;
        }

        if read.wait && !read.again && job.is_sending(step) {
            job = self.after_first_try(job.id, step).await?;
        }

        let (id, report) = (job.id, &job.steps[step]);
        if let Some(delivery) = job.delivery_of(step).filter(|_| !read.again) {
            let (name, way, verb) =
                (&report.name, delivery.way(), if delivery.ended.is_some() { "was" } else { "is being" });
            let message =
                format!("the output `{name}` of job {id} {verb} delivered {way}; set `again` to read it all the same");
            return Err(Error::of_job(id, Reason::ResultsDelivered, message));
        }
        if !read.again && job.retrieved.get(&step).is_some_and(|read_ids| !read_ids.contains(&read.read_id)) {
            let message = format!(
                "the output `{}` of job {id} was already retrieved; set `again` to read it once more",
                report.name
            );
            return Err(Error::of_job(id, Reason::ResultsAlreadyRetrieved, message));
        }
        if read.offset > report.rows[1] {
            let message = format!(
                "the offset {} lies outside `{}`, which has {}",
                read.offset as i64,
                report.name,
                count(report.rows[1], "row")
            );
            return Err(Error::of_job(id, Reason::InvalidInput, message));
        }
        read.reader.iter().for_each(|reader| self.audit(reader, Action::Read, Some(id), &report.name));
        self.stored_output(&job, step, read.offset)
    }

    /// The rows that a step has stored, whatever has been retrieved.
    pub fn stored_output(&self, job: &Job, step: usize, offset: u64) -> Result<Output> {
        let payload = self.ledger.store.payload(&keys::output(job.id, step))?;
        Output::open(step, &job.steps[step], payload.as_ref(), offset, job.priority)
    }

    /// For a read that has reached the end of an output.
    pub async fn mark_retrieved(self: &Arc<Self>, id: JobId, step: usize, read_id: String) -> Result<()> {
        let jobs = self.clone();
        let mark = move |job: &mut Job, _: &mut _| {
            job.mark_retrieved(step, &read_id);
            Ok(())
        };
        match self.detached(async move { jobs.ledger.update(id, mark).await }).await {
            // It expired while it was being read.
            Err(error) if error.reason == Reason::JobNotFound => Ok(()),
            marked => marked.map(drop),
        }
    }
}
