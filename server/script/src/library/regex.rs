//! Java's regular expressions.

use std::{collections::HashMap, fmt::Write, sync::Arc, time::Instant};

use fancy_regex::{Captures, Regex, RegexBuilder};

use super::Call;
use crate::{
    Error, Result,
    error::quote,
    value::{Value, check_length},
};

/// The expressions that a job has compiled, by their translation.
#[derive(Default)]
pub struct Regexes(HashMap<String, Arc<Regex>>);

fn compile(call: &mut Call<'_, '_>, subject: &str, must_match_whole: bool) -> Result<Arc<Regex>> {
    const MOST_KEPT: usize = 64;
    const STEPS_TO_COMPILE: usize = 5000;
    let pattern = call.str(0)?;
    let translated = translate(&pattern, subject.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']));
    let translated = if must_match_whole { format!(r"\A(?:{translated})\z") } else { translated };
    if let Some(known) = call.machine.scripts.regexes.0.get(&translated) {
        return Ok(known.clone());
    }
    call.machine.step(STEPS_TO_COMPILE + 100 * pattern.len())?;
    let regex = timed(call, || RegexBuilder::new(&translated).delegate_size_limit(1 << 20).build())?;
    let regex =
        Arc::new(regex.map_err(|_| Error::illegal(format!("{} is not a regular expression", quote(&pattern))))?);
    let kept = &mut call.machine.scripts.regexes.0;
    if kept.len() == MOST_KEPT {
        kept.clear();
    }
    kept.insert(translated, regex.clone());
    Ok(regex)
}

/// Java's classes are ASCII, its `.` stops at more than a line feed, and its `$` also matches before a last line break.
fn translate(pattern: &str, has_last_break: bool) -> String {
    let end = if has_last_break { r"(?=(?:\r\n|(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}])?\z)" } else { r"\z" };
    let flags = pattern.split("(?").skip(1).flat_map(|group| group.chars().take_while(char::is_ascii_alphabetic));
    let flags: String = flags.collect();
    let (mut out, mut chars, mut classes) = (String::new(), pattern.chars(), 0);
    let literal = |out: &mut String, character: char| _ = write!(out, r"\x{{{:X}}}", character as u32);
    while let Some(next) = chars.next() {
        let escaped = if next == '\\' { chars.next() } else { None };
        let posix = chars.as_str().strip_prefix('{').and_then(|name| name.split_once('}')).filter(|(name, _)| {
            "Alpha Digit Alnum Upper Lower Punct Space Blank Cntrl XDigit Graph Print ASCII"
                .split(' ')
                .any(|it| it == *name)
        });
        match (next, escaped, posix) {
            (_, Some('Q'), _) => {
                let (quoted, rest) = chars.as_str().split_once(r"\E").unwrap_or((chars.as_str(), ""));
                quoted.chars().for_each(|character| literal(&mut out, character));
                chars = rest.chars();
            }
            (_, Some(sign @ ('p' | 'P')), Some((name, rest))) => {
                _ = write!(out, "[[:{}{}:]]", if sign == 'P' { "^" } else { "" }, name.to_lowercase());
                chars = rest.chars();
            }
            (_, Some(class @ ('d' | 'D' | 'w' | 'W' | 's' | 'S' | 'h' | 'H' | 'v' | 'V')), _) => {
                let members = match class.to_ascii_lowercase() {
                    'd' => "0-9",
                    'w' => "0-9A-Za-z_",
                    'h' => r"\t\p{Zs}\x{180E}",
                    'v' => r"\n-\r\x{85}\x{2028}\x{2029}",
                    _ => r"\x20\t-\r",
                };
                _ = write!(out, "[{}{members}]", if class.is_uppercase() { "^" } else { "" });
            }
            (_, Some('Z'), _) => out.push_str(end),
            (_, Some('0'), _) if chars.as_str().starts_with(|digit: char| digit.is_digit(8)) => {
                let rest = chars.as_str();
                let octal = |length| Some((u8::from_str_radix(rest.get(..length)?, 8).ok()?, length));
                let (byte, length) = (1..=3).rev().find_map(octal).unwrap_or_default();
                literal(&mut out, byte.into());
                chars = rest[length..].chars();
            }
            (_, Some(letter), _) if letter.is_ascii_alphanumeric() => out.extend(['\\', letter]),
            (_, Some(other), _) => literal(&mut out, other),
            // In a class, Rust has the operators `~~` and `--`, and both take a first `]` for a member.
            ('~', ..) => literal(&mut out, next),
            ('-', ..) if classes > 0 && out.ends_with('-') => literal(&mut out, next),
            (']', ..) if classes > 0 && (out.ends_with('[') || out.ends_with("[^")) => literal(&mut out, next),
            ('.', ..) if classes == 0 && !flags.contains('s') => out.push_str(r"[^\n\r\x{85}\x{2028}\x{2029}]"),
            ('$', ..) if classes == 0 && !flags.contains('m') => out.push_str(end),
            _ => {
                classes = (classes + i32::from(next == '[') - i32::from(next == ']')).max(0);
                out.push(next);
            }
        }
    }
    out
}

/// The engine does not say how much work it did, so the clock must. One run counts for only so much, since the whole
/// process may have been paused during it.
fn timed<T>(call: &mut Call<'_, '_>, run: impl FnOnce() -> T) -> Result<T> {
    const NANOS_PER_STEP: u128 = 100;
    const MOST_STEPS: u128 = 1_000_000;
    let (start, outcome) = (Instant::now(), run());
    call.machine.step(4 + (start.elapsed().as_nanos() / NANOS_PER_STEP).min(MOST_STEPS) as usize).map(|()| outcome)
}

fn find<'t>(
    call: &mut Call<'_, '_>,
    regex: &Regex,
    subject: &'t str,
    from: usize,
) -> Result<Option<Captures<'t, str>>> {
    if from > subject.len() {
        return Ok(None);
    }
    let found = timed(call, || regex.captures_from_pos(subject, from))?;
    found.map_err(|_| Error::limit("the regular expression takes too long on this text"))
}

/// Calls `take` with each match and its bytes, until that returns false. Unlike Rust's, an empty match may follow another.
fn each_match<'t>(
    call: &mut Call<'_, '_>,
    subject: &'t str,
    mut take: impl FnMut(&Captures<'t, str>, std::ops::Range<usize>) -> Result<bool>,
) -> Result<()> {
    let (regex, mut from) = (compile(call, subject, false)?, 0);
    while let Some(captures) = find(call, &regex, subject, from)? {
        let range = captures.get(0).map_or(0..0, |whole| whole.range());
        from = range.end
            + if range.is_empty() { subject[range.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        if !take(&captures, range)? {
            break;
        }
    }
    Ok(())
}

pub fn matches(call: &mut Call<'_, '_>) -> Result<Value> {
    let subject = call.own()?;
    let regex = compile(call, &subject, true)?;
    Ok(find(call, &regex, &subject, 0)?.is_some().into())
}

pub fn replace(call: &mut Call<'_, '_>, mut most: usize) -> Result<Value> {
    let (subject, replacement, mut out, mut done) = (call.own()?, call.str(1)?, String::new(), 0);
    let (pattern, mut work) = (call.str(0)?, 0);
    each_match(call, &subject, |captures, range| {
        // A replacement of empty groups takes time, but adds nothing.
        work += replacement.len() / 4;
        check_length(work)?;
        out.push_str(&subject[done..range.start]);
        expand(&replacement, &pattern, captures, &mut out)?;
        (done, most) = (range.end, most - 1);
        Ok(most > 0)
    })?;
    call.machine.step(work >> 2)?;
    call.derived(out + &subject[done..])
}

fn expand(replacement: &str, pattern: &str, captures: &Captures<'_, str>, out: &mut String) -> Result<()> {
    let wrong =
        || Error::illegal(format!("the replacement {} has a `$` or a `\\` that means nothing", quote(replacement)));
    let mut chars = replacement.chars();
    while let Some(next) = chars.next() {
        let rest = chars.as_str();
        let (group, length) = match (next, rest.strip_prefix('{').and_then(|name| name.split_once('}'))) {
            ('$', Some((name, _))) if pattern.contains(&format!("(?<{name}>")) => (captures.name(name), name.len() + 2),
            ('$', _) => {
                let digits = rest.bytes().take(9).take_while(u8::is_ascii_digit).count();
                let mut numbers = (1..=digits).rev().filter_map(|length| Some((rest[..length].parse().ok()?, length)));
                let (number, length) = numbers.find(|(number, _)| *number < captures.len()).ok_or_else(wrong)?;
                (captures.get(number), length)
            }
            _ => {
                out.push(if next == '\\' { chars.next().ok_or_else(wrong)? } else { next });
                continue;
            }
        };
        out.push_str(group.map_or("", |group| group.as_str()));
        check_length(out.len())?;
        chars = rest[length..].chars();
    }
    check_length(out.len())
}

pub fn split(call: &mut Call<'_, '_>) -> Result<Value> {
    let (subject, limit, mut parts, mut done) = (call.own()?, call.int_or(1, 0)?, Vec::new(), 0);
    each_match(call, &subject, |_, range| {
        let has_room = limit <= 0 || (parts.len() as i64) < limit - 1;
        if has_room && range.end > 0 {
            parts.push(&subject[done..range.start]);
            done = range.end;
        }
        Ok(has_room)
    })?;
    parts.push(&subject[done..]);
    while limit == 0 && !subject.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
    call.derived_parts(parts)
}
