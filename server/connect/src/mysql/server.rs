//! Connecting to MySQL and MariaDB.

use std::{path::Path, time::Duration};

use mysql_async::{Conn, DriverError, Opts, OptsBuilder, SslOpts, prelude::Queryable};

use super::failed;
use crate::{
    Context, Error, Result, Secret,
    pool::Idle,
    tls::{Mode, Tls},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Data is escaped for this mode and character set. Strict, so that a value that does not fit is refused and not cut.
/// MariaDB joins tables without an index by hashing only if it is told that it may.
pub const PINNED: &str = "set names utf8mb4, time_zone = '+00:00', net_write_timeout = 3600, \
    sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO' /*M! , join_cache_level = 4 */";

pub struct Server {
    options: Opts,
    password: Option<Secret>,
    tls: Tls,
    idle: Idle<Conn>,
}

impl Server {
    pub fn new(url: &str, password: Option<Secret>, project: &Path) -> Result<Self, String> {
        let (tls, url) = Tls::from_url(&url.replacen("mariadb:", "mysql:", 1), project)?;
        let options = Opts::from_url(&url).map_err(|_| "the URL is not of the form mysql://USER@HOST:PORT/DATABASE")?;
        Ok(Self { options, password, tls, idle: Idle::default() })
    }

    pub fn user_and_name(&self) -> (String, String) {
        (self.options.user().unwrap_or_default().to_owned(), self.options.db_name().unwrap_or_default().to_owned())
    }

    pub async fn take(&self, context: &Context) -> Result<Conn> {
        // One that was kept may have been cut off since.
        while let Some(mut kept) = self.idle.take(context) {
            if let Ok(Ok(())) = tokio::time::timeout(Duration::from_secs(2), kept.query_drop(PINNED)).await {
                return Ok(kept);
            }
        }
        let silent = |_| Error::Lost(format!("the server did not answer in {} s", CONNECT_TIMEOUT.as_secs()));
        let mut connection = tokio::time::timeout(CONNECT_TIMEOUT, self.connect()).await.map_err(silent)??;
        connection.query_drop(PINNED).await.map_err(failed).map(|()| connection)
    }

    /// The reset also rolls back, and drops its locks and temporary tables.
    pub fn give_back(&self, mut connection: Conn, context: &Context) {
        self.idle.keep(context, async move {
            connection.reset().await.is_ok_and(|is_reset| is_reset).then_some(connection)
        });
    }

    pub async fn connect(&self) -> Result<Conn> {
        let mut builder = OptsBuilder::from_opts(self.options.clone()).prefer_socket(false);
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
        connection.map_err(|error| Error::Lost(failed(error).to_string()))
    }
}
