//! The rows that are matched.

use std::collections::HashMap;

use crate::{Error, Result};

/// Every column has a text for each id; an empty one is a missing value.
#[derive(Clone, Debug, Default)]
pub struct Table<'a> {
    pub ids: Vec<&'a str>,
    /// One for each of [`Tables::fields`]. That of a field which this table lacks is empty.
    pub columns: Vec<Vec<&'a str>>,
    /// For each column, if it is known.
    pub decimal_marks: Vec<Option<char>>,
    /// What a lens found in each row, as a JSON object of names and lists of values. Empty if there was no lens.
    pub attributes: Vec<&'a str>,
}

#[derive(Clone, Debug, Default)]
pub struct Tables<'a> {
    pub fields: Vec<String>,
    pub rows: Table<'a>,
    /// Without one, the rows are matched with each other.
    pub reference: Option<Table<'a>>,
    /// Whether an id means the same row in both tables, which then does not match itself.
    pub share_ids: bool,
}

impl<'a> Table<'a> {
    pub(crate) fn cell(&self, field: usize, row: usize) -> &'a str {
        self.columns[field].get(row).map_or("", |cell| cell.trim())
    }

    pub(crate) fn decimal_mark(&self, field: usize) -> Option<char> {
        self.decimal_marks.get(field).copied().flatten()
    }

    /// Refuses an id that is empty or repeated.
    pub fn rows_by_id(&self) -> Result<HashMap<&'a str, usize>> {
        let mut rows = HashMap::with_capacity(self.ids.len());
        for (row, id) in self.ids.iter().enumerate() {
            let cause = match rows.insert(*id, row) {
                _ if id.is_empty() => format!("row {} has no id", row + 1),
                Some(first) => format!("rows {} and {} both have the id '{id}'", first + 1, row + 1),
                None => continue,
            };
            return Err(Error::Invalid(format!("{cause}; each row needs its own, since matches are named by it")));
        }
        Ok(rows)
    }

    /// A row's values as one text, for a person to read.
    pub fn text(&self, row: usize) -> String {
        let cells = (0..self.columns.len()).map(|field| self.cell(field, row));
        cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" | ")
    }
}

impl<'a> Tables<'a> {
    /// The table in which the rows' counterparts are.
    pub fn counterparts(&self) -> &Table<'a> {
        self.reference.as_ref().unwrap_or(&self.rows)
    }

    pub fn each(&self) -> impl Iterator<Item = &Table<'a>> {
        std::iter::once(&self.rows).chain(&self.reference)
    }

    pub(crate) fn is_same_row(&self, row: usize, counterpart: usize) -> bool {
        let id = self.rows.ids[row];
        match &self.reference {
            Some(reference) => self.share_ids && !id.is_empty() && id == reference.ids[counterpart],
            None => row == counterpart,
        }
    }
}
