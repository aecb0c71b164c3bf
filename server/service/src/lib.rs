//! The gRPC handlers. They translate between the API and [`lenswork_jobs`], and decide nothing about jobs.

mod catalog;
mod chunks;
mod convert;
mod job_service;
mod local_only;
mod results;
mod start;
mod status;

use std::{io, net::SocketAddr, sync::Arc};

use lenswork_api::{
    MAX_MESSAGE_BYTES, catalog_service_server::CatalogServiceServer, job_service_server::JobServiceServer,
};
use lenswork_jobs::Jobs;
use tokio::net::TcpListener;
use tonic::{
    service::InterceptorLayer,
    transport::{Server, server::TcpIncoming},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a loopback address; the server has no tokens or TLS, so it serves only this machine")]
    NotLoopback(SocketAddr),
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    #[error(transparent)]
    Transport(#[from] tonic::transport::Error),
    #[error(transparent)]
    Reflection(#[from] tonic_reflection::server::Error),
}

/// Binds `address`, which must be on loopback.
pub async fn listen(address: &str) -> Result<TcpListener, Error> {
    let failed = |error| Error::Listen(address.to_owned(), error);
    let addresses: Vec<SocketAddr> = tokio::net::lookup_host(address).await.map_err(failed)?.collect();
    if let Some(foreign) = addresses.iter().find(|address| !address.ip().is_loopback()) {
        return Err(Error::NotLoopback(*foreign));
    }
    TcpListener::bind(&addresses[..]).await.map_err(failed)
}

/// Serves until `jobs` is told to stop, and the calls under way have ended.
pub async fn serve(jobs: Arc<Jobs>, listener: TcpListener) -> Result<(), Error> {
    let (health, health_service) = tonic_health::server::health_reporter();
    let names =
        ["", lenswork_api::job_service_server::SERVICE_NAME, lenswork_api::catalog_service_server::SERVICE_NAME];
    let report = async |status| {
        for name in names {
            health.set_service_status(name, status).await;
        }
    };
    report(tonic_health::ServingStatus::Serving).await;
    let stopped = async {
        let _ = jobs.unless_stopping(std::future::pending::<()>()).await;
        report(tonic_health::ServingStatus::NotServing).await;
    };
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(lenswork_api::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };

    Server::builder()
        .initial_stream_window_size(4 << 20)
        .initial_connection_window_size(16 << 20)
        .max_frame_size(1 << 20)
        .layer(tower::util::MapRequestLayer::new(local_only::inspect))
        .layer(InterceptorLayer::new(local_only::enforce))
        .add_service(
            JobServiceServer::new(job_service::Handlers(jobs.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(CatalogServiceServer::new(catalog::Handlers(jobs.clone())))
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), stopped)
        .await?;
    Ok(())
}
