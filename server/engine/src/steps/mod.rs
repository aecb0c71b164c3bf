//! The kinds of step. Each file holds one kind: what the DSA writes for it, and what it does.
//!
//! A step is a [`Source`], which makes rows; a [`RowStep`], which takes a batch and gives batches; or an [`Effect`],
//! which changes something outside the job and so must happen once. A `run` step is an effect unless it can stream.
//! A `review` is none of them: it changes nothing outside, and parks its stage until people have decided.
//! Nor is a `match`, which must see all of its rows before it gives any.

mod builder;
pub mod executor;
pub mod fail;
pub mod files;
pub mod input;
pub mod lens;
pub mod load;
pub mod lookup;
pub mod map;
pub mod matching;
pub mod output;
pub mod procedure;
pub mod query;
pub mod review;
pub mod route;
pub mod send;
pub mod sql;
pub mod variable;

use std::{any::Any, collections::HashSet, sync::Arc};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
pub use builder::{Builder, KINDS};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::{
    problem::Mistakes,
    rows::{Outcome, Rows},
    run::{Desk, Result, Spool, StepContext, Work},
};

pub enum Body {
    Source(Box<dyn Source>),
    Rows(Box<dyn RowStep>),
    Effect(Box<dyn Effect>),
    Executor(Box<executor::Executor>),
    Review(Box<review::Review>),
    Match(Box<matching::Matching>),
}

/// What a step says about itself, from which the plan is made.
pub struct Built {
    pub body: Body,
    /// The names of its ports. Most steps have one, without a name.
    pub ports: Vec<String>,
    /// The `STEP` or `STEP.PORT` of each table that it reads whole, beside any rows that it takes.
    pub tables: Vec<String>,
    /// The fields that it reads: of its rows, or for `sql` of its tables.
    pub reads: Fields,
    /// The fields to which it may give other values than those of the rows that it takes.
    pub sets: Fields,
    /// Whether it may wait for something, or take long over few rows.
    pub may_be_slow: bool,
}

impl Built {
    fn of_rows(step: impl RowStep + 'static, reads: Fields) -> Self {
        Self {
            body: Body::Rows(Box::new(step)),
            ports: vec![String::new()],
            tables: Vec::new(),
            reads,
            sets: Fields::default(),
            may_be_slow: false,
        }
    }

    fn of_source(source: impl Source + 'static) -> Self {
        Self { sets: Fields::default(), ..Self::slow(Body::Source(Box::new(source))) }
    }

    fn slow(body: Body) -> Self {
        Self {
            body,
            ports: vec![String::new()],
            tables: Vec::new(),
            reads: Fields::All,
            sets: Fields::All,
            may_be_slow: true,
        }
    }
}

/// A set of folded field names. It may hold more than is meant, but never less.
#[derive(Clone, Serialize, Deserialize)]
pub enum Fields {
    All,
    Named(HashSet<String>),
}

impl Default for Fields {
    fn default() -> Self {
        Self::Named(HashSet::new())
    }
}

impl Fields {
    pub fn named(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Named(names.into_iter().map(|name| lenswork_tables::names::fold(name.as_ref())).collect())
    }

    pub fn contains(&self, folded: &str) -> bool {
        !matches!(self, Self::Named(names) if !names.contains(folded))
    }

    pub fn add(&mut self, more: &Self) {
        match (&mut *self, more) {
            (Self::Named(names), Self::Named(more)) => names.extend(more.iter().cloned()),
            _ => *self = Self::All,
        }
    }
}

/// A batch of work that any thread may do.
pub type Task = Box<dyn FnOnce() -> Result<Outcome> + Send>;

/// A source that has started.
pub struct Feed {
    pub schema: SchemaRef,
    /// Of its ports after the first, if they differ.
    pub more_schemas: Vec<SchemaRef>,
    /// Of its rejected rows, if they differ: the input's are all text.
    pub rejected_schema: Option<SchemaRef>,
    pub tasks: Box<dyn Iterator<Item = Result<Task>> + Send>,
}

impl Feed {
    fn of_batches(
        node: usize,
        schema: SchemaRef,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Self {
        let mut made = 0;
        let tasks = batches.map(move |batch| {
            let rows = Rows::numbered(batch?, node, made);
            made += rows.len() as u64;
            Ok(Box::new(move || Ok(Outcome::of(rows))) as Task)
        });
        Self { schema, more_schemas: Vec::new(), rejected_schema: None, tasks: Box::new(tasks) }
    }
}

pub trait Source: Any + Send + Sync {
    /// Its schema, if that can be known before a job runs.
    fn check(&self, tables: &[Option<SchemaRef>], mistakes: &mut Mistakes) -> Option<SchemaRef>;
    fn open(&self, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed>;
    /// Shows what it would send.
    fn preview(&self, _: &mut Desk<'_>) -> Result<()> {
        Ok(())
    }
}

pub trait Effect: Send + Sync {
    /// The schema of its rows, if that can be known before a job runs.
    fn check(&self, input: Option<&SchemaRef>, mistakes: &mut Mistakes) -> Option<SchemaRef>;
    /// Whether it may take its rows as they come, and so run again from their source after a crash.
    fn takes_stream(&self) -> bool {
        false
    }
    /// Does everything but commit, which [`Work`] does so that a crash cannot repeat it.
    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()>;
    /// Runs after its last try has failed and been rolled back. Returns whether there was anything to do.
    fn clean_up<'a>(&'a self, _: &mut Work<'a>) -> Result<bool> {
        Ok(false)
    }
    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()>;
    /// Its `STEP_TYPE` in ODI.
    fn odi_type(&self) -> &'static str;
}

pub trait RowStep: Send + Sync {
    /// The schema of its ports, if that can be known before a job runs. `wanted` are the fields that later steps read.
    fn check(
        &self,
        input: &SchemaRef,
        tables: &[Option<SchemaRef>],
        wanted: &Fields,
        mistakes: &mut Mistakes,
    ) -> Option<SchemaRef>;
    fn start(&self, input: &SchemaRef, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Arc<dyn Operator>>;
    /// For a run on the cluster: the table that it would read from a file or a database, which it is then given.
    fn own_table(&self, _input: &SchemaRef, _: &StepContext<'_>) -> Result<Option<Arc<Spool>>> {
        Ok(None)
    }
    fn preview(&self, _: &mut Desk<'_>) -> Result<()> {
        Ok(())
    }
}

/// A row step that is ready for rows of one schema. Many threads call it at once.
pub trait Operator: Send + Sync {
    fn schema(&self) -> &SchemaRef;
    fn apply(&self, rows: &Rows, context: &StepContext<'_>) -> Result<Outcome>;
}

/// A row step that depends only on its input's schema.
trait Bind: Send + Sync {
    /// Gives an operator even after a mistake, since its schema lets the steps below be checked.
    fn bind(&self, input: &SchemaRef, wanted: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator>;
}

/// Keeps a step's operators between jobs.
struct Cached<T> {
    step: T,
    operators: RwLock<Vec<(SchemaRef, Arc<dyn Operator>)>>,
}

impl<T: Bind> Cached<T> {
    /// A caller who sends ever new extra columns must not fill the memory.
    const MOST_SCHEMAS: usize = 16;

    fn new(step: T) -> Self {
        Self { step, operators: RwLock::default() }
    }

    fn operator(&self, input: &SchemaRef, wanted: &Fields, mistakes: &mut Mistakes) -> Arc<dyn Operator> {
        if let Some((_, operator)) = self.operators.read().iter().find(|(schema, _)| schema == input) {
            return operator.clone();
        }
        let operator = self.step.bind(input, wanted, mistakes);
        if mistakes.0.is_empty() {
            let mut operators = self.operators.write();
            operators.truncate(Self::MOST_SCHEMAS - 1);
            operators.insert(0, (input.clone(), operator.clone()));
        }
        operator
    }
}

impl<T: Bind> RowStep for Cached<T> {
    fn check(
        &self,
        input: &SchemaRef,
        _: &[Option<SchemaRef>],
        wanted: &Fields,
        mistakes: &mut Mistakes,
    ) -> Option<SchemaRef> {
        Some(self.operator(input, wanted, mistakes).schema().clone())
    }

    fn start(&self, input: &SchemaRef, _: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Arc<dyn Operator>> {
        let mut mistakes = Mistakes::default();
        let operator = self.operator(input, context.wanted(), &mut mistakes);
        mistakes.into_result()?;
        Ok(operator)
    }
}

/// Reports each of `names` that an earlier one has already taken, in any case.
pub fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a String>, mut report: impl FnMut(usize, &str, String)) {
    let mut seen = HashSet::new();
    for (position, name) in names.into_iter().enumerate() {
        if !seen.insert(lenswork_tables::names::fold(name)) {
            report(position, name, format!("`{name}` is given twice; names match in any case"));
        }
    }
}
