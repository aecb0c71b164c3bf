//! `JobService`.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use lenswork_api::{self as api, job_service_server::JobService};
use lenswork_jobs::{Caller, Error, Filter, JobId, Jobs, Result};
use prost::Message;
use tokio::time::Instant;
use tonic::{Request, Response, Streaming};

use super::{
    Reply, answer, convert, open,
    results::{self, HEARTBEAT, Replies},
    start::{self, Part},
    uploads::Uploads,
};
use crate::status;

/// How often a watched job's row counts are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

pub struct Handlers {
    pub jobs: Arc<Jobs>,
    pub uploads: Arc<Uploads>,
}

#[tonic::async_trait]
impl JobService for Handlers {
    type RunJobStream = Replies<api::RunJobResponse>;
    type WatchJobStream = Replies<api::WatchJobResponse>;
    type GetResultDataStream = Replies<api::GetResultDataResponse>;
    type GetResultStepDataStream = Replies<api::GetResultStepDataResponse>;

    async fn start_job(&self, request: Request<api::StartJobRequest>) -> Reply<api::StartJobResponse> {
        answer(request, |caller, api::StartJobRequest { options, records }| async {
            let id = start::with_rows(&self.jobs, caller, options, Part { records, ..Part::default() }).await?;
            Ok(api::StartJobResponse { job_id: id.0 as i64 })
        })
        .await
    }

    async fn start_arr(&self, request: Request<api::StartArrRequest>) -> Reply<api::StartArrResponse> {
        answer(request, |caller, api::StartArrRequest { options, lines }| async {
            let id = start::with_rows(&self.jobs, caller, options, Part { lines, ..Part::default() }).await?;
            Ok(api::StartArrResponse { job_id: id.0 as i64 })
        })
        .await
    }

    async fn start_db(&self, request: Request<api::StartDbRequest>) -> Reply<api::StartDbResponse> {
        answer(request, |caller, request| async {
            Ok(api::StartDbResponse { job_id: start::with_query(&self.jobs, caller, request).await?.0 as i64 })
        })
        .await
    }

    async fn upload_job(&self, request: Request<Streaming<api::UploadJobRequest>>) -> Reply<api::UploadJobResponse> {
        let (caller, messages) = open(request)?;
        let id = start::with_upload(&self.jobs, caller, messages).await?;
        Ok(Response::new(api::UploadJobResponse { job_id: id.0 as i64 }))
    }

    async fn create_upload(&self, request: Request<api::CreateUploadRequest>) -> Reply<api::CreateUploadResponse> {
        answer(request, |caller, request| async {
            Ok(api::CreateUploadResponse { upload_id: self.uploads.create(caller, request).await? })
        })
        .await
    }

    async fn append_upload(&self, request: Request<api::AppendUploadRequest>) -> Reply<api::AppendUploadResponse> {
        answer(request, |caller, part| self.uploads.append(caller, part)).await
    }

    async fn run_job(&self, request: Request<api::RunJobRequest>) -> Reply<Self::RunJobStream> {
        let (caller, request) = open(request)?;
        results::run(&self.jobs, caller, request).await.map_err(status::of)
    }

    async fn get_job(&self, request: Request<api::GetJobRequest>) -> Reply<api::GetJobResponse> {
        answer(request, |caller, api::GetJobRequest { job_id, wait }| async move {
            let patience =
                wait.unwrap_or_default().try_into().map_err(|_| Error::invalid("`wait` cannot be negative"))?;
            let job = self.jobs.job_after(self.jobs.job_of(&caller, job_id)?, patience).await?;
            Ok(api::GetJobResponse { job: Some(convert::job(job)) })
        })
        .await
    }

    async fn list_jobs(&self, request: Request<api::ListJobsRequest>) -> Reply<api::ListJobsResponse> {
        answer(request, |caller, request| list(&self.jobs, caller, request)).await
    }

    async fn watch_job(&self, request: Request<api::WatchJobRequest>) -> Reply<Self::WatchJobStream> {
        answer(request, |caller, request| async move {
            watch(self.jobs.clone(), self.jobs.job_of(&caller, request.job_id)?)
        })
        .await
    }

    async fn get_job_log(&self, request: Request<api::GetJobLogRequest>) -> Reply<api::GetJobLogResponse> {
        answer(request, |caller, request| async move {
            let (job, log) = self.jobs.log(self.jobs.job_of(&caller, request.job_id)?)?;
            let entries = log.into_iter().map(|entry| convert::log_entry(&job, entry)).collect();
            Ok(api::GetJobLogResponse { entries })
        })
        .await
    }

    async fn cancel_job(&self, request: Request<api::CancelJobRequest>) -> Reply<api::CancelJobResponse> {
        answer(request, |caller, request| async move {
            let job = self.jobs.cancel_for(caller, request.job_id).await?;
            Ok(api::CancelJobResponse { job: Some(convert::job(job)) })
        })
        .await
    }

    async fn retry_job(&self, request: Request<api::RetryJobRequest>) -> Reply<api::RetryJobResponse> {
        answer(request, |caller, request| async move {
            let job = self.jobs.retry_for(caller, request.job_id).await?;
            Ok(api::RetryJobResponse { job: Some(convert::job(job)) })
        })
        .await
    }

    async fn delete_job(&self, request: Request<api::DeleteJobRequest>) -> Reply<api::DeleteJobResponse> {
        answer(request, |caller, request| async move {
            self.jobs.delete_for(caller, request.job_id).await.map(|()| api::DeleteJobResponse {})
        })
        .await
    }

    async fn get_result_data(&self, request: Request<api::GetResultDataRequest>) -> Reply<Self::GetResultDataStream> {
        answer(request, |caller, request| async move {
            let api::GetResultDataRequest { job_id, wait, offset, again, encoding, read_id } = request;
            let request =
                api::GetResultStepDataRequest { job_id, step: String::new(), wait, offset, again, encoding, read_id };
            results::stream(&self.jobs, caller, request, |chunk| api::GetResultDataResponse { chunk: Some(chunk) })
        })
        .await
    }

    async fn get_result_step_data(
        &self,
        request: Request<api::GetResultStepDataRequest>,
    ) -> Reply<Self::GetResultStepDataStream> {
        answer(request, |caller, request| async move {
            results::stream(&self.jobs, caller, request, |chunk| api::GetResultStepDataResponse { chunk: Some(chunk) })
        })
        .await
    }

    async fn list_result_rows(
        &self,
        request: Request<api::ListResultRowsRequest>,
    ) -> Reply<api::ListResultRowsResponse> {
        answer(request, |caller, request| results::page(&self.jobs, caller, request)).await
    }
}

fn watch(jobs: Arc<Jobs>, id: JobId) -> Result<Replies<api::WatchJobResponse>> {
    let mut job = jobs.job(id)?;
    Ok(Box::pin(try_stream! {
        loop {
            let (sent, sent_at) = (job.clone(), Instant::now());
            yield api::WatchJobResponse { job: Some(convert::job(sent.clone())) };
            if sent.state.has_ended() {
                break;
            }
            while job == sent && sent_at.elapsed() < HEARTBEAT {
                job = jobs.job_after(id, WATCH_INTERVAL).await.map_err(status::of)?;
            }
        }
    }))
}

async fn list(jobs: &Arc<Jobs>, caller: Caller, request: api::ListJobsRequest) -> Result<api::ListJobsResponse> {
    const MOST_BYTES: usize = 2 << 20;
    let filter = Filter {
        caller,
        dsa: Some(request.dsa).filter(|dsa| !dsa.is_empty()),
        owner: None,
        state: convert::state(request.state)?,
        parent: Some(JobId(request.parent_id as u64)).filter(|id| id.0 > 0),
        before: JobId(results::page_position(&request.page_token)?.unwrap_or(u64::MAX)),
        limit: results::page_limit(request.page_size)?.unwrap_or(100).min(1000),
    };
    let (found, mut next) = jobs.list(filter).await?;
    let (mut page, mut bytes) = (api::ListJobsResponse::default(), 0);
    for job in found.into_iter().map(convert::job) {
        if bytes > MOST_BYTES {
            next = page.jobs.last().map(|last| JobId(last.id as u64));
            break;
        }
        bytes += job.encoded_len();
        page.jobs.push(job);
    }
    page.next_page_token = next.map_or(String::new(), |id| id.to_string());
    Ok(page)
}
