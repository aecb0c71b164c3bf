//! Resumes the jobs that a stop or a crash cut short, each with the DSA as it was when the job was accepted.

use std::{collections::HashMap, sync::Arc};

use chrono::Utc;
use lenswork_engine::{Plan, project::Sources};
use lenswork_store::Order;

use crate::{Error, Job, JobError, Jobs, LogEntry, Reason, Result, execute::Finished, keys, record::Event};

/// By version, since thousands of jobs may share one.
type Plans = HashMap<String, Result<Arc<Plan>>>;

impl Jobs {
    pub(crate) async fn recover(&self) -> Result<()> {
        let unfinished = self.ledger.scan(keys::range(keys::unfinished, 0..u64::MAX), Order::Ascending, usize::MAX)?;
        let mut plans = Plans::new();
        for (key, _) in &unfinished {
            self.resume(self.ledger.get(keys::id_in(key))?, &mut plans).await?;
        }
        if !unfinished.is_empty() {
            tracing::info!(jobs = unfinished.len(), "unfinished jobs resumed");
        }
        Ok(())
    }

    pub(crate) async fn resume(&self, mut job: Job, plans: &mut Plans) -> Result<()> {
        match plans.entry(job.version.clone()).or_insert_with(|| self.pinned_plan(&job.version)).clone() {
            Ok(plan) => {
                job.advance(Event::Recovered, Utc::now())?;
                let mut log = self.stored_log(job.id)?;
                log.push(LogEntry::now(None, "resumed after a restart of the server".to_owned()));
                self.lanes.enqueue(self.ledger.activate(job, plan, log, self.stopping.child_token()));
            }
            Err(Error { reason, message, .. }) => {
                let error = JobError { reason, message: format!("it cannot be resumed: {message}"), step: None };
                self.end(job.id, Finished { steps: job.steps, payloads: Vec::new(), error: Some(error) }).await;
            }
        }
        Ok(())
    }

    fn pinned_plan(&self, version: &str) -> Result<Arc<Plan>> {
        let sources = self
            .ledger
            .store
            .get(&keys::sources(version))?
            .ok_or_else(|| Error::new(Reason::Internal, "its DSA is not stored"))?;
        let plan = serde_json::from_slice::<Sources>(&sources)?.compile(&self.catalog.project().environment);
        plan.map(Arc::new).map_err(|problems| Error::new(Reason::DsaInvalid, problems[0].to_string()))
    }
}
