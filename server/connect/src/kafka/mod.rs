//! Reads Kafka's topics. It joins no consumer group: whoever reads keeps the offsets, with what it makes of the messages.

mod batches;
mod wire;

use std::{path::Path, time::Duration};

pub use batches::Fetched;
use kafka_protocol::{
    ResponseError,
    messages::{
        ApiKey, FetchRequest, FetchResponse, ListOffsetsRequest, ListOffsetsResponse, MetadataRequest,
        MetadataResponse, TopicName,
        fetch_request::{FetchPartition, FetchTopic},
        list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic},
        metadata_request::MetadataRequestTopic,
    },
};
use wire::{Outcome, Wire, check};

use crate::{Connection, Error, Result, Secret, tls::Tls};

/// A batch that is larger still comes, if it is the first.
const FETCH_BYTES: i32 = 1 << 20;
const FETCH_WAIT_MILLIS: i32 = 5000;
/// For each login and each answer.
const PATIENCE: Duration = Duration::from_secs(30);
/// Reads stop before the first transaction that is still open.
const READ_COMMITTED: i8 = 1;

pub struct Broker {
    addresses: Vec<String>,
    tls: Tls,
    login: Option<Login>,
}

struct Login {
    user: String,
    password: Secret,
    mechanism: &'static str,
}

/// A connection to a partition's leader. After an error it is of no more use.
pub struct Partition {
    wire: Wire,
    topic: TopicName,
    number: i32,
}

impl Broker {
    /// `None` for a connection that is not Kafka's.
    pub fn new(connection: &Connection, project: &Path) -> Option<Result<Self, String>> {
        let url = connection.url.strip_prefix("kafka://")?;
        Some(Tls::from_url(url, project).and_then(|(tls, url)| {
            let (place, options) = url.split_once('?').unwrap_or((&url, "sasl=plain"));
            let mechanism = match options {
                "sasl=plain" => "PLAIN",
                "sasl=scram-sha-256" => "SCRAM-SHA-256",
                "sasl=scram-sha-512" => "SCRAM-SHA-512",
                _ => {
                    return Err(
                        "its options are sslmode, sslrootcert, and sasl=plain, scram-sha-256 or scram-sha-512".into()
                    );
                }
            };
            let (user, hosts) = place.rsplit_once('@').map_or((None, place), |(user, hosts)| (Some(user), hosts));
            let login = match (user, connection.secret(project)) {
                (Some(user), Some(password)) if !user.contains(':') => {
                    Some(Login { user: user.to_owned(), password, mechanism })
                }
                (None, None) => None,
                _ => return Err("a login is kafka://USER@HOST:PORT, with the connection's `password`".to_owned()),
            };
            let with_port = |host: &str| if host.contains(':') { host.to_owned() } else { format!("{host}:9092") };
            Ok(Self { addresses: hosts.trim_end_matches('/').split(',').map(with_port).collect(), tls, login })
        }))
    }

    /// From the first of its addresses that answers.
    async fn metadata(&self, topic: Option<&TopicName>) -> Result<MetadataResponse> {
        let topics = Vec::from_iter(topic.map(|name| MetadataRequestTopic::default().with_name(Some(name.clone()))));
        let request = MetadataRequest::default().with_topics(Some(topics)).with_allow_auto_topic_creation(false);
        let mut causes = Vec::new();
        for address in &self.addresses {
            let ask = async { Wire::open(self, address).await?.call(ApiKey::Metadata, 4, request.clone()).await };
            match patiently(ask).await {
                Ok(answer) => return Ok(answer),
                Err(cause) => causes.push(format!("{address}: {cause}")),
            }
        }
        Err(Error::Lost(causes.join("; ")))
    }

    pub async fn test(&self) -> Result<()> {
        self.metadata(None).await.map(drop)
    }

    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    /// All of the topic's, as they are now, in their order.
    pub async fn partitions(&self, name: &str) -> Result<Vec<Partition>> {
        let topic = TopicName(name.to_owned().into());
        let MetadataResponse { brokers, mut topics, .. } = self.metadata(Some(&topic)).await?;
        let found = topics.pop().filter(|it| it.error_code != ResponseError::UnknownTopicOrPartition.code());
        let mut found = found.ok_or_else(|| Error::Database(format!("there is no topic `{name}`")))?;
        check(found.error_code).map_err(|cause| Error::Database(format!("topic `{name}`: {cause}")))?;
        found.partitions.sort_by_key(|partition| partition.partition_index);
        let mut partitions = Vec::new();
        for partition in found.partitions {
            let (number, leader) =
                (partition.partition_index, brokers.iter().find(|it| it.node_id == partition.leader_id));
            let leader = leader.ok_or_else(|| Error::Lost(format!("partition {number} has no leader")))?;
            let address = format!("{}:{}", leader.host, leader.port);
            let wire = patiently(Wire::open(self, &address)).await;
            let wire = wire.map_err(|cause| Error::Lost(format!("partition {number} at {address}: {cause}")))?;
            partitions.push(Partition { wire, topic: topic.clone(), number });
        }
        Ok(partitions)
    }
}

impl Partition {
    pub fn number(&self) -> i32 {
        self.number
    }

    /// The offset of its oldest message, or the one at which the committed ones end.
    pub async fn edge(&mut self, is_end: bool) -> Result<i64> {
        let partition = ListOffsetsPartition::default().with_partition_index(self.number);
        let partitions = vec![partition.with_timestamp(if is_end { -1 } else { -2 })];
        let topic = ListOffsetsTopic::default().with_name(self.topic.clone()).with_partitions(partitions);
        let request = ListOffsetsRequest::default().with_replica_id((-1).into()).with_topics(vec![topic]);
        patiently(async {
            let answer: ListOffsetsResponse =
                self.wire.call(ApiKey::ListOffsets, 2, request.with_isolation_level(READ_COMMITTED)).await?;
            let found = answer.topics.iter().flat_map(|topic| &topic.partitions).next().ok_or("it names no offset")?;
            check(found.error_code).map(|()| found.offset)
        })
        .await
    }

    /// Waits a while for committed messages from `offset` on. `None` if there is no such offset.
    pub async fn fetch(&mut self, offset: i64) -> Result<Option<Fetched>> {
        let partition = FetchPartition::default().with_partition(self.number).with_fetch_offset(offset);
        let partitions = vec![partition.with_partition_max_bytes(FETCH_BYTES)];
        let request = FetchRequest::default()
            .with_topics(vec![FetchTopic::default().with_topic(self.topic.clone()).with_partitions(partitions)])
            .with_isolation_level(READ_COMMITTED)
            .with_min_bytes(1)
            .with_max_wait_ms(FETCH_WAIT_MILLIS);
        patiently(async {
            // Before this version, a broker refuses to serve a topic that it compresses with zstd.
            let answer: FetchResponse = self.wire.call(ApiKey::Fetch, 10, request).await?;
            check(answer.error_code)?;
            // A reader that is over its quota gets an answer without partitions.
            let found = answer.responses.into_iter().flat_map(|topic| topic.partitions).next().unwrap_or_default();
            if found.error_code == ResponseError::OffsetOutOfRange.code() {
                return Ok(None);
            }
            check(found.error_code).and_then(|()| batches::read(found, offset)).map(Some)
        })
        .await
    }
}

async fn patiently<T>(call: impl Future<Output = Outcome<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(PATIENCE, call).await.map_err(|_| "the broker does not answer".to_owned());
    outcome.and_then(|outcome| outcome.map_err(|error| error.to_string())).map_err(Error::Lost)
}
