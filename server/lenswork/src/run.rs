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
use lenswork_engine::{Host, InputKind, OutputError, OutputInfo, Plan, Progress, Project};
use lenswork_tables::write::{Encoder, Writer};
use parking_lot::Mutex;

use crate::{
    arguments::{JobArguments, open_input},
    check,
    destination::{Destination, OutputArguments},
    local::LocalRunner,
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
        let destinations =
            self.outputs(&plan)?.into_iter().map(|output| Ok((output.step, self.output.destination(&output.name)?)));
        let files = Arc::new(Files(Mutex::new(destinations.collect::<anyhow::Result<_>>()?)));

        let runtime = crate::runtime()?;
        let mut runner = LocalRunner::new(runtime.handle());
        if let Some(data) = &self.data {
            std::fs::create_dir_all(data).with_context(|| format!("cannot make {}", data.display()))?;
            runner.scratch = data.clone();
        }
        let (progress, cancel, began) =
            (Arc::new(Progress::new(plan.pending_reports())), runner.cancel.clone(), Instant::now());
        let (options, input) = (self.job.options(), input.map(|content| (content, self.job.file_options())));
        let (running_files, running_progress) = (files.clone(), progress.clone());
        let mut job =
            runtime.spawn_blocking(move || runner.run(&plan, &options, input, &running_progress, &*running_files));

        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = &mut job => outcome?,
                () = self.show(&progress) => unreachable!("progress is shown until the job ends"),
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

    fn outputs<'a>(&self, plan: &'a Plan) -> anyhow::Result<Vec<&'a OutputInfo>> {
        if self.output.wants_every_output() || plan.outputs.is_empty() && self.output.step.is_none() {
            return Ok(plan.outputs.iter().collect());
        }
        match plan.output(self.output.step.as_deref()) {
            Err(OutputError::Several(message)) => {
                bail!("{message} (use --step NAME, or write them all with -o '{{step}}.csv')")
            }
            output => Ok(vec![output?]),
        }
    }

    async fn show(&self, progress: &Progress) {
        // Rows that scroll past on the same terminal are progress enough, and would tear the line.
        if !stderr().is_terminal() || self.output.prints() && stdout().is_terminal() {
            return std::future::pending().await;
        }
        let line = ProgressLine::new();
        loop {
            tokio::time::sleep(ProgressLine::INTERVAL).await;
            line.show(counts(progress));
        }
    }
}

fn counts(progress: &Progress) -> String {
    progress::counts(progress.reports().iter().map(|step| (step.name.as_str(), step.kind.as_str(), step.rows[0])))
}
