//! Reading results.

use std::time::Duration;

use arrow::{array::AsArray, datatypes::Int64Type};
use lenswork_tables::ipc;
use prost::Message;

use crate::support::*;

const SPLIT: &str = "
input: {fields: [{n: integer}, text]}
steps:
  split: {route: {even: n % 2 = 0, odd: otherwise}}
  even: {from: split.even, output: all}
  odd: {from: split.odd, output: [n]}";

async fn serve() -> (Project, Server) {
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("dsas/split.yaml", SPLIT)]);
    let server = Server::start(&project).await;
    (project, server)
}

fn numbered(rows: usize) -> Vec<String> {
    (0..rows).map(|n| format!("{n}\t{}", "é".repeat(n % 70))).collect()
}

#[tokio::test]
async fn each_output_is_retrieved_once() {
    let (project, server) = serve().await;
    let id = server.start_lines(options("split"), &["2\ta"]).await.unwrap();
    let only = server.client().get_result_data(api::GetResultDataRequest { job_id: id, ..Default::default() }).await;
    assert_refused(async { all(only?.into_inner()).await }.await, "MULTIPLE_OUTPUTS", "`even`, `odd`");
    assert_refused(server.rows(id, "evn").await, "STEP_NOT_FOUND", "did you mean `even`?");
    assert_refused(server.rows(id, "split").await, "STEP_NOT_FOUND", "no output `split`");

    let named = |read_id: &str| api::GetResultStepDataRequest { read_id: read_id.into(), ..read(id, "even") };
    assert_eq!(table(server.chunks(named("mine")).await.unwrap()), [["2", "a"]]);
    assert!(!server.job(id).await.results_retrieved);
    let empty = server.chunks(read(id, "odd")).await.unwrap();
    assert_eq!((empty.len(), empty[0].schema[0].r#type.as_str(), empty[0].records.len()), (1, "integer", 0));

    drop(server);
    let server = Server::start(&project).await;
    assert!(server.job(id).await.results_retrieved);
    for request in [named("other"), named(""), read(id, "odd")] {
        assert_refused(server.chunks(request).await, "RESULTS_ALREADY_RETRIEVED", "set `again`");
    }
    for request in [named("mine"), api::GetResultStepDataRequest { again: true, ..named("") }] {
        assert_eq!(table(server.chunks(request).await.unwrap()), [["2", "a"]]);
    }
}

#[tokio::test]
async fn a_read_resumes_at_any_offset_in_either_encoding() {
    let (_project, server) = serve().await;
    let id = server.start_lines(options("split"), &numbered(60_000)).await.unwrap();
    for offset in [0, 1, 17_003, 29_999, 30_000] {
        let expected: Vec<i64> = (offset..30_000).map(|row| row * 2).collect();
        let request = api::GetResultStepDataRequest { offset, again: true, ..read(id, "even") };
        let chunks = server.chunks(request.clone()).await.unwrap();
        assert_eq!((chunks[0].offset, chunks[0].schema.len()), (offset, 2));
        assert!(chunks.windows(2).all(|pair| pair[0].offset + pair[0].records.len() as i64 == pair[1].offset));
        assert!(table(chunks).iter().map(|row| row[0].parse::<i64>().unwrap()).eq(expected.iter().copied()));

        let chunks = server
            .chunks(api::GetResultStepDataRequest { encoding: api::Encoding::Arrow.into(), ..request })
            .await
            .unwrap();
        let batches = chunks.into_iter().map(|chunk| ipc::decode(chunk.arrow).unwrap());
        assert!(batches.flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec()).eq(expected));
    }
    for offset in [-1, 30_001] {
        assert_refused(
            server.chunks(api::GetResultStepDataRequest { offset, ..read(id, "odd") }).await,
            "INVALID_INPUT",
            "30000 rows",
        );
    }
}

#[tokio::test]
async fn pages_cover_an_output_and_the_last_retrieves_it() {
    let (_project, server) = serve().await;
    let lines = numbered(25_000);
    let id = server.start_lines(options("echo"), &lines).await.unwrap();
    let mut request = api::ListResultRowsRequest { job_id: id, wait: true, page_size: 7000, ..Default::default() };
    let mut seen = Vec::new();
    loop {
        let page = server.client().list_result_rows(request.clone()).await.unwrap().into_inner();
        assert_eq!((page.offset, page.total_size, page.schema.len()), (seen.len() as i64, 25_000, 2));
        assert_eq!(page.records.len(), 7000.min(25_000 - seen.len()));
        assert_eq!(server.job(id).await.results_retrieved, page.next_page_token.is_empty());
        seen.extend(page.records.into_iter().map(|record| record.fields.join("\t")));
        if page.next_page_token.is_empty() {
            break;
        }
        request.page_token = page.next_page_token;
    }
    assert!(seen == lines);
    assert_refused(server.client().list_result_rows(request).await, "RESULTS_ALREADY_RETRIEVED", "`out`");
}

#[tokio::test]
async fn long_rows_reach_a_client_with_default_limits() {
    let (_project, server) = serve().await;
    let lines: Vec<String> =
        (0..300).map(|n| format!("{n}\t{}", char::from(b'a' + (n % 26) as u8).to_string().repeat(50_000))).collect();
    let id = server.start_lines(options("echo"), &lines).await.unwrap();
    for encoding in [api::Encoding::Arrow, api::Encoding::Records] {
        let chunks = server
            .chunks(api::GetResultStepDataRequest { again: true, encoding: encoding.into(), ..read(id, "") })
            .await
            .unwrap();
        assert!(chunks.iter().all(|chunk| chunk.encoded_len() < 1_100_000));
        let arrow_rows: usize = chunks
            .iter()
            .filter(|chunk| !chunk.arrow.is_empty())
            .map(|chunk| ipc::decode(chunk.arrow.clone()).unwrap().num_rows())
            .sum();
        assert!(arrow_rows == 300 || table(chunks).iter().map(|row| row.join("\t")).eq(lines.iter().cloned()));
    }
}

#[tokio::test]
async fn a_slow_reader_costs_no_memory_and_holds_up_no_one() {
    let (project, server) = serve().await;
    project.write(
        "dsas/wide.yaml",
        "steps: {rows: {sql: \"select value, repeat('x', 1000) as text from range(500000)\"}, out: {output: all}}",
    );
    let id = server.start_query(options("wide"), &[]).await.unwrap();
    assert_eq!(server.ended(id).await.state(), api::JobState::Completed);

    let before = server.resident_mib();
    let channel =
        tonic::transport::Channel::from_shared(format!("http://{}", server.address)).unwrap().connect().await.unwrap();
    let mut replies = Client::new(channel).get_result_step_data(read(id, "")).await.unwrap().into_inner();
    let mut rows = replies.message().await.unwrap().unwrap().chunk.unwrap().records.len();
    tokio::time::sleep(Duration::from_secs(30)).await;
    assert!(server.resident_mib() < before + 100);
    assert!(!server.job(id).await.results_retrieved);
    let other = server.start_lines(options("echo"), &["1\ta"]).await.unwrap();
    assert_eq!(server.rows(other, "").await.unwrap(), [["1", "a"]]);

    while let Some(reply) = replies.message().await.unwrap() {
        for record in reply.chunk.unwrap().records {
            assert_eq!((record.fields[0].parse(), record.fields[1].len()), (Ok(rows), 1000));
            rows += 1;
        }
    }
    assert_eq!(rows, 500_000);
}

/// Passes one connection on, and ends it when the server has sent no HTTP/2 DATA frame for 20 seconds.
async fn impatient_proxy(target: String) -> String {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::{TcpListener, TcpStream},
        time::{Instant, timeout_at},
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        let (mut from_client, mut to_client) = listener.accept().await?.0.into_split();
        let (mut from_server, mut to_server) = TcpStream::connect(target).await?.into_split();
        let upstream = tokio::spawn(async move { tokio::io::copy(&mut from_client, &mut to_server).await });
        let (mut header, mut last_data) = ([0; 9], Instant::now());
        while let Ok(Ok(_)) = timeout_at(last_data + Duration::from_secs(20), from_server.read_exact(&mut header)).await
        {
            let mut body = vec![0; u32::from_be_bytes([0, header[0], header[1], header[2]]) as usize];
            from_server.read_exact(&mut body).await?;
            to_client.write_all(&[&header[..], &body].concat()).await?;
            last_data = if header[3] == 0 { Instant::now() } else { last_data };
        }
        upstream.abort();
        std::io::Result::Ok(())
    });
    format!("http://{address}")
}

#[tokio::test]
async fn heartbeats_keep_a_quiet_stream_open_through_a_proxy() {
    let database = Postgres::new().await;
    let slow = "input: {query: {connection: db, sql: select 7 as n from pg_sleep(50)}}\nsteps: {out: {output: all}}";
    let project = Project::new(&[("lenswork.yaml", &database.settings()), ("dsas/slow.yaml", slow)]);
    let server = Server::start(&project).await;
    let id = server.start_query(options("slow"), &[]).await.unwrap();
    let mut client = Client::connect(impatient_proxy(server.address.clone()).await).await.unwrap();
    let replies = client
        .get_result_data(api::GetResultDataRequest { job_id: id, wait: true, ..Default::default() })
        .await
        .unwrap();
    assert_eq!(table(all(replies.into_inner()).await.unwrap().into_iter().filter_map(|reply| reply.chunk)), [["7"]]);
}
