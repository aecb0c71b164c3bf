//! SQLite.

mod columns;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use lenswork_script::sql::{Dialect, Verb};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, Statement,
    types::{Assign, ToSql, Value},
};

use crate::{Access, Argument, ArgumentType, Call, Context, Error, Reply, Result, Rows, session::Driver};

/// SQLite's own wait for a lock cannot be cancelled, so it is kept short and repeated.
const SHORT_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub struct Link {
    connection: Connection,
    context: Context,
}

impl Link {
    /// Without a path, in memory.
    pub fn open(path: Option<&Path>, access: Access, context: &Context) -> Result<Self> {
        if let Some(missing) = path.filter(|path| access != Access::Create && !path.is_file()) {
            let name = missing.file_name().unwrap_or_default().display();
            return Err(Error::Lost(format!("the SQLite file {name} does not exist")));
        }
        // A reader too must be able to write, to roll back the journal that a killed writer has left.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let unopened = |_| Error::Lost("the SQLite file cannot be opened; does its folder exist?".to_owned());
        let connection = Connection::open_with_flags(path.unwrap_or(Path::new(":memory:")), flags).map_err(unopened)?;
        let (mut link, cancel) = (Self { connection, context: context.clone() }, context.cancel.clone());
        link.connection.busy_timeout(SHORT_WAIT).map_err(unopened)?;
        link.connection.progress_handler(20_000, Some(move || cancel.is_cancelled())).map_err(unopened)?;
        link.connection.create_collation("lenswork_decimal", compare_decimals).map_err(unopened)?;
        if access == Access::Read {
            link.control("pragma query_only = true")?;
        }
        Ok(link)
    }

    pub fn query(mut self, call: Call<'_>) -> Result<Rows> {
        let statement = self.patiently(|| self.connection.prepare(&call.statement.sql))?;
        if !statement.readonly() || statement.column_count() == 0 {
            return Err(Error::not_a_query());
        }
        drop(statement);
        self.run(call, true)?.rows.ok_or_else(Error::not_a_query)
    }

    fn patiently<T>(&self, mut work: impl FnMut() -> rusqlite::Result<T>) -> Result<T> {
        let began = Instant::now();
        loop {
            match work() {
                Err(error)
                    if is_busy(&error) && !self.context.cancel.is_cancelled() && began.elapsed() < LONGEST_WAIT =>
                {
                    std::thread::sleep(SHORT_WAIT / 20)
                }
                outcome => return outcome.map_err(|error| failed(error, &self.context)),
            }
        }
    }

    fn prepare(&self, call: Call<'_>) -> Result<Statement<'_>> {
        let mut statement = self.patiently(|| self.connection.prepare(&call.statement.sql))?;
        self.bind(&mut statement, call).map(|()| statement)
    }

    fn bind(&self, statement: &mut Statement<'_>, call: Call<'_>) -> Result<()> {
        if statement.parameter_count() != call.arguments.len() {
            let mut names = (1..=statement.parameter_count()).filter_map(|at| statement.parameter_name(at));
            let name = names.find(|name| !name.starts_with('?')).unwrap_or("?");
            return Err(Error::Database(format!("`{name}` names no field, parameter or variable")));
        }
        let mut numbered = call.arguments.iter().zip(1..);
        let bound = numbered.try_for_each(|(argument, at): (_, usize)| statement.raw_bind_parameter(at, argument));
        bound.map_err(|error| failed(error, &self.context))
    }

    /// Returns the rows that it changed or selected.
    fn drain(&self, statement: &mut Statement<'_>, verb: Verb) -> Result<u64> {
        let (mut rows, mut count) = (statement.raw_query(), 0);
        while rows.next().map_err(|error| failed(error, &self.context))?.is_some() {
            count += 1;
        }
        Ok(if matches!(verb, Verb::Insert | Verb::Update | Verb::Delete) { self.connection.changes() } else { count })
    }
}

impl Driver for Link {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn reads_outside_transactions(&self) -> bool {
        true
    }

    fn begin(&mut self) -> Result<()> {
        self.control("begin immediate")
    }

    fn commit(&mut self) -> Result<()> {
        self.control("commit").map_err(|error| match error {
            _ if self.connection.is_autocommit() => Error::Lost(error.to_string()),
            // Its transaction is still open, as when a reader has held it up, so there is no doubt.
            Error::Lost(cause) => Error::Database(cause),
            other => other,
        })
    }

    fn control(&mut self, sql: &str) -> Result<()> {
        self.patiently(|| self.connection.execute_batch(sql))
    }

    fn has_written(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn run(&mut self, call: Call<'_>, keeps_rows: bool) -> Result<Reply> {
        // Outside a transaction a read takes its lock itself, and would not wait long for a writer.
        let is_lone_read = self.connection.is_autocommit()
            && call.statement.verb == Verb::Select
            && !call.statement.may_change_session;
        if is_lone_read {
            self.control("begin")?;
            self.control("pragma schema_version")?;
        }
        let reply = self.prepare(call).and_then(|mut statement| {
            if !keeps_rows || statement.column_count() == 0 {
                return Ok(Reply { count: self.drain(&mut statement, call.statement.verb)?, rows: None });
            }
            columns::read(&mut statement, &self.context)
                .map(|(rows, count)| Reply { count: count as u64, rows: Some(rows) })
        });
        let ended = if is_lone_read && !self.connection.is_autocommit() { self.control("commit") } else { Ok(()) };
        reply.and_then(|reply| ended.map(|()| reply))
    }

    fn run_each(&mut self, calls: &[Call<'_>]) -> Result<u64> {
        let mut count = 0;
        for alike in calls.chunk_by(|a, b| std::ptr::eq(a.statement, b.statement)) {
            let mut statement = self.prepare(alike[0])?;
            for call in alike {
                self.bind(&mut statement, *call)?;
                count += self.drain(&mut statement, call.statement.verb)?;
            }
        }
        Ok(count)
    }

    fn schema(&mut self) -> Result<String> {
        Ok("main".to_owned())
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn failed(error: rusqlite::Error, context: &Context) -> Error {
    use ErrorCode::{CannotOpen, DatabaseCorrupt, DiskFull, OutOfMemory, SystemIoFailure};
    let is_fatal = |code| matches!(code, CannotOpen | DatabaseCorrupt | DiskFull | OutOfMemory | SystemIoFailure);
    match error {
        _ if context.cancel.is_cancelled() => Error::Cancelled,
        rusqlite::Error::SqlInputError { msg, .. } => Error::Database(msg),
        _ if is_busy(&error) || error.sqlite_error_code().is_some_and(is_fatal) => Error::Lost(error.to_string()),
        _ => Error::Database(error.to_string()),
    }
}

impl ToSql for Argument<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self.text.and_then(|text| other_than_text(text, self.kind)) {
            Some(value) => value.to_sql(assign),
            None => self.text.to_sql(assign),
        }
    }
}

/// Whether a column that is not text keeps the value as it is.
pub fn holds_exactly(argument: &Argument<'_>) -> bool {
    let is_number = matches!(argument.kind, ArgumentType::Integer | ArgumentType::Decimal);
    !is_number || argument.text.is_none_or(|text| text.len() <= 15 || other_than_text(text, argument.kind).is_some())
}

/// SQLite holds any text greater than any number, so `qty * 2 > ?` is right only if 10 is bound as a number.
/// For a value of unknown type only a number's own spelling counts, which a text column turns back into the same
/// text: `007` stays text. So does a decimal that has more digits than SQLite's numbers.
fn other_than_text(text: &str, kind: ArgumentType) -> Option<Value> {
    const EXACT_DIGITS: usize = 15;
    let integer = || text.parse::<i64>().ok();
    let real = || text.parse::<f64>().ok().filter(|real| !real.is_nan());
    let is_short = || text.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count() <= EXACT_DIGITS;
    match kind {
        ArgumentType::Text | ArgumentType::Instant => None,
        ArgumentType::Boolean => Some(Value::Integer((text == "true").into())),
        ArgumentType::Integer => integer().map(Value::Integer),
        ArgumentType::Float => real().map(Value::Real),
        ArgumentType::Decimal => {
            integer().map(Value::Integer).or_else(|| real().filter(|_| is_short()).map(Value::Real))
        }
        ArgumentType::Binary => hex::decode(text).ok().map(Value::Blob),
        ArgumentType::Unknown if text.len() > EXACT_DIGITS => None,
        ArgumentType::Unknown => match integer() {
            Some(integer) => (integer.to_string() == text).then_some(Value::Integer(integer)),
            None => real().filter(|real| real.is_finite() && real.to_string() == text).map(Value::Real),
        },
    }
}

fn compare_decimals(left: &str, right: &str) -> std::cmp::Ordering {
    fn size(digits: &str) -> (usize, &str) {
        (digits.find('.').unwrap_or(digits.len()), digits)
    }
    match (left.strip_prefix('-'), right.strip_prefix('-')) {
        (Some(left), Some(right)) => size(right).cmp(&size(left)),
        (None, None) => size(left).cmp(&size(right)),
        (left, right) => right.is_some().cmp(&left.is_some()),
    }
}
