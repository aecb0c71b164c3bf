//! Streams and pages of results.

use std::{pin::Pin, sync::Arc, time::Duration};

use async_stream::try_stream;
use futures::{Stream, StreamExt, TryStreamExt};
use lenswork_api as api;
use lenswork_jobs::{Caller, Error, JobId, Jobs, Output, Read, Result, Retrieval, Started};
use tonic::{Response, Status};

use super::{
    chunks::Chunks,
    convert,
    start::{self, Part},
};
use crate::status;

/// Well under the 20 or 30 seconds after which proxies end a quiet stream.
pub const HEARTBEAT: Duration = Duration::from_secs(10);

pub type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// Sends what `replies` gives, and a `heartbeat` whenever it has been quiet.
pub fn kept_alive<T: Send + 'static>(
    replies: impl Stream<Item = Result<T>> + Send + 'static,
    heartbeat: impl Fn() -> T + Send + 'static,
) -> Replies<T> {
    Box::pin(try_stream! {
        let mut replies = std::pin::pin!(replies);
        while let Some(reply) = tokio::time::timeout(HEARTBEAT, replies.next()).await.unwrap_or_else(|_| Some(Ok(heartbeat()))) {
            yield reply.map_err(status::of)?;
        }
    })
}

/// The stream is pulled as the caller reads, so a slow one holds a chunk or two and no more.
pub fn send(
    jobs: Arc<Jobs>,
    output: Output,
    offset: u64,
    as_arrow: bool,
) -> impl Stream<Item = Result<api::ResultChunk>> {
    futures::stream::try_unfold((jobs, Chunks::new(output, offset, as_arrow, None)), |(jobs, chunks)| async move {
        if chunks.is_done() {
            return Ok(None);
        }
        let (chunks, chunk) = chunks.next(&jobs).await?;
        Ok(Some((chunk, (jobs, chunks))))
    })
}

/// Sends a stored output, and marks it as retrieved if the caller stays to the end.
fn retrieve(jobs: Arc<Jobs>, read: Read, as_arrow: bool) -> impl Stream<Item = Result<api::ResultChunk>> {
    try_stream! {
        let output = jobs.open_output(&read).await?;
        let step = output.step;
        for await chunk in send(jobs.clone(), output, read.offset, as_arrow) {
            yield chunk?;
        }
        jobs.mark_retrieved(read.job, step, read.read_id).await?;
    }
}

fn read(jobs: &Jobs, caller: Caller, request: api::GetResultStepDataRequest) -> Result<Read> {
    let api::GetResultStepDataRequest { job_id, step, wait, offset, again, read_id, .. } = request;
    let (job, step) = (jobs.job_of(&caller, job_id)?, Some(step).filter(|step| !step.is_empty()));
    Ok(Read { job, reader: Some(caller), step, wait, offset: offset as u64, again, read_id })
}

pub fn stream<T: Send + 'static>(
    jobs: &Arc<Jobs>,
    caller: Caller,
    request: api::GetResultStepDataRequest,
    reply: fn(api::ResultChunk) -> T,
) -> Result<Replies<T>> {
    let as_arrow = convert::wants_arrow(request.encoding)?;
    let chunks = retrieve(jobs.clone(), read(jobs, caller, request)?, as_arrow);
    Ok(kept_alive(chunks.map_ok(reply), move || reply(api::ResultChunk::default())))
}

pub async fn page(
    jobs: &Arc<Jobs>,
    caller: Caller,
    request: api::ListResultRowsRequest,
) -> Result<api::ListResultRowsResponse> {
    let api::ListResultRowsRequest { job_id, step, wait, offset, again, read_id, page_size, page_token } = request;
    let offset = page_position(&page_token)?.map_or(offset, |row| row as i64);
    let read =
        read(jobs, caller, api::GetResultStepDataRequest { job_id, step, wait, offset, again, read_id, encoding: 0 })?;
    let chunks = Chunks::new(jobs.open_output(&read).await?, read.offset, false, page_limit(page_size)?);
    let (chunks, api::ResultChunk { schema, records, .. }) = chunks.next(jobs).await?;
    if chunks.is_done() {
        jobs.mark_retrieved(read.job, chunks.output.step, read.read_id).await?;
    }
    let next_page_token = if chunks.is_done() { String::new() } else { chunks.offset.to_string() };
    Ok(api::ListResultRowsResponse { schema, records, next_page_token, offset, total_size: chunks.output.rows as i64 })
}

pub fn page_position(token: &str) -> Result<Option<u64>> {
    let position = Some(token).filter(|token| !token.is_empty()).map(str::parse).transpose();
    position.map_err(|_| Error::invalid("the page_token is not one that this server gave"))
}

pub fn page_limit(size: i32) -> Result<Option<usize>> {
    let size = usize::try_from(size).map_err(|_| Error::invalid("page_size cannot be negative"))?;
    Ok((size > 0).then_some(size))
}

/// `RunJob`. The job's id is in the response's headers too, for a caller whose stream breaks before any message.
pub async fn run(
    jobs: &Arc<Jobs>,
    caller: Caller,
    request: api::RunJobRequest,
) -> Result<Response<Replies<api::RunJobResponse>>> {
    let api::RunJobRequest {
        options,
        records,
        lines,
        arrow,
        file,
        file_options,
        query_params,
        step,
        encoding,
        read_id,
    } = request;
    let as_arrow = convert::wants_arrow(encoding)?;
    let submission =
        start::submission(jobs, caller, options, query_params, Part { records, lines, arrow, file, file_options })
            .await?;
    let read_id = if read_id.is_empty() { submission.read_id() } else { read_id };
    Read::check_id(&read_id)?;
    let wanted = match step.as_str() {
        "" => submission.plan.outputs.iter().map(|output| output.step).collect(),
        name => vec![submission.plan.output(Some(name))?.step],
    };

    let jobs = jobs.clone();
    if jobs.stores_nothing(&submission) {
        let outputs = async move {
            jobs.run_unstored(submission, &wanted).await.map(|outputs| send_all(jobs, JobId(0), outputs, as_arrow))
        };
        return Ok(Response::new(kept_alive(futures::stream::once(outputs).try_flatten(), || {
            run_reply(JobId(0), "", Default::default())
        })));
    }
    let Started { id, outputs } =
        jobs.start(submission, Some(Retrieval { outputs: wanted, read_id: read_id.clone() })).await?;
    let mut response = Response::new(match outputs {
        Some(outputs) => Box::pin(send_all(jobs, id, outputs, as_arrow).map_err(status::of)),
        None => {
            kept_alive(retrieve_all(jobs, id, step, read_id, as_arrow), move || run_reply(id, "", Default::default()))
        }
    });
    response.metadata_mut().insert("lenswork-job-id", id.0.into());
    Ok(response)
}

fn run_reply(id: JobId, step: &str, chunk: api::ResultChunk) -> api::RunJobResponse {
    api::RunJobResponse { chunk: Some(chunk), job_id: id.0 as i64, step: step.to_owned() }
}

fn send_all(
    jobs: Arc<Jobs>,
    id: JobId,
    outputs: Vec<Output>,
    as_arrow: bool,
) -> impl Stream<Item = Result<api::RunJobResponse>> {
    // A DSA without outputs still gives its job's id.
    let only_id = futures::stream::iter(outputs.is_empty().then(|| Ok(run_reply(id, "", Default::default()))));
    only_id.chain(futures::stream::iter(outputs).flat_map(move |output| {
        let name = output.name.clone();
        send(jobs.clone(), output, 0, as_arrow).map_ok(move |chunk| run_reply(id, &name, chunk))
    }))
}

/// Waits for the job to complete, and then retrieves the output `step`, or, if that is empty, all that are not delivered.
fn retrieve_all(
    jobs: Arc<Jobs>,
    id: JobId,
    step: String,
    read_id: String,
    as_arrow: bool,
) -> impl Stream<Item = Result<api::RunJobResponse>> {
    try_stream! {
        jobs.wait_for(id, |_| false).await?;
        let job = jobs.job(id)?;
        job.require_completed()?;
        let named = if step.is_empty() { None } else { Some(job.output(Some(&step))?) };
        let wanted: Vec<usize> = job.outputs().filter(|output| named.map_or_else(|| !job.is_sent(*output), |named| named == *output)).collect();
        if wanted.is_empty() {
            yield run_reply(id, "", Default::default());
        }
        for name in wanted.into_iter().map(|output| &job.steps[output].name) {
            let read = Read { job: id, reader: None, step: Some(name.clone()), wait: false, offset: 0, again: false, read_id: read_id.clone() };
            for await chunk in retrieve(jobs.clone(), read, as_arrow) {
                let chunk = chunk?;
                yield run_reply(id, name, chunk);
            }
        }
    }
}
