//! A job's life: accept, queue, run, resume, review, deliver, read, expire.
//!
//! An id is returned only once its job would survive a power cut. Every later change is decided, then committed,
//! and only then shown, so whatever a caller has seen of a job's end is still so after a crash.

mod accept;
mod backup;
mod caller;
mod catalog;
mod checkpoints;
mod children;
mod delivery;
mod drafts;
mod error;
mod execute;
mod export;
mod host;
mod inspect;
mod intake;
mod keys;
mod lanes;
mod ledger;
mod limits;
mod listing;
mod log;
mod observe;
mod peers;
mod pins;
mod record;
mod recover;
mod results;
mod retention;
mod reviews;
mod suspects;
mod triggers;
mod turns;
mod variables;
mod waiting;

use std::{
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

pub use accept::{Retrieval, Started};
pub use caller::{Caller, Origin};
pub use catalog::Catalog;
pub use children::Parent;
use delivery::Courier;
pub use delivery::{Delivery, DeliveryState};
pub use error::{Error, Reason, Result};
pub use intake::{Intake, Request, Submission};
use lanes::Lanes;
pub use lanes::Load;
use ledger::Ledger;
pub use lenswork_engine::dsa::Priority;
use lenswork_engine::project::Slots;
pub use lenswork_store::SCRATCH_FOLDER;
use lenswork_store::Store;
pub use lenswork_store::frames::Frame;
pub use listing::Filter;
pub use log::LogEntry;
use observe::{Observers, traces::Traces};
pub use observe::{
    audit::{Action, Audit, Entry},
    metrics::Metrics,
    traces::TRACEPARENT,
};
pub use peers::Peer;
pub use record::{Job, JobError, JobId, State};
pub use results::{Output, Read};
use reviews::RulingsCache;
pub use reviews::{Decisions, JobReview, Page, Review, ReviewRow, ReviewState, RowDecision};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use triggers::Schedules;
pub use triggers::{Clock, ScheduleState};
use turns::Turns;
pub use variables::{Setting, Shown};

/// The jobs of one data folder.
pub struct Jobs {
    pub catalog: Catalog,
    pub slots: Slots,
    ledger: Ledger,
    audit: Audit,
    lanes: Lanes,
    turns: Turns,
    schedules: Schedules,
    courier: Courier,
    rulings: RulingsCache,
    /// For what must outlast a call that has only borrowed this.
    shared: Weak<Self>,
    /// Whether a command holds the folder for a while, and leaves the server's jobs to the server.
    is_guest: bool,
    /// Stops running jobs without ending them, so that they resume at the next start.
    stopping: CancellationToken,
    tasks: TaskTracker,
}

impl Jobs {
    /// Opens the data folder, and resumes the jobs that had not ended.
    pub async fn open(catalog: Catalog, data: &Path, clock: Clock) -> Result<Arc<Self>> {
        let jobs = Self::start_on(catalog, data, clock, false).await?;
        jobs.audit_own(Action::Serve, format!("Lenswork {}", env!("CARGO_PKG_VERSION")));
        jobs.in_background(jobs.clone().tidy_continually());
        jobs.in_background(jobs.clone().reload_continually());
        jobs.in_background(jobs.clone().keep_schedules());
        jobs.in_background(jobs.clone().listen());
        Ok(jobs)
    }

    /// Opens the data folder for one command, unless another process holds it.
    pub async fn open_as_guest(catalog: Catalog, data: &Path) -> Result<Option<Arc<Self>>> {
        match Self::start_on(catalog, data, Arc::new(chrono::Utc::now), true).await {
            Err(error) if error.reason == Reason::FolderInUse => Ok(None),
            jobs => jobs.map(Some),
        }
    }

    async fn start_on(catalog: Catalog, data: &Path, clock: Clock, is_guest: bool) -> Result<Arc<Self>> {
        let environment = catalog.project().environment.clone();
        let settings = &environment.settings;
        let store = Store::open(data, settings.min_free_disk_mb.saturating_mul(1 << 20))?;
        let traces = if is_guest { Traces::default() } else { Traces::from_environment()? };
        let (ledger, slots) = (Ledger::new(store, Observers { metrics: Metrics::default(), traces })?, settings.slots);
        let (lanes, queues) = Lanes::new(slots)
            .map_err(|error| Error::new(Reason::Internal, format!("no threads can be started: {error}")))?;
        let jobs = Arc::new_cyclic(|shared| Self {
            catalog,
            slots,
            ledger,
            audit: Audit::new(data),
            lanes,
            turns: Turns::default(),
            schedules: Schedules::new(clock),
            courier: Courier::default(),
            rulings: RulingsCache::default(),
            shared: shared.clone(),
            is_guest,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });

        jobs.recover().await?;
        for queue in queues {
            jobs.in_background(jobs.clone().dispatch(queue));
        }
        jobs.in_background(jobs.clone().expire_continually());
        jobs.in_background(jobs.clone().sync_audit_continually());
        Ok(jobs)
    }

    fn shared(&self) -> Arc<Self> {
        self.shared.upgrade().expect("it is only ever made in an `Arc`")
    }

    fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    /// Finishes `work` even if its caller hangs up, so that no commit is left without what must follow it.
    async fn detached<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        // Boxed, since a task is copied several times as it starts and ends.
        self.tasks.spawn(Box::pin(work)).await?
    }

    /// Refuses new jobs, interrupts the running ones, and ends all waiting.
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    /// After [`Self::stop`]: waits up to `patience` for the jobs to let go, and closes the store.
    pub async fn close(&self, patience: Duration) {
        self.tasks.close();
        if tokio::time::timeout(patience, self.tasks.wait()).await.is_err() {
            tracing::warn!("some jobs did not stop in time; they resume at the next start");
        }
        self.ledger.store.close();
        (!self.is_guest).then(|| self.audit_own(Action::Stop, String::new()));
        self.audit.sync();
        self.ledger.observers.traces.close(patience).await;
    }

    pub async fn stopped(&self) {
        self.stopping.cancelled().await;
    }

    /// Runs `work`, unless the server begins to stop first.
    pub async fn unless_stopping<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.stopping.run_until_cancelled(work).await.ok_or_else(Error::stopping)
    }
}
