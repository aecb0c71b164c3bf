//! The gRPC services.

mod admin;
mod catalog;
mod chunks;
pub mod convert;
mod health;
mod job_service;
mod results;
mod reviews;
mod schedules;
pub mod start;
mod uploads;
mod variables;

use std::sync::Arc;

use lenswork_api::{
    MAX_MESSAGE_BYTES, admin_service_server, catalog_service_server, job_service_server, review_service_server,
    schedule_service_server, variable_service_server,
};
use lenswork_jobs::{Caller, Error, Jobs, Reason};
use tonic::{Request, Response, Status, service::Routes};

use crate::status;

pub async fn services(jobs: &Arc<Jobs>) -> Result<axum::Router, crate::Error> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(lenswork_api::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let handlers = job_service::Handlers { jobs: jobs.clone(), uploads: uploads::Uploads::new(jobs.clone()) };
    let routes =
        Routes::new(job_service_server::JobServiceServer::new(handlers).max_decoding_message_size(MAX_MESSAGE_BYTES))
            .add_service(catalog_service_server::CatalogServiceServer::new(catalog::Handlers(jobs.clone())))
            .add_service(variable_service_server::VariableServiceServer::new(variables::Handlers(jobs.clone())))
            .add_service(schedule_service_server::ScheduleServiceServer::new(schedules::Handlers(jobs.clone())))
            .add_service(
                review_service_server::ReviewServiceServer::new(reviews::Handlers(jobs.clone()))
                    .max_decoding_message_size(MAX_MESSAGE_BYTES),
            )
            .add_service(admin_service_server::AdminServiceServer::new(admin::Handlers(jobs.clone())))
            .add_service(health::service(jobs.clone()).await)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);
    Ok(routes.prepare().into_axum_router())
}

type Reply<T> = Result<Response<T>, Status>;

/// Who is calling, and with what.
fn open<T>(request: Request<T>) -> Result<(Caller, T), Status> {
    let (_, mut extensions, message) = request.into_parts();
    let unchecked = || status::of(Error::new(Reason::Internal, "a call has not passed the check of its token"));
    Ok((extensions.remove().ok_or_else(unchecked)?, message))
}

async fn answer<T, R, F>(request: Request<T>, handle: impl FnOnce(Caller, T) -> F) -> Reply<R>
where
    F: Future<Output = lenswork_jobs::Result<R>>,
{
    let (caller, message) = open(request)?;
    handle(caller, message).await.map(Response::new).map_err(status::of)
}
