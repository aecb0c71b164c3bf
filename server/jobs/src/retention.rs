//! Deletes the jobs whose time is up or whose owners want it, and frees their room. Nothing else deletes a result.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_store::{Changes, Order};

use crate::{Error, Job, JobId, Jobs, Reason, Result, State, drafts::JOBS_PER_COMMIT, keys};

const INTERVAL: Duration = Duration::from_secs(1);
const TIDYING_INTERVAL: Duration = Duration::from_secs(3);

impl Jobs {
    pub(crate) async fn expire_continually(self: Arc<Self>) {
        loop {
            match self.expire_some().await {
                Ok(JOBS_PER_COMMIT) => continue,
                Ok(_) => {}
                Err(error) => tracing::error!(%error, "expired jobs cannot be deleted"),
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn expire_some(&self) -> Result<usize> {
        let due = keys::expiry(DateTime::UNIX_EPOCH, JobId(0))..keys::expiry(Utc::now(), JobId(0));
        let due = self.ledger.scan(due, Order::Ascending, JOBS_PER_COMMIT)?;
        if due.is_empty() {
            return Ok(0);
        }
        let ids: Vec<JobId> = due.iter().map(|(key, _)| keys::id_in(key)).collect();
        let _locks = self.ledger.lock_all(&ids).await;

        let mut changes = Changes::default();
        for (&id, (key, _)) in ids.iter().zip(&due) {
            changes.remove(key.clone());
            let mut job = match self.ledger.get(id) {
                Err(error) if error.reason == Reason::JobNotFound => continue,
                job => job?,
            };
            // It has been retried, or read, since it was found to be due.
            if job.expires().is_none_or(|expires| keys::expiry(expires, id) != *key) {
                continue;
            }
            if self.why_kept(&job).is_some() {
                let later = *job.kept_until.insert(Utc::now() + TimeDelta::days(1));
                changes.put(keys::expiry(later, id), Vec::new());
                changes.put(keys::job(id), serde_json::to_vec(&job)?);
                continue;
            }
            self.remove(job, &mut changes).await?;
        }
        self.ledger.commit_deletions(changes).await.map(|()| ids.len())
    }

    fn why_kept(&self, job: &Job) -> Option<String> {
        let parent = job.parent.and_then(|parent| self.ledger.get(parent.id).ok());
        match parent.filter(|parent| parent.state != State::Completed) {
            _ if !job.state.has_ended() => Some(format!("is still {}; cancel it first", job.state.name())),
            _ if job.has_due_deliveries() => Some("is still being delivered; cancel that first".to_owned()),
            // A retry of the parent would do the child's work a second time.
            Some(parent) => Some(format!("is a child of job {}, which has not completed; delete that", parent.id)),
            None => None,
        }
    }

    /// For a job whose lock is held.
    async fn remove(&self, mut job: Job, changes: &mut Changes) -> Result<()> {
        self.delete_rulings(&job).await?;
        let (id, checkpoint) = (job.id, job.release_checkpoint());
        let outputs = std::collections::BTreeSet::from_iter(job.steps_with_rows());
        let keys = [keys::job(id), keys::input(id), keys::log(id)]
            .into_iter()
            .chain(keys::indexes(&job))
            .chain(outputs.into_iter().map(|step| keys::output(id, step)))
            .chain(checkpoint)
            .chain(job.parent.map(|parent| keys::child(parent.id, parent.step, parent.index)))
            .chain(job.request.as_deref().map(keys::request));
        keys.for_each(|key| changes.remove(key));
        Ok(())
    }

    /// Deletes a job that has ended, and then its children. One that is still at work is left to retention. This must
    /// be run to its end.
    pub(crate) async fn delete(&self, id: JobId) -> Result<()> {
        self.delete_some(&[id]).await?.map_or(Ok(()), Err)?;
        let mut below = self.children_of(id)?;
        while !below.is_empty() {
            let ids = below.split_off(below.len().saturating_sub(JOBS_PER_COMMIT));
            self.delete_some(&ids).await?;
            ids.iter().try_for_each(|id| self.children_of(*id).map(|children| below.extend(children)))?;
        }
        Ok(())
    }

    /// Returns why one of them was not deleted.
    async fn delete_some(&self, ids: &[JobId]) -> Result<Option<Error>> {
        let (_locks, mut changes, mut refusal) = (self.ledger.lock_all(ids).await, Changes::default(), None);
        for &id in ids {
            match self.ledger.get(id).map(|job| (self.why_kept(&job), job)) {
                Ok((None, job)) => self.remove(job, &mut changes).await?,
                Ok((Some(why), _)) => refusal = Some(Error::of_job(id, Reason::JobNotEnded, format!("job {id} {why}"))),
                Err(error) => refusal = Some(error),
            }
        }
        self.ledger.commit_deletions(changes).await.map(|()| refusal)
    }

    /// Frees what deleted jobs have left behind.
    pub(crate) async fn tidy_continually(self: Arc<Self>) {
        let mut pause = TIDYING_INTERVAL;
        loop {
            tokio::time::sleep(pause).await;
            let jobs = self.clone();
            // On no lane, since the threads that sled starts as it opens would inherit the lane's low priority.
            pause = match tokio::task::spawn_blocking(move || jobs.tidy()).await.unwrap_or_else(|it| Err(it.into())) {
                Ok(()) => TIDYING_INTERVAL,
                Err(error) => {
                    tracing::warn!(%error, "unused room in the data folder cannot be freed yet");
                    pause.saturating_mul(2).min(Duration::from_hours(1))
                }
            };
        }
    }

    fn tidy(&self) -> Result<()> {
        let kept = self.catalog.project().environment.settings.audit_retention.0;
        self.audit.expire(kept).map_err(lenswork_store::Error::from)?;
        self.delete_unused_sources()?;
        if self.ledger.store.compact_if_wasteful()? {
            tracing::info!(bytes = self.ledger.store.record_bytes()?, "the file of records is compacted");
        }
        Ok(())
    }
}
