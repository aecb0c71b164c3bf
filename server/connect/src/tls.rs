//! TLS to a server, chosen by `sslmode` and `sslrootcert` in its URL as PostgreSQL's own tools do.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio_rustls::rustls::{
    self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Disable,
    Prefer,
    Require,
    Verify,
}

pub struct Tls {
    mode: Option<Mode>,
    pub authority: Option<PathBuf>,
}

impl Tls {
    /// Returns the URL without the options that this has taken.
    pub fn from_url(url: &str, project: &Path) -> Result<(Self, String), String> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut tls, mut others) = (Self { mode: None, authority: None }, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", "disable")) => tls.mode = Some(Mode::Disable),
                Some(("sslmode", "prefer")) => tls.mode = Some(Mode::Prefer),
                Some(("sslmode", "require")) => tls.mode = Some(Mode::Require),
                Some(("sslmode", "verify-full" | "verify-ca")) => tls.mode = Some(Mode::Verify),
                Some(("sslmode", _)) => return Err("`sslmode` is disable, prefer, require or verify-full".to_owned()),
                Some(("sslrootcert", file)) => tls.authority = Some(project.join(file)),
                _ => others.push(option),
            }
        }
        Ok((tls, if others.is_empty() { base.to_owned() } else { format!("{base}?{}", others.join("&")) }))
    }

    /// On one machine there is nothing to hide from.
    pub fn mode(&self, host: &str) -> Mode {
        self.mode_or(if is_local(host) { Mode::Disable } else { Mode::Prefer })
    }

    /// Whoever names an authority means it to be checked.
    pub fn mode_or(&self, default: Mode) -> Mode {
        match self.mode {
            Some(Mode::Disable) => Mode::Disable,
            _ if self.authority.is_some() => Mode::Verify,
            mode => mode.unwrap_or(default),
        }
    }

    /// The named authority's certificates, or else the system's.
    pub fn roots(&self) -> Result<Vec<CertificateDer<'static>>> {
        let Some(file) = &self.authority else { return Ok(rustls_native_certs::load_native_certs().certs) };
        let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
        read.map_err(|error| Error::Lost(format!("the file of `sslrootcert` cannot be read: {error}")))
    }

    pub fn client_config(&self, mode: Mode) -> Result<ClientConfig> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let unchecked = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| Error::Lost(error.to_string()))?;
        if mode != Mode::Verify {
            return Ok(builder.dangerous().with_custom_certificate_verifier(unchecked).with_no_client_auth());
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.roots()?);
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

pub fn is_local(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// For the modes that encrypt without asking who the server is.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
