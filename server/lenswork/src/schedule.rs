//! `lenswork schedule`.

use std::{
    io::{Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use chrono::{SecondsFormat, Utc};
use clap::{Args, Subcommand};
use lenswork_api as api;
use lenswork_engine::dsa::moment;

use crate::{
    check::root_above,
    connection::{self, Link, ProjectConnection},
    job::{display, start},
};

#[derive(Args)]
pub struct ScheduleCommand {
    #[command(flatten)]
    connection: ProjectConnection,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the schedules, each with its next plan time
    List,
    /// Print a schedule's coming plan times. It needs no server
    Next {
        /// The DSA's name or file
        dsa: String,
        /// A date or a time in the schedule's zone, or an RFC 3339 time [default: now]
        #[arg(long, visible_alias = "from", value_name = "TIME")]
        after: Option<String>,
        #[arg(long, short = 'n', default_value_t = 5)]
        count: usize,
    },
    /// Start no more of a schedule's jobs
    Pause { dsa: String },
    /// Go on with a schedule, and with the plan times that its `missed` says
    Resume { dsa: String },
    /// Queue a job for each plan time in a range, and print their ids
    Backfill {
        dsa: String,
        /// A date or a time in the schedule's zone, or an RFC 3339 time
        #[arg(long, value_name = "TIME")]
        from: String,
        /// The same. It belongs to the range
        #[arg(long, visible_alias = "until", value_name = "TIME")]
        to: String,
        /// Wait for the jobs to end, and fail unless all complete. Without a server it always does
        #[arg(long)]
        wait: bool,
    },
    /// Publish an event, and print the ids of its jobs
    Publish {
        event: String,
        /// What Job.eventData gives
        #[arg(default_value = "", allow_hyphen_values = true)]
        message: String,
        /// Makes the command safe to repeat
        #[arg(long, value_name = "ID", default_value = "")]
        request_id: String,
        /// As for a backfill
        #[arg(long)]
        wait: bool,
    },
}

impl ScheduleCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let Self { connection, action } = self;
        if let Action::Next { dsa, after, count } = action {
            return print_next(&connection.project, &dsa, after.as_deref(), count);
        }
        connection::with_link(connection.open(), async |link| action.call(link).await)
    }
}

fn print_next(project: &Path, dsa: &str, after: Option<&str>, count: usize) -> anyhow::Result<()> {
    let named = |end| root_above(project).map(|root| root.join(format!("dsas/{dsa}.{end}")));
    let file = [dsa.into()].into_iter().chain(named("yml")).find(|it: &PathBuf| it.is_file());
    let plan = crate::local::load(&file.map_or_else(|| named("yaml"), Ok)?)?;
    let timetable =
        plan.starts.schedule.as_ref().with_context(|| format!("the DSA `{}` has no schedule", plan.name()))?;
    let after = after.map_or(Ok(Utc::now()), |text| moment(text, timetable.zone, false)).map_err(|it| anyhow!(it))?;
    for time in timetable.after(after).take(count) {
        writeln!(stdout(), "{}", time.with_timezone(&timetable.zone).to_rfc3339_opts(SecondsFormat::Secs, true))?;
    }
    Ok(())
}

impl Action {
    async fn call(self, link: &Link) -> anyhow::Result<()> {
        let mut client = link.schedules();
        let schedules = match self {
            Self::Pause { dsa } => {
                Vec::from_iter(client.pause_schedule(api::PauseScheduleRequest { dsa }).await?.into_inner().schedule)
            }
            Self::Resume { dsa } => {
                Vec::from_iter(client.resume_schedule(api::ResumeScheduleRequest { dsa }).await?.into_inner().schedule)
            }
            Self::Backfill { dsa, from: start, to: end, wait } => {
                return follow(
                    link,
                    client.backfill(api::BackfillRequest { dsa, start, end }).await?.into_inner().job_ids,
                    wait,
                )
                .await;
            }
            Self::Publish { event: name, message: data, request_id, wait } => {
                let published = client.publish_event(api::PublishEventRequest { name, data, request_id }).await?;
                return follow(link, published.into_inner().job_ids, wait).await;
            }
            Self::List | Self::Next { .. } => all(link).await?,
        };
        let header = ["DSA", "CRON", "ZONE", "NEXT", "LAST JOB"].map(String::from);
        let rows = schedules.into_iter().map(|it| {
            let next = if it.paused { "paused".to_owned() } else { display::time(it.next_time) };
            [
                it.dsa,
                it.cron,
                it.timezone,
                next,
                if it.last_job_id > 0 { it.last_job_id.to_string() } else { String::new() },
            ]
        });
        Ok(writeln!(stdout(), "{}", display::table([header].into_iter().chain(rows)))?)
    }
}

async fn all(link: &Link) -> anyhow::Result<Vec<api::Schedule>> {
    let (mut schedules, mut next) = (Vec::new(), Some(String::new()));
    while let Some(page_token) = next {
        let page =
            link.schedules().list_schedules(api::ListSchedulesRequest { page_size: 0, page_token }).await?.into_inner();
        schedules.extend(page.schedules);
        next = Some(page.next_page_token).filter(|token| !token.is_empty());
    }
    Ok(schedules)
}

/// Without a server, the jobs would end with this command.
async fn follow(link: &Link, ids: Vec<i64>, waits: bool) -> anyhow::Result<()> {
    ids.iter().try_for_each(|id| writeln!(stdout(), "{id}"))?;
    let mut outcome = Ok(());
    for id in ids.into_iter().filter(|_| waits || link.is_guest()) {
        outcome = outcome.and(start::follow(link, id).await.map(drop));
    }
    outcome
}
