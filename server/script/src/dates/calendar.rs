//! Which days are worked.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, Weekday};

#[derive(Clone, Debug)]
pub struct Calendar {
    pub weekend: Vec<Weekday>,
    pub holidays: BTreeSet<NaiveDate>,
    /// Days that are worked although they fall on the weekend.
    pub workdays: BTreeSet<NaiveDate>,
}

impl Default for Calendar {
    fn default() -> Self {
        Self { weekend: vec![Weekday::Sat, Weekday::Sun], holidays: BTreeSet::new(), workdays: BTreeSet::new() }
    }
}

impl Calendar {
    /// How far a search goes before it finds that there is no such day: a hundred years.
    pub const MOST_DAYS: usize = 36_525;

    pub fn is_workday(&self, day: NaiveDate) -> bool {
        self.workdays.contains(&day) || !self.holidays.contains(&day) && !self.weekend.contains(&day.weekday())
    }

    /// How many days from `day` the `nth` worked or free day lies, after it or before.
    pub(crate) fn distance(&self, day: NaiveDate, is_worked: bool, nth: usize, is_forward: bool) -> Option<i64> {
        let days = std::iter::successors(Some(day), |day| if is_forward { day.succ_opt() } else { day.pred_opt() });
        let mut matching = days.skip(1).take(Self::MOST_DAYS).filter(|day| self.is_workday(*day) == is_worked);
        matching.nth(nth.checked_sub(1)?).map(|found| (found - day).num_days())
    }
}
