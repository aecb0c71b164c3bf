//! How a DSA starts without a caller, and whom it tells of a failure.

use std::collections::BTreeMap;

use lenswork_tables::names;

use super::InputKind;
use crate::{
    dsa::{Dsa, Timetable, Trigger},
    project::{Environment, resolve},
    steps::files::is_inside,
    yaml::Document,
};

/// The DSAs that it names are resolved. That they exist is the project's to check, since no job depends on them.
#[derive(Default)]
pub struct Starts {
    pub schedule: Option<Timetable>,
    pub trigger: Option<Trigger>,
    pub on_failure: Option<String>,
}

/// Takes those keys out of `dsa`, and gives it the zone and the calendar of its schedule.
pub fn check(
    name: &str,
    dsa: &mut Dsa,
    input: &InputKind,
    environment: &Environment,
    document: &mut Document,
) -> Starts {
    let mut starts = Starts::default();
    let mut resolved =
        |path: &[&str], written: &str| resolve(name, written).map_err(|it| document.report(path, it)).ok();
    starts.on_failure = dsa.on_failure.as_ref().and_then(|written| resolved(&["on_failure"], written));
    if let Some(mut trigger) = dsa.trigger.take() {
        trigger.job = trigger.job.map(|written| resolved(&["trigger", "job"], &written).unwrap_or_default());
        check_trigger(&trigger, environment, document);
        check_startable("trigger", dsa, (input, trigger.job.is_none()), &BTreeMap::new(), document);
        starts.trigger = Some(trigger);
    }
    let Some(schedule) = dsa.schedule.take() else { return starts };
    dsa.timezone = schedule.timezone.or(dsa.timezone);
    match schedule.calendar.as_ref().map(|name| environment.calendar(name)) {
        Some(Err(message)) => document.report(&["schedule", "calendar"], message),
        _ => dsa.calendar = schedule.calendar.clone().or(dsa.calendar.take()),
    }
    if schedule.late_after.is_some() && dsa.on_failure.is_none() {
        document.report(&["schedule", "late_after"], "nobody would be told; name a DSA as `on_failure`");
    }
    check_startable("schedule", dsa, (input, false), &schedule.params, document);
    let calendar = dsa.calendar.as_ref().and_then(|name| environment.calendar(name).ok()).cloned().unwrap_or_default();
    let timetable = schedule.check(dsa.timezone.unwrap_or_default().0, calendar);
    starts.schedule = timetable.map_err(|(key, message)| document.report(&["schedule", key], message)).ok();
    starts
}

fn check_trigger(trigger: &Trigger, environment: &Environment, document: &mut Document) {
    let Trigger { event, kafka, file, settle, job, .. } = trigger;
    if [event.is_some(), kafka.is_some(), file.is_some(), job.is_some()].iter().filter(|it| **it).count() != 1 {
        document.report(&["trigger"], "a trigger has one of `event`, `kafka`, `file` and `job`");
    } else if settle.is_some() && file.is_none() {
        document.report(&["trigger", "settle"], "`settle` is for a `file`");
    }
    if let Some(Err(message)) = kafka.as_ref().map(|kafka| environment.broker(&kafka.connection)) {
        document.report(&["trigger", "kafka", "connection"], message);
    }
    if file.as_ref().is_some_and(|pattern| !is_inside(pattern) || glob::Pattern::new(pattern).is_err()) {
        document.report(&["trigger", "file"], "write a path under the project's `files` folder, such as inbox/*.csv");
    }
}

fn check_startable(
    key: &str,
    dsa: &Dsa,
    (input, brings_rows): (&InputKind, bool),
    params: &BTreeMap<String, String>,
    document: &mut Document,
) {
    match input {
        InputKind::Rows { .. } if !brings_rows => {
            document
                .report(&[key], format!("this {key} has no rows for the DSA's input; use a `query` or a `read` step"));
        }
        InputKind::Query { params: 1.. } => {
            document.report(&[key], format!("a {key} has no values for the query's `?`"))
        }
        _ => {}
    }
    for name in params.keys().filter(|name| !dsa.params.contains_key(*name)) {
        let hint = names::hint(name, dsa.params.keys());
        document.report(&[key, "params", name], format!("there is no parameter `{name}`; {hint}"));
    }
    for (name, param) in &dsa.params {
        let given = params.get(name).map(String::as_str);
        if let (Err(cause), true) = (param.resolve(given), given.is_some() || param.default.is_none()) {
            document.report(&[key, "params", name], format!("parameter `{name}`: {cause}"));
        }
    }
}
