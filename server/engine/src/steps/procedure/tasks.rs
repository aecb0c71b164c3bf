//! A list of tasks as a whole: which of them run, their texts before the step, and what a crash would leave.

use std::collections::BTreeSet;

use lenswork_script::{
    Counts, Phase, Text, World,
    sql::{self, Bindings, Verb},
};

use super::{Task, task};
use crate::{
    project::Environment,
    run::{Desk, Error, Result, Work},
};

/// A task with its target's and its source's text, as they were made before the step.
pub type Planned<'t> = (&'t Task, [Text; 2]);

impl Task {
    pub(super) fn take_desk(&self, desk: &mut Desk<'_>) {
        desk.world.task = lenswork_script::Task { name: self.name.clone(), counts: Counts::default() };
    }

    fn failed(&self, error: Error) -> Error {
        error.within(format!("task `{}`", self.name))
    }

    fn is_python(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.dialect.is_none())
    }

    /// Whether its keys leave it possible that a receipt covers it.
    pub fn may_be_covered(&self) -> bool {
        !self.is_python() && !self.commits
    }

    pub fn reads_work_table(&self, desk: &Desk<'_>) -> bool {
        const WORDS: [&str; 5] = ["COLL_NAME", "COLL_SHORT_NAME", "CT_NAME", "getFrom", "getSrcTablesList"];
        self.target
            .iter()
            .chain(&self.source)
            .any(|side| WORDS.iter().any(|word| desk.written(side.text).uses.words.contains(*word)))
    }

    /// The verbs of its target, as far as they show before `<$ $>` and `<@ @>` are made.
    fn verbs(&self, target: &Text) -> Vec<Verb> {
        let statements =
            self.target.as_ref().and_then(|side| sql::statements(target, side.dialect?, Bindings::default()).ok());
        statements.map_or(vec![Verb::Other], |statements| statements.iter().map(|statement| statement.verb).collect())
    }
}

pub fn enabled<'t>(tasks: &'t [Task], desk: &Desk<'_>) -> Vec<&'t Task> {
    let is_set = |name: &String| super::config::is_set(desk.world.option(name).unwrap_or_default().as_str());
    tasks.iter().filter(|task| task.options.is_empty() || task.options.iter().any(is_set)).collect()
}

/// Two texts for each task. The target comes first at every level but `<@ @>`.
fn make_texts(tasks: &[&Task], desk: &mut Desk<'_>) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    for task in tasks {
        task.take_desk(desk);
        for side in [&task.target, &task.source] {
            texts.push(
                side.as_ref()
                    .map_or(Ok(Text::default()), |side| desk.before_step(side.text))
                    .map_err(|it| task.failed(it))?,
            );
        }
    }
    Ok(texts)
}

fn planned<'t>(tasks: &[&'t Task], texts: &[Text]) -> Vec<Planned<'t>> {
    tasks.iter().copied().zip(texts.as_chunks().0.iter().cloned()).collect()
}

/// The connections that the tasks seem to write to.
fn written<'t>(tasks: &[Planned<'t>], own: Option<&'t str>) -> BTreeSet<&'t str> {
    let writing =
        tasks.iter().filter(|(task, [target, _])| task.verbs(target).iter().any(|verb| *verb != Verb::Select));
    writing.filter_map(|(task, _)| task.target.as_ref()?.connection.as_deref()).chain(own).collect()
}

/// Why no receipt will be able to tell what the tasks have done, if that shows beforehand.
fn uncovered(tasks: &[Planned<'_>], own: Option<&str>, environment: &Environment) -> Option<String> {
    let databases: Vec<_> =
        written(tasks, own).into_iter().filter_map(|name| Some((name, environment.database(name).ok()?))).collect();
    let commits = |(task, [target, _]): &Planned<'_>| {
        task.commits || task.verbs(target).iter().any(|verb| matches!(verb, Verb::Commit | Verb::SelfCommitting))
    };
    if tasks.iter().any(|(task, _)| task.is_python()) {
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

/// Makes the tasks' texts, stores them, and takes the connections that they write to. `own` is a load's.
pub fn begin<'t>(tasks: &[&'t Task], own: Option<&'t str>, work: &mut Work<'_>) -> Result<Vec<Planned<'t>>> {
    let context = work.desk.context();
    let texts = work
        .desk
        .begin(|desk| make_texts(tasks, desk), |texts| uncovered(&planned(tasks, texts), own, context.environment()))?;
    let (tasks, world) = (planned(tasks, &texts), &mut work.desk.world);
    let written = written(&tasks, own);
    for name in &written {
        let session = world.session(name)?;
        // In one order for all jobs, so that no two hold the SQLite file that the other waits for.
        if written.len() > 1 {
            session.begin().map_err(|error| Error::of_connection(name, error))?;
        }
    }
    Ok(tasks)
}

/// Runs the tasks that are marked `always`, and returns whether there were any.
pub fn clean_up<'a>(tasks: &'a [Task], work: &mut Work<'a>) -> Result<bool> {
    let tasks: Vec<&Task> = enabled(tasks, &work.desk).into_iter().filter(|task| task.is_always).collect();
    for (task, texts) in planned(&tasks, &make_texts(&tasks, &mut work.desk)?) {
        task::run(task, texts, work, None)?;
    }
    Ok(!tasks.is_empty())
}

pub fn preview(tasks: &[Task], takes_rows: bool, desk: &mut Desk<'_>) -> Result<()> {
    let tasks = enabled(tasks, desk);
    planned(&tasks, &make_texts(&tasks, desk)?).into_iter().try_for_each(|(task, texts)| {
        show(task, texts, takes_rows && !task.is_once || task.source.is_some(), desk)
            .map_err(|error| task.failed(error))
    })
}

fn show(task: &Task, texts: [Text; 2], has_rows: bool, desk: &mut Desk<'_>) -> Result<()> {
    let [target, source] = task::before_task(task, texts, desk)?;
    let (step, name) = (desk.step_name(), desk.world.task.name.replace(char::is_control, " "));
    if let Some(side) = &task.source {
        let source = desk.make(side.text, Phase::Command, source)?;
        desk.show(&format!(", source of task `{name}`"), side.connection(), &source)?;
    } else if task.copies_rows {
        desk.context().log(format!("-- step `{step}`, task `{name}` copies the rows into the table"));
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
    desk.context().log(format!("-- step `{step}`{what}, in Python\n{}", target.to_python()?.trim_end()));
    Ok(())
}
