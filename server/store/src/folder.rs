//! The data folder: its lock, its format number and the room on its disk.

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{Error, Result};

pub const FORMAT: u32 = 1;
/// Room that is held back, to be freed when the disk is full: sled needs some to open.
const BALLAST_BYTES: usize = 16 << 20;
const ROOM_TO_OPEN: u64 = 8 << 20;
pub const SLED: &str = "sled";
pub const PAYLOADS: &str = "payloads";
/// The subfolders of the data folder for the audit log, and for temporary files. The latter is emptied at each start.
pub const AUDIT: &str = "audit";
pub const SCRATCH: &str = "scratch";
const SUBFOLDERS: [&str; 4] = [SLED, PAYLOADS, AUDIT, SCRATCH];
const OTHER_NAMES: [&str; 4] = ["format", "lock", "ballast", "lost+found"];

pub struct Folder {
    path: PathBuf,
    min_free_bytes: u64,
    /// The free bytes and when they were read. Reading them for each job would show in a small job's time.
    free: Mutex<Option<(Instant, u64)>>,
    next_file: AtomicU64,
    pub commits: AtomicU64,
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path, min_free_bytes: u64) -> Result<Self> {
        make_private(path)?;
        let path = path.canonicalize()?;
        let is_new = !check_format(&path)?;
        let folder = Self {
            _lock: lock(&path)?,
            path,
            min_free_bytes,
            free: Mutex::default(),
            next_file: AtomicU64::new(1),
            commits: AtomicU64::new(0),
        };
        // A folder that holds other things too, such as /tmp, is not ours to close. The data is in subfolders.
        let is_ours =
            |entry: fs::DirEntry| SUBFOLDERS.iter().chain(&OTHER_NAMES).any(|name| entry.file_name() == *name);
        if fs::read_dir(&folder.path)?.flatten().all(is_ours) {
            fs::set_permissions(&folder.path, Permissions::from_mode(0o700))?;
        }
        if is_new {
            let draft = folder.path.join("format.new");
            write_synced(&draft, format!("{FORMAT}\n").as_bytes())?;
            fs::rename(draft, folder.path.join("format"))?;
            sync_folder(&folder.path)?;
        }
        remove_if_present(fs::remove_dir_all(folder.scratch()))?;
        SUBFOLDERS.iter().try_for_each(|inner| make_private(&folder.path(inner)))?;
        sync_folder(&folder.path)?;
        // The parent may be closed to us, but then we did not make the folder in it either.
        let _ = folder.path.parent().map(sync_folder);
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn scratch(&self) -> PathBuf {
        self.path(SCRATCH)
    }

    pub fn payload_path(&self, file: u64) -> PathBuf {
        self.path(PAYLOADS).join(file.to_string())
    }

    /// A file that stays is swept up at the next start.
    pub fn delete_payloads(&self, files: impl IntoIterator<Item = u64>) {
        const LARGE_BYTES: u64 = 32 << 20;
        for path in files.into_iter().map(|file| self.payload_path(file)) {
            // Freeing its blocks takes long, and happens when it is closed. Commits must not wait for that.
            let large = File::open(&path).ok().filter(|file| file.metadata().is_ok_and(|it| it.len() > LARGE_BYTES));
            let _ = fs::remove_file(path);
            let _ = large.map(|file| std::thread::Builder::new().name("delete".to_owned()).spawn(|| drop(file)));
        }
    }

    pub fn new_file_number(&self) -> u64 {
        self.next_file.fetch_add(1, Ordering::Relaxed)
    }

    /// Deletes the payload files that no record names, which a crash leaves behind.
    pub fn sweep_payloads(&self, is_named: impl Fn(u64) -> Result<bool>) -> Result<()> {
        for entry in fs::read_dir(self.path(PAYLOADS))? {
            let Some(file) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
            self.next_file.fetch_max(file + 1, Ordering::Relaxed);
            if !is_named(file)? {
                fs::remove_file(self.payload_path(file))?;
            }
        }
        Ok(())
    }

    fn recent_free_bytes(&self) -> io::Result<u64> {
        let mut cached = self.free.lock();
        Ok(match *cached {
            Some((read_at, free)) if read_at.elapsed() < Duration::from_millis(20) => free,
            _ => cached.insert((Instant::now(), self.free_bytes()?)).1,
        })
    }

    pub fn check_room(&self) -> Result<()> {
        require(self.recent_free_bytes()?, self.min_free_bytes)
    }

    /// The ballast's room does not count, since it is only lent.
    pub fn is_full(&self) -> bool {
        let least = (self.min_free_bytes / 4).max(BALLAST_BYTES as u64 + ROOM_TO_OPEN);
        self.recent_free_bytes().is_ok_and(|free| free < least)
    }

    /// Stops a growing payload before it takes the room that the records of accepted jobs need.
    pub fn check_room_for_records(&self) -> Result<()> {
        require(self.free_bytes()?, self.min_free_bytes / 4)
    }

    /// Clears what would keep sled from opening.
    pub fn prepare_for_sled(&self) -> Result<()> {
        // A kill or a full disk during an open leaves this file, and sled then takes the store for corrupt.
        for entry in fs::read_dir(self.path(SLED))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(path)?;
            }
        }
        if self.free_bytes()? < ROOM_TO_OPEN {
            self.free_ballast()?;
        }
        require(self.free_bytes()?, ROOM_TO_OPEN)
    }

    pub fn free_ballast(&self) -> io::Result<()> {
        remove_if_present(fs::remove_file(self.path.join("ballast")))
    }

    /// Lays the ballast, if it is missing and there is room.
    pub fn restore_ballast(&self) -> io::Result<()> {
        let ballast = self.path.join("ballast");
        let is_whole = ballast.metadata().is_ok_and(|ballast| ballast.len() == BALLAST_BYTES as u64);
        if is_whole || self.free_bytes()? < 3 * BALLAST_BYTES as u64 {
            return Ok(());
        }
        write_synced(&ballast, &vec![0xB1; BALLAST_BYTES])
    }

    pub fn free_bytes(&self) -> io::Result<u64> {
        let disk = rustix::fs::statvfs(&self.path)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

fn require(free: u64, needed: u64) -> Result<()> {
    if free < needed { Err(Error::LowDisk { free_mb: free >> 20, needed_mb: needed >> 20 }) } else { Ok(()) }
}

/// Whether the folder has been a data folder before.
fn check_format(path: &Path) -> Result<bool> {
    match fs::read_to_string(path.join("format")) {
        Ok(text) => match text.trim().parse() {
            Ok(FORMAT) => Ok(true),
            Ok(found) if found > FORMAT => {
                Err(Error::NewerFormat { what: format!("the data folder {}", path.display()), found })
            }
            _ => Err(Error::ForeignFolder(path.to_owned())),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            // The store deletes files in its subfolders, so it must not adopt someone else's.
            let is_taken = |inner: &&str| fs::read_dir(path.join(inner)).is_ok_and(|mut files| files.next().is_some());
            let foreign = SUBFOLDERS.iter().any(is_taken);
            if foreign { Err(Error::ForeignFolder(path.to_owned())) } else { Ok(false) }
        }
        Err(error) => Err(error.into()),
    }
}

/// Locks a folder that is no data folder yet.
pub fn claim_unused(path: &Path) -> Result<File> {
    make_private(path)?;
    let lock = lock(path)?;
    if check_format(path)? { Err(Error::HasData(path.to_owned())) } else { Ok(lock) }
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let mut file = File::options().create(true).truncate(false).write(true).open(&path)?;
    match file.try_lock() {
        Ok(()) => {
            // The name is only a courtesy, and must not keep a full disk from being opened.
            let _ = file.set_len(0).and_then(|()| write!(file, "process {}", std::process::id()));
            Ok(file)
        }
        Err(TryLockError::WouldBlock) => {
            let holder = fs::read_to_string(path).ok().filter(|holder| !holder.is_empty());
            Err(Error::InUse {
                folder: folder.to_owned(),
                holder: holder.unwrap_or_else(|| "another process".to_owned()),
            })
        }
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Makes the names in a folder durable.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn remove_if_present(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
