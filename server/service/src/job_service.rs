//! `JobService`.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use lenswork_api::{self as api, job_service_server::JobService};
use lenswork_jobs::{Error, Filter, JobId, Jobs};
use prost::Message;
use tokio::time::Instant;
use tonic::{Request, Response, Status, Streaming};

use crate::{
    convert::{self, job_id},
    results::{self, HEARTBEAT, Replies},
    start::{self, Part},
    status,
};

/// How often a watched job's row counts are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

pub struct Handlers(pub Arc<Jobs>);

type Reply<T> = Result<Response<T>, Status>;

fn reply<T, R>(result: lenswork_jobs::Result<T>, message: impl FnOnce(T) -> R) -> Reply<R> {
    result.map(|value| Response::new(message(value))).map_err(status::of)
}

#[tonic::async_trait]
impl JobService for Handlers {
    type RunJobStream = Replies<api::RunJobResponse>;
    type WatchJobStream = Replies<api::WatchJobResponse>;
    type GetResultDataStream = Replies<api::GetResultDataResponse>;
    type GetResultStepDataStream = Replies<api::GetResultStepDataResponse>;

    async fn start_job(&self, request: Request<api::StartJobRequest>) -> Reply<api::StartJobResponse> {
        let api::StartJobRequest { options, records } = request.into_inner();
        reply(start::with_rows(&self.0, options, Part { records, ..Part::default() }).await, |id| {
            api::StartJobResponse { job_id: id.0 as i64 }
        })
    }

    async fn start_arr(&self, request: Request<api::StartArrRequest>) -> Reply<api::StartArrResponse> {
        let api::StartArrRequest { options, lines } = request.into_inner();
        reply(start::with_rows(&self.0, options, Part { lines, ..Part::default() }).await, |id| api::StartArrResponse {
            job_id: id.0 as i64,
        })
    }

    async fn start_db(&self, request: Request<api::StartDbRequest>) -> Reply<api::StartDbResponse> {
        reply(start::with_query(&self.0, request.into_inner()).await, |id| api::StartDbResponse { job_id: id.0 as i64 })
    }

    async fn upload_job(&self, request: Request<Streaming<api::UploadJobRequest>>) -> Reply<api::UploadJobResponse> {
        let id = start::with_upload(&self.0, request.into_inner()).await?;
        Ok(Response::new(api::UploadJobResponse { job_id: id.0 as i64 }))
    }

    async fn run_job(&self, request: Request<api::RunJobRequest>) -> Reply<Self::RunJobStream> {
        results::run(&self.0, request.into_inner()).await.map_err(status::of)
    }

    async fn get_job(&self, request: Request<api::GetJobRequest>) -> Reply<api::GetJobResponse> {
        let api::GetJobRequest { job_id: id, wait } = request.into_inner();
        let patience =
            wait.unwrap_or_default().try_into().map_err(|_| status::of(Error::invalid("`wait` cannot be negative")))?;
        reply(self.0.job_after(job_id(id), patience).await, |job| api::GetJobResponse { job: Some(convert::job(job)) })
    }

    async fn list_jobs(&self, request: Request<api::ListJobsRequest>) -> Reply<api::ListJobsResponse> {
        reply(list(&self.0, request.into_inner()).await, |page| page)
    }

    async fn watch_job(&self, request: Request<api::WatchJobRequest>) -> Reply<Self::WatchJobStream> {
        let (jobs, id) = (self.0.clone(), job_id(request.get_ref().job_id));
        let mut job = jobs.job(id).map_err(status::of)?;
        Ok(Response::new(Box::pin(try_stream! {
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
        })))
    }

    async fn get_job_log(&self, request: Request<api::GetJobLogRequest>) -> Reply<api::GetJobLogResponse> {
        reply(self.0.log(job_id(request.get_ref().job_id)), |(job, log)| api::GetJobLogResponse {
            entries: log.into_iter().map(|entry| convert::log_entry(&job, entry)).collect(),
        })
    }

    async fn cancel_job(&self, request: Request<api::CancelJobRequest>) -> Reply<api::CancelJobResponse> {
        reply(self.0.cancel(job_id(request.get_ref().job_id)).await, |job| api::CancelJobResponse {
            job: Some(convert::job(job)),
        })
    }

    async fn get_result_data(&self, request: Request<api::GetResultDataRequest>) -> Reply<Self::GetResultDataStream> {
        let api::GetResultDataRequest { job_id, wait, offset, again, encoding, read_id } = request.into_inner();
        let request =
            api::GetResultStepDataRequest { job_id, step: String::new(), wait, offset, again, encoding, read_id };
        reply(results::stream(&self.0, request, |chunk| api::GetResultDataResponse { chunk: Some(chunk) }), |stream| {
            stream
        })
    }

    async fn get_result_step_data(
        &self,
        request: Request<api::GetResultStepDataRequest>,
    ) -> Reply<Self::GetResultStepDataStream> {
        reply(
            results::stream(&self.0, request.into_inner(), |chunk| api::GetResultStepDataResponse {
                chunk: Some(chunk),
            }),
            |stream| stream,
        )
    }

    async fn list_result_rows(
        &self,
        request: Request<api::ListResultRowsRequest>,
    ) -> Reply<api::ListResultRowsResponse> {
        reply(results::page(&self.0, request.into_inner()).await, |page| page)
    }
}

async fn list(jobs: &Arc<Jobs>, request: api::ListJobsRequest) -> lenswork_jobs::Result<api::ListJobsResponse> {
    const MOST_BYTES: usize = 2 << 20;
    let filter = Filter {
        dsa: Some(request.dsa).filter(|dsa| !dsa.is_empty()),
        state: convert::state(request.state)?,
        before: JobId(results::page_position(&request.page_token)?.unwrap_or(u64::MAX)),
        limit: results::page_limit(request.page_size)?.unwrap_or(100).min(1000),
    };
    let (found, mut next) = jobs.list(filter).await?;
    let (mut page, mut bytes) = (api::ListJobsResponse::default(), 0);
    for job in found.into_iter().map(convert::job) {
        if bytes > MOST_BYTES {
            next = page.jobs.last().map(|last| job_id(last.id));
            break;
        }
        bytes += job.encoded_len();
        page.jobs.push(job);
    }
    page.next_page_token = next.map_or(String::new(), |id| id.to_string());
    Ok(page)
}
