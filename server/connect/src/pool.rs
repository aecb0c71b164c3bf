//! How many steps may use a database at once, and the connections that are kept for the next.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{runtime, sync::OwnedSemaphorePermit, time::Instant};

use crate::{Context, Database, Error, Result, watch::BRIEF};

const IDLE_LIFE: Duration = Duration::from_secs(10);

/// The right to use some databases.
pub struct Admission {
    _permits: Vec<OwnedSemaphorePermit>,
}

/// Waits until all of `databases` have room. It holds none meanwhile, so two steps never wait for each other.
pub fn admit(databases: &[Arc<Database>], context: &Context) -> Result<Admission> {
    let mut waited_for: Option<(usize, OwnedSemaphorePermit)> = None;
    loop {
        let permits = databases.iter().enumerate().map(|(at, database)| {
            let held = waited_for.take_if(|(full, _)| *full == at).map(|(_, permit)| permit);
            held.or_else(|| database.room.clone().try_acquire_owned().ok()).ok_or(at)
        });
        let full = match permits.collect() {
            Ok(_permits) => return Ok(Admission { _permits }),
            Err(full) => full,
        };
        drop(waited_for.take());
        let permit =
            context.wait(async { databases[full].room.clone().acquire_owned().await.map_err(|_| Error::Cancelled) });
        waited_for = Some((full, permit?));
    }
}

/// Each connection stays with the runtime that drives it, since that has its jobs' priority.
pub(crate) struct Idle<T>(Arc<Mutex<Vec<(runtime::Id, Instant, T)>>>);

impl<T> Default for Idle<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Send + 'static> Idle<T> {
    pub fn take(&self, context: &Context) -> Option<T> {
        let mut idle = self.0.lock();
        let newest = idle.iter().rposition(|(runtime, ..)| *runtime == context.runtime.id())?;
        Some(idle.remove(newest).2)
    }

    /// Keeps what `reset` gives for a while.
    pub fn keep(&self, context: &Context, reset: impl Future<Output = Option<T>> + Send + 'static) {
        let (idle, runtime) = (Arc::downgrade(&self.0), context.runtime.id());
        context.runtime.spawn(async move {
            let connection = tokio::time::timeout(BRIEF, reset).await.ok()??;
            Weak::upgrade(&idle)?.lock().push((runtime, Instant::now(), connection));
            tokio::time::sleep(IDLE_LIFE).await;
            Weak::upgrade(&idle)?.lock().retain(|(_, since, _)| since.elapsed() < IDLE_LIFE);
            Some(())
        });
    }
}
