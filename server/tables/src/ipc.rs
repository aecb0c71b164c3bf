//! Frames: batches as small, whole Arrow IPC streams.
//!
//! Results are stored and sent in this one form, so a caller who wants Arrow gets the stored bytes untouched.

use std::sync::Arc;

use arrow::{
    array::{Array, ArrayRef, AsArray, RecordBatch, UInt32Array},
    buffer::Buffer,
    compute::{concat_batches, take},
    datatypes::{DataType, Field, SchemaRef},
    ipc::{
        Block, MetadataVersion,
        convert::fb_to_schema,
        reader::FileDecoder,
        root_as_message_with_opts,
        writer::{IpcWriteOptions, StreamWriter},
    },
};
use bytes::Bytes;
use flatbuffers::VerifierOptions;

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

/// A message of an IPC stream.
pub(crate) struct Message<'a> {
    pub head: arrow::ipc::Message<'a>,
    /// Where it starts, where its body does, and where it ends.
    bounds: [usize; 3],
}

/// The messages of `stream`, whose heads and lengths are checked.
pub(crate) fn messages(stream: &[u8]) -> impl Iterator<Item = Result<Message<'_>, &'static str>> {
    const CONTINUATION: [u8; 4] = [0xFF; 4];
    const CUT_SHORT: &str = "it ends before a length that it gives";
    // A message's parts may point to the same bytes many times.
    let options = VerifierOptions { max_apparent_size: 16 * stream.len(), ..VerifierOptions::default() };
    let mut rest = stream;
    let mut next = move || {
        let (from_start, at) = (std::mem::take(&mut rest), |rest: &[u8]| stream.len() - rest.len());
        if from_start.is_empty() {
            return Ok(None);
        }
        let (length, after) =
            from_start.strip_prefix(&CONTINUATION).unwrap_or(from_start).split_first_chunk().ok_or(CUT_SHORT)?;
        let (head, body) = after.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(CUT_SHORT)?;
        if head.is_empty() {
            return if body.is_empty() { Ok(None) } else { Err("it goes on after its end") };
        }
        let head = root_as_message_with_opts(&options, head).map_err(|_| "a message is damaged")?;
        rest = body.get(head.bodyLength() as usize..).ok_or(CUT_SHORT)?;
        Ok(Some(Message { head, bounds: [at(from_start), at(body), at(rest)] }))
    };
    std::iter::from_fn(move || next().transpose())
}

/// Decodes a whole IPC stream into one batch. A caller's goes through [`crate::read::arrow_stream`].
pub fn decode(stream: Bytes) -> Result<RecordBatch> {
    decode_some(stream, |_| true)
}

/// The same, with only the columns whose positions `is_wanted` takes.
pub fn decode_some(stream: Bytes, is_wanted: impl Fn(usize) -> bool) -> Result<RecordBatch> {
    contain_panic("Arrow stream", || {
        let invalid = |cause: &str| Error::Invalid(cause.to_owned());
        let (buffer, mut messages) = (Buffer::from(stream.clone()), messages(&stream).map(|it| it.map_err(invalid)));
        let first = messages.next().transpose()?.and_then(|it| Some((it.head.header_as_schema()?, it.head.version())));
        let (schema, version) = first.ok_or_else(|| invalid("the Arrow stream has no schema"))?;
        let schema = Arc::new(fb_to_schema(schema));
        let wanted: Vec<usize> = (0..schema.fields().len()).filter(|at| is_wanted(*at)).collect();
        let is_flat = schema
            .fields()
            .iter()
            .map(|it| it.data_type())
            .all(|it| it.is_primitive() || matches!(it, DataType::Utf8 | DataType::Boolean | DataType::Null));
        // SAFETY: such columns are put together without being read, and `validate` sees each before anything else does.
        // That rests on how Arrow 59 builds them, so look again at each upgrade.
        #[allow(unsafe_code)]
        let mut decoder = unsafe { FileDecoder::new(schema.clone(), version).with_skip_validation(is_flat) };

        let mut batches = Vec::with_capacity(1);
        for message in messages {
            let Message { head, bounds: [start, body, end] } = message?;
            let block = Block::new(0, (body - start) as i32, (end - body) as i64);
            let bytes = buffer.slice_with_length(start, end - start);
            if head.header_as_dictionary_batch().is_some() {
                decoder.read_dictionary(&block, &bytes)?;
            } else if let Some(batch) = decoder.read_record_batch(&block, &bytes)? {
                let batch = batches.push_mut(batch.project(&wanted)?);
                let mut unchecked = batch.columns().iter().zip(batch.schema_ref().fields()).filter(|_| is_flat);
                unchecked.try_for_each(|(column, field)| validate(column, field, batch.num_rows()))?;
            }
        }
        match batches.len() {
            1 => Ok(batches.remove(0)),
            _ => Ok(concat_batches(&schema.project(&wanted)?.into(), &batches)?),
        }
    })
}

/// Arrow's own check takes ten times as long over text outside ASCII.
fn validate(column: &ArrayRef, field: &Field, rows: usize) -> Result<()> {
    let (data, damaged) = (column.to_data(), || Error::Invalid("the Arrow stream is damaged".to_owned()));
    if data.len() != rows || !field.is_nullable() && data.null_count() > 0 {
        return Err(damaged());
    }
    let Some(texts) = column.as_string_opt::<i32>() else { return Ok(data.validate_full()?) };
    data.validate().and_then(|()| data.validate_nulls())?;
    // A writer may pad a slice with the bytes of the next rows, and so end inside a character.
    let offsets = texts.value_offsets();
    let (start, end) = (offsets[0] as usize, offsets[rows] as usize);
    let used = simdutf8::basic::from_utf8(&texts.value_data()[start..end]).map_err(|_| damaged())?;
    let is_sound = offsets.is_sorted() && offsets.iter().all(|&offset| used.is_char_boundary(offset as usize - start));
    if is_sound { Ok(()) } else { Err(damaged()) }
}

#[cfg(test)]
mod tests {
    use arrow::array::{Int64Array, StringArray};

    use super::*;

    #[test]
    fn no_changed_byte_gives_a_column_that_is_not_sound() {
        let texts = Arc::new(StringArray::from(vec![Some("größer"), None, Some("六角"), Some("")])) as ArrayRef;
        let numbers = Arc::new(Int64Array::from(vec![Some(1), None, Some(3), Some(4)])) as ArrayRef;
        let batch = RecordBatch::try_from_iter([("text", texts), ("n", numbers)]).unwrap();
        let stream = encode_whole(&batch).unwrap();
        assert_eq!(decode(stream.clone()).unwrap(), batch);
        assert_eq!(decode_some(stream.clone(), |at| at == 1).unwrap(), batch.project(&[1]).unwrap());
        for (at, change) in (0..stream.len()).flat_map(|at| [(at, 1), (at, 0x40)]) {
            let mut changed = stream.to_vec();
            changed[at] ^= change;
            let columns = decode(changed.into()).into_iter().flat_map(|batch| batch.columns().to_vec());
            columns.for_each(|column| column.to_data().validate_full().unwrap());
        }
    }
}
