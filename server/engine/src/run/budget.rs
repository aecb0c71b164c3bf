//! The memory of one job, which its steps and the children that run inside it share.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{Error, Result};

#[derive(Debug)]
pub struct Budget {
    limit: usize,
    taken: AtomicUsize,
}

/// A part of a budget, until it is dropped.
#[derive(Debug)]
pub struct Held {
    budget: Arc<Budget>,
    bytes: AtomicUsize,
}

impl Budget {
    pub const KEY: &str = "`limits.job_memory_mb`";

    pub fn exceeded(limit: usize) -> Error {
        Error::Limit(format!("the job needs more than the {} MB that {} allows", limit >> 20, Self::KEY))
    }

    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, taken: AtomicUsize::new(0) })
    }

    pub(crate) fn hold(self: &Arc<Self>) -> Held {
        Held { budget: self.clone(), bytes: AtomicUsize::new(0) }
    }

    /// For rows that could as well lie on the disk, and so must leave room for what cannot.
    pub(crate) fn hold_spare(self: &Arc<Self>, bytes: usize) -> Option<Held> {
        let held = self.hold();
        held.force(bytes);
        (self.taken.load(Relaxed) <= self.limit / 4).then_some(held)
    }
}

impl Held {
    pub fn grow(&self, bytes: usize) -> Result<()> {
        let Budget { limit, taken } = &*self.budget;
        let add = |taken: usize| taken.checked_add(bytes).filter(|sum| sum <= limit);
        taken.fetch_update(Relaxed, Relaxed, add).map_err(|_| Budget::exceeded(*limit))?;
        self.bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }

    pub fn grow_to(&self, bytes: usize) -> Result<()> {
        self.grow(bytes.saturating_sub(self.bytes.load(Relaxed)))
    }

    /// For memory that is taken already.
    pub fn force(&self, bytes: usize) {
        self.budget.taken.fetch_add(bytes, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
    }

    pub fn shrink(&self, bytes: usize) {
        self.bytes.fetch_sub(bytes, Relaxed);
        self.budget.taken.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.shrink(self.bytes.load(Relaxed));
    }
}
