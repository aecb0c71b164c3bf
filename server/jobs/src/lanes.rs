//! A lane for each priority: its queue, its slots and its threads.
//!
//! A lane's threads are apart from those that serve calls, and a lower lane's are nicer. So the kernel hands the
//! cores to a High job at once, however busy a Low one keeps them.

use std::{io, num::NonZeroUsize, sync::Arc};

use lenswork_engine::{STACK_BYTES, project::Slots};
use tokio::{
    runtime::{Builder, Handle, Runtime},
    sync::{Semaphore, mpsc},
};

use crate::{Jobs, Priority, Result, ledger::Active};

pub struct Lanes([Lane; 3]);

pub struct Lane {
    /// Fair, so a quick job cannot pass one that waits.
    pub slots: Arc<Semaphore>,
    pub runtime: Handle,
    pub threads: usize,
    queue: mpsc::UnboundedSender<Arc<Active>>,
    owned_runtime: Option<Runtime>,
}

pub struct Queue {
    priority: Priority,
    jobs: mpsc::UnboundedReceiver<Arc<Active>>,
}

impl Lanes {
    pub fn new(slots: Slots) -> io::Result<(Self, [Queue; 3])> {
        let (low, medium, high) = (
            Lane::new(Priority::Low, slots.low, 19)?,
            Lane::new(Priority::Medium, slots.medium, 10)?,
            Lane::new(Priority::High, slots.high, 1)?,
        );
        Ok((Self([low.0, medium.0, high.0]), [low.1, medium.1, high.1]))
    }

    pub fn of(&self, priority: Priority) -> &Lane {
        &self.0[priority as usize]
    }

    pub fn enqueue(&self, job: Arc<Active>) {
        let priority = job.record.borrow().priority;
        // The queue is gone only if the server is stopping, and the job is stored.
        let _ = self.of(priority).queue.send(job);
    }
}

impl Lane {
    fn new(priority: Priority, slots: NonZeroUsize, niceness: i32) -> io::Result<(Self, Queue)> {
        let runtime = Builder::new_multi_thread()
            .enable_all()
            .thread_name(format!("{priority:?}").to_lowercase())
            .thread_stack_size(STACK_BYTES)
            .max_blocking_threads(slots.get().saturating_add(512))
            .on_thread_start(move || be_nicer(niceness))
            .build()?;
        let (queue, jobs) = mpsc::unbounded_channel();
        let lane = Self {
            slots: Arc::new(Semaphore::new(slots.get().min(Semaphore::MAX_PERMITS))),
            runtime: runtime.handle().clone(),
            threads: lenswork_engine::bulk_threads(),
            queue,
            owned_runtime: Some(runtime),
        };
        Ok((lane, Queue { priority, jobs }))
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // Dropping it as it is would wait for its threads, which an asynchronous task must not do.
        self.owned_runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// Only on Linux has each thread a niceness of its own. It is set against the main thread's, since a thread
/// inherits that of whichever thread started it.
fn be_nicer(by: i32) {
    use rustix::process::{getpid, getpriority_process, setpriority_process};
    if cfg!(target_os = "linux") {
        // A refusal costs only fairness.
        let _ = getpriority_process(Some(getpid())).and_then(|base| setpriority_process(None, (base + by).min(19)));
    }
}

impl Jobs {
    /// Gives each job of a queue a slot, in order.
    pub(crate) async fn dispatch(self: Arc<Self>, mut queue: Queue) {
        while let Some(job) = queue.jobs.recv().await {
            let slot =
                job.cancel.run_until_cancelled(self.lanes.of(queue.priority).slots.clone().acquire_owned()).await;
            if let Some(Ok(slot)) = slot {
                self.tasks.spawn(self.clone().execute(job, slot));
            }
        }
    }

    /// Does slow work for a job of `priority`, away from the threads that serve calls.
    pub async fn offload<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.lanes.of(priority).runtime.spawn_blocking(work).await?
    }
}
