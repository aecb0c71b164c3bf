//! Values that can be written in more than one way.

use std::{borrow::Cow, fmt, marker::PhantomData, time::Duration};

use indexmap::IndexMap;
use lenswork_tables::{Field, FieldType, names};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

/// One name, or a list of them.
pub type Names = lenswork_lens::List<String>;

/// A field's name, or `{name: type}`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "WrittenField")]
pub struct FieldEntry {
    pub name: String,
    pub kind: Option<FieldType>,
}

impl FieldEntry {
    pub fn field(&self) -> Field {
        Field { name: self.name.clone(), kind: self.kind.unwrap_or_default() }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a field's name, or {name: type}")]
enum WrittenField {
    Name(String),
    Typed(IndexMap<String, String>),
}

impl TryFrom<WrittenField> for FieldEntry {
    type Error = String;

    fn try_from(written: WrittenField) -> Result<Self, String> {
        match written {
            WrittenField::Name(name) => Ok(Self { name, kind: None }),
            WrittenField::Typed(mut entries) => match entries.pop() {
                Some((name, kind)) if entries.is_empty() => Ok(Self { name, kind: Some(kind.parse()?) }),
                _ => Err("give each field braces of its own, as in [{qty: integer}, {price: number}]".to_owned()),
            },
        }
    }
}

impl JsonSchema for FieldEntry {
    fn schema_name() -> Cow<'static, str> {
        "Field".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let typed = json_schema!({"type": "object", "additionalProperties": generator.subschema_for::<FieldType>(), "maxProperties": 1});
        json_schema!({"anyOf": [{"type": "string"}, typed]})
    }
}

/// A length of time, such as `30s`, `5m` or `7d`.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Span(pub Duration);

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let span = humantime::parse_duration(&text).map(Self);
        span.map_err(|_| format!("{} is not a length of time; write one as in 30s, 5m, 12h or 7d", names::quote(&text)))
    }
}

/// Keys and values, or one text that stands for the chief key's.
pub struct OrText<T>(pub T);

impl<'de, T: Deserialize<'de> + From<String>> Deserialize<'de> for OrText<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + From<String>> de::Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a text, or keys with their values")
            }

            fn visit_str<E>(self, text: &str) -> Result<T, E> {
                Ok(text.to_owned().into())
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
                T::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for OrText<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}OrText", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
    }
}

/// How a step is tried again.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenRetry")]
#[schemars(with = "serde_json::Value")]
pub struct Retry {
    pub times: u32,
    pub wait: Duration,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a number, or {times: 3, wait: 10s}")]
enum WrittenRetry {
    Times(String),
    Both { times: String, wait: Option<String> },
}

impl TryFrom<WrittenRetry> for Retry {
    type Error = String;

    fn try_from(written: WrittenRetry) -> Result<Self, String> {
        let (times, wait) = match written {
            WrittenRetry::Times(times) => (times, None),
            WrittenRetry::Both { times, wait } => (times, wait),
        };
        let times =
            times.parse().map_err(|_| format!("expected a whole number, but found {}", names::quote(&times)))?;
        Ok(Self {
            times,
            wait: wait.map_or(Ok(Duration::from_secs(1)), |wait| Span::try_from(wait).map(|span| span.0))?,
        })
    }
}

/// A time zone, such as `Europe/Berlin`.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Zone(pub chrono_tz::Tz);

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
            .map(Self)
            .map_err(|_| format!("{} is not a time zone; write one as in Europe/Berlin", names::quote(&name)))
    }
}

/// How long a DSA's jobs are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub enum Retention {
    None,
    For(Duration),
}

impl TryFrom<String> for Retention {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "none" { Ok(Self::None) } else { Ok(Self::For(Span::try_from(text)?.0)) }
    }
}

impl From<Retention> for String {
    fn from(retention: Retention) -> Self {
        match retention {
            Retention::None => "none".to_owned(),
            Retention::For(duration) => humantime::format_duration(duration).to_string(),
        }
    }
}
