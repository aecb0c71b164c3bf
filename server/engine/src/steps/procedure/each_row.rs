//! Runs a task's target for each row. With only `:field` it is made and prepared once, and the rows go in batches.

use std::ops::Range;

use arrow::array::StringViewArray;
use lenswork_connect::{Argument, ArgumentType, Call, Wish};
use lenswork_script::{
    Command, Text,
    sql::{self, Bindings, Placeholder, Statement, Verb},
};
use lenswork_tables::{names, text::columns_as_text};

use super::{Rejected, Side, Task, python::Python, task::note_ignored};
use crate::{
    rows::{BadRows, Origin, Outcome, Rows},
    run::{Concatenation, Desk, Error, Result, Spooler, Work, cell},
};

/// How many rows are made before they are sent, if each has a text of its own.
const ROWS_MADE_AHEAD: usize = 1024;
const MOST_WARNINGS: u64 = 10;

/// If bad rows go to `rejected`, returns the others. `statements` gets the ids of what is sent.
pub fn run<'a>(
    task: &'a Task,
    side: &'a Side,
    text: Text,
    rows: Concatenation,
    work: &mut Work<'a>,
    mut rejected: Option<&mut Rejected>,
    statements: &mut Vec<String>,
) -> Result<Option<Concatenation>> {
    let (desk, schema) = (&mut work.desk, rows.schema.clone());
    let (context, names) =
        (desk.context(), schema.fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>());
    let command = desk.written(side.text).template.command(text, &names, &task.raw, &mut desk.scripts, &mut desk.world);
    let command = command.map_err(|error| desk.explain(side.text, &error))?;
    let shared = match &command {
        Command::Once(text) if side.dialect.is_some() => desk.world.statements(side.connection(), text, &names)?,
        _ => Vec::new(),
    };
    let kinds = schema.fields().iter().map(|field| ArgumentType::of(field.data_type())).collect();
    let goes_on = task.ignores_errors || rejected.is_some();
    let mut sender = Sender { task, side, names: &names, kinds, command, shared, python: None, goes_on, statements };
    let mut accepted = rejected.is_some().then(|| Spooler::new(&schema));

    for rows in rows.into_rows() {
        let rows = rows?;
        let columns = columns_as_text(rows.batch.columns())?;
        let bad = sender.send(&columns, rows.len(), desk)?;
        let Outcome { ports, rejected: refused, .. } = Outcome::without(bad, &rows, rows.clone())?;
        accepted.iter_mut().try_for_each(|accepted| accepted.push(&ports[0], context.scratch()))?;
        let Some((refused, causes)) = refused else { continue };
        let errors_before = desk.world.task.counts.errors;
        desk.world.task.counts.errors += causes.len() as u64;
        if let Some((spooler, rejection)) = &mut rejected {
            spooler.push(&context.reject(&refused, &causes, Some(rejection))?, context.scratch())?;
            continue;
        }
        for (row, cause) in causes.iter().enumerate().take(MOST_WARNINGS.saturating_sub(errors_before) as usize) {
            let message = format!("{}: {cause}", describe(&refused, row, desk)?);
            if !task.ignores_errors {
                return Err(message.into());
            }
            note_ignored(desk, message);
        }
    }
    if rejected.is_none() && desk.world.task.counts.errors > MOST_WARNINGS {
        note_ignored(desk, format!("{} have failed in all", names::count(desk.world.task.counts.errors, "row")));
    }
    Ok(accepted.map(|accepted| Concatenation::new(vec![accepted.finish()])))
}

/// A row's number, and its first values.
fn describe(rows: &Rows, row: usize, desk: &Desk<'_>) -> Result<String> {
    let (origin, context) = (Origin(rows.origins.value(row)), desk.context());
    let place = if origin.node() == context.node() {
        format!("row {} of the source", origin.position())
    } else {
        context.describe(origin)
    };
    Ok(format!("{place}, {}", rows.sketch(row)?))
}

struct Sender<'s, 'a> {
    task: &'a Task,
    side: &'a Side,
    names: &'s [String],
    kinds: Vec<ArgumentType>,
    command: Command<'s>,
    /// The statements of every row, if the command is made once.
    shared: Vec<Statement>,
    python: Option<Python>,
    /// Whether the rows after a bad one are still sent.
    goes_on: bool,
    statements: &'s mut Vec<String>,
}

impl Sender<'_, '_> {
    fn send(&mut self, columns: &[StringViewArray], count: usize, desk: &mut Desk<'_>) -> Result<BadRows> {
        let ahead = match self.command {
            _ if self.side.dialect.is_none() || self.task.commits => 1,
            Command::Once(_) => count.max(1),
            // A row's script may look at what the rows before it have done.
            Command::EachRow(_) if desk.scripts_reach_databases() => 1,
            Command::EachRow(_) => ROWS_MADE_AHEAD,
        };
        let mut bad = BadRows::new();
        for rows in (0..count).step_by(ahead).map(|start| start..count.min(start + ahead)) {
            desk.context().check_stop()?;
            match self.side.dialect {
                Some(dialect) => self.send_sql(dialect, columns, rows, desk, &mut bad)?,
                None => bad.extend(self.send_python(columns, rows.start, desk)?.err().map(|cause| (rows.start, cause))),
            }
            if !bad.is_empty() && !self.goes_on {
                break;
            }
        }
        Ok(bad)
    }

    /// The inner error is the row's own: an exception of its script.
    fn make(&mut self, columns: &[StringViewArray], row: usize, desk: &mut Desk<'_>) -> Result<Result<Text, String>> {
        let made = match &mut self.command {
            Command::Once(text) => Ok(text.clone()),
            Command::EachRow(each) => {
                each.make(|field| cell(&columns[field], self.kinds[field], row), &mut desk.scripts, &mut desk.world)
            }
        };
        match made {
            Err(error) if error.class().is_some() && self.goes_on => Ok(Err(error.to_string())),
            Err(error) if error.class().is_some() => Ok(Err(desk.explain(self.side.text, &error).to_string())),
            made => made.map(Ok).map_err(|error| desk.explain(self.side.text, &error)),
        }
    }

    fn send_python(
        &mut self,
        columns: &[StringViewArray],
        row: usize,
        desk: &mut Desk<'_>,
    ) -> Result<Result<(), String>> {
        let source =
            match self.make(columns, row, desk)?.and_then(|text| text.to_python().map_err(|error| error.to_string())) {
                Ok(source) => source,
                Err(cause) => return Ok(Err(cause)),
            };
        let cells = columns.iter().zip(&self.kinds).map(|(column, kind)| cell(column, *kind, row));
        let python = match &mut self.python {
            Some(python) => python,
            none => none.insert(Python::start(desk)?),
        };
        let outcome = python.run(&source, Some(self.names.iter().zip(cells).collect()), desk)?;
        desk.world.task.counts.rows += u64::from(outcome.is_ok());
        Ok(outcome)
    }

    fn send_sql(
        &mut self,
        dialect: sql::Dialect,
        columns: &[StringViewArray],
        rows: Range<usize>,
        desk: &mut Desk<'_>,
        bad: &mut BadRows,
    ) -> Result<()> {
        let mut own: Vec<Vec<Statement>> = Vec::new();
        for row in rows.clone().filter({
            let has_own_text = matches!(self.command, Command::EachRow(_));
            move |_| has_own_text
        }) {
            let text = self.make(columns, row, desk)?;
            let bindings = Bindings { has_positional: false, fields: self.names, world: Some(&desk.world) };
            let statements =
                text.and_then(|text| sql::statements(&text, dialect, bindings).map_err(|error| error.to_string()));
            own.push(statements.map_err(|cause| bad.push((row, cause))).unwrap_or_default());
        }
        let of_row = |row: usize| own.get(row - rows.start).unwrap_or(&self.shared);
        let mut arguments = Vec::new();
        for row in rows.clone() {
            arguments.extend(of_row(row).iter().flat_map(|statement| &statement.placeholders).map(|placeholder| {
                match placeholder {
                    Placeholder::Value(value) => value.into(),
                    Placeholder::Field(at) | Placeholder::Positional(at) => {
                        let (chars, kind) = cell(&columns[*at], self.kinds[*at], row);
                        Argument { text: (kind != lenswork_script::Kind::Null).then_some(chars), kind: self.kinds[*at] }
                    }
                }
            }));
        }
        let (mut calls, mut bounds, mut left) = (Vec::with_capacity(rows.len()), vec![0], &arguments[..]);
        for row in rows.clone() {
            for statement in of_row(row) {
                calls.push(Call {
                    statement,
                    arguments: left.split_off(..statement.placeholders.len()).unwrap_or_default(),
                });
            }
            bounds.push(calls.len());
        }
        let Some(first) = calls.first() else { return Ok(()) };
        // A statement that runs for each row has one id for all.
        let of_first_row = calls.iter().take(bounds.iter().copied().find(|end| *end > 0).unwrap_or(0));
        let unnamed = of_first_row.skip(self.statements.len().saturating_sub(usize::from(self.task.source.is_some())));
        self.statements
            .extend(unnamed.map(|call| desk.context().name_statement(call.statement.verb)).collect::<Vec<_>>());

        let connection = self.side.connection();
        let mut refuse = |row: usize, refusal: String| {
            bad.push((rows.start + row, format!("connection `{connection}`: {refusal}")));
            self.goes_on
        };
        let is_control = |call: &Call<'_>| {
            matches!(call.statement.verb, Verb::Begin | Verb::Commit | Verb::Rollback | Verb::SelfCommitting)
        };
        let changed = if self.task.commits || calls.iter().any(is_control) {
            one_by_one(&calls, &bounds, self.task.commits, connection, desk, &mut refuse)?
        } else {
            desk.world
                .session(connection)?
                .run_rows(&calls, &bounds, &mut refuse)
                .map_err(|error| Error::of_connection(connection, error))?
        };
        self.task.add_rows(&mut desk.world.task.counts, first.statement.verb, changed);
        Ok(())
    }
}

/// For statements that begin or end transactions, and so cannot be undone by the row.
fn one_by_one(
    calls: &[Call<'_>],
    bounds: &[usize],
    commits: bool,
    connection: &str,
    desk: &mut Desk<'_>,
    refuse: &mut dyn FnMut(usize, String) -> bool,
) -> Result<u64> {
    let mut changed = 0;
    for (row, bounds) in bounds.windows(2).enumerate() {
        for call in &calls[bounds[0]..bounds[1]] {
            match desk.world.run(connection, *call, Wish { is_undone_alone: true, ..Wish::default() }, commits)? {
                Ok(reply) => changed += reply.count,
                Err(refusal) if refuse(row, refusal.clone()) => break,
                Err(_) => return Ok(changed),
            }
        }
    }
    Ok(changed)
}
