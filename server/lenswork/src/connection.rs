//! How a command reaches jobs and variables: at a server, or in a project's data folder.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, anyhow};
use clap::Args;
use hyper_util::rt::TokioIo;
use lenswork_api::{
    admin_service_client::AdminServiceClient, job_service_client::JobServiceClient,
    review_service_client::ReviewServiceClient, schedule_service_client::ScheduleServiceClient,
    variable_service_client::VariableServiceClient,
};
use lenswork_engine::project::Environment;
use lenswork_jobs::{Catalog, Jobs};
use lenswork_service::Socket;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig},
};
use tonic_types::StatusExt;

const DEFAULT_SERVER: &str = "127.0.0.1:2229";

pub type Client = JobServiceClient<InterceptedService<Channel, Bearer>>;

#[derive(Args)]
pub struct Connection {
    /// The server's address, with https:// for TLS. LENSWORK_TOKEN holds the token, if it needs one
    #[arg(long, global = true, value_name = "ADDR", env = "LENSWORK_SERVER")]
    server: Option<String>,
    /// A PEM file with the certificate of a private authority to trust
    #[arg(long, global = true, value_name = "FILE", env = "LENSWORK_CA")]
    ca: Option<PathBuf>,
    /// The data folder to use if no server is named [default: the project's]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

/// For a command that needs no server.
#[derive(Args)]
pub struct ProjectConnection {
    #[command(flatten)]
    connection: Connection,
    /// The project's folder, or any path inside it. It counts unless a server is named
    #[arg(long, global = true, default_value = ".", value_name = "DIR")]
    pub project: PathBuf,
}

/// For a command that works on the data folder's own files.
#[derive(Args)]
pub struct DataFolder {
    /// The data folder [default: the project's]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The project's folder, or any path inside it
    #[arg(long, default_value = ".", value_name = "DIR")]
    project: PathBuf,
}

impl DataFolder {
    pub fn path(&self) -> anyhow::Result<PathBuf> {
        let of_project = || Ok(Environment::load(&crate::check::root_above(&self.project)?).0.data_folder());
        self.data.clone().map_or_else(of_project, Ok)
    }
}

pub struct Link {
    channel: Channel,
    bearer: Bearer,
    /// The jobs, if this command holds their folder itself.
    guest: Option<Arc<Jobs>>,
}

/// Does `work` over the link that `open` gives, unless the user interrupts it.
pub fn with_link<T>(
    open: impl Future<Output = anyhow::Result<Link>>,
    work: impl AsyncFnOnce(&Link) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    const PATIENCE: Duration = Duration::from_secs(3);
    let runtime = crate::runtime()?;
    let outcome = runtime.block_on(async {
        let link = open.await?;
        let outcome = work(&link).await;
        if let Some(jobs) = link.guest {
            jobs.stop();
            jobs.close(PATIENCE).await;
        }
        outcome
    });
    runtime.shutdown_background();
    outcome.map_err(|error| error.downcast_ref().map(explain).unwrap_or(error))
}

fn explain(status: &Status) -> anyhow::Error {
    match status.get_details_error_info() {
        Some(info) => anyhow!("{} ({})", status.message(), info.reason),
        None => anyhow!("the call failed: {}", status.message()),
    }
}

impl Link {
    /// Through the server that holds the folder, or else by holding it. It waits for another command that does.
    pub async fn to_folder(root: &Path, data: &Path) -> anyhow::Result<Self> {
        const INTERVAL: Duration = Duration::from_millis(50);
        for tries in 0_u64.. {
            if let Ok(link) = Self::through(Socket::Server, data).await {
                return Ok(link);
            } else if let Some(jobs) = Jobs::open_as_guest(Catalog::unread(root.to_owned()), data).await? {
                lenswork_service::serve_guest(jobs.clone(), data).await?;
                return Ok(Self { guest: Some(jobs), ..Self::through(Socket::Guest, data).await? });
            } else if tries == 40 {
                eprintln!("warning: waiting for another command that is using {}", data.display());
            }
            tokio::time::sleep(INTERVAL).await;
        }
        Err(anyhow!("the data folder stays in use"))
    }

    async fn through(socket: Socket, data: &Path) -> anyhow::Result<Self> {
        let data: Arc<Path> = data.into();
        let connect = tower::service_fn(move |_| {
            let data = data.clone();
            async move { socket.connect(&data).await.map(TokioIo::new) }
        });
        let channel =
            Channel::from_static("http://localhost").max_frame_size(1 << 20).connect_with_connector(connect).await?;
        Ok(Self { channel, bearer: Bearer(None), guest: None })
    }

    /// Whether its jobs end with this command.
    pub fn is_guest(&self) -> bool {
        self.guest.is_some()
    }

    pub fn is_delivering(&self) -> bool {
        self.guest.as_ref().is_some_and(|jobs| jobs.is_delivering())
    }

    pub fn jobs(&self) -> Client {
        // A chunk is larger than usual only if a single row is.
        JobServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(usize::MAX)
    }

    pub fn admin(&self) -> AdminServiceClient<InterceptedService<Channel, Bearer>> {
        AdminServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
    }

    pub fn reviews(&self) -> ReviewServiceClient<InterceptedService<Channel, Bearer>> {
        ReviewServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(usize::MAX)
    }

    pub fn schedules(&self) -> ScheduleServiceClient<InterceptedService<Channel, Bearer>> {
        ScheduleServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
    }

    pub fn variables(&self) -> VariableServiceClient<InterceptedService<Channel, Bearer>> {
        VariableServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(usize::MAX)
    }
}

impl Connection {
    pub fn names_server(&self) -> bool {
        self.server.is_some()
    }

    pub fn data_folder(&self, environment: &Environment) -> PathBuf {
        self.data.clone().unwrap_or_else(|| environment.data_folder())
    }

    /// The server that is named. Otherwise the one of the project that the current folder is in, the one at the
    /// default address or, if `may_hold`, that project's data folder itself.
    pub async fn open(&self, may_hold: bool) -> anyhow::Result<Link> {
        let root = crate::check::root_above(Path::new(".")).ok().filter(|_| !self.names_server());
        let folder =
            root.map(|root| (self.data_folder(&Environment::load(&root).0), root)).filter(|(data, _)| data.is_dir());
        let Some((data, root)) = folder else { return self.open_server().await };
        if let Ok(link) = Link::through(Socket::Server, &data).await {
            return Ok(link);
        }
        match self.open_server().await {
            _ if may_hold && self.data.is_some() => Link::to_folder(&root, &data).await,
            Err(_) if may_hold => Link::to_folder(&root, &data).await,
            link => link,
        }
    }

    pub async fn open_server(&self) -> anyhow::Result<Link> {
        let (server, ca) = (self.server.as_deref().unwrap_or(DEFAULT_SERVER), &self.ca);
        let url = if server.contains("://") { server.to_owned() } else { format!("http://{server}") };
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
                _ if error.root_cause().to_string().contains("CaUsedAsEndEntity") => {
                    let way_out = "make it with `-addext basicConstraints=CA:FALSE`";
                    anyhow!("the certificate of {server} is marked as an authority's; {way_out}")
                }
                _ => anyhow!("cannot connect to {server}: {}", error.root_cause()),
            }
        })?;
        // Not an option, since every user of the machine can see a command's arguments.
        let token = std::env::var("LENSWORK_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let header = token.map(|token| format!("Bearer {}", token.trim()).parse()).transpose();
        let bearer = Bearer(header.context("LENSWORK_TOKEN does not hold a token")?);
        Ok(Link { channel, bearer, guest: None })
    }
}

impl ProjectConnection {
    /// The server that is named, or else the project's data folder.
    pub async fn open(&self) -> anyhow::Result<Link> {
        match self.folder()? {
            Some((root, data)) => Link::to_folder(&root, &data).await,
            None => self.connection.open_server().await,
        }
    }

    /// The project's folder and its data folder, unless a server is named. A data folder can do without a project.
    pub fn folder(&self) -> anyhow::Result<Option<(PathBuf, PathBuf)>> {
        if self.connection.names_server() {
            return Ok(None);
        }
        let root =
            crate::check::root_above(&self.project).or_else(|error| self.connection.data.clone().ok_or(error))?;
        let (environment, _) = Environment::load(&root);
        Ok(Some((environment.root.clone(), self.connection.data_folder(&environment))))
    }
}

#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}
