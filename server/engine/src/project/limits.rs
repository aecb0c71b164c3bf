//! What callers may ask of a server.

use std::{num::NonZeroUsize, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::dsa::Span;

/// The server's [limits](limits.md).
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// The size of one job's input. By default 102,400.
    pub upload_mb: NonZeroUsize,
    /// The jobs of one caller that have not ended. By default 100,000.
    pub queued_jobs: NonZeroUsize,
    /// How long a job may run at a stretch. By default `24h`.
    pub job_time: Span,
    /// The memory of all of one job's steps together. By default 8,192, or twice `step_memory_mb` if that is more.
    pub job_memory_mb: Option<NonZeroUsize>,
    /// The connections that are open at once. By default 10,000.
    pub connections: NonZeroUsize,
    /// The calls that are under way at once. By default 20,000.
    pub calls: NonZeroUsize,
    /// The size of all requests that are being received or worked on. By default 1,024.
    pub requests_mb: NonZeroUsize,
    /// How long a client may send nothing, or read nothing. By default `10m`.
    pub client_timeout: Span,
}

impl Default for Limits {
    fn default() -> Self {
        let [upload_mb, queued_jobs, connections, calls, requests_mb] =
            [102_400, 100_000, 10_000, 20_000, 1024].map(|most| NonZeroUsize::new(most).unwrap_or(NonZeroUsize::MIN));
        let (job_time, client_timeout) = (Span(Duration::from_hours(24)), Span(Duration::from_mins(10)));
        Self { upload_mb, queued_jobs, job_time, job_memory_mb: None, connections, calls, requests_mb, client_timeout }
    }
}
