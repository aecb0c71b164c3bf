//! MySQL and MariaDB.

mod columns;
mod server;

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, RecordBatch},
    datatypes::{Schema, SchemaRef},
};
use columns::Column;
use lenswork_script::sql::{Dialect, Marks, Verb};
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, names::count, types};
use mysql_async::{Conn, Params, Value, consts::ColumnType, prelude::Queryable};
use server::{Backend, Open};
pub use server::{PINNED, Server};
use tokio::sync::mpsc;

use crate::{
    Access, Argument, ArgumentType, Call, Context, Error, Reply, Result, Rows,
    session::Driver,
    settle::Unsettled,
    watch::{BRIEF, Watched},
};

/// A step's log gets no more of the server's warnings.
const MOST_NOTICES: usize = 10;

/// One connection. If it is dropped in the middle of a statement, that is killed.
pub struct Link {
    /// `None` while a task reads a result from it.
    connection: Option<Open>,
    backend: Backend,
    context: Context,
    access: Access,
    is_busy: bool,
    has_written: bool,
}

impl Link {
    pub fn open(server: &Arc<Server>, access: Access, context: &Context) -> Result<Self> {
        let (connection, identity) = context.wait(server.take(context))?;
        Ok(Self {
            connection: Some(connection),
            backend: Backend { server: server.clone(), identity },
            context: context.clone(),
            access,
            is_busy: false,
            has_written: false,
        })
    }

    fn with_connection<T>(&mut self, work: impl AsyncFnOnce(&mut Conn) -> Result<T>) -> Result<T> {
        let outcome = self.context.wait(self.backend.watch(work(self.connection.as_mut().ok_or(Error::Cancelled)?)));
        self.is_busy |= matches!(outcome, Err(Error::Cancelled | Error::Lost(_)));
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
        let (context, backend) = (self.context.clone(), self.backend.clone());
        let mut batches = std::iter::from_fn(move || {
            // The whole link, and not only some of its fields, must live as long as the rows.
            let link = &mut self;
            let next = context.wait(backend.watch(async {
                let batch = batches.recv().await;
                if let Some(reader) = reader.take_if(|_| batch.is_none()) {
                    link.is_busy = false;
                    link.connection = Some(reader.await.map_err(|_| Error::Cancelled)??);
                }
                Ok(batch)
            }));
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
    result.drop_result().await.map_err(failed)?;
    heed_warnings(connection, context).await.map(|()| total)
}

/// Runs after a statement, and returns the rows that it has changed.
async fn changed_rows(connection: &mut Conn, context: &Context) -> Result<u64> {
    let count = connection.affected_rows();
    heed_warnings(connection, context).await.map(|()| count)
}

/// Even a strict server only warns when it cuts a result short, or reads `'7a'` as 7.
async fn heed_warnings(connection: &mut Conn, context: &Context) -> Result<()> {
    /// By `group_concat_max_len`, `max_allowed_packet`, and MariaDB's `max_recursive_iterations`.
    const CUT_SHORT: [u16; 3] = [1260, 1301, 1931];
    if connection.get_warnings() == 0 {
        return Ok(());
    }
    for (level, code, message) in
        connection.query::<(String, u16, Vec<u8>), _>("show warnings").await.map_err(failed)?
    {
        let (message, mut notices) = (String::from_utf8_lossy(&message), context.notices.lock());
        if CUT_SHORT.contains(&code) {
            return Err(Error::Database(format!("the server has cut the result short: {message}")));
        } else if level != "Note" && notices.len() < MOST_NOTICES {
            notices.push(format!("the database warns: {message}"));
        }
    }
    Ok(())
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
        let committed =
            self.context.wait_for_commit(self.backend.watch(async {
                connection.query_drop("commit").await.map_err(|it| Error::Lost(failed(it).to_string()))
            }));
        // Whoever asks for the receipt next would wait for this connection's locks.
        committed.inspect_err(|_| self.connection = None)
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
                connection.query_drop(sql).await.map_err(failed)?;
                return changed_rows(connection, &context).await;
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
        let (mut count, context) = (0, self.context.clone());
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
                    it.exec_drop(&sql, params).await.map_err(failed)?;
                    changed_rows(it, &context).await
                })?;
            }
            count += self.run_each(groups.remainder())?;
        }
        Ok(count)
    }

    fn schema(&mut self) -> Result<String> {
        Ok(self.backend.server.user_and_name().1)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let (backend, is_busy, mut connection) = (&self.backend, self.is_busy, self.connection.take());
        // If the server cannot be reached, closing the connection is all that is left.
        let ended = self.context.runtime.block_on(async {
            let end = async {
                if is_busy {
                    backend.end().await;
                }
                connection.as_mut().filter(|_| !is_busy)?.query_drop("rollback").await.ok()
            };
            let ended = tokio::time::timeout(BRIEF, end).await.ok().flatten();
            ended.and(connection)
        });
        ended.into_iter().for_each(|open| backend.server.give_back(open, backend.identity.clone(), &self.context));
    }
}

fn failed(error: mysql_async::Error) -> Error {
    /// A shutdown, a deadlock, an interruption, a kill and too large a packet, all of which end the transaction.
    const FATAL: [u16; 5] = [1053, 1213, 1317, 1927, 1153];
    /// No row is to blame for a lack of disk, memory or locks, a read-only server, or a lock or statement that times out.
    const TROUBLE: [u16; 12] = [1021, 1030, 1114, 1037, 1038, 1041, 1206, 1290, 1836, 1205, 1969, 3024];
    match error {
        mysql_async::Error::Server(refusal) if FATAL.iter().chain(&TROUBLE).any(|code| *code == refusal.code) => {
            Error::Lost(refusal.message)
        }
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
