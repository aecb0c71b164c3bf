//! A data folder as one file: a tar archive in zstd, whose checksum covers all of it.
//!
//! `format` comes first. `records/N` are lists of keys and values, of which a later one overrules an earlier one. So a
//! backup does not depend on sled's files.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use crate::{
    Changes, Error, Result,
    copy::Copy,
    database::{Database, file_of_key},
    folder::{self, AUDIT, FORMAT, Folder, PAYLOADS, SLED, sync_folder},
    tree::{Entry, Tree},
};

const RECORDS: &str = "records";
const DRAFT: &str = "restoring";

pub fn write(database: &Database, out: impl Write) -> Result<()> {
    let mut encoder = zstd::Encoder::new(out, 1)?;
    encoder.include_checksum(true)?;
    let mut archive = tar::Builder::new(encoder);
    let format = format!("{FORMAT}\n");
    append(&mut archive, "format", format.len() as u64, format.as_bytes())?;

    let (copy, mut files, mut pages) = (Copy::begin(database), BTreeSet::new(), 0);
    let mut take = |entries: Vec<Entry>| {
        for (file, value) in entries.iter().filter_map(|(key, value)| Some((file_of_key(key)?, value))) {
            _ = if value.is_some() { files.insert(file) } else { files.remove(&file) };
        }
        let page = postcard::to_stdvec(&entries).map_err(io::Error::other)?;
        pages += 1;
        Ok(append(&mut archive, &format!("{RECORDS}/{pages}"), page.len() as u64, &page[..])?)
    };
    copy.read_all(&mut take)?;
    let (last, _) = copy.catch_up(&mut take)?;
    take(last)?;

    let payloads = files.into_iter().map(|file| format!("{PAYLOADS}/{file}"));
    let audit = fs::read_dir(database.folder.path(AUDIT))?.flatten();
    for name in payloads.chain(audit.map(|day| format!("{AUDIT}/{}", day.file_name().display()))) {
        match File::open(database.folder.path(&name)) {
            Ok(file) => append(&mut archive, &name, file.metadata()?.len(), file)?,
            // One job's loss must not cost all the others their backup.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                tracing::warn!(name, "a file to back up is missing")
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(archive.into_inner()?.finish()?.flush()?)
}

fn append(archive: &mut tar::Builder<impl Write>, name: &str, length: u64, content: impl Read) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(length);
    header.set_mode(0o600);
    archive.append_data(&mut header, name, content.take(length))
}

/// Makes the data folder `path` from a backup, and commits `changes` to it. It becomes one only if all of that succeeds.
pub fn restore(backup: impl Read, path: &Path, changes: &Changes) -> Result<()> {
    let _lock = folder::claim_unused(path)?;
    let draft = path.join(DRAFT);
    folder::remove_if_present(fs::remove_dir_all(&draft))?;
    let restored = unpack(backup, &draft, changes).and_then(|()| {
        // The format is what makes it a data folder.
        for name in [SLED, PAYLOADS, AUDIT, "format"] {
            sync_folder(path)?;
            fs::rename(draft.join(name), path.join(name))?;
        }
        Ok(sync_folder(path)?)
    });
    let removed = fs::remove_dir_all(&draft);
    restored.and(removed.map_err(Error::from))
}

fn unpack(backup: impl Read, path: &Path, changes: &Changes) -> Result<()> {
    let damaged = |cause: &dyn std::fmt::Display| Error::BadBackup(cause.to_string());
    let (folder, mut has_format) = (Folder::open(path, 0)?, false);
    let (tree, mut archive) = (Tree::open(&folder.path(SLED))?, tar::Archive::new(zstd::Decoder::new(backup)?));
    for entry in archive.entries()? {
        let mut entry = entry.map_err(|error| damaged(&error))?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let mut content = || {
            let mut content = Vec::new();
            entry.read_to_end(&mut content).map(|_| content).map_err(|error| damaged(&error))
        };
        match name.split_once('/') {
            None if name == "format" => {
                match String::from_utf8_lossy(&content()?).trim().parse().map_err(|error| damaged(&error))? {
                    FORMAT => has_format = true,
                    found => return Err(Error::NewerFormat { what: "the backup".to_owned(), found }),
                }
            }
            Some((RECORDS, _)) if has_format => {
                tree.take_in(postcard::from_bytes(&content()?).map_err(|error| damaged(&error))?)?
            }
            Some((PAYLOADS | AUDIT, file)) if has_format && !file.contains('/') => {
                let mut file = File::create_new(folder.path(&name))?;
                // Only the system's errors have numbers.
                let blame =
                    |error: io::Error| if error.raw_os_error().is_some() { error.into() } else { damaged(&error) };
                io::copy(&mut entry, &mut file).map_err(blame)?;
                file.sync_all()?;
            }
            _ => return Err(damaged(&format!("it holds `{name}`"))),
        }
    }
    // The checksum is at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(|error| damaged(&error))?;
    if !has_format {
        return Err(damaged(&"it is empty"));
    }
    tree.sync()?;
    drop(tree);
    [PAYLOADS, AUDIT].iter().try_for_each(|inner| sync_folder(&folder.path(inner)))?;
    Database::open(folder.into())?.commit([changes].into_iter())
}
