//! Sends files by mail, FTP, FTPS and SFTP. One call is one try: whoever calls decides when to try again.

mod ftp;
mod mail;
mod sftp;
mod site;

use std::{fmt, path::Path, time::Duration};

use lenswork_tables::write::Format;
pub use mail::{Attachment, Letter, MailConfig, Mailer, parse_recipients};
use percent_encoding::percent_decode_str;
pub use site::{Site, SiteConfig};
use tokio::sync::Notify;
use url::Url;

use crate::{Secret, tls::Tls};

const ANSWERS: &str = "the server answers";
pub const MAY_HAVE_ARRIVED: &str = "it may have arrived";

/// Why a try has failed. A message never holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A later try may work.
    #[error("{0}")]
    Passing(String),
    /// No try will work until someone changes something.
    #[error("{0}")]
    Lasting(String),
    #[error("{0}")]
    TooLarge(String),
    /// The server fell silent when it may have taken the mail, or given a file its name.
    #[error("{0}")]
    Unknown(String),
}

impl Failure {
    fn new(is_lasting: bool, cause: impl fmt::Display) -> Self {
        if is_lasting { Self::Lasting(cause.to_string()) } else { Self::Passing(cause.to_string()) }
    }

    /// For a failed handshake, of which only a certificate's fault lasts.
    fn of_tls(cause: impl fmt::Display) -> Self {
        match cause.to_string() {
            cause if cause.contains("certificate") => {
                Self::Lasting(format!("{cause}; name the server's authority with ?sslrootcert=FILE in the URL"))
            }
            cause => Self::Passing(cause),
        }
    }

    fn is_answer(&self) -> bool {
        self.to_string().starts_with(ANSWERS)
    }

    /// For a step that may have been done although its answer is lost.
    fn in_doubt(self) -> Self {
        match self {
            Self::Passing(_) if !self.is_answer() => Self::Unknown(format!("{self}; {MAY_HAVE_ARRIVED}")),
            other => other,
        }
    }

    fn within(mut self, what: impl fmt::Display) -> Self {
        let (Self::Passing(cause) | Self::Lasting(cause) | Self::TooLarge(cause) | Self::Unknown(cause)) = &mut self;
        *cause = format!("{what}: {cause}");
        self
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Lasting(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Passing(error.to_string())
    }
}

type Outcome<T = ()> = Result<T, Failure>;

/// A mistake in the settings: the key, and what is wrong.
pub type Mistake = (&'static str, String);

/// `None` is text with the job's separator.
fn read_format(written: Option<&str>) -> Result<Option<Format>, Mistake> {
    written.filter(|name| *name != "txt").map(str::parse).transpose().map_err(|cause| ("format", cause))
}

/// What a URL says about a server.
struct Place {
    scheme: String,
    user: String,
    host: String,
    port: u16,
    path: String,
    tls: Tls,
    password: Option<Secret>,
}

impl Place {
    /// `schemes` have their default ports.
    fn new(url: &str, schemes: &[(&str, u16)], password: Option<&Secret>, project: &Path) -> Result<Self, Mistake> {
        let wrong = |message: String| ("url", message);
        let (tls, url) = Tls::from_url(url, project).map_err(wrong)?;
        let forms = || schemes.iter().map(|(scheme, _)| format!("{scheme}://")).collect::<Vec<_>>().join(", ");
        let malformed = || wrong(format!("write SCHEME://USER@HOST:PORT, with one of {}", forms()));
        let url = Url::parse(&url).map_err(|_| malformed())?;
        let (_, port) = schemes.iter().find(|(scheme, _)| *scheme == url.scheme()).ok_or_else(malformed)?;
        if url.password().is_some() {
            return Err(wrong("a secret does not belong in the project; write `password: {env: NAME}`".to_owned()));
        } else if url.query().is_some() {
            return Err(wrong("its options are sslmode and sslrootcert".to_owned()));
        }
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        Ok(Self {
            scheme: url.scheme().to_owned(),
            user: decode(url.username()),
            host: url.host_str().ok_or_else(malformed)?.trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(*port),
            path: decode(url.path()),
            password: password.map(|secret| secret.within(project)),
            tls,
        })
    }

    fn password(&self) -> Outcome<Option<String>> {
        Ok(self.password.as_ref().map(Secret::read).transpose()?)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scheme, user, host, port, path, .. } = self;
        write!(out, "{scheme}://{user}{}{host}:{port}{path}", if user.is_empty() { "" } else { "@" })
    }
}

/// Ends work that has stalled, however long all of it may take.
#[derive(Default)]
struct Watchdog(Notify);

impl Watchdog {
    fn feed(&self) {
        self.0.notify_one();
    }

    async fn watch<T>(&self, patience: Duration, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        tokio::select! {
            outcome = work => outcome,
            () = async { while tokio::time::timeout(patience, self.0.notified()).await.is_ok() {} } => {
                Err(Failure::Passing(format!("the server has not answered for {patience:?}")))
            }
        }
    }
}
