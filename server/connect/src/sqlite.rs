//! SQLite. Any of its columns may hold any value, so a column has its declared type only if all values fit it.

use std::{fmt::Write, path::Path, sync::Arc, time::Duration};

use arrow::array::{ArrayRef, StringViewBuilder};
use lenswork_tables::{
    BATCH_BYTES, BATCH_ROWS, FieldType,
    parse::{self, Spelling},
    types,
};
use rusqlite::{
    Connection, OpenFlags,
    types::{Value, ValueRef},
};

use crate::{Argument, Context, Error, Result, Rows, settle::Unsettled};

pub fn query(path: &Path, sql: &str, arguments: &[Argument], context: &Context) -> Result<Rows> {
    let failed = |error| match error {
        _ if context.cancel.is_cancelled() => Error::Cancelled,
        rusqlite::Error::SqlInputError { msg, .. } => Error::Database(msg),
        error => Error::Database(error.to_string()),
    };
    if !path.is_file() {
        return Err(Error::Database(format!(
            "the SQLite file {} does not exist",
            path.file_name().unwrap_or_default().display()
        )));
    }
    let connection = open(path, context).map_err(failed)?;
    let mut statement = connection.prepare(sql).map_err(failed)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(Error::Database("a query is read-only, and must return rows".to_owned()));
    }
    let schema = types::schema(statement.column_names().map(|name| (name, FieldType::Text.arrow())));
    let mut columns: Vec<Column> = statement.columns().map(|column| Column::new(column.decl_type())).collect();
    let mut unsettled = Unsettled::new(&schema, context);

    let mut rows = statement.query(rusqlite::params_from_iter(arguments.iter().map(bound))).map_err(failed)?;
    let (mut count, mut bytes, mut scratch) = (0, 0, String::new());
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
    unsettled.settle(columns.iter().map(Column::kind).collect())
}

fn open(path: &Path, context: &Context) -> rusqlite::Result<Connection> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // Not longer, since a wait for a writer's lock cannot be cancelled.
    connection.busy_timeout(Duration::from_secs(4))?;
    let cancel = context.cancel.clone();
    connection.progress_handler(20_000, Some(move || cancel.is_cancelled()))?;
    Ok(connection)
}

/// SQLite holds any text greater than any number, so `qty * 2 > ?` is right only if 10 is bound as a number.
/// Only a number's own spelling counts, which a text column turns back into the same text: `007` stays text.
fn bound(argument: &Argument) -> Value {
    let Some(text) = &argument.text else { return Value::Null };
    let integer = text.parse::<i64>().ok().map(|integer| (integer.to_string(), Value::Integer(integer)));
    let real =
        || text.parse::<f64>().ok().filter(|real| real.is_finite()).map(|real| (real.to_string(), Value::Real(real)));
    match (argument.kind, integer.or_else(real)) {
        (Some(FieldType::Boolean), _) => Value::Integer((text == "true").into()),
        (Some(kind), Some((_, number))) if kind.is_numeric() => number,
        (None, Some((spelling, number))) if spelling == *text && text.len() <= 15 => number,
        _ => Value::Text(text.clone()),
    }
}

struct Column {
    texts: StringViewBuilder,
    /// The declared type, for as long as every value has fitted it.
    declared: Option<FieldType>,
    has_integer: bool,
    has_long_integer: bool,
    has_real: bool,
    has_text: bool,
}

impl Column {
    fn new(declared: Option<&str>) -> Self {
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
            ValueRef::Blob(blob) => blob.iter().try_for_each(|byte| write!(scratch, "{byte:02x}")),
        };
        self.has_integer |= matches!(value, ValueRef::Integer(_));
        self.has_long_integer |= matches!(value, ValueRef::Integer(integer) if integer.unsigned_abs() > 1 << 53);
        self.has_real |= matches!(value, ValueRef::Real(_));
        // An imported file leaves empty text where a number is missing.
        self.has_text |=
            matches!(value, ValueRef::Text(_) | ValueRef::Blob(_)) && !(scratch.is_empty() && self.declared.is_some());
        self.texts.append_value(&*scratch);
        Ok(scratch.len())
    }

    fn finish_batch(&mut self) -> ArrayRef {
        let texts = self.texts.finish();
        self.declared = self.declared.filter(|kind| parse::texts(&texts, *kind, Spelling::PROGRAM).bad.is_empty());
        Arc::new(texts)
    }

    fn kind(&self) -> Option<FieldType> {
        match self.declared {
            Some(declared) => Some(declared),
            None if self.has_text || self.has_real && self.has_long_integer => None,
            None if self.has_real => Some(FieldType::Number),
            None => self.has_integer.then_some(FieldType::Integer),
        }
    }
}
