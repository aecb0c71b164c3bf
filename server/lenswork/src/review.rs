//! `lenswork review`.

use std::io::{Write, stdout};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use futures::TryStreamExt;
use lenswork_api::{self as api, Verdict};

use crate::{
    arguments::name_and_value,
    connection::{self, Link, ProjectConnection},
    destination::OutputArguments,
    job::{self, display, results, start},
};

/// More than one call could carry.
const MOST_ROWS: i64 = 1_000_000;

#[derive(Args)]
pub struct ReviewCommand {
    #[command(flatten)]
    connection: ProjectConnection,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the open reviews
    List {
        /// Also those that are over
        #[arg(long)]
        all: bool,
    },
    /// Print a review's rows, with what has been decided
    Show {
        #[command(flatten)]
        review: Named,
        /// Only the rows that are still undecided
        #[arg(long)]
        undecided: bool,
        /// The most rows to print
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// Approve rows
    Approve(Selection),
    /// Reject rows
    Reject(Selection),
    /// Take back the decisions about rows, with their edits
    Undo(Selection),
    /// Change fields of a row, and approve it
    Edit {
        #[command(flatten)]
        review: Named,
        /// The row's number
        row: i64,
        #[arg(value_name = "FIELD=VALUE", value_parser = name_and_value, required_unless_present = "null")]
        values: Vec<(String, String)>,
        /// A field that becomes NULL
        #[arg(long, value_name = "FIELD")]
        null: Vec<String>,
        #[command(flatten)]
        signature: Signature,
    },
    /// Print who has decided what, oldest first
    History(Named),
    /// Write the approved rows as labelled examples
    Export {
        /// The job's id
        id: i64,
        #[command(flatten)]
        output: OutputArguments,
    },
}

#[derive(Args)]
struct Named {
    /// The job's id
    id: i64,
    /// The review's step, if the job has several
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    step: String,
}

#[derive(Args)]
struct Selection {
    #[command(flatten)]
    review: Named,
    /// Row numbers and ranges, such as 3 7-9
    #[arg(value_parser = row_range, value_delimiter = ',', required_unless_present = "all")]
    rows: Vec<(i64, i64)>,
    /// All rows that are still undecided
    #[arg(long, conflicts_with = "rows")]
    all: bool,
    #[command(flatten)]
    signature: Signature,
}

#[derive(Args)]
struct Signature {
    /// Why
    #[arg(long, default_value = "", hide_default_value = true)]
    note: String,
    /// To change a decision that was made: its revision, as `show` prints it
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    revision: i64,
    /// Who decides, where there is no token to say so
    #[arg(long = "as", value_name = "NAME", env = "USER", default_value = "", hide_default_value = true)]
    reviewer: String,
}

fn row_range(text: &str) -> Result<(i64, i64), &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first
        .parse::<u32>()
        .ok()
        .zip(last.parse::<u32>().ok())
        .map(|(first, last)| (i64::from(first), i64::from(last)));
    let range = range.filter(|&(first, last)| (first..first + MOST_ROWS).contains(&last));
    range.ok_or("write a row's number, or a range such as 7-9")
}

impl ReviewCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        connection::with_link(self.connection.open(), async |link| self.action.call(link).await)
    }
}

impl Action {
    async fn call(self, link: &Link) -> anyhow::Result<()> {
        let text = match self {
            Self::List { all } => list(link, all).await?,
            Self::Show { review, undecided, limit } => show(link, review, undecided, limit).await?,
            Self::Approve(selection) => selection.decide(link, Verdict::Approved).await?,
            Self::Reject(selection) => selection.decide(link, Verdict::Rejected).await?,
            Self::Undo(selection) => selection.decide(link, Verdict::Undecided).await?,
            Self::Edit { review, row, values, null, signature } => {
                let edits = values
                    .into_iter()
                    .map(|(field, value)| (field, Some(value)))
                    .chain(null.into_iter().map(|it| (it, None)));
                let edits = edits.map(|(field, value)| api::Edit { field, value }).collect();
                let decision =
                    api::RowDecision { row, verdict: Verdict::Approved.into(), edits, revision: signature.revision };
                decide(link, review, vec![decision], Verdict::Unspecified, signature).await?
            }
            Self::History(review) => history(link, review).await?,
            Self::Export { id, output } => {
                let (step, encoding) = (output.step.clone().unwrap_or_default(), api::Encoding::Arrow.into());
                let replies =
                    link.reviews().export_examples(api::ExportExamplesRequest { job_id: id, step, encoding }).await?;
                return results::write(
                    replies.into_inner().map_ok(|reply| reply.chunk),
                    output.destination("examples")?,
                )
                .await;
            }
        };
        Ok(writeln!(stdout(), "{text}")?)
    }
}

impl Selection {
    async fn decide(self, link: &Link, verdict: Verdict) -> anyhow::Result<String> {
        ensure!(!(self.all && verdict == Verdict::Undecided), "name the rows whose decisions are to be taken back");
        let (rows, revision) = (self.rows.iter().flat_map(|(first, last)| *first..=*last), self.signature.revision);
        let decisions = rows.map(|row| api::RowDecision { row, verdict: verdict.into(), edits: Vec::new(), revision });
        decide(
            link,
            self.review,
            decisions.collect(),
            if self.all { verdict } else { Verdict::Unspecified },
            self.signature,
        )
        .await
    }
}

async fn decide(
    link: &Link,
    review: Named,
    decisions: Vec<api::RowDecision>,
    rest: Verdict,
    by: Signature,
) -> anyhow::Result<String> {
    let (Named { id: job_id, step }, Signature { note, reviewer, .. }) = (review, by);
    let request = api::DecideRowsRequest { job_id, step, decisions, rest: rest.into(), note, reviewer };
    let review = link.reviews().decide_rows(request).await?.into_inner().review.context("the server sent no review")?;
    if review.state() == api::ReviewState::Closed && link.is_guest() {
        // No server is there to run the rest of the job, or of the job at its top.
        let mut job = job::get(&mut link.jobs(), job_id).await?;
        while job.parent_id > 0 {
            job = job::get(&mut link.jobs(), job.parent_id).await?;
        }
        start::follow(link, job.id).await?;
    }
    Ok(summary(&review))
}

fn undecided(review: &api::Review) -> i64 {
    review.row_count - review.approved_count - review.rejected_count
}

fn summary(review: &api::Review) -> String {
    let (api::Review { step, job_id, approved_count, rejected_count, .. }, state) =
        (review, display::word(review.state().as_str_name()));
    format!(
        "`{step}` of job {job_id} is {state}: {approved_count} approved, {rejected_count} rejected, {} undecided",
        undecided(review)
    )
}

async fn list(link: &Link, all: bool) -> anyhow::Result<String> {
    let mut lines = vec![["JOB", "DSA", "STEP", "STATE", "ROWS", "UNDECIDED", "DEADLINE"].map(String::from)];
    let mut request = api::ListReviewsRequest { all, ..Default::default() };
    loop {
        let page = link.reviews().list_reviews(request.clone()).await?.into_inner();
        lines.extend(page.reviews.into_iter().map(|review| {
            let [id, rows, undecided] = [review.job_id, review.row_count, undecided(&review)].map(|it| it.to_string());
            let state = display::word(review.state().as_str_name());
            [id, review.dsa, review.step, state, rows, undecided, display::time(review.deadline)]
        }));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return Ok(display::table(lines));
        }
    }
}

/// The revision, the verdict and who gave it.
fn cells(decision: &api::Decision) -> [String; 3] {
    let by = if decision.reviewer.is_empty() { "the deadline" } else { &decision.reviewer };
    [decision.revision.to_string(), display::word(decision.verdict().as_str_name()), by.to_owned()]
}

async fn show(link: &Link, Named { id, step }: Named, only_undecided: bool, limit: usize) -> anyhow::Result<String> {
    let verdict = if only_undecided { Verdict::Undecided } else { Verdict::Unspecified }.into();
    let (mut request, mut lines) =
        (api::ListReviewRowsRequest { job_id: id, step, verdict, ..Default::default() }, Vec::new());
    loop {
        request.page_size = (limit - lines.len()).min(1000) as i32;
        let page = link.reviews().list_review_rows(request.clone()).await?.into_inner();
        lines.extend(page.rows.into_iter().take(limit - lines.len()).map(|row| {
            let decision = row.decision.as_ref().map(cells).unwrap_or_default();
            Vec::from_iter(
                [row.row.to_string()].into_iter().chain(decision).chain(row.record.unwrap_or_default().fields),
            )
        }));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() || lines.len() >= limit {
            let names = ["ROW", "REVISION", "VERDICT", "BY"]
                .map(String::from)
                .into_iter()
                .chain(page.schema.into_iter().map(|it| it.name));
            let table = display::table([names.collect()].into_iter().chain(lines));
            return Ok(format!("{table}\n\n{}", summary(&page.review.unwrap_or_default())));
        }
    }
}

async fn history(link: &Link, Named { id, step }: Named) -> anyhow::Result<String> {
    let mut lines = vec![["REVISION", "VERDICT", "BY", "TIME", "ROWS", "EDITS", "NOTE"].map(String::from)];
    let mut request = api::ListDecisionsRequest { job_id: id, step, ..Default::default() };
    loop {
        let page = link.reviews().list_decisions(request.clone()).await?.into_inner();
        lines.extend(page.decisions.into_iter().map(|decision| {
            let rows = decision
                .rows
                .iter()
                .map(|it| if it.first == it.last { it.first.to_string() } else { format!("{}-{}", it.first, it.last) });
            let edits =
                decision.edits.iter().map(|edit| format!("{}={}", edit.field, edit.value.as_deref().unwrap_or("NULL")));
            let ([revision, verdict, by], rows, edits) =
                (cells(&decision), Vec::from_iter(rows).join(","), Vec::from_iter(edits).join(", "));
            [revision, verdict, by, display::time(decision.time), rows, edits, decision.note]
        }));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return Ok(display::table(lines));
        }
    }
}
