//! Runs a plan in this process, for `run`, `test` and `lens`. It opens no store.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use chrono::Utc;
use lenswork_engine::{Host, Job, Options, Plan, Progress};
use lenswork_tables::read::{self, Content, FileOptions, Table};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

pub enum Input {
    File(Content, FileOptions),
    Open(Table),
}

pub struct LocalRunner {
    pub runtime: Handle,
    pub cancel: CancellationToken,
    pub scratch: PathBuf,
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
            (Some(_), None) => bail!("the DSA `{}` takes rows; give it an input file", plan.name()),
            (None, Some(_)) => bail!(plan.refuse_rows()),
            (None, None) => None,
        };
        let Self { runtime, cancel, scratch } = self;
        let threads = lenswork_engine::bulk_threads();
        Ok(plan.run(
            Job { arguments: &arguments, input, start_time: Utc::now(), progress, cancel, runtime, scratch, threads },
            host,
        )?)
    }
}
