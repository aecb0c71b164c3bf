//! Files and records to and from Arrow.
//!
//! Readers never guess a type and never drop a row: they give each row's cells as found, with its position and,
//! if it is malformed, the fault. [`parse`] then turns text into the declared types, and [`write`] goes back.
//! Inside Lenswork all text is `Utf8View`, so that cells point into the bytes that they were read from.

pub mod ipc;
pub mod limits;
pub mod names;
pub mod parse;
pub mod read;
pub mod text;
pub mod types;
pub mod write;

pub use types::{Field, FieldType};

/// Why a table as a whole could not be read or written. A single bad row is not an error here.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data is wrong; the message names the place and the cause.
    #[error("{0}")]
    Invalid(String),
    /// The data may be sound, but is past one of the [`limits`].
    #[error("{0}")]
    Limit(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Arrow(#[from] arrow::error::ArrowError),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A batch ends after about this many bytes, which keeps it in a core's cache from reading to writing.
pub const BATCH_BYTES: usize = 256 << 10;
/// A batch of short rows ends after this many.
pub const BATCH_ROWS: usize = 8192;
/// A batch ends after this many cells, since even one that a short row lacks takes memory.
const BATCH_CELLS: usize = 1 << 20;

/// Runs a decoder of foreign bytes. Arrow's and Parquet's panic on some damaged input, which must fail only its job.
fn contain_panic<T>(what: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::Invalid(format!("the {what} is damaged"))))
}
