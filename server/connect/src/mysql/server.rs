//! Connecting to MySQL and MariaDB.

use std::{
    ops::{Deref, DerefMut},
    path::Path,
    sync::Arc,
    time::Duration,
};

use mysql_async::{Conn, DriverError, Opts, OptsBuilder, SslOpts, prelude::Queryable};

use tokio::runtime::Handle;

use super::failed;
use crate::{
    Context, Error, Result, Secret,
    net::KEEPALIVE,
    pool::Idle,
    tls::{Mode, Tls},
    watch::{BRIEF, Verdict, Watched, connecting},
};

/// Data is escaped for this mode and character set. Strict, so that a value that does not fit is refused and not cut.
/// A server's own limits would cut a result or a `group_concat` short.
/// MariaDB joins tables without an index by hashing only if it is told that it may, and then reads one of them again for
/// each buffer of the other. At the levels 3 and 4 it does so in spite of an index.
pub const PINNED: &str = "set names utf8mb4, time_zone = '+00:00', net_write_timeout = 3600, \
    sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824, \
    sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO' \
    /*M! , join_cache_level = 8, join_buffer_size = 67108864, join_buffer_space_limit = 134217728 */";
/// Under other defaults, what runs outside a transaction would never be committed.
const AT_FIRST: &str = "autocommit = 1, completion_type = 0";
const SERVER_NAME: &str = "md5(concat(@@hostname, ':', @@port))";

pub struct Server {
    options: Opts,
    password: Option<Secret>,
    tls: Tls,
    patience: Duration,
    idle: Idle<(Open, Identity)>,
}

/// A connection that closes when it is dropped. The driver's own would first read all that the server has yet to send.
pub struct Open(Option<Conn>, Handle);

impl Deref for Open {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }
}

impl DerefMut for Open {
    fn deref_mut(&mut self) -> &mut Conn {
        self.0.as_mut().expect("it is taken only when it is dropped")
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.take().map(|it| self.1.spawn(async { tokio::time::timeout(BRIEF / 10, it.disconnect()).await }));
    }
}

/// What tells a session from any other, also on another server under the same name.
#[derive(Clone)]
pub struct Identity {
    id: u64,
    /// Digests, which can stand in SQL.
    server: String,
    client: String,
}

#[derive(Clone)]
pub struct Backend {
    pub server: Arc<Server>,
    pub identity: Identity,
}

impl Server {
    pub fn new(url: &str, password: Option<Secret>, patience: Duration, project: &Path) -> Result<Self, String> {
        let (tls, url) = Tls::from_url(&url.replacen("mariadb:", "mysql:", 1), project)?;
        let options = Opts::from_url(&url).map_err(|_| "the URL is not of the form mysql://USER@HOST:PORT/DATABASE")?;
        Ok(Self { options, password, tls, patience, idle: Idle::default() })
    }

    pub fn user_and_name(&self) -> (String, String) {
        (self.options.user().unwrap_or_default().to_owned(), self.options.db_name().unwrap_or_default().to_owned())
    }

    pub async fn take(&self, context: &Context) -> Result<(Open, Identity)> {
        let pin = format!("{PINNED}, {AT_FIRST}");
        // One that was kept may have been cut off since.
        if let Some(mut kept) = self.idle.take(context)
            && let Ok(Ok(())) = tokio::time::timeout(BRIEF, kept.0.query_drop(&pin)).await
        {
            return Ok(kept);
        }
        let who = format!(
            "select connection_id(), {SERVER_NAME}, \
               (select md5(host) from information_schema.processlist where id = connection_id())"
        );
        connecting(self.patience, 1, async {
            let mut open = self.connect().await?.map_err(|error| Error::Lost(failed(error).to_string()))?;
            open.query_drop(&pin).await.map_err(failed)?;
            let row: Option<(u64, String, Option<String>)> = open.query_first(who).await.map_err(failed)?;
            let (id, server, client) = row.unwrap_or_default();
            Ok((open, Identity { id, server, client: client.unwrap_or_default() }))
        })
        .await
    }

    /// The reset also rolls back, and drops its locks and temporary tables.
    pub fn give_back(&self, mut open: Open, identity: Identity, context: &Context) {
        self.idle.keep(context, async move {
            open.reset().await.is_ok_and(|is_reset| is_reset).then_some((open, identity))
        });
    }

    /// The outer error lies in the settings.
    async fn connect(&self) -> Result<mysql_async::Result<Open>> {
        let mut builder = OptsBuilder::from_opts(self.options.clone()).prefer_socket(false);
        builder = builder.tcp_keepalive(self.options.tcp_keepalive().or(Some(KEEPALIVE)));
        if let Some(password) = &self.password {
            builder = builder.pass(Some(password.read()?));
        }
        // The driver takes the process's own, and a dependency has brought a second to choose from.
        let _ = tokio_rustls::rustls::crypto::aws_lc_rs::default_provider().install_default();
        let mode = self.tls.mode(self.options.ip_or_hostname());
        let tls = match mode {
            Mode::Disable => None,
            Mode::Prefer | Mode::Require => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
            Mode::Verify => {
                let roots = self.tls.roots()?.into_iter().map(|root| root.to_vec().into());
                Some(SslOpts::default().with_disable_built_in_roots(true).with_root_certs(roots.collect()))
            }
        };
        let connection = match Conn::new(builder.clone().ssl_opts(tls)).await {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer)) if mode == Mode::Prefer => {
                Conn::new(builder).await
            }
            connection => connection,
        };
        Ok(connection.map(|connection| Open(Some(connection), Handle::current())))
    }
}

impl Backend {
    async fn verdict(&self, other: &mut Open) -> Option<String> {
        let Identity { id, server, client } = &self.identity;
        let waits = "command = 'Sleep' or state in ('Reading from net', 'Writing to net', 'Receiving from client', 'Sending to client')";
        let sql = format!(
            "select coalesce((select if({waits}, 'stuck', 'working') from information_schema.processlist \
               where id = {id} and md5(host) = '{client}'), 'gone') from dual where {SERVER_NAME} = '{server}'"
        );
        other.query_first(sql).await.ok().flatten().filter(|_| !client.is_empty())
    }
}

impl Watched for Backend {
    fn patience(&self) -> Duration {
        self.server.patience
    }

    async fn ask(&self) -> Verdict {
        match self.server.connect().await {
            Ok(Ok(mut other)) => Verdict::named(self.verdict(&mut other).await.as_deref()),
            Ok(Err(mysql_async::Error::Io(_))) => Verdict::Gone,
            _ => Verdict::Working,
        }
    }

    /// Only if the number still is this session's.
    async fn end(&self) {
        if let Ok(Ok(mut other)) = self.server.connect().await
            && self.verdict(&mut other).await.is_some_and(|verdict| verdict != "gone")
        {
            let _ = other.query_drop(format!("kill {}", self.identity.id)).await;
        }
    }
}
