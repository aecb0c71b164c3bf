//! `lenswork audit`.

use std::io::{BufWriter, Write, stdout};

use anyhow::Context;
use chrono::{DateTime, Utc};
use clap::Args;
use lenswork_jobs::{Audit, Entry};

use crate::{arguments, connection::DataFolder};

#[derive(Args)]
pub struct AuditCommand {
    /// Only from this date or time on, in UTC; or from this long ago, such as 12h
    #[arg(long, value_name = "WHEN", value_parser = arguments::time_past)]
    since: Option<DateTime<Utc>>,
    /// Only what the token of this name has done
    #[arg(long, value_name = "NAME")]
    who: Option<String>,
    /// Only what was done to this job
    #[arg(long, value_name = "ID")]
    job: Option<u64>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: DataFolder,
}

impl AuditCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let (data, mut out) = (self.folder.path()?, BufWriter::new(stdout().lock()));
        let print = |entry: Entry| {
            let (deed, job) = (&entry.deed, entry.deed.job.map(|id| id.0));
            if self.who.as_ref().is_some_and(|who| *who != deed.who) || self.job.is_some() && self.job != job {
                return Ok(());
            } else if self.json {
                return writeln!(out, "{}", serde_json::to_string(&entry)?);
            }
            let (time, action) = (entry.time.format("%F %T"), serde_json::to_value(deed.action)?);
            let (action, job) =
                (action.as_str().unwrap_or_default(), job.map_or(String::new(), |id| format!("job {id} ")));
            // A path or an event's name is the caller's text, and must not pass for a line of its own.
            let what = deed.what.replace(char::is_control, "\u{fffd}");
            writeln!(out, "{time}  {:12} {:15} {action:8} {}", deed.who, deed.from, (job + &what).trim_end())
        };
        let read = Audit::read(&data, self.since.unwrap_or(DateTime::UNIX_EPOCH), print);
        read.and_then(|()| out.flush()).with_context(|| format!("cannot read the audit log of {}", data.display()))
    }
}
