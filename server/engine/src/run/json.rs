//! Rows as DataArts' expressions get them: JSON arrays.

use arrow::{
    array::{Array, RecordBatch},
    datatypes::DataType,
};
use lenswork_script::{Kind, Text};
use lenswork_tables::text::columns_as_text;
use serde_json::{Value, value::RawValue};

use super::{Concatenation, Result};

const MOST_BYTES: usize = 4 << 20;

/// Unless it `keeps_types`, numbers and booleans are strings too.
pub fn json_rows(batch: &RecordBatch, keeps_types: bool) -> Result<impl Iterator<Item = String>> {
    let columns = columns_as_text(batch.columns())?;
    Ok((0..batch.num_rows()).map(move |row| {
        let cells = columns.iter().zip(batch.columns()).map(|(texts, column)| {
            let is_bare = keeps_types && (column.data_type().is_numeric() || column.data_type() == &DataType::Boolean);
            match texts.is_valid(row).then(|| texts.value(row)) {
                // JSON has no NaN.
                Some(text) if is_bare && serde_json::from_str::<&RawValue>(text).is_ok() => text.to_owned(),
                text => Value::from(text).to_string(),
            }
        });
        format!("[{}]", cells.collect::<Vec<_>>().join(","))
    }))
}

/// `None` if they are too large.
pub fn all_as_json(rows: Concatenation, keeps_types: bool) -> Result<Option<Vec<String>>> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    for rows in rows.into_rows() {
        for row in json_rows(&rows?.batch, keeps_types)? {
            bytes += all.push_mut(row).len() + 1;
            if bytes > MOST_BYTES {
                return Ok(None);
            }
        }
    }
    Ok(Some(all))
}

/// A step's output, in which all values are strings.
pub fn as_json(rows: Concatenation) -> Result<Option<Text>> {
    Ok(all_as_json(rows, false)?.map(|rows| Text::data(&format!("[{}]", rows.join(",")), Kind::Text)))
}
