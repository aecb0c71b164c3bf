//! A date as text.

use chrono::{DateTime, Datelike, Days, Offset, Timelike};
use chrono_tz::Tz;

use super::pattern::{MONTHS, Part, WEEKDAYS, parts};
use crate::Result;

pub fn format(time: i64, pattern: &str, zone: Tz) -> Result<String> {
    let time = super::local(time, zone)?;
    let written = parts(pattern)?.into_iter().map(|part| match part {
        Part::Literal(character) => character.to_string(),
        Part::Field(letter, count) => field(&time, letter, count),
    });
    Ok(written.collect())
}

fn field(time: &DateTime<Tz>, letter: char, count: usize) -> String {
    let name = |name: &str| if count < 4 { &name[..3] } else { name }.to_owned();
    let weekday = time.weekday().num_days_from_sunday();
    // A week belongs to the year, and has the number, of its last day.
    let saturday = time.date_naive() + Days::new((6 - weekday).into());
    let year = |year: i32| (if count == 2 { year % 100 } else { year }) as u32;
    let number = match letter {
        'G' => return "AD".to_owned(),
        'M' | 'L' if count >= 3 => return name(MONTHS[time.month0() as usize]),
        'E' => return name(WEEKDAYS[weekday as usize]),
        'a' => return if time.hour() < 12 { "AM" } else { "PM" }.to_owned(),
        'z' | 'Z' | 'X' => return zone(time, letter, count),
        'y' => year(time.year()),
        'Y' => year(saturday.year()),
        'M' | 'L' => time.month(),
        'w' => saturday.ordinal0() / 7 + 1,
        'W' => (time.day0() + 6 - weekday) / 7 + 1,
        'D' => time.ordinal(),
        'd' => time.day(),
        'F' => time.day0() / 7 + 1,
        'u' => time.weekday().number_from_monday(),
        'H' => time.hour(),
        'k' => (time.hour() + 23) % 24 + 1,
        'K' => time.hour() % 12,
        'h' => time.hour12().1,
        'm' => time.minute(),
        's' => time.second(),
        _ => time.timestamp_subsec_millis(),
    };
    format!("{number:0count$}")
}

fn zone(time: &DateTime<Tz>, letter: char, count: usize) -> String {
    let minutes = time.offset().fix().local_minus_utc() / 60;
    let (hours, rest) =
        (format!("{}{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60), minutes.abs() % 60);
    match (letter, count) {
        ('z', ..4) => time.offset().to_string(),
        ('z', _) if time.timezone() == Tz::UTC => "Coordinated Universal Time".to_owned(),
        ('z', _) => time.timezone().name().to_owned(),
        ('X', _) if minutes == 0 => "Z".to_owned(),
        ('X', 1) => hours,
        ('X', 3) => format!("{hours}:{rest:02}"),
        _ => format!("{hours}{rest:02}"),
    }
}
