//! Rows into a table: by the bulk path, and row by row only where that has refused one.

use std::sync::Arc;

use arrow::{
    array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch},
    compute::nullif,
};
use lenswork_connect::{Destination, Session};
use lenswork_tables::types;

use super::layout::Placed;
use crate::{
    rows::{BadRows, Origin, Outcome, Rows, mask_of},
    run::{Error, Result, Spooler, StepContext},
    steps::procedure::Rejected,
};

/// So many batches go in one statement, and are held in case it fails.
const BATCHES_PER_COPY: usize = 32;

pub struct Filler<'f> {
    pub connection: &'f str,
    pub context: StepContext<'f>,
    pub destination: Destination,
    /// For each of the destination's slots but a last, which numbers the rows.
    pub fields: &'f [Placed],
    /// Without it, a bad row is an error.
    pub rejected: Option<&'f mut Rejected>,
    pub accepted: Option<&'f mut Spooler>,
}

/// Rows, those among them that lack a value, and the others as the table gets them.
struct Held {
    rows: Rows,
    bad: BadRows,
    batch: RecordBatch,
}

impl Filler<'_> {
    /// Returns how many rows the table has taken.
    pub fn fill(&mut self, session: &mut Session, rows: &mut dyn Iterator<Item = Result<Rows>>) -> Result<u64> {
        let (mut seen, mut taken) = (0, 0);
        loop {
            let (mut held, mut error) = (Vec::new(), None);
            let feed = rows.take(BATCHES_PER_COPY).map_while(|rows| {
                let next =
                    rows.and_then(|rows| self.prepare(rows, seen)).map_err(|failure| error = Some(failure)).ok()?;
                seen += next.rows.len() as i64;
                Some(held.push_mut(next).batch.clone())
            });
            let mut feed = feed.peekable();
            let is_copied =
                feed.peek().is_some() && session.copy(&self.destination, &mut feed).map_err(|it| self.failed(it))?;
            drop(feed);
            if let Some(error) = error {
                return Err(error);
            } else if held.is_empty() {
                return Ok(taken);
            }
            for held in held {
                taken += self.finish(held, is_copied, session)?;
            }
        }
    }

    fn failed(&self, error: lenswork_connect::Error) -> Error {
        Error::of_connection(self.connection, error)
    }

    fn prepare(&self, rows: Rows, rows_before: i64) -> Result<Held> {
        self.context.check_stop()?;
        let mut columns = self
            .fields
            .iter()
            .map(|field| value_for(rows.batch.column(field.position), field))
            .collect::<Result<Vec<_>>>()?;
        let mut bad = BadRows::new();
        for (field, nulls) in self
            .fields
            .iter()
            .zip(&columns)
            .filter(|(it, _)| it.is_required)
            .filter_map(|(it, column)| Some((it, column.logical_nulls()?)))
        {
            let rule = if field.is_key { "a key" } else { "its column" };
            let cause = format!(
                "field `{}` is NULL, which {rule} cannot be",
                rows.batch.schema_ref().field(field.position).name()
            );
            bad.extend((!nulls.inner()).set_indices().map(|row| (row, cause.clone())));
        }
        if columns.len() < self.destination.slots.len() {
            columns.push(Arc::new(Int64Array::from_iter_values(rows_before..rows_before + rows.len() as i64)));
        }
        let schema = types::schema(columns.iter().map(|column| ("", column.data_type().clone())));
        let placed = rows.with_columns(&schema, columns)?;
        let batch = if bad.is_empty() { placed } else { placed.filter(!&mask_of(&bad, rows.len()))? }.batch;
        Ok(Held { rows, bad, batch })
    }

    fn finish(&mut self, Held { rows, mut bad, batch }: Held, is_copied: bool, session: &mut Session) -> Result<u64> {
        if !is_copied {
            let (sent, goes_on): (Vec<usize>, _) =
                ((!&mask_of(&bad, rows.len())).set_indices().collect(), self.rejected.is_some());
            let mut refuse = |row: usize, refusal: String| {
                bad.push((sent[row], format!("connection `{}`: {refusal}", self.connection)));
                goes_on
            };
            session.insert(&self.destination, &batch, &mut refuse).map_err(|error| self.failed(error))?;
        }
        let Outcome { ports, rejected, .. } = Outcome::without(bad, &rows, rows.clone())?;
        if let Some((refused, causes)) = rejected {
            let Some((spooler, rejection)) = &mut self.rejected else {
                let row = self.context.describe(Origin(refused.origins.value(0)));
                return Err(format!("{row}, {}: {}", refused.sketch(0)?, causes[0]).into());
            };
            spooler.push(&self.context.reject(&refused, &causes, Some(rejection))?, self.context.scratch())?;
        }
        self.accepted.iter_mut().try_for_each(|accepted| accepted.push(&ports[0], self.context.scratch()))?;
        Ok(ports[0].len() as u64)
    }
}

/// Empty text is NULL for a column of numbers or dates, as a file's empty cell is for a field of such a type.
fn value_for(column: &ArrayRef, field: &Placed) -> Result<ArrayRef> {
    let kind = field.slot.type_name.to_lowercase();
    let has = |words: &str| words.split(' ').any(|word| kind.contains(word));
    match column
        .as_string_view_opt()
        .filter(|_| has("int dec num real floa doub date time bool uuid") && !has("char text enum"))
    {
        Some(texts) => Ok(nullif(texts, &BooleanArray::from_unary(texts, str::is_empty))?),
        None => Ok(column.clone()),
    }
}
