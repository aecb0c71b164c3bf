//! Connecting to PostgreSQL.

use std::{path::Path, time::Duration};

use tokio_postgres::{
    Client, Config, SimpleQueryMessage,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::failed;
use crate::{
    Context, Error, Result, Secret,
    net::{ADDRESS_TIMEOUT, KEEPALIVE},
    pool::Idle,
    tls::{Mode, Tls},
    watch::{BRIEF, Verdict, Watched, connecting},
};

/// Data is escaped for these settings, and arguments are sent as ISO text.
pub const PINNED: &str = "set standard_conforming_strings = on; set client_encoding = 'UTF8'; \
    set datestyle = 'iso, ymd'; set timezone = 'UTC'";
/// Not `discard all`, which would also drop the driver's own prepared statements.
const RESET: &str = "close all; set session authorization default; reset all; unlisten *; select pg_advisory_unlock_all(); \
    discard temp; discard sequences";
/// So that the server gives up the locks of a machine that has vanished, and not only after two hours.
const KEPT_ALIVE: &str = "set tcp_keepalives_idle = 60; set tcp_keepalives_interval = 10";
/// The same in every time zone, and another after a restart or on another machine.
const SERVER_BIRTH: &str = "extract(epoch from pg_postmaster_start_time())::text";

pub struct Server {
    config: Config,
    password: Option<Secret>,
    tls: Tls,
    patience: Duration,
    idle: Idle<Open>,
}

pub struct Open {
    pub client: Client,
    pub tls: MakeRustlsConnect,
    pub schema: String,
    identity: Identity,
    _hang_up: DropGuard,
}

/// What tells a session from any other.
#[derive(Default)]
struct Identity {
    server_birth: f64,
    process: i32,
    /// A later session may get the same process.
    was_there_at: f64,
}

pub struct Backend<'a>(pub &'a Server, pub &'a Open);

impl Server {
    pub fn new(url: &str, password: Option<Secret>, patience: Duration, project: &Path) -> Result<Self, String> {
        let (tls, url) = Tls::from_url(url, project)?;
        let mut config: Config =
            url.parse().map_err(|_| "the URL is not of the form postgres://USER@HOST:PORT/DATABASE")?;
        if config.get_application_name().is_none() {
            config.application_name("lenswork");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(ADDRESS_TIMEOUT);
        }
        if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
            config.keepalives_idle(KEEPALIVE);
        }
        Ok(Self { config, password, tls, patience, idle: Idle::default() })
    }

    pub fn user_and_name(&self) -> (String, String) {
        let user = self.config.get_user().unwrap_or_default();
        (user.to_owned(), self.config.get_dbname().unwrap_or(user).to_owned())
    }

    pub async fn take(&self, context: &Context) -> Result<Open> {
        // One that was kept may have been cut off since.
        if let Some(open) = self.idle.take(context)
            && let Ok(Ok(open)) = tokio::time::timeout(BRIEF, pin(open)).await
        {
            return Ok(open);
        }
        let login = async { pin(self.connect().await?.map_err(|error| Error::Lost(failed(error).to_string()))?).await };
        connecting(self.patience, self.config.get_hosts().len().max(1) as u32, login).await
    }

    pub fn give_back(&self, open: Open, context: &Context) {
        self.idle.keep(context, async move { open.client.batch_execute(RESET).await.ok().map(|()| open) });
    }

    /// The outer error lies in the settings.
    async fn connect(&self) -> Result<Result<Open, tokio_postgres::Error>> {
        let mut config = self.config.clone();
        if let Some(password) = &self.password {
            config.password(password.read()?);
        }
        let mode =
            self.tls.mode(if let Some(Host::Tcp(host)) = config.get_hosts().first() { host } else { "localhost" });
        config.ssl_mode(match mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::Verify => SslMode::Require,
        });
        let tls = MakeRustlsConnect::new(self.tls.client_config(mode)?);
        Ok(config.connect(tls.clone()).await.map(|(client, connection)| {
            let dropped = CancellationToken::new();
            let _hang_up = dropped.clone().drop_guard();
            // Its errors reach the client's calls. Left alone, it would outlive the client until all are answered.
            tokio::spawn(async move {
                let mut connection = std::pin::pin!(connection);
                if dropped.run_until_cancelled(&mut connection).await.is_none() {
                    let _ = tokio::time::timeout(BRIEF / 10, connection).await;
                }
            });
            Open { client, tls, schema: String::new(), identity: Identity::default(), _hang_up }
        }))
    }
}

impl Watched for Backend<'_> {
    fn patience(&self) -> Duration {
        self.0.patience
    }

    async fn ask(&self) -> Verdict {
        let other = match self.0.connect().await {
            Ok(Ok(other)) => other,
            Ok(Err(error)) if error.as_db_error().is_none() => return Verdict::Gone,
            _ => return Verdict::Working,
        };
        let Identity { server_birth, process, was_there_at } = self.1.identity;
        let sql = format!(
            "select coalesce((select case when wait_event_type = 'Client' then 'stuck' else 'working' end \
               from pg_stat_activity where pid = {process} and extract(epoch from backend_start) <= {was_there_at}), 'gone') \
             where {SERVER_BIRTH}::float8 = '{server_birth}'"
        );
        Verdict::named(first_value(&other.client, &sql).await.ok().flatten().as_deref())
    }

    async fn end(&self) {
        let Identity { server_birth, process, .. } = self.1.identity;
        if let Ok(Ok(other)) = self.0.connect().await {
            let sql = format!("select pg_terminate_backend({process}) where {SERVER_BIRTH}::float8 = '{server_birth}'");
            let _ = other.client.batch_execute(&sql).await;
        }
    }
}

async fn pin(open: Open) -> Result<Open> {
    let facts =
        format!("{SERVER_BIRTH}, pg_backend_pid(), extract(epoch from now()), coalesce(current_schema(), 'public')");
    let row = first_value(&open.client, &format!("{PINNED}; {KEPT_ALIVE}; select concat_ws(' ', {facts})")).await?;
    let read = |row: String| {
        let [birth, process, now, schema] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        let (server_birth, process, was_there_at) = (birth.parse().ok()?, process.parse().ok()?, now.parse().ok()?);
        Some((schema.to_owned(), Identity { server_birth, process, was_there_at }))
    };
    let (schema, identity) = row.and_then(read).ok_or_else(|| Error::Lost("it is no PostgreSQL".to_owned()))?;
    Ok(Open { schema, identity, ..open })
}

pub async fn first_value(client: &Client, sql: &str) -> Result<Option<String>> {
    let messages = client.simple_query(sql).await.map_err(failed)?;
    let value = |message| if let SimpleQueryMessage::Row(row) = message { row.get(0).map(str::to_owned) } else { None };
    Ok(messages.into_iter().find_map(value))
}
