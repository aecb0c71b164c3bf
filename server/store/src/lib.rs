//! Durable values by key: sled for the small ones, and checksummed files beside it for the large.
//!
//! When a [`Commit`] has succeeded, all of its changes survive a power cut; before that, either all do or none.
//! sled's defaults do not give this. Each rule that makes it so is explained where it is applied, and together
//! in `docs/architecture.md`.

mod database;
mod folder;
pub mod frames;
mod payload;
mod writer;

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread::JoinHandle,
};

use bytes::Bytes;
use database::Database;
use folder::Folder;
use parking_lot::Mutex;
pub use payload::{Payload, PayloadReader, PayloadWriter};
pub use writer::{Changes, Commit};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the data folder {} is in use by {holder}; stop that process, or choose another folder with --data", .folder.display())]
    InUse { folder: PathBuf, holder: String },
    #[error("the data folder {} has format {found}, and this Lenswork reads up to format {}; use a newer Lenswork", .folder.display(), folder::FORMAT)]
    NewerFormat { folder: PathBuf, found: u32 },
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

/// The name of [`Store::scratch_folder`] in the data folder.
pub const SCRATCH_FOLDER: &str = "scratch";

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
    commits: mpsc::Sender<writer::Request>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Store {
    /// Opens or makes the folder. Below `min_free_bytes` on its disk, [`Self::check_room`] fails.
    pub fn open(path: &Path, min_free_bytes: u64) -> Result<Self> {
        let database = Arc::new(Database::open(Arc::new(Folder::open(path, min_free_bytes)?))?);
        let (commits, writer) = writer::start(database.clone())?;
        Ok(Self { scratch: database.folder.scratch(), database, commits, writer: Mutex::new(Some(writer)) })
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
