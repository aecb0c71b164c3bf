//! The jobs that a job's end makes: those of the DSAs that it triggers, or that of its `on_failure`.

use lenswork_engine::{InputKind, Options, Plan, project::FAILURE_FIELDS};
use lenswork_tables::{names, read::RecordReader};

use crate::{Job, Jobs, Result, State, drafts::Draft, intake::append, record::InputForm};

impl Jobs {
    pub(crate) fn has_follow_ups(&self, plan: &Plan) -> bool {
        plan.starts.on_failure.is_some() || self.catalog.project().followers.contains_key(plan.name())
    }

    /// A child's end is its parent's business, and a command's is its user's.
    pub(crate) fn follow_ups(&self, job: &Job) -> Result<Vec<Draft>> {
        match (job.state, &job.error) {
            _ if job.parent.is_some() || job.is_guest => Ok(Vec::new()),
            (State::Failed, Some(error)) => Ok(Vec::from_iter(self.alert(job, error.step, &error.message)?)),
            (State::Completed, _) => {
                let project = self.catalog.project();
                let drafts = project.followers.get(&job.dsa).into_iter().flatten().map(|plan| {
                    let event = serde_json::json!({"dsa": job.dsa, "job_id": job.id}).to_string();
                    let mut draft = self.draft_triggered(plan, format!("after job {}", job.id), event);
                    // A night's jobs all work on one date, however late the last of them starts.
                    draft.job.options.plan_time = Some(job.options.plan_time.unwrap_or(job.created));
                    draft.job.follows_failure = job.follows_failure;
                    draft
                });
                Ok(drafts.collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// A job of the DSA that `job` has as its `on_failure`. One that follows from a failure makes none, so that they end.
    pub(crate) fn alert(&self, job: &Job, step: Option<usize>, error: &str) -> Result<Option<Draft>> {
        let project = self.catalog.project();
        let plan = |name: &str| project.dsas.get(name)?.as_ref().ok();
        let Some(name) = plan(&job.dsa).and_then(|it| it.starts.on_failure.as_deref()).filter(|_| !job.follows_failure)
        else {
            return Ok(None);
        };
        let Some(handler) = plan(name) else {
            tracing::error!(job_id = job.id.0, dsa = name, "the DSA of `on_failure` is missing or has mistakes");
            return Ok(None);
        };
        let values = [job.dsa.as_str(), &job.id.to_string(), step.map_or("", |step| &job.steps[step].name), error];
        let event = FAILURE_FIELDS.iter().zip(values).map(|(name, value)| ((*name).to_owned(), value.into()));
        let event = Some(serde_json::Value::Object(event.collect()).to_string());
        let options = Options { event, plan_time: job.options.plan_time, ..Options::default() };
        let mut draft = self.draft(handler, job.priority, format!("about job {}", job.id), options);
        draft.job.follows_failure = true;
        let InputKind::Rows { fields, raw_schema, .. } = &handler.input else { return Ok(Some(draft)) };
        // A field of another name gets the value at its own position.
        let value =
            |(at, name): (usize, &String)| values.get(names::position(FAILURE_FIELDS, name).unwrap_or(at)).copied();
        let (mut reader, mut writer) = (RecordReader::new(raw_schema.clone()), self.ledger.store.new_payload());
        let full = reader.push_record(fields.iter().map(|field| &field.name).enumerate().map(value))?;
        append(&mut writer, &full.map_or_else(|| reader.finish(), Ok)?)?;
        Ok(Some(draft.with_input(InputForm::Rows, writer.finish()?)))
    }
}
