//! Jobs and logs for a person to read.

use chrono::DateTime;
use comfy_table::{Table, presets::NOTHING};
use lenswork_api as api;
use prost_types::Timestamp;

/// `JOB_STATE_QUEUED` as `queued`.
pub fn word(constant: &str) -> String {
    let word = constant.split_once("_STATE_").or(constant.rsplit_once('_')).map_or(constant, |(_, word)| word);
    word.to_lowercase().replace('_', " ")
}

pub fn time(time: Option<Timestamp>) -> String {
    let time = time.and_then(|time| DateTime::from_timestamp(time.seconds, time.nanos as u32));
    time.map_or(String::new(), |time| time.format("%Y-%m-%d %H:%M:%S%.3fZ").to_string())
}

/// Callers write descriptions, and must not be able to steer an operator's terminal with them.
pub fn table(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    table.add_rows(
        rows.into_iter().map(|row| Vec::from_iter(row.into_iter().map(|cell| cell.replace(char::is_control, " ")))),
    );
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub fn jobs(jobs: &[api::Job]) -> String {
    let header = ["ID", "DSA", "STATE", "PRIORITY", "CREATED", "DESCRIPTION"].map(String::from);
    table([header].into_iter().chain(jobs.iter().map(|job| {
        let (state, priority) = (word(job.state().as_str_name()), word(job.priority().as_str_name()));
        [job.id.to_string(), job.dsa.clone(), state, priority, time(job.create_time), job.description.clone()]
    })))
}

pub fn job(job: &api::Job) -> String {
    let mut params: Vec<String> = job.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    params.sort();
    let facts = [
        ("job", job.id.to_string()),
        ("dsa", job.dsa.clone()),
        ("parent", if job.parent_id > 0 { job.parent_id.to_string() } else { String::new() }),
        ("owner", job.owner.clone()),
        ("description", job.description.clone()),
        ("params", params.join(", ")),
        ("priority", word(job.priority().as_str_name())),
        ("state", word(job.state().as_str_name()) + if job.results_retrieved { ", results retrieved" } else { "" }),
        ("error", job.error.as_ref().map_or(String::new(), |error| error.message.clone())),
        ("created", time(job.create_time)),
        ("started", time(job.start_time)),
        ("ended", time(job.end_time)),
        ("expires", time(job.expire_time)),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| [name.to_owned(), value]);
    let facts = facts.chain(job.deliveries.iter().map(|it| ["delivery".to_owned(), delivery(it)]));

    let header = ["STEP", "KIND", "STATE", "IN", "OUT", "REJECTED", "TIME", ""].map(String::from);
    let steps = job.input.iter().chain(&job.steps).map(|step| {
        let duration = step.duration.and_then(|duration| std::time::Duration::try_from(duration).ok());
        let [rows_in, rows_out, rejected] =
            [step.rows_in, step.rows_out, step.rows_rejected].map(|count| count.to_string());
        let duration = duration.map_or(String::new(), |duration| format!("{duration:.1?}"));
        let changes =
            [(step.rows_inserted, "inserted"), (step.rows_updated, "updated"), (step.rows_deleted, "deleted")];
        let changes: Vec<_> =
            changes.iter().filter(|(count, _)| *count > 0).map(|(count, verb)| format!("{count} {verb}")).collect();
        let state = word(step.state().as_str_name());
        [step.name.clone(), step.kind.clone(), state, rows_in, rows_out, rejected, duration, changes.join(", ")]
    });
    format!("{}\n\n{}", table(facts), table([header].into_iter().chain(steps)))
}

pub fn delivery(delivery: &api::Delivery) -> String {
    let to = if delivery.ftp.is_empty() { delivery.email.join(", ") } else { format!("`{}`", delivery.ftp) };
    let parts = [
        (": ", delivery.files.join(", ")),
        (
            "; ",
            if delivery.error.is_empty() {
                String::new()
            } else {
                format!("try {}: {}", delivery.attempts, delivery.error)
            },
        ),
        ("; next at ", time(delivery.next_attempt_time)),
        ("; ", if delivery.may_be_repeated { "it may have arrived twice" } else { "" }.to_owned()),
    ];
    let parts: String = parts
        .iter()
        .filter(|(_, part)| !part.is_empty())
        .map(|(before, part)| [before, part.as_str()].concat())
        .collect();
    format!("to {to}, {}{parts}", word(delivery.state().as_str_name()))
}

pub fn log(entries: &[api::LogEntry]) -> String {
    table(
        entries.iter().map(|entry| {
            [time(entry.time), word(entry.level().as_str_name()), entry.step.clone(), entry.message.clone()]
        }),
    )
}
