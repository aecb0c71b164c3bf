//! Where one schedule stands, and what it does next. Nothing here reads a clock or the store.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_engine::{
    Plan,
    dsa::{Missed, Timetable},
};
use serde::{Deserialize, Serialize};

use crate::JobId;

/// A plan time that is noticed later than this, as after a machine has slept, counts as missed.
const GRACE: TimeDelta = TimeDelta::minutes(1);

/// Stored as JSON. Later releases must read it, so a field may be added only with a default.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The cron and the zone. If they are edited, the times that the new ones have in the past were never missed.
    pub pattern: String,
    /// No plan time up to here runs again, wherever the clock is set.
    pub done_until: DateTime<Utc>,
    pub is_paused: bool,
    pub last_job: Option<JobId>,
    /// When `on_failure` is to be told, if that job has not ended.
    pub late_at: Option<DateTime<Utc>>,
}

#[derive(Clone)]
pub struct ScheduleState {
    pub plan: Arc<Plan>,
    pub(super) position: Position,
    /// Whether the store has another position.
    pub(super) is_unsaved: bool,
    /// The plan times up to here have passed while it could not run.
    pub(super) missed_until: DateTime<Utc>,
    /// Whether a plan time is waiting for its last job.
    pub(super) is_held_up: bool,
    pub next: Option<DateTime<Utc>>,
}

impl ScheduleState {
    /// `None` if the DSA has no schedule.
    pub(super) fn new(
        plan: &Arc<Plan>,
        stored: Option<Position>,
        missed_until: DateTime<Utc>,
        now: DateTime<Utc>,
    ) -> Option<Self> {
        let timetable = plan.starts.schedule.as_ref()?;
        let pattern = format!("{} {}", timetable.cron(), timetable.zone);
        let position = match stored.clone() {
            Some(position) if position.pattern == pattern => position,
            Some(position) => Position { pattern, done_until: now.max(position.done_until), ..position },
            None => Position { pattern, done_until: now, is_paused: false, last_job: None, late_at: None },
        };
        let (next, is_unsaved) = (timetable.after(position.done_until).next(), stored.as_ref() != Some(&position));
        Some(Self { plan: plan.clone(), position, is_unsaved, missed_until, is_held_up: false, next })
    }

    pub fn timetable(&self) -> &Timetable {
        self.plan.starts.schedule.as_ref().expect("only a DSA with a schedule has such a state")
    }

    pub fn is_paused(&self) -> bool {
        self.position.is_paused
    }

    pub fn last_job(&self) -> Option<JobId> {
        self.position.last_job
    }

    /// When it next has something to do, unless its job ends first.
    pub(super) fn alarm(&self) -> Option<DateTime<Utc>> {
        self.next.filter(|_| !self.is_paused() && !self.is_held_up).into_iter().chain(self.position.late_at).min()
    }

    /// Moves on to the plan time that must run now, if one must.
    pub(super) fn advance(&mut self, now: DateTime<Utc>, is_running: bool) -> Option<DateTime<Utc>> {
        let next = self.next.filter(|next| *next <= now && !self.is_paused())?;
        if std::mem::replace(&mut self.is_held_up, is_running) {
            self.missed_until = now;
        }
        if is_running {
            return None;
        }
        let (horizon, timetable) = (self.missed_until.max(now - GRACE).min(now), self.timetable());
        let due = match timetable.missed {
            Missed::Last if next <= horizon => timetable.last_within(self.position.done_until, horizon),
            Missed::None if next <= horizon => timetable.after(horizon).next().filter(|time| *time <= now),
            _ => Some(next),
        };
        let done_until = due.unwrap_or(horizon);
        let next = timetable.after(done_until).next();
        (self.next, self.position.done_until, self.is_unsaved) = (next, done_until, true);
        due
    }
}
