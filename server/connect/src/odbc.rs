//! Any database that has an ODBC driver. Values cross as text, so that none is rounded.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, StringViewBuilder},
    datatypes::DataType,
};
use lenswork_script::sql::{Dialect, Verb};
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, FieldType, types};
use odbc_api::{
    Connection, ConnectionOptions, Cursor, IntoParameter,
    handles::{AsStatementRef, Statement},
    parameter::{InputParameter, VarWCharBox},
    sys,
};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Access, Argument, ArgumentType, Call, Context, Error, Reply, Result, Rows, Secret,
    session::Driver,
    settle::{Settled, Unsettled},
};

pub struct Link {
    connection: Connection<'static>,
    dialect: Dialect,
    context: Context,
    access: Access,
    has_written: bool,
}

impl Link {
    pub fn open(
        settings: &str,
        password: Option<&Secret>,
        dialect: Dialect,
        access: Access,
        context: &Context,
    ) -> Result<Self> {
        let password = password.map(Secret::read).transpose()?;
        let settings = password.map_or(settings.to_owned(), |it| {
            format!("{};PWD={}", settings.trim_end_matches(';'), odbc_api::escape_attribute_value(&it))
        });
        let options = ConnectionOptions { login_timeout_sec: Some(30), ..Default::default() };
        let connection = odbc_api::environment().and_then(|it| it.connect_with_connection_string(&settings, options));
        let connection = connection.map_err(|error| Error::Lost(failed(error).to_string()))?;
        let mut link = Self { connection, dialect, context: context.clone(), access, has_written: false };
        link.pin().map(|()| link)
    }

    /// Data is escaped, and dates are written, for these settings.
    fn pin(&mut self) -> Result<()> {
        match self.dialect {
            Dialect::Sqlite => Ok(()),
            Dialect::Postgres => self.control(crate::postgres::PINNED),
            Dialect::Mysql => self.control(crate::mysql::PINNED),
            Dialect::SqlServer => self.control("set quoted_identifier on; set dateformat ymd"),
            Dialect::Oracle => self.control(
                "alter session set nls_date_format = 'YYYY-MM-DD HH24:MI:SS' nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF' \
                 nls_timestamp_tz_format = 'YYYY-MM-DD HH24:MI:SS.FF' nls_numeric_characters = '.,' time_zone = 'UTC'",
            ),
        }
    }

    /// Its transaction is never committed.
    pub fn query(mut self, call: Call<'_>) -> Result<Rows> {
        if call.statement.verb != Verb::Select {
            return Err(Error::not_a_query());
        }
        self.begin()?;
        self.run(call, true)?.rows.ok_or_else(Error::not_a_query)
    }

    fn execute(&mut self, sql: &str, arguments: &[Argument<'_>], keeps_rows: bool) -> Result<Reply> {
        let mut statement = self.connection.preallocate().map_err(failed)?;
        let _watch = Watch::new(statement.as_stmt_ref().as_sys(), &self.context);
        let parameters: Vec<Box<dyn InputParameter>> = arguments.iter().map(parameter).collect();
        let selected = statement
            .execute(sql, &parameters[..])
            .map_err(failed)
            .and_then(|cursor| cursor.map(|it| read(it, &self.context)).transpose());
        match selected {
            _ if self.context.cancel.is_cancelled() => Err(Error::Cancelled),
            Ok(Some(reply)) => Ok(Reply { rows: reply.rows.filter(|_| keeps_rows), ..reply }),
            Ok(None) => Ok(Reply { count: statement.row_count().ok().flatten().unwrap_or(0) as u64, rows: None }),
            Err(error) => Err(error),
        }
    }
}

/// Cancels a statement when its job is cancelled. It must be dropped before the statement.
struct Watch {
    handle: Arc<Mutex<Option<usize>>>,
    _task: AbortOnDropHandle<()>,
}

impl Watch {
    fn new(statement: sys::HStmt, context: &Context) -> Self {
        let (handle, cancel) = (Arc::new(Mutex::new(Some(statement.0 as usize))), context.cancel.clone());
        let shared = handle.clone();
        let task = context.runtime.spawn(async move {
            cancel.cancelled().await;
            if let Some(statement) = *shared.lock() {
                // SAFETY: the statement lives for as long as the lock holds its handle, and ODBC allows this one call
                // from another thread.
                #[allow(unsafe_code)]
                let _ = unsafe { sys::SQLCancel(sys::HStmt(statement as *mut _)) };
            }
        });
        Self { handle, _task: AbortOnDropHandle::new(task) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *self.handle.lock() = None;
    }
}

impl Driver for Link {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn begin(&mut self) -> Result<()> {
        self.has_written = false;
        self.connection.set_autocommit(false).map_err(failed)?;
        match self.dialect {
            Dialect::Postgres | Dialect::Oracle if self.access == Access::Read => {
                self.control("set transaction read only")
            }
            // A savepoint needs a transaction, which only a statement on a table begins.
            Dialect::SqlServer => self.control("select top 0 1 from sys.objects"),
            _ => Ok(()),
        }
    }

    fn commit(&mut self) -> Result<()> {
        let committed = self.connection.commit().and_then(|()| self.connection.set_autocommit(true));
        committed.map_err(|error| Error::Lost(failed(error).to_string()))
    }

    fn rollback(&mut self) -> Result<()> {
        self.connection.rollback().and_then(|()| self.connection.set_autocommit(true)).map_err(failed)
    }

    fn control(&mut self, sql: &str) -> Result<()> {
        self.execute(sql, &[], false).map(drop)
    }

    fn has_written(&mut self) -> Result<bool> {
        Ok(self.has_written)
    }

    fn run(&mut self, call: Call<'_>, keeps_rows: bool) -> Result<Reply> {
        self.has_written |= call.statement.verb != Verb::Select;
        let reply = self.execute(&call.statement.with_plain_marks(), call.arguments, keeps_rows)?;
        if call.statement.may_change_session { self.pin().map(|()| reply) } else { Ok(reply) }
    }

    fn run_each(&mut self, calls: &[Call<'_>]) -> Result<u64> {
        let mut count = 0;
        for alike in calls.chunk_by(|a, b| std::ptr::eq(a.statement, b.statement)) {
            self.has_written |= alike[0].statement.verb != Verb::Select;
            let mut statement = self.connection.prepare(&alike[0].statement.with_plain_marks()).map_err(failed)?;
            let _watch = Watch::new(statement.as_stmt_ref().as_sys(), &self.context);
            for call in alike {
                let executed =
                    statement.execute(&call.arguments.iter().map(parameter).collect::<Vec<_>>()[..]).map(drop);
                if self.context.cancel.is_cancelled() {
                    return Err(Error::Cancelled);
                }
                count += executed.and_then(|()| statement.row_count()).map_err(failed)?.unwrap_or(0) as u64;
            }
        }
        Ok(count)
    }

    fn schema(&mut self) -> Result<String> {
        let ask = match self.dialect {
            Dialect::Sqlite => "select 'main'",
            Dialect::Postgres => "select current_schema()::text",
            Dialect::Mysql => "select database()",
            Dialect::Oracle => "select sys_context('USERENV', 'CURRENT_SCHEMA') from dual",
            Dialect::SqlServer => "select schema_name()",
        };
        let batch = self
            .execute(ask, &[], true)?
            .rows
            .and_then(|mut rows| rows.batches.next())
            .ok_or_else(Error::not_a_query)??;
        Ok(lenswork_tables::text::as_text(batch.column(0))?.iter().flatten().collect())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Some drivers commit when they disconnect. If this fails, the connection is gone anyway.
        let _ = self.connection.rollback();
    }
}

fn failed(error: odbc_api::Error) -> Error {
    let odbc_api::Error::Diagnostics { record, .. } = &error else { return Error::Lost(error.to_string()) };
    let message = record.to_string();
    let message = message.split_once("Message: ").map_or(&*message, |(_, message)| message).replace('\n', " ");
    // A broken connection, a transaction that was rolled back, and a server that is shutting down.
    if ["08", "40", "57P"].iter().any(|class| record.state.as_str().starts_with(class)) {
        Error::Lost(message)
    } else {
        Error::Database(message)
    }
}

fn parameter(argument: &Argument<'_>) -> Box<dyn InputParameter> {
    let text = match (argument.text, argument.kind) {
        (text, ArgumentType::Binary) => return Box::new(text.and_then(|text| hex::decode(text).ok()).into_parameter()),
        (None, _) => return Box::new(VarWCharBox::null()),
        (Some(text), ArgumentType::Integer) if let Ok(number) = text.parse::<i64>() => return Box::new(number),
        (Some(text), ArgumentType::Boolean) => u8::from(text == "true").to_string(),
        (Some(text), ArgumentType::Instant) if let Some(utc) = crate::argument::in_utc(text) => utc,
        (Some(text), _) => text.to_owned(),
    };
    Box::new(VarWCharBox::from_str_slice(&text))
}

fn read(mut cursor: impl Cursor, context: &Context) -> Result<Reply> {
    let names: Vec<String> = cursor.column_names().and_then(Iterator::collect).map_err(failed)?;
    let kinds: Vec<Option<Settled>> = (1..=names.len() as u16)
        .map(|at| cursor.col_data_type(at).map(settled).map_err(failed))
        .collect::<Result<_>>()?;
    let mut held = Unsettled::new(&types::schema(names.iter().map(|name| (name, DataType::Utf8View))), context);
    let mut columns: Vec<StringViewBuilder> = names.iter().map(|_| StringViewBuilder::new()).collect();
    let mut push = |columns: &mut [StringViewBuilder]| {
        held.push(&columns.iter_mut().map(|it| Arc::new(it.finish()) as ArrayRef).collect::<Vec<_>>())
    };
    let (mut count, mut size, mut units, mut bytes) = (0, 0, Vec::new(), Vec::new());
    while let Some(mut row) = cursor.next_row().map_err(failed)? {
        count += 1;
        for ((column, kind), at) in columns.iter_mut().zip(&kinds).zip(1..) {
            let value = match kind {
                Some(Settled::Binary) => {
                    row.get_binary(at, &mut bytes).map_err(failed)?.then(|| Ok(hex::encode(&bytes)))
                }
                _ => row.get_wide_text(at, &mut units).map_err(failed)?.then(|| String::from_utf16(&units)),
            };
            let value = value.transpose().map_err(|_| {
                Error::Database(format!("row {count}: column `{}` is not Unicode", names[at as usize - 1]))
            })?;
            size += value.as_ref().map_or(0, String::len);
            column.append_option(value);
        }
        if count % BATCH_ROWS == 0 || size >= BATCH_BYTES {
            push(&mut columns)?;
            size = 0;
        }
    }
    push(&mut columns)?;
    Ok(Reply { count: count as u64, rows: Some(held.settle(kinds)?) })
}

/// `None` is text. So is a decimal whose size the driver does not know, or that is too wide.
fn settled(data_type: odbc_api::DataType) -> Option<Settled> {
    use odbc_api::DataType::*;
    Some(Settled::As(match data_type {
        TinyInt | SmallInt | Integer | BigInt => FieldType::Integer,
        Float { .. } | Real | Double => FieldType::Number,
        Numeric { precision, scale } | Decimal { precision, scale } => {
            FieldType::decimal(precision as u32, scale.try_into().ok()?)?
        }
        Bit => FieldType::Boolean,
        Date => FieldType::Date,
        Timestamp { .. } => FieldType::Timestamp,
        Binary { .. } | Varbinary { .. } | LongVarbinary { .. } => return Some(Settled::Binary),
        _ => return None,
    }))
}
