//! MySQL's values into Arrow columns.

use std::{fmt::Write, sync::Arc};

use arrow::{
    array::{ArrayRef, BinaryBuilder, Float64Builder, Int64Builder, StringViewBuilder},
    compute::{CastOptions, cast_with_options},
    datatypes::{DataType, Field, TimeUnit},
};
use chrono::NaiveDate;
use lenswork_tables::FieldType;
use mysql_async::{
    Value,
    consts::{ColumnFlags, ColumnType},
};

use crate::{Error, ORIGINAL_TYPE, Result};

const BINARY_CHARSET: u16 = 63;

pub struct Column {
    pub field: Field,
    values: Values,
    /// Dates such as `0000-00-00`, which are read as NULL.
    pub invalid_dates: u64,
}

enum Values {
    Integer(Int64Builder),
    Number(Float64Builder),
    Binary(BinaryBuilder),
    /// Microseconds, for every type of date and time.
    Micros(Int64Builder),
    /// Text, and what is read from text.
    Text(StringViewBuilder),
}

impl Column {
    pub fn new(column: &mysql_async::Column) -> Result<Self> {
        use ColumnType::*;
        let (name, is_unsigned) = (column.name_str(), column.flags().contains(ColumnFlags::UNSIGNED_FLAG));
        let (text, micros) = (|| Values::Text(StringViewBuilder::new()), || Values::Micros(Int64Builder::new()));
        let mut original = None;
        let (data_type, values) = match column.column_type() {
            MYSQL_TYPE_LONGLONG | MYSQL_TYPE_BIT if is_unsigned && column.column_length() > 18 => {
                (DataType::Decimal128(20, 0), text())
            }
            MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG
            | MYSQL_TYPE_YEAR | MYSQL_TYPE_BIT => (DataType::Int64, Values::Integer(Int64Builder::new())),
            MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => (DataType::Float64, Values::Number(Float64Builder::new())),
            MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
                let scale = u32::from(column.decimals());
                let precision =
                    column.column_length().saturating_sub(u32::from(scale > 0) + u32::from(!is_unsigned)).max(scale);
                let kind = FieldType::decimal(precision, scale);
                original = kind.is_none().then(|| format!("decimal({precision},{scale})"));
                (kind.unwrap_or_default().arrow(), text())
            }
            MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => (DataType::Date32, micros()),
            MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => (DataType::Timestamp(TimeUnit::Microsecond, None), micros()),
            MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => {
                (DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())), micros())
            }
            MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 => (DataType::Time64(TimeUnit::Microsecond), micros()),
            MYSQL_TYPE_GEOMETRY | MYSQL_TYPE_VECTOR => {
                return Err(Error::Database(format!(
                    "column `{name}` has a type that cannot be read; select it as text, as with ST_AsText"
                )));
            }
            MYSQL_TYPE_JSON => {
                original = Some("json".to_owned());
                (DataType::Utf8View, text())
            }
            kind if column.character_set() == BINARY_CHARSET && kind != MYSQL_TYPE_NULL => {
                (DataType::Binary, Values::Binary(BinaryBuilder::new()))
            }
            _ => (DataType::Utf8View, text()),
        };
        let metadata: std::collections::HashMap<_, _> =
            original.map(|kind| (ORIGINAL_TYPE.to_owned(), kind)).into_iter().collect();
        Ok(Self { field: Field::new(name, data_type, true).with_metadata(metadata), values, invalid_dates: 0 })
    }

    /// Returns roughly its size.
    pub fn push(&mut self, value: Value, is_bits: bool, scratch: &mut String) -> Result<usize, &'static str> {
        let value = match value {
            Value::Bytes(bits) if is_bits => {
                Value::UInt(bits.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
            }
            other => other,
        };
        let size = if let Value::Bytes(bytes) = &value { bytes.len() } else { 8 };
        match (&mut self.values, value) {
            (Values::Integer(values) | Values::Micros(values), Value::NULL) => values.append_null(),
            (Values::Number(values), Value::NULL) => values.append_null(),
            (Values::Binary(values), Value::NULL) => values.append_null(),
            (Values::Text(values), Value::NULL) => values.append_null(),
            (Values::Integer(values), Value::Int(number)) => values.append_value(number),
            (Values::Integer(values), Value::UInt(number)) => {
                values.append_value(number.try_into().map_err(|_| "is too large")?)
            }
            (Values::Number(values), Value::Double(number)) => values.append_value(number),
            // Through its text, so that a `float` 0.1 stays 0.1.
            (Values::Number(values), Value::Float(number)) => values.append_option(number.to_string().parse().ok()),
            (Values::Binary(values), Value::Bytes(bytes)) => values.append_value(bytes),
            (Values::Text(values), Value::Bytes(bytes)) => {
                values.append_value(str::from_utf8(&bytes).map_err(|_| "is not UTF-8")?)
            }
            (Values::Text(values), number @ (Value::Int(_) | Value::UInt(_))) => {
                scratch.clear();
                let _ = write!(scratch, "{}", number.as_sql(true));
                values.append_value(&*scratch);
            }
            (Values::Micros(values), Value::Date(year, month, day, hour, minute, second, micros)) => {
                let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
                let time =
                    date.and_then(|date| date.and_hms_micro_opt(hour.into(), minute.into(), second.into(), micros));
                self.invalid_dates += u64::from(time.is_none());
                values.append_option(time.map(|time| time.and_utc().timestamp_micros()));
            }
            (Values::Micros(values), Value::Time(false, 0, hours, minutes, seconds, micros)) => {
                values.append_value(
                    ((i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds)) * 1_000_000
                        + i64::from(micros),
                );
            }
            (_, Value::Time(..)) => return Err("is not a time of day; select it with cast(… as char)"),
            _ => return Err("has a value that cannot be read"),
        }
        Ok(size)
    }

    pub fn finish_batch(&mut self) -> Result<ArrayRef> {
        let exact = CastOptions { safe: false, ..Default::default() };
        let cast = |array: ArrayRef, to: &DataType| {
            cast_with_options(&array, to, &exact).map_err(lenswork_tables::Error::from)
        };
        let array: ArrayRef = match &mut self.values {
            Values::Micros(values) if *self.field.data_type() == DataType::Date32 => {
                cast(Arc::new(values.finish()), &DataType::Timestamp(TimeUnit::Microsecond, None))?
            }
            Values::Integer(values) | Values::Micros(values) => Arc::new(values.finish()),
            Values::Number(values) => Arc::new(values.finish()),
            Values::Binary(values) => Arc::new(values.finish()),
            Values::Text(values) => Arc::new(values.finish()),
        };
        Ok(cast(array, self.field.data_type())?)
    }
}
