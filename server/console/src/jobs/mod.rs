//! Jobs: the list, a job's page, and what can be done there.

mod list;
mod log;
mod page;
mod results;

use std::sync::Arc;

use axum::{extract::Path, response::Redirect};
use lenswork_engine::Edge;
use lenswork_jobs::{Error, Job, JobId};
pub use list::{list, table};
pub use log::whole_log;
pub use page::page;
use parking_lot::Mutex;

use crate::{Answer, Visit, parts::job_path};

/// The edges of the DSAs that were last drawn, by version. An old version takes long to compile.
#[derive(Default)]
pub struct Graphs(Mutex<Vec<(String, Arc<[Edge]>)>>);

impl Visit {
    fn job_id(&self, written: &str) -> Result<JobId, Error> {
        self.jobs.job_of(&self.caller, number(written)?)
    }

    /// None, if its DSA no longer compiles with the server's settings.
    async fn edges_of(&self, job: &Job) -> Arc<[Edge]> {
        const MOST_KEPT: usize = 64;
        let graphs = &self.console.graphs.0;
        if let Some((_, edges)) = graphs.lock().iter().find(|(version, _)| *version == job.version) {
            return edges.clone();
        }
        let Ok(plan) = self.jobs.plan_of(job).await else { return Arc::default() };
        let (edges, mut graphs) = (Arc::<[Edge]>::from(plan.edges()), graphs.lock());
        graphs.truncate(MOST_KEPT - 1);
        graphs.insert(0, (job.version.clone(), edges.clone()));
        edges
    }
}

pub async fn cancel(visit: Visit, Path(id): Path<String>) -> Answer<Redirect> {
    Ok(Redirect::to(&job_path(visit.jobs.cancel_for(visit.caller, number(&id)?).await?.id)))
}

pub async fn retry(visit: Visit, Path(id): Path<String>) -> Answer<Redirect> {
    Ok(Redirect::to(&job_path(visit.jobs.retry_for(visit.caller, number(&id)?).await?.id)))
}

pub async fn delete(visit: Visit, Path(id): Path<String>) -> Answer<Redirect> {
    visit.jobs.delete_for(visit.caller, number(&id)?).await?;
    Ok(Redirect::to("/jobs"))
}

fn number(id: &str) -> Result<i64, Error> {
    id.parse().map_err(|_| Error::invalid("a job's id is a number"))
}
