//! A spreadsheet's row of totals. Read as data it would double every sum, and dropping it might lose a real row.

use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, StringViewArray};

use super::{Chunk, RAW_EXTRA_COLUMNS, Table};
use crate::Result;

const LABELS: [&str; 5] = ["total", "totals", "subtotal", "sub total", "grand total"];
const FAULT: &str = "it looks like a row of totals, with empty cells and only numbers beside its label; remove it";

/// Makes such rows bad rows. Where they stand does not matter, since a pipe's last row is not known in time.
pub fn refuse(table: Table) -> Table {
    let chunks = table.chunks.map(|chunk| chunk.map(|decode| Box::new(|| mark(decode()?)) as Chunk));
    Table { chunks: Box::new(chunks), ..table }
}

fn mark(batch: RecordBatch) -> Result<RecordBatch> {
    let width = batch.num_columns() - RAW_EXTRA_COLUMNS;
    let columns = Vec::from_iter(batch.columns()[..width].iter().filter_map(|column| column.as_string_view_opt()));
    let mut rows = Vec::new();
    for column in &columns {
        let labelled = (0..column.len()).filter(|row| is_label(column, *row));
        rows.extend(labelled.filter(|row| has_only_sums(&columns, *row)));
    }
    if rows.is_empty() {
        return Ok(batch);
    }
    rows.sort_unstable();
    let faults = batch.column(width).as_string_view().iter().enumerate();
    let faults: StringViewArray =
        faults.map(|(row, fault)| fault.or(rows.binary_search(&row).ok().map(|_| FAULT))).collect();
    let mut columns = batch.columns().to_vec();
    columns[width] = Arc::new(faults);
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}

#[inline]
fn is_label(column: &StringViewArray, row: usize) -> bool {
    // A view holds its text's first four bytes, which rule out nearly every cell.
    let start = ((column.views()[row] >> 32) as u32 | u32::from_le_bytes(*b"    ")).to_le_bytes();
    matches!(&start, b"tota" | b"subt" | b"sub " | b"gran")
        && LABELS.iter().any(|label| column.value(row).trim_end_matches([' ', ':']).eq_ignore_ascii_case(label))
}

/// Tables of statistics have real rows named Total, but those have no gaps.
fn has_only_sums(columns: &[&StringViewArray], row: usize) -> bool {
    let cells = || columns.iter().map(|column| if column.is_null(row) { "" } else { column.value(row).trim() });
    cells().any(str::is_empty) && cells().filter(|cell| cell.contains(char::is_alphabetic)).count() == 1
}
