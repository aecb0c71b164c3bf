//! Dates as Java has them: instants in milliseconds, `SimpleDateFormat`'s patterns in English, and weeks from Sunday.

mod calendar;
mod format;
mod parse;
mod pattern;
pub mod short;

pub use calendar::Calendar;
use chrono::{DateTime, MappedLocalTime, Months, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;
pub use format::format;
pub use parse::parse;
pub use pattern::check_pattern;

use crate::{Error, Result};

/// As `java.util.Date` prints itself.
pub const JAVA_DEFAULT: &str = "EEE MMM dd HH:mm:ss zzz yyyy";

const DAY: i64 = 86_400_000;

fn out_of_range() -> Error {
    Error::illegal("the date lies outside the years 1 to 9999")
}

pub fn local(time: i64, zone: Tz) -> Result<DateTime<Tz>> {
    const YEARS: std::ops::Range<i64> = -62_135_596_800_000..253_402_300_800_000;
    let utc = DateTime::from_timestamp_millis(time).filter(|_| YEARS.contains(&time));
    Ok(utc.ok_or_else(out_of_range)?.with_timezone(&zone))
}

/// The instant at which the clocks of `zone` show `shown`. As in Java, the later if there are two, and the time that
/// they would have shown if they were put forward over it.
pub fn instant(shown: NaiveDateTime, zone: Tz) -> Result<i64> {
    let as_utc = local(shown.and_utc().timestamp_millis(), Tz::UTC)?;
    Ok(match zone.from_local_datetime(&shown) {
        MappedLocalTime::Single(time) | MappedLocalTime::Ambiguous(_, time) => time.timestamp_millis(),
        MappedLocalTime::None => {
            let before = zone.offset_from_utc_datetime(&(shown - TimeDelta::days(1))).fix();
            as_utc.timestamp_millis() - i64::from(before.local_minus_utc()) * 1000
        }
    })
}

/// The same time of day, on another day. Where the clocks skip or repeat that time, it chooses as Java does.
pub fn add_days(time: i64, days: i64, zone: Tz) -> Result<i64> {
    let offset = |time| local(time, zone).map(|time| i64::from(time.offset().fix().local_minus_utc()) * 1000);
    let moved = time.saturating_add(days.saturating_mul(DAY));
    let adjusted = moved.saturating_add(offset(time)? - offset(moved)?);
    let day = (moved + offset(time)?).div_euclid(DAY);
    Ok(if (adjusted + offset(adjusted)?).div_euclid(DAY) == day { adjusted } else { moved })
}

/// A day that the month lacks becomes its last.
pub fn add_months(time: i64, months: i64, zone: Tz) -> Result<i64> {
    let count = Months::new(months.unsigned_abs().try_into().map_err(|_| out_of_range())?);
    let shown = local(time, zone)?.naive_local();
    let moved = if months < 0 { shown.checked_sub_months(count) } else { shown.checked_add_months(count) };
    if months == 0 { Ok(time) } else { instant(moved.ok_or_else(out_of_range)?, zone) }
}

/// A date or a timestamp as parameters, variables and databases write it.
pub fn read_iso(text: &str, zone: Tz) -> Option<i64> {
    let zoned = DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis());
    let shown = || text.replacen(' ', "T", 1).parse().ok().or(text.parse::<NaiveDate>().ok().map(Into::into));
    zoned.or_else(|| instant(shown()?, zone).ok())
}
