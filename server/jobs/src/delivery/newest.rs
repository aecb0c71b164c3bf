//! Whose file stands under a fixed name on an FTP place, so that a retry never puts an older one there.

use std::{sync::Arc, time::Duration};

use chrono::{TimeDelta, Utc};
use lenswork_connect::delivery::Failure;
use lenswork_engine::Target;
use lenswork_store::{Changes, Order};

use super::Delivery;
use crate::{Job, Jobs, Result, keys};

const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);
const NOTES_PER_COMMIT: usize = 256;
/// Ids and times of creation are not quite in one order.
const MARGIN: TimeDelta = TimeDelta::seconds(1);

impl Jobs {
    pub(super) fn require_newest(&self, job: &Job, delivery: &Delivery, site: &str, file: &str) -> Result<(), Failure> {
        let last =
            self.ledger.store.get(&keys::upload(site, file)).map_err(|error| Failure::Passing(error.to_string()))?;
        match last.filter(|last| **last > *job.rank_of(delivery)) {
            Some(last) => {
                Err(Failure::Lasting(format!("job {} has since delivered a newer `{file}`", keys::id_in(&last))))
            }
            None => Ok(()),
        }
    }

    /// Notes that `files` now stand under their names, unless no other job can have those names.
    pub(super) fn note_uploads<'a>(
        &self,
        job: &Job,
        delivery: &Delivery,
        files: impl Iterator<Item = &'a String>,
        changes: &mut Changes,
    ) {
        let (Target::Ftp(site), project) = (&delivery.dispatch.target, self.catalog.project()) else { return };
        if delivery.dispatch.file.is_some() || project.environment.site(site).is_ok_and(|it| !it.name.contains("{job}"))
        {
            files.for_each(|file| changes.put(keys::upload(site, file), job.rank_of(delivery)));
        }
    }

    pub(super) async fn forget_uploads_continually(self: Arc<Self>) {
        loop {
            match self.forget_uploads().await {
                Ok(0) => {}
                Ok(names) => tracing::info!(names, "forgot old uploads"),
                Err(error) => tracing::error!(%error, "old uploads cannot be forgotten"),
            }
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }

    /// A note that is older than every job can hold up none.
    async fn forget_uploads(&self) -> Result<usize> {
        let first = self.ledger.scan(keys::range(keys::job, 0..u64::MAX), Order::Ascending, 1)?.pop();
        let oldest = first.map(|(_, stored)| serde_json::from_slice::<Job>(&stored)).transpose()?;
        let limit = (oldest.map_or_else(Utc::now, |job| job.created) - MARGIN).timestamp_micros().to_be_bytes();
        let (mut range, mut forgotten) = (keys::uploads(), 0);
        loop {
            let (_alone, mut changes) = (self.courier.noting.write().await, Changes::default());
            let notes = self.ledger.scan(range.clone(), Order::Ascending, NOTES_PER_COMMIT)?;
            let Some((last, _)) = notes.last() else { return Ok(forgotten) };
            range.start = [last.as_slice(), &[0]].concat();
            let old = Vec::from_iter(notes.into_iter().filter(|(_, rank)| rank[..] < limit[..]));
            if !old.is_empty() {
                forgotten += old.len();
                old.into_iter().for_each(|(key, _)| changes.remove(key));
                self.ledger.store.commit(changes).await?;
            }
        }
    }
}
