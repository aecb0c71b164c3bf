//! Parquet files. Only the wanted columns are read, a row group at a time.

mod footer;
mod pages;
mod thrift;

use std::{fmt::Display, fs::File, sync::Arc};

use arrow::array::RecordBatch;
use parquet::arrow::{
    ProjectionMask,
    arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder},
};

use super::{ColumnMatcher, Layout, Table, columns::column_names, header::Header, sizes};
use crate::{Error, Result, contain_panic, limits::Expansion};

/// Columns that hardly vary really are packed thousands of times.
const EXPANSION: Expansion = Expansion { what: "Parquet file", floor: 1 << 30, times: 10_000 };

pub fn open(file: File, layout: &Layout) -> Result<Table> {
    let mut reader = contain_panic("Parquet file", || Reader::new(file, layout))?;
    let schema = reader.matcher.schema().clone();
    let batches = std::iter::from_fn(move || contain_panic("Parquet file", || reader.next_batch()).transpose());
    Ok(Table::of_batches(schema, batches))
}

struct Reader {
    file: Arc<File>,
    length: u64,
    metadata: ArrowReaderMetadata,
    /// The stored columns that make up the wanted ones.
    leaves: Vec<usize>,
    matcher: ColumnMatcher,
    group: Option<ParquetRecordBatchReader>,
    groups_begun: usize,
    rows: u64,
    bytes: u64,
}

impl Reader {
    fn new(file: File, layout: &Layout) -> Result<Self> {
        let length = file.metadata()?.len();
        let footer = Arc::new(footer::read(&file, length)?);
        let metadata = ArrowReaderMetadata::try_new(footer.clone(), Default::default()).map_err(damaged)?;
        let mut wanted = Header::new(layout, &column_names(metadata.schema()))?.sources;
        wanted.sort_unstable();
        let matcher = ColumnMatcher::new(layout, &metadata.schema().project(&wanted)?)?;
        let stored = metadata.parquet_schema();
        let is_wanted = |leaf: &usize| wanted.binary_search(&stored.get_column_root_idx(*leaf)).is_ok();
        let leaves: Vec<usize> = (0..stored.num_columns()).filter(is_wanted).collect();

        let rows = footer.row_groups().iter().fold(0_u64, |rows, group| rows.saturating_add(group.num_rows() as u64));
        if rows != footer.file_metadata().num_rows() as u64 {
            return Err(damaged("its row groups do not have the rows that it counts"));
        }
        EXPANSION.check(length, rows.saturating_mul(1 + wanted.len() as u64))?;
        let file = Arc::new(file);
        Ok(Self { file, length, metadata, leaves, matcher, group: None, groups_begun: 0, rows: 0, bytes: 0 })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.group.as_mut().and_then(Iterator::next).transpose().map_err(damaged)? {
                self.bytes += sizes::of_rows(&batch, self.rows)?.iter().sum::<u64>();
                self.rows += batch.num_rows() as u64;
                EXPANSION.check(self.length, self.bytes)?;
                return self.matcher.push(&batch).map(Some);
            }
            let Some(group) = self.metadata.metadata().row_groups().get(self.groups_begun) else { return Ok(None) };
            (self.group, self.groups_begun) = (None, self.groups_begun + 1);
            if group.num_rows() > 0 {
                let rows = pages::batch_rows(&self.file, group, self.groups_begun, &self.leaves)?;
                let wanted = ProjectionMask::leaves(self.metadata.parquet_schema(), self.leaves.iter().copied());
                let builder =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.try_clone()?, self.metadata.clone());
                let builder = builder.with_row_groups(vec![self.groups_begun - 1]).with_projection(wanted);
                self.group = Some(builder.with_batch_size(rows).build().map_err(damaged)?);
            }
        }
    }
}

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("the Parquet file is damaged: {error}"))
}
