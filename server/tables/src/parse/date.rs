//! Dates and times. A time without a zone is kept as written; one with a zone is brought to UTC.

use arrow::datatypes::Date32Type;
use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike, Weekday};

use super::{Misfit, Spelling, narrow, spelling::Writer};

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
    match plain_moment(text, spelling) {
        Err(Misfit::Malformed) if spelling.writer == Writer::Person => worded_moment(&narrow(text.trim()), spelling),
        outcome => outcome,
    }
}

/// The rarer spellings are brought to plain ones.
fn worded_moment(text: &str, spelling: Spelling) -> Result<NaiveDateTime, Misfit> {
    const PLAINER: [(&str, &str); 12] = [
        ("A.M.", "AM"),
        ("P.M.", "PM"),
        ("GMT", "UTC"),
        ("SEPTEMBER", "SEP"),
        ("SEPT", "SEP"),
        ("年", "-"),
        ("月", "-"),
        ("日", " "),
        ("년", "-"),
        ("월", "-"),
        ("일", " "),
        ("\u{a0}", " "),
    ];
    let text = PLAINER.iter().fold(text.to_ascii_uppercase(), |text, (rare, plain)| text.replace(rare, plain));
    let basic = ["%Y%m%dT%H%M%S", "%Y%m%d%H%M%S"];
    if let Some(moment) = basic.iter().find_map(|format| {
        let digits = text.strip_suffix('Z').unwrap_or(&text);
        NaiveDateTime::parse_from_str(digits, format).ok().filter(|it| it.format(format).to_string() == digits)
    }) {
        return Ok(moment);
    }

    let named = text.split_once([',', ' ']).and_then(|(name, rest)| Some((name.parse::<Weekday>().ok()?, rest)));
    let words = named.map_or(&*text, |(_, rest)| rest).split_inclusive([' ', ',']).map(|word| {
        let (number, end) = word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
        let is_ordinal = matches!(number.len(), 1 | 2) && ["ST", "ND", "RD", "TH"].iter().any(|it| end.starts_with(it));
        [number, if is_ordinal { &end[2..] } else { end }]
    });
    let text: String = words.flatten().collect();
    let moment = plain_moment(&text, spelling)?;
    // A weekday that does not fit shows that something else is wrong too.
    let fits = |(weekday, _)| {
        let written = text.split_once(':').map_or(&*text, |(before, _)| date_before_hour(before));
        day(written, spelling).is_ok_and(|date| date.weekday() == weekday)
    };
    if named.is_none_or(fits) { Ok(moment) } else { Err(Misfit::Malformed) }
}

fn date_before_hour(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['T', ' ', ','])
}

fn plain_moment(text: &str, spelling: Spelling) -> Result<NaiveDateTime, Misfit> {
    let text = text.trim();
    let Some(colon) = text.find(':') else { return Ok(day(text, spelling)?.into()) };
    let time = &text[text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    let local = day(date_before_hour(&text[..colon]), spelling)?;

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
        [Some(first), Some(second), Some(last), None]
            if by_person
                && last.len() == 2
                && digits(last).is_some()
                && [first, second].iter().all(is_day_or_month) =>
        {
            return Err(Misfit::ShortYear);
        }
        _ => return Err(Misfit::Malformed),
    };
    let month = digits(month).or_else(|| Some(month.parse::<chrono::Month>().ok()?.number_from_month()));
    let date = || NaiveDate::from_ymd_opt(digits(year)? as i32, month?, digits(day)?);
    date().ok_or(Misfit::Malformed)
}

fn is_day_or_month(part: &&str) -> bool {
    digits(part).is_some_and(|number| number < 100) || part.parse::<chrono::Month>().is_ok()
}

fn digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
