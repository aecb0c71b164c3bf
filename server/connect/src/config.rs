//! Connections, as `lenswork.yaml` writes them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Dialect, Error, Result};

/// A database.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// `sqlite:FILE`, relative to the project, or `postgres://USER@HOST:PORT/DATABASE`.
    pub url: String,
    /// Where the password comes from.
    pub password: Option<Secret>,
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
    pub(crate) fn read(&self) -> Result<String> {
        let secret = match self {
            Self::Env { env } => std::env::var(env).map_err(|_| format!("the environment variable {env} is not set")),
            Self::File { file } => match std::fs::read_to_string(file) {
                Ok(text) => Ok(text.trim_end_matches(['\r', '\n']).to_owned()),
                Err(error) => Err(format!("the password file cannot be read: {error}")),
            },
        };
        secret.map_err(Error::Database)
    }
}

/// A checked [`Connection`].
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Box<PostgresServer>),
}

pub struct PostgresServer {
    pub(crate) config: tokio_postgres::Config,
    pub(crate) password: Option<Secret>,
}

impl Database {
    /// The error never repeats the URL, which may hold a password.
    pub fn new(connection: &Connection, project: &Path) -> Result<Self, String> {
        match connection.url.split_once(':') {
            Some(("sqlite", path)) => Ok(Self::Sqlite(project.join(path.strip_prefix("//").unwrap_or(path)))),
            Some(("postgres" | "postgresql", _)) => {
                let config = connection
                    .url
                    .parse()
                    .map_err(|_| "the URL is not of the form postgres://USER@HOST:PORT/DATABASE")?;
                let password = connection.password.clone().map(|secret| match secret {
                    Secret::File { file } => Secret::File { file: project.join(file) },
                    other => other,
                });
                Ok(Self::Postgres(Box::new(PostgresServer { config, password })))
            }
            _ => Err("the URL must start with sqlite: or postgres://".to_owned()),
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }
}
