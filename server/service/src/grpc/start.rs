//! The ways in which input arrives. All of them become one [`Submission`].

use std::sync::Arc;

use bytes::Bytes;
use lenswork_api as api;
use lenswork_engine::InputKind;
use lenswork_jobs::{Caller, Error, Intake, JobId, Jobs, Result, Submission};
use lenswork_tables::read::FileOptions;
use tonic::{Status, Streaming};

use super::convert;
use crate::status;

/// The input in one message.
#[derive(Default)]
pub struct Part {
    pub records: Vec<api::Record>,
    pub lines: Vec<String>,
    pub arrow: Bytes,
    pub file: Bytes,
    pub file_options: Option<api::FileOptions>,
}

impl Part {
    /// Roughly the work that it is: its text, and a little for each row and field.
    fn weight(&self) -> usize {
        const PER_ITEM: usize = 16;
        let texts = self.records.iter().flat_map(|record| &record.fields).chain(&self.lines);
        texts.map(|text| PER_ITEM + text.len()).sum::<usize>()
            + PER_ITEM * self.records.len()
            + self.arrow.len()
            + self.file.len()
    }

    fn push_into(self, intake: &mut Intake) -> Result<()> {
        if !self.records.is_empty() && !self.lines.is_empty() {
            return Err(Error::invalid("a message has records or lines, not both"));
        }
        let mut is_null = Vec::new();
        for (place, record) in self.records.iter().enumerate() {
            is_null.clear();
            is_null.resize(record.fields.len(), false);
            for &null in &record.nulls {
                let outside = || {
                    Error::invalid(format!(
                        "record {} of the message has no field {null} to be NULL; positions count from 0",
                        place + 1
                    ))
                };
                *is_null.get_mut(null as usize).ok_or_else(outside)? = true;
            }
            intake.push_record(
                record.fields.iter().zip(&is_null).map(|(text, is_null)| (!is_null).then_some(text.as_str())),
            )?;
        }
        self.lines.iter().try_for_each(|line| intake.push_line(line))?;
        if !self.arrow.is_empty() {
            intake.push_arrow(self.arrow)?;
        }
        if !self.file.is_empty() || self.file_options.is_some() {
            let api::FileOptions { encoding, sheet } = self.file_options.unwrap_or_default();
            intake.push_file(&self.file, FileOptions { encoding, sheet, ..FileOptions::default() })?;
        }
        Ok(())
    }

    pub async fn feed(self, jobs: &Jobs, intake: Intake) -> Result<Intake> {
        jobs.feed(intake, self.weight(), |intake| self.push_into(intake)).await
    }
}

pub async fn submission(
    jobs: &Arc<Jobs>,
    caller: Caller,
    options: Option<api::JobOptions>,
    query_params: Vec<String>,
    part: Part,
) -> Result<Submission> {
    let intake = jobs.intake(convert::request(caller, options, query_params)?).await?;
    jobs.seal(part.feed(jobs, intake).await?).await
}

pub async fn with_rows(
    jobs: &Arc<Jobs>,
    caller: Caller,
    options: Option<api::JobOptions>,
    part: Part,
) -> Result<JobId> {
    Ok(jobs.start(submission(jobs, caller, options, Vec::new(), part).await?, None).await?.id)
}

pub async fn with_query(jobs: &Arc<Jobs>, caller: Caller, request: api::StartDbRequest) -> Result<JobId> {
    let submission = submission(jobs, caller, request.options, request.query_params, Part::default()).await?;
    if let InputKind::Rows { .. } = submission.plan.input {
        return Err(Error::invalid(format!(
            "the DSA `{}` takes rows, not a query; use StartJob or StartArr",
            submission.plan.name()
        )));
    }
    Ok(jobs.start(submission, None).await?.id)
}

pub async fn with_upload(
    jobs: &Arc<Jobs>,
    caller: Caller,
    mut messages: Streaming<api::UploadJobRequest>,
) -> Result<JobId, Status> {
    let mut intake = None;
    while let Some(message) = jobs.unless_stopping(messages.message()).await.map_err(status::of)?? {
        let api::UploadJobRequest { options, records, lines, arrow, file, file_options } = message;
        let begun = match intake {
            Some(begun) => begun,
            None => jobs
                .intake(convert::request(caller.clone(), options, Vec::new()).map_err(status::of)?)
                .await
                .map_err(status::of)?,
        };
        intake = Some(Part { records, lines, arrow, file, file_options }.feed(jobs, begun).await.map_err(status::of)?);
    }
    notice_cancellation().await;
    let start = async {
        let intake =
            intake.ok_or_else(|| Error::invalid("the upload has no messages; the first must have the options"))?;
        Ok(jobs.start(jobs.seal(intake).await?, None).await?.id)
    };
    start.await.map_err(status::of)
}

/// Over HTTP/2, the body of a cancelled request ends as if it were complete. Yielding lets hyper see the cancellation
/// and drop the call, so that half an upload never becomes a job.
pub async fn notice_cancellation() {
    tokio::task::yield_now().await;
}
