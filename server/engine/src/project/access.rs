//! The settings that say who may call a server, and how.

use std::{fmt, path::PathBuf};

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Deserialize;

/// What a token allows. `lenswork token create` writes these entries.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// `caller`, `reviewer`, `monitor` or `admin`.
    pub role: Role,
    /// The DSAs that it may use; `parts/*` is all under that folder. By default, all.
    #[serde(default = "Token::every_dsa")]
    pub dsas: Vec<String>,
    /// The SHA-256 of the token, in hexadecimal.
    pub sha256: String,
    /// When it stops working: a time in UTC or with its offset, or the last day. By default, never.
    pub expires: Option<Expiry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Expiry(pub DateTime<Utc>);

impl TryFrom<String> for Expiry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        crate::dsa::moment(&text, chrono_tz::UTC, true).map(Self)
    }
}

impl fmt::Display for Expiry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format("%FT%TZ").fmt(formatter)
    }
}

impl Token {
    pub fn every_dsa() -> Vec<String> {
        vec!["*".to_owned()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Caller,
    Reviewer,
    Monitor,
    Admin,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Caller, Self::Reviewer, Self::Monitor, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Caller => "caller",
            Self::Reviewer => "reviewer",
            Self::Monitor => "monitor",
            Self::Admin => "admin",
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected {certificate: FILE, key: FILE}, or the word proxy")]
pub enum Tls {
    Here(TlsFiles),
    Elsewhere(Proxy),
}

/// The server's own TLS. Paths count from the project's folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    /// A PEM file with the server's certificate, and then any intermediate ones.
    pub certificate: PathBuf,
    /// A PEM file with its private key.
    pub key: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proxy {
    Proxy,
}
