//! `GET /v1/jobs/{id}/results/{step}.{format}`, and the same for a review's examples.

use std::{io, sync::Arc};

use async_stream::try_stream;
use axum::{
    Extension,
    body::Body,
    extract::{Path, State, rejection::PathRejection},
    response::{IntoResponse, Response},
};
use bytes::{Bytes, BytesMut};
use futures::Stream;
use http::{Method, header};
use lenswork_jobs::{Caller, Error, Jobs, Output, Read, Result};
use lenswork_tables::write::Format;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::AsyncReadExt;

use super::{Failure, query::Query};

const PART_BYTES: u64 = 256 << 10;
const ESCAPED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub async fn get(
    State(jobs): State<Arc<Jobs>>,
    Extension(caller): Extension<Caller>,
    method: Method,
    path: Result<Path<(i64, String)>, PathRejection>,
    mut query: Query,
) -> Result<Response, Failure> {
    let Path((id, file)) = path?;
    let ((step, format), raw) = (step_and_format(&file)?, query.flag("raw")?);
    let (wait, again, read_id) = (query.flag("wait")?, query.flag("again")?, query.text("read_id")?);
    query.finish()?;
    let read = Read {
        job: jobs.job_of(&caller, id)?,
        reader: Some(caller),
        step: Some(step.to_owned()),
        wait,
        offset: 0,
        again,
        read_id,
    };
    let output = jobs.open_output(&read).await?;
    Ok(send(jobs, output, format, raw, Some(read).filter(|_| method != Method::HEAD)).await?)
}

pub async fn examples(
    State(jobs): State<Arc<Jobs>>,
    Extension(caller): Extension<Caller>,
    path: Result<Path<(i64, String)>, PathRejection>,
    mut query: Query,
) -> Result<Response, Failure> {
    let Path((id, file)) = path?;
    let ((step, format), raw) = (step_and_format(&file)?, query.flag("raw")?);
    query.finish()?;
    let examples = jobs.examples(jobs.review_to_read(&caller, id, step)?).await?;
    Ok(send(jobs, examples, format, raw, None).await?)
}

fn step_and_format(file: &str) -> Result<(&str, Format)> {
    let unnamed = || Error::invalid("the path must end in a step and a format, such as cleaned.csv");
    let (step, extension) = file.rsplit_once('.').ok_or_else(unnamed)?;
    Ok((step, extension.parse().map_err(Error::invalid)?))
}

/// Answers with `output` as a file. If all of it is sent, it counts as retrieved by `read`.
pub async fn send(jobs: Arc<Jobs>, output: Output, format: Format, raw: bool, read: Option<Read>) -> Result<Response> {
    let name = utf8_percent_encode(&output.name, ESCAPED_IN_NAMES).to_string();
    let step = output.step;
    let (file, length) = jobs.export(output, format, raw).await?;
    let mark = async move {
        let Some(read) = read else { return Ok(()) };
        jobs.mark_retrieved(read.job, step, read.read_id).await
    };
    let body = match length {
        0 => mark.await.map(|()| Body::empty())?,
        _ => Body::from_stream(parts(file.into(), length, mark)),
    };
    let file_name = format!("{name}.{}", format.name());
    let headers = [
        (header::CONTENT_TYPE, format.media_type().to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{file_name}\"; filename*=UTF-8''{file_name}")),
    ];
    Ok((headers, body).into_response())
}

/// `at_end` runs before the last part goes, since nothing asks for more once the length is reached.
fn parts(
    mut file: tokio::fs::File,
    mut left: u64,
    at_end: impl Future<Output = Result<()>>,
) -> impl Stream<Item = io::Result<Bytes>> {
    try_stream! {
        let mut at_end = Some(at_end);
        while left > 0 {
            let mut part = BytesMut::zeroed(left.min(PART_BYTES) as usize);
            left -= file.read_exact(&mut part).await? as u64;
            if let Some(at_end) = at_end.take_if(|_| left == 0) {
                at_end.await.map_err(io::Error::other)?;
            }
            yield part.freeze();
        }
    }
}
