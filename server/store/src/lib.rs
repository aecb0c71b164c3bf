//! Durable values by key: sled for the small ones, and checksummed files beside it for the large.
//!
//! When a [`Commit`] has succeeded, all of its changes survive a power cut; before that, either all do or none.
//! sled's defaults do not give this. Each rule that makes it so is explained where it is applied, and together
//! in `docs/architecture.md`.

mod backup;
mod compact;
mod copy;
mod database;
mod folder;
pub mod frames;
mod payload;
mod tree;
mod writer;

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering, mpsc},
    thread::JoinHandle,
};

pub use backup::restore;
use bytes::Bytes;
use compact::Compactor;
use database::Database;
use folder::Folder;
pub use folder::{AUDIT as AUDIT_FOLDER, SCRATCH as SCRATCH_FOLDER};
use parking_lot::Mutex;
pub use payload::{Payload, PayloadReader, PayloadWriter};
pub use writer::{Changes, Commit};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the data folder {} is in use by {holder}; stop that process, or choose another folder with --data", .folder.display())]
    InUse { folder: PathBuf, holder: String },
    #[error("{what} has format {found}, and this Lenswork reads up to format {}; use a newer Lenswork", folder::FORMAT)]
    NewerFormat { what: String, found: u32 },
    #[error("{} holds data already, which a restore never overwrites; move it away, or choose another folder with --data", .0.display())]
    HasData(PathBuf),
    #[error("the file is not a whole backup, and nothing was restored: {0}")]
    BadBackup(String),
    #[error("{} holds files that are not those of a Lenswork data folder; choose another folder", .0.display())]
    ForeignFolder(PathBuf),
    #[error("the data folder's disk has {free_mb} MB free and needs {needed_mb} MB; make room on it")]
    LowDisk { free_mb: u64, needed_mb: u64 },
    #[error("stored data is damaged: {0}")]
    Damaged(String),
    #[error("the data folder cannot be used: {0}")]
    Io(Arc<io::Error>),
    #[error("the store is closed")]
    Closed,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => error.into(),
            other => Self::Damaged(other.to_string()),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The order of a scan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

/// An open data folder. Keys are short, and do not start with a byte above 0xF0.
pub struct Store {
    database: Arc<Database>,
    scratch: PathBuf,
    compactor: Mutex<Compactor>,
    commits: mpsc::Sender<writer::Request>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Store {
    /// Opens or makes the folder. Below `min_free_bytes` on its disk, [`Self::check_room`] fails.
    pub fn open(path: &Path, min_free_bytes: u64) -> Result<Self> {
        let database = Arc::new(Database::open(Arc::new(Folder::open(path, min_free_bytes)?))?);
        let (commits, writer) = writer::start(database.clone())?;
        let (scratch, writer) = (database.folder.scratch(), Mutex::new(Some(writer)));
        Ok(Self { scratch, database, compactor: Mutex::default(), commits, writer })
    }

    pub fn payload(&self, key: &[u8]) -> Result<Option<Payload>> {
        self.database.payload(key)
    }

    /// A value that was stored with [`Changes::put`].
    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.payload(key)?.map(Payload::into_bytes).transpose()
    }

    /// Up to `limit` keys of `range`, with their values.
    pub fn scan(&self, range: Range<&[u8]>, order: Order, limit: usize) -> Result<Vec<(Vec<u8>, Bytes)>> {
        self.database.scan(range, order, limit)
    }

    pub fn keys(&self, range: Range<&[u8]>) -> Result<Vec<Vec<u8>>> {
        self.database.keys(range)
    }

    /// Hands `changes` to the writer, which applies them whether or not the result is awaited.
    pub fn commit(&self, changes: Changes) -> Commit {
        writer::submit(&self.commits, changes)
    }

    /// Starts a value that may be too large for memory.
    pub fn new_payload(&self) -> PayloadWriter {
        PayloadWriter::new(self.database.folder.clone())
    }

    /// Fails if the disk is too full to take on new work.
    pub fn check_room(&self) -> Result<()> {
        self.database.folder.check_room()
    }

    /// Whether the last commit has failed. The store tries again by itself.
    pub fn is_failing(&self) -> bool {
        self.database.is_failing.load(Ordering::Relaxed)
    }

    /// Whether even the jobs that have been accepted could not store what they make.
    pub fn is_full(&self) -> bool {
        self.is_failing() || self.database.folder.is_full()
    }

    pub fn free_bytes(&self) -> Result<u64> {
        Ok(self.database.folder.free_bytes()?)
    }

    /// The size of sled's file.
    pub fn record_bytes(&self) -> Result<u64> {
        self.database.read(|tree| Ok(tree.file_bytes()?))
    }

    /// Writes all that the store holds at one moment, for [`restore`]. Commits go on meanwhile.
    pub fn back_up(&self, out: impl io::Write) -> Result<()> {
        backup::write(&self.database, out)
    }

    /// Rewrites sled's file if most of it is unused, and returns whether it has. It is meant to be called every few seconds.
    pub fn compact_if_wasteful(&self) -> Result<bool> {
        self.compactor.lock().run(&self.database)
    }

    /// A private folder for temporary files, emptied at each start.
    pub fn scratch_folder(&self) -> &Path {
        &self.scratch
    }

    /// Finishes the commits that are under way, and refuses later ones.
    pub fn close(&self) {
        if let Some(writer) = self.writer.lock().take() {
            // Both fail only if the writer has stopped already.
            let _ = self.commits.send(writer::Request::Stop);
            let _ = writer.join();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

#[cfg(test)]
mod tests;
