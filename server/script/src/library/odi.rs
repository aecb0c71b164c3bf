//! `out` and `odiRef`.

use chrono::{DateTime, Utc};

use super::{Call, Class, Method, class_of, mapping, method, times::now};
use crate::{
    Counts, Error, Kind, Result, StepStatus, Text, Which,
    error::quote,
    syntax::Level,
    value::{Content, Value},
};

const TIME_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";

pub static CLASSES: &[Class] = &[
    class_of(
        "out",
        &[&[
            method("print", 1, 1, print),
            method("println", 0, 1, |call| print(call).inspect(|_| call.machine.out.push_code("\n"))),
        ]],
    ),
    class_of("odiRef", &[CONTEXT, COUNTERS, mapping::COLUMNS, mapping::NAMES, mapping::QUERY_PARTS]),
];

pub static SYSTEM_OUT: Class = class_of("System.out", &[&[method("print", 1, 1, log), method("println", 0, 1, log)]]);

pub static EXCEPTION: &[Method] = &[
    method("getMessage", 0, 0, |call| {
        call.content(|it| {
            if let Content::Exception { message, .. } = it { Some(Value::string(message.clone())) } else { None }
        })
    }),
    method("printStackTrace", 0, 0, |call| {
        let text = call.own()?;
        call.machine.world.log(&text);
        Ok(().into())
    }),
];

const CONTEXT: &[Method] = &[
    method(
        "getSysDate",
        0,
        1,
        |call| if call.has(0) { call.formatted(now(), 0) } else { time(call, Some(Utc::now())) },
    )
    .with_date_pattern(),
    method("getOption", 1, 1, option),
    method("getUserExit", 1, 1, option),
    method("getSession", 1, 1, session),
    method("getStep", 1, 1, |call| step(call, Which::Current)),
    method("getPrevStepLog", 1, 1, |call| step(call, Which::Previous)),
    method("getInfo", 1, 1, info),
    method("getJDBCConnection", 1, 1, connection),
    method("getJDBCConnectionFromLSchema", 1, 2, connection),
    method("setTaskName", 1, 1, |call| {
        let name = call.str(0)?;
        call.machine.world.task()?.name = name[..name.floor_char_boundary(500)].to_owned();
        Ok(Value::Null)
    }),
];

const COUNTERS: &[Method] = &[
    method("getNbRows", 0, 0, counter),
    method("getNbInsert", 0, 0, counter),
    method("getNbUpdate", 0, 0, counter),
    method("getNbDelete", 0, 0, counter),
    method("getNbErrors", 0, 0, counter),
    method("setNbRows", 1, 1, counter),
    method("setNbInsert", 1, 1, counter),
    method("setNbUpdate", 1, 1, counter),
    method("setNbDelete", 1, 1, counter),
    method("setNbErrors", 1, 1, counter),
];

fn print(call: &mut Call<'_, '_>) -> Result<Value> {
    call.arguments.iter().try_for_each(|value| call.machine.print(value)).map(Value::from)
}

fn log(call: &mut Call<'_, '_>) -> Result<Value> {
    let line = call.nullable(0)?.unwrap_or_default();
    call.machine.world.log(&line);
    Ok(Value::Null)
}

fn digits(number: impl ToString) -> Value {
    Text::code(&number.to_string()).into()
}

fn time(call: &mut Call<'_, '_>, time: Option<DateTime<Utc>>) -> Result<Value> {
    time.map_or(Ok(Value::Null), |time| call.formatted_by(time.timestamp_millis(), &Text::code(TIME_PATTERN)))
}

pub fn no_key(call: &Call<'_, '_>, key: &str) -> Error {
    Error::new(format!("`{}` has no key {}", call.name, quote(key)))
}

fn option(call: &mut Call<'_, '_>) -> Result<Value> {
    let name = call.code(0)?;
    let value = call.machine.world.option(&name);
    let value = value.ok_or_else(|| Error::new(format!("there is no option or parameter {}", quote(&name))))?;
    let is_switch = matches!(value.kind(), Some(Kind::Boolean) | None) && matches!(value.as_str(), "true" | "false");
    Ok(if is_switch { digits(u8::from(value.as_str() == "true")) } else { value.into() })
}

fn session(call: &mut Call<'_, '_>) -> Result<Value> {
    let (key, job) = (call.str(0)?, call.machine.world.job());
    Ok(match &*key {
        "SESS_NO" => digits(job.id),
        "SESS_NAME" | "SCEN_NAME" => Value::stamp(&job.name),
        "SCEN_VERSION" => Value::stamp(&job.version),
        "CONTEXT_NAME" | "CONTEXT_CODE" => Value::stamp(&job.project),
        "AGENT_NAME" => Value::stamp("lenswork"),
        "USER_NAME" => Value::stamp(&job.owner),
        "SESS_BEG" => return time(call, Some(job.start_time)),
        _ => return Err(no_key(call, &key)),
    })
}

fn step(call: &mut Call<'_, '_>, which: Which<'_>) -> Result<Value> {
    let (key, step) = (call.str(0)?, call.machine.world.step(which)?);
    Ok(match &*key {
        "SESS_NO" | "CONTEXT_NAME" | "CONTEXT_CODE" => return session(call),
        "NNO" => digits(step.number),
        "STEP_NAME" => Value::stamp(step.name),
        "STEP_TYPE" => Value::stamp(step.kind),
        "RUN_COUNT" | "NB_RUN" => digits(step.attempts),
        "BEGIN" => return time(call, step.begin),
        "END" => return time(call, step.end),
        "DURATION" => digits(step.begin.zip(step.end).map_or(0, |(begin, end)| (end - begin).num_seconds().max(0))),
        "STATUS" => Value::stamp(match step.status {
            StepStatus::Done => "D",
            StepStatus::Warning => "M",
            StepStatus::Failed => "E",
            StepStatus::Waiting | StepStatus::Skipped => "W",
        }),
        "RC" => digits(u8::from(step.status == StepStatus::Failed)),
        "MESSAGE" => Text::data(&step.message, Kind::Text).into(),
        "ROW_COUNT" => digits(step.counts.rows),
        "INSERT_COUNT" => digits(step.counts.inserted),
        "UPDATE_COUNT" => digits(step.counts.updated),
        "DELETE_COUNT" => digits(step.counts.deleted),
        "ERROR_COUNT" => digits(step.counts.errors),
        _ => return Err(no_key(call, &key)),
    })
}

fn info(call: &mut Call<'_, '_>) -> Result<Value> {
    let key = call.str(0)?;
    let fact = match key.split_once('_') {
        Some((_, "PASS" | "ENCODED_PASS" | "JAVA_URL")) => {
            return Err(Error::new(format!("`{key}` may hold a secret, which never reaches a statement")));
        }
        Some((role @ ("SRC" | "DEST"), key)) => {
            let connection = call.machine.world.connection(role)?;
            call.machine.world.connection_fact(&connection, key)?
        }
        _ if key == "TARG_NAME" => Some(mapping::tables(call)?.short_name.clone()),
        _ if key == "UTC_TIME" => Some(Utc::now().format("%F %T%.6f").to_string()),
        _ if key == "CT_ORIGIN" => Some(call.machine.world.job().name.clone()),
        _ => [("I_SRC_SET", "0"), ("CT_ERR_TYPE", "F")].iter().find(|it| it.0 == key).map(|it| it.1.to_owned()),
    };
    fact.map(|fact| Text::code(&fact).into()).ok_or_else(|| no_key(call, &key))
}

pub fn check_connection_level(level: Level, role: &str) -> Result<()> {
    if level == Level::Job && role != "WORKREP" {
        let message = format!("`<% %>` is made before any connection but WORKREP exists; reach {role} from `<? ?>`");
        return Err(Error::unsupported(message));
    }
    Ok(())
}

fn connection(call: &mut Call<'_, '_>) -> Result<Value> {
    let role = call.code(0)?;
    check_connection_level(call.machine.level, &role)?;
    call.object(Content::Connection(call.machine.world.connection(&role)?), 1)
}

/// The method's name says which counter, and whether to set it.
fn counter(call: &mut Call<'_, '_>) -> Result<Value> {
    let new = call.has(0).then(|| call.long(0)).transpose()?;
    let Counts { rows, inserted, updated, deleted, errors } = &mut call.machine.world.task()?.counts;
    let counter = match &call.name["getNb".len()..] {
        "Insert" => inserted,
        "Update" => updated,
        "Delete" => deleted,
        "Errors" => errors,
        _ => rows,
    };
    *counter = new.map_or(*counter, |new| new.max(0) as u64);
    Ok(Value::long(*counter))
}
