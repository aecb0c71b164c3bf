//! TCP connections to a server.

use std::{io, time::Duration};

use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;

/// For one of a name's addresses, so that a dead one leaves time for the next.
pub const ADDRESS_TIMEOUT: Duration = Duration::from_secs(15);
/// A quiet connection is probed after this long, which finds a dead machine and keeps a firewall from forgetting it.
pub const KEEPALIVE: Duration = Duration::from_secs(60);

pub async fn connect(address: impl tokio::net::ToSocketAddrs) -> io::Result<TcpStream> {
    let mut last = io::ErrorKind::AddrNotAvailable.into();
    for address in tokio::net::lookup_host(address).await? {
        match tokio::time::timeout(ADDRESS_TIMEOUT, TcpStream::connect(address)).await {
            Ok(Ok(socket)) => {
                SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
                return socket.set_nodelay(true).map(|()| socket);
            }
            Ok(Err(error)) => last = error,
            Err(_) => last = io::ErrorKind::TimedOut.into(),
        }
    }
    Err(last)
}

/// Cuts a connection when it is dropped, for a library whose own task would wait on a silent server for ever.
pub struct Cutter(socket2::Socket);

impl Cutter {
    pub fn new(socket: &TcpStream) -> io::Result<Self> {
        SockRef::from(socket).try_clone().map(Self)
    }
}

impl Drop for Cutter {
    fn drop(&mut self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}
