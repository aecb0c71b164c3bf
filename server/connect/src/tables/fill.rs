//! Rows into a table, by the database's quickest way.

use arrow::array::{Array, RecordBatch};
use lenswork_script::{Text, sql::Dialect};
use lenswork_tables::{names, text::columns_as_text};

use super::quoted;
use crate::{Argument, ArgumentType, Call, Result, Session, sqlite::holds_exactly};

pub struct Destination {
    /// As SQL names it.
    pub table: String,
    /// For each column of a batch.
    pub slots: Vec<Slot>,
}

#[derive(Clone)]
pub struct Slot {
    pub name: String,
    pub type_name: String,
}

impl Destination {
    pub(crate) fn column_list(&self, dialect: Dialect) -> String {
        quoted(&self.slots.iter().map(|slot| &slot.name).collect::<Vec<_>>(), dialect)
    }
}

impl Session {
    /// Adds all of `batches` in one go, if the database has a bulk path and refuses no row. Otherwise it adds nothing,
    /// may have taken any number of them, and returns false.
    pub fn copy(&mut self, destination: &Destination, batches: &mut dyn Iterator<Item = RecordBatch>) -> Result<bool> {
        if !self.driver.can_copy() {
            return Ok(false);
        }
        self.begin()?;
        self.watched(|session| session.undoable(|driver| driver.copy(destination, batches)))
            .map(|outcome| outcome.is_ok())
    }

    /// Adds the rows that the database takes. `on_refusal` gets each other's position, and says whether to go on.
    pub fn insert(
        &mut self,
        destination: &Destination,
        batch: &RecordBatch,
        on_refusal: &mut dyn FnMut(usize, String) -> bool,
    ) -> Result<()> {
        let (dialect, slots) = (self.dialect(), &destination.slots);
        let marks = vec!["?"; slots.len()].join(", ");
        let sql = format!("insert into {} ({}) values ({marks})", destination.table, destination.column_list(dialect));
        let (statement, texts) = (&self.own_statement(&Text::code(&sql))?, columns_as_text(batch.columns())?);
        let kinds: Vec<_> =
            batch.columns().iter().zip(slots).map(|(it, slot)| kind_for(it.as_ref(), slot, dialect)).collect();
        let (mut arguments, mut rows) =
            (Vec::with_capacity(batch.num_rows() * slots.len()), Vec::with_capacity(batch.num_rows()));
        for row in 0..batch.num_rows() {
            let cells = texts
                .iter()
                .zip(&kinds)
                .map(|(it, kind)| Argument { text: it.is_valid(row).then(|| it.value(row)), kind: *kind });
            let is_lossy = |cell: &Argument<'_>| dialect == Dialect::Sqlite && !holds_exactly(cell);
            match cells.clone().zip(slots).find(|(cell, _)| is_lossy(cell)) {
                None => {
                    arguments.extend(cells);
                    rows.push(row);
                }
                Some((cell, slot)) => {
                    let value = names::quote(cell.text.unwrap_or_default());
                    if !on_refusal(
                        row,
                        format!("SQLite cannot hold {value} exactly in the column `{}`; make that text", slot.name),
                    ) {
                        return Ok(());
                    }
                }
            }
        }
        let calls: Vec<Call<'_>> =
            arguments.chunks(slots.len().max(1)).map(|arguments| Call { statement, arguments }).collect();
        let bounds: Vec<usize> = (0..=calls.len()).collect();
        self.run_rows(&calls, &bounds, &mut |at, refusal| on_refusal(rows[at], refusal)).map(drop)
    }
}

/// A value goes as text wherever that is exact, so that it is read as the bulk path would read it.
fn kind_for(column: &dyn Array, slot: &Slot, dialect: Dialect) -> ArgumentType {
    let is_text_column = ["char", "text", "clob"].iter().any(|word| slot.type_name.to_lowercase().contains(word));
    match ArgumentType::of(column.data_type()) {
        ArgumentType::Decimal | ArgumentType::Float if dialect == Dialect::Postgres => ArgumentType::Text,
        ArgumentType::Integer | ArgumentType::Decimal | ArgumentType::Float | ArgumentType::Boolean
            if is_text_column =>
        {
            ArgumentType::Text
        }
        kind => kind,
    }
}
