//! The gRPC health check. `liveness` says that the server answers, and every other name that it takes jobs.

use std::{sync::Arc, time::Duration};

use lenswork_api as api;
use lenswork_jobs::Jobs;
use tonic_health::{
    ServingStatus,
    pb::health_server::{Health, HealthServer},
    server::HealthReporter,
};

const INTERVAL: Duration = Duration::from_millis(500);
const NAMES: [&str; 7] = [
    "",
    api::admin_service_server::SERVICE_NAME,
    api::catalog_service_server::SERVICE_NAME,
    api::job_service_server::SERVICE_NAME,
    api::review_service_server::SERVICE_NAME,
    api::schedule_service_server::SERVICE_NAME,
    api::variable_service_server::SERVICE_NAME,
];

pub async fn service(jobs: Arc<Jobs>) -> HealthServer<impl Health> {
    let (reporter, service) = tonic_health::server::health_reporter();
    let mut was_ready = jobs.readiness().is_ok();
    reporter.set_service_status("liveness", ServingStatus::Serving).await;
    report(&reporter, was_ready).await;
    tokio::spawn(async move {
        while jobs.unless_stopping(tokio::time::sleep(INTERVAL)).await.is_ok() {
            let readiness = jobs.readiness();
            if std::mem::replace(&mut was_ready, readiness.is_ok()) != was_ready {
                match readiness {
                    Ok(()) => tracing::info!("new jobs are accepted again"),
                    Err(error) => tracing::warn!(%error, "new jobs are refused"),
                }
                report(&reporter, was_ready).await;
            }
        }
        report(&reporter, false).await;
    });
    service
}

async fn report(reporter: &HealthReporter, is_ready: bool) {
    for name in NAMES {
        reporter
            .set_service_status(name, if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing })
            .await;
    }
}
