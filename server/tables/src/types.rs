//! The types that a DSA can declare, and their Arrow forms.

use std::{borrow::Cow, fmt, str::FromStr, sync::Arc};

use arrow::{
    array::{ArrayRef, RecordBatch, RecordBatchOptions},
    compute::cast,
    datatypes::{DataType, Schema, SchemaRef, TimeUnit},
};
use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{Result, names};

pub const MAX_DECIMAL_DIGITS: u8 = 38;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum FieldType {
    #[default]
    Text,
    Integer,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Number,
    Boolean,
    Date,
    Timestamp,
}

impl FieldType {
    const PLAIN: [(&str, Self); 6] = [
        ("text", Self::Text),
        ("integer", Self::Integer),
        ("number", Self::Number),
        ("boolean", Self::Boolean),
        ("date", Self::Date),
        ("timestamp", Self::Timestamp),
    ];

    pub fn arrow(self) -> DataType {
        match self {
            Self::Text => DataType::Utf8View,
            Self::Integer => DataType::Int64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
            Self::Number => DataType::Float64,
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal { .. } | Self::Number)
    }

    /// A decimal type, if Arrow can hold it.
    pub fn decimal(precision: u32, scale: u32) -> Option<Self> {
        let fits = (1..=MAX_DECIMAL_DIGITS.into()).contains(&precision) && scale <= precision;
        fits.then_some(Self::Decimal { precision: precision as u8, scale: scale as u8 })
    }
}

impl FromStr for FieldType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some((_, plain)) = Self::PLAIN.iter().find(|(known, _)| *known == name) {
            return Ok(*plain);
        }
        let Some(size) = name.strip_prefix("decimal") else {
            let known = Self::PLAIN.iter().map(|(known, _)| *known).chain(["decimal(p,s)"]);
            return Err(format!("unknown type `{name}`; {}", names::hint(name, known)));
        };
        let sized = || {
            let (precision, scale) = size.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
            Self::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
        };
        sized().ok_or_else(|| {
            format!("`{name}` needs its digits (1 to 38) and how many of them follow the point, as in decimal(10,2)")
        })
    }
}

impl TryFrom<String> for FieldType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<FieldType> for String {
    fn from(kind: FieldType) -> Self {
        kind.to_string()
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&type_name(&self.arrow()))
    }
}

impl JsonSchema for FieldType {
    fn schema_name() -> Cow<'static, str> {
        "Type".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
        let plain = Self::PLAIN.map(|(name, _)| name).join("|");
        json_schema!({"type": "string", "pattern": format!(r"^({plain}|decimal\(\d+, *\d+\))$")})
    }
}

/// A declared column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub kind: FieldType,
}

impl Field {
    pub fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: FieldType::Text }
    }
}

/// What users call an Arrow type.
pub fn type_name(data_type: &DataType) -> String {
    use DataType::*;
    let name = match data_type {
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => return format!("decimal({precision},{scale})"),
        _ if data_type.is_integer() => "integer",
        _ if data_type.is_floating() => "number",
        Boolean => "boolean",
        Date32 | Date64 => "date",
        Timestamp(..) => "timestamp",
        Time32(_) | Time64(_) => "time",
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "binary",
        List(_) | LargeList(_) | FixedSizeList(..) | ListView(_) | LargeListView(_) => "list",
        Struct(_) | Map(..) => "object",
        _ => "text",
    };
    name.to_owned()
}

/// A schema in which every column may hold NULL.
pub fn schema<S: Into<String>>(columns: impl IntoIterator<Item = (S, DataType)>) -> SchemaRef {
    let fields = columns.into_iter().map(|(name, data_type)| arrow::datatypes::Field::new(name, data_type, true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// The type in which Lenswork holds a column of the given type: one kind of text, and no dictionaries.
pub fn working_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Dictionary(_, values) => working_type(values),
        DataType::RunEndEncoded(_, values) => working_type(values.data_type()),
        other => other.clone(),
    }
}

/// The columns of `schema` with the text type that every Arrow and Parquet reader knows.
pub fn portable_schema(of: &Schema) -> SchemaRef {
    schema(of.fields().iter().map(|field| match field.data_type() {
        DataType::Utf8View | DataType::Null => (field.name(), DataType::Utf8),
        other => (field.name(), other.clone()),
    }))
}

/// The columns of `schema`, each in its [`working_type`].
pub fn working_schema(of: &Schema) -> SchemaRef {
    schema(of.fields().iter().map(|field| (field.name(), working_type(field.data_type()))))
}

/// A batch of `columns`, each cast to its type in `schema`.
pub fn conform(columns: &[ArrayRef], rows: usize, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = columns.iter().zip(schema.fields()).map(|(column, field)| match field.data_type() {
        wanted if wanted == column.data_type() => Ok(column.clone()),
        wanted => cast(column, wanted),
    });
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
}
