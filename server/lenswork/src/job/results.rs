//! `lenswork job results`.

use std::pin::pin;

use anyhow::Context;
use bytes::Bytes;
use clap::Args;
use futures::{Stream, StreamExt, TryStreamExt};
use lenswork_api as api;
use lenswork_tables::ipc;
use tonic::Status;

use super::Client;
use crate::destination::{Destination, OutputArguments};

#[derive(Args)]
pub struct Results {
    id: i64,
    #[command(flatten)]
    output: OutputArguments,
    /// Read results that were already retrieved, or that are delivered
    #[arg(long)]
    again: bool,
    /// Fail, and do not wait, if the results are not there yet
    #[arg(long)]
    no_wait: bool,
}

impl Results {
    pub async fn execute(self, client: &mut Client) -> anyhow::Result<()> {
        let outputs =
            super::get(client, self.id).await?.steps.into_iter().filter(|step| step.is_output).map(|step| step.name);
        let outputs: Vec<String> = outputs.collect();
        if self.output.wants_every_output() {
            for step in &outputs {
                self.write(client, step, self.output.destination(step)?).await?;
            }
            return Ok(());
        }
        let step = self.output.step.as_deref().unwrap_or_default();
        let name = self.output.step.as_ref().or(outputs.first()).map_or("", String::as_str);
        self.write(client, step, self.output.destination(name)?).await
    }

    /// An empty `step` is the only output.
    async fn write(&self, client: &mut Client, step: &str, destination: Destination) -> anyhow::Result<()> {
        let request = api::GetResultStepDataRequest {
            job_id: self.id,
            step: step.to_owned(),
            wait: !self.no_wait,
            again: self.again,
            ..Default::default()
        };
        download(client, request, destination).await.map_err(|error| match error.downcast_ref::<Status>() {
            Some(status) if status.message().contains("set `again`") => {
                let message = status.message().replace("set `again`", "give --again");
                Status::with_details(status.code(), message, Bytes::copy_from_slice(status.details())).into()
            }
            _ => error,
        })
    }
}

pub async fn download(
    client: &mut Client,
    request: api::GetResultStepDataRequest,
    destination: Destination,
) -> anyhow::Result<()> {
    let request = api::GetResultStepDataRequest { encoding: api::Encoding::Arrow.into(), ..request };
    write(client.get_result_step_data(request).await?.into_inner().map_ok(|reply| reply.chunk), destination).await
}

/// `chunks` hold Arrow.
pub async fn write(
    chunks: impl Stream<Item = Result<Option<api::ResultChunk>, Status>>,
    destination: Destination,
) -> anyhow::Result<()> {
    let mut frames =
        pin!(chunks.try_filter_map(async |chunk| Ok(chunk.map(|it| it.arrow).filter(|frame| !frame.is_empty()))));
    let first = frames.try_next().await?.context("the server sent no schema")?;
    let (encoder, mut writer) = destination.open(ipc::decode(first.clone())?.schema_ref())?;

    let encode = |frame: Result<Bytes, Status>| {
        let encoder = encoder.clone();
        tokio::task::spawn_blocking(move || anyhow::Ok(encoder(&ipc::decode(frame?)?)?))
    };
    let mut pieces =
        futures::stream::iter([Ok(first)]).chain(frames).map(encode).buffered(2 * lenswork_engine::bulk_threads());
    while let Some(piece) = pieces.next().await {
        writer.write(piece??)?;
    }
    writer.finish()?;
    destination.publish()
}
