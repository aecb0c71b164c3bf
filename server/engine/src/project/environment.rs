//! What a project's DSAs share: where it is, its settings, and the servers that those name.

use std::{
    collections::{BTreeMap, HashSet},
    io,
    num::NonZeroU64,
    path::{Path, PathBuf},
    sync::Arc,
};

use lenswork_connect::{
    Database,
    delivery::{Mailer, Site},
    kafka::Broker,
};
use lenswork_script::Calendar;
use lenswork_tables::names;

use super::{SETTINGS_FILE, Settings};
use crate::{Problem, yaml::Document};

#[derive(Default)]
pub struct Environment {
    pub root: PathBuf,
    pub settings: Settings,
    /// `None` for one whose entry has a mistake.
    databases: BTreeMap<String, Option<Arc<Database>>>,
    brokers: BTreeMap<String, Broker>,
    mailer: Option<Mailer>,
    sites: BTreeMap<String, Site>,
}

impl Environment {
    /// With the default settings, whatever `root` holds.
    pub fn empty(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    /// Reads as much of the settings as it can, so that the DSAs can be checked even if they have mistakes.
    pub fn load(root: &Path) -> (Arc<Self>, Vec<Problem>) {
        let mut environment = Self::empty(root);
        let path = root.join(SETTINGS_FILE);
        let file = match super::read_file(root, &path) {
            Ok(file) => file,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return (Arc::new(environment), Vec::new()),
            Err(error) => return (Arc::new(environment), vec![super::unreadable(root, &path, &error)]),
        };
        let (mut document, settings) = Document::read::<Settings>(&file);
        environment.settings = settings.unwrap_or_default();
        let mut digests = HashSet::new();
        for (name, token) in &environment.settings.tokens {
            let place = ["tokens", name, "sha256"];
            if name.is_empty() {
                document.report(&place[..2], "a token needs a name");
            } else if token.sha256.len() != 64 || !token.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                document.report(&place, "expected 64 hexadecimal digits, as `lenswork token create` writes them");
            } else if !digests.insert(token.sha256.to_lowercase()) {
                document.report(&place, "another name has the same token");
            }
        }
        for (name, connection) in &environment.settings.connections {
            let report = |message| document.report(&["connections", name, "url"], message);
            match Broker::new(connection, root) {
                Some(broker) => environment.brokers.extend(broker.map_err(report).map(|it| (name.clone(), it))),
                None => {
                    _ = environment
                        .databases
                        .insert(name.clone(), Database::new(connection, root).map_err(report).ok().map(Arc::new))
                }
            }
        }
        let mailer = environment.settings.mail.as_ref().map(|config| Mailer::new(config, root));
        environment.mailer =
            mailer.and_then(|it| it.map_err(|(key, cause)| document.report(&["mail", key], cause)).ok());
        for (name, config) in &environment.settings.ftp {
            let site = Site::new(config, root).map_err(|(key, cause)| document.report(&["ftp", name, key], cause));
            environment.sites.extend(site.map(|site| (name.clone(), site)));
        }
        for (name, variable) in &environment.settings.variables {
            variable.check(name, &mut document);
        }
        (Arc::new(environment), document.into_problems())
    }

    pub fn data_folder(&self) -> PathBuf {
        self.root.join(&self.settings.data)
    }

    pub fn project_id(&self) -> String {
        let folder = || self.root.file_name().unwrap_or_default().display().to_string();
        self.settings.project.clone().unwrap_or_else(folder)
    }

    pub fn calendar(&self, name: &str) -> Result<&Calendar, String> {
        let calendars = &self.settings.calendars;
        let missing = || {
            format!(
                "there is no calendar {} in {SETTINGS_FILE}; {}",
                names::list([name]),
                names::hint(name, calendars.keys())
            )
        };
        calendars.get(name).map(|calendar| &calendar.0).ok_or_else(missing)
    }

    pub fn database(&self, name: &str) -> Result<Arc<Database>, String> {
        match self.databases.get(name) {
            Some(database) => {
                database.clone().ok_or_else(|| format!("the connection `{name}` has a mistake in {SETTINGS_FILE}"))
            }
            None if self.brokers.contains_key(name) => {
                Err(format!("the connection `{name}` is Kafka, and no database"))
            }
            None => Err(format!(
                "there is no connection `{name}` in {SETTINGS_FILE}; {}",
                names::hint(name, self.databases.keys())
            )),
        }
    }

    pub fn broker(&self, name: &str) -> Result<&Broker, String> {
        let hint = || names::hint(name, self.brokers.keys());
        self.brokers
            .get(name)
            .ok_or_else(|| format!("there is no connection `{name}` to Kafka in {SETTINGS_FILE}; {}", hint()))
    }

    /// What a connection leads to. Its URL may hold a secret, and so is no part of this.
    pub fn describe(&self, connection: &str) -> String {
        match (self.broker(connection), self.database(connection)) {
            (Ok(broker), _) => format!("Kafka at `{}`", broker.addresses().join(",")),
            (_, Ok(database)) => {
                let (user, name) = database.user_and_name();
                let parts = [("", name), (" as", user)]
                    .map(|(word, it)| if it.is_empty() { it } else { format!("{word} `{it}`") });
                format!("{}{}", database.dialect().name(), parts.concat())
            }
            (_, Err(cause)) => cause,
        }
    }

    pub fn mailer(&self) -> Result<&Mailer, String> {
        self.mailer.as_ref().ok_or_else(|| match self.settings.mail {
            Some(_) => format!("`mail` has a mistake in {SETTINGS_FILE}"),
            None => format!("no mail can be sent, since {SETTINGS_FILE} has no `mail`"),
        })
    }

    pub fn site(&self, name: &str) -> Result<&Site, String> {
        self.sites.get(name).ok_or_else(|| match self.settings.ftp.contains_key(name) {
            true => format!("the FTP place `{name}` has a mistake in {SETTINGS_FILE}"),
            false => {
                let (quoted, hint) = (names::list([name]), names::hint(name, self.sites.keys()));
                format!("there is no {quoted} under `ftp` in {SETTINGS_FILE}; {hint}")
            }
        })
    }

    pub(crate) fn job_memory_bytes(&self) -> usize {
        let default = || self.step_memory_bytes_or(0).saturating_mul(2).max(8192 << 20);
        self.settings.limits.job_memory_mb.map_or_else(default, |megabytes| megabytes.get().saturating_mul(1 << 20))
    }

    pub(crate) fn step_memory_bytes(&self) -> usize {
        self.step_memory_bytes_or(256)
    }

    pub(crate) fn step_memory_bytes_or(&self, default_mb: u64) -> usize {
        let megabytes = self.settings.step_memory_mb.map_or(default_mb, NonZeroU64::get);
        usize::try_from(megabytes.saturating_mul(1 << 20)).unwrap_or(usize::MAX)
    }
}
