//! Why a call fails. A message names the thing, the cause and the way out.

use lenswork_engine::OutputError;
use serde::{Deserialize, Serialize};

use crate::JobId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    JobNotCompleted,
    JobNotFound,
    DsaNotFound,
    DsaInvalid,
    StepNotFound,
    MultipleOutputs,
    InvalidInput,
    ResultsAlreadyRetrieved,
    ResultsDelivered,
    JobFailed,
    JobCancelled,
    Interrupted,
    JobAlreadyEnded,
    JobNotEnded,
    VariableNotFound,
    ReviewNotFound,
    ReviewConflict,
    ReviewClosed,
    LimitExceeded,
    /// Nothing of the call was done, and it may be repeated soon.
    Overloaded,
    RequestIdReused,
    Unavailable,
    /// Another process holds the data folder.
    FolderInUse,
    PermissionDenied,
    Unauthenticated,
    UploadNotFound,
    CallNotFound,
    Internal,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    pub message: String,
    /// The job that it is about, if there is one.
    pub job: Option<JobId>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), job: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidInput, message)
    }

    pub fn overloaded(cause: impl std::fmt::Display) -> Self {
        Self::new(Reason::Overloaded, format!("{cause}; try again in a moment"))
    }

    pub(crate) fn of_job(job: JobId, reason: Reason, message: impl Into<String>) -> Self {
        Self { job: Some(job), ..Self::new(reason, message) }
    }

    pub(crate) fn no_job(id: JobId) -> Self {
        let hint = "the id is wrong or someone else's, or the job was deleted, by a call or when its retention ended";
        Self::new(Reason::JobNotFound, format!("there is no job {}; {hint}", id.0 as i64))
    }

    pub fn damaged_output(cause: impl std::fmt::Display) -> Self {
        Self::new(Reason::Internal, format!("a stored output cannot be read: {cause}"))
    }

    pub(crate) fn stopping() -> Self {
        Self::new(Reason::Unavailable, "the server is stopping; its jobs resume when it is back, so try again then")
    }
}

impl From<lenswork_engine::Failure> for Error {
    fn from(failure: lenswork_engine::Failure) -> Self {
        Self::new(Reason::Internal, failure.message)
    }
}

impl From<lenswork_store::Error> for Error {
    fn from(error: lenswork_store::Error) -> Self {
        let reason = match error {
            lenswork_store::Error::LowDisk { .. } => Reason::LimitExceeded,
            lenswork_store::Error::InUse { .. } => Reason::FolderInUse,
            lenswork_store::Error::Damaged(_) => Reason::Internal,
            _ => Reason::Unavailable,
        };
        Self::new(reason, error.to_string())
    }
}

impl From<lenswork_tables::Error> for Error {
    fn from(error: lenswork_tables::Error) -> Self {
        let is_limit = matches!(error, lenswork_tables::Error::Limit(_));
        Self::new(if is_limit { Reason::LimitExceeded } else { Reason::InvalidInput }, error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(Reason::Internal, format!("a stored record is damaged: {error}"))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        if error.is_cancelled() {
            Self::stopping()
        } else {
            Self::new(Reason::Internal, format!("internal error: {error}"))
        }
    }
}

impl From<OutputError> for Error {
    fn from(error: OutputError) -> Self {
        match error {
            OutputError::NotFound(message) => Self::new(Reason::StepNotFound, message),
            OutputError::Several(message) => Self::new(Reason::MultipleOutputs, message),
        }
    }
}
