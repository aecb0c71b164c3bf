description: Every type that an expression can give, from the declared ones
input:
  fields: [text, {qty: integer}, {price: "decimal(38,3)"}, {ratio: number}, {ok: boolean}, {day: date}, {at: timestamp}]
steps:
  derive:
    sql: >
      select
        arrow_cast(qty % 100, 'Int8') as tiny,
        arrow_cast(abs(qty % 100), 'UInt32') as unsigned,
        arrow_cast(ratio, 'Float32') as single,
        arrow_cast(text, 'Binary') as bytes,
        arrow_cast(text, 'Dictionary(Int32, Utf8)') as coded,
        arrow_cast(day, 'Date64') as wide_day,
        arrow_cast(at, 'Time64(Microsecond)') as clock,
        arrow_cast(at, 'Timestamp(Second, None)') as coarse,
        arrow_cast(at, 'Timestamp(Microsecond, Some("UTC"))') as utc,
        arrow_cast(at, 'Timestamp(Millisecond, Some("-05:30"))') as zoned,
        arrow_cast(qty % 1000000000000, 'Duration(Microsecond)') as span,
        arrow_cast(arrow_cast(qty, 'Duration(Nanosecond)'), 'Interval(MonthDayNano)') as gap,
        interval '14 months 3 days' as term,
        null as nothing,
        string_to_array(text, 'a') as pieces,
        make_array(make_array(ratio), null) as ratios,
        case when ok then named_struct('t', text, 'q', qty, 'p', price, 'd', day, 'a', at, 'o', ok) end as everything,
        map(make_array('k'), make_array(qty)) as lookup
      from input
  rows:
    output: all
