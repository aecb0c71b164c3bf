//! `#{…}` with its objects, and the short dates.

use chrono::Weekday;
use lenswork_script::Calendar;

use crate::support::{assert_fails, assert_makes, assert_makes_in, world};

#[test]
fn operators() {
    assert_makes(&[
        ("#{2 + 3 * 4} #{(2 + 3) * 4} #{9 / 2} #{9 div 2.0} #{9 % 4} #{9 mod 5} #{-3 - 1}", "14 20 4 4.5 1 4 -4"),
        ("#{1 lt 2} #{2 le 2} #{1 gt 2} #{1 ge 2} #{1 eq 1} #{1 ne 1}", "true true false false true false"),
        ("#{1 < 2 && 2 <= 2} #{1 > 2 || 1 >= 2} #{!(1 != 1)} #{not true or true and false}", "true false true false"),
        ("#{false and 1 / 0 == 1} #{true ? 'y' : 1 / 0} #{false ? 1 : true ? 2 : 3}", "false y 2"),
        ("#{empty blank} #{empty nothing} #{empty []} #{empty city} #{empty absent}", "true true true false true"),
        ("#{empty blank ? 'none' : blank} #{[['p', 1], [\"q\", 2]][1][0]}", "none q"),
        (r#"#{'}' + "'" + '"' + "\""} #{city == 'Os' + 'lo'}"#, "}'\"\" true"),
    ]);
}

#[test]
fn coercion() {
    assert_makes(&[
        ("#{'3' + 4} #{'3' * 4} #{'6' == 6} #{'20' > 3} #{'20' > '3'} #{'true' ? 1 : 0}", "34 12 true true false 1"),
        (
            "#{${count} > 9} #{'${city}'.length()} #{count + 1} #{price * 2} #{2147483647 + 1}",
            "true 4 13 3.0 2147483648",
        ),
        ("#{nothing == null} #{flag == 'true'} #{5 - ${debt}}", "true true 9"),
    ]);
    assert_fails(&[
        ("#{city ‸* 2}", "'Oslo' is not a number"),
        ("#{9223372036854775807 ‸+ 1}", "too large"),
        ("#{‸absent}", "no parameter or variable `absent`"),
        ("#{count ‸= 1}", "compare with `==`"),
    ]);
}

#[test]
fn the_job() {
    assert_makes(&[
        ("#{Job.name} #{Job.projectId} #{Job.planTime}", "nightly shop Mon Mar 03 00:20:07 UTC 2025"),
        ("#{Job.startTime > Job.planTime} #{Job.getParam('city')} #{Job.getParam('absent')}", "true Oslo null"),
        ("#{Job.getPlanTime('dd.MM.yyyy HH:mm:ss:SSS')}", "03.03.2025 00:20:07:045"),
        ("#{Job.getYesterday('dd HH:mm')} #{Job.getLastHour('dd HH:mm')}", "02 00:20 02 23:20"),
        ("#{Job.getPreviousWorkday(1, 'MMdd')} #{Job.getPreviousWorkday(6, 'MMdd')}", "0228 0221"),
        ("#{Job.getPreviousNonWorkday(3, 'MMdd')} #{Env.get('absent')} #{Job.getInsertJobId()}", "0223 null null"),
    ]);
    assert_fails(&[
        ("#{‸Job.getPreviousWorkday(0, 'd')}", "counts from 1"),
        ("#{‸Job.getCalendarNextWorkday('moon', 1, 'd')}", "no calendar 'moon'"),
        ("#{‸Job.getNodeStatus('load')}", "only a job has steps"),
    ]);
}

#[test]
fn calendars() {
    let (mut world, day) = (world(), |day: &str| day.parse().unwrap());
    let gulf = Calendar {
        weekend: vec![Weekday::Fri, Weekday::Sat],
        holidays: [day("2025-03-04")].into(),
        workdays: [day("2025-03-01")].into(),
    };
    world.calendars =
        [("gulf".into(), gulf), ("always".into(), Calendar { weekend: vec![], ..Calendar::default() })].into();
    let cases = [
        ("#{Job.getCalendarPreviousWorkday('gulf', 2, 'MMdd')}", "0301"),
        ("#{Job.getCalendarPreviousNonWorkday('gulf', 1, 'MMdd')}", "0228"),
        ("#{Job.getCalendarNextWorkday('gulf', 1, 'MMdd')}", "0305"),
        ("#{Job.getCalendarNextNonWorkday('gulf', 2, 'MMdd')}", "0307"),
        ("#{Job.getCalendarNextNonWorkday(1, 'MMdd')}", "0308"),
        ("#{Job.getCalendarNextNonWorkday('always', 1, 'MMdd')}", "null"),
    ];
    assert_makes_in(&mut world, &cases);
}

#[test]
fn dates() {
    assert_makes(&[
        ("#{Job.getPlanTime('yy M MMM MMMM D w W F E EEEE G z')}", "25 3 Mar March 62 10 2 1 Mon Monday AD UTC"),
        (r#"#{Job.getPlanTime("H k K h a SSSS 'it''s' u")}"#, "0 24 0 12 AM 0045 it's 1"),
        ("#{DateUtil.format('2025-12-29', 'YYYY/ww yyyy')}", "2026/01 2025"),
        ("#{DateUtil.getTime(Job.planTime)} #{DateUtil.now() > Job.planTime}", "1740961207045 true"),
        ("#{DateUtil.format(DateUtil.addMonths('2025-05-31', -3), 'MMdd')}", "0228"),
        ("#{DateUtil.format(DateUtil.addMinutes(DateUtil.addHours(Job.planTime, -1), 45), 'd H:m')}", "3 0:5"),
        ("#{DateUtil.getYear(Job.planTime)} #{DateUtil.getQuarter('2025-10-01')}", "2025 4"),
        ("#{DateUtil.getMonth(Job.planTime)} #{DateUtil.getDay(DateUtil.addDays(Job.planTime, -3))}", "3 28"),
        ("#{DateUtil.format(DateUtil.parseDate('2025-04-31 or so', 'yyyy-MM-dd'), 'MMdd')}", "0501"),
    ]);
    assert_fails(&[
        ("#{Job.getPlanTime(‸'ddTHH')}", "unknown letter `T`"),
        ("#{Job.getPlanTime(‸'YYYY-MM')}", "write `yyyy`"),
        ("#{‸DateUtil.parseDate('soon', 'yyyy')}", "ParseException"),
        ("#{‸DateUtil.addMonths(Job.planTime, 999999)}", "outside the years"),
    ]);
}

#[test]
fn short_dates() {
    assert_makes(&[
        ("${yyyymmdd} ${yyyy-mm-dd} ${yyyymmdd-2} ${yyyymmdd+7*3}", "20250302 2025-03-02 20250228 20250323"),
        ("${yyyymm-3} ${yyyy+1}", "202412 2026"),
        ("$[yyyymmddhh24miss] $[yyyy-mm-dd-3]", "20250303002007 2025-02-28"),
        ("$[dd hh24:mi-2/24] $[hh24mi+15/24/60]", "02 22:20 0035"),
        ("$[add_months(yyyymmdd,-4)] $[add_months(yyyymm, 12*2)]", "20241103 202703"),
        ("#{${yyyymmdd - 1} + 1} <?= $[yyyy-mm-dd hh24].length() ?> d<$[yyyymm]", "20250302 13 d<202503"),
    ]);
}

#[test]
fn the_zone_decides_the_day() {
    let mut world = world();
    world.job.zone = "America/Chicago".parse().unwrap();
    let source = "#{Job.getPlanTime('dd HH z')} ${yyyymmdd} #{Job.getPreviousNonWorkday(1, 'dd')}";
    assert_makes_in(&mut world, &[(source, "02 18 CST 20250301 01")]);
}

#[test]
fn strings_and_json() {
    assert_makes(&[
        (r#"#{StringUtil.split(StringUtil.split(StringUtil.split(rows, "]")[0], "[")[0], "\\"")[0]}"#, "581"),
        (r#"#{StringUtil.split('a\\b', "\\")[1]} #{StringUtil.join(['p', 2], '+')}"#, "b p+2"),
        ("#{JSONUtil.path(Job.eventData, 'order.lines[0].sku')}", "k9"),
        ("#{JSONUtil.toString(JSONUtil.path(Job.eventData, 'order.lines[0].sku'))}", "k9"),
        ("#{JSONUtil.path(Job.eventData, 'order.lines[4].sku')} #{JSONUtil.parse(rows)[0][0]}", "null 581"),
        ("#{JSONUtil.parse(Job.eventData).order['lines'][0].price}", "2.50"),
        ("#{JSONUtil.toString(JSONUtil.parse(Job.eventData)) == Job.eventData}", "true"),
        (r#"#{JSONUtil.toString(['a"b', null, true, 1.5])}"#, r#"["a\"b",null,true,1.5]"#),
    ]);
    assert_fails(&[("#{‸JSONUtil.parse('[1,')}", "is not JSON")]);
}
