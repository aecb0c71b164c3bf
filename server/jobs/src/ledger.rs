//! The jobs that exist: all of them in the store, and those that have not ended in memory too.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use bytes::Bytes;
use lenswork_engine::{Plan, Progress};
use lenswork_store::{Changes, Order, Store};
use opentelemetry::Context;
use parking_lot::Mutex;
use tokio::sync::{MutexGuard, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Job, JobId, LogEntry, Result, State, keys, limits::Quotas, log::Log, observe::Observers, pins::Pins,
};

const LOCKS: usize = 1024;

pub struct Ledger {
    pub store: Store,
    active: Mutex<BTreeMap<JobId, Arc<Active>>>,
    last_id: AtomicU64,
    /// Held from reading a job until its change is committed. Jobs share one only if their ids are far apart.
    locks: Box<[tokio::sync::Mutex<()>]>,
    /// The same for request ids.
    request_locks: Box<[tokio::sync::Mutex<()>]>,
    /// Held while deletions are committed, so that the last id is stored in order.
    deleting: tokio::sync::Mutex<()>,
    pub pins: Pins,
    pub quotas: Quotas,
    pub observers: Observers,
}

/// A job that has not ended.
pub struct Active {
    pub plan: Arc<Plan>,
    /// As committed, but for being `running`: after a crash that is the same as `queued`, and so needs no sync.
    pub record: watch::Sender<Job>,
    pub progress: Progress,
    pub log: Mutex<Log>,
    pub cancel: CancellationToken,
    pub span: Option<Context>,
}

impl Active {
    /// The job with its steps as they are this moment.
    pub fn snapshot(&self) -> Job {
        let mut job = self.record.borrow().clone();
        if matches!(job.state, State::Queued | State::Running) {
            job.show_progress(self.progress.reports());
        }
        job
    }
}

impl Ledger {
    pub fn new(store: Store, observers: Observers) -> Result<Self> {
        let locks = || (0..LOCKS).map(|_| tokio::sync::Mutex::default()).collect();
        let ledger = Self {
            store,
            active: Mutex::default(),
            last_id: AtomicU64::new(0),
            locks: locks(),
            request_locks: locks(),
            deleting: Default::default(),
            pins: Pins::default(),
            quotas: Quotas::default(),
            observers,
        };
        let newest = ledger
            .scan(keys::range(keys::job, 0..u64::MAX), Order::Descending, 1)?
            .pop()
            .map(|(key, _)| keys::id_in(&key));
        let last_deleted = keys::id_in(&ledger.store.get(keys::LAST_DELETED)?.unwrap_or_default());
        ledger.last_id.store(newest.map_or(0, |id| id.0).max(last_deleted.0), Ordering::Relaxed);
        Ok(ledger)
    }

    pub async fn commit_deletions(&self, mut changes: Changes) -> Result<()> {
        let _lock = self.deleting.lock().await;
        changes.put(keys::LAST_DELETED.to_vec(), self.last_id.load(Ordering::Relaxed).to_be_bytes().to_vec());
        Ok(self.store.commit(changes).await?)
    }

    pub fn new_id(&self) -> JobId {
        JobId(self.last_id.fetch_add(1, Ordering::Relaxed) + 1)
    }

    pub fn scan(&self, range: Range<Vec<u8>>, order: Order, limit: usize) -> Result<Vec<(Vec<u8>, Bytes)>> {
        Ok(self.store.scan(&range.start..&range.end, order, limit)?)
    }

    pub fn active(&self, id: JobId) -> Option<Arc<Active>> {
        self.active.lock().get(&id).cloned()
    }

    /// Newest first.
    pub fn all_active(&self) -> Vec<Arc<Active>> {
        self.active.lock().values().rev().cloned().collect()
    }

    pub fn activate(&self, job: Job, plan: Arc<Plan>, log: Log, cancel: CancellationToken) -> Arc<Active> {
        let (id, progress, span) = (job.id, Progress::new(job.steps.clone()), self.observers.traces.begin(&job));
        self.quotas.take(&job);
        let (record, log) = (watch::Sender::new(job), Mutex::new(log));
        let active = Arc::new(Active { plan, progress, record, log, cancel, span });
        let earlier = self.active.lock().insert(id, active.clone());
        earlier.into_iter().for_each(|earlier| self.quotas.give_back(&earlier.record.borrow()));
        active
    }

    pub fn get(&self, id: JobId) -> Result<Job> {
        if let Some(active) = self.active(id) {
            return Ok(active.record.borrow().clone());
        }
        let record = self.store.get(&keys::job(id))?.ok_or_else(|| Error::no_job(id))?;
        Ok(serde_json::from_slice(&record)?)
    }

    pub async fn lock(&self, id: JobId) -> MutexGuard<'_, ()> {
        self.locks[id.0 as usize % LOCKS].lock().await
    }

    pub async fn lock_all(&self, ids: &[JobId]) -> Vec<MutexGuard<'_, ()>> {
        let mut guards = Vec::new();
        for lock in ids.iter().map(|id| id.0 as usize % LOCKS).collect::<BTreeSet<_>>() {
            guards.push(self.locks[lock].lock().await);
        }
        guards
    }

    pub async fn lock_request(&self, digest: &str) -> MutexGuard<'_, ()> {
        self.request_locks[digest.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % LOCKS)].lock().await
    }

    /// Adds a new job to `changes`. The sources of its plan are stored too.
    pub fn stage(&self, job: &Job, plan: &Plan, changes: &mut Changes) -> Result<()> {
        self.pins.stage(plan, &self.store, changes)?;
        keys::indexes(job).into_iter().for_each(|key| changes.put(key, Bytes::new()));
        changes.put(keys::job(job.id), serde_json::to_vec(job)?);
        Ok(())
    }

    /// For a job that was staged, and is committed.
    pub fn note_stored(&self, job: &Job) {
        self.pins.note_stored(&job.version);
        self.observers.job_ended(job, None);
    }

    pub fn stored_log(&self, id: JobId) -> Result<Vec<LogEntry>> {
        Ok(self.store.get(&keys::log(id))?.map(|log| serde_json::from_slice(&log)).transpose()?.unwrap_or_default())
    }

    /// For a change in [`Self::update`], whether or not the job has ended.
    pub fn add_to_log(&self, id: JobId, entry: LogEntry, changes: &mut Changes) -> Result<()> {
        match self.active(id) {
            Some(active) => active.log.lock().push(entry),
            None => changes.put(keys::log(id), serde_json::to_vec(&[self.stored_log(id)?, vec![entry]].concat())?),
        }
        Ok(())
    }

    /// Changes a job, commits it with its indexes, and only then shows it. This must be run to its end.
    pub async fn update(&self, id: JobId, change: impl FnOnce(&mut Job, &mut Changes) -> Result<()>) -> Result<Job> {
        let _lock = self.lock(id).await;
        self.update_locked(id, change).await
    }

    pub async fn update_locked(
        &self,
        id: JobId,
        change: impl FnOnce(&mut Job, &mut Changes) -> Result<()>,
    ) -> Result<Job> {
        let (mut job, mut changes, active) = (self.get(id)?, Changes::default(), self.active(id));
        let (had_ended, keys_before) = (job.state.has_ended(), keys::indexes(&job));
        change(&mut job, &mut changes)?;

        let (ends_now, keys_after) = (job.state.has_ended() && !had_ended, keys::indexes(&job));
        keys_before.iter().filter(|key| !keys_after.contains(key)).for_each(|key| changes.remove(key.clone()));
        keys_after.into_iter().filter(|key| !keys_before.contains(key)).for_each(|key| changes.put(key, Bytes::new()));
        if let Some(log) = active.as_ref().map(|active| active.log.lock().entries.clone()).filter(|log| !log.is_empty())
        {
            changes.put(keys::log(id), serde_json::to_vec(&log)?);
        }
        changes.put(keys::job(id), serde_json::to_vec(&job)?);
        self.store.commit(changes).await?;

        if ends_now {
            // Before its caller can learn of the end, and start the next.
            active.iter().for_each(|_| self.quotas.give_back(&job));
            self.observers.job_ended(&job, active.as_ref().and_then(|active| active.span.as_ref()));
        }
        if let Some(active) = active {
            active.record.send_replace(job.clone());
        }
        if ends_now {
            self.active.lock().remove(&id);
        }
        Ok(job)
    }
}
