//! Lists jobs, newest first, without reading those that do not match.
//!
//! Each job that has ended has a key of its DSA, owner, state and id. Keys that differ only in the id are a group, and
//! a filter takes or leaves whole groups. So a list costs a look at each group, however many jobs there are.

use std::{collections::BinaryHeap, sync::Arc};

use lenswork_store::Order;

use crate::{Caller, Job, JobId, Jobs, Priority, Result, State, keys};

/// Which jobs to list.
pub struct Filter {
    pub caller: Caller,
    pub dsa: Option<String>,
    pub owner: Option<String>,
    pub state: Option<State>,
    pub parent: Option<JobId>,
    /// Only ids below this.
    pub before: JobId,
    pub limit: usize,
}

impl Filter {
    fn takes(&self, dsa: &str, owner: &str, state: &str) -> bool {
        self.caller.may_see_jobs_of(dsa, owner)
            && self.state.is_none_or(|wanted| wanted.name() == state)
            && self.dsa.as_ref().is_none_or(|wanted| wanted == dsa)
            && self.owner.as_ref().is_none_or(|wanted| wanted == owner)
    }

    fn matches(&self, job: &Job) -> bool {
        job.id < self.before && self.takes(&job.dsa, &job.owner, job.state.name())
    }

    fn takes_all(&self) -> bool {
        self.caller.may_see_everything() && self.dsa.is_none() && self.owner.is_none() && self.state.is_none()
    }
}

impl Jobs {
    /// Matching jobs, and where the next page starts.
    pub async fn list(self: &Arc<Self>, filter: Filter) -> Result<(Vec<Job>, Option<JobId>)> {
        let jobs = self.clone();
        self.offload(Priority::High, move || jobs.search(&filter)).await
    }

    fn search(&self, filter: &Filter) -> Result<(Vec<Job>, Option<JobId>)> {
        let ids_of = |range, limit| {
            Ok::<Vec<JobId>, crate::Error>(
                self.ledger.scan(range, Order::Descending, limit)?.iter().map(|(key, _)| keys::id_in(key)).collect(),
            )
        };
        let load = |ids: Vec<JobId>| {
            let jobs = ids.into_iter().filter(|id| *id < filter.before).filter_map(|id| self.job(id).ok());
            jobs.filter(|job| filter.matches(job)).take(filter.limit + 1)
        };
        let mut found: Vec<Job> = Vec::new();
        if let Some(parent) = filter.parent {
            found.extend(load(self.children_of(parent)?));
        } else if filter.takes_all() {
            found.extend(load(ids_of(keys::range(keys::job, 0..filter.before.0), filter.limit + 1)?));
        } else {
            // These first, so that one that ends meanwhile is found at least once.
            if !filter.state.is_some_and(State::has_ended) {
                found.extend(load(ids_of(keys::range(keys::unfinished, 0..filter.before.0), usize::MAX)?));
            }
            if filter.state.is_none_or(State::has_ended) {
                found.extend(load(self.ended(filter)?));
            }
            found.sort_by_key(|job| std::cmp::Reverse(job.id));
            found.dedup_by_key(|job| job.id);
        }
        let has_more = found.len() > filter.limit;
        found.truncate(filter.limit);
        let next = found.last().map(|job| job.id).filter(|_| has_more);
        Ok((found, next))
    }

    fn ended(&self, filter: &Filter) -> Result<Vec<JobId>> {
        let last_in =
            |range| Ok::<_, crate::Error>(self.ledger.scan(range, Order::Descending, 1)?.pop().map(|(key, _)| key));
        let newest_below = |group: &[u8], id: JobId| {
            last_in(group.to_vec()..[group, &id.0.to_be_bytes()].concat()).map(|key| key.as_deref().map(keys::id_in))
        };
        let (mut unseen, mut newest) = (keys::listings(filter.dsa.as_deref()), BinaryHeap::new());
        while let Some(key) = last_in(unseen.clone())? {
            let (group, [dsa, owner, state], id) = keys::read_listing(&key);
            if filter.takes(dsa, owner, state) {
                let id = if id < filter.before { Some(id) } else { newest_below(group, filter.before)? };
                newest.extend(id.map(|id| (id, group.to_vec())));
            }
            unseen.end = group.to_vec();
        }
        let mut ids = Vec::new();
        while let Some((id, group)) = newest.pop().filter(|_| ids.len() <= filter.limit) {
            ids.push(id);
            newest.extend(newest_below(&group, id)?.map(|id| (id, group)));
        }
        Ok(ids)
    }
}
