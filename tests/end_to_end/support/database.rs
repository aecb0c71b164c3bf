use std::sync::LazyLock;

use mysql_async::{Conn, prelude::Queryable};
use rusqlite::types::Value;
use tokio_postgres::SimpleQueryMessage;

use super::{Postgres, Project, Relay, daemon::Daemon, postgres::POSTGRES};

static MARIADB: LazyLock<Daemon> = LazyLock::new(|| Daemon::start("tests/mariadb", &[]));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Sqlite,
    Postgres,
    Mariadb,
    /// PostgreSQL through its ODBC driver.
    #[cfg(feature = "odbc")]
    Odbc,
}

impl Kind {
    pub const SERVERS: &[Self] = &[
        Self::Postgres,
        Self::Mariadb,
        #[cfg(feature = "odbc")]
        Self::Odbc,
    ];
}

/// Makes a module of tests out of an `async fn NAME(Database)`, one for each kind of database.
macro_rules! on_each_database {
    ($($name:ident),*) => {
        $(on_each_database!(@ $name: [all()] sqlite Sqlite, [all()] postgres Postgres, [all()] mariadb Mariadb, [feature = "odbc"] odbc Odbc);)*
    };
    (servers: $($name:ident),*) => {
        $(on_each_database!(@ $name: [all()] postgres Postgres, [all()] mariadb Mariadb, [feature = "odbc"] odbc Odbc);)*
    };
    (@ $name:ident: $([$needs:meta] $test:ident $kind:ident),*) => {
        mod $name {
            use crate::support::*;
            $(#[cfg($needs)]
            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn $test() {
                super::$name(Database::new(Kind::$kind).await).await;
            })*
        }
    };
}
pub(crate) use on_each_database;

/// A new, empty database of any kind, with a client that is not Lenswork's.
pub struct Database {
    pub kind: Kind,
    name: String,
    client: Client,
}

enum Client {
    Sqlite { _folder: Project },
    Postgres(Postgres),
    Mariadb,
}

impl Database {
    pub async fn new(kind: Kind) -> Self {
        let (name, client) = match kind {
            Kind::Sqlite => {
                let folder = Project::new(&[]);
                (folder.path("test.db").display().to_string(), Client::Sqlite { _folder: folder })
            }
            Kind::Mariadb => {
                let name = MARIADB.new_name();
                mariadb("mysql").await.query_drop(format!("create database {name}")).await.unwrap();
                (name, Client::Mariadb)
            }
            _ => {
                let postgres = Postgres::new().await;
                (postgres.url.rsplit('/').next().unwrap().to_owned(), Client::Postgres(postgres))
            }
        };
        Self { kind, name, client }
    }

    pub fn daemon(&self) -> &'static Daemon {
        if self.kind == Kind::Mariadb { &MARIADB } else { &POSTGRES }
    }

    fn url_at(&self, port: impl FnOnce() -> u16) -> String {
        let name = &self.name;
        match self.kind {
            Kind::Sqlite => format!("sqlite:{name}"),
            Kind::Postgres => format!("postgres://admin@127.0.0.1:{}/{name}", port()),
            Kind::Mariadb => format!("mysql://root@127.0.0.1:{}/{name}", port()),
            #[cfg(feature = "odbc")]
            Kind::Odbc => {
                format!("odbc:Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={};Database={name};UID=admin", port())
            }
        }
    }

    pub fn url(&self) -> String {
        self.url_at(|| self.daemon().port)
    }

    /// The keys of its entry under `connections`.
    pub fn keys(&self) -> String {
        keys(&self.url())
    }

    /// The same, through a relay that can cut the connection.
    pub async fn relayed(&self) -> (String, Relay) {
        let relay = Relay::start(if self.kind == Kind::Sqlite { 0 } else { self.daemon().port }).await;
        (keys(&self.url_at(|| relay.port)), relay)
    }

    /// A project that has it as `db`.
    pub fn project(&self, files: &[(&str, &str)]) -> Project {
        Project::new(&[&[("lenswork.yaml", &*format!("connections: {{db: {{{}}}}}", self.keys()))], files].concat())
    }

    /// The type of a timestamp without a zone.
    pub fn timestamp(&self) -> &'static str {
        if self.kind == Kind::Mariadb { "datetime(6)" } else { "timestamp" }
    }

    pub async fn execute(&self, sql: &str) {
        match &self.client {
            Client::Sqlite { .. } => self.sqlite().execute_batch(sql).unwrap(),
            Client::Postgres(postgres) => postgres.execute(sql).await,
            Client::Mariadb => mariadb(&self.name).await.query_drop(sql).await.unwrap(),
        }
    }

    pub async fn cells(&self, sql: &str) -> Vec<Vec<Option<String>>> {
        match &self.client {
            Client::Sqlite { .. } => {
                let text = |value| match value {
                    Value::Null => None,
                    Value::Integer(number) => Some(number.to_string()),
                    Value::Real(number) => Some(number.to_string()),
                    Value::Text(text) => Some(text),
                    Value::Blob(bytes) => Some(format!("{bytes:x?}")),
                };
                let cells = |row: &rusqlite::Row<'_>| {
                    (0..row.as_ref().column_count()).map(|at| row.get(at).map(text)).collect()
                };
                self.sqlite().prepare(sql).unwrap().query_map([], cells).unwrap().map(Result::unwrap).collect()
            }
            Client::Postgres(postgres) => {
                let cells = |message| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some((0..row.len()).map(|at| row.get(at).map(Into::into)).collect())
                    }
                    _ => None,
                };
                postgres.client.simple_query(sql).await.unwrap().into_iter().filter_map(cells).collect()
            }
            Client::Mariadb => {
                let cells = |row: mysql_async::Row| row.unwrap().into_iter().map(mysql_async::from_value).collect();
                mariadb(&self.name).await.query_map(sql, cells).await.unwrap()
            }
        }
    }

    /// The rows on one line: `1 a, 2 NULL`.
    pub async fn rows(&self, sql: &str) -> String {
        let line = |row: Vec<Option<String>>| {
            row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join(" ")
        };
        self.cells(sql).await.into_iter().map(line).collect::<Vec<_>>().join(", ")
    }

    /// The statements that are running in it and have `word` in their text, but for the one that asks.
    pub async fn running(&self, word: &str) -> String {
        self.rows(&match self.kind {
            Kind::Mariadb => format!(
                "select count(*) from information_schema.processlist where db = database() and id <> connection_id() and info like '%{word}%'"
            ),
            _ => format!(
                "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and state = 'active' and query like '%{word}%'"
            ),
        })
        .await
    }

    fn sqlite(&self) -> rusqlite::Connection {
        let connection = rusqlite::Connection::open(&self.name).unwrap();
        connection.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
        connection
    }
}

fn keys(url: &str) -> String {
    format!("url: '{url}'{}", if url.starts_with("odbc:") { ", dialect: postgres" } else { "" })
}

async fn mariadb(name: &str) -> Conn {
    let url = format!("mysql://root@127.0.0.1:{}/{name}?prefer_socket=false", MARIADB.port);
    let mut connection = Conn::from_url(url).await.unwrap();
    connection
        .query_drop(
            "set time_zone = '+00:00', autocommit = 1, sql_select_limit = 1000000000, group_concat_max_len = 1000000",
        )
        .await
        .unwrap();
    connection
}
