//! Runs a stage on Apache DataFusion Ballista.
//!
//! The server leaves a [`Recipe`] in the storage, and sends the stage as one logical plan. Its root (`node.rs`) has a task
//! for each partition, which runs the stage's steps as a local job would and leaves its rows as Parquet. The server
//! then holds only the names of those files. A plan is a tree, so one for a whole DSA would run a step once for each
//! branch that reads it.

mod codec;
mod files;
mod node;
pub mod processes;
mod recipe;
mod scheduler;
mod storage;
mod tables;
mod task;

use std::{collections::BTreeMap, fs::File, ops::Range, sync::Arc};

use arrow::datatypes::SchemaRef;
use ballista_core::optimizer::with_ballista_optimizer_rules;
use datafusion::{logical_expr::LogicalPlan, prelude::SessionConfig};
use files::FileWriter;
pub use files::{RowFile, join_files};
use lenswork_tables::read::{Unit, parquet};
use recipe::{Batch, Input, Piece, Recipe, Report, Steps};
pub use storage::Storage;

use super::{Concatenation, Error, Failure, Result, Run, Scope, Spool, StepContext, ordered};
use crate::{
    expr::session,
    plan::{Member, Outlet, Port},
    problem::Mistakes,
    project::Cluster,
    rows::{Assignment, Origin},
    steps::{
        Body,
        files::read::Read,
        sql::{self, Sql},
    },
};

type Spools = Vec<(Port, Arc<Spool>)>;

/// One try of a stage.
struct Shipment<'a> {
    /// Of the stage's first step.
    context: StepContext<'a>,
    cluster: &'a Cluster,
    storage: Storage,
    /// No other try writes here, so a task that outlives its try does no harm.
    folder: String,
}

pub(super) fn run(context: StepContext<'_>, members: &[usize], spooled: &[Port]) -> Result<Spools, Failure> {
    let shipment = Shipment::new(context).map_err(|error| context.failure(error))?;
    match context.plan_node().source::<Sql>() {
        Some(sql) => shipment.select(sql),
        None => shipment.run_steps(members, spooled),
    }
}

/// Deletes what a run has left in the storage.
pub(super) fn clean_up(run: &Run<'_>) {
    if run.plan.uses_cluster() {
        let scope = Scope::new(Default::default());
        let context = StepContext { run, scope: &scope, node: 0 };
        if let Err(error) = Shipment::new(context).and_then(|it| it.storage.delete_folder(&job_folder(context))) {
            context.warn(format!("the job's files stay in the cluster's storage: {error}"));
        }
    }
}

fn job_folder(context: StepContext<'_>) -> String {
    format!("lenswork-jobs/{}", StepContext { node: 0, ..context }.unique_suffix())
}

impl<'a> Shipment<'a> {
    fn new(context: StepContext<'a>) -> Result<Self> {
        let environment = context.environment();
        let cluster = environment.settings.cluster.as_ref().ok_or("the settings have no `cluster`")?;
        let storage = Storage::open(&cluster.storage, &environment.root, context.waiter())?;
        Ok(Self { context, cluster, storage, folder: format!("{}/{}", job_folder(context), uuid::Uuid::new_v4()) })
    }

    fn select(&self, sql: &Sql) -> Result<Spools, Failure> {
        let (context, failure) = (self.context, |error| self.context.failure(error));
        let spools = context.run.spools(&context.plan_node().tables).map_err(failure)?;
        let spools: Vec<_> = spools.iter().map(|spool| self.export(spool)).collect::<Result<_, _>>()?;
        let config = scheduler::session_config(self.cluster.partitions.get().into(), sql::batch_rows(&spools));
        let prepare = || {
            let tables = spools.iter().map(|spool| tables::view(spool)).collect::<Result<_, _>>()?;
            let rules = with_ballista_optimizer_rules(session::shared().optimizers());
            sql.prepare((&spools, tables), &context, |it| it.with_config(config.clone()).with_optimizer_rules(rules))
        };
        let (_, plan, schema) = prepare().map_err(failure)?;
        let reports = self.submit(&Recipe::Keep(Batch::of_schema(&schema)), plan, 0, &config)?;

        let (mut files, mut rows): (Vec<RowFile>, _) = (Vec::new(), 0);
        for file in reports.into_iter().flat_map(|report| report.ports).flat_map(|(_, port)| port.files) {
            rows += files.push_mut(RowFile { first_origin: Some(Origin::new(context.node, rows + 1).0), ..file }).rows;
        }
        context.count([rows, rows, 0]);
        let port = Port { node: context.node, outlet: Outlet::Rows(0) };
        Ok(vec![(port, Arc::new(Spool::of_files(schema, &self.storage, files)))])
    }

    fn run_steps(&self, nodes: &[usize], spooled: &[Port]) -> Result<Spools, Failure> {
        let steps = self.describe(nodes, spooled)?;
        let tasks = steps.pieces.len();
        let nothing = datafusion::logical_expr::LogicalPlanBuilder::empty(false).build();
        let nothing = nothing.map_err(|error| self.context.failure(error.into()))?;
        let config = scheduler::session_config(tasks, 1);
        let reports = self.submit(&Recipe::Steps(steps.into()), nothing, tasks, &config)?;

        let mut ports: Vec<(Port, Input)> = Vec::new();
        for report in reports {
            for (&node, step) in nodes.iter().zip(report.steps) {
                let context = StepContext { node, ..self.context };
                context.count(step.rows);
                step.readings.into_iter().for_each(|readings| context.count_readings((*readings).into()));
            }
            for (port, more) in report.ports {
                match ports.iter_mut().find(|(known, _)| *known == port) {
                    Some((_, rows)) => rows.files.extend(more.files),
                    None => ports.push((port, more)),
                }
            }
        }
        Ok(ports.into_iter().map(|(port, rows)| (port, rows.into_spool(&self.storage))).collect())
    }

    /// Brings all that the steps read into the storage, and cuts their rows into pieces.
    fn describe(&self, nodes: &[usize], spooled: &[Port]) -> Result<Steps, Failure> {
        let (run, failure) = (self.context.run, |error| self.context.failure(error));
        let (mut inputs, mut members, mut pieces) = (Vec::new(), Vec::new(), Vec::new());
        // The schemas of each member's rows and of its rejected rows.
        let mut schemas: BTreeMap<usize, [SchemaRef; 2]> = BTreeMap::new();
        for &index in nodes {
            let context = StepContext { node: index, ..self.context };
            let (node, failure) = (context.plan_node(), |error| context.failure(error));
            let mut add = |spools: &[Arc<Spool>]| {
                let ports = spools.iter().map(|spool| {
                    inputs.push(Input::of(&*self.export(spool)?));
                    Ok(Input::port(inputs.len() - 1))
                });
                ports.collect::<Result<Vec<Port>, Failure>>()
            };
            let (mut from, mut tables) = (node.from.clone(), Vec::new());
            if let Some(read) = node.source::<Read>() {
                let (found, feed) = self.share_file(read).map_err(failure)?;
                let rejected = Assignment::of_error(feed.rejected_schema.as_ref().unwrap_or(&feed.schema)).schema;
                schemas.insert(index, [feed.schema, rejected]);
                pieces = found;
            } else if let Some(Body::Rows(step)) = node.built.as_ref().map(|built| &built.body) {
                let input = match schemas.get(&from[0].node) {
                    Some(above) => above[usize::from(from[0].outlet == Outlet::Rejected)].clone(),
                    None => {
                        let spools = run.spools(&node.from).map_err(failure)?;
                        from = add(&spools)?;
                        Concatenation::new(spools).schema
                    }
                };
                let own = step.own_table(&input, &context).map_err(failure)?;
                let spools = own.map_or_else(|| run.spools(&node.tables), |own| Ok(vec![own])).map_err(failure)?;
                tables = add(&spools)?;
                let (known, mut mistakes): (Vec<_>, _) =
                    (spools.iter().map(|it| Some(it.schema().clone())).collect(), Mistakes::default());
                let output = step.check(&input, &known, &node.wanted, &mut mistakes);
                mistakes.into_result().map_err(|message| failure(message.into()))?;
                let output = output.ok_or_else(|| failure("its fields are not known".into()))?;
                schemas.insert(index, [output, Assignment::of_error(&input).schema]);
            }
            let (wanted, keeps_rejected) = (node.wanted.clone(), node.keeps_rejected);
            members.push(Member { node: index, from, tables, wanted, keeps_rejected });
        }
        if pieces.is_empty() {
            let streamed = inputs.iter_mut().take(members[0].from.len()).enumerate();
            let files = streamed.flat_map(|(at, it)| std::mem::take(&mut it.files).into_iter().map(move |it| (at, it)));
            let files: Vec<(usize, RowFile)> = files.collect();
            let ranges = self.cut(files.iter().map(|(_, file)| file.rows));
            pieces = ranges.into_iter().map(|range| Piece::Files(files[range].to_vec())).collect();
        }
        Ok(Steps {
            sources: run.plan.sources.clone(),
            members,
            spooled: spooled.to_vec(),
            inputs,
            pieces,
            scalars: Batch::of_scalars(&run.scalars).map_err(failure)?,
            locales: run.arguments.locale_names.clone(),
            units: run.board.lock().units.iter().map(|(node, unit)| (*node, *unit)).chain([(0, run.unit)]).collect(),
            shows_readings: run.host.shows_readings(),
            step_memory_mb: self.context.environment().step_memory_bytes() as u64 >> 20,
            job_memory_bytes: self.context.environment().job_memory_bytes(),
        })
    }

    /// Lets the executors read a Parquet file's row groups themselves. Gives a feed of no rows too, for its schemas.
    fn share_file(&self, read: &Read) -> Result<(Vec<Piece>, crate::steps::Feed)> {
        let (name, path) = self.context.at_desk(|desk| read.name.make(desk))?;
        let share = || {
            let file = File::open(&path)?;
            let (groups, footer) = parquet::row_groups(&file)?;
            let feed = read.feed(parquet::open(file, &read.layout, 0..0)?, self.context.node)?;
            let path = self.storage.share(&path, &format!("{}/source.parquet", self.folder))?;
            let pieces = self.cut(groups.iter().map(|group| group.rows)).into_iter().map(|range| {
                let parts = groups[range.clone()].iter().map(|group| group.bytes.clone()).chain([footer.clone()]);
                Piece::RowGroups { path: path.clone(), groups: range, bytes: parts.collect() }
            });
            Ok((pieces.collect(), feed))
        };
        let shared = share().map_err(|error: Error| error.within(format!("the file `{name}`")))?;
        self.context.log(format!("reads the file `{name}`"));
        self.context.set_unit(Unit::Row);
        Ok(shared)
    }

    /// The same rows in the storage.
    fn export(&self, spool: &Arc<Spool>) -> Result<Arc<Spool>, Failure> {
        if spool.remote_files().is_some() {
            return Ok(spool.clone());
        }
        let (parts, mut files): (Vec<_>, _) = (spool.clone().parts().collect(), Vec::new());
        let ranges = self.cut(parts.iter().map(|part| part.len())).into_iter().map(Ok);
        let write = |range: Range<usize>| {
            let written = FileWriter::write_all(&self.storage, &self.folder, spool.schema(), &parts[range]);
            written.map_err(|error| self.context.failure(error))
        };
        let take = |more| {
            files.extend(more);
            Ok(())
        };
        ordered::for_each(self.context.threads(), ranges, write, take, |_| {})?;
        Ok(Arc::new(Spool::of_files(spool.schema().clone(), &self.storage, files)))
    }

    /// Groups things of so many rows each into pieces, of which there is at least one.
    fn cut(&self, rows: impl Iterator<Item = u64> + Clone) -> Vec<Range<usize>> {
        /// Fewer would not repay a task, and more would be much to repeat when an executor is lost.
        const ROWS: Range<u64> = 10_000..2_000_000;
        let wanted = (rows.clone().sum::<u64>() / u64::from(self.cluster.partitions.get())).clamp(ROWS.start, ROWS.end);
        let (mut pieces, mut held) = (Vec::from([Range::default()]), 0);
        for (at, rows) in rows.enumerate() {
            if held >= wanted {
                pieces.push(at..at);
                held = 0;
            }
            pieces.last_mut().into_iter().for_each(|piece| piece.end = at + 1);
            held += rows;
        }
        pieces
    }

    /// Runs `recipe` as so many `tasks`, or with none on each partition of `input`. Gives the tasks' reports in order.
    fn submit(
        &self,
        recipe: &Recipe,
        input: LogicalPlan,
        tasks: usize,
        config: &SessionConfig,
    ) -> Result<Vec<Report>, Failure> {
        let failure = |error| self.context.failure(error);
        recipe.store(&self.storage, &self.folder).map_err(failure)?;
        let plan = node::Tasks { folder: self.folder.clone(), count: tasks }.above(input);
        let outcome = scheduler::run(&self.cluster.scheduler, &plan, config, self.context);
        let reports = self.context.check_stop().and_then(|()| Report::load_all(&self.storage, &self.folder));
        let reports = reports.map_err(failure)?;
        if let Some(failed) = reports.values().find_map(|report| report.failure.clone()) {
            return Err(failed);
        }
        outcome.map_err(failure)?;
        if !reports.keys().copied().eq(0..tasks.max(reports.len())) {
            return Err(failure("the cluster has ended, but the report of a task is missing in its storage".into()));
        }
        Ok(reports.into_values().collect())
    }
}
