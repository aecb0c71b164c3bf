//! SQLite's rows into Arrow. Any column may hold any value, so one has its declared type only if all values fit it.

use std::{fmt::Write, sync::Arc};

use arrow::array::{ArrayRef, StringViewBuilder};
use lenswork_tables::{
    BATCH_BYTES, BATCH_ROWS, FieldType,
    parse::{self, Spelling},
    types,
};
use rusqlite::{Statement, types::ValueRef};

use crate::{
    Context, Error, Result, Rows,
    settle::{Settled, Unsettled},
};

/// Runs a statement whose arguments are bound, and returns its rows and their number.
pub fn read(statement: &mut Statement<'_>, context: &Context) -> Result<(Rows, usize)> {
    let failed = |error| super::failed(error, context);
    let schema = types::schema(statement.column_names().map(|name| (name, FieldType::Text.arrow())));
    let mut columns: Vec<Column> = statement.columns().map(|column| Column::new(column.decl_type())).collect();
    let mut unsettled = Unsettled::new(&schema, context);

    let (mut rows, mut count, mut bytes, mut scratch) = (statement.raw_query(), 0, 0, String::new());
    while let Some(row) = rows.next().map_err(failed)? {
        count += 1;
        for (at, column) in columns.iter_mut().enumerate() {
            let not_text =
                |_| Error::Database(format!("row {count}: column `{}` is not UTF-8", schema.field(at).name()));
            bytes += column.push(row.get_ref(at).map_err(failed)?, &mut scratch).map_err(not_text)?;
        }
        if count % BATCH_ROWS == 0 || bytes >= BATCH_BYTES {
            unsettled.push(&columns.iter_mut().map(Column::finish_batch).collect::<Vec<_>>())?;
            bytes = 0;
        }
    }
    unsettled.push(&columns.iter_mut().map(Column::finish_batch).collect::<Vec<_>>())?;
    Ok((unsettled.settle(columns.iter().map(Column::kind).collect())?, count))
}

struct Column {
    texts: StringViewBuilder,
    /// The declared type, for as long as every value has fitted it.
    declared: Option<FieldType>,
    has_integer: bool,
    has_long_integer: bool,
    has_real: bool,
    has_text: bool,
    has_blob: bool,
}

impl Column {
    fn new(declared: Option<&str>) -> Self {
        let has_blob = declared.is_some_and(|name| name.eq_ignore_ascii_case("blob"));
        let declared = declared.map(str::to_lowercase).and_then(|name| {
            let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
            match () {
                () if has(&["int"]) => Some(FieldType::Integer),
                () if has(&["char", "clob", "text"]) => Some(FieldType::Text),
                () if has(&["real", "floa", "doub"]) => Some(FieldType::Number),
                () if has(&["bool"]) => Some(FieldType::Boolean),
                () if has(&["datetime", "timestamp"]) => Some(FieldType::Timestamp),
                () => name.replace("numeric", "decimal").parse().ok(),
            }
        });
        Self {
            texts: StringViewBuilder::new(),
            declared,
            has_integer: false,
            has_long_integer: false,
            has_real: false,
            has_text: false,
            has_blob,
        }
    }

    /// Returns the value's length.
    fn push(&mut self, value: ValueRef<'_>, scratch: &mut String) -> Result<usize, std::str::Utf8Error> {
        scratch.clear();
        // Writing to a `String` cannot fail.
        let _ = match value {
            ValueRef::Null => {
                self.texts.append_null();
                return Ok(0);
            }
            ValueRef::Integer(integer) => write!(scratch, "{integer}"),
            ValueRef::Real(real) => write!(scratch, "{real:?}"),
            ValueRef::Text(text) => scratch.write_str(str::from_utf8(text)?),
            ValueRef::Blob(blob) => scratch.write_str(&hex::encode(blob)),
        };
        self.has_integer |= matches!(value, ValueRef::Integer(_));
        self.has_long_integer |= matches!(value, ValueRef::Integer(integer) if integer.unsigned_abs() > 1 << 53);
        self.has_real |= matches!(value, ValueRef::Real(_));
        self.has_blob |= matches!(value, ValueRef::Blob(_));
        // An imported file leaves empty text where a number is missing.
        self.has_text |= matches!(value, ValueRef::Text(_)) && !(scratch.is_empty() && self.declared.is_some());
        self.texts.append_value(&*scratch);
        Ok(scratch.len())
    }

    fn finish_batch(&mut self) -> ArrayRef {
        let texts = self.texts.finish();
        self.declared = self.declared.filter(|kind| parse::texts(&texts, *kind, Spelling::PROGRAM).bad.is_empty());
        Arc::new(texts)
    }

    fn kind(&self) -> Option<Settled> {
        let kind = match self.declared {
            _ if self.has_blob => {
                return (!self.has_text && !self.has_integer && !self.has_real).then_some(Settled::Binary);
            }
            Some(declared) => Some(declared),
            None if self.has_text || self.has_real && self.has_long_integer => None,
            None if self.has_real => Some(FieldType::Number),
            None => self.has_integer.then_some(FieldType::Integer),
        };
        kind.map(Settled::As)
    }
}
