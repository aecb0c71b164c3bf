//! Gives a plan to Ballista's scheduler, and waits for its end.
//!
//! Ballista's own client cannot cancel, and fails if an executor is lost after its last task.

use std::time::Duration;

use ballista_core::{
    config::BALLISTA_ADAPTIVE_PLANNER_ENABLED,
    extension::{SessionConfigExt, SessionConfigHelperExt},
    serde::protobuf::{
        CancelJobParams, ExecuteQueryParams, GetJobStatusParams, RemoveSessionParams, execute_query_params::Query,
        execute_query_result::Result as Answer, job_status::Status, scheduler_grpc_client::SchedulerGrpcClient,
    },
    version::insert_version_header,
};
use datafusion::{common::DataFusionError, logical_expr::LogicalPlan, prelude::SessionConfig};
use datafusion_proto::bytes::logical_plan_to_bytes_with_extension_codec;
use tonic::transport::{Channel, Endpoint};

use super::codec::Codec;
use crate::{
    expr::session,
    run::{Error, Result, StepContext},
};

const PATIENCE: Duration = Duration::from_secs(20);
/// A plan names every file that it scans.
pub const MESSAGE_BYTES: u32 = 256 << 20;

pub fn session_config(partitions: usize, batch_rows: usize) -> SessionConfig {
    let config = session::shared().config().clone().upgrade_for_ballista();
    // The adaptive planner may drop a task whose input is empty.
    let mut config = config.set_bool(BALLISTA_ADAPTIVE_PLANNER_ENABLED, false);
    // Both would deal files out to other partitions, and so shuffle the rows.
    config.options_mut().execution.enable_file_stream_work_stealing = false;
    config.with_repartition_file_scans(false).with_target_partitions(partitions).with_batch_size(batch_rows)
}

pub fn run(address: &str, plan: &LogicalPlan, config: &SessionConfig, context: StepContext<'_>) -> Result<()> {
    let plan = logical_plan_to_bytes_with_extension_codec(plan, &Codec::default())
        .map_err(|error| Error::from(error).within("the cluster cannot take it"))?;
    let at_scheduler = |cause: String| Error::from(format!("the cluster's scheduler at {address}: {cause}"));
    let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(|it| at_scheduler(it.to_string()))?;
    let (waiter, session_id) = (context.waiter(), uuid::Uuid::new_v4().to_string());
    let channel =
        waiter.runtime.block_on(async { endpoint.connect_timeout(PATIENCE).timeout(PATIENCE).connect_lazy() });
    let mut client = SchedulerGrpcClient::new(channel).max_decoding_message_size(MESSAGE_BYTES as usize);

    let mut request = tonic::Request::new(ExecuteQueryParams {
        query: Some(Query::LogicalPlan(plan.into())),
        settings: config.to_key_value_pairs(),
        session_id: session_id.clone(),
        operation_id: session_id.clone(),
    });
    insert_version_header(request.metadata_mut());
    // This is not given up when the job stops, since only its answer says what to cancel.
    let job_id = match waiter.runtime.block_on(client.execute_query(request)).map(|it| it.into_inner().result) {
        Ok(Some(Answer::Success(success))) => success.job_id,
        Ok(refusal) => return Err(at_scheduler(format!("it has refused the plan: {refusal:?}"))),
        Err(status) => return Err(at_scheduler(status.message().to_owned())),
    };
    context.log(format!("runs on the cluster as its job {job_id}"));
    let ended = waiter.wait(end_of(&job_id, client.clone())).and_then(|ended| ended.map_err(at_scheduler));
    waiter.runtime.block_on(async {
        if ended.is_err() {
            let _ = client.cancel_job(CancelJobParams { job_id }).await;
        }
        let _ = client.remove_session(RemoveSessionParams { session_id }).await;
    });
    ended?.map_or(Ok(()), |error| Err(cause_of(&error)))
}

/// Gives the job's error, if it has failed.
async fn end_of(job_id: &str, mut client: SchedulerGrpcClient<Channel>) -> Result<Option<String>, String> {
    let (mut pause, mut last_known) = (Duration::from_millis(2), std::time::Instant::now());
    loop {
        tokio::time::sleep(pause).await;
        pause = (pause * 5 / 4).min(Duration::from_millis(250));
        let answer = client.get_job_status(GetJobStatusParams { job_id: job_id.to_owned() }).await;
        match answer.map(|answer| answer.into_inner().status.and_then(|it| it.status)) {
            Ok(Some(Status::Successful(_))) => return Ok(None),
            Ok(Some(Status::Failed(failed))) => return Ok(Some(failed.error)),
            Ok(Some(_)) => last_known = std::time::Instant::now(),
            _ if last_known.elapsed() < PATIENCE => {}
            Ok(None) => return Err("it has lost the job".to_owned()),
            Err(status) => return Err(status.message().to_owned()),
        }
    }
}

/// Ballista passes a task's error on in Rust's debug form, in which the last text is the cause.
fn cause_of(error: &str) -> Error {
    let texts = regex::Regex::new(r#""(?:[^"\\]|\\.)*""#).ok().filter(|_| error.contains("runtime execution error"));
    let cause = texts.and_then(|texts| serde_json::from_str(texts.find_iter(error).last()?.as_str()).ok());
    cause.map_or_else(
        || format!("the cluster: {}", error.trim()).into(),
        |cause| DataFusionError::Execution(cause).into(),
    )
}
