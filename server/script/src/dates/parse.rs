//! Text as a date. As in Java, what follows the pattern is ignored, and 30 February is in March.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;

use super::pattern::{MONTHS, Part, WEEKDAYS, parts};
use crate::{Error, Result, error::quote};

#[derive(Default)]
struct Fields {
    /// With whether only two digits of it were given.
    year: Option<(i64, bool)>,
    months: i64,
    days: i64,
    hours: Option<i64>,
    half_day_hours: i64,
    is_afternoon: bool,
    millis: i64,
    offset_minutes: Option<i64>,
}

/// The abbreviation of `zone` at the start of `text`, such as `CEST`, with its offset in minutes.
fn abbreviation(text: &str, zone: Tz) -> Option<(i64, &str)> {
    [1, 7].into_iter().find_map(|month| {
        let offset = zone.offset_from_utc_date(&NaiveDate::from_ymd_opt(Utc::now().year(), month, 1)?);
        let name = Some(offset.to_string()).filter(|name| name.starts_with(char::is_alphabetic))?;
        let rest = text.strip_prefix(&name).filter(|rest| !rest.starts_with(['+', '-']))?;
        Some((i64::from(offset.fix().local_minus_utc() / 60), rest))
    })
}

pub fn parse(text: &str, pattern: &str, zone: Tz) -> Result<i64> {
    let parts = parts(pattern)?;
    if parts.iter().any(|part| matches!(part, Part::Field('Y' | 'w' | 'W' | 'F', _))) {
        return Err(Error::new(format!("the pattern {} counts weeks, by which no date can be read", quote(pattern))));
    }
    let (mut rest, mut fields) = (text, Fields::default());
    let read = parts.iter().enumerate().try_for_each(|(at, part)| {
        match *part {
            Part::Literal(character) => rest = rest.strip_prefix(character)?,
            Part::Field('z' | 'Z', _) if let Some((minutes, after)) = abbreviation(rest, zone) => {
                (fields.offset_minutes, rest) = (Some(minutes), after);
            }
            Part::Field(letter, count) => {
                let is_abutting =
                    matches!(parts.get(at + 1), Some(&Part::Field(next, count)) if is_numeric(next, count));
                rest = fields.read(rest, letter, count, is_abutting)?;
            }
        }
        Some(())
    });
    let shown = read.and_then(|()| fields.shown()).ok_or_else(|| {
        Error::thrown("ParseException", format!("{} is not a date of the form {}", quote(text), quote(pattern)))
    })?;
    match fields.offset_minutes {
        Some(minutes) => Ok(super::instant(shown, Tz::UTC)? - minutes * 60_000),
        None => super::instant(shown, zone),
    }
}

fn is_numeric(letter: char, count: usize) -> bool {
    if matches!(letter, 'M' | 'L') { count < 3 } else { !"GEazZX".contains(letter) }
}

impl Fields {
    /// Returns the rest of the text.
    fn read<'a>(&mut self, text: &'a str, letter: char, count: usize, is_abutting: bool) -> Option<&'a str> {
        let text = text.trim_start_matches([' ', '\t']);
        if !is_numeric(letter, count) {
            return self.read_word(text, letter);
        }
        let room = if is_abutting { text.get(..count)? } else { text };
        let sign = usize::from(room.starts_with('-'));
        let (digits, rest) = text.split_at(sign + room[sign..].bytes().take_while(u8::is_ascii_digit).count());
        let number = i64::from(digits.parse::<i32>().ok()?);
        match letter {
            'y' => self.year = Some((number, count <= 2 && digits.len() == 2 && sign == 0)),
            'M' | 'L' => self.months = number - 1,
            'd' => self.days = number - 1,
            'D' => (self.months, self.days) = (0, number - 1),
            'H' => self.hours = Some(number),
            'k' => self.hours = Some(if number == 24 { 0 } else { number }),
            'K' => self.half_day_hours = number,
            'h' => self.half_day_hours = if number == 12 { 0 } else { number },
            'm' => self.millis += number * 60_000,
            's' => self.millis += number * 1000,
            'S' => self.millis += number,
            _ => {}
        }
        Some(rest)
    }

    fn read_word<'a>(&mut self, text: &'a str, letter: char) -> Option<&'a str> {
        let names: &[&str] = match letter {
            'M' | 'L' => &MONTHS,
            'E' => &WEEKDAYS,
            'a' => &["AM", "PM"],
            'G' => &["AD"],
            _ => return self.read_offset(text),
        };
        let starts = |name: &&str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let (at, name) = names.iter().enumerate().find_map(|(at, name)| {
            [*name, &name[..name.len().min(3)]].into_iter().find(starts).map(|name| (at, name))
        })?;
        match letter {
            'M' | 'L' => self.months = at as i64,
            'a' => self.is_afternoon = at == 1,
            _ => {}
        }
        Some(&text[name.len()..])
    }

    fn read_offset<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let named = ["GMT", "UTC", "Z"].iter().find_map(|name| text.strip_prefix(name));
        let Some(unsigned) = named.unwrap_or(text).strip_prefix(['+', '-']) else {
            self.offset_minutes = Some(0);
            return named;
        };
        let two_digits = |text: &'a str| Some((text.get(..2)?.parse::<u8>().ok()?, &text[2..]));
        let (hours, rest) = two_digits(unsigned)?;
        let (minutes, rest) = two_digits(rest.strip_prefix(':').unwrap_or(rest)).unwrap_or((0, rest));
        let sign = if named.unwrap_or(text).starts_with('-') { -1 } else { 1 };
        self.offset_minutes = Some(sign * (i64::from(hours) * 60 + i64::from(minutes)));
        Some(rest)
    }

    fn shown(&self) -> Option<NaiveDateTime> {
        let (year, is_short) = self.year.unwrap_or((1970, false));
        if !is_short {
            return self.in_year(year);
        }
        // Two digits mean a year from 80 before today to 20 after.
        let earliest = Utc::now().naive_utc().checked_sub_months(chrono::Months::new(80 * 12))?;
        let year = year + i64::from(earliest.year() / 100 * 100);
        self.in_year(year).filter(|shown| *shown >= earliest).or_else(|| self.in_year(year + 100))
    }

    fn in_year(&self, year: i64) -> Option<NaiveDateTime> {
        let year = i32::try_from(year + self.months.div_euclid(12)).ok()?;
        let first = NaiveDateTime::from(NaiveDate::from_ymd_opt(year, self.months.rem_euclid(12) as u32 + 1, 1)?);
        let hours = self.hours.unwrap_or(self.half_day_hours + if self.is_afternoon { 12 } else { 0 });
        first.checked_add_signed(TimeDelta::try_milliseconds((self.days * 24 + hours) * 3_600_000 + self.millis)?)
    }
}
