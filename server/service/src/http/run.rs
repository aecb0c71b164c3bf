//! `POST /v1/dsas/{name}/run`: a file in, a file out.

use std::sync::Arc;

use axum::{
    Extension,
    body::{Body, HttpBody},
    extract::{Path, Request, State, rejection::PathRejection},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::{StatusCode, header};
use lenswork_api as api;
use lenswork_engine::InputKind;
use lenswork_jobs::{Caller, Error, Intake, JobId, Jobs, Read, Result, Submission};
use lenswork_tables::{names, write::Format};

use super::{Failure, download, query::Query};
use crate::grpc::{convert, start::Part};

/// How the results are to be sent.
struct Wanted {
    /// None if no output is to come back.
    step: Option<String>,
    /// Whether the caller has asked for that output, which must then not be one that is delivered.
    is_named: bool,
    format: Format,
    raw: bool,
}

pub async fn run(
    State(jobs): State<Arc<Jobs>>,
    Extension(caller): Extension<Caller>,
    path: Result<Path<String>, PathRejection>,
    mut query: Query,
    request: Request,
) -> Result<Response, Failure> {
    let Path(path) = path?;
    let dsa = path.strip_suffix("/run").ok_or_else(|| super::no_such_call(&request))?;
    if request.headers().get(header::CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
        return Err(Error::invalid("the body must be the file itself, not a form; use curl's --data-binary").into());
    }
    let (options, query_params) = (job_options(dsa, &mut query)?, query.all("query_param"));
    let file_options = api::FileOptions { encoding: query.text("encoding")?, sheet: query.text("sheet")? };
    let (step, format, raw) = (query.text("step")?, query.text("format")?, query.flag("raw")?);
    let format = if format.is_empty() { Format::Tsv } else { format.parse().map_err(Error::invalid)? };
    let is_detached = query.flag("detach")?;
    query.finish()?;
    jobs.check_input_size(request.body().size_hint().lower() as usize)?;
    let is_sent = !(options.email.is_empty() && options.ftp.is_empty());

    let mut intake = jobs.intake(convert::request(caller, Some(options), query_params)?).await?;
    let plan = intake.plan().clone();
    let is_named = !step.is_empty();
    let step = match Some(step.as_str()).filter(|step| !step.is_empty()) {
        None if plan.outputs.is_empty() || is_detached || is_sent => None,
        name => Some(plan.output(name).map_err(Error::from)?.name.clone()),
    };
    if let InputKind::Rows { .. } = plan.input {
        intake = Part { file_options: Some(file_options), ..Part::default() }.feed(&jobs, intake).await?;
    }
    let submission = jobs.seal(receive(&jobs, intake, request.into_body()).await?).await?;
    let wanted = Wanted { step, is_named, format, raw };
    if jobs.stores_nothing(&submission) && !is_detached {
        return Ok(run_unstored(jobs, submission, wanted).await?);
    }
    let read_id = submission.read_id();
    let id = jobs.start(submission, None).await?.id;
    let response = match is_detached {
        true => Ok((StatusCode::ACCEPTED, format!("{id}\n")).into_response()),
        false => results(jobs, id, read_id, wanted).await.map_err(Failure::from),
    };
    Ok(([("lenswork-job-id", id.to_string())], response).into_response())
}

fn job_options(dsa: &str, query: &mut Query) -> Result<api::JobOptions> {
    let priority = match query.text("priority")?.as_str() {
        "" => api::Priority::Medium,
        word => api::Priority::from_word(word).ok_or_else(|| {
            Error::invalid(format!("there is no priority {}; use low, medium or high", names::quote(word)))
        })?,
    };
    let params = query.all("param").into_iter().map(|pair| {
        let (name, value) = pair.split_once('=').ok_or_else(|| Error::invalid("write `param` as param=NAME=VALUE"))?;
        Ok((name.to_owned(), value.to_owned()))
    });
    let plan_time = query.all("plan_time").pop().map(|time| {
        time.parse::<chrono::DateTime<chrono::Utc>>()
            .map_err(|_| Error::invalid("write `plan_time` as in 2027-01-31T06:00:00Z"))
    });
    Ok(api::JobOptions {
        dsa: dsa.to_owned(),
        priority: priority.into(),
        params: params.collect::<Result<_>>()?,
        description: query.text("description")?,
        locale: query.text("locale")?,
        input_locale: query.text("input_locale")?,
        separator: query.text("separator")?,
        filter_data: query.flag("filter_data")?,
        request_id: query.text("request_id")?,
        plan_time: plan_time.transpose()?.map(|time| std::time::SystemTime::from(time).into()),
        event_data: query.all("event_data").pop(),
        email: query.text("email")?,
        ftp: query.text("ftp")?,
    })
}

async fn receive(jobs: &Jobs, mut intake: Intake, body: Body) -> Result<Intake> {
    let mut parts = body.into_data_stream();
    while let Some(part) = jobs.unless_stopping(parts.next()).await? {
        let file =
            part.map_err(|error| Error::invalid(format!("the file was cut off, so there is no job: {error}")))?;
        intake = Part { file, ..Part::default() }.feed(jobs, intake).await?;
    }
    crate::grpc::start::notice_cancellation().await;
    Ok(intake)
}

async fn run_unstored(jobs: Arc<Jobs>, submission: Submission, wanted: Wanted) -> Result<Response> {
    let step = submission.plan.output(wanted.step.as_deref()).ok().map(|output| output.step);
    match jobs.run_unstored(submission, step.as_slice()).await?.pop() {
        Some(output) => download::send(jobs, output, wanted.format, wanted.raw, None).await,
        None => Ok(StatusCode::NO_CONTENT.into_response()),
    }
}

async fn results(jobs: Arc<Jobs>, id: JobId, read_id: String, wanted: Wanted) -> Result<Response> {
    jobs.wait_for(id, |_| false).await?;
    let job = jobs.job(id)?;
    job.require_completed()?;
    let is_returned =
        |step: &String| wanted.is_named || !job.output(Some(step)).is_ok_and(|output| job.is_sent(output));
    let Some(step) = wanted.step.filter(is_returned) else { return Ok(StatusCode::NO_CONTENT.into_response()) };
    let read = Read { job: id, reader: None, step: Some(step), wait: false, offset: 0, again: false, read_id };
    let output = jobs.open_output(&read).await?;
    download::send(jobs, output, wanted.format, wanted.raw, Some(read)).await
}
