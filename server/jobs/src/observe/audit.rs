//! Who did what: a file of JSON lines for each day.
//!
//! They are kept far longer than jobs, so in the store they would soon be most of it. A line is written before its call
//! is answered, and synced within a second, since a sync of its own would double the time of a small job.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use lenswork_engine::Project;
use lenswork_store::AUDIT_FOLDER;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Caller, JobId, Jobs};

const SYNC_INTERVAL: Duration = Duration::from_secs(1);
const MOST_DETAIL_BYTES: usize = 300;
/// Anyone who reaches the port can be refused, and must not be able to fill the disk so.
const MOST_REFUSALS_A_MINUTE: usize = 100;
const EXTENSION: &str = "jsonl";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Start,
    Read,
    Cancel,
    Retry,
    Delete,
    Decide,
    Publish,
    Set,
    Reset,
    Pause,
    Resume,
    Backfill,
    Test,
    Backup,
    Restore,
    SignIn,
    SignOut,
    Refused,
    Serve,
    Stop,
    /// Of the project's files.
    Change,
}

/// Later releases must read it, so a field may be added only with a default.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    #[serde(flatten)]
    pub deed: Deed,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Deed {
    pub who: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub from: String,
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// Names only: no row, parameter or value.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub what: String,
}

pub struct Audit {
    folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    file: Option<(NaiveDate, Arc<File>)>,
    unsynced: Vec<Arc<File>>,
    minute: i64,
    /// The reads and refusals of this minute. Pages and polls would repeat them.
    recent: HashSet<Deed>,
    refusals: usize,
}

impl Audit {
    pub(crate) fn new(data: &Path) -> Self {
        Self { folder: data.join(AUDIT_FOLDER), state: Mutex::default() }
    }

    /// A full disk must not keep anyone from deleting jobs, so a line that cannot be written goes to the server's log.
    pub(crate) fn write(&self, mut deed: Deed) {
        let (mut state, time) = (self.state.lock(), Utc::now());
        deed.what.truncate(deed.what.floor_char_boundary(MOST_DETAIL_BYTES));
        if std::mem::replace(&mut state.minute, time.timestamp() / 60) != state.minute {
            (state.recent, state.refusals) = Default::default();
        }
        let is_refusal = deed.action == Action::Refused;
        if is_refusal && state.refusals > MOST_REFUSALS_A_MINUTE
            || (is_refusal || deed.action == Action::Read) && !state.recent.insert(deed.clone())
        {
            return;
        }
        state.refusals += usize::from(is_refusal);
        if is_refusal && state.refusals > MOST_REFUSALS_A_MINUTE {
            "this minute's further refusals are left out".clone_into(&mut deed.what);
        }
        let line = serde_json::to_string(&Entry { time, deed }).unwrap_or_default() + "\n";
        if let Err(error) = self.append(&mut state, time.date_naive(), &line) {
            tracing::error!(%error, line = line.trim_end(), "the audit log cannot be written");
        }
    }

    fn append(&self, state: &mut State, today: NaiveDate, line: &str) -> io::Result<()> {
        let file = match state.file.take() {
            Some((day, file)) if day == today => file,
            _ => {
                let path = self.folder.join(today.to_string()).with_extension(EXTENSION);
                let (mut file, mut last) = (File::options().create(true).read(true).append(true).open(path)?, [b'\n']);
                // A full disk or a power cut may have left half a line.
                file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
                file.write_all(if last == *b"\n" { b"" } else { b"\n" })?;
                state.unsynced.push(File::open(&self.folder)?.into());
                file.into()
            }
        };
        (&*file).write_all(line.as_bytes())?;
        state.unsynced.extend((!state.unsynced.iter().any(|it| Arc::ptr_eq(it, &file))).then(|| file.clone()));
        state.file = Some((today, file));
        Ok(())
    }

    pub(crate) fn sync(&self) {
        let unsynced = std::mem::take(&mut self.state.lock().unsynced);
        if let Err(error) = unsynced.iter().try_for_each(|file| file.sync_data()) {
            tracing::error!(%error, "the audit log cannot be synced");
        }
    }

    /// Oldest first.
    fn days(&self) -> io::Result<Vec<(NaiveDate, PathBuf)>> {
        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|end| end == EXTENSION));
        let mut days = Vec::from_iter(paths.filter_map(|path| Some((path.file_stem()?.to_str()?.parse().ok()?, path))));
        days.sort();
        Ok(days)
    }

    /// A day goes when its last moment is older than `kept`.
    pub(crate) fn expire(&self, kept: Duration) -> io::Result<()> {
        let first = TimeDelta::from_std(kept).ok().and_then(|kept| Utc::now().checked_sub_signed(kept));
        let old = self.days()?.into_iter().filter(|(day, _)| first.is_some_and(|first| *day < first.date_naive()));
        old.into_iter().try_for_each(|(_, path)| fs::remove_file(path))
    }

    /// Gives `take` the entries of a data folder from `since` on, whether or not a server holds it.
    pub fn read(data: &Path, since: DateTime<Utc>, mut take: impl FnMut(Entry) -> io::Result<()>) -> io::Result<()> {
        for (_, path) in Self::new(data).days()?.into_iter().filter(|(day, _)| *day >= since.date_naive()) {
            for line in BufReader::new(File::open(path)?).split(b'\n') {
                let entry = serde_json::from_slice::<Entry>(&line?).ok();
                entry.filter(|entry| entry.time >= since).map_or(Ok(()), &mut take)?;
            }
        }
        Ok(())
    }
}

impl Jobs {
    /// For what `caller` has just done.
    pub fn audit(&self, caller: &Caller, action: Action, job: Option<JobId>, what: impl Into<String>) {
        self.audit.write(caller.deed(action, job, what.into()));
    }

    pub(crate) fn audit_own(&self, action: Action, what: String) {
        self.audit.write(Deed { who: "(server)".to_owned(), from: String::new(), action, job: None, what });
    }

    pub(crate) async fn sync_audit_continually(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SYNC_INTERVAL).await;
            let jobs = self.clone();
            let _ = tokio::task::spawn_blocking(move || jobs.audit.sync()).await;
        }
    }

    /// The files do not say who has edited them; the project's git history does.
    pub(crate) fn audit_changes(&self, before: &Project, after: &Project) {
        let [tokens_before, tokens] = [before, after].map(|project| &project.environment.settings.tokens);
        let changed = tokens.iter().filter(|(name, token)| tokens_before.get(*name) != Some(token));
        let changed = changed.map(|(name, token)| format!("the token `{name}` is in force, as {}", token.role.name()));
        let revoked = tokens_before.keys().filter(|name| !tokens.contains_key(*name));
        let version = |project: &Project, name: &str| Some(project.dsas.get(name)?.as_ref().ok()?.version.clone());
        let names = after.dsas.keys().chain(before.dsas.keys().filter(|name| !after.dsas.contains_key(*name)));
        let dsas = names.filter(|name| version(before, name) != version(after, name)).map(|name| {
            version(after, name)
                .map_or(format!("the DSA `{name}` is removed"), |it| format!("the DSA `{name}` is at {it}"))
        });
        let all = changed.chain(revoked.map(|name| format!("the token `{name}` is revoked"))).chain(dsas);
        all.for_each(|what| self.audit_own(Action::Change, what));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_a_flood_and_old_days_cost_no_other_entry() {
        let data = tempfile::tempdir().unwrap();
        let (audit, today) = (Audit::new(data.path()), Utc::now().date_naive());
        fs::create_dir(&audit.folder).unwrap();
        for age in [0, 2, 4] {
            fs::write(audit.folder.join(format!("{}.jsonl", today - TimeDelta::days(age))), "{\"time\":").unwrap();
        }
        let write = |action, what: &str| audit.write(Caller::local().deed(action, None, what.to_owned()));
        (0..1000).for_each(|count| write(Action::Refused, &count.to_string()));
        write(Action::Pause, "a\nb");
        audit.expire(Duration::from_hours(3 * 24)).unwrap();
        assert_eq!(audit.days().unwrap().len(), 2);

        let mut all = Vec::new();
        let take = |entry: Entry| {
            all.push(entry.deed.what);
            Ok(())
        };
        Audit::read(data.path(), DateTime::UNIX_EPOCH, take).unwrap();
        assert_eq!([&all[0], &all[all.len() - 1]], ["0", "a\nb"]);
        // The minute may have turned.
        assert!(all.len() <= 2 * (MOST_REFUSALS_A_MINUTE + 2) && all.iter().any(|what| what.contains("left out")));
    }
}
