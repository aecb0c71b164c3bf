//! Databases, mail, FTP and Kafka. A query is read-only and streams its rows; a [`Session`] is a step's transaction.
//! Both stop when their job is cancelled.

mod argument;
mod config;
pub mod delivery;
pub mod kafka;
mod mysql;
mod net;
#[cfg(feature = "odbc")]
mod odbc;
mod pool;
mod postgres;
mod receipts;
mod session;
mod settle;
mod sqlite;
mod tables;
mod tls;
mod watch;

use std::{path::PathBuf, sync::Arc};

pub use argument::{Argument, ArgumentType, Call};
use arrow::{array::RecordBatch, datatypes::SchemaRef};
use config::Server;
pub use config::{Connection, Database, Secret};
use lenswork_script::{Text, sql::Dialect};
use parking_lot::Mutex;
pub use pool::{Admission, admit};
pub use receipts::Receipt;
pub use session::{Access, Reply, Savepoint, Session, Wish};
pub use tables::{Destination, ORIGINAL_TYPE, Slot, TableColumn, TableName, type_for};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Messages never hold a password or a connection's URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The database has refused a statement.
    #[error("{0}")]
    Database(String),
    /// The connection is gone or was never made, or the transaction cannot go on for a cause that lies in no statement.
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
    /// Gets what the job's log should say.
    pub notices: Arc<Mutex<Vec<String>>>,
}

impl Context {
    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(self.cancel.run_until_cancelled(work)).unwrap_or(Err(Error::Cancelled))
    }

    /// A cancellation gives a commit some time, since its outcome would otherwise be unknown.
    fn wait_for_commit(&self, commit: impl Future<Output = Result<()>>) -> Result<()> {
        let give_up = async {
            self.cancel.cancelled().await;
            tokio::time::sleep(watch::BRIEF).await;
        };
        self.runtime.block_on(async {
            tokio::select! {
                committed = commit => committed,
                () = give_up => Err(Error::Lost("the job was stopped while the database was committing".to_owned())),
            }
        })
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
            Server::Mysql(server) => mysql::Link::open(server, Access::Read, context)?.query(call),
            #[cfg(feature = "odbc")]
            Server::Odbc(server) => odbc::Link::open(server, Access::Read, context)?.query(call),
        }
    }

    pub fn test(&self, context: &Context) -> Result<()> {
        let sql = if self.dialect() == Dialect::Oracle { "select 1 from dual" } else { "select 1" };
        self.open(Access::Read, context)?.run_own(&Text::code(sql), &[], Wish::default()).map(drop)
    }

    pub fn open(&self, access: Access, context: &Context) -> Result<Session> {
        Ok(match &self.server {
            Server::Sqlite(path) => Session::new(sqlite::Link::open(Some(path), access, context)?),
            Server::Postgres(server) => Session::new(postgres::Link::open(server, access, context)?),
            Server::Mysql(server) => Session::new(mysql::Link::open(server, access, context)?),
            #[cfg(feature = "odbc")]
            Server::Odbc(server) => Session::new(odbc::Link::open(server, access, context)?),
        })
    }
}
