//! Maps and sets, which give their entries in the order that Java's do.

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Number, Value};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Hashed,
    Inserted,
    Sorted,
}

#[derive(Clone)]
pub struct Map {
    pub order: Order,
    /// Each value with the count of insertions before it. Removal may so swap entries, and take constant time.
    entries: IndexMap<Key, (u64, Value), foldhash::fast::RandomState>,
    insertions: u64,
    /// Of Java's hash table, which grows and never shrinks.
    pub(super) buckets: usize,
}

impl Map {
    pub fn new(order: Order) -> Self {
        Self { order, entries: IndexMap::default(), insertions: 0, buckets: 16 }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.entries.get(&Key(key.clone())).map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: Value, value: Value) -> Result<Option<Value>> {
        if let Value::Object(_) = key {
            return Err(Error::new("a map's key, or a set's member, must be a string, a number, a boolean or a date"));
        }
        let key = Key(key);
        if let Some((_, old)) = self.entries.get_mut(&key) {
            return Ok(Some(std::mem::replace(old, value)));
        }
        self.entries.insert(key, (self.insertions, value));
        self.insertions += 1;
        if self.entries.len() > self.buckets / 4 * 3 {
            self.buckets *= 2;
        }
        Ok(None)
    }

    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        self.entries.swap_remove(&Key(key.clone())).map(|(_, value)| value)
    }

    pub fn take_values(&mut self) -> Vec<Value> {
        self.entries.drain(..).map(|(_, (_, value))| value).collect()
    }

    pub fn entries(&self) -> Vec<(Value, Value)> {
        if self.order == Order::Sorted {
            return self.sorted();
        }
        let bucket = |key: &Key| {
            let hash = key.0.hash_code() as u32;
            if self.order == Order::Hashed { (hash ^ hash >> 16) as usize % self.buckets } else { 0 }
        };
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|(key, (insertion, _))| (bucket(key), *insertion));
        entries.into_iter().map(|(key, (_, value))| (key.0.clone(), value.clone())).collect()
    }

    pub(super) fn sorted(&self) -> Vec<(Value, Value)> {
        let mut entries: Vec<_> = self.entries.iter().map(|(key, (_, value))| (key.0.clone(), value.clone())).collect();
        entries.sort_by(|(a, _), (b, _)| Key::order(a, b));
        entries
    }
}

#[derive(Clone)]
pub struct Key(Value);

/// What tells keys apart.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity<'a> {
    Null,
    Bool(bool),
    Char(u16),
    Whole(i64),
    /// Bits that sort as their numbers do.
    Real(i64),
    Text(&'a str),
    Date(i64),
    Object(usize),
}

impl Key {
    fn identity(value: &Value) -> Identity<'_> {
        match value {
            Value::Null => Identity::Null,
            Value::Bool(truth) => Identity::Bool(*truth),
            Value::Char { unit, .. } => Identity::Char(*unit),
            Value::Number(number) => number.whole().map(Identity::Whole).unwrap_or_else(|| {
                let bits = if number.as_f64().is_nan() { f64::NAN } else { number.as_f64() }.to_bits() as i64;
                Identity::Real(if bits < 0 { bits ^ i64::MAX } else { bits })
            }),
            Value::Numeral(text) | Value::Str(text) => Identity::Text(text.as_str()),
            Value::Date(time) => Identity::Date(*time),
            Value::Object(object) => Identity::Object(std::sync::Arc::as_ptr(object) as usize),
        }
    }

    pub(super) fn same(a: &Value, b: &Value) -> bool {
        Self::identity(a) == Self::identity(b)
    }

    /// A total order, which is Java's among values of one type.
    pub fn order(a: &Value, b: &Value) -> Ordering {
        match (Self::identity(a), Self::identity(b)) {
            (Identity::Text(a), Identity::Text(b)) => a.encode_utf16().cmp(b.encode_utf16()),
            (a, b) => a.cmp(&b),
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        Self::same(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Self::identity(&self.0).hash(hasher);
    }
}

impl Value {
    pub fn hash_code(&self) -> i32 {
        let fold = |bits: u64| (bits ^ bits >> 32) as i32;
        match self {
            Self::Null | Self::Object(_) => 0,
            Self::Bool(truth) => [1237, 1231][usize::from(*truth)],
            Self::Char { unit, .. } => (*unit).into(),
            Self::Number(Number::Int(number)) => *number,
            Self::Number(Number::Long(number)) | Self::Date(number) => fold(*number as u64),
            Self::Number(Number::Float(number)) => number.to_bits() as i32,
            Self::Number(Number::Double(number)) => fold(number.to_bits()),
            Self::Numeral(text) | Self::Str(text) => {
                text.as_str().encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
            }
        }
    }
}
