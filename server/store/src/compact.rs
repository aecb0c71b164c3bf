//! Gives the room of deleted records back to the disk. sled uses it again, but its file hardly ever shrinks.

use std::fs;

use crate::{Error, Result, copy::Copy, database::Database, tree::Tree};

/// A tree in ordinary use takes a few times the size of its content.
const MOST_GROWTH: u64 = 8;
const BYTES_PER_KEY: u64 = 16;
/// Beyond that growth. A busy store soon needs the room again, and would be held up for nothing.
const SLACK_WHEN_QUIET: u64 = 12 << 20;
const SLACK_WHEN_BUSY: u64 = 256 << 20;

/// What the last look has seen.
#[derive(Default)]
pub struct Compactor {
    commits: u64,
    removals: u64,
    keys: u64,
}

impl Compactor {
    /// Returns whether it has compacted. The store counts as quiet if it has had no commit since the last call.
    pub fn run(&mut self, database: &Database) -> Result<bool> {
        let removals = database.writing.lock().removals;
        let commits = database.folder.commits.load(std::sync::atomic::Ordering::Relaxed);
        let slack =
            if std::mem::replace(&mut self.commits, commits) == commits { SLACK_WHEN_QUIET } else { SLACK_WHEN_BUSY };
        let most_content = database.read(|tree| Ok(tree.file_bytes()?))?.saturating_sub(slack) / MOST_GROWTH;
        // Measuring reads the keys, which is worth it only once a good part of them has gone.
        if most_content == 0 || removals - self.removals <= self.keys / 4 {
            return Ok(false);
        }
        let (copy, mut content) = (Copy::begin(database), 0);
        (self.removals, self.keys) = (removals, 0);
        copy.read_while(|entries| {
            self.keys += entries.len() as u64;
            let bytes = entries.iter().map(|(key, value)| key.len() + value.as_ref().map_or(0, Vec::len));
            content += bytes.map(|bytes| bytes as u64 + BYTES_PER_KEY).sum::<u64>();
            Ok(content <= most_content)
        })?;
        if content > most_content {
            return Ok(false);
        }
        compact(database, &copy).map(|()| true)
    }
}

pub fn compact(database: &Database, copy: &Copy<'_>) -> Result<()> {
    // Whatever a crash leaves here, the new tree or the old one, goes at the next start.
    let draft = database.folder.scratch().join("sled");
    let build = || {
        let tree = Tree::open(&draft)?;
        copy.read_all(|entries| database.folder.check_room_for_records().and_then(|()| tree.take_in(entries)))?;
        tree.sync()?;
        drop(tree);
        // sled writes a snapshot only as it opens. Without one, the next open would read everything while commits wait.
        let tree = Tree::open(&draft)?;
        let (last, writing) = copy.catch_up(|entries| tree.take_in(entries))?;
        tree.take_in(last).and_then(|()| tree.sync())?;
        drop(tree);
        database.swap_in(&draft, &writing)
    };
    let built = build();
    let removed = fs::remove_dir_all(&draft);
    built.and(removed.map_err(Error::from))
}
