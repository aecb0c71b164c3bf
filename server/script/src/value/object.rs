//! Values that can change, and that several variables may share.

use std::{mem, sync::Arc};

use parking_lot::{Mutex, MutexGuard};

use super::{Map, Type, Value};
use crate::{Cursor, Text};

/// No code holds one object's lock while it takes another's, since a list may contain itself.
pub struct Object(Mutex<Content>);

pub enum Content {
    List(Vec<Value>),
    Array(Type, Vec<Value>),
    Map(Map),
    Set(Map),
    Entry(Value, Value),
    /// The items that are still to come, the next one last.
    Iterator(Vec<Value>),
    Builder(Text),
    DateFormat(Text),
    Exception {
        class: String,
        message: Text,
    },
    /// By its name, so that it serves whichever step uses it.
    Connection(String),
    Statement(Box<Prepared>),
    Results(Box<Results>),
    Columns(Vec<(Text, String)>),
}

#[derive(Default)]
pub struct Prepared {
    pub connection: String,
    pub sql: Option<Text>,
    pub arguments: Vec<Option<Text>>,
    pub batch: Vec<(Text, Vec<Text>)>,
    /// What the last `execute` gave.
    pub results: Value,
    pub count: i64,
}

#[derive(Default)]
pub struct Results {
    /// `None` once it is closed.
    pub cursor: Option<Box<dyn Cursor>>,
    pub columns: Vec<(Text, String)>,
    pub row: Option<Vec<Text>>,
    pub rows_read: u64,
    pub was_null: bool,
}

impl Object {
    pub fn new(content: Content) -> Self {
        Self(Mutex::new(content))
    }

    pub fn lock(&self) -> MutexGuard<'_, Content> {
        self.0.lock()
    }
}

impl Drop for Object {
    /// In a loop, since a chain of a million lists would overflow the stack.
    fn drop(&mut self) {
        let mut orphans = self.0.get_mut().take_values();
        while let Some(orphan) = orphans.pop() {
            if let Value::Object(object) = orphan
                && let Some(mut object) = Arc::into_inner(object)
            {
                orphans.append(&mut object.0.get_mut().take_values());
            }
        }
    }
}

impl Content {
    pub fn describe(&self) -> &'static str {
        match self {
            Self::List(_) => "a list",
            Self::Array(..) => "an array",
            Self::Map(_) => "a map",
            Self::Set(_) => "a set",
            Self::Entry(..) => "a map's entry",
            Self::Iterator(_) => "an iterator",
            Self::Builder(_) => "a StringBuilder",
            Self::DateFormat(_) => "a date format",
            Self::Exception { .. } => "an exception",
            Self::Connection(_) => "a connection",
            Self::Statement(_) => "a statement",
            Self::Results(_) => "a result set",
            Self::Columns(_) => "a result set's metadata",
        }
    }

    /// Empties it of all that could lead to another object.
    pub fn take_values(&mut self) -> Vec<Value> {
        match self {
            Self::List(items) | Self::Array(_, items) | Self::Iterator(items) => mem::take(items),
            Self::Map(map) | Self::Set(map) => map.take_values(),
            Self::Entry(key, value) => vec![mem::take(key), mem::take(value)],
            _ => Vec::new(),
        }
    }

    /// Its kind, and values that are equal, one by one, for equal collections.
    pub(super) fn comparable(&self) -> Option<(mem::Discriminant<Self>, Vec<Value>)> {
        let values = match self {
            Self::List(items) => items.clone(),
            Self::Map(map) | Self::Set(map) => map.sorted().into_iter().flat_map(<[Value; 2]>::from).collect(),
            _ => return None,
        };
        Some((mem::discriminant(self), values))
    }
}
