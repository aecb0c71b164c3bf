//! Looking at jobs, waiting for them, and cancelling them.

use std::{sync::Arc, time::Duration};

use chrono::Utc;
use lenswork_engine::{Level, StepState};
use lenswork_tables::names::count;

use crate::{Job, JobId, Jobs, LogEntry, Reason, Result, State, record::Event};

impl Jobs {
    /// The job as it is this moment.
    pub fn job(&self, id: JobId) -> Result<Job> {
        self.ledger.active(id).map_or_else(|| self.ledger.get(id), |active| Ok(active.snapshot()))
    }

    /// Waits until the job has ended, or its record satisfies `is_enough`.
    pub async fn wait_for(&self, id: JobId, mut is_enough: impl FnMut(&Job) -> bool) -> Result<()> {
        if let Some(active) = self.ledger.active(id) {
            let mut record = active.record.subscribe();
            self.unless_stopping(async {
                record.wait_for(|job| job.state.has_ended() || is_enough(job)).await.is_ok()
            })
            .await?;
        }
        Ok(())
    }

    /// The job once it has ended, or as it is after `patience`.
    pub async fn job_after(&self, id: JobId, patience: Duration) -> Result<Job> {
        if !patience.is_zero() {
            tokio::time::timeout(patience, self.wait_for(id, |_| false)).await.unwrap_or(Ok(()))?;
        }
        self.job(id)
    }

    /// What the steps have logged, among entries that follow from the job's record and so need no storing.
    pub fn log(&self, id: JobId) -> Result<(Job, Vec<LogEntry>)> {
        let logged = self
            .ledger
            .active(id)
            .map_or_else(|| self.ledger.stored_log(id), |active| Ok(active.log.lock().entries.clone()))?;
        let job = self.job(id)?;
        let entry = |time, level, step, message| LogEntry { time, level, step, message };
        let mut log = vec![entry(
            job.created,
            Level::Info,
            None,
            format!("accepted for `{}` at {:?} priority", job.dsa, job.priority),
        )];
        log.extend(job.started.map(|time| entry(time, Level::Info, None, "started".to_owned())));
        log.extend(logged);
        for (place, step) in job.steps.iter().enumerate().filter(|(_, step)| step.state == StepState::Completed) {
            let [rows_in, rows_out, rejected] = step.rows;
            let message = format!("completed: {} in, {rows_out} out, {rejected} rejected", count(rows_in, "row"));
            log.extend(step.end.map(|time| {
                entry(
                    time,
                    if rejected > 0 && step.kind != "review" { Level::Warning } else { Level::Info },
                    Some(place),
                    message,
                )
            }));
        }
        log.extend(job.ended.map(|time| match &job.error {
            Some(error) if job.state == State::Failed => {
                entry(time, Level::Error, error.step, format!("failed: {}", error.message))
            }
            _ => entry(time, Level::Info, None, job.state.name().to_owned()),
        }));
        log.sort_by_key(|entry| entry.time.timestamp_micros());
        Ok((job, log))
    }

    /// Returns once the cancellation is durable. Cancelling twice is no error. Of a job that has ended, it cancels the
    /// deliveries that are still being tried.
    pub(crate) async fn cancel(self: &Arc<Self>, id: JobId) -> Result<Job> {
        let jobs = self.clone();
        let cancel = async move {
            let (mut stopped, mut before) = (None, None);
            let change = |job: &mut Job, changes: &mut _| {
                (stopped, before) = (jobs.ledger.active(id), Some(job.clone()));
                if job.state.has_ended() && job.has_due_deliveries() {
                    job.cancel_deliveries(Utc::now());
                    return Ok(());
                }
                if let Some(step) = stopped.as_ref().and_then(|active| active.progress.committing()) {
                    let doubt = "it was cancelled in its commit, which may have gone through".to_owned();
                    jobs.ledger.add_to_log(id, LogEntry::now(Level::Warning, Some(step), doubt), changes)?;
                }
                job.advance(
                    Event::Cancelled(stopped.as_ref().map(|active| active.progress.reports()).unwrap_or_default()),
                    Utc::now(),
                )
            };
            let cancelled = jobs.ledger.update(id, change).await?;
            match before {
                Some(before) if before.state.has_ended() => jobs.stop_deliveries(id),
                Some(before) => jobs.after_waking(&before, &cancelled).await?,
                None => {}
            }
            stopped.iter().for_each(|active| active.cancel.cancel());
            if stopped.is_some_and(|active| active.plan.runs_children()) {
                jobs.cancel_children(id);
            }
            Ok(cancelled)
        };
        match self.detached(cancel).await {
            Err(error) if error.reason == Reason::JobAlreadyEnded => {
                Some(self.job(id)?).filter(|job| job.state == State::Cancelled).ok_or(error)
            }
            cancelled => cancelled,
        }
    }
}
