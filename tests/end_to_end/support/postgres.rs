use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use tokio_postgres::{Client, NoTls};

/// One server for all tests. It stops when this process ends and so closes its standard input.
static SERVER: LazyLock<(u16, Child)> = LazyLock::new(|| {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let script = super::repository().join("tests/postgres");
    let mut server =
        Command::new(script).arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n", "PostgreSQL did not start; the tests need its server programs, such as initdb");
    (port, server)
});

/// A new, empty database.
pub struct Postgres {
    pub url: String,
    pub client: Client,
}

const GATE: i64 = 1;

impl Postgres {
    pub async fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test{}", COUNT.fetch_add(1, Ordering::Relaxed));
        Self::connect("postgres").await.execute(&format!("create database {name}")).await;
        Self::connect(&name).await
    }

    async fn connect(name: &str) -> Self {
        let url = format!("postgres://admin@127.0.0.1:{}/{name}", SERVER.0);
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
