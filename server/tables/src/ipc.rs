//! Frames: batches as small, whole Arrow IPC streams.
//!
//! Results are stored and sent in this one form, so a caller who wants Arrow gets the stored bytes untouched.

use arrow::{
    array::{ArrayRef, RecordBatch, UInt32Array},
    buffer::Buffer,
    compute::{concat_batches, take},
    datatypes::SchemaRef,
    ipc::{
        MetadataVersion,
        reader::StreamDecoder,
        writer::{IpcWriteOptions, StreamWriter},
    },
};
use bytes::Bytes;

use crate::{Error, Result, contain_panic, types};

/// No frame is larger, unless it has a single row.
pub const FRAME_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Frame {
    pub rows: usize,
    pub bytes: Bytes,
}

/// Encodes `columns` in the types of `schema`. No rows give one frame, which carries the schema.
pub fn encode(columns: &[ArrayRef], rows: usize, schema: &SchemaRef) -> Result<Vec<Frame>> {
    let mut frames = Vec::with_capacity(1);
    encode_into(&types::conform(columns, rows, schema)?, &mut frames)?;
    Ok(frames)
}

fn encode_into(batch: &RecordBatch, frames: &mut Vec<Frame>) -> Result<()> {
    let rows = batch.num_rows();
    let mut size = batch.get_array_memory_size();
    if size > FRAME_BYTES {
        size = batch.columns().iter().map(|column| column.to_data().get_slice_memory_size()).sum::<Result<_, _>>()?;
    }
    if size <= FRAME_BYTES || rows <= 1 {
        let bytes = encode_whole(batch)?;
        size = bytes.len();
        if size <= FRAME_BYTES || rows <= 1 {
            frames.push(Frame { rows, bytes });
            return Ok(());
        }
    }
    let part_rows = rows.div_ceil(size / FRAME_BYTES + 1);
    for start in (0..rows).step_by(part_rows) {
        // A copy, since a slice would still count, and sometimes write, the buffers of the whole batch.
        let part = UInt32Array::from_iter_values(start as u32..rows.min(start + part_rows) as u32);
        let columns = batch.columns().iter().map(|column| take(column, &part, None));
        encode_into(&RecordBatch::try_new(batch.schema(), columns.collect::<Result<_, _>>()?)?, frames)?;
    }
    Ok(())
}

/// `batch` as one IPC stream, however large it is.
pub fn encode_whole(batch: &RecordBatch) -> Result<Bytes> {
    const HEADER_ROOM: usize = 1024;
    let buffer = Vec::with_capacity(batch.get_array_memory_size().min(FRAME_BYTES) + HEADER_ROOM);
    let options = IpcWriteOptions::try_new(8, false, MetadataVersion::V5)?;
    let mut writer = StreamWriter::try_new_with_options(buffer, batch.schema_ref(), options)?;
    writer.write(batch)?;
    Ok(writer.into_inner()?.into())
}

/// Decodes a whole IPC stream into one batch. A caller's goes through [`crate::read::arrow_stream`].
pub fn decode(stream: Bytes) -> Result<RecordBatch> {
    contain_panic("Arrow stream", || {
        let mut rest = Buffer::from(stream);
        let mut decoder = StreamDecoder::new();
        let mut batches = Vec::with_capacity(1);
        while !rest.is_empty() {
            batches.extend(decoder.decode(&mut rest)?);
        }
        decoder.finish()?;
        let schema = decoder.schema().ok_or_else(|| Error::Invalid("the Arrow stream has no schema".to_owned()))?;
        match batches.len() {
            1 => Ok(batches.remove(0)),
            _ => Ok(concat_batches(&schema, &batches)?),
        }
    })
}
