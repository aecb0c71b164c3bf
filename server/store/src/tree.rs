//! sled, held to the rules that make it safe.

use std::{
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use crate::{Result, folder::sync_folder};

const SEGMENT_BYTES: usize = 4 << 20;
/// From a 64th of the segment size up, sled moves pages into blob files, which it never syncs.
pub const MAX_VALUE_BYTES: usize = 16 << 10;

/// A key as sled has it, and its value unless it is removed.
pub type Entry = (Vec<u8>, Option<Vec<u8>>);

pub struct Tree {
    pub sled: sled::Db,
    /// sled's one data file.
    file: File,
}

impl Tree {
    pub fn open(path: &Path) -> Result<Self> {
        let config = sled::Config::new()
            .path(path)
            .segment_size(SEGMENT_BYTES)
            .cache_capacity(64 << 20)
            // At the default of 500 ms, the file grows without end under steady inserts and deletes.
            .flush_every_ms(Some(50));
        wait_until_unlocked(&path.join("db"));
        let tree = Self { sled: config.open()?, file: File::open(path.join("db"))? };
        tree.sync()?;
        // sled does not sync the settings and snapshots that it has just written, and cannot open without them.
        for entry in fs::read_dir(path)? {
            File::open(entry?.path())?.sync_all()?;
        }
        sync_folder(path)?;
        Ok(tree)
    }

    pub fn sync(&self) -> Result<()> {
        // `flush` only calls `sync_file_range`, which leaves the file's size and the disk's cache unsynced.
        self.sled.flush()?;
        Ok(self.file.sync_data()?)
    }

    pub fn file_bytes(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// For a tree that is being built, and so needs no batch.
    pub fn take_in(&self, entries: Vec<Entry>) -> Result<()> {
        for (key, value) in entries {
            match value {
                Some(value) => self.sled.insert(key, value)?,
                None => self.sled.remove(key)?,
            };
        }
        Ok(())
    }
}

/// sled's own threads keep its file locked for a moment after it is dropped.
fn wait_until_unlocked(path: &Path) {
    for _ in 0..1000 {
        if !File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))) {
            return;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
