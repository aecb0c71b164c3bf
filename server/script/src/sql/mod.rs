//! From made text to the statements that a database gets, with each piece of data written to suit its place.

mod data;
mod dialect;
mod outline;
mod writer;

use std::ops::Range;

pub use dialect::{Dialect, Marks};

use crate::{Result, Text, World};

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

impl Statement {
    /// Its [`PlainInsert`] for `rows` rows at once, whose arguments follow one another.
    pub fn repeated(&self, insert: &PlainInsert, rows: usize, marks: Marks) -> String {
        let mut sql = self.sql[..insert.tuple.start].to_owned();
        for row in 0..rows {
            let mut done = insert.tuple.start;
            sql.extend((row > 0).then_some(','));
            for (place, number) in self.places.iter().zip(row * self.places.len() + 1..) {
                sql.push_str(&self.sql[done..place.start]);
                marks.write(number, &mut sql);
                done = place.end;
            }
            sql.push_str(&self.sql[done..insert.tuple.end]);
        }
        sql
    }

    /// Its SQL with a plain `?` for each placeholder, as ODBC wants it whatever the database.
    pub fn with_plain_marks(&self) -> String {
        let mut sql = self.sql.clone();
        self.places.iter().rev().for_each(|place| sql.replace_range(place.clone(), "? "));
        sql
    }
}
