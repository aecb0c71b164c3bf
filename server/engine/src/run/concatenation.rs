//! Spools read one after another, as `from: [a, b]` asks. Fields match by name; one that a spool lacks is NULL.

use std::{path::Path, sync::Arc, time::Instant};

use arrow::{array::new_null_array, datatypes::SchemaRef};
use lenswork_tables::text::as_text;

use super::{Result, Spool, Spooler};
use crate::{
    rows::{Outcome, Rows, common_schema, field_position},
    steps::Task,
};

#[derive(Clone)]
pub struct Concatenation {
    pub schema: SchemaRef,
    spools: Vec<Arc<Spool>>,
}

impl Concatenation {
    pub fn new(spools: Vec<Arc<Spool>>) -> Self {
        Self { schema: common_schema(&spools.iter().map(|spool| spool.schema().clone()).collect::<Vec<_>>()), spools }
    }

    pub fn len(&self) -> u64 {
        self.arrivals().map(|(_, rows)| rows).sum()
    }

    /// When each batch came, and its number of rows.
    pub fn arrivals(&self) -> impl Iterator<Item = (Instant, u64)> {
        self.spools.iter().flat_map(|spool| spool.arrivals())
    }

    /// Its spool, if it has but one, and that lies in the cluster's storage.
    #[cfg(feature = "ballista")]
    pub fn only_remote(&self) -> Option<Arc<Spool>> {
        if let [only] = &self.spools[..] { only.remote_files().map(|_| only.clone()) } else { None }
    }

    pub fn into_spool(self, scratch: &Path) -> Result<Arc<Spool>> {
        if let [only] = &self.spools[..] {
            return Ok(only.clone());
        }
        let mut spooler = Spooler::new(&self.schema);
        self.into_rows().try_for_each(|rows| spooler.push(&rows?, scratch)).map(|()| spooler.finish())
    }

    pub fn into_rows(self) -> impl Iterator<Item = Result<Rows>> {
        self.into_tasks().map(|task| Ok(task?()?.ports.remove(0)))
    }

    pub fn into_tasks(self) -> impl Iterator<Item = Result<Task>> {
        self.spools.into_iter().flat_map(Spool::parts).map(move |part| {
            let schema = self.schema.clone();
            Ok(Box::new(move || widen(&part.read()?, &schema).map(Outcome::of)) as Task)
        })
    }
}

pub(super) fn widen(rows: &Rows, schema: &SchemaRef) -> Result<Rows> {
    if rows.batch.schema_ref() == schema {
        return Ok(rows.clone());
    }
    let exact = arrow::compute::CastOptions { safe: false, ..Default::default() };
    let columns = schema.fields().iter().map(|field| {
        Ok(match field_position(rows.batch.schema_ref(), field.name()).map(|at| rows.batch.column(at)) {
            None => new_null_array(field.data_type(), rows.len()),
            Some(column) if field.data_type().is_string() => Arc::new(as_text(column)?),
            Some(column) => arrow::compute::cast_with_options(column, field.data_type(), &exact)?,
        })
    });
    Ok(rows.with_columns(schema, columns.collect::<Result<_>>()?)?)
}
