//! A query that gives each row once, over many jobs.
//!
//! A mark alone would lose a row that shares the mark's value and comes later. So each job reads from the mark, or
//! `lag` before it, again, and knows the rows that were already given there by their digests.

use std::collections::BTreeMap;

use arrow::{
    array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, StringViewArray},
    compute::{CastOptions, cast_with_options, filter_record_batch},
    datatypes::{DataType, Decimal128Type, TimeUnit, TimestampMicrosecondType},
};
use chrono::{DateTime, TimeDelta, Utc};
use lenswork_script::{Kind, Text, sql::Dialect};
use lenswork_tables::{names, text::columns_as_text};
use rust_decimal::{Decimal, prelude::ToPrimitive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::known::{Digest, Known, digest};
use crate::{
    dsa::{Names, Span},
    run::{Mark, Result},
};

/// Numbers are compared to nine places.
const PLACES: u32 = 9;
const MOST_VALUES_REMEMBERED: usize = 16_000_000;

/// Makes a query give only the rows that no earlier job has given.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Incremental {
    /// A number, a date or a timestamp that grows as rows are added or changed.
    pub field: String,
    /// How far behind the mark a late row may still appear: a length of time such as `5m`, or a number for a number.
    #[schemars(with = "Option<serde_json::Value>")]
    lag: Option<Lag>,
    /// The fields by which, with `field`, a row that was given before is known. By default, all.
    pub(super) key: Option<Names>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Lag(Position);

impl TryFrom<String> for Lag {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let number = Position::of_number(&text).filter(|lag| lag.at >= 0);
        number
            .map_or_else(
                || Span::try_from(text).map(|span| Position { is_time: true, at: span.0.as_micros() as i128 }),
                Ok,
            )
            .map(Self)
    }
}

/// Microseconds, or a number times 10 to the [`PLACES`].
#[derive(Clone, Copy)]
struct Position {
    is_time: bool,
    at: i128,
}

impl Position {
    fn of_number(text: &str) -> Option<Self> {
        let number = Decimal::from_str_exact(text).ok()?.round_dp(PLACES);
        Some(Self { is_time: false, at: number.mantissa().checked_mul(10_i128.pow(PLACES - number.scale()))? })
    }

    fn read(text: &str) -> Option<Self> {
        Self::of_number(text).or_else(|| {
            let column: ArrayRef = std::sync::Arc::new(StringViewArray::from_iter_values([text]));
            Some(Self { is_time: true, at: positions(&column).ok()?.1[0]? })
        })
    }

    fn time(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.at.to_i64().unwrap_or(0)).unwrap_or_default()
    }

    fn spell(self) -> String {
        if self.is_time {
            return self.time().naive_utc().to_string();
        }
        let (size, unit) = (self.at.unsigned_abs(), 10_u128.pow(PLACES));
        let spelled = format!("{}{}.{:09}", if self.at < 0 { "-" } else { "" }, size / unit, size % unit);
        spelled.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

/// What is stored beside a mark.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Boundary {
    /// From where `digests` has every row that was given.
    from: String,
    /// The fields that have digests, as the database names them. The first is the incremental one.
    fields: Vec<String>,
    /// In hexadecimal, row after row. Each value has its own, so that rows stay known when the query's fields change.
    digests: String,
    /// Whether the database holds the field as a time, and not as text.
    is_native_time: bool,
}

/// Drops the rows that were given before, and works out the next mark.
pub struct Sieve {
    config: Incremental,
    /// Rows before it are behind us.
    from: Option<Position>,
    mark: Option<Position>,
    old: Boundary,
    /// Set by the first batch.
    known: Option<Known>,
    /// The rows that the next job will read again, by their position. Those without one are always read.
    remembered: BTreeMap<Option<i128>, Vec<Digest>>,
    is_native_time: bool,
    has_given: bool,
}

impl Sieve {
    pub fn new(config: &Incremental, old: &Mark) -> Result<Self> {
        let boundary: Boundary = old.boundary.clone().map(serde_json::from_value).transpose()?.unwrap_or_default();
        let read = |text: &str| {
            Position::read(text).ok_or_else(|| format!("its mark {} is no number and no time", names::quote(text)))
        };
        let [mark, from] = [&old.value, &boundary.from].map(|text| (!text.is_empty()).then(|| read(text)).transpose());
        let mark = mark?;
        // A mark that was set by hand has no boundary, and so nothing behind it is read.
        let (config, from, is_native_time) = (config.clone(), from?.or(mark), boundary.is_native_time);
        Ok(Self {
            config,
            from,
            mark,
            old: boundary,
            known: None,
            remembered: BTreeMap::new(),
            is_native_time,
            has_given: false,
        })
    }

    /// For a preview, which has only the mark.
    pub fn assume_field(&mut self) {
        self.old.fields = vec![self.config.field.clone()];
    }

    /// `query` with a condition that lets through at least the rows that may be new.
    pub fn narrow(&self, query: &Text, dialect: Dialect) -> Text {
        // Only a result shows how the database spells the field.
        let field = self.old.fields.first().filter(|known| names::fold(known) == names::fold(&self.config.field));
        let Some((from, field)) = self.from.zip(field.map(|field| dialect.quote(field))) else { return query.clone() };
        let mut narrowed = Text::code("select * from (\n");
        narrowed.push(&query.without_last_semicolon());
        narrowed.push_code(&format!("\n) lenswork_rows where {field} is null or {field} >= "));
        match from {
            Position { is_time: false, at } => {
                narrowed.push_data(&(at - 1).div_euclid(10_i128.pow(PLACES)).to_string(), Kind::Number)
            }
            _ if self.is_native_time && dialect != Dialect::Sqlite => {
                narrowed.push_data(&from.time().format("%Y-%m-%d %H:%M:%S").to_string(), Kind::Stamp)
            }
            // Text may be in any zone, and have a `T` or a space. Only its date is sure to compare well.
            _ => narrowed.push_data(&(from.time() - TimeDelta::days(1)).date_naive().to_string(), Kind::Stamp),
        }
        // These do not keep the order of the inner query, and in a merge the last row wins.
        if !matches!(dialect, Dialect::Sqlite | Dialect::Postgres) {
            narrowed.push_code(&format!(" order by {field}"));
        }
        narrowed
    }

    pub fn sift(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut known = self
            .known
            .take()
            .map_or_else(|| Known::new(&self.config, &self.old.fields, &self.old.digests, batch.schema_ref()), Ok)?;
        let (name, column) = (&self.config.field, batch.column(known.fields[0].1));
        let (is_time, places) = positions(column).map_err(|cause| format!("the incremental field `{name}` {cause}"))?;
        let others = self.mark.into_iter().chain(self.config.lag.map(|lag| lag.0).filter(|lag| lag.at != 0));
        if places.iter().any(Option::is_some) && others.into_iter().any(|other| other.is_time != is_time) {
            let kind = if is_time { "a time" } else { "a number" };
            return Err(format!("the incremental field `{name}` is {kind}, and its `lag` or its mark is not").into());
        }
        // A date such as 9999-12-31 must not carry the mark past every row to come.
        let horizon = if is_time { (Utc::now() + TimeDelta::days(366)).timestamp_micros().into() } else { i128::MAX };
        if let Some(at) =
            places.iter().flatten().copied().filter(|at| *at <= horizon).chain(self.mark.map(|it| it.at)).max()
        {
            self.mark = Some(Position { is_time: self.mark.map_or(is_time, |mark| mark.is_time), at });
        }
        self.is_native_time =
            if column.null_count() < column.len() { column.data_type().is_temporal() } else { self.is_native_time };
        let (old_start, new_start) =
            (self.from.map_or(i128::MIN, |from| from.at), self.next_start().map_or(i128::MIN, |it| it.at));
        let (texts, mut is_new) = (columns_as_text(batch.columns())?, Vec::with_capacity(places.len()));
        for (row, place) in places.into_iter().enumerate() {
            let [is_open, stays_open] = [old_start, new_start].map(|start| place.is_none_or(|at| at >= start));
            let is_asked = is_open && !known.counts.is_empty();
            let fields = if stays_open || is_asked { &known.fields[..] } else { &[] };
            let digests: Vec<Digest> = fields.iter().map(|(_, at)| digest(&texts[*at], row)).collect();
            is_new.push(is_open && !(is_asked && known.take(&digests)));
            if stays_open {
                self.remembered.entry(place).or_default().extend(digests);
            }
        }
        self.remembered.retain(|place, _| place.is_none_or(|at| at >= new_start));
        if self.remembered.values().map(Vec::len).sum::<usize>() > MOST_VALUES_REMEMBERED {
            let most = MOST_VALUES_REMEMBERED / known.fields.len();
            let cause = format!("more than {most} rows have a `{name}` that is NULL, at the mark or within its lag");
            return Err((cause + "; with a `key` of few fields, more can be remembered").into());
        }
        self.known = Some(known);
        self.has_given |= is_new.contains(&true);
        Ok(filter_record_batch(batch, &BooleanArray::from(is_new))?)
    }

    /// Never before this job's start, since the rows there are not remembered.
    fn next_start(&self) -> Option<Position> {
        let (mark, lag) = (self.mark?, self.config.lag.map_or(0, |lag| lag.0.at));
        Some(Position { at: self.from.map_or(i128::MIN, |from| from.at).max(mark.at - lag), ..mark })
    }

    /// The next mark, if any row was given.
    pub fn finish(self) -> Result<Option<Mark>> {
        let digests = hex::encode(self.remembered.values().flatten().flatten().copied().collect::<Vec<u8>>());
        let [value, from] =
            [self.mark, self.next_start()].map(|position| position.map(Position::spell).unwrap_or_default());
        let fields = self.known.into_iter().flat_map(|known| known.fields).map(|(name, _)| name).collect();
        let boundary = serde_json::to_value(Boundary { from, fields, digests, is_native_time: self.is_native_time })?;
        Ok(self.has_given.then_some(Mark { value, boundary: Some(boundary), unfinished_by: None }))
    }
}

/// Whether they are times, and each row's position.
fn positions(column: &ArrayRef) -> Result<(bool, Vec<Option<i128>>), String> {
    let exact = CastOptions { safe: false, ..Default::default() };
    let wrong = |_| "must be a number, a date or a timestamp, or text that spells a date as 2027-01-31 does".to_owned();
    if column.data_type().is_numeric() {
        let numbers = cast_with_options(column, &DataType::Decimal128(38, PLACES as i8), &exact).map_err(wrong)?;
        return Ok((false, numbers.as_primitive::<Decimal128Type>().iter().collect()));
    }
    let times = cast_with_options(column, &DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())), &exact)
        .map_err(wrong)?;
    Ok((true, times.as_primitive::<TimestampMicrosecondType>().iter().map(|time| time.map(i128::from)).collect()))
}
