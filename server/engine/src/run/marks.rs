//! When the mark of an incremental query moves: with the commit of the last step that takes its rows into a database,
//! or with the job's success if none does.

use serde::{Deserialize, Serialize};

use super::{Checkpoint, Failure, Result, Run, StepContext, StepState, VariableChange};
use crate::plan::Increment;

/// How far an incremental query has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    /// What a person sees of it. Empty before the first row.
    pub value: String,
    pub boundary: Option<serde_json::Value>,
    /// A job of which some steps have loaded the rows beyond it, and others have not.
    pub unfinished_by: Option<u64>,
}

impl StepContext<'_> {
    fn increment(&self) -> Option<&Increment> {
        self.run.plan.increments.iter().find(|increment| increment.step == self.node)
    }

    /// The stored mark of this step's query.
    pub fn mark(&self) -> Result<Mark> {
        let key = self.run.plan.mark_key(self.increment().ok_or("this step has no mark")?, self.run.arguments);
        let (value, detail) = (self.run.host.variable(&key)?, self.run.host.variable_detail(&key)?);
        let mark = detail.map_or_else(
            || Ok(Mark { value: value.unwrap_or_default(), ..Mark::default() }),
            |it| serde_json::from_str(&it),
        )?;
        match mark.unfinished_by.filter(|job| *job != self.run.identity.id) {
            Some(job) => Err(format!(
                "job {job} has loaded these rows into some of their tables only; go on with `lenswork job retry {job}`, or set the mark {key} by hand"
            )
            .into()),
            None => Ok(mark),
        }
    }

    /// Whether `field` is what an incremental query goes by.
    pub fn is_marked_by(&self, field: &str) -> bool {
        self.run
            .plan
            .increments
            .iter()
            .any(|it| it.takers.contains(&self.node) && it.field.to_lowercase() == field.to_lowercase())
    }
}

impl Run<'_> {
    /// What becomes of the marks if the step `committing` commits or, without one, when the job has succeeded.
    pub(super) fn mark_changes(&self, committing: Option<usize>) -> Result<Vec<VariableChange>> {
        let state = |step: &usize| {
            if committing == Some(*step) { StepState::Completed } else { self.progress.report(*step).state }
        };
        let mut changes = Vec::new();
        for increment in &self.plan.increments {
            let Some([old, new]) = self.board.lock().marks.get(&increment.step).cloned() else { continue };
            let takers = || increment.takers.iter().map(state);
            let is_taken = takers().all(|state| matches!(state, StepState::Completed | StepState::Skipped));
            let mark = match committing {
                Some(step) if !increment.takers.contains(&step) => continue,
                Some(_) if is_taken => new,
                Some(_) => Mark { unfinished_by: Some(self.identity.id), ..old },
                None if increment.takers.is_empty()
                    && !increment.readers.iter().any(|it| state(it) == StepState::Failed) =>
                {
                    new
                }
                None if is_taken
                    && takers().any(|it| it == StepState::Skipped)
                    && takers().any(|it| it == StepState::Completed) =>
                {
                    new
                }
                None => continue,
            };
            changes.push(self.mark_change(increment, mark, committing.unwrap_or(increment.step))?);
        }
        Ok(changes)
    }

    /// The marks behind which all rows are loaded or stored with the job, whatever becomes of them.
    pub(super) fn marks_of_held_rows(&self) -> Result<Vec<VariableChange>> {
        let has_failed = |step: &usize| self.progress.report(*step).state == StepState::Failed;
        let whole = self.plan.increments.iter().filter(|increment| !increment.readers.iter().any(has_failed));
        let marks = whole.filter_map(|it| Some((it, self.board.lock().marks.get(&it.step)?.clone())));
        marks.map(|(increment, [_, new])| self.mark_change(increment, new, increment.step)).collect()
    }

    fn mark_change(&self, increment: &Increment, mark: Mark, step: usize) -> Result<VariableChange> {
        let (key, step) = (self.plan.mark_key(increment, self.arguments), self.plan.nodes[step].name.clone());
        Ok(VariableChange { key, detail: Some(serde_json::to_string(&mark)?), value: mark.value, step })
    }

    /// In one commit with the outputs, so that no row is behind a mark without being among them.
    pub(super) fn move_last_marks(&self) -> Result<(), Failure> {
        let variables = self.mark_changes(None).map_err(|error| self.unstored(0, error))?;
        if variables.is_empty() {
            return Ok(());
        }
        self.store(&mut self.board.lock(), Checkpoint { variables, ..Checkpoint::default() }, &[])
            .map_err(|it| self.unstored(0, it))
    }
}
