//! The callers of W1: each sends a job of ten rows, waits for its result, checks it, and sends the next.
//!
//! Usage: `lenswork-small-jobs ADDRESS run|fetch CALLERS SECONDS [high]`. It prints one line of JSON.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use lenswork_api::{self as api, job_service_client::JobServiceClient};
use tonic::transport::Channel;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone)]
struct Caller {
    client: JobServiceClient<Channel>,
    options: api::JobOptions,
    rows: Vec<api::Record>,
    expected: Vec<api::Record>,
    fetches: bool,
}

impl Caller {
    async fn one_job(&mut self) -> anyhow::Result<()> {
        let (options, records) = (Some(self.options.clone()), self.rows.clone());
        let mut result = Vec::new();
        if self.fetches {
            let job_id = self.client.start_job(api::StartJobRequest { options, records }).await?.into_inner().job_id;
            let request = api::GetResultDataRequest { job_id, wait: true, ..Default::default() };
            let mut replies = self.client.get_result_data(request).await?.into_inner();
            while let Some(reply) = replies.message().await? {
                result.extend(reply.chunk.unwrap_or_default().records);
            }
        } else {
            let mut replies =
                self.client.run_job(api::RunJobRequest { options, records, ..Default::default() }).await?.into_inner();
            while let Some(reply) = replies.message().await? {
                ensure!(reply.job_id > 0, "the job was not stored");
                result.extend(reply.chunk.unwrap_or_default().records);
            }
        }
        ensure!(result == self.expected, "a job gave {result:?}");
        Ok(())
    }

    async fn until(mut self, end: Instant) -> anyhow::Result<Vec<Duration>> {
        let mut times = Vec::new();
        while Instant::now() < end {
            let sent = Instant::now();
            self.one_job().await?;
            times.push(sent.elapsed());
        }
        Ok(times)
    }
}

// One thread and one connection, as the peer's callers have.
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [address, mode, callers, seconds, priority @ ..] = &arguments[..] else {
        bail!("usage: ADDRESS run|fetch CALLERS SECONDS [high]")
    };
    let record = |fields: Vec<String>| api::Record { fields, nulls: Vec::new() };
    let rows: Vec<_> = (0..10)
        .map(|i| {
            record(vec![format!("  part-{i:04} "), format!(" res 10k ohm 1% 0603 smd lot {i}  "), " acme corp ".into()])
        })
        .collect();
    let priority = if priority.is_empty() { api::Priority::Medium } else { api::Priority::High };
    let caller = Caller {
        client: JobServiceClient::connect(format!("http://{address}")).await?,
        options: api::JobOptions { dsa: "small".into(), priority: priority.into(), ..Default::default() },
        expected: rows
            .iter()
            .map(|row| record(row.fields.iter().map(|field| field.trim().to_uppercase()).collect()))
            .collect(),
        fetches: mode == "fetch",
        rows,
    };

    let begin = Instant::now();
    let end = begin + Duration::from_secs_f64(seconds.parse()?);
    let running: Vec<_> = (0..callers.parse::<usize>()?).map(|_| tokio::spawn(caller.clone().until(end))).collect();
    let mut times = Vec::new();
    for caller in running {
        times.extend(caller.await??);
    }
    let jobs_per_s = times.len() as f64 / begin.elapsed().as_secs_f64();
    times.sort();
    let ms_at = |share: f64| times[(times.len() as f64 * share) as usize].as_micros() as f64 / 1e3;
    println!(
        "{}",
        serde_json::json!({"n": times.len(), "p50_ms": ms_at(0.5), "p99_ms": ms_at(0.99), "jobs_per_s": jobs_per_s.round()})
    );
    Ok(())
}
