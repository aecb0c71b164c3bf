//! An output as a file. It is written in full before any of it is sent, so that a failure comes first.

use std::{
    fs::File,
    io::{self, Seek},
    sync::Arc,
};

use lenswork_engine::ordered;
use lenswork_store::frames::Frame;
use lenswork_tables::{
    ipc,
    write::{self, Format},
};

use crate::{Error, Jobs, Output, Reason, Result};

pub enum Form {
    /// With `raw`, as for [`write::open`].
    File(Format, bool),
    /// With its separator.
    Text(String),
}

impl Jobs {
    /// A file without a name, at its start, and its length.
    pub async fn export(self: &Arc<Self>, output: Output, format: Format, raw: bool) -> Result<(File, u64)> {
        self.export_within(output, Form::File(format, raw), u64::MAX).await
    }

    /// It stops once the file is longer than `room`.
    pub(crate) async fn export_within(self: &Arc<Self>, output: Output, form: Form, room: u64) -> Result<(File, u64)> {
        let jobs = self.clone();
        self.offload(output.priority, move || jobs.write_out(output, form, room)).await
    }

    fn write_out(&self, output: Output, form: Form, room: u64) -> Result<(File, u64)> {
        let store = &self.ledger.store;
        let mut file = tempfile::tempfile_in(store.scratch_folder()).map_err(unwritable)?;
        let mut frames = output.frames.peekable();
        let decode = |frame: &Frame| ipc::decode(frame.body.clone()).map_err(Error::damaged_output);
        let first = frames.peek().ok_or_else(|| Error::damaged_output("it has no frames"))?;
        let first = decode(first.as_ref().map_err(Clone::clone)?)?;
        let destination = Box::new(file.try_clone().map_err(unwritable)?);
        let (encoder, mut writer) = match form {
            Form::File(format, raw) => write::open(format, raw, first.schema_ref(), destination)?,
            Form::Text(separator) => write::open_text(&separator, first.schema_ref(), destination),
        };
        let frames = frames.take_while(|_| !(&file).stream_position().is_ok_and(|length| length > room));
        ordered::for_each(
            self.lanes.of(output.priority).threads,
            frames.map(|frame| Ok(store.check_room().and(frame)?)),
            |frame| Ok(encoder(&decode(&frame)?)?),
            |piece| Ok(writer.write(piece)?),
            |_: &Error| {},
        )?;
        writer.finish()?;
        let length = file.stream_position().map_err(unwritable)?;
        file.rewind().map_err(unwritable)?;
        Ok((file, length))
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::new(Reason::Unavailable, format!("the server cannot write to its data folder: {error}"))
}
