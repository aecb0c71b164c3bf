//! Deletes the jobs whose time is up. Nothing else deletes a result.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_store::{Changes, Order};

use crate::{JobId, Jobs, Reason, Result, State, drafts::JOBS_PER_COMMIT, keys};

const INTERVAL: Duration = Duration::from_secs(1);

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
            if job.has_due_deliveries()
                || job
                    .parent
                    .is_some_and(|parent| self.ledger.get(parent.id).is_ok_and(|it| it.state != State::Completed))
            {
                let later = *job.kept_until.insert(Utc::now() + TimeDelta::days(1));
                changes.put(keys::expiry(later, id), Vec::new());
                changes.put(keys::job(id), serde_json::to_vec(&job)?);
                continue;
            }
            self.delete_rulings(&job).await?;
            let checkpoint = job.release_checkpoint();
            let outputs = std::collections::BTreeSet::from_iter(job.steps_with_rows())
                .into_iter()
                .map(|step| keys::output(id, step));
            let keys = [keys::job(id), keys::input(id), keys::log(id)]
                .into_iter()
                .chain(keys::indexes(&job))
                .chain(outputs)
                .chain(checkpoint)
                .chain(job.parent.map(|parent| keys::child(parent.id, parent.step, parent.index)))
                .chain(job.request.as_deref().map(keys::request));
            keys.for_each(|key| changes.remove(key));
        }
        let last_deleted = ids.iter().copied().fold(self.ledger.last_deleted()?, JobId::max);
        changes.put(keys::LAST_DELETED.to_vec(), last_deleted.0.to_be_bytes().to_vec());
        self.ledger.store.commit(changes).await?;
        Ok(ids.len())
    }
}
