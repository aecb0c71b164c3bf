//! What one caller and one job may take of the server.

use std::{collections::HashMap, sync::Arc};

use lenswork_engine::project::Limits;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{Caller, Error, Job, Jobs, Reason, Result};

/// A queued job is in memory with its parameters, so one with large ones counts as several.
const BYTES_PER_PLACE: usize = 10 << 10;

/// By owner: the places that unfinished jobs take.
#[derive(Clone, Default)]
pub struct Quotas(Arc<Mutex<HashMap<String, usize>>>);

/// Holds a job's place while its input arrives, so that no number of calls at once can pass the limit.
pub struct Reservation(Quotas, String);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.release(&self.1, 1);
    }
}

impl Quotas {
    pub fn take(&self, job: &Job) {
        *self.0.lock().entry(job.owner.clone()).or_default() += places(job);
    }

    pub fn give_back(&self, job: &Job) {
        self.release(&job.owner, places(job));
    }

    fn release(&self, owner: &str, places: usize) {
        self.0.lock().get_mut(owner).into_iter().for_each(|taken| *taken = taken.saturating_sub(places));
    }
}

fn places(job: &Job) -> usize {
    1 + (job.options.bytes() + job.description.len()) / BYTES_PER_PLACE
}

impl Jobs {
    pub fn limits(&self) -> Limits {
        self.catalog.project().environment.settings.limits
    }

    /// Fails unless the disk and the caller's queue have room for a new job.
    pub(crate) fn reserve(&self, caller: &Caller) -> Result<Reservation> {
        self.ledger.store.check_room()?;
        let (most, mut all) = (self.limits().queued_jobs.get(), self.ledger.quotas.0.lock());
        let taken = all.entry(caller.name.clone()).or_default();
        if *taken >= most {
            let message = format!("you have as many unfinished jobs as `limits.queued_jobs` allows, {most}");
            return Err(Error::overloaded(message));
        }
        *taken += 1;
        Ok(Reservation(self.ledger.quotas.clone(), caller.name.clone()))
    }

    pub fn check_input_size(&self, bytes: usize) -> Result<()> {
        let most = self.limits().upload_mb;
        let message = || format!("the input is larger than the {most} MB that `limits.upload_mb` allows; split it");
        if bytes > most.get().saturating_mul(1 << 20) {
            Err(Error::new(Reason::LimitExceeded, message()))
        } else {
            Ok(())
        }
    }

    /// Stops a run with `cancel` when its time is up. One that ends all the same keeps its outcome.
    pub(crate) async fn timed<T>(
        &self,
        cancel: &CancellationToken,
        run: impl Future<Output = Result<Option<T>>>,
    ) -> Result<Option<T>> {
        let (limit, mut run) = (self.limits().job_time.0, std::pin::pin!(run));
        if let Ok(outcome) = tokio::time::timeout(limit, &mut run).await {
            return outcome;
        }
        cancel.cancel();
        let message = format!("it has run for the {} that `limits.job_time` allows", humantime::format_duration(limit));
        run.await?.map(Some).ok_or_else(|| Error::new(Reason::LimitExceeded, message))
    }
}
