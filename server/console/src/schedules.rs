//! Schedules with their next times.

use axum::{Form, response::Redirect};
use chrono::{DateTime, Utc};
use lenswork_jobs::ScheduleState;
use maud::html;
use serde::Deserialize;

use crate::{
    Answer, Visit,
    parts::{Search, Section, Tone, badge, dsa_link, empty, job_badge, job_link, with_query},
};

const LATER_TIMES: usize = 2;

pub async fn list(visit: Visit) -> Answer {
    let (all, search) = (visit.jobs.schedules(&visit.caller).await?, visit.query::<Search>()?);
    let row = |state: &ScheduleState| {
        let (name, timetable, is_paused) = (state.plan.name(), state.timetable(), state.is_paused());
        let local = |time: DateTime<Utc>| time.with_timezone(&timetable.zone).format("%a %-d %b %T").to_string();
        html! {
            tr {
                td { (dsa_link(name)) }
                td { code { (timetable.cron()) } " " span.muted { (timetable.zone) } }
                td.wide {
                    @match state.next {
                        _ if is_paused => (badge(Tone::Attention, "paused")),
                        None => (badge(Tone::Plain, "no more")),
                        Some(next) => { (local(next)) @for later in timetable.after(next).take(LATER_TIMES) { span.muted { " · " (local(later)) } } }
                    }
                }
                td { @if let Some(job) = state.last_job().and_then(|id| visit.jobs.job(id).ok()) { (job_link(job.id)) " " (job_badge(&job)) } }
                td {
                    form method="post" action="/schedules" {
                        input type="hidden" name="dsa" value=(name);
                        @let verb = if is_paused { "Resume" } else { "Pause" };
                        button.small name="paused" value=(!is_paused) aria-label={(verb) " " (name)} { (verb) }
                    }
                }
            }
        }
    };
    let none = empty("No schedules", "A DSA runs by the clock once it has `schedule: {cron: \"0 2 * * *\"}`.");
    let content = html! {
        header.head { h1 { "Schedules" } (search.form("/schedules", "a schedule")) }
        (search.list("/schedules", all, |it| it.plan.name(), (&["DSA", "Pattern", "Next times, in its zone", "Last job", "Change"], row), none))
    };
    Ok(visit.page(Section::Schedules, "Schedules", content))
}

#[derive(Deserialize)]
pub struct Change {
    dsa: String,
    paused: bool,
}

pub async fn set_paused(visit: Visit, Form(Change { dsa, paused }): Form<Change>) -> Answer<Redirect> {
    let is_long = visit.jobs.schedules(&visit.caller).await?.len() > Search::PAGE;
    visit.jobs.set_paused(visit.caller, dsa.clone(), paused).await?;
    Ok(Redirect::to(&with_query("/schedules", &[("q", if is_long { &dsa } else { "" })])))
}
