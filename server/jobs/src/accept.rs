//! Turns a submission into a stored job.

use std::sync::Arc;

use chrono::Utc;
use lenswork_engine::{Plan, dsa::Retention};
use lenswork_store::Changes;

use crate::{
    Action, Error, Job, JobId, Jobs, Output, Reason, Request, Result, State, Submission,
    execute::{Finished, Work},
    keys,
    record::Event,
};

/// The outputs that a caller will read as part of the call that starts their job.
#[derive(Clone)]
pub struct Retrieval {
    pub outputs: Vec<usize>,
    pub read_id: String,
}

pub struct Started {
    pub id: JobId,
    /// The outputs of the [`Retrieval`], if the job has completed already. They are marked as retrieved.
    pub outputs: Option<Vec<Output>>,
}

impl Jobs {
    /// Returns once the job is durable. A small job has run by then, so that one sync stores it and its results.
    pub async fn start(self: &Arc<Self>, submission: Submission, retrieval: Option<Retrieval>) -> Result<Started> {
        let jobs = self.clone();
        self.detached(async move { jobs.start_once(submission, retrieval).await }).await
    }

    async fn start_once(&self, submission: Submission, retrieval: Option<Retrieval>) -> Result<Started> {
        let Some((request, content)) = submission.identity.clone() else {
            return self.create(submission, retrieval).await;
        };
        let _lock = self.ledger.lock_request(&request).await;
        let Some(&[id, ..]) = self.earlier_jobs(&request, &content)?.as_deref() else {
            return self.create(submission, retrieval).await;
        };
        // A commit that reported an error may have been stored all the same. Its job is not queued yet then.
        let job = self.ledger.get(id)?;
        if !job.state.has_ended() && self.ledger.active(id).is_none() {
            self.resume(job, &mut Default::default()).await?;
        }
        self.start_deliveries(&self.ledger.get(id)?);
        Ok(Started { id, outputs: None })
    }

    /// The jobs that a request with this id has started before.
    pub(crate) fn earlier_jobs(&self, request: &str, content: &blake3::Hash) -> Result<Option<Vec<JobId>>> {
        let Some(earlier) = self.ledger.store.get(&keys::request(request))? else { return Ok(None) };
        let Some(ids) = earlier.strip_prefix(content.as_bytes()) else {
            let id = keys::id_in(&earlier);
            let message =
                format!("this request_id started job {id}, with other content; give each job an id of its own");
            return Err(Error::of_job(id, Reason::RequestIdReused, message));
        };
        Ok(Some(ids.chunks(size_of::<u64>()).map(keys::id_in).collect()))
    }

    async fn create(&self, submission: Submission, retrieval: Option<Retrieval>) -> Result<Started> {
        let created = Utc::now();
        let finished = self.run_if_quick(&submission);
        let Submission { request, plan, input, identity, deliveries, .. } = submission;
        let (id, mut changes, mut outputs) = (self.ledger.new_id(), Changes::default(), None);
        let mut job = Job {
            owner: request.caller.name.clone(),
            trace: self.ledger.observers.traces.of_caller(&request.caller),
            description: request.description,
            input: input.form(),
            request: identity.as_ref().map(|(request, _)| request.clone()),
            created,
            deliveries,
            is_guest: self.is_guest,
            ..Job::new(id, &plan, request.priority, request.options)
        };
        if let Some((request, content)) = identity {
            changes.put(keys::request(&request), keys::request_value(&content, &[id]));
        }
        if let Some(Finished { steps, payloads, error, .. }) = finished {
            job.advance(Event::Started, created)?;
            job.advance(Event::Ended(steps, error), Utc::now())?;
            let is_readable = job.state == State::Completed && job.deliveries.is_empty();
            if let Some(Retrieval { outputs: wanted, read_id }) = retrieval.filter(|_| is_readable) {
                wanted.iter().for_each(|&output| job.mark_retrieved(output, &read_id));
                outputs = Some(Output::of_run(&wanted, &job.steps, &payloads, job.priority)?);
            }
            payloads.into_iter().for_each(|(step, payload)| changes.put_payload(keys::output(id, step), payload));
        }
        if job.state != State::Completed
            && let Some(payload) = input.to_payload(self.ledger.store.new_payload())?
        {
            changes.put_payload(keys::input(id), payload);
        }

        // A list shows the job as soon as it is stored, and whoever cancels it then must find it queued.
        let _lock = self.ledger.lock(id).await;
        self.ledger.stage(&job, &plan, &mut changes)?;
        self.ledger.store.commit(changes).await?;
        self.audit(&request.caller, Action::Start, Some(id), &job.dsa);
        self.admit(job, plan);
        Ok(Started { id, outputs })
    }

    /// For a new job that is stored, and whose lock is held.
    pub(crate) fn admit(&self, job: Job, plan: Arc<Plan>) {
        self.ledger.note_stored(&job);
        self.start_deliveries(&job);
        if !job.state.has_ended() {
            tracing::info!(job_id = job.id.0, dsa = job.dsa, priority = ?job.priority, "job queued");
            self.enqueue(self.ledger.activate(job, plan, Default::default(), self.stopping.child_token()));
        }
    }

    /// Runs a small job here and now, if its priority has a slot free.
    fn run_if_quick(&self, submission: &Submission) -> Option<Finished> {
        if !(submission.is_small && submission.plan.is_quick()) || self.has_follow_ups(&submission.plan) {
            return None;
        }
        let _slot = self.lanes.of(submission.request.priority).slots.try_acquire().ok()?;
        self.run_unattached(submission, Work::Quick, &self.stopping)
    }

    /// Whether [`Self::run_unstored`] applies: the DSA says `retention: none`, and leaves nothing behind.
    pub fn stores_nothing(&self, Submission { plan, deliveries, .. }: &Submission) -> bool {
        plan.retention == Some(Retention::None)
            && deliveries.is_empty()
            && !plan.needs_store()
            && !self.has_follow_ups(plan)
    }

    /// Runs a job that gets no id and is not stored, and returns the `wanted` outputs. It stops if its caller goes.
    pub async fn run_unstored(self: &Arc<Self>, submission: Submission, wanted: &[usize]) -> Result<Vec<Output>> {
        let (Request { caller, priority, .. }, plan) = (&submission.request, &submission.plan);
        self.audit(caller, Action::Start, None, plan.name());
        let (priority, trace) = (*priority, self.ledger.observers.traces.of_caller(caller));
        let mut job = Job { trace, ..Job::new(JobId(0), plan, priority, Default::default()) };
        job.advance(Event::Started, job.created)?;
        let Finished { steps, payloads, error, .. } = match self.run_if_quick(&submission) {
            Some(finished) => finished,
            None => {
                let slot = self.unless_stopping(self.lanes.of(priority).slots.clone().acquire_owned()).await?;
                let (jobs, cancel) = (self.clone(), self.stopping.child_token());
                let (_cancel_if_dropped, timer) = (cancel.clone().drop_guard(), cancel.clone());
                job.started = Some(Utc::now());
                let run = move || {
                    let _slot = slot;
                    Ok(jobs.run_unattached(&submission, Work::Bulk, &cancel))
                };
                self.timed(&timer, self.offload(priority, run)).await?.ok_or_else(Error::stopping)?
            }
        };
        job.advance(Event::Ended(steps, error), Utc::now())?;
        self.ledger.observers.job_ended(&job, None);
        match job.error {
            Some(error) => Err(Error::new(Reason::JobFailed, format!("the job failed: {}", error.message))),
            None => Output::of_run(wanted, &job.steps, &payloads, priority),
        }
    }
}
