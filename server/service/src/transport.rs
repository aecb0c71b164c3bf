//! Connections: TCP, TLS, and HTTP/1.1 or HTTP/2, whichever the caller speaks.

use std::{
    convert::Infallible,
    io,
    path::Path,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::Body;
use bytes::Bytes;
use http::{Request, Version, header};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Frame, Incoming, SizeHint};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{
        conn::auto,
        graceful::{GracefulShutdown, Watcher},
    },
};
use lenswork_engine::project::TlsFiles;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream, UnixListener},
    time::timeout,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::{App, Error};

const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(20);
const DRAIN_PATIENCE: Duration = Duration::from_secs(30);

pub fn tls_acceptor(root: &Path, files: &TlsFiles) -> Result<TlsAcceptor, Error> {
    let (chain_path, key_path) = (root.join(&files.certificate), root.join(&files.key));
    let unusable = |path: &Path, cause: String| Error::Tls(path.to_owned(), cause);
    let read = |path| std::fs::read(path).map_err(|error| unusable(path, error.to_string()));
    let chain = CertificateDer::pem_slice_iter(&read(&chain_path)?).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| unusable(&chain_path, "it holds no PEM certificate".to_owned()))?;
    let key = PrivateKeyDer::from_pem_slice(&read(&key_path)?)
        .map_err(|_| unusable(&key_path, "it holds no PEM private key without a passphrase".to_owned()))?;
    let builder = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable(root, error.to_string()))?;
    let mut config = builder.with_no_client_auth().with_single_cert(chain, key).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => unusable(&key_path, "it is not the certificate's key".to_owned()),
        other => unusable(&chain_path, other.to_string()),
    })?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

/// Takes connections until `stopped`, and then waits for the calls under way.
pub async fn serve(
    network: Option<(TcpListener, Option<TlsAcceptor>)>,
    socket: Option<UnixListener>,
    app: Arc<App>,
    stopped: impl Future<Output = ()>,
) {
    let (connections, mut stopped) = (GracefulShutdown::new(), pin!(stopped));
    loop {
        let (app, watcher) = (app.clone(), connections.watcher());
        let accepted = tokio::select! {
            Some((accepted, tls)) = async { Some((network.as_ref()?.0.accept().await, &network.as_ref()?.1)) } => {
                accepted.map(|(stream, _)| tokio::spawn(connect(stream, tls.clone(), app, watcher)))
            }
            Some(accepted) = async { Some(socket.as_ref()?.accept().await) } => {
                accepted.map(|(stream, _)| tokio::spawn(converse(stream, true, app, watcher)))
            }
            () = &mut stopped => break,
        };
        match accepted {
            Ok(_) => {}
            // Most likely there is no file descriptor left, until another connection closes.
            Err(error) => {
                tracing::warn!(%error, "a connection could not be accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop((network, socket));
    connections.shutdown().await;
}

async fn connect(mut stream: TcpStream, tls: Option<TlsAcceptor>, app: Arc<App>, watcher: Watcher) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 22;
    stream.set_nodelay(true)?;
    let Some(tls) = tls else { return converse(stream, false, app, watcher).await };
    let mut first = [0];
    timeout(HANDSHAKE_PATIENCE, stream.peek(&mut first)).await??;
    if first != [TLS_HANDSHAKE] {
        stream.write_all(b"HTTP/1.0 400 Bad Request\r\n\r\nThis server speaks TLS: use https://\n").await?;
        stream.shutdown().await?;
        return timeout(HANDSHAKE_PATIENCE, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await?.map(drop);
    }
    converse(timeout(HANDSHAKE_PATIENCE, tls.accept(stream)).await??, false, app, watcher).await
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    is_owner: bool,
    app: Arc<App>,
    watcher: Watcher,
) -> io::Result<()> {
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new());
    builder
        .http2()
        .timer(TokioTimer::new())
        .initial_stream_window_size(4 << 20)
        .initial_connection_window_size(16 << 20)
        .max_frame_size(1 << 20)
        // Each caller that waits for a job holds a stream, and hyper's default is 200.
        .max_concurrent_streams(None);
    let service = hyper::service::service_fn(move |request: Request<Incoming>| {
        let app = app.clone();
        let must_drain = request.version() < Version::HTTP_2 && !request.headers().contains_key(header::EXPECT);
        let request = request.map(|body| if must_drain { Body::new(Drained(Some(body))) } else { Body::new(body) });
        async move { Ok::<_, Infallible>(app.answer(request, is_owner).await) }
    });
    watcher.watch(builder.serve_connection(TokioIo::new(stream), service)).await.map_err(io::Error::other)
}

/// A request's body that is read to its end even if the handler refuses it. Most HTTP/1.1 clients send all of it
/// before they read, and would see a broken connection in place of the error.
struct Drained(Option<Incoming>);

impl hyper::body::Body for Drained {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        self.0.as_mut().map_or(Poll::Ready(None), |body| Pin::new(body).poll_frame(context))
    }

    fn size_hint(&self) -> SizeHint {
        self.0.as_ref().map(Incoming::size_hint).unwrap_or_default()
    }
}

impl Drop for Drained {
    fn drop(&mut self) {
        if let Some(mut body) = self.0.take().filter(|body| !body.is_end_stream()) {
            tokio::spawn(timeout(DRAIN_PATIENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}
