//! Whatever is killed or cut off, no side effect is repeated or lost unnoticed.

use std::time::Duration;

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::support::*;

on_each_database!(servers: a_receipt_decides_after_a_cut_commit, cancelling_stops_the_statement);
on_each_database!(the_target_ends_equal_to_the_source);

const COUNTED: &str = "
variables: {RUNS: {type: integer, default: 0}}
steps:
  first: {procedure: [{target: {connection: side, sql: \"<? int kept = 40; ?> insert into trail values ('first')\"}}]}
  work:
    procedure:
      - target: {connection: db, sql: 'insert into trail values (<?= ++kept ?>)'}
      - {sets: RUNS, target: {connection: db, sql: 'select :RUNS + 1'}}
      MORE
  seen: {query: {connection: side, sql: 'select <?= kept ?> as kept, #RUNS as runs'}}
  out: {output: all}";

/// A project in which `db` goes through a relay, and `side` does not.
async fn relayed(db: &Database, keys: &str, more: &str) -> (Project, Relay) {
    db.execute("drop table if exists trail; create table trail (what varchar(9))").await;
    let (through, relay) = db.relayed().await;
    let side = db.keys().replace("127.0.0.1", "localhost");
    let settings = format!("connections: {{db: {{{through}{keys}}}, side: {{{side}}}}}");
    let dsa = COUNTED.replace("      MORE", more);
    (Project::new(&[("lenswork.yaml", &settings), ("dsas/counted.yaml", &dsa)]), relay)
}

/// Starts the job, and kills the server while it waits for its commit.
async fn killed_at(moment: Moment, project: &Project, relay: &Relay) -> (Server, i64) {
    let server = Server::start(project).await;
    relay.plan(Some(Cut { moment, fault: Fault::Vanish }));
    let id = server.start_query(options("counted"), &[]).await.unwrap();
    relay.until_cut().await;
    drop(server);
    (Server::start(project).await, id)
}

async fn retry(server: &Server, job_id: i64) -> Result<(), tonic::Status> {
    server.client().retry_job(api::RetryJobRequest { job_id }).await.map(drop)
}

const TRAIL: &str = "select what from trail order by what";

async fn a_receipt_decides_after_a_cut_commit(db: Database) {
    for moment in [Moment::BeforeCommit, Moment::AfterCommit] {
        let (project, relay) = relayed(&db, "", "").await;
        let (server, id) = killed_at(moment, &project, &relay).await;
        assert_eq!(server.rows(id, "").await.unwrap(), [["41", "1"]], "{moment:?}");
        assert_eq!(db.rows(TRAIL).await, "41, first");

        // The same, when only the connection goes.
        relay.plan(Some(Cut { moment, fault: Fault::Close }));
        let id = server.start_query(options("counted"), &[]).await.unwrap();
        assert_eq!(server.ended(id).await.error.is_some(), moment == Moment::BeforeCommit);
        if moment == Moment::BeforeCommit {
            retry(&server, id).await.unwrap();
        }
        assert_eq!(server.rows(id, "").await.unwrap(), [["41", "2"]], "{moment:?}");
        assert_eq!(db.rows(TRAIL).await, "41, 41, first, first");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_next_job_settles_what_a_killed_command_has_left() {
    let db = Database::new(Kind::Postgres).await;
    for (moment, runs, trail) in [(Moment::BeforeCommit, 1, "41"), (Moment::AfterCommit, 2, "41, 41")] {
        let (project, relay) = relayed(&db, "", "").await;
        relay.plan(Some(Cut { moment, fault: Fault::Vanish }));
        let mut command = project.shell("exec lenswork run dsas/counted.yaml").spawn().unwrap();
        relay.until_cut().await;
        command.kill().and_then(|()| command.wait()).unwrap();
        assert_eq!(project.run("lenswork run dsas/counted.yaml").unwrap(), format!("kept\truns\n41\t{runs}\n"));
        assert_eq!(db.rows(TRAIL).await, format!("{trail}, first, first"));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn without_a_receipt_a_person_decides() {
    let db = Database::new(Kind::Postgres).await;
    for (keys, more, cause) in [
        (", receipts: false", "", "keeps no receipts"),
        (
            "",
            "      - target: {connection: side, sql: 'create table if not exists other (n int); insert into other values (1)'}",
            "more than one database",
        ),
        ("", "      - target: {python: pass}", "Python"),
        ("", "      - target: {connection: db, sql: vacuum trail}", "commits by itself"),
    ] {
        let (project, relay) = relayed(&db, keys, more).await;
        let (server, id) = killed_at(Moment::BeforeCommit, &project, &relay).await;
        let error = server.ended(id).await.error.unwrap();
        assert_eq!((error.reason(), &*error.step), (api::ErrorReason::Interrupted, "work"), "{}", error.message);
        assert_contains(&error.message, cause);
        assert_eq!(db.rows(TRAIL).await, "first");
        retry(&server, id).await.unwrap();
        assert_eq!(server.rows(id, "").await.unwrap(), [["41", "1"]]);
        assert_eq!(db.rows(TRAIL).await, "41, first");
    }

    let (project, relay) = relayed(&db, ", receipts: false", "").await;
    let (server, id) = killed_at(Moment::AfterCommit, &project, &relay).await;
    assert_eq!(server.ended(id).await.error.unwrap().reason(), api::ErrorReason::Interrupted);
    let later = server.start_query(options("counted"), &[]).await.unwrap();
    assert_eq!(server.ended(later).await.error, None);
    assert_refused(retry(&server, id).await, "INTERRUPTED", "has moved the variable `RUNS`");

    let (project, relay) = relayed(&db, ", receipts: false", "    idempotent: true").await;
    let (server, id) = killed_at(Moment::AfterCommit, &project, &relay).await;
    assert_eq!(server.rows(id, "").await.unwrap(), [["41", "1"]]);
    assert_eq!(db.rows(TRAIL).await, "41, 41, first");
}

async fn cancelling_stops_the_statement(db: Database) {
    db.execute("create table trail (what varchar(9))").await;
    let sleep = if db.kind == Kind::Mariadb { "select sleep(300)" } else { "select pg_sleep(300)::text" };
    let work = format!("procedure: [{{target: {{connection: db, sql: \"insert into trail values ('x'); {sleep}\"}}}}]");
    let project = db.project(&[
        ("dsas/query.yaml", &format!("steps: {{work: {{query: {{connection: db, sql: '{sleep}'}}}}}}")),
        ("dsas/work.yaml", &format!("steps: {{work: {{{work}}}}}")),
        ("dsas/timed.yaml", &format!("steps: {{work: {{{work}, timeout: 500ms}}}}")),
    ]);
    let server = Server::start(&project).await;
    for dsa in ["query", "work"] {
        let job_id = server.start_query(options(dsa), &[]).await.unwrap();
        eventually("it sleeps", async || db.running("sleep").await == "1").await;
        server.client().cancel_job(api::CancelJobRequest { job_id }).await.unwrap();
        eventually("it has stopped", async || db.running("sleep").await == "0").await;
        assert_eq!(server.ended(job_id).await.steps[0].state(), api::StepState::Cancelled);
    }
    let timed = server.start_query(options("timed"), &[]).await.unwrap();
    assert_contains(&server.ended(timed).await.error.unwrap().message, "timeout");
    eventually("it has stopped", async || db.running("sleep").await == "0").await;
    assert_eq!(db.rows(TRAIL).await, "");
}

const KEEP: &str = "
steps:
  new: {query: {connection: source, sql: select * from NAME, incremental: {field: clock}}}
  store: {load: {connection: target, table: NAME, template: TEMPLATE}}";

async fn the_target_ends_equal_to_the_source(target: Database) {
    survive(target, 12).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "slow: run by tests/run --all"]
async fn the_target_ends_equal_to_the_source_after_hundreds_of_faults() {
    for kind in [Kind::Sqlite, Kind::Postgres, Kind::Mariadb] {
        survive(Database::new(kind).await, 150).await;
    }
}

async fn survive(target: Database, rounds: u32) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[target.kind as u8; 32]);
    let mut below = |limit: u32| random.next_u32() % limit;
    let source = Database::new(Kind::Sqlite).await;
    let tables = "create table added (id integer, clock integer, word text);
        create table merged (id integer primary key, clock integer, word text)";
    source.execute(tables).await;
    target.execute(tables).await;
    let ((through, relay), has_server) = (target.relayed().await, target.kind != Kind::Sqlite);
    let project = Project::new(&[
        ("lenswork.yaml", &format!("connections: {{source: {{{}}}, target: {{{through}}}}}", source.keys())),
        ("dsas/added.yaml", &KEEP.replace("NAME", "added").replace("TEMPLATE", "append")),
        ("dsas/merged.yaml", &KEEP.replace("NAME", "merged").replace("TEMPLATE", "merge")),
    ]);
    let (mut server, mut clock) = (Server::start(&project).await, 0);
    for round in 0..2 * rounds {
        let name = ["added", "merged"][round as usize % 2];
        let changes = (0..1 + below(200)).map(|_| {
            clock += u32::from(below(100) == 0);
            format!("({}, {clock}, 'round {round}')", below(300))
        });
        source.execute(&format!("replace into {name} values {}", changes.collect::<Vec<_>>().join(", "))).await;

        let moment = [Moment::BeforeCommit, Moment::AfterCommit, Moment::Message(below(30))][below(3) as usize];
        let (is_cut, is_killed) =
            [(true, true), (true, false), (false, true)][if has_server { below(3) } else { 2 } as usize];
        relay.plan(is_cut.then_some(Cut { moment, fault: if is_killed { Fault::Vanish } else { Fault::Close } }));
        let id = server.start_query(options(name), &[]).await.unwrap();
        if is_cut {
            eventually("it is cut or done", async || relay.has_cut() || server.job(id).await.end_time.is_some()).await;
        } else {
            tokio::time::sleep(Duration::from_millis(below(60).into())).await;
        }
        relay.plan(None);
        if is_killed {
            drop(server);
            server = Server::start(&project).await;
        }
        // A failed job is made good by its retry, or by the next job.
        if let Some(error) = server.ended(id).await.error {
            assert!(!is_killed && error.reason() == api::ErrorReason::JobFailed, "round {round}: {}", error.message);
            let id = match below(2) {
                0 => retry(&server, id).await.map(|()| id),
                _ => server.start_query(options(name), &[]).await,
            };
            assert_eq!(server.ended(id.unwrap()).await.error, None);
        }
        let all = format!("select * from {name} order by 1, 2, 3");
        let (mut wanted, mut loaded) = (source.cells(&all).await, target.cells(&all).await);
        wanted.sort();
        loaded.sort();
        assert!(wanted == loaded, "round {round}, {moment:?}: {} rows for {}", loaded.len(), wanted.len());
    }
}
