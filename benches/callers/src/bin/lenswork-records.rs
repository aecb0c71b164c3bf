//! Sends the rows of a TSV file as records, and reads the result's. It prints the seconds, and their number.
//!
//! Usage: `lenswork-records ADDRESS DSA FILE`.

use std::time::Instant;

use anyhow::bail;
use lenswork_api::{self as api, job_service_client::JobServiceClient};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RECORDS_PER_PART: usize = 2000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [address, dsa, file] = &arguments[..] else { bail!("usage: ADDRESS DSA FILE") };
    let text = std::fs::read_to_string(file)?;
    let lines: Vec<&str> = text.lines().skip(1).collect();
    let record = |line: &&str| api::Record { fields: line.split('\t').map(String::from).collect(), nulls: Vec::new() };
    let parts = lines.chunks(RECORDS_PER_PART).map(|lines| lines.iter().map(record).collect());
    let mut parts: Vec<_> = parts.map(|records| api::UploadJobRequest { records, ..Default::default() }).collect();
    parts[0].options = Some(api::JobOptions { dsa: dsa.clone(), ..Default::default() });
    let mut client = JobServiceClient::connect(format!("http://{address}")).await?;

    let (began, mut rows) = (Instant::now(), 0);
    let job_id = client.upload_job(tokio_stream::iter(parts)).await?.into_inner().job_id;
    let request = api::GetResultDataRequest { job_id, wait: true, ..Default::default() };
    let mut replies = client.get_result_data(request).await?.into_inner();
    while let Some(reply) = replies.message().await? {
        rows += reply.chunk.map_or(0, |chunk| chunk.records.len());
    }
    println!("{} {rows}", began.elapsed().as_secs_f64());
    Ok(())
}
