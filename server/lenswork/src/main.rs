//! The `lenswork` command.

mod arguments;
mod audit;
mod backup;
mod check;
#[cfg(feature = "ballista")]
mod cluster;
mod connection;
mod destination;
mod init;
mod job;
mod lens;
mod local;
mod matching;
mod preview;
mod progress;
mod review;
mod run;
mod schedule;
mod schema;
mod serve;
mod template;
mod test;
mod token;
mod variable;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, Parser};
use lenswork_engine::STACK_BYTES;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A data-job server: named pipelines that take rows and give back clean, classified records.
#[derive(Parser)]
#[command(name = "lenswork", version)]
enum Command {
    /// Make a starter project that runs
    Init(init::Init),
    /// Run a DSA without a server
    Run(Box<run::Run>),
    /// Serve a project over gRPC and HTTP
    Serve(serve::Serve),
    /// Report every mistake in a project's files
    Check(check::Check),
    /// Run a project's tests
    Test(test::Test),
    /// Print a text with every substitution made
    Eval(preview::Eval),
    /// Print the statements that a DSA would send, without sending them
    Render(preview::Render),
    /// Start, follow, retry and delete jobs
    Job(job::JobCommand),
    /// Approve, edit and reject the rows that jobs hold for review
    Review(review::ReviewCommand),
    /// Show and set the variables that last between jobs
    Variable(variable::VariableCommand),
    /// Show, pause and backfill schedules, and publish events
    Schedule(schedule::ScheduleCommand),
    /// Apply, explain and score a lens, and find what it lacks
    #[command(subcommand)]
    Lens(Box<lens::LensCommand>),
    /// Find duplicates within a table or links between two, and learn to from labelled pairs
    #[command(subcommand)]
    Match(Box<matching::MatchCommand>),
    /// List and print the code templates that loads use
    #[command(subcommand)]
    Template(template::TemplateCommand),
    /// Make, list and revoke the tokens that callers need
    Token(token::TokenCommand),
    /// Print who has done what
    Audit(audit::AuditCommand),
    /// Write the data folder to one file, whether or not a server is running
    Backup(backup::Backup),
    /// Make a data folder from a backup
    Restore(backup::Restore),
    /// Run the scheduler or an executor of a cluster
    #[cfg(feature = "ballista")]
    Cluster(Box<cluster::ClusterCommand>),
    /// Print the JSON Schema of a kind of project file, for an editor
    Schema(schema::Schema),
    /// Print a script with which a shell completes these commands
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Init(command) => command.execute(),
            Self::Run(command) => command.execute(),
            Self::Serve(command) => command.execute(),
            Self::Check(command) => command.execute(),
            Self::Test(command) => command.execute(),
            Self::Eval(command) => command.execute(),
            Self::Render(command) => command.execute(),
            Self::Variable(command) => command.execute(),
            Self::Schedule(command) => command.execute(),
            Self::Job(command) => command.execute(),
            Self::Review(command) => command.execute(),
            Self::Lens(command) => command.execute(),
            Self::Match(command) => command.execute(),
            Self::Template(command) => command.execute(),
            Self::Token(command) => command.execute(),
            Self::Audit(command) => command.execute(),
            Self::Backup(command) => command.execute(),
            Self::Restore(command) => command.execute(),
            #[cfg(feature = "ballista")]
            Self::Cluster(command) => command.execute(),
            Self::Schema(command) => command.execute(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "lenswork", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

/// Statements reach ODBC drivers as UTF-8, but those take the encoding from the environment, where a service has none.
#[cfg(feature = "odbc")]
fn declare_utf8_to_odbc_drivers() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let locale = if variable("LC_ALL").is_empty() { "LC_CTYPE" } else { "LC_ALL" };
    let oracle = format!("{}.AL32UTF8", variable("NLS_LANG").split('.').next().unwrap_or_default());
    // SAFETY: there is no other thread yet.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var(locale, "C.UTF-8");
        std::env::set_var("NLS_LANG", oracle);
    }
}

fn main() -> ExitCode {
    #[cfg(feature = "odbc")]
    declare_utf8_to_odbc_drivers();
    let command = Command::parse();
    // The main thread's own stack is too small for the deepest expression that a DSA may have.
    let outcome =
        std::thread::Builder::new().name("command".to_owned()).stack_size(STACK_BYTES).spawn(|| command.execute());
    match outcome.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) if destination::is_closed_pipe(&error) => return ExitCode::from(141),
        Ok(Ok(Err(error))) => eprintln!("error: {error:#}"),
        Err(error) => eprintln!("error: {error}"),
        // The panic has printed its message.
        Ok(Err(_)) => {}
    }
    ExitCode::FAILURE
}

/// Ends when the user or the system asks the process to stop.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("io").thread_stack_size(STACK_BYTES).build()
}
