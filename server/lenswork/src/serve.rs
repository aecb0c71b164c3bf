//! `lenswork serve`.

use std::{
    io::{IsTerminal, stderr},
    path::PathBuf,
    time::Duration,
};

use clap::{Args, ValueEnum};
use lenswork_engine::project::Environment;
use lenswork_jobs::{Catalog, Jobs};
use lenswork_service::{Endpoint, Pages};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::EnvFilter;

use crate::check::{self, ProjectArgument};

/// How long calls, and then jobs, get to end when the server stops. What is cut off resumes.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    project: ProjectArgument,
    /// The address; any but loopback needs tokens and TLS. Port 0 takes a free one [default: as lenswork.yaml says, or 127.0.0.1:2229]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The data folder [default: as lenswork.yaml says, or .lenswork in the project]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    log: Log,
}

#[derive(Args)]
pub struct Log {
    /// The form of the log on standard error. LENSWORK_LOG sets its level
    #[arg(long, global = true, value_enum, default_value = "text", env = "LENSWORK_LOG_FORMAT")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = self.project.root()?;
        // A broken DSA leaves the others to serve, but broken settings could put the data in the wrong place.
        let (environment, problems) = Environment::load(&root);
        if !problems.is_empty() {
            return Err(check::report(&problems));
        }
        let address = self.listen.as_ref().unwrap_or(&environment.settings.listen);
        let data = self.data.clone().unwrap_or_else(|| environment.data_folder());
        // Each connection, payload and spool takes a file, and the usual soft limit is 1,024.
        let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
        let _ = rustix::process::setrlimit(
            rustix::process::Resource::Nofile,
            rustix::process::Rlimit { current: files.maximum, ..files },
        );

        let _log = self.log.start();
        let runtime = crate::runtime()?;
        let outcome = runtime.block_on(async {
            let stop = crate::stop_signal()?;
            let endpoint = Endpoint::new(address, &environment).await?;
            let jobs = Jobs::open(Catalog::load(root), &data, std::sync::Arc::new(chrono::Utc::now)).await?;
            let served = serve(&jobs, endpoint, data, stop).await;
            jobs.stop();
            jobs.close(PATIENCE).await;
            served.inspect(|()| tracing::info!("stopped"))
        });
        runtime.shutdown_background();
        outcome
    }
}

impl Log {
    /// A reader of the log that has stalled costs lines, and never holds up a job.
    pub fn start(&self) -> WorkerGuard {
        let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(16_384).finish(stderr());
        let filter = EnvFilter::try_from_env("LENSWORK_LOG").unwrap_or_else(|_| EnvFilter::new("warn,lenswork=info"));
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(writer).with_target(false);
        match self.log_format {
            LogFormat::Text => log.with_ansi(stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).init(),
        }
        guard
    }
}

async fn serve(
    jobs: &std::sync::Arc<Jobs>,
    endpoint: Endpoint,
    data: PathBuf,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let pages = Pages { router: lenswork_console::router(jobs.clone()), refusal: lenswork_console::refusal };
    let mut serving = tokio::spawn(endpoint.serve(jobs.clone(), data, pages));
    tokio::select! {
        served = &mut serving => return Ok(served??),
        () = stop => tracing::info!("stopping"),
    }
    jobs.stop();
    if tokio::time::timeout(PATIENCE, serving).await.is_err() {
        tracing::warn!("some calls were cut off");
    }
    Ok(())
}
