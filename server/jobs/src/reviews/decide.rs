//! Deciding rows, by people or by the deadline. Each decision names the one that it has seen, so none is lost unawares.

use std::{collections::HashSet, ops::Range, sync::Arc, time::Duration};

use arrow::{array::StringViewArray, datatypes::Schema};
use chrono::Utc;
use lenswork_engine::{Edits, Level, OnDeadline, Ruling, Rulings, Verdict};
use lenswork_store::Changes;
use lenswork_tables::{names, parse, text::as_text};

use super::{JobReview, ReviewState};
use crate::{
    Action, Caller, Error, Job, JobId, Jobs, LogEntry, Priority, Reason, Result, checkpoints::COMMIT_RETRY, keys,
};

const MOST_NOTE_BYTES: usize = 2000;
const MOST_NAME_BYTES: usize = 200;
/// A timer knows nothing of a clock that is set.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Decisions {
    pub rows: Vec<RowDecision>,
    /// For all other rows that are undecided.
    pub rest: Option<Verdict>,
    pub note: String,
    /// Counts only without a token.
    pub reviewer: String,
}

pub struct RowDecision {
    /// From 1.
    pub row: i64,
    pub verdict: Verdict,
    /// Fields by name, with their new values.
    pub edits: Vec<(String, Option<String>)>,
    pub revision: i64,
}

impl Jobs {
    /// Returns the review as it is afterwards, and the revision of each of the decisions' rows.
    pub async fn decide(
        self: &Arc<Self>,
        caller: &Caller,
        review: JobReview,
        mut decisions: Decisions,
    ) -> Result<(JobReview, Vec<u32>)> {
        if decisions.note.len() > MOST_NOTE_BYTES || decisions.reviewer.len() > MOST_NAME_BYTES {
            let message = format!("a note has at most {MOST_NOTE_BYTES} bytes, and a name {MOST_NAME_BYTES}");
            return Err(Error::new(Reason::LimitExceeded, message));
        }
        let names = [caller.name.as_str(), decisions.reviewer.trim(), "someone"];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
        decisions.reviewer = name;
        let (jobs, caller) = (self.clone(), caller.clone());
        self.detached(async move {
            jobs.enforce_deadline(review.job.id, review.at).await?;
            let decided = jobs.settle(review.job.id, review.at, Some(decisions)).await?;
            jobs.audit(&caller, Action::Decide, Some(review.job.id), review.name());
            Ok(decided)
        })
        .await
    }

    /// Without `decisions`, it is the deadline that decides.
    async fn settle(
        self: &Arc<Self>,
        id: JobId,
        at: usize,
        decisions: Option<Decisions>,
    ) -> Result<(JobReview, Vec<u32>)> {
        let lock = self.ledger.lock(id).await;
        let review = JobReview { job: Arc::new(self.ledger.get(id)?), at };
        if decisions.is_none() && !review.is_past_deadline() {
            return Ok((review, Vec::new()));
        }
        let is_overdue = decisions.is_none() && review.terms.on_deadline == OnDeadline::Fail;
        let decisions = decisions.unwrap_or_else(|| review.at_deadline());
        let (jobs, seen) = (self.clone(), review.clone());
        let (new, revisions, counts) = self
            .offload(Priority::High, move || {
                let rulings = jobs.rulings(id, &seen)?;
                let has_edits = decisions.rows.iter().any(|decision| !decision.edits.is_empty());
                let schema = if has_edits { jobs.review_schema(&seen)? } else { Schema::empty().into() };
                let (new, revisions) = rule(&seen, &rulings, &schema, decisions)?;
                let counts = rulings.counts_after(&new);
                Ok((new, revisions, counts))
            })
            .await?;
        if new.is_empty() && !is_overdue {
            return Ok((review, revisions));
        }

        let change = |job: &mut Job, changes: &mut Changes| {
            let review = &mut job.reviews[at];
            changes.put(keys::rulings(id, review.step, review.calls), serde_json::to_vec(&new)?);
            ([review.approved, review.rejected], review.calls, review.is_overdue) =
                (counts, review.calls + 1, is_overdue);
            if review.undecided() == 0 {
                let [approved, rejected] = counts;
                let message = format!("the review has closed, with {approved} approved and {rejected} rejected");
                review.closed = Some(Utc::now());
                self.ledger.add_to_log(id, LogEntry::now(Level::Info, Some(review.step), message), changes)?;
            }
            if review.undecided() == 0 || is_overdue { job.wake() } else { Ok(()) }
        };
        let job = self.ledger.update_locked(id, change).await?;
        drop(lock);
        self.after_waking(&review.job, &job).await?;
        Ok((JobReview { job: Arc::new(job), at }, revisions))
    }

    async fn enforce_deadline(self: &Arc<Self>, id: JobId, at: usize) -> Result<()> {
        self.settle(id, at, None).await.map(drop)
    }

    /// Watching one twice does no harm.
    pub(crate) fn watch_deadlines(&self, job: &Job) {
        let Some(active) = self.ledger.active(job.id) else { return };
        let open = job.reviews.iter().enumerate().filter(|(_, review)| job.review_state(review) == ReviewState::Open);
        for (at, deadline) in open.filter_map(|(at, review)| Some((at, review.deadline?))) {
            let (jobs, id, mut record) = (self.shared(), job.id, active.record.subscribe());
            let watch = async move {
                let is_over = |job: &Job| job.review_state(&job.reviews[at]) != ReviewState::Open;
                let mut wait = Duration::ZERO;
                while let Ok(Err(_)) = jobs
                    .unless_stopping(tokio::time::timeout(wait, async { record.wait_for(is_over).await.is_ok() }))
                    .await
                {
                    wait = (deadline - Utc::now()).to_std().unwrap_or_default().min(LONGEST_SLEEP);
                    if wait.is_zero() {
                        wait = COMMIT_RETRY;
                        let enforced = jobs.enforce_deadline(id, at).await;
                        enforced.unwrap_or_else(
                            |error| tracing::error!(job_id = id.0, %error, "a deadline cannot be stored yet"),
                        );
                    }
                }
            };
            self.tasks.spawn(Box::pin(watch) as futures::future::BoxFuture<'_, ()>);
        }
    }
}

impl JobReview {
    fn is_past_deadline(&self) -> bool {
        self.state() == ReviewState::Open && self.deadline.is_some_and(|deadline| deadline <= Utc::now())
    }

    fn at_deadline(&self) -> Decisions {
        let rest = match self.terms.on_deadline {
            OnDeadline::Fail => None,
            OnDeadline::Approve => Some(Verdict::Approved),
            OnDeadline::Reject => Some(Verdict::Rejected),
        };
        Decisions { rest, ..Decisions::default() }
    }

    fn refusal(&self, reason: Reason, message: String) -> Error {
        Error::of_job(self.job.id, reason, message)
    }

    fn closed_error(&self) -> Error {
        let cause = match self.closed {
            Some(_) => "every row is decided".to_owned(),
            None if self.is_overdue => "its deadline has passed".to_owned(),
            None => format!("its job is {}", self.job.state.name()),
        };
        self.refusal(
            Reason::ReviewClosed,
            format!("the review `{}` of job {} is over: {cause}", self.name(), self.job.id),
        )
    }

    /// Each value as its field's type spells it.
    fn read_edits(&self, decision: &RowDecision, schema: &Schema) -> Result<Edits, String> {
        if decision.verdict != Verdict::Approved && !decision.edits.is_empty() {
            return Err("only an approved row can have edits".to_owned());
        }
        let editable = &self.terms.editable;
        let edits = decision.edits.iter().map(|(name, value)| {
            let fixed =
                || format!("{} is no field that may be edited; {}", names::list([name]), names::hint(name, editable));
            let name = &editable[names::position(editable, name).ok_or_else(fixed)?];
            let (at, field) = schema.column_with_name(name).ok_or_else(fixed)?;
            let value = parse::into_type(&StringViewArray::from_iter([value.as_deref()]), field.data_type());
            let text = value.and_then(|value| as_text(&value)).map_err(|cause| format!("field `{name}`: {cause}"))?;
            Ok((at, text.iter().flatten().next().map(str::to_owned)))
        });
        edits.collect()
    }
}

/// The rulings that `decisions` add, and the revision that each of their rows then has.
fn rule(
    review: &JobReview,
    rulings: &Rulings,
    schema: &Schema,
    decisions: Decisions,
) -> Result<(Vec<Ruling>, Vec<u32>)> {
    let Decisions { rows, rest, note, reviewer: by } = decisions;
    let blank =
        Ruling { rows: Vec::new(), verdict: Verdict::Undecided, by, time: Utc::now(), note, edits: Edits::new() };
    let (mut new, mut revisions, mut named) = (Vec::<Ruling>::new(), Vec::new(), HashSet::new());
    for decision in rows {
        let (number, verdict) = (decision.row, decision.verdict);
        let wrong = |cause: String| review.refusal(Reason::InvalidInput, format!("row {number}: {cause}"));
        let row =
            u64::try_from(number).ok().and_then(|number| number.checked_sub(1)).filter(|row| *row < rulings.rows());
        let row = row.ok_or_else(|| wrong(format!("the review's rows are 1 to {}", rulings.rows())))?;
        if !named.insert(row) {
            return Err(wrong("it is decided twice in one call".to_owned()));
        }
        let last = rulings.of(row);
        let mut edits = last.filter(|_| verdict != Verdict::Undecided).map(|it| it.edits.clone()).unwrap_or_default();
        edits.extend(review.read_edits(&decision, schema).map_err(wrong)?);
        let ruling = Ruling { verdict, edits, ..blank.clone() };
        match last {
            Some(last) if says_the_same(last, &ruling) => {
                revisions.push(rulings.revision(row));
                continue;
            }
            _ if review.state() != ReviewState::Open => return Err(review.closed_error()),
            _ if decision.revision == i64::from(rulings.revision(row)) => {}
            Some(last) => {
                let (revision, time) = (rulings.revision(row), last.time.format("%F %T UTC"));
                let message = format!(
                    "row {number} has changed since you saw it: at {time}, in revision {revision}, it was {last}; to overrule that, name this revision"
                );
                return Err(review.refusal(Reason::ReviewConflict, message));
            }
            None => return Err(wrong("it has no decision yet, so its revision is 0".to_owned())),
        }
        if !new.last().is_some_and(|last| says_the_same(last, &ruling)) {
            new.push(ruling);
        }
        new.last_mut().into_iter().for_each(|ruling| add_row(&mut ruling.rows, row));
        revisions.push((rulings.all.len() + new.len()) as u32);
    }
    if let Some(verdict) = rest.filter(|verdict| *verdict != Verdict::Undecided) {
        let mut ruling = Ruling { verdict, ..blank };
        let is_left = |row: &u64| rulings.verdict(*row) == Verdict::Undecided && !named.contains(row);
        (0..rulings.rows()).filter(is_left).for_each(|row| add_row(&mut ruling.rows, row));
        if review.state() != ReviewState::Open
            && !rulings.all.last().is_some_and(|last| ruling.rows.is_empty() && says_the_same(last, &ruling))
        {
            return Err(review.closed_error());
        }
        new.extend(Some(ruling).filter(|ruling| !ruling.rows.is_empty()));
    }
    Ok((new, revisions))
}

fn says_the_same(one: &Ruling, other: &Ruling) -> bool {
    (one.verdict, &one.by, &one.note, &one.edits) == (other.verdict, &other.by, &other.note, &other.edits)
}

fn add_row(ranges: &mut Vec<Range<u64>>, row: u64) {
    match ranges.last_mut().filter(|last| last.end == row) {
        Some(last) => last.end += 1,
        None => ranges.push(row..row + 1),
    }
}
