//! Works through a series of tasks on several threads, and takes their results in order.
//!
//! Each thread fetches a task, does it, and leaves the result; whoever leaves the next one due takes all that are
//! ready. A batch so stays on one core from reading to encoding, and no thread exists only to pass things on.

use std::collections::BTreeMap;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Failure, error::contain_panic};
use crate::STACK_BYTES;

/// The first error in the order of the tasks ends the work, so a job fails in the same way on any number of cores.
/// `on_error` is called at once then, to wake a thread that waits for its next task.
pub fn for_each<T: Send, R: Send, E: From<Failure> + Send>(
    threads: usize,
    tasks: impl Iterator<Item = Result<T, E>> + Send,
    work: impl Fn(T) -> Result<R, E> + Sync,
    take: impl FnMut(R) -> Result<(), E> + Send,
    on_error: impl Fn(&E) + Sync,
) -> Result<(), E> {
    let shared = Shared {
        tasks: Mutex::new((Some(tasks), 0)),
        take: Mutex::new(take),
        results: Mutex::new(Results { ready: BTreeMap::new(), due: 0, failure: None }),
        advanced: Condvar::new(),
        window: 2 * threads,
    };
    // Most jobs are one batch, and should not pay for threads.
    if shared.step(&work, &on_error) && shared.step(&work, &on_error) {
        let work_on = || while shared.step(&work, &on_error) {};
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If there are no more threads to be had, fewer do the work.
                let _ = std::thread::Builder::new()
                    .name("worker".to_owned())
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, work_on);
            }
            work_on();
        });
    }
    shared.results.into_inner().failure.map_or(Ok(()), Err)
}

struct Shared<I, F, R, E> {
    /// The tasks, until they end or fail, and the number of the next.
    tasks: Mutex<(Option<I>, usize)>,
    take: Mutex<F>,
    results: Mutex<Results<R, E>>,
    advanced: Condvar,
    /// How far the tasks may run ahead of the results: this bounds the memory.
    window: usize,
}

struct Results<R, E> {
    ready: BTreeMap<usize, Result<R, E>>,
    due: usize,
    failure: Option<E>,
}

impl<T, R, E: From<Failure>, I: Iterator<Item = Result<T, E>>, F: FnMut(R) -> Result<(), E>> Shared<I, F, R, E> {
    /// Does one task. Returns whether there may be more.
    fn step(&self, work: impl Fn(T) -> Result<R, E>, on_error: impl Fn(&E)) -> bool {
        let Some((number, task)) = self.fetch() else { return false };
        let result = contain_panic(|| work(task?));

        let mut results = self.results.lock();
        results.ready.insert(number, result);
        // While one thread takes a result, `due` names none that is ready, so no other does.
        while let (due, None) = (results.due, &results.failure)
            && let Some(result) = results.ready.remove(&due)
        {
            let taken = MutexGuard::unlocked(&mut results, || {
                contain_panic(|| (self.take.lock())(result?)).inspect_err(&on_error)
            });
            results.failure = taken.err();
            results.due += 1;
            self.advanced.notify_all();
        }
        results.failure.is_none()
    }

    fn fetch(&self) -> Option<(usize, Result<T, E>)> {
        let (tasks, next) = &mut *self.tasks.lock();
        let mut results = self.results.lock();
        self.advanced
            .wait_while(&mut results, |results| results.failure.is_none() && *next >= results.due + self.window);
        if results.failure.is_some() {
            return None;
        }
        drop(results);

        let source = tasks.as_mut()?;
        let task = contain_panic(|| source.next().transpose()).transpose();
        if !matches!(task, Some(Ok(_))) {
            *tasks = None;
        }
        *next += 1;
        Some((*next - 1, task?))
    }
}
