//! Jobs are deleted, by retention or by a call, and their room is freed.

use std::time::Duration;

use crate::{lifecycle::gated, support::*};

#[tokio::test]
async fn retention_deletes_a_job_whole_and_its_id_is_not_used_again() {
    let project = Project::new(&[
        ("dsas/brief.yaml", &format!("retention: 2s\n{ECHO}")),
        ("dsas/passing.yaml", &format!("retention: none\n{ECHO}")),
    ]);
    let server = Server::start(&project).await;
    let once = || api::JobOptions { request_id: "r".into(), ..options("brief") };
    assert_eq!(server.start_lines(once(), &vec!["1\ta"; 20_000]).await.unwrap(), 1);
    for rows in [1, 20_000] {
        let request = api::RunJobRequest {
            options: Some(options("passing")),
            lines: vec!["1\ta".into(); rows],
            ..Default::default()
        };
        let replies = all(server.client().run_job(request).await.unwrap().into_inner()).await.unwrap();
        assert!(replies.iter().all(|reply| reply.job_id == 0));
        assert_eq!(table(replies.into_iter().filter_map(|reply| reply.chunk)).len(), rows);
    }
    eventually("job 1 expires", async || {
        server.job_after(1, Duration::ZERO).await.is_err() && project.payload_files() == 0
    })
    .await;

    drop(server);
    let server = Server::start(&project).await;
    assert_refused(server.job_after(1, Duration::ZERO).await, "JOB_NOT_FOUND", "retention");
    assert_eq!(server.start_lines(once(), &["2\tb"]).await.unwrap(), 2);
}

#[tokio::test]
async fn a_job_is_deleted_once_it_has_ended_and_its_children_with_it() {
    let (database, project, server) = gated("").await;
    let running = server.start_lines(options("gated"), &vec!["1"; 20_000]).await.unwrap();
    assert_refused(server.delete(running).await, "JOB_NOT_ENDED", "cancel it first");
    database.open_gate().await;
    server.ended(running).await;
    assert!(project.payload_files() > 0);
    assert_eq!(project.run(&format!("lenswork job delete {running}")).unwrap(), "job 1 is deleted\n");
    assert_eq!(project.payload_files(), 0);
    assert_refused(server.rows(running, "late").await, "JOB_NOT_FOUND", "deleted");
    assert_refused(server.delete(running).await, "JOB_NOT_FOUND", "deleted");

    project.write("dsas/child.yaml", "input: {fields: [id]}\nsteps: {save: {write: child.csv}}");
    let steps = "{each: {run: {dsa: child, group: {rows: 1}}}, stop: {after: each, from: input, fail: on purpose}}";
    project.write("dsas/parent.yaml", format!("input: {{fields: [id]}}\nsteps: {steps}"));
    let parent = server.start_lines(options("parent"), &["1", "2"]).await.unwrap();
    assert_eq!(server.ended(parent).await.state(), api::JobState::Failed);
    assert_eq!(server.listed(Default::default()).await.jobs.len(), 3);
    assert_refused(server.delete(parent + 1).await, "JOB_NOT_ENDED", "child of job 2");
    server.delete(parent).await.unwrap();

    drop(server);
    let server = Server::start(&project).await;
    assert_eq!(server.listed(Default::default()).await.jobs, []);
    assert_eq!(server.start_lines(options("echo"), &["1\ta"]).await.unwrap(), 5);
}

#[tokio::test]
async fn the_room_of_small_jobs_and_of_old_versions_goes_back_to_the_disk() {
    // Its comment makes each version's sources a file.
    let versioned = |version: u8| format!("{ECHO}\n# {}", version.to_string().repeat(100_000));
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("dsas/edited.yaml", &versioned(1))]);
    let server = Server::start(&project).await;
    let (kept, gone) = (server.start_lines(options("edited"), &["1\ta"]).await.unwrap(), 2);
    project.run("mv dsas/edited.yaml first").unwrap();
    project.write("dsas/other.yaml", versioned(2));
    assert_eq!(server.start_lines(options("other"), &["1\ta"]).await.unwrap(), gone);
    let row = [format!("1\t{}", "x".repeat(50_000))];
    for _ in 0..400 {
        server.start_lines(options("echo"), &row).await.unwrap();
    }
    server.ended(402).await;
    let before = project.mib_in(".lenswork/sled");
    project.run("rm dsas/other.yaml").unwrap();
    drop(server);

    let server = Server::start(&project).await;
    assert_eq!(project.payload_files(), 2);
    futures::future::join_all((gone..=400).map(async |id| server.ended(id).await)).await;
    futures::future::try_join_all((gone..=400).map(|id| server.delete(id))).await.unwrap();
    eventually("the room is freed", async || {
        project.mib_in(".lenswork/sled") < before / 4 && project.payload_files() == 1
    })
    .await;
    assert_eq!(server.rows(402, "").await.unwrap()[0][1].len(), 50_000);
    assert_contains(project.curl(&format!("{}/jobs/{kept}", server.address)).text(), "edited");
}
