//! Runs a plan in this process, for `run`, `test` and `lens`. It opens no store.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use chrono::Utc;
use lenswork_engine::{Arguments, Host, Job, Options, Plan, Progress, Project};
use lenswork_tables::read::{self, Content, FileOptions, Table};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::check;

pub enum Input {
    File(Content, FileOptions),
    Open(Table),
}

pub struct LocalRunner {
    pub runtime: Handle,
    pub cancel: CancellationToken,
    pub scratch: PathBuf,
}

pub fn load(dsa: &Path) -> anyhow::Result<Plan> {
    Project::load_dsa(dsa)
        .with_context(|| format!("cannot read {}", dsa.display()))?
        .map_err(|problems| check::report(&problems))
}

pub fn lacks_rows(plan: &Plan) -> String {
    format!("the DSA `{}` takes rows; give it an input file", plan.name())
}

impl LocalRunner {
    pub fn new(runtime: &Handle) -> Self {
        Self { runtime: runtime.clone(), cancel: CancellationToken::new(), scratch: std::env::temp_dir() }
    }

    pub fn run(
        &self,
        plan: &Plan,
        options: &Options,
        input: Option<Input>,
        progress: &Progress,
        host: &dyn Host,
    ) -> anyhow::Result<()> {
        let arguments = plan.arguments(options).map_err(|message| anyhow!(message))?;
        let input = match (plan.layout(&arguments), input) {
            (Some(_), Some(Input::Open(table))) => Some(table),
            (Some(layout), Some(Input::File(content, options))) => {
                Some(read::file(content, &layout, &options).context("input")?)
            }
            (Some(_), None) => bail!(lacks_rows(plan)),
            (None, Some(_)) => bail!(plan.refuse_rows()),
            (None, None) => None,
        };
        Ok(plan.run(self.job(&arguments, input, progress), host)?)
    }

    pub fn job<'a>(&'a self, arguments: &'a Arguments, input: Option<Table>, progress: &'a Progress) -> Job<'a> {
        let (Self { runtime, cancel, scratch }, threads) = (self, lenswork_engine::bulk_threads());
        let (identity, memory, may_repeat) = Default::default();
        Job {
            identity,
            arguments,
            input,
            start_time: Utc::now(),
            progress,
            memory,
            may_repeat,
            cancel,
            runtime,
            scratch,
            threads,
        }
    }
}
