//! `lenswork run`.

use std::{
    io::{IsTerminal, stderr, stdin, stdout},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow, bail, ensure};
use arrow::datatypes::SchemaRef;
use clap::Args;
use lenswork_api as api;
use lenswork_engine::{Host, InputKind, Level, Options, OutputError, OutputInfo, Plan, Progress, StepReport};
use lenswork_tables::{
    read::Content,
    write::{Encoder, Writer},
};
use parking_lot::Mutex;

use crate::{
    arguments::{JobArguments, open_input},
    connection::{self, Link},
    destination::{Destination, OutputArguments},
    job::{results, start},
    local::{self, Input, LocalRunner, lacks_rows},
    progress::{self, ProgressLine},
};

/// How long a cancelled run may take to stop its statements. One that waits for its input never stops by itself.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Run {
    /// The DSA's file
    #[arg(value_name = "DSA_FILE")]
    dsa: PathBuf,
    #[command(flatten)]
    job: JobArguments,
    #[command(flatten)]
    output: OutputArguments,
    /// Print the job's log to standard error
    #[arg(long)]
    log: bool,
    /// The data folder [default: the project's; for a DSA that stores nothing, the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

/// Each written output's step, and where it goes.
struct Files {
    destinations: Mutex<Vec<(usize, Destination)>>,
    steps: Vec<StepReport>,
    shows_log: bool,
}

fn print_log(is_warning: bool, shows_log: bool, step: &str, message: &str) {
    let step = if step.is_empty() { String::new() } else { format!("step `{step}`: ") };
    let message = step + &message.replace(|c: char| c.is_control() && c != '\n', " ");
    if is_warning {
        eprintln!("warning: {message}");
    } else if shows_log {
        eprintln!("log: {message}");
    }
}

impl Host for Files {
    fn log(&self, step: usize, level: Level, message: String) {
        print_log(level != Level::Info, self.shows_log, &self.steps[step].name, &message);
    }

    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        self.destinations
            .lock()
            .iter()
            .find(|(written, _)| *written == step)
            .map(|(_, destination)| destination.open(schema))
            .transpose()
    }
}

impl Run {
    pub fn execute(self) -> anyhow::Result<()> {
        let plan = local::load(&self.dsa)?;
        let is_piped = matches!(plan.input, InputKind::Rows { .. }) && !stdin().is_terminal();
        let input = self.job.input.as_deref().or(is_piped.then_some(Path::new("-"))).map(open_input).transpose()?;
        if plan.needs_store() {
            return self.with_store(&plan, input);
        }
        let input = input.map(|content| Input::File(content, self.job.file.options()));
        to_files(plan, self.job.options(), input, &self.output, self.data.as_deref(), self.log)
    }

    /// As a job like any other, in the data folder.
    fn with_store(&self, plan: &Plan, input: Option<Content>) -> anyhow::Result<()> {
        plan.arguments(&self.job.options()).map_err(|message| anyhow!(message))?;
        ensure!(input.is_some() || !matches!(plan.input, InputKind::Rows { .. }), lacks_rows(plan));
        let destinations =
            outputs(plan, &self.output)?.into_iter().map(|it| Ok((&it.name, self.output.destination(&it.name)?)));
        let destinations = destinations.collect::<anyhow::Result<Vec<_>>>()?;
        let options =
            api::JobOptions { dsa: std::path::absolute(&self.dsa)?.display().to_string(), ..Default::default() };
        let data = self.data.clone().unwrap_or_else(|| plan.environment.data_folder());
        connection::with_link(Link::to_folder(&plan.environment.root, &data), async |link| {
            let client = &mut link.jobs();
            let job_id = start::submit(client, options, &self.job, input).await?;
            let outcome = tokio::select! {
                outcome = start::follow(link, job_id) => outcome,
                () = crate::stop_signal()? => {
                    link.jobs().cancel_job(api::CancelJobRequest { job_id }).await?;
                    bail!("the job was interrupted");
                }
            };
            for entry in client.get_job_log(api::GetJobLogRequest { job_id }).await?.into_inner().entries {
                // Rows that went to a `rejected` port are no news to whoever reads that.
                let is_warning = entry.level() == api::LogLevel::Warning && !entry.message.starts_with("completed");
                print_log(is_warning, self.log, &entry.step, &entry.message);
            }
            ensure!(
                outcome?.state() == api::JobState::Completed,
                "job {job_id} waits for review; `lenswork review` decides, and `lenswork job results {job_id}` then has its rows"
            );
            for (step, destination) in destinations {
                let request =
                    api::GetResultStepDataRequest { job_id, step: step.clone(), again: true, ..Default::default() };
                results::download(client, request, destination).await?;
            }
            Ok(())
        })
    }
}

/// Runs `plan` until it ends or is interrupted. `scratch` is where rows wait that do not fit in memory.
pub fn to_files(
    plan: Plan,
    options: Options,
    input: Option<Input>,
    output: &OutputArguments,
    scratch: Option<&Path>,
    shows_log: bool,
) -> anyhow::Result<()> {
    let destinations = outputs(&plan, output)?.into_iter().map(|step| Ok((step.step, output.destination(&step.name)?)));
    let files = Arc::new(Files {
        destinations: Mutex::new(destinations.collect::<anyhow::Result<_>>()?),
        steps: plan.pending_reports(),
        shows_log,
    });

    let runtime = crate::runtime()?;
    let mut runner = LocalRunner::new(runtime.handle());
    if let Some(data) = scratch {
        std::fs::create_dir_all(data).with_context(|| format!("cannot make {}", data.display()))?;
        runner.scratch = data.to_owned();
    }
    let (progress, cancel, began) =
        (Arc::new(Progress::new(plan.pending_reports())), runner.cancel.clone(), Instant::now());
    let (running_files, running_progress) = (files.clone(), progress.clone());
    let mut job =
        runtime.spawn_blocking(move || runner.run(&plan, &options, input, &running_progress, &*running_files));

    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = &mut job => outcome?,
            () = show(&progress, output) => unreachable!("progress is shown until the job ends"),
            () = crate::stop_signal()? => {
                cancel.cancel();
                let _ = tokio::time::timeout(PATIENCE, job).await;
                Err(anyhow!("the job was interrupted"))
            }
        }
    });
    runtime.shutdown_background();
    let destinations = std::mem::take(&mut *files.destinations.lock());
    outcome?;
    destinations.into_iter().try_for_each(|(_, destination)| destination.publish())?;
    if stderr().is_terminal() {
        eprintln!("done in {:.2} s: {}", began.elapsed().as_secs_f64(), counts(&progress));
    }
    Ok(())
}

fn outputs<'a>(plan: &'a Plan, output: &OutputArguments) -> anyhow::Result<Vec<&'a OutputInfo>> {
    if output.wants_every_output() || plan.outputs.is_empty() && output.step.is_none() {
        return Ok(plan.outputs.iter().collect());
    }
    match plan.output(output.step.as_deref()) {
        Err(OutputError::Several(message)) => {
            bail!("{message} (use --step NAME, or write them all with -o '{{step}}.csv')")
        }
        output => Ok(vec![output?]),
    }
}

async fn show(progress: &Progress, output: &OutputArguments) {
    // Rows that scroll past on the same terminal are progress enough, and would tear the line.
    if !stderr().is_terminal() || output.prints() && stdout().is_terminal() {
        return std::future::pending().await;
    }
    let line = ProgressLine::new();
    loop {
        tokio::time::sleep(ProgressLine::INTERVAL).await;
        line.show(counts(progress));
    }
}

fn counts(progress: &Progress) -> String {
    progress::counts(progress.reports().iter().map(|step| (step.name.as_str(), step.kind.as_str(), step.rows[0])))
}
