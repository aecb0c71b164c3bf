//! The children of one `run` step: what each is given, and how many run at once.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use arrow::{array::Array, datatypes::SchemaRef};
use lenswork_connect::ArgumentType;
use lenswork_script::{Kind, Text, Turn};
use lenswork_tables::{
    names,
    parse::Spelling,
    read::{ColumnMatcher, Layout, Table},
    text::as_text,
};
use parking_lot::Mutex;

use super::{
    Executor, Value,
    groups::Group,
    ports::{self, Outlet, Ports},
};
use crate::{
    Heritage, InputKind, STACK_BYTES,
    problem::Mistakes,
    rows::Rows,
    run::{Child, Concatenation, Desk, Ended, Error, Result, StepContext, contain_panic, json_rows},
};

pub struct Runs<'a> {
    executor: &'a Executor,
    context: StepContext<'a>,
    /// If the child takes rows and there are some.
    matcher: Option<ColumnMatcher>,
    /// The parameters that come from fields, with their positions.
    fields: Vec<(&'a String, usize)>,
    pub ports: Mutex<Ports<'a>>,
    suffix: String,
    keeps_rows: bool,
    keeps_log: bool,
}

/// A child that is about to run.
pub struct Call {
    pub index: u64,
    pub group: Option<Group>,
    pub heritage: Heritage,
}

impl Executor {
    /// Reports the fields that `input` lacks, and returns those that give parameters.
    pub(super) fn find_fields(&self, input: &SchemaRef, mistakes: &mut Mistakes) -> Vec<(&String, usize)> {
        let fields = self.params.iter().filter_map(|(name, value)| {
            let Value::Field(field) = value else { return None };
            Some((name, mistakes.field(&["params", name], field, input)?))
        });
        fields.collect()
    }

    pub(super) fn matcher(&self, input: &SchemaRef) -> Result<Option<ColumnMatcher>, String> {
        let InputKind::Rows { fields, keep_extra, .. } = &self.child.input else { return Ok(None) };
        let layout = Layout { fields: fields.clone(), keep_extra: *keep_extra, spelling: Spelling::PEOPLE };
        ColumnMatcher::new(&layout, input).map(Some).map_err(|error| format!("`{}`: {error}", self.child.name()))
    }

    /// What every child gets whose values are made now. Each has its own copy, so none changes what the next gets.
    pub(super) fn heritage(&self, desk: &mut Desk<'_>) -> Result<Heritage> {
        let mut given = BTreeMap::new();
        for (name, value) in &self.params {
            if let Value::Text(id) = value {
                given.insert(name.clone(), desk.render(*id)?);
            }
        }
        let inherited = Arc::new(if self.inherits { desk.world.values() } else { BTreeMap::new() });
        Ok(Heritage { given, inherited, turn: None })
    }
}

impl<'a> Runs<'a> {
    pub fn new(
        executor: &'a Executor,
        input: Option<&SchemaRef>,
        context: StepContext<'a>,
        outlet: Outlet<'a>,
    ) -> Result<Self> {
        let (none, mut mistakes) = (arrow::datatypes::Schema::empty().into(), Mistakes::default());
        let fields = executor.find_fields(input.unwrap_or(&none), &mut mistakes);
        mistakes.into_result()?;
        let ports = Ports::new(executor, input.unwrap_or(&none), context, outlet);
        Ok(Self {
            matcher: input.map(|input| executor.matcher(input)).transpose()?.flatten(),
            suffix: context.unique_suffix(),
            keeps_rows: ports.is_read[ports::ROWS] || executor.until.is_some(),
            keeps_log: ports.is_read[ports::RESULTS]
                && context.wanted().contains(&names::fold(&executor.field_names[ports::LOG_TEXT])),
            ports: Mutex::new(ports),
            executor,
            context,
            fields,
        })
    }

    /// Runs a child for each call that `next` gives. No copy gets less than a whole group, and a child that waits for a
    /// review holds up no other.
    pub fn all(&self, mut next: impl FnMut() -> Result<Option<Call>>) -> Result<()> {
        let has_waiting = AtomicBool::new(false);
        let run = |call| match self.one(call) {
            Err(Error::Waiting) => {
                has_waiting.store(true, Ordering::Relaxed);
                Ok(())
            }
            ran => ran.and_then(|(ended, first)| self.ports.lock().push(ended, first)),
        };
        let at_end = || if has_waiting.load(Ordering::Relaxed) { Err(Error::Waiting) } else { Ok(()) };
        if self.executor.copies == 1 {
            return std::iter::from_fn(|| next().transpose()).try_for_each(|call| run(call?)).and_then(|()| at_end());
        }
        let (calls, queue) = mpsc::sync_channel(self.executor.copies);
        let (queue, failure) = (Arc::new(Mutex::new(queue)), Mutex::new(None));
        // The first error is the step's, and stops the other copies.
        let note = |outcome: Result<()>| {
            if let Err(error) = outcome {
                failure.lock().get_or_insert(error);
                self.context.stop_try();
            }
        };
        std::thread::scope(|scope| {
            for queue in std::iter::repeat_n(queue, self.executor.copies) {
                let work = move || {
                    let outcome =
                        contain_panic(|| Ok(std::iter::from_fn(|| queue.lock().recv().ok()).try_for_each(run)));
                    note(outcome.unwrap_or_else(|panic: crate::Failure| Err(panic.message.into())));
                };
                let copy = std::thread::Builder::new().name("copy".to_owned()).stack_size(STACK_BYTES);
                note(copy.spawn_scoped(scope, work).map(drop).map_err(Error::from));
            }
            note(
                std::iter::from_fn(|| next().transpose())
                    .try_for_each(move |it| calls.send(it?).map_err(|_| Error::Stopped)),
            );
        });
        failure.into_inner().map_or_else(at_end, Err)
    }

    /// Returns how the child has ended, and its group's first row.
    pub fn one(&self, Call { index, group, mut heritage }: Call) -> Result<(Ended, Option<Rows>)> {
        self.context.check_stop()?;
        let (mut input, mut rows_in, mut first) = (None, 0, None);
        if let Some(group) = group {
            for (name, at) in &self.fields {
                let column = group.first.batch.column(*at);
                let value = as_text(column)?;
                let kind = if value.is_null(0) { Kind::Text } else { ArgumentType::of(column.data_type()).kind() };
                heritage.given.insert((*name).clone(), Text::data(value.iter().flatten().next().unwrap_or(""), kind));
            }
            let rows = Concatenation::new(vec![group.rows]);
            (rows_in, first) = (rows.len(), Some(group.first));
            input = self.matcher.clone().map(|mut matcher| {
                let schema = matcher.schema().clone();
                let batches =
                    rows.into_rows().map(move |rows| matcher.push(&rows.map_err(std::io::Error::other)?.batch));
                Table::of_batches(schema, batches)
            });
        }
        self.context.count_rows_in(rows_in);
        let output = self.executor.output.as_ref().ok().copied().filter(|_| self.keeps_rows);
        let child = Child {
            plan: &self.executor.child,
            suffix: &self.suffix,
            index,
            heritage,
            input,
            rows_in,
            output,
            keeps_log: self.keeps_log,
        };
        Ok((self.context.run_child(child)?, first))
    }

    /// Returns how many rows it has given, and the fields of a child's result, even if that was empty. A failed child is the step's error, unless some step reads of it.
    pub fn finish(self) -> Result<(u64, Option<SchemaRef>)> {
        let mut ports = self.ports.into_inner();
        ports.flush()?;
        self.context.tally(|tally| *tally = std::mem::take(&mut ports.tally));
        let (runs, name) = (names::count(ports.runs, "run"), self.executor.child.name());
        match &ports.failed {
            Some((count, first)) if !ports.is_read[ports::RESULTS] => {
                return Err(format!("{count} of {runs} of `{name}` failed; the first was {first}").into());
            }
            Some((count, _)) => self.context.log(format!("{count} of {runs} of `{name}` failed")),
            None => self.context.log(format!("{runs} of `{name}` completed")),
        }
        Ok((ports.made[ports::ROWS], ports.fields_seen))
    }
}

/// What `Loop` gives for a group, or for a turn of a loop. `all` is every row, as JSON.
pub fn turn(index: u64, group: Option<&Group>, all: Option<Arc<[String]>>) -> Result<Turn> {
    let first = group.map(|group| json_rows(&group.first.batch, true)).transpose()?.and_then(|mut rows| rows.next());
    Ok(Turn {
        offset: group.map_or(index, |group| group.offset),
        current: first.unwrap_or_else(|| "[]".to_owned()),
        all,
    })
}
