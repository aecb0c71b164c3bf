use std::sync::LazyLock;

use tokio_postgres::{Client, NoTls};

use super::daemon::Daemon;

pub static POSTGRES: LazyLock<Daemon> = LazyLock::new(|| Daemon::start("tests/postgres", &[]));

/// A new, empty database.
pub struct Postgres {
    pub url: String,
    pub client: Client,
}

const GATE: i64 = 1;

impl Postgres {
    pub async fn new() -> Self {
        let name = POSTGRES.new_name();
        Self::connect("postgres").await.execute(&format!("create database {name}")).await;
        Self::connect(&name).await
    }

    async fn connect(name: &str) -> Self {
        let url = format!("postgres://admin@127.0.0.1:{}/{name}", POSTGRES.port);
        let (client, connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
        tokio::spawn(connection);
        Self { url, client }
    }

    /// `lenswork.yaml`, with this database as `db`.
    pub fn settings(&self) -> String {
        format!("connections: {{db: {{url: '{}'}}}}\n", self.url)
    }

    pub async fn execute(&self, sql: &str) {
        self.client.batch_execute(sql).await.unwrap();
    }

    /// Holds up every query that calls `pg_advisory_xact_lock_shared(1)`, so that a test need not race a job.
    pub async fn close_gate(&self) {
        self.execute(&format!("select pg_advisory_lock({GATE})")).await;
    }

    pub async fn open_gate(&self) {
        self.execute(&format!("select pg_advisory_unlock({GATE})")).await;
    }

    /// The statements of Lenswork that this database is running.
    pub async fn active_statements(&self) -> i64 {
        let sql = "select count(*) from pg_stat_activity where application_name = 'lenswork' and state = 'active' and datname = current_database()";
        self.client.query_one(sql, &[]).await.unwrap().get(0)
    }
}
