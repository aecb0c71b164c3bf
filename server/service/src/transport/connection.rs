//! One connection, which is closed when it has no calls for long, and drops the replies that nobody reads.

use std::{
    convert::Infallible,
    io,
    net::IpAddr,
    num::NonZeroUsize,
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use lenswork_engine::{dsa::Span, project::Limits};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::Instant,
};

use super::{Call, HANDSHAKE_PATIENCE, PROBE_INTERVAL};
use crate::App;

/// For one that is only there to be told that it is one too many.
const EXCESS_PATIENCE: Duration = Duration::from_secs(1);

pub struct Connection {
    pub app: Arc<App>,
    /// For the audit log.
    pub address: String,
    /// Whether it has come through the data folder.
    pub is_owner: bool,
    pub is_excess: bool,
    calls: Mutex<Vec<Weak<Call>>>,
}

impl Connection {
    /// Some past the limit are taken, so that they can be told why they are refused.
    pub fn from_network(app: Arc<App>, address: IpAddr) -> Option<Arc<Self>> {
        let (open, most) = (app.jobs.metrics().connections.get() as usize, app.jobs.limits().connections.get());
        (open < most.saturating_add(1000))
            .then(|| Self::new(app, address.to_canonical().to_string(), false, open >= most))
    }

    pub fn from_socket(app: Arc<App>, user: Option<u32>) -> Arc<Self> {
        Self::new(app, user.map_or(String::new(), |user| format!("uid {user}")), true, false)
    }

    fn new(app: Arc<App>, address: String, is_owner: bool, is_excess: bool) -> Arc<Self> {
        app.jobs.metrics().connections.inc();
        Arc::new(Self { app, address, is_owner, is_excess, calls: Mutex::default() })
    }

    /// The owner's commands sit in pipes, which may pause for any time.
    pub fn limits(&self) -> Limits {
        let limits = self.app.jobs.limits();
        let (calls, requests_mb, client_timeout) = (NonZeroUsize::MAX, NonZeroUsize::MAX, Span(Duration::MAX));
        if self.is_owner { Limits { calls, requests_mb, client_timeout, ..limits } } else { limits }
    }

    pub fn watch(&self, call: &Arc<Call>) {
        let mut calls = self.calls.lock();
        if calls.len() == calls.capacity() {
            calls.retain(|call| call.strong_count() > 0);
            // Or else, beside thousands of waiting calls, each new one would search them all.
            let open = calls.len();
            calls.reserve(open);
        }
        calls.push(Arc::downgrade(call));
    }

    /// Returns whether it has had any call since the last time.
    fn drop_stalled(&self, patience: Duration) -> bool {
        let mut calls = self.calls.lock();
        let had_calls = !calls.is_empty();
        calls.retain(|call| call.upgrade().is_some_and(|call| !call.drop_if_stalled(patience)));
        had_calls
    }

    pub async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> io::Result<()> {
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http1().timer(TokioTimer::new());
        builder
            .http2()
            .timer(TokioTimer::new())
            .keep_alive_interval((!self.is_owner).then_some(PROBE_INTERVAL))
            .keep_alive_timeout(PROBE_INTERVAL)
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(16 << 20)
            .max_frame_size(1 << 20)
            // Each caller that waits for a job holds a stream, and hyper's default is 200. `limits.calls` bounds them.
            .max_concurrent_streams(None);
        let service = hyper::service::service_fn(|request| {
            let connection = self.clone();
            async move { Ok::<_, Infallible>(Call::answer(connection, request).await) }
        });
        let mut serving = pin!(builder.serve_connection(TokioIo::new(stream), service));
        let mut stopping = pin!(self.app.jobs.stopped());
        let (mut used, mut has_called, mut is_closing) = (Instant::now(), false, false);
        let mut look = pin!(tokio::time::sleep(EXCESS_PATIENCE));
        loop {
            tokio::select! {
                served = &mut serving => return served.map_err(io::Error::other),
                () = &mut stopping, if !is_closing => {}
                () = &mut look => {
                    let patience = self.limits().client_timeout.0;
                    let pause = if self.is_excess { EXCESS_PATIENCE } else { (patience / 4).min(HANDSHAKE_PATIENCE / 2) };
                    look.as_mut().reset(Instant::now() + pause);
                    if self.drop_stalled(patience) {
                        (used, has_called) = (Instant::now(), true);
                    } else if is_closing {
                        return Ok(());
                    }
                    if !self.is_excess && used.elapsed() < if has_called { patience } else { patience.min(HANDSHAKE_PATIENCE) } {
                        continue;
                    }
                }
            }
            if !std::mem::replace(&mut is_closing, true) {
                serving.as_mut().graceful_shutdown();
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.app.jobs.metrics().connections.dec();
    }
}
