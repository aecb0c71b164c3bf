//! The project's DSAs, kept in step with their files.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use lenswork_engine::{
    Plan, Project,
    project::{Environment, Role},
};
use lenswork_tables::names;
use parking_lot::{Mutex, RwLock};

use crate::{Caller, Error, Jobs, Reason, Result};

/// Looking, unlike being told, also works on network disks and when a link to the folder is swapped.
const RELOAD_INTERVAL: Duration = Duration::from_millis(300);

pub struct Catalog {
    root: PathBuf,
    project: RwLock<Arc<Project>>,
    /// Held while reloading.
    fingerprint: Mutex<Vec<(PathBuf, u64, Option<SystemTime>)>>,
}

impl Catalog {
    pub fn load(root: PathBuf) -> Self {
        let fingerprint = Mutex::new(Project::fingerprint(&root));
        Self { project: RwLock::new(Arc::new(read(&root, None))), fingerprint, root }
    }

    /// Reads only the settings, and the DSAs when they are first needed.
    pub fn unread(root: PathBuf) -> Self {
        let (dsas, variables, problems) = Default::default();
        let project = Project { environment: Environment::load(&root).0, dsas, variables, problems };
        Self { project: RwLock::new(Arc::new(project)), fingerprint: Mutex::default(), root }
    }

    pub fn project(&self) -> Arc<Project> {
        self.project.read().clone()
    }

    fn reload(&self) {
        let mut known = self.fingerprint.lock();
        let current = Project::fingerprint(&self.root);
        if *known != current {
            *known = current;
            let project = read(&self.root, Some(&self.project()));
            *self.project.write() = Arc::new(project);
        }
    }

    fn find(&self, caller: &Caller, name: &str) -> Result<Arc<Plan>> {
        let project = self.project.read();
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
                let hint = names::hint(name, project.dsas.keys().filter(|known| caller.may_use(known)));
                Err(Error::new(Reason::DsaNotFound, format!("there is no DSA {}; {hint}", names::list([name]))))
            }
        }
    }
}

fn read(root: &std::path::Path, previous: Option<&Project>) -> Project {
    let project = Project::load(root, previous);
    for problem in &project.problems {
        tracing::error!(file = problem.file.path, line = problem.line(), "{}", problem.message);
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

    pub(crate) async fn reload(self: &Arc<Self>) -> Result<()> {
        let jobs = self.clone();
        Ok(tokio::task::spawn_blocking(move || jobs.catalog.reload()).await?)
    }

    pub(crate) async fn reload_continually(self: Arc<Self>) {
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            if let Err(error) = self.reload().await {
                tracing::error!(%error, "the project could not be reloaded");
            }
        }
    }
}
