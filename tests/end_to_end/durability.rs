//! No job whose id was returned is lost or wrong, whatever stops the server.

use std::{process::Command, sync::Arc, time::Duration};

use parking_lot::Mutex;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::{
    lifecycle::{GATED, gated},
    support::*,
};

#[tokio::test]
async fn running_and_queued_jobs_resume_with_the_dsa_that_they_started_with() {
    for is_killed in [true, false] {
        let (database, project, mut server) = gated("slots: {medium: 1}").await;
        let running = server.start_lines(options("gated"), &["1"]).await.unwrap();
        let queued = server.start_lines(options("gated"), &["2"]).await.unwrap();
        let early = server.rows(running, "early").await.unwrap();
        eventually("the query waits", async || database.active_statements().await == 1).await;
        assert_contains(&project.run("lenswork serve --listen 127.0.0.1:0").unwrap_err(), "is in use by process");
        if !is_killed {
            let waiting = server.client().get_result_step_data(read(running, "late")).await.unwrap().into_inner();
            let (status, waited) = tokio::join!(server.terminate(), all(waiting));
            assert!(status.success());
            assert_refused(waited, "UNAVAILABLE", "stopping");
            eventually("its statement has stopped", async || database.active_statements().await == 0).await;
        }
        drop(server);

        project.write("dsas/gated.yaml", GATED.replace("first", "second"));
        let server = Server::start(&project).await;
        let new = server.start_lines(options("gated"), &["3"]).await.unwrap();
        database.open_gate().await;
        for (id, expected) in [(running, ["1", "first"]), (queued, ["2", "first"]), (new, ["3", "second"])] {
            assert_eq!(server.rows(id, "late").await.unwrap(), [expected]);
        }
        // Its random token would differ if the completed output had been made again.
        assert_eq!(
            table(
                server.chunks(api::GetResultStepDataRequest { again: true, ..read(running, "early") }).await.unwrap()
            ),
            early
        );
    }
}

const TWO_STAGES: &str = "
input: {fields: [tag, {n: integer}]}
steps:
  twice: {map: {n: n * 2}}
  rows: {output: all}
  sums: {from: [twice, twice], output: [n]}";

/// A job whose id came back.
#[derive(Clone)]
struct Accepted {
    id: i64,
    tag: String,
    rows: usize,
}

fn request(tag: &str, rows: usize) -> (api::JobOptions, Vec<String>) {
    let options = api::JobOptions { request_id: tag.to_owned(), priority: (rows % 4) as i32, ..options("work") };
    (options, (0..rows).map(|n| format!("{tag}\t{n}")).collect())
}

/// Starts jobs of all sizes until the server goes. Returns the request that was under way.
async fn call_until_killed(
    mut client: Client,
    name: String,
    mut random: TestRng,
    accepted: Arc<Mutex<Vec<Accepted>>>,
) -> (String, usize) {
    for count in 0.. {
        let rows = random.next_u32() as usize % [10, 10, 10, 1000, 1000, 9000][random.next_u32() as usize % 6];
        let tag = format!("{name}-{count}");
        let (options, lines) = request(&tag, rows);
        match client.start_arr(api::StartArrRequest { options: Some(options), lines }).await {
            Ok(reply) => accepted.lock().push(Accepted { id: reply.into_inner().job_id, tag, rows }),
            Err(_) => return (tag, rows),
        }
    }
    unreachable!("the count does not end")
}

async fn verify(server: &Server, mut accepted: Vec<Accepted>) {
    accepted.sort_by_key(|job| job.id);
    assert!(accepted.windows(2).all(|pair| pair[0].id < pair[1].id), "an id was given twice");
    for Accepted { id, tag, rows } in accepted {
        let doubled = || (0..rows).map(|n| (2 * n).to_string());
        assert!(server.rows(id, "rows").await.unwrap().into_iter().eq(doubled().map(|n| [tag.clone(), n])), "job {id}");
        assert!(
            server.rows(id, "sums").await.unwrap().into_iter().eq(doubled().chain(doubled()).map(|n| [n])),
            "job {id}"
        );
    }
}

fn working_project() -> Project {
    Project::new(&[("dsas/work.yaml", TWO_STAGES), ("lenswork.yaml", "min_free_disk_mb: 0")])
}

/// A file system of its own for the project's data folder.
struct Mounted<'a>(&'a Project);

impl<'a> Mounted<'a> {
    fn new(project: &'a Project, what: &str) -> Self {
        project.run(&format!("mkdir .lenswork && mount {what} .lenswork")).unwrap();
        Self(project)
    }
}

impl Drop for Mounted<'_> {
    fn drop(&mut self) {
        let _ = self.0.run("umount --lazy .lenswork");
    }
}

async fn kill_under_load(project: &Project, kills: usize, kill: impl Fn(Server)) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let (accepted, mut unanswered) = (Arc::new(Mutex::new(Vec::new())), Vec::new());
    for round in 0..kills {
        if round % 3 == 2 {
            let mut opening = Server::spawn(project, Command::new(BINARY));
            tokio::time::sleep(Duration::from_millis(random.next_u64() % 150)).await;
            opening.kill().and_then(|()| opening.wait()).unwrap();
        }
        let (server, before) = (Server::start(project).await, accepted.lock().len());
        let callers: Vec<_> = (0..6)
            .map(|caller| {
                let seed = TestRng::from_seed(RngAlgorithm::ChaCha, &[random.next_u32() as u8; 32]);
                tokio::spawn(call_until_killed(server.client(), format!("{round}-{caller}"), seed, accepted.clone()))
            })
            .collect();
        eventually("the load is on", async || accepted.lock().len() > before).await;
        tokio::time::sleep(Duration::from_millis(random.next_u64() % 300)).await;
        kill(server);
        unanswered.extend(futures::future::try_join_all(callers).await.unwrap());
    }

    // A caller who got no answer asks again, and gets one job whether or not the first try was stored.
    let server = Server::start(project).await;
    let mut accepted = accepted.lock().clone();
    for (tag, rows) in unanswered {
        let (options, lines) = request(&tag, rows);
        accepted.push(Accepted { id: server.start_lines(options, &lines).await.unwrap(), tag, rows });
    }
    let (mut listing, mut stored) = (api::ListJobsRequest { page_size: 1000, ..Default::default() }, 0);
    while stored == 0 || !listing.page_token.is_empty() {
        let page = server.listed(listing.clone()).await;
        (stored, listing.page_token) = (stored + page.jobs.len(), page.next_page_token);
    }
    assert_eq!(stored, accepted.len());
    verify(&server, accepted).await;
    assert_eq!(project.path(".lenswork/sled/blobs").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn no_job_is_lost_when_the_server_is_killed_at_random() {
    kill_under_load(&working_project(), 10, drop).await;
}

#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn no_job_is_lost_in_a_hundred_kills() {
    kill_under_load(&working_project(), 100, drop).await;
}

#[tokio::test]
async fn new_jobs_are_refused_while_the_disk_is_low() {
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("lenswork.yaml", "min_free_disk_mb: 999999999999")]);
    let server = Server::start(&project).await;
    assert_refused(server.start_lines(options("echo"), &["1\ta"]).await, "LIMIT_EXCEEDED", "MB free");
}

/// The data folder is a small file system of its own, which a filler file fills and then frees.
#[tokio::test]
#[ignore = "needs the right to mount: run by tests/run --all"]
async fn a_full_disk_loses_no_job_and_needs_no_restart() {
    let project = working_project();
    let _mounted = Mounted::new(&project, "-t tmpfs -o size=128m tmpfs");
    let server = Server::start(&project).await;

    let (mut accepted, mut refused) = (Vec::new(), 0);
    for count in 0..300 {
        match count {
            50 | 60 | 70 => _ = project.run("cat /dev/zero >>.lenswork/filler").unwrap_err(),
            200 => _ = project.run("rm .lenswork/filler && sleep 2").unwrap(),
            _ => {}
        }
        let (tag, (options, lines)) = (count.to_string(), request(&count.to_string(), 8));
        match server.start_lines(options, &lines).await {
            Ok(id) => accepted.push(Accepted { id, tag, rows: 8 }),
            Err(status) if (50..200).contains(&count) => refused += usize::from(!status.message().is_empty()),
            Err(status) => panic!("job {count}: {status}"),
        }
    }
    assert!(refused > 0);
    drop(server);
    verify(&Server::start(&project).await, accepted).await;
}

/// ext4 is told to stop at once and write nothing more, not even its journal: all that was not synced is gone.
#[tokio::test]
#[ignore = "needs the right to mount: run by tests/run --all"]
async fn no_job_is_lost_when_the_power_is_cut() {
    const SHUT_DOWN: &str =
        "import fcntl, os; fcntl.ioctl(os.open('.lenswork', os.O_RDONLY), 0x8004587D, bytes([2, 0, 0, 0]))";
    let project = working_project();
    project.run("truncate -s 2G disk && mkfs.ext4 -q disk").unwrap();
    let _mounted = Mounted::new(&project, "-o loop disk");
    let cut_power = |server| {
        project.run(&format!("python3 -c \"{SHUT_DOWN}\"")).unwrap();
        drop(server);
        project.run("umount .lenswork && mount -o loop disk .lenswork").unwrap();
    };
    kill_under_load(&project, 20, cut_power).await;
}
