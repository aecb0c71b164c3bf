//! Connecting to PostgreSQL.

use std::{path::Path, time::Duration};

use tokio_postgres::{
    Client, Config, SimpleQueryMessage,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::failed;
use crate::{
    Context, Error, Result, Secret,
    pool::Idle,
    tls::{Mode, Tls},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Data is escaped for these settings, and arguments are sent as ISO text.
pub const PINNED: &str = "set standard_conforming_strings = on; set client_encoding = 'UTF8'; \
    set datestyle = 'iso, ymd'; set timezone = 'UTC'";
/// Not `discard all`, which would also drop the driver's own prepared statements.
const RESET: &str = "close all; set session authorization default; reset all; unlisten *; select pg_advisory_unlock_all(); \
    discard temp; discard sequences";

pub struct Server {
    config: Config,
    password: Option<Secret>,
    tls: Tls,
    idle: Idle<Open>,
}

pub struct Open {
    pub client: Client,
    pub tls: MakeRustlsConnect,
    pub schema: String,
}

impl Server {
    pub fn new(url: &str, password: Option<Secret>, project: &Path) -> Result<Self, String> {
        let (tls, url) = Tls::from_url(url, project)?;
        let mut config: Config =
            url.parse().map_err(|_| "the URL is not of the form postgres://USER@HOST:PORT/DATABASE")?;
        if config.get_application_name().is_none() {
            config.application_name("lenswork");
        }
        Ok(Self { config, password, tls, idle: Idle::default() })
    }

    pub fn user_and_name(&self) -> (String, String) {
        let user = self.config.get_user().unwrap_or_default();
        (user.to_owned(), self.config.get_dbname().unwrap_or(user).to_owned())
    }

    pub async fn take(&self, context: &Context) -> Result<Open> {
        // One that was kept may have been cut off since.
        while let Some(open) = self.idle.take(context) {
            if let Ok(Ok(open)) = tokio::time::timeout(Duration::from_secs(2), pin(open)).await {
                return Ok(open);
            }
        }
        let timeout = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let silent = |_| Error::Lost(format!("the server did not answer in {} s", timeout.as_secs()));
        tokio::time::timeout(timeout, async { pin(self.connect().await?).await }).await.map_err(silent)?
    }

    pub fn give_back(&self, open: Open, context: &Context) {
        self.idle.keep(context, async move { open.client.batch_execute(RESET).await.ok().map(|()| open) });
    }

    async fn connect(&self) -> Result<Open> {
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
        let (client, connection) =
            config.connect(tls.clone()).await.map_err(|error| Error::Lost(failed(error).to_string()))?;
        // The connection's errors reach the client's calls.
        tokio::spawn(connection);
        Ok(Open { client, tls, schema: String::new() })
    }
}

async fn pin(open: Open) -> Result<Open> {
    let schema = first_value(&open.client, &format!("{PINNED}; select current_schema()")).await?;
    Ok(Open { schema: schema.unwrap_or_else(|| "public".to_owned()), ..open })
}

pub async fn first_value(client: &Client, sql: &str) -> Result<Option<String>> {
    let messages = client.simple_query(sql).await.map_err(failed)?;
    let value = |message| if let SimpleQueryMessage::Row(row) = message { row.get(0).map(str::to_owned) } else { None };
    Ok(messages.into_iter().find_map(value))
}
