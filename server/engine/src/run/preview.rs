//! The statements that a job would send, unsent.

use super::{Budget, Error, Failure, Host, Job, Run, Scope, StepContext};
use crate::{
    Plan,
    steps::{Body, Effect},
};

impl Plan {
    /// Goes through the steps as if each completed. Only what a script reads is sent. The host's log gets the
    /// statements, each behind a comment that says where it would go.
    pub fn preview(&self, job: Job<'_>, host: &dyn Host) -> Result<(), Failure> {
        let budget = Budget::new(self.environment.job_memory_bytes());
        let mut run = Run { is_preview: true, ..Run::new(self, job, host, budget) };
        run.start(None)?;
        let scope = Scope::new(run.stop.clone());
        for node in self.stages.iter().flat_map(|stage| stage.members.iter().copied()) {
            let (context, step) = (StepContext { run: &run, scope: &scope, node }, &self.nodes[node]);
            run.progress.start(&[node]);
            let shown = context.at_desk(|desk| {
                if let Some(condition) = step.guards.when {
                    context.log(format!(
                        "-- step `{}` runs only when {}",
                        step.name,
                        step.needs.texts[condition.0].template.source().replace('\n', " ")
                    ));
                    desk.render(condition)?;
                }
                match step.built.as_ref().map(|built| &built.body) {
                    Some(Body::Source(source)) => source.preview(desk),
                    Some(Body::Rows(rows)) => rows.preview(desk),
                    Some(Body::Effect(effect)) => effect.preview(desk),
                    Some(Body::Executor(executor)) => executor.preview(desk),
                    Some(Body::Review(_) | Body::Match(_)) | None => Ok(()),
                }
            });
            match shown {
                Err(Error::Failed(_)) if step.needs.texts.iter().any(|text| !text.uses.steps.is_empty()) => {
                    context.log(format!("-- the rest of step `{}` depends on what earlier steps give", step.name));
                }
                shown => shown.map_err(|error| context.failure(error))?,
            }
            run.progress.complete(node);
        }
        Ok(())
    }
}
