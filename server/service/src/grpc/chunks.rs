//! Cuts an output into chunks that a stock client takes.

use arrow::array::{Array, RecordBatch, StringViewArray};
use lenswork_api as api;
use lenswork_jobs::{Error, Jobs, Output, Result};
use lenswork_tables::{
    ipc::{self, FRAME_BYTES},
    text::columns_as_text,
    types::type_name,
};

/// A record's and a field's tag and length, at most.
const OVERHEAD_BYTES: usize = 5;

pub fn fields(schema: &arrow::datatypes::Schema) -> Vec<api::Field> {
    schema.fields().iter().map(|it| api::Field { name: it.name().clone(), r#type: type_name(it.data_type()) }).collect()
}

pub struct Chunks {
    pub output: Output,
    as_arrow: bool,
    /// The next row to send.
    pub offset: u64,
    rows_left: usize,
    has_sent_schema: bool,
    /// The rows of the current frame as text, and the first that is not sent yet.
    texts: (Vec<StringViewArray>, usize),
}

impl Chunks {
    /// With `limit`, there is one chunk of at most that many records.
    pub fn new(output: Output, offset: u64, as_arrow: bool, limit: Option<usize>) -> Self {
        Self {
            output,
            as_arrow,
            offset,
            rows_left: limit.unwrap_or(usize::MAX),
            has_sent_schema: false,
            texts: (Vec::new(), 0),
        }
    }

    pub fn is_done(&self) -> bool {
        self.has_sent_schema && self.offset >= self.output.rows
    }

    /// The next chunk. A large output is read on its job's own threads.
    pub async fn next(mut self, jobs: &Jobs) -> Result<(Self, api::ResultChunk)> {
        let (is_in_memory, priority) = (self.output.is_in_memory, self.output.priority);
        let read = move || self.read().map(|chunk| (self, chunk));
        if is_in_memory { read() } else { jobs.offload(priority, read).await }
    }

    fn read(&mut self) -> Result<api::ResultChunk> {
        let mut chunk = api::ResultChunk { offset: self.offset as i64, ..Default::default() };
        if self.as_arrow {
            self.fill_arrow(&mut chunk)?
        } else {
            self.fill_records(&mut chunk)?
        }
        Ok(chunk)
    }

    fn next_frame(&mut self) -> Result<lenswork_jobs::Frame> {
        Ok(self.output.frames.next().ok_or_else(|| Error::damaged_output("it is shorter than its record says"))??)
    }

    /// The rows of `frame` from the offset on. The first chunk gets their schema.
    fn decode(&mut self, frame: lenswork_jobs::Frame, chunk: &mut api::ResultChunk) -> Result<RecordBatch> {
        let batch = ipc::decode(frame.body).map_err(Error::damaged_output)?;
        if !std::mem::replace(&mut self.has_sent_schema, true) {
            chunk.schema = fields(batch.schema_ref());
        }
        let skipped = ((self.offset - frame.first_row) as usize).min(batch.num_rows());
        Ok(if skipped == 0 { batch } else { batch.slice(skipped, batch.num_rows() - skipped) })
    }

    fn fill_arrow(&mut self, chunk: &mut api::ResultChunk) -> Result<()> {
        let frame = self.next_frame()?;
        let (end, is_whole) = (frame.first_row + frame.rows, frame.first_row == self.offset);
        chunk.arrow = frame.body.clone();
        if !self.has_sent_schema {
            let rest = self.decode(frame, chunk)?;
            if !is_whole {
                chunk.arrow = ipc::encode_whole(&rest).map_err(Error::damaged_output)?;
            }
        }
        self.offset = end;
        Ok(())
    }

    fn fill_records(&mut self, chunk: &mut api::ResultChunk) -> Result<()> {
        let mut bytes = 0;
        while !self.is_done() && self.rows_left > 0 {
            let (columns, row) = &mut self.texts;
            if columns.first().is_none_or(|column| *row == column.len()) {
                let frame = self.next_frame()?;
                self.texts = (columns_as_text(self.decode(frame, chunk)?.columns()).map_err(Error::damaged_output)?, 0);
                continue;
            }
            let cells = || columns.iter().map(|column| column.is_valid(*row).then(|| column.value(*row)));
            bytes += OVERHEAD_BYTES + cells().map(|cell| OVERHEAD_BYTES + cell.map_or(0, str::len)).sum::<usize>();
            if bytes > FRAME_BYTES && !chunk.records.is_empty() {
                break;
            }
            chunk.records.push(api::Record {
                fields: cells().map(|cell| cell.unwrap_or_default().to_owned()).collect(),
                nulls: cells().zip(0..).filter(|(cell, _)| cell.is_none()).map(|(_, position)| position).collect(),
            });
            (*row, self.offset, self.rows_left) = (*row + 1, self.offset + 1, self.rows_left - 1);
        }
        Ok(())
    }
}
