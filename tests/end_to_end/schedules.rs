//! Schedules, on a clock that the test sets. Their plan times alone are in `scenarios/schedules.txt`.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use lenswork_jobs::{Caller, Catalog, Filter, Job, JobId, Jobs};
use parking_lot::Mutex;

use crate::support::*;

/// A server's jobs, in this process.
struct Scheduler {
    jobs: Arc<Jobs>,
    now: Arc<Mutex<DateTime<Utc>>>,
}

fn time(text: &str) -> DateTime<Utc> {
    if text.len() == 5 { format!("2027-06-01T{text}:00Z") } else { text.to_owned() }.parse().unwrap()
}

impl Scheduler {
    async fn start(project: &Project, at: &str) -> Self {
        let now = Arc::new(Mutex::new(time(at)));
        let (read, catalog) = (now.clone(), Catalog::load(project.path("")));
        assert!(catalog.project().problems.is_empty());
        let jobs = Jobs::open(catalog, &project.path(".lenswork"), Arc::new(move || *read.lock())).await.unwrap();
        let scheduler = Self { jobs, now };
        scheduler.jobs.tick().await.unwrap();
        scheduler
    }

    async fn set(&self, at: &str) {
        *self.now.lock() = time(at);
        self.jobs.tick().await.unwrap();
    }

    async fn all(&self, dsa: &str) -> Vec<Job> {
        let (caller, dsa) = (Caller::local(), Some(dsa.to_owned()));
        let filter =
            Filter { caller, dsa, owner: None, state: None, parent: None, before: JobId(u64::MAX), limit: 1000 };
        self.jobs.list(filter).await.unwrap().0.into_iter().rev().collect()
    }

    /// The plan times of all jobs, once nothing more is due.
    async fn settled(&self) -> String {
        loop {
            let before = self.all("timed").await;
            for job in &before {
                self.jobs.wait_for(job.id, |_| false).await.unwrap();
            }
            self.jobs.tick().await.unwrap();
            if self.all("timed").await.len() == before.len() {
                return Vec::from_iter(
                    before.iter().map(|job| job.options.plan_time.unwrap().format("%R").to_string()),
                )
                .join(" ");
            }
        }
    }

    async fn pause(&self, is_paused: bool) {
        self.jobs.set_paused(Caller::local(), "timed".to_owned(), is_paused).await.unwrap();
    }

    async fn stop(self) {
        self.jobs.stop();
        self.jobs.close(Duration::from_secs(30)).await;
    }
}

fn timed(schedule: &str) -> String {
    format!("schedule: {{{schedule}}}\nsteps: {{one: {{sql: select 1 as one}}}}")
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn missed_says_what_runs_after_a_pause_or_a_stop() {
    for (missed, expected) in [("none", "08:00"), ("last", "08:00 12:00"), ("all", "08:00 09:00 10:00 11:00 12:00")] {
        for (is_paused, is_stopped) in [(true, false), (false, true), (true, true), (false, false)] {
            let project = Project::new(&[("dsas/timed.yaml", &timed(&format!("cron: '0 * * * *', missed: {missed}")))]);
            let mut scheduler = Scheduler::start(&project, "07:30").await;
            scheduler.set("08:00").await;
            scheduler.set("08:30").await;
            assert_eq!(scheduler.settled().await, "08:00");
            scheduler.pause(is_paused).await;
            if is_stopped {
                scheduler.stop().await;
                scheduler = Scheduler::start(&project, "12:30").await;
            }
            // With neither, the machine has slept.
            scheduler.set("12:30").await;
            if is_paused {
                assert_eq!(scheduler.settled().await, "08:00");
                scheduler.pause(false).await;
            }
            assert_eq!(scheduler.settled().await, expected);
            scheduler.set("13:00").await;
            assert_eq!(scheduler.settled().await, format!("{expected} 13:00"));
            scheduler.stop().await;
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_time_runs_twice_when_the_clock_or_the_pattern_changes() {
    let project = Project::new(&[("dsas/timed.yaml", &timed("cron: '0 8 * * *', missed: all"))]);
    let scheduler = Scheduler::start(&project, "07:30").await;
    for at in ["08:00", "07:00", "08:00", "11:30"] {
        scheduler.set(at).await;
        assert_eq!(scheduler.settled().await, "08:00");
    }
    project.write("dsas/timed.yaml", timed("cron: '0 * * * *', missed: all"));
    scheduler.jobs.schedules(&Caller::local()).await.unwrap();
    scheduler.set("12:00").await;
    assert_eq!(scheduler.settled().await, "08:00 12:00");
    scheduler.stop().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn years_of_missed_seconds_take_no_time() {
    let project = Project::new(&[("dsas/timed.yaml", &timed("cron: '* * * * * *', until: 2029-01-01 17:45"))]);
    Scheduler::start(&project, "07:30").await.stop().await;
    let scheduler = Scheduler::start(&project, "2029-01-01T17:50:00Z").await;
    assert_eq!(scheduler.settled().await, "17:45");
    scheduler.stop().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn runs_do_not_overlap_and_a_late_one_is_reported_once() {
    let database = Postgres::new().await;
    database.close_gate().await;
    let dsa = "
schedule: {cron: '0 * * * *', late_after: 90m}
on_failure: alert
steps: {gate: {query: {connection: db, sql: 'select 1 as one from pg_advisory_xact_lock_shared(1)'}}}";
    let alert = "input: {fields: [dsa, job_id, step, error]}\nsteps: {out: {output: all}}";
    let project =
        Project::new(&[("lenswork.yaml", &database.settings()), ("dsas/timed.yaml", dsa), ("dsas/alert.yaml", alert)]);
    let mut scheduler = Scheduler::start(&project, "07:30").await;
    scheduler.set("08:00").await;
    eventually("it waits", async || database.active_statements().await == 1).await;
    for (at, alerts) in [("09:00", 0), ("09:30", 1), ("10:00", 1)] {
        scheduler.set(at).await;
        assert_eq!((scheduler.all("timed").await.len(), scheduler.all("alert").await.len()), (1, alerts));
    }
    scheduler.stop().await;
    scheduler = Scheduler::start(&project, "11:10").await;
    database.open_gate().await;
    assert_eq!(scheduler.settled().await, "08:00 11:00");
    scheduler.set("12:50").await;
    let [alert] = &scheduler.all("alert").await[..] else { panic!("there is not just one alert") };
    let told = r#"{"dsa":"timed","job_id":"1","step":"gate","error":"it is late: it is still running after 1h 30m"}"#;
    assert_eq!(alert.options.event.as_deref(), Some(told));
    scheduler.stop().await;
}

#[tokio::test]
async fn kills_around_plan_times_lose_and_double_none() {
    let project = Project::new(&[("dsas/timed.yaml", &timed("cron: '* * * * * *', missed: all"))]);
    let mut server = Server::start(&project).await;
    for millis in [0, 2, 5, 10, 20, 40] {
        tokio::time::sleep(Duration::from_millis(1000 - u64::from(Utc::now().timestamp_subsec_millis()) + millis))
            .await;
        drop(server);
        server = Server::start(&project).await;
    }
    let (end, mut jobs) = (Utc::now().timestamp(), Vec::new());
    eventually("it has caught up", async || {
        jobs = server.listed(Default::default()).await.jobs;
        jobs.first().is_some_and(|job| job.plan_time.unwrap().seconds > end)
    })
    .await;
    assert!(jobs.len() >= 6 && jobs[1..].iter().all(|job| job.state() == api::JobState::Completed));
    assert!(jobs.windows(2).all(|pair| pair[0].plan_time.unwrap().seconds == pair[1].plan_time.unwrap().seconds + 1));
}
