//! `lenswork run`.

use std::{
    io::{IsTerminal, stderr, stdin, stdout},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow, bail};
use arrow::datatypes::SchemaRef;
use clap::Args;
use lenswork_engine::{Host, InputKind, Options, OutputError, OutputInfo, Plan, Progress, Project};
use lenswork_tables::write::{Encoder, Writer};
use parking_lot::Mutex;

use crate::{
    arguments::{JobArguments, open_input},
    check,
    destination::{Destination, OutputArguments},
    local::{Input, LocalRunner},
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
    /// Where rows that do not fit in memory wait [default: the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

/// Each written output's step, and where it goes.
struct Files(Mutex<Vec<(usize, Destination)>>);

impl Host for Files {
    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        self.0
            .lock()
            .iter()
            .find(|(written, _)| *written == step)
            .map(|(_, destination)| destination.open(schema))
            .transpose()
    }
}

impl Run {
    pub fn execute(self) -> anyhow::Result<()> {
        let plan = Project::load_dsa(&self.dsa).with_context(|| format!("cannot read {}", self.dsa.display()))?;
        let plan = plan.map_err(|problems| check::report(&problems))?;
        let is_piped = matches!(plan.input, InputKind::Rows { .. }) && !stdin().is_terminal();
        let input = self.job.input.as_deref().or(is_piped.then_some(Path::new("-"))).map(open_input).transpose()?;
        let input = input.map(|content| Input::File(content, self.job.file.options()));
        to_files(plan, self.job.options(), input, &self.output, self.data.as_deref())
    }
}

/// Runs `plan` until it ends or is interrupted. `scratch` is where rows wait that do not fit in memory.
pub fn to_files(
    plan: Plan,
    options: Options,
    input: Option<Input>,
    output: &OutputArguments,
    scratch: Option<&Path>,
) -> anyhow::Result<()> {
    let destinations = outputs(&plan, output)?.into_iter().map(|step| Ok((step.step, output.destination(&step.name)?)));
    let files = Arc::new(Files(Mutex::new(destinations.collect::<anyhow::Result<_>>()?)));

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
    let destinations = std::mem::take(&mut *files.0.lock());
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
