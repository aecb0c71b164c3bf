//! The settings that say who may call a server, and how.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

/// What a token allows. `lenswork token create` writes these entries.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// `caller`, `reviewer` or `admin`.
    pub role: Role,
    /// The DSAs that it may use; `parts/*` is all under that folder. By default, all.
    #[serde(default = "Token::every_dsa")]
    pub dsas: Vec<String>,
    /// The SHA-256 of the token, in hexadecimal.
    pub sha256: String,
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
    Admin,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Caller, Self::Reviewer, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Caller => "caller",
            Self::Reviewer => "reviewer",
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
