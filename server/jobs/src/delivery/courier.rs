//! Tries each due delivery, with ever longer waits between the tries.

use std::{collections::HashMap, sync::Arc, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_connect::delivery::Failure;
use lenswork_engine::{Level, Target};
use lenswork_store::{Changes, Order};
use parking_lot::Mutex;
use tokio::sync::{Notify, RwLock, Semaphore};
use tokio_util::sync::CancellationToken;

use super::DeliveryState;
use crate::{
    Error, Job, JobId, Jobs, LogEntry, Reason, Result,
    checkpoints::COMMIT_RETRY,
    keys,
    turns::{Claim, Line, Ticket},
};

const FIRST_WAIT: TimeDelta = TimeDelta::seconds(1);
const LONGEST_WAIT: TimeDelta = TimeDelta::minutes(15);
const TRIES_AT_ONCE_PER_SERVER: usize = 4;
/// Time for someone to come for the results of a failed delivery, however short the job's retention is.
const KEPT_AFTER_FAILURE: TimeDelta = TimeDelta::days(1);

#[derive(Default)]
pub struct Courier {
    /// By job, and position in the job.
    under_way: Mutex<HashMap<(JobId, usize), CancellationToken>>,
    /// By the name of the FTP place. Mail has none.
    room: Mutex<HashMap<Option<String>, Arc<Semaphore>>>,
    has_tried: Notify,
    /// Shared by those who note an upload, so that a sweep removes no note that has just been renewed.
    pub(super) noting: RwLock<()>,
}

impl Jobs {
    pub(crate) fn resume_deliveries(&self) -> Result<()> {
        let due = self.ledger.scan(keys::range(keys::delivering, 0..u64::MAX), Order::Ascending, usize::MAX)?;
        let jobs = due.iter().map(|(key, _)| self.ledger.get(keys::id_in(key))).collect::<Result<Vec<_>>>()?;
        let mut all =
            Vec::from_iter(jobs.iter().flat_map(|job| (0..job.deliveries.len()).map(move |index| (job, index))));
        all.sort_by_cached_key(|(job, index)| job.rank_of(&job.deliveries[*index]));
        self.start_in_order(all);
        self.in_background(self.shared().forget_uploads_continually());
        Ok(())
    }

    /// For a job whose change has just been committed.
    pub(crate) fn start_deliveries(&self, job: &Job) {
        self.start_in_order((0..job.deliveries.len()).map(|index| (job, index)));
    }

    fn start_in_order<'a>(&self, deliveries: impl IntoIterator<Item = (&'a Job, usize)>) {
        for (job, index) in deliveries.into_iter().filter(|(job, index)| job.is_due(&job.deliveries[*index])) {
            let delivery = &job.deliveries[index];
            let mut under_way = self.courier.under_way.lock();
            if under_way.contains_key(&(job.id, index)) {
                continue;
            }
            let stop = under_way.entry((job.id, index)).or_insert(self.stopping.child_token()).clone();
            // Uploads under one name take turns, so that an older file never replaces a newer one.
            let claims = match &delivery.dispatch.target {
                Target::Ftp(site) => {
                    let files = self.files_of(job, delivery).unwrap_or_default().into_iter();
                    files.map(|file| Claim::on(Line::Upload(site.clone(), file.name))).collect()
                }
                Target::Mail(_) => Vec::new(),
            };
            let work = self.shared().deliver(job.id, index, self.turns.line_up(claims), stop);
            let work = Box::pin(work) as futures::future::BoxFuture<'_, ()>;
            self.tasks.spawn_on(work, &self.lanes.of(job.priority).runtime);
        }
    }

    pub fn is_delivering(&self) -> bool {
        !self.courier.under_way.lock().is_empty()
    }

    /// Ends the tries of a job whose deliveries have been cancelled.
    pub(crate) fn stop_deliveries(&self, id: JobId) {
        self.courier.under_way.lock().extract_if(|(job, _), _| *job == id).for_each(|(_, stop)| stop.cancel());
        self.courier.has_tried.notify_waiters();
    }

    /// The job, once it is known how the first try at delivering `output` has ended.
    pub(crate) async fn after_first_try(&self, id: JobId, output: usize) -> Result<Job> {
        loop {
            let tried = self.courier.has_tried.notified();
            let job = self.ledger.get(id)?;
            if !job.is_sending(output) || self.is_guest && !job.is_guest {
                return Ok(job);
            }
            self.unless_stopping(tried).await?;
        }
    }

    async fn deliver(self: Arc<Self>, id: JobId, index: usize, ticket: Ticket, stop: CancellationToken) {
        stop.run_until_cancelled(ticket.wait()).await;
        while let Some(job) = self.due(id, index, &stop) {
            if let Err(error) = self.try_delivery(job, index, &stop).await {
                tracing::error!(job_id = id.0, %error, "a delivery's state cannot be stored yet");
                stop.run_until_cancelled(tokio::time::sleep(COMMIT_RETRY)).await;
            }
        }
    }

    /// Signs off under the lock, so that a retry either is seen here or starts a task of its own.
    fn due(&self, id: JobId, index: usize, stop: &CancellationToken) -> Option<Job> {
        let mut under_way = self.courier.under_way.lock();
        if stop.is_cancelled() {
            return None;
        }
        let job = self.ledger.get(id).ok().filter(|job| job.is_due(&job.deliveries[index]));
        job.is_none().then(|| under_way.remove(&(id, index)));
        job
    }

    async fn try_delivery(self: &Arc<Self>, job: Job, index: usize, stop: &CancellationToken) -> Result<()> {
        let delivery = &job.deliveries[index];
        let server = if let Target::Ftp(name) = &delivery.dispatch.target { Some(name.clone()) } else { None };
        let new_room = || Arc::new(Semaphore::new(TRIES_AT_ONCE_PER_SERVER));
        let room = self.courier.room.lock().entry(server).or_insert_with(new_room).clone();
        let turn = async {
            let wait = delivery.next.and_then(|next| (next - Utc::now()).min(LONGEST_WAIT).to_std().ok());
            tokio::time::sleep(wait.unwrap_or(Duration::ZERO)).await;
            room.acquire().await
        };
        let Some(_room) = stop.run_until_cancelled(turn).await else { return Ok(()) };

        let names = self.files_of(&job, delivery).unwrap_or_default().into_iter().map(|file| file.name).collect();
        let begin = |job: &mut Job, _: &mut Changes| {
            let delivery = &mut job.deliveries[index];
            delivery.may_be_repeated |= std::mem::replace(&mut delivery.is_in_flight, true);
            (delivery.attempts, delivery.files, delivery.next) = (delivery.attempts + 1, names, None);
            delivery.since.get_or_insert_with(Utc::now);
            Ok(())
        };
        let job = self.ledger.update(job.id, begin).await?;
        let mut reached = job.deliveries[index].reached.clone();
        let Some(outcome) = stop.run_until_cancelled(self.send(&job, index, &mut reached)).await else { return Ok(()) };
        // Sending it again because the disk is full would repeat it for nothing.
        while let Err(error) = self.note_try(job.id, index, outcome.as_ref().err(), &reached).await {
            if error.reason == Reason::JobNotFound || stop.is_cancelled() {
                return Err(error);
            }
            stop.run_until_cancelled(tokio::time::sleep(COMMIT_RETRY)).await;
        }
        self.courier.has_tried.notify_waiters();
        Ok(())
    }

    async fn note_try(&self, id: JobId, index: usize, failure: Option<&Failure>, reached: &[String]) -> Result<()> {
        let retry_for = self.catalog.project().environment.settings.delivery.retry_for.0;
        let mut alerts = Vec::new();
        let change = |job: &mut Job, changes: &mut Changes| {
            let news = reached.iter().filter(|file| !job.deliveries[index].reached.contains(file));
            self.note_uploads(job, &job.deliveries[index], news, changes);
            job.deliveries[index].reached = reached.to_vec();
            // A command cannot stay for a later try.
            let (level, message) = job.note_try(index, failure, if self.is_guest { Duration::ZERO } else { retry_for });
            let step = job.deliveries[index].step;
            if level == Level::Error {
                tracing::warn!(job_id = id.0, dsa = job.dsa, "a delivery has failed");
                alerts.extend(self.alert(job, step, &message)?.filter(|_| !self.is_guest));
            }
            self.ledger.add_to_log(id, LogEntry::now(level, step, message), changes)?;
            self.stage(&alerts, changes)
        };
        let noting = self.courier.noting.read().await;
        let noted: Result<Job, Error> = self.ledger.update(id, change).await;
        drop(noting);
        self.launch(alerts).await;
        noted.map(drop)
    }
}

impl Job {
    /// Returns what the log is to say.
    fn note_try(&mut self, index: usize, failure: Option<&Failure>, retry_for: Duration) -> (Level, String) {
        let (now, delivery) = (Utc::now(), &mut self.deliveries[index]);
        let (way, tried_for) = (delivery.way(), now - delivery.since.unwrap_or(now));
        delivery.is_in_flight = matches!(failure, Some(Failure::Unknown(_)));
        let left = TimeDelta::from_std(retry_for).unwrap_or(TimeDelta::MAX) - tried_for.max(TimeDelta::zero());
        match failure {
            None => self.note_arrival(index, now),
            Some(Failure::Passing(cause) | Failure::Unknown(cause)) if left > TimeDelta::zero() => {
                // As long as it has been failing, which doubles each wait.
                let wait = tried_for.clamp(FIRST_WAIT, LONGEST_WAIT).min(left);
                (delivery.error, delivery.next) = (cause.clone(), Some(now + wait));
                (Level::Warning, format!("try {} at the delivery {way} has failed: {cause}", delivery.attempts))
            }
            Some(failure) => {
                delivery.give_up(failure.to_string(), now);
                self.kept_until = self.kept_until.max(Some(now + KEPT_AFTER_FAILURE));
                (Level::Error, format!("the delivery {way} has failed: {failure}"))
            }
        }
    }

    fn note_arrival(&mut self, index: usize, now: DateTime<Utc>) -> (Level, String) {
        let delivery = &mut self.deliveries[index];
        (delivery.state, delivery.ended) = (DeliveryState::Delivered, Some(now));
        delivery.error.clear();
        let delivery = &self.deliveries[index];
        let files = if delivery.files.is_empty() { String::new() } else { format!(": {}", delivery.files.join(", ")) };
        let logged = match delivery.may_be_repeated {
            true => (Level::Warning, format!("delivered {}, perhaps twice{files}", delivery.way())),
            false => (Level::Info, format!("delivered {}{files}", delivery.way())),
        };
        let has_arrived = |step: &usize| {
            self.steps[*step].is_output() && self.deliveries_of(*step).all(|it| it.state == DeliveryState::Delivered)
        };
        let arrived: Vec<usize> = self.carried_by(delivery).into_iter().filter(has_arrived).collect();
        arrived.into_iter().for_each(|output| self.mark_retrieved(output, ""));
        logged
    }
}
