//! `String` and `StringBuilder`, and what every value has.

use std::{borrow::Cow, cmp::Ordering};

use super::{Call, Class, MANY, Method, call::minus_of, class_of, format, method, regex, utf16};
use crate::{
    Error, Kind, Piece, Result, Text,
    value::{Content, Primitive, Type, Value},
};

pub static CLASSES: &[Class] = &[
    class_of(
        "String",
        &[&[
            method("new", 0, 1, |call| if call.has(0) { value_of(call) } else { Ok(Text::default().into()) }),
            method("valueOf", 1, 1, value_of),
            method("format", 1, MANY, format::format),
            method("join", 2, MANY, |call| {
                let (separator, items) = (call.str(0)?, call.rest(1)?);
                join(call, &items, &separator, "null")
            }),
        ]],
    ),
    class_of(
        "StringBuilder",
        &[&[method("new", 0, 1, |call| {
            let start = call.value(0).as_text().map(|text| Text::clone(text)).unwrap_or_default();
            call.machine.allocate(start.bytes_held()).map(|()| Content::Builder(start).into())
        })]],
    ),
];

pub static ANY: &[Method] = &[
    method("equals", 1, 1, |call| call.machine.equals(call.this, &call.arguments[0]).map(Value::from)),
    method("toString", 0, 0, |call| string_of(call, call.this)),
    method("hashCode", 0, 0, |call| call.own().map(|_| Value::int(call.this.hash_code()))),
    method("compareTo", 1, 1, |call| {
        Ok(Value::int(match call.this.compare(call.value(0))? {
            Ordering::Less => -1,
            Ordering::Equal => 0,
            Ordering::Greater => 1,
        }))
    }),
];

pub static STRING: &[Method] = &[
    method("length", 0, 0, length),
    method("isEmpty", 0, 0, is_empty),
    method("isBlank", 0, 0, |call| Ok(call.own()?.chars().all(utf16::is_whitespace).into())),
    method("charAt", 1, 1, char_at),
    method("substring", 1, 2, substring),
    method("indexOf", 1, 2, index_of),
    method("lastIndexOf", 1, 2, last_index_of),
    method("contains", 1, 1, |call| Ok(call.own()?.contains(&*call.str(0)?).into())),
    method("startsWith", 1, 2, |call| {
        let (own, from) = (call.own()?, call.int_or(1, 0)?);
        let is_within = (0..=utf16::length(&own)).contains(&from);
        Ok((is_within && own[utf16::byte(&own, from)..].starts_with(&*call.str(0)?)).into())
    }),
    method("endsWith", 1, 1, |call| Ok(call.own()?.ends_with(&*call.str(0)?).into())),
    method("equalsIgnoreCase", 1, 1, |call| {
        Ok((Some(utf16::fold(&call.own()?)) == call.nullable(0)?.as_deref().map(utf16::fold)).into())
    }),
    method("compareTo", 1, 1, |call| Ok(Value::int(utf16::compare(&call.own()?, &call.str(0)?)))),
    method("compareToIgnoreCase", 1, 1, |call| {
        Ok(Value::int(utf16::compare(&utf16::fold(&call.own()?), &utf16::fold(&call.str(0)?))))
    }),
    method("toUpperCase", 0, 0, |call| call.own().and_then(|own| call.derived(own.to_uppercase()))),
    method("toLowerCase", 0, 0, |call| call.own().and_then(|own| call.derived(own.to_lowercase()))),
    method("trim", 0, 0, |call| call.own().and_then(|own| call.derived(utf16::trim(&own)))),
    method("strip", 0, 0, |call| call.own().and_then(|own| call.derived(own.trim_matches(utf16::is_whitespace)))),
    method("concat", 1, 1, |call| {
        let mut sum = call.text_of(call.this)?.into_owned();
        sum.push(call.text(0)?.as_ref());
        call.machine.allocate(sum.bytes_held()).map(|()| sum.into())
    }),
    method("repeat", 1, 1, |call| {
        let count = usize::try_from(call.int(0)?).map_err(|_| Error::illegal("the count of `repeat` is negative"))?;
        call.own().and_then(|own| repeat(call, &own, count)).and_then(|repeated| call.derived(repeated))
    }),
    method("replace", 2, 2, |call| {
        let (own, old, new) = (call.own()?, call.str(0)?, call.str(1)?);
        replace(call, &own, &old, &new, usize::MAX)
    }),
    method("replaceAll", 2, 2, |call| regex::replace(call, usize::MAX)),
    method("replaceFirst", 2, 2, |call| regex::replace(call, 1)),
    method("matches", 1, 1, regex::matches),
    method("split", 1, 2, regex::split),
    method("toCharArray", 0, 0, |call| {
        let (own, is_data) = (call.own()?, call.taint()? == Some(Kind::Text));
        call.machine.allocate(own.len() * size_of::<Value>())?;
        let chars = own.encode_utf16().map(|unit| Value::Char { unit, is_data });
        Ok(Content::Array(Type::Primitive(Primitive::Char), chars.collect()).into())
    }),
];

pub static BUILDER: &[Method] = &[
    method("append", 1, 1, |call| {
        let (zone, value) = (call.machine.zone, call.value(0));
        let printed = if let Value::Object(_) = value { value_of(call)? } else { value.clone() };
        let grown = call.content(|content| {
            let Content::Builder(text) = content else { return None };
            let before = text.bytes_held();
            Some(printed.append_to(text, zone).map(|()| text.bytes_held().saturating_sub(before)))
        })?;
        call.machine.allocate(grown?).map(|()| call.this.clone())
    }),
    method("length", 0, 0, length),
    method("isEmpty", 0, 0, is_empty),
    method("charAt", 1, 1, char_at),
    method("substring", 1, 2, substring),
    method("indexOf", 1, 2, index_of),
    method("lastIndexOf", 1, 2, last_index_of),
    method("insert", 2, 2, |call| {
        let (at, inserted) = (call.int(0)?, call.text_of(call.value(1))?);
        splice(call, at, at, &inserted)
    }),
    method("replace", 3, 3, |call| call.text(2).and_then(|new| splice(call, call.int(0)?, call.int(1)?, &new))),
    method("delete", 2, 2, |call| splice(call, call.int(0)?, call.int(1)?, &Text::default())),
    method("deleteCharAt", 1, 1, |call| {
        char_at(call).and_then(|_| splice(call, call.int(0)?, call.int(0)? + 1, &Text::default()))
    }),
    method("setCharAt", 2, 2, |call| {
        let new = char_at(call).and_then(|_| call.text(1))?;
        splice(call, call.int(0)?, call.int(0)? + 1, &new)
    }),
    method("setLength", 1, 1, |call| splice(call, call.int(0)?, i64::MAX, &Text::default())),
    method("reverse", 0, 0, |call| {
        let reversed = Text::of(call.own()?.chars().rev().collect(), call.taint()?.map(|_| Kind::Text));
        splice(call, 0, i64::MAX, &reversed)
    }),
];

pub fn string_of(call: &mut Call<'_, '_>, value: &Value) -> Result<Value> {
    if let Some(text) = value.as_text() {
        return Ok(Value::Str(text.clone()));
    }
    let text = call.text_of(value)?.into_owned();
    call.machine.allocate(text.bytes_held()).map(|()| text.into())
}

fn value_of(call: &mut Call<'_, '_>) -> Result<Value> {
    let chars = match call.value(0) {
        Value::Object(object) => match &*object.lock() {
            Content::Array(Type::Primitive(Primitive::Char), chars) => Some(chars.clone()),
            _ => None,
        },
        _ => None,
    };
    let Some(chars) = chars else { return string_of(call, call.value(0)) };
    let mut text = Text::default();
    chars.iter().try_for_each(|char| char.append_to(&mut text, call.machine.zone))?;
    call.machine.allocate(chars.len() * size_of::<Value>()).map(|()| text.into())
}

pub fn join(call: &mut Call<'_, '_>, items: &[Value], separator: &str, null: &str) -> Result<Value> {
    call.machine.step(items.len())?;
    let mut joined = String::new();
    for (position, item) in items.iter().enumerate() {
        joined.push_str(if position == 0 { "" } else { separator });
        joined.push_str(
            if item.is_null() { Cow::Owned(Text::code(null)) } else { item.to_text(call.machine.zone)? }.as_str(),
        );
        crate::value::check_length(joined.len())?;
    }
    // It is no single value, whatever the first item was.
    let taint = call.taint()?.filter(|kind| *kind == Kind::Text).or_else(|| minus_of(&joined, items));
    call.tainted(joined, taint)
}

pub fn repeat(call: &mut Call<'_, '_>, text: &str, count: usize) -> Result<String> {
    call.machine.allocate(text.len().saturating_mul(count)).map(|()| text.repeat(count))
}

pub fn replace(call: &mut Call<'_, '_>, text: &str, old: &str, new: &str, most: usize) -> Result<Value> {
    let count = text.matches(old).take(most).count();
    call.machine.step(count >> 2)?;
    call.machine.allocate((text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())))?;
    call.derived(text.replacen(old, new, most))
}

/// Reads the string or the builder without copying or, if it is ASCII, going through it.
fn peek<T>(call: &mut Call<'_, '_>, read: impl FnOnce(&Text) -> T) -> Result<T> {
    let read = |text: &Text| (read(text), if text.is_wide() { text.as_str().len() >> 8 } else { 0 });
    let (found, steps) = match call.this.as_text() {
        Some(text) => read(text),
        None => call.content(|content| if let Content::Builder(text) = content { Some(read(text)) } else { None })?,
    };
    call.machine.step(steps).map(|()| found)
}

fn length_of(text: &Text) -> i64 {
    if text.is_wide() { utf16::length(text.as_str()) } else { text.as_str().len() as i64 }
}

fn length(call: &mut Call<'_, '_>) -> Result<Value> {
    peek(call, length_of).map(Value::int)
}

fn is_empty(call: &mut Call<'_, '_>) -> Result<Value> {
    peek(call, |text| text.as_str().is_empty().into())
}

fn outside(message: String) -> Error {
    Error::thrown("StringIndexOutOfBoundsException", message)
}

fn char_at(call: &mut Call<'_, '_>) -> Result<Value> {
    let index = call.int(0)?;
    let found = peek(call, |text| {
        let (chars, at) = (text.as_str(), usize::try_from(index).ok()?);
        let unit = if text.is_wide() { chars.encode_utf16().nth(at)? } else { (*chars.as_bytes().get(at)?).into() };
        let is_data = text.has_foreign_data();
        Some((Value::Char { unit, is_data }, if is_data { 0 } else { text.data_count() >> 4 }))
    });
    let (char, steps) = found?.ok_or_else(|| outside(format!("String index out of range: {index}")))?;
    call.machine.step(steps).map(|()| char)
}

fn substring(call: &mut Call<'_, '_>) -> Result<Value> {
    let (from, to) = (call.int(0)?, call.has(1).then(|| call.int(1)).transpose()?);
    let part = peek(call, |text| {
        let (length, chars) = (length_of(text), text.as_str());
        match to.unwrap_or(length) {
            to if from < 0 || from > to || to > length => {
                Err(outside(format!("begin {from}, end {to}, length {length}")))
            }
            to if text.is_wide() => Ok(utf16::slice(chars, from, to).to_owned()),
            to => Ok(chars[from as usize..to as usize].to_owned()),
        }
    });
    call.derived(part??)
}

/// What to look for: a string, a char, or a character's number.
fn sought(call: &mut Call<'_, '_>) -> Result<String> {
    let numbered =
        if let Value::Number(number) = call.value(0) { char::from_u32(number.as_i32() as u32) } else { None };
    numbered.map_or_else(|| call.str(0).map(String::from), |character| Ok(character.into()))
}

fn index_of(call: &mut Call<'_, '_>) -> Result<Value> {
    Ok(Value::int(utf16::index_of(&call.own()?, &sought(call)?, call.int_or(1, 0)?)))
}

fn last_index_of(call: &mut Call<'_, '_>) -> Result<Value> {
    Ok(Value::int(utf16::last_index_of(&call.own()?, &sought(call)?, call.int_or(1, i64::MAX)?)))
}

/// Replaces a builder's characters `from..to`. What stays keeps its kind, so a list built with a comma after each
/// item can lose the last.
fn splice(call: &mut Call<'_, '_>, from: i64, to: i64, new: &Text) -> Result<Value> {
    let old = call.text_of(call.this)?;
    let (length, mut spliced) = (length_of(&old), Text::default());
    if from < 0 || from > to.min(length) {
        return Err(outside(format!("start {from}, length {length}")));
    }
    let (start, end) = (utf16::byte(old.as_str(), from), utf16::byte(old.as_str(), to));
    copy_within(&old, 0..start, &mut spliced);
    spliced.push(new);
    copy_within(&old, end..old.as_str().len(), &mut spliced);
    call.machine.allocate(spliced.bytes_held())?;
    call.content(|content| Some(std::mem::replace(content, Content::Builder(spliced)))).map(|_| call.this.clone())
}

fn copy_within(text: &Text, range: std::ops::Range<usize>, out: &mut Text) {
    let mut start = 0;
    for piece in text.pieces() {
        let (Piece::Code(chars) | Piece::Data(chars, _)) = piece;
        let (from, to) = (range.start.max(start), range.end.min(start + chars.len()));
        let is_kept_empty = chars.is_empty() && range.start <= start && start < range.end;
        if from < to || is_kept_empty {
            let part = &text.as_str()[from..to];
            out.push_piece(if let Piece::Data(_, kind) = piece { Piece::Data(part, kind) } else { Piece::Code(part) });
        }
        start += chars.len();
    }
}
