//! The folder or the bucket that the server and the executors share, for threads that may block.

use std::{
    fs::File,
    io,
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use object_store::{
    ObjectStore, ObjectStoreExt, aws::AmazonS3Builder, buffered::BufWriter, local::LocalFileSystem,
    path::Path as Location, prefix::PrefixStore,
};
use tokio::io::AsyncWriteExt;

use crate::run::{Error, Result, context::Waiter};

#[derive(Clone)]
pub struct Storage {
    pub store: Arc<dyn ObjectStore>,
    /// If it is a folder.
    root: Option<PathBuf>,
    waiter: Waiter,
}

impl Storage {
    /// A folder's `name` may be relative to `base`. S3 takes its keys and its address from the `AWS_` variables.
    pub fn open(name: &str, base: &Path, waiter: Waiter) -> Result<Self> {
        if let Some(place) = name.strip_prefix("s3://") {
            let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
            let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).build().map_err(failed)?;
            return Ok(Self { store: Arc::new(PrefixStore::new(bucket, prefix)), root: None, waiter });
        }
        let root = base.join(name).canonicalize().map_err(|error| failed(format!("the folder `{name}`: {error}")))?;
        Ok(Self { store: Arc::new(LocalFileSystem::new_with_prefix(&root).map_err(failed)?), root: Some(root), waiter })
    }

    /// The same, for work that stops at another signal.
    pub fn with_waiter(&self, waiter: Waiter) -> Self {
        Self { waiter, ..self.clone() }
    }

    fn wait<T>(&self, work: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.waiter.wait(work)?.map_err(failed)
    }

    /// Once begun it is not given up, since the file could then appear after its folder has been deleted.
    pub fn put(&self, path: &str, bytes: Vec<u8>) -> Result<()> {
        self.waiter.wait(async {})?;
        self.waiter.runtime.block_on(self.store.put(&path.into(), bytes.into())).map(drop).map_err(failed)
    }

    pub fn lacks(&self, path: &str) -> bool {
        matches!(self.waiter.wait(self.store.head(&path.into())), Ok(Err(object_store::Error::NotFound { .. })))
    }

    pub fn get(&self, path: &str) -> Result<Bytes> {
        self.wait(async { self.store.get(&path.into()).await?.bytes().await })
    }

    /// The name and the content of each file in `folder`.
    pub fn get_folder(&self, folder: &str) -> Result<Vec<(String, Bytes)>> {
        const AT_ONCE: usize = 16;
        let files = self.store.list(Some(&folder.into())).map_ok(async |file| {
            let bytes = self.store.get(&file.location).await?.bytes().await?;
            Ok((file.location.filename().unwrap_or_default().to_owned(), bytes))
        });
        self.wait(files.try_buffer_unordered(AT_ONCE).try_collect())
    }

    /// Where `file` is in the storage. Unless it is there already, it is copied to `path`.
    pub fn share(&self, file: &Path, path: &str) -> Result<String> {
        let file = file.canonicalize()?;
        if let Some(inside) = self.root.as_ref().and_then(|root| file.strip_prefix(root).ok()?.to_str())
            && Location::parse(inside).is_ok()
        {
            return Ok(inside.to_owned());
        }
        let copy = async {
            let mut writer = BufWriter::new(self.store.clone(), path.into());
            tokio::io::copy_buf(
                &mut tokio::io::BufReader::with_capacity(1 << 20, tokio::fs::File::open(file).await?),
                &mut writer,
            )
            .await?;
            writer.shutdown().await
        };
        self.waiter.wait(copy)?.map_err(failed).map(|()| path.to_owned())
    }

    /// A file that has the `parts` of the one at `path`, and holes between them.
    pub fn get_parts(&self, path: &str, parts: &[Range<u64>], scratch: &Path) -> Result<File> {
        const AT_ONCE: u64 = 16 << 20;
        let (file, path) = (tempfile::tempfile_in(scratch)?, Location::parse(path).map_err(failed)?);
        for part in parts {
            for start in part.clone().step_by(AT_ONCE as usize) {
                file.write_all_at(
                    &self.wait(self.store.get_range(&path, start..part.end.min(start + AT_ONCE)))?,
                    start,
                )?;
            }
        }
        Ok(file)
    }

    pub fn delete_folder(&self, folder: &str) -> Result<()> {
        let Some(root) = &self.root else {
            let files = self.store.list(Some(&folder.into())).map_ok(|file| file.location).boxed();
            return self.wait(self.store.delete_stream(files).try_for_each(async |_| Ok(())));
        };
        // A listing would miss the drafts of an executor that was killed.
        match std::fs::remove_dir_all(root.join(Location::from(folder).as_ref())) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failed(error)),
            _ => Ok(()),
        }
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    format!("the cluster's storage: {error}").into()
}
