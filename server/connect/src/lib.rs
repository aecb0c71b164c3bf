//! Databases: SQLite and PostgreSQL. A query is read-only, streams its rows, and stops when its job is cancelled.

mod config;
mod postgres;
mod settle;
mod sqlite;
mod statement;

use std::path::PathBuf;

use arrow::{array::RecordBatch, datatypes::SchemaRef};
pub use config::{Connection, Database, Secret};
use lenswork_tables::FieldType;
pub use statement::{Dialect, Placeholder, Statement};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Messages never hold a password or a connection's URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Database(String),
    #[error("the query was cancelled")]
    Cancelled,
    #[error(transparent)]
    Table(#[from] lenswork_tables::Error),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Table(error.into())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A value for a placeholder. It is always bound by the driver, never written into the SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// `None` is NULL.
    pub text: Option<String>,
    /// `None` leaves the type to the place where it is used.
    pub kind: Option<FieldType>,
}

/// What a query needs from its job.
#[derive(Clone)]
pub struct Context {
    /// Drives the network. The calling thread must be one that may block.
    pub runtime: Handle,
    pub cancel: CancellationToken,
    pub scratch: PathBuf,
}

/// A query's result. Dropping it stops the statement.
pub struct Rows {
    pub schema: SchemaRef,
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Database {
    /// Runs `statement`, with an argument for each of its placeholders.
    pub fn query(&self, statement: &Statement, arguments: Vec<Argument>, context: &Context) -> Result<Rows> {
        match self {
            Self::Sqlite(path) => sqlite::query(path, &statement.sql, &arguments, context),
            Self::Postgres(server) => postgres::query(server, &statement.sql, arguments, context),
        }
    }
}
