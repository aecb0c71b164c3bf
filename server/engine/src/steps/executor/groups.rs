//! Cuts rows into the groups that children get.

use std::{
    collections::VecDeque,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use arrow::{array::ArrayRef, compute::partition, datatypes::SchemaRef};

use crate::{
    problem::Mistakes,
    rows::Rows,
    run::{Result, Spool, Spooler},
};

#[derive(Clone)]
pub enum Grouping {
    Rows(u64),
    Field(String),
    Time(Duration),
    /// The size of each group in turn: the windows of rows that have arrived already.
    Sizes(VecDeque<u64>),
}

pub struct Group {
    /// The position of its first row among all rows, from 0.
    pub offset: u64,
    pub first: Rows,
    pub rows: Arc<Spool>,
}

/// Gives the next rows, or nothing at their end or at the deadline.
pub type Arrivals<'a> = Box<dyn FnMut(Option<Instant>) -> Result<Option<Rows>> + 'a>;

pub struct Groups<'a> {
    grouping: Grouping,
    /// The position of the grouping's field.
    key: Option<usize>,
    arrivals: Arrivals<'a>,
    /// Rows that have arrived, and are in no group yet.
    waiting: Option<Rows>,
    /// The lengths of their stretches of one key.
    stretches: VecDeque<usize>,
    offset: u64,
    scratch: &'a Path,
}

impl<'a> Groups<'a> {
    pub fn new(grouping: Grouping, schema: &SchemaRef, arrivals: Arrivals<'a>, scratch: &'a Path) -> Result<Self> {
        let mut mistakes = Mistakes::default();
        let key = if let Grouping::Field(name) = &grouping { mistakes.field(&[], name, schema) } else { None };
        mistakes.into_result()?;
        Ok(Self { grouping, key, arrivals, waiting: None, stretches: VecDeque::new(), offset: 0, scratch })
    }

    /// A group that is full is given at once, without waiting for the row after it.
    pub fn next(&mut self) -> Result<Option<Group>> {
        let Some(first) = self.peek(None)?.map(|rows| rows.slice(0..1)) else { return Ok(None) };
        let (size, deadline) = match &mut self.grouping {
            Grouping::Rows(size) => (*size, None),
            Grouping::Sizes(sizes) => (sizes.pop_front().unwrap_or(u64::MAX), None),
            Grouping::Field(_) => (u64::MAX, None),
            Grouping::Time(window) => (u64::MAX, Instant::now().checked_add(*window)),
        };
        let mut group = Spooler::new(first.batch.schema_ref());
        while group.rows < size && self.peek(deadline)?.is_some() {
            let Some(rows) =
                self.waiting.take_if(|rows| self.key.is_none_or(|at| key_of(rows, at) == key_of(&first, at)))
            else {
                break;
            };
            let length = self.stretches.pop_front().unwrap_or((size - group.rows).min(rows.len() as u64) as usize);
            group.push(&rows.slice(0..length), self.scratch)?;
            self.waiting = (length < rows.len()).then(|| rows.slice(length..rows.len()));
        }
        let offset = self.offset;
        self.offset += group.rows;
        Ok(Some(Group { offset, first, rows: group.finish() }))
    }

    fn peek(&mut self, deadline: Option<Instant>) -> Result<Option<&Rows>> {
        while self.waiting.is_none() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let Some(rows) = (self.arrivals)(deadline)? else { break };
            if let Some(at) = self.key {
                self.stretches =
                    partition(&rows.batch.columns()[at..=at])?.ranges().iter().map(|it| it.len()).collect();
            }
            self.waiting = Some(rows).filter(|rows| rows.len() > 0);
        }
        Ok(self.waiting.as_ref())
    }
}

fn key_of(rows: &Rows, at: usize) -> ArrayRef {
    rows.batch.column(at).slice(0, 1)
}

/// The sizes of the groups that rows would have made as they arrived.
pub fn windows(arrivals: impl Iterator<Item = (Instant, u64)>, window: Duration) -> Vec<u64> {
    let mut groups: Vec<(Instant, u64)> = Vec::new();
    for (time, rows) in arrivals {
        match groups.last_mut().filter(|(opened, _)| time.saturating_duration_since(*opened) < window) {
            Some((_, size)) => *size += rows,
            None => groups.push((time, rows)),
        }
    }
    groups.into_iter().map(|(_, size)| size).collect()
}
