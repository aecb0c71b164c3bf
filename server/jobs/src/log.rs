//! What a job's steps have logged.

use chrono::{DateTime, Utc, serde::ts_microseconds};
use lenswork_engine::Level;
use serde::{Deserialize, Serialize};

/// So that a log fits into one reply, and a script in a loop cannot fill the memory.
const MOST_BYTES: usize = 2 << 20;
const BYTES_PER_ENTRY: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogEntry {
    #[serde(with = "ts_microseconds")]
    pub time: DateTime<Utc>,
    pub level: Level,
    pub step: Option<usize>,
    pub message: String,
}

impl LogEntry {
    /// If it shows a statement as that was sent: the words before it, and its text.
    pub fn statement(&self) -> Option<(&str, &str)> {
        let is_task =
            |head: &str| head.starts_with("task `") && ["` reads from ", "` runs "].iter().any(|it| head.contains(it));
        self.message.split_once(": ").filter(|(head, _)| head.starts_with("statement ") || is_task(head))
    }

    pub(crate) fn now(level: Level, step: Option<usize>, message: String) -> Self {
        Self { time: Utc::now(), level, step, message }
    }
}

#[derive(Default)]
pub struct Log {
    pub entries: Vec<LogEntry>,
    bytes: usize,
}

impl Log {
    /// Warnings have some room of their own.
    pub fn push(&mut self, entry: LogEntry) {
        let room = if entry.level == Level::Info { MOST_BYTES } else { MOST_BYTES + MOST_BYTES / 4 };
        if self.bytes > room {
            return;
        }
        let was_full = self.bytes > MOST_BYTES;
        self.bytes += BYTES_PER_ENTRY + entry.message.len();
        self.entries.push(entry);
        if self.bytes > MOST_BYTES && !was_full {
            self.entries.push(LogEntry::now(
                Level::Warning,
                None,
                "the log is full, and leaves out what follows".to_owned(),
            ));
        }
    }
}

impl FromIterator<LogEntry> for Log {
    fn from_iter<I: IntoIterator<Item = LogEntry>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        Self { bytes: entries.iter().map(|entry| BYTES_PER_ENTRY + entry.message.len()).sum(), entries }
    }
}
