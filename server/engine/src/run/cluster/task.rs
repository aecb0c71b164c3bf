//! One task on an executor.

use std::{path::PathBuf, sync::Arc};

use arrow::datatypes::SchemaRef;
use datafusion::{common::DataFusionError, execution::SendableRecordBatchStream};
use futures::StreamExt;
use lenswork_tables::{
    read::{Unit, parquet},
    write::{Encoder, Writer},
};
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::sync::CancellationToken;

use super::{
    FileWriter, Storage,
    recipe::{Batch, Input, Piece, Recipe, Report, Steps},
};
use crate::{
    Options, Plan, STACK_BYTES,
    run::{Budget, Error, Host, Job, Progress, Result, Run, Scope, StepContext, context::Waiter, stage},
    steps::files::read::Read,
};

pub struct Worker {
    pub storage: Storage,
    pub scratch: PathBuf,
    /// The latest, by their folders, since a lens may take seconds to compile.
    pub prepared: Mutex<Vec<(String, Arc<Prepared>)>>,
}

pub enum Prepared {
    Keep(SchemaRef),
    Steps(Box<(Steps, Plan)>),
}

impl Worker {
    /// Works on a thread of its own, since steps block. That stops if the result is dropped.
    pub async fn perform(
        self: Arc<Self>,
        folder: String,
        task: usize,
        input: SendableRecordBatchStream,
    ) -> Result<(), DataFusionError> {
        let (waiter, (answer, answered)) =
            (Waiter { runtime: Handle::current(), stop: CancellationToken::new() }, oneshot::channel());
        let _stop = waiter.stop.clone().drop_guard();
        let work = move || {
            let outcome = self.work(&folder, task, input, &waiter);
            // The server has ended the job and cleaned up, while this task still wrote.
            if self.storage.lacks(&Recipe::path(&folder)) && self.prepared.lock().iter().any(|(it, _)| *it == folder) {
                let _ = self.storage.delete_folder(&folder);
            }
            answer.send(outcome)
        };
        std::thread::Builder::new().name("task".to_owned()).stack_size(STACK_BYTES).spawn(work)?;
        answered.await.map_err(|_| DataFusionError::Internal("a task has panicked".to_owned()))?
    }

    fn work(
        &self,
        folder: &str,
        task: usize,
        mut input: SendableRecordBatchStream,
        waiter: &Waiter,
    ) -> Result<(), DataFusionError> {
        let (storage, ours) =
            (self.storage.with_waiter(waiter.clone()), |it: Error| DataFusionError::Execution(format!("{it}")));
        let report = match &*self.prepare(&storage, folder).map_err(ours)? {
            Prepared::Keep(schema) => {
                let mut writer = FileWriter::new(&storage, folder, schema);
                // Ballista must see its own errors unchanged, to make again what a lost executor had.
                while let Some(batch) = waiter.wait(input.next()).map_err(ours)?.transpose()? {
                    writer.push(batch.columns(), batch.num_rows()).map_err(ours)?;
                }
                let rows = Input { schema: Batch::of_schema(schema), files: writer.finish().map_err(ours)? };
                Report { ports: vec![(Input::port(0), rows)], ..Report::default() }
            }
            Prepared::Steps(steps) => self.run_steps(steps, task, (&storage, folder), waiter).map_err(ours)?,
        };
        report.store(&storage, folder, task).map_err(ours)?;
        report.failure.map_or(Ok(()), |failure| Err(DataFusionError::Execution(failure.message)))
    }

    fn prepare(&self, storage: &Storage, folder: &str) -> Result<Arc<Prepared>> {
        const MOST_KEPT: usize = 4;
        let mut kept = self.prepared.lock();
        if let Some((_, prepared)) = kept.iter().find(|(known, _)| known == folder) {
            return Ok(prepared.clone());
        }
        let prepared = Arc::new(match Recipe::load(storage, folder)? {
            Recipe::Keep(batch) => Prepared::Keep(batch.0.schema()),
            Recipe::Steps(steps) => {
                let plan = Plan::of_members(&steps.sources, &steps.members, steps.step_memory_mb)?;
                Prepared::Steps(Box::new((*steps, plan)))
            }
        });
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, (folder.to_owned(), prepared.clone()));
        Ok(prepared)
    }

    fn run_steps(
        &self,
        (steps, plan): &(Steps, Plan),
        task: usize,
        (storage, folder): (&Storage, &str),
        waiter: &Waiter,
    ) -> Result<Report> {
        let [locale, input_locale] = steps.locales.clone();
        let arguments = plan.arguments(&Options { locale, input_locale, ..Options::default() })?;
        let (progress, host) = (Progress::new(plan.pending_reports()), Remote { shows_readings: steps.shows_readings });
        let job = Job {
            identity: Default::default(),
            arguments: &arguments,
            input: None,
            start_time: Default::default(),
            progress: &progress,
            memory: None,
            may_repeat: false,
            cancel: &waiter.stop,
            runtime: &waiter.runtime,
            scratch: &self.scratch,
            threads: 1,
        };
        let unit = steps.units.get(&0).copied().unwrap_or(Unit::Row);
        let mut run = Run {
            scalars: steps.scalars.scalars()?,
            unit,
            ..Run::new(plan, job, &host, Budget::new(steps.job_memory_bytes))
        };
        let (members, mut inputs): (Vec<usize>, _) =
            (steps.members.iter().map(|it| it.node).collect(), steps.inputs.clone());
        let feed = match steps.pieces.get(task).ok_or("the recipe has no such task")? {
            Piece::Files(files) => {
                files.iter().for_each(|(input, file)| inputs[*input].files.push(file.clone()));
                None
            }
            Piece::RowGroups { path, groups, bytes } => {
                let read = plan.nodes[members[0]].source::<Read>().ok_or("the step reads no file")?;
                let table =
                    parquet::open(storage.get_parts(path, bytes, &self.scratch)?, &read.layout, groups.clone())?;
                Some(read.feed(table, members[0])?)
            }
        };
        let board = run.board.get_mut();
        board.units = steps.units.clone();
        board.spools.extend(inputs.into_iter().enumerate().map(|(at, it)| (Input::port(at), it.into_spool(storage))));

        let scope = Scope::new(run.stop.clone());
        progress.start(&members);
        let ports = stage::run_from(&run, (&members, feed), &steps.spooled, &scope, None).and_then(|spools| {
            let ports = spools.into_iter().map(|(port, spool)| {
                let files =
                    FileWriter::write_all(storage, folder, spool.schema(), &spool.clone().parts().collect::<Vec<_>>());
                let files =
                    files.map_err(|error| StepContext { run: &run, scope: &scope, node: port.node }.failure(error))?;
                Ok((port, Input { schema: Batch::of_schema(spool.schema()), files }))
            });
            ports.collect()
        });
        let steps = members.iter().map(|&member| progress.report(member)).collect();
        Ok(match ports {
            Ok(ports) => Report { steps, ports, failure: None },
            Err(failure) => Report { failure: Some(failure), ..Report::default() },
        })
    }
}

struct Remote {
    shows_readings: bool,
}

impl Host for Remote {
    fn open_output(&self, _: usize, _: &SchemaRef) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        Ok(None)
    }

    fn shows_readings(&self) -> bool {
        self.shows_readings
    }
}
