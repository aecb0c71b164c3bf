//! Metrics, health and traces.

use std::sync::Arc;

use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    trace::v1::Span,
};
use parking_lot::Mutex;
use tonic::{Request, Response, Status};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{lifecycle::gated, support::*};

#[tokio::test]
async fn metrics_count_jobs_rows_and_calls() {
    let (_database, project, server) = gated("slots: {medium: 1}").await;
    project.write("dsas/say \"hi\".yaml", ECHO);
    for (dsa, lines) in [
        ("echo", &["1\ta", "2\tb"][..]),
        ("echo", &["too short"]),
        ("say \"hi\"", &[]),
        ("gated", &["1"]),
        ("gated", &["2"]),
    ] {
        server.start_lines(options(dsa), lines).await.unwrap();
    }
    server.rows(99, "").await.unwrap_err();
    server.rows(2, "").await.unwrap_err();
    for (name, value) in [
        (r#"lenswork_jobs_ended_total{dsa="echo",state="completed"}"#, 1.0),
        (r#"lenswork_jobs_ended_total{dsa="echo",state="failed"}"#, 1.0),
        (r#"lenswork_jobs_ended_total{dsa="say \"hi\"",state="completed"}"#, 1.0),
        (r#"lenswork_rows_total{dsa="echo",kind="output"}"#, 2.0),
        (r#"lenswork_job_run_seconds_count{priority="medium"}"#, 3.0),
        (r#"lenswork_jobs{priority="medium",state="running"}"#, 1.0),
        (r#"lenswork_jobs{priority="medium",state="queued"}"#, 1.0),
        (r#"lenswork_calls_total{method="StartArr",code="ok"}"#, 5.0),
        (r#"lenswork_calls_total{method="GetResultStepData",code="failed_precondition"}"#, 1.0),
        ("lenswork_ready", 1.0),
    ] {
        eventually(&format!("{name} is {value}"), async || server.metric(name) == value).await;
    }
    assert!(server.metric("process_resident_memory_bytes") > 1e6 && server.metric("process_open_fds") > 3.0);
}

#[tokio::test]
async fn a_server_that_takes_no_jobs_is_alive_but_not_ready() {
    for (megabytes, status, serving) in [(1, 200, ServingStatus::Serving), (u32::MAX, 503, ServingStatus::NotServing)] {
        let project = Project::new(&[("lenswork.yaml", &format!("min_free_disk_mb: {megabytes}"))]);
        let server = Server::start(&project).await;
        assert_eq!(
            ["healthz", "readyz"].map(|path| project.curl(&format!("{}/{path}", server.address)).status),
            [200, status]
        );
        for (service, expected) in
            [("liveness", ServingStatus::Serving), ("", serving), ("lenswork.v1.JobService", serving)]
        {
            let answer =
                HealthClient::new(server.channel.clone()).check(HealthCheckRequest { service: service.into() }).await;
            assert_eq!(answer.unwrap().into_inner().status(), expected, "{service}");
        }
    }
}

#[derive(Clone, Default)]
struct Collector(Arc<Mutex<Vec<Span>>>);

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        sent: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        let scopes = sent.into_inner().resource_spans.into_iter().flat_map(|resource| resource.scope_spans);
        self.0.lock().extend(scopes.flat_map(|scope| scope.spans));
        Ok(Response::new(Default::default()))
    }
}

#[tokio::test]
async fn a_trace_leads_from_the_caller_to_each_step_and_child() {
    let (collector, listener) = (Collector::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let mut command = Server::command();
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    let (service, incoming) =
        (TraceServiceServer::new(collector.clone()), tokio_stream::wrappers::TcpListenerStream::new(listener));
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));
    let project = Project::new(&[
        ("dsas/echo.yaml", ECHO),
        ("dsas/child.yaml", "input: {fields: [id]}\nsteps: {save: {write: child.csv}}"),
        (
            "dsas/parent.yaml",
            "input: {fields: [id]}\nsteps: {each: {run: {dsa: child}}, stop: {after: each, from: input, fail: confidential}}",
        ),
    ]);
    let mut server = Server::start_with(&project, command).await;
    for (trace, sampled, dsa) in [("aa", "01", "parent"), ("bb", "01", "echo"), ("cc", "00", "echo")] {
        let header = format!("-H 'traceparent: 00-{}-{}-{sampled}'", trace.repeat(16), "11".repeat(8));
        project.curl(&format!("{header} --data-binary $'id,text\\n1,a' {}/v1/dsas/{dsa}/run", server.address));
    }
    assert!(server.terminate().await.success());

    let spans = collector.0.lock().clone();
    fn path(spans: &[Span], span: &Span) -> String {
        let parent = spans.iter().find(|it| (&it.trace_id, &it.span_id) == (&span.trace_id, &span.parent_span_id));
        let above = parent.map_or(format!("{:x}:{:x}", span.trace_id[0], span.parent_span_id[0]), |it| path(spans, it));
        assert!(parent.is_none_or(|it| it.start_time_unix_nano <= span.start_time_unix_nano + 1000), "{span:?}");
        format!("{above} > {}{}", span.name, if span.status.as_ref().is_some_and(|it| it.code == 2) { "!" } else { "" })
    }
    let mut paths = Vec::from_iter(spans.iter().map(|span| path(&spans, span)));
    paths.sort();
    let expected = [
        "aa:11 > job parent!",
        "aa:11 > job parent! > job child",
        "aa:11 > job parent! > job child > queued",
        "aa:11 > job parent! > job child > step input",
        "aa:11 > job parent! > job child > step save",
        "aa:11 > job parent! > queued",
        "aa:11 > job parent! > step each",
        "aa:11 > job parent! > step input",
        "aa:11 > job parent! > step stop!",
        "bb:11 > job echo",
        "bb:11 > job echo > queued",
        "bb:11 > job echo > step input",
        "bb:11 > job echo > step out",
    ];
    assert_eq!(paths, expected);
    assert!(!format!("{spans:?}").contains("confidential"));
}
