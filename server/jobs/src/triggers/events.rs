//! `PublishEvent`. An event is stored as the jobs that it makes.

use std::sync::Arc;

use lenswork_engine::Plan;
use lenswork_store::Changes;
use lenswork_tables::names;

use crate::{Action, Caller, Error, JobId, Jobs, Reason, Result, intake::MAX_OPTION_BYTES, keys};

impl Jobs {
    /// Returns once a job of each DSA that has the event as its trigger is durable.
    pub async fn publish(
        self: &Arc<Self>,
        caller: Caller,
        name: String,
        data: String,
        request_id: String,
    ) -> Result<Vec<JobId>> {
        if name.len() + data.len() + request_id.len() > MAX_OPTION_BYTES {
            return Err(Error::new(Reason::LimitExceeded, "an event may have 1 MiB; send more as a job's input"));
        }
        let (jobs, plans) = (self.clone(), self.listeners_of(&caller, &name).await?);
        let (request, content) =
            (caller.request_digest(&request_id), blake3::hash(&serde_json::to_vec(&(&name, &data))?));
        self.detached(async move {
            let _lock = if request_id.is_empty() { None } else { Some(jobs.ledger.lock_request(&request).await) };
            if let Some(ids) = jobs.earlier_jobs(&request, &content)?.filter(|_| !request_id.is_empty()) {
                return Ok(ids);
            }
            let _reservation = jobs.reserve(&caller)?;
            let drafts = plans.iter().map(|plan| jobs.draft_for_message(plan, format!("event {name}"), &data));
            let (mut drafts, mut changes) = (drafts.collect::<Result<Vec<_>>>()?, Changes::default());
            let trace = jobs.ledger.observers.traces.of_caller(&caller);
            drafts
                .iter_mut()
                .for_each(|draft| (draft.job.owner, draft.job.trace) = (caller.name.clone(), trace.clone()));
            let ids: Vec<JobId> = drafts.iter().map(|draft| draft.job.id).collect();
            if !request_id.is_empty() {
                changes.put(keys::request(&request), keys::request_value(&content, &ids));
                drafts[0].job.request = Some(request);
            }
            jobs.start_drafts(drafts, changes).await?;
            ids.iter().for_each(|id| jobs.audit(&caller, Action::Publish, Some(*id), &name));
            Ok(ids)
        })
        .await
    }

    /// An event that nobody takes is refused, since it would be lost.
    async fn listeners_of(self: &Arc<Self>, caller: &Caller, name: &str) -> Result<Vec<Arc<Plan>>> {
        if !self.catalog.project().events.contains_key(name) {
            self.reload().await?;
        }
        let project = self.catalog.project();
        let (events, listed) = (&project.events, names::list([name]));
        let mut broken = project.dsas.values().filter_map(|plan| plan.as_ref().err()).flatten().map(|it| &it.file.text);
        if broken.any(|text| text.contains("trigger") && text.contains(name)) {
            let message = format!("a DSA that may take the event {listed} has mistakes, which `lenswork check` shows");
            return Err(Error::new(Reason::DsaInvalid, message));
        }
        let is_allowed = |plans: &[Arc<Plan>]| plans.iter().all(|plan| caller.may_use(plan.name()));
        match events.get(name) {
            Some(plans) if is_allowed(plans) => Ok(plans.clone()),
            Some(_) => {
                let message =
                    format!("the token `{}` may not use every DSA that the event {listed} starts", caller.name);
                Err(Error::new(Reason::PermissionDenied, message))
            }
            None => {
                let hint =
                    names::hint(name, events.iter().filter(|(_, plans)| is_allowed(plans)).map(|(name, _)| name));
                Err(Error::new(Reason::DsaNotFound, format!("no DSA has the event {listed} as its trigger; {hint}")))
            }
        }
    }
}
