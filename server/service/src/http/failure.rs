//! An error as the Connect protocol sends it, with its reason and number in plain JSON too.

use axum::{
    Extension,
    extract::rejection::{PathRejection, QueryRejection},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use http::{HeaderValue, StatusCode, header};
use lenswork_jobs::{Error, Reason};
use prost::Message;
use serde_json::json;
use tonic::{Code, Status};
use tonic_types::{StatusExt, pb};

use crate::status;

pub const JSON: &str = "application/json; charset=utf-8";

pub struct Failure(pub Status);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(status::of(error))
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Error::invalid(rejection.body_text()).into()
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Error::invalid(rejection.body_text()).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(status) = self;
        let Some(info) = status.get_details_error_info() else {
            let reason = if status.code() == Code::NotFound { Reason::CallNotFound } else { Reason::Internal };
            return Self::from(Error::new(reason, status.message())).into_response();
        };
        let (code, http_status) = status::describe(status.code());
        let number = info.metadata.get("number").and_then(|number| number.parse::<i32>().ok());
        let mut body = json!({"code": code, "message": status.message(), "reason": info.reason, "number": number});
        if let Some(job) = info.metadata.get("job_id") {
            body["jobId"] = job.as_str().into();
        }
        let detail = |name, detail| json!({"type": name, "value": BASE64_STANDARD_NO_PAD.encode(detail)});
        let mut details = vec![detail("google.rpc.ErrorInfo", pb::ErrorInfo::from(info).encode_to_vec())];
        let mut retry_after = None;
        if let Some(retry) = status.get_details_retry_info() {
            let seconds = retry.retry_delay.unwrap_or_default().as_secs();
            details.push(detail("google.rpc.RetryInfo", pb::RetryInfo::from(retry).encode_to_vec()));
            (body["retryAfter"], retry_after) = (seconds.into(), Some([(header::RETRY_AFTER, seconds)]));
        }
        body["details"] = details.into();

        let headers = [(header::CONTENT_TYPE, JSON)];
        let mut response =
            (http_status, headers, retry_after, Extension(status.code()), format!("{body}\n")).into_response();
        if http_status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
