//! `lenswork backup` and `lenswork restore`.

use std::{
    fs::{File, Permissions},
    io::{self, IsTerminal, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use indicatif::HumanBytes;
use lenswork_api as api;
use lenswork_jobs::Jobs;

use crate::{
    arguments::open_input,
    connection::{self, DataFolder, Link, ProjectConnection},
    destination,
    progress::ProgressLine,
};

#[derive(Args)]
pub struct Backup {
    /// The file to write, or - for standard output
    file: PathBuf,
    #[command(flatten)]
    connection: ProjectConnection,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `lenswork backup` has written, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    folder: DataFolder,
    /// Let unfinished jobs with side effects go on. Only if no server has run on the old folder since the backup
    #[arg(long)]
    resume: bool,
}

impl Backup {
    pub fn execute(self) -> anyhow::Result<()> {
        if let Some(data) = self.connection.folder()?.map(|(_, data)| data) {
            ensure!(
                data.join("format").exists(),
                "{} is no data folder, so there is nothing to back up",
                data.display()
            );
        }
        let is_piped = self.file == Path::new("-");
        ensure!(!(is_piped && io::stdout().is_terminal()), "a backup is not text; name a file, or use a pipe");
        let path = if is_piped { Path::new("/dev/stdout") } else { &self.file };
        ensure!(!path.is_dir(), "{} is a folder; name a file, such as lenswork.tar.zst", path.display());
        let unwritable = || format!("cannot write {}", path.display());
        let (mut file, rename) = destination::create(path).with_context(unwritable)?;
        // It holds all that the data folder does.
        rename.iter().try_for_each(|_| file.set_permissions(Permissions::from_mode(0o600)))?;
        connection::with_link(self.connection.open(), async |link| {
            tokio::select! {
                received = receive(link, &mut file) => received,
                () = crate::stop_signal()? => Err(anyhow!("the backup was interrupted")),
            }
        })?;
        destination::finish_durably(&file, rename).with_context(unwritable)
    }
}

async fn receive(link: &Link, file: &mut File) -> anyhow::Result<()> {
    let (mut parts, line, mut bytes) =
        (link.admin().backup(api::BackupRequest {}).await?.into_inner(), ProgressLine::new(), 0);
    while let Some(part) = parts.message().await? {
        file.write_all(&part.file).context("cannot write the backup")?;
        bytes += part.file.len() as u64;
        line.show(format!("{} written", HumanBytes(bytes)));
    }
    Ok(())
}

impl Restore {
    pub fn execute(self) -> anyhow::Result<()> {
        let data = self.folder.path()?;
        Jobs::restore(open_input(&self.file)?.into_stream(), &data, self.resume)?;
        println!("{} is restored", data.display());
        Ok(())
    }
}
