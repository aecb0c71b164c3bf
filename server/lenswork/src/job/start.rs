//! `lenswork job start`.

use std::{
    io::Read,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use clap::Args;
use futures::StreamExt;
use lenswork_api as api;
use lenswork_tables::read::Content;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tonic_types::StatusExt;

use super::{Client, display};
use crate::{
    arguments::{JobArguments, open_input},
    connection::Link,
    progress::{self, ProgressLine},
};

const PART_BYTES: usize = 1 << 20;
const OVERLOAD_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Start {
    /// The DSA's name
    dsa: String,
    #[command(flatten)]
    job: JobArguments,
    #[arg(long, default_value = "medium", ignore_case = true, value_parser = ["low", "medium", "high"])]
    priority: String,
    /// A note that stays with the job
    #[arg(long)]
    description: Option<String>,
    /// Makes the command safe to repeat: the same id gives the same job
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    /// Mail the results to these addresses, and do not return them
    #[arg(long, value_name = "ADDRESS")]
    email: Vec<String>,
    /// Upload the results to this place of lenswork.yaml, and do not return them
    #[arg(long, value_name = "NAME")]
    ftp: Option<String>,
    /// Wait for the job and its deliveries to end, and fail unless all succeed
    #[arg(long)]
    wait: bool,
}

impl Start {
    pub async fn execute(self, link: &Link) -> anyhow::Result<()> {
        let client = &mut link.jobs();
        let options = api::JobOptions {
            dsa: self.dsa,
            priority: api::Priority::from_word(&self.priority).unwrap_or_default().into(),
            description: self.description.unwrap_or_default(),
            request_id: self.request_id.unwrap_or_default(),
            email: self.email.join(","),
            ftp: self.ftp.unwrap_or_default(),
            ..Default::default()
        };
        let (input, began) = (self.job.input.as_deref(), Instant::now());
        let id = loop {
            let outcome = submit(client, options.clone(), &self.job, input.map(open_input).transpose()?).await;
            let delay = outcome
                .as_ref()
                .err()
                .and_then(|it| it.downcast_ref::<Status>()?.get_details_retry_info()?.retry_delay);
            // What was read from a pipe cannot be sent again.
            match delay.filter(|_| input.is_none_or(Path::is_file) && began.elapsed() < OVERLOAD_PATIENCE) {
                Some(delay) => tokio::time::sleep(delay).await,
                None => break outcome?,
            }
        };
        println!("{id}");
        if self.wait { follow(link, id).await.map(drop) } else { Ok(()) }
    }
}

/// Starts a job with `options`, and with what `job` adds to them.
pub async fn submit(
    client: &mut Client,
    options: api::JobOptions,
    job: &JobArguments,
    input: Option<Content>,
) -> anyhow::Result<i64> {
    let given = job.options();
    let options = Some(api::JobOptions {
        params: given.params.into_iter().collect(),
        locale: given.locale,
        input_locale: given.input_locale,
        separator: given.separator,
        filter_data: given.filter_data,
        plan_time: given.plan_time.map(|time| std::time::SystemTime::from(time).into()),
        event_data: given.event,
        ..options
    });
    match input {
        None => Ok(client
            .start_db(api::StartDbRequest { options, query_params: given.query_params })
            .await?
            .into_inner()
            .job_id),
        Some(_) if !given.query_params.is_empty() => bail!("a job has an input file or query parameters, not both"),
        Some(content) => {
            let file = job.file.options();
            let file_options = Some(api::FileOptions { encoding: file.encoding, sheet: file.sheet });
            upload(client, api::UploadJobRequest { options, file_options, ..Default::default() }, content.into_stream())
                .await
        }
    }
}

async fn upload(
    client: &mut Client,
    first: api::UploadJobRequest,
    mut file: Box<dyn Read + Send>,
) -> anyhow::Result<i64> {
    let (sender, parts) = mpsc::channel(2);
    let reading = tokio::task::spawn_blocking(move || {
        loop {
            let mut part = Vec::with_capacity(PART_BYTES);
            let length = file.by_ref().take(PART_BYTES as u64).read_to_end(&mut part)?;
            if sender.blocking_send((length > 0).then_some(part)).is_err() || length == 0 {
                return std::io::Result::Ok(());
            }
        }
    });
    // Only the file's own end closes the stream. After a read error it stays open, and the call is dropped.
    let parts = ReceiverStream::new(parts)
        .chain(futures::stream::pending())
        .take_while(|part| std::future::ready(part.is_some()));
    let parts = parts.map(|part| api::UploadJobRequest { file: part.unwrap_or_default().into(), ..Default::default() });
    tokio::select! {
        response = client.upload_job(futures::stream::iter([first]).chain(parts)) => Ok(response?.into_inner().job_id),
        Ok(Err(error)) = reading => Err(error).context("cannot read the input"),
    }
}

/// Waits for a job and its deliveries, and fails unless all succeed. A command that holds the data folder cannot wait
/// for a review, since nobody could decide it meanwhile; so the job may come back waiting.
pub async fn follow(link: &Link, id: i64) -> anyhow::Result<api::Job> {
    const LONGEST_PAUSE: Duration = Duration::from_millis(50);
    let (line, client) = (ProgressLine::new(), &mut link.jobs());
    let mut updates = client.watch_job(api::WatchJobRequest { job_id: id }).await?.into_inner();
    while let Some(job) = updates.message().await?.and_then(|update| update.job) {
        let state = display::word(job.state().as_str_name());
        if link.is_guest() && job.state() == api::JobState::WaitingForReview {
            break;
        } else if let Some(error) = job.error {
            let mark = if error.reason() == api::ErrorReason::Interrupted { " (INTERRUPTED)" } else { "" };
            bail!("job {id} {state}: {}{mark}", error.message);
        }
        let steps = job
            .input
            .iter()
            .chain(&job.steps)
            .map(|step| (step.name.as_str(), step.kind.as_str(), step.rows_in as u64));
        line.show(format!("{state}: {}", progress::counts(steps)));
    }
    let began = Instant::now();
    loop {
        let (is_delivering, job) = (link.is_delivering(), super::get(client, id).await?);
        let is_due = |it: &&api::Delivery| !it.step.is_empty() || job.state() == api::JobState::Completed;
        let find = |state| job.deliveries.iter().filter(is_due).find(|it| it.state() == state).map(display::delivery);
        match (find(api::DeliveryState::Pending), find(api::DeliveryState::Failed)) {
            // They may be those of its children.
            _ if is_delivering => {}
            (Some(pending), _) if !link.is_guest() => line.show(format!("delivery {pending}")),
            (_, Some(failed)) => bail!("job {id}: delivery {failed}"),
            _ => return Ok(job),
        }
        tokio::time::sleep((began.elapsed() / 4).min(LONGEST_PAUSE)).await;
    }
}
