//! `StringUtil`, which is Apache Commons' `StringUtils`: null goes through, and no position is out of range.

use super::{
    Call, Class, MANY, Method, class_of, method,
    strings::{self, repeat},
    utf16::{self, fold, is_whitespace, length, slice, trim},
};
use crate::{Error, Result, Text, value::Value};

pub static CLASSES: &[Class] = &[class_of("StringUtil", &[TESTS, SEARCHES, PARTS, SPLITS, CHANGES, PADDING])];

const TESTS: &[Method] = &[
    method("isEmpty", 1, 1, |call| all(call, true, |_| false).map(Value::from)),
    method("isNotEmpty", 1, 1, |call| Ok((!all(call, true, |_| false)?).into())),
    method("isBlank", 1, 1, |call| all(call, true, is_whitespace).map(Value::from)),
    method("isNotBlank", 1, 1, |call| Ok((!all(call, true, is_whitespace)?).into())),
    method("isNumeric", 1, 1, |call| all(call, false, is_digit).map(Value::from)),
    method("isAlpha", 1, 1, |call| all(call, false, char::is_alphabetic).map(Value::from)),
    method("isAlphanumeric", 1, 1, |call| all(call, false, |c| c.is_alphabetic() || is_digit(c)).map(Value::from)),
    method("isAllLowerCase", 1, 1, |call| all(call, false, char::is_lowercase).map(Value::from)),
    method("isAllUpperCase", 1, 1, |call| all(call, false, char::is_uppercase).map(Value::from)),
    method("isWhitespace", 1, 1, |call| Ok((!call.value(0).is_null() && all(call, true, is_whitespace)?).into())),
    method("isAnyEmpty", 0, MANY, |call| any_text(call, 0, |text| text.is_none_or(str::is_empty))),
    method("isAnyBlank", 0, MANY, |call| any_text(call, 0, is_blank)),
    method("equals", 2, 2, |call| both(call, true, |a, b| a == b)),
    method("equalsIgnoreCase", 2, 2, |call| both(call, true, |a, b| fold(a) == fold(b))),
    method("equalsAny", 1, MANY, |call| call.nullable(0).and_then(|own| any_text(call, 1, |it| it == own.as_deref()))),
    method("contains", 2, 2, |call| both(call, false, |a, b| a.contains(b))),
    method("containsIgnoreCase", 2, 2, |call| both(call, false, |a, b| fold(a).contains(&fold(b)))),
    method("containsAny", 2, 2, |call| both(with_set(call)?, false, |a, b| a.contains(|c| b.contains(c)))),
    method("containsOnly", 2, 2, |call| both(with_set(call)?, false, |a, b| a.chars().all(|c| b.contains(c)))),
    method("containsWhitespace", 1, 1, |call| Ok((!all(call, true, |c| !is_whitespace(c))?).into())),
    method("startsWith", 2, 2, |call| both(call, true, |a, b| a.starts_with(b))),
    method("startsWithIgnoreCase", 2, 2, |call| both(call, true, |a, b| fold(a).starts_with(&fold(b)))),
    method("endsWith", 2, 2, |call| both(call, true, |a, b| a.ends_with(b))),
    method("endsWithIgnoreCase", 2, 2, |call| both(call, true, |a, b| fold(a).ends_with(&fold(b)))),
];

const SEARCHES: &[Method] = &[
    method("length", 1, 1, |call| Ok(Value::int(call.nullable(0)?.map_or(0, |text| length(&text))))),
    method("indexOf", 2, 3, |call| {
        call.int_or(2, 0).and_then(|from| count(call, -1, |a, b| utf16::index_of(a, b, from)))
    }),
    method("indexOfIgnoreCase", 2, 2, |call| count(call, -1, |a, b| utf16::index_of(&fold(a), &fold(b), 0))),
    method("lastIndexOf", 2, 3, |call| {
        call.int_or(2, i64::MAX).and_then(|from| count(call, -1, |a, b| utf16::last_index_of(a, b, from)))
    }),
    method("countMatches", 2, 2, |call| {
        count(call, 0, |a, b| if b.is_empty() { 0 } else { a.matches(b).count() as i64 })
    }),
    method("compare", 2, 2, |call| {
        let nulls = i64::from(call.value(1).is_null()) - i64::from(call.value(0).is_null());
        count(call, nulls, utf16::compare)
    }),
];

const PARTS: &[Method] = &[
    method("substring", 2, 3, |call| {
        let (from, to) = (call.int(1)?, call.int_or(2, i64::MAX)?);
        let from_end = |text: &str, at: i64| if at < 0 { length(text) + at } else { at };
        part(call, |text, _| Some(slice(text, from_end(text, from), from_end(text, to))))
    }),
    method("left", 2, 2, |call| call.int(1).and_then(|count| part(call, |text, _| Some(slice(text, 0, count))))),
    method("right", 2, 2, |call| {
        call.int(1).and_then(|count| part(call, |text, _| Some(slice(text, length(text) - count, i64::MAX))))
    }),
    method("mid", 3, 3, |call| {
        let (from, count) = (call.int(1)?.max(0), call.int(2)?);
        part(call, |text, _| Some(slice(text, from, from + count)))
    }),
    method("truncate", 2, 2, |call| {
        let most =
            Some(call.int(1)?).filter(|most| *most >= 0).ok_or_else(|| Error::illegal("the width is negative"))?;
        part(call, |text, _| Some(slice(text, 0, most)))
    }),
    method("substringBefore", 2, 2, |call| {
        part(call, |text, at| Some(at.and_then(|at| text.split_once(at)).map_or(text, |it| it.0)))
    }),
    method("substringBeforeLast", 2, 2, |call| {
        part(call, |text, at| Some(at.and_then(|at| text.rsplit_once(at)).map_or(text, |it| it.0)))
    }),
    method("substringAfter", 2, 2, |call| {
        part(call, |text, at| Some(at.and_then(|at| text.split_once(at)).map_or("", |it| it.1)))
    }),
    method("substringAfterLast", 2, 2, |call| {
        part(call, |text, at| Some(at.and_then(|at| text.rsplit_once(at)).map_or("", |it| it.1)))
    }),
    method("substringBetween", 2, 3, |call| {
        let close = call.nullable(call.arguments.len() - 1)?;
        part(call, |text, open| Some(text.split_once(open?)?.1.split_once(close.as_deref()?)?.0))
    }),
    method("trim", 1, 1, |call| part(call, |text, _| Some(trim(text)))),
    method("trimToNull", 1, 1, |call| part(call, |text, _| Some(trim(text)).filter(|rest| !rest.is_empty()))),
    method("trimToEmpty", 1, 1, |call| part(call, |text, _| Some(trim(text))).map(or_empty)),
    method("strip", 1, 2, |call| part(with_set(call)?, |text, set| Some(text.trim_matches(among(set))))),
    method("stripToNull", 1, 1, |call| {
        part(call, |text, _| Some(text.trim_matches(is_whitespace)).filter(|it| !it.is_empty()))
    }),
    method("stripToEmpty", 1, 1, |call| part(call, |text, _| Some(text.trim_matches(is_whitespace))).map(or_empty)),
    method("stripStart", 2, 2, |call| part(with_set(call)?, |text, set| Some(text.trim_start_matches(among(set))))),
    method("stripEnd", 2, 2, |call| part(with_set(call)?, |text, set| Some(text.trim_end_matches(among(set))))),
    method("removeStart", 2, 2, |call| {
        part(call, |text, start| start.and_then(|it| text.strip_prefix(it)).or(Some(text)))
    }),
    method("removeEnd", 2, 2, |call| part(call, |text, end| end.and_then(|it| text.strip_suffix(it)).or(Some(text)))),
    method("chomp", 1, 1, |call| {
        part(call, |text, _| text.strip_suffix("\r\n").or(text.strip_suffix(['\r', '\n'])).or(Some(text)))
    }),
    method("chop", 1, 1, |call| {
        part(call, |text, _| text.strip_suffix("\r\n").or(text.strip_suffix(|_| true)).or(Some(text)))
    }),
    method("defaultString", 1, 2, |call| {
        Ok(if call.has(1) { fallback(call, call.value(0).is_null()) } else { or_empty(fallback(call, false)) })
    }),
    method("defaultIfEmpty", 2, 2, |call| all(call, true, |_| false).map(|is_empty| fallback(call, is_empty))),
    method("defaultIfBlank", 2, 2, |call| all(call, true, is_whitespace).map(|is_blank| fallback(call, is_blank))),
    method("firstNonBlank", 0, MANY, |call| {
        let is_filled =
            |value: &Value| !value.is_null() && !value.as_text().is_some_and(|it| is_blank(Some(it.as_str())));
        Ok(call.rest(0)?.into_iter().find(is_filled).into())
    }),
];

const SPLITS: &[Method] = &[
    method("split", 1, 3, |call| split(with_set(call)?, false, false)),
    method("splitPreserveAllTokens", 1, 3, |call| split(with_set(call)?, false, true)),
    method("splitByWholeSeparator", 2, 3, |call| split(call, true, false)),
    method("splitByWholeSeparatorPreserveAllTokens", 2, 3, |call| split(call, true, true)),
    method("join", 1, MANY, |call| match (call.value(0).items(), call.arguments) {
        (None, [Value::Null] | [Value::Null, _]) => Ok(Value::Null),
        (Some(items), [_] | [_, _]) => {
            call.nullable(1).and_then(|it| strings::join(call, &items, &it.unwrap_or_default(), ""))
        }
        (_, all) => strings::join(call, all, "", ""),
    }),
    method("joinWith", 1, MANY, |call| {
        let (separator, items) = (call.nullable(0)?.unwrap_or_default(), call.rest(1)?);
        strings::join(call, &items, &separator, "")
    }),
];

const CHANGES: &[Method] = &[
    method("upperCase", 1, 1, |call| changed(call, str::to_uppercase)),
    method("lowerCase", 1, 1, |call| changed(call, str::to_lowercase)),
    method("capitalize", 1, 1, |call| changed(call, |text| with_first(text, utf16::upper))),
    method("uncapitalize", 1, 1, |call| changed(call, |text| with_first(text, utf16::lower))),
    method("swapCase", 1, 1, |call| {
        changed(call, |text| {
            text.chars().map(|c| if c.is_uppercase() { utf16::lower(c) } else { utf16::upper(c) }).collect()
        })
    }),
    method("reverse", 1, 1, |call| changed(call, |text| text.chars().rev().collect())),
    method("deleteWhitespace", 1, 1, |call| changed(call, |text| text.replace(is_whitespace, ""))),
    method("normalizeSpace", 1, 1, |call| {
        let words =
            |text: &str| text.split(is_whitespace).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        changed(call, |text| trim(&words(text).replace('\u{A0}', " ")).to_owned())
    }),
    method("getDigits", 1, 1, |call| changed(call, |text| text.replace(|c| !is_digit(c), ""))),
    method("replace", 3, 4, |call| call.nullable(2).and_then(|new| replace(call, new.as_deref(), call.int_or(3, -1)?))),
    method("replaceOnce", 3, 3, |call| call.nullable(2).and_then(|new| replace(call, new.as_deref(), 1))),
    method("remove", 2, 2, |call| replace(call, Some(""), -1)),
    method("replaceChars", 3, 3, |call| {
        let (old, new) = (call.nullable(1)?.unwrap_or_default(), call.nullable(2)?.unwrap_or_default());
        let replaced = |c| old.chars().position(|known| known == c).map_or(Some(c), |at| new.chars().nth(at));
        changed(with_set(call)?, |text| text.chars().filter_map(replaced).collect())
    }),
    method("appendIfMissing", 2, 2, |call| {
        let end = call.nullable(1)?.unwrap_or_default();
        changed(call, |text| [text, if text.ends_with(&*end) { "" } else { &end }].concat())
    }),
    method("prependIfMissing", 2, 2, |call| {
        let start = call.nullable(1)?.unwrap_or_default();
        changed(call, |text| [if text.starts_with(&*start) { "" } else { &start }, text].concat())
    }),
    method("wrap", 2, 2, |call| {
        let around = call.nullable(1)?.unwrap_or_default();
        changed(call, |text| if text.is_empty() { String::new() } else { [&*around, text, &around].concat() })
    }),
    method("abbreviate", 2, 2, |call| {
        let width = call.int(1)?;
        if width < 4 && !all(call, true, |_| false)? {
            return Err(Error::illegal("an abbreviation is at least 4 wide"));
        }
        changed(call, |text| {
            if length(text) <= width.max(0) { text.to_owned() } else { [slice(text, 0, width - 3), "..."].concat() }
        })
    }),
];

const PADDING: &[Method] = &[
    method("leftPad", 2, 3, |call| pad(call, |missing| missing)),
    method("rightPad", 2, 3, |call| pad(call, |_| 0)),
    method("center", 2, 3, |call| pad(call, |missing| missing / 2)),
    method("repeat", 2, 3, |call| {
        let (Some(text), times) = (call.nullable(0)?, call.int(call.arguments.len() - 1)?) else {
            return Ok(Value::Null);
        };
        let separator = if call.has(2) { call.nullable(1)?.unwrap_or_default() } else { "".into() };
        let repeated = repeat(call, &[&*text, &*separator].concat(), times.max(0) as usize)?;
        call.derived(repeated.strip_suffix(&*separator).unwrap_or_default())
    }),
];

/// Rust has no test for a decimal digit, so these are the blocks in common use.
fn is_digit(character: char) -> bool {
    matches!(character, '0'..='9' | '٠'..='٩' | '۰'..='۹' | '०'..='९' | '０'..='９')
}

fn is_blank(text: Option<&str>) -> bool {
    text.is_none_or(|text| text.chars().all(is_whitespace))
}

/// Counts the work of looking for each character of the first argument among those of the second.
fn with_set<'c, 'a, 'm>(call: &'c mut Call<'a, 'm>) -> Result<&'c mut Call<'a, 'm>> {
    let work = call.nullable(0)?.zip(call.nullable(1)?).map_or(0, |(text, set)| text.len().saturating_mul(set.len()));
    call.machine.step(work >> 6).map(|()| call)
}

/// The characters of `set`, or whitespace.
fn among(set: Option<&str>) -> impl Fn(char) -> bool {
    move |character| set.map_or(is_whitespace(character), |set| set.contains(character))
}

fn or_empty(value: Value) -> Value {
    if value.is_null() { Text::default().into() } else { value }
}

fn fallback(call: &Call<'_, '_>, is_needed: bool) -> Value {
    call.value(usize::from(is_needed)).clone()
}

fn with_first(text: &str, change: fn(char) -> char) -> String {
    let mut characters = text.chars();
    characters.next().map(change).into_iter().chain(characters).collect()
}

fn all(call: &mut Call<'_, '_>, if_empty: bool, holds: impl Fn(char) -> bool) -> Result<bool> {
    Ok(call.nullable(0)?.filter(|text| !text.is_empty()).map_or(if_empty, |text| text.chars().all(holds)))
}

fn any_text(call: &mut Call<'_, '_>, from: usize, holds: impl Fn(Option<&str>) -> bool) -> Result<Value> {
    for value in call.rest(from)? {
        if holds(Some(call.text_of(&value)?.as_str()).filter(|_| !value.is_null())) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn both(call: &mut Call<'_, '_>, if_both_null: bool, holds: impl Fn(&str, &str) -> bool) -> Result<Value> {
    Ok(Value::Bool(match (call.nullable(0)?, call.nullable(1)?) {
        (Some(a), Some(b)) => holds(&a, &b),
        (a, b) => if_both_null && a == b,
    }))
}

fn count(call: &mut Call<'_, '_>, if_null: i64, count: impl Fn(&str, &str) -> i64) -> Result<Value> {
    Ok(Value::int(call.nullable(0)?.zip(call.nullable(1)?).map_or(if_null, |(a, b)| count(&a, &b))))
}

/// A part of the first argument. `choose` also gets the second.
fn part(call: &mut Call<'_, '_>, choose: impl for<'t> Fn(&'t str, Option<&str>) -> Option<&'t str>) -> Result<Value> {
    let (text, second) = (call.nullable(0)?, call.nullable(1)?);
    call.derived_or_null(text.as_deref().and_then(|text| choose(text, second.as_deref())))
}

fn changed(call: &mut Call<'_, '_>, change: impl Fn(&str) -> String) -> Result<Value> {
    let text = call.nullable(0)?;
    call.derived_or_null(text.as_deref().map(change))
}

fn replace(call: &mut Call<'_, '_>, new: Option<&str>, most: i64) -> Result<Value> {
    match (call.nullable(0)?, call.nullable(1)?.filter(|old| !old.is_empty()), new) {
        (Some(text), Some(old), Some(new)) => {
            strings::replace(call, &text, &old, new, most.try_into().unwrap_or(usize::MAX))
        }
        (text, ..) => call.derived_or_null(text),
    }
}

fn split(call: &mut Call<'_, '_>, is_whole: bool, keeps_empty: bool) -> Result<Value> {
    let (Some(text), separator, most) = (call.nullable(0)?, call.nullable(1)?, call.int_or(2, 0)?) else {
        return Ok(Value::Null);
    };
    let separator = separator.as_deref().filter(|separator| !is_whole || !separator.is_empty());
    let whole = separator.filter(|_| is_whole);
    let (mut parts, mut rest) = (Vec::new(), &*text);
    while let Some((part, after)) =
        whole.map_or_else(|| rest.split_once(among(separator)), |whole| rest.split_once(whole))
    {
        if keeps_empty || !part.is_empty() {
            if parts.len() as i64 == most - 1 {
                break;
            }
            parts.push(part);
        }
        rest = after;
    }
    // After a whole separator at the end, Apache's gives an empty part even where it drops the others.
    parts.extend((!rest.is_empty() || !text.is_empty() && (keeps_empty || whole.is_some())).then_some(rest));
    call.derived_parts(parts)
}

/// `on_left` says how many of the missing characters go before the text.
fn pad(call: &mut Call<'_, '_>, on_left: fn(i64) -> i64) -> Result<Value> {
    let Some(text) = call.nullable(0)? else { return Ok(Value::Null) };
    let missing = (call.int(1)? - length(&text)).max(0);
    let filler = call.nullable(2)?.filter(|filler| !filler.is_empty()).unwrap_or(" ".into());
    let padding = repeat(call, &filler, (missing / length(&filler) + 1) as usize)?;
    call.derived([slice(&padding, 0, on_left(missing)), &text, slice(&padding, 0, missing - on_left(missing))].concat())
}
