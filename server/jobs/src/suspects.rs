//! A job that ends the whole process, as by taking all memory, would resume at each start and end it again.
//!
//! Nothing tells that from a `kill -9`. So a job that has often begun in vain is first made to wait, and to run apart from
//! others like it. Only if the server has lived through that wait each time, and then ends again, is the job given up.

use std::time::Duration;

use lenswork_engine::Level;

use crate::{Error, Job, JobId, Jobs, LogEntry, Reason, ledger::Active};

const SUSPECT_AFTER: u32 = 10;
const GIVEN_UP_AFTER: u32 = 15;
pub const DELAY: Duration = Duration::from_secs(5);

impl Job {
    pub(crate) fn is_suspect(&self) -> bool {
        self.false_starts >= Some(SUSPECT_AFTER)
    }

    pub(crate) fn refusal_to_resume(&self) -> Option<Error> {
        let message = format!(
            "the server has ended {GIVEN_UP_AFTER} times while this job ran, perhaps for lack of memory; RetryJob runs it again"
        );
        (self.false_starts >= Some(GIVEN_UP_AFTER)).then(|| Error::new(Reason::Interrupted, message))
    }
}

pub fn announce(active: &Active) {
    let message =
        "the server keeps ending while this job runs, so it waits a moment and then runs apart from such jobs";
    tracing::warn!(job_id = active.record.borrow().id.0, "{message}");
    active.log.lock().push(LogEntry::now(Level::Warning, None, message.to_owned()));
}

impl Jobs {
    /// Counts a resumed job's start as false, until it gets further. A parent's progress is that of its stored children,
    /// which are counted themselves.
    pub(crate) async fn note_start(&self, active: &Active) {
        let (id, count) = {
            let job = active.record.borrow();
            (job.id, job.false_starts)
        };
        if let Some(count) = count.filter(|_| !(active.plan.runs_children() && active.plan.needs_store())) {
            self.set_false_starts(id, Some(count + 1)).await;
        }
    }

    /// A full disk must not keep the job from running, and costs only the count.
    pub(crate) async fn set_false_starts(&self, id: JobId, count: Option<u32>) {
        let set = |job: &mut Job, _: &mut _| {
            job.false_starts = count.filter(|_| !job.state.has_ended());
            Ok(())
        };
        let _ = self.ledger.update(id, set).await;
    }
}
