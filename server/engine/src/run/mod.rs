//! Runs a plan: each stage as soon as those that it waits for have ended.

mod context;
mod error;
mod ordered;
mod progress;
mod spool;
mod stage;

use std::{collections::HashMap, path::Path, sync::Arc};

use arrow::datatypes::SchemaRef;
use chrono::{DateTime, SubsecRound, Utc};
pub(crate) use context::StepContext;
use datafusion::common::ScalarValue;
pub use error::{Cause, Failure};
pub(crate) use error::{Error, Result};
use lenswork_tables::{
    read::{Table, Unit},
    write::{Encoder, Writer},
};
use parking_lot::{Condvar, Mutex};
pub(crate) use progress::stats_schema;
pub use progress::{Progress, StepReport, StepState};
pub(crate) use spool::{Concatenation, Spool};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{
    Arguments, Plan, STACK_BYTES,
    plan::{Outlet, Port},
};

/// What a running plan needs from whoever runs it. Steps are known by their place: the input is 0.
pub trait Host: Sync {
    /// Where an output's rows go. `None` drops them.
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>>;

    /// Some outputs have completed while the job goes on. A job that resumes from these reports skips them.
    fn checkpoint(&self, _reports: Vec<StepReport>) {}

    fn log(&self, _step: usize, _message: String) {}
}

/// One run of a plan.
pub struct Job<'a> {
    pub arguments: &'a Arguments,
    /// The raw rows, if the DSA takes rows.
    pub input: Option<Table>,
    /// What `now()` gives.
    pub start_time: DateTime<Utc>,
    pub progress: &'a Progress,
    pub cancel: &'a CancellationToken,
    /// For databases and `sql` steps. Unless the plan [is quick](Plan::is_quick), the run must be on a thread that may block.
    pub runtime: &'a Handle,
    /// A folder for spools.
    pub scratch: &'a Path,
    /// The threads of each stage. With 1, the whole job stays on the calling thread.
    pub threads: usize,
}

impl Plan {
    /// Runs the job to its end. Its progress then has the last state of every step.
    pub fn run(&self, mut job: Job<'_>, host: &dyn Host) -> Result<(), Failure> {
        let now = ScalarValue::TimestampMicrosecond(Some(job.start_time.timestamp_micros()), None);
        let run = Run {
            plan: self,
            host,
            scalars: job.arguments.params.iter().cloned().chain([now]).collect(),
            unit: job.input.as_ref().map_or(Unit::Row, |input| input.unit),
            input: Mutex::new(job.input.take()),
            stop: job.cancel.child_token(),
            board: Mutex::new(Board { has_ended: self.finished_stages(job.progress), ..Board::default() }),
            stage_ended: Condvar::new(),
            arguments: job.arguments,
            start_time: job.start_time.trunc_subsecs(6),
            progress: job.progress,
            runtime: job.runtime,
            scratch: job.scratch,
            threads: job.threads,
        };
        run.all_stages();
        let failure = run.board.into_inner().failure;
        job.progress.end(failure.as_ref().and_then(|failure| failure.step));
        failure.map_or(Ok(()), Err)
    }

    /// For a job that resumes: the stages that have completed, and whose rows no other stage still needs.
    fn finished_stages(&self, progress: &Progress) -> Vec<bool> {
        let mut finished = vec![false; self.stages.len()];
        for (index, stage) in self.stages.iter().enumerate().rev() {
            let unfinished = self.stages.iter().zip(&finished).skip(index + 1).filter(|(_, finished)| !**finished);
            let mut read_later =
                unfinished.flat_map(|(later, _)| &later.members).flat_map(|&member| self.nodes[member].reads());
            finished[index] = stage.members.iter().all(|&member| progress.is_completed(member))
                && !read_later.any(|port| port.outlet != Outlet::Stats && stage.spooled.contains(&port));
        }
        finished
    }
}

struct Run<'a> {
    plan: &'a Plan,
    host: &'a dyn Host,
    arguments: &'a Arguments,
    scalars: Vec<ScalarValue>,
    start_time: DateTime<Utc>,
    input: Mutex<Option<Table>>,
    unit: Unit,
    progress: &'a Progress,
    /// Set when the job is cancelled, or a stage fails.
    stop: CancellationToken,
    runtime: &'a Handle,
    scratch: &'a Path,
    threads: usize,
    board: Mutex<Board>,
    stage_ended: Condvar,
}

/// What the stages share.
#[derive(Default)]
struct Board {
    has_ended: Vec<bool>,
    spools: HashMap<Port, Arc<Spool>>,
    /// Outputs that are written, but wait for a `fail` step above them.
    held: Vec<usize>,
    failure: Option<Failure>,
}

impl Run<'_> {
    fn all_stages(&self) {
        let stages = 0..self.plan.stages.len();
        if self.threads == 1 || stages.len() == 1 {
            return stages.for_each(|stage| self.one_stage(stage));
        }
        std::thread::scope(|scope| {
            for stage in stages {
                let thread = std::thread::Builder::new().name("stage".to_owned()).stack_size(STACK_BYTES);
                if thread.spawn_scoped(scope, move || self.one_stage(stage)).is_err() {
                    // The stages are in running order, so this one can wait here for the others.
                    self.one_stage(stage);
                }
            }
        });
    }

    fn one_stage(&self, index: usize) {
        let stage = &self.plan.stages[index];
        let mut board = self.board.lock();
        self.stage_ended.wait_while(&mut board, |board| {
            board.failure.is_none() && stage.waits_for.iter().any(|&other| !board.has_ended[other])
        });
        if board.failure.is_some() || board.has_ended[index] {
            return;
        }
        drop(board);

        let spools = error::contain_panic(|| stage::run(self, stage));
        match spools {
            Ok(spools) => self.complete(index, spools, &mut self.board.lock()),
            Err(failure) => self.fail(&failure),
        }
        self.stage_ended.notify_all();
    }

    /// Stops every stage. The first failure is the job's; later ones only follow from it.
    fn fail(&self, failure: &Failure) {
        self.board.lock().failure.get_or_insert_with(|| failure.clone());
        self.stop.cancel();
    }

    fn complete(&self, index: usize, spools: Vec<(Port, Arc<Spool>)>, board: &mut Board) {
        let Plan { nodes, stages, .. } = self.plan;
        board.has_ended[index] = true;
        board.spools.extend(spools);
        for &member in &stages[index].members {
            if nodes[member].kind == "output" { board.held.push(member) } else { self.progress.complete(member) }
        }
        let waiting = || {
            stages
                .iter()
                .zip(&board.has_ended)
                .filter(|(_, has_ended)| !**has_ended)
                .flat_map(|(stage, _)| &stage.members)
        };
        let is_needed = |port: &Port| waiting().any(|&member| nodes[member].reads().any(|read| read == *port));
        board.spools.retain(|port, _| is_needed(port));

        let first_open_guard = waiting().filter(|&&member| nodes[member].kind == "fail").min();
        let released = board.held.extract_if(.., |output| first_open_guard.is_none_or(|guard| *output < *guard));
        if released.map(|output| self.progress.complete(output)).count() > 0
            && waiting().next().is_some()
            && board.failure.is_none()
        {
            self.host.checkpoint(self.progress.reports());
        }
    }

    fn spool(&self, port: Port) -> Result<Arc<Spool>> {
        match port.outlet {
            Outlet::Stats => Ok(Arc::new(Spool::of_rows(self.progress.stats(port.node)?))),
            _ => self.board.lock().spools.get(&port).cloned().ok_or_else(|| "a spool is missing".into()),
        }
    }
}
