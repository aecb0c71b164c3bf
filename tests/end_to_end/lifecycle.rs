//! A job's life: slots, waiting, cancelling, stopping and reloading.

use std::time::Duration;

use api::{JobState, Priority, StepState};
use lenswork_api::catalog_service_client::CatalogServiceClient;

use crate::support::*;

/// Its output `early` completes at once, and `late` when the database's gate opens.
pub const GATED: &str = "
input: {fields: [id]}
steps:
  stamp: {map: {version: \"'first'\", token: uuid()}}
  early: {output: all}
  gate: {query: {connection: db, sql: 'select 1 as one from pg_advisory_xact_lock_shared(1)'}}
  late: {from: stamp, after: gate, output: [id, version]}";

pub async fn gated(settings: &str) -> (Postgres, Project, Server) {
    let database = Postgres::new().await;
    database.close_gate().await;
    let project = Project::new(&[
        ("lenswork.yaml", &(database.settings() + settings)),
        ("dsas/gated.yaml", GATED),
        ("dsas/echo.yaml", ECHO),
    ]);
    let server = Server::start(&project).await;
    (database, project, server)
}

fn at(priority: Priority, dsa: &str) -> api::JobOptions {
    api::JobOptions { priority: priority.into(), ..options(dsa) }
}

#[tokio::test]
async fn an_output_can_be_read_while_the_job_goes_on() {
    let (database, _project, server) = gated("").await;
    let id = server.start_lines(options("gated"), &["1"]).await.unwrap();
    let updates = server.client().watch_job(api::WatchJobRequest { job_id: id }).await.unwrap().into_inner();
    assert_eq!(server.rows(id, "early").await.unwrap()[0][..2], ["1", "first"]);
    assert_refused(
        server.chunks(api::GetResultStepDataRequest { wait: false, ..read(id, "late") }).await,
        "JOB_NOT_COMPLETED",
        "still running",
    );
    let job = server.job_after(id, Duration::from_millis(300)).await.unwrap();
    let states: Vec<StepState> = job.steps.iter().map(|step| step.state()).collect();
    assert_eq!(states, [StepState::Completed, StepState::Completed, StepState::Running, StepState::Pending]);

    database.open_gate().await;
    assert_eq!(server.rows(id, "late").await.unwrap(), [["1", "first"]]);
    let states: Vec<JobState> =
        all(updates).await.unwrap().into_iter().map(|update| update.job.unwrap().state()).collect();
    assert!(states.is_sorted() && states.ends_with(&[JobState::Running, JobState::Completed]), "{states:?}");
    let log = server.client().get_job_log(api::GetJobLogRequest { job_id: id }).await.unwrap().into_inner().entries;
    assert!(log.iter().any(|entry| entry.step == "gate" && entry.message.contains("pg_advisory_xact_lock_shared")));
    assert_eq!(log.last().unwrap().message, "completed");
}

#[tokio::test]
async fn an_output_waits_for_the_fail_steps_above_it() {
    let (database, project, server) = gated("").await;
    let guarded = "
input: {fields: [id]}
steps:
  gate: {query: {connection: db, sql: 'select 1 as one from pg_advisory_xact_lock_shared(1)'}}
  stop: {fail: the books are closed}
  out: {from: input, output: all}";
    project.write("dsas/guarded.yaml", guarded);
    let id = server.start_lines(options("guarded"), &["1"]).await.unwrap();
    eventually("the query waits", async || database.active_statements().await == 1).await;
    assert_refused(
        server.chunks(api::GetResultStepDataRequest { wait: false, ..read(id, "out") }).await,
        "JOB_NOT_COMPLETED",
        "",
    );
    database.open_gate().await;
    assert_refused(server.rows(id, "out").await, "JOB_FAILED", "the books are closed");
}

#[tokio::test]
async fn each_priority_has_its_own_slots_and_keeps_its_order() {
    let (database, _project, server) = gated("slots: {low: 1}").await;
    let running = server.start_lines(at(Priority::Low, "gated"), &["1"]).await.unwrap();
    eventually("it has the slot", async || database.active_statements().await == 1).await;
    let mut queued = Vec::new();
    for _ in 0..4 {
        queued.push(server.start_lines(at(Priority::Low, "echo"), &["1\ta"]).await.unwrap());
    }
    for priority in [Priority::Medium, Priority::High] {
        let id = server.start_lines(at(priority, "echo"), &["1\ta"]).await.unwrap();
        assert_eq!(server.ended(id).await.state(), JobState::Completed);
    }
    let waiting = server.listed(api::ListJobsRequest { state: JobState::Queued.into(), ..Default::default() }).await;
    assert!(waiting.jobs.iter().rev().map(|job| job.id).eq(queued.iter().copied()));

    let cancelled = queued.remove(1);
    server.client().cancel_job(api::CancelJobRequest { job_id: cancelled }).await.unwrap();
    database.open_gate().await;
    let mut free_since = server.ended(running).await.end_time.unwrap();
    for id in queued {
        let job = server.ended(id).await;
        let start = job.start_time.unwrap();
        assert!(
            (start.seconds, start.nanos) >= (free_since.seconds, free_since.nanos)
                && job.state() == JobState::Completed
        );
        free_since = job.end_time.unwrap();
    }
    assert_eq!(server.job(cancelled).await.start_time, None);
    assert_refused(
        server.client().cancel_job(api::CancelJobRequest { job_id: running }).await,
        "JOB_ALREADY_ENDED",
        "completed",
    );
}

#[tokio::test]
async fn cancelling_a_job_stops_its_statement_and_frees_its_slot() {
    let database = Postgres::new().await;
    let settings = format!(
        "slots: {{medium: 1}}\nconnections: {{db: {{url: '{}'}}, lite: {{url: 'sqlite:empty.db'}}}}",
        database.url
    );
    let project = Project::new(&[("lenswork.yaml", &settings), ("empty.db", ""), ("dsas/echo.yaml", ECHO)]);
    let server = Server::start(&project).await;
    for (number, step) in [
        "query: {connection: db, sql: SELECT pg_sleep(300)}",
        "query: {connection: lite, sql: 'with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n'}",
        "sql: select max(value % 7) from range(9000000000000)",
    ]
    .into_iter()
    .enumerate()
    {
        project.write(&format!("dsas/endless{number}.yaml"), format!("steps: {{endless: {{{step}}}, out: {{output: all}}}}"));
        let id = server.start_query(options(&format!("endless{number}")), &[]).await.unwrap();
        assert_eq!(server.job_after(id, Duration::from_secs(1)).await.unwrap().state(), JobState::Running);
        for _ in 0..2 {
            let job = server.client().cancel_job(api::CancelJobRequest { job_id: id }).await.unwrap().into_inner().job.unwrap();
            assert_eq!(job.state(), JobState::Cancelled);
            assert!(job.steps.iter().all(|step| step.state() == StepState::Cancelled || step.state() == StepState::Skipped));
        }
        assert_refused(server.rows(id, "").await, "JOB_CANCELLED", "cancelled");
        let next = server.start_lines(options("echo"), &["1\ta"]).await.unwrap();
        assert_eq!(server.ended(next).await.state(), JobState::Completed);
        eventually("the statement has stopped", async || database.active_statements().await == 0).await;
    }
}

#[tokio::test]
async fn an_edit_is_served_and_a_broken_one_is_reported() {
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("dsas/broken.yaml", "steps: {out: {outpt: all}}")]);
    let server = Server::start(&project).await;
    let width =
        async || server.rows(server.start_lines(options("echo"), &["1\ta"]).await.unwrap(), "").await.unwrap()[0].len();
    assert_refused(
        server.start_lines(options("broken"), &[""]).await,
        "DSA_INVALID",
        "dsas/broken.yaml:1:15: unknown key `outpt`",
    );

    project.write("dsas/echo.yaml", ECHO.replace("all", "[text]"));
    eventually("the edit is served", async || width().await == 1).await;
    project.write("dsas/echo.yaml", ECHO.replace("all", "[id, txt]"));
    let mut catalog = CatalogServiceClient::new(server.channel.clone());
    eventually("it is reported", async || {
        catalog.get_server_info(api::GetServerInfoRequest {}).await.unwrap().into_inner().problems.len() == 2
    })
    .await;
    assert_eq!(width().await, 1);
    eventually("it is logged", async || server.log().contains("there is no field `txt`")).await;
}

#[tokio::test]
async fn a_password_that_cannot_be_read_is_logged_before_any_job_needs_it() {
    let settings = "connections: {erp: {url: 'postgres://admin@127.0.0.1/erp', password: {env: ERP_PASSWORD}}}";
    let project = Project::new(&[("lenswork.yaml", settings)]);
    let server = Server::start(&project).await;
    let warning = "its password cannot be read: the environment variable ERP_PASSWORD is not set";
    eventually("it is logged", async || server.log().contains(warning)).await;
}

#[tokio::test]
async fn jobs_are_listed_newest_first_in_pages() {
    let project = Project::new(&[("dsas/a.yaml", ECHO), ("dsas/b.yaml", ECHO)]);
    let server = Server::start(&project).await;
    for id in 1..=300 {
        server
            .start_lines(options(if id % 3 == 0 { "b" } else { "a" }), &[if id == 7 { "short" } else { "1\ta" }])
            .await
            .unwrap();
    }
    let (mut request, mut ids) =
        (api::ListJobsRequest { dsa: "b".into(), page_size: 50, ..Default::default() }, Vec::new());
    for is_last in [false, true] {
        let page = server.listed(request.clone()).await;
        assert_eq!(page.next_page_token.is_empty(), is_last);
        ids.extend(page.jobs.iter().map(|job| job.id));
        request.page_token = page.next_page_token;
    }
    assert!(ids.into_iter().eq((1..=100).rev().map(|n| n * 3)));
    let failed = server.listed(api::ListJobsRequest { state: JobState::Failed.into(), ..Default::default() }).await;
    assert_eq!(failed.jobs.iter().map(|job| job.id).collect::<Vec<_>>(), [7]);
}

#[tokio::test]
async fn the_job_commands_drive_a_server() {
    let (database, project, server) = gated("").await;
    project.write("in.csv", "ID;Text\n007;=1+1\n");
    let job = |line: &str| project.run(&format!("LENSWORK_SERVER={} lenswork job {line}", server.address));
    assert_eq!(job("start echo in.csv --priority High --description $'first\\e[2J' --wait").unwrap(), "1\n");
    assert_eq!(job("results 1 --format csv").unwrap(), "id,text\n007,'=1+1\n");
    assert_contains(&job("results 1").unwrap_err(), "give --again to read it once more (RESULTS_ALREADY_RETRIEVED)");
    assert_eq!(
        job("results 1 --again -o '{step}.jsonl' && cat out.jsonl").unwrap(),
        "{\"id\":\"007\",\"text\":\"=1+1\"}\n"
    );
    assert_contains(&job("show 1").unwrap(), "completed, results retrieved");
    assert_contains(&job("log 1").unwrap(), "1 row in, 1 out");

    assert_eq!(job("start gated - <in.csv").unwrap(), "2\n");
    assert_contains(&job("results 2 --step late --no-wait -o late.csv").unwrap_err(), "JOB_NOT_COMPLETED");
    assert!(!project.path("late.csv").exists());
    assert_eq!(job("cancel 2").unwrap(), "job 2 is cancelled\n");
    let listed = job("list").unwrap();
    assert_eq!(
        listed.lines().map(|line| line.split_whitespace().nth(2).unwrap()).collect::<Vec<_>>(),
        ["STATE", "cancelled", "completed"]
    );
    assert!(!listed.contains('\u{1b}'));
    assert_contains(&job("start echo . ").unwrap_err(), "cannot read the input");
    assert_contains(
        &job("start echo lenswork.yaml --wait").unwrap_err(),
        "job 3 failed: input: the input has no column `id`",
    );
    drop(database);
}
