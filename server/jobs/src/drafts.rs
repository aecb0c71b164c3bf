//! Jobs that the server starts by itself. Each is committed together with what has caused it.

use std::sync::Arc;

use chrono::Utc;
use lenswork_engine::{Options, Plan};
use lenswork_store::{Changes, Payload};

use crate::{
    Job, JobError, Jobs, Priority, Result, keys,
    record::{Event, InputForm},
};

/// Batches of hundreds make sled take gigabytes.
pub const JOBS_PER_COMMIT: usize = 16;

/// A job that is not stored yet.
pub struct Draft {
    pub job: Job,
    plan: Arc<Plan>,
    input: Option<Payload>,
}

impl Draft {
    pub fn with_input(mut self, form: InputForm, payload: Payload) -> Self {
        (self.job.input, self.input) = (form, Some(payload));
        self
    }

    /// For a cause that no job can be run on. The failed job is what shows that.
    pub fn failed(mut self, error: crate::Error) -> Result<Self> {
        let error = JobError { reason: error.reason, message: error.message, step: None };
        self.job.advance(Event::Ended(self.job.steps.clone(), Some(error)), Utc::now()).map(|()| self)
    }
}

impl Jobs {
    pub(crate) fn draft(&self, plan: &Arc<Plan>, priority: Priority, description: String, options: Options) -> Draft {
        let job =
            Job { description, is_guest: self.is_guest, ..Job::new(self.ledger.new_id(), plan, priority, options) };
        Draft { job, plan: plan.clone(), input: None }
    }

    pub(crate) fn stage(&self, drafts: &[Draft], changes: &mut Changes) -> Result<()> {
        drafts.iter().try_for_each(|Draft { job, plan, input }| {
            input.iter().for_each(|payload| changes.put_payload(keys::input(job.id), payload.clone()));
            self.ledger.stage(job, plan, changes)
        })
    }

    /// Queues those that are stored. A commit that reported an error may have stored them all the same.
    pub(crate) async fn launch(&self, drafts: Vec<Draft>) {
        for Draft { job, plan, .. } in drafts {
            let _lock = self.ledger.lock(job.id).await;
            if let Ok(job) = self.ledger.get(job.id) {
                self.admit(job, plan);
            }
        }
    }

    /// Stores the jobs and `changes` in one commit, and queues them.
    pub(crate) async fn start_drafts(self: &Arc<Self>, mut drafts: Vec<Draft>, mut changes: Changes) -> Result<()> {
        let failed = drafts.iter().map(|draft| self.follow_ups(&draft.job)).collect::<Result<Vec<_>>>()?;
        drafts.extend(failed.into_iter().flatten());
        self.stage(&drafts, &mut changes)?;
        let jobs = self.clone();
        self.detached(async move {
            let committed = jobs.ledger.store.commit(changes).await;
            jobs.launch(drafts).await;
            Ok(committed?)
        })
        .await
    }
}
