//! `lenswork cluster`.

use std::{
    net::{IpAddr, Ipv4Addr},
    path::PathBuf,
};

use anyhow::{Context, anyhow};
use clap::{Args, Subcommand};
use lenswork_engine::{
    cluster,
    project::{Environment, SCHEDULER_ADDRESS},
};
use tokio::net::TcpListener;

use crate::{check, serve::Log};

#[derive(Args)]
pub struct ClusterCommand {
    #[command(subcommand)]
    role: Role,
    #[command(flatten)]
    log: Log,
}

#[derive(Subcommand)]
enum Role {
    /// Run the scheduler, which deals out tasks
    Scheduler {
        /// The address. Whoever can reach it can run tasks. Port 0 takes a free one
        #[arg(long, value_name = "ADDR", default_value = SCHEDULER_ADDRESS)]
        listen: String,
        /// The name under which executors reach it [default: the address of --listen]
        #[arg(long)]
        host: Option<String>,
    },
    /// Run an executor, which does tasks
    Executor(Executor),
}

#[derive(Args)]
struct Executor {
    /// The scheduler's address [default: as lenswork.yaml here says, or 127.0.0.1:50050]
    #[arg(long, value_name = "ADDR")]
    scheduler: Option<String>,
    /// The shared folder as this machine has it, or s3://BUCKET/PATH [default: as lenswork.yaml here says]
    #[arg(long)]
    storage: Option<String>,
    /// The IP address to listen on. Whoever can reach it can run tasks and read rows
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    /// The name under which the scheduler and other executors reach it [default: the address of --listen]
    #[arg(long)]
    host: Option<String>,
    /// Its port for tasks [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Its port for other executors [default: a free one]
    #[arg(long, value_name = "PORT")]
    shuffle_port: Option<u16>,
    /// How many tasks it does at once [default: one for each core]
    #[arg(long)]
    cores: Option<usize>,
    /// A folder for temporary files [default: the system's]
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
}

impl ClusterCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let _log = self.log.start();
        let runtime = crate::runtime()?;
        let outcome = runtime.block_on(async {
            match self.role {
                Role::Scheduler { listen, host } => schedule(&listen, host).await,
                Role::Executor(executor) => executor.serve().await,
            }
        });
        runtime.shutdown_background();
        outcome
    }
}

async fn schedule(listen: &str, host: Option<String>) -> anyhow::Result<()> {
    let listener = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
    let (address, stop) = (listener.local_addr()?, crate::stop_signal()?);
    let host = host_of(address.ip(), host)?;
    tracing::info!("the scheduler listens on {address}");
    tokio::select! {
        served = cluster::scheduler(listener, host) => served.map_err(anyhow::Error::from_boxed),
        () = stop => Ok(()),
    }
}

impl Executor {
    async fn serve(self) -> anyhow::Result<()> {
        let root = check::root_above(".".as_ref()).ok().filter(|_| self.storage.is_none()).unwrap_or_default();
        let (environment, _) = Environment::load(&root);
        let settings = environment.settings.cluster.as_ref();
        let storage = self.storage.as_ref().or(settings.map(|it| &it.storage));
        let storage = storage.context("give --storage, or start it in a project whose lenswork.yaml has `cluster`")?;
        let scheduler = self.scheduler.as_ref().or(settings.map(|it| &it.scheduler)).map_or(SCHEDULER_ADDRESS, |it| it);
        let parts = scheduler.rsplit_once(':').and_then(|(host, port)| Some((host.to_owned(), port.parse().ok()?)));
        // Ballista takes numbers and no listeners, so these only find ports that are free.
        let bind = |port: Option<u16>| {
            let address = (self.listen, port.unwrap_or(0));
            std::net::TcpListener::bind(address)
                .with_context(|| format!("cannot listen on {}:{}", address.0, address.1))
        };
        let (address, shuffle) = {
            let listeners = (bind(self.port)?, bind(self.shuffle_port)?);
            (listeners.0.local_addr()?, listeners.1.local_addr()?)
        };
        let scratch = tempfile::Builder::new()
            .prefix("lenswork-executor")
            .tempdir_in(self.scratch.unwrap_or_else(std::env::temp_dir))?;
        let executor = cluster::Executor {
            scheduler: parts.ok_or_else(|| anyhow!("`{scheduler}` is not an address such as {SCHEDULER_ADDRESS}"))?,
            storage: (storage, &root),
            address,
            shuffle_port: shuffle.port(),
            host: host_of(self.listen, self.host)?,
            cores: self.cores.unwrap_or(0),
            scratch: scratch.path(),
        };
        tracing::info!("the executor listens on {address}, and works for the scheduler at {scheduler}");
        executor.serve().await.map_err(anyhow::Error::from_boxed)
    }
}

fn host_of(address: IpAddr, given: Option<String>) -> anyhow::Result<String> {
    let own = match address {
        _ if address.is_unspecified() => None,
        IpAddr::V4(address) => Some(address.to_string()),
        IpAddr::V6(address) => Some(format!("[{address}]")),
    };
    given.or(own).with_context(|| format!("others cannot reach it under {address}; give its name as --host"))
}
