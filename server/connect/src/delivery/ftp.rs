//! FTP and FTPS, in passive mode.

use std::{net::SocketAddr, sync::Arc};

use suppaftp::{
    FtpError, Status,
    tokio::{AsyncRustlsConnector, AsyncRustlsFtpStream},
    types::FileType,
};
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{ANSWERS, Failure, Outcome, Site, Watchdog, site::Remote};
use crate::{net, tls::Mode};

/// On this port, FTPS begins with TLS and not with `AUTH TLS`.
const IMPLICIT_TLS_PORT: u16 = 990;
const PART_BYTES: usize = 128 << 10;

pub struct Session(AsyncRustlsFtpStream);

impl From<FtpError> for Failure {
    fn from(error: FtpError) -> Self {
        match error {
            FtpError::UnexpectedResponse(reply) => {
                let text = String::from_utf8_lossy(&reply.body);
                Self::new(text.starts_with('5'), format!("{ANSWERS} {}", text.trim()))
            }
            FtpError::SecureError(cause) => Self::of_tls(cause),
            FtpError::ConnectionError(cause) => cause.into(),
            other => Self::Passing(other.to_string()),
        }
    }
}

async fn connect(site: &Site, socket: TcpStream) -> Outcome<AsyncRustlsFtpStream> {
    let place = &site.place;
    if place.scheme == "ftp" {
        return Ok(AsyncRustlsFtpStream::connect_with_stream(socket).await?);
    }
    let mode = if place.tls.mode_or(Mode::Verify) == Mode::Require { Mode::Require } else { Mode::Verify };
    let tls = AsyncRustlsConnector::from(tokio_rustls::TlsConnector::from(Arc::new(place.tls.client_config(mode)?)));
    if place.port != IMPLICIT_TLS_PORT {
        return Ok(AsyncRustlsFtpStream::connect_with_stream(socket).await?.into_secure(tls, &place.host).await?);
    }
    let mut stream = AsyncRustlsFtpStream::connect_secure_implicit_with_stream(socket, tls, &place.host).await?;
    for command in ["PBSZ 0", "PROT P"] {
        stream.custom_command(command, &[Status::CommandOk]).await?;
    }
    Ok(stream)
}

impl Remote for Session {
    async fn open(site: &Site) -> Outcome<Self> {
        let (place, folder) = (&site.place, site.folder());
        let socket = net::connect((&*place.host, place.port)).await?;
        let server = socket.peer_addr()?.ip();
        // The address in the server's answer is often a private one, and could be any other machine's.
        let mut stream = connect(site, socket).await?.passive_stream_builder(move |told| {
            let address = SocketAddr::new(server, told.port());
            Box::pin(async move { net::connect(address).await.map_err(FtpError::ConnectionError) })
        });
        if server.is_ipv6() {
            stream.set_mode(suppaftp::Mode::ExtendedPassive);
        }
        let user = if place.user.is_empty() { "anonymous" } else { &place.user };
        let login = stream.login(user, &place.password()?.unwrap_or_default()).await;
        login.map_err(|error| Failure::from(error).within("the login"))?;
        // Some servers take names outside ASCII only after this, and others do not know it.
        let _ = stream.opts("UTF8", Some("ON")).await;
        stream.transfer_type(FileType::Binary).await?;
        if !folder.is_empty() {
            stream.cwd(folder).await.map_err(|error| Failure::from(error).within(format!("the folder `{folder}`")))?;
        }
        Ok(Self(stream))
    }

    async fn write(&mut self, name: &str, file: &mut File, watchdog: &Watchdog) -> Outcome {
        let (mut transfer, mut part, mut sent) = (self.0.put_with_stream(name).await?, vec![0; PART_BYTES], 0);
        while let length @ 1.. = file.read(&mut part).await? {
            transfer
                .write_all(&part[..length])
                .await
                .map_err(|error| Failure::from(error).within("the transfer was cut"))?;
            sent += length;
            watchdog.feed();
        }
        transfer.finish().await?;
        // To a server, a data connection that was cut looks like the end of the file.
        match self.0.size(name).await {
            Ok(size) if size != sent => Err(Failure::Passing(format!("the server has {size} of its {sent} bytes"))),
            _ => Ok(()),
        }
    }

    async fn rename(&mut self, from: &str, to: &str) -> Outcome {
        Ok(self.0.rename(from, to).await?)
    }

    async fn remove(&mut self, name: &str) -> Outcome {
        Ok(self.0.rm(name).await?)
    }

    async fn has_file(&mut self, name: &str) -> bool {
        self.0.size(name).await.is_ok()
    }

    async fn close(mut self) {
        let _ = self.0.quit().await;
    }
}
