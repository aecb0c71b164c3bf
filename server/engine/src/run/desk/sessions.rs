//! A step's transactions, one for each database, which its tasks and its scripts share.

use std::time::Instant;

use arrow::array::{Array, StringViewArray};
use lenswork_connect::{Access, Argument, ArgumentType, Call, Reply, Rows, Session, Wish};
use lenswork_script::{
    Cell, Cursor, Kind, Text,
    sql::{self, Bindings, Placeholder, Statement, Verb},
};
use lenswork_tables::{names, text::columns_as_text, types::type_name};

use super::{Desk, StepWorld, repository};
use crate::run::{Error, Result};

impl StepWorld<'_> {
    /// Two names for one database share a session, since each would wait for the other's locks.
    pub fn session(&mut self, name: &str) -> Result<&mut Session> {
        let database = self.context.environment().database(name)?;
        if let Some(at) = self.sessions.iter().position(|(_, known, _)| known.identity == database.identity) {
            return Ok(&mut self.sessions[at].2);
        }
        let access = match () {
            () if !self.may_write => Access::Read,
            () if self
                .context
                .plan_node()
                .needs
                .texts
                .iter()
                .any(|text| text.roles.target.as_deref() == Some(name)) =>
            {
                Access::Create
            }
            () => Access::Write,
        };
        let session =
            database.open(access, &self.context.for_database()).map_err(|error| Error::of_connection(name, error))?;
        Ok(&mut self.sessions.push_mut((name.to_owned(), database, session)).2)
    }

    /// The connections whose transactions have changed something.
    pub fn writers(&mut self) -> Result<Vec<String>> {
        let mut writers = Vec::new();
        for (name, _, session) in &mut self.sessions {
            if session.has_written().map_err(|error| Error::of_connection(name, error))? {
                writers.push(name.clone());
            }
        }
        Ok(writers)
    }

    pub fn statements(&self, connection: &str, text: &Text, fields: &[String]) -> Result<Vec<Statement>> {
        let dialect = self.context.environment().database(connection)?.dialect();
        Ok(sql::statements(text, dialect, Bindings { has_positional: false, fields, world: Some(self) })?)
    }

    /// The inner error is the database's refusal. `commits` runs the statement outside the transaction.
    pub fn run(
        &mut self,
        connection: &str,
        call: Call<'_>,
        wish: Wish,
        commits: bool,
    ) -> Result<Result<Reply, String>> {
        if commits || matches!(call.statement.verb, Verb::Commit | Verb::SelfCommitting) {
            if !self.may_write {
                return Ok(Err("only a procedure can commit".to_owned()));
            }
            self.context.before_early_commit()?;
        }
        let session = self.session(connection)?;
        match if commits { session.run_alone(call, wish) } else { session.run(call, wish) } {
            Err(lenswork_connect::Error::Database(refusal)) => Ok(Err(refusal)),
            reply => Ok(Ok(reply.map_err(|error| Error::of_connection(connection, error))?)),
        }
    }

    pub(super) fn run_for_script(
        &mut self,
        connection: &str,
        text: &Text,
        values: &[Text],
    ) -> lenswork_script::Result<lenswork_script::Reply> {
        let fatal = |error: Error| lenswork_script::Error::new(error.to_string());
        let context = self.context;
        let dialect = match connection {
            repository::NAME => sql::Dialect::Sqlite,
            name => context.environment().database(name).map_err(lenswork_script::Error::new)?.dialect(),
        };
        let mut last = Reply { count: 0, rows: None };
        for statement in &sql::statements(text, dialect, Bindings { has_positional: true, fields: &[], world: None })? {
            let argument = |placeholder: &Placeholder| match placeholder {
                Placeholder::Positional(at) => values.get(*at).map(Argument::from),
                _ => None,
            };
            let arguments: Option<Vec<_>> = statement.placeholders.iter().map(argument).collect();
            let arguments = arguments.ok_or_else(|| lenswork_script::Error::sql("a `?` has no value"))?;
            let (call, shown) = (Call { statement, arguments: &arguments }, Text::code(&statement.sql));
            let wish = Wish { keeps_rows: true, is_undone_alone: true };
            let reply = if connection == repository::NAME {
                repository::query(call, context)
            } else if !context.run.is_preview {
                let (id, began) = (context.name_statement(statement.verb), Instant::now());
                let reply = self.run(connection, call, wish, false);
                let outcome =
                    if let Ok(Ok(reply)) = &reply { names::count(reply.count, "row") } else { "refused".to_owned() };
                let (time, shown) = (began.elapsed(), Desk::for_log(&shown, None));
                context.log(format!("statement {id} of a script, on `{connection}`, {outcome} in {time:.1?}: {shown}"));
                reply
            } else if statement.verb == Verb::Select {
                self.run(connection, call, wish, false)
            } else {
                context.log(format!(
                    "-- a script of step `{}`, on `{connection}`\n{};",
                    context.plan_node().name,
                    statement.sql
                ));
                continue;
            };
            last = reply.map_err(fatal)?.map_err(lenswork_script::Error::sql)?;
        }
        let rows = last.rows.map(|rows| Box::new(Results::new(rows, self.raw())) as Box<dyn Cursor>);
        Ok(lenswork_script::Reply { count: last.count, rows })
    }
}

/// A value of a column whose type is `kind`, as a substitution takes it.
pub fn cell(column: &StringViewArray, kind: ArgumentType, row: usize) -> Cell<'_> {
    if column.is_null(row) { ("", Kind::Null) } else { (column.value(row), kind.kind()) }
}

struct Results {
    rows: Rows,
    raw: Vec<String>,
    batch: Vec<StringViewArray>,
    next: usize,
}

impl Results {
    fn new(rows: Rows, raw: &[String]) -> Self {
        Self { rows, raw: raw.to_vec(), batch: Vec::new(), next: 0 }
    }
}

impl Cursor for Results {
    fn columns(&self) -> Vec<(Text, String)> {
        self.rows
            .schema
            .fields()
            .iter()
            .map(|field| (Text::data(field.name(), Kind::Name), type_name(field.data_type())))
            .collect()
    }

    fn next_row(&mut self) -> lenswork_script::Result<Option<Vec<Text>>> {
        while self.batch.first().is_none_or(|column| self.next == column.len()) {
            let Some(batch) = self.rows.batches.next() else { return Ok(None) };
            let texts = batch.and_then(|batch| Ok(columns_as_text(batch.columns())?));
            (self.batch, self.next) = (texts.map_err(|error| lenswork_script::Error::new(error.to_string()))?, 0);
        }
        self.next += 1;
        let cells = self.batch.iter().zip(self.rows.schema.fields()).map(|(column, field)| {
            let (chars, kind) = cell(column, ArgumentType::of(field.data_type()), self.next - 1);
            let data = Text::data(chars, kind);
            if names::position(&self.raw, field.name()).is_some() { data.into_code() } else { data }
        });
        Ok(Some(cells.collect()))
    }
}
