//! Records and separated lines from a caller. Their fields map to the declared ones by position.

use arrow::{array::RecordBatch, datatypes::SchemaRef};

use super::{
    Unit,
    raw::{RAW_EXTRA_COLUMNS, RawBuilder, wrong_field_count},
};
use crate::{
    Result,
    limits::{self, MAX_COLUMNS},
};

pub struct RecordReader {
    builder: RawBuilder,
    width: usize,
    rows: u64,
}

impl RecordReader {
    /// `schema` is the raw schema of the declared fields, as text.
    pub fn new(schema: SchemaRef) -> Self {
        Self { width: schema.fields().len() - RAW_EXTRA_COLUMNS, builder: RawBuilder::new(schema), rows: 0 }
    }

    /// Adds a line, in which quotes are plain text. Returns a batch when one is full.
    pub fn push_line(&mut self, line: &str, separator: &str) -> Result<Option<RecordBatch>> {
        self.push_record(line.split(separator).map(Some))
    }

    /// Adds a record, in which `None` is NULL. Returns a batch when one is full.
    pub fn push_record<'a>(
        &mut self,
        mut fields: impl Iterator<Item = Option<&'a str>>,
    ) -> Result<Option<RecordBatch>> {
        self.rows += 1;
        let mut found = 0;
        self.builder.push(self.rows, fields.by_ref().take(self.width).inspect(|_| found += 1));
        let surplus: Vec<&str> = fields.take(MAX_COLUMNS + 1).map(Option::unwrap_or_default).collect();
        if found + surplus.len() > MAX_COLUMNS {
            return Err(limits::wide_row(Unit::Row.describe(self.rows)));
        }
        if found < self.width || surplus.iter().any(|text| !text.is_empty()) {
            self.builder.fault(wrong_field_count(found + surplus.len(), self.width, surplus.into_iter()));
        }
        self.builder.is_full().then(|| self.builder.finish()).transpose()
    }

    /// The rows that have not been returned yet.
    pub fn finish(mut self) -> Result<RecordBatch> {
        self.builder.finish()
    }
}
