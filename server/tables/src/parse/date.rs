//! Dates and times. A time without a zone is kept as written; one with a zone is brought to UTC.

use arrow::datatypes::Date32Type;
use chrono::{FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::{Misfit, Spelling, spelling::Writer};

pub fn date(text: &str, spelling: Spelling) -> Result<i32, Misfit> {
    let moment = moment(text, spelling)?;
    if moment.time() == NaiveTime::MIN || spelling.may_round() {
        Ok(Date32Type::from_naive_date(moment.date()))
    } else {
        Err(Misfit::HasTime)
    }
}

pub fn timestamp(text: &str, spelling: Spelling) -> Result<i64, Misfit> {
    let moment = moment(text, spelling)?;
    if moment.nanosecond() % 1000 == 0 || spelling.may_round() {
        Ok(moment.and_utc().timestamp_micros())
    } else {
        Err(Misfit::TooPrecise)
    }
}

fn moment(text: &str, spelling: Spelling) -> Result<NaiveDateTime, Misfit> {
    let text = text.trim();
    let Some(colon) = text.find(':') else { return Ok(day(text, spelling)?.into()) };
    let (date, time) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let local = day(date.trim_end_matches(['T', ' ', ',']), spelling)?;

    let (time, zone) = time.split_at(time.find(['+', '-', 'Z', 'U']).unwrap_or(time.len()));
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    let time = formats.iter().find_map(|format| NaiveTime::parse_from_str(time.trim(), format).ok());
    let offset = match zone {
        "" | "Z" | "UTC" => FixedOffset::east_opt(0),
        hours if hours.len() == 3 => format!("{hours}:00").parse().ok(),
        offset => offset.parse().ok().filter(|_| offset.len() <= 6),
    };
    time.zip(offset).and_then(|(time, offset)| local.and_time(time).checked_sub_offset(offset)).ok_or(Misfit::Malformed)
}

fn day(text: &str, spelling: Spelling) -> Result<NaiveDate, Misfit> {
    let mut parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let by_person = spelling.writer == Writer::Person;
    let (year, month, day) = match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some(all), None, ..] if all.len() == 8 && all.is_ascii() => (&all[..4], &all[4..6], &all[6..]),
        [Some(year), Some(month), Some(day), None] if year.len() == 4 && digits(year).is_some() => (year, month, day),
        [Some(first), Some(second), Some(year), None] if by_person && year.len() == 4 => {
            let day_first = match (digits(first), digits(second)) {
                (None, _) => false,
                (_, None) => true,
                (Some(first), Some(second)) => match spelling.day_first {
                    Some(day_first) => day_first,
                    None if first > 12 || second > 12 || first == second => first > 12,
                    None => return Err(Misfit::AmbiguousDate),
                },
            };
            if day_first { (year, second, first) } else { (year, first, second) }
        }
        _ => return Err(Misfit::Malformed),
    };
    let month = digits(month).or_else(|| Some(month.parse::<chrono::Month>().ok()?.number_from_month()));
    let date = || NaiveDate::from_ymd_opt(digits(year)? as i32, month?, digits(day)?);
    date().ok_or(Misfit::Malformed)
}

fn digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
