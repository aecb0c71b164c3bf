//! `SimpleDateFormat`, and the arithmetic of `DateUtil`.

use chrono::DateTime;

use super::{Case, assert_agree, literal};
use crate::support::Dice;

/// Their rules and abbreviations have long been settled, so the age of either side's zone data does not matter.
const ZONES: [&str; 6] = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney", "Asia/Tokyo"];

/// Anywhere from 1975 to 2025, but often near a change of the clocks or of the year.
fn time(dice: &Dice) -> i64 {
    const EDGES: [&str; 9] = [
        "2021-03-28T01:00:00Z",
        "2021-10-31T01:00:00Z",
        "2021-03-14T07:00:00Z",
        "2021-11-07T06:00:00Z",
        "2021-04-03T16:00:00Z",
        "2021-10-02T16:00:00Z",
        "2020-02-29T00:00:00Z",
        "2021-01-01T00:00:00Z",
        "2018-12-30T00:00:00Z",
    ];
    let edge = DateTime::parse_from_rfc3339(dice.pick(&EDGES)).unwrap().timestamp_millis();
    let days = dice.pick(&[0, 0, 1, -1, 2, -2, 28, -28, 31, -31]);
    let near = edge + days * 86_400_000 + dice.within(-8..8) * 1_200_000;
    dice.pick(&[near, near, dice.within(157_766_400_000..1_735_689_600_000)])
}

fn case(template: String, what: &str, zone: &'static str, subject: &str, argument: &str) -> Case {
    Case { template, zone, question: [what, zone, subject, argument].map(String::from).into() }
}

fn formatting(time: i64, pattern: &str, zone: &'static str) -> Case {
    let template = format!("<%= DateUtil.format(new Date({time}L), {}) %>", literal(pattern));
    case(template, "format", zone, &time.to_string(), pattern)
}

#[test]
fn formats_as_java_does() {
    let dice = Dice::new();
    let cases = (0..6000).map(|_| {
        // We refuse `Y` beside a month or a day unless there is a `w`, and have no long names of zones.
        let fields = (0..dice.within(1..6)).map(|_| {
            let letter = dice.pick(&"G y wY M L w W D d F E u a H k K h m s S z Z X".split(' ').collect::<Vec<_>>());
            let count = dice.within(1..if matches!(letter, "z" | "X") { 4 } else { 6 }) as usize;
            let field: String = letter.chars().flat_map(|letter| std::iter::repeat_n(letter, count)).collect();
            field + dice.pick(&["-", " ", ":", "'T'", "''", "' o''k '", "年"])
        });
        formatting(time(&dice), &fields.collect::<String>(), dice.pick(&ZONES))
    });
    assert_agree(&cases.collect::<Vec<_>>());
}

#[test]
fn parses_as_java_does() {
    const DAYS: [&str; 9] = [
        "yyyy-MM-dd",
        "yyyyMMdd",
        "d/M/yy",
        "yyMMdd",
        "MMM d, yyyy",
        "EEE dd MMMM yyyy",
        "yyyy.DDD",
        "yyyy-MM",
        "y M d G",
    ];
    const TIMES: [&str; 11] = [
        "",
        " HH:mm",
        " HH:mm:ss.SSS",
        " HHmmss",
        " h:mm a",
        " K a",
        " kk",
        "'T'HH:mm:ssXXX",
        " HH:mm Z",
        " HH:mm z",
        " H XX",
    ];
    let dice = Dice::new();
    let cases = (0..6000).map(|_| {
        let (pattern, zone) = ([dice.pick(&DAYS), dice.pick(&TIMES)].concat(), dice.pick(&ZONES));
        let mut text = formatting(time(&dice), &pattern, zone).our_answer();
        // Damage stays out of years and zones: Java has the Julian calendar, and years beyond 9999.
        let end = text.len();
        match dice.within(0..6) {
            0 => text += " and more",
            1 if !pattern.contains(['X', 'z']) => text = text.to_lowercase(),
            // Java counts a space as one of the digits of a field that abuts the next, and skips none before a name.
            2 if !pattern.contains("yM") && !pattern.starts_with(['M', 'E']) => text.insert(0, ' '),
            3 if pattern.ends_with(['d', 'm', 's', 'S', 'k', 'M', 'D']) => {
                text.replace_range(end - 2.., dice.pick(&["00", "31", "61", "99", "x", "5", "-1", ""]))
            }
            _ => {}
        }
        let template = format!("<%= DateUtil.parseDate({}, {}).getTime() %>", literal(&text), literal(&pattern));
        case(template, "parse", zone, &text, &pattern)
    });
    assert_agree(&cases.collect::<Vec<_>>());
}

#[test]
fn adds_as_commons_lang_does() {
    let dice = Dice::new();
    let cases = (0..8000).map(|_| {
        let (method, time) = (dice.pick(&["addDays", "addDays", "addMonths", "addHours", "addMinutes"]), time(&dice));
        let amount = dice.pick(&[dice.within(-2..3), dice.within(-2..3), dice.within(-40..40)]);
        let template = format!("<%= DateUtil.getTime(DateUtil.{method}(new Date({time}L), {amount})) %>");
        case(template, method, dice.pick(&ZONES), &time.to_string(), &amount.to_string())
    });
    assert_agree(&cases.collect::<Vec<_>>());
}
