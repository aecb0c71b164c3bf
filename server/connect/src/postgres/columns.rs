//! PostgreSQL's binary values into Arrow columns.

use std::{collections::HashMap, sync::Arc};

use arrow::{
    array::{
        ArrayRef, BinaryBuilder, BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder,
        StringViewBuilder, Time64MicrosecondBuilder, TimestampMicrosecondBuilder,
    },
    datatypes::{DataType, Field, TimeUnit},
};
use lenswork_tables::FieldType;
use tokio_postgres::{
    Row,
    types::{FromSql, Kind, Type},
};

use super::numeric::{Extent, Numeric};
use crate::{Error, ORIGINAL_TYPE, Result, settle::Settled};

/// PostgreSQL counts from 2000, and Arrow from 1970.
pub const EPOCH_DAYS: i32 = 10_957;
pub const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

const MALFORMED: &str = "has a value that cannot be read";
const INFINITE: &str = "is infinite or NaN, which its type cannot hold here; select it as ::text";

pub struct Column {
    pub name: String,
    /// What it was, if it is read as text.
    original: Option<String>,
    values: Values,
}

enum Values {
    Boolean(BooleanBuilder),
    Integer(Int64Builder),
    Oid(Int64Builder),
    Number(Float64Builder),
    Decimal(Decimal128Builder, FieldType, u8),
    /// A numeric without a size that Arrow can hold, as text until all values have been seen.
    AnyNumeric(StringViewBuilder, Extent),
    /// With the number of bytes that precede the text.
    Text(StringViewBuilder, usize),
    Uuid(StringViewBuilder),
    Binary(BinaryBuilder),
    Date(Date32Builder),
    Time(Time64MicrosecondBuilder),
    Timestamp(TimestampMicrosecondBuilder, Option<Arc<str>>),
}

impl Column {
    pub fn new(column: &tokio_postgres::Column) -> Result<Self> {
        let mut base = column.type_();
        while let Kind::Domain(inner) = base.kind() {
            base = inner;
        }
        let text = |skip| Values::Text(StringViewBuilder::new(), skip);
        let timestamp = |zone: Option<Arc<str>>| {
            Values::Timestamp(TimestampMicrosecondBuilder::new().with_timezone_opt(zone.clone()), zone)
        };
        let values = match *base {
            Type::BOOL => Values::Boolean(BooleanBuilder::new()),
            Type::INT2 | Type::INT4 | Type::INT8 => Values::Integer(Int64Builder::new()),
            Type::OID => Values::Oid(Int64Builder::new()),
            Type::FLOAT4 | Type::FLOAT8 => Values::Number(Float64Builder::new()),
            Type::NUMERIC => {
                let size = column.type_modifier().wrapping_sub(4) as u32;
                match FieldType::decimal(size >> 16, size & 0xFFFF) {
                    Some(kind) => {
                        Values::Decimal(Decimal128Builder::new().with_data_type(kind.arrow()), kind, size as u8)
                    }
                    None => Values::AnyNumeric(StringViewBuilder::new(), Extent::default()),
                }
            }
            Type::JSONB => text(1),
            Type::JSON | Type::XML | Type::CHAR | Type::VOID => text(0),
            Type::UUID => Values::Uuid(StringViewBuilder::new()),
            Type::BYTEA => Values::Binary(BinaryBuilder::new()),
            Type::DATE => Values::Date(Date32Builder::new()),
            Type::TIME => Values::Time(Time64MicrosecondBuilder::new()),
            Type::TIMESTAMP => timestamp(None),
            Type::TIMESTAMPTZ => timestamp(Some("UTC".into())),
            Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::UNKNOWN => text(0),
            _ if matches!(base.kind(), Kind::Enum(_)) || base.name() == "citext" => text(0),
            _ => {
                let (name, kind) = (column.name(), base.name());
                return Err(Error::Database(format!(
                    "column `{name}` has the type {kind}, which cannot be read; select it as {name}::text"
                )));
            }
        };
        let size = column.type_modifier().wrapping_sub(4) as u32;
        let original = match values {
            Values::AnyNumeric(..) if column.type_modifier() < 0 => Some("decimal".to_owned()),
            Values::AnyNumeric(..) => Some(format!("decimal({},{})", size >> 16, size & 0x7FF)),
            _ => matches!(*base, Type::JSON | Type::JSONB | Type::UUID).then(|| base.name().to_owned()),
        };
        Ok(Self { name: column.name().to_owned(), original, values })
    }

    pub fn field(&self) -> Field {
        let metadata: HashMap<_, _> =
            self.original.iter().map(|kind| (ORIGINAL_TYPE.to_owned(), kind.clone())).collect();
        Field::new(&self.name, self.data_type(), true).with_metadata(metadata)
    }

    fn data_type(&self) -> DataType {
        match &self.values {
            Values::Boolean(_) => DataType::Boolean,
            Values::Integer(_) | Values::Oid(_) => DataType::Int64,
            Values::Number(_) => DataType::Float64,
            Values::Decimal(_, kind, _) => kind.arrow(),
            Values::AnyNumeric(..) | Values::Text(..) | Values::Uuid(_) => DataType::Utf8View,
            Values::Binary(_) => DataType::Binary,
            Values::Date(_) => DataType::Date32,
            Values::Time(_) => DataType::Time64(TimeUnit::Microsecond),
            Values::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        }
    }

    /// For a column whose type depends on its values, the type that holds all of them so far.
    pub fn settled_type(&self) -> Option<Settled> {
        match &self.values {
            Values::AnyNumeric(_, extent) => Some(Settled::As(extent.kind())),
            _ => None,
        }
    }

    pub fn push(&mut self, row: &Row, at: usize) -> Result<(), &'static str> {
        let value = row.try_get::<_, Option<Binary>>(at).map_err(|_| MALFORMED)?.map(|value| value.0);
        fn read<'a, T>(
            value: Option<&'a [u8]>,
            read: impl FnOnce(&'a [u8]) -> Result<T, &'static str>,
        ) -> Result<Option<T>, &'static str> {
            value.map(read).transpose()
        }
        match &mut self.values {
            Values::Boolean(values) => values.append_option(value.map(|bytes| bytes != [0])),
            Values::Integer(values) => values.append_option(read(value, integer)?),
            Values::Oid(values) => values.append_option(read(value, integer)?.map(|oid| oid & 0xFFFF_FFFF)),
            Values::Number(values) => values.append_option(read(value, float)?),
            Values::Decimal(values, _, scale) => {
                values.append_option(read(value, |bytes| {
                    Numeric::new(bytes).ok_or(MALFORMED)?.scaled(*scale).ok_or(INFINITE)
                })?);
            }
            Values::AnyNumeric(values, extent) => {
                let text = read(value, |bytes| Ok(Numeric::new(bytes).ok_or(MALFORMED)?.to_string()))?;
                values.append_option(text.inspect(|text| extent.include(text)));
            }
            Values::Text(values, skip) => {
                values.append_option(read(value, |bytes| {
                    str::from_utf8(bytes.get(*skip..).ok_or(MALFORMED)?).map_err(|_| "is not UTF-8")
                })?);
            }
            Values::Uuid(values) => {
                values.append_option(read(value, |bytes| {
                    Ok(uuid::Uuid::from_slice(bytes).map_err(|_| MALFORMED)?.to_string())
                })?);
            }
            Values::Binary(values) => values.append_option(value),
            Values::Date(values) => values.append_option(read(value, |bytes| match integer(bytes)? as i32 {
                i32::MIN => Err(INFINITE),
                days => days.checked_add(EPOCH_DAYS).ok_or(INFINITE),
            })?),
            Values::Time(values) => values.append_option(read(value, integer)?),
            Values::Timestamp(values, _) => values.append_option(read(value, |bytes| match integer(bytes)? {
                i64::MIN => Err(INFINITE),
                micros => micros.checked_add(EPOCH_MICROS).ok_or(INFINITE),
            })?),
        }
        Ok(())
    }

    pub fn finish_batch(&mut self) -> ArrayRef {
        match &mut self.values {
            Values::Boolean(values) => Arc::new(values.finish()),
            Values::Integer(values) | Values::Oid(values) => Arc::new(values.finish()),
            Values::Number(values) => Arc::new(values.finish()),
            Values::Decimal(values, ..) => Arc::new(values.finish()),
            Values::AnyNumeric(values, _) | Values::Text(values, _) | Values::Uuid(values) => Arc::new(values.finish()),
            Values::Binary(values) => Arc::new(values.finish()),
            Values::Date(values) => Arc::new(values.finish()),
            Values::Time(values) => Arc::new(values.finish()),
            Values::Timestamp(values, _) => Arc::new(values.finish()),
        }
    }
}

fn integer(bytes: &[u8]) -> Result<i64, &'static str> {
    match *bytes {
        [a, b] => Ok(i16::from_be_bytes([a, b]).into()),
        [a, b, c, d] => Ok(i32::from_be_bytes([a, b, c, d]).into()),
        _ => bytes.try_into().map(i64::from_be_bytes).map_err(|_| MALFORMED),
    }
}

fn float(bytes: &[u8]) -> Result<f64, &'static str> {
    match *bytes {
        // Through its text, so that a `real` 0.1 stays 0.1 and does not become 0.10000000149.
        [a, b, c, d] => f32::from_be_bytes([a, b, c, d]).to_string().parse().map_err(|_| MALFORMED),
        _ => bytes.try_into().map(f64::from_be_bytes).map_err(|_| MALFORMED),
    }
}

/// A value of any type, as the server sent it.
struct Binary<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Binary<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
