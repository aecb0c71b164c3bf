//! A job for each file that has finished arriving. It looks, since being told does not work on network disks.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use lenswork_engine::{InputKind, Plan};
use lenswork_store::{Changes, Order, Payload};

use crate::{Error, Jobs, Priority, Reason, Result, catalog::pause_after, keys, record::InputForm};

const SETTLE: Duration = Duration::from_secs(3);

/// Each file's identity, and since when it has had that.
type Seen = HashMap<PathBuf, (String, Instant)>;

impl Jobs {
    pub(super) async fn watch_files(self: Arc<Self>, plan: Arc<Plan>, pattern: String) {
        let (mut seen, mut last_error, mut took) = (Seen::new(), None, Duration::ZERO);
        loop {
            let looked = self.take_arrived(&plan, &pattern, &mut seen).await;
            let last = std::mem::replace(&mut took, *looked.as_ref().unwrap_or(&Duration::ZERO));
            super::report(&plan, looked.err().map(|error| error.message), &mut last_error);
            tokio::time::sleep(pause_after(last.min(took))).await;
        }
    }

    /// Returns how long it took to look.
    async fn take_arrived(self: &Arc<Self>, plan: &Arc<Plan>, pattern: &str, seen: &mut Seen) -> Result<Duration> {
        let (folder, pattern) = (plan.environment.root.join(&plan.environment.settings.files), pattern.to_owned());
        let settle = plan.starts.trigger.as_ref().and_then(|trigger| trigger.settle).map_or(SETTLE, |span| span.0);
        let (within, began) = (folder.clone(), Instant::now());
        let found = tokio::task::spawn_blocking(move || find(&within, &pattern)).await?;
        let stored = self.ledger.scan(keys::causes(keys::FILE, plan.name()), Order::Ascending, usize::MAX)?;
        let (mut stored, took, mut before) =
            (HashMap::<_, _>::from_iter(stored), began.elapsed(), std::mem::take(seen));
        for (path, identity) in &found {
            let since = before.remove(path).filter(|(known, _)| known == identity).map_or(began, |(_, since)| since);
            seen.insert(path.clone(), (identity.clone(), since));
        }
        let mut first_error = Ok(took);
        for (path, identity) in found {
            let name = path.strip_prefix(&folder).unwrap_or(&path).display().to_string();
            let key = keys::cause(keys::FILE, plan.name(), &name);
            let known = stored.remove(&key);
            if known.as_deref() != Some(identity.as_bytes()) && began - seen[&path].1 >= settle {
                // One file that cannot be read must not hold up the others.
                let taken = self.take_file(plan, (path, name, identity), &key, known).await;
                first_error = first_error.and_then(|took| taken.map(|()| took));
            }
        }
        // A folder that looks empty may be a disk that is away, so files are forgotten only while others show.
        if !stored.is_empty() && !seen.is_empty() {
            let mut changes = Changes::default();
            stored.into_keys().take(256).for_each(|gone| changes.remove(gone));
            self.ledger.store.commit(changes).await?;
        }
        first_error
    }

    async fn take_file(
        self: &Arc<Self>,
        plan: &Arc<Plan>,
        (path, name, identity): (PathBuf, String, String),
        key: &[u8],
        known: Option<bytes::Bytes>,
    ) -> Result<()> {
        self.ledger.store.check_room()?;
        let mut input = None;
        if let InputKind::Rows { .. } = plan.input {
            let (jobs, copied) = (self.clone(), path.clone());
            input = Some(self.offload(Priority::Medium, move || jobs.copy(&copied)).await?);
            if identity_of(&path).as_ref() != Some(&identity) {
                return Ok(());
            }
        }
        let mut draft = self.draft_triggered(plan, format!("file {name}"), name);
        if let Some(payload) = input {
            draft = draft.with_input(InputForm::File(Default::default()), payload);
        }
        self.move_on(key, known, identity, vec![draft]).await
    }

    fn copy(&self, path: &Path) -> Result<Payload> {
        let unreadable = |error| Error::new(Reason::Unavailable, format!("{} cannot be read: {error}", path.display()));
        let (file, mut writer) = (File::open(path).map_err(unreadable)?, self.ledger.store.new_payload());
        let mut file = BufReader::with_capacity(1 << 20, file);
        while let part @ [_, ..] = file.fill_buf().map_err(unreadable)? {
            let length = writer.append(part).map(|()| part.len())?;
            file.consume(length);
        }
        Ok(writer.finish()?)
    }
}

/// The files with their identities, oldest first. Hidden ones are drafts, and a link may not lead out of the folder.
fn find(folder: &Path, pattern: &str) -> Vec<(PathBuf, String)> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let Ok(real_folder) = folder.canonicalize() else { return Vec::new() };
    let paths = glob::glob_with(&format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy())), options);
    let inside = paths
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.canonicalize().is_ok_and(|it| it.starts_with(&real_folder)));
    let mut found: Vec<_> = inside.filter_map(|path| identity_of(&path).map(|identity| (path, identity))).collect();
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found
}

/// When it was changed, and its size.
fn identity_of(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let changed = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some(format!("{:020} {}", changed.as_nanos(), metadata.len()))
}
