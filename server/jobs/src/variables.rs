//! Lasting variables and their history. Whoever changes one holds its turn, so no two changes race.

use std::sync::Arc;

use chrono::{DateTime, Utc, serde::ts_microseconds};
use lenswork_engine::dsa::{Variable, VariableKey};
use lenswork_store::{Changes, Order};
use lenswork_tables::names;
use serde::{Deserialize, Serialize};

use crate::{Action, Caller, Error, JobId, Jobs, Reason, Result, keys, ledger::Ledger, turns::Claim};

/// The revision of each variable, as a job last read or wrote it.
pub type Revisions = Vec<(VariableKey, u64)>;

const HISTORY_LENGTH: u64 = 1000;

/// One change of a variable. Stored as JSON, so a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    pub key: VariableKey,
    /// `None` means its default.
    pub value: Option<String>,
    /// From 1.
    pub revision: u64,
    #[serde(with = "ts_microseconds")]
    pub time: DateTime<Utc>,
    pub job: Option<JobId>,
    pub by: String,
}

/// A variable as a caller sees it.
pub struct Shown {
    pub key: VariableKey,
    pub declared: Option<Variable>,
    pub setting: Option<Setting>,
}

impl Ledger {
    pub fn setting(&self, key: &VariableKey) -> Result<Option<Setting>> {
        Ok(self.store.get(&keys::variable(key))?.map(|stored| serde_json::from_slice(&stored)).transpose()?)
    }

    pub fn revision(&self, key: &VariableKey) -> Result<u64> {
        Ok(self.setting(key)?.map_or(0, |setting| setting.revision))
    }

    /// Adds the change to `changes`, unless the same job has made it already.
    pub fn set(
        &self,
        key: &VariableKey,
        value: Option<String>,
        job: Option<JobId>,
        by: String,
        changes: &mut Changes,
    ) -> Result<Setting> {
        let last = self.setting(key)?;
        changes.remove(keys::detail(key));
        if let Some(same) =
            last.as_ref().filter(|last| job.is_some() && (last.job, &last.by, &last.value) == (job, &by, &value))
        {
            return Ok(same.clone());
        }
        let revision = last.map_or(0, |last| last.revision) + 1;
        let setting = Setting { key: key.clone(), value, revision, time: Utc::now(), job, by };
        let stored = bytes::Bytes::from(serde_json::to_vec(&setting)?);
        changes.put(keys::variable(key), stored.clone());
        changes.put(keys::history(key, revision), stored);
        changes.remove(keys::history(key, revision.saturating_sub(HISTORY_LENGTH)));
        Ok(setting)
    }

    pub fn settings(&self, range: std::ops::Range<Vec<u8>>, order: Order, limit: usize) -> Result<Vec<Setting>> {
        self.scan(range, order, limit)?.iter().map(|(_, stored)| Ok(serde_json::from_slice(stored)?)).collect()
    }
}

impl Jobs {
    /// The declaration, and the key with its parameters' names checked.
    async fn declared(self: &Arc<Self>, caller: &Caller, key: &VariableKey) -> Result<Variable> {
        caller.require_everything("variables")?;
        self.reload().await?;
        let project = self.catalog.project();
        // The mark of a DSA that is gone, or that lies outside `dsas/`, can still be seen and reset.
        let stored = self
            .ledger
            .setting(key)?
            .map(|_| Variable { per: key.per.keys().cloned().collect(), ..Variable::default() });
        let variable = project.variable(&key.name).or(stored).ok_or_else(|| {
            let hint = names::hint(&key.name, project.variables.keys());
            Error::new(
                Reason::VariableNotFound,
                format!("the project declares no variable {}; {hint}", names::list([&key.name])),
            )
        })?;
        if key.per.len() != variable.per.len() || !variable.per.iter().all(|param| key.per.contains_key(param)) {
            let per = if variable.per.is_empty() { "no parameter".to_owned() } else { names::list(&variable.per) };
            return Err(Error::invalid(format!("`{}` has a value for each of {per}; name exactly those", key.name)));
        }
        Ok(variable)
    }

    /// By name. A variable that has no stored value is listed with its default.
    pub async fn variables(self: &Arc<Self>, caller: &Caller, name: Option<&str>) -> Result<Vec<Shown>> {
        caller.require_everything("variables")?;
        self.reload().await?;
        let project = self.catalog.project();
        let settings = self.ledger.settings(keys::variables(name), Order::Ascending, usize::MAX)?;
        let unset = project.variables.keys().filter(|declared| name.is_none_or(|name| name == *declared));
        let unset = unset.filter(|declared| !settings.iter().any(|setting| setting.key.name == **declared));
        let unset: Vec<_> =
            unset.map(|name| (VariableKey { name: name.clone(), per: Default::default() }, None)).collect();
        let all = settings.into_iter().map(|setting| (setting.key.clone(), Some(setting))).chain(unset);
        let mut shown: Vec<Shown> =
            all.map(|(key, setting)| Shown { declared: project.variable(&key.name), key, setting }).collect();
        shown.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(shown)
    }

    pub async fn variable(self: &Arc<Self>, caller: &Caller, key: VariableKey) -> Result<Shown> {
        Ok(Shown { declared: Some(self.declared(caller, &key).await?), setting: self.ledger.setting(&key)?, key })
    }

    /// Newest first.
    pub async fn history(self: &Arc<Self>, caller: &Caller, key: VariableKey) -> Result<Vec<Shown>> {
        let declared = Some(self.declared(caller, &key).await?);
        let settings = self.ledger.settings(
            keys::history(&key, 0)..keys::history(&key, u64::MAX),
            Order::Descending,
            usize::MAX,
        )?;
        Ok(settings
            .into_iter()
            .map(|it| Shown { key: key.clone(), declared: declared.clone(), setting: Some(it) })
            .collect())
    }

    /// `None` gives it its default again.
    pub async fn set_variable(
        self: &Arc<Self>,
        caller: &Caller,
        key: VariableKey,
        value: Option<String>,
    ) -> Result<Shown> {
        let declared = self.declared(caller, &key).await?;
        let read = |value: String| declared.read(&value)?.ok_or_else(|| "it needs a value".to_owned());
        let value =
            value.map(read).transpose().map_err(|cause| Error::invalid(format!("variable `{}`: {cause}", key.name)))?;
        let ticket = self.turns.line_up(vec![Claim::on_value(key.clone(), None)]);
        self.unless_stopping(ticket.wait()).await?;
        let (jobs, caller) = (self.clone(), caller.clone());
        self.detached(async move {
            let (_ticket, mut changes) = (ticket, Changes::default());
            let setting = jobs.ledger.set(&key, value, None, caller.name.clone(), &mut changes)?;
            jobs.ledger.store.commit(changes).await?;
            jobs.audit(&caller, if setting.value.is_some() { Action::Set } else { Action::Reset }, None, &key.name);
            Ok(Shown { key, declared: Some(declared), setting: Some(setting) })
        })
        .await
    }
}
