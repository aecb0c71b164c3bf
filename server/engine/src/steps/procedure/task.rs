//! Runs one task.

use std::time::Instant;

use lenswork_connect::{Argument, Call, Wish};
use lenswork_script::{
    Counts, Phase, Text, World,
    sql::{Placeholder, Verb},
};
use lenswork_tables::names::count;

use super::{Rejected, Side, Task, config::Counter, each_row, python::Python};
use crate::{
    rows::{Rows, require_distinct_names},
    run::{Concatenation, Desk, Error, Result, Spooler, Work},
    steps::variable::first_value,
};

/// Makes `<$ $>`, in the target and then in the source.
pub fn before_task(task: &Task, [target, source]: [Text; 2], desk: &mut Desk<'_>) -> Result<[Text; 2]> {
    task.take_desk(desk);
    let mut make = |side: &Option<Side>, text| {
        side.as_ref().map_or(Ok(Text::default()), |side| desk.make(side.text, Phase::Task, text))
    };
    Ok([make(&task.target, target)?, make(&task.source, source)?])
}

pub fn run<'a>(
    task: &'a Task,
    texts: [Text; 2],
    work: &mut Work<'a>,
    rejected: Option<&mut Rejected>,
) -> Result<Counts> {
    let (context, began) = (work.desk.context(), Instant::now());
    let mut running = Running { task, work, statements: Vec::new() };
    let outcome = running.perform(texts, rejected);
    let Running { work, statements, .. } = running;
    let lenswork_script::Task { name, mut counts } = work.desk.world.task.clone();
    let sent = match &statements[..] {
        [] => String::new(),
        [only] => format!(", as statement {only}"),
        all => format!(", as statements {}", all.join(", ")),
    };
    match outcome {
        Ok(()) => context.log(format!("task `{name}`: {} in {:.1?}{sent}", count(counts.rows, "row"), began.elapsed())),
        // A connection that is lost takes the work of the other tasks with it.
        Err(Error::Failed(message) | Error::Limit(message))
            if task.ignores_errors && work.desk.world.writers().is_ok() =>
        {
            counts.errors += 1;
            note_ignored(&work.desk, message);
        }
        Err(error) => {
            context.log(format!("task `{name}` has stopped after {:.1?}{sent}", began.elapsed()));
            return Err(error.within(format!("task `{name}`")));
        }
    }
    Ok(counts)
}

pub fn note_ignored(desk: &Desk<'_>, message: String) {
    desk.context().warn(format!("task `{}` ignores an error: {message}", desk.world.task.name));
    desk.context().note(|note| note.message = message);
}

impl Task {
    /// Counts the `rows` of one of its statements.
    pub fn add_rows(&self, counts: &mut Counts, verb: Verb, rows: u64) {
        let mut more = Counts { rows, ..Counts::default() };
        match (self.counter, verb) {
            (Some(Counter::Inserted), _) | (None, Verb::Insert) => more.inserted = rows,
            (Some(Counter::Updated), _) | (None, Verb::Update) => more.updated = rows,
            (Some(Counter::Deleted), _) | (None, Verb::Delete) => more.deleted = rows,
            _ => {}
        }
        *counts += more;
    }
}

struct Running<'r, 'a> {
    task: &'a Task,
    work: &'r mut Work<'a>,
    /// The ids of its statements.
    statements: Vec<String>,
}

impl<'a> Running<'_, 'a> {
    fn perform(&mut self, texts: [Text; 2], rejected: Option<&mut Rejected>) -> Result<()> {
        let (task, context) = (self.task, self.work.desk.context());
        let [target, source] = before_task(task, texts, &mut self.work.desk)?;
        for (role, side, text) in [("reads from", &task.source, &source), ("runs on", &task.target, &target)] {
            let Some(side) = side else { continue };
            let place = if side.dialect.is_some() {
                format!("{role} `{}`", side.connection())
            } else {
                "runs in Python".to_owned()
            };
            context.log(format!(
                "task `{}` {place}: {}",
                self.work.desk.world.task.name,
                Desk::for_log(text, side.dialect)
            ));
        }
        let selected = match (&task.source, &task.target, self.work.input.clone()) {
            (Some(side), target_side, _) => {
                let rows = self.once(side, source, true, target_side.is_none())?.ok_or("its source returns no rows")?;
                self.work.desk.context().tally(|tally| tally.input += rows.len());
                let Some(target_side) = target_side else { return self.take_selected(Some(rows)) };
                self.set_variable(&rows)?;
                each_row::run(task, target_side, target, rows, self.work, None, &mut self.statements)?;
                None
            }
            (None, Some(side), Some(rows)) if !task.is_once => {
                let accepted = each_row::run(task, side, target, rows, self.work, rejected, &mut self.statements)?;
                accepted.into_iter().for_each(|accepted| self.work.input = Some(accepted));
                None
            }
            (None, Some(side), _) if side.dialect.is_some() => {
                self.once(side, target, task.sets.is_some() || self.gives_rows(), true)?
            }
            (None, Some(side), _) => {
                let source = self.work.desk.make(side.text, Phase::Command, target)?.to_python()?;
                Python::start(&self.work.desk)?.run(&source, None, &mut self.work.desk)??;
                None
            }
            (None, None, _) => None,
        };
        self.take_selected(selected)
    }

    /// A step that takes no rows gives those that it selects last.
    fn gives_rows(&self) -> bool {
        self.work.is_read[0] && !self.work.desk.takes_rows()
    }

    fn take_selected(&mut self, selected: Option<Concatenation>) -> Result<()> {
        let Some(rows) = selected else {
            let lacks_value =
                self.task.sets.is_some() && self.task.source.is_none() && self.work.desk.world.task.counts.errors == 0;
            return if lacks_value {
                Err("it `sets` a variable, but has no SQL that returns a value".into())
            } else {
                Ok(())
            };
        };
        self.set_variable(&rows)?;
        if self.gives_rows() {
            self.work.output = Some(rows.into_spool(self.work.desk.context().scratch())?);
        }
        Ok(())
    }

    fn set_variable(&mut self, rows: &Concatenation) -> Result<()> {
        let Some(name) = &self.task.sets else { return Ok(()) };
        let value = first_value(rows.clone().into_rows().map(|rows| Ok(rows?.batch)))?;
        Ok(self.work.desk.world.set_variable(name, &value)?)
    }

    /// Runs a side's statements. Returns the rows of the last that gave any, if they are wanted.
    fn once(&mut self, side: &Side, text: Text, keeps_rows: bool, is_counted: bool) -> Result<Option<Concatenation>> {
        let (desk, connection, mut selected) = (&mut self.work.desk, side.connection(), None);
        let (text, context) = (desk.make(side.text, Phase::Command, text)?, desk.context());
        for statement in &desk.world.statements(connection, &text, &[])? {
            self.statements.push(context.name_statement(statement.verb));
            let values = statement
                .placeholders
                .iter()
                .filter_map(|it| if let Placeholder::Value(value) = it { Some(value) } else { None });
            let arguments: Vec<Argument<'_>> = values.map(Argument::from).collect();
            let wish = Wish { keeps_rows, is_undone_alone: self.task.ignores_errors };
            match desk.world.run(connection, Call { statement, arguments: &arguments }, wish, self.task.commits)? {
                Ok(reply) => {
                    self.task.add_rows(
                        &mut desk.world.task.counts,
                        statement.verb,
                        if is_counted { reply.count } else { 0 },
                    );
                    selected = reply.rows.or(selected);
                }
                Err(refusal) if self.task.ignores_errors && is_counted => {
                    desk.world.task.counts.errors += 1;
                    note_ignored(desk, format!("connection `{connection}`: {refusal}"));
                }
                Err(refusal) => return Err(format!("connection `{connection}`: {refusal}").into()),
            }
        }
        let Some(rows) = selected else { return Ok(None) };
        if self.task.sets.is_none() {
            require_distinct_names(&rows.schema)?;
        }
        let mut spooler = Spooler::new(&rows.schema);
        for batch in rows.batches {
            let batch = batch.map_err(|error| Error::of_connection(connection, error))?;
            spooler.push(&Rows::numbered(batch, context.node(), spooler.rows), context.scratch())?;
        }
        Ok(Some(Concatenation::new(vec![spooler.finish()])))
    }
}
