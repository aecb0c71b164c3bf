//! The one table from errors to gRPC statuses.

use std::collections::HashMap;

use lenswork_api::ErrorReason;
use lenswork_jobs::{Error, Reason};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A status travels twice in a call's trailers, once percent-encoded, and stock clients take 8 KiB of those.
const MAX_MESSAGE_BYTES: usize = 1500;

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
    Status::with_error_details(code, message, ErrorDetails::with_error_info(name, "lenswork", metadata))
}
