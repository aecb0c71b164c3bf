//! When a DSA runs by the clock.

use std::collections::BTreeMap;

use chrono::{DateTime, Days, NaiveDate, NaiveDateTime, SubsecRound, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;
use croner::parser::{CronParser, FixedTimeRule, Year};
use lenswork_script::Calendar;
use lenswork_tables::names;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Span, Zone};

/// When a DSA runs by itself.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// As in a crontab: minute, hour, day, month and weekday; or six fields, with seconds first.
    #[schemars(with = "String")]
    cron: Cron,
    /// By default the DSA's, or else UTC. It is the DSA's too.
    pub timezone: Option<Zone>,
    /// A calendar of `lenswork.yaml`. By default the DSA's. It is the DSA's too.
    pub calendar: Option<String>,
    /// On which days of the calendar it runs: `all` (the default), `workdays` or `non_workdays`.
    #[serde(default)]
    days: DayKind,
    /// Which plan times run late if they pass while it cannot run: `all`, the `last` (the default), or `none`.
    #[serde(default)]
    missed: Missed,
    /// The first date or time at which it is valid.
    from: Option<String>,
    /// The last date or time at which it is valid.
    until: Option<String>,
    /// If a job has not ended this long after it was made, `on_failure` is told.
    pub late_after: Option<Span>,
    /// The values of its jobs' parameters.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub params: BTreeMap<String, String>,
    /// `low`, `medium` (the default) or `high`.
    #[serde(default)]
    pub priority: Priority,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Low,
    #[default]
    Medium,
    High,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum DayKind {
    #[default]
    All,
    Workdays,
    NonWorkdays,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missed {
    All,
    #[default]
    Last,
    None,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Cron(croner::Cron, String);

impl TryFrom<String> for Cron {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Steps such as `0/15` are how Quartz and DataArts write them.
        let parser = CronParser::builder().year(Year::Disallowed).sloppy_ranges(true);
        match parser.fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(&text) {
            Ok(cron) => Ok(Self(cron, text)),
            Err(error) => Err(format!(
                "{} is not a cron pattern such as \"30 2 * * 1-5\": {}",
                names::quote(&text),
                error.to_string().rsplit(": ").next().unwrap_or_default().trim_end_matches('.').to_lowercase()
            )),
        }
    }
}

/// A checked [`Schedule`].
pub struct Timetable {
    cron: Cron,
    pub zone: Tz,
    /// Whether it runs on workdays or on the others, if not on all.
    days: Option<(bool, Calendar)>,
    validity: [Option<DateTime<Utc>>; 2],
    pub missed: Missed,
    pub late_after: Option<TimeDelta>,
    pub params: BTreeMap<String, String>,
    pub priority: Priority,
}

impl Schedule {
    /// The error has the key that is wrong.
    pub(crate) fn check(self, zone: Tz, calendar: Calendar) -> Result<Timetable, (&'static str, String)> {
        let bound =
            |key, text: Option<String>| text.map(|it| moment(&it, zone, key == "until").map_err(|it| (key, it)));
        let timetable = Timetable {
            validity: [bound("from", self.from).transpose()?, bound("until", self.until).transpose()?],
            days: (self.days != DayKind::All).then_some((self.days == DayKind::Workdays, calendar)),
            late_after: self.late_after.and_then(|span| TimeDelta::from_std(span.0).ok()),
            cron: self.cron,
            zone,
            missed: self.missed,
            params: self.params,
            priority: self.priority,
        };
        match timetable.validity {
            [Some(from), Some(until)] if until < from => Err(("until", "this lies before `from`".to_owned())),
            _ if timetable.cron.0.find_next_occurrence(&DateTime::UNIX_EPOCH, true).is_err() => {
                Err(("cron", "no date has this day and month".to_owned()))
            }
            _ => Ok(timetable),
        }
    }
}

impl Timetable {
    pub fn cron(&self) -> &str {
        &self.cron.1
    }

    /// Its plan times after `time`, within its validity.
    pub fn after(&self, time: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
        let [from, until] = self.validity;
        let start = from.map_or(time, |from| time.max(from - TimeDelta::nanoseconds(1)));
        self.ever_after(start).take_while(move |time| until.is_none_or(|until| *time <= until))
    }

    /// The same, whatever its validity.
    pub fn ever_after(&self, time: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
        std::iter::successors(self.next(time), |time| self.next(*time))
    }

    fn next(&self, mut after: DateTime<Utc>) -> Option<DateTime<Utc>> {
        for _ in 0..Calendar::MOST_DAYS {
            let next =
                self.cron.0.find_next_occurrence(&after.trunc_subsecs(0).with_timezone(&self.zone), false).ok()?;
            if self.days.as_ref().is_none_or(|(works, calendar)| calendar.is_workday(next.date_naive()) == *works) {
                return Some(next.to_utc());
            }
            after = end_of(next.date_naive(), self.zone)?.max(next.to_utc());
        }
        None
    }

    /// The last plan time after `start` and not after `end`. It does not go through all those before.
    pub fn last_within(&self, start: DateTime<Utc>, end: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let starts = (0..36).map(|doublings| start.max(end - TimeDelta::seconds(1 << doublings)));
        starts.filter_map(|start| self.after(start).take_while(|time| *time <= end).last()).next()
    }
}

/// A time with its offset, or a time or a date in `zone`. A date is its first moment, or with `is_end` its last.
pub fn moment(text: &str, zone: Tz, is_end: bool) -> Result<DateTime<Utc>, String> {
    let spaced = text.trim().replace('T', " ");
    let with_seconds = |form: &str| [form.replace("%S", "%S%.f"), form.replace(":%S", "")];
    let zoned = with_seconds("%F %H:%M:%S%#z").iter().find_map(|form| DateTime::parse_from_str(&spaced, form).ok());
    let local = with_seconds("%F %H:%M:%S").iter().find_map(|form| NaiveDateTime::parse_from_str(&spaced, form).ok());
    let of_date = |date: NaiveDate| if is_end { end_of(date, zone) } else { in_zone(date.into(), zone) };
    let time = zoned.map(|it| it.to_utc()).or_else(|| in_zone(local?, zone)).or_else(|| of_date(spaced.parse().ok()?));
    time.ok_or_else(|| {
        format!("{} is not a date or a time; write one as in 2027-01-31 or 2027-01-31 06:00", names::quote(text))
    })
}

/// A time that a clock change skips is the first after it.
fn in_zone(time: NaiveDateTime, zone: Tz) -> Option<DateTime<Utc>> {
    let mut later = (0..=24 * 60).filter_map(|minutes| time.checked_add_signed(TimeDelta::minutes(minutes)));
    later.find_map(|time| zone.from_local_datetime(&time).earliest()).map(|time| time.to_utc())
}

fn end_of(date: NaiveDate, zone: Tz) -> Option<DateTime<Utc>> {
    Some(in_zone(date.checked_add_days(Days::new(1))?.into(), zone)? - TimeDelta::seconds(1))
}
