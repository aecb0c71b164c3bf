//! Parquet files. Only the wanted columns are read.

use std::{fmt::Display, fs::File};

use arrow::array::RecordBatchReader;
use parquet::arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder};

use super::{ColumnMatcher, Layout, Table, columns::column_names, header::Header};
use crate::{BATCH_BYTES, BATCH_ROWS, Error, Result, contain_panic};

pub fn open(file: File, layout: &Layout) -> Result<Table> {
    let mut reader = contain_panic("Parquet file", || {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(damaged)?;
        let header = Header::new(layout, &column_names(builder.schema()))?;
        let wanted = ProjectionMask::roots(builder.parquet_schema(), header.sources);
        let groups = builder.metadata().row_groups().iter();
        let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(1);
        let rows = (BATCH_BYTES / row_bytes.max(1) as usize).clamp(1, BATCH_ROWS);
        builder.with_projection(wanted).with_batch_size(rows).build().map_err(damaged)
    })?;
    let mut matcher = ColumnMatcher::new(layout, &reader.schema())?;
    let schema = matcher.schema().clone();
    let batches = std::iter::from_fn(move || {
        let batch = contain_panic("Parquet file", || reader.next().transpose().map_err(damaged)).transpose()?;
        Some(batch.and_then(|batch| matcher.push(&batch)))
    });
    Ok(Table::of_batches(schema, batches))
}

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("the Parquet file is damaged: {error}"))
}
