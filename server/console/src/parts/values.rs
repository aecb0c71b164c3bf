//! Numbers, times, states and messages, as people read them.

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_engine::StepState;
use lenswork_jobs::{Job, State};
use maud::{Markup, html};

pub fn number(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<&str> = digits.as_bytes().rchunks(3).rev().flat_map(str::from_utf8).collect();
    groups.join(",")
}

pub fn rows(count: u64) -> String {
    format!("{} row{}", number(count), if count == 1 { "" } else { "s" })
}

/// A script shows it in the reader's own zone.
pub fn time(time: DateTime<Utc>) -> Markup {
    html! { time datetime=(time.format("%FT%TZ")) { (time.format("%F %T UTC")) } }
}

/// Up to now, if it has no end yet.
pub fn span(start: Option<DateTime<Utc>>, end: Option<DateTime<Utc>>) -> Option<String> {
    let span = (end.unwrap_or_else(Utc::now) - start?).max(TimeDelta::zero());
    Some(match span.num_seconds() {
        0 if span.num_milliseconds() == 0 => "< 1 ms".to_owned(),
        0 => format!("{} ms", span.num_milliseconds()),
        1..60 => format!("{:.1} s", span.as_seconds_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", span.num_hours(), span.num_minutes() % 60),
    })
}

pub fn shortened(text: &str, most_chars: usize) -> String {
    text.char_indices().nth(most_chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A message in which names stand between backticks.
pub fn prose(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired { @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
        @else { (text) }
    }
}

/// How a state looks. Its word always stands beside the colour.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Busy,
    Attention,
    Good,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        ["plain", "busy", "attention", "good", "bad"][self as usize]
    }

    pub fn of_step(state: StepState) -> (Self, &'static str) {
        match state {
            StepState::Pending => (Self::Plain, "pending"),
            StepState::Running => (Self::Busy, "running"),
            StepState::Waiting => (Self::Attention, "in review"),
            StepState::Completed => (Self::Good, "done"),
            StepState::Failed => (Self::Bad, "failed"),
            StepState::Cancelled => (Self::Plain, "cancelled"),
            StepState::Skipped => (Self::Plain, "skipped"),
        }
    }
}

pub fn badge(tone: Tone, word: &str) -> Markup {
    html! { span.badge.(tone.class()) { (word) } }
}

pub fn job_badge(job: &Job) -> Markup {
    match job.state {
        State::Completed if job.has_failed_deliveries() => badge(Tone::Bad, "not delivered"),
        State::Completed if job.has_due_deliveries() => badge(Tone::Busy, "delivering"),
        State::Completed => badge(Tone::Good, job.state.name()),
        State::Queued | State::Cancelled => badge(Tone::Plain, job.state.name()),
        State::Running => badge(Tone::Busy, job.state.name()),
        State::Waiting => badge(Tone::Attention, job.state.name()),
        State::Failed => badge(Tone::Bad, job.state.name()),
    }
}
