//! Fills the work table, if a task needs it, and runs the template's tasks.

use std::{ops::Range, time::Instant};

use arrow::{
    array::RecordBatch,
    datatypes::{DataType, SchemaRef},
};
use lenswork_connect::{Destination, Savepoint, Session};
use lenswork_script::{Counts, sql::Verb};
use lenswork_tables::names::count;

use super::{
    Load,
    fill::Filler,
    layout::{Layout, Placed, ROW_NUMBER},
    spared::keys_lost_above,
};
use crate::{
    rows::{Assignment, BadRows, Outcome, Rows},
    run::{Concatenation, Error, Result, RowStream, Spooler, Work},
    steps::procedure::{self, Planned, Rejected},
};

pub struct Integration<'i, 'a> {
    load: &'a Load,
    layout: &'i Layout,
    schema: &'i SchemaRef,
    work: &'i mut Work<'a>,
    rejected: Option<Rejected>,
    /// The rows that have not been rejected so far, if they are needed again.
    accepted: Option<Concatenation>,
    rows_out: u64,
    /// The keys of the rows that steps above have rejected.
    lost_keys: Vec<RecordBatch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    Target,
    Work,
}

impl<'i, 'a> Integration<'i, 'a> {
    pub fn new(load: &'a Load, layout: &'i Layout, schema: &'i SchemaRef, work: &'i mut Work<'a>) -> Self {
        let rejection = work.is_read[1].then(|| Assignment::of_error(schema));
        let rejected = rejection.map(|rejection| (Spooler::new(&rejection.schema), rejection));
        Self { load, layout, schema, work, rejected, accepted: None, rows_out: 0, lost_keys: Vec::new() }
    }

    pub fn run(mut self, tasks: &[Planned<'a>], rows: RowStream) -> Result<Counts> {
        let (context, copies) = (self.work.desk.context(), tasks.iter().any(|(task, _)| task.copies_rows));
        let needs_work_table = !copies || tasks.iter().any(|(task, _)| task.reads_work_table(&self.work.desk));
        let counts = if needs_work_table {
            let (began, work) =
                (Instant::now(), self.layout.work(self.load.key_use.is_some(), self.load.database.dialect()));
            let columns: Vec<_> = work.slots.into_iter().map(|slot| (slot.name, slot.type_name)).collect();
            let key = self.layout.key();
            self.on_session(|session| session.create_work_table(&work.table, &columns, &key))?;
            self.fill_work_table(rows)?;
            let (rows, id) = (count(self.rows_out, "row"), context.name_statement(Verb::Other));
            context.log(format!(
                "filled the work table {}: {rows} in {:.1?}, as statement {id}",
                work.table,
                began.elapsed()
            ));
            let tasks = &self.mind_lost_rows(tasks)?;
            let may_go_again =
                self.rejected.is_some() && !copies && tasks.iter().all(|(task, _)| task.may_be_covered());
            if may_go_again { self.run_without_bad_rows(tasks)? } else { self.run_tasks(tasks, None)? }
        } else {
            self.run_tasks(tasks, Some(rows))?
        };
        let rows_rejected = self.rejected.as_ref().map_or(0, |(spooler, _)| spooler.rows);
        self.work.rows = [self.rows_out + rows_rejected, self.rows_out, rows_rejected];
        self.work.rejected = self.rejected.map(|(spooler, _)| spooler.finish());
        self.work.output = self.accepted.map(|rows| rows.into_spool(context.scratch())).transpose()?;
        Ok(Counts { errors: counts.errors + rows_rejected, ..counts })
    }

    fn on_session<T>(&mut self, work: impl FnOnce(&mut Session) -> lenswork_connect::Result<T>) -> Result<T> {
        work(self.work.desk.world.session(&self.load.connection)?).map_err(|error| self.load.failed(error))
    }

    fn fill(&mut self, table: Table, mut rows: RowStream) -> Result<()> {
        let (load, context) = (self.load, self.work.desk.context());
        let (destination, fields) = match table {
            Table::Target => (self.layout.target(), self.layout.of_target()),
            Table::Work => (self.layout.work(load.key_use.is_some(), load.database.dialect()), &self.layout.fields[..]),
        };
        let is_needed_again = self.work.is_read[0] || table == Table::Work && self.rejected.is_some();
        let mut accepted = is_needed_again.then(|| Spooler::new(self.schema));
        let (connection, rejected) = (&load.connection, self.rejected.as_mut());
        let mut filler = Filler { connection, context, destination, fields, rejected, accepted: accepted.as_mut() };
        self.rows_out = filler.fill(self.work.desk.world.session(connection)?, &mut rows)?;
        self.accepted = accepted.map(|accepted| Concatenation::new(vec![accepted.finish()]));
        Ok(())
    }

    /// Where a lost row's key is not known, any row of the table may still be in its source, and so none is deleted.
    fn mind_lost_rows(&mut self, tasks: &[Planned<'a>]) -> Result<Vec<Planned<'a>>> {
        let (context, mut tasks) = (self.work.desk.context(), tasks.to_vec());
        match keys_lost_above(&self.schema.project(&self.layout.key_positions())?, context)? {
            Ok(keys) => self.lost_keys = keys,
            Err(cause) => {
                for (task, _) in tasks.extract_if(.., |(task, _)| task.deletes_others) {
                    context.warn(format!("task `{}` is left out, since {cause}", task.name));
                }
            }
        }
        Ok(tasks)
    }

    fn fill_work_table(&mut self, rows: RowStream) -> Result<()> {
        self.fill(Table::Work, rows)?;
        self.respell_keys()?;
        let (name, key) = (&self.layout.work_table, self.load.key_use.map(|_| self.layout.key()));
        let key = key.filter(|_| self.rows_out > 1);
        self.on_session(|session| {
            // Without it, the planner would read the whole target for the few rows of a probe.
            session.analyze(name)?;
            key.map_or(Ok(()), |key| session.keep_last_of_each_key(name, &key, ROW_NUMBER))
        })
    }

    fn respell_keys(&mut self) -> Result<()> {
        let (layout, schema, has_key) = (self.layout, self.schema, self.load.key_use.is_some());
        let is_timestamp = |field: &Placed| matches!(schema.field(field.position).data_type(), DataType::Timestamp(..));
        let key = layout.fields.iter().filter(|field| has_key && field.is_key);
        let key: Vec<_> = key.map(|field| (&field.slot, is_timestamp(field))).collect();
        self.on_session(|session| session.respell_keys(&layout.work_table, &layout.table.written, &key))
    }

    fn take_accepted(&mut self) -> RowStream {
        Box::new(self.accepted.take().into_iter().flat_map(Concatenation::into_rows))
    }

    /// `rows` are there if no work table has taken them.
    fn run_tasks(&mut self, tasks: &[Planned<'a>], mut rows: Option<RowStream>) -> Result<Counts> {
        let mut counts = Counts::default();
        for (task, texts) in tasks {
            self.work.desk.context().count_so_far(counts);
            counts += match task.copies_rows {
                true => self
                    .copy_rows(&task.name, rows.take())
                    .map_err(|error| error.within(format!("task `{}`", task.name)))?,
                false if task.deletes_others => {
                    self.with_rejected_keys(|work| procedure::run_task(task, texts.clone(), work, None))?
                }
                false => procedure::run_task(task, texts.clone(), self.work, None)?,
            };
        }
        Ok(counts)
    }

    /// A row that was rejected is not missing from its source, so meanwhile its key is in the work table.
    fn with_rejected_keys(&mut self, run: impl FnOnce(&mut Work<'a>) -> Result<Counts>) -> Result<Counts> {
        let (load, layout, context) = (self.load, self.layout, self.work.desk.context());
        let own = self.rejected.as_mut().filter(|(it, _)| it.rows > 0 && load.key_use.is_some());
        if own.is_none() && self.lost_keys.is_empty() {
            return run(self.work);
        }
        let slots = layout.fields.iter().filter(|field| field.is_key).map(|field| field.slot.clone()).collect();
        let (keys, session) =
            (Destination { table: layout.work_table.clone(), slots }, self.work.desk.world.session(&load.connection)?);
        // A key that the work table refuses is not in the target either.
        let mut spare = |batch: &RecordBatch| {
            session.insert(&keys, batch, &mut |_, _| true).map(drop).map_err(|it| load.failed(it))
        };
        self.lost_keys.iter().try_for_each(&mut spare)?;
        if let Some((spooler, rejection)) = own {
            let rows = Concatenation::new(vec![std::mem::replace(spooler, Spooler::new(&rejection.schema)).finish()]);
            for rows in rows.into_rows() {
                let rows = rows?;
                spooler.push(&rows, context.scratch())?;
                spare(&rows.batch.project(&layout.key_positions())?)?;
            }
        }
        self.respell_keys()?;
        let counts = run(self.work)?;
        self.on_session(|session| session.delete_where_null(&layout.work_table, ROW_NUMBER)).map(|()| counts)
    }

    fn copy_rows(&mut self, name: &str, rows: Option<RowStream>) -> Result<Counts> {
        let (context, layout, began) = (self.work.desk.context(), self.layout, Instant::now());
        let id = context.name_statement(Verb::Insert);
        context
            .log(format!("task `{name}` copies the rows into {} on `{}`", layout.table.written, self.load.connection));
        // One statement over the work table could not say which rows are bad.
        let inserted = match rows.or_else(|| self.rejected.is_some().then(|| self.take_accepted())) {
            Some(rows) => self.fill(Table::Target, rows).map(|()| self.rows_out)?,
            None => {
                let columns: Vec<String> = layout.of_target().iter().map(|field| field.slot.name.clone()).collect();
                self.on_session(|session| session.copy_table(&layout.work_table, &layout.table.written, &columns))?
            }
        };
        context.log(format!("task `{name}`: {} in {:.1?}, as statement {id}", count(inserted, "row"), began.elapsed()));
        Ok(Counts { rows: inserted, inserted, ..Counts::default() })
    }

    /// If the tasks fail, finds the rows that make them fail, and runs them again without those.
    fn run_without_bad_rows(&mut self, tasks: &[Planned<'a>]) -> Result<Counts> {
        const WHOLE: &str = "lenswork_load";
        let (context, state) = (self.work.desk.context(), self.work.desk.state());
        self.on_session(|session| session.savepoint(Savepoint::Set, WHOLE))?;
        let failure = match self.run_tasks(tasks, None) {
            Err(failure @ Error::Failed(_)) => failure,
            outcome => return outcome,
        };
        let (rows, mut good) = (self.take_accepted(), Spooler::new(self.schema));
        let is_undone = self.on_session(|session| session.savepoint(Savepoint::Undo, WHOLE)).is_ok();
        context.log("a task has failed, so the rows that the database refuses are sought".to_owned());
        let _silence = context.silence();
        // What a deletion makes room for is not bad, and a part of the rows must not delete the rest.
        let (deleting, others): (Vec<_>, Vec<_>) = tasks.iter().cloned().partition(|(task, _)| task.deletes_others);
        if !is_undone || self.run_tasks(&deleting, None).is_err() || self.probe(&others, None)?.is_some() {
            return Err(failure);
        }
        for rows in rows {
            let rows = rows?;
            let Outcome { ports, rejected, .. } =
                Outcome::without(self.bad_rows(&others, &rows)?, &rows, rows.clone())?;
            good.push(&ports[0], context.scratch())?;
            if let Some(((refused, causes), (spooler, rejection))) = rejected.zip(self.rejected.as_mut()) {
                spooler.push(&context.reject(&refused, &causes, Some(rejection))?, context.scratch())?;
            }
        }
        drop(_silence);
        context.log("the tasks run again, without the rows that the database refuses".to_owned());
        self.work.desk.restore(state);
        self.on_session(|session| session.savepoint(Savepoint::Undo, WHOLE))?;
        self.refill(Box::new(Concatenation::new(vec![good.finish()]).into_rows()))?;
        self.run_tasks(tasks, None)
    }

    fn refill(&mut self, rows: RowStream) -> Result<()> {
        let name = &self.layout.work_table;
        self.on_session(|session| session.empty_table(name)).and_then(|()| self.fill_work_table(rows))
    }

    /// The good rows stay loaded meanwhile, since a later row may clash with one of them.
    fn bad_rows(&mut self, tasks: &[Planned<'a>], rows: &Rows) -> Result<BadRows> {
        let (mut bad, mut pending): (_, Vec<Range<usize>>) = (BadRows::new(), Vec::from_iter(Some(0..rows.len())));
        while let Some(part) = pending.pop() {
            match self.probe(tasks, Some(rows.slice(part.clone())))? {
                None => {}
                Some(cause) if part.len() == 1 => bad.push((part.start, cause)),
                Some(_) => {
                    let size = part.len().div_ceil(4);
                    pending.extend(part.clone().step_by(size).rev().map(|start| start..part.end.min(start + size)));
                }
            }
        }
        Ok(bad)
    }

    /// Runs the tasks on some rows. If they fail, undoes that and returns why.
    fn probe(&mut self, tasks: &[Planned<'a>], rows: Option<Rows>) -> Result<Option<String>> {
        const PART: &str = "lenswork_part";
        self.refill(Box::new(rows.into_iter().map(Ok)))?;
        self.on_session(|session| session.savepoint(Savepoint::Set, PART))?;
        let cause = match self.run_tasks(tasks, None) {
            Err(Error::Failed(cause)) => {
                self.on_session(|session| session.savepoint(Savepoint::Undo, PART)).map(|()| Some(cause))?
            }
            outcome => outcome.map(|_| None)?,
        };
        self.on_session(|session| session.savepoint(Savepoint::Release, PART)).map(|()| cause)
    }
}
