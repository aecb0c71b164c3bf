//! Any database that has an ODBC driver.

mod values;
mod worker;

use std::sync::Arc;

use lenswork_script::sql::{Dialect, Verb};
use values::parameters;
pub use worker::Server;
use worker::{Thread, Worker};

use crate::{Access, Argument, Call, Context, Error, Reply, Result, Rows, session::Driver};

pub struct Link {
    thread: Thread,
    dialect: Dialect,
    access: Access,
    has_written: bool,
}

impl Link {
    pub fn open(server: &Arc<Server>, access: Access, context: &Context) -> Result<Self> {
        let thread = Thread::start(server, context)?;
        let mut link = Self { thread, dialect: server.dialect, access, has_written: false };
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
        let (sql, parameters) = (sql.to_owned(), parameters(arguments));
        let reply = self.thread.run(move |worker| worker.execute(&sql, &parameters))?;
        Ok(Reply { rows: reply.rows.filter(|_| keeps_rows), ..reply })
    }
}

impl Driver for Link {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn begin(&mut self) -> Result<()> {
        self.has_written = false;
        self.thread.run(|worker| worker.connection.set_autocommit(false).map_err(failed))?;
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
        self.thread.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.thread.run(|Worker { connection, .. }| {
            connection.rollback().and_then(|()| connection.set_autocommit(true)).map_err(failed)
        })
    }

    fn run_at_end(&mut self, sql: String) -> Result<()> {
        self.thread.run(|worker| {
            worker.at_end.push(sql);
            Ok(())
        })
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
            let sql = alike[0].statement.with_plain_marks().to_string();
            let calls: Vec<_> = alike.iter().map(|call| parameters(call.arguments)).collect();
            count += self.thread.run(move |worker| worker.execute_each(&sql, &calls))?;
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

fn failed(error: odbc_api::Error) -> Error {
    let odbc_api::Error::Diagnostics { record, .. } = &error else { return Error::Lost(error.to_string()) };
    let message = record.to_string();
    let message = message.split_once("Message: ").map_or(&*message, |(_, message)| message).replace('\n', " ");
    // The first two are ODBC's own, for a timeout and a lack of memory.
    let state = record.state.as_str();
    if state.starts_with("HYT") || state == "HY001" || crate::postgres::is_trouble(state) {
        Error::Lost(message)
    } else {
        Error::Database(message)
    }
}
