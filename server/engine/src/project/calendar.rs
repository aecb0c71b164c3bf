//! Calendars, as `lenswork.yaml` writes them.

use std::collections::BTreeSet;

use chrono::{NaiveDate, Weekday};
use lenswork_script::Calendar;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(from = "Written")]
#[schemars(with = "Written")]
pub struct CalendarConfig(pub Calendar);

/// Which days are worked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Calendar")]
struct Written {
    /// The days of the week that are not worked. By default `[sat, sun]`.
    #[schemars(with = "Option<Vec<String>>")]
    weekend: Option<Vec<Weekday>>,
    /// Other dates that are not worked, as in `2026-12-25`.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    holidays: BTreeSet<NaiveDate>,
    /// Dates that are worked although they fall on the weekend.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    workdays: BTreeSet<NaiveDate>,
}

impl From<Written> for CalendarConfig {
    fn from(Written { weekend, holidays, workdays }: Written) -> Self {
        Self(Calendar { weekend: weekend.unwrap_or_else(|| Calendar::default().weekend), holidays, workdays })
    }
}
