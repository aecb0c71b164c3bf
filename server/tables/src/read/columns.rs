//! Input that is in columns already: Arrow from a caller, and Parquet.

use arrow::{
    array::RecordBatch,
    compute::cast,
    datatypes::{Schema, SchemaRef},
};

use super::{Layout, header::Header, raw};
use crate::{Error, Result, types};

/// Turns batches into raw batches, matching their columns to the declared fields by name.
#[derive(Clone)]
pub struct ColumnMatcher {
    given: Schema,
    sources: Vec<usize>,
    schema: SchemaRef,
    /// Those before its next batch.
    pub(super) rows: u64,
}

impl ColumnMatcher {
    pub fn new(layout: &Layout, given: &Schema) -> Result<Self> {
        let header = Header::new(layout, &column_names(given))?;
        let cells = header.names.iter().zip(&header.sources);
        let cells = cells.map(|(name, &source)| (name.as_str(), types::working_type(given.field(source).data_type())));
        Ok(Self { schema: raw::raw_schema(cells), given: given.clone(), sources: header.sources, rows: 0 })
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let (first, now) = (self.given.fields(), batch.schema_ref().fields());
        if first.len() != now.len()
            || first.iter().zip(now).any(|(a, b)| (a.name(), a.data_type()) != (b.name(), b.data_type()))
        {
            return Err(Error::Invalid(format!("the input's columns change after row {}", self.rows)));
        }
        let cells = self.sources.iter().zip(self.schema.fields());
        let cells = cells.map(|(&source, field)| cast(batch.column(source), field.data_type()));
        let first_position = self.rows + 1;
        self.rows += batch.num_rows() as u64;
        raw::assemble(
            &self.schema,
            cells.collect::<Result<_, _>>()?,
            Vec::new(),
            (first_position..=self.rows).collect(),
        )
    }
}

pub(super) fn column_names(schema: &Schema) -> Vec<&String> {
    schema.fields().iter().map(|field| field.name()).collect()
}
