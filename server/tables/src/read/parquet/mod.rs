//! Parquet files. Only the wanted columns are read, a row group at a time.

mod footer;
mod pages;
mod thrift;

use std::{fmt::Display, fs::File, ops::Range, sync::Arc};

use arrow::{
    array::RecordBatch,
    datatypes::{DataType, Schema},
};
use parquet::arrow::{
    ProjectionMask,
    arrow_reader::{
        ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
    },
};

use super::{ColumnMatcher, Layout, Table, columns::column_names, header::Header, sizes};
use crate::{Error, Result, contain_panic, limits::Expansion};

/// Columns that hardly vary really are packed thousands of times.
const EXPANSION: Expansion = Expansion { what: "Parquet file", floor: 1 << 30, times: 10_000 };

/// Where a row group lies in its file, and how many rows it has.
pub struct RowGroup {
    pub bytes: Range<u64>,
    pub rows: u64,
}

/// A file's row groups, and where its footer lies.
pub fn row_groups(file: &File) -> Result<(Vec<RowGroup>, Range<u64>)> {
    contain_panic("Parquet file", || {
        let length = file.metadata()?.len();
        let (footer, start) = footer::read(file, length)?;
        let groups = footer.row_groups().iter().map(|group| {
            let columns = group.columns().iter().map(|column| column.byte_range()).map(|(at, size)| at..at + size);
            let bytes = columns.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
            RowGroup { bytes, rows: group.num_rows() as u64 }
        });
        Ok((groups.collect(), start..length))
    })
}

/// Reads only the footer and those of the row `groups` that it has. Positions count from the file's start.
pub fn open(file: File, layout: &Layout, groups: Range<usize>) -> Result<Table> {
    let mut reader = contain_panic("Parquet file", || Reader::new(file, layout, groups))?;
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
    /// Those that are still to be begun.
    groups: Range<usize>,
    bytes: u64,
}

impl Reader {
    fn new(file: File, layout: &Layout, groups: Range<usize>) -> Result<Self> {
        let length = file.metadata()?.len();
        let footer = Arc::new(footer::read(&file, length)?.0);
        let metadata = ArrowReaderMetadata::try_new(footer.clone(), Default::default()).map_err(damaged)?;
        // Views point into the pages, where the text would otherwise be copied out of them.
        let viewed = metadata.schema().fields().iter().map(|field| match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 => Arc::new(field.as_ref().clone().with_data_type(DataType::Utf8View)),
            _ => field.clone(),
        });
        let viewed = ArrowReaderOptions::new().with_schema(Schema::new(viewed.collect::<Vec<_>>()).into());
        let metadata = ArrowReaderMetadata::try_new(footer.clone(), viewed).map_err(damaged)?;
        let mut wanted = Header::new(layout, &column_names(metadata.schema()))?.sources;
        wanted.sort_unstable();
        let mut matcher = ColumnMatcher::new(layout, &metadata.schema().project(&wanted)?)?;
        let stored = metadata.parquet_schema();
        let is_wanted = |leaf: &usize| wanted.binary_search(&stored.get_column_root_idx(*leaf)).is_ok();
        let leaves: Vec<usize> = (0..stored.num_columns()).filter(is_wanted).collect();

        let rows = footer.row_groups().iter().fold(0_u64, |rows, group| rows.saturating_add(group.num_rows() as u64));
        if rows != footer.file_metadata().num_rows() as u64 {
            return Err(damaged("its row groups do not have the rows that it counts"));
        }
        EXPANSION.check(length, rows.saturating_mul(1 + wanted.len() as u64))?;
        matcher.rows = footer.row_groups().iter().take(groups.start).map(|group| group.num_rows() as u64).sum();
        let (file, groups) = (Arc::new(file), groups.start..groups.end.min(footer.num_row_groups()));
        Ok(Self { file, length, metadata, leaves, matcher, group: None, groups, bytes: 0 })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.group.as_mut().and_then(Iterator::next).transpose().map_err(damaged)? {
                self.bytes += sizes::of_rows(&batch, self.matcher.rows)?.iter().sum::<u64>();
                EXPANSION.check(self.length, self.bytes)?;
                return self.matcher.push(&batch).map(Some);
            }
            self.group = None;
            let Some(at) = self.groups.next() else { return Ok(None) };
            let group = self.metadata.metadata().row_group(at);
            if group.num_rows() > 0 {
                let rows = pages::batch_rows(&self.file, group, at + 1, &self.leaves)?;
                let wanted = ProjectionMask::leaves(self.metadata.parquet_schema(), self.leaves.iter().copied());
                let builder =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.try_clone()?, self.metadata.clone());
                let builder = builder.with_row_groups(vec![at]).with_projection(wanted);
                self.group = Some(builder.with_batch_size(rows).build().map_err(damaged)?);
            }
        }
    }
}

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("the Parquet file is damaged: {error}"))
}
