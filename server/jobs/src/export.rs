//! An output as a file. It is written in full before any of it is sent, so that a failure comes first.

use std::{
    fs::File,
    io::{self, Seek},
    sync::Arc,
};

use lenswork_tables::{
    ipc,
    write::{self, Format},
};

use crate::{Error, Jobs, Output, Reason, Result};

impl Jobs {
    /// A file without a name, at its start, and its length. `raw` is as for [`write::open`].
    pub async fn export(self: &Arc<Self>, output: Output, format: Format, raw: bool) -> Result<(File, u64)> {
        let jobs = self.clone();
        self.offload(output.priority, move || jobs.write_out(output, format, raw)).await
    }

    fn write_out(&self, output: Output, format: Format, raw: bool) -> Result<(File, u64)> {
        let store = &self.ledger.store;
        let mut file = tempfile::tempfile_in(store.scratch_folder()).map_err(unwritable)?;
        let mut batches = output.frames.map(|frame| ipc::decode(frame?.body).map_err(Error::damaged_output));
        let first = batches.next().ok_or_else(|| Error::damaged_output("it has no frames"))??;
        let destination = Box::new(file.try_clone().map_err(unwritable)?);
        let (encoder, mut writer) = write::open(format, raw, first.schema_ref(), destination)?;
        writer.write(encoder(&first)?)?;
        for batch in batches {
            store.check_room()?;
            writer.write(encoder(&batch?)?)?;
        }
        writer.finish()?;
        let length = file.stream_position().map_err(unwritable)?;
        file.rewind().map_err(unwritable)?;
        Ok((file, length))
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::new(Reason::Unavailable, format!("the server cannot write to its data folder: {error}"))
}
