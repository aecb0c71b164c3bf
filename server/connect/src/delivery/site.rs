//! A folder on an FTP or SFTP server, in which a file gets its name only when it is whole.

use std::{path::Path, time::Duration};

use lenswork_tables::write::Format;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::fs::File;

use super::{Failure, Mistake, Outcome, Place, Watchdog, ftp, read_format, sftp};
use crate::Secret;

/// A place to which results are uploaded.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ftp")]
pub struct SiteConfig {
    /// `sftp://USER@HOST:PORT/FOLDER`, `ftps://` or `ftp://`. `/~/FOLDER` lies in the user's own.
    url: String,
    /// Where the password comes from; beside a `key`, the key's passphrase.
    password: Option<Secret>,
    /// For SFTP: where the user's private key comes from.
    key: Option<Secret>,
    /// For SFTP: the server's fingerprint, `SHA256:…`, as `ssh-keyscan HOST | ssh-keygen -lf -` prints it.
    host_key: Option<String>,
    /// `csv`, `tsv`, `xlsx`, `jsonl` or `parquet`. By default `txt`, with the job's separator.
    format: Option<String>,
    /// A file's name without its extension, made of `{dsa}`, `{job}` and `{step}`. By default `{step}-{job}`.
    name: Option<String>,
}

/// A checked [`SiteConfig`].
pub struct Site {
    pub(super) place: Place,
    pub(super) key: Option<Secret>,
    pub(super) host_key: String,
    pub format: Option<Format>,
    pub name: String,
}

/// A session in the site's folder.
pub(super) trait Remote: Sized {
    async fn open(site: &Site) -> Outcome<Self>;
    async fn write(&mut self, name: &str, file: &mut File, watchdog: &Watchdog) -> Outcome;
    /// Whether it may replace a file is the server's choice.
    async fn rename(&mut self, from: &str, to: &str) -> Outcome;
    async fn remove(&mut self, name: &str) -> Outcome;
    async fn has_file(&mut self, name: &str) -> bool;
    async fn close(self);
}

impl Site {
    pub fn new(config: &SiteConfig, project: &Path) -> Result<Self, Mistake> {
        let schemes = [("sftp", 22), ("ftps", 21), ("ftp", 21)];
        let place = Place::new(&config.url, &schemes, config.password.as_ref(), project)?;
        let name = config.name.clone().unwrap_or_else(|| "{step}-{job}".to_owned());
        let rest = ["{dsa}", "{job}", "{step}"].iter().fold(name.clone(), |rest, part| rest.replace(part, "x"));
        let mistake = match (place.scheme == "sftp", config.host_key.as_deref()) {
            _ if rest.is_empty() || rest.contains(|c: char| "{}/\\".contains(c) || c.is_control()) => {
                ("name", "write a file's name without a folder, in which {dsa}, {job} and {step} may stand")
            }
            (false, _) if config.host_key.is_some() || config.key.is_some() => ("url", "keys are for sftp://"),
            (false, _) if place.scheme == "ftp" && place.tls.authority.is_some() => ("url", "TLS needs ftps://"),
            (true, _) if place.user.is_empty() || config.key.is_none() && place.password.is_none() => {
                ("url", "SFTP needs a user, as in sftp://USER@HOST, and a `key` or a `password`")
            }
            (true, written) if !written.is_some_and(sftp::is_fingerprint) => (
                "host_key",
                "SFTP needs the server's `host_key`, SHA256:…; `ssh-keyscan HOST | ssh-keygen -lf -` prints it",
            ),
            (_, host_key) => {
                return Ok(Self {
                    key: config.key.as_ref().map(|key| key.within(project)),
                    host_key: host_key.unwrap_or_default().to_owned(),
                    format: read_format(config.format.as_deref())?,
                    name,
                    place,
                });
            }
        };
        Err((mistake.0, mistake.1.to_owned()))
    }

    /// Its URL, which holds no secret.
    pub fn url(&self) -> String {
        self.place.to_string()
    }

    /// Empty for the user's own.
    pub(super) fn folder(&self) -> &str {
        let path = &self.place.path;
        path.strip_prefix("/~")
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .map_or(path, |it| it.trim_matches('/'))
    }

    /// Logs in, and enters the folder.
    pub async fn test(&self, patience: Duration) -> Outcome {
        self.upload(Vec::new(), "", patience, &mut Vec::new()).await
    }

    /// Uploads those that are not among `reached`, and adds them. No file is renamed until all are whole. A try with the
    /// same `id` takes over what an earlier one has left.
    pub async fn upload(
        &self,
        files: Vec<(String, File)>,
        id: &str,
        patience: Duration,
        reached: &mut Vec<String>,
    ) -> Outcome {
        let numbered = files.into_iter().enumerate().filter(|(_, (name, _))| !reached.contains(name));
        let uploads = numbered.map(|(at, (name, file))| Upload { name, draft: format!(".lenswork-{id}-{at}"), file });
        match self.place.scheme.as_str() {
            "sftp" => upload::<sftp::Session>(self, uploads.collect(), patience, reached).await,
            _ => upload::<ftp::Session>(self, uploads.collect(), patience, reached).await,
        }
    }
}

struct Upload {
    name: String,
    draft: String,
    file: File,
}

async fn upload<R: Remote>(
    site: &Site,
    mut uploads: Vec<Upload>,
    patience: Duration,
    reached: &mut Vec<String>,
) -> Outcome {
    let watchdog = Watchdog::default();
    let mut remote = watchdog.watch(patience, R::open(site)).await?;
    let outcome: Outcome = async {
        for Upload { name, draft, file } in &mut uploads {
            let written = watchdog.watch(patience, remote.write(draft, file, &watchdog)).await;
            written.map_err(|it| it.within(format!("writing `{name}`")))?;
        }
        for Upload { name, draft, .. } in &uploads {
            let named = watchdog.watch(patience, replace(&mut remote, draft, name)).await;
            named.map_err(|it| it.in_doubt().within(format!("naming `{name}`")))?;
            reached.push(name.clone());
        }
        Ok(())
    }
    .await;
    let tidy = async {
        for upload in uploads.iter().filter(|upload| !reached.contains(&upload.name)) {
            let _ = remote.remove(&upload.draft).await;
        }
        remote.close().await;
    };
    let _ = tokio::time::timeout(Duration::from_secs(1), tidy).await;
    outcome
}

/// Where a server will not rename over a file, that one steps aside first, and comes back if the new one fails.
async fn replace(remote: &mut impl Remote, draft: &str, name: &str) -> Result<(), Failure> {
    let (Err(refusal), aside) = (remote.rename(draft, name).await, format!("{draft}-old")) else { return Ok(()) };
    if !refusal.is_answer() || !remote.has_file(name).await {
        return Err(refusal);
    }
    let _ = remote.remove(&aside).await;
    remote.rename(name, &aside).await?;
    let renamed = remote.rename(draft, name).await;
    let _ = if renamed.is_ok() { remote.remove(&aside).await } else { remote.rename(&aside, name).await };
    renamed
}
