//! Results that go out by mail or FTP. A delivery is part of its job's record, and is tried until it has arrived or
//! is given up, whatever restarts come between.

mod courier;
mod newest;
mod parcel;

use chrono::{DateTime, Utc};
pub(crate) use courier::Courier;
use lenswork_connect::delivery::{Letter, MAY_HAVE_ARRIVED};
use lenswork_engine::{Dispatch, StepState, Target, project::Environment};
use serde::{Deserialize, Serialize};

use crate::{Error, Job, Result, State};

/// Stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// `None` for the caller's own, which sends all outputs once the job has completed.
    pub step: Option<usize>,
    pub dispatch: Dispatch,
    state: DeliveryState,
    pub files: Vec<String>,
    pub attempts: u32,
    /// Of the last try.
    pub error: String,
    pub next: Option<DateTime<Utc>>,
    pub ended: Option<DateTime<Utc>>,
    pub may_be_repeated: bool,
    /// Of the first try, or the first after a retry.
    since: Option<DateTime<Utc>>,
    is_in_flight: bool,
    posted: DateTime<Utc>,
    /// The recipients who have the mail, or the files that have their names.
    reached: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    Pending,
    Delivered,
    Failed,
    /// Its job has ended without completing. This is never stored.
    Skipped,
}

impl Delivery {
    pub(crate) fn new(step: Option<usize>, dispatch: Dispatch) -> Self {
        let (files, attempts, error, next, ended, may_be_repeated, since, is_in_flight) = Default::default();
        let (state, posted, reached) = (DeliveryState::Pending, Utc::now(), Vec::new());
        Self {
            step,
            dispatch,
            state,
            files,
            attempts,
            error,
            next,
            ended,
            may_be_repeated,
            since,
            is_in_flight,
            posted,
            reached,
        }
    }

    /// What a caller's `email` and `ftp` ask for, if the project allows it.
    pub(crate) fn of_request(email: &str, ftp: &str, environment: &Environment) -> Result<Vec<Self>> {
        let given = |text| Some(str::trim(text)).filter(|text| !text.is_empty());
        let mail = given(email).map(|email| {
            let to = environment.mailer().and_then(|mailer| mailer.recipients(email, false));
            to.map(|to| Target::Mail(Letter { to, ..Letter::default() })).map_err(|cause| format!("`email`: {cause}"))
        });
        let upload = given(ftp).map(|name| environment.site(name).map(|_| Target::Ftp(name.to_owned())));
        let targets = mail.into_iter().chain(upload).map(|target| target.map_err(Error::invalid));
        targets.map(|target| Ok(Self::new(None, Dispatch { target: target?, file: None, has_rows: true }))).collect()
    }

    /// As in "by mail to a@example.com".
    pub fn way(&self) -> String {
        match &self.dispatch.target {
            Target::Mail(letter) => format!("by mail to {}", letter.to.join(", ")),
            Target::Ftp(name) => format!("by FTP to `{name}`"),
        }
    }

    fn give_up(&mut self, error: String, now: DateTime<Utc>) {
        (self.state, self.error, self.next, self.ended) = (DeliveryState::Failed, error, None, Some(now));
    }
}

impl Job {
    pub fn state_of(&self, delivery: &Delivery) -> DeliveryState {
        let is_skipped = delivery.step.is_none() && matches!(self.state, State::Failed | State::Cancelled);
        if is_skipped { DeliveryState::Skipped } else { delivery.state }
    }

    fn is_due(&self, delivery: &Delivery) -> bool {
        delivery.state == DeliveryState::Pending && (delivery.step.is_some() || self.state == State::Completed)
    }

    /// Sorts deliveries by when they became due, and ends with the job's id.
    fn rank_of(&self, delivery: &Delivery) -> Vec<u8> {
        let due = self.ended.filter(|_| delivery.step.is_none()).unwrap_or(delivery.posted);
        [due.timestamp_micros().to_be_bytes(), self.id.0.to_be_bytes()].concat()
    }

    pub fn has_due_deliveries(&self) -> bool {
        self.deliveries.iter().any(|delivery| self.is_due(delivery))
    }

    pub fn has_failed_deliveries(&self) -> bool {
        self.deliveries.iter().any(|delivery| delivery.state == DeliveryState::Failed)
    }

    /// The steps whose rows go with it.
    fn carried_by(&self, delivery: &Delivery) -> Vec<usize> {
        match delivery.step {
            Some(step) => Vec::from_iter(delivery.dispatch.has_rows.then_some(step)),
            None => self.outputs().filter(|output| self.steps[*output].state == StepState::Completed).collect(),
        }
    }

    fn deliveries_of(&self, output: usize) -> impl Iterator<Item = &Delivery> {
        let all = self.deliveries.iter().filter(move |delivery| delivery.step.is_none_or(|step| step == output));
        all.filter(|delivery| self.state_of(delivery) != DeliveryState::Skipped)
    }

    /// Whether `output` is meant to go out by mail or FTP.
    pub fn is_sent(&self, output: usize) -> bool {
        self.deliveries_of(output).next().is_some()
    }

    /// The delivery that takes the place of a read of `output`, unless one has failed.
    pub fn delivery_of(&self, output: usize) -> Option<&Delivery> {
        let has_failed = self.deliveries_of(output).any(|delivery| delivery.state == DeliveryState::Failed);
        self.deliveries_of(output).min_by_key(|delivery| delivery.ended.is_some()).filter(|_| !has_failed)
    }

    /// Whether the first try at a delivery of `output` has yet to end.
    pub(crate) fn is_sending(&self, output: usize) -> bool {
        self.deliveries_of(output).any(|delivery| self.is_due(delivery) && delivery.error.is_empty())
    }

    /// A step that runs again posts the same again.
    pub(crate) fn add_deliveries(&mut self, posted: impl IntoIterator<Item = (usize, Dispatch)>) {
        for (step, dispatch) in posted {
            let way = std::mem::discriminant(&dispatch.target);
            let is_same = |it: &Delivery| it.step == Some(step) && std::mem::discriminant(&it.dispatch.target) == way;
            if !self.deliveries.iter().any(is_same) {
                self.deliveries.push(Delivery::new(Some(step), dispatch));
            }
        }
    }

    pub(crate) fn cancel_deliveries(&mut self, now: DateTime<Utc>) {
        for index in 0..self.deliveries.len() {
            if self.is_due(&self.deliveries[index]) {
                let delivery = &mut self.deliveries[index];
                let doubt = if delivery.is_in_flight { format!("; {MAY_HAVE_ARRIVED}") } else { String::new() };
                delivery.give_up(format!("it was cancelled{doubt}"), now);
            }
        }
    }

    pub(crate) fn renew_deliveries(&mut self) {
        for delivery in self.deliveries.iter_mut().filter(|delivery| delivery.state == DeliveryState::Failed) {
            (delivery.state, delivery.since, delivery.ended) = (DeliveryState::Pending, None, None);
            delivery.error.clear();
        }
    }
}
