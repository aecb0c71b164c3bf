//! Spreads work over threads, and lets the caller watch, limit and stop it.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::{ThreadPoolBuilder, prelude::*};

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub threads: usize,
    /// Whether it may take so many bytes in all, beside the tables.
    pub has_room: &'a (dyn Fn(usize) -> bool + Sync),
    /// Is told what is being done, and how many of how many parts are done. The work stops if it returns false.
    pub watch: &'a (dyn Fn(&'static str, usize, usize) -> bool + Sync),
}

impl Control<'_> {
    pub(crate) fn report(self, task: &'static str, done: usize, all: usize) -> Result<()> {
        (self.watch)(task, done, all).then_some(()).ok_or(Error::Stopped)
    }

    /// For a loop on one thread, which is at the place `done`.
    pub(crate) fn report_at_times(self, task: &'static str, done: usize, all: usize) -> Result<()> {
        if done.is_multiple_of(CHUNK) { self.report(task, done, all) } else { Ok(()) }
    }

    /// Calls `work` with each of `items` and its place. A thread takes `chunk` at a time, and has its own `scratch`.
    pub(crate) fn for_each<T: Send, S>(
        self,
        task: &'static str,
        (items, chunk): (&mut [T], usize),
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, usize, &mut T) + Sync,
    ) -> Result<()> {
        let (all, done) = (items.len(), AtomicUsize::new(0));
        let mut chunks = items.chunks_mut(chunk).zip((0..).step_by(chunk));
        let work_on = |scratch: &mut S, (items, first): (&mut [T], usize)| {
            items.iter_mut().zip(first..).for_each(|(item, place)| work(scratch, place, item));
            self.report(task, done.fetch_add(items.len(), Ordering::Relaxed) + items.len(), all)
        };
        // New threads have their caller's priority, which those of a shared pool would not.
        let threads = self.threads.min(all.div_ceil(chunk));
        let pool = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "match".to_owned());
        if let Some(Ok(pool)) = (threads > 1).then(|| pool.build()) {
            return pool.install(|| chunks.par_bridge().try_for_each_init(&scratch, work_on));
        }
        let mut scratch = scratch();
        chunks.try_for_each(|chunk| work_on(&mut scratch, chunk))
    }

    /// What `work` gives for each of `0..count`.
    pub(crate) fn map<T: Send + Default>(
        self,
        task: &'static str,
        (count, chunk): (usize, usize),
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut results: Vec<T> = std::iter::repeat_with(T::default).take(count).collect();
        self.for_each(task, (&mut results, chunk), || (), |(), place, result| *result = work(place))?;
        Ok(results)
    }
}

/// Enough records to make a thread worth its start, and few enough that a stop is soon noticed.
pub const CHUNK: usize = 512;
