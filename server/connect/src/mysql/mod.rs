//! MySQL and MariaDB.

mod columns;
mod server;

use std::{sync::Arc, time::Duration};

use arrow::{
    array::{ArrayRef, RecordBatch},
    datatypes::{Schema, SchemaRef},
};
use columns::Column;
use lenswork_script::sql::{Dialect, Marks, Verb};
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, names::count, types};
use mysql_async::{Conn, Params, Value, consts::ColumnType, prelude::Queryable};
pub use server::{PINNED, Server};
use tokio::sync::mpsc;

use crate::{
    Access, Argument, ArgumentType, Call, Context, Error, Reply, Result, Rows, session::Driver, settle::Unsettled,
};

const PATIENCE: Duration = Duration::from_secs(2);

/// One connection. If it is dropped in the middle of a statement, that is killed.
pub struct Link {
    /// `None` while a task reads a result from it.
    connection: Option<Conn>,
    id: u32,
    server: Arc<Server>,
    context: Context,
    access: Access,
    is_busy: bool,
    has_written: bool,
}

impl Link {
    pub fn open(server: &Arc<Server>, access: Access, context: &Context) -> Result<Self> {
        let connection = context.wait(server.take(context))?;
        let (id, connection) = (connection.id(), Some(connection));
        Ok(Self {
            connection,
            id,
            server: server.clone(),
            context: context.clone(),
            access,
            is_busy: false,
            has_written: false,
        })
    }

    fn with_connection<T>(&mut self, work: impl AsyncFnOnce(&mut Conn) -> Result<T>) -> Result<T> {
        let outcome = self.context.wait(work(self.connection.as_mut().ok_or(Error::Cancelled)?));
        self.is_busy |= matches!(outcome, Err(Error::Cancelled));
        outcome
    }

    /// A task reads the rows, since a result borrows its connection.
    pub fn query(mut self, call: Call<'_>) -> Result<Rows> {
        // A definition would commit, and so leave the read-only transaction.
        if call.statement.verb == Verb::SelfCommitting {
            return Err(Error::not_a_query());
        }
        self.begin()?;
        let (mut connection, (sender, mut batches)) =
            (self.connection.take().ok_or(Error::Cancelled)?, mpsc::channel(2));
        let (sql, params, context) = (call.statement.sql.clone(), params(call.arguments), self.context.clone());
        let mut reader = Some(tokio_util::task::AbortOnDropHandle::new(self.context.runtime.spawn(async move {
            let send = |batch| async { sender.send(batch).await.map_err(|_| Error::Cancelled) };
            read(&mut connection, sql, params, &context, send).await.map(|_| connection)
        })));
        self.is_busy = true;
        let mut batches = std::iter::from_fn(move || {
            let context = self.context.clone();
            let next = context.wait(async {
                let batch = batches.recv().await;
                if let Some(reader) = reader.take_if(|_| batch.is_none()) {
                    self.is_busy = false;
                    self.connection = Some(reader.await.map_err(|_| Error::Cancelled)??);
                }
                Ok(batch)
            });
            next.transpose()
        });
        let first: RecordBatch = batches.next().ok_or_else(Error::not_a_query)??;
        Ok(Rows { schema: first.schema(), batches: Box::new([Ok(first)].into_iter().chain(batches)) })
    }
}

/// Gives `take` the result's batches, of which there is at least one if there are columns. Returns the count of rows.
async fn read<F: Future<Output = Result<()>>>(
    connection: &mut Conn,
    sql: String,
    params: Params,
    context: &Context,
    mut take: impl FnMut(RecordBatch) -> F,
) -> Result<u64> {
    let mut result = connection.exec_iter(sql, params).await.map_err(failed)?;
    let described = result.columns().unwrap_or_default();
    let mut columns: Vec<Column> = described.iter().map(Column::new).collect::<Result<_>>()?;
    let schema: SchemaRef = Schema::new(columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>()).into();
    let (mut total, mut is_done, mut scratch) =
        (if columns.is_empty() { result.affected_rows() } else { 0 }, columns.is_empty(), String::new());
    while !is_done {
        let (mut rows, mut bytes) = (0, 0);
        while rows < BATCH_ROWS && bytes < BATCH_BYTES {
            let row = result.next().await.map_err(failed)?;
            is_done = row.is_none();
            let Some(row) = row else { break };
            (rows, total) = (rows + 1, total + 1);
            for ((column, value), described) in columns.iter_mut().zip(row.unwrap()).zip(described.iter()) {
                let pushed = column.push(value, described.column_type() == ColumnType::MYSQL_TYPE_BIT, &mut scratch);
                bytes += pushed.map_err(|cause| {
                    Error::Database(format!("row {total}: column `{}` {cause}", column.field.name()))
                })?;
            }
        }
        let arrays: Vec<ArrayRef> = columns.iter_mut().map(Column::finish_batch).collect::<Result<_>>()?;
        take(types::conform(&arrays, rows, &schema)?).await?;
    }
    for column in columns.iter().filter(|column| column.invalid_dates > 0) {
        context.notices.lock().push(format!(
            "column `{}` has {}, read as NULL",
            column.field.name(),
            count(column.invalid_dates, "invalid date")
        ));
    }
    result.drop_result().await.map_err(failed).map(|()| total)
}

impl Driver for Link {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn begin(&mut self) -> Result<()> {
        self.has_written = false;
        self.control(if self.access == Access::Read { "start transaction read only" } else { "start transaction" })
    }

    fn commit(&mut self) -> Result<()> {
        let connection = self.connection.as_mut().ok_or(Error::Cancelled)?;
        // A refusal too may come from a server that has committed, and is shutting down.
        let committed = self.context.wait_for_commit(async {
            connection.query_drop("commit").await.map_err(|it| Error::Lost(failed(it).to_string()))
        });
        committed.inspect_err(|_| self.is_busy = true)
    }

    fn control(&mut self, sql: &str) -> Result<()> {
        self.with_connection(async |connection| connection.query_drop(sql).await.map_err(failed))
    }

    fn has_written(&mut self) -> Result<bool> {
        Ok(self.has_written)
    }

    fn run(&mut self, call: Call<'_>, keeps_rows: bool) -> Result<Reply> {
        let (sql, context, mut held) = (&call.statement.sql, self.context.clone(), None::<Unsettled>);
        self.has_written |= call.statement.verb != Verb::Select;
        let count = self.with_connection(async |connection| {
            // Not every statement can be prepared.
            if call.arguments.is_empty() && !keeps_rows && call.statement.verb != Verb::Select {
                return connection.query_drop(sql).await.map_err(failed).map(|()| connection.affected_rows());
            }
            let hold = |batch: RecordBatch| {
                let held = keeps_rows.then(|| held.get_or_insert_with(|| Unsettled::new(batch.schema_ref(), &context)));
                std::future::ready(held.map_or(Ok(()), |held| held.push(batch.columns())))
            };
            read(connection, sql.clone(), params(call.arguments), &context, hold).await
        })?;
        if call.statement.may_change_session {
            self.control(PINNED)?;
        }
        Ok(Reply { count, rows: held.map(|held| held.settle(Vec::new())).transpose()? })
    }

    fn run_each(&mut self, calls: &[Call<'_>]) -> Result<u64> {
        const MOST_ARGUMENTS: usize = 60_000;
        const MOST_BYTES: usize = 2 << 20;
        let mut count = 0;
        for alike in calls.chunk_by(|a, b| std::ptr::eq(a.statement, b.statement)) {
            let statement = alike[0].statement;
            let widest = alike
                .iter()
                .map(|call| call.arguments.iter().flat_map(|it| it.text).map(str::len).sum::<usize>())
                .max();
            let fitting = (MOST_ARGUMENTS / statement.places.len().max(1)).min(MOST_BYTES / widest.unwrap_or(0).max(1));
            // A power of two, so that few statements are prepared.
            let size = 1 << fitting.min(alike.len()).clamp(1, 512).ilog2();
            let Some(insert) = statement.plain_insert.as_ref().filter(|_| size > 1) else {
                count +=
                    alike.iter().try_fold(0, |count, call| self.run(*call, false).map(|reply| count + reply.count))?;
                continue;
            };
            let (groups, sql) = (alike.chunks_exact(size), statement.repeated(insert, size, Marks::Plain));
            self.has_written = true;
            for group in groups.clone() {
                let params = params(group.iter().flat_map(|call| call.arguments));
                count += self.with_connection(async |it| {
                    it.exec_drop(&sql, params).await.map_err(failed).map(|()| it.affected_rows())
                })?;
            }
            count += self.run_each(groups.remainder())?;
        }
        Ok(count)
    }

    fn schema(&mut self) -> Result<String> {
        Ok(self.server.user_and_name().1)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let (server, id, is_busy, mut connection) = (&self.server, self.id, self.is_busy, self.connection.take());
        // If the server cannot be reached, closing the connection is all that is left.
        let ended = self.context.runtime.block_on(async {
            let end = async {
                if is_busy {
                    server.connect().await.ok()?.query_drop(format!("kill {id}")).await.ok()?;
                }
                connection.as_mut().filter(|_| !is_busy)?.query_drop("rollback").await.ok()
            };
            let ended = tokio::time::timeout(PATIENCE, end).await.ok().flatten();
            ended.and(connection)
        });
        ended.into_iter().for_each(|connection| self.server.give_back(connection, &self.context));
    }
}

fn failed(error: mysql_async::Error) -> Error {
    /// A shutdown, a deadlock, an interruption and a kill, all of which end the transaction.
    const FATAL: [u16; 4] = [1053, 1213, 1317, 1927];
    match error {
        mysql_async::Error::Server(refusal) if FATAL.contains(&refusal.code) => Error::Lost(refusal.message),
        mysql_async::Error::Server(refusal) => Error::Database(refusal.message),
        other => Error::Lost(other.to_string()),
    }
}

fn params<'a>(arguments: impl IntoIterator<Item = &'a Argument<'a>>) -> Params {
    let values: Vec<Value> = arguments.into_iter().map(value).collect();
    if values.is_empty() { Params::Empty } else { Params::Positional(values) }
}

fn value(argument: &Argument<'_>) -> Value {
    let Some(text) = argument.text else { return Value::NULL };
    let typed = match argument.kind {
        ArgumentType::Integer | ArgumentType::Decimal => {
            text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::UInt)).ok()
        }
        ArgumentType::Float => text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Double),
        ArgumentType::Boolean => Some(Value::Int((text == "true").into())),
        ArgumentType::Binary => hex::decode(text).ok().map(Value::Bytes),
        ArgumentType::Instant => crate::argument::in_utc(text).map(Value::from),
        ArgumentType::Text | ArgumentType::Unknown => None,
    };
    typed.unwrap_or_else(|| text.into())
}
