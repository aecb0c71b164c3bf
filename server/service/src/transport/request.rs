//! A request's body, which ends in an error if its sender falls silent or the server's memory for requests is full.

use std::{
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::body::Body;
use bytes::Bytes;
use http::{Request, Version, header};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Frame, Incoming, SizeHint};
use lenswork_engine::project::Limits;
use lenswork_jobs::{Error, Reason};
use tokio::time::{Sleep, timeout};

const DRAIN_PATIENCE: Duration = Duration::from_secs(30);
/// So that large requests do not shut out the small ones.
const FREE_BYTES: usize = 16 << 10;
/// What an upload counts for, since it goes to the disk as it comes.
const UPLOAD_BYTES: usize = 1 << 20;

/// The bytes of all requests whose handlers have not returned.
pub type Budget = Arc<AtomicUsize>;

/// One request's part of the budget, and why it was cut off.
pub struct Receipt {
    budget: Budget,
    held: AtomicUsize,
    refusal: OnceLock<Error>,
}

impl Receipt {
    pub fn refusal(&self) -> Option<Error> {
        self.refusal.get().cloned()
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.budget.fetch_sub(*self.held.get_mut(), Relaxed);
    }
}

pub fn receive(request: Request<Incoming>, budget: &Budget, limits: &Limits) -> (Request<Body>, Arc<Receipt>) {
    let receipt = Arc::new(Receipt { budget: budget.clone(), held: AtomicUsize::new(0), refusal: OnceLock::new() });
    let is_upload = request.uri().path().starts_with("/v1/dsas/") || request.uri().path().ends_with("/UploadJob");
    let must_drain = request.version() < Version::HTTP_2 && !request.headers().contains_key(header::EXPECT);
    let receive = |body| Received {
        body: Some(body),
        receipt: receipt.clone(),
        counted: if is_upload { UPLOAD_BYTES } else { usize::MAX },
        limits: *limits,
        silence: None,
        must_drain,
    };
    (request.map(receive).map(Body::new), receipt)
}

struct Received {
    body: Option<Incoming>,
    receipt: Arc<Receipt>,
    /// How many more of its bytes count against the budget.
    counted: usize,
    limits: Limits,
    silence: Option<Pin<Box<Sleep>>>,
    /// Whether it is read to its end even if it is refused. Most HTTP/1.1 clients send all of it before they read, and
    /// would see a broken connection in place of the error.
    must_drain: bool,
}

impl Received {
    fn poll_checked(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<hyper::Result<Frame<Bytes>>>, Error>> {
        let patience = self.limits.client_timeout.0;
        let Poll::Ready(frame) = self.body.as_mut().map_or(Poll::Ready(None), |it| Pin::new(it).poll_frame(context))
        else {
            ready!(self.silence.get_or_insert_with(|| Box::pin(tokio::time::sleep(patience))).as_mut().poll(context));
            self.must_drain = false;
            let patience = humantime::format_duration(patience);
            let message = format!("nothing of the request has come for the {patience} of `limits.client_timeout`");
            return Poll::Ready(Err(Error::new(Reason::Unavailable, message)));
        };
        let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum::<usize>().min(self.counted);
        (self.silence, self.counted) = (None, self.counted - bytes);
        let [held, all] = [&self.receipt.held, &self.receipt.budget].map(|sum| sum.fetch_add(bytes, Relaxed) + bytes);
        let most = self.limits.requests_mb;
        // One that is alone could never be let in later.
        if bytes > 0 && held > FREE_BYTES && all > held + FREE_BYTES && all > most.get().saturating_mul(1 << 20) {
            let cause = format!("the server is taking in the {most} MB of requests that `limits.requests_mb` allows");
            return Poll::Ready(Err(Error::overloaded(cause)));
        }
        Poll::Ready(Ok(frame))
    }
}

impl hyper::body::Body for Received {
    type Data = Bytes;
    type Error = axum::BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        Poll::Ready(match ready!(self.poll_checked(context)) {
            Ok(frame) => frame.map(|frame| frame.map_err(Into::into)),
            Err(error) => Some(Err(self.receipt.refusal.get_or_init(|| error).clone().into())),
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map(Incoming::size_hint).unwrap_or_default()
    }
}

impl Drop for Received {
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| self.must_drain && !body.is_end_stream()) {
            tokio::spawn(timeout(DRAIN_PATIENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}
