//! `procedure`: tasks that send commands to databases. They share one transaction for each, which commits at the end.

mod config;
mod each_row;
mod python;
mod task;

use std::collections::BTreeSet;

use arrow::datatypes::SchemaRef;
pub use config::TaskConfig;
use config::{Side, Task};
use lenswork_script::{
    Counts, Phase, Text, World,
    sql::{self, Bindings, Verb},
};

use super::{Body, Builder, Built, Effect};
use crate::{
    problem::Mistakes,
    rows::Assignment,
    run::{Desk, Error, Result, Roles, Spooler, Work, is_true},
};

pub fn build(configs: &[TaskConfig], builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    if configs.is_empty() {
        return mistakes.check(&[], Err("a procedure needs at least one task".to_owned()));
    }
    Some(Built::slow(Body::Effect(Box::new(Procedure { tasks: config::build(configs, builder, mistakes)? }))))
}

struct Procedure {
    tasks: Vec<Task>,
}

/// A task with its target's and its source's text, as they were made before the step.
type Planned<'t> = (&'t Task, [Text; 2]);

impl Task {
    /// The target comes first at every level but `<@ @>`.
    fn sides(&self) -> [Option<&Side>; 2] {
        [self.target.as_ref(), self.source.as_ref()]
    }

    fn is_enabled(&self, desk: &Desk<'_>) -> Result<bool> {
        let mut truths = self.options.iter().map(|name| {
            is_true(desk.world.option(name).as_ref().and_then(Text::value))
                .map_err(|error| error.within(format!("option `{name}`")))
        });
        truths.try_fold(self.options.is_empty(), |any, truth| Ok(any | truth?))
    }

    fn take_desk<'a>(&'a self, desk: &mut Desk<'a>) {
        let [target, source] = self.sides().map(|side| side.and_then(|side| side.connection.as_deref()));
        desk.world.roles = Roles { source, target, raw: &self.raw };
        desk.world.task = lenswork_script::Task { name: self.name.clone(), counts: Counts::default() };
    }

    fn failed(&self, error: Error) -> Error {
        error.within(format!("task `{}`", self.name))
    }

    /// The verbs of its target, as far as they show before `<$ $>` and `<@ @>` are made.
    fn verbs(&self, target: &Text) -> Vec<Verb> {
        let statements =
            self.target.as_ref().and_then(|side| sql::statements(target, side.dialect?, Bindings::default()).ok());
        statements.map_or(vec![Verb::Other], |statements| statements.iter().map(|statement| statement.verb).collect())
    }
}

impl Procedure {
    fn enabled(&self, desk: &Desk<'_>) -> Result<Vec<&Task>> {
        self.tasks
            .iter()
            .filter_map(|task| task.is_enabled(desk).map(|is_on| is_on.then_some(task)).transpose())
            .collect()
    }
}

/// Two texts for each task.
fn make_texts<'a>(tasks: &[&'a Task], desk: &mut Desk<'a>) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    for task in tasks {
        task.take_desk(desk);
        for side in task.sides() {
            texts.push(
                side.map_or(Ok(Text::default()), |side| desk.before_step(side.text))
                    .map_err(|error| task.failed(error))?,
            );
        }
    }
    Ok(texts)
}

fn planned<'t>(tasks: &[&'t Task], texts: &[Text]) -> Vec<Planned<'t>> {
    tasks.iter().copied().zip(texts.as_chunks().0.iter().cloned()).collect()
}

/// The connections that the tasks seem to write to.
fn written<'t>(tasks: &[Planned<'t>]) -> BTreeSet<&'t str> {
    let writing =
        tasks.iter().filter(|(task, [target, _])| task.verbs(target).iter().any(|verb| *verb != Verb::Select));
    writing.filter_map(|(task, _)| task.target.as_ref()?.connection.as_deref()).collect()
}

/// Why no receipt will be able to tell what the tasks have done, if that shows beforehand.
fn uncovered(tasks: &[Planned<'_>], environment: &crate::project::Environment) -> Option<String> {
    let databases: Vec<_> =
        written(tasks).into_iter().filter_map(|name| Some((name, environment.database(name).ok()?))).collect();
    let commits = |(task, [target, _]): &Planned<'_>| {
        task.commits || task.verbs(target).iter().any(|verb| matches!(verb, Verb::Commit | Verb::SelfCommitting))
    };
    if tasks.iter().any(|(task, _)| task.target.as_ref().is_some_and(|target| target.dialect.is_none())) {
        Some("it has a Python task".to_owned())
    } else if tasks.iter().any(commits) {
        Some("it has a statement that commits by itself".to_owned())
    } else if databases.iter().any(|(_, database)| database.identity != databases[0].1.identity) {
        Some("it writes to more than one database".to_owned())
    } else {
        let without = databases.iter().find(|(_, database)| !database.keeps_receipts);
        without.map(|(name, _)| format!("the connection `{name}` keeps no receipts"))
    }
}

impl Effect for Procedure {
    fn check(&self, input: Option<&SchemaRef>, _: &mut Mistakes) -> Option<SchemaRef> {
        input.cloned()
    }

    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        let (context, tasks) = (work.desk.context(), self.enabled(&work.desk)?);
        let texts = work.begin(
            |desk| make_texts(&tasks, desk),
            |texts| uncovered(&planned(&tasks, texts), context.environment()),
        )?;
        let tasks = planned(&tasks, &texts);
        let written = written(&tasks);
        for name in &written {
            work.desk.world.roles.target = Some(name);
            let session = work.desk.world.session(name)?;
            // In one order for all jobs, so that no two hold the SQLite file that the other waits for.
            if written.len() > 1 {
                session.begin().map_err(|error| Error::of_connection(name, error))?;
            }
        }

        let rejection =
            work.input.as_ref().filter(|_| work.is_read[1]).map(|input| Assignment::of_error(&input.schema));
        let mut rejected = rejection.map(|rejection| (Spooler::new(&rejection.schema), rejection));
        let mut counts = Counts::default();
        for (task, texts) in tasks {
            counts += task::run(task, texts, work, rejected.as_mut())?;
        }
        context.note(|note| note.counts = Some(counts));

        let rows_rejected = rejected.as_ref().map_or(0, |(spooler, _)| spooler.rows);
        work.rejected = rejected.map(|(spooler, _)| spooler.finish());
        work.rows = match work.input.take() {
            None => [0, counts.rows, 0],
            Some(input) => {
                let rows_out = input.len();
                work.output = work.is_read[0].then(|| input.into_spool(context.scratch())).transpose()?;
                [rows_out + rows_rejected, rows_out, rows_rejected]
            }
        };
        Ok(())
    }

    fn clean_up<'a>(&'a self, work: &mut Work<'a>) -> Result<bool> {
        let tasks: Vec<&Task> = self.enabled(&work.desk)?.into_iter().filter(|task| task.is_always).collect();
        for (task, texts) in planned(&tasks, &make_texts(&tasks, &mut work.desk)?) {
            task::run(task, texts, work, None)?;
        }
        Ok(!tasks.is_empty())
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        let (tasks, takes_rows) = (self.enabled(desk)?, desk.takes_rows());
        for (task, texts) in planned(&tasks, &make_texts(&tasks, desk)?) {
            preview(task, texts, takes_rows && !task.is_once || task.source.is_some(), desk)
                .map_err(|error| task.failed(error))?;
        }
        Ok(())
    }

    fn odi_type(&self) -> &'static str {
        "T"
    }
}

fn preview<'a>(task: &'a Task, texts: [Text; 2], has_rows: bool, desk: &mut Desk<'a>) -> Result<()> {
    let [target, source] = task::before_task(task, texts, desk)?;
    let name = desk.world.task.name.replace(char::is_control, " ");
    if let Some(side) = &task.source {
        let source = desk.make(side.text, Phase::Command, source)?;
        desk.show(&format!(", source of task `{name}`"), side.connection(), &source)?;
    }
    let Some(side) = &task.target else { return Ok(()) };
    // Without the rows, a tag that holds a `#field` cannot be made.
    let target = desk
        .make(side.text, Phase::Command, target.clone())
        .or_else(|error| if has_rows { Ok(target) } else { Err(error) })?;
    let what = format!(", task `{name}`{}", if has_rows { ", for each row" } else { "" });
    if side.dialect.is_some() {
        return desk.show(&what, side.connection(), &target);
    }
    desk.context().log(format!("-- step `{}`{what}, in Python\n{}", desk.step_name(), target.to_python()?.trim_end()));
    Ok(())
}

/// Where the rows go that a task's target refuses, and what gives them their `error`.
type Rejected = (Spooler, Assignment);
