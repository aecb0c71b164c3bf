//! What starts jobs without a caller: the clock, events, Kafka, files, and the ends of other jobs.

mod events;
mod files;
mod follow_ups;
mod kafka;
mod position;
mod schedules;

use std::sync::Arc;

use lenswork_engine::{InputKind, Options, Plan};
use lenswork_store::Changes;
use lenswork_tables::read::FileOptions;
pub use position::ScheduleState;
pub use schedules::{Clock, Schedules};
use tokio::task::JoinSet;

use crate::{Error, Jobs, Reason, Result, drafts::Draft, record::InputForm};

impl Jobs {
    /// Keeps a listener for each trigger that must look for itself.
    pub(crate) async fn listen(self: Arc<Self>) {
        let mut projects = self.catalog.watch();
        loop {
            let (project, mut listeners) = (projects.borrow_and_update().clone(), JoinSet::new());
            for (plan, trigger) in
                project.dsas.values().flatten().filter_map(|it| Some((it, it.starts.trigger.as_ref()?)))
            {
                trigger.kafka.clone().map(|topic| listeners.spawn(self.clone().follow_topic(plan.clone(), topic)));
                trigger.file.clone().map(|pattern| listeners.spawn(self.clone().watch_files(plan.clone(), pattern)));
            }
            if projects.changed().await.is_err() {
                return;
            }
        }
    }

    fn draft_triggered(&self, plan: &Arc<Plan>, description: String, event: String) -> Draft {
        let priority = plan.starts.trigger.as_ref().map(|trigger| trigger.priority).unwrap_or_default();
        self.draft(plan, priority, description, Options { event: Some(event), ..Options::default() })
    }

    /// A DSA that takes rows reads the message as a file, such as one line of JSON.
    fn draft_for_message(&self, plan: &Arc<Plan>, description: String, message: &str) -> Result<Draft> {
        let draft = self.draft_triggered(plan, description, message.to_owned());
        let InputKind::Rows { .. } = plan.input else { return Ok(draft) };
        let is_object = serde_json::from_str::<serde_json::Map<_, _>>(message).is_ok();
        let mut writer = self.ledger.store.new_payload();
        writer.append(if is_object { message.replace(['\r', '\n'], " ") } else { message.to_owned() }.as_bytes())?;
        Ok(draft.with_input(InputForm::File(FileOptions::default()), writer.finish()?))
    }

    /// Stores `next` under `key` with the jobs, unless the key no longer holds `known`: a listener that an edit has
    /// replaced may still have been committing.
    async fn move_on(
        self: &Arc<Self>,
        key: &[u8],
        known: Option<bytes::Bytes>,
        next: String,
        drafts: Vec<Draft>,
    ) -> Result<()> {
        let (jobs, key) = (self.clone(), key.to_vec());
        self.detached(async move {
            let (_lock, mut changes) =
                (jobs.ledger.lock_request(&String::from_utf8_lossy(&key)).await, Changes::default());
            if jobs.ledger.store.get(&key)? != known {
                return Err(Error::new(Reason::Unavailable, "another listener has taken the same cause"));
            }
            changes.put(key, next);
            jobs.start_drafts(drafts, changes).await
        })
        .await
    }
}

/// Logs a listener's error when it is news, since it may come again every second.
fn report(plan: &Plan, error: Option<String>, last: &mut Option<String>) {
    if let Some(error) = error.as_ref().filter(|_| error != *last) {
        tracing::error!(dsa = plan.name(), error, "its trigger fails, and is tried again");
    }
    *last = error;
}
