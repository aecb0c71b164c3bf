//! `Job`, `Loop` and `Env`.

use super::{Call, Class, Method, class_of, json, method, property};
use crate::{
    Calendar, Error, Kind, Result, StepFacts, StepStatus, Text, Turn, Which, dates, error::quote, value::Value,
};

pub static CLASSES: &[Class] = &[
    Class { name: "Job", methods: &[JOB, WORKDAYS], properties: PROPERTIES },
    Class { name: "Loop", methods: &[&[method("row", 1, 1, row)]], properties: LOOP },
    class_of(
        "Env",
        &[&[method("get", 1, 1, |call| call.code(0).map(|name| variable(call, &name).unwrap_or_default()))]],
    ),
    class_of(
        "ctvariable",
        &[&[
            method("get", 1, 1, |call| {
                let name = call.code(0)?;
                variable(call, &name).ok_or_else(|| Error::new(format!("there is no variable {}", quote(&name))))
            }),
            method("set", 2, 2, |call| {
                let (name, mut value) = (call.code(0)?, Text::default());
                call.value(1).print_to(&mut value, call.machine.zone)?;
                call.machine.world.set_variable(&name, &value).map(Value::from)
            }),
        ]],
    ),
];

const PROPERTIES: &[Method] = &[
    property("name", |call| Ok(Value::stamp(&call.machine.world.job().name))),
    property("projectId", |call| Ok(Value::stamp(&call.machine.world.job().project))),
    property("planTime", |call| Ok(Value::Date(plan_time(call)))),
    property("startTime", |call| Ok(Value::Date(call.machine.world.job().start_time.timestamp_millis()))),
    property("eventData", |call| {
        Ok(call.machine.world.job().event.as_deref().map(|event| Text::data(event, Kind::Text)).into())
    }),
];

const LOOP: &[Method] = &[
    property("offset", |call| Ok(Value::long(turn(call)?.offset))),
    property("current", |call| turn(call).and_then(|turn| json::of_data(call, &turn.current))),
    property("dataArray", |call| {
        turn(call).and_then(|turn| json::of_data(call, &format!("[{}]", turn.all.unwrap_or_default().join(","))))
    }),
];

const JOB: &[Method] = &[
    method("getParam", 1, 1, |call| {
        Ok(call.str(0).map(|name| call.machine.world.param(&name))?.map(Value::string).into())
    }),
    method("getPlanTime", 1, 1, |call| call.formatted(plan_time(call), 0)).with_date_pattern(),
    method("getYesterday", 1, 1, |call| call.formatted(dates::add_days(plan_time(call), -1, call.machine.zone)?, 0))
        .with_date_pattern(),
    method("getLastHour", 1, 1, |call| call.formatted(plan_time(call) - 3_600_000, 0)).with_date_pattern(),
    method("getNodeStatus", 1, 1, |call| {
        Ok(Value::stamp(match step(call)?.status {
            StepStatus::Done | StepStatus::Warning => "success",
            StepStatus::Failed => "fail",
            StepStatus::Skipped => "skipped",
            StepStatus::Waiting => "running",
        }))
    }),
    method("getNodeOutput", 1, 1, |call| {
        let name = call.str(0)?;
        let output = call.machine.world.step_output(&name)?;
        call.machine.allocate(output.as_ref().map_or(0, Text::bytes_held))?;
        Ok(output.map(Value::string).into())
    }),
    method("getRunningData", 1, 1, |call| {
        Ok(Value::stamp(serde_json::json!({"jobIds": step(call)?.statements}).to_string()))
    }),
    method("getInsertJobId", 0, 1, |call| {
        // Without a name: this step's, or until it has sent an INSERT the previous step's.
        let of = |which| call.machine.world.step(which).ok().and_then(|step| step.first_insert);
        let id =
            if call.has(0) { step(call)?.first_insert } else { of(Which::Current).or_else(|| of(Which::Previous)) };
        Ok(id.map(Value::stamp).into())
    }),
];

const WORKDAYS: &[Method] = &[
    method("getPreviousWorkday", 2, 2, counted_day).with_date_pattern(),
    method("getPreviousNonWorkday", 2, 2, counted_day).with_date_pattern(),
    method("getCalendarPreviousWorkday", 2, 3, counted_day).with_date_pattern(),
    method("getCalendarPreviousNonWorkday", 2, 3, counted_day).with_date_pattern(),
    method("getCalendarNextWorkday", 2, 3, counted_day).with_date_pattern(),
    method("getCalendarNextNonWorkday", 2, 3, counted_day).with_date_pattern(),
];

fn variable(call: &Call<'_, '_>, name: &str) -> Option<Value> {
    call.machine.world.variable(name).map(Value::string)
}

fn turn(call: &Call<'_, '_>) -> Result<Turn> {
    let outside = || Error::new("only the `params` and `until` of a `run` step, and its child, have a `Loop`");
    call.machine.world.turn().cloned().ok_or_else(outside)
}

fn row(call: &mut Call<'_, '_>) -> Result<Value> {
    let (index, all) = (call.int(0)?, turn(call)?.all.unwrap_or_default());
    let row = usize::try_from(index).ok().and_then(|index| all.get(index));
    json::of_data(call, row.ok_or_else(|| Error::illegal(format!("`Loop.dataArray` has no row {index}")))?)
}

fn plan_time(call: &Call<'_, '_>) -> i64 {
    call.machine.world.job().plan_time.timestamp_millis()
}

fn step(call: &mut Call<'_, '_>) -> Result<StepFacts> {
    let name = call.str(0)?;
    call.machine.world.step(Which::Named(&name))
}

/// The method's name says which way to count, and which days.
fn counted_day(call: &mut Call<'_, '_>) -> Result<Value> {
    let (at, zone) = (call.arguments.len() - 2, call.machine.zone);
    let name = (at == 1).then(|| call.str(0)).transpose()?;
    let nth = usize::try_from(call.int(at)?).ok().filter(|nth| *nth > 0);
    let nth = nth.ok_or_else(|| Error::illegal(format!("`{}` counts from 1", call.name)))?;
    let (day, calendar) =
        (dates::local(plan_time(call), zone)?.date_naive(), call.machine.world.calendar(name.as_deref())?);
    let distance = calendar.distance(day, !call.name.contains("Non"), nth, call.name.contains("Next"));
    call.machine.step(distance.map_or(Calendar::MOST_DAYS, |days| days.unsigned_abs() as usize))?;
    distance.map_or(Ok(Value::Null), |days| call.formatted(dates::add_days(plan_time(call), days, zone)?, at + 1))
}
