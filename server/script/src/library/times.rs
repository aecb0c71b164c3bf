//! `DateUtil`, `Date`, `SimpleDateFormat` and `System`.

use chrono::{DateTime, Datelike, Utc};
use chrono_tz::Tz;

use super::{Call, Class, Method, class_of, method};
use crate::{
    Result, Text, dates,
    value::{Content, Value},
};

pub static CLASSES: &[Class] = &[
    class_of("DateUtil", &[DATE_UTIL]),
    class_of(
        "Date",
        &[&[method("new", 0, 1, |call| Ok(Value::Date(if call.has(0) { call.long(0)? } else { now() })))]],
    ),
    class_of(
        "SimpleDateFormat",
        &[&[method("new", 1, 1, |call| {
            let pattern = call.text(0)?.into_owned();
            dates::check_pattern(pattern.as_str()).and_then(|()| call.object(Content::DateFormat(pattern), 64))
        })
        .with_date_pattern()]],
    ),
    class_of(
        "System",
        &[&[
            method("currentTimeMillis", 0, 0, |_| Ok(Value::long(now()))),
            method("lineSeparator", 0, 0, |_| Ok(Text::code("\n").into())),
            // Any other would tell of the server's machine.
            method("getProperty", 1, 2, |call| {
                Ok(match &*call.str(0)? {
                    "line.separator" => Text::code("\n").into(),
                    "file.separator" => Text::code("/").into(),
                    _ => call.value(1).clone(),
                })
            }),
        ]],
    ),
];

const DATE_UTIL: &[Method] = &[
    method("now", 0, 0, |_| Ok(Value::Date(now()))),
    method("format", 2, 2, |call| call.formatted(call.date(0)?, 1)).with_date_pattern(),
    method("parseDate", 2, 2, |call| call.str(1).and_then(|pattern| parse(call, &pattern))).with_date_pattern(),
    method("getTime", 1, 1, |call| call.date(0).map(Value::long)),
    method("addMonths", 2, 2, |call| {
        dates::add_months(call.date(0)?, call.int(1)?, call.machine.zone).map(Value::Date)
    }),
    method("addDays", 2, 2, |call| dates::add_days(call.date(0)?, call.int(1)?, call.machine.zone).map(Value::Date)),
    method("addHours", 2, 2, |call| Ok(Value::Date(call.date(0)?.saturating_add(call.int(1)? * 3_600_000)))),
    method("addMinutes", 2, 2, |call| Ok(Value::Date(call.date(0)?.saturating_add(call.int(1)? * 60_000)))),
    method("getYear", 1, 1, |call| Ok(Value::int(local(call)?.year()))),
    method("getQuarter", 1, 1, |call| Ok(Value::int(local(call)?.quarter()))),
    method("getMonth", 1, 1, |call| Ok(Value::int(local(call)?.month()))),
    method("getDay", 1, 1, |call| Ok(Value::int(local(call)?.day()))),
];

pub static DATE: &[Method] = &[
    method("getTime", 0, 0, |call| Ok(Value::long(own(call)))),
    method("before", 1, 1, |call| Ok((own(call) < call.date(0)?).into())),
    method("after", 1, 1, |call| Ok((own(call) > call.date(0)?).into())),
];

pub static FORMAT: &[Method] = &[
    method("format", 1, 1, |call| {
        let time = if let Value::Number(_) = call.value(0) { call.long(0)? } else { call.date(0)? };
        call.formatted_by(time, &pattern(call)?)
    }),
    method("parse", 1, 1, |call| parse(call, pattern(call)?.as_str())),
];

pub fn now() -> i64 {
    Utc::now().timestamp_millis()
}

fn local(call: &Call<'_, '_>) -> Result<DateTime<Tz>> {
    dates::local(call.date(0)?, call.machine.zone)
}

fn own(call: &Call<'_, '_>) -> i64 {
    if let Value::Date(time) = call.this { *time } else { 0 }
}

fn pattern(call: &Call<'_, '_>) -> Result<Text> {
    call.content(|content| if let Content::DateFormat(pattern) = content { Some(pattern.clone()) } else { None })
}

fn parse(call: &mut Call<'_, '_>, pattern: &str) -> Result<Value> {
    call.machine.step(pattern.len())?;
    dates::parse(&call.str(0)?, pattern, call.machine.zone).map(Value::Date)
}
