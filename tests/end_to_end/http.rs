//! HTTP on the gRPC port, through curl.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use prost::Message;
use serde_json::{Value, json};

use crate::support::*;

const SPLIT: &str = "input: {fields: [id, {qty: integer}]}
params: {source: {default: none}}
steps:
  tag: {map: {source: $source}}
  triage: {route: {some: qty > 0, none: otherwise}}
  in_stock: {from: triage.some, output: all}
  sold_out: {from: triage.none, output: [id]}";

async fn serve() -> (Project, Server) {
    let project = Project::new(&[
        ("dsas/echo.yaml", ECHO),
        ("dsas/stock/split.yaml", SPLIT),
        ("dsas/unstored.yaml", &format!("retention: none\n{ECHO}")),
        ("dsas/silent.yaml", "steps: {one: {sql: select 1}}"),
        (
            "dsas/late.yaml",
            "input: {fields: [{n: integer}]}\nsteps: {a: {map: {n: 1 / (40000 - n)}}, b: {output: all}}",
        ),
        ("rows.csv", "text,id\r\n=1+1,1\r\n4.7 kΩ 🔩,2\r\n"),
    ]);
    let server = Server::start(&project).await;
    (project, server)
}

fn call(project: &Project, server: &Server, method: &str, request: Value) -> Answer {
    project.write("request", request.to_string());
    project.curl(&format!("--data-binary @request {}/lenswork.v1.JobService/{method}", server.address))
}

#[tokio::test]
async fn unary_calls_are_json() {
    let (project, server) = serve().await;
    let call = |method, request| call(&project, &server, method, request);
    let records = json!([{"fields": ["1", "Ω 🔩 \"\\"]}, {"fields": ["2", ""], "nulls": [1]}]);
    let started =
        call("StartJob", json!({"options": {"dsa": "echo", "priority": "PRIORITY_HIGH"}, "records": records}));
    assert_eq!(started.json(), json!({"jobId": "1"}));
    assert_contains(&started.headers, "application/json; charset=utf-8");
    assert_eq!(call("GetJob", json!({"job_id": 1, "wait": "5s"})).json()["job"]["state"], "JOB_STATE_COMPLETED");

    let first = call("ListResultRows", json!({"jobId": "1", "pageSize": 1})).json();
    let second = call("ListResultRows", json!({"jobId": "1", "pageToken": first["nextPageToken"]})).json();
    assert_eq!(json!([first["records"][0], second["records"][0]]), records);
    let error = call("ListResultRows", json!({"jobId": 1})).assert_refused(400, "RESULTS_ALREADY_RETRIEVED", "again");
    assert_eq!(json!([error["code"], error["number"], error["jobId"]]), json!(["failed_precondition", 7, "1"]));

    call("GetJob", json!({"jobId": 9})).assert_refused(404, "JOB_NOT_FOUND", "no job 9");
    call("GetJob", json!({"job": 1})).assert_refused(400, "INVALID_INPUT", "'job'");
    call("WatchJob", json!({})).assert_refused(404, "CALL_NOT_FOUND", "needs gRPC");
    call("Nothing", json!({})).assert_refused(404, "CALL_NOT_FOUND", "JobService/Nothing");

    let url = format!("{}/lenswork.v1.JobService", server.address);
    project.curl(&format!("-d '{{\n\"jobId\": }}' {url}/GetJob")).assert_refused(400, "INVALID_INPUT", "line 2");
    project.curl(&format!("{url}/ListJobs")).assert_refused(404, "CALL_NOT_FOUND", "no GET");
    assert_eq!(project.curl(&format!("--http2-prior-knowledge -XPOST {url}/ListJobs")).json()["jobs"][0]["id"], "1");
    project.write("request", api::GetJobRequest { job_id: 1, wait: None }.encode_to_vec());
    let binary = project.curl(&format!("-H 'Content-Type: application/proto' --data-binary @request {url}/GetJob"));
    assert_eq!(api::GetJobResponse::decode(&binary.body[..]).unwrap().job, Some(server.job(1).await));
    project.write("request", vec![b' '; api::MAX_MESSAGE_BYTES + 1]);
    project.curl(&format!("--data-binary @request {url}/StartArr")).assert_refused(429, "LIMIT_EXCEEDED", "64 MiB");
}

#[tokio::test]
async fn an_upload_in_parts_takes_each_part_once() {
    let (project, server) = serve().await;
    let options = json!({"dsa": "echo", "requestId": "a"});
    let id = call(&project, &server, "CreateUpload", json!({"options": options})).json()["uploadId"].clone();
    let append = |server, offset, lines: &[&str], last| {
        call(&project, server, "AppendUpload", json!({"uploadId": id, "offset": offset, "lines": lines, "last": last}))
    };
    for _ in 0..2 {
        assert_eq!(append(&server, 0, &["1\ta", "2\tb"], false).json(), json!({"offset": "2"}));
    }
    append(&server, 0, &["1\ta", "2\tother"], false).assert_refused(400, "INVALID_INPUT", "goes on at 2");
    append(&server, 3, &["4\td"], false).assert_refused(400, "INVALID_INPUT", "goes on at 2");
    assert!(server.listed(Default::default()).await.jobs.is_empty());
    for _ in 0..2 {
        assert_eq!(append(&server, 2, &["3\tc"], true).json(), json!({"offset": "3", "jobId": "1"}));
    }
    append(&server, 3, &["4\td"], true).assert_refused(400, "INVALID_INPUT", "is job 1");
    assert_eq!(server.rows(1, "out").await.unwrap(), [["1", "a"], ["2", "b"], ["3", "c"]]);

    let same = json!({"options": options, "lines": ["1\ta", "2\tb", "3\tc"]});
    assert_eq!(call(&project, &server, "StartArr", same).json()["jobId"], "1");
    drop(server);
    let server = Server::start(&project).await;
    let part = json!({"uploadId": id, "offset": 3});
    call(&project, &server, "AppendUpload", part).assert_refused(404, "UPLOAD_NOT_FOUND", "send it all again");
}

#[tokio::test]
async fn one_call_runs_a_job() {
    let (project, server) = serve().await;
    let run = |how: &str, path: &str| project.curl(&format!("{how} '{}/v1/dsas/{path}'", server.address));
    let (file, tsv) = ("--data-binary @rows.csv", "id\ttext\n1\t=1+1\n2\t4.7 kΩ 🔩\n");
    for _ in 0..2 {
        let answer = run(file, "echo/run?request_id=a");
        assert_eq!(answer.text(), tsv);
        assert_contains(&answer.headers, "lenswork-job-id: 1\r");
    }
    assert!(server.job(1).await.results_retrieved);
    assert_contains(run("-T rows.csv", "echo/run?format=csv").text(), "1,'=1+1");
    assert_contains(run(file, "echo/run?format=csv&raw").text(), "1,=1+1");
    project.write("rows.xlsx", run(file, "echo/run?format=xlsx").body);
    assert_eq!(run("--data-binary @rows.xlsx", "unstored/run").text(), tsv);
    assert_eq!(run("-XPOST", "silent/run").status, 204);

    project.write("stock.csv", "id;qty\na;1.200\nb;0\n");
    let stock = "--data-binary @stock.csv";
    let answer = run(stock, "stock/split/run?step=in_stock&format=jsonl&input_locale=de&param=source=a%3Db+c");
    assert_eq!(answer.json(), json!({"id": "a", "qty": 1200, "source": "a=b c"}));

    let jobs_before = server.listed(Default::default()).await.jobs.len();
    run(stock, "stock/split/run").assert_refused(400, "MULTIPLE_OUTPUTS", "sold_out");
    run(file, "ecko/run").assert_refused(404, "DSA_NOT_FOUND", "echo");
    run(file, "echo/run?fromat=csv").assert_refused(400, "INVALID_INPUT", "`format`");
    run(file, "echo/run?format=pdf").assert_refused(400, "INVALID_INPUT", "pdf");
    run(file, "silent/run").assert_refused(400, "INVALID_INPUT", "takes no rows");
    run("-F file=@rows.csv", "echo/run").assert_refused(400, "INVALID_INPUT", "--data-binary");
    run("", "echo/run").assert_refused(404, "CALL_NOT_FOUND", "no GET");
    assert_eq!(server.listed(Default::default()).await.jobs.len(), jobs_before);
}

#[tokio::test]
async fn a_job_that_fails_late_sends_no_rows() {
    let (project, server) = serve().await;
    project.write("many.csv", (1..=50_000).fold("n\n".to_owned(), |text, n| text + &format!("{n}\n")));
    let answer = project.curl(&format!("--data-binary @many.csv {}/v1/dsas/late/run", server.address));
    assert_eq!(answer.assert_refused(400, "JOB_FAILED", "line 40001")["jobId"], "1");
    project.curl(&format!("{}/v1/jobs/1/results/b.csv", server.address)).assert_refused(400, "JOB_FAILED", "zero");
}

#[tokio::test]
async fn a_download_retrieves_its_output() {
    let (project, server) = serve().await;
    let id = server.start_lines(options("stock/split"), &["a\t1"]).await.unwrap();
    let get = |how: &str, file: &str| project.curl(&format!("{how} '{}/v1/jobs/{id}/results/{file}'", server.address));
    assert_contains(&get("-I", "in_stock.tsv?wait").headers, "content-length: 23\r");
    let answer = get("", "in_stock.tsv?read_id=r");
    assert_eq!(answer.text(), "id\tqty\tsource\na\t1\tnone\n");
    assert_contains(&answer.headers, "attachment; filename=\"in_stock.tsv\"");
    get("", "in_stock.csv").assert_refused(400, "RESULTS_ALREADY_RETRIEVED", "again");
    assert_eq!(get("", "in_stock.tsv?read_id=r").body, answer.body);
    assert!(get("", "in_stock.parquet?again=true").body.ends_with(b"PAR1"));
    get("", "other.csv").assert_refused(404, "STEP_NOT_FOUND", "in_stock");
    get("", "sold_out").assert_refused(400, "INVALID_INPUT", "a format");
    assert_eq!(get("", "sold_out.jsonl").text(), "");
    assert!(server.job(id).await.results_retrieved);
}

#[tokio::test]
async fn a_transfer_that_breaks_off_never_looks_whole() {
    let (project, server) = serve().await;
    let send = |text: String| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    };
    let head = |path, length| format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n");
    let mut cut_off = send(head("/v1/dsas/echo/run", 100) + "id,text\n1,a\n");
    cut_off.shutdown(std::net::Shutdown::Write).unwrap();
    let _ = cut_off.read_to_end(&mut Vec::new());
    assert!(server.listed(Default::default()).await.jobs.is_empty());

    // A sender that reads only once it has sent everything still learns why it was refused.
    let mut status = [0; 12];
    send(head("/v1/dsas/nowhere/run", 40 << 20) + &"x".repeat(40 << 20)).read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 404");

    let id = server.start_lines(options("echo"), &vec![format!("1\t{}", "x".repeat(10_000)); 4000]).await.unwrap();
    let mut download = send(format!("GET /v1/jobs/{id}/results/out.tsv?wait HTTP/1.1\r\nHost: localhost\r\n\r\n"));
    let mut received = vec![0; 1000];
    download.read_exact(&mut received).unwrap();
    assert_contains(&String::from_utf8_lossy(&received), "content-length: 40012008\r");
    drop(server);
    let _ = download.read_to_end(&mut received);
    assert!(received.len() < 40_000_000);
    assert!(!Server::start(&project).await.job(id).await.results_retrieved);
}
