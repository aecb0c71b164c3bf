//! A lane for each priority: its queue, its slots and its threads.
//!
//! A lane's threads are apart from those that serve calls, and a lower lane's give way. So the kernel hands the
//! cores to a High job at once, however busy a Low one keeps them.

use std::{io, num::NonZeroUsize, sync::Arc};

use chrono::{DateTime, Utc};
use lenswork_engine::{Level, STACK_BYTES, project::Slots};
use lenswork_store::PayloadWriter;
use tokio::{
    runtime::{Builder, Handle, Runtime},
    sync::{Semaphore, mpsc},
};

use crate::{
    Jobs, LogEntry, Priority, Result, State,
    ledger::Active,
    suspects,
    turns::{Claim, Line, Ticket},
};

pub struct Lanes([Lane; 3]);

pub struct Lane {
    /// Fair, so a quick job cannot pass one that waits.
    pub slots: Arc<Semaphore>,
    pub runtime: Handle,
    pub threads: usize,
    queue: mpsc::UnboundedSender<(Arc<Active>, Ticket)>,
    owned_runtime: Option<Runtime>,
}

pub struct Queue {
    priority: Priority,
    jobs: mpsc::UnboundedReceiver<(Arc<Active>, Ticket)>,
}

/// How busy a priority is.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub slots: usize,
    pub taken: usize,
    pub queued: usize,
    pub waiting: usize,
    pub oldest_queued: Option<DateTime<Utc>>,
}

impl Lanes {
    pub fn new(slots: Slots) -> io::Result<(Self, [Queue; 3])> {
        let (low, medium, high) = (
            Lane::new(Priority::Low, slots.low)?,
            Lane::new(Priority::Medium, slots.medium)?,
            Lane::new(Priority::High, slots.high)?,
        );
        Ok((Self([low.0, medium.0, high.0]), [low.1, medium.1, high.1]))
    }

    pub fn of(&self, priority: Priority) -> &Lane {
        &self.0[priority as usize]
    }
}

impl Lane {
    fn new(priority: Priority, slots: NonZeroUsize) -> io::Result<(Self, Queue)> {
        let runtime = Builder::new_multi_thread()
            .enable_all()
            .thread_name(format!("{priority:?}").to_lowercase())
            .thread_stack_size(STACK_BYTES)
            // A parent keeps its thread while its children need theirs.
            .max_blocking_threads(slots.get().saturating_add(1 << 16))
            .on_thread_start(move || give_way(priority))
            .build()?;
        let (queue, jobs) = mpsc::unbounded_channel();
        let lane = Self {
            slots: Arc::new(Semaphore::new(slots.get().min(Semaphore::MAX_PERMITS))),
            runtime: runtime.handle().clone(),
            // One more, since a thread often waits for its output to be synced.
            threads: lenswork_engine::bulk_threads() + 1,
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

/// Only on Linux has each thread a priority of its own. A refusal costs only fairness, and so is ignored.
#[cfg(target_os = "linux")]
fn give_way(priority: Priority) {
    use rustix::process::{getpid, getpriority_process, setpriority_process};
    let niceness = match priority {
        Priority::High => 1,
        Priority::Medium => 10,
        Priority::Low => {
            // However nice, an ordinary thread may finish its slice of some milliseconds. An idle one stops at once.
            // SAFETY: the call only reads its parameter, and 0 names the calling thread.
            #[allow(unsafe_code)]
            unsafe {
                libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed())
            };
            return;
        }
    };
    // Against the main thread's, since a thread inherits the niceness of whichever thread started it.
    let _ = getpriority_process(Some(getpid())).and_then(|base| setpriority_process(None, (base + niceness).min(19)));
}

#[cfg(not(target_os = "linux"))]
fn give_way(_: Priority) {}

impl Jobs {
    pub fn load(&self, priority: Priority) -> Load {
        let slots = [self.slots.low, self.slots.medium, self.slots.high][priority as usize].get();
        let taken = slots.min(Semaphore::MAX_PERMITS) - self.lanes.of(priority).slots.available_permits();
        let mut load = Load { slots, taken, ..Load::default() };
        for active in self.ledger.all_active() {
            let job = active.record.borrow();
            if job.priority == priority && job.state == State::Queued {
                (load.queued, load.oldest_queued) = (load.queued + 1, Some(job.created));
            }
            load.waiting += usize::from(job.priority == priority && job.state == State::Waiting);
        }
        load
    }

    /// A job that waits for its turn is not in its lane's queue yet, and so holds up no other.
    pub(crate) fn enqueue(&self, active: Arc<Active>) {
        let (job, plan) = (active.record.borrow().clone(), &active.plan);
        let (parent, is_suspect) = (job.waiting_parent(), job.is_suspect());
        let written = plan.arguments(&job.options).map(|arguments| plan.written_variables(&arguments));
        let lines = plan.written_by_children().map(|name| Line::Variable(name, parent)).chain([Line::Job(job.id)]);
        let lines = lines.chain(job.is_in_series.then_some(Line::Series(job.dsa)));
        let lines = lines.chain((is_suspect && parent.is_none()).then_some(Line::Suspects));
        let claims = written.into_iter().flatten().map(|key| Claim::on_value(key, parent)).chain(lines.map(Claim::on));
        let (ticket, queue) = (self.turns.line_up(claims.collect()), self.lanes.of(job.priority).queue.clone());
        // The queue is gone only if the server is stopping, and the job is stored.
        if is_suspect {
            suspects::announce(&active);
        } else if !ticket.is_first() {
            let message = "waits for an earlier job that writes the same variable, or has the same schedule or topic";
            active.log.lock().push(LogEntry::now(Level::Info, None, message.to_owned()));
        } else if parent.is_none() {
            return drop(queue.send((active, ticket)));
        }
        let jobs = self.shared();
        let run = async move {
            let turn = async {
                if is_suspect {
                    tokio::time::sleep(suspects::DELAY).await;
                }
                ticket.wait().await;
            };
            match active.cancel.run_until_cancelled(turn).await {
                // A child runs in its parent's slot.
                Some(()) if parent.is_some() => jobs.execute(active, ticket, None).await,
                Some(()) => drop(queue.send((active, ticket))),
                None => {}
            }
        };
        self.tasks.spawn(Box::pin(run) as futures::future::BoxFuture<'_, ()>);
    }

    /// Gives each job of a queue a slot, in order.
    pub(crate) async fn dispatch(self: Arc<Self>, mut queue: Queue) {
        while let Some((job, ticket)) = queue.jobs.recv().await {
            let slot =
                job.cancel.run_until_cancelled(self.lanes.of(queue.priority).slots.clone().acquire_owned()).await;
            if let Some(Ok(slot)) = slot {
                self.tasks.spawn(self.clone().execute(job, ticket, Some(slot)));
            }
        }
    }

    pub(crate) fn new_payload(&self, priority: Priority) -> PayloadWriter {
        let mut writer = self.ledger.store.new_payload();
        writer.gives_way = priority == Priority::Low;
        writer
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
