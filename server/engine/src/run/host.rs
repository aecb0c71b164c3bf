//! What a running plan needs from whoever runs it.

use arrow::datatypes::SchemaRef;
use lenswork_connect::Receipt;
use lenswork_script::Text;
use lenswork_tables::{
    ipc::Frame,
    write::{Encoder, Writer},
};
use serde::{Deserialize, Serialize};

use super::{Spool, StepReport};
use crate::dsa::VariableKey;

/// Steps are known by their place: the input is 0. The defaults are those of a host that stores nothing.
pub trait Host: Sync {
    /// Where an output's rows go. `None` drops them.
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>>;

    fn log(&self, _step: usize, _level: Level, _message: String) {}

    /// Whether its checkpoints outlast a crash.
    fn is_durable(&self) -> bool {
        false
    }

    /// Stores all of it or none, with the outputs that have ended, before it returns.
    fn checkpoint(&self, _checkpoint: Checkpoint<'_>) -> Result<(), String> {
        Ok(())
    }

    /// The rows that a checkpoint stored under `key`.
    fn kept_rows(&self, _key: u32) -> Result<StoredFrames, String> {
        Err("no rows are stored".to_owned())
    }

    /// A lasting variable's value, unless it has its default.
    fn variable(&self, _key: &VariableKey) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// The `detail` of the change that gave a variable its value.
    fn variable_detail(&self, _key: &VariableKey) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// The rows of one of `WORKREP`'s tables, with the columns that [`View::columns`] names.
    fn view(&self, _view: View) -> Result<Vec<Vec<Text>>, String> {
        Ok(Vec::new())
    }
}

pub type StoredFrames = Box<dyn Iterator<Item = Result<Frame, String>>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Info,
    Warning,
    Error,
}

/// Where a job stands. One that resumes from it does not repeat what has ended.
#[derive(Default)]
pub struct Checkpoint<'a> {
    pub reports: Vec<StepReport>,
    /// What a job with side effects resumes from, as [`Job::memory`](super::Job::memory).
    pub memory: Option<Vec<u8>>,
    /// The keys of all the rows that are still needed.
    pub kept: Vec<u32>,
    pub(super) new_rows: Vec<(u32, &'a Spool)>,
    pub variables: Vec<VariableChange>,
    pub doubt: Option<Doubt>,
    /// It records what has already happened, and so must be stored even if the job has been cancelled.
    pub is_fact: bool,
}

impl Checkpoint<'_> {
    /// The keys of the rows that no earlier checkpoint has stored.
    pub fn new_keys(&self) -> impl Iterator<Item = u32> {
        self.new_rows.iter().map(|(key, _)| *key)
    }

    pub fn write_rows(&self, key: u32, write: &mut dyn FnMut(Frame) -> Result<(), String>) -> Result<(), String> {
        let mut spools = self.new_rows.iter().filter(|(known, _)| *known == key);
        spools.try_for_each(|(_, spool)| spool.save(write)).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariableChange {
    pub key: VariableKey,
    pub value: String,
    /// What goes with the value until it next changes, and is neither shown nor kept in its history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub step: String,
}

/// A transaction that is about to commit. Its variables hold if, and only if, its database has the receipt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubt {
    pub connection: String,
    pub receipt: Receipt,
    pub variables: Vec<VariableChange>,
}

#[derive(Clone, Copy)]
pub enum View {
    Jobs,
    Variables,
    History,
}

impl View {
    pub(super) const ALL: [(&str, Self); 3] =
        [("jobs", Self::Jobs), ("variables", Self::Variables), ("variable_history", Self::History)];

    pub(super) fn columns(self) -> &'static str {
        match self {
            Self::Jobs => {
                "id integer, dsa text, state text, owner text, created text, started text, ended text, error text"
            }
            Self::Variables | Self::History => "name text, per text, value text, job_id integer, updated text",
        }
    }
}
