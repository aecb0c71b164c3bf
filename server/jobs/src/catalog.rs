//! The project's DSAs, kept in step with their files.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use lenswork_engine::{
    Plan, Project,
    project::{Role, no_dsa},
};
use lenswork_tables::names;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Caller, Error, Jobs, Reason, Result};

/// How long to wait before looking at files again. Looking, unlike being told, also works on network disks and when a
/// link to the folder is swapped. However many files there are, it takes only half a percent of a core.
pub fn pause_after(looking: Duration) -> Duration {
    (looking * 200).clamp(Duration::from_millis(300), Duration::from_secs(15))
}

pub struct Catalog {
    root: PathBuf,
    project: watch::Sender<Arc<Project>>,
    /// Held while reloading.
    fingerprint: Mutex<Vec<(PathBuf, u64, Option<SystemTime>)>>,
}

impl Catalog {
    pub fn load(root: PathBuf) -> Self {
        let fingerprint = Mutex::new(Project::fingerprint(&root));
        Self { project: watch::Sender::new(Arc::new(read(&root, None))), fingerprint, root }
    }

    /// Reads only the settings, and the DSAs when they are first needed.
    pub fn unread(root: PathBuf) -> Self {
        Self { project: watch::Sender::new(Arc::new(Project::unread(&root))), fingerprint: Mutex::default(), root }
    }

    pub fn project(&self) -> Arc<Project> {
        self.project.borrow().clone()
    }

    pub(crate) fn watch(&self) -> watch::Receiver<Arc<Project>> {
        self.project.subscribe()
    }

    /// Returns how long it took to look for changes. `on_change` gets the project as it was and as it is.
    fn reload(&self, on_change: impl FnOnce(&Project, &Project)) -> Duration {
        let (mut known, began) = (self.fingerprint.lock(), Instant::now());
        let (current, took) = (Project::fingerprint(&self.root), began.elapsed());
        if *known != current {
            let (before, is_first) = (self.project(), std::mem::replace(&mut *known, current).is_empty());
            let after = Arc::new(read(&self.root, Some(&before)));
            (!is_first).then(|| on_change(&before, &after));
            self.project.send_replace(after);
        }
        took
    }

    fn find(&self, caller: &Caller, name: &str) -> Result<Arc<Plan>> {
        let project = self.project();
        match project.dsas.get(name) {
            Some(Ok(plan)) => Ok(plan.clone()),
            Some(Err(problems)) => {
                let count = names::count(problems.len(), "mistake");
                // A mistake may quote the DSA's SQL.
                let first =
                    if caller.role == Role::Admin { format!("; the first is {}", problems[0]) } else { String::new() };
                Err(Error::new(
                    Reason::DsaInvalid,
                    format!("the DSA `{name}` has {count}, which `lenswork check` shows{first}"),
                ))
            }
            None => {
                Err(Error::new(Reason::DsaNotFound, no_dsa(name, project.dsas.keys().filter(|it| caller.may_use(it)))))
            }
        }
    }
}

fn read(root: &std::path::Path, previous: Option<&Project>) -> Project {
    let project = Project::load(root, previous);
    for problem in &project.problems {
        tracing::error!(file = problem.file.path, line = problem.line(), "{}", problem.message);
    }
    // A job of the night should not be the first to notice.
    for (name, connection) in &project.environment.settings.connections {
        if let Some(fault) = connection.password.as_ref().and_then(|secret| secret.fault(root)) {
            tracing::warn!(connection = name, "its password cannot be read: {fault}");
        }
    }
    tracing::info!(dsas = project.dsas.values().flatten().count(), mistakes = project.problems.len(), "project loaded");
    project
}

impl Jobs {
    /// The last good version of a DSA. A file that was saved a moment ago is found too. The data folder's owner may
    /// name any file by its absolute path.
    pub async fn plan(self: &Arc<Self>, caller: &Caller, name: &str) -> Result<Arc<Plan>> {
        if !caller.may_use(name) {
            let message = format!("the token `{}` may not use the DSA {}", caller.name, names::list([name]));
            return Err(Error::new(Reason::PermissionDenied, message));
        }
        if caller.is_owner && name.starts_with('/') {
            let path = PathBuf::from(name);
            let plan = tokio::task::spawn_blocking(move || Project::load_dsa(&path)).await?;
            let plan = plan.map_err(|error| Error::new(Reason::DsaNotFound, format!("cannot read {name}: {error}")))?;
            return plan.map(Arc::new).map_err(|problems| Error::new(Reason::DsaInvalid, problems[0].to_string()));
        }
        if let Ok(plan) = self.catalog.find(caller, name) {
            return Ok(plan);
        }
        self.reload().await?;
        self.catalog.find(caller, name)
    }

    pub(crate) async fn reload(self: &Arc<Self>) -> Result<Duration> {
        let jobs = self.clone();
        Ok(tokio::task::spawn_blocking(move || jobs.catalog.reload(|before, after| jobs.audit_changes(before, after)))
            .await?)
    }

    pub(crate) async fn reload_continually(self: Arc<Self>) {
        let mut took = Duration::ZERO;
        loop {
            let looked =
                self.reload().await.inspect_err(|error| tracing::error!(%error, "the project could not be reloaded"));
            // A look that was held up once says nothing of the next.
            let last = std::mem::replace(&mut took, looked.unwrap_or_default());
            tokio::time::sleep(pause_after(last.min(took))).await;
        }
    }
}
