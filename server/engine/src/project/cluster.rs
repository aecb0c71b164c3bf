//! Where a DSA with `engine: cluster` runs.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

pub const SCHEDULER_ADDRESS: &str = "127.0.0.1:50050";

/// A Ballista [cluster](cluster.md).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cluster {
    /// The scheduler's address. By default `127.0.0.1:50050`.
    #[serde(default = "default_scheduler")]
    pub scheduler: String,
    /// A folder that the server and all executors share, or `s3://BUCKET/PATH`.
    pub storage: String,
    /// Into how many tasks a large step is cut at least. By default 16; take about twice the cluster's cores.
    #[serde(default = "default_partitions")]
    pub partitions: NonZeroU16,
}

fn default_scheduler() -> String {
    SCHEDULER_ADDRESS.to_owned()
}

fn default_partitions() -> NonZeroU16 {
    NonZeroU16::new(16).unwrap_or(NonZeroU16::MIN)
}
