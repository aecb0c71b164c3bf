//! One call, from its request to the end of its reply. It is counted, and refused if there are too many.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::{Arc, LazyLock},
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use http::{HeaderMap, Request};
use hyper::body::{Frame, Incoming, SizeHint};
use lenswork_jobs::{Error, Jobs, Reason};
use parking_lot::Mutex;
use prost_reflect::DescriptorPool;
use tonic::Code;

use super::{Connection, request};
use crate::{
    access,
    app::{is_grpc, refusal},
    status,
};

/// By path.
static METHODS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(lenswork_api::DESCRIPTORS).unwrap_or_default();
    let methods = pool.services().flat_map(|service| Vec::from_iter(service.methods()));
    methods.map(|it| (format!("/{}/{}", it.parent_service().full_name(), it.name()), it.name().to_owned())).collect()
});

pub struct Call {
    jobs: Arc<Jobs>,
    method: &'static str,
    is_grpc: bool,
    reply: Mutex<Reply>,
}

#[derive(Default)]
struct Reply {
    /// Not inside what hyper holds, since hyper never looks at a body again while its client takes no more.
    body: Option<Body>,
    /// Since when it has been the client's turn.
    offered: Option<Instant>,
    code: Option<Code>,
}

impl Call {
    pub async fn answer(connection: Arc<Connection>, request: Request<Incoming>) -> Response {
        let (app, path) = (&connection.app, request.uri().path());
        let other = || {
            if path.starts_with("/v1/") {
                "http"
            } else if access::is_page(path) {
                "page"
            } else {
                "other"
            }
        };
        let (method, is_grpc) = (METHODS.get(path).map_or_else(other, String::as_str), is_grpc(request.headers()));
        let (limits, open) = (connection.limits(), app.jobs.metrics().open_calls.inc() as usize);
        let call = Arc::new(Self { jobs: app.jobs.clone(), method, is_grpc, reply: Mutex::default() });
        connection.watch(&call);

        let excess = match (connection.is_excess, open >= limits.calls.get()) {
            _ if access::is_health(path) => None,
            (true, _) => {
                Some(format!("{} connections, which is all that `limits.connections` allows", limits.connections))
            }
            (_, true) => Some(format!("{} calls under way, which is all that `limits.calls` allows", limits.calls)),
            _ => None,
        };
        let (request, receipt) = request::receive(request, &app.budget, &limits);
        let response = match excess {
            Some(excess) => Err(Error::overloaded(format!("the server has {excess}"))),
            // A handler would only say that the request was cut off.
            None => Ok(app.answer(request, &connection).await).and_then(|it| receipt.refusal().map_or(Ok(it), Err)),
        };
        let response = response.unwrap_or_else(|error| refusal(error, is_grpc));
        let code = status::code_of(&response, is_grpc);
        response.map(|body| {
            *call.reply.lock() = Reply { body: Some(body), offered: Some(Instant::now()), code };
            Body::new(Watched(call))
        })
    }

    /// Returns whether it has.
    pub fn drop_if_stalled(&self, patience: Duration) -> bool {
        let mut reply = self.reply.lock();
        let is_stalled = reply.offered.is_some_and(|offered| offered.elapsed() > patience);
        if is_stalled {
            *reply = Reply { code: Some(Code::Unavailable), ..Reply::default() };
        }
        is_stalled
    }

    /// How a reply ends whose body was dropped. A gRPC client resumes its read after this.
    fn farewell(&self) -> Result<Frame<Bytes>, axum::Error> {
        let error = Error::new(Reason::Unavailable, "the reply was not read for longer than `limits.client_timeout`");
        let mut trailers = HeaderMap::new();
        if !self.is_grpc {
            return Err(axum::Error::new(error));
        }
        status::of(error).add_header(&mut trailers).map(|()| Frame::trailers(trailers)).map_err(axum::Error::new)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let (metrics, code) = (self.jobs.metrics(), self.reply.get_mut().code.unwrap_or(Code::Cancelled));
        metrics.open_calls.dec();
        metrics.calls.get_or_create(&[("method", self.method), ("code", status::describe(code).0)]).inc();
    }
}

struct Watched(Arc<Call>);

impl hyper::body::Body for Watched {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Reply { body, offered, code } = &mut *self.0.reply.lock();
        let Some(live) = body else {
            *body = Some(Body::empty());
            return Poll::Ready(Some(self.0.farewell()));
        };
        *offered = None;
        let frame = ready!(Pin::new(live).poll_frame(context));
        *offered = Some(Instant::now());
        *code = code.or_else(|| status::code_in(frame.as_ref()?.as_ref().ok()?.trailers_ref()?));
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.reply.lock().body.as_ref().is_some_and(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.reply.lock().body.as_ref().map(Body::size_hint).unwrap_or_default()
    }
}
