//! Parquet files. Each row group is encoded on a thread of its own, while the next is being filled.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::Arc,
    thread::{self, JoinHandle},
};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use parquet::{
    arrow::{
        ArrowWriter,
        arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves},
    },
    basic::Compression,
    errors::ParquetError,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
};

use super::{Destination, Encoder, Piece, Writer};
use crate::{Result, types};

/// Before they are encoded. A row group is in memory until it is whole.
const ROW_GROUP_BYTES: usize = 16 << 20;
const MOST_ENCODING: usize = 4;
/// Pages so stay in the cache, and a column of distinct values soon gives up its dictionary.
const PAGE_BYTES: usize = 128 << 10;
/// Room for some ten thousand descriptions, which real tables repeat.
const TEXT_DICTIONARY_BYTES: usize = 1 << 20;

/// A writer of batches that have `schema`.
pub fn start<W: Write + Send>(schema: &SchemaRef, destination: W) -> Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let properties = properties.set_data_page_size_limit(PAGE_BYTES).set_dictionary_page_size_limit(PAGE_BYTES);
    let texts = schema.fields().iter().filter(|field| field.data_type().is_string());
    let properties = texts
        .fold(properties, |properties, field| {
            properties.set_column_dictionary_page_size_limit(field.name().as_str().into(), TEXT_DICTIONARY_BYTES)
        })
        .build();
    Ok(ArrowWriter::try_new(destination, schema.clone(), Some(properties)).map_err(io::Error::other)?)
}

pub(super) fn open(schema: &SchemaRef, destination: Destination) -> Result<(Encoder, Box<dyn Writer>)> {
    let schema = types::portable_schema(schema);
    let (file, factory) = start(&schema, destination)?.into_serialized_writer().map_err(io::Error::other)?;
    let encoder: Encoder =
        Arc::new(move |batch| types::conform(batch.columns(), batch.num_rows(), &schema).map(Piece::Batch));
    let most_encoding = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_ENCODING));
    let (batches, bytes, encoding) = Default::default();
    Ok((encoder, Box::new(ParquetWriter { file, factory, batches, bytes, encoding, most_encoding })))
}

struct ParquetWriter {
    file: SerializedFileWriter<Destination>,
    factory: ArrowRowGroupWriterFactory,
    /// Of the row group that is being filled.
    batches: Vec<RecordBatch>,
    bytes: usize,
    encoding: VecDeque<JoinHandle<Result<Vec<ArrowColumnChunk>, ParquetError>>>,
    most_encoding: usize,
}

impl ParquetWriter {
    /// Begins to encode the row group, and writes earlier ones until only so many are `left`.
    fn close_group(&mut self, left: usize) -> Result<(), ParquetError> {
        if !self.batches.is_empty() {
            let columns =
                self.factory.create_column_writers(self.file.flushed_row_groups().len() + self.encoding.len())?;
            let batches = std::mem::take(&mut self.batches);
            self.encoding
                .push_back(thread::Builder::new().name("parquet".to_owned()).spawn(|| encode(columns, batches))?);
        }
        self.bytes = 0;
        for thread in self.encoding.drain(..self.encoding.len().saturating_sub(left)) {
            let chunks = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let mut group = self.file.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close()?;
        }
        Ok(())
    }
}

fn encode(
    mut columns: Vec<ArrowColumnWriter>,
    batches: Vec<RecordBatch>,
) -> Result<Vec<ArrowColumnChunk>, ParquetError> {
    for batch in batches {
        let mut columns = columns.iter_mut();
        for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            compute_leaves(field, values)?
                .iter()
                .zip(&mut columns)
                .try_for_each(|(leaf, column)| column.write(leaf))?;
        }
    }
    columns.into_iter().map(ArrowColumnWriter::close).collect()
}

impl Writer for ParquetWriter {
    fn write(&mut self, piece: Piece) -> Result<()> {
        let Piece::Batch(batch) = piece else { unreachable!("this writer's encoder gives batches") };
        if batch.num_rows() > 0 {
            for column in batch.columns() {
                self.bytes += size_of::<arrow::array::ArrayData>() + column.to_data().get_slice_memory_size()?;
            }
            self.batches.push(batch);
        }
        if self.bytes >= ROW_GROUP_BYTES {
            self.close_group(self.most_encoding).map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.close_group(0).map_err(io::Error::other)?;
        Ok(self.file.into_inner().map_err(io::Error::other)?.flush()?)
    }
}
