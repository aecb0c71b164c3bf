//! What starts a DSA, beside a caller and the clock.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Priority, Span};

/// What starts a DSA. It has one of `event`, `kafka`, `file` and `job`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    /// The name under which `PublishEvent` sends messages.
    pub event: Option<String>,
    /// A topic, each of whose messages makes a job.
    pub kafka: Option<Kafka>,
    /// Files under the project's `files` folder, such as `inbox/*.csv`. Each makes a job when it has arrived.
    pub file: Option<String>,
    /// How long a file must stay unchanged to have arrived. By default 3 seconds.
    pub settle: Option<Span>,
    /// A DSA, each of whose completed jobs makes one.
    pub job: Option<String>,
    /// `low`, `medium` (the default) or `high`.
    #[serde(default)]
    pub priority: Priority,
}

/// A topic of Kafka.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kafka {
    /// A connection of `lenswork.yaml`, whose URL starts with `kafka://`.
    pub connection: String,
    /// Its name.
    pub topic: String,
    /// Where to start in a topic that it has never read: `earliest` (the default), or `latest`.
    #[serde(default)]
    pub start: Start,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    #[default]
    Earliest,
    Latest,
}
