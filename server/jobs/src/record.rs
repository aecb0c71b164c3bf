//! A job as it is stored, and the one function that moves it from state to state.

use std::{collections::BTreeMap, fmt};

use chrono::{
    DateTime, TimeDelta, Utc,
    serde::{ts_microseconds, ts_microseconds_option},
};
use lenswork_engine::{Options, Plan, Progress, StepReport, StepState, dsa::Retention};
use lenswork_tables::read::FileOptions;
use serde::{Deserialize, Serialize};

use crate::{Delivery, Error, Parent, Priority, Reason, Result, Review, keys, variables::Revisions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u64);

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    /// For a review.
    Waiting,
    Completed,
    Failed,
    Cancelled,
}

impl State {
    pub const ALL: [Self; 6] =
        [Self::Queued, Self::Running, Self::Waiting, Self::Completed, Self::Failed, Self::Cancelled];

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting for review",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// What a job's stored input holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum InputForm {
    None,
    /// Frames of raw batches.
    Rows,
    /// The caller's file, byte for byte.
    File(FileOptions),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobError {
    pub reason: Reason,
    pub message: String,
    pub step: Option<usize>,
}

/// Stored as JSON. Later releases must read it, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub dsa: String,
    /// The name of the token that started it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub owner: String,
    /// Of the DSA, as it was when the job was accepted.
    pub version: String,
    pub priority: Priority,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub options: Options,
    pub(crate) input: InputForm,
    /// The digest of the caller's request id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) retention: Option<Retention>,
    pub state: State,
    #[serde(with = "ts_microseconds")]
    pub created: DateTime<Utc>,
    #[serde(with = "ts_microseconds_option")]
    pub started: Option<DateTime<Utc>>,
    #[serde(with = "ts_microseconds_option")]
    pub ended: Option<DateTime<Utc>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<JobError>,
    /// The input, and then the DSA's steps. An output is completed here only if its rows are stored.
    pub steps: Vec<StepReport>,
    /// The outputs that were read to their end, each with the ids of those reads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub retrieved: BTreeMap<usize, Vec<String>>,
    /// If it has a checkpoint with side effects behind it, the keys of that checkpoint's rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kept: Option<Vec<u32>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) revisions: Revisions,
    /// Whether a retry has allowed it to repeat a step whose outcome is unknown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_repeat: bool,
    /// Whether it runs inside a command. Whoever kills that command does not expect the job to go on later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_guest: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
    /// Whether it takes turns with the other jobs of its DSA's schedule or topic.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_in_series: bool,
    /// Whether `on_failure` has started it, or a job that has led to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows_failure: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deliveries: Vec<Delivery>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<Review>,
    /// Whether a review has ended since it last started, so that it must not stay waiting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_woken: bool,
    /// It is kept past its retention while it is being delivered, and a child for as long as its parent can be retried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) kept_until: Option<DateTime<Utc>>,
    /// The `traceparent` of what has started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trace: Option<String>,
    /// Once a restart has found it unfinished: how often it has begun since, without getting any further.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) false_starts: Option<u32>,
}

/// What can happen to a job.
#[derive(Clone)]
pub(crate) enum Event {
    /// It has a slot.
    Started,
    /// Some of its outputs have completed.
    Checkpoint(Vec<StepReport>),
    /// It has run to its end, or to an error.
    Ended(Vec<StepReport>, Option<JobError>),
    Cancelled(Vec<StepReport>),
    /// It has done all that it can without its reviews.
    Suspended(Vec<StepReport>),
    /// One of its reviews, or one below it, has ended.
    Woken,
    /// Its parent has a slot for it again.
    Called,
    /// The server stopped while it was queued or running.
    Recovered,
    /// Someone wants it to go on, after it failed or was cancelled.
    Retried,
}

impl Job {
    /// Queued, and without input.
    pub(crate) fn new(id: JobId, plan: &Plan, priority: Priority, options: Options) -> Self {
        Self {
            id,
            dsa: plan.name().to_owned(),
            owner: String::new(),
            version: plan.version.clone(),
            priority,
            description: String::new(),
            options,
            input: InputForm::None,
            request: None,
            retention: plan.retention,
            state: State::Queued,
            created: Utc::now(),
            started: None,
            ended: None,
            error: None,
            steps: plan.pending_reports(),
            retrieved: BTreeMap::new(),
            kept: None,
            revisions: Vec::new(),
            may_repeat: false,
            is_guest: false,
            parent: None,
            is_in_series: false,
            follows_failure: false,
            deliveries: Vec::new(),
            reviews: Vec::new(),
            is_woken: false,
            kept_until: None,
            trace: None,
            false_starts: None,
        }
    }

    /// `queued -> running -> (waiting -> queued ->) completed | failed | cancelled`. Only a retry leads back from an end.
    pub(crate) fn advance(&mut self, event: Event, now: DateTime<Utc>) -> Result<()> {
        let is_retry = matches!(event, Event::Retried);
        if is_retry && !self.state.has_ended() {
            let message = format!(
                "job {} is still {}; only one that failed or was cancelled can be retried",
                self.id,
                self.state.name()
            );
            return Err(Error::of_job(self.id, Reason::JobNotEnded, message));
        } else if self.state == State::Completed || self.state.has_ended() && !is_retry {
            let message = format!(
                "job {} has already {}",
                self.id,
                if self.state == State::Cancelled { "been cancelled" } else { self.state.name() }
            );
            return Err(Error::of_job(self.id, Reason::JobAlreadyEnded, message));
        }
        match event {
            Event::Recovered if self.state == State::Waiting => {}
            Event::Recovered => (self.state, self.false_starts) = (State::Queued, self.false_starts.or(Some(0))),
            Event::Suspended(steps) => {
                self.state = if self.is_woken { State::Queued } else { State::Waiting };
                // It outlasts the command that has started it.
                (self.steps, self.is_guest, self.false_starts) = (steps, false, None);
            }
            Event::Woken if self.state != State::Waiting || self.waiting_parent().is_some() => self.is_woken = true,
            Event::Woken | Event::Called if self.state == State::Waiting => self.state = State::Queued,
            Event::Woken | Event::Called => {}
            Event::Retried => {
                (self.state, self.ended, self.error, self.may_repeat) = (State::Queued, None, None, true);
                self.steps = Progress::new(std::mem::take(&mut self.steps)).into_reports();
                self.reviews.iter_mut().for_each(|review| review.renew(now));
            }
            Event::Started => {
                (self.state, self.is_woken) = (State::Running, false);
                // A resumed job keeps its time, so that `now()` is the same in all of its outputs.
                self.started.get_or_insert(now);
            }
            Event::Checkpoint(steps) => {
                let completed =
                    |steps: &[StepReport]| steps.iter().filter(|it| it.state == StepState::Completed).count();
                self.false_starts.take_if(|_| completed(&steps) > completed(&self.steps));
                self.steps = steps;
            }
            Event::Ended(steps, error) => {
                self.state = if error.is_some() { State::Failed } else { State::Completed };
                (self.steps, self.error) = (steps, error);
            }
            Event::Cancelled(steps) => {
                if std::mem::replace(&mut self.state, State::Cancelled) != State::Waiting {
                    self.show_progress(steps);
                }
                self.error = Some(JobError {
                    reason: Reason::JobCancelled,
                    message: "the job was cancelled".to_owned(),
                    step: None,
                });
            }
        }
        if self.state.has_ended() {
            (self.ended, self.false_starts) = (Some(now), None);
            self.steps.iter_mut().for_each(|step| step.abandon(now));
        }
        Ok(())
    }

    /// Takes the live reports of a run, in which an output completes a moment before it is stored.
    pub(crate) fn show_progress(&mut self, live: Vec<StepReport>) {
        for (step, mut live) in self.steps.iter_mut().zip(live) {
            if live.is_output() && live.state == StepState::Completed && step.state != StepState::Completed {
                (live.state, live.end) = (StepState::Running, None);
            }
            *step = live;
        }
    }

    /// Forgets its checkpoint, and returns the keys under which that lies.
    pub(crate) fn release_checkpoint(&mut self) -> impl Iterator<Item = Vec<u8>> + use<> {
        self.revisions.clear();
        let id = self.id;
        self.kept
            .take()
            .into_iter()
            .flat_map(move |kept| kept.into_iter().map(move |key| keys::rows(id, key)).chain([keys::memory(id)]))
    }

    /// The places of the output steps.
    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().enumerate().filter(|(_, step)| step.is_output()).map(|(place, _)| place)
    }

    /// The places of the steps that may have stored rows.
    pub(crate) fn steps_with_rows(&self) -> impl Iterator<Item = usize> {
        let mails = self.deliveries.iter().filter_map(|delivery| delivery.step);
        self.outputs().chain(mails).chain(self.reviews.iter().map(|review| review.step))
    }

    pub fn is_retrieved(&self) -> bool {
        !self.retrieved.is_empty() && self.outputs().all(|output| self.retrieved.contains_key(&output))
    }

    pub(crate) fn mark_retrieved(&mut self, output: usize, read_id: &str) {
        const MOST_READ_IDS: usize = 8;
        let read_ids = self.retrieved.entry(output).or_default();
        if !read_id.is_empty() && !read_ids.iter().any(|known| known == read_id) {
            // The first is the one that must be able to resume; the others have used `again`.
            read_ids.truncate(MOST_READ_IDS - 1);
            read_ids.push(read_id.to_owned());
        }
    }

    /// When retention deletes it, if it has ended.
    pub fn expires(&self) -> Option<DateTime<Utc>> {
        let is_unread = self
            .outputs()
            .any(|output| self.steps[output].state == StepState::Completed && !self.retrieved.contains_key(&output));
        let kept = match self.retention {
            Some(Retention::For(kept)) => {
                TimeDelta::from_std(kept).unwrap_or(TimeDelta::MAX).min(TimeDelta::days(365_000))
            }
            // Its caller was given an id, so there must be time to come for the results or the error.
            Some(Retention::None) if is_unread || self.error.is_some() => TimeDelta::days(1),
            Some(Retention::None) => TimeDelta::minutes(1),
            None => TimeDelta::days(if is_unread { 30 } else { 7 }),
        };
        Some(self.ended? + kept).max(self.kept_until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A record of format 1. Every later release must read it.
    const STORED: &str = r#"{"id":7,"dsa":"clean","version":"ab","priority":"low","options":{"params":{"plant":"1"}},
        "input":"rows","state":"queued","created":1000000,"started":null,"ended":null,"steps":[
        {"name":"input","kind":"input","state":"pending","rows":[0,0,0],"start":null,"end":null},
        {"name":"out","kind":"output","state":"pending","rows":[0,0,0],"start":null,"end":null}]}"#;

    fn running() -> (Job, Vec<StepReport>, DateTime<Utc>) {
        let mut job: Job = serde_json::from_str(STORED).unwrap();
        job.advance(Event::Started, job.created).unwrap();
        let completed =
            job.steps.iter().map(|step| StepReport { state: StepState::Completed, ..step.clone() }).collect();
        (job.clone(), completed, job.created)
    }

    #[test]
    fn a_cancelled_job_stays_cancelled_and_offers_no_unstored_output() {
        let (mut job, completed, now) = running();
        job.advance(Event::Cancelled(completed.clone()), now).unwrap();
        assert_eq!(job.steps[1].state, StepState::Cancelled);
        assert_eq!(job.advance(Event::Ended(completed, None), now).unwrap_err().reason, Reason::JobAlreadyEnded);
        assert_eq!(job.state, State::Cancelled);
    }

    #[test]
    fn unread_results_are_kept_longer() {
        let (mut job, completed, now) = running();
        assert_eq!(job.expires(), None);
        job.advance(Event::Ended(completed, None), now).unwrap();
        assert_eq!(job.expires(), Some(now + TimeDelta::days(30)));
        job.mark_retrieved(1, "");
        assert_eq!(job.expires(), Some(now + TimeDelta::days(7)));
    }
}
