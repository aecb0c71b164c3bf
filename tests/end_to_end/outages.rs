//! Database servers that die or hang, and what their drivers would let pass unnoticed.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::support::*;

on_each_database!(servers: a_load_lands_once_whatever_the_server_does, a_slow_statement_is_no_hang, a_lock_makes_no_bad_row);

const ROWS: u32 = 500;
const COPY: &str = "
params: {turn: {type: integer}}
steps:
  read: {query: {connection: db, sql: 'select ${turn} as turn, id, word from origin'}}
  store: {load: {connection: db, table: copies}}";

async fn a_load_lands_once_whatever_the_server_does(db: Database) {
    endure(db, 6, true).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "slow: run by tests/run --all"]
async fn a_load_lands_once_after_hundreds_of_outages() {
    let mut runs = Vec::new();
    for kind in Kind::SERVERS {
        runs.push(endure(Database::new(*kind).await, 120, false));
    }
    futures::future::join_all(runs).await;
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Then {
    Wait,
    Cancel,
    ShutDown,
}

/// `is_quick` leaves out the half minute for which a server that is gone is asked for a receipt.
async fn endure(db: Database, rounds: u32, is_quick: bool) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[db.kind as u8; 32]);
    let mut below = |limit: u32| random.next_u32() % limit;
    let rows = Vec::from_iter((0..ROWS).map(|id| format!("({id}, '{id:0>600}')"))).join(", ");
    db.execute(&format!(
        "create table origin (id integer, word text); create table copies (turn bigint, id integer, word text);
         insert into origin values {rows}"
    ))
    .await;
    let (through, relay) = db.relayed().await;
    let settings = format!("connections: {{db: {{{through}, timeout: 2s}}}}");
    let project = Project::new(&[("lenswork.yaml", &settings), ("dsas/copy.yaml", COPY)]);
    let (mut server, mut outcomes) = (Server::start(&project).await, BTreeMap::<_, (u32, Duration)>::new());
    for turn in 0..rounds {
        let fault = [Fault::FreezeAll, Fault::Die, Fault::Close, Fault::Freeze][turn as usize % 4];
        let then = match [Then::Wait, Then::Cancel, Then::ShutDown][turn as usize % 3] {
            // Through ODBC, only a whole server is found to hang.
            Then::Wait if fault == Fault::Freeze && db.keys().contains("odbc:") => Then::Cancel,
            then => then,
        };
        let is_early = is_quick && matches!(fault, Fault::FreezeAll | Fault::Die);
        let moments = [
            Moment::Message(below(3)),
            Moment::Byte(below(ROWS * 1200)),
            Moment::Message(below(40)),
            Moment::BeforeCommit,
            Moment::AfterCommit,
        ];
        let cut = Cut { moment: moments[below(if is_early { 2 } else { 5 }) as usize], fault };
        let (about, params) =
            (format!("{:?}, turn {turn}, {cut:?}, {then:?}", db.kind), [("turn".into(), turn.to_string())]);
        let start = async |server: &Server| {
            server.start_query(api::JobOptions { params: params.clone().into(), ..options("copy") }, &[]).await.unwrap()
        };
        relay.plan(Some(cut));
        let mut job_id = start(&server).await;
        eventually("it is cut or done", async || relay.has_cut() || server.job(job_id).await.end_time.is_some()).await;
        let (began, has_struck) = (Instant::now(), relay.has_cut());
        relay.plan(None);

        // The server is still dead or frozen meanwhile.
        match then {
            Then::Wait => {}
            Then::Cancel => drop(server.client().cancel_job(api::CancelJobRequest { job_id }).await),
            Then::ShutDown => assert!(server.terminate().await.success(), "{about}"),
        }
        if then != Then::ShutDown {
            assert!(server.ended(job_id).await.end_time.is_some(), "{about}");
        }
        let held = began.elapsed();
        assert!(held.as_secs() < if then == Then::Wait && !is_quick { 50 } else { 20 }, "{about}: {held:?}");
        relay.recover();
        if then == Then::ShutDown {
            assert!(!server.log().contains("did not stop in time"), "{about}");
            server = Server::start(&project).await;
        }

        let count = format!("select count(*), count(distinct id) from copies where turn = {turn}");
        let (once, mut first) = (format!("{ROWS} {ROWS}"), None);
        // With so short a timeout, a busy machine may fail a retry too.
        for tries in 0.. {
            let job = server.ended(job_id).await;
            let log = server.client().get_job_log(api::GetJobLogRequest { job_id }).await;
            let is_in_doubt = format!("{:?}", log.unwrap()).contains("may have gone through");
            let (outcome, allowed) = match job.state() {
                api::JobState::Completed => ("completed", vec![&*once]),
                api::JobState::Cancelled if is_in_doubt => ("cancelled, in doubt", vec![&*once, "0 0"]),
                api::JobState::Cancelled if db.rows(&count).await == once => {
                    let says_so = async || {
                        let steps = server.job(job_id).await.steps;
                        steps.iter().any(|step| step.name == "store" && step.state() == api::StepState::Completed)
                    };
                    eventually(&format!("{about}: the load shows as completed"), says_so).await;
                    ("cancelled after its load", vec![&*once])
                }
                api::JobState::Cancelled => ("cancelled", vec!["0 0"]),
                _ if job.error.as_ref().unwrap().reason() == api::ErrorReason::Interrupted => {
                    ("interrupted", vec![&*once, "0 0"])
                }
                _ => ("failed", vec!["0 0"]),
            };
            first.get_or_insert(outcome);
            let landed = db.rows(&count).await;
            assert!(allowed.contains(&&*landed) && tries < 10, "{about}: {outcome} with {landed}: {:?}", job.error);
            match outcome {
                "completed" | "cancelled after its load" => break,
                "cancelled" => job_id = start(&server).await,
                _ => drop(server.client().retry_job(api::RetryJobRequest { job_id }).await.expect(&about)),
            }
        }
        let (times, longest) = outcomes.entry((has_struck, format!("{then:?}"), first.unwrap())).or_default();
        (*times, *longest) = (*times + 1, held.max(*longest));
    }
    // No commit that was held up has landed late.
    assert_eq!(db.rows("select count(*) from copies").await, (rounds * ROWS).to_string());
    for ((has_struck, then, outcome), (times, longest)) in outcomes {
        let what = if has_struck { &then } else { "no fault" };
        println!("{:?}, {what}: {times} {outcome}, after at most {longest:.1?}", db.kind);
    }
}

async fn a_slow_statement_is_no_hang(db: Database) {
    let sleep = if db.kind == Kind::Mariadb { "sleep(5)" } else { "length(pg_sleep(5)::text)" };
    let project = Project::new(&[
        ("lenswork.yaml", &format!("connections: {{db: {{{}, timeout: 4s}}}}", db.keys())),
        (
            "dsas/slow.yaml",
            &format!(
                "steps: {{slow: {{query: {{connection: db, sql: 'select {sleep} as n'}}}}, out: {{output: all}}}}"
            ),
        ),
    ]);
    assert_eq!(project.run("lenswork run dsas/slow.yaml").unwrap(), "n\n0\n");
}

async fn a_lock_makes_no_bad_row(db: Database) {
    let raise = match db.kind {
        Kind::Mariadb => {
            "create trigger busy before insert on t for each row
               if new.n = 2 then signal sqlstate 'HY000' set mysql_errno = 1205, message_text = 'lock timeout'; end if"
        }
        _ => {
            "create function busy() returns trigger language plpgsql as $$ begin raise 'lock timeout' using errcode = '55P03'; end $$;
             create trigger busy before insert on t for each row when (new.n = 2) execute function busy()"
        }
    };
    db.execute(&format!("create table t (n integer); {raise}")).await;
    let dsa = "input: {fields: [{n: integer}]}\nsteps: {store: {load: {connection: db, table: t}}, bad: {from: store.rejected, output: [n]}}";
    let outcome =
        db.project(&[("dsas/store.yaml", dsa), ("in.csv", "n\n1\n2\n3\n")]).run("lenswork run dsas/store.yaml in.csv");
    assert_contains(&outcome.unwrap_err(), "lock timeout");
    assert_eq!(db.rows("select count(*) from t").await, "0");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_frozen_session_is_ended_so_that_its_receipt_can_be_asked_for() {
    for kind in [Kind::Postgres, Kind::Mariadb] {
        let db = Database::new(kind).await;
        db.execute("create table t (n integer)").await;
        let (through, relay) = db.relayed().await;
        let project = Project::new(&[
            ("lenswork.yaml", &format!("connections: {{db: {{{through}, timeout: 4s}}}}")),
            (
                "dsas/work.yaml",
                "steps: {work: {procedure: [{target: {connection: db, sql: insert into t values (1)}}], retry: 1}}",
            ),
        ]);
        let server = Server::start(&project).await;
        relay.plan(Some(Cut { moment: Moment::BeforeCommit, fault: Fault::Freeze }));
        let id = server.start_query(options("work"), &[]).await.unwrap();
        assert_eq!(server.ended(id).await.error, None);
        assert!(relay.has_cut());
        assert_eq!(db.rows("select n from t").await, "1");
    }
}
