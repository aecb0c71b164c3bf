//! A query that gives each row once, over many jobs.
//!
//! A mark alone would lose a row that shares the mark's value and comes later. So each job reads from the mark, or
//! `lag` before it, again, and knows the rows that were already given there by their digests.

use std::collections::{BTreeMap, HashMap};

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

use crate::{
    dsa::{Span, is_identifier},
    rows::field_position,
    run::{Mark, Result},
};

/// Numbers are compared to nine places.
const PLACES: u32 = 9;
const MOST_REMEMBERED: usize = 2_000_000;
const DIGEST_BYTES: usize = 16;

/// Makes a query give only the rows that no earlier job has given.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Incremental {
    /// A number, a date or a timestamp that grows as rows are added or changed.
    pub field: String,
    /// How far behind the mark a late row may still appear: a length of time such as `5m`, or a number for a number.
    #[schemars(with = "Option<serde_json::Value>")]
    lag: Option<Lag>,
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
    /// In hexadecimal, one after another.
    digests: String,
    /// Whether the database holds the field as a time, and not as text.
    is_native_time: bool,
}

type Digest = [u8; DIGEST_BYTES];

/// Drops the rows that were given before, and works out the next mark.
pub struct Sieve {
    config: Incremental,
    /// Rows before it are behind us.
    from: Option<Position>,
    mark: Option<Position>,
    given_before: HashMap<Digest, u32>,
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
        let (mark, mut given_before) = (mark?, HashMap::new());
        for digest in hex::decode(&boundary.digests).map_err(|error| error.to_string())?.as_chunks().0 {
            *given_before.entry(*digest).or_default() += 1;
        }
        // A mark that was set by hand has no boundary, and so nothing behind it is read.
        let (config, from, is_native_time) = (config.clone(), from?.or(mark), boundary.is_native_time);
        Ok(Self { config, from, mark, given_before, remembered: BTreeMap::new(), is_native_time, has_given: false })
    }

    /// `query` with a condition that lets through at least the rows that may be new.
    pub fn narrow(&self, query: &Text, dialect: Dialect) -> Text {
        let Some(from) = self.from else { return query.clone() };
        let field = if is_identifier(&self.config.field) {
            self.config.field.clone()
        } else {
            dialect.quote(&self.config.field)
        };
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
        let (name, schema) = (&self.config.field, batch.schema_ref());
        let missing = || {
            format!(
                "`incremental` has no field `{name}`; {}",
                names::hint(name, schema.fields().iter().map(|it| it.name()))
            )
        };
        let column = batch.column(field_position(schema, name).ok_or_else(missing)?);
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
            let digest = (stays_open || is_open && !self.given_before.is_empty()).then(|| digest(&texts, row));
            let earlier = digest.and_then(|digest| self.given_before.get_mut(&digest)).filter(|count| **count > 0);
            is_new.push(earlier.map(|count| *count -= 1).is_none() && is_open);
            self.remembered.entry(place.filter(|_| stays_open)).or_default().extend(digest.filter(|_| stays_open));
        }
        self.remembered.retain(|place, _| place.is_none_or(|at| at >= new_start));
        if self.remembered.values().map(Vec::len).sum::<usize>() > MOST_REMEMBERED {
            return Err(format!(
                "more than {MOST_REMEMBERED} rows have a `{name}` that is NULL, at the mark or within its lag"
            )
            .into());
        }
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
        let boundary = serde_json::to_value(Boundary { from, digests, is_native_time: self.is_native_time })?;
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

fn digest(columns: &[StringViewArray], row: usize) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for column in columns {
        let value = plain_spelling(if column.is_valid(row) { column.value(row) } else { "" });
        hasher.update(&value.len().to_le_bytes()).update(value.as_bytes());
    }
    std::array::from_fn({
        let hash = hasher.finalize();
        move |at| hash.as_bytes()[at]
    })
}

/// The type of a SQLite column, and the scale of a PostgreSQL `numeric`, depend on the other rows of the result. A
/// row must have one digest whatever they are.
fn plain_spelling(text: &str) -> std::borrow::Cow<'_, str> {
    let is_figure = text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-.: T".contains(&byte));
    match text {
        "true" => "1".into(),
        "false" => "0".into(),
        _ if is_figure && text.contains('.') => {
            text.trim_end_matches('0').trim_end_matches('.').replace('T', " ").into()
        }
        _ if is_figure => text.replace('T', " ").into(),
        _ => text.into(),
    }
}
