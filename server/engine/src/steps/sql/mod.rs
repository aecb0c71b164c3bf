//! `sql`: a `SELECT` over other steps. DataFusion runs it over their spools, in bounded memory.

mod memory;
mod reads;
mod strategy;
mod table;

use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use datafusion::{
    catalog::{
        CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, MemorySchemaProvider,
        TableProvider,
    },
    common::{DataFusionError, TableReference, tree_node::TreeNode},
    execution::{SessionState, SessionStateBuilder, runtime_env::RuntimeEnvBuilder},
    logical_expr::LogicalPlan,
    physical_plan::execute_stream,
    prelude::SQLOptions,
    sql::{parser::Statement, sqlparser::ast},
};
use futures::{FutureExt, StreamExt};
use lenswork_tables::{BATCH_BYTES, BATCH_ROWS, types};
pub use table::table_schema;
use table::{Slices, Table};

use super::{Builder, Built, Feed, Fields, Source};
use crate::{
    expr::{self, Syntax, session},
    problem::Mistakes,
    rows::require_distinct_names,
    run::{Budget, Error, Result, Spool, StepContext},
};

/// Without a limit, one merge takes all the memory that the others need too.
const SPILLS_PER_MERGE: usize = 8;

pub fn build(text: &str, builder: &Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let syntax = mistakes.check(&[], Syntax::new(text, builder.params))?;
    let sample = syntax.statement(|name| (builder.params[name].default.clone(), builder.params[name].field_type()));
    let sample = mistakes.check(&[], sample)?;
    let reads = reads::fields(&sample, &syntax);
    let sample = mistakes.check(&[], as_query(sample))?;
    let mut tables = mistakes
        .check(&[], session::shared().resolve_table_references(&sample).map_err(|error| expr::describe(&error)))?;
    let is_function = |table: &mut TableReference| session::shared().table_functions().contains_key(&table.to_string());
    let function = tables.extract_if(.., is_function).last().map(|function| format!("FROM {function}"));
    let local_feature =
        function.or(sample.to_string().contains("WITH RECURSIVE ").then(|| "WITH RECURSIVE".to_owned()));
    let names = tables
        .iter()
        .map(|table| table.to_vec().iter().map(|part| syntax.spelling(part)).collect::<Vec<_>>().join("."))
        .collect();
    Some(Built {
        tables: names,
        reads,
        sets: Fields::All,
        ..Built::of_source(Sql { syntax, sample, tables, local_feature })
    })
}

fn as_query(statement: ast::Statement) -> Result<Statement, String> {
    match statement {
        ast::Statement::Query(_) => Ok(Statement::Statement(Box::new(statement))),
        _ => Err("an `sql` step is one SELECT; it cannot create, copy, change or set anything".to_owned()),
    }
}

pub struct Sql {
    syntax: Syntax,
    /// The statement with the parameters' defaults, for checking.
    sample: Statement,
    tables: Vec<TableReference>,
    /// What it uses that a cluster lacks.
    pub local_feature: Option<String>,
}

impl Sql {
    /// The statement as a job runs it over `tables`, which hold `spools`: its session, its optimized plan and its columns.
    pub fn prepare(
        &self,
        (spools, tables): (&[Arc<Spool>], Vec<Arc<dyn TableProvider>>),
        context: &StepContext<'_>,
        configure: impl FnOnce(SessionStateBuilder) -> SessionStateBuilder,
    ) -> Result<(SessionState, LogicalPlan, SchemaRef)> {
        let mut state = self.session(tables, configure)?;
        state.mark_start_execution();
        state.execution_props_mut().query_execution_start_time = Some(context.start_time());

        let fields = all_fields(spools.iter().map(|spool| spool.schema()));
        let statement = as_query(self.syntax.statement(|name| context.param(name))?)?;
        let plan = analyze(&state, statement).map_err(|error| {
            let mut mistakes = Mistakes::default();
            expr::report(&error, &self.syntax, &fields, &[], &mut mistakes);
            mistakes.into_result().err().unwrap_or_default()
        })?;
        let schema = self.result_schema(&plan, &fields)?;
        let optimized = state.optimizer().optimize(plan, &state, |_, _| {})?;
        Ok((state, optimized, schema))
    }

    fn session(
        &self,
        tables: Vec<Arc<dyn TableProvider>>,
        configure: impl FnOnce(SessionStateBuilder) -> SessionStateBuilder,
    ) -> Result<SessionState, DataFusionError> {
        let defaults = &session::shared().config_options().catalog;
        let catalog = MemoryCatalogProvider::new();
        for (name, table) in self.tables.iter().zip(tables) {
            let step = name.schema().unwrap_or(&defaults.default_schema);
            let ports = catalog.schema(step).unwrap_or_else(|| Arc::new(MemorySchemaProvider::new()));
            ports.register_table(name.table().to_owned(), table)?;
            catalog.register_schema(step, ports)?;
        }
        let catalogs = MemoryCatalogProviderList::new();
        catalogs.register_catalog(defaults.default_catalog.clone(), Arc::new(catalog));
        Ok(configure(
            SessionStateBuilder::new_from_existing(session::shared().clone()).with_catalog_list(Arc::new(catalogs)),
        )
        .build())
    }

    /// The plan's columns, spelled as the author or their tables spell them.
    fn result_schema(&self, plan: &LogicalPlan, fields: &Schema) -> Result<SchemaRef, String> {
        let columns = plan.schema().fields().iter().map(|column| {
            let field =
                || crate::rows::field_position(fields, column.name()).map(|at| fields.field(at).name().as_str());
            let name = self.syntax.alias(column.name()).or_else(field).unwrap_or(self.syntax.spelling(column.name()));
            (name, types::working_type(column.data_type()))
        });
        let schema = types::schema(columns);
        require_distinct_names(&schema)?;
        if schema.fields().is_empty() { Err("the SELECT has no columns".to_owned()) } else { Ok(schema) }
    }
}

fn plan(state: &SessionState, statement: Statement) -> Result<LogicalPlan, DataFusionError> {
    let planned = state.statement_to_plan(statement).now_or_never();
    let plan = planned
        .ok_or_else(|| DataFusionError::Internal("planning waited, though its tables are in memory".to_owned()))??;
    // A query can still hold SELECT INTO, or an INSERT after WITH.
    SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false).verify_plan(&plan)?;
    Ok(plan)
}

fn analyze(state: &SessionState, statement: Statement) -> Result<LogicalPlan, DataFusionError> {
    state.analyzer().execute_and_check(plan(state, statement)?, state.config_options(), |_, _| {})
}

fn all_fields<'a>(schemas: impl Iterator<Item = &'a SchemaRef>) -> Schema {
    Schema::new(schemas.flat_map(|schema| schema.fields().iter().cloned()).collect::<Vec<_>>())
}

impl Source for Sql {
    fn check(&self, tables: &[Option<SchemaRef>], mistakes: &mut Mistakes) -> Option<SchemaRef> {
        let schemas: Vec<SchemaRef> = tables.iter().cloned().collect::<Option<_>>()?;
        let fields = all_fields(schemas.iter());
        let empty = schemas.iter().map(|schema| Table::provider(Spool::new(schema.clone()).into())).collect();
        let plan = self.session(empty, |builder| builder).and_then(|state| analyze(&state, self.sample.clone()));
        let plan = plan.map_err(|error| expr::report(&error, &self.syntax, &fields, &[], mistakes)).ok()?;
        mistakes.check(&[], self.result_schema(&plan, &fields))
    }

    fn open(&self, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let job_memory = context.environment().job_memory_bytes();
        let memory = context.environment().step_memory_bytes().min(job_memory);
        let mut config = session::shared().config().clone();
        let options = config.options_mut();
        // One partition gives the same order every time. Merge joins, which can spill, need two or more.
        let is_small = tables.iter().all(|table| table.is_in_memory());
        let partitions = context.threads().clamp(2, (memory / (64 << 20)).max(2));
        options.execution.target_partitions = if is_small { 1 } else { partitions };
        options.execution.sort_spill_reservation_bytes = memory / 128;

        let sources = tables.iter().cloned().map(Table::provider).collect();
        let (state, plan, schema) = self.prepare((tables, sources), context, |builder| builder.with_config(config))?;
        let waiter = context.waiter();
        let start = |hashes: bool, batch_rows: usize| {
            let runtime = RuntimeEnvBuilder::new()
                .with_memory_pool(Arc::new(memory::StepPool::new(memory, context.hold())))
                .with_temp_file_path(context.scratch());
            let runtime = runtime.with_max_temp_directory_size(u64::MAX).with_max_spill_merge_fan_in(SPILLS_PER_MERGE);
            let mut config = state.config().clone().with_batch_size(batch_rows);
            config.options_mut().optimizer.prefer_hash_join = hashes;
            if !is_small && strategy::ignores_order(&plan) {
                config.set_extension(Arc::new(Slices(partitions)));
            }
            let builder = SessionStateBuilder::new_from_existing(state.clone()).with_config(config);
            let state = builder.with_runtime_env(runtime.build_arc()?).build();
            waiter.wait(async {
                let physical = state.query_planner().create_physical_plan(&plan, &state).await?;
                Ok::<_, Error>(execute_stream(physical, state.task_ctx())?.into_future().await)
            })?
        };
        let has_joins = plan.exists(|node| Ok(matches!(node, LogicalPlan::Join(_))))?;
        let hashes = is_small || has_joins && strategy::joins_fit(&plan, memory);
        let (first, rest) = match start(hashes, batch_rows(tables))? {
            // The rows are most likely far wider than the tables', so the next try is the most frugal.
            (Some(Err(error)), rest)
                if !is_small && matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)) =>
            {
                drop(rest);
                start(false, batch_rows(tables).div_ceil(16))?
            }
            started => started,
        };
        let mut stream = futures::stream::iter(first.map(|first| futures::stream::iter([first]).chain(rest))).flatten();

        let result_schema = schema.clone();
        let batches = std::iter::from_fn(move || {
            let batch = waiter.wait(stream.next()).transpose()?;
            Some(batch.and_then(|batch| match batch {
                Ok(batch) => Ok(types::conform(batch.columns(), batch.num_rows(), &result_schema)?),
                Err(ref error) if let DataFusionError::ResourcesExhausted(cause) = error.find_root() => {
                    Err(if memory == job_memory || cause.contains(Budget::KEY) {
                        Budget::exceeded(job_memory)
                    } else {
                        Error::Limit(format!(
                            "the statement needs more than its {} MB of memory; raise `step_memory_mb` in lenswork.yaml",
                            memory >> 20
                        ))
                    })
                }
                Err(error) => Err(error.into()),
            }))
        });
        Ok(Feed::of_batches(context.node(), schema, batches))
    }
}

/// DataFusion counts batches in rows, but its memory goes by their bytes.
pub fn batch_rows(tables: &[Arc<Spool>]) -> usize {
    let row_bytes: usize = tables.iter().map(|table| table.bytes_per_row()).sum();
    (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS)
}
