//! Runs a plan: each stage as soon as those that it waits for have ended.

mod board;
mod budget;
mod checkpoint;
mod children;
#[cfg(feature = "ballista")]
pub(crate) mod cluster;
mod concatenation;
mod context;
mod desk;
mod error;
mod guards;
mod host;
mod json;
mod marks;
pub mod ordered;
mod people;
mod preview;
mod progress;
mod readings;
mod relay;
mod spool;
mod stage;
mod start;
mod work;

use std::{
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64},
    },
};

use board::Board;
pub(crate) use budget::{Budget, Held};
pub(crate) use checkpoint::Note;
use checkpoint::State;
pub(crate) use children::{Child, Ended};
use chrono::{DateTime, SubsecRound, Utc};
pub(crate) use concatenation::Concatenation;
pub(crate) use context::StepContext;
use datafusion::common::ScalarValue;
pub(crate) use desk::{Desk, cell};
pub use error::{Cause, Failure};
pub(crate) use error::{Error, Result, contain_panic};
pub use host::{
    Again, Checkpoint, ChildEnd, ChildJob, Dispatch, Doubt, Host, Level, Standing, StoredFrames, Target,
    VariableChange, View,
};
use json::as_json;
pub(crate) use json::{all_as_json, json_rows};
use lenswork_script::JobFacts;
use lenswork_tables::read::{Table, Unit};
pub(crate) use marks::Mark;
use parking_lot::{Condvar, Mutex};
pub use progress::{Progress, StepReport, StepState};
pub(crate) use progress::{Tally, stats_schema};
pub(crate) use readings::BatchReadings;
pub use readings::Readings;
pub(crate) use spool::{Spool, Spooler};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
pub(crate) use work::{Piped, RowStream, Work};

use crate::{
    Arguments, Plan, STACK_BYTES,
    plan::{Outlet, Port},
};

/// One run of a plan.
pub struct Job<'a> {
    pub identity: Identity<'a>,
    pub arguments: &'a Arguments,
    /// The raw rows, if the DSA takes rows.
    pub input: Option<Table>,
    /// What `now()` gives.
    pub start_time: DateTime<Utc>,
    pub progress: &'a Progress,
    /// From the last [`Checkpoint`] of an earlier run.
    pub memory: Option<&'a [u8]>,
    /// Whether someone has asked for it to go on although a step's outcome is unknown.
    pub may_repeat: bool,
    pub cancel: &'a CancellationToken,
    /// For databases and `sql` steps. Unless the plan [is quick](Plan::is_quick), the run must be on a thread that may block.
    pub runtime: &'a Handle,
    /// A folder for spools.
    pub scratch: &'a Path,
    /// The threads of each stage. With 1, the whole job stays on the calling thread.
    pub threads: usize,
}

/// The default is that of a job that is not stored.
#[derive(Clone, Copy, Default)]
pub struct Identity<'a> {
    pub id: u64,
    pub owner: &'a str,
    pub created: Option<DateTime<Utc>>,
    /// For a child that has no job of its own: what tells its step from all others, and it from the step's other children.
    pub lineage: Option<(&'a str, u64)>,
}

impl Plan {
    /// Runs the job to its end, or until it can only [wait](Cause::Waiting). Its progress then has the last state of every step.
    pub fn run(&self, job: Job<'_>, host: &dyn Host) -> Result<(), Failure> {
        self.run_within(job, host, Budget::new(self.environment.job_memory_bytes()))
    }

    fn run_within(&self, job: Job<'_>, host: &dyn Host, budget: Arc<Budget>) -> Result<(), Failure> {
        let (progress, memory) = (job.progress, job.memory);
        let mut run = Run::new(self, job, host, budget);
        let outcome = error::contain_panic(|| run.start(memory)).and_then(|()| {
            run.all_stages();
            let failure = run.board.lock().failure.take();
            let is_parked = !run.board.lock().parked.is_empty();
            failure.or_else(|| is_parked.then(|| run.suspend())).map_or_else(|| run.move_last_marks(), Err)
        });
        #[cfg(feature = "ballista")]
        cluster::clean_up(&run);
        match &outcome {
            Err(Failure { cause: Cause::Waiting, .. }) => {}
            _ => progress.end(outcome.as_ref().err().and_then(|failure| failure.step)),
        }
        outcome
    }
}

struct Run<'a> {
    plan: &'a Plan,
    host: &'a dyn Host,
    budget: Arc<Budget>,
    identity: Identity<'a>,
    arguments: &'a Arguments,
    scalars: Vec<ScalarValue>,
    start_time: DateTime<Utc>,
    /// Made when a substitution first needs them.
    facts: OnceLock<JobFacts>,
    input: Mutex<Option<Table>>,
    unit: Unit,
    progress: &'a Progress,
    /// Set when the job is cancelled, or a stage fails.
    stop: CancellationToken,
    runtime: &'a Handle,
    scratch: &'a Path,
    threads: usize,
    may_repeat: bool,
    /// Nothing is sent, but for what scripts read.
    is_preview: bool,
    /// How many statements have been given an id.
    statements: AtomicU64,
    board: Mutex<Board>,
    stage_ended: Condvar,
}

/// One try of one stage.
struct Scope {
    stop: CancellationToken,
    /// Its own copy of the scripts and variables, which becomes the job's only if it succeeds.
    state: Mutex<Option<State>>,
    /// The mark of its incremental query before and after, once that has given its last row.
    marks: Arc<Mutex<Option<[Mark; 2]>>>,
    /// What its databases have to say.
    notices: Arc<Mutex<Vec<String>>>,
    is_silent: AtomicBool,
    /// How many failed children it has put into the log.
    failures_logged: AtomicU64,
}

impl Scope {
    fn new(stop: CancellationToken) -> Self {
        let (state, marks, notices, is_silent, failures_logged) = Default::default();
        Self { stop, state, marks, notices, is_silent, failures_logged }
    }
}

impl<'a> Run<'a> {
    fn new(plan: &'a Plan, job: Job<'a>, host: &'a dyn Host, budget: Arc<Budget>) -> Self {
        let now = ScalarValue::TimestampMicrosecond(Some(job.start_time.timestamp_micros()), None);
        Self {
            plan,
            host,
            budget,
            identity: job.identity,
            scalars: job.arguments.params.iter().cloned().chain([now]).collect(),
            facts: OnceLock::new(),
            unit: job.input.as_ref().map_or(Unit::Row, |input| input.unit),
            input: Mutex::new(job.input),
            stop: job.cancel.child_token(),
            board: Mutex::default(),
            stage_ended: Condvar::new(),
            arguments: job.arguments,
            start_time: job.start_time.trunc_subsecs(6),
            progress: job.progress,
            runtime: job.runtime,
            scratch: job.scratch,
            threads: job.threads,
            may_repeat: job.may_repeat,
            is_preview: false,
            statements: AtomicU64::new(0),
        }
    }

    fn plan_time(&self) -> DateTime<Utc> {
        self.arguments.plan_time.or(self.identity.created).unwrap_or(self.start_time)
    }

    fn all_stages(&self) {
        let stages = 0..self.plan.stages.len();
        let is_one_line =
            self.plan.stages.iter().enumerate().skip(1).all(|(index, it)| it.waits_for.contains(&(index - 1)));
        if self.threads == 1 || is_one_line {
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
        let is_parked = |board: &Board| stage.waits_for.iter().any(|other| board.parked.contains(other));
        self.stage_ended.wait_while(&mut board, |board| {
            board.failure.is_none() && !is_parked(board) && stage.waits_for.iter().any(|&other| !board.has_ended[other])
        });
        if board.failure.is_some() || board.has_ended[index] {
            return;
        }
        let must_wait = is_parked(&board);
        drop(board);

        match (!must_wait).then(|| error::contain_panic(|| self.complete(index, guards::run(self, stage)?))) {
            Some(Ok(())) => {}
            Some(Err(failure)) if failure.cause != Cause::Waiting => self.fail(&failure),
            parked => {
                parked.into_iter().for_each(|_| self.progress.wait(stage.members[0]));
                self.board.lock().parked.insert(index);
            }
        }
        self.stage_ended.notify_all();
    }

    /// Stops every stage. The first failure is the job's; later ones only follow from it.
    fn fail(&self, failure: &Failure) {
        self.board.lock().failure.get_or_insert_with(|| failure.clone());
        self.stop.cancel();
    }

    /// A step that was skipped or has failed gives no rows, but still its fields if they are known.
    fn spools(&self, ports: &[Port]) -> Result<Vec<Arc<Spool>>> {
        let spools = ports.iter().filter_map(|port| {
            let board = self.board.lock();
            match port.outlet {
                Outlet::Stats if board.gave_nothing(port.node) => {
                    Some(Ok(Arc::new(Spool::new(stats_schema(self.plan.nodes[port.node].kind)))))
                }
                _ if board.gave_nothing(port.node) => {
                    Some(Ok(Arc::new(Spool::new(self.plan.nodes[port.node].known.of(port.outlet)?))))
                }
                Outlet::Stats => {
                    Some(self.progress.stats(port.node).map(|row| Spool::of_rows(row).into()).map_err(Into::into))
                }
                _ => Some(board.spools.get(port).cloned().ok_or_else(|| "a spool is missing".into())),
            }
        });
        spools.collect()
    }
}
