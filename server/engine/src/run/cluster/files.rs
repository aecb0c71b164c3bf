//! Rows in the storage: Parquet files so small that each is written and read whole.

use std::{fs::File, sync::Arc};

use arrow::{
    array::{ArrayRef, AsArray, UInt64Array},
    compute::concat_batches,
    datatypes::{DataType, Schema, SchemaRef},
    record_batch::RecordBatchReader,
};
use lenswork_tables::{types, write};
use parquet::{
    arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReader},
    column::writer::ColumnCloseResult,
    errors::ParquetError,
    file::metadata::ParquetMetaDataReader,
};
use serde::{Deserialize, Serialize};

use super::Storage;
use crate::run::{Error, Result, Spool, StepContext, spool::Part};

/// Before they are encoded.
const FILE_BYTES: u64 = 8 << 20;
/// No field's name starts with a space.
const ORIGINS: &str = " origin";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowFile {
    pub path: String,
    pub bytes: u64,
    pub raw_bytes: u64,
    pub rows: u64,
    /// If its rows are numbered from here. Otherwise their origins are its last column.
    pub first_origin: Option<u64>,
}

impl RowFile {
    pub fn read(&self, storage: &Storage, schema: &Schema) -> Result<(Vec<ArrayRef>, UInt64Array)> {
        let reader = ParquetRecordBatchReader::try_new(storage.get(&self.path)?, self.rows as usize)?;
        let batch = concat_batches(&reader.schema(), &reader.collect::<Result<Vec<_>, _>>()?)?;
        let (columns, rest) = batch.columns().split_at_checked(schema.fields().len()).ok_or("a file lacks a column")?;
        let origins = match self.first_origin {
            Some(first) => (first..first + self.rows).collect(),
            None => rest.first().ok_or("a file has lost its origins")?.as_primitive().clone(),
        };
        Ok((columns.to_vec(), origins))
    }
}

pub struct FileWriter<'a> {
    storage: &'a Storage,
    folder: &'a str,
    schema: SchemaRef,
    open: Option<ArrowWriter<Vec<u8>>>,
    raw_bytes: u64,
    files: Vec<RowFile>,
}

impl<'a> FileWriter<'a> {
    pub fn new(storage: &'a Storage, folder: &'a str, schema: &Schema) -> Self {
        Self { storage, folder, schema: types::portable_schema(schema), open: None, raw_bytes: 0, files: Vec::new() }
    }

    /// Writes the `parts` of a spool that has `schema`, with their origins.
    pub fn write_all(
        storage: &'a Storage,
        folder: &'a str,
        schema: &SchemaRef,
        parts: &[Part],
    ) -> Result<Vec<RowFile>> {
        let columns = schema.fields().iter().map(|field| (field.name().as_str(), field.data_type().clone()));
        let mut writer = Self::new(storage, folder, &types::schema(columns.chain([(ORIGINS, DataType::UInt64)])));
        for part in parts {
            let rows = part.read_as(schema)?;
            writer.push(&[rows.batch.columns(), &[Arc::new(rows.origins.clone()) as ArrayRef]].concat(), rows.len())?;
        }
        writer.finish()
    }

    pub fn push(&mut self, columns: &[ArrayRef], rows: usize) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        let batch = types::conform(columns, rows, &self.schema)?;
        let writer = match &mut self.open {
            Some(writer) => writer,
            none => none.insert(write::parquet::start(&self.schema, Vec::new())?),
        };
        writer.write(&batch)?;
        for column in batch.columns() {
            self.raw_bytes += column.to_data().get_slice_memory_size()? as u64;
        }
        if self.raw_bytes < FILE_BYTES { Ok(()) } else { self.close() }
    }

    fn close(&mut self) -> Result<()> {
        let Some(mut writer) = self.open.take() else { return Ok(()) };
        let rows = writer.finish()?.file_metadata().num_rows() as u64;
        let (bytes, path) =
            (std::mem::take(writer.inner_mut()), format!("{}/{}.parquet", self.folder, uuid::Uuid::new_v4()));
        let raw_bytes = std::mem::take(&mut self.raw_bytes);
        self.files.push(RowFile { path: path.clone(), bytes: bytes.len() as u64, raw_bytes, rows, first_origin: None });
        self.storage.put(&path, bytes)
    }

    pub fn finish(mut self) -> Result<Vec<RowFile>> {
        self.close().map(|()| self.files)
    }
}

/// Makes one Parquet file of those of `spool` by copying their pages, so that no row is decoded. Returns the rows.
pub fn join_files(spool: &Spool, file: &File, context: StepContext<'_>) -> Result<u64> {
    let (mut writer, _) =
        write::parquet::start(&types::portable_schema(spool.schema()), file)?.into_serialized_writer()?;
    let leaves = writer.schema_descr().num_columns();
    for (storage, part) in spool.remote_files().into_iter().flatten() {
        let bytes = storage.with_waiter(context.waiter()).get(&part.path)?;
        for group in ParquetMetaDataReader::new().parse_and_finish(&bytes)?.row_groups() {
            let mut copy = writer.next_row_group()?;
            for column in group.columns().iter().take(leaves) {
                let closed = ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: group.num_rows() as u64,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                copy.append_column(&bytes, closed)?;
            }
            copy.close()?;
        }
    }
    Ok(writer.close()?.file_metadata().num_rows() as u64)
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        Self::Failed(error.to_string())
    }
}
