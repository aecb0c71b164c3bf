//! SFTP, to a server whose key is known.

use std::sync::Arc;

use futures::{StreamExt, stream::FuturesUnordered};
use russh::{
    Preferred,
    client::{self, Handle},
    keys::{Algorithm, HashAlg, PrivateKeyWithHashAlg, PublicKeyOrCertificate, ssh_key::Fingerprint},
};
use russh_sftp::{
    client::{RawSftpSession, error::Error as SftpError},
    extensions::HardlinkExtension,
    protocol::{FileAttributes, OpenFlags, Packet, StatusCode},
};
use tokio::{fs::File, io::AsyncReadExt};

use super::{ANSWERS, Failure, Outcome, Site, Watchdog, site::Remote};
use crate::net::{self, Cutter};

/// What every server takes in one packet.
const PART_BYTES: u64 = 32_000;
const PARTS_IN_FLIGHT: usize = 64;
/// Unlike SFTP's own, this rename replaces a file.
const POSIX_RENAME: &str = "posix-rename@openssh.com";

pub struct Session {
    sftp: RawSftpSession,
    ssh: Handle<KnownHost>,
    /// Empty, or with a slash at its end.
    folder: String,
    extensions: Vec<String>,
    _cutter: Cutter,
}

pub fn is_fingerprint(text: &str) -> bool {
    text.parse::<Fingerprint>().is_ok_and(Fingerprint::is_sha256)
}

struct KnownHost(String);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("{0}")]
    OtherKey(String),
    #[error(transparent)]
    Ssh(#[from] russh::Error),
}

impl client::Handler for KnownHost {
    type Error = Refusal;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Refusal> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else { return Ok(false) };
        let fingerprint = key.fingerprint(HashAlg::Sha256).to_string();
        if fingerprint == self.0 { Ok(true) } else { Err(Refusal::OtherKey(fingerprint)) }
    }
}

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Self {
        Self::new(matches!(error, russh::Error::NoCommonAlgo { .. }), error)
    }
}

impl From<SftpError> for Failure {
    fn from(error: SftpError) -> Self {
        let SftpError::Status(status) = error else { return Self::Passing(format!("the session has ended: {error}")) };
        let is_lasting = matches!(status.status_code, StatusCode::NoSuchFile | StatusCode::PermissionDenied);
        Self::new(is_lasting, format!("{ANSWERS}: {}", status.error_message))
    }
}

/// A server has a key of each kind, and a fingerprint does not say of which it is.
async fn connect(site: &Site) -> Outcome<(Handle<KnownHost>, Cutter)> {
    let kinds: [fn(&Algorithm) -> bool; 3] = [
        |it| matches!(it, Algorithm::Ed25519),
        |it| matches!(it, Algorithm::Ecdsa { .. }),
        |it| matches!(it, Algorithm::Rsa { .. }),
    ];
    let (mut shown, mut last) = (Vec::new(), russh::Error::UnknownKey);
    for is_of_kind in kinds {
        let key = Preferred::DEFAULT.key.iter().filter(|it| is_of_kind(it)).cloned().collect();
        let mut config = client::Config::default();
        config.preferred.key = key;
        let socket = net::connect((&*site.place.host, site.place.port)).await?;
        let cutter = Cutter::new(&socket)?;
        match client::connect_stream(Arc::new(config), socket, KnownHost(site.host_key.clone())).await {
            Ok(ssh) => return Ok((ssh, cutter)),
            Err(Refusal::OtherKey(fingerprint)) => shown.push(fingerprint),
            Err(Refusal::Ssh(error @ russh::Error::NoCommonAlgo { .. })) => last = error,
            Err(Refusal::Ssh(error)) if shown.is_empty() => return Err(error.into()),
            Err(Refusal::Ssh(_)) => {}
        }
    }
    if shown.is_empty() {
        return Err(last.into());
    }
    Err(Failure::Lasting(format!("the server's host key is not the one in `host_key`; it shows {}", shown.join(", "))))
}

async fn log_in(ssh: &mut Handle<KnownHost>, site: &Site) -> Outcome<bool> {
    let (user, password) = (&site.place.user, site.place.password()?);
    let Some(key) = &site.key else {
        return Ok(ssh.authenticate_password(user, password.unwrap_or_default()).await?.success());
    };
    let key = russh::keys::decode_secret_key(&key.read()?, password.as_deref())
        .map_err(|error| Failure::Lasting(format!("the `key` cannot be read: {error}")))?;
    let hash = if key.algorithm().is_rsa() { ssh.best_supported_rsa_hash().await?.flatten() } else { None };
    Ok(ssh.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::new(key), hash)).await?.success())
}

impl Session {
    fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|known| known == extension)
    }
}

impl Remote for Session {
    async fn open(site: &Site) -> Outcome<Self> {
        let ((mut ssh, _cutter), folder) = (connect(site).await?, site.folder());
        if !log_in(&mut ssh, site).await? {
            return Err(Failure::new(!ssh.is_closed(), format!("the login of `{}` is refused", site.place.user)));
        }
        let channel = ssh.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        let sftp = RawSftpSession::new(channel.into_stream());
        // The watchdog decides how long to wait.
        sftp.set_timeout(u64::from(u32::MAX));
        let extensions = sftp.init().await?.extensions.into_keys().collect();
        if folder.is_empty() {
            return Ok(Self { sftp, ssh, folder: String::new(), extensions, _cutter });
        }
        sftp.stat(folder).await.map_err(|error| Failure::from(error).within(format!("the folder `{folder}`")))?;
        Ok(Self { sftp, ssh, folder: format!("{}/", folder.trim_end_matches('/')), extensions, _cutter })
    }

    async fn write(&mut self, name: &str, file: &mut File, watchdog: &Watchdog) -> Outcome {
        let flags = OpenFlags::CREATE | OpenFlags::TRUNCATE | OpenFlags::WRITE;
        let handle = self.sftp.open(self.path(name), flags, FileAttributes::empty()).await?.handle;
        let mut file = tokio::io::BufReader::with_capacity(1 << 20, file);
        let (mut writes, mut offset) = (FuturesUnordered::new(), 0);
        loop {
            let mut part = Vec::with_capacity(PART_BYTES as usize);
            let length = (&mut file).take(PART_BYTES).read_to_end(&mut part).await? as u64;
            writes.extend((length > 0).then(|| self.sftp.write(&handle, offset, part)));
            offset += length;
            if length == 0 || writes.len() == PARTS_IN_FLIGHT {
                let Some(written) = writes.next().await else { break };
                written?;
                watchdog.feed();
            }
        }
        if self.has("fsync@openssh.com") {
            self.sftp.fsync(&handle).await?;
        }
        Ok(self.sftp.close(&handle).await.map(drop)?)
    }

    async fn rename(&mut self, from: &str, to: &str) -> Outcome {
        let (oldpath, newpath) = (self.path(from), self.path(to));
        if !self.has(POSIX_RENAME) {
            return Ok(self.sftp.rename(oldpath, newpath).await.map(drop)?);
        }
        // A hard link's request has the same two paths.
        let paths = HardlinkExtension { oldpath, newpath }.try_into().map_err(SftpError::from)?;
        match self.sftp.extended(POSIX_RENAME, paths).await? {
            Packet::Status(status) if status.status_code == StatusCode::Ok => Ok(()),
            Packet::Status(status) => Err(SftpError::Status(status).into()),
            _ => Err(SftpError::UnexpectedPacket.into()),
        }
    }

    async fn remove(&mut self, name: &str) -> Outcome {
        Ok(self.sftp.remove(self.path(name)).await.map(drop)?)
    }

    async fn has_file(&mut self, name: &str) -> bool {
        self.sftp.stat(self.path(name)).await.is_ok_and(|found| !found.attrs.is_dir())
    }

    async fn close(self) {
        let _ = self.ssh.disconnect(russh::Disconnect::ByApplication, "", "").await;
        let _ = self.ssh.await;
    }
}
