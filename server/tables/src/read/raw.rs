//! Builds raw batches.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, RecordBatch, StringViewArray, StringViewBuilder, UInt64Array},
    datatypes::{DataType, SchemaRef},
};

use crate::{BATCH_BYTES, BATCH_CELLS, BATCH_ROWS, Result, names, types};

/// The fault and the position.
pub const RAW_EXTRA_COLUMNS: usize = 2;

/// The schema of raw batches that have the given cells.
pub fn raw_schema<'a>(cells: impl IntoIterator<Item = (&'a str, DataType)>) -> SchemaRef {
    types::schema(cells.into_iter().chain([("#fault", DataType::Utf8View), ("#position", DataType::UInt64)]))
}

pub(super) fn text_schema(names: &[String]) -> SchemaRef {
    raw_schema(names.iter().map(|name| (name.as_str(), DataType::Utf8View)))
}

/// `surplus` are the fields past the last one due. No column will hold them, so the message does.
pub(super) fn wrong_field_count<'a>(found: usize, due: usize, surplus: impl Iterator<Item = &'a str>) -> String {
    let message = format!("{} where {due} {} due", names::count(found, "field"), if due == 1 { "is" } else { "are" });
    let surplus: Vec<String> = surplus.take(8).map(names::quote).collect();
    if surplus.is_empty() { message } else { format!("{message}; left over: {}", surplus.join(", ")) }
}

/// Whether a bad row's `error` is that of [`wrong_field_count`], so that its values may stand in the wrong fields.
pub fn has_shifted_fields(error: &str) -> bool {
    error.contains(" is due") || error.contains(" are due")
}

/// Finishes a raw batch. `faults` are in row order.
pub(super) fn assemble(
    schema: &SchemaRef,
    mut cells: Vec<ArrayRef>,
    faults: Vec<(usize, String)>,
    positions: Vec<u64>,
) -> Result<RecordBatch> {
    let fault_column = if faults.is_empty() {
        StringViewArray::new_null(positions.len())
    } else {
        let mut faults = faults.into_iter().peekable();
        (0..positions.len()).map(|row| faults.next_if(|(at, _)| *at == row).map(|(_, fault)| fault)).collect()
    };
    cells.extend([Arc::new(fault_column) as ArrayRef, Arc::new(UInt64Array::from(positions))]);
    Ok(RecordBatch::try_new(schema.clone(), cells)?)
}

/// Collects rows of text cells.
pub(super) struct RawBuilder {
    schema: SchemaRef,
    columns: Vec<StringViewBuilder>,
    faults: Vec<(usize, String)>,
    positions: Vec<u64>,
    bytes: usize,
}

impl RawBuilder {
    pub fn new(schema: SchemaRef) -> Self {
        let columns = (RAW_EXTRA_COLUMNS..schema.fields().len()).map(|_| StringViewBuilder::with_capacity(16));
        Self { columns: columns.collect(), schema, faults: Vec::new(), positions: Vec::new(), bytes: 0 }
    }

    /// Adds a row. Cells that it lacks are NULL.
    pub fn push<S: AsRef<str>>(&mut self, position: u64, cells: impl IntoIterator<Item = Option<S>>) {
        let mut cells = cells.into_iter();
        for column in &mut self.columns {
            let cell = cells.next().flatten();
            self.bytes += cell.as_ref().map_or(0, |cell| cell.as_ref().len());
            column.append_option(cell);
        }
        self.positions.push(position);
    }

    /// Marks the row that was added last as malformed.
    pub fn fault(&mut self, fault: String) {
        self.faults.push((self.positions.len() - 1, fault));
    }

    pub fn is_full(&self) -> bool {
        let rows = self.positions.len();
        self.bytes >= BATCH_BYTES || rows >= BATCH_ROWS || rows * self.columns.len() >= BATCH_CELLS
    }

    pub fn finish(&mut self) -> Result<RecordBatch> {
        self.bytes = 0;
        let cells = self.columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        assemble(&self.schema, cells, std::mem::take(&mut self.faults), std::mem::take(&mut self.positions))
    }
}
