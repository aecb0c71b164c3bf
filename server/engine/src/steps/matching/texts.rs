//! Arrow's batches as the tables of `lenswork_matching`.

use arrow::array::{RecordBatch, StringViewArray};
use lenswork_matching::Table;
use lenswork_tables::{Result, text::as_text};

/// The field in which a `lens` step leaves what it has found.
pub const ATTRIBUTES: &str = "attributes";

/// The positions of the columns that matching reads.
#[derive(Default)]
pub struct MatchedColumns {
    pub id: usize,
    /// `None` for a field that only the other table has.
    pub fields: Vec<Option<usize>>,
    pub attributes: Option<usize>,
}

/// Those columns of a whole table, as text.
pub struct MatchedTexts {
    ids: Vec<StringViewArray>,
    fields: Vec<Vec<StringViewArray>>,
    attributes: Vec<StringViewArray>,
    columns: MatchedColumns,
}

impl MatchedTexts {
    pub fn new(columns: MatchedColumns) -> Self {
        Self { ids: Vec::new(), fields: vec![Vec::new(); columns.fields.len()], attributes: Vec::new(), columns }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let text = |column: Option<usize>| column.map(|at| as_text(batch.column(at))).transpose();
        self.ids.extend(text(Some(self.columns.id))?);
        self.attributes.extend(text(self.columns.attributes)?);
        for (parts, column) in self.fields.iter_mut().zip(&self.columns.fields) {
            parts.extend(text(*column)?);
        }
        Ok(())
    }

    pub fn table(&self) -> Table<'_> {
        fn cells(parts: &[StringViewArray]) -> Vec<&str> {
            parts.iter().flatten().map(Option::unwrap_or_default).collect()
        }
        let columns = self.fields.iter().map(|parts| cells(parts)).collect();
        Table { ids: cells(&self.ids), columns, attributes: cells(&self.attributes) }
    }
}
