//! What has been decided about each row of a review.

use std::{collections::BTreeMap, fmt, ops::Range};

use arrow::{
    array::{Array, RecordBatch, StringViewArray},
    compute::interleave,
};
use chrono::{DateTime, Utc, serde::ts_microseconds};
use lenswork_tables::parse;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Undecided,
    Approved,
    Rejected,
}

/// The new values of a row's fields, by their positions.
pub type Edits = BTreeMap<usize, Option<String>>;

/// One decision. This is stored, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    /// From 0.
    pub rows: Vec<Range<u64>>,
    pub verdict: Verdict,
    /// Empty for the deadline.
    pub by: String,
    #[serde(with = "ts_microseconds")]
    pub time: DateTime<Utc>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: Edits,
}

impl Ruling {
    /// About the bytes that it takes in a message.
    pub fn weight(&self) -> usize {
        let edits = self.edits.values().map(|value| 64 + 2 * value.as_ref().map_or(0, String::len));
        32 + self.by.len() + self.note.len() + edits.sum::<usize>()
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.verdict {
            Verdict::Undecided => "reopened",
            Verdict::Approved if self.edits.is_empty() => "approved",
            Verdict::Approved => "edited",
            Verdict::Rejected => "rejected",
        };
        let by = if self.by.is_empty() { "the deadline" } else { &self.by };
        write!(out, "{verb} by {by}{}{}", if self.note.is_empty() { "" } else { ": " }, self.note)
    }
}

#[derive(Clone)]
pub struct Rulings {
    /// Oldest first. A ruling's revision is its position here, from 1.
    pub all: Vec<Ruling>,
    /// For each row, the revision of its last ruling, or 0.
    revisions: Vec<u32>,
    pub approved: u64,
    pub rejected: u64,
}

impl Rulings {
    pub fn new(rows: u64) -> Self {
        Self { all: Vec::new(), revisions: vec![0; rows as usize], approved: 0, rejected: 0 }
    }

    pub fn rows(&self) -> u64 {
        self.revisions.len() as u64
    }

    pub fn revision(&self, row: u64) -> u32 {
        self.revisions[row as usize]
    }

    pub fn of(&self, row: u64) -> Option<&Ruling> {
        self.revision(row).checked_sub(1).map(|at| &self.all[at as usize])
    }

    pub fn verdict(&self, row: u64) -> Verdict {
        self.of(row).map_or(Verdict::Undecided, |ruling| ruling.verdict)
    }

    /// The approved and the rejected rows, once `rulings` are added. No two of those may be about one row.
    pub fn counts_after(&self, rulings: &[Ruling]) -> [u64; 2] {
        let mut counts = [self.rows(), self.approved, self.rejected];
        for (row, verdict) in
            rulings.iter().flat_map(|it| it.rows.iter().cloned().flatten().map(|row| (row, it.verdict)))
        {
            counts[self.verdict(row) as usize] -= 1;
            counts[verdict as usize] += 1;
        }
        [counts[Verdict::Approved as usize], counts[Verdict::Rejected as usize]]
    }

    pub fn push(&mut self, ruling: Ruling) {
        [self.approved, self.rejected] = self.counts_after(std::slice::from_ref(&ruling));
        let revision = self.all.len() as u32 + 1;
        ruling.rows.iter().for_each(|rows| self.revisions[rows.start as usize..rows.end as usize].fill(revision));
        self.all.push(ruling);
    }

    /// `batch` with its edits. `first` rows of the review come before it.
    pub fn edited(&self, batch: &RecordBatch, first: u64) -> lenswork_tables::Result<RecordBatch> {
        let mut by_column = BTreeMap::<usize, Vec<(usize, Option<&str>)>>::new();
        for row in 0..batch.num_rows() {
            for (column, value) in self.of(first + row as u64).into_iter().flat_map(|ruling| &ruling.edits) {
                by_column.entry(*column).or_default().push((row, value.as_deref()));
            }
        }
        let (mut fields, mut columns) = (batch.schema_ref().fields().to_vec(), batch.columns().to_vec());
        for (column, edits) in by_column {
            let texts: StringViewArray = edits.iter().map(|(_, value)| *value).collect();
            let values = parse::into_type(&texts, columns[column].data_type())?;
            let mut sources: Vec<(usize, usize)> = (0..batch.num_rows()).map(|row| (0, row)).collect();
            edits.iter().enumerate().for_each(|(at, (row, _))| sources[*row] = (1, at));
            columns[column] = interleave(&[&*columns[column], &*values], &sources)?;
            fields[column] = fields[column].as_ref().clone().with_nullable(true).into();
        }
        Ok(RecordBatch::try_new(arrow::datatypes::Schema::new(fields).into(), columns)?)
    }
}
