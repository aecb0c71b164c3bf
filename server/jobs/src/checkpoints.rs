//! Stores a job's checkpoints, and settles the transactions that earlier jobs left in doubt.

use std::time::Duration;

use chrono::Utc;
use lenswork_engine::{Checkpoint, Dispatch, Doubt, Plan, StepState, VariableChange, dsa::VariableKey};
use lenswork_store::{Changes, Order, Payload};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Job, JobId, Jobs, Reason, Result, keys,
    ledger::{Active, Ledger},
    record::Event,
    variables::Revisions,
};

pub const COMMIT_RETRY: Duration = Duration::from_secs(1);

/// Kept apart from its job, which may be deleted before the doubt is settled.
#[derive(Serialize, Deserialize)]
struct StoredDoubt {
    dsa: String,
    doubt: Doubt,
    revisions: Revisions,
}

/// A checkpoint with its rows written.
pub struct Prepared<'a> {
    checkpoint: Checkpoint<'a>,
    payloads: Vec<(Vec<u8>, Payload)>,
    posted: Vec<(usize, Dispatch)>,
    revisions: Revisions,
}

impl Ledger {
    pub fn prepare<'a>(
        &self,
        id: JobId,
        checkpoint: Checkpoint<'a>,
        outputs: &[(usize, Payload)],
        posted: Vec<(usize, Dispatch)>,
        revisions: Revisions,
    ) -> Result<Prepared<'a>> {
        let mut payloads: Vec<_> =
            outputs.iter().map(|(step, payload)| (keys::output(id, *step), payload.clone())).collect();
        for key in checkpoint.new_keys() {
            let mut writer = self.store.new_payload();
            let written = checkpoint.write_rows(key, &mut |frame| {
                writer.append_frame(frame.rows, &frame.bytes).map_err(|it| it.to_string())
            });
            written.map_err(|message| Error::new(Reason::Unavailable, message))?;
            payloads.push((keys::rows(id, key), writer.finish()?));
        }
        if let Some(memory) = &checkpoint.memory {
            let mut writer = self.store.new_payload();
            writer.append(memory)?;
            payloads.push((keys::memory(id), writer.finish()?));
        }
        Ok(Prepared { checkpoint, payloads, posted, revisions })
    }

    pub async fn store_checkpoint(&self, active: &Active, prepared: &Prepared<'_>) -> Result<Job> {
        let (Prepared { checkpoint, payloads, posted, revisions }, id) = (prepared, active.record.borrow().id);
        let change = |job: &mut Job, changes: &mut Changes| {
            if checkpoint.is_fact && job.state.has_ended() {
                let landed = job
                    .steps
                    .iter_mut()
                    .zip(&checkpoint.reports)
                    .filter(|(_, live)| live.state == StepState::Completed);
                landed.for_each(|(step, live)| *step = live.clone());
                changes.put(keys::log(id), serde_json::to_vec(&active.log.lock().entries)?);
            } else {
                job.advance(Event::Checkpoint(checkpoint.reports.clone()), Utc::now())?;
            }
            if checkpoint.memory.is_some() {
                changes.remove(keys::memory(id));
                let kept = job.kept.replace(checkpoint.kept.clone()).into_iter().flatten();
                kept.filter(|key| !checkpoint.kept.contains(key)).for_each(|key| changes.remove(keys::rows(id, key)));
                (job.revisions, job.may_repeat) = (revisions.clone(), false);
                self.apply(&checkpoint.variables, id, &job.dsa, &mut job.revisions, changes)?;
                checkpoint.is_suspension.then(|| job.revisions.clear());
                match checkpoint.doubt.clone().filter(|doubt| !doubt.variables.is_empty()) {
                    Some(doubt) => {
                        let stored = StoredDoubt { dsa: job.dsa.clone(), doubt, revisions: revisions.clone() };
                        changes.put(keys::doubt(id), serde_json::to_vec(&stored)?);
                    }
                    None => changes.remove(keys::doubt(id)),
                }
            }
            job.add_deliveries(posted.iter().cloned());
            payloads.iter().for_each(|(key, payload)| changes.put_payload(key.clone(), payload.clone()));
            Ok(())
        };
        self.update(id, change).await
    }

    fn apply(
        &self,
        variables: &[VariableChange],
        id: JobId,
        dsa: &str,
        revisions: &mut Revisions,
        changes: &mut Changes,
    ) -> Result<()> {
        for VariableChange { key, value, detail, step } in variables {
            let setting = self.set(key, Some(value.clone()), Some(id), format!("{dsa}, step {step}"), changes)?;
            if let Some(detail) = detail {
                let mut writer = self.store.new_payload();
                writer.append(detail.as_bytes())?;
                changes.put_payload(keys::detail(key), writer.finish()?);
            }
            revisions.retain(|(known, _)| known != key);
            revisions.push((key.clone(), setting.revision));
        }
        Ok(())
    }

    /// Whether `job` is `root`, or one of the children below it.
    fn is_within(&self, job: Option<JobId>, root: JobId) -> bool {
        std::iter::successors(job, |id| Some(self.get(*id).ok()?.parent?.id)).any(|id| id == root)
    }

    /// Refuses to go on from a checkpoint if one of the `written` variables has been set by someone else since.
    pub fn require_unmoved(&self, job: &Job, written: &[VariableKey]) -> Result<()> {
        for (key, revision) in job.revisions.iter().filter(|(key, _)| written.contains(key)) {
            if let Some(later) =
                self.setting(key)?.filter(|it| it.revision != *revision && !self.is_within(it.job, job.id))
            {
                let who = later.job.map_or("someone".to_owned(), |other| format!("job {other}"));
                let message =
                    format!("job {} cannot go on, since {who} has moved the variable {key}; start a new job", job.id);
                return Err(Error::of_job(job.id, Reason::Interrupted, message));
            }
        }
        Ok(())
    }
}

impl Jobs {
    /// For a job that holds the turn of `written`: asks the databases about the commits of other jobs that were to
    /// set one of them, so that it reads what is true.
    pub(crate) fn settle_doubts(
        &self,
        own: JobId,
        written: &[VariableKey],
        plan: &Plan,
        context: &lenswork_connect::Context,
    ) -> Result<()> {
        for (key, stored) in self.ledger.scan(keys::range(keys::doubt, 0..u64::MAX), Order::Ascending, usize::MAX)? {
            let (id, mut changes) = (keys::id_in(&key), Changes::default());
            let StoredDoubt { dsa, mut doubt, mut revisions } = serde_json::from_slice(&stored)?;
            if id == own || !doubt.variables.iter().any(|change| written.contains(&change.key)) {
                continue;
            }
            // Someone has set these by hand since, which settles them.
            let mut moved = Vec::new();
            for (key, revision) in &revisions {
                moved.extend((self.ledger.revision(key)? != *revision).then_some(key));
            }
            doubt.variables.retain(|change| !moved.contains(&&change.key));
            let database = plan.environment.database(&doubt.connection);
            let asked = || database?.has_receipt(&doubt.receipt, context).map_err(|error| error.to_string());
            let has_committed = !doubt.variables.is_empty() && asked().map_err(|cause| {
                let (connection, variable) = (&doubt.connection, &doubt.variables[0].key);
                let message = format!("job {id} was cut off as it set {variable}, and `{connection}` cannot say whether it committed: {cause}");
                Error::new(Reason::JobFailed, message)
            })?;
            if has_committed {
                self.ledger.apply(&doubt.variables, id, &dsa, &mut revisions, &mut changes)?;
            }
            changes.remove(key);
            self.ledger.store.commit(changes).wait()?;
        }
        Ok(())
    }
}
