//! The web console: pages that the server renders, and a few scripts that call the same API as any client.
//!
//! A request comes here only after the service's access check, with its caller. All text goes through `maud`, which
//! escapes it, and the scripts set only `textContent`.

mod assets;
mod dsas;
mod jobs;
mod lenses;
mod parts;
mod reviews;
mod schedules;
mod server;
mod sign_in;
mod variables;

use std::sync::Arc;

use axum::{
    Router,
    extract::FromRequestParts,
    response::{IntoResponse, Redirect, Response},
    routing::{MethodRouter, get, post},
};
use http::{HeaderName, HeaderValue, StatusCode, header, request::Parts};
use lenswork_engine::project::Role;
use lenswork_jobs::{Caller, Error, Jobs, Reason};
use maud::html;
use serde::de::DeserializeOwned;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Console {
    jobs: Arc<Jobs>,
    lenses: lenses::Shelf,
    graphs: jobs::Graphs,
}

type Shared = Arc<Console>;

fn routes() -> [(&'static str, MethodRouter<Shared>); 19] {
    [
        ("/", get(home)),
        ("/assets/{version}/{name}", get(assets::get)),
        ("/sign-in", get(sign_in::form)),
        ("/jobs", get(jobs::list)),
        ("/jobs/{id}", get(jobs::page)),
        ("/jobs/{id}/log", get(jobs::whole_log)),
        ("/jobs/{id}/cancel", post(jobs::cancel)),
        ("/jobs/{id}/retry", post(jobs::retry)),
        ("/jobs/{id}/delete", post(jobs::delete)),
        ("/dsas", get(dsas::list)),
        ("/dsas/{*name}", get(dsas::page)),
        ("/reviews", get(reviews::list)),
        ("/reviews/{id}/{step}", get(reviews::page)),
        ("/lenses", get(lenses::playground)),
        ("/schedules", get(schedules::list).post(schedules::set_paused)),
        ("/variables", get(variables::list)),
        ("/variables/history", get(variables::history).post(variables::set)),
        ("/server", get(server::page)),
        ("/server/test", post(server::test)),
    ]
}

pub fn paths() -> impl Iterator<Item = &'static str> {
    routes().into_iter().map(|(path, _)| path)
}

pub fn router(jobs: Arc<Jobs>) -> Router {
    let missing = async || Refusal(Error::new(Reason::CallNotFound, "there is no such page"));
    let router = routes().into_iter().fold(Router::new(), |router, (path, handler)| router.route(path, handler));
    let router = router.fallback(missing).layer(tower::util::MapResponseLayer::new(secured));
    router.with_state(Arc::new(Console { jobs, lenses: Default::default(), graphs: Default::default() }))
}

/// The page for a request that the access check has refused.
pub fn refusal(error: Error) -> Response {
    secured(Refusal(error).into_response())
}

fn secured(mut response: Response) -> Response {
    let headers: [(HeaderName, _); 4] = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn home(visit: Visit) -> Redirect {
    Redirect::to(if visit.caller.role == Role::Reviewer { "/reviews" } else { "/jobs" })
}

/// Who asks, and what there is to show them.
struct Visit {
    caller: Caller,
    jobs: Arc<Jobs>,
    console: Shared,
    uri: http::Uri,
}

impl FromRequestParts<Shared> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, console: &Shared) -> Result<Self, Refusal> {
        let unchecked = || Error::new(Reason::Internal, "a request has not passed the check of its token");
        let caller = request.extensions.remove().ok_or_else(unchecked)?;
        Ok(Self { caller, jobs: console.jobs.clone(), console: console.clone(), uri: request.uri.clone() })
    }
}

impl Visit {
    fn query<T: DeserializeOwned>(&self) -> Result<T, Error> {
        axum::extract::Query::try_from_uri(&self.uri).map(|it| it.0).map_err(|error| Error::invalid(error.body_text()))
    }
}

type Answer<T = maud::Markup> = Result<T, Refusal>;

struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        use Reason::*;
        let (status, title) = match self.0.reason {
            JobNotFound | DsaNotFound | ReviewNotFound | VariableNotFound | CallNotFound => {
                (StatusCode::NOT_FOUND, "Not found")
            }
            PermissionDenied | Unauthenticated => (StatusCode::FORBIDDEN, "Not allowed"),
            Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "The server cannot do that now"),
            Internal => (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong"),
            _ => (StatusCode::BAD_REQUEST, "That cannot be done"),
        };
        let body = html! {
            p role="alert" { (parts::prose(&self.0.message)) }
            p { a.button href=(self.0.job.map_or("/".to_owned(), parts::job_path)) { "Back to the console" } }
        };
        (status, parts::bare_page(title, body)).into_response()
    }
}
