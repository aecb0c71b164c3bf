//! Why a step stops, and why a job does.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow::error::ArrowError;
use datafusion::common::DataFusionError;
use serde::{Deserialize, Serialize};

/// A step's error. Its stage adds which step it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Failed(String),
    /// It has gone past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// Nobody can tell whether the step's changes were made.
    #[error("{0}")]
    Interrupted(String),
    #[error("the job was stopped")]
    Stopped,
    #[error("it waits for a review")]
    Waiting,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! failed_with {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::Failed(error.to_string())
            }
        }
    )*};
}

failed_with!(String, &str, ArrowError, std::io::Error, lenswork_script::Error, serde_json::Error);

impl Error {
    pub fn of_connection(name: &str, error: lenswork_connect::Error) -> Self {
        match error {
            lenswork_connect::Error::Cancelled => Self::Stopped,
            other => format!("connection `{name}`: {other}").into(),
        }
    }

    /// The same error, with `place` before its message.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(format!("{place}: {message}")),
            Self::Limit(message) => Self::Limit(format!("{place}: {message}")),
            other => other,
        }
    }
}

impl From<lenswork_tables::Error> for Error {
    fn from(error: lenswork_tables::Error) -> Self {
        match error {
            lenswork_tables::Error::Limit(message) => Self::Limit(message),
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.message)
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self::Failed(crate::expr::describe(&error))
    }
}

/// Why a job did not complete.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub step: Option<usize>,
    /// Names the step, the row if it was one, and the cause.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The caller's rows are wrong.
    Input,
    Step,
    /// The input or a step went past a stated limit.
    Limit,
    /// A step was cut off, and its changes may or may not have been made.
    Interrupted,
    Cancelled,
    /// No failure: it has stored a checkpoint, from which it goes on when a review has closed.
    Waiting,
    /// A bug.
    Internal,
}

/// A bug fails its job, and leaves the server and the job's other threads sound.
pub fn contain_panic<T, E: From<Failure>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("internal error: {}", text.unwrap_or("a thread panicked"));
        Err(Failure { cause: Cause::Internal, step: None, message }.into())
    })
}
