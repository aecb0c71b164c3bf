//! A job's page.

use axum::extract::Path;
use lenswork_engine::StepState;
use lenswork_jobs::{DeliveryState, Filter, Job, JobId, Review, State};
use maud::{Markup, html};

use super::{log, results};
use crate::{
    Answer, Visit,
    parts::{
        self, Section, Tone, badge, card, dsa_link, facts, graph, job_badge, job_link, job_path, prose, span, time,
    },
    reviews,
};

const CHILDREN_SHOWN: usize = 20;

pub async fn page(visit: Visit, Path(id): Path<String>) -> Answer {
    let (job, entries) = visit.jobs.log(visit.job_id(&id)?)?;
    let (edges, results, children) =
        (visit.edges_of(&job).await, results::all(&visit, &job).await?, children(&visit, &job).await?);
    let (title, is_live) = (format!("Job {}", job.id), !job.state.has_ended() || job.has_due_deliveries());
    let content = html! {
        header.head #head data-live[is_live] {
            h1 { (title) span.muted { (dsa_link(&job.dsa)) } (job_badge(&job)) }
            (actions(&job))
        }
        div #progress data-live[is_live] {
            @if let Some(error) = job.error.as_ref().filter(|_| job.state == State::Failed) {
                p.notice.bad role="alert" { (prose(&error.message)) }
            }
            @if matches!(job.state, State::Queued | State::Running) {
                @let done = job.steps.iter().filter(|step| matches!(step.state, StepState::Completed | StepState::Skipped)).count();
                progress max=(job.steps.len()) value=[(done > 0).then_some(done)] aria-label="Steps done" {}
            }
        }
        .columns {
            div #steps data-live[is_live] { (card("Steps", html! {}, graph::draw(&job.steps, &edges, true))) }
            div #about data-live[is_live] {
                @for review in &job.reviews { (review_card(&visit, &job, review)) }
                (results::summary(&job))
                (deliveries(&job))
                (card("Details", html! {}, details(&job)))
            }
        }
        div #results data-live[is_live] { (results) (results::readings(&job)) }
        div #children data-live[is_live] { (children) }
        div #log data-live[is_live] { (log::statements(&job, &entries)) (log::latest(&job, &entries)) }
    };
    Ok(visit.page(Section::Jobs, &title, content))
}

fn actions(job: &Job) -> Markup {
    let cancel = match job.state.has_ended() {
        false => Some("Cancel"),
        true => job.has_due_deliveries().then_some("Stop delivering"),
    };
    let retry = match job.state {
        State::Failed | State::Cancelled => Some("Retry"),
        _ => job.has_failed_deliveries().then_some("Deliver again"),
    };
    html! {
        .actions {
            @if let Some(label) = cancel {
                form method="post" action={(job_path(job.id)) "/cancel"} data-confirm={(label) " job " (job.id) "?"} { button { (label) } }
            } @else {
                form method="post" action={(job_path(job.id)) "/delete"} data-confirm={"Delete job " (job.id) " and its results for good?"} { button { "Delete" } }
            }
            @if let Some(label) = retry { form method="post" action={(job_path(job.id)) "/retry"} { button.primary { (label) } } }
        }
    }
}

fn details(job: &Job) -> Markup {
    let text = |text: &str| (!text.is_empty()).then(|| html! { (parts::shortened(text, 2000)) });
    let params = job
        .options
        .params
        .iter()
        .map(|(name, value)| (name.as_str(), Some(html! { code { (parts::shortened(value, 200)) } })));
    let own = [
        ("Description", text(&job.description)),
        ("Parent", job.parent.map(|parent| job_link(parent.id))),
        ("Owner", text(&job.owner)),
        ("Priority", text(&format!("{:?}", job.priority))),
        ("Plan time", job.options.plan_time.map(time)),
        ("Accepted", Some(time(job.created))),
        ("Ended", job.ended.map(time)),
        ("Time", span(job.started, job.ended).and_then(|it| text(&it))),
        ("Kept until", job.expires().map(time)),
        ("Locale", text(&job.options.locale)),
        ("Query values", text(&job.options.query_params.join(", "))),
    ];
    facts(own.into_iter().chain(params))
}

fn review_card(visit: &Visit, job: &Job, review: &Review) -> Markup {
    let open = html! {
        @if visit.caller.may_review(job, review) {
            a.button.primary[review.closed.is_none()] href=(reviews::path(job.id, review.step)) { "Open the review" }
        }
    };
    card(
        &format!("Review: {}", job.steps[review.step].name),
        open,
        html! { .padded { (reviews::progress(job, review)) } },
    )
}

fn deliveries(job: &Job) -> Markup {
    let items = html! {
        ul.items {
            @for delivery in &job.deliveries {
                li {
                    (match job.state_of(delivery) {
                        DeliveryState::Pending => badge(Tone::Busy, "pending"),
                        DeliveryState::Delivered => badge(Tone::Good, "delivered"),
                        DeliveryState::Failed => badge(Tone::Bad, "failed"),
                        DeliveryState::Skipped => badge(Tone::Plain, "not sent"),
                    })
                    " " (prose(&delivery.way()))
                    @if !delivery.files.is_empty() { p.muted { (delivery.files.join(", ")) } }
                    @if !delivery.error.is_empty() { p { "Try " (delivery.attempts) ": " (prose(&delivery.error)) } }
                    @if let Some(next) = delivery.next { p.muted { "Next try: " (time(next)) } }
                    @if delivery.may_be_repeated { p { "A try was cut off, so it may have arrived twice." } }
                }
            }
        }
    };
    html! { @if !job.deliveries.is_empty() { (card("Delivery", html! {}, items)) } }
}

async fn children(visit: &Visit, job: &Job) -> Answer {
    if !job.steps.iter().any(|step| step.kind == "run") {
        return Ok(html! {});
    }
    let (caller, (dsa, owner, state)) = (visit.caller.clone(), Default::default());
    let filter =
        Filter { caller, dsa, owner, state, parent: Some(job.id), before: JobId(u64::MAX), limit: CHILDREN_SHOWN };
    let (children, more) = visit.jobs.list(filter).await?;
    let all = html! { @if more.is_some() { a href={"/jobs?parent=" (job.id)} { "All children" } } };
    let none =
        || parts::empty("No child jobs", "A child without side effects has no job of its own, and shows in the log.");
    Ok(card("Children", all, if children.is_empty() { none() } else { super::table(&children) }))
}
