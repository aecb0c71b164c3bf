//! `lenswork job`: a client of a running server.

mod connection;
pub mod display;
mod results;
mod start;

use std::io::{Write, stdout};

use anyhow::anyhow;
use clap::{Args, Subcommand};
use connection::{Client, Connection};
use lenswork_api as api;
use tonic::Status;
use tonic_types::StatusExt;

#[derive(Args)]
pub struct JobCommand {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start a job, and print its id
    Start(Box<start::Start>),
    /// List jobs, newest first
    List {
        /// Only jobs of this DSA
        #[arg(long)]
        dsa: Option<String>,
        /// Only jobs in this state
        #[arg(long, ignore_case = true, value_parser = ["queued", "running", "completed", "failed", "cancelled"])]
        state: Option<String>,
        /// The most jobs to list
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Show a job and its steps
    Show { id: i64 },
    /// Write a job's results, once it has them
    Results(results::Results),
    /// Print a job's log
    Log { id: i64 },
    /// Cancel a job
    Cancel { id: i64 },
}

impl JobCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let runtime = crate::runtime()?;
        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = self.call() => outcome,
                () = crate::stop_signal()? => Err(anyhow!("interrupted; a job that was started goes on")),
            }
        });
        runtime.shutdown_background();
        outcome.map_err(|error| error.downcast_ref().map(explain).unwrap_or(error))
    }

    async fn call(self) -> anyhow::Result<()> {
        let mut client = self.connection.open().await?;
        let text = match self.action {
            Action::Start(start) => return start.execute(&mut client).await,
            Action::Results(results) => return results.execute(&mut client).await,
            Action::List { dsa, state, limit } => display::jobs(&list(&mut client, dsa, state, limit).await?),
            Action::Show { id } => display::job(&get(&mut client, id).await?),
            Action::Log { id } => {
                display::log(&client.get_job_log(api::GetJobLogRequest { job_id: id }).await?.into_inner().entries)
            }
            Action::Cancel { id } => client
                .cancel_job(api::CancelJobRequest { job_id: id })
                .await
                .map(|_| format!("job {id} is cancelled"))?,
        };
        Ok(writeln!(stdout(), "{text}")?)
    }
}

fn explain(status: &Status) -> anyhow::Error {
    match status.get_details_error_info() {
        Some(info) => anyhow!("{} ({})", status.message(), info.reason),
        None => anyhow!("the call failed: {}", status.message()),
    }
}

async fn get(client: &mut Client, id: i64) -> Result<api::Job, Status> {
    Ok(client.get_job(api::GetJobRequest { job_id: id, wait: None }).await?.into_inner().job.unwrap_or_default())
}

async fn list(
    client: &mut Client,
    dsa: Option<String>,
    state: Option<String>,
    limit: usize,
) -> Result<Vec<api::Job>, Status> {
    let state = state.and_then(|state| api::JobState::from_str_name(&format!("JOB_STATE_{}", state.to_uppercase())));
    let mut request = api::ListJobsRequest {
        dsa: dsa.unwrap_or_default(),
        state: state.unwrap_or_default().into(),
        ..Default::default()
    };
    let mut jobs = Vec::new();
    while jobs.len() < limit {
        request.page_size = (limit - jobs.len()).min(1000) as i32;
        let page = client.list_jobs(request.clone()).await?.into_inner();
        jobs.extend(page.jobs);
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    Ok(jobs)
}
