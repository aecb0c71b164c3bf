//! `ScheduleService`.

use std::sync::Arc;

use lenswork_api::{self as api, schedule_service_server::ScheduleService};
use lenswork_jobs::{JobId, Jobs, ScheduleState};
use tonic::Request;

use super::{Reply, answer, convert, results};

pub struct Handlers(pub Arc<Jobs>);

#[tonic::async_trait]
impl ScheduleService for Handlers {
    async fn list_schedules(&self, request: Request<api::ListSchedulesRequest>) -> Reply<api::ListSchedulesResponse> {
        answer(request, |caller, request| async move {
            let (all, start) =
                (self.0.schedules(&caller).await?, results::page_position(&request.page_token)?.unwrap_or(0) as usize);
            let end = start.saturating_add(results::page_limit(request.page_size)?.unwrap_or(1000).min(1000));
            Ok(api::ListSchedulesResponse {
                schedules: all.iter().take(end).skip(start).map(schedule).collect(),
                next_page_token: if end < all.len() { end.to_string() } else { String::new() },
            })
        })
        .await
    }

    async fn pause_schedule(&self, request: Request<api::PauseScheduleRequest>) -> Reply<api::PauseScheduleResponse> {
        answer(request, |caller, request| async move {
            let state = self.0.set_paused(caller, request.dsa, true).await?;
            Ok(api::PauseScheduleResponse { schedule: Some(schedule(&state)) })
        })
        .await
    }

    async fn resume_schedule(
        &self,
        request: Request<api::ResumeScheduleRequest>,
    ) -> Reply<api::ResumeScheduleResponse> {
        answer(request, |caller, request| async move {
            let state = self.0.set_paused(caller, request.dsa, false).await?;
            Ok(api::ResumeScheduleResponse { schedule: Some(schedule(&state)) })
        })
        .await
    }

    async fn backfill(&self, request: Request<api::BackfillRequest>) -> Reply<api::BackfillResponse> {
        answer(request, |caller, request| async move {
            let ids = self.0.backfill(&caller, &request.dsa, &request.start, &request.end).await?;
            Ok(api::BackfillResponse { job_ids: numbers(ids) })
        })
        .await
    }

    async fn publish_event(&self, request: Request<api::PublishEventRequest>) -> Reply<api::PublishEventResponse> {
        answer(request, |caller, request| async move {
            let ids = self.0.publish(caller, request.name, request.data, request.request_id).await?;
            Ok(api::PublishEventResponse { job_ids: numbers(ids) })
        })
        .await
    }
}

fn numbers(ids: Vec<JobId>) -> Vec<i64> {
    ids.into_iter().map(|id| id.0 as i64).collect()
}

fn schedule(state: &ScheduleState) -> api::Schedule {
    api::Schedule {
        dsa: state.plan.name().to_owned(),
        cron: state.timetable().cron().to_owned(),
        timezone: state.timetable().zone.to_string(),
        paused: state.is_paused(),
        next_time: state.next.map(convert::time),
        last_job_id: state.last_job().map_or(0, |id| id.0 as i64),
    }
}
