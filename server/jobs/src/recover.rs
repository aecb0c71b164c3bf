//! Resumes the jobs that a stop or a crash cut short, and those that someone retries, each with the DSA as it was when the job was accepted.

use std::{collections::HashMap, sync::Arc};

use chrono::Utc;
use lenswork_engine::{Level, Plan, project::Sources};
use lenswork_store::{Changes, Order};

use crate::{
    Error, Job, JobError, JobId, Jobs, LogEntry, Reason, Result, State, execute::Finished, keys, record::Event,
};

/// By version, since thousands of jobs may share one.
type Plans = HashMap<String, Result<Arc<Plan>>>;

impl Jobs {
    pub(crate) async fn recover(&self) -> Result<()> {
        let unfinished = self.ledger.scan(keys::range(keys::unfinished, 0..u64::MAX), Order::Ascending, usize::MAX)?;
        let mut jobs =
            unfinished.iter().map(|(key, _)| self.ledger.get(keys::id_in(key))).collect::<Result<Vec<_>>>()?;
        // One that has begun had the turn of its variables, and must get it again.
        jobs.sort_by_key(|job| job.kept.is_none());
        let (mut plans, mut resumed) = (Plans::new(), 0);
        let is_restored = !self.is_guest && self.ledger.store.get(keys::RESTORED)?.is_some();
        if !self.is_guest {
            self.resume_deliveries()?;
        }
        for job in jobs {
            if job.is_guest {
                let message =
                    "the command that ran it was killed; `lenswork job retry` goes on from the step that it was at";
                self.give_up(job, Error::new(Reason::Interrupted, message)).await;
            } else if job.waiting_parent().is_some_and(|id| !self.ledger.get(id).is_ok_and(|it| !it.state.has_ended()))
            {
                self.shared().cancel(job.id).await?;
            } else if is_restored
                && job.state != State::Waiting
                && self.plan_among(&mut plans, &job).is_ok_and(|plan| plan.acts_outside())
            {
                let message = "it is from a backup, and may have gone on after that was made; if it has not, retry it";
                self.give_up(job, Error::new(Reason::Interrupted, message)).await;
            } else if !self.is_guest {
                self.resume(job, &mut plans).await?;
                resumed += 1;
            }
        }
        if is_restored {
            let mut changes = Changes::default();
            changes.remove(keys::RESTORED.to_vec());
            self.ledger.store.commit(changes).await?;
        }
        // A crash may have come between the end of a child's review and the word of it to the parent.
        for parent in self.ledger.all_active().iter().filter(|active| active.plan.runs_children()) {
            let job = parent.record.borrow().clone();
            if job.state == State::Waiting {
                self.move_waiting(job.id, Event::Woken).await?;
            }
        }
        if resumed > 0 {
            tracing::info!(jobs = resumed, "unfinished jobs resumed");
        }
        Ok(())
    }

    pub(crate) async fn resume(&self, mut job: Job, plans: &mut Plans) -> Result<()> {
        match job.refusal_to_resume().map_or_else(|| self.plan_among(plans, &job), Err) {
            Ok(plan) => {
                job.advance(Event::Recovered, Utc::now())?;
                self.queue_again(
                    job,
                    plan,
                    if self.is_guest { "resumed by a command" } else { "resumed after a restart of the server" },
                )?;
            }
            Err(error) => self.give_up(job, Error { message: format!("it cannot be resumed: {error}"), ..error }).await,
        }
        Ok(())
    }

    fn plan_among(&self, plans: &mut Plans, job: &Job) -> Result<Arc<Plan>> {
        plans.entry(job.version.clone()).or_insert_with(|| self.pinned_plan(&job.version)).clone()
    }

    async fn give_up(&self, job: Job, Error { reason, message, .. }: Error) {
        let error = JobError { reason, message, step: None };
        self.end(job.id, Finished::of_error(job.steps, error)).await;
    }

    fn queue_again(&self, job: Job, plan: Arc<Plan>, why: &str) -> Result<()> {
        let is_waiting = job.state == State::Waiting;
        let again = (!is_waiting).then(|| LogEntry::now(Level::Info, None, why.to_owned()));
        let log = self.ledger.stored_log(job.id)?.into_iter().chain(again);
        let active = self.ledger.activate(job.clone(), plan, log.collect(), self.stopping.child_token());
        self.watch_deadlines(&job);
        if !is_waiting {
            self.enqueue(active);
        }
        Ok(())
    }

    /// Lets a job that failed or was cancelled go on from its last checkpoint, and has failed deliveries tried again.
    /// Returns once that is durable.
    pub(crate) async fn retry(self: &Arc<Self>, id: JobId) -> Result<Job> {
        let (jobs, job) = (self.clone(), self.ledger.get(id)?);
        if matches!(job.state, State::Failed | State::Cancelled) || !job.has_failed_deliveries() {
            return self.go_on(id, None).await;
        }
        let renew = |job: &mut Job, _: &mut Changes| {
            job.renew_deliveries();
            Ok(())
        };
        self.detached(async move { jobs.ledger.update(id, renew).await.inspect(|job| jobs.start_deliveries(job)) })
            .await
    }

    /// `asking` is its parent, if that wants it.
    pub(crate) async fn go_on(self: &Arc<Self>, id: JobId, asking: Option<JobId>) -> Result<Job> {
        let (jobs, mut job) = (self.clone(), self.ledger.get(id)?);
        job.advance(Event::Retried, Utc::now())?;
        if let Some(parent) = job.parent.filter(|parent| asking.is_none() && self.ledger.active(parent.id).is_some()) {
            let message = format!("job {id} is a child of job {}, which has not ended", parent.id);
            return Err(Error::of_job(id, Reason::JobNotEnded, message));
        }
        let plan = self.offload(job.priority, move || jobs.pinned_plan(&job.version)).await?;
        let jobs = self.clone();
        self.detached(async move {
            let _lock = jobs.ledger.lock(id).await;
            let change = |job: &mut Job, changes: &mut Changes| {
                let failure = job.error.as_ref().zip(job.ended).map(|(error, time)| LogEntry {
                    time,
                    ..LogEntry::now(Level::Error, error.step, format!("{}: {}", job.state.name(), error.message))
                });
                job.advance(Event::Retried, Utc::now())?;
                job.renew_deliveries();
                jobs.repeat_notices(job);
                (job.is_guest, job.kept_until) = (jobs.is_guest, None);
                job.parent.iter_mut().for_each(|parent| parent.is_alone = asking.is_none());
                changes.put(
                    keys::log(id),
                    serde_json::to_vec(&[jobs.ledger.stored_log(id)?, Vec::from_iter(failure)].concat())?,
                );
                jobs.ledger.require_unmoved(
                    job,
                    &plan.written_variables(&plan.arguments(&job.options).map_err(Error::invalid)?),
                )
            };
            let job = jobs.ledger.update_locked(id, change).await?;
            jobs.start_deliveries(&job);
            jobs.queue_again(job.clone(), plan, "retried").map(|()| job)
        })
        .await
    }

    /// The DSA as it was when `job` was accepted.
    pub async fn plan_of(self: &Arc<Self>, job: &Job) -> Result<Arc<Plan>> {
        let current = self.catalog.project().dsas.get(&job.dsa).and_then(|plan| plan.clone().ok());
        let active = self.ledger.active(job.id).map(|active| active.plan.clone());
        let (jobs, version) = (self.clone(), job.version.clone());
        match active.or(current).filter(|plan| plan.version == job.version) {
            Some(plan) => Ok(plan),
            None => self.offload(crate::Priority::High, move || jobs.pinned_plan(&version)).await,
        }
    }

    fn pinned_plan(&self, version: &str) -> Result<Arc<Plan>> {
        let sources = self
            .ledger
            .store
            .payload(&keys::sources(version))?
            .ok_or_else(|| Error::new(Reason::Internal, "its DSA is not stored"))?;
        let plan =
            serde_json::from_slice::<Sources>(&sources.read_whole()?)?.compile(&self.catalog.project().environment);
        plan.map(Arc::new).map_err(|problems| Error::new(Reason::DsaInvalid, problems[0].to_string()))
    }
}
