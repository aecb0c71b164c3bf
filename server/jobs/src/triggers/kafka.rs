//! A job for each message of a topic. An offset is stored in the commit that stores its jobs, and nowhere else.

use std::{sync::Arc, time::Duration};

use lenswork_connect::kafka::{Fetched, Partition};
use lenswork_engine::{
    Plan,
    dsa::{Kafka, Start},
};

use crate::{
    Error, Jobs, Reason, Result,
    drafts::{Draft, JOBS_PER_COMMIT},
    keys,
};

const RETRY_WAIT: Duration = Duration::from_secs(1);
/// How often it connects anew, to learn of new partitions.
const RENEWAL: Duration = Duration::from_secs(300);

impl Jobs {
    pub(super) async fn follow_topic(self: Arc<Self>, plan: Arc<Plan>, kafka: Kafka) {
        let mut last_error = None;
        loop {
            let follow = async {
                let broker = plan.environment.broker(&kafka.connection).map_err(Error::invalid)?;
                let mut partitions = broker.partitions(&kafka.topic).await.map_err(unreachable)?;
                last_error = None;
                // A partition that is added later has only new messages.
                let is_new_topic = self.ledger.store.get(&offset_key(&plan, &kafka, 0))?.is_none();
                for partition in partitions.iter_mut().rev() {
                    let key = offset_key(&plan, &kafka, partition.number());
                    if self.ledger.store.get(&key)?.is_none() {
                        let start =
                            partition.edge(is_new_topic && kafka.start == Start::Latest).await.map_err(unreachable)?;
                        self.move_on(&key, None, start.to_string(), Vec::new()).await?;
                    }
                }
                tracing::info!(
                    dsa = plan.name(),
                    topic = kafka.topic,
                    partitions = partitions.len(),
                    "a DSA follows its topic"
                );
                futures::future::try_join_all(partitions.iter_mut().map(|it| self.follow_partition(&plan, &kafka, it)))
                    .await
            };
            let error = tokio::time::timeout(RENEWAL, follow).await.ok().and_then(Result::err);
            super::report(&plan, error.map(|error| error.message), &mut last_error);
            tokio::time::sleep(RETRY_WAIT).await;
        }
    }

    async fn follow_partition(
        self: &Arc<Self>,
        plan: &Arc<Plan>,
        kafka: &Kafka,
        partition: &mut Partition,
    ) -> Result<()> {
        let place = format!("{} {}", kafka.topic, partition.number());
        let key = offset_key(plan, kafka, partition.number());
        loop {
            let mut stored = self.ledger.store.get(&key)?;
            let offset = serde_json::from_slice(stored.as_deref().unwrap_or_default())?;
            let Some(Fetched { messages, next: end }) = partition.fetch(offset).await.map_err(unreachable)? else {
                let start = partition.edge(false).await.map_err(unreachable)?;
                tracing::error!(
                    dsa = plan.name(),
                    place,
                    offset,
                    start,
                    "Kafka has dropped its offset; it goes on from the oldest"
                );
                self.move_on(&key, stored, start.to_string(), Vec::new()).await?;
                continue;
            };
            for part in messages.chunks(JOBS_PER_COMMIT) {
                self.ledger.store.check_room()?;
                let drafts = part
                    .iter()
                    .map(|(offset, bytes)| self.draft_for_bytes(plan, format!("kafka {place} offset {offset}"), bytes));
                let (drafts, next) = (drafts.collect::<Result<Vec<_>>>()?, (part[part.len() - 1].0 + 1).to_string());
                let ids: Vec<_> = drafts.iter().map(|draft| draft.job.id).collect();
                self.move_on(&key, stored.replace(next.clone().into()), next, drafts).await?;
                // The backlog stays in Kafka, and not in the queue.
                for id in ids {
                    self.wait_for(id, |job| job.state == crate::State::Waiting).await?;
                }
            }
            if end > messages.last().map_or(offset, |(last, _)| last + 1) {
                self.move_on(&key, stored, end.to_string(), Vec::new()).await?;
            }
        }
    }

    fn draft_for_bytes(&self, plan: &Arc<Plan>, description: String, bytes: &[u8]) -> Result<Draft> {
        let mut draft = self.draft_for_message(plan, description, &String::from_utf8_lossy(bytes))?;
        draft.job.is_in_series = true;
        match str::from_utf8(bytes) {
            Ok(_) => Ok(draft),
            Err(error) => draft.failed(Error::invalid(format!("the message is not text: {error}"))),
        }
    }
}

fn offset_key(plan: &Plan, kafka: &Kafka, partition: i32) -> Vec<u8> {
    keys::cause(keys::OFFSET, plan.name(), &format!("{} {} {partition}", kafka.connection, kafka.topic))
}

fn unreachable(error: lenswork_connect::Error) -> Error {
    Error::new(Reason::Unavailable, error.to_string())
}
