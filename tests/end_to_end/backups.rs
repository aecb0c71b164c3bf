//! `lenswork backup` and `lenswork restore`.

use crate::{lifecycle::gated, support::*};

const WRITING: &str = "
steps:
  gate: {query: {connection: db, sql: 'select 1 as one from pg_advisory_xact_lock_shared(1)'}}
  save: {load: {connection: db, table: saved}}";

#[tokio::test]
async fn a_backup_of_a_busy_server_is_whole_and_repeats_no_side_effect() {
    let (database, project, server) = gated("").await;
    project.write("dsas/writing.yaml", WRITING);
    let done = server.start_lines(options("echo"), &vec!["1\ta"; 20_000]).await.unwrap();
    let running = server.start_lines(options("gated"), &["7"]).await.unwrap();
    let writing = server.start_query(options("writing"), &[]).await.unwrap();
    let (mut backup, mut accepted) = (project.shell("lenswork backup copy").spawn().unwrap(), 0);
    while backup.try_wait().unwrap().is_none() {
        accepted = server.start_lines(options("echo"), &[format!("{}\tb", accepted.max(writing) + 1)]).await.unwrap();
    }
    assert_eq!(project.run("stat -c %a copy").unwrap(), "600\n");
    assert_contains(&project.run("lenswork restore copy").unwrap_err(), "is in use by process");
    database.open_gate().await;
    assert_eq!(server.ended(writing).await.error, None);
    drop(server);

    assert_contains(&project.run("lenswork restore copy").unwrap_err(), "never overwrites");
    assert_contains(&project.run("rm -r .lenswork && lenswork backup other").unwrap_err(), "nothing to back up");
    assert_contains(&project.run("head -c -9 copy | lenswork restore -").unwrap_err(), "not a whole backup");
    project.run("lenswork restore copy").unwrap();
    // Again, without a server and through a pipe.
    project.run("mv .lenswork first && lenswork backup - --data first | lenswork restore -").unwrap();
    let server = Server::start(&project).await;
    assert_eq!(server.rows(done, "").await.unwrap().len(), 20_000);
    assert_eq!(server.rows(running, "late").await.unwrap(), [["7", "first"]]);
    let newest = server.listed(Default::default()).await.jobs[0].id;
    for id in writing + 1..=newest {
        assert_eq!(server.rows(id, "").await.unwrap(), [[id.to_string(), "b".to_owned()]]);
    }
    let error = server.ended(writing).await.error.unwrap();
    assert!(error.reason() == api::ErrorReason::Interrupted && error.message.contains("from a backup"), "{error:?}");
    let saved = async || database.client.query("select * from saved", &[]).await.unwrap().len();
    assert_eq!(saved().await, 1);
    assert_contains(&project.run("lenswork audit").unwrap(), "restore");

    drop(server);
    database.execute("drop table saved, lenswork_commits").await;
    project.run("rm -r .lenswork && lenswork restore copy --resume").unwrap();
    assert_eq!(Server::start(&project).await.ended(writing).await.error, None);
    assert_eq!(saved().await, 1);
}
