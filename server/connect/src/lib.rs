//! Databases. A query is read-only and streams its rows; a [`Session`] is a step's transaction. Both stop when their
//! job is cancelled.

mod argument;
mod config;
mod pool;
mod postgres;
mod receipts;
mod session;
mod settle;
mod sqlite;
mod tls;

use std::path::PathBuf;

pub use argument::{Argument, ArgumentType, Call};
use arrow::{array::RecordBatch, datatypes::SchemaRef};
use config::Server;
pub use config::{Connection, Database, Secret};
pub use pool::{Admission, admit};
pub use receipts::{RECEIPT_DAYS, Receipt};
pub use session::{Access, Reply, Session, Wish};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Messages never hold a password or a connection's URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database has refused a statement.
    #[error("{0}")]
    Database(String),
    /// The connection is gone, or was never made.
    #[error("{0}")]
    Lost(String),
    #[error("the statement was cancelled")]
    Cancelled,
    #[error(transparent)]
    Table(#[from] lenswork_tables::Error),
}

impl Error {
    fn not_a_query() -> Self {
        Self::Database("a query is read-only, and must return rows".to_owned())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Table(error.into())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a statement needs from its job.
#[derive(Clone)]
pub struct Context {
    /// Drives the network. The calling thread must be one that may block.
    pub runtime: Handle,
    pub cancel: CancellationToken,
    pub scratch: PathBuf,
}

impl Context {
    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(self.cancel.run_until_cancelled(work)).unwrap_or(Err(Error::Cancelled))
    }
}

/// A query's result. Dropping it stops the statement.
pub struct Rows {
    pub schema: SchemaRef,
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Database {
    pub fn query(&self, call: Call<'_>, context: &Context) -> Result<Rows> {
        match &self.server {
            Server::Sqlite(path) => sqlite::Link::open(Some(path), Access::Read, context)?.query(call),
            Server::Postgres(server) => postgres::Link::open(server, Access::Read, context)?.query(call),
        }
    }

    pub fn open(&self, access: Access, context: &Context) -> Result<Session> {
        Ok(match &self.server {
            Server::Sqlite(path) => Session::new(sqlite::Link::open(Some(path), access, context)?),
            Server::Postgres(server) => Session::new(postgres::Link::open(server, access, context)?),
        })
    }
}
