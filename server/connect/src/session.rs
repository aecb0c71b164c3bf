//! One step's use of one database: a transaction that begins with the first statement that needs it.

use arrow::array::RecordBatch;
use lenswork_script::{
    Text,
    sql::{self, Bindings, Dialect, Statement, Verb},
};

use crate::{Argument, Call, Context, Destination, Error, Result, Rows, sqlite};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// The same, and a SQLite file is made if it is missing.
    Create,
}

pub struct Reply {
    /// The rows that it changed, or else those that it selected.
    pub count: u64,
    /// All are read, so the connection is free again.
    pub rows: Option<Rows>,
}

/// How to run a statement.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    pub keeps_rows: bool,
    /// If it fails, the transaction goes on without it.
    pub is_undone_alone: bool,
}

/// What each kind of database does in its own way.
pub(crate) trait Driver: Send {
    fn dialect(&self) -> Dialect;
    /// Whether a transaction need only begin with the first write, since one would keep other writers out.
    fn reads_outside_transactions(&self) -> bool {
        false
    }
    fn begin(&mut self) -> Result<()>;
    /// Once sent it is not cancelled, since its outcome would then be unknown.
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self) -> Result<()> {
        self.control("rollback")
    }
    /// A statement of our own, without arguments or rows.
    fn control(&mut self, sql: &str) -> Result<()>;
    fn has_written(&mut self) -> Result<bool>;
    fn run(&mut self, call: Call<'_>, keeps_rows: bool) -> Result<Reply>;
    /// Returns the rows changed. After an error, any number of the calls may have run.
    fn run_each(&mut self, calls: &[Call<'_>]) -> Result<u64> {
        calls.iter().try_fold(0, |count, call| Ok(count + self.run(*call, false)?.count))
    }
    /// Whether it has a way to add rows that is quicker than [`Self::run_each`].
    fn can_copy(&self) -> bool {
        false
    }
    fn copy(&mut self, _: &Destination, _: &mut dyn Iterator<Item = RecordBatch>) -> Result<()> {
        Err(Error::Database("this database has no bulk path".to_owned()))
    }
    /// A statement that runs after the connection's last rollback.
    fn run_at_end(&mut self, _: String) -> Result<()> {
        Err(Error::Database("this database runs nothing at a connection's end".to_owned()))
    }
    /// The schema in which a new connection makes its tables.
    fn schema(&mut self) -> Result<String>;
}

/// Dropping it rolls back.
pub struct Session {
    pub(crate) driver: Box<dyn Driver>,
    is_in_transaction: bool,
    /// Why its transaction is gone. No error that is ignored or caught may hide this.
    lost: Option<String>,
}

impl Session {
    pub(crate) fn new(driver: impl Driver + 'static) -> Self {
        Self { driver: Box::new(driver), is_in_transaction: false, lost: None }
    }

    /// A SQLite database in memory, which nothing can change once `fill` has run.
    pub fn in_memory(context: &Context, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let mut session = Self::new(sqlite::Link::open(None, Access::Create, context)?);
        fill(&mut session)?;
        session.commit()?;
        session.driver.control("pragma query_only = true").map(|()| session)
    }

    pub fn dialect(&self) -> Dialect {
        self.driver.dialect()
    }

    pub fn schema(&mut self) -> Result<String> {
        self.driver.schema()
    }

    /// For SQLite, this takes the lock that keeps other writers out.
    pub fn begin(&mut self) -> Result<()> {
        if !self.is_in_transaction {
            self.driver.begin()?;
            self.is_in_transaction = true;
        }
        Ok(())
    }

    /// Does `work`, unless the transaction is gone, and notes if it goes.
    pub(crate) fn watched<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(cause) = &self.lost {
            return Err(Error::Lost(cause.clone()));
        }
        work(self).inspect_err(|error| self.lost = (!matches!(error, Error::Database(_))).then(|| error.to_string()))
    }

    pub fn has_written(&mut self) -> Result<bool> {
        self.watched(|session| if session.is_in_transaction { session.driver.has_written() } else { Ok(false) })
    }

    /// After [`Error::Lost`], it may or may not have committed.
    pub fn commit(&mut self) -> Result<()> {
        self.watched(
            |session| if std::mem::take(&mut session.is_in_transaction) { session.driver.commit() } else { Ok(()) },
        )
    }

    pub fn rollback(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_in_transaction) { self.driver.rollback() } else { Ok(()) }
    }

    pub fn run(&mut self, call: Call<'_>, wish: Wish) -> Result<Reply> {
        self.watched(|session| session.route(call, wish))
    }

    fn route(&mut self, call: Call<'_>, wish: Wish) -> Result<Reply> {
        let no_rows = |()| Reply { count: 0, rows: None };
        match call.statement.verb {
            Verb::Begin => return self.begin().map(no_rows),
            Verb::Commit => return self.commit().map(no_rows),
            Verb::Rollback => return self.rollback().map(no_rows),
            Verb::SelfCommitting => return self.run_alone(call, wish),
            Verb::Select if self.driver.reads_outside_transactions() => return self.driver.run(call, wish.keeps_rows),
            _ => self.begin()?,
        }
        if !wish.is_undone_alone {
            return self.driver.run(call, wish.keeps_rows);
        }
        self.undoable(|driver| driver.run(call, wish.keeps_rows))?.map_err(Error::Database)
    }

    /// Commits what has been done, and runs the statement outside any transaction.
    pub fn run_alone(&mut self, call: Call<'_>, wish: Wish) -> Result<Reply> {
        self.commit().and_then(|()| self.watched(|session| session.driver.run(call, wish.keeps_rows)))
    }

    /// A statement of our own, with `?`s.
    pub fn run_own(&mut self, sql: &Text, arguments: &[Argument<'_>], wish: Wish) -> Result<Reply> {
        self.run(Call { statement: &self.own_statement(sql)?, arguments }, wish)
    }

    pub fn own_statement(&self, sql: &Text) -> Result<Statement> {
        let statements = sql::statements(sql, self.dialect(), Bindings { has_positional: true, ..Bindings::default() });
        statements.map_err(|error| Error::Database(error.to_string()))?.pop().ok_or_else(Error::not_a_query)
    }

    /// Runs the calls of some rows in order, and returns the rows changed. `bounds` has where each row's calls start,
    /// and then where the last end. A row that the database refuses is undone and given to `on_refusal`, which says
    /// whether to go on.
    pub fn run_rows(
        &mut self,
        calls: &[Call<'_>],
        bounds: &[usize],
        on_refusal: &mut dyn FnMut(usize, String) -> bool,
    ) -> Result<u64> {
        self.begin()?;
        let (mut count, mut pending) = (0, Vec::from_iter((!calls.is_empty()).then(|| 0..bounds.len() - 1)));
        // A refusal does not say whose it is, so the calls go again in ever smaller parts.
        while let Some(part) = pending.pop() {
            let of_part = &calls[bounds[part.start]..bounds[part.end]];
            match self.watched(|session| session.undoable(|driver| driver.run_each(of_part)))? {
                Ok(changed) => count += changed,
                Err(refusal) if part.len() == 1 => {
                    if !on_refusal(part.start, refusal) {
                        break;
                    }
                }
                Err(_) => {
                    let size = part.len().div_ceil(16);
                    pending.extend(part.clone().step_by(size).rev().map(|start| start..part.end.min(start + size)));
                }
            }
        }
        Ok(count)
    }

    /// The inner error is a refusal, after which the transaction is as it was.
    pub(crate) fn undoable<T>(&mut self, work: impl FnOnce(&mut dyn Driver) -> Result<T>) -> Result<Result<T, String>> {
        self.savepoint(Savepoint::Set, "lenswork")?;
        let outcome = match work(&mut *self.driver) {
            // Some errors take the whole transaction with them.
            Err(Error::Database(refusal)) => match self.savepoint(Savepoint::Undo, "lenswork") {
                Err(Error::Lost(_)) => return Err(Error::Lost(refusal)),
                undone => undone.map(|()| Err(refusal))?,
            },
            other => Ok(other?),
        };
        self.savepoint(Savepoint::Release, "lenswork").map(|()| outcome)
    }

    pub fn savepoint(&mut self, action: Savepoint, name: &str) -> Result<()> {
        let words = match (action, self.dialect()) {
            (Savepoint::Set, Dialect::SqlServer) => "save transaction",
            (Savepoint::Undo, Dialect::SqlServer) => "rollback transaction",
            (Savepoint::Release, Dialect::SqlServer | Dialect::Oracle) => return Ok(()),
            (Savepoint::Set, _) => "savepoint",
            (Savepoint::Undo, _) => "rollback to savepoint",
            (Savepoint::Release, _) => "release savepoint",
        };
        self.begin()?;
        self.watched(|session| match session.driver.control(&format!("{words} {name}")) {
            Err(Error::Database(cause)) => Err(Error::Lost(cause)),
            outcome => outcome,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Savepoint {
    Set,
    /// Goes back to it, and keeps it.
    Undo,
    Release,
}
