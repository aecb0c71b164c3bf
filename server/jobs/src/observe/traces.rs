//! OpenTelemetry spans: a job's under its caller's, and under that its wait, its steps and its children.
//!
//! The steps' spans are made from the job's record when it ends. So they cost a running job nothing, and include the
//! steps from before a restart.

use std::{collections::HashMap, env, time::Duration};

use chrono::Utc;
use lenswork_engine::StepState;
use opentelemetry::{
    Context, KeyValue,
    propagation::TextMapPropagator,
    trace::{Span, SpanBuilder, SpanKind, Status, TraceContextExt, TracerProvider},
};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider},
};

use crate::{Caller, Error, Job, Reason, Result, State};

pub const TRACEPARENT: &str = "traceparent";
const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

/// Does nothing unless there is a collector.
#[derive(Clone, Default)]
pub struct Traces(Option<(SdkTracerProvider, SdkTracer)>);

impl Traces {
    /// As OpenTelemetry's own environment variables say.
    pub fn from_environment() -> Result<Self> {
        let is_set = |name: &str| env::var(name).is_ok_and(|value| !value.is_empty());
        if !ENDPOINTS.into_iter().any(is_set) {
            return Ok(Self(None));
        }
        let refuse = |cause: String| Error::new(Reason::InvalidInput, format!("traces cannot be sent: {cause}"));
        if let Some(other) = env::var("OTEL_EXPORTER_OTLP_PROTOCOL").ok().filter(|it| !["", "grpc"].contains(&&**it)) {
            return Err(refuse(format!(
                "OTEL_EXPORTER_OTLP_PROTOCOL is `{other}`; use `grpc`, on the collector's port 4317"
            )));
        }
        let exporter = SpanExporter::builder().with_tonic().build().map_err(|error| refuse(error.to_string()))?;
        let resource = Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let resource = if is_set("OTEL_SERVICE_NAME") { resource } else { resource.with_service_name("lenswork") };
        let provider =
            SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build();
        let tracer = provider.tracer("lenswork");
        Ok(Self(Some((provider, tracer))))
    }

    /// What a job that `caller` starts has as its `trace`.
    pub fn of_caller(&self, caller: &Caller) -> Option<String> {
        self.0.as_ref().and_then(|_| caller.origin.traceparent.clone())
    }

    /// What a child has as its `trace`.
    pub fn of_parent(span: &Context) -> Option<String> {
        let mut headers = HashMap::new();
        TraceContextPropagator::new().inject_context(span, &mut headers);
        headers.remove(TRACEPARENT)
    }

    pub fn begin(&self, job: &Job) -> Option<Context> {
        let ((_, tracer), headers) =
            (self.0.as_ref()?, job.trace.iter().map(|it| (TRACEPARENT.to_owned(), it.clone())));
        let parent =
            TraceContextPropagator::new().extract_with_context(&Context::new(), &headers.collect::<HashMap<_, _>>());
        let is_again = job.started.is_some() && job.ended.is_none();
        let span = SpanBuilder::from_name(format!("job {}", job.dsa))
            .with_kind(if job.trace.is_some() && job.parent.is_none() { SpanKind::Server } else { SpanKind::Internal })
            .with_start_time(if is_again { Utc::now() } else { job.created })
            .with_attributes([
                KeyValue::new("lenswork.job.id", job.id.0 as i64),
                KeyValue::new("lenswork.job.priority", format!("{:?}", job.priority).to_lowercase()),
                KeyValue::new("lenswork.dsa.name", job.dsa.clone()),
                KeyValue::new("lenswork.dsa.version", job.version.clone()),
            ]);
        Some(parent.with_span(span.start_with_context(tracer, &parent)))
    }

    /// An error's message may quote a caller's data, so a span has only its reason.
    pub fn end(&self, job: &Job, begun: Option<&Context>) {
        let Some(((_, tracer), ended)) = self.0.as_ref().zip(job.ended) else { return };
        let Some(context) = begun.cloned().or_else(|| self.begin(job)) else { return };
        let child = |name: String, start| {
            SpanBuilder::from_name(name).with_start_time(start).start_with_context(tracer, &context)
        };
        child("queued".to_owned(), job.created).end_with_timestamp(job.started.unwrap_or(ended).into());
        for (step, start) in job.steps.iter().filter(|it| !it.kind.is_empty()).filter_map(|it| Some((it, it.start?))) {
            let mut span = child(format!("step {}", step.name), start);
            let rows = ["lenswork.rows.in", "lenswork.rows.out", "lenswork.rows.rejected"].into_iter().zip(step.rows);
            span.set_attributes(rows.map(|(name, rows)| KeyValue::new(name, rows as i64)));
            span.set_attribute(KeyValue::new("lenswork.step.kind", step.kind.clone()));
            span.set_status(if step.state == StepState::Failed { Status::error("failed") } else { Status::Unset });
            span.end_with_timestamp(step.end.unwrap_or(ended).into());
        }
        let (span, error) = (context.span(), job.error.as_ref().filter(|_| job.state == State::Failed));
        span.set_attribute(KeyValue::new("lenswork.job.state", job.state.name()));
        span.set_status(error.map_or(Status::Unset, |error| Status::error(format!("{:?}", error.reason))));
        span.end_with_timestamp(ended.into());
    }

    /// Sends the spans that are left.
    pub async fn close(&self, patience: Duration) {
        if let Some((provider, _)) = self.0.clone() {
            let _ = tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(patience)).await;
        }
    }
}
