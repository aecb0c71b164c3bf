//! Parquet files.

use std::{io, sync::Arc};

use arrow::datatypes::SchemaRef;
use parquet::{arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties};

use super::{Destination, Encoder, Piece, Writer};
use crate::{Result, types};

/// A row group is in memory until it is whole.
const ROW_GROUP_BYTES: usize = 32 << 20;
/// Pages so stay in the cache, and a column of distinct values soon gives up its dictionary.
const PAGE_BYTES: usize = 128 << 10;

/// A writer of batches that have `schema`.
pub fn start<W: io::Write + Send>(schema: &SchemaRef, destination: W) -> Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let properties = properties.set_data_page_size_limit(PAGE_BYTES).set_dictionary_page_size_limit(PAGE_BYTES).build();
    Ok(ArrowWriter::try_new(destination, schema.clone(), Some(properties)).map_err(io::Error::other)?)
}

pub(super) fn open(schema: &SchemaRef, destination: Destination) -> Result<(Encoder, Box<dyn Writer>)> {
    let schema = types::portable_schema(schema);
    let writer = start(&schema, destination)?;
    let encoder: Encoder =
        Arc::new(move |batch| types::conform(batch.columns(), batch.num_rows(), &schema).map(Piece::Batch));
    Ok((encoder, Box::new(ParquetWriter(writer))))
}

struct ParquetWriter(ArrowWriter<Destination>);

impl Writer for ParquetWriter {
    fn write(&mut self, piece: Piece) -> Result<()> {
        let Piece::Batch(batch) = piece else { unreachable!("this writer's encoder gives batches") };
        self.0.write(&batch).map_err(io::Error::other)?;
        if self.0.memory_size() > ROW_GROUP_BYTES {
            self.0.flush().map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.0.into_inner().map_err(io::Error::other)?.flush()?)
    }
}
