//! The server's certificate, which is renewed by replacing its files.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use lenswork_engine::project::{Environment, Tls, TlsFiles};
use lenswork_jobs::Jobs;
use parking_lot::Mutex;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::Error;

const INTERVAL: Duration = Duration::from_secs(1);

/// The paths and the content of the certificate's file and the key's.
type Files = [(PathBuf, Vec<u8>); 2];

pub struct Certificate(Mutex<(Files, TlsAcceptor)>);

impl Certificate {
    pub fn load(root: &Path, named: &TlsFiles) -> Result<Arc<Self>, Error> {
        let files = read(root, named)?;
        acceptor(&files).map(|acceptor| Arc::new(Self(Mutex::new((files, acceptor)))))
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.0.lock().1.clone()
    }

    /// While the two files are unusable, or only one of them is new, the old certificate stays.
    pub async fn renew_continually(this: Weak<Self>, jobs: Arc<Jobs>) {
        let mut reported = None;
        loop {
            tokio::time::sleep(INTERVAL).await;
            let (Some(this), environment) = (this.upgrade(), jobs.catalog.project().environment.clone()) else {
                return;
            };
            let renewed = tokio::task::spawn_blocking(move || this.renew(&environment)).await;
            let failure = renewed.ok().and_then(Result::err).map(|error| error.to_string());
            if let Some(error) = failure.as_ref().filter(|_| failure != reported) {
                tracing::error!(error, "the certificate cannot be renewed, and the old one stays");
            }
            reported = failure;
        }
    }

    fn renew(&self, environment: &Environment) -> Result<(), Error> {
        let Some(Tls::Here(named)) = &environment.settings.tls else { return Ok(()) };
        let files = read(&environment.root, named)?;
        if self.0.lock().0 != files {
            let acceptor = acceptor(&files)?;
            *self.0.lock() = (files, acceptor);
            tracing::info!("the certificate is renewed");
        }
        Ok(())
    }
}

fn read(root: &Path, named: &TlsFiles) -> Result<Files, Error> {
    let [chain, key] =
        [&named.certificate, &named.key].map(|name| root.join(name)).map(|path| match std::fs::read(&path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(error) => Err(Error::Tls(path, error.to_string())),
        });
    Ok([chain?, key?])
}

fn acceptor([(chain_path, chain), (key_path, key)]: &Files) -> Result<TlsAcceptor, Error> {
    let unusable = |path: &Path, cause: String| Error::Tls(path.to_owned(), cause);
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| unusable(chain_path, "it holds no PEM certificate".to_owned()))?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| unusable(key_path, "it holds no PEM private key without a passphrase".to_owned()))?;
    let builder = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable(chain_path, error.to_string()))?;
    let mut config = builder.with_no_client_auth().with_single_cert(chain, key).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => unusable(key_path, "it is not the certificate's key".to_owned()),
        other => unusable(chain_path, other.to_string()),
    })?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
