//! PostgreSQL: a prepared query in a read-only transaction, with its rows read in binary.

mod columns;
mod numeric;

use std::{pin::Pin, time::Duration};

use arrow::array::ArrayRef;
use bytes::BytesMut;
use columns::Column;
use futures::StreamExt;
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, types};
use tokio_postgres::{
    Client, NoTls, RowStream,
    types::{Format, IsNull, ToSql, Type, to_sql_checked},
};

use crate::{Argument, Context, Error, Result, Rows, config::PostgresServer, settle::Unsettled};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub fn query(server: &PostgresServer, sql: &str, arguments: Vec<Argument>, context: &Context) -> Result<Rows> {
    let session = Session { client: wait(context, connect(server))?, context: context.clone(), is_done: false };
    let (statement, rows) = wait(context, async {
        let client = &session.client;
        // Arguments are sent as ISO text, which must not be read by the server's own date order.
        let begin = client.batch_execute("begin read only; set local datestyle = 'iso, ymd'");
        let ((), statement) = futures::try_join!(begin, client.prepare(sql)).map_err(failed)?;
        if statement.columns().is_empty() {
            return Err(Error::Database("a query is read-only, and must return rows".to_owned()));
        }
        let rows = client.query_raw(&statement, arguments).await.map_err(failed)?;
        Ok((statement, rows))
    })?;
    let columns: Vec<Column> = statement.columns().iter().map(Column::new).collect::<Result<_>>()?;
    let schema = types::schema(columns.iter().map(|column| (&column.name, column.data_type())));
    let mut cursor = Cursor { session, rows: Box::pin(rows), columns, count: 0 };

    if cursor.columns.iter().any(|column| column.settled_type().is_some()) {
        let mut unsettled = Unsettled::new(&schema, context);
        cursor.by_ref().try_for_each(|columns| unsettled.push(&columns?))?;
        return unsettled.settle(cursor.columns.iter().map(Column::settled_type).collect());
    }
    let batch_schema = schema.clone();
    let batches = cursor
        .map(move |columns| columns.and_then(|columns| Ok(types::conform(&columns, columns[0].len(), &batch_schema)?)));
    Ok(Rows { schema, batches: Box::new(batches) })
}

async fn connect(server: &PostgresServer) -> Result<Client> {
    let mut config = server.config.clone();
    if let Some(password) = &server.password {
        config.password(password.read()?);
    }
    if config.get_application_name().is_none() {
        config.application_name("lenswork");
    }
    let timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
    let silent = |_| Error::Database(format!("the server did not answer in {} s", timeout.as_secs()));
    let (client, connection) =
        tokio::time::timeout(timeout, config.connect(NoTls)).await.map_err(silent)?.map_err(failed)?;
    // The connection's errors reach the client's calls.
    tokio::spawn(connection);
    Ok(client)
}

fn wait<T>(context: &Context, work: impl Future<Output = Result<T>>) -> Result<T> {
    context.runtime.block_on(context.cancel.run_until_cancelled(work)).unwrap_or(Err(Error::Cancelled))
}

fn failed(error: tokio_postgres::Error) -> Error {
    Error::Database(match (error.as_db_error(), std::error::Error::source(&error)) {
        (Some(refusal), _) => {
            refusal.message().to_owned() + &refusal.hint().map_or(String::new(), |hint| format!("; {hint}"))
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    })
}

/// Cancels its statement when it is dropped early. Closing the connection alone would leave that running.
struct Session {
    client: Client,
    context: Context,
    is_done: bool,
}

impl Drop for Session {
    fn drop(&mut self) {
        if !self.is_done {
            let token = self.client.cancel_token();
            // If the server cannot be reached, there is nothing more to try.
            let _ = self
                .context
                .runtime
                .block_on(async { tokio::time::timeout(Duration::from_secs(2), token.cancel_query(NoTls)).await });
        }
    }
}

struct Cursor {
    session: Session,
    rows: Pin<Box<RowStream>>,
    columns: Vec<Column>,
    count: u64,
}

impl Iterator for Cursor {
    type Item = Result<Vec<ArrayRef>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.session.is_done {
            return None;
        }
        Some(wait(&self.session.context, async {
            let (mut rows, mut bytes) = (0, 0);
            while rows < BATCH_ROWS && bytes < BATCH_BYTES {
                let Some(row) = self.rows.next().await.transpose().map_err(failed)? else {
                    self.session.is_done = true;
                    break;
                };
                (rows, bytes, self.count) = (rows + 1, bytes + row.raw_size_bytes(), self.count + 1);
                for (at, column) in self.columns.iter_mut().enumerate() {
                    let pushed = column.push(&row, at);
                    pushed.map_err(|cause| {
                        Error::Database(format!("row {}: column `{}` {cause}", self.count, column.name))
                    })?;
                }
            }
            Ok(self.columns.iter_mut().map(Column::finish_batch).collect())
        }))
    }
}

/// Sent as text, so that the server reads it as the type that its place calls for.
impl ToSql for Argument {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some(text) = &self.text else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
