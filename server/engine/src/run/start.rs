//! How a job begins: anew, with its defaults, variables and `<% %>` tags, or from its last checkpoint.

use std::sync::{Arc, atomic::Ordering};

use datafusion::common::ScalarValue;
use lenswork_script::{Phase, Text};

use super::{
    Cause, Checkpoint, Error, Failure, Result, Run, Scope, Spool, StepContext,
    checkpoint::{Fate, Memory},
    work,
};
use crate::plan::{Outlet, Plan, TextId};

impl Run<'_> {
    pub(super) fn start(&mut self, memory: Option<&[u8]>) -> Result<(), Failure> {
        self.compute_defaults().map_err(|error| Failure {
            cause: Cause::Step,
            step: None,
            message: error.to_string(),
        })?;
        self.board.get_mut().has_ended = self.finished_stages();
        if !self.plan.has_state && self.plan.variables.is_empty() {
            return Ok(());
        }
        let scope = Scope::new(self.stop.clone());
        let context = |node| StepContext { run: self, scope: &scope, node };
        let internal =
            |error| Failure { cause: Cause::Internal, step: None, message: format!("the job cannot start: {error}") };
        let Some(memory) = memory else {
            self.progress.restore(&Default::default());
            let stored = self.plan.variables.keys().map(|name| Ok((name.clone(), self.first_value(name)?)));
            self.board.lock().state.variables = stored.collect::<Result<_>>().map_err(internal)?;
            (0..self.plan.nodes.len())
                .try_for_each(|node| make_job_tags(context(node)).map_err(|it| context(node).failure(it)))?;
            scope.state.into_inner().into_iter().for_each(|state| self.board.lock().state = state);
            return Ok(());
        };
        let mut memory: Memory = serde_json::from_slice(memory).map_err(|error| internal(error.into()))?;
        let mut variables = Vec::new();
        if let Some(mut flight) = memory.flight.take() {
            let (step, is_idempotent) = (context(flight.step), self.plan.nodes[flight.step].guards.is_idempotent);
            match std::mem::replace(&mut flight.fate, Fate::Undone) {
                Fate::Receipted(doubt, landing)
                    if self
                        .progress
                        .while_committing(flight.step, || work::has_committed(&doubt, step))
                        .map_err(|error| step.failure(error))? =>
                {
                    step.log("its receipt shows that it had committed".to_owned());
                    memory.settled.extend(landing.reports);
                    memory.notes.extend(landing.notes);
                    memory.kept.extend(landing.kept);
                    (memory.state, variables) = (landing.state, doubt.variables);
                }
                Fate::Unknown(reason) if !self.may_repeat && !is_idempotent => {
                    self.progress.restore(&memory.settled);
                    return Err(step.failure(work::interrupted(&format!("it was cut off, and {reason}"))));
                }
                _ => memory.flight = Some(flight),
            }
        }
        if memory.is_suspended {
            self.take_turn_again(&mut memory).map_err(internal)?;
        }
        if self.may_repeat {
            self.renew_variables(&mut memory, context).map_err(internal)?;
        }
        self.recall(memory).map_err(internal)?;
        let checkpoint = Checkpoint { variables, is_fact: true, ..Checkpoint::default() };
        self.store(&mut self.board.lock(), checkpoint, &[]).map_err(|error| self.unstored(0, error))
    }

    fn compute_defaults(&mut self) -> Result<()> {
        for &position in &self.arguments.computed {
            let (Some((name, param)), Some(default)) =
                (self.plan.params.get_index(position), self.plan.defaults.get(&position))
            else {
                continue;
            };
            let scope = Scope::new(self.stop.clone());
            let made = StepContext { run: self, scope: &scope, node: 0 }.at_desk(|desk| {
                let made = default.template.make(
                    Phase::Step,
                    Text::code(default.template.source()),
                    &mut desk.scripts,
                    &mut desk.world,
                );
                Ok(made.map_err(|error| default.explain(&error))?)
            });
            let value = made.and_then(|made| Ok(param.read(made.value().unwrap_or_default())?));
            self.scalars[position] =
                ScalarValue::try_from_array(&value.map_err(|it| it.within(format!("parameter `{name}`")))?, 0)?;
        }
        Ok(())
    }

    /// For a job without side effects that resumes: the stages that have completed, and whose rows no other stage
    /// still needs. If its steps share more than rows, all run again.
    fn finished_stages(&self) -> Vec<bool> {
        let (stages, mut finished) = (&self.plan.stages, vec![false; self.plan.stages.len()]);
        for (index, stage) in stages.iter().enumerate().rev().filter(|_| !self.plan.has_state) {
            let unfinished = stages.iter().zip(&finished).skip(index + 1).filter(|(_, finished)| !**finished);
            let mut read_later =
                unfinished.flat_map(|(later, _)| &later.members).flat_map(|&member| self.plan.nodes[member].reads());
            finished[index] = stage.members.iter().all(|&member| self.progress.is_completed(member))
                && !read_later.any(|port| port.outlet != Outlet::Stats && stage.spooled.contains(&port));
        }
        finished
    }

    /// A child takes its parent's value, unless it has the turn to write the variable and so must see the latest.
    fn first_value(&self, name: &str) -> Result<Option<String>> {
        let (variable, heritage) = (&self.plan.variables[name].variable, &self.arguments.heritage);
        let is_own =
            || !variable.per.is_empty() || self.plan.below().flat_map(Plan::written_names).any(|it| it == name);
        match heritage.given.get(name).or(heritage.inherited.get(name).filter(|_| !is_own())).and_then(Text::value) {
            Some(value) => Ok(variable.read(value).map_err(|cause| format!("variable `{name}`: {cause}"))?),
            None => self.stored_value(name),
        }
    }

    pub(super) fn stored_value(&self, name: &str) -> Result<Option<String>> {
        let (variable, key) = (&self.plan.variables[name].variable, self.plan.variable_key(name, self.arguments));
        let stored = if variable.lasting { self.host.variable(&key)? } else { None };
        // Its type may have changed since.
        let stored = stored.map(|value| variable.read(&value)).transpose();
        let stored = stored.map_err(|cause| Error::from(cause).within(format!("the stored value of {key}")))?;
        Ok(stored.unwrap_or_else(|| variable.initial()))
    }

    /// For a retry: someone may have mended a variable that the job only reads. All steps must see one value, though.
    fn renew_variables<'a>(&self, memory: &mut Memory, context: impl Fn(usize) -> StepContext<'a>) -> Result<()> {
        for (name, _) in self.plan.variables.iter().filter(|(_, used)| used.variable.lasting && !used.is_written()) {
            let stored = self.first_value(name)?;
            let begun = memory.flight.iter().filter(|flight| flight.made.is_some()).map(|flight| &flight.step);
            match memory.settled.keys().chain(begun).find(|step| self.plan.nodes[**step].needs.may_read(name)) {
                None => _ = memory.state.variables.insert(name.clone(), stored),
                Some(_) if memory.state.variables.get(name) == Some(&stored) => {}
                Some(&step) => context(step)
                    .warn(format!("it has used the variable `{name}`, so this job goes on with the value from then")),
            }
        }
        Ok(())
    }

    fn recall(&self, memory: Memory) -> Result<()> {
        let mut board = self.board.lock();
        self.progress.restore(&memory.settled);
        self.statements.store(memory.statements, Ordering::Relaxed);
        for &(port, key) in &memory.kept {
            board.spools.insert(port, Arc::new(Spool::restore(self.host.kept_rows(key)?, self.scratch)?));
        }
        let has_ended =
            self.plan.stages.iter().map(|stage| stage.members.iter().all(|it| memory.settled.contains_key(it)));
        (board.has_ended, board.kept) = (has_ended.collect(), memory.kept.into_iter().collect());
        (board.state, board.texts, board.notes) = (memory.state, memory.texts, memory.notes);
        (board.last_key, board.flight, board.marks) = (memory.last_key, memory.flight, memory.marks);
        (board.windows, board.waited_in_try) = (memory.windows, memory.waited_in_try);
        Ok(())
    }
}

fn make_job_tags(context: StepContext<'_>) -> Result<()> {
    let texts = context.plan_node().needs.texts.iter().enumerate();
    for (id, written) in texts.filter(|(_, written)| !written.is_deferred && written.template.source().contains("<%")) {
        let made = context.at_desk(|desk| desk.make(TextId(id), Phase::Job, Text::code(written.template.source())))?;
        context.run.board.lock().texts.entry(context.node).or_default().insert(id, made);
    }
    Ok(())
}
