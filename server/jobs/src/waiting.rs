//! A job that waits for a review holds no slot, no turn and no thread, and is queued again when one closes.
//!
//! A child runs only in its parent's slot. So it wakes its parent, whose `run` step then calls it.

use chrono::Utc;
use lenswork_store::Changes;

use crate::{Job, JobId, Jobs, Reason, Result, State, record::Event};

impl Job {
    /// One of its reviews, or one below it, has ended.
    pub(crate) fn wake(&mut self) -> Result<()> {
        self.advance(Event::Woken, Utc::now())
    }
}

impl Jobs {
    /// Does what follows from a committed change of a job that may have been waiting.
    pub(crate) async fn after_waking(&self, before: &Job, after: &Job) -> Result<()> {
        match (before.state, after.state, after.waiting_parent()) {
            (State::Waiting, State::Queued, _) => self.queue_woken(after.clone()).await,
            (State::Waiting, state, Some(parent)) if after.is_woken || state.has_ended() => {
                Box::pin(self.move_waiting(parent, Event::Woken)).await
            }
            _ => Ok(()),
        }
    }

    /// For `Woken` and `Called`, which mean nothing to a job that has ended.
    pub(crate) async fn move_waiting(&self, id: JobId, event: Event) -> Result<()> {
        let mut before = None;
        let change = |job: &mut Job, _: &mut Changes| {
            before = Some(job.clone());
            job.advance(event, Utc::now())
        };
        match (self.ledger.update(id, change).await, before) {
            (Ok(after), Some(before)) => self.after_waking(&before, &after).await,
            (Err(error), _) if error.reason != Reason::JobAlreadyEnded => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) async fn queue_woken(&self, job: Job) -> Result<()> {
        match self.ledger.active(job.id) {
            Some(active) => self.enqueue(active),
            // A command has not taken up the folder's jobs.
            None => Box::pin(self.resume(job, &mut Default::default())).await?,
        }
        Ok(())
    }
}
