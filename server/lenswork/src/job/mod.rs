//! `lenswork job`.

pub mod display;
pub mod results;
pub mod start;

use std::io::{Write, stdout};

use anyhow::anyhow;
use clap::{Args, Subcommand};
use lenswork_api as api;
use tonic::Status;

use crate::connection::{self, Client, Connection, Link};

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
        #[arg(long, ignore_case = true, value_parser = ["queued", "running", "waiting", "completed", "failed", "cancelled"])]
        state: Option<String>,
        /// Only the children of this job
        #[arg(long, value_name = "ID")]
        parent: Option<i64>,
        /// The most jobs to list
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Show a job, its steps and its latest children
    Show { id: i64 },
    /// Write a job's results, once it has them
    Results(results::Results),
    /// Print a job's log
    Log { id: i64 },
    /// Cancel a job, or the deliveries of one that has completed
    Cancel { id: i64 },
    /// Let a job that failed or was cancelled go on from the step that it was at, or try its failed deliveries again
    Retry {
        id: i64,
        /// Wait for the job to end, and fail unless it completes
        #[arg(long)]
        wait: bool,
    },
    /// Delete a job that has ended, with its results, its log and its children
    Delete { id: i64 },
}

impl JobCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        // A job that is only started needs a server that outlasts this command.
        let open = self.connection.open(!matches!(self.action, Action::Start(_)));
        connection::with_link(open, async |link| {
            tokio::select! {
                outcome = self.action.call(link) => outcome,
                () = crate::stop_signal()? => Err(anyhow!("interrupted; a job on a server goes on")),
            }
        })
    }
}

impl Action {
    async fn call(self, link: &Link) -> anyhow::Result<()> {
        let mut client = link.jobs();
        let text = match self {
            Self::Start(start) => return start.execute(link).await,
            Self::Results(results) => return results.execute(&mut client).await,
            Self::List { dsa, state, parent, limit } => {
                let state =
                    state.map(|it| format!("JOB_STATE_{}", it.to_uppercase().replace("WAITING", "WAITING_FOR_REVIEW")));
                let state = state.and_then(|name| api::JobState::from_str_name(&name));
                let (dsa, state, parent_id) =
                    (dsa.unwrap_or_default(), state.unwrap_or_default().into(), parent.unwrap_or(0));
                display::jobs(
                    &list(&mut client, api::ListJobsRequest { dsa, state, parent_id, ..Default::default() }, limit)
                        .await?,
                )
            }
            Self::Show { id } => {
                let job = display::job(&get(&mut client, id).await?);
                match &list(&mut client, api::ListJobsRequest { parent_id: id, ..Default::default() }, 20).await?[..] {
                    [] => job,
                    children => format!("{job}\n\n{}", display::jobs(children)),
                }
            }
            Self::Log { id } => {
                display::log(&client.get_job_log(api::GetJobLogRequest { job_id: id }).await?.into_inner().entries)
            }
            Self::Cancel { id } => {
                match client.cancel_job(api::CancelJobRequest { job_id: id }).await?.into_inner().job {
                    Some(job) if job.state() != api::JobState::Cancelled => {
                        format!("the deliveries of job {id} are cancelled")
                    }
                    _ => format!("job {id} is cancelled"),
                }
            }
            Self::Delete { id } => {
                client.delete_job(api::DeleteJobRequest { job_id: id }).await?;
                format!("job {id} is deleted")
            }
            Self::Retry { id, wait } => {
                client.retry_job(api::RetryJobRequest { job_id: id }).await?;
                if !wait && !link.is_guest() {
                    return Ok(writeln!(stdout(), "job {id} is queued")?);
                }
                match start::follow(link, id).await?.state() {
                    api::JobState::WaitingForReview => format!("job {id} waits for review"),
                    _ => format!("job {id} has completed"),
                }
            }
        };
        Ok(writeln!(stdout(), "{text}")?)
    }
}

pub async fn get(client: &mut Client, id: i64) -> Result<api::Job, Status> {
    Ok(client.get_job(api::GetJobRequest { job_id: id, wait: None }).await?.into_inner().job.unwrap_or_default())
}

async fn list(client: &mut Client, mut request: api::ListJobsRequest, limit: usize) -> Result<Vec<api::Job>, Status> {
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
