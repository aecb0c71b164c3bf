//! Connections, as `lenswork.yaml` writes them.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use lenswork_script::sql::Dialect;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::{Error, Result, mysql, postgres};

const TIMEOUT: Duration = Duration::from_secs(120);

/// A database, or Kafka.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// `sqlite:FILE`, relative to the project; `postgres://` or `mysql://USER@HOST:PORT/DATABASE`; `odbc:SETTINGS`; or `kafka://HOST:PORT`.
    pub url: String,
    /// The SQL that an ODBC connection speaks: `oracle`, `sqlserver`, `postgres`, `mysql` or `sqlite`.
    #[schemars(with = "Option<String>")]
    pub dialect: Option<Dialect>,
    /// Where the password comes from.
    pub password: Option<Secret>,
    /// Whether a step that writes also writes a receipt into the table `lenswork_commits`. By default true.
    pub receipts: Option<bool>,
    /// How many steps use it at once. By default 16.
    pub max_connections: Option<NonZeroU32>,
    /// How long a database server may hang. It is no limit on a statement that the server works on. By default `2m`.
    pub timeout: Option<String>,
}

/// A secret, read each time that it is needed.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write {env: NAME} or {file: PATH}: a secret does not belong in the project"
)]
pub enum Secret {
    Env { env: String },
    File { file: PathBuf },
}

impl Secret {
    pub(crate) fn within(&self, project: &Path) -> Self {
        if let Self::File { file } = self { Self::File { file: project.join(file) } } else { self.clone() }
    }

    /// Why it cannot be read now, if it cannot.
    pub fn fault(&self, project: &Path) -> Option<String> {
        self.within(project).read().err().map(|error| error.to_string())
    }

    pub(crate) fn read(&self) -> Result<String> {
        let secret = match self {
            Self::Env { env } => std::env::var(env).map_err(|_| format!("the environment variable {env} is not set")),
            Self::File { file } => match std::fs::read_to_string(file) {
                Ok(text) => Ok(text.trim_end_matches(['\r', '\n']).to_owned()),
                Err(error) => Err(format!("the secret's file cannot be read: {error}")),
            },
        };
        secret.map_err(Error::Lost)
    }
}

impl Connection {
    pub(crate) fn secret(&self, project: &Path) -> Option<Secret> {
        self.password.as_ref().map(|secret| secret.within(project))
    }
}

/// A checked [`Connection`].
pub struct Database {
    pub(crate) server: Server,
    pub keeps_receipts: bool,
    /// The same for connections that are one database under two names.
    pub identity: String,
    pub(crate) room: Arc<Semaphore>,
    pub(crate) patience: Duration,
}

pub(crate) enum Server {
    Sqlite(PathBuf),
    Postgres(Arc<postgres::Server>),
    Mysql(Arc<mysql::Server>),
    #[cfg(feature = "odbc")]
    Odbc(Arc<crate::odbc::Server>),
}

impl Database {
    /// The error never repeats the URL, which may hold a password.
    pub fn new(connection: &Connection, project: &Path) -> Result<Self, String> {
        let password = connection.secret(project);
        let patience = connection.timeout.as_deref().map_or(Ok(TIMEOUT), humantime::parse_duration).ok();
        let patience = patience
            .filter(|patience| (1..=24 * 3600).contains(&patience.as_secs()))
            .ok_or("`timeout` is a length of time from 1s to 24h, such as 30s or 5m")?;
        let server = match connection.url.split_once(':') {
            Some(("sqlite", path)) => Server::Sqlite(project.join(path.strip_prefix("//").unwrap_or(path))),
            Some(("postgres" | "postgresql", _)) => {
                Server::Postgres(postgres::Server::new(&connection.url, password, patience, project)?.into())
            }
            Some(("mysql" | "mariadb", _)) => {
                Server::Mysql(mysql::Server::new(&connection.url, password, patience, project)?.into())
            }
            #[cfg(feature = "odbc")]
            Some(("odbc", settings)) => {
                let dialect = connection.dialect.ok_or("an ODBC connection needs a `dialect`")?;
                Server::Odbc(crate::odbc::Server { settings: settings.to_owned(), password, dialect, patience }.into())
            }
            #[cfg(not(feature = "odbc"))]
            Some(("odbc", _)) => {
                return Err("this Lenswork was built without ODBC; build it with `--features odbc`".to_owned());
            }
            _ => return Err("the URL must start with sqlite:, postgres://, mysql://, odbc: or kafka://".to_owned()),
        };
        let identity = match &server {
            Server::Sqlite(path) => path.components().collect::<PathBuf>().to_string_lossy().into_owned(),
            _ => connection.url.clone(),
        };
        let room = Arc::new(Semaphore::new(connection.max_connections.map_or(16, |most| most.get() as usize)));
        Ok(Self { server, keeps_receipts: connection.receipts.unwrap_or(true), identity, room, patience })
    }

    pub fn dialect(&self) -> Dialect {
        match &self.server {
            Server::Sqlite(_) => Dialect::Sqlite,
            Server::Postgres(_) => Dialect::Postgres,
            Server::Mysql(_) => Dialect::Mysql,
            #[cfg(feature = "odbc")]
            Server::Odbc(server) => server.dialect,
        }
    }

    /// Its user, and the name of its database or file.
    pub fn user_and_name(&self) -> (String, String) {
        match &self.server {
            Server::Sqlite(path) => (String::new(), path.file_name().unwrap_or_default().display().to_string()),
            Server::Postgres(server) => server.user_and_name(),
            Server::Mysql(server) => server.user_and_name(),
            #[cfg(feature = "odbc")]
            Server::Odbc(..) => Default::default(),
        }
    }
}
