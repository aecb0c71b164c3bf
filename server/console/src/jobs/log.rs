//! A job's log, and the statements in it.

use axum::extract::Path;
use lenswork_engine::Level;
use lenswork_jobs::{Job, LogEntry};
use maud::{Markup, html};

use crate::{
    Answer, Visit,
    parts::{Section, card, job_link, job_path, prose, table},
};

const ENTRIES_SHOWN: usize = 100;
const STATEMENTS_SHOWN: usize = 30;

pub async fn whole_log(visit: Visit, Path(id): Path<String>) -> Answer {
    let (job, log) = visit.jobs.log(visit.job_id(&id)?)?;
    let content =
        html! { header.head { h1 { "Log of job " (job_link(job.id)) } } section.card { (entries(&job, &log, true)) } };
    Ok(visit.page(Section::Jobs, &format!("Log of job {}", job.id), content))
}

fn whole_link(job: &Job, is_cut: bool) -> Markup {
    html! { @if is_cut { a href={(job_path(job.id)) "/log"} { "The whole log" } } }
}

pub fn latest(job: &Job, log: &[LogEntry]) -> Markup {
    let shown = &log[log.len().saturating_sub(ENTRIES_SHOWN)..];
    card("Log", whole_link(job, shown.len() < log.len()), entries(job, shown, false))
}

pub fn statements(job: &Job, log: &[LogEntry]) -> Markup {
    let all: Vec<_> = log.iter().filter_map(|entry| Some((entry.step?, entry.statement()?))).collect();
    let items = html! {
        ul.items {
            @for (step, (what, text)) in all.iter().take(STATEMENTS_SHOWN) {
                li { strong { (job.steps[*step].name) } " " span.muted { (prose(what)) } pre { (text) } }
            }
        }
    };
    html! { @if !all.is_empty() { (card("Statements", whole_link(job, all.len() > STATEMENTS_SHOWN), items)) } }
}

fn entries(job: &Job, log: &[LogEntry], shows_statements: bool) -> Markup {
    let rows = html! {
        @for entry in log {
            tr.attention[entry.level == Level::Warning].bad[entry.level == Level::Error] {
                td.muted { (entry.time.format("%F %T%.3f")) }
                td { @if let Some(step) = entry.step { (job.steps[step].name) } }
                td.message {
                    @match entry.level { Level::Info => {}, Level::Warning => strong { "Warning: " }, Level::Error => strong { "Error: " } }
                    @match entry.statement() {
                        Some((what, text)) => { (prose(what)) @if shows_statements { pre { (text) } } }
                        None => (prose(&entry.message)),
                    }
                }
            }
        }
    };
    table(&["Time (UTC)", "Step", "Message"], rows)
}
