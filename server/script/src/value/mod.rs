//! The values of scripts and expressions.

mod map;
pub mod number;
mod object;
pub mod saved;
mod types;

use std::{borrow::Cow, cmp::Ordering, sync::Arc};

use chrono_tz::Tz;
pub use map::{Key, Map, Order};
pub use number::Number;
pub use object::{Content, Object, Prepared, Results};
pub use types::{Primitive, Type, is_subclass};

use crate::{Error, Kind, Result, Text, dates, text::is_plain_decimal};

/// The longest text that a script may make.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// How deep lists and maps may lie in each other to be printed or compared.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Char {
        unit: u16,
        is_data: bool,
    },
    Number(Number),
    /// Data that is spelled as a number. It counts as one, but keeps its spelling, so `007` and `1.50` arrive whole.
    Numeral(Arc<Text>),
    Str(Arc<Text>),
    /// Milliseconds since 1970.
    Date(i64),
    Object(Arc<Object>),
}

impl Value {
    pub fn int(number: impl TryInto<i32>) -> Self {
        Self::Number(Number::Int(number.try_into().unwrap_or(i32::MAX)))
    }

    pub fn long(number: impl TryInto<i64>) -> Self {
        Self::Number(Number::Long(number.try_into().unwrap_or(i64::MAX)))
    }

    pub fn double(number: f64) -> Self {
        Self::Number(Number::Double(number))
    }

    pub fn stamp(chars: impl Into<String>) -> Self {
        Text::of(chars.into(), Some(Kind::Stamp)).into()
    }

    pub fn list(items: Vec<Self>) -> Self {
        Content::List(items).into()
    }

    /// Data by its declared type.
    pub fn typed(data: Arc<Text>) -> Self {
        match data.kind() {
            Some(Kind::Null) => Self::Null,
            Some(Kind::Boolean) => Self::Bool(data.as_str() == "true"),
            Some(Kind::Number) => match data.as_str().parse::<i64>() {
                Ok(whole) if itoa::Buffer::new().format(whole) == data.as_str() => Self::long(whole),
                _ => Self::Numeral(data),
            },
            _ => Self::Str(data),
        }
    }

    /// Data that stands in a tag outside quotes.
    pub fn pasted(data: Arc<Text>) -> Self {
        let is_numeral = |chars: &str| is_plain_decimal(chars) && (chars.contains('.') || chars.parse::<i64>().is_ok());
        match Self::typed(data) {
            Self::Str(text) if is_numeral(text.as_str()) => Self::Numeral(text),
            other => other,
        }
    }

    /// Data as a string, whatever its type, unless it is NULL.
    pub fn string(data: Text) -> Self {
        if data.kind() == Some(Kind::Null) { Self::Null } else { data.into() }
    }

    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Char { unit, .. } => Some(Number::Int((*unit).into())),
            Self::Numeral(text) => Number::parse(text.as_str()),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&Arc<Text>> {
        match self {
            Self::Str(text) | Self::Numeral(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Object(object) if matches!(*object.lock(), Content::Array(..)))
    }

    /// The steps that hashing or comparing it takes, beyond the first.
    pub fn steps_to_read(&self) -> usize {
        self.as_text().map_or(0, |text| text.as_str().len() >> 6)
    }

    /// The steps that it took to write it as `bytes` of text, beyond those of copying them.
    pub fn steps_to_write(&self, bytes: usize) -> usize {
        match self {
            Self::Object(object) if matches!(*object.lock(), Content::Builder(_)) => 0,
            Self::Object(_) => bytes / 2,
            Self::Date(_) | Self::Number(Number::Float(_) | Number::Double(_)) => 8 + bytes,
            _ => 0,
        }
    }

    /// The items of a list or an array, or the members of a set.
    pub fn items(&self) -> Option<Vec<Self>> {
        let Self::Object(object) = self else { return None };
        match &*object.lock() {
            Content::List(items) | Content::Array(_, items) => Some(items.clone()),
            Content::Set(members) => Some(members.entries().into_iter().map(|(member, _)| member).collect()),
            _ => None,
        }
    }

    pub fn entries(&self) -> Option<Vec<(Self, Self)>> {
        let Self::Object(object) = self else { return None };
        if let Content::Map(map) = &*object.lock() { Some(map.entries()) } else { None }
    }

    /// Its type, for a message.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Char { .. } => "a char",
            Self::Number(Number::Int(_) | Number::Long(_)) => "a whole number",
            Self::Number(_) | Self::Numeral(_) => "a number",
            Self::Str(_) => "a string",
            Self::Date(_) => "a date",
            Self::Object(object) => object.lock().describe(),
        }
    }

    /// As Java's `String.valueOf` gives it, with its pieces kept.
    pub fn to_text(&self, zone: Tz) -> Result<Cow<'_, Text>> {
        if let Some(text) = self.as_text() {
            return Ok(Cow::Borrowed(text));
        }
        let mut text = Text::default();
        self.append_to(&mut text, zone)?;
        Ok(Cow::Owned(text))
    }

    pub fn append_to(&self, out: &mut Text, zone: Tz) -> Result<()> {
        self.append_within(out, zone, MAX_NESTING)
    }

    /// What a tag leaves in its place.
    pub fn print_to(&self, out: &mut Text, zone: Tz) -> Result<()> {
        match self {
            Self::Null => out.push_data("null", Kind::Null),
            Self::Numeral(text) if self.number().is_some_and(|number| number.to_string() == text.as_str()) => {
                out.push_data(text.as_str(), Kind::Number)
            }
            _ => self.append_to(out, zone)?,
        }
        check_length(out.bytes_held())
    }

    fn append_within(&self, out: &mut Text, zone: Tz, depth: usize) -> Result<()> {
        match self {
            Self::Null => out.push_code("null"),
            Self::Bool(truth) => out.push_code(if *truth { "true" } else { "false" }),
            Self::Char { unit, is_data } => out.push_unit(*unit, *is_data),
            Self::Number(number) => number.append_to(out),
            Self::Numeral(text) | Self::Str(text) => out.push(text),
            Self::Date(time) => out.push_data(&dates::format(*time, dates::JAVA_DEFAULT, zone)?, Kind::Stamp),
            Self::Object(object) => self.append_object(object, out, zone, deeper(depth)?)?,
        }
        check_length(out.bytes_held())
    }

    fn append_object(&self, object: &Object, out: &mut Text, zone: Tz, depth: usize) -> Result<()> {
        let (brackets, entries): ([&str; 2], Vec<(Option<Self>, Self)>) = match &*object.lock() {
            Content::Builder(text) => {
                out.push(text);
                return Ok(());
            }
            Content::Exception { class, message } => {
                out.push_code(&format!("java.lang.{class}"));
                if message.value().is_some() {
                    out.push_code(": ");
                    out.push(message);
                }
                return Ok(());
            }
            Content::List(items) | Content::Array(_, items) => {
                (["[", "]"], items.iter().map(|item| (None, item.clone())).collect())
            }
            Content::Set(set) => (["[", "]"], set.entries().into_iter().map(|(member, _)| (None, member)).collect()),
            Content::Map(map) => {
                (["{", "}"], map.entries().into_iter().map(|(key, value)| (Some(key), value)).collect())
            }
            Content::Entry(key, value) => (["", ""], vec![(Some(key.clone()), value.clone())]),
            other => return Err(Error::new(format!("{} cannot be written as text", other.describe()))),
        };
        out.push_code(brackets[0]);
        for (position, (key, value)) in entries.iter().enumerate() {
            out.push_code(if position == 0 { "" } else { ", " });
            if let Some(key) = key {
                key.append_within(out, zone, depth)?;
                out.push_code("=");
            }
            value.append_within(out, zone, depth)?;
        }
        out.push_code(brackets[1]);
        Ok(())
    }

    /// Java's `equals`, except that an `int` may equal a `long`, and a numeral a number or a string.
    /// `work` counts the items that were compared.
    pub fn equals(&self, other: &Self, work: &mut usize) -> Result<bool> {
        self.equals_within(other, work, MAX_NESTING)
    }

    fn equals_within(&self, other: &Self, work: &mut usize, depth: usize) -> Result<bool> {
        const MOST_WORK: usize = 1 << 24;
        *work += 1 + self.as_text().map_or(0, |text| text.as_str().len() >> 8);
        if *work > MOST_WORK {
            return Err(Error::limit("these values are too large to compare"));
        }
        let (Self::Object(a), Self::Object(b)) = (self, other) else {
            return Ok(match (self, other) {
                (Self::Numeral(_), Self::Number(number)) | (Self::Number(number), Self::Numeral(_)) => {
                    let numeral = if let Self::Numeral(_) = self { self } else { other };
                    numeral.number().is_some_and(|numeral| numeral.compare(*number) == Some(Ordering::Equal))
                }
                _ => Key::same(self, other),
            });
        };
        if Arc::ptr_eq(a, b) {
            return Ok(true);
        }
        let (ours, theirs) = (a.lock().comparable(), b.lock().comparable());
        let (Some((our_kind, ours)), Some((their_kind, theirs))) = (ours, theirs) else { return Ok(false) };
        if our_kind != their_kind || ours.len() != theirs.len() {
            return Ok(false);
        }
        for (ours, theirs) in ours.iter().zip(&theirs) {
            if !ours.equals_within(theirs, work, deeper(depth)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Java's natural order.
    pub fn compare(&self, other: &Self) -> Result<Ordering> {
        match (self, other, self.number().zip(other.number())) {
            (_, _, Some((a, b))) => Ok(a.compare(b).unwrap_or_else(|| a.as_f64().is_nan().cmp(&b.as_f64().is_nan()))),
            (Self::Str(a) | Self::Numeral(a), Self::Str(b) | Self::Numeral(b), _) => {
                Ok(a.as_str().encode_utf16().cmp(b.as_str().encode_utf16()))
            }
            (Self::Date(a), Self::Date(b), _) => Ok(a.cmp(b)),
            (Self::Bool(a), Self::Bool(b), _) => Ok(a.cmp(b)),
            (Self::Null, ..) | (_, Self::Null, _) => Err(Error::null("a value that is compared")),
            _ => Err(Error::thrown(
                "ClassCastException",
                format!("{} cannot be compared with {}", self.describe(), other.describe()),
            )),
        }
    }
}

pub fn check_length(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES { Err(too_long()) } else { Ok(()) }
}

#[cold]
fn too_long() -> Error {
    Error::limit(format!("a text or a list has grown beyond {} MiB", MAX_TEXT_BYTES >> 20))
}

pub fn deeper(depth: usize) -> Result<usize> {
    depth.checked_sub(1).ok_or_else(|| Error::limit(format!("lists or maps are nested more than {MAX_NESTING} deep")))
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Str(Arc::new(text))
    }
}

impl From<Content> for Value {
    fn from(content: Content) -> Self {
        Self::Object(Arc::new(Object::new(content)))
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}
