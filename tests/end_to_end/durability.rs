//! No job whose id was returned is lost or wrong, whatever stops the server.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use lenswork_api::variable_service_client::VariableServiceClient;
use parking_lot::Mutex;
use proptest::prelude::Rng;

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

/// A job whose id came back.
type Accepted = (i64, Work);

/// Starts jobs until the server goes. Returns the request that was under way.
async fn call_until_killed(mut client: Client, caller: u64, accepted: Arc<Mutex<Vec<Accepted>>>) -> Work {
    let mut random = seeded(caller);
    for count in 0.. {
        let work = Work::random(format!("{caller}-{count}"), &mut random);
        match client.start_arr(work.request()).await {
            Ok(reply) => accepted.lock().push((reply.into_inner().job_id, work)),
            Err(_) => return work,
        }
        // Or else the queue would only grow, and no kill would meet a late job at work.
        tokio::time::sleep(Duration::from_millis(random.next_u64() % 100)).await;
    }
    unreachable!("the count does not end")
}

/// Each job has completed with the right rows, and each side effect is there once.
async fn verify(server: &Server, database: &Postgres, mut accepted: Vec<Accepted>) {
    accepted.sort_by_key(|(id, _)| *id);
    assert!(accepted.windows(2).all(|pair| pair[0].0 < pair[1].0), "an id was given twice");
    let (mut loaded, mut counted) = (BTreeMap::new(), 0);
    for (id, Work { dsa, tag, rows }) in accepted {
        let (job, doubled) = (server.ended(id).await, || (0..rows).map(|n| (2 * n).to_string()));
        assert_eq!((job.state(), job.error), (api::JobState::Completed, None), "job {id}");
        match dsa {
            "counting" => counted += 1,
            "pure" => {
                let (given, sums) = (server.rows(id, "rows").await.unwrap(), server.rows(id, "sums").await.unwrap());
                assert!(given.into_iter().eq(doubled().map(|n| [tag.clone(), n])), "job {id}");
                assert!(sums.into_iter().eq(doubled().chain(doubled()).map(|n| [n])), "job {id}");
            }
            _ => loaded.extend((rows > 0).then_some((tag, [rows as i64; 2]))),
        }
    }
    let saved = database.client.query("select tag, count(*), count(distinct n) from saved group by tag", &[]).await;
    assert!(BTreeMap::from_iter(saved.unwrap().iter().map(|row| (row.get(0), [row.get(1), row.get(2)]))) == loaded);
    let runs = api::GetVariableRequest { name: "RUNS".into(), ..Default::default() };
    let runs = VariableServiceClient::new(server.channel.clone()).get_variable(runs).await.unwrap().into_inner();
    assert_eq!(runs.variable.unwrap().value, Some(counted.to_string()));
}

async fn working_project() -> (Postgres, Project) {
    let database = Postgres::new().await;
    database.execute("create table saved (tag text, n bigint)").await;
    let project = mixed_project(&database.settings(), "");
    (database, project)
}

/// A file system of its own for the project's data folder.
struct Mounted<'a>(&'a Project);

impl<'a> Mounted<'a> {
    /// Without the right to mount, the test is skipped.
    fn new(project: &'a Project, what: &str) -> Option<Self> {
        let mounted = project.run(&format!("mkdir .lenswork && mount {what} .lenswork"));
        mounted.map_err(|cause| say_skipped(&cause)).ok().map(|_| Self(project))
    }
}

impl Drop for Mounted<'_> {
    fn drop(&mut self) {
        let _ = self.0.run("umount --lazy .lenswork");
    }
}

/// Every third of the `kills` meets a server that is starting.
async fn kill_under_load((database, project): &(Postgres, Project), kills: u64, kill: impl Fn(Server)) {
    let (mut random, accepted, mut unanswered) = (seeded(7), Arc::new(Mutex::new(Vec::new())), Vec::new());
    let (mut start_up, mut resumed) = (Duration::ZERO, 0);
    for round in 0..kills {
        if round % 3 == 2 {
            let mut opening = Server::spawn(project, Server::command());
            tokio::time::sleep(start_up * (random.next_u32() % 100) / 100).await;
            opening.kill().and_then(|()| opening.wait()).unwrap();
            continue;
        }
        let (began, before) = (Instant::now(), accepted.lock().len());
        let server = Server::start(project).await;
        (start_up, resumed) = (began.elapsed(), resumed + usize::from(server.log().contains("jobs resumed")));
        let callers =
            (0..6).map(|caller| tokio::spawn(call_until_killed(server.client(), round * 6 + caller, accepted.clone())));
        let callers = Vec::from_iter(callers);
        eventually("the load is on", async || accepted.lock().len() > before).await;
        tokio::time::sleep(Duration::from_millis(random.next_u64() % 300)).await;
        kill(server);
        unanswered.extend(futures::future::try_join_all(callers).await.unwrap());
    }

    // A caller who got no answer asks again, and gets one job whether or not the first try was stored.
    let server = Server::start(project).await;
    let mut accepted = accepted.lock().clone();
    for work in unanswered {
        accepted.push((server.client().start_arr(work.request()).await.unwrap().into_inner().job_id, work));
    }
    let (mut listing, mut stored) = (api::ListJobsRequest { page_size: 1000, ..Default::default() }, 0);
    while stored == 0 || !listing.page_token.is_empty() {
        let page = server.listed(listing.clone()).await;
        (stored, listing.page_token) =
            (stored + page.jobs.iter().filter(|job| job.parent_id == 0).count(), page.next_page_token);
    }
    assert_eq!(stored, accepted.len());
    let with_effects = accepted.iter().filter(|(_, work)| work.dsa != "pure").count();
    verify(&server, database, accepted).await;
    assert_eq!(project.path(".lenswork/sled/blobs").read_dir().unwrap().count(), 0);
    println!("{kills} kills, {resumed} starts that resumed jobs, {stored} jobs, {with_effects} with side effects");
}

#[tokio::test]
async fn no_job_is_lost_when_the_server_is_killed_at_random() {
    kill_under_load(&working_project().await, 12, drop).await;
}

#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn no_job_is_lost_in_a_thousand_kills() {
    kill_under_load(&working_project().await, 1000, drop).await;
}

#[tokio::test]
async fn a_damaged_payload_file_fails_only_its_own_job() {
    let (database, project, server) = gated("slots: {medium: 1}").await;
    let rows = vec!["1\ta"; 30_000];
    let mut done = Vec::new();
    for _ in 0..4 {
        done.push(server.ended(server.start_lines(options("echo"), &rows).await.unwrap()).await.id);
    }
    server.start_lines(options("gated"), &["1"]).await.unwrap();
    let (file, mut queued) = (format!("id,text\n{}", "1,a\n".repeat(30_000)), Vec::new());
    for part in [
        api::UploadJobRequest { lines: rows.iter().map(ToString::to_string).collect(), ..Default::default() },
        api::UploadJobRequest { file: file.into(), ..Default::default() },
    ] {
        for _ in 0..4 {
            queued.push(server.upload(options("echo"), [part.clone()]).await.unwrap());
        }
    }
    drop(server);

    // Of each four: one is cut short, one altered, one deleted and one left alone.
    let files = project.run("ls -v .lenswork/payloads").unwrap();
    assert_eq!(files.lines().count(), 12);
    for (file, damage) in files.lines().zip(
        ["truncate -s -9 $F", "echo 2 | dd of=$F bs=1 count=1 seek=70000 conv=notrunc", "rm $F", ":"].iter().cycle(),
    ) {
        project.run(&format!("F=.lenswork/payloads/{file}; {damage}")).unwrap();
    }
    let server = Server::start(&project).await;
    database.open_gate().await;
    for (at, id) in done.iter().chain(&queued).enumerate() {
        match server.rows(*id, "").await {
            given if at % 4 == 3 => assert_eq!(given.unwrap(), vec![["1", "a"]; 30_000]),
            given => assert_refused(given, if at < 4 { "INTERNAL" } else { "JOB_FAILED" }, "stored data is damaged"),
        }
    }
}

#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn a_job_that_keeps_ending_the_server_is_given_up_and_the_others_are_not() {
    let (database, project, server) = gated("").await;
    let task = "import os, time; time.sleep(0.5); os.kill(os.getppid(), 9)";
    project.write(
        "dsas/fatal.yaml",
        format!("steps: {{kill: {{idempotent: true, procedure: [{{target: {{python: '{task}'}}}}]}}}}"),
    );
    let fatal = server.start_query(options("fatal"), &[]).await.unwrap();
    let (innocent, mut server, mut crashes) = (server.start_lines(options("gated"), &["1"]).await.unwrap(), server, 0);
    while server.job_after(fatal, Duration::from_secs(60)).await.is_err() {
        drop(server);
        (server, crashes) = (Server::start(&project).await, crashes + 1);
        assert!(crashes < 20);
    }
    assert_contains(&server.job(fatal).await.error.unwrap().message, "the server has ended 15 times");
    database.open_gate().await;
    assert_eq!(server.rows(innocent, "late").await.unwrap(), [["1", "first"]]);
}

#[tokio::test]
async fn new_jobs_are_refused_while_the_disk_is_low() {
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("lenswork.yaml", "min_free_disk_mb: 999999999999")]);
    let server = Server::start(&project).await;
    assert_refused(server.start_lines(options("echo"), &["1\ta"]).await, "LIMIT_EXCEEDED", "MB free");
}

/// The data folder is a small file system of its own, which a filler file fills and then frees.
#[tokio::test]
async fn a_full_disk_loses_no_job_and_needs_no_restart() {
    let (database, project) = working_project().await;
    let Some(_mounted) = Mounted::new(&project, "-t tmpfs -o size=128m tmpfs") else { return };
    let server = Server::start(&project).await;

    let (mut random, mut accepted, mut refused) = (seeded(3), Vec::new(), Vec::new());
    let is_ready = || project.curl(&format!("{}/readyz", server.address)).status == 200;
    for count in 0..300 {
        match count {
            50 | 60 | 70 => _ = project.run("cat /dev/zero >>.lenswork/filler").unwrap_err(),
            200 => {
                project.run("rm .lenswork/filler").unwrap();
                eventually("it is ready", async || is_ready()).await;
            }
            _ => {}
        }
        let work = Work::random(count.to_string(), &mut random);
        match server.client().start_arr(work.request()).await {
            Ok(reply) => accepted.push((reply.into_inner().job_id, work)),
            Err(_) if (50..200).contains(&count) => refused.push(work),
            Err(status) => panic!("job {count}: {status}"),
        }
    }
    assert!(!refused.is_empty());
    println!("{} of 300 jobs were refused while the disk was full", refused.len());
    // A start that has reported an error may have been stored all the same.
    for work in refused {
        accepted.push((server.client().start_arr(work.request()).await.unwrap().into_inner().job_id, work));
    }
    for (job_id, work) in accepted.iter().cloned() {
        if let Some(error) = server.ended(job_id).await.error {
            assert_ne!(work.dsa, "pure", "{error:?}");
            println!("job {job_id} is retried after: {}", error.message);
            server.client().retry_job(api::RetryJobRequest { job_id }).await.unwrap();
        }
    }
    drop(server);
    verify(&Server::start(&project).await, &database, accepted).await;
}

/// ext4 is told to stop at once and write nothing more, not even its journal: all that was not synced is gone.
async fn cut_power_under_load(kills: u64) {
    const SHUT_DOWN: &str =
        "import fcntl, os; fcntl.ioctl(os.open('.lenswork', os.O_RDONLY), 0x8004587D, bytes([2, 0, 0, 0]))";
    let working = working_project().await;
    let project = &working.1;
    if let Err(cause) = project.run("truncate -s 2G disk && mkfs.ext4 -q disk") {
        return say_skipped(&cause);
    }
    let Some(_mounted) = Mounted::new(project, "-o loop disk") else { return };
    let cut_power = |server| {
        project.run(&format!("python3 -c \"{SHUT_DOWN}\"")).unwrap();
        drop(server);
        project.run("umount .lenswork && mount -o loop disk .lenswork").unwrap();
    };
    kill_under_load(&working, kills, cut_power).await;
}

#[tokio::test]
async fn no_job_is_lost_when_the_power_is_cut() {
    cut_power_under_load(4).await;
}

#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn no_job_is_lost_in_forty_power_cuts() {
    cut_power_under_load(60).await;
}
