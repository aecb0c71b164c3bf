//! Where results are written. A file gets its name only when it is whole, so a failure leaves none behind.

use std::{
    fs::{File, Permissions},
    io::{self, Write},
    os::{fd::AsFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use arrow::datatypes::SchemaRef;
use clap::Args;
use lenswork_tables::write::{self, Encoder, Format, Writer};
use tempfile::TempPath;

/// In a file's name, stands for the name of each output.
const EACH_STEP: &str = "{step}";

#[derive(Args)]
pub struct OutputArguments {
    /// The output to write, if the DSA has several
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// Write to this file, not to standard output. With {step} in its name, write every output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// tsv, csv, jsonl, xlsx or parquet [default: by the file's extension, or tsv]
    #[arg(long)]
    format: Option<Format>,
    /// In csv, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    raw: bool,
}

impl OutputArguments {
    pub fn wants_every_output(&self) -> bool {
        self.step.is_none() && self.output.as_ref().is_some_and(|path| path.to_string_lossy().contains(EACH_STEP))
    }

    pub fn prints(&self) -> bool {
        self.output.is_none()
    }

    pub fn destination(&self, step: &str) -> anyhow::Result<Destination> {
        let path = self.output.as_ref().filter(|path| *path != Path::new("-"));
        let Some(path) =
            path.map(|path| path.to_str().map_or(path.clone(), |path| path.replace(EACH_STEP, step).into()))
        else {
            // Not `Stdout` itself, which would search every batch for its last line break.
            let file = io::stdout().as_fd().try_clone_to_owned()?.into();
            return Ok(Destination { file, format: self.format.unwrap_or(Format::Tsv), raw: self.raw, rename: None });
        };
        let format = self
            .format
            .map_or_else(|| Format::of_path(&path), Ok)
            .map_err(|cause| anyhow!("{}: {cause}; or give --format", path.display()))?;
        let (file, rename) = create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Destination { file, format, raw: self.raw, rename })
    }
}

/// A draft of the file at `path`, and how to give it that name.
pub fn create(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let existing = path.metadata().ok();
    let names_open_file = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    if names_open_file || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    // A link keeps pointing at the file, and a file that was private stays so.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |existing| existing.permissions());
    let folder = path.parent().unwrap_or(&path);
    // Asked first, since the error of making the draft would name the draft.
    folder.metadata()?;
    let draft = tempfile::Builder::new().prefix(".lenswork-").permissions(permissions).tempfile_in(folder);
    let (file, draft) = draft.map_err(|error| io::Error::from(error.kind()))?.into_parts();
    Ok((file, Some((draft, path))))
}

/// Gives a draft its name, so that both survive a power cut.
pub fn finish_durably(file: &File, rename: Option<(TempPath, PathBuf)>) -> io::Result<()> {
    let Some((draft, path)) = rename else { return Ok(()) };
    file.sync_all()?;
    draft.persist(&path)?;
    path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

pub struct Destination {
    file: File,
    format: Format,
    raw: bool,
    rename: Option<(TempPath, PathBuf)>,
}

impl Destination {
    pub fn open(&self, schema: &SchemaRef) -> lenswork_tables::Result<(Encoder, Box<dyn Writer>)> {
        write::open(self.format, self.raw, schema, Box::new(self.file.try_clone()?))
    }

    /// For when everything has succeeded.
    pub fn publish(self) -> anyhow::Result<()> {
        let Some((draft, path)) = self.rename else { return Ok(()) };
        draft.persist(&path).map_err(io::Error::from).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// As when the output goes through `head`, which is not worth a message.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .root_cause()
        .to_string()
        .ends_with(&io::Error::from_raw_os_error(rustix::io::Errno::PIPE.raw_os_error()).to_string())
}

/// Makes its folder too. A server that watches it never reads half of it.
pub fn write_model(path: &Path, text: &str) -> anyhow::Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let (mut file, rename) = create(path)?;
        file.write_all(text.as_bytes())?;
        finish_durably(&file, rename)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
