//! One port for gRPC and HTTP. A request comes in through `transport`, must pass `access`, and is then answered by
//! `grpc`, by `http`, which calls the same handlers, or by the [`Pages`]. They translate, and decide nothing about jobs.

mod access;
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
use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use lenswork_engine::project::{Environment, Tls};
use lenswork_jobs::{Caller, Jobs, Reason};
pub use socket::Socket;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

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
    tls: Option<TlsAcceptor>,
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
            Some(Tls::Here(files)) => Some(transport::tls_acceptor(&environment.root, files)?),
            Some(Tls::Elsewhere(_)) if !has_tokens => return Err(Error::ProxyWithoutToken),
            _ => None,
        };
        Ok(Self { addresses, tls, has_tokens })
    }

    /// Serves until `jobs` is told to stop, and the calls under way have ended.
    pub async fn serve(self, jobs: Arc<Jobs>, data: PathBuf, pages: Pages) -> Result<(), Error> {
        let (app, health) = App::new(&jobs, self.has_tokens, Some(pages)).await?;
        let socket = Socket::Server
            .listen(&data)
            .inspect_err(|error| tracing::warn!(%error, "`lenswork run` cannot reach this server"));
        let failed = |error| Error::Listen(self.addresses.first().map(ToString::to_string).unwrap_or_default(), error);
        let listener = TcpListener::bind(&self.addresses[..]).await.map_err(failed)?;
        tracing::info!(address = %listener.local_addr().map_err(failed)?, tls = self.tls.is_some(), "listening");
        let stopped = async {
            let _ = jobs.unless_stopping(std::future::pending::<()>()).await;
            grpc::report(&health, tonic_health::ServingStatus::NotServing).await;
        };
        transport::serve(Some((listener, self.tls)), socket.ok(), app, stopped).await;
        Ok(())
    }
}

/// Serves only the command that holds the data folder, until `jobs` is told to stop.
pub async fn serve_guest(jobs: Arc<Jobs>, data: &Path) -> Result<(), Error> {
    let (app, _) = App::new(&jobs, true, None).await?;
    let socket = Socket::Guest.listen(data).map_err(|error| Error::Listen(data.display().to_string(), error))?;
    let stopped = async move { drop(jobs.unless_stopping(std::future::pending::<()>()).await) };
    tokio::spawn(transport::serve(None, Some(socket), app, stopped));
    Ok(())
}

struct App {
    gate: access::Gate,
    grpc: axum::Router,
    http: axum::Router,
    pages: Option<Pages>,
}

impl App {
    async fn new(
        jobs: &Arc<Jobs>,
        has_tokens: bool,
        pages: Option<Pages>,
    ) -> Result<(Arc<Self>, tonic_health::server::HealthReporter), Error> {
        let (grpc, health) = grpc::services(jobs).await?;
        let (gate, http) = (access::Gate::new(jobs.clone(), has_tokens), http::router(jobs.clone(), grpc.clone())?);
        Ok((Arc::new(Self { gate, grpc, http, pages }), health))
    }

    /// The only way to a handler. `is_owner` says that the request has come through the data folder.
    async fn answer(&self, request: Request, is_owner: bool) -> Response {
        let (mut head, body) = request.into_parts();
        let content_type = head.headers.get(::http::header::CONTENT_TYPE);
        let is_grpc = content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
        let pages = self.pages.as_ref().filter(|_| !is_grpc && access::is_page(head.uri.path()));
        let is_post = head.method == ::http::Method::POST;
        match (if is_owner { Ok(Some(Caller::owner())) } else { self.gate.admit(&head).await }, pages) {
            (Ok(Some(caller)), _) => _ = head.extensions.insert(caller),
            (Ok(None), _) => {}
            (Err(error), Some(_)) if error.reason == Reason::Unauthenticated => {
                let next = head.uri.path_and_query().filter(|_| !is_post).map_or("/", |it| it.as_str());
                return access::sign_in::ask(next, false);
            }
            (Err(error), Some(pages)) => return (pages.refusal)(error),
            (Err(error), None) if is_grpc => return status::of(error).into_http::<Body>(),
            (Err(error), None) => return http::Failure::from(error).into_response(),
        }
        let router = match (pages, head.uri.path()) {
            (Some(pages), access::SIGN_IN) if is_post => {
                return self.gate.sign_in(head, body).await.unwrap_or_else(pages.refusal);
            }
            (Some(_), access::SIGN_OUT) if is_post => return self.gate.sign_out(&head),
            (Some(pages), _) => &pages.router,
            (None, _) if is_grpc => &self.grpc,
            (None, _) => &self.http,
        };
        let Ok(response) = router.clone().oneshot(Request::from_parts(head, body)).await;
        response
    }
}
