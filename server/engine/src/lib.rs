//! Compiles a DSA into a plan, and runs the plan.
//!
//! A [`Project`] reads the files. Each DSA becomes a [`Plan`]: steps in stages, joined by spools. [`Plan::run`] is a
//! plain blocking call that streams the rows through on all cores. The engine knows neither gRPC nor the store:
//! what it needs from outside comes through [`Host`].

// What only the cluster calls is checked for dead code in the build that has it.
#![cfg_attr(not(feature = "ballista"), allow(dead_code, unused_imports))]

pub mod dsa;
mod expr;
mod plan;
mod problem;
pub mod project;
mod rows;
mod run;
mod steps;
pub mod yaml;

pub use plan::{Arguments, Edge, Heritage, InputKind, Options, OutputError, OutputInfo, Plan, choose_output};
pub use problem::{Problem, SourceFile};
pub use project::Project;
#[cfg(feature = "ballista")]
pub use run::cluster::processes as cluster;
pub use run::{
    Again, Cause, Checkpoint, ChildEnd, ChildJob, Dispatch, Doubt, Failure, Host, Identity, Job, Level, Progress,
    Readings, Standing, StepReport, StepState, StoredFrames, Target, VariableChange, View, ordered,
};
pub use steps::{
    matching::{ATTRIBUTES, MatchedColumns, MatchedTexts},
    review::{Edits, OnDeadline, Ruling, Rulings, Terms, Verdict},
};

/// The stack that a thread needs to compile or run the deepest expression that a DSA may have. It is only reserved.
pub const STACK_BYTES: usize = 128 << 20;

/// The threads for each stage of a job that may be large. At least two, so that its stages do not wait for each other.
pub fn bulk_threads() -> usize {
    std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2))
}
