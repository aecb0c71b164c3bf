//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header};
use lenswork_jobs::{Caller, Error, Jobs, Reason};

use super::Failure;

pub async fn alive() -> &'static str {
    "alive\n"
}

/// Anyone may ask, so the cause is told without its details.
pub async fn ready(State(jobs): State<Arc<Jobs>>) -> Response {
    let cause = match jobs.readiness() {
        Ok(()) => return "ready\n".into_response(),
        Err(error) if error.reason == Reason::LimitExceeded => "the data folder's disk is nearly full".to_owned(),
        Err(error) => error.message,
    };
    (StatusCode::SERVICE_UNAVAILABLE, format!("not ready: {cause}\n")).into_response()
}

pub async fn metrics(State(jobs): State<Arc<Jobs>>, Extension(caller): Extension<Caller>) -> Result<Response, Failure> {
    caller.require_every_dsa("the metrics")?;
    let text = tokio::task::spawn_blocking(move || jobs.render_metrics()).await.map_err(Error::from)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}
