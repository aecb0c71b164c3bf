//! A statement's rows, read in binary and batch by batch.

use std::pin::Pin;

use arrow::{
    array::ArrayRef,
    datatypes::{Schema, SchemaRef},
};
use futures::StreamExt;
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, types};
use tokio_postgres::{RowStream, Statement};
use tokio_util::task::AbortOnDropHandle;

use super::{Link, columns::Column, failed};
use crate::{Argument, Error, Reply, Result, Rows, settle::Unsettled};

pub struct Cursor {
    rows: Pin<Box<RowStream>>,
    columns: Vec<Column>,
    schema: SchemaRef,
    count: u64,
    is_done: bool,
}

/// A batch that is being read, and the cursor that comes back with it.
type Reading = AbortOnDropHandle<(Cursor, Result<Vec<ArrayRef>>)>;

impl Cursor {
    pub fn start(link: &mut Link, statement: &Statement, arguments: &[Argument<'_>]) -> Result<Self> {
        let columns: Vec<Column> = statement.columns().iter().map(Column::new).collect::<Result<_>>()?;
        let rows = link.with_client(async |client| client.query_raw(statement, arguments).await.map_err(failed))?;
        let schema = Schema::new(columns.iter().map(Column::field).collect::<Vec<_>>()).into();
        link.is_busy = true;
        Ok(Self { rows: Box::pin(rows), columns, schema, count: 0, is_done: false })
    }

    /// Gives the rows as they come, unless some column's type depends on its values.
    pub fn stream(self, mut link: Link) -> Result<Rows> {
        if self.columns.iter().any(|column| column.settled_type().is_some()) {
            return self.hold(&mut link)?.rows.ok_or_else(Error::not_a_query);
        }
        let (schema, mut next) = (self.schema.clone(), Some((self.read_on(&link), link)));
        let batches = std::iter::from_fn(move || {
            let (reading, mut link) = next.take()?;
            Some(Self::finish(reading, &mut link).and_then(|(cursor, columns)| {
                let batch = types::conform(&columns, columns[0].len(), &cursor.schema)?;
                next = (!cursor.is_done).then(|| (cursor.read_on(&link), link));
                Ok(batch)
            }))
        });
        Ok(Rows { schema, batches: Box::new(batches) })
    }

    /// Reads all rows first.
    pub fn hold(mut self, link: &mut Link) -> Result<Reply> {
        let mut unsettled = Unsettled::new(&self.schema, &link.context);
        while !self.is_done {
            let (cursor, columns) = Self::finish(self.read_on(link), link)?;
            unsettled.push(&columns)?;
            self = cursor;
        }
        Ok(Reply {
            count: self.count,
            rows: Some(unsettled.settle(self.columns.iter().map(Column::settled_type).collect())?),
        })
    }

    /// In a task, which shares a thread with the connection's. Another thread would be woken for every few rows.
    fn read_on(mut self, link: &Link) -> Reading {
        AbortOnDropHandle::new(link.context.runtime.spawn(async move {
            let columns = self.next_batch().await;
            (self, columns)
        }))
    }

    fn finish(reading: Reading, link: &mut Link) -> Result<(Self, Vec<ArrayRef>)> {
        let (cursor, columns) = link.with_client(async |_| reading.await.map_err(|_| Error::Cancelled))?;
        link.is_busy = !cursor.is_done;
        Ok((cursor, columns?))
    }

    async fn next_batch(&mut self) -> Result<Vec<ArrayRef>> {
        let (mut rows, mut bytes) = (0, 0);
        while rows < BATCH_ROWS && bytes < BATCH_BYTES {
            let row = self.rows.next().await.transpose();
            self.is_done = !matches!(row, Ok(Some(_)));
            let Some(row) = row.map_err(failed)? else { break };
            (rows, bytes, self.count) = (rows + 1, bytes + row.raw_size_bytes(), self.count + 1);
            for (at, column) in self.columns.iter_mut().enumerate() {
                let pushed = column.push(&row, at);
                pushed.map_err(|cause| {
                    Error::Database(format!("row {}: column `{}` {cause}", self.count, column.name))
                })?;
            }
        }
        Ok(self.columns.iter_mut().map(Column::finish_batch).collect())
    }
}
