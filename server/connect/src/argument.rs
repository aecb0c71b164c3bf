//! Values for placeholders. They are bound by the driver, and never written into the SQL.

use arrow::datatypes::DataType;
use lenswork_script::{Kind, Text, sql::Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument<'a> {
    /// `None` is NULL.
    pub text: Option<&'a str>,
    pub kind: ArgumentType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentType {
    /// A caller's query parameter, whose type is that of the place where it is used.
    Unknown,
    Text,
    Integer,
    Decimal,
    Float,
    Boolean,
    /// A timestamp with a zone.
    Instant,
    /// Spelled in hexadecimal.
    Binary,
}

impl ArgumentType {
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            _ if data_type.is_integer() => Self::Integer,
            _ if data_type.is_floating() => Self::Float,
            _ if data_type.is_numeric() => Self::Decimal,
            DataType::Timestamp(_, Some(_)) => Self::Instant,
            DataType::Boolean => Self::Boolean,
            _ if data_type.is_binary() => Self::Binary,
            _ => Self::Text,
        }
    }

    /// What such a value is when it is written into a text.
    pub fn kind(self) -> Kind {
        match self {
            Self::Integer | Self::Decimal | Self::Float => Kind::Number,
            Self::Boolean => Kind::Boolean,
            Self::Unknown | Self::Text | Self::Instant | Self::Binary => Kind::Text,
        }
    }
}

impl<'a> From<&'a Text> for Argument<'a> {
    fn from(text: &'a Text) -> Self {
        let kind = match text.kind() {
            Some(Kind::Number) if text.as_str().contains(['.', 'e', 'E']) => ArgumentType::Decimal,
            Some(Kind::Number) => ArgumentType::Integer,
            Some(Kind::Boolean) => ArgumentType::Boolean,
            _ => ArgumentType::Text,
        };
        Self { text: text.value(), kind }
    }
}

impl<'a> From<&'a str> for Argument<'a> {
    fn from(text: &'a str) -> Self {
        Self { text: Some(text), kind: ArgumentType::Text }
    }
}

/// An [instant](ArgumentType::Instant) without its zone, for a connection whose zone is UTC.
pub(crate) fn in_utc(text: &str) -> Option<String> {
    chrono::DateTime::parse_from_rfc3339(text).ok().map(|time| time.naive_utc().to_string())
}

/// A statement with an argument for each of its placeholders.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub statement: &'a Statement,
    pub arguments: &'a [Argument<'a>],
}
