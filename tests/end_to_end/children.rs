//! The Job Executor on a server, and on rows that come slowly. The rest is in `scenarios/executor.txt`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
    time::Duration,
};

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::support::*;

const JOINED: &str = "
input: {fields: [{id: integer}]}
steps: {all: {sql: \"select string_agg(cast(id as text), '+') as ids from input\"}, out: {output: all}}";

fn grouping(group: &str) -> String {
    format!("input: {{fields: [id]}}\nsteps: {{each: {{run: {{dsa: joined, group: {group}}}}}, out: {{output: all}}}}")
}

#[test]
fn a_group_runs_while_the_input_stays_open() {
    for group in ["{rows: 2}", "{time: 300ms}"] {
        let project = Project::new(&[("dsas/joined.yaml", JOINED), ("dsas/parent.yaml", &grouping(group))]);
        let mut command = project.shell("timeout 60 lenswork run dsas/parent.yaml");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, output) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        let mut lines = output.lines().map(Result::unwrap).skip(1);
        input.write_all(b"id\n1\n2\n").unwrap();
        assert_eq!(lines.next().unwrap(), "1+2");
        input.write_all(b"3\n").unwrap();
        drop(input);
        assert_eq!(lines.collect::<Vec<_>>(), ["3"]);
        assert!(process.wait().unwrap().success());
    }
}

#[tokio::test]
async fn a_slow_child_does_not_shrink_the_next_window() {
    let slow = format!("{JOINED}\n")
        .replace("steps: {", "steps: {nap: {query: {connection: db, sql: 'select pg_sleep(1.5)::text'}}, ");
    let db = Database::new(Kind::Postgres).await;
    let project = db.project(&[
        ("dsas/joined.yaml", &slow.replace("from input\"}", "from input\", after: nap}")),
        ("dsas/parent.yaml", &grouping("{time: 300ms}")),
    ]);
    let rows = "printf 'id\\n1\\n'; until [ -e go ]; do sleep 0.02; done; for n in 2 3 4; do echo $n; sleep 0.05; done";
    let process =
        project.shell(&format!("({rows}) | lenswork run dsas/parent.yaml")).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the first child runs", async || db.running("pg_sleep").await == "1").await;
    project.write("go", "");
    assert_eq!(process.wait_with_output().unwrap().stdout, b"ids\n1\n2+3+4\n");
}

#[test]
fn groups_are_whole_across_batches_and_copies() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let sizes: Vec<u32> =
        (0..300).map(|_| 1 + random.next_u32() % [3, 50, 1500][random.next_u32() as usize % 3]).collect();
    let rows: String =
        sizes.iter().enumerate().map(|(at, size)| format!("{at},{}\n", at % 2).repeat(*size as usize)).collect();
    let parent = "
input: {fields: [{at: integer}, key]}
steps:
  first: {run: {dsa: pass, group: {rows: 777}}}
  each: {run: {dsa: pass, group: {field: key}, copies: 4}}
  sizes: {sql: select ExecutionLinesWritten from each.results order by at}
  out: {output: all}";
    let pass = "input: {fields: [{at: integer}, key]}\nsteps: {out: {output: all}}";
    let project =
        Project::new(&[("dsas/pass.yaml", pass), ("dsas/parent.yaml", parent), ("in.csv", &format!("at,key\n{rows}"))]);
    let printed = project.run("lenswork run dsas/parent.yaml in.csv | tail -n+2").unwrap();
    assert_eq!(printed.lines().map(|size| size.parse().unwrap()).collect::<Vec<u32>>(), sizes);
}

const NOTE: &str = "
params: {id: {type: integer}}
variables: {RUNS: {type: integer, default: 0}}
steps:
  note:
    procedure:
      - target: {connection: db, sql: 'insert into trail values (:id); select pg_advisory_xact_lock_shared(1) where :id = 3'}
      - {sets: RUNS, target: {connection: db, sql: 'select :RUNS + 1'}}
      - target: {connection: db, sql: 'select :id * 10 as tens'}
  out: {output: all}";
const FAN_OUT: &str = "
input: {fields: [id]}
steps:
  each: {run: {dsa: note, params: {id: {field: id}}, copies: COPIES}}
  out: {output: all}
  after: {variable: {name: RUNS, increment: 100}}";

async fn fan_out(copies: u32) -> (Postgres, Project) {
    let database = Postgres::new().await;
    database.execute("create table trail (id int)").await;
    let project = Project::new(&[
        ("lenswork.yaml", &(database.settings() + "slots: {medium: 1}")),
        ("dsas/note.yaml", NOTE),
        ("dsas/parent.yaml", &FAN_OUT.replace("COPIES", &copies.to_string())),
    ]);
    (database, project)
}

async fn trail(database: &Postgres) -> Vec<i32> {
    database.client.query("select id from trail order by id", &[]).await.unwrap().iter().map(|row| row.get(0)).collect()
}

async fn children(server: &Server, parent_id: i64) -> Vec<api::JobState> {
    let jobs = server.listed(api::ListJobsRequest { parent_id, ..Default::default() }).await.jobs;
    assert!(jobs.iter().all(|job| job.parent_id == parent_id));
    jobs.iter().rev().map(api::Job::state).collect()
}

#[tokio::test]
async fn children_take_no_slot_and_end_with_their_parent() {
    use api::JobState::{Cancelled, Completed, Running};
    let (database, project) = fan_out(1).await;
    database.close_gate().await;
    let server = Server::start(&project).await;
    let job_id = server.start_lines(options("parent"), &[1, 2, 3, 4]).await.unwrap();
    let is_at_third = async || children(&server, job_id).await == [Completed, Completed, Running];
    eventually("the third waits", async || is_at_third().await && database.active_statements().await == 1).await;
    server.client().cancel_job(api::CancelJobRequest { job_id }).await.unwrap();
    eventually("its statement has stopped", async || database.active_statements().await == 0).await;
    assert_eq!(children(&server, job_id).await, [Completed, Completed, Cancelled]);

    database.open_gate().await;
    server.client().retry_job(api::RetryJobRequest { job_id }).await.unwrap();
    assert_eq!(server.ended(job_id).await.error, None);
    assert_eq!(server.rows(job_id, "").await.unwrap(), [["10"], ["20"], ["30"], ["40"]]);
    assert_eq!(trail(&database).await, [1, 2, 3, 4]);
}

#[tokio::test]
async fn no_child_runs_twice_whenever_the_server_is_killed() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[8; 32]);
    for copies in [1, 4] {
        let ((database, project), ids) = (fan_out(copies).await, Vec::from_iter(1..=40));
        let (mut server, mut kills) = (Server::start(&project).await, 0);
        let job_id = server.start_lines(options("parent"), &ids).await.unwrap();
        // It writes the children's variable, and so must wait for them all.
        let other = api::JobOptions { params: [("id".into(), "41".into())].into(), priority: 3, ..options("note") };
        let other = server.start_query(other, &[]).await.unwrap();
        while server
            .job_after(job_id, Duration::from_millis(20 + u64::from(random.next_u32() % 200)))
            .await
            .unwrap()
            .end_time
            .is_none()
        {
            drop(server);
            (server, kills) = (Server::start(&project).await, kills + 1);
        }
        assert!(kills > 0);
        assert_eq!([server.ended(job_id).await.error, server.ended(other).await.error], [None, None]);
        assert_eq!(children(&server, job_id).await, [api::JobState::Completed; 40]);
        assert_eq!(server.rows(job_id, "").await.unwrap().len(), 40);
        assert_eq!(trail(&database).await, Vec::from_iter(1..=41));
        assert_eq!(
            project.run("lenswork variable history RUNS | awk '{print $2}' | sed -n 2,4p | xargs").unwrap(),
            "141 140 40\n"
        );
    }
}

#[tokio::test]
async fn a_child_outlasts_its_retention_while_its_parent_can_be_retried() {
    let (database, project) = fan_out(1).await;
    project.write("dsas/note.yaml", format!("retention: 1ms{NOTE}"));
    database.execute("alter table trail add constraint no_two check (id <> 2)").await;
    let server = Server::start(&project).await;
    let job_id = server.start_lines(options("parent"), &[1, 2]).await.unwrap();
    assert_contains(&server.ended(job_id).await.error.unwrap().message, "1 of 2 runs of `note` failed");
    let is_put_off = |job: api::Job| job.expire_time.unwrap().seconds > job.end_time.unwrap().seconds + 3600;
    eventually("its deletion is put off", async || is_put_off(server.job(job_id + 1).await)).await;
    database.execute("alter table trail drop constraint no_two").await;
    server.client().retry_job(api::RetryJobRequest { job_id }).await.unwrap();
    assert_eq!(server.ended(job_id).await.error, None);
    assert_eq!(trail(&database).await, [1, 2]);
}
