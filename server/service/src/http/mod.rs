//! HTTP on the gRPC port: files in and out, and every unary call as JSON.

mod connect;
mod download;
mod failure;
mod monitor;
mod query;
mod run;

use std::sync::Arc;

use axum::{
    Router,
    extract::Request,
    routing::{MethodRouter, get, post},
};
pub use failure::Failure;
use http::{HeaderValue, header};
use lenswork_jobs::{Error, Jobs, Reason};

use crate::access;

fn routes() -> [(&'static str, MethodRouter<Arc<Jobs>>); 6] {
    [
        // A DSA's name may have slashes. `curl -T` sends a PUT.
        ("/v1/dsas/{*name_and_run}", post(run::run).put(run::run)),
        ("/v1/jobs/{id}/results/{file}", get(download::get)),
        ("/v1/reviews/{id}/examples/{file}", get(download::examples)),
        ("/metrics", get(monitor::metrics)),
        (access::ALIVE, get(monitor::alive)),
        (access::READY, get(monitor::ready)),
    ]
}

/// Every path that is not an RPC's.
pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, _)| path)
}

pub fn router(jobs: Arc<Jobs>, grpc: Router) -> Result<Router, crate::Error> {
    let transcoder = Arc::new(connect::Transcoder::new(grpc)?);
    let router = routes().into_iter().fold(Router::new(), |router, (path, handler)| router.route(path, handler));
    Ok(router
        .method_not_allowed_fallback(async |request: Request| no_such_call(&request))
        .fallback(move |request: Request| async move { transcoder.call(request).await })
        .layer(tower::util::MapResponseLayer::new(|mut response: axum::response::Response| {
            // Results are one caller's, and their text is never a page.
            response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
            response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            response
        }))
        .with_state(jobs))
}

fn no_such_call(request: &Request) -> Failure {
    let message = format!(
        "there is no {} {}; there are POST /lenswork.v1.SERVICE/METHOD, POST /v1/dsas/NAME/run, \
         GET /v1/jobs/ID/results/STEP.FORMAT, and the console at /",
        request.method(),
        request.uri().path()
    );
    Error::new(Reason::CallNotFound, message).into()
}
