//! Children with side effects. Each is a stored job, which its parent finds again by the step and the group.

use std::sync::Arc;

use lenswork_engine::{Again, ChildEnd, ChildJob, Level};
use lenswork_store::{Changes, Order};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Job, JobId, Jobs, Reason, Result, State,
    execute::stored_rows,
    intake::append,
    keys,
    observe::traces::Traces,
    record::{Event, InputForm},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub id: JobId,
    pub step: usize,
    /// Among the step's children, from 0.
    pub index: u64,
    /// Whether someone has retried the child by itself, so that it has neither its parent's slot nor its turns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_alone: bool,
}

impl Job {
    /// The job that is waiting for this one.
    pub(crate) fn waiting_parent(&self) -> Option<JobId> {
        self.parent.filter(|parent| !parent.is_alone).map(|parent| parent.id)
    }
}

impl Jobs {
    pub(crate) fn child_id(&self, parent: JobId, step: usize, index: u64) -> Result<Option<JobId>> {
        Ok(self.ledger.store.get(&keys::child(parent, step, index))?.map(|id| keys::id_in(&id)))
    }

    /// Newest first.
    pub(crate) fn children_of(&self, parent: JobId) -> Result<Vec<JobId>> {
        let links = keys::child(parent, 0, 0)..keys::child(JobId(parent.0.saturating_add(1)), 0, 0);
        let mut ids =
            Vec::from_iter(self.ledger.scan(links, Order::Ascending, usize::MAX)?.iter().map(|it| keys::id_in(&it.1)));
        ids.sort_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// Blocks until the child has ended, or waits for a review.
    pub(crate) fn run_child(self: &Arc<Self>, parent: &Job, mut child: ChildJob<'_>) -> Result<ChildEnd> {
        let runtime = &self.lanes.of(parent.priority).runtime;
        let earlier = self.child_id(parent.id, child.step, child.index)?;
        let record = earlier.map(|id| self.ledger.get(id)).transpose()?;
        let had_completed = record.as_ref().is_some_and(|job| job.state == State::Completed);
        let goes_again = match record.and_then(|job| job.error) {
            Some(error) if error.reason == Reason::Interrupted => child.again == Again::Any,
            error => error.is_some() && child.again != Again::None,
        };
        let (id, mut refusal) = (earlier.map_or_else(|| self.start_child(parent, &mut child), Ok)?, None);
        let outcome = runtime.block_on(async {
            if goes_again {
                refusal = self.go_on(id, Some(parent.id)).await.err().map(|error| error.message);
            }
            if earlier.is_some() && self.ledger.get(id)?.is_woken {
                self.move_waiting(id, Event::Called).await?;
            }
            let mut is_waiting = false;
            let has_paused = |job: &Job| {
                is_waiting = job.state == State::Waiting;
                is_waiting
            };
            let waited = child.stop.run_until_cancelled(self.wait_for(id, has_paused)).await;
            match waited {
                // It resumes with its parent.
                None if self.stopping.is_cancelled() => Err(Error::stopping()),
                None => self.cancel(id).await.and(Err(Error::stopping())),
                Some(waited) => waited.map(|()| is_waiting),
            }
        });
        if outcome? || self.ledger.get(id)?.state == State::Waiting {
            return Ok(ChildEnd { is_waiting: true, ..ChildEnd::default() });
        }
        Ok(ChildEnd { had_completed, ..self.child_end(id, child.output, refusal)? })
    }

    fn start_child(self: &Arc<Self>, parent: &Job, child: &mut ChildJob<'_>) -> Result<JobId> {
        let (step, index, plan, options) = (child.step, child.index, child.plan, std::mem::take(&mut child.options));
        let refusal = plan.arguments(&options).err().map(Error::invalid);
        let description = format!("run {} of job {}, step {}", index + 1, parent.id, parent.steps[step].name);
        let mut draft = self.draft(plan, parent.priority, description, options);
        if let Some(table) = child.input.take() {
            let mut writer = self.ledger.store.new_payload();
            table.chunks.into_iter().try_for_each(|chunk| append(&mut writer, &chunk?()?))?;
            if writer.is_empty() {
                append(&mut writer, &arrow::array::RecordBatch::new_empty(table.schema))?;
            }
            draft = draft.with_input(InputForm::Rows, writer.finish()?);
        }
        (draft.job.owner, draft.job.parent) =
            (parent.owner.clone(), Some(Parent { id: parent.id, step, index, is_alone: false }));
        draft.job.trace = self.ledger.active(parent.id).and_then(|parent| Traces::of_parent(parent.span.as_ref()?));
        let (id, mut changes) = (draft.job.id, Changes::default());
        changes.put(keys::child(parent.id, step, index), id.0.to_be_bytes().to_vec());
        let draft = if let Some(refusal) = refusal { draft.failed(refusal)? } else { draft };
        self.lanes.of(parent.priority).runtime.block_on(self.start_drafts(vec![draft], changes)).map(|()| id)
    }

    fn child_end(&self, id: JobId, output: Option<usize>, refusal: Option<String>) -> Result<ChildEnd> {
        let job = self.ledger.get(id)?;
        if !job.state.has_ended() {
            return Err(Error::new(Reason::Internal, format!("its child, job {id}, is not running")));
        }
        let output =
            output.filter(|_| job.state == State::Completed).map(|it| self.ledger.store.payload(&keys::output(id, it)));
        let log = self.ledger.stored_log(id)?.into_iter();
        Ok(ChildEnd {
            id: Some(id.0),
            is_waiting: false,
            had_completed: false,
            time: job.ended.zip(job.started).and_then(|(ended, started)| (ended - started).to_std().ok()),
            error: refusal.or(job.error.map(|error| error.message)),
            // An error of an earlier try is no news.
            log: log.filter(|it| it.level != Level::Error).map(|it| (it.level, it.step, it.message)).collect(),
            output: output.transpose()?.flatten().as_ref().map(stored_rows).transpose()?,
            steps: job.steps,
        })
    }

    /// For a job that has ended. Most of its children are cancelled by the step that waits for them, but not those that
    /// a restart has resumed before it got there.
    pub(crate) fn cancel_children(self: &Arc<Self>, parent: JobId) {
        for child in self.ledger.all_active() {
            let (job, jobs) = (child.record.borrow(), self.clone());
            if let (id, true) = (job.id, job.waiting_parent() == Some(parent)) {
                self.tasks.spawn(
                    Box::pin(async move { jobs.cancel(id).await.map(drop) }) as futures::future::BoxFuture<'_, _>
                );
            }
        }
    }
}
