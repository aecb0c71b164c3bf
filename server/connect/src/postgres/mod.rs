//! PostgreSQL.

mod batches;
mod columns;
mod copy;
mod cursor;
mod numeric;
mod server;

use std::{borrow::Borrow, sync::Arc};

use arrow::array::RecordBatch;
use bytes::BytesMut;
use cursor::Cursor;
use futures::TryStreamExt;
use lenswork_script::sql::Dialect;
use server::{Backend, Open, first_value};
pub use server::{PINNED, Server};
use tokio_postgres::{
    Client, Statement,
    error::{Severity, SqlState},
    types::{Format, IsNull, ToSql, Type, to_sql_checked},
};

use crate::{
    Access, Argument, ArgumentType, Call, Context, Destination, Error, Reply, Result, Rows,
    session::Driver,
    watch::{BRIEF, Watched},
};

/// One connection. If it is dropped in the middle of a statement, that is cancelled: closing alone would leave it running.
pub struct Link {
    /// `None` once it has been given up.
    open: Option<Open>,
    server: Arc<Server>,
    context: Context,
    access: Access,
    is_in_transaction: bool,
    is_busy: bool,
    is_reusable: bool,
    prepared: batches::Prepared,
}

impl Link {
    pub fn open(server: &Arc<Server>, access: Access, context: &Context) -> Result<Self> {
        Ok(Self {
            open: Some(context.wait(server.take(context))?),
            server: server.clone(),
            context: context.clone(),
            access,
            is_in_transaction: false,
            is_busy: false,
            is_reusable: true,
            prepared: batches::Prepared::default(),
        })
    }

    fn with_client<T>(&mut self, work: impl AsyncFnOnce(&Client) -> Result<T>) -> Result<T> {
        let open = self.open.as_ref().ok_or(Error::Cancelled)?;
        let outcome = self.context.wait(Backend(&self.server, open).watch(work(&open.client)));
        self.is_busy |= matches!(outcome, Err(Error::Cancelled | Error::Lost(_)));
        outcome
    }

    pub fn query(mut self, call: Call<'_>) -> Result<Rows> {
        self.begin()?;
        self.is_reusable &= !call.statement.may_change_session;
        let statement = self.prepare(&call.statement.sql, call.arguments)?;
        if statement.columns().is_empty() {
            return Err(Error::not_a_query());
        }
        Cursor::start(&mut self, &statement, call.arguments)?.stream(self)
    }

    /// An argument takes the type of its place, as a quoted literal would. Where that says too little, as in
    /// `:a + :b`, it gets its own.
    fn prepare(&mut self, sql: &str, arguments: &[impl Borrow<ArgumentType>]) -> Result<Statement> {
        let may_go_again = !arguments.is_empty();
        let has_savepoint = may_go_again && self.is_in_transaction;
        let types = |is_strict| arguments.iter().map(|it| declared_type(*it.borrow(), is_strict)).collect::<Vec<_>>();
        self.with_client(async |client| {
            let around =
                async |sql| if has_savepoint { client.batch_execute(sql).await.map_err(failed) } else { Ok(()) };
            let loose = types(false);
            let (saved, mut prepared) =
                futures::join!(around("savepoint lenswork_prepare"), client.prepare_typed(sql, &loose));
            saved?;
            let is_vague =
                |code: &SqlState| [SqlState::AMBIGUOUS_FUNCTION, SqlState::INDETERMINATE_DATATYPE].contains(code);
            if may_go_again && prepared.as_ref().is_err_and(|error| error.code().is_some_and(is_vague)) {
                around("rollback to savepoint lenswork_prepare").await?;
                prepared = client.prepare_typed(sql, &types(true)).await;
            }
            let statement = prepared.map_err(failed)?;
            around("release savepoint lenswork_prepare").await.map(|()| statement)
        })
    }
}

impl Borrow<ArgumentType> for Argument<'_> {
    fn borrow(&self) -> &ArgumentType {
        &self.kind
    }
}

/// A fraction always has its own type, since `:price * 2` would else be read as whole numbers.
fn declared_type(kind: ArgumentType, is_strict: bool) -> Type {
    match kind {
        ArgumentType::Decimal | ArgumentType::Float => Type::NUMERIC,
        ArgumentType::Binary => Type::BYTEA,
        _ if !is_strict => Type::UNKNOWN,
        ArgumentType::Integer => Type::INT8,
        ArgumentType::Boolean => Type::BOOL,
        ArgumentType::Instant => Type::TIMESTAMPTZ,
        ArgumentType::Text | ArgumentType::Unknown => Type::TEXT,
    }
}

impl Driver for Link {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn begin(&mut self) -> Result<()> {
        self.is_in_transaction = true;
        self.control(if self.access == Access::Read { "begin read only" } else { "begin" })
    }

    fn commit(&mut self) -> Result<()> {
        let open = self.open.as_ref().ok_or(Error::Cancelled)?;
        self.is_in_transaction = false;
        // After an error, a bare `commit` would roll back and report success. The `select` fails then.
        let commit = async {
            open.client.batch_execute("select; commit").await.map_err(|error| match is_refusal(&error) {
                true => Error::Database(failed(error).to_string()),
                false => failed(error),
            })
        };
        // Whoever asks for the receipt next would wait for this connection's locks.
        let outcome = self.context.wait_for_commit(Backend(&self.server, open).watch(commit));
        outcome.inspect_err(|error| match error {
            Error::Database(_) => self.is_reusable = false,
            _ => self.open = None,
        })
    }

    fn control(&mut self, sql: &str) -> Result<()> {
        self.is_in_transaction &= sql != "rollback";
        self.with_client(async |client| client.batch_execute(sql).await.map_err(failed))
    }

    fn has_written(&mut self) -> Result<bool> {
        self.with_client(async |client| Ok(first_value(client, "select txid_current_if_assigned()").await?.is_some()))
    }

    fn run(&mut self, call: Call<'_>, keeps_rows: bool) -> Result<Reply> {
        if self.access == Access::Read && !self.is_in_transaction {
            return Err(Error::not_a_query());
        }
        let statement = self.prepare(&call.statement.sql, call.arguments)?;
        let reply = if keeps_rows && !statement.columns().is_empty() {
            Cursor::start(self, &statement, call.arguments)?.hold(self)?
        } else {
            let count = self.with_client(async |client| {
                let mut rows = std::pin::pin!(client.query_raw(&statement, call.arguments).await.map_err(failed)?);
                while rows.try_next().await.map_err(failed)?.is_some() {}
                Ok(rows.rows_affected().unwrap_or(0))
            });
            Reply { count: count?, rows: None }
        };
        if call.statement.may_change_session {
            self.is_reusable = false;
            self.control(PINNED)?;
        }
        Ok(reply)
    }

    fn run_each(&mut self, calls: &[Call<'_>]) -> Result<u64> {
        batches::run(self, calls)
    }

    fn can_copy(&self) -> bool {
        true
    }

    fn copy(&mut self, destination: &Destination, batches: &mut dyn Iterator<Item = RecordBatch>) -> Result<()> {
        copy::run(self, destination, batches)
    }

    fn schema(&mut self) -> Result<String> {
        Ok(self.open.as_ref().ok_or(Error::Cancelled)?.schema.clone())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let Some(open) = self.open.take() else { return };
        // If the server cannot be reached, closing the connection is all that is left.
        let is_clean = self.context.runtime.block_on(async {
            if self.is_busy {
                let _ = tokio::time::timeout(BRIEF, open.client.cancel_token().cancel_query(open.tls.clone())).await;
                return false;
            }
            !self.is_in_transaction
                || matches!(tokio::time::timeout(BRIEF, open.client.batch_execute("rollback")).await, Ok(Ok(())))
        });
        if is_clean && self.is_reusable {
            self.server.give_back(open, &self.context);
        }
    }
}

fn is_refusal(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_some_and(|refusal| refusal.parsed_severity() == Some(Severity::Error))
}

fn failed(error: tokio_postgres::Error) -> Error {
    let Some(refusal) = error.as_db_error() else {
        let cause = std::error::Error::source(&error).map_or(String::new(), |cause| format!(": {cause}"));
        return Error::Lost(format!("{error}{cause}"));
    };
    let parts = [Some(refusal.message()), refusal.detail(), refusal.hint()];
    let message = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    if is_refusal(&error) && !is_trouble(refusal.code().code()) {
        Error::Database(message)
    } else {
        Error::Lost(message)
    }
}

/// Whether a SQLSTATE speaks of the server's state, so that no row is to be blamed: a broken connection, a deadlock, a
/// lack of disk or memory, a lock or a statement that has timed out, or a fault of the server.
pub fn is_trouble(state: &str) -> bool {
    ["08", "40", "53", "55P03", "57", "58", "XX001", "XX002"].iter().any(|class| state.starts_with(class))
}

/// Sent as text, so that the server reads it as the type that its place calls for.
impl ToSql for Argument<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some(text) = self.text else { return Ok(IsNull::Yes) };
        out.extend_from_slice(if self.kind == ArgumentType::Binary { br"\x" } else { b"" });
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
