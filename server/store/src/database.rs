//! sled, held to the rules that make it safe, and the layout of values in its one tree.
//!
//! A value starts with a tag. A long one is cut into parts under keys of their own, and a file's names the file.

use std::{fs::File, ops::Range, sync::Arc};

use bytes::Bytes;
use parking_lot::RwLock;

use crate::{
    Changes, Error, Order, Payload, Result,
    folder::{Folder, sync_folder},
    payload::{FileInfo, Place},
};

const SEGMENT_BYTES: usize = 4 << 20;
/// From a 64th of the segment size up, sled moves pages into blob files, which it never syncs.
const MAX_VALUE_BYTES: usize = 16 << 10;

const WHOLE: u8 = 0;
const IN_PARTS: u8 = 1;
const IN_FILE: u8 = 2;
const PART_KEYS: u8 = 0xFE;
const FILE_KEYS: u8 = 0xFF;

pub struct Database {
    /// Written to only while a batch is applied or sled is reopened, so that a reader sees a value's parts together.
    open: RwLock<Result<Open>>,
    pub folder: Arc<Folder>,
}

struct Open {
    tree: sled::Db,
    /// sled's one data file.
    file: File,
}

impl Open {
    fn new(folder: &Folder) -> Result<Self> {
        folder.prepare_for_sled()?;
        let tree = sled::Config::new()
            .path(folder.sled())
            .segment_size(SEGMENT_BYTES)
            .cache_capacity(64 << 20)
            // At the default of 500 ms, the file grows without end under steady inserts and deletes.
            .flush_every_ms(Some(50))
            .open()?;
        let open = Self { tree, file: File::open(folder.sled().join("db"))? };
        open.sync()?;
        // sled does not sync the settings and snapshots that it has just written, and cannot open without them.
        for entry in std::fs::read_dir(folder.sled())? {
            File::open(entry?.path())?.sync_all()?;
        }
        sync_folder(&folder.sled())?;
        Ok(open)
    }

    fn sync(&self) -> Result<()> {
        // `flush` only calls `sync_file_range`, which leaves the file's size and the disk's cache unsynced.
        self.tree.flush()?;
        Ok(self.file.sync_data()?)
    }
}

impl Database {
    pub fn open(folder: Arc<Folder>) -> Result<Self> {
        let open = Open::new(&folder)?;
        folder.sweep_payloads(|file| Ok(open.tree.contains_key(file_key(file))?))?;
        folder.restore_ballast()?;
        Ok(Self { open: RwLock::new(Ok(open)), folder })
    }

    /// After a write error sled fails every read and write, until it is opened anew.
    pub fn reopen(&self) {
        let mut open = self.open.write();
        *open = Err(Error::Closed);
        *open = self.folder.free_ballast().map_err(Error::from).and_then(|()| Open::new(&self.folder));
    }

    fn read<T>(&self, read: impl FnOnce(&Open) -> Result<T>) -> Result<T> {
        read(self.open.read().as_ref().map_err(Error::clone)?)
    }

    pub fn payload(&self, key: &[u8]) -> Result<Option<Payload>> {
        self.read(|open| open.tree.get(key)?.map(|value| self.decode(&open.tree, key, value)).transpose())
    }

    pub fn scan(&self, range: Range<&[u8]>, order: Order, limit: usize) -> Result<Vec<(Vec<u8>, Bytes)>> {
        self.read(|Open { tree, .. }| {
            let mut entries = tree.range(range);
            let entries =
                std::iter::from_fn(|| if order == Order::Ascending { entries.next() } else { entries.next_back() });
            let decode =
                |(key, value): (sled::IVec, _)| Ok((key.to_vec(), self.decode(tree, &key, value)?.into_bytes()?));
            entries.take(limit).map(|entry| decode(entry?)).collect()
        })
    }

    fn decode(&self, tree: &sled::Db, key: &[u8], value: sled::IVec) -> Result<Payload> {
        let damaged = || Error::Damaged(format!("the value of key {} cannot be read", key.escape_ascii()));
        match *value {
            [WHOLE, ..] => Ok(Bytes::from_owner(value).slice(1..).into()),
            [IN_PARTS, a, b, c, d] => {
                let mut bytes = Vec::new();
                for part in 0..u32::from_be_bytes([a, b, c, d]) {
                    bytes.extend_from_slice(&tree.get(part_key(key, part))?.ok_or_else(damaged)?);
                }
                Ok(Bytes::from(bytes).into())
            }
            [IN_FILE, ref info @ ..] => {
                Ok(Payload::stored(self.folder.clone(), FileInfo::decode(info).ok_or_else(damaged)?))
            }
            _ => Err(damaged()),
        }
    }

    /// Applies a group of changes as one batch, and returns once it is on the disk.
    pub fn commit<'a>(&self, group: impl Iterator<Item = &'a Changes>) -> Result<()> {
        let mut batch = sled::Batch::default();
        let mut dropped_files = Vec::new();
        self.read(|Open { tree, .. }| {
            for (key, payload) in group.flat_map(|changes| &changes.0) {
                match payload {
                    Some(payload) => put(&mut batch, key, payload),
                    None => dropped_files.extend(remove(&mut batch, tree, key)?),
                }
            }
            Ok(())
        })?;
        self.open.write().as_ref().map_err(Error::clone)?.tree.apply_batch(batch)?;
        self.read(Open::sync)?;
        for file in dropped_files {
            // A file that stays is swept up at the next start.
            let _ = std::fs::remove_file(self.folder.payload_path(file));
        }
        Ok(())
    }
}

fn put(batch: &mut sled::Batch, key: &[u8], payload: &Payload) {
    match &payload.0 {
        Place::Memory(bytes) if bytes.len() < MAX_VALUE_BYTES => batch.insert(key, [&[WHOLE], &bytes[..]].concat()),
        Place::Memory(bytes) => {
            let parts = bytes.chunks(MAX_VALUE_BYTES);
            batch.insert(key, [&[IN_PARTS][..], &(parts.len() as u32).to_be_bytes()].concat());
            parts.zip(0..).for_each(|(bytes, part)| batch.insert(part_key(key, part), bytes));
        }
        Place::File(file) => {
            file.keep();
            batch.insert(key, [&[IN_FILE], &file.info.encode()[..]].concat());
            batch.insert(&file_key(file.info.number), &[]);
        }
    }
}

/// Returns the file that the key named, if any.
fn remove(batch: &mut sled::Batch, tree: &sled::Db, key: &[u8]) -> Result<Option<u64>> {
    batch.remove(key);
    // A value that has shrunk since may have left parts too.
    for part in tree.range(part_key(key, 0)..part_key(key, u32::MAX)).keys() {
        batch.remove(part?);
    }
    let file = tree.get(key)?.and_then(|value| FileInfo::decode(value.strip_prefix(&[IN_FILE])?));
    Ok(file.map(|info| info.number).inspect(|&number| batch.remove(&file_key(number))))
}

fn part_key(key: &[u8], part: u32) -> Vec<u8> {
    [&[PART_KEYS, key.len() as u8], key, &part.to_be_bytes()].concat()
}

fn file_key(file: u64) -> [u8; 9] {
    let mut key = [FILE_KEYS; 9];
    key[1..].copy_from_slice(&file.to_be_bytes());
    key
}
