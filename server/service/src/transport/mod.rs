//! Connections: TCP, TLS, and HTTP/1.1 or HTTP/2, whichever the caller speaks. None holds anything for long without
//! making use of it.

mod call;
mod connection;
mod request;
mod tls;

use std::{io, pin::pin, sync::Arc, time::Duration};

pub use call::Call;
pub use connection::Connection;
pub use request::Budget;
use socket2::{SockRef, TcpKeepalive};
pub use tls::Certificate;
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream, UnixListener},
    time::timeout,
};
use tokio_util::task::TaskTracker;

use crate::App;

const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(20);
/// Of pings, and of TCP's probes. They find a client whose machine or network has gone.
const PROBE_INTERVAL: Duration = Duration::from_secs(30);

/// Takes connections until the jobs are told to stop, and then waits for the calls under way.
pub async fn serve(
    network: Option<(TcpListener, Option<Arc<Certificate>>)>,
    socket: Option<UnixListener>,
    app: Arc<App>,
) {
    let (connections, mut stopped) = (TaskTracker::new(), pin!(app.jobs.stopped()));
    loop {
        let accepted = tokio::select! {
            Some((accepted, tls)) = async { Some((network.as_ref()?.0.accept().await, &network.as_ref()?.1)) } => {
                accepted.map(|(stream, from)| {
                    let connection = Connection::from_network(app.clone(), from.ip());
                    connection.map(|connection| connections.spawn(greet(stream, tls.clone(), connection)))
                })
            }
            Some(accepted) = async { Some(socket.as_ref()?.accept().await) } => {
                accepted.map(|(stream, _)| {
                    let connection = Connection::from_socket(app.clone(), stream.peer_cred().ok().map(|it| it.uid()));
                    Some(connections.spawn(connection.converse(stream)))
                })
            }
            () = &mut stopped => break,
        };
        // Most likely there is no file descriptor left, until another connection closes.
        if let Err(error) = accepted {
            tracing::warn!(%error, "a connection could not be accepted");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    drop((network, socket));
    connections.close();
    connections.wait().await;
}

async fn greet(mut stream: TcpStream, tls: Option<Arc<Certificate>>, connection: Arc<Connection>) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 22;
    stream.set_nodelay(true)?;
    SockRef::from(&stream)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_INTERVAL).with_interval(PROBE_INTERVAL / 10))?;
    let Some(tls) = tls else { return connection.converse(stream).await };
    let mut first = [0];
    timeout(HANDSHAKE_PATIENCE, stream.peek(&mut first)).await??;
    if first != [TLS_HANDSHAKE] {
        stream.write_all(b"HTTP/1.0 400 Bad Request\r\n\r\nThis server speaks TLS: use https://\n").await?;
        stream.shutdown().await?;
        return timeout(HANDSHAKE_PATIENCE, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await?.map(drop);
    }
    connection.converse(timeout(HANDSHAKE_PATIENCE, tls.acceptor().accept(stream)).await??).await
}
