//! Jobs and their options, to and from the API's messages.

use chrono::{DateTime, Datelike, Utc};
use lenswork_api as api;
use lenswork_engine::{Level, Options, StepReport, StepState, Target};
use lenswork_jobs::{Caller, Delivery, DeliveryState, Error, Job, LogEntry, Priority, Request, Result, State};
use prost_types::Timestamp;

use crate::status;

const PRIORITIES: [(Priority, api::Priority); 3] = [
    (Priority::Low, api::Priority::Low),
    (Priority::Medium, api::Priority::Medium),
    (Priority::High, api::Priority::High),
];

const STATES: [(State, api::JobState); 6] = [
    (State::Waiting, api::JobState::WaitingForReview),
    (State::Queued, api::JobState::Queued),
    (State::Running, api::JobState::Running),
    (State::Completed, api::JobState::Completed),
    (State::Failed, api::JobState::Failed),
    (State::Cancelled, api::JobState::Cancelled),
];

/// Our value for an enum's number, unless that is 0.
pub fn from_wire<T: Copy, W: Copy + Into<i32>>(
    table: &[(T, W)],
    number: i32,
    what: &str,
    choices: &str,
) -> Result<Option<T>> {
    match table.iter().find(|(_, wire)| (*wire).into() == number) {
        None if number != 0 => Err(Error::invalid(format!("there is no {what} {number}; use {choices}"))),
        found => Ok(found.map(|(ours, _)| *ours)),
    }
}

pub fn to_wire<T: PartialEq, W: Copy + Into<i32>>(table: &[(T, W)], value: T) -> i32 {
    table.iter().find(|(ours, _)| *ours == value).map_or(0, |(_, wire)| (*wire).into())
}

pub fn state(number: i32) -> Result<Option<State>> {
    from_wire(&STATES, number, "job state", "one of JobState")
}

/// Whether an `Encoding` asks for Arrow.
pub fn wants_arrow(encoding: i32) -> Result<bool> {
    let encodings = [(false, api::Encoding::Records), (true, api::Encoding::Arrow)];
    Ok(from_wire(&encodings, encoding, "encoding", "ENCODING_RECORDS or ENCODING_ARROW")?.unwrap_or(false))
}

pub fn request(caller: Caller, options: Option<api::JobOptions>, query_params: Vec<String>) -> Result<Request> {
    let given = options
        .filter(|options| !options.dsa.is_empty())
        .ok_or_else(|| Error::invalid("`options.dsa` must name the DSA to run"))?;
    let priority =
        from_wire(&PRIORITIES, given.priority, "priority", "PRIORITY_LOW, PRIORITY_MEDIUM or PRIORITY_HIGH")?;
    let plan_time = given.plan_time.map(|time| {
        let time =
            DateTime::from_timestamp(time.seconds, time.nanos as u32).filter(|time| (1..=9999).contains(&time.year()));
        time.ok_or_else(|| Error::invalid("`plan_time` lies outside the years 1 to 9999"))
    });
    let options = Options {
        plan_time: plan_time.transpose()?,
        event: given.event_data,
        params: given.params.into_iter().collect(),
        query_params,
        locale: given.locale,
        input_locale: given.input_locale,
        separator: given.separator,
        filter_data: given.filter_data,
        heritage: None,
    };
    Ok(Request {
        caller,
        dsa: given.dsa,
        priority: priority.unwrap_or(Priority::Medium),
        description: given.description,
        request_id: given.request_id,
        email: given.email,
        ftp: given.ftp,
        options,
    })
}

pub fn time(time: DateTime<Utc>) -> Timestamp {
    // Times are stored to the microsecond, and must not change when a job is next read from the store.
    Timestamp { seconds: time.timestamp(), nanos: time.timestamp_subsec_micros() as i32 * 1000 }
}

fn step_name(job: &Job, step: Option<usize>) -> String {
    step.map_or(String::new(), |step| job.steps[step].name.clone())
}

pub fn job(job: Job) -> api::Job {
    let mut steps =
        job.steps.iter().enumerate().map(|(place, report)| step(report, job.retrieved.contains_key(&place)));
    api::Job {
        id: job.id.0 as i64,
        state: to_wire(&STATES, job.state),
        priority: to_wire(&PRIORITIES, job.priority),
        results_retrieved: job.is_retrieved(),
        error: job.error.as_ref().map(|error| api::JobError {
            reason: status::classify(error.reason).1.into(),
            message: error.message.clone(),
            step: step_name(&job, error.step),
        }),
        create_time: Some(time(job.created)),
        plan_time: Some(time(job.options.plan_time.unwrap_or(job.created))),
        start_time: job.started.map(time),
        end_time: job.ended.map(time),
        expire_time: job.expires().map(time),
        input: steps.next().filter(|input| !input.kind.is_empty()),
        steps: steps.collect(),
        deliveries: job.deliveries.iter().map(|it| delivery(&job, it)).collect(),
        dsa: job.dsa,
        owner: job.owner,
        parent_id: job.parent.map_or(0, |parent| parent.id.0 as i64),
        description: job.description,
        locale: job.options.locale,
        params: job.options.params.into_iter().collect(),
        separator: job.options.separator,
    }
}

fn delivery(job: &Job, delivery: &Delivery) -> api::Delivery {
    let state = match job.state_of(delivery) {
        DeliveryState::Pending => api::DeliveryState::Pending,
        DeliveryState::Delivered => api::DeliveryState::Delivered,
        DeliveryState::Failed => api::DeliveryState::Failed,
        DeliveryState::Skipped => api::DeliveryState::Skipped,
    };
    let (email, ftp) = match &delivery.dispatch.target {
        Target::Mail(letter) => (letter.to.clone(), String::new()),
        Target::Ftp(name) => (Vec::new(), name.clone()),
    };
    api::Delivery {
        step: step_name(job, delivery.step),
        state: state.into(),
        files: delivery.files.clone(),
        attempts: delivery.attempts as i32,
        error: delivery.error.clone(),
        next_attempt_time: delivery.next.map(time),
        end_time: delivery.ended.map(time),
        may_be_repeated: delivery.may_be_repeated,
        email,
        ftp,
    }
}

fn step(report: &StepReport, results_retrieved: bool) -> api::JobStep {
    let state = match report.state {
        StepState::Pending => api::StepState::Pending,
        StepState::Running => api::StepState::Running,
        StepState::Waiting => api::StepState::Waiting,
        StepState::Completed => api::StepState::Completed,
        StepState::Failed => api::StepState::Failed,
        StepState::Cancelled => api::StepState::Cancelled,
        StepState::Skipped => api::StepState::Skipped,
    };
    let [rows_in, rows_out, rows_rejected] = report.rows.map(|count| count as i64);
    let [rows_inserted, rows_updated, rows_deleted] = report.changes.unwrap_or_default().map(|count| count as i64);
    let micros = report
        .start
        .map(|start| (report.end.unwrap_or_else(Utc::now).timestamp_micros() - start.timestamp_micros()).max(0));
    api::JobStep {
        name: report.name.clone(),
        kind: report.kind.clone(),
        is_output: report.is_output(),
        state: state.into(),
        duration: micros.map(|micros| prost_types::Duration {
            seconds: micros / 1_000_000,
            nanos: (micros % 1_000_000 * 1000) as i32,
        }),
        rows_in,
        rows_out,
        rows_rejected,
        rows_inserted,
        rows_updated,
        rows_deleted,
        results_retrieved,
    }
}

pub fn log_entry(job: &Job, entry: LogEntry) -> api::LogEntry {
    let level = match entry.level {
        Level::Info => api::LogLevel::Info,
        Level::Warning => api::LogLevel::Warning,
        Level::Error => api::LogLevel::Error,
    };
    api::LogEntry {
        time: Some(time(entry.time)),
        level: level.into(),
        step: step_name(job, entry.step),
        message: entry.message,
    }
}
