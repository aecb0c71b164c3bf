//! One port for gRPC and HTTP. A request comes in through `transport`, must pass `access`, and is then answered by
//! `grpc`, by `http`, which calls the same handlers, or by the [`Pages`]. They translate, and decide nothing about jobs.

mod access;
mod app;
mod grpc;
mod http;
mod socket;
mod status;
mod transport;

use std::{
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use access::token;
use app::App;
use axum::response::Response;
use lenswork_engine::project::{Environment, Tls};
use lenswork_jobs::Jobs;
pub use socket::Socket;
use tokio::net::TcpListener;
use transport::Certificate;

pub use crate::http::paths as http_paths;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a loopback address; to serve a network, the server needs {1}")]
    Exposed(SocketAddr, String),
    #[error("behind a proxy the server needs {NEED_TOKEN}")]
    ProxyWithoutToken,
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    #[error("cannot use {} for TLS: {}", .0.display(), .1)]
    Tls(PathBuf, String),
    #[error(transparent)]
    Reflection(#[from] tonic_reflection::server::Error),
    #[error(transparent)]
    Descriptors(#[from] prost_reflect::DescriptorError),
}

const NEED_TOKEN: &str = "a token, from `lenswork token create NAME`";
const NEED_TLS: &str = "`tls: {certificate: FILE, key: FILE}` in lenswork.yaml (`tls: proxy`, if a proxy ends TLS)";

/// What browsers get.
pub struct Pages {
    pub router: axum::Router,
    /// The page for a request that is refused.
    pub refusal: fn(lenswork_jobs::Error) -> Response,
}

/// An address that is safe to serve with its project's settings.
pub struct Endpoint {
    addresses: Vec<SocketAddr>,
    tls: Option<Arc<Certificate>>,
    has_tokens: bool,
}

impl Endpoint {
    pub async fn new(address: &str, environment: &Environment) -> Result<Self, Error> {
        let found = tokio::net::lookup_host(address).await;
        let addresses: Vec<_> = found.map_err(|error| Error::Listen(address.to_owned(), error))?.collect();
        let settings = &environment.settings;
        let has_tokens = !settings.tokens.is_empty();
        let lacking = [(!has_tokens).then_some(NEED_TOKEN), settings.tls.is_none().then_some(NEED_TLS)];
        let lacking: Vec<&str> = lacking.into_iter().flatten().collect();
        if let Some(foreign) = addresses.iter().find(|address| !address.ip().is_loopback() && !lacking.is_empty()) {
            return Err(Error::Exposed(*foreign, lacking.join(", and ")));
        }
        let tls = match &settings.tls {
            Some(Tls::Here(files)) => Some(Certificate::load(&environment.root, files)?),
            Some(Tls::Elsewhere(_)) if !has_tokens => return Err(Error::ProxyWithoutToken),
            _ => None,
        };
        Ok(Self { addresses, tls, has_tokens })
    }

    /// Serves until `jobs` is told to stop, and the calls under way have ended.
    pub async fn serve(self, jobs: Arc<Jobs>, data: PathBuf, pages: Pages) -> Result<(), Error> {
        let app = App::new(&jobs, self.has_tokens, Some(pages)).await?;
        let socket = Socket::Server
            .listen(&data)
            .inspect_err(|error| tracing::warn!(%error, "`lenswork run` cannot reach this server"));
        let failed = |error| Error::Listen(self.addresses.first().map(ToString::to_string).unwrap_or_default(), error);
        let listener = TcpListener::bind(&self.addresses[..]).await.map_err(failed)?;
        tracing::info!(address = %listener.local_addr().map_err(failed)?, tls = self.tls.is_some(), "listening");
        if let Some(tls) = &self.tls {
            tokio::spawn(Certificate::renew_continually(Arc::downgrade(tls), jobs.clone()));
        }
        transport::serve(Some((listener, self.tls)), socket.ok(), app).await;
        Ok(())
    }
}

/// Serves only the command that holds the data folder, until `jobs` is told to stop.
pub async fn serve_guest(jobs: Arc<Jobs>, data: &Path) -> Result<(), Error> {
    let app = App::new(&jobs, true, None).await?;
    let socket = Socket::Guest.listen(data).map_err(|error| Error::Listen(data.display().to_string(), error))?;
    tokio::spawn(transport::serve(None, Some(socket), app));
    Ok(())
}
