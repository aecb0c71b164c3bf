//! Reads Kafka's topics. It joins no consumer group: whoever reads keeps the offsets, with what it makes of the messages.

use std::{path::Path, sync::Arc, time::Duration};

use rskafka::{
    BackoffConfig,
    client::{
        ClientBuilder, Credentials, SaslConfig,
        error::{Error as KafkaError, ProtocolError},
        partition::{OffsetAt, PartitionClient, UnknownTopicHandling},
    },
};

use crate::{
    Connection, Error, Result, Secret,
    tls::{Mode, Tls},
};

const FETCH_BYTES: i32 = 1 << 20;
const FETCH_WAIT_MILLIS: i32 = 5000;
/// The client has no limit of its own on a broker that has gone silent.
const PATIENCE: Duration = Duration::from_secs(30);

type Mechanism = fn(Credentials) -> SaslConfig;

pub struct Broker {
    addresses: Vec<String>,
    tls: Tls,
    login: Option<(String, Secret, Mechanism)>,
}

pub struct Partition(PartitionClient);

impl Broker {
    /// `None` for a connection that is not Kafka's.
    pub fn new(connection: &Connection, project: &Path) -> Option<Result<Self, String>> {
        let url = connection.url.strip_prefix("kafka://")?;
        Some(Tls::from_url(url, project).and_then(|(tls, url)| {
            let (place, options) = url.split_once('?').unwrap_or((&url, "sasl=plain"));
            let mechanism: Mechanism = match options {
                "sasl=plain" => SaslConfig::Plain,
                "sasl=scram-sha-256" => SaslConfig::ScramSha256,
                "sasl=scram-sha-512" => SaslConfig::ScramSha512,
                _ => {
                    return Err(
                        "its options are sslmode, sslrootcert, and sasl=plain, scram-sha-256 or scram-sha-512".into()
                    );
                }
            };
            let (user, hosts) = place.rsplit_once('@').map_or((None, place), |(user, hosts)| (Some(user), hosts));
            let login = match (user, connection.secret(project)) {
                (Some(user), Some(password)) if !user.contains(':') => Some((user.to_owned(), password, mechanism)),
                (None, None) => None,
                _ => return Err("a login is kafka://USER@HOST:PORT, with the connection's `password`".to_owned()),
            };
            let with_port = |host: &str| if host.contains(':') { host.to_owned() } else { format!("{host}:9092") };
            Ok(Self { addresses: hosts.trim_end_matches('/').split(',').map(with_port).collect(), tls, login })
        }))
    }

    async fn connect(&self) -> Result<rskafka::client::Client> {
        let backoff = BackoffConfig { deadline: Some(Duration::from_secs(2)), ..BackoffConfig::default() };
        let mut builder = ClientBuilder::new(self.addresses.clone()).client_id("lenswork").backoff_config(backoff);
        // A broker's port has TLS or has not, so there is none to prefer. A password never leaves the machine without.
        let mode = match self.tls.mode(self.addresses[0].rsplit_once(':').map_or("", |(host, _)| host)) {
            Mode::Prefer if self.login.is_some() => Mode::Verify,
            mode => mode,
        };
        if matches!(mode, Mode::Require | Mode::Verify) {
            builder = builder.tls_config(Arc::new(self.tls.client_config(mode)?));
        }
        if let Some((user, password, mechanism)) = &self.login {
            builder = builder.sasl_config(mechanism(Credentials::new(user.clone(), password.read()?)));
        }
        patiently(builder.build()).await
    }

    pub async fn test(&self) -> Result<()> {
        patiently(self.connect().await?.list_topics()).await.map(drop)
    }

    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    /// All of the topic's, as they are now.
    pub async fn partitions(&self, topic: &str) -> Result<Vec<Partition>> {
        let client = self.connect().await?;
        let found = patiently(client.list_topics()).await?.into_iter().find(|known| known.name == topic);
        let mut partitions = Vec::new();
        for number in found.ok_or_else(|| Error::Database(format!("there is no topic `{topic}`")))?.partitions {
            partitions
                .push(Partition(patiently(client.partition_client(topic, number, UnknownTopicHandling::Error)).await?));
        }
        Ok(partitions)
    }
}

impl Partition {
    pub fn number(&self) -> i32 {
        self.0.partition()
    }

    /// The offset of its oldest message, or the one that the next will get.
    pub async fn edge(&self, is_end: bool) -> Result<i64> {
        patiently(self.0.get_offset(if is_end { OffsetAt::Latest } else { OffsetAt::Earliest })).await
    }

    /// Waits a while for messages from `offset` on, and gives each with its own. `None` if there is no such offset.
    pub async fn fetch(&self, offset: i64) -> Result<Option<Vec<(i64, Vec<u8>)>>> {
        patiently(async {
            match self.0.fetch_records(offset, 1..FETCH_BYTES, FETCH_WAIT_MILLIS).await {
                Ok((records, _)) => {
                    Ok(Some(records.into_iter().map(|it| (it.offset, it.record.value.unwrap_or_default())).collect()))
                }
                Err(KafkaError::ServerError { protocol_error: ProtocolError::OffsetOutOfRange, .. }) => Ok(None),
                Err(error) => Err(error),
            }
        })
        .await
    }
}

async fn patiently<T>(call: impl Future<Output = Result<T, KafkaError>>) -> Result<T> {
    let outcome = tokio::time::timeout(PATIENCE, call).await.map_err(|_| "the broker does not answer".to_owned());
    outcome.and_then(|outcome| outcome.map_err(|error| error.to_string())).map_err(Error::Lost)
}
