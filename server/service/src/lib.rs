//! One port for gRPC and HTTP. A request comes in through `transport`, must pass `access`, and is then answered by
//! `grpc`, or by `http`, which calls the same handlers. They translate, and decide nothing about jobs.

mod access;
mod grpc;
mod http;
mod status;
mod transport;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc};

pub use access::token;
use axum::{body::Body, extract::Request, response::Response};
use lenswork_engine::project::{Environment, Tls};
use lenswork_jobs::Jobs;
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
    pub async fn serve(self, jobs: Arc<Jobs>) -> Result<(), Error> {
        let (services, health) = grpc::services(&jobs).await?;
        let app = Arc::new(App {
            gate: access::Gate::new(jobs.clone(), self.has_tokens),
            http: http::router(jobs.clone(), services.clone())?,
            grpc: services,
        });
        let failed = |error| Error::Listen(self.addresses.first().map(ToString::to_string).unwrap_or_default(), error);
        let listener = TcpListener::bind(&self.addresses[..]).await.map_err(failed)?;
        tracing::info!(address = %listener.local_addr().map_err(failed)?, tls = self.tls.is_some(), "listening");
        let stopped = async {
            let _ = jobs.unless_stopping(std::future::pending::<()>()).await;
            grpc::report(&health, tonic_health::ServingStatus::NotServing).await;
        };
        transport::serve(listener, self.tls, app, stopped).await;
        Ok(())
    }
}

struct App {
    gate: access::Gate,
    grpc: axum::Router,
    http: axum::Router,
}

impl App {
    /// The only way to a handler.
    async fn answer(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        let content_type = head.headers.get(::http::header::CONTENT_TYPE);
        let is_grpc = content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
        match self.gate.admit(&head).await {
            Ok(Some(caller)) => _ = head.extensions.insert(caller),
            Ok(None) => {}
            Err(error) if is_grpc => return status::of(error).into_http::<Body>(),
            Err(error) => return axum::response::IntoResponse::into_response(http::Failure::from(error)),
        }
        let router = if is_grpc { &self.grpc } else { &self.http };
        let Ok(response) = router.clone().oneshot(Request::from_parts(head, body)).await;
        response
    }
}
