//! What a running plan needs from whoever runs it.

use std::{sync::Arc, time::Duration};

use arrow::datatypes::SchemaRef;
use lenswork_connect::{Receipt, delivery::Letter};
use lenswork_script::Text;
use lenswork_tables::{
    ipc::Frame,
    read::Table,
    write::{Encoder, Writer},
};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{Spool, StepReport};
use crate::{Options, Plan, Rulings, Terms, dsa::VariableKey};

/// Steps are known by their place: the input is 0. The defaults are those of a host that stores nothing.
pub trait Host: Sync {
    /// Where an output's rows go. `None` drops them.
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>>;

    fn log(&self, _step: usize, _level: Level, _message: String) {}

    /// Is called often while rows are worked on, so that more urgent work can go first.
    fn give_way(&self) {}

    /// Whether its checkpoints outlast a crash.
    fn is_durable(&self) -> bool {
        false
    }

    /// Whether anyone can later look at what its lenses have read, which takes time to count.
    fn shows_readings(&self) -> bool {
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

    /// Runs a child with side effects as a stored job, or takes up the one that an earlier run has started for the same
    /// step and index. It is asked only of a durable host.
    fn run_child(&self, _child: ChildJob<'_>) -> Result<ChildEnd, String> {
        Err("no jobs are stored".to_owned())
    }

    fn has_child(&self, _step: usize, _index: u64) -> Result<bool, String> {
        Ok(false)
    }

    /// Takes on a delivery, which holds once its step has completed.
    fn post(&self, step: usize, _dispatch: Dispatch) {
        self.log(step, Level::Info, "nothing is sent, since this job is not stored".to_owned());
    }

    fn review(&self, _step: usize) -> Result<Standing, String> {
        Ok(Standing::Unattended)
    }

    /// Stores a review of the rows that the step has written as an output does. `notice` has only its recipients.
    fn open_review(&self, _step: usize, _terms: Terms, _notice: Option<Letter>) -> Result<(), String> {
        Err("no reviews are stored".to_owned())
    }
}

/// What a step sends. This is stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispatch {
    pub target: Target,
    /// By default, the host names it.
    pub file: Option<String>,
    /// Whether the step has written rows to go with it.
    pub has_rows: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Where its subject is empty, the host writes one.
    Mail(Letter),
    /// The name of a place in the settings.
    Ftp(String),
}

/// How far a step's review has come.
pub enum Standing {
    /// Nobody can be asked, so all rows count as approved.
    Unattended,
    Unopened,
    Open,
    /// With the number of undecided rows.
    Overdue(u64),
    Decided(Arc<Rulings>),
}

pub struct ChildJob<'a> {
    pub step: usize,
    pub index: u64,
    pub plan: &'a Arc<Plan>,
    pub options: Options,
    /// Raw rows.
    pub input: Option<Table>,
    /// The output whose rows are wanted.
    pub output: Option<usize>,
    pub again: Again,
    /// Cancels it.
    pub stop: &'a CancellationToken,
}

/// Which children are retried that have ended badly before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Again {
    None,
    /// All but those that were cut off where no receipt could decide.
    Failed,
    Any,
}

/// A level, a step and a message.
pub type Logged = (Level, Option<usize>, String);

#[derive(Default)]
pub struct ChildEnd {
    /// Of its job, if it has one, and so with `time`.
    pub id: Option<u64>,
    pub time: Option<Duration>,
    pub error: Option<String>,
    /// It has not ended, but waits for a review.
    pub is_waiting: bool,
    /// Before this call.
    pub had_completed: bool,
    pub steps: Vec<StepReport>,
    pub log: Vec<Logged>,
    pub output: Option<Table>,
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
    /// The job lets go of its variables after it, and reads them anew when it goes on.
    pub is_suspension: bool,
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
