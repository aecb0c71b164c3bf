//! A review's rulings, read from the store and kept for the next call.

use std::sync::Arc;

use lenswork_engine::{Ruling, Rulings};
use lenswork_store::{Changes, Order};
use parking_lot::Mutex;

use super::Review;
use crate::{Job, JobId, Jobs, Result, keys};

const MOST_KEPT: usize = 16;
const KEYS_PER_COMMIT: u32 = 256;

/// The rulings of so many of a review's first calls. Those never change, so an entry can only be behind.
type Entry = Arc<Mutex<(u32, Arc<Rulings>)>>;

/// The one that was used last comes first.
#[derive(Default)]
pub struct RulingsCache(Mutex<Vec<((JobId, usize), Entry)>>);

impl RulingsCache {
    fn entry(&self, id: JobId, review: &Review) -> Entry {
        let (mut entries, key) = (self.0.lock(), (id, review.step));
        let known = entries.iter().position(|(known, _)| *known == key).map(|at| entries.remove(at).1);
        let entry = known.unwrap_or_else(|| Arc::new(Mutex::new((0, Arc::new(Rulings::new(review.terms.rows))))));
        entries.truncate(MOST_KEPT - 1);
        entries.insert(0, (key, entry.clone()));
        entry
    }
}

impl Jobs {
    /// At least those that `review` knows of. This may block.
    pub(super) fn rulings(&self, id: JobId, review: &Review) -> Result<Arc<Rulings>> {
        let entry = self.rulings.entry(id, review);
        let (calls, rulings) = &mut *entry.lock();
        let key = |call| keys::rulings(id, review.step, call);
        for (_, stored) in
            self.ledger.scan(key(review.calls.min(*calls))..key(review.calls), Order::Ascending, usize::MAX)?
        {
            serde_json::from_slice::<Vec<Ruling>>(&stored)?.into_iter().for_each(|it| Arc::make_mut(rulings).push(it));
            *calls += 1;
        }
        Ok(rulings.clone())
    }

    /// For a job that is about to be deleted. There may be too many for its own commit.
    pub(crate) async fn delete_rulings(&self, job: &Job) -> Result<()> {
        for review in &job.reviews {
            for first in (0..review.calls).step_by(KEYS_PER_COMMIT as usize) {
                let (mut changes, calls) = (Changes::default(), first..review.calls.min(first + KEYS_PER_COMMIT));
                calls.for_each(|call| changes.remove(keys::rulings(job.id, review.step, call)));
                self.ledger.store.commit(changes).await?;
            }
        }
        Ok(())
    }
}
