//! Events, Kafka, files and the ends of jobs each make one job, whenever the server is killed.

use std::{collections::BTreeSet, io::Write, net::TcpListener, time::Duration};

use api::schedule_service_client::ScheduleServiceClient;
use rskafka::client::{
    ClientBuilder,
    partition::{Compression, UnknownTopicHandling},
};

use crate::support::*;

/// Oldest first, once there are `count` and all have ended.
async fn ended_jobs(server: &Server, dsa: &str, count: usize) -> Vec<api::Job> {
    let (request, mut jobs) =
        (api::ListJobsRequest { dsa: dsa.into(), page_size: 1000, ..Default::default() }, Vec::new());
    eventually(&format!("{count} jobs of {dsa} have ended"), async || {
        jobs = server.listed(request.clone()).await.jobs;
        jobs.len() >= count && jobs.iter().all(|job| job.end_time.is_some())
    })
    .await;
    assert_eq!(jobs.len(), count);
    jobs.into_iter().rev().collect()
}

/// The rows of each job, on one line.
async fn results(server: &Server, dsa: &str, count: usize) -> Vec<String> {
    let mut all = Vec::new();
    for job in ended_jobs(server, dsa, count).await {
        let chunks = server.chunks(api::GetResultStepDataRequest { again: true, ..read(job.id, "") }).await;
        all.push(chunks.map_or_else(|error| error.message().to_owned(), |chunks| table(chunks).concat().join(" ")));
    }
    all
}

fn echo_of_event(trigger: &str) -> String {
    format!(
        "trigger: {{{trigger}}}\nsteps: {{seen: {{variable: {{name: V, set: '#{{Job.eventData}}'}}}}, out: {{output: all}}}}"
    )
}

#[tokio::test]
async fn an_acknowledged_event_makes_its_jobs_and_theirs_once() {
    let project = Project::new(&[
        ("dsas/first.yaml", &echo_of_event("event: orders")),
        ("dsas/second.yaml", &echo_of_event("event: orders")),
        ("dsas/then.yaml", &echo_of_event("job: first")),
    ]);
    let (mut server, mut sent) = (Server::start(&project).await, 0);
    for millis in [3, 20, 45, 70, 110] {
        let mut client = ScheduleServiceClient::new(server.channel.clone());
        let publish = async {
            // The one that was cut off is sent again.
            let event = |n: usize| api::PublishEventRequest {
                name: "orders".into(),
                data: n.to_string(),
                request_id: n.to_string(),
            };
            while client.publish_event(event(sent)).await.is_ok() {
                sent += 1;
            }
        };
        tokio::join!(publish, async {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            drop(server);
        });
        server = Server::start(&project).await;
    }
    project.run(&format!("lenswork schedule publish orders {sent} --request-id {sent}")).unwrap();
    let expected: Vec<String> = (0..=sent).map(|n| n.to_string()).collect();
    assert_eq!(results(&server, "first", sent + 1).await, expected);
    assert_eq!(results(&server, "second", sent + 1).await, expected);
    let firsts = ended_jobs(&server, "first", sent + 1).await;
    let causes = firsts.iter().map(|job| format!(r#"{{"dsa":"first","job_id":{}}}"#, job.id));
    assert_eq!(BTreeSet::from_iter(results(&server, "then", sent + 1).await), causes.collect());
}

#[tokio::test]
async fn a_failure_is_told_once_and_a_failing_alert_ends() {
    let project = Project::new(&[
        (
            "dsas/work.yaml",
            "on_failure: alert\nretention: none\ninput: {fields: [{n: integer}]}\nsteps: {share: {map: {n: 6 / n}}, out: {output: all}}",
        ),
        ("dsas/alert.yaml", "input: {fields: [error, job, step]}\nsteps: {out: {output: all}}"),
        ("dsas/then.yaml", "trigger: {job: work}\non_failure: again\nsteps: {no: {sql: select 1 / 0}}"),
        ("dsas/again.yaml", "on_failure: again\nsteps: {no: {sql: select 1 / 0}}"),
    ]);
    let server = Server::start(&project).await;
    let run = |n| format!("printf 'n\\n{n}' | curl -s --data-binary @- http://{}/v1/dsas/work/run", server.address);
    assert_contains(&project.run(&run(0)).unwrap(), "division by zero");
    let [told] = &results(&server, "alert", 1).await[..] else { unreachable!() };
    assert!(told.starts_with("step `share`: ") && told.ends_with(" 1 share"), "{told}");
    assert_eq!(project.run(&run(2)).unwrap(), "n\n3\n");
    assert_eq!(ended_jobs(&server, "again", 1).await[0].state(), api::JobState::Failed);
    assert_eq!(server.listed(Default::default()).await.jobs.len(), 5);
}

#[tokio::test]
async fn a_file_makes_one_job_when_it_has_arrived() {
    let dsa = "trigger: {file: 'inbox/*.csv', settle: 1s}\ninput: {fields: [id]}\nsteps: {out: {output: all}}";
    let project = Project::new(&[
        ("dsas/rows.yaml", dsa),
        ("dsas/names.yaml", &echo_of_event("file: inbox/*.csv, settle: 1s")),
        ("files/inbox/old.csv", "id\n0\n"),
        ("files/inbox/.draft.csv", "id\nhidden\n"),
        ("files/inbox/other.txt", "id\nother\n"),
        ("secret.csv", "id\nsecret\n"),
    ]);
    project.run("ln -s ../../secret.csv files/inbox/link.csv").unwrap();
    let server = Server::start(&project).await;
    let mut file = std::fs::File::create(project.path("files/inbox/slow.csv")).unwrap();
    for part in "id\n1\n2\n3\n4\n5\n6\n7\n".split_inclusive('\n') {
        file.write_all(part.as_bytes()).unwrap();
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    assert_eq!(results(&server, "rows", 2).await, ["0", "1 2 3 4 5 6 7"]);
    assert_eq!(results(&server, "names", 2).await, ["inbox/old.csv", "inbox/slow.csv"]);
    drop(server);
    project.write("files/inbox/old.csv", "id\nnew\n");
    assert_eq!(results(&Server::start(&project).await, "rows", 3).await[2], "new");
}

#[tokio::test]
async fn each_message_of_kafka_makes_one_job() {
    let secure_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let broker = Daemon::start("tests/kafka/broker", &[secure_port.to_string()]);
    let client = ClientBuilder::new(vec![format!("127.0.0.1:{}", broker.port)]).build().await.unwrap();
    let send = async |topic: &str, partition, messages: Vec<Vec<u8>>, compression| {
        let record = |value| rskafka::record::Record {
            key: None,
            value: Some(value),
            headers: Default::default(),
            timestamp: chrono::Utc::now(),
        };
        let partition = client.partition_client(topic, partition, UnknownTopicHandling::Retry).await.unwrap();
        partition.produce(messages.into_iter().map(record).collect(), compression).await.unwrap();
    };
    for topic in ["orders", "notes"] {
        client.controller_client().unwrap().create_topic(topic, 2, 1, 10_000).await.unwrap();
    }
    send("notes", 0, vec![b"old".into(), vec![0xff]], Compression::Gzip).await;
    let login = |name: &str, sasl: &str, file: &str| {
        let url = format!("kafka://reader@127.0.0.1:{secure_port}?sslrootcert={}&sasl={sasl}", broker.authority);
        format!("  {name}: {{url: '{url}', password: {{file: {file}}}}}\n")
    };
    let settings = format!("connections:\n  bus: {{url: 'kafka://127.0.0.1:{}'}}\n", broker.port)
        + &login("plain", "plain", "secret")
        + &login("scram", "scram-sha-512", "secret")
        + &login("wrong", "plain", "wrong");
    let project = Project::new(&[
        ("lenswork.yaml", &settings),
        ("secret", "s3cret"),
        ("wrong", "hunter2"),
        ("dsas/orders.yaml", &echo_of_event("kafka: {connection: bus, topic: orders}")),
        ("dsas/notes.yaml", &echo_of_event("kafka: {connection: scram, topic: notes}")),
        ("dsas/ledger.yaml", &echo_of_event("kafka: {connection: bus, topic: ledger}")),
        ("dsas/refused.yaml", &echo_of_event("kafka: {connection: wrong, topic: notes}")),
        ("dsas/news.yaml", &echo_of_event("kafka: {connection: plain, topic: notes, start: latest}")),
    ]);
    let mut server = Server::start(&project).await;
    let notes = results(&server, "notes", 2).await;
    assert_eq!(notes[0], "old");
    assert_contains(&notes[1], "the message is not text");
    eventually("all have begun, or failed", async || {
        server.log().matches("follows its topic").count() == 4 && server.log().contains("trigger fails")
    })
    .await;
    assert!(!server.log().contains("hunter2"));
    assert_eq!(results(&server, "ledger", 5).await, ["first", "beside", "plain", "after", "last"]);

    let compressions = [Compression::NoCompression, Compression::Lz4, Compression::Snappy, Compression::Zstd];
    for (round, compression) in (0..).zip(compressions) {
        for partition in 0..2 {
            send(
                "orders",
                partition,
                (0..30).map(|n| format!("{partition}/{round}/{n:02}").into()).collect(),
                compression,
            )
            .await;
        }
        eventually("it is under way", async || server.log().matches("job queued").count() > 5).await;
        drop(server);
        server = Server::start(&project).await;
    }
    let orders = results(&server, "orders", 240).await;
    assert_eq!(BTreeSet::from_iter(&orders).len(), 240);
    assert!(["0/", "1/"].iter().all(|partition| orders.iter().filter(|it| it.starts_with(partition)).is_sorted()));
    send("notes", 1, vec![b"new".into()], Compression::NoCompression).await;
    assert_eq!(results(&server, "news", 1).await, ["new"]);
}
