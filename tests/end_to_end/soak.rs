//! Under a steady load and a short retention, the server's memory, descriptors and disk stay flat.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use crate::support::*;

/// On a busy machine, sled takes a few more segments of 4 MiB before it can use old ones again.
const STORE_SWING_MIB: u64 = 12;

/// `SOAK_SECONDS` shortens or lengthens it.
#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn twenty_minutes_leave_nothing_behind() {
    let length = Duration::from_secs(std::env::var("SOAK_SECONDS").map_or(1200, |it| it.parse().unwrap()));
    let database = Postgres::new().await;
    let project = mixed_project(&database.settings(), "retention: 10s");
    let (server, began, jobs) = (Server::start(&project).await, Instant::now(), Cell::new(0));
    let call = async |caller: u64| {
        let (mut random, mut pace) = (seeded(caller), tokio::time::interval(Duration::from_millis(40)));
        while began.elapsed() < length {
            pace.tick().await;
            let work = Work::random(jobs.replace(jobs.get() + 1).to_string(), &mut random);
            // Each has a connection of its own, so that one that stayed open would show.
            let mut client = Client::connect(format!("http://{}", server.address)).await.unwrap();
            let id = client.start_arr(work.request()).await.unwrap().into_inner().job_id;
            assert_eq!(server.ended(id).await.error, None);
            match (work.dsa, id % 4) {
                ("pure", 0) => server.delete(id).await.unwrap(),
                ("pure", 1) => drop(client.get_result_step_data(read(id, "sums")).await.unwrap()),
                ("pure", _) => assert_eq!(server.rows(id, "rows").await.unwrap().len(), work.rows),
                _ => {}
            }
        }
    };
    let sample = async {
        let mut samples = Vec::new();
        while began.elapsed() < length {
            tokio::time::sleep(length / 100).await;
            let [files, threads] = ["process_open_fds", "process_threads"].map(|name| server.metric(name) as u64);
            let audit = project.mib_in(".lenswork/audit");
            samples.push([server.resident_mib(), files, threads, project.mib_in(".lenswork") - audit, audit]);
            project.run(&format!("echo '# edited' >>dsas/pure.yaml && curl -sf {}/jobs", server.address)).unwrap();
            database.execute("truncate saved").await;
            if samples.len() % 10 == 0 {
                project.run("lenswork backup copy").unwrap();
            }
        }
        samples
    };
    database.execute("create table saved (tag text, n bigint)").await;
    let (_, samples) = tokio::join!(futures::future::join_all((0..4).map(call)), sample);

    println!("{} jobs in {length:?}; the median and the highest of each quarter:", jobs.get());
    let mut growing = Vec::new();
    for (at, name) in ["memory, MiB", "descriptors", "threads", "data folder, MiB", "audit log, MiB"].iter().enumerate()
    {
        let quarters = samples.chunks(samples.len().div_ceil(4)).map(|quarter| {
            let mut values = Vec::from_iter(quarter.iter().map(|sample| sample[at]));
            values.sort();
            (values[values.len() / 2], values[values.len() - 1])
        });
        let quarters = Vec::from_iter(quarters);
        println!("{name}: {quarters:?}");
        // The first quarter fills caches, and the audit log has its own retention.
        let slack = if name.starts_with("data") { STORE_SWING_MIB } else { 5 };
        growing.extend((at < 4 && quarters[3].0 > quarters[1].1.max(quarters[1].0 * 11 / 10) + slack).then_some(*name));
    }
    assert_eq!(growing, [""; 0]);
}
