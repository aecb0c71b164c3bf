//! What a job with side effects stores at each checkpoint. Later releases must read it, so a field may be added only
//! with a default.

use std::collections::BTreeMap;

use lenswork_script::{Counts, Scripts, Text};
use serde::{Deserialize, Serialize};

use super::{Doubt, Mark, StepReport};
use crate::plan::Port;

#[derive(Serialize, Deserialize)]
pub struct Memory<S = State> {
    /// The steps that never run again.
    pub settled: BTreeMap<usize, StepReport>,
    pub state: S,
    /// What `<% %>` made when the job started, by step and text.
    pub texts: BTreeMap<usize, BTreeMap<usize, Text>>,
    pub notes: BTreeMap<usize, Note>,
    /// The key of each spool that a step has yet to read.
    pub kept: Vec<(Port, u32)>,
    /// For each incremental query that has given rows, its mark before and after them.
    pub marks: BTreeMap<usize, [Mark; 2]>,
    /// For each `run` step that groups by time, the sizes of its groups.
    pub windows: BTreeMap<usize, Vec<u64>>,
    pub last_key: u32,
    pub statements: u64,
    pub flight: Option<Flight>,
    /// Whether the job has let go of its turns here.
    pub is_suspended: bool,
    /// For each step that has waited for people and not ended, the try in which it did.
    pub waited_in_try: BTreeMap<usize, u32>,
}

/// What steps hand on to each other, beside rows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub scripts: Scripts,
    pub variables: BTreeMap<String, Option<String>>,
}

/// What later steps can learn of a step.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    /// It was skipped, or failed and the job went on.
    pub gave_nothing: bool,
    pub attempts: u32,
    /// Its error, or the last that it ignored.
    pub message: String,
    pub counts: Option<Counts>,
    pub statements: Vec<String>,
    pub first_insert: Option<String>,
    /// An error if it is too large to keep.
    pub output: Option<Result<Text, String>>,
}

/// A side effect that has begun.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flight {
    pub step: usize,
    /// Its texts as they were made before it began, so that a second run sends the same.
    pub made: Option<(State, Vec<Text>)>,
    pub fate: Fate,
}

/// What a crash at this moment would leave.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Nothing: its databases would roll back.
    Undone,
    /// Nobody could tell, for this reason.
    Unknown(String),
    /// All or nothing, as its receipt would say.
    Receipted(Doubt, Box<Landing>),
}

/// What a step leaves if it has committed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Landing {
    pub state: State,
    /// Its own, and those of the steps whose rows it took as they came.
    pub notes: BTreeMap<usize, Note>,
    pub reports: BTreeMap<usize, StepReport>,
    pub kept: Vec<(Port, u32)>,
}
