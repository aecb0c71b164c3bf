//! The server's limits, each tried on a server whose memory is capped. Clients that fall silent hold nothing.

use std::time::Duration;

use futures::StreamExt;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tonic_types::StatusExt;

use crate::{lifecycle::GATED, support::*};

/// A debug build takes about 120 when idle.
const CAP_MIB: u64 = 320;

async fn limited(limits: &str) -> (Postgres, Project, Server) {
    let database = Postgres::new().await;
    database.close_gate().await;
    let settings = format!("{}slots: {{medium: 1}}\nlimits: {{{limits}}}", database.settings());
    let project = Project::new(&[("lenswork.yaml", &settings), ("dsas/gated.yaml", GATED), ("dsas/echo.yaml", ECHO)]);
    let server = Server::start_capped(&project, CAP_MIB).await;
    (database, project, server)
}

async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), work).await.expect("it takes too long")
}

#[track_caller]
fn assert_overloaded<T: std::fmt::Debug>(outcome: Result<T, tonic::Status>, limit: &str) {
    let status = outcome.as_ref().unwrap_err();
    assert_eq!(status.code(), tonic::Code::ResourceExhausted, "{status}");
    assert_eq!(status.get_details_retry_info().unwrap().retry_delay, Some(Duration::from_secs(1)));
    assert_refused(outcome, "OVERLOADED", limit);
}

fn high(dsa: &str) -> api::JobOptions {
    api::JobOptions { priority: api::Priority::High.into(), ..options(dsa) }
}

#[tokio::test]
async fn an_endless_upload_is_refused_and_leaves_nothing() {
    let (_database, project, server) = limited("upload_mb: 3").await;
    let part = api::UploadJobRequest { file: "1,a\n".repeat(1 << 18).into(), ..Default::default() };
    assert_refused(soon(server.upload(options("echo"), std::iter::repeat(part))).await, "LIMIT_EXCEEDED", "3 MB");
    project.run("truncate -s 1T huge").unwrap();
    let answer = project.curl(&format!("-m 30 -T huge {}/v1/dsas/echo/run", server.address));
    answer.assert_refused(429, "LIMIT_EXCEEDED", "limits.upload_mb");
    assert!(!answer.headers.contains("retry-after"));
    assert_eq!((project.payload_files(), server.listed(Default::default()).await.jobs.len()), (0, 0));
}

#[tokio::test]
async fn a_full_queue_is_overloaded_until_a_job_ends() {
    let (database, project, server) = limited("queued_jobs: 3").await;
    let once = || api::JobOptions { request_id: "first".into(), ..options("gated") };
    let first = server.start_lines(once(), &["1"]).await.unwrap();
    // It counts as two.
    server.start_lines(api::JobOptions { description: "x".repeat(11_000), ..options("gated") }, &["2"]).await.unwrap();
    assert_overloaded(soon(server.start_lines(options("gated"), &["3"])).await, "limits.queued_jobs");
    assert_eq!(server.start_lines(once(), &["1"]).await.unwrap(), first);
    let answer = project.curl(&format!("-d id {}/v1/dsas/gated/run?step=late", server.address));
    assert_eq!(answer.assert_refused(429, "OVERLOADED", "3")["retryAfter"], 1);
    assert_contains(&answer.headers, "retry-after: 1\r\n");

    let mut command = project.shell("echo id >in.csv && lenswork job start gated in.csv --wait >id").spawn().unwrap();
    let refusals = r#"lenswork_calls_total{method="UploadJob",code="resource_exhausted"}"#;
    eventually("the command is refused", async || server.metric(refusals) > 0.0).await;
    database.open_gate().await;
    assert!(command.wait().unwrap().success());

    eventually("all have ended", async || server.metric(r#"lenswork_jobs{priority="medium",state="running"}"#) == 0.0)
        .await;
    database.close_gate().await;
    let at_once = futures::future::join_all((0..20).map(|_| server.start_lines(options("gated"), &["1"]))).await;
    assert!((1..=3).contains(&at_once.iter().flatten().count()));
}

#[tokio::test]
#[ignore = "slow: run by tests/run --all"]
async fn ten_thousand_queued_jobs_pass_and_survive_a_kill() {
    let (database, project, server) = limited("").await;
    server.start_lines(options("gated"), &["0"]).await.unwrap();
    let starts = futures::stream::iter(0..10_000)
        .map(async |n| server.start_lines(options("echo"), &[format!("{n}\ta")]).await.unwrap());
    let ids: Vec<i64> = starts.buffered(50).collect().await;
    assert_eq!(server.metric(r#"lenswork_jobs{priority="medium",state="queued"}"#), 10_000.0);
    println!("10,000 queued jobs: {} MiB", server.resident_mib());
    drop(server);
    let server = Server::start_capped(&project, CAP_MIB).await;
    database.open_gate().await;
    for (n, id) in ids.into_iter().enumerate() {
        assert_eq!(server.rows(id, "").await.unwrap(), [[n.to_string(), "a".to_owned()]]);
    }
}

#[tokio::test]
async fn a_job_that_runs_too_long_is_stopped_and_can_be_retried() {
    let (database, _project, server) = limited("job_time: 2s").await;
    let id = server.start_lines(options("gated"), &["1"]).await.unwrap();
    let error = soon(server.ended(id)).await.error.unwrap();
    assert!(
        error.reason() == api::ErrorReason::LimitExceeded && error.message.contains("2s that `limits.job_time`"),
        "{error:?}"
    );
    eventually("its statement has stopped", async || database.active_statements().await == 0).await;
    database.open_gate().await;
    server.client().retry_job(api::RetryJobRequest { job_id: id }).await.unwrap();
    assert_eq!(server.rows(id, "late").await.unwrap(), [["1", "first"]]);
}

#[tokio::test]
async fn steps_that_each_fit_cannot_together_pass_the_memory_of_their_job() {
    let (_database, project, server) = limited("job_memory_mb: 24").await;
    project
        .run("(echo id,name; seq 100000 | sed 's/.*/&,part &/') >table.csv && mkdir files && mv table.csv files")
        .unwrap();
    let lookup = |n| format!("l{n}: {{lookup: {{file: table.csv, key: id, fields: [name]}}}}");
    let wide = |n| format!("m{n}: {{map: {{w{n}: \"repeat('x', 8000000 + length(id))\"}}}}");
    let times = |count, step: &dyn Fn(usize) -> String| (0..count).map(step).collect::<Vec<_>>().join(", ");
    let cases = [
        ("lookup", times(1, &lookup), true),
        ("three", times(3, &lookup), true),
        ("lookups", times(4, &lookup), false),
        ("map", times(1, &wide), true),
        ("maps", times(4, &wide), false),
        ("parent", "child: {run: lookup}, ".to_owned() + &times(3, &lookup), false),
        ("select", "s: {sql: 'select array_agg(value) as id from generate_series(1, 100000000)'}".to_owned(), false),
        (
            "match",
            "rows: {read: table.csv}, same: {match: {fields: name}}, new: {from: same.new, filter: 'true'}".to_owned(),
            false,
        ),
    ];
    for (name, steps, fits) in cases {
        project.write(
            &format!("dsas/{name}.yaml"),
            format!("input: {{fields: [id]}}\nsteps: {{{steps}, out: {{output: all}}}}"),
        );
        // So many children that some run after the parent has loaded its tables.
        let id = server.start_lines(options(name), &vec!["7"; if name == "parent" { 20 } else { 1 }]).await.unwrap();
        let error = soon(server.ended(id)).await.error.map(|error| error.message);
        assert_eq!(error.is_none(), fits, "{name}: {error:?}");
        error.iter().for_each(|it| assert_contains(it, "more than the 24 MB that `limits.job_memory_mb` allows"));
    }
}

#[tokio::test]
async fn a_step_that_needs_too_much_memory_and_an_endless_log_cost_only_their_job() {
    let (_database, project, server) = limited("").await;
    project.run("echo $'\\nstep_memory_mb: 16' >>lenswork.yaml").unwrap();
    let greedy = "select array_agg(repeat('x', 1000) || value) as everything from generate_series(1, 100000000)";
    project.write("dsas/greedy.yaml", format!("steps: {{all: {{sql: \"{greedy}\"}}, out: {{output: all}}}}"));
    project.write(
        "dsas/chatty.yaml",
        "steps: {say: {procedure: [{target: {python: 'for n in range(5000): print(\"x\" * 5000)'}}]}}",
    );
    let id = server.start_query(options("greedy"), &[]).await.unwrap();
    assert_contains(&soon(server.ended(id)).await.error.unwrap().message, "step_memory_mb");
    let job_id = server.start_query(options("chatty"), &[]).await.unwrap();
    assert_eq!(soon(server.ended(job_id)).await.error, None);
    let log = server.client().get_job_log(api::GetJobLogRequest { job_id }).await.unwrap().into_inner().entries;
    assert!(log.iter().any(|entry| entry.message.contains("the log is full")));
}

/// A request whose body never ends.
async fn half_sent(server: &Server, path: &str, bytes: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).await.unwrap();
    let head = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n", bytes + 1);
    stream.write_all((head + &"\n".repeat(bytes)).as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn too_many_connections_calls_or_bytes_at_once_are_overload() {
    let (_database, project, server) = limited("connections: 4, calls: 3, requests_mb: 2").await;
    let ((large, start), mut idle) =
        (([format!("1\t{}", "x".repeat(3 << 20))], "/lenswork.v1.JobService/StartArr"), Vec::new());
    server.start_lines(high("echo"), &large).await.unwrap();
    let mut holder = None;
    // Whichever comes second is refused.
    eventually("the holder has come first", async || {
        holder = Some(half_sent(&server, start, 1 << 20).await);
        tokio::time::sleep(Duration::from_millis(100)).await;
        server.start_lines(high("echo"), &large).await.is_err()
    })
    .await;
    assert_overloaded(server.start_lines(high("echo"), &large).await, "limits.requests_mb");
    let id = server.start_lines(options("gated"), &["1"]).await.unwrap();

    let watch = async || server.client().watch_job(api::WatchJobRequest { job_id: id }).await;
    eventually("only the holder's call is open", async || server.metric("lenswork_open_calls") == 2.0).await;
    let watches = [watch().await.unwrap(), watch().await.unwrap()];
    assert_overloaded(watch().await, "limits.calls");
    drop((holder, watches));
    eventually("there is room again", async || server.start_lines(high("echo"), &large).await.is_ok()).await;

    for _ in 0..4 {
        idle.push(TcpStream::connect(&server.address).await.unwrap());
    }
    let metrics = format!("{}/metrics", server.address);
    project.curl(&metrics).assert_refused(429, "OVERLOADED", "limits.connections");
    assert_eq!(project.curl(&format!("{}/healthz", server.address)).status, 200);
    project.run("lenswork job list").unwrap();
    drop(idle);
    eventually("there is room again", async || project.curl(&metrics).status == 200).await;
}

#[tokio::test]
async fn silent_and_deaf_clients_are_let_go() {
    let (_database, project, server) = limited("client_timeout: 2s").await;
    let part = api::UploadJobRequest { lines: vec![format!("1\t{}", "x".repeat(1000)); 1000], ..Default::default() };
    let id = server.upload(high("echo"), vec![part.clone(); 30]).await.unwrap();
    let waiting = server.start_lines(options("gated"), &["1"]).await.unwrap();
    server.ended(id).await;
    let stored = project.payload_files();

    let mut mute = TcpStream::connect(&server.address).await.unwrap();
    let mut stopped = half_sent(&server, "/v1/dsas/echo/run", 200_000).await;
    let mut deaf = TcpStream::connect(&server.address).await.unwrap();
    deaf.write_all(format!("GET /v1/jobs/{id}/results/out.csv HTTP/1.1\r\nhost: localhost\r\n\r\n").as_bytes())
        .await
        .unwrap();
    let own = tonic::transport::Channel::from_shared(format!("http://{}", server.address)).unwrap().connect_lazy();
    let unread = Client::new(own).get_result_step_data(read(id, "")).await.unwrap().into_inner();
    let request = api::CreateUploadRequest { options: Some(high("echo")), file_options: None };
    let upload_id = server.client().create_upload(request).await.unwrap().into_inner().upload_id;
    let append = api::AppendUploadRequest { upload_id, lines: part.lines.clone(), ..Default::default() };
    server.client().append_upload(append).await.unwrap();
    let first = api::UploadJobRequest { options: Some(high("echo")), ..part };
    let mut client = server.client();
    let stalled = client.upload_job(futures::stream::iter([first]).chain(futures::stream::pending()));

    // One who waits for a job is not idle.
    let (stalled, patient) =
        soon(async { tokio::join!(stalled, server.job_after(waiting, Duration::from_secs(4))) }).await;
    assert_refused(stalled, "UNAVAILABLE", "limits.client_timeout");
    patient.unwrap();
    eventually("only this call is open", async || server.metric("lenswork_open_calls") == 1.0).await;
    eventually("the uploads' files are gone", async || project.payload_files() == stored).await;
    soon(all(unread)).await.unwrap_err();
    let mut said = String::new();
    soon(stopped.read_to_string(&mut said)).await.unwrap();
    assert_contains(&said, "limits.client_timeout");
    assert_eq!(soon(mute.read(&mut [0])).await.unwrap(), 0);
    eventually("every connection is closed", async || server.metric("lenswork_connections") == 1.0).await;
    assert_eq!(server.rows(id, "").await.unwrap().len(), 30_000, "nobody has retrieved it");
}
