//! Looking at jobs, waiting for them, and cancelling them.

use std::{sync::Arc, time::Duration};

use chrono::Utc;
use lenswork_engine::{Level, StepState};
use lenswork_store::Order;
use lenswork_tables::names::count;

use crate::{Caller, Job, JobId, Jobs, LogEntry, Priority, Reason, Result, State, keys, record::Event};

/// Which jobs to list.
pub struct Filter {
    pub caller: Caller,
    pub dsa: Option<String>,
    pub state: Option<State>,
    pub parent: Option<JobId>,
    /// Only ids below this.
    pub before: JobId,
    pub limit: usize,
}

impl Jobs {
    /// The job as it is this moment.
    pub fn job(&self, id: JobId) -> Result<Job> {
        self.ledger.active(id).map_or_else(|| self.ledger.get(id), |active| Ok(active.snapshot()))
    }

    /// Waits until the job has ended, or its record satisfies `is_enough`.
    pub async fn wait_for(&self, id: JobId, is_enough: impl Fn(&Job) -> bool) -> Result<()> {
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

    /// Matching jobs, newest first, and where the next page starts. A page of a rare kind may come short.
    pub async fn list(self: &Arc<Self>, filter: Filter) -> Result<(Vec<Job>, Option<JobId>)> {
        let jobs = self.clone();
        self.offload(Priority::High, move || jobs.search(&filter)).await
    }

    fn search(&self, filter: &Filter) -> Result<(Vec<Job>, Option<JobId>)> {
        const STRIDE: usize = 128;
        const MOST_READ: usize = 100_000;
        let matches = |job: &Job| {
            job.id < filter.before
                && filter.caller.may_see(job)
                && filter.state.is_none_or(|state| state == job.state)
                && filter.dsa.as_ref().is_none_or(|dsa| *dsa == job.dsa)
        };
        let (mut found, mut unread_below) = (Vec::new(), None);
        if let Some(parent) = filter.parent {
            let children = self.children_of(parent)?.into_iter().filter(|id| *id < filter.before);
            found.extend(children.filter_map(|id| self.job(id).ok()).filter(matches).take(filter.limit + 1));
        } else if filter.state.is_some_and(|state| !state.has_ended()) {
            found.extend(
                self.ledger.all_active().iter().map(|active| active.snapshot()).filter(matches).take(filter.limit + 1),
            );
        } else {
            for _ in 0..MOST_READ / STRIDE {
                let below = unread_below.unwrap_or(filter.before).0;
                let records = self.ledger.scan(keys::range(keys::job, 0..below), Order::Descending, STRIDE)?;
                unread_below = records.get(STRIDE - 1).map(|(key, _)| keys::id_in(key));
                for (key, record) in records {
                    let live = self.ledger.active(keys::id_in(&key)).map(|active| active.snapshot());
                    found.extend(Some(live.map_or_else(|| serde_json::from_slice(&record), Ok)?).filter(matches));
                }
                if found.len() > filter.limit || unread_below.is_none() {
                    break;
                }
            }
        }
        if found.len() > filter.limit {
            found.truncate(filter.limit);
            unread_below = found.last().map(|job| job.id);
        }
        Ok((found, unread_below))
    }

    /// What the steps have logged, among entries that follow from the job's record and so need no storing.
    pub fn log(&self, id: JobId) -> Result<(Job, Vec<LogEntry>)> {
        let logged = self
            .ledger
            .active(id)
            .map_or_else(|| self.stored_log(id), |active| Ok(active.log.lock().entries.clone()))?;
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
                entry(time, if rejected > 0 { Level::Warning } else { Level::Info }, Some(place), message)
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

    pub(crate) fn stored_log(&self, id: JobId) -> Result<Vec<LogEntry>> {
        Ok(self
            .ledger
            .store
            .get(&keys::log(id))?
            .map(|log| serde_json::from_slice(&log))
            .transpose()?
            .unwrap_or_default())
    }

    /// Returns once the cancellation is durable. Cancelling twice is no error.
    pub async fn cancel(self: &Arc<Self>, id: JobId) -> Result<Job> {
        let jobs = self.clone();
        let cancel = async move {
            let mut stopped = None;
            let change = |job: &mut Job, _: &mut _| {
                stopped = jobs.ledger.active(id);
                job.advance(
                    Event::Cancelled(stopped.as_ref().map(|active| active.progress.reports()).unwrap_or_default()),
                    Utc::now(),
                )
            };
            let cancelled = jobs.ledger.update(id, change).await?;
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
