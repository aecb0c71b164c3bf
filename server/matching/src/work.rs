//! Spreads work over threads, and lets the caller watch and stop it.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub threads: usize,
    /// Is told what is being done, and how many of how many parts are done. The work stops if it returns false.
    pub watch: &'a (dyn Fn(&'static str, usize, usize) -> bool + Sync),
}

impl Control<'_> {
    pub const UNWATCHED: Control<'static> = Control { threads: 1, watch: &|_, _, _| true };

    pub(crate) fn report(self, task: &'static str, done: usize, all: usize) -> Result<()> {
        (self.watch)(task, done, all).then_some(()).ok_or(Error::Stopped)
    }

    /// Calls `work` with each of `items` and its place. A thread takes `chunk` at a time, and has its own `scratch`.
    pub(crate) fn for_each<T: Send, S>(
        self,
        task: &'static str,
        (items, chunk): (&mut [T], usize),
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, usize, &mut T) + Sync,
    ) -> Result<()> {
        let (all, done, is_stopped) = (items.len(), AtomicUsize::new(0), AtomicBool::new(false));
        let chunks = Mutex::new(items.chunks_mut(chunk).zip((0..).step_by(chunk)));
        let next = || chunks.lock().ok()?.next().filter(|_| !is_stopped.load(Ordering::Relaxed));
        let work_on = || {
            let mut scratch = scratch();
            while let Some((items, first)) = next() {
                items.iter_mut().zip(first..).for_each(|(item, place)| work(&mut scratch, place, item));
                let done = done.fetch_add(items.len(), Ordering::Relaxed) + items.len();
                is_stopped.fetch_or(self.report(task, done, all).is_err(), Ordering::Relaxed);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads.min(all.div_ceil(chunk)) {
                // If there are no more threads to be had, fewer do the work.
                let _ = std::thread::Builder::new().name("match".to_owned()).spawn_scoped(scope, work_on);
            }
            work_on();
        });
        if is_stopped.into_inner() { Err(Error::Stopped) } else { Ok(()) }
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
