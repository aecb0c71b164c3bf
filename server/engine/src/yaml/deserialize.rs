//! serde over the tree. An error knows its place, and the entry that must be cut out to go on.

use std::{fmt::Display, ops::Range};

use lenswork_tables::names;
use serde::{
    Deserializer,
    de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor},
    forward_to_deserialize_any,
};

use super::tree::{Node, Value};

#[derive(Debug, Default, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub span: Option<Range<usize>>,
    /// The position of the failed entry in each collection around it, innermost first.
    pub entries: Vec<usize>,
    pub is_missing_key: bool,
}

impl Error {
    fn within(mut self, entry: usize, place: &Node) -> Self {
        self.span.get_or_insert_with(|| place.span.clone());
        self.entries.push(entry);
        self
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown key `{key}`; {}", names::hint(key, known)))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("`{word}` is not possible here; {}", names::hint(word, known)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self { is_missing_key: true, ..Self::custom(format!("the key `{key}` is missing")) }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(format!(
            "{found} is out of range; expected {}",
            expected.to_string().replace("nonzero usize", "number above 0")
        ))
    }
}

impl Node {
    fn mismatch(&self, expected: &str) -> Error {
        let found = match &self.value {
            Value::Empty => "nothing".to_owned(),
            Value::Scalar { text, .. } => names::quote(text),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys and values".to_owned(),
        };
        de::Error::custom(format!("expected {expected}, but found {found}"))
    }

    fn is_null(&self) -> bool {
        match &self.value {
            Value::Scalar { text, is_plain } => *is_plain && text == "null",
            other => matches!(other, Value::Empty),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.visit_u64(self.text().parse().map_err(|_| self.mismatch("a whole number"))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::Empty => visitor.visit_unit(),
            Value::Scalar { text, .. } => visitor.visit_str(text),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::Scalar { text, .. } => visitor.visit_str(text),
            _ => Err(self.mismatch("text")),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.text().to_ascii_lowercase().parse().map_err(|_| self.mismatch("true or false"))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.text().parse().map_err(|_| self.mismatch("a number"))?)
    }

    whole_numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::List(items) => visitor.visit_seq(Entries { all: items, next: 0 }),
            Value::Empty => visitor.visit_seq(Entries::<Node> { all: &[], next: 0 }),
            _ => Err(self.mismatch("a list, as in [a, b]")),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::Map(entries) => visitor.visit_map(Entries { all: entries, next: 0 }),
            Value::Empty => visitor.visit_map(Entries::<(Node, Node)> { all: &[], next: 0 }),
            _ => Err(self.mismatch("keys and values")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: &[&str], visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::Map(_) | Value::Empty => self.deserialize_map(visitor),
            _ => Err(self.mismatch(&format!("keys such as {}", names::list(keys.iter().take(4))))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.text().into_deserializer())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! { i8 i16 i32 i64 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any }
}

struct Entries<'a, T> {
    all: &'a [T],
    next: usize,
}

impl<'de> SeqAccess<'de> for Entries<'_, Node> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(item) = self.all.get(self.next) else { return Ok(None) };
        self.next += 1;
        seed.deserialize(item).map(Some).map_err(|error| error.within(self.next - 1, item))
    }
}

impl<'de> MapAccess<'de> for Entries<'_, (Node, Node)> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some((key, _)) = self.all.get(self.next) else { return Ok(None) };
        seed.deserialize(key).map(Some).map_err(|error| error.within(self.next, key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, value) = &self.all[self.next];
        self.next += 1;
        seed.deserialize(value)
            .map_err(|error| error.within(self.next - 1, if value.text().is_empty() { key } else { value }))
    }
}
