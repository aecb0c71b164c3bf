//! `lenswork.yaml`.

use std::{
    num::{NonZeroU64, NonZeroUsize},
    path::PathBuf,
    time::Duration,
};

use indexmap::IndexMap;
use lenswork_connect::{
    Connection,
    delivery::{MailConfig, SiteConfig},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CalendarConfig, Cluster, Limits, Tls, Token};
use crate::dsa::{Span, Variable};

pub const SETTINGS_FILE: &str = "lenswork.yaml";

/// A project's settings: `lenswork.yaml`. The file and each of its keys are optional.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The server's address. By default `127.0.0.1:2229`; any but loopback needs `tokens` and `tls`. Read at the start.
    pub listen: String,
    /// The server's certificate and key; or `proxy`, if a proxy in front of it ends TLS. Which of these is read at the start.
    pub tls: Option<Tls>,
    /// Who may call, by name. Without any, every program on the server's machine may.
    pub tokens: IndexMap<String, Token>,
    /// The data folder. By default `.lenswork`. Read at the start.
    pub data: PathBuf,
    /// The folder of the files that steps read and write. By default `files`.
    pub files: PathBuf,
    /// How many jobs of each priority run at once. Read at the start.
    pub slots: Slots,
    /// The memory of an `sql` step, which then spills to disk, of a lookup's table, and of a `match` step. By default
    /// 256, and 4096 for `match`.
    pub step_memory_mb: Option<NonZeroU64>,
    /// New jobs are refused while the data folder's disk has less room. By default 256. Read at the start.
    pub min_free_disk_mb: u64,
    /// What callers may ask of the server.
    pub limits: Limits,
    /// How long the audit log is kept. By default `400d`.
    pub audit_retention: Span,
    /// Databases and Kafka, by name.
    pub connections: IndexMap<String, Connection>,
    /// Where the DSAs with `engine: cluster` run.
    pub cluster: Option<Cluster>,
    /// The server that sends mail.
    pub mail: Option<MailConfig>,
    /// The places to which results can be uploaded, by name.
    pub ftp: IndexMap<String, SiteConfig>,
    /// How long mail and uploads are tried.
    pub delivery: Patience,
    /// The address at which people open the console, for the links in mail.
    pub public_url: Option<String>,
    /// Which days are worked, by a name that a DSA's `calendar` gives.
    pub calendars: IndexMap<String, CalendarConfig>,
    /// Variables that no single DSA declares, by name.
    pub variables: IndexMap<String, Variable>,
    /// What `Job.projectId` gives. By default, the name of the project's folder.
    pub project: Option<String>,
    /// The program that runs `python` tasks. By default `python3`.
    pub python: PathBuf,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:2229".to_owned(),
            tls: None,
            tokens: IndexMap::new(),
            data: ".lenswork".into(),
            files: "files".into(),
            slots: Slots::default(),
            step_memory_mb: None,
            min_free_disk_mb: 256,
            limits: Limits::default(),
            audit_retention: Span(Duration::from_hours(400 * 24)),
            connections: IndexMap::new(),
            cluster: None,
            mail: None,
            ftp: IndexMap::new(),
            delivery: Patience::default(),
            public_url: None,
            calendars: IndexMap::new(),
            variables: IndexMap::new(),
            project: None,
            python: "python3".into(),
        }
    }
}

/// The slots of each priority.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Slots {
    /// By default 2.
    pub low: NonZeroUsize,
    /// By default 8.
    pub medium: NonZeroUsize,
    /// By default 16.
    pub high: NonZeroUsize,
}

impl Default for Slots {
    fn default() -> Self {
        let [low, medium, high] = [2, 8, 16].map(|slots| NonZeroUsize::new(slots).unwrap_or(NonZeroUsize::MIN));
        Self { low, medium, high }
    }
}

/// How long a delivery is tried.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Delivery")]
pub struct Patience {
    /// It is given up after this long. By default `24h`.
    pub retry_for: Span,
    /// A try ends when its server has been silent for this long. By default `60s`.
    pub timeout: Span,
}

impl Default for Patience {
    fn default() -> Self {
        Self { retry_for: Span(Duration::from_hours(24)), timeout: Span(Duration::from_secs(60)) }
    }
}
