//! The list of reviews, and the page around a review's grid. A script fills the grid through `ReviewService`.

use axum::extract::Path;
use lenswork_engine::OnDeadline;
use lenswork_jobs::{Error, Job, JobId, JobReview, Review, ReviewState};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Answer, Visit, assets,
    parts::{Section, Tone, badge, empty, encode, job_link, number, pager, rows, table, time, with_query},
};

const PAGE: usize = 50;
const KEYS: [(&str, &str); 8] = [
    ("↑ ↓ ← →", "move"),
    ("Shift", "select"),
    ("A", "approve"),
    ("R", "reject"),
    ("Enter", "edit"),
    ("Tab", "edit the next field"),
    ("U", "undo"),
    ("N", "next undecided"),
];

pub fn path(id: JobId, step: usize) -> String {
    format!("/reviews/{id}/{step}")
}

fn state(job: &Job, review: &Review) -> Markup {
    match job.review_state(review) {
        ReviewState::Open => badge(Tone::Attention, "open"),
        ReviewState::Closed => badge(Tone::Good, "closed"),
        ReviewState::Abandoned => badge(Tone::Plain, "abandoned"),
    }
}

pub fn progress(job: &Job, review: &Review) -> Markup {
    html! {
        progress max=(review.terms.rows) value=(review.approved + review.rejected) aria-label="Rows decided" {}
        p {
            (state(job, review)) " " (number(review.approved)) " approved, " (number(review.rejected)) " rejected, "
            (number(review.undecided())) " undecided"
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    all: bool,
    before: Option<u64>,
}

pub async fn list(visit: Visit) -> Answer {
    let Wanted { all, before } = visit.query()?;
    let (found, next) = visit.jobs.reviews(visit.caller.clone(), !all, JobId(before.unwrap_or(u64::MAX)), PAGE).await?;
    let link = |before: &str| with_query("/reviews", &[("all", if all { "true" } else { "" }), ("before", before)]);
    let row = |review: &JobReview| {
        html! {
            tr {
                td { a.id href=(path(review.job.id, review.step)) { "#" (review.job.id) } }
                td.wide { a.plain href=(path(review.job.id, review.step)) { (review.job.dsa) } " " span.muted { (review.name()) } }
                td { (state(&review.job, review)) }
                td.number { (number(review.undecided())) }
                td.number { (number(review.terms.rows)) }
                td { (time(review.opened)) }
                td { @if let Some(deadline) = review.deadline.filter(|_| review.closed.is_none()) { (time(deadline)) } }
            }
        }
    };
    let content = html! {
        header.head {
            h1 { "Reviews" }
            nav.tabs aria-label="State" {
                a href="/reviews" aria-current=[(!all).then_some("true")] { "open" }
                a href="/reviews?all=true" aria-current=[all.then_some("true")] { "all" }
            }
        }
        div #reviews data-live {
            section.card {
                @if found.is_empty() { (empty("Nothing to review", "Rows show here when a job's `review` step holds them for you.")) }
                @else { (table(&["Job", "Review", "State", "#Undecided", "#Rows", "Opened", "Deadline"], html! { @for it in &found { (row(it)) } })) }
            }
            (pager(before.map(|_| ("Newest", link(""))), next.map(|id| ("Older", link(&id.to_string())))))
        }
    };
    Ok(visit.page(Section::Reviews, "Reviews", content))
}

pub async fn page(visit: Visit, Path((id, step)): Path<(String, String)>) -> Answer {
    let (id, step) =
        id.parse().ok().zip(step.parse().ok()).ok_or_else(|| Error::invalid("this is no review's address"))?;
    let review = visit.jobs.review_at(&visit.caller, id, step)?;
    let (job, title) = (&review.job, format!("Review of job {id}"));
    let content = html! {
        header.head {
            h1 { (review.name()) span.muted { (job.dsa) } @if visit.caller.may_see(job) { (job_link(job.id)) } @else { span.muted { "#" (id) } } }
            .actions {
                a.button download href={"/v1/reviews/" (id) "/examples/" (encode(review.name())) ".tsv"} { "Export examples" }
                button data-rest="VERDICT_REJECTED" { "Reject the rest" }
                button.primary data-rest="VERDICT_APPROVED" { "Approve the rest" }
            }
        }
        @if !review.terms.instructions.is_empty() { p.lead { (review.terms.instructions) } }
        @if let Some(deadline) = review.deadline.filter(|_| review.state() == ReviewState::Open) {
            p.muted {
                "Deadline: " (time(deadline)) ". Then "
                (match review.terms.on_deadline {
                    OnDeadline::Fail => "the job fails.",
                    OnDeadline::Approve => "the undecided rows are approved.",
                    OnDeadline::Reject => "the undecided rows are rejected.",
                })
            }
        }
        section.card.review #review data-job=(id) data-step=(review.name()) data-compared=(format!("{:?}", review.terms.compared)) {
            header {
                .actions {
                    button data-verdict="VERDICT_APPROVED" { "Approve" }
                    button data-verdict="VERDICT_REJECTED" { "Reject" }
                    button data-verdict="VERDICT_UNDECIDED" { "Undo" }
                    input #note placeholder="Note for the next decision" aria-label="Note for the next decision" maxlength="500";
                    @if visit.caller.name.is_empty() { input.short #reviewer placeholder="Your name" aria-label="Your name" maxlength="50"; }
                }
                span.muted #counts { (rows(review.terms.rows)) }
            }
            progress #decided max=(review.terms.rows) value=(review.approved + review.rejected) aria-label="Rows decided" {}
            p.notice #said role="alert" hidden {}
            #grid role="grid" tabindex="0" aria-label="Rows to review" aria-multiselectable="true" aria-rowcount=(review.terms.rows + 1) {
                #extent { table role="presentation" { thead {} tbody {} } }
            }
            @if !review.terms.compared.is_empty() { dl #pair {} }
            p #detail aria-live="polite" {}
        }
        p.keys.muted { @for (key, effect) in KEYS { span { kbd { (key) } " " (effect) } } }
        script type="module" src=(assets::path("review.js")) {}
    };
    Ok(visit.page(Section::Reviews, &title, content))
}
