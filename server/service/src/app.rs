//! The only way to a handler.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Method, header, request::Parts};
use lenswork_jobs::{Action, Caller, Error, Jobs, Origin, Reason, TRACEPARENT};
use tonic::Code;
use tower::ServiceExt;

use crate::{
    Pages, access, grpc,
    http::{Failure, router},
    status,
    transport::{Budget, Connection},
};

/// A `traceparent` of today's version has 55.
const MOST_TRACEPARENT_BYTES: usize = 128;

pub struct App {
    pub jobs: Arc<Jobs>,
    pub budget: Budget,
    gate: access::Gate,
    grpc: axum::Router,
    http: axum::Router,
    pages: Option<Pages>,
}

pub fn is_grpc(headers: &HeaderMap) -> bool {
    headers.get(header::CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"))
}

pub fn refusal(error: Error, is_grpc: bool) -> Response {
    if is_grpc { status::of(error).into_http::<Body>() } else { Failure::from(error).into_response() }
}

impl App {
    pub async fn new(jobs: &Arc<Jobs>, has_tokens: bool, pages: Option<Pages>) -> Result<Arc<Self>, crate::Error> {
        let grpc = grpc::services(jobs).await?;
        let (gate, http) = (access::Gate::new(jobs.clone(), has_tokens), router(jobs.clone(), grpc.clone())?);
        Ok(Arc::new(Self { jobs: jobs.clone(), budget: Budget::default(), gate, grpc, http, pages }))
    }

    pub async fn answer(&self, request: Request, connection: &Connection) -> Response {
        let (mut head, body) = request.into_parts();
        let (is_grpc, uri) = (is_grpc(&head.headers), head.uri.clone());
        let pages = self.pages.as_ref().filter(|_| !is_grpc && access::is_page(uri.path()));
        let traceparent = head.headers.get(TRACEPARENT).filter(|value| value.len() <= MOST_TRACEPARENT_BYTES);
        let traceparent = traceparent.and_then(|value| value.to_str().ok()).map(str::to_owned);
        let origin = Origin { address: connection.address.clone(), traceparent };

        let admitted = if connection.is_owner { Ok(Some(Caller::owner())) } else { self.gate.admit(&head).await };
        let (caller, admitted) = match admitted {
            Ok(Some(caller)) => {
                let allowed = access::allow(&caller, uri.path()).map(Some);
                (caller, allowed)
            }
            unknown => (Caller::stranger(), unknown.map(|_| None)),
        };
        let caller = caller.coming_from(origin);
        let audit_refusal = |cause: &str| self.jobs.audit(&caller, Action::Refused, None, [uri.path(), cause].concat());
        match (admitted, pages) {
            (Ok(Some(())), _) => _ = head.extensions.insert(caller.clone()),
            (Ok(None), _) => {}
            (Err(error), Some(_)) if error.reason == Reason::Unauthenticated => {
                let next = uri.path_and_query().filter(|_| head.method != Method::POST).map_or("/", |it| it.as_str());
                return access::sign_in::ask(next, false);
            }
            (Err(error), pages) => {
                audit_refusal(&format!(": {error}"));
                return pages.map_or_else(|| refusal(error.clone(), is_grpc), |pages| (pages.refusal)(error.clone()));
            }
        }
        let response = self.route(head, body, pages, &caller.origin).await;
        if status::code_of(&response, is_grpc) == Some(Code::PermissionDenied) {
            audit_refusal("");
        }
        response
    }

    async fn route(&self, head: Parts, body: Body, pages: Option<&Pages>, origin: &Origin) -> Response {
        let router = match (pages, head.uri.path()) {
            (Some(pages), access::SIGN_IN) if head.method == Method::POST => {
                return self.gate.sign_in(head, body, origin.clone()).await.unwrap_or_else(pages.refusal);
            }
            (Some(_), access::SIGN_OUT) if head.method == Method::POST => {
                return self.gate.sign_out(&head, origin.clone()).await;
            }
            (Some(pages), _) => &pages.router,
            (None, _) if is_grpc(&head.headers) => &self.grpc,
            (None, _) => &self.http,
        };
        let Ok(response) = router.clone().oneshot(Request::from_parts(head, body)).await;
        response
    }
}
