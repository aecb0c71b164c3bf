//! The list of jobs.

use axum::response::{IntoResponse, Redirect, Response};
use lenswork_engine::project::Role;
use lenswork_jobs::{Filter, Job, JobId, State};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Answer, Visit,
    parts::{self, Section, empty, encode, job_badge, job_link, number, pager, shortened, span, time, with_query},
};

const PAGE: usize = 50;
const MOST_SUGGESTED: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    id: String,
    state: String,
    dsa: String,
    owner: String,
    parent: String,
    before: String,
}

impl Wanted {
    fn path(&self, state: &str, before: &str) -> String {
        let Self { dsa, owner, parent, .. } = self;
        with_query("/jobs", &[("state", state), ("dsa", dsa), ("owner", owner), ("parent", parent), ("before", before)])
    }
}

fn word(state: State) -> &'static str {
    state.name().split(' ').next().unwrap_or_default()
}

pub async fn list(visit: Visit) -> Answer<Response> {
    let wanted: Wanted = visit.query()?;
    if !wanted.id.is_empty() {
        return Ok(Redirect::to(&format!("/jobs/{}", encode(wanted.id.trim().trim_start_matches('#')))).into_response());
    }
    let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let filter = Filter {
        caller: visit.caller.clone(),
        dsa: given(&wanted.dsa),
        owner: given(&wanted.owner),
        state: State::ALL.into_iter().find(|state| word(*state) == wanted.state),
        parent: wanted.parent.parse().ok().map(JobId),
        before: JobId(wanted.before.parse().unwrap_or(u64::MAX)),
        limit: PAGE,
    };
    let (jobs, next) = visit.jobs.list(filter).await?;
    let content = html! {
        header.head { h1 { "Jobs" } a.button.primary href="/dsas" { "Start a job" } }
        (filters(&visit, &wanted))
        div #jobs data-live {
            section.card {
                @if !jobs.is_empty() { (table(&jobs)) }
                @else if visit.uri.query().is_some() { (empty("No job matches", "Take a filter away to see more.")) }
                @else { (empty("No jobs yet", "Start one from a DSA's page, from a client, or with `lenswork job start`.")) }
            }
            (pager(
                given(&wanted.before).map(|_| ("Newest", wanted.path(&wanted.state, ""))),
                next.map(|id| ("Older", wanted.path(&wanted.state, &id.to_string()))),
            ))
        }
    };
    Ok(visit.page(Section::Jobs, "Jobs", content).into_response())
}

fn filters(visit: &Visit, wanted: &Wanted) -> Markup {
    let project = visit.jobs.catalog.project();
    html! {
        .filters {
            nav.tabs aria-label="State" {
                @for state in [""].into_iter().chain(State::ALL.map(word)) {
                    a href=(wanted.path(state, "")) aria-current=[(state == wanted.state).then_some("true")] {
                        @if state.is_empty() { "all" } @else { (state) }
                    }
                }
            }
            form action="/jobs" role="search" {
                input type="hidden" name="state" value=(wanted.state);
                input type="search" name="dsa" value=(wanted.dsa) list="dsas" placeholder="DSA" aria-label="DSA";
                datalist #dsas {
                    @for name in project.dsas.keys().filter(|name| visit.caller.may_use(name)).take(MOST_SUGGESTED) { option value=(name) {} }
                }
                @if visit.caller.role == Role::Admin && !visit.caller.name.is_empty() {
                    input.short type="search" name="owner" value=(wanted.owner) placeholder="Owner" aria-label="Owner";
                }
                input.short name="id" inputmode="numeric" placeholder="Job id" aria-label="Job id";
                button { "Find" }
            }
        }
    }
}

pub fn table(jobs: &[Job]) -> Markup {
    let rows = html! {
        @for job in jobs {
            tr {
                td { (job_link(job.id)) }
                td.wide {
                    a.plain href=(parts::job_path(job.id)) { (job.dsa) }
                    " " span.muted { (shortened(job.error.as_ref().filter(|_| job.state == State::Failed).map_or(&job.description, |it| &it.message), 80)) }
                }
                td { (job_badge(job)) }
                td.number { @if let Some(first) = job.steps.iter().find(|step| step.rows[0] > 0) { (number(first.rows[0])) } }
                td.number { (span(job.started, job.ended).unwrap_or_default()) }
                td { (time(job.created)) @if !job.owner.is_empty() { span.muted { " by " (job.owner) } } }
            }
        }
    };
    parts::table(&["Job", "DSA", "State", "#Rows", "#Time", "Accepted"], rows)
}
