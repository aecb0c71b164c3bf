//! Starts each plan time's job, in the commit that moves its schedule past that time.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_engine::{Options, Project, StepState, dsa::moment};
use lenswork_store::{Changes, Order};
use lenswork_tables::names;
use tokio::sync::{Mutex, MutexGuard, Notify};

use super::ScheduleState;
use crate::{
    Action, Caller, Error, JobId, Jobs, Reason, Result, State,
    drafts::{Draft, JOBS_PER_COMMIT},
    keys,
};

/// A timer knows nothing of a clock that is set, so the clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
const MOST_BACKFILLED: usize = 10_000;

/// What schedules take for the time.
pub type Clock = Arc<dyn Fn() -> DateTime<Utc> + Send + Sync>;

pub struct Schedules {
    clock: Clock,
    table: Mutex<Table>,
    pub(crate) wake: Notify,
}

#[derive(Default)]
struct Table {
    /// The one that the states are of.
    project: Option<Arc<Project>>,
    states: BTreeMap<String, ScheduleState>,
}

impl Schedules {
    pub fn new(clock: Clock) -> Self {
        Self { clock, table: Mutex::default(), wake: Notify::new() }
    }
}

impl Jobs {
    pub(crate) async fn keep_schedules(self: Arc<Self>) {
        let mut projects = self.catalog.watch();
        loop {
            let alarm =
                self.tick().await.inspect_err(|error| tracing::error!(%error, "schedules cannot be stored yet"));
            let sleep =
                alarm.ok().flatten().map(|alarm| (alarm - (self.schedules.clock)()).to_std().unwrap_or_default());
            tokio::select! {
                () = tokio::time::sleep(sleep.unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP)) => {}
                () = self.schedules.wake.notified() => {}
                _ = projects.changed() => {}
            }
        }
    }

    /// Does all that is due, and returns when something next is.
    pub async fn tick(self: &Arc<Self>) -> Result<Option<DateTime<Utc>>> {
        let (mut table, now) = (self.table().await?, (self.schedules.clock)());
        let is_due = |state: &&mut ScheduleState| {
            state.is_unsaved || state.is_held_up || state.alarm().is_some_and(|it| it <= now)
        };
        for states in table.states.values_mut().filter(is_due).collect::<Vec<_>>().chunks_mut(JOBS_PER_COMMIT) {
            let (mut moved, mut drafts) = (Vec::from_iter(states.iter().map(|state| (*state).clone())), Vec::new());
            moved.iter_mut().try_for_each(|state| self.move_schedule(state, now, &mut drafts))?;
            if let Err(error) = self.save(&mut moved, drafts).await {
                // Only the store knows whether they have moved.
                *table = Table::default();
                return Err(error);
            }
            states.iter_mut().zip(moved).for_each(|(state, moved)| **state = moved);
        }
        Ok(table.states.values().filter_map(ScheduleState::alarm).min())
    }

    fn move_schedule(&self, state: &mut ScheduleState, now: DateTime<Utc>, drafts: &mut Vec<Draft>) -> Result<()> {
        let running = state.last_job().and_then(|id| self.ledger.active(id)).map(|active| active.snapshot());
        let running = running.filter(|job| !job.state.has_ended());
        if let Some(job) = state.position.late_at.take_if(|late_at| *late_at <= now).and(running.as_ref()) {
            let late_after = state.timetable().late_after.and_then(|span| span.to_std().ok()).unwrap_or_default();
            let message = format!(
                "it is late: it is still {} after {}",
                job.state.name(),
                humantime::format_duration(late_after)
            );
            drafts.extend(self.alert(
                job,
                job.steps.iter().position(|step| step.state == StepState::Running),
                &message,
            )?);
            state.is_unsaved = true;
        }
        if let Some(time) = state.advance(now, running.is_some_and(|job| job.state != State::Waiting)) {
            state.position.last_job = Some(drafts.push_mut(self.draft_planned(state, time, "schedule")).job.id);
            state.position.late_at = state.timetable().late_after.and_then(|span| now.checked_add_signed(span));
        }
        Ok(())
    }

    fn draft_planned(&self, state: &ScheduleState, time: DateTime<Utc>, why: &str) -> Draft {
        let timetable = state.timetable();
        let options = Options { plan_time: Some(time), params: timetable.params.clone(), ..Options::default() };
        let description = format!("{why} {}", time.with_timezone(&timetable.zone).format("%F %T %Z"));
        let mut draft = self.draft(&state.plan, timetable.priority, description, options);
        draft.job.is_in_series = true;
        draft
    }

    async fn save(self: &Arc<Self>, states: &mut [ScheduleState], drafts: Vec<Draft>) -> Result<()> {
        let (mut changes, mut is_needed) = (Changes::default(), false);
        for state in states.iter_mut().filter(|state| state.is_unsaved) {
            changes.put(keys::schedule(state.plan.name()), serde_json::to_vec(&state.position)?);
            (state.is_unsaved, is_needed) = (false, true);
        }
        if is_needed { self.start_drafts(drafts, changes).await } else { Ok(()) }
    }

    /// In step with the project.
    async fn table(&self) -> Result<MutexGuard<'_, Table>> {
        let (mut table, project) = (self.schedules.table.lock().await, self.catalog.project());
        if table.project.as_ref().is_some_and(|known| Arc::ptr_eq(known, &project)) {
            return Ok(table);
        }
        let (now, mut states) = ((self.schedules.clock)(), BTreeMap::new());
        let mut stored = BTreeMap::from_iter(self.ledger.scan(keys::schedules(), Order::Ascending, usize::MAX)?);
        for (name, plan) in &project.dsas {
            // One that has never compiled, or is missing, may come back with the same schedule.
            let Ok(plan) = plan else { continue };
            let (known, position) = (table.states.get(name), stored.remove(&keys::schedule(name)));
            let position = position.map(|position| serde_json::from_slice(&position)).transpose()?;
            let had_schedule = position.is_some();
            match ScheduleState::new(plan, position, known.map_or(now, |known| known.missed_until), now) {
                Some(state) => {
                    _ = states.insert(
                        name.clone(),
                        ScheduleState { is_held_up: known.is_some_and(|it| it.is_held_up), ..state },
                    )
                }
                None if had_schedule => {
                    let mut changes = Changes::default();
                    changes.remove(keys::schedule(name));
                    self.ledger.store.commit(changes).await?;
                }
                None => {}
            }
        }
        *table = Table { project: Some(project), states };
        Ok(table)
    }

    pub async fn schedules(self: &Arc<Self>, caller: &Caller) -> Result<Vec<ScheduleState>> {
        self.reload().await?;
        Ok(self.table().await?.states.values().filter(|state| caller.may_use(state.plan.name())).cloned().collect())
    }

    async fn schedule(self: &Arc<Self>, caller: &Caller, dsa: &str) -> Result<(MutexGuard<'_, Table>, ScheduleState)> {
        self.reload().await?;
        self.plan(caller, dsa).await?;
        let table = self.table().await?;
        let state =
            table.states.get(dsa).cloned().ok_or_else(|| Error::invalid(format!("the DSA `{dsa}` has no schedule")))?;
        Ok((table, state))
    }

    /// The plan times that pass while it is paused are missed ones.
    pub async fn set_paused(self: &Arc<Self>, caller: Caller, dsa: String, is_paused: bool) -> Result<ScheduleState> {
        let jobs = self.clone();
        self.detached(async move {
            let (mut table, mut state) = jobs.schedule(&caller, &dsa).await?;
            if std::mem::replace(&mut state.position.is_paused, is_paused) != is_paused {
                (state.missed_until, state.is_unsaved, state.is_held_up) = ((jobs.schedules.clock)(), true, false);
                jobs.save(std::slice::from_mut(&mut state), Vec::new()).await?;
                table.states.insert(dsa.clone(), state.clone());
                jobs.audit(&caller, if is_paused { Action::Pause } else { Action::Resume }, None, &dsa);
            }
            drop(table);
            if !jobs.is_guest {
                jobs.tick().await?;
                jobs.schedules.wake.notify_one();
            }
            Ok(jobs.table().await?.states.get(&dsa).cloned().unwrap_or(state))
        })
        .await
    }

    /// Queues a job for each plan time from `start` to `end`. They take turns with those of the schedule.
    pub async fn backfill(self: &Arc<Self>, caller: &Caller, dsa: &str, start: &str, end: &str) -> Result<Vec<JobId>> {
        let (_, state) = self.schedule(caller, dsa).await?;
        let timetable = state.timetable();
        let [first, last] = [(start, false), (end, true)]
            .map(|(it, is_end)| moment(it, timetable.zone, is_end).map_err(Error::invalid));
        let (first, last) = (first?, last?);
        let times = timetable.ever_after(first - TimeDelta::nanoseconds(1)).take_while(|time| *time <= last);
        let times: Vec<_> = times.take(MOST_BACKFILLED + 1).collect();
        if times.is_empty() {
            let (start, end) = (names::quote(start), names::quote(end));
            return Err(Error::invalid(format!("`{dsa}` has no plan time from {start} to {end}")));
        } else if times.len() > MOST_BACKFILLED {
            return Err(Error::new(Reason::LimitExceeded, "a backfill may make 10,000 jobs; take a shorter range"));
        }
        let _reservation = self.reserve(caller)?;
        self.audit(caller, Action::Backfill, None, format!("{dsa}, from {first} to {last}"));
        let (jobs, owner) = (self.clone(), caller.name.clone());
        self.detached(async move {
            let mut ids = Vec::new();
            for times in times.chunks(JOBS_PER_COMMIT) {
                let mut drafts: Vec<Draft> =
                    times.iter().map(|time| jobs.draft_planned(&state, *time, "backfill")).collect();
                drafts.iter_mut().for_each(|draft| draft.job.owner = owner.clone());
                ids.extend(drafts.iter().map(|draft| draft.job.id));
                jobs.start_drafts(drafts, Changes::default()).await?;
            }
            Ok(ids)
        })
        .await
    }
}
