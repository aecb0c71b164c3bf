//! Counts for Prometheus. Their labels are the project's names and our own words, so their number has a bound.

use chrono::Utc;
use lenswork_store::Order;
use procfs_core::{FromRead, process::Stat, process::Status};
use prometheus_client::{
    encoding::text,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::{Job, Jobs, Priority, State, keys};

type Labels<const N: usize> = [(&'static str, String); N];
type Times = Family<Labels<1>, Histogram, fn() -> Histogram>;

pub struct Metrics {
    ended: Family<Labels<2>, Counter>,
    rows: Family<Labels<2>, Counter>,
    waits: Times,
    runs: Times,
    pub calls: Family<[(&'static str, &'static str); 2], Counter>,
    pub open_calls: Gauge,
    pub connections: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        // From a millisecond to some five hours.
        let times = || Times::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 13)));
        let (ended, rows, calls, open_calls, connections) = Default::default();
        Self { ended, rows, waits: times(), runs: times(), calls, open_calls, connections }
    }
}

fn priority(priority: Priority) -> (&'static str, String) {
    ("priority", format!("{priority:?}").to_lowercase())
}

impl Metrics {
    pub fn job_ended(&self, job: &Job) {
        let dsa = ("dsa", job.dsa.clone());
        self.ended.get_or_create(&[dsa.clone(), ("state", job.state.name().to_owned())]).inc();
        let (given, rejected) = (job.outputs().map(|it| job.steps[it].rows[1]), job.steps.iter().map(|it| it.rows[2]));
        for (kind, rows) in [("input", job.steps[0].rows[0]), ("output", given.sum()), ("rejected", rejected.sum())] {
            self.rows.get_or_create(&[dsa.clone(), ("kind", kind.to_owned())]).inc_by(rows);
        }
        if let Some((started, ended)) = job.started.zip(job.ended) {
            let priority = [priority(job.priority)];
            self.waits.get_or_create(&priority).observe((started - job.created).as_seconds_f64());
            self.runs.get_or_create(&priority).observe((ended - started).as_seconds_f64());
        }
    }
}

impl Jobs {
    pub fn metrics(&self) -> &Metrics {
        &self.ledger.observers.metrics
    }

    /// In the OpenMetrics text format. This may block.
    pub fn render_metrics(&self) -> String {
        let (mut all, counts, store) = (Registry::default(), self.metrics(), &self.ledger.store);
        register_process(&mut all);
        let ours = all.sub_registry_with_prefix("lenswork");
        ours.register("jobs_ended", "Jobs that have ended", counts.ended.clone());
        ours.register("rows", "Rows of the jobs that have ended", counts.rows.clone());
        ours.register("job_wait_seconds", "From a job's acceptance to its start", counts.waits.clone());
        ours.register("job_run_seconds", "From a job's start to its end", counts.runs.clone());
        ours.register("calls", "Calls that have ended", counts.calls.clone());
        ours.register("open_calls", "Calls under way", counts.open_calls.clone());
        ours.register("connections", "Open connections", counts.connections.clone());

        let (jobs, slots, oldest) =
            <(Family<Labels<2>, Gauge>, Family<Labels<1>, Gauge>, Family<Labels<1>, Gauge>)>::default();
        for lane in [Priority::Low, Priority::Medium, Priority::High] {
            let (load, label) = (self.load(lane), priority(lane));
            for (state, count) in
                [(State::Queued, load.queued), (State::Running, load.taken), (State::Waiting, load.waiting)]
            {
                jobs.get_or_create(&[label.clone(), ("state", format!("{state:?}").to_lowercase())]).set(count as i64);
            }
            let label = [label];
            slots.get_or_create(&label).set(load.slots as i64);
            oldest.get_or_create(&label).set(load.oldest_queued.map_or(0, |time| (Utc::now() - time).num_seconds()));
        }
        ours.register("jobs", "Jobs that have not ended", jobs);
        ours.register("slots", "How many jobs may run at once", slots);
        ours.register("oldest_queued_seconds", "The age of the oldest job that is queued", oldest);

        let delivering = self.ledger.scan(keys::range(keys::delivering, 0..u64::MAX), Order::Ascending, usize::MAX);
        for (name, help, value) in [
            ("ready", "Whether new jobs are accepted", Some(self.readiness().is_ok().into())),
            ("delivering_jobs", "Jobs with mail or uploads yet to go", delivering.ok().map(|it| it.len() as u64)),
            ("project_mistakes", "What `lenswork check` reports", Some(self.catalog.project().problems.len() as u64)),
            ("disk_free_bytes", "Room on the data folder's disk", store.free_bytes().ok()),
            ("record_bytes", "The size of the file of records", store.record_bytes().ok()),
        ] {
            value.into_iter().for_each(|value| ours.register(name, help, ConstGauge::new(value as i64)));
        }
        let mut text = String::new();
        text::encode(&mut text, &all).map(|()| text).unwrap_or_default()
    }
}

/// Under the names that Prometheus's own libraries use. Only Linux has them.
fn register_process(registry: &mut Registry) {
    const TICKS_A_SECOND: f64 = 100.0;
    if let Ok(stat) = Stat::from_file("/proc/self/stat") {
        let seconds = (stat.utime + stat.stime) as f64 / TICKS_A_SECOND;
        registry.register("process_cpu_seconds", "CPU time", ConstCounter::new(seconds));
        registry.register("process_threads", "Threads", ConstGauge::new(stat.num_threads));
    }
    if let Some(kib) = Status::from_file("/proc/self/status").ok().and_then(|status| status.vmrss) {
        registry.register("process_resident_memory_bytes", "Resident memory", ConstGauge::new(kib as i64 * 1024));
    }
    if let Ok(files) = std::fs::read_dir("/proc/self/fd") {
        registry.register("process_open_fds", "Open file descriptors", ConstGauge::new(files.count() as i64));
    }
}
