//! What the stages of a job share, and the checkpoints that store it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, atomic::Ordering},
};

use lenswork_script::{Scripts, Text};
use lenswork_tables::read::Unit;

use super::{
    Cause, Checkpoint, Concatenation, Failure, Mark, Note, Result, Run, Spool, StepState, VariableChange, as_json,
    checkpoint::{Fate, Flight, Memory, State},
    desk::Setting,
};
use crate::plan::{Outlet, Port};

#[derive(Default)]
pub struct Board {
    pub has_ended: Vec<bool>,
    /// The stages that wait for people, or for a stage that does.
    pub parked: BTreeSet<usize>,
    pub is_suspended: bool,
    pub waited_in_try: BTreeMap<usize, u32>,
    pub spools: HashMap<Port, Arc<Spool>>,
    /// Outputs that are written, but wait for a `fail` step above them.
    held: Vec<usize>,
    pub failure: Option<Failure>,
    pub state: State,
    pub texts: BTreeMap<usize, BTreeMap<usize, Text>>,
    pub notes: BTreeMap<usize, Note>,
    /// The spools that are stored.
    pub kept: HashMap<Port, u32>,
    pub marks: BTreeMap<usize, [Mark; 2]>,
    /// What the positions of a `read` step's rows count.
    pub units: BTreeMap<usize, Unit>,
    pub windows: BTreeMap<usize, Vec<u64>>,
    pub last_key: u32,
    pub flight: Option<Flight>,
    /// Whether a part of the side effect that is running has committed.
    pub has_leaked: bool,
    /// What the side effect that failed last leaves to its clean-up.
    pub abandoned: Option<(Scripts, Setting)>,
}

impl Board {
    pub fn gave_nothing(&self, step: usize) -> bool {
        self.notes.get(&step).is_some_and(|note| note.gave_nothing)
    }
}

/// How a stage has ended, if the job goes on.
#[derive(Default)]
pub struct Ending {
    /// `None` if it has completed.
    pub given_up: Option<StepState>,
    pub spools: Vec<(Port, Arc<Spool>)>,
    pub state: Option<State>,
    pub variables: Vec<VariableChange>,
}

impl Run<'_> {
    pub(super) fn complete(&self, index: usize, ending: Ending) -> Result<(), Failure> {
        let (nodes, members) = (&self.plan.nodes, &self.plan.stages[index].members);
        let mut board = self.board.lock();
        board.has_ended[index] = true;
        board.spools.extend(ending.spools);
        if let Some(state) = ending.state.filter(|_| members.iter().any(|&member| nodes[member].is_ordered)) {
            board.state = state;
        }
        board.flight.take_if(|flight| members.contains(&flight.step));
        for &member in members {
            match ending.given_up {
                Some(state) => {
                    self.progress.give_up(member, state);
                    board.notes.entry(member).or_default().gave_nothing = true;
                }
                None if nodes[member].kind == "output" => board.held.push(member),
                None => self.progress.complete(member),
            }
        }

        let waiting: Vec<usize> = self.members_where(&board, false).collect();
        let first_open_guard = waiting.iter().filter(|&&member| nodes[member].kind == "fail").min();
        let released = board.held.extract_if(.., |output| first_open_guard.is_none_or(|guard| *output < *guard));
        let has_released = released.map(|output| self.progress.complete(output)).count() > 0;
        if !board.spools.is_empty() {
            // A stage with a held output runs again after a crash, so what it reads must be kept too.
            let unsettled = self
                .plan
                .stages
                .iter()
                .filter(|it| self.plan.has_effects && it.members.iter().any(|it| board.held.contains(it)));
            let readers: Vec<usize> = unsettled.flat_map(|stage| &stage.members).chain(&waiting).copied().collect();
            board
                .spools
                .retain(|port, _| readers.iter().any(|&reader| nodes[reader].reads().any(|read| read == *port)));
        }

        let is_effect = self.plan.has_effects
            && members.iter().any(|&member| nodes[member].effect().is_some())
            && ending.given_up != Some(StepState::Skipped);
        if is_effect {
            let checkpoint = Checkpoint { variables: ending.variables, is_fact: true, ..Checkpoint::default() };
            return self.store(&mut board, checkpoint, &[]).map_err(|error| self.unstored(members[0], error));
        } else if has_released && !waiting.is_empty() && board.failure.is_none() {
            // Without it, the outputs are stored with the job's end.
            let _ = self.store(&mut board, Checkpoint::default(), &[]);
        }
        Ok(())
    }

    fn members_where<'b>(&'b self, board: &'b Board, has_ended: bool) -> impl Iterator<Item = usize> {
        let stages = self.plan.stages.iter().zip(&board.has_ended).filter(move |(_, ended)| **ended == has_ended);
        stages.flat_map(|(stage, _)| stage.members.iter().copied())
    }

    pub(super) fn unstored(&self, step: usize, error: super::Error) -> Failure {
        let cause = if self.stop.is_cancelled() { Cause::Cancelled } else { Cause::Internal };
        Failure { cause, step: Some(step), message: format!("a checkpoint cannot be stored: {error}") }
    }

    /// Gives each of `spools` the key under which the next checkpoint will store it.
    pub(super) fn name_rows(board: &mut Board, spools: &[(Port, Arc<Spool>)]) -> Vec<(Port, u32)> {
        let keys = spools.iter().map(|(port, _)| {
            board.last_key += 1;
            (*port, board.last_key)
        });
        keys.collect()
    }

    /// Completes `checkpoint` from the board, and stores it. `landing` are the spools of a step that is about to commit.
    pub(super) fn store(
        &self,
        board: &mut Board,
        checkpoint: Checkpoint<'_>,
        landing: &[(Port, Arc<Spool>)],
    ) -> Result<()> {
        let reports = self.progress.reports();
        if !self.plan.keeps_rows() || !self.host.is_durable() {
            return Ok(self.host.checkpoint(Checkpoint { reports, ..checkpoint })?);
        }
        let new: Vec<_> = board
            .spools
            .iter()
            .filter(|(port, _)| !board.kept.contains_key(port))
            .map(|(port, it)| (*port, it.clone()))
            .collect();
        let new_keys = Self::name_rows(board, &new);
        let still_kept =
            board.kept.iter().filter(|(port, _)| board.spools.contains_key(port)).map(|(port, key)| (*port, *key));
        let kept: Vec<(Port, u32)> = still_kept.chain(new_keys.iter().copied()).collect();
        let (doubt, landing_keys) = match board.flight.as_ref().map(|flight| &flight.fate) {
            Some(Fate::Receipted(doubt, landing)) => (Some(doubt.clone()), &landing.kept[..]),
            _ => (None, &[][..]),
        };
        let is_settled = |stage: &&crate::plan::Stage| !stage.members.iter().any(|member| board.held.contains(member));
        let ended: Vec<usize> = self.members_where(board, true).collect();
        let settled =
            self.plan.stages.iter().filter(is_settled).flat_map(|stage| &stage.members).filter(|it| ended.contains(it));
        let settled: BTreeMap<_, _> = settled.map(|&step| (step, reports[step].clone())).collect();
        let memory = Memory {
            notes: board
                .notes
                .iter()
                .filter(|(step, _)| settled.contains_key(step))
                .map(|(step, it)| (*step, it.clone()))
                .collect(),
            settled,
            state: &board.state,
            texts: board.texts.clone(),
            kept: kept.clone(),
            marks: board.marks.clone(),
            windows: board.windows.clone(),
            last_key: board.last_key,
            statements: self.statements.load(Ordering::Relaxed),
            flight: board.flight.clone(),
            is_suspended: board.is_suspended,
            waited_in_try: board.waited_in_try.clone(),
        };
        let spools = new_keys.iter().zip(&new).chain(landing_keys.iter().zip(landing));
        self.host.checkpoint(Checkpoint {
            reports,
            memory: Some(serde_json::to_vec(&memory)?),
            kept: kept.iter().chain(landing_keys).map(|(_, key)| *key).collect(),
            new_rows: spools.map(|((_, key), (_, spool))| (*key, &**spool)).collect(),
            doubt,
            ..checkpoint
        })?;
        board.kept = kept.into_iter().chain(landing_keys.iter().copied()).collect();
        Ok(())
    }

    /// Keeps, as JSON, the rows of those among `spools` whose output an expression reads.
    pub(super) fn quote(&self, spools: &[(Port, Arc<Spool>)]) -> Result<()> {
        for (port, spool) in
            spools.iter().filter(|(port, _)| self.plan.nodes[port.node].is_quoted && port.outlet == Outlet::Rows(0))
        {
            let output = as_json(Concatenation::new(vec![spool.clone()]))?
                .ok_or_else(|| format!("the output of `{}` is over 4 MiB", self.plan.nodes[port.node].name));
            self.board.lock().notes.entry(port.node).or_default().output.get_or_insert(output);
        }
        Ok(())
    }
}
