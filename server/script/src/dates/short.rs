//! DataArts' short dates. `${yyyymmdd}` is the day before the plan date, and `$[yyyymmddhh24miss]` the plan time.

use chrono_tz::Tz;

use super::{add_days, add_months, format};

/// Each with its Java pattern, the longer before the shorter.
const FIELDS: [(&str, &str); 8] = [
    ("yyyy", "yyyy"),
    ("hh24", "HH"),
    ("yy", "yy"),
    ("mm", "MM"),
    ("dd", "dd"),
    ("hh", "hh"),
    ("mi", "mm"),
    ("ss", "ss"),
];

/// What stands in `${…}`, if it is a date. Its shift counts in the smallest unit that it has.
pub fn of_business_day(written: &str, plan_time: i64, zone: Tz) -> Option<String> {
    let (pattern, shift) = pattern(written).filter(|(pattern, _)| !pattern.contains(['H', 'h', 'm', 's']))?;
    let (day, count) = (add_days(plan_time, -1, zone).ok()?, minutes(shift)? / DAY);
    let shifted = match () {
        () if pattern.contains('d') => add_days(day, count, zone),
        () => add_months(day, if pattern.contains('M') { count } else { count * 12 }, zone),
    };
    format(shifted.ok()?, &pattern, zone).ok()
}

/// What stands in `$[…]`, if it is a date. Its shift counts in days.
pub fn of_plan_time(written: &str, plan_time: i64, zone: Tz) -> Option<String> {
    let call = written.strip_prefix("add_months(").and_then(|call| call.strip_suffix(')')?.split_once(','));
    let (written, months) = call.unwrap_or((written, "0"));
    let (pattern, shift) = pattern(written.trim())?;
    let (months, minutes) = (minutes(&format!("+{}", months.trim()))? / DAY, minutes(shift)?);
    let time = add_days(add_months(plan_time, months, zone).ok()?, minutes / DAY, zone).ok()?;
    format(time + minutes % DAY * 60_000, &pattern, zone).ok()
}

const DAY: i64 = 24 * 60;

/// The Java pattern at the start of `written`, and the rest.
fn pattern(mut written: &str) -> Option<(String, &str)> {
    let mut pattern = String::new();
    loop {
        let field = written.trim_start_matches(['-', '/', '_', '.', ':', ' ']);
        let Some((short, java)) = FIELDS.iter().find(|(short, _)| field.starts_with(short)) else {
            return (!pattern.is_empty()).then_some((pattern, written));
        };
        pattern.extend([&written[..written.len() - field.len()], java]);
        written = &field[short.len()..];
    }
}

/// A number of days such as `+7*2` or `-1-30/24/60`, in minutes.
fn minutes(shift: &str) -> Option<i64> {
    let terms = shift.replace(' ', "").replace("+-", "-").replace('-', "+-");
    let mut terms = terms.split('+');
    terms.next().filter(|before| before.is_empty())?;
    terms.try_fold(0_i64, |sum, term| {
        let mut parts = term.split('/');
        let product =
            parts.next()?.split('*').try_fold(DAY, |product, factor| product.checked_mul(factor.parse().ok()?));
        sum.checked_add(parts.try_fold(product?, |quotient, divisor| quotient.checked_div(divisor.parse().ok()?))?)
    })
}
