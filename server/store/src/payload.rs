//! Values of any size. A small one stays in memory until it is committed; a large one goes to a file as it grows.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;

use crate::{
    Error, Result,
    folder::{Folder, PAYLOADS, sync_folder},
};

/// Up to here, sharing the sync of a commit is cheaper than syncing a file and its folder.
const MAX_MEMORY_BYTES: usize = 64 << 10;
/// One large sync would hold up every small commit behind it.
const SYNC_EVERY_BYTES: u64 = 1 << 20;
/// A writer that gives way syncs less at a time, and then leaves the disk to others for some times as long.
const SYNC_SOONER_BYTES: u64 = 256 << 10;
const PAUSE_PER_SYNC: u32 = 10;
const LONGEST_COUNTED_SYNC: Duration = Duration::from_millis(2);

/// A finished value. A file that was never committed is deleted with its last clone.
#[derive(Clone)]
pub struct Payload(pub(crate) Place);

#[derive(Clone)]
pub(crate) enum Place {
    Memory(Bytes),
    File(Arc<PayloadFile>),
}

pub(crate) struct PayloadFile {
    folder: Arc<Folder>,
    pub info: FileInfo,
    is_kept: AtomicBool,
}

impl PayloadFile {
    pub fn keep(&self) {
        self.is_kept.store(true, Ordering::Relaxed);
    }
}

impl Drop for PayloadFile {
    fn drop(&mut self) {
        if !*self.is_kept.get_mut() {
            self.folder.delete_payloads([self.info.number]);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FileInfo {
    pub number: u64,
    length: u64,
    checksum: u32,
}

impl FileInfo {
    pub fn encode(self) -> Vec<u8> {
        [self.number, self.length, self.checksum.into()].map(u64::to_be_bytes).concat()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let ([number, length, checksum], []) = bytes.as_chunks() else { return None };
        let [number, length, checksum] = [*number, *length, *checksum].map(u64::from_be_bytes);
        Some(Self { number, length, checksum: checksum as u32 })
    }
}

impl From<Bytes> for Payload {
    fn from(bytes: Bytes) -> Self {
        Self(Place::Memory(bytes))
    }
}

impl Payload {
    pub(crate) fn stored(folder: Arc<Folder>, info: FileInfo) -> Self {
        Self(Place::File(Arc::new(PayloadFile { folder, info, is_kept: AtomicBool::new(true) })))
    }

    /// The bytes, if reading them needs no file.
    pub fn in_memory(&self) -> Option<&Bytes> {
        match &self.0 {
            Place::Memory(bytes) => Some(bytes),
            Place::File(_) => None,
        }
    }

    pub(crate) fn into_bytes(self) -> Result<Bytes> {
        self.in_memory().cloned().ok_or_else(|| Error::Damaged("a record names a file".to_owned()))
    }

    /// Opens the value. What is open can still be read after its key is removed.
    pub fn open(&self) -> Result<PayloadReader> {
        match &self.0 {
            Place::Memory(bytes) => Ok(PayloadReader::Memory(bytes.clone())),
            Place::File(file) => {
                let path = file.folder.payload_path(file.info.number);
                let opened = File::open(&path).map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => Error::Damaged(format!("payload file {} is missing", file.info.number)),
                    _ => error.into(),
                })?;
                if opened.metadata()?.len() != file.info.length {
                    return Err(Error::Damaged(format!("payload file {} has the wrong length", file.info.number)));
                }
                Ok(PayloadReader::File(opened, file.info.length))
            }
        }
    }

    pub fn read_whole(&self) -> Result<Bytes> {
        self.open_verified().and_then(|reader| reader.read_at(0, reader.length() as usize))
    }

    /// Opens the value after checking all of it. Frames need no such pass, since each has its own checksum.
    pub fn open_verified(&self) -> Result<PayloadReader> {
        let mut reader = self.open()?;
        if let (Place::File(payload), PayloadReader::File(file, _)) = (&self.0, &mut reader) {
            let (mut checksum, mut buffer) = (crc32fast::Hasher::new(), vec![0; 256 << 10]);
            while let length @ 1.. = file.read(&mut buffer)? {
                checksum.update(&buffer[..length]);
            }
            if checksum.finalize() != payload.info.checksum {
                return Err(Error::Damaged(format!("payload file {} fails its checksum", payload.info.number)));
            }
            file.rewind()?;
        }
        Ok(reader)
    }
}

pub enum PayloadReader {
    Memory(Bytes),
    /// The file and its length.
    File(File, u64),
}

impl PayloadReader {
    pub(crate) fn length(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(_, length) => *length,
        }
    }

    pub(crate) fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        if offset + length as u64 > self.length() {
            return Err(Error::Damaged("a payload ends inside a frame".to_owned()));
        }
        match self {
            Self::Memory(bytes) => Ok(bytes.slice(offset as usize..offset as usize + length)),
            Self::File(file, _) => {
                // Not into zeros, whose writing would take as long as the reading.
                let mut bytes = Vec::with_capacity(length);
                while bytes.len() < length {
                    let at = offset + bytes.len() as u64;
                    match rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), at) {
                        Ok(0) => return Err(Error::Damaged("a payload file is cut short".to_owned())),
                        Ok(_) | Err(rustix::io::Errno::INTR) => {}
                        Err(error) => return Err(io::Error::from(error).into()),
                    }
                }
                bytes.truncate(length);
                Ok(bytes.into())
            }
        }
    }
}

pub struct PayloadWriter {
    folder: Arc<Folder>,
    memory: Vec<u8>,
    spilled: Option<Spilled>,
    /// Whether it slows down while others commit.
    pub gives_way: bool,
}

struct Spilled {
    file: File,
    payload: PayloadFile,
    checksum: crc32fast::Hasher,
    synced: u64,
    /// The count of commits when it was last synced.
    commits: u64,
}

impl PayloadWriter {
    pub(crate) fn new(folder: Arc<Folder>) -> Self {
        Self { folder, memory: Vec::new(), spilled: None, gives_way: false }
    }

    pub fn is_empty(&self) -> bool {
        self.spilled.is_none() && self.memory.is_empty()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.spilled.is_none() && self.memory.len() + bytes.len() <= MAX_MEMORY_BYTES {
            self.memory.extend_from_slice(bytes);
            return Ok(());
        }
        let spilled = match &mut self.spilled {
            Some(spilled) => spilled,
            unspilled => unspilled.insert(Spilled::create(&self.folder)?),
        };
        spilled.append(&std::mem::take(&mut self.memory), false)?;
        let piece = if self.gives_way { SYNC_SOONER_BYTES as usize } else { usize::MAX };
        bytes.chunks(piece).try_for_each(|bytes| spilled.append(bytes, self.gives_way))
    }

    /// A file is synced with its folder here, and so before any record can name it.
    pub fn finish(self) -> Result<Payload> {
        let Some(Spilled { file, mut payload, checksum, .. }) = self.spilled else {
            return Ok(Bytes::from(self.memory).into());
        };
        file.sync_data()?;
        sync_folder(&self.folder.path(PAYLOADS))?;
        payload.info.checksum = checksum.finalize();
        Ok(Payload(Place::File(Arc::new(payload))))
    }
}

impl Spilled {
    fn create(folder: &Arc<Folder>) -> Result<Self> {
        let info = FileInfo { number: folder.new_file_number(), length: 0, checksum: 0 };
        let file = File::create_new(folder.payload_path(info.number))?;
        let payload = PayloadFile { folder: folder.clone(), info, is_kept: AtomicBool::new(false) };
        Ok(Self { file, payload, checksum: crc32fast::Hasher::new(), synced: 0, commits: 0 })
    }

    fn append(&mut self, bytes: &[u8], gives_way: bool) -> Result<()> {
        self.file.write_all(bytes)?;
        self.checksum.update(bytes);
        self.payload.info.length += bytes.len() as u64;
        let commits = self.payload.folder.commits.load(Ordering::Relaxed);
        let gives_way = gives_way && commits != self.commits;
        if self.payload.info.length - self.synced >= if gives_way { SYNC_SOONER_BYTES } else { SYNC_EVERY_BYTES } {
            let began = Instant::now();
            self.file.sync_data()?;
            if gives_way {
                std::thread::sleep(began.elapsed().min(LONGEST_COUNTED_SYNC) * PAUSE_PER_SYNC);
            }
            (self.synced, self.commits) = (self.payload.info.length, commits);
            self.payload.folder.check_room_for_records()?;
        }
        Ok(())
    }
}
