//! The layout of values in sled's one tree, and the commits that change them.
//!
//! A value starts with a tag. A long one is cut into parts under keys of their own, and a file's names the file.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::{
    Changes, Error, Order, Payload, Result,
    copy::Trail,
    folder::{Folder, SLED, sync_folder},
    payload::{FileInfo, Place},
    tree::{MAX_VALUE_BYTES, Tree},
};

const WHOLE: u8 = 0;
const IN_PARTS: u8 = 1;
const IN_FILE: u8 = 2;
const PART_KEYS: u8 = 0xFE;
const FILE_KEYS: u8 = 0xFF;

pub struct Database {
    /// Written to only while a batch is applied or sled is reopened, so that a reader sees a value's parts together.
    tree: RwLock<Result<Tree>>,
    /// Held for the whole of a commit.
    pub writing: Mutex<Writing>,
    /// Held for the whole of a copy.
    pub copying: Mutex<()>,
    /// Whether the last commit has failed.
    pub is_failing: AtomicBool,
    pub folder: Arc<Folder>,
}

#[derive(Default)]
pub struct Writing {
    pub trail: Option<Trail>,
    /// Of keys.
    pub removals: u64,
}

fn open_tree(folder: &Folder) -> Result<Tree> {
    folder.prepare_for_sled()?;
    Tree::open(&folder.path(SLED))
}

impl Database {
    pub fn open(folder: Arc<Folder>) -> Result<Self> {
        let tree = open_tree(&folder)?;
        folder.sweep_payloads(|file| Ok(tree.sled.contains_key(file_key(file))?))?;
        folder.restore_ballast()?;
        let (writing, copying, is_failing) = Default::default();
        Ok(Self { tree: RwLock::new(Ok(tree)), writing, copying, is_failing, folder })
    }

    /// Opens sled anew, after `between` has succeeded. Until then every read and commit fails.
    fn reopen(&self, _: &Writing, between: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
        let mut tree = self.tree.write();
        *tree = Err(Error::Closed);
        *tree = between().map_err(Error::from).and_then(|()| open_tree(&self.folder));
        tree.as_ref().map(drop).map_err(Error::clone)
    }

    /// Exchanges sled's folder with `other`, which holds the same keys and values.
    pub fn swap_in(&self, other: &Path, writing: &Writing) -> Result<()> {
        let mut swapped = Ok(());
        self.reopen(writing, || {
            swapped = renameat_with(CWD, other, CWD, self.folder.path(SLED), RenameFlags::EXCHANGE);
            sync_folder(&self.folder.scratch()).and_then(|()| sync_folder(&self.folder.path("")))
        })?;
        Ok(swapped.map_err(std::io::Error::from)?)
    }

    pub fn read<T>(&self, read: impl FnOnce(&Tree) -> Result<T>) -> Result<T> {
        read(self.tree.read().as_ref().map_err(Error::clone)?)
    }

    pub fn payload(&self, key: &[u8]) -> Result<Option<Payload>> {
        self.read(|Tree { sled, .. }| sled.get(key)?.map(|value| self.decode(sled, key, value)).transpose())
    }

    pub fn keys(&self, range: Range<&[u8]>) -> Result<Vec<Vec<u8>>> {
        self.read(|tree| tree.sled.range(range).keys().map(|key| Ok(key?.to_vec())).collect())
    }

    pub fn scan(&self, range: Range<&[u8]>, order: Order, limit: usize) -> Result<Vec<(Vec<u8>, Bytes)>> {
        self.read(|Tree { sled, .. }| {
            let mut entries = sled.range(range);
            let entries =
                std::iter::from_fn(|| if order == Order::Ascending { entries.next() } else { entries.next_back() });
            let decode =
                |(key, value): (sled::IVec, _)| Ok((key.to_vec(), self.decode(sled, &key, value)?.into_bytes()?));
            entries.take(limit).map(|entry| decode(entry?)).collect()
        })
    }

    fn decode(&self, sled: &sled::Db, key: &[u8], value: sled::IVec) -> Result<Payload> {
        let damaged = || Error::Damaged(format!("the value of key {} cannot be read", key.escape_ascii()));
        match *value {
            [WHOLE, ..] => Ok(Bytes::from_owner(value).slice(1..).into()),
            [IN_PARTS, a, b, c, d] => {
                let mut bytes = Vec::new();
                for part in 0..u32::from_be_bytes([a, b, c, d]) {
                    bytes.extend_from_slice(&sled.get(part_key(key, part))?.ok_or_else(damaged)?);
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
        let mut writing = self.writing.lock();
        let applied = self.apply(group, &mut writing);
        self.is_failing.store(applied.is_err(), Ordering::Relaxed);
        if let Err(error) = &applied {
            tracing::error!(%error, "a commit failed; reopening the store");
            // After a write error sled fails every read and write, until it is opened anew.
            let _ = self.reopen(&writing, || self.folder.free_ballast());
        }
        match &mut writing.trail {
            Some(trail) => trail.dropped_files.extend(applied?),
            None => self.folder.delete_payloads(applied?),
        }
        Ok(())
    }

    /// Returns the files that no key names any longer.
    fn apply<'a>(&self, group: impl Iterator<Item = &'a Changes>, writing: &mut Writing) -> Result<Vec<u64>> {
        let (Writing { trail, removals }, mut batch) = (writing, Batch::default());
        batch.changed = trail.as_mut().and_then(|trail| trail.changed.as_mut());
        self.folder.commits.fetch_add(1, Ordering::Relaxed);
        self.read(|tree| {
            for (key, payload) in group.flat_map(|changes| &changes.0) {
                *removals += u64::from(payload.is_none());
                match payload {
                    Some(payload) => batch.put(key, payload),
                    None => batch.remove(&tree.sled, key)?,
                }
            }
            Ok(())
        })?;
        self.tree.write().as_ref().map_err(Error::clone)?.sled.apply_batch(batch.sled)?;
        self.read(Tree::sync).map(|()| batch.dropped_files)
    }
}

#[derive(Default)]
struct Batch<'a> {
    sled: sled::Batch,
    changed: Option<&'a mut BTreeSet<Vec<u8>>>,
    /// By the key that names it.
    new_files: HashMap<&'a [u8], u64>,
    dropped_files: Vec<u64>,
}

impl<'a> Batch<'a> {
    fn set(&mut self, key: &[u8], value: Option<Vec<u8>>) {
        self.changed.iter_mut().for_each(|changed| _ = changed.insert(key.to_vec()));
        match value {
            Some(value) => self.sled.insert(key, value),
            None => self.sled.remove(key),
        }
    }

    fn put(&mut self, key: &'a [u8], payload: &Payload) {
        match &payload.0 {
            Place::Memory(bytes) if bytes.len() < MAX_VALUE_BYTES => {
                self.set(key, Some([&[WHOLE], &bytes[..]].concat()))
            }
            Place::Memory(bytes) => {
                let parts = bytes.chunks(MAX_VALUE_BYTES);
                self.set(key, Some([&[IN_PARTS][..], &(parts.len() as u32).to_be_bytes()].concat()));
                parts.zip(0..).for_each(|(bytes, part)| self.set(&part_key(key, part), Some(bytes.to_vec())));
            }
            Place::File(file) => {
                file.keep();
                self.set(key, Some([&[IN_FILE], &file.info.encode()[..]].concat()));
                self.set(&file_key(file.info.number), Some(Vec::new()));
                self.new_files.insert(key, file.info.number);
            }
        }
    }

    fn remove(&mut self, sled: &sled::Db, key: &[u8]) -> Result<()> {
        self.set(key, None);
        // A value that has shrunk since may have left parts too.
        for part in sled.range(part_key(key, 0)..part_key(key, u32::MAX)).keys() {
            self.set(&part?, None);
        }
        let stored = sled.get(key)?.and_then(|value| FileInfo::decode(value.strip_prefix(&[IN_FILE])?));
        for file in stored.map(|info| info.number).into_iter().chain(self.new_files.remove(key)) {
            self.set(&file_key(file), None);
            self.dropped_files.push(file);
        }
        Ok(())
    }
}

fn part_key(key: &[u8], part: u32) -> Vec<u8> {
    [&[PART_KEYS, key.len() as u8], key, &part.to_be_bytes()].concat()
}

fn file_key(file: u64) -> [u8; 9] {
    let mut key = [FILE_KEYS; 9];
    key[1..].copy_from_slice(&file.to_be_bytes());
    key
}

/// The file for which `key` says that a record names it.
pub fn file_of_key(key: &[u8]) -> Option<u64> {
    Some(u64::from_be_bytes(key.strip_prefix(&[FILE_KEYS])?.try_into().ok()?))
}
