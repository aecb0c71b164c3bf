//! `AdminService`.

use std::{
    io::{self, BufWriter, Write},
    sync::Arc,
};

use async_stream::try_stream;
use bytes::Bytes;
use lenswork_api::{self as api, admin_service_server::AdminService};
use lenswork_jobs::{Jobs, Priority};
use tokio::sync::mpsc;
use tonic::Request;

use super::{Reply, answer, results};

const PART_BYTES: usize = 1 << 20;

pub struct Handlers(pub Arc<Jobs>);

#[tonic::async_trait]
impl AdminService for Handlers {
    type BackupStream = results::Replies<api::BackupResponse>;

    async fn backup(&self, request: Request<api::BackupRequest>) -> Reply<Self::BackupStream> {
        answer(request, |caller, _| async move {
            caller.require_everything("backups")?;
            let ((sender, mut parts), jobs, holder) = (mpsc::channel(2), self.0.clone(), self.0.clone());
            let write = move || jobs.back_up(&caller, BufWriter::with_capacity(PART_BYTES, Parts(sender)));
            // Not on the idle lane, since it holds up commits for a moment.
            let written = tokio::spawn(async move { holder.offload(Priority::Medium, write).await });
            let replies = try_stream! {
                while let Some(file) = parts.recv().await {
                    yield api::BackupResponse { file };
                }
                written.await??;
            };
            Ok(results::kept_alive(replies, Default::default))
        })
        .await
    }
}

struct Parts(mpsc::Sender<Bytes>);

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(PART_BYTES)];
        self.0
            .blocking_send(Bytes::copy_from_slice(part))
            .map(|()| part.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
