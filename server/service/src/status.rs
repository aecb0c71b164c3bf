//! The one table from errors to gRPC statuses.

use std::{collections::HashMap, time::Duration};

use axum::response::Response;
use http::{HeaderMap, StatusCode};
use lenswork_api::ErrorReason;
use lenswork_jobs::{Error, Reason};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A status travels twice in a call's trailers, once percent-encoded, and stock clients take 8 KiB of those.
const MAX_MESSAGE_BYTES: usize = 1500;
const RETRY_DELAY: Duration = Duration::from_secs(1);

const CODES: [(Code, &str, StatusCode); 12] = [
    (Code::Internal, "internal", StatusCode::INTERNAL_SERVER_ERROR),
    (Code::Ok, "ok", StatusCode::OK),
    (Code::Cancelled, "canceled", StatusCode::REQUEST_TIMEOUT),
    (Code::InvalidArgument, "invalid_argument", StatusCode::BAD_REQUEST),
    (Code::FailedPrecondition, "failed_precondition", StatusCode::BAD_REQUEST),
    (Code::Unauthenticated, "unauthenticated", StatusCode::UNAUTHORIZED),
    (Code::PermissionDenied, "permission_denied", StatusCode::FORBIDDEN),
    (Code::NotFound, "not_found", StatusCode::NOT_FOUND),
    (Code::AlreadyExists, "already_exists", StatusCode::CONFLICT),
    (Code::Aborted, "aborted", StatusCode::CONFLICT),
    (Code::ResourceExhausted, "resource_exhausted", StatusCode::TOO_MANY_REQUESTS),
    (Code::Unavailable, "unavailable", StatusCode::SERVICE_UNAVAILABLE),
];

pub fn classify(reason: Reason) -> (Code, ErrorReason) {
    match reason {
        Reason::JobNotCompleted => (Code::FailedPrecondition, ErrorReason::JobNotCompleted),
        Reason::JobNotFound => (Code::NotFound, ErrorReason::JobNotFound),
        Reason::DsaNotFound => (Code::NotFound, ErrorReason::DsaNotFound),
        Reason::DsaInvalid => (Code::FailedPrecondition, ErrorReason::DsaInvalid),
        Reason::StepNotFound => (Code::NotFound, ErrorReason::StepNotFound),
        Reason::MultipleOutputs => (Code::FailedPrecondition, ErrorReason::MultipleOutputs),
        Reason::InvalidInput => (Code::InvalidArgument, ErrorReason::InvalidInput),
        Reason::ResultsAlreadyRetrieved => (Code::FailedPrecondition, ErrorReason::ResultsAlreadyRetrieved),
        Reason::ResultsDelivered => (Code::FailedPrecondition, ErrorReason::ResultsDelivered),
        Reason::ReviewNotFound => (Code::NotFound, ErrorReason::ReviewNotFound),
        Reason::ReviewConflict => (Code::Aborted, ErrorReason::ReviewConflict),
        Reason::ReviewClosed => (Code::FailedPrecondition, ErrorReason::ReviewClosed),
        Reason::JobFailed => (Code::FailedPrecondition, ErrorReason::JobFailed),
        Reason::JobCancelled => (Code::FailedPrecondition, ErrorReason::JobCancelled),
        Reason::JobAlreadyEnded => (Code::FailedPrecondition, ErrorReason::JobAlreadyEnded),
        Reason::JobNotEnded => (Code::FailedPrecondition, ErrorReason::JobNotEnded),
        Reason::Interrupted => (Code::FailedPrecondition, ErrorReason::Interrupted),
        Reason::VariableNotFound => (Code::NotFound, ErrorReason::VariableNotFound),
        Reason::LimitExceeded => (Code::ResourceExhausted, ErrorReason::LimitExceeded),
        Reason::Overloaded => (Code::ResourceExhausted, ErrorReason::Overloaded),
        Reason::RequestIdReused => (Code::AlreadyExists, ErrorReason::RequestIdReused),
        Reason::Unavailable | Reason::FolderInUse => (Code::Unavailable, ErrorReason::Unavailable),
        Reason::PermissionDenied => (Code::PermissionDenied, ErrorReason::PermissionDenied),
        Reason::Unauthenticated => (Code::Unauthenticated, ErrorReason::Unauthenticated),
        Reason::UploadNotFound => (Code::NotFound, ErrorReason::UploadNotFound),
        Reason::CallNotFound => (Code::NotFound, ErrorReason::CallNotFound),
        Reason::Internal => (Code::Internal, ErrorReason::Internal),
    }
}

pub fn of(error: Error) -> Status {
    if error.reason == Reason::Internal {
        tracing::error!(%error, "a call failed");
    }
    let (code, reason) = classify(error.reason);
    let Error { mut message, job, .. } = error;
    if message.len() > MAX_MESSAGE_BYTES {
        message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
    }
    let mut metadata = HashMap::from([("number".to_owned(), (reason as i32).to_string())]);
    metadata.extend(job.map(|id| ("job_id".to_owned(), id.to_string())));
    let name = reason.as_str_name().trim_start_matches("ERROR_REASON_");
    let mut details = ErrorDetails::with_error_info(name, "lenswork", metadata);
    if reason == ErrorReason::Overloaded {
        details.set_retry_info(Some(RETRY_DELAY));
    }
    Status::with_error_details(code, message, details)
}

/// The code's name and its HTTP status, as in the Connect protocol.
pub fn describe(code: Code) -> (&'static str, StatusCode) {
    let (_, name, status) = CODES.iter().find(|(known, ..)| *known == code).unwrap_or(&CODES[0]);
    (name, *status)
}

pub fn code_in(headers: &HeaderMap) -> Option<Code> {
    headers.get(Status::GRPC_STATUS).map(|code| Code::from_bytes(code.as_bytes()))
}

/// A gRPC reply may have it only in its trailers.
pub fn code_of(response: &Response, is_grpc: bool) -> Option<Code> {
    let of_page =
        || CODES.iter().find(|(.., status)| *status == response.status()).map_or(Code::Ok, |(code, ..)| *code);
    if is_grpc {
        code_in(response.headers())
    } else {
        Some(response.extensions().get().copied().unwrap_or_else(of_page))
    }
}
