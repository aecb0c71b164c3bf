//! `JSONUtil`.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Call, Class, class_of, collections::list, method};
use crate::{
    Error, Kind, Result, Text,
    error::quote,
    value::{Content, MAX_NESTING, Map, Order, Value, check_length, deeper},
};

pub static CLASSES: &[Class] = &[class_of(
    "JSONUtil",
    &[&[
        method("parse", 1, 1, parse),
        method("path", 2, 2, path),
        method("toString", 1, 1, |call| match call.value(0) {
            // DataArts' guide wraps `path` in it to pass on an id, which must not gain quotes.
            Value::Str(_) => Ok(call.value(0).clone()),
            other => {
                let mut json = String::new();
                write(call, other, &mut json, MAX_NESTING)?;
                let taint = call.taint()?.filter(|kind| *kind == Kind::Text);
                call.tainted(json, taint.or(Some(Kind::Stamp)))
            }
        }),
    ]],
)];

fn parse(call: &mut Call<'_, '_>) -> Result<Value> {
    let Some(text) = call.value(0).as_text() else { return Ok(call.value(0).clone()) };
    of_text(call, text.as_str(), text.taint())
}

pub fn of_data(call: &mut Call<'_, '_>, json: &str) -> Result<Value> {
    of_text(call, json, Some(Kind::Text))
}

fn of_text(call: &mut Call<'_, '_>, text: &str, taint: Option<Kind>) -> Result<Value> {
    let json =
        serde_json::from_str(text).map_err(|error| Error::illegal(format!("{} is not JSON: {error}", quote(text))))?;
    read(call, json, taint, MAX_NESTING)
}

/// Level by level, since only the raw text has a number's exact digits.
fn read(call: &mut Call<'_, '_>, json: &RawValue, taint: Option<Kind>, depth: usize) -> Result<Value> {
    let (text, wrong) = (json.get(), |error: serde_json::Error| Error::illegal(format!("this is not JSON: {error}")));
    call.machine.step(4 + (text.len() >> 6))?;
    match text.as_bytes()[0] {
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text).map_err(wrong)?;
            let items = items.into_iter().map(|item| read(call, item, taint, deeper(depth)?)).collect::<Result<_>>()?;
            list(call, items)
        }
        b'{' => {
            let mut map = Map::new(Order::Inserted);
            for (key, value) in serde_json::from_str::<IndexMap<String, &RawValue>>(text).map_err(wrong)? {
                map.insert(call.tainted(key, taint)?, read(call, value, taint, deeper(depth)?)?)?;
            }
            Ok(Content::Map(map).into())
        }
        b'"' => call.tainted(serde_json::from_str(text).map_err(wrong)?, taint),
        b'n' => Ok(Value::Null),
        b't' | b'f' => Ok((text == "true").into()),
        _ => Ok(Value::typed(Text::data(text, Kind::Number).into())),
    }
}

/// Steps are `.key` and `[index]`. Where there is nothing, the result is null.
fn path(call: &mut Call<'_, '_>) -> Result<Value> {
    let (mut value, path) = (parse(call)?, call.str(1)?);
    for step in path.strip_prefix('$').unwrap_or(&path).split(['.', '[']).filter(|step| !step.is_empty()) {
        let key = step.strip_suffix(']').map_or(step, |key| key.trim_matches(['\'', '"']));
        let Value::Object(object) = &value else { return Ok(Value::Null) };
        let found = match &*object.lock() {
            Content::Map(map) => map.get(&Text::code(key).into()).cloned(),
            Content::List(items) | Content::Array(_, items) => {
                key.parse().ok().and_then(|at: usize| items.get(at).cloned())
            }
            _ => None,
        };
        value = found.unwrap_or_default();
    }
    Ok(value)
}

fn quoted(call: &mut Call<'_, '_>, value: &Value) -> Result<String> {
    Ok(serde_json::Value::from(call.text_of(value)?.as_str()).to_string())
}

pub fn write(call: &mut Call<'_, '_>, value: &Value, json: &mut String, depth: usize) -> Result<()> {
    call.machine.step(1)?;
    let keyed = value.entries().map(|entries| entries.into_iter().map(|(key, value)| (Some(key), value)).collect());
    let unkeyed = || value.items().map(|items| items.into_iter().map(|item| (None, item)).collect::<Vec<_>>());
    let brackets = if keyed.is_some() { ['{', '}'] } else { ['[', ']'] };
    let Some(entries) = keyed.or_else(unkeyed) else {
        json.push_str(&match value {
            Value::Date(time) => time.to_string(),
            Value::Number(number) if !number.as_f64().is_finite() => "null".to_owned(),
            Value::Numeral(text) if serde_json::from_str::<f64>(text.as_str()).is_ok() => text.as_str().to_owned(),
            Value::Null | Value::Bool(_) | Value::Number(_) => call.text_of(value)?.as_str().to_owned(),
            _ => quoted(call, value)?,
        });
        return check_length(json.len());
    };
    json.push(brackets[0]);
    for (position, (key, value)) in entries.iter().enumerate() {
        json.extend((position > 0).then_some(','));
        if let Some(key) = key {
            json.push_str(&(quoted(call, key)? + ":"));
        }
        write(call, value, json, deeper(depth)?)?;
    }
    json.push(brackets[1]);
    check_length(json.len())
}
