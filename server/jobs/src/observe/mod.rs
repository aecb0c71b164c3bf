//! What an operator sees of the server: the audit log, the server's log, metrics, traces and readiness.

pub mod audit;
pub mod metrics;
pub mod traces;

use metrics::Metrics;
use opentelemetry::Context;
use traces::Traces;

use crate::{Error, Job, Jobs, Reason, Result, State};

/// Those who are told of each job.
pub struct Observers {
    pub metrics: Metrics,
    pub traces: Traces,
}

impl Observers {
    /// `span` is the job's, if it has been queued.
    pub fn job_ended(&self, job: &Job, span: Option<&Context>) {
        let Some(ended) = job.ended else { return };
        self.metrics.job_ended(job);
        self.traces.end(job, span);
        let (job_id, dsa, ms) = (job.id.0, &job.dsa, (ended - job.created).num_milliseconds());
        // The error's message may quote a caller's data, which belongs with the job and not in the server's log.
        match job.error.as_ref().filter(|_| job.state == State::Failed) {
            Some(error) => {
                let step = error.step.map(|step| job.steps[step].name.as_str());
                tracing::warn!(job_id, dsa, step, reason = ?error.reason, ms, "job failed");
            }
            None => tracing::info!(job_id, dsa, rows = job.steps[0].rows[0], ms, "job {}", job.state.name()),
        }
    }
}

impl Jobs {
    /// Fails, with the cause, if nobody's new job would be accepted.
    pub fn readiness(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            return Err(Error::stopping());
        }
        self.ledger.store.check_room()?;
        let failing = || Error::new(Reason::Unavailable, "the data folder cannot be written; the log has the cause");
        if self.ledger.store.is_failing() { Err(failing()) } else { Ok(()) }
    }
}
