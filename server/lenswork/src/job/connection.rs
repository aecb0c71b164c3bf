//! How `lenswork job` reaches a server.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::Args;
use lenswork_api::job_service_client::JobServiceClient;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig},
};

pub type Client = JobServiceClient<InterceptedService<Channel, Bearer>>;

#[derive(Args)]
pub struct Connection {
    /// The server's address, with https:// for TLS. LENSWORK_TOKEN holds the token, if it needs one
    #[arg(long, global = true, value_name = "ADDR", env = "LENSWORK_SERVER", default_value = "127.0.0.1:2229")]
    server: String,
    /// A PEM file with the certificate of a private authority to trust
    #[arg(long, global = true, value_name = "FILE", env = "LENSWORK_CA")]
    ca: Option<PathBuf>,
}

impl Connection {
    pub async fn open(&self) -> anyhow::Result<Client> {
        let Self { server, ca } = self;
        let url = if server.contains("://") { server.clone() } else { format!("http://{server}") };
        let mut endpoint = Channel::from_shared(url).with_context(|| format!("`{server}` is not an address"))?;
        if endpoint.uri().scheme_str() == Some("https") {
            endpoint = endpoint.tls_config(match ca {
                Some(file) => {
                    let pem = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem))
                }
                None => ClientTlsConfig::new().with_native_roots(),
            })?;
        }
        let channel = endpoint.max_frame_size(1 << 20).connect().await.map_err(|error| {
            let error = anyhow!(error);
            match error.root_cause().downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
                Some(std::io::ErrorKind::ConnectionRefused) => {
                    anyhow!("no server answers at {server}; start one with `lenswork serve`")
                }
_ if error.root_cause().to_string().contains("CaUsedAsEndEntity") => anyhow!(
"the certificate of {server} is marked as an authority's; make it with `-addext basicConstraints=CA:FALSE`"
),
                _ => anyhow!("cannot connect to {server}: {}", error.root_cause()),
            }
        })?;
        // Not an option, since every user of the machine can see a command's arguments.
        let token = std::env::var("LENSWORK_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let header = token.map(|token| format!("Bearer {}", token.trim()).parse()).transpose();
        let bearer = Bearer(header.context("LENSWORK_TOKEN does not hold a token")?);
        // A chunk is larger than usual only if a single row is.
        Ok(JobServiceClient::with_interceptor(channel, bearer).max_decoding_message_size(usize::MAX))
    }
}

pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}
