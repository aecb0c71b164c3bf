//! A copy of the tree as it is at one moment, made while commits go on. sled has no snapshots.
//!
//! All keys are read, and then again those that have changed meanwhile. Only the last few are read with commits held.

use std::{collections::BTreeSet, ops::Bound};

use parking_lot::MutexGuard;

use crate::{
    Result,
    database::{Database, Writing},
    tree::Entry,
};

const KEYS_PER_PAGE: usize = 256;
/// Under a load that changes keys as fast as they are read, the rounds would never end.
const MOST_ROUNDS: usize = 10;

/// What commits leave for a copy that is under way.
pub struct Trail {
    /// Until the copy has reached its moment.
    pub changed: Option<BTreeSet<Vec<u8>>>,
    /// No longer named by the store, but perhaps by the copy.
    pub dropped_files: Vec<u64>,
}

pub struct Copy<'a> {
    database: &'a Database,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Copy<'a> {
    /// Waits for an earlier copy to end.
    pub fn begin(database: &'a Database) -> Self {
        let turn = database.copying.lock();
        database.writing.lock().trail = Some(Trail { changed: Some(BTreeSet::new()), dropped_files: Vec::new() });
        Self { database, _turn: turn }
    }

    pub fn read_all(&self, mut take: impl FnMut(Vec<Entry>) -> Result<()>) -> Result<()> {
        self.read_while(|page| take(page).map(|()| true))
    }

    /// The same, until `take` gives false.
    pub fn read_while(&self, mut take: impl FnMut(Vec<Entry>) -> Result<bool>) -> Result<()> {
        let mut after = Bound::Unbounded;
        loop {
            let page: Vec<Entry> = self.database.read(|tree| {
                let page = tree.sled.range::<Vec<u8>, _>((after, Bound::Unbounded)).take(KEYS_PER_PAGE);
                Ok(page
                    .map(|it| it.map(|(key, value)| (key.to_vec(), Some(value.to_vec()))))
                    .collect::<Result<_, _>>()?)
            })?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after = Bound::Excluded(last.clone());
            if !take(page)? {
                return Ok(());
            }
        }
    }

    /// Gives `take` what has changed since the copy began. Returns the last changes, and a guard that holds up commits.
    pub fn catch_up(
        &self,
        mut take: impl FnMut(Vec<Entry>) -> Result<()>,
    ) -> Result<(Vec<Entry>, MutexGuard<'a, Writing>)> {
        let mut rounds = 0;
        loop {
            rounds += 1;
            let mut writing = self.database.writing.lock();
            let trail = writing.trail.as_mut().expect("it lasts as long as the copy");
            let changed = Vec::from_iter(trail.changed.take().unwrap_or_default());
            if changed.len() <= KEYS_PER_PAGE || rounds == MOST_ROUNDS {
                return Ok((self.read(&changed)?, writing));
            }
            trail.changed = Some(BTreeSet::new());
            drop(writing);
            changed.chunks(KEYS_PER_PAGE).try_for_each(|keys| take(self.read(keys)?))?;
        }
    }

    fn read(&self, keys: &[Vec<u8>]) -> Result<Vec<Entry>> {
        self.database
            .read(|tree| keys.iter().map(|key| Ok((key.clone(), tree.sled.get(key)?.map(|it| it.to_vec())))).collect())
    }
}

impl Drop for Copy<'_> {
    fn drop(&mut self) {
        let trail = self.database.writing.lock().trail.take();
        self.database.folder.delete_payloads(trail.into_iter().flat_map(|trail| trail.dropped_files));
    }
}
