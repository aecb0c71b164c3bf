//! From made text to the statements that a database gets, with each piece of data written to suit its place.

mod data;
mod outline;
mod writer;

use std::ops::Range;

use crate::{Result, Text, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The nth `?`, from 0.
    Positional(usize),
    /// The field at this position.
    Field(usize),
    /// A parameter or a variable, with its value.
    Value(Text),
}

/// What becomes a placeholder. By default nothing does.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    pub has_positional: bool,
    pub fields: &'a [String],
    pub world: Option<&'a dyn World>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// It only reads, as far as its words tell.
    Select,
    Insert,
    Update,
    Delete,
    Begin,
    Commit,
    Rollback,
    /// It cannot run inside a transaction, or commits the one that it runs in.
    SelfCommitting,
    Other,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub sql: String,
    pub placeholders: Vec<Placeholder>,
    /// The bytes of each placeholder in `sql`.
    pub places: Vec<Range<usize>>,
    pub verb: Verb,
    /// Whether it may change the connection itself, such as how that reads strings.
    pub may_change_session: bool,
    pub plain_insert: Option<PlainInsert>,
}

/// An `INSERT … VALUES (…)` that does the same for many rows at once as for one after another.
#[derive(Clone, Debug)]
pub struct PlainInsert {
    /// Bytes of the statement.
    pub table: Range<usize>,
    pub tuple: Range<usize>,
}

/// The statements of `text`, which semicolons divide.
pub fn statements(text: &Text, dialect: Dialect, bindings: Bindings<'_>) -> Result<Vec<Statement>> {
    writer::Writer::new(dialect, bindings, text.as_str().len()).write(text)
}

/// For a person to read, with `:name` as it is written.
pub fn show(text: &Text, dialect: Dialect) -> Result<String> {
    let writer = writer::Writer::new(dialect, Bindings::default(), text.as_str().len()).undivided();
    Ok(writer.write(text)?.pop().map(|whole| whole.sql).unwrap_or_default())
}

impl Dialect {
    /// The `number`th placeholder, from 1. The space keeps it apart from a word that follows.
    pub fn write_placeholder(self, number: usize, sql: &mut String) {
        sql.push(if self == Self::Postgres { '$' } else { '?' });
        sql.push_str(itoa::Buffer::new().format(number));
        sql.push(' ');
    }
}
