//! Rows that wait for people.
//!
//! A review is part of its job's record. Its rows are stored as an output's are, and never change. Each call that
//! decides adds its rulings beside them, so the record of who decided what only grows.

mod decide;
mod rows;
mod rulings;

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
pub use decide::{Decisions, RowDecision};
use lenswork_connect::delivery::Letter;
use lenswork_engine::{Dispatch, Level, Standing, Target, Terms, project::Role};
use lenswork_store::{Changes, Order, Payload};
use lenswork_tables::names;
pub use rows::{Page, ReviewRow};
pub(crate) use rulings::RulingsCache;
use serde::{Deserialize, Serialize};

use crate::{Action, Caller, Delivery, Error, Job, JobId, Jobs, LogEntry, Reason, Result, keys, record::Event};

/// Stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub step: usize,
    pub terms: Terms,
    pub approved: u64,
    pub rejected: u64,
    pub opened: DateTime<Utc>,
    pub deadline: Option<DateTime<Utc>>,
    pub closed: Option<DateTime<Utc>>,
    /// Whether its deadline has failed it.
    is_overdue: bool,
    /// How many calls have stored rulings.
    pub(crate) calls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Open,
    Closed,
    Abandoned,
}

impl Review {
    pub fn undecided(&self) -> u64 {
        self.terms.rows - self.approved - self.rejected
    }

    /// Starts its time, or starts it again for a retry.
    pub(crate) fn renew(&mut self, now: DateTime<Utc>) {
        let span = self.terms.deadline.and_then(|span| TimeDelta::from_std(span).ok());
        if self.closed.is_none() {
            (self.deadline, self.is_overdue) = (span.and_then(|span| now.checked_add_signed(span)), false);
        }
    }
}

/// A review with its job.
#[derive(Clone)]
pub struct JobReview {
    pub job: Arc<Job>,
    at: usize,
}

impl std::ops::Deref for JobReview {
    type Target = Review;

    fn deref(&self) -> &Review {
        &self.job.reviews[self.at]
    }
}

impl JobReview {
    pub fn name(&self) -> &str {
        &self.job.steps[self.step].name
    }

    pub fn state(&self) -> ReviewState {
        self.job.review_state(self)
    }
}

impl Job {
    pub fn review_state(&self, review: &Review) -> ReviewState {
        match review.closed {
            Some(_) => ReviewState::Closed,
            None if review.is_overdue || self.state.has_ended() => ReviewState::Abandoned,
            None => ReviewState::Open,
        }
    }

    pub(crate) fn has_open_review(&self) -> bool {
        self.reviews.iter().any(|review| self.review_state(review) == ReviewState::Open)
    }
}

impl Caller {
    pub fn may_review(&self, job: &Job, review: &Review) -> bool {
        let reviewers = &review.terms.reviewers;
        let is_named = self.role == Role::Reviewer && (reviewers.is_empty() || reviewers.contains(&self.name));
        (is_named || self.role == Role::Admin) && self.may_use(&job.dsa)
    }

    fn reviews_of(&self, job: Job) -> impl Iterator<Item = JobReview> {
        let job = Arc::new(job);
        let all = (0..job.reviews.len()).map(move |at| JobReview { job: job.clone(), at });
        all.filter(|review| self.may_review(&review.job, review))
    }
}

impl Jobs {
    /// Someone else's are ones that do not exist.
    fn reviews_in(&self, caller: &Caller, id: i64) -> Result<Vec<JobReview>> {
        match self.ledger.get(JobId(id as u64)) {
            Err(error) if error.reason == Reason::JobNotFound => Ok(Vec::new()),
            job => Ok(caller.reviews_of(job?).collect()),
        }
    }

    /// By its step's place.
    pub fn review_at(&self, caller: &Caller, id: i64, step: usize) -> Result<JobReview> {
        let found = self.reviews_in(caller, id)?.into_iter().find(|review| review.step == step);
        found.ok_or_else(|| Error::new(Reason::ReviewNotFound, format!("job {id} has no such review, or none for you")))
    }

    /// An empty `step` is the job's only review, or its only open one.
    pub fn review(&self, caller: &Caller, id: i64, step: &str) -> Result<JobReview> {
        let mut all = self.reviews_in(caller, id)?;
        all.sort_by_key(|review| review.step);
        let choices = names::list(all.iter().map(JobReview::name));
        let missing = match &all[..] {
            [] => format!("job {id} has no review, or none for you"),
            _ if step.is_empty() => format!("job {id} has several reviews; name the step: {choices}"),
            _ => format!("job {id} has no review {}, but {choices}", names::list([step])),
        };
        if !step.is_empty() {
            all.retain(|review| names::fold(review.name()) == names::fold(step));
        } else if all.len() > 1 {
            all.retain(|review| review.state() == ReviewState::Open);
        }
        all.pop().filter(|_| all.is_empty()).ok_or_else(|| Error::new(Reason::ReviewNotFound, missing))
    }

    /// For a call that shows its rows.
    pub fn review_to_read(&self, caller: &Caller, id: i64, step: &str) -> Result<JobReview> {
        self.review(caller, id, step).inspect(|it| self.audit(caller, Action::Read, Some(it.job.id), it.name()))
    }

    /// Of the jobs below `before`, newest first, and where the next page starts. A page ends with a whole job.
    pub async fn reviews(
        self: &Arc<Self>,
        caller: Caller,
        only_open: bool,
        before: JobId,
        limit: usize,
    ) -> Result<(Vec<JobReview>, Option<JobId>)> {
        let jobs = self.clone();
        self.offload(crate::Priority::High, move || jobs.find_reviews(&caller, only_open, before, limit)).await
    }

    fn find_reviews(
        &self,
        caller: &Caller,
        only_open: bool,
        before: JobId,
        limit: usize,
    ) -> Result<(Vec<JobReview>, Option<JobId>)> {
        const STRIDE: usize = 128;
        let (key, mut found, mut below) =
            (if only_open { keys::in_review as fn(_) -> _ } else { keys::reviewed }, Vec::new(), before);
        loop {
            let stride = self.ledger.scan(keys::range(key, 0..below.0), Order::Descending, STRIDE)?;
            for (key, _) in &stride {
                if found.len() >= limit {
                    return Ok((found, Some(below)));
                }
                below = keys::id_in(key);
                let reviews = self.ledger.get(below).into_iter().flat_map(|job| caller.reviews_of(job));
                found.extend(reviews.filter(|review| !only_open || review.state() == ReviewState::Open));
            }
            if stride.len() < STRIDE {
                return Ok((found, None));
            }
        }
    }

    /// For the engine.
    pub(crate) fn standing(&self, job: &Job, step: usize) -> Result<Standing> {
        Ok(match job.reviews.iter().find(|review| review.step == step) {
            None => Standing::Unopened,
            Some(review) if review.closed.is_some() => Standing::Decided(self.rulings(job.id, review)?),
            Some(review) if review.is_overdue => Standing::Overdue(review.undecided()),
            Some(_) => Standing::Open,
        })
    }

    pub(crate) async fn open_review(
        &self,
        id: JobId,
        step: usize,
        terms: Terms,
        rows: Payload,
        notice: Option<Letter>,
    ) -> Result<()> {
        let change = |job: &mut Job, changes: &mut Changes| {
            let (opened, (approved, rejected, deadline, closed, is_overdue, calls)) = (Utc::now(), Default::default());
            job.advance(Event::Checkpoint(job.steps.clone()), opened)?;
            let mut review = Review { step, terms, opened, approved, rejected, deadline, closed, is_overdue, calls };
            review.renew(opened);
            let target = notice.map(|notice| Target::Mail(self.notice(job, &review, notice)));
            job.add_deliveries(target.map(|target| (step, Dispatch { target, file: None, has_rows: false })));
            let message = format!("holds {} for review", names::count(review.terms.rows, "row"));
            job.reviews.push(review);
            changes.put_payload(keys::output(id, step), rows);
            self.ledger.add_to_log(id, LogEntry::now(Level::Info, Some(step), message), changes)
        };
        let job = self.ledger.update(id, change).await?;
        self.start_deliveries(&job);
        self.watch_deadlines(&job);
        Ok(())
    }

    /// For a job that is retried: those who were told of a review that is open again are told anew.
    pub(crate) fn repeat_notices(&self, job: &mut Job) {
        let notices = job.reviews.iter().filter(|review| review.closed.is_none()).filter_map(|review| {
            let last = job.deliveries.iter().rfind(|delivery| delivery.step == Some(review.step))?;
            let (Target::Mail(letter), Some(_)) = (&last.dispatch.target, last.ended) else { return None };
            let target = Target::Mail(self.notice(job, review, letter.clone()));
            Some(Delivery::new(last.step, Dispatch { target, ..last.dispatch.clone() }))
        });
        let notices = Vec::from_iter(notices);
        job.deliveries.extend(notices);
    }

    fn notice(&self, job: &Job, review: &Review, letter: Letter) -> Letter {
        let (rows, step) = (names::count(review.terms.rows, "row"), &job.steps[review.step].name);
        let parts = [
            Some(format!("Job {} of {} holds {rows} for review in its step {step}.", job.id, job.dsa)),
            Some(review.terms.instructions.clone()).filter(|text| !text.is_empty()),
            review.deadline.map(|time| format!("The deadline is {}.", time.format("%F %H:%M UTC"))),
            self.link(&format!("/reviews/{}/{}", job.id, review.step)),
        ];
        let body = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        Letter { subject: format!("{}: {rows} to review in job {}", job.dsa, job.id), body, ..letter }
    }
}
