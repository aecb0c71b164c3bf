//! Ballista's scheduler and executor, with our functions and nodes.

use std::{net::SocketAddr, path::Path, sync::Arc};

use ballista_core::{JobId, registry::BallistaFunctionRegistry, utils::default_session_builder};
use ballista_executor::{
    execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor},
    executor_process::{ExecutorProcessConfig, start_executor_process},
};
use ballista_scheduler::{cluster::BallistaCluster, config::SchedulerConfig, scheduler_process};
use datafusion::{
    common::tree_node::{Transformed, TreeNode},
    execution::{
        FunctionRegistry,
        object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry, ObjectStoreUrl},
        runtime_env::RuntimeEnvBuilder,
    },
    physical_plan::ExecutionPlan,
    prelude::SessionConfig,
};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::{net::TcpListener, runtime::Handle};

use super::{Storage, codec::Codec, node::TasksExec, scheduler::MESSAGE_BYTES, tables::STORAGE_URL, task::Worker};
use crate::{
    expr::{functions, session},
    run::context::Waiter,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const HEARTBEAT_SECONDS: u64 = 2;
/// After so long without a heartbeat, an executor's work is given to the others.
const LOST_SECONDS: u64 = 15;

/// Serves until it is dropped. Executors reach it under `host`.
pub async fn scheduler(listener: TcpListener, host: String) -> Result<()> {
    let session = |config| {
        let mut state = default_session_builder(config)?;
        state.register_udaf(functions::checked_sum()).map(|_| state)
    };
    let config = Arc::new(SchedulerConfig {
        external_host: host,
        bind_port: listener.local_addr()?.port(),
        executor_timeout_seconds: LOST_SECONDS,
        expire_dead_executor_interval_seconds: 1,
        finished_job_data_clean_up_interval_seconds: 1,
        finished_job_state_clean_up_interval_seconds: 300,
        grpc_server_max_decoding_message_size: MESSAGE_BYTES,
        grpc_server_max_encoding_message_size: MESSAGE_BYTES,
        grpc_client_max_message_size: MESSAGE_BYTES,
        override_session_builder: Some(Arc::new(session)),
        override_logical_codec: Some(Arc::new(Codec::default())),
        override_physical_codec: Some(Arc::new(Codec::default())),
        ..SchedulerConfig::default()
    });
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let scheduler = scheduler_process::create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, config).await?;
    Ok(scheduler_process::start_grpc_service_with_listener(listener, scheduler).await?)
}

pub struct Executor<'a> {
    /// Its host and port.
    pub scheduler: (String, u16),
    /// As in the settings, and what a folder is relative to.
    pub storage: (&'a str, &'a Path),
    /// Where it takes tasks.
    pub address: SocketAddr,
    /// Where other executors fetch its rows.
    pub shuffle_port: u16,
    /// The name under which the others reach it.
    pub host: String,
    pub cores: usize,
    pub scratch: &'a Path,
}

impl Executor<'_> {
    /// Serves until the process is asked to stop.
    pub async fn serve(self) -> Result<()> {
        let waiter = Waiter { runtime: Handle::current(), stop: Default::default() };
        let storage = Storage::open(self.storage.0, self.storage.1, waiter)?;
        let stores = DefaultObjectStoreRegistry::new();
        stores.deregister_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        stores.register_store(ObjectStoreUrl::parse(STORAGE_URL)?.as_ref(), storage.store.clone());
        let runtime = RuntimeEnvBuilder::new().with_object_store_registry(Arc::new(stores));
        let runtime = runtime.with_temp_file_path(self.scratch).with_max_temp_directory_size(u64::MAX).build_arc()?;
        let worker = Worker { storage, scratch: self.scratch.to_owned(), prepared: Default::default() };
        let config = ExecutorProcessConfig {
            bind_host: self.address.to_string().rsplit_once(':').unwrap_or_default().0.to_owned(),
            external_host: Some(self.host),
            grpc_port: self.address.port(),
            port: self.shuffle_port,
            scheduler_host: self.scheduler.0,
            scheduler_port: self.scheduler.1,
            // Any other number than 0 makes it wait for its scheduler.
            scheduler_connect_timeout_seconds: u16::MAX,
            vcores: self.cores,
            work_dir: Some(self.scratch.to_string_lossy().into_owned()),
            executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
            grpc_max_decoding_message_size: MESSAGE_BYTES,
            grpc_max_encoding_message_size: MESSAGE_BYTES,
            override_execution_engine: Some(Arc::new(Engine(worker.into(), DefaultExecutionEngine::new()))),
            override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(session::shared()))),
            override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
            override_logical_codec: Some(Arc::new(Codec::default())),
            override_physical_codec: Some(Arc::new(Codec::default())),
            ..ExecutorProcessConfig::default()
        };
        Ok(start_executor_process(config.into()).await?)
    }
}

/// Tells our node which tasks it has been given.
struct Engine(Arc<Worker>, DefaultExecutionEngine);

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        job_id: JobId,
        stage_id: usize,
        task_id: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> datafusion::common::Result<Arc<dyn QueryStageExecutor>> {
        let assigned = plan.transform(|node| {
            let Some(mut tasks) = node.downcast_ref::<TasksExec>().cloned() else { return Ok(Transformed::no(node)) };
            tasks.assignment = Some((self.0.clone(), partitions.clone()));
            Ok(Transformed::yes(Arc::new(tasks)))
        });
        self.1.create_query_stage_exec(job_id, stage_id, task_id, partitions, assigned?.data, work_dir, config)
    }
}
