//! Starting jobs: each form of input, the options, and what is refused.

use std::{sync::Arc, time::Duration};

use arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use futures::StreamExt;
use lenswork_api::catalog_service_client::CatalogServiceClient;
use lenswork_tables::ipc;

use crate::support::*;

const TYPED: &str = "
description: Doubles
params: {unit: {default: pcs, one_of: [pcs, kg]}}
input: {fields: [id, {qty: integer}]}
steps:
  double: {map: {qty: qty * 2, unit: $unit}}
  out: {output: all}";

async fn serve() -> (Project, Server) {
    let project = Project::new(&[("dsas/echo.yaml", ECHO), ("dsas/stock/typed.yaml", TYPED)]);
    let server = Server::start(&project).await;
    (project, server)
}

#[tokio::test]
async fn every_form_of_input_gives_the_same_rows() {
    let (_project, server) = serve().await;
    let columns: [(&str, ArrayRef); 2] = [
        ("QTY", Arc::new(Float64Array::from(vec![Some(2.0), None]))),
        ("id", Arc::new(StringArray::from(vec!["007", "1/2\" x"]))),
    ];
    let parts = [
        api::UploadJobRequest { lines: vec!["007\t2".into(), "1/2\" x\t\t".into()], ..Default::default() },
        api::UploadJobRequest {
            records: vec![record(&["007", "2"]), api::Record { nulls: vec![1], ..record(&["1/2\" x", ""]) }],
            ..Default::default()
        },
        api::UploadJobRequest {
            arrow: ipc::encode_whole(&RecordBatch::try_from_iter(columns).unwrap()).unwrap(),
            ..Default::default()
        },
        api::UploadJobRequest { file: "qty;id\r\n2;007\r\n;1/2\" x".into(), ..Default::default() },
    ];
    let expected = [record(&["007", "4", "pcs"]), api::Record { nulls: vec![1], ..record(&["1/2\" x", "", "pcs"]) }];
    for (part, number) in parts.into_iter().zip(0..) {
        let api::UploadJobRequest { records, lines, arrow, file, .. } = part.clone();
        let request = api::RunJobRequest {
            options: Some(options("stock/typed")),
            records,
            lines,
            arrow,
            file,
            ..Default::default()
        };
        let replies = all(server.client().run_job(request).await.unwrap().into_inner()).await.unwrap();
        assert_eq!((replies[0].job_id, replies[0].step.as_str()), (2 * number + 1, "out"), "ids count up from 1");
        assert_eq!(replies[0].chunk.as_ref().unwrap().records, expected);
        assert!(server.job(replies[0].job_id).await.results_retrieved);

        let id = server.upload(options("stock/typed"), [part]).await.unwrap();
        assert_eq!(server.chunks(read(id, "out")).await.unwrap()[0].records, expected);
    }
}

#[tokio::test]
async fn separator_filter_and_locales_apply() {
    let (project, server) = serve().await;
    let filtered = api::JobOptions { separator: "\u{1f}".into(), filter_data: true, ..options("echo") };
    let id = server.start_lines(filtered, &["1\u{1f}\"a\u{0}\u{7}\tb\r\n\u{9c}c"]).await.unwrap();
    assert_eq!(server.rows(id, "").await.unwrap(), [["1", "\"a\tb\r\nc"]]);
    let id = server.start_lines(options("echo"), &["1\ta\u{7}|b"]).await.unwrap();
    assert_eq!(server.rows(id, "").await.unwrap(), [["1", "a\u{7}|b"]]);

    let id = server
        .start_lines(api::JobOptions { input_locale: "de_DE".into(), ..options("stock/typed") }, &["a\t1.200"])
        .await
        .unwrap();
    assert_eq!(server.rows(id, "").await.unwrap(), [["a", "2400", "pcs"]]);

    project.write("lenses/l.yaml", "terms: {Screw: [scr]}\nlocales: {de: {terms: {Screw: Schraube}}}");
    project.write(
        "dsas/words.yaml",
        "input: {fields: [t]}\nsteps: {l: {lens: {use: l, text: t}}, out: {output: [description]}}",
    );
    for (locale, word) in [("de_CH", "Schraube M3"), ("en-US", "Screw M3")] {
        let id = server
            .start_lines(api::JobOptions { locale: locale.into(), ..options("words") }, &["SCR M3"])
            .await
            .unwrap();
        assert_eq!(server.rows(id, "").await.unwrap(), [[word]]);
    }
}

#[tokio::test]
async fn a_wrong_request_is_refused_and_makes_no_job() {
    let (_project, server) = serve().await;
    let typed = || options("stock/typed");
    let with_param =
        |name: &str, value: &str| api::JobOptions { params: [(name.into(), value.into())].into(), ..typed() };
    for (options, reason, part) in [
        (options("eco"), "DSA_NOT_FOUND", "did you mean `echo`?"),
        (options("../dsas/echo"), "DSA_NOT_FOUND", "no DSA"),
        (options(""), "INVALID_INPUT", "options.dsa"),
        (api::JobOptions { priority: 9, ..typed() }, "INVALID_INPUT", "no priority 9"),
        (api::JobOptions { locale: "not a locale".into(), ..typed() }, "INVALID_INPUT", "not a locale"),
        (api::JobOptions { separator: "\n".into(), ..typed() }, "INVALID_INPUT", "separator"),
        (api::JobOptions { email: "a@example.com".into(), ..typed() }, "INVALID_INPUT", "has no `mail`"),
        (api::JobOptions { description: "x".repeat(2 << 20), ..typed() }, "LIMIT_EXCEEDED", "1 MiB"),
        (with_param("units", "kg"), "INVALID_INPUT", "did you mean `unit`?"),
        (with_param("unit", "litres"), "INVALID_INPUT", "'litres' is not allowed"),
    ] {
        assert_refused(server.start_lines(options, &["1\t2"]).await, reason, part);
    }
    assert_refused(server.start_query(typed(), &[]).await, "INVALID_INPUT", "takes rows");
    let upload = |part| {
        server.upload(typed(), [api::UploadJobRequest { lines: vec!["1\t2".into()], ..Default::default() }, part])
    };
    assert_refused(
        upload(api::UploadJobRequest { file: "id".into(), ..Default::default() }).await,
        "INVALID_INPUT",
        "one kind of input",
    );
    assert_refused(
        upload(api::UploadJobRequest { arrow: "not arrow".into(), ..Default::default() }).await,
        "INVALID_INPUT",
        "Arrow",
    );
    let records = vec![api::Record { nulls: vec![2], ..record(&["1", "2"]) }];
    assert_refused(
        upload(api::UploadJobRequest { records, ..Default::default() }).await,
        "INVALID_INPUT",
        "no field 2",
    );
    for id in [0, 1, -5] {
        assert_refused(server.job_after(id, Duration::ZERO).await, "JOB_NOT_FOUND", &format!("no job {id}"));
    }
    assert_eq!(server.start_lines(typed(), &["1\t2"]).await.unwrap(), 1);
}

#[tokio::test]
async fn a_bad_row_fails_its_job_with_the_row_and_the_cause() {
    let (_project, server) = serve().await;
    // Small jobs and large ones take different paths to the engine.
    for good_rows in [1, 30_000] {
        for (line, step, cause) in [
            ("x", "input", "1 field where 2 are due"),
            ("x\t1\t2", "input", "3 fields where 2 are due"),
            ("x\tmany", "input", "field `qty`: 'many' is not an integer"),
            ("x\t9223372036854775807", "double", "field `qty`: 9223372036854775807 * 2 overflows"),
        ] {
            let lines = [vec!["a\t1"; good_rows], vec![line], vec!["b\t2"; good_rows]].concat();
            let id = server.start_lines(options("stock/typed"), &lines).await.unwrap();
            assert_refused(server.rows(id, "out").await, "JOB_FAILED", &format!("row {}: {cause}", good_rows + 1));
            let job = server.job(id).await;
            assert_eq!((job.state(), job.error.unwrap().step.as_str()), (api::JobState::Failed, step));
            assert!(
                job.steps
                    .iter()
                    .all(|step| !matches!(step.state(), api::StepState::Running | api::StepState::Completed))
            );
        }
    }
    let id = server
        .upload(
            options("echo"),
            [api::UploadJobRequest { file: "id,text\n1,\"open\n2,b\n".into(), ..Default::default() }],
        )
        .await
        .unwrap();
    assert_refused(server.rows(id, "").await, "JOB_FAILED", "line 2 has an unclosed quote");
    assert!(!server.log().contains("many"), "a caller's data stays out of the server's log");
}

#[tokio::test]
async fn a_request_id_starts_one_job_however_often_it_is_sent() {
    let (project, server) = serve().await;
    let once = || api::JobOptions { request_id: "order-7".into(), ..options("echo") };
    let ids = futures::future::join_all((0..20).map(|_| server.start_lines(once(), &["1\ta"]))).await;
    assert!(ids.into_iter().all(|id| id.unwrap() == 1));
    assert_refused(server.start_lines(once(), &["1\tb"]).await, "REQUEST_ID_REUSED", "job 1");

    drop(server);
    let server = Server::start(&project).await;
    assert_eq!(server.start_lines(once(), &["1\ta"]).await.unwrap(), 1);
    for _ in 0..2 {
        let request = api::RunJobRequest { options: Some(once()), lines: vec!["1\ta".into()], ..Default::default() };
        let replies = all(server.client().run_job(request).await.unwrap().into_inner()).await.unwrap();
        assert_eq!(table(replies.into_iter().filter_map(|reply| reply.chunk)), [["1", "a"]]);
    }
    assert_eq!(server.listed(Default::default()).await.jobs.len(), 1);
}

#[tokio::test]
async fn an_upload_that_is_cut_off_makes_no_job() {
    let (project, server) = serve().await;
    for rows in [1, 50_000] {
        let first = api::UploadJobRequest {
            options: Some(options("echo")),
            lines: vec!["1\ta".into(); rows],
            ..Default::default()
        };
        let mut request = tonic::Request::new(futures::stream::iter([first]).chain(futures::stream::pending()));
        request.set_timeout(Duration::from_millis(700));
        assert!(server.client().upload_job(request).await.is_err());
    }
    assert_eq!(server.start_lines(options("echo"), &["1\ta"]).await.unwrap(), 1);
    eventually("its file is deleted", async || project.payload_files() == 0).await;
}

#[tokio::test]
async fn the_catalogue_health_and_reflection_describe_the_server() {
    use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};
    use tonic_reflection::pb::v1 as reflection;
    let (_project, server) = serve().await;

    let dsas = CatalogServiceClient::new(server.channel.clone())
        .list_dsas(api::ListDsasRequest {})
        .await
        .unwrap()
        .into_inner()
        .dsas;
    let described = |fields: &[api::Field]| {
        fields.iter().map(|field| format!("{} {}", field.name, field.r#type)).collect::<Vec<_>>()
    };
    assert_eq!((dsas.len(), dsas[1].name.as_str(), dsas[1].description.as_str()), (2, "stock/typed", "Doubles"));
    assert_eq!(described(&dsas[1].input_fields), ["id text", "qty integer"]);
    assert_eq!(described(&dsas[1].outputs[0].fields), ["id text", "qty integer", "unit text"]);
    assert_eq!((dsas[1].params[0].default_value(), dsas[1].params[0].one_of.len()), ("pcs", 2));

    let health = HealthClient::new(server.channel.clone())
        .check(HealthCheckRequest { service: "lenswork.v1.JobService".into() })
        .await;
    assert_eq!(health.unwrap().into_inner().status(), ServingStatus::Serving);

    let message_request = Some(reflection::server_reflection_request::MessageRequest::FileContainingSymbol(
        "lenswork.v1.JobService".into(),
    ));
    let request = futures::stream::iter([reflection::ServerReflectionRequest { host: String::new(), message_request }]);
    let mut client = reflection::server_reflection_client::ServerReflectionClient::new(server.channel.clone());
    let replies = all(client.server_reflection_info(request).await.unwrap().into_inner()).await.unwrap();
    assert!(matches!(
        replies[0].message_response,
        Some(reflection::server_reflection_response::MessageResponse::FileDescriptorResponse(_))
    ));
}
