//! The sources of each version of a DSA that a stored job has. With a learned lens they are megabytes.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use lenswork_engine::Plan;
use lenswork_store::{Changes, Order, Store};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::{JobId, Jobs, Result, keys};

/// A job that was staged this long ago has been committed, or never will be.
const SETTLED: Duration = Duration::from_secs(60);
const JOBS_PER_PAGE: usize = 1000;

/// By version.
#[derive(Default)]
pub struct Pins(Mutex<HashMap<String, Pin>>);

#[derive(Default)]
struct Pin {
    is_stored: bool,
    staged: Option<Instant>,
    /// A job that was found to have this version.
    witness: Option<JobId>,
}

impl Pins {
    /// For a new job of `plan`.
    pub fn stage(&self, plan: &Plan, store: &Store, changes: &mut Changes) -> Result<()> {
        let mut pins = self.0.lock();
        let pin = pins.entry(plan.version.clone()).or_default();
        pin.staged = Some(Instant::now());
        if !pin.is_stored {
            drop(pins);
            let (key, mut writer) = (keys::sources(&plan.version), store.new_payload());
            writer.append(&serde_json::to_vec(&plan.sources)?)?;
            changes.remove(key.clone());
            changes.put_payload(key, writer.finish()?);
        }
        Ok(())
    }

    pub fn note_stored(&self, version: &str) {
        self.0.lock().get_mut(version).into_iter().for_each(|pin| pin.is_stored = true);
    }
}

impl Jobs {
    /// Deletes the sources that no job has any longer. An index by version would slow every job, so this searches the
    /// jobs, but only for a version that is outdated and whose last known job has gone. It blocks.
    pub(crate) fn delete_unused_sources(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Versioned {
            id: JobId,
            version: String,
        }
        let (ledger, project, began) = (&self.ledger, self.catalog.project(), Instant::now());
        let is_settled = |pin: &Pin| pin.staged.is_none_or(|staged| staged + SETTLED < began);
        let current: HashSet<&String> = project.dsas.values().flatten().map(|plan| &plan.version).collect();
        let mut unused = Vec::new();
        for key in ledger.store.keys(&keys::sources("")[..]..&keys::sources("\u{7f}"))? {
            let version = keys::version_in(&key);
            let (is_settled, witness) =
                ledger.pins.0.lock().get(&version).map_or((true, None), |it| (is_settled(it), it.witness));
            if is_settled && !current.contains(&version) && witness.is_none_or(|id| ledger.get(id).is_err()) {
                unused.push(version);
            }
        }
        let mut before = u64::MAX;
        while !unused.is_empty() && before > 0 {
            let page = ledger.scan(keys::range(keys::job, 0..before), Order::Descending, JOBS_PER_PAGE)?;
            before = page.last().map_or(0, |(key, _)| keys::id_in(key).0);
            for (_, record) in page {
                let Versioned { id, version } = serde_json::from_slice(&record)?;
                if let Some(at) = unused.iter().position(|unused| *unused == version) {
                    ledger.pins.0.lock().entry(unused.swap_remove(at)).or_default().witness = Some(id);
                }
            }
            if self.stopping.is_cancelled() {
                return Ok(());
            }
        }
        for version in unused {
            let (mut pins, mut changes) = (ledger.pins.0.lock(), Changes::default());
            if pins.get(&version).is_none_or(is_settled) {
                pins.remove(&version);
                changes.remove(keys::sources(&version));
                // Under the lock, so that whoever stages this version next stores it again, and later.
                let commit = ledger.store.commit(changes);
                drop(pins);
                commit.wait()?;
            }
        }
        Ok(())
    }
}
