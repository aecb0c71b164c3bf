//! Arrow's batches as the tables of `lenswork_matching`.

use arrow::array::{Array, RecordBatch, StringViewArray};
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
    decimal_marks: Vec<Option<char>>,
    attributes: Vec<StringViewArray>,
    columns: MatchedColumns,
    /// With those of [`Self::table`].
    pub(super) bytes: usize,
}

impl MatchedTexts {
    /// `decimal_mark` is that of the texts, if it is known.
    pub fn new(columns: MatchedColumns, decimal_mark: Option<char>) -> Self {
        let (fields, decimal_marks) = columns.fields.iter().map(|_| (Vec::new(), decimal_mark)).unzip();
        Self { ids: Vec::new(), fields, decimal_marks, attributes: Vec::new(), columns, bytes: 0 }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut text = |column: Option<usize>| -> Result<_> {
            let Some(at) = column else { return Ok(None) };
            // Or else it would hold on to the texts of the other columns.
            let texts = as_text(batch.column(at))?.gc();
            self.bytes += texts.get_array_memory_size() + texts.len() * size_of::<&str>();
            Ok(Some(texts))
        };
        self.ids.extend(text(Some(self.columns.id))?);
        self.attributes.extend(text(self.columns.attributes)?);
        for ((parts, mark), column) in self.fields.iter_mut().zip(&mut self.decimal_marks).zip(&self.columns.fields) {
            parts.extend(text(*column)?);
            if column.is_some_and(|at| batch.column(at).data_type().is_numeric()) {
                *mark = Some('.');
            }
        }
        Ok(())
    }

    pub fn table(&self) -> Table<'_> {
        fn cells(parts: &[StringViewArray]) -> Vec<&str> {
            parts.iter().flatten().map(Option::unwrap_or_default).collect()
        }
        let columns = self.fields.iter().map(|parts| cells(parts)).collect();
        Table {
            ids: cells(&self.ids),
            columns,
            decimal_marks: self.decimal_marks.clone(),
            attributes: cells(&self.attributes),
        }
    }
}
