//! Values as a checkpoint stores them. Objects and texts are numbered, so that what was shared is shared again.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Content, Map, Number, Object, Order, Prepared, Type, Value};
use crate::Text;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Saved {
    Null,
    Bool(bool),
    Char(u16, bool),
    Int(i32),
    Long(i64),
    /// As bits, since JSON has no NaN.
    Float(u32),
    Double(u64),
    Numeral(usize),
    Str(usize),
    Date(i64),
    Object(usize),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    List,
    Array(Type),
    /// With its number of buckets, on which the order depends.
    Map(Order, usize),
    Set(Order, usize),
    Entry,
    Iterator,
    Builder(Text),
    DateFormat(Text),
    Exception(String, Text),
    Connection(String),
    Statement(String, Option<Text>),
    /// It comes back closed.
    Results,
    Columns(Vec<(Text, String)>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Heap {
    texts: Vec<Arc<Text>>,
    objects: Vec<(Shape, Vec<Saved>)>,
}

#[derive(Default)]
pub struct Saver {
    heap: Heap,
    numbers: HashMap<usize, usize>,
    objects: Vec<Arc<Object>>,
}

impl Saver {
    pub fn save(&mut self, value: &Value) -> Saved {
        match value {
            Value::Null => Saved::Null,
            Value::Bool(truth) => Saved::Bool(*truth),
            Value::Char { unit, is_data } => Saved::Char(*unit, *is_data),
            Value::Number(Number::Int(number)) => Saved::Int(*number),
            Value::Number(Number::Long(number)) => Saved::Long(*number),
            Value::Number(Number::Float(number)) => Saved::Float(number.to_bits()),
            Value::Number(Number::Double(number)) => Saved::Double(number.to_bits()),
            Value::Numeral(text) => Saved::Numeral(number_of(text, &mut self.numbers, &mut self.heap.texts)),
            Value::Str(text) => Saved::Str(number_of(text, &mut self.numbers, &mut self.heap.texts)),
            Value::Date(time) => Saved::Date(*time),
            Value::Object(object) => Saved::Object(number_of(object, &mut self.numbers, &mut self.objects)),
        }
    }

    /// Saves all that the saved values lead to.
    pub fn finish(mut self) -> Heap {
        while let Some(object) = self.objects.get(self.heap.objects.len()).cloned() {
            let flat = |map: &Map| map.entries().into_iter().flat_map(<[Value; 2]>::from).collect();
            let (shape, values) = match &*object.lock() {
                Content::List(items) => (Shape::List, items.clone()),
                Content::Array(kind, items) => (Shape::Array(*kind), items.clone()),
                Content::Map(map) => (Shape::Map(map.order, map.buckets), flat(map)),
                Content::Set(map) => (Shape::Set(map.order, map.buckets), flat(map)),
                Content::Entry(key, value) => (Shape::Entry, vec![key.clone(), value.clone()]),
                Content::Iterator(items) => (Shape::Iterator, items.clone()),
                Content::Builder(text) => (Shape::Builder(text.clone()), Vec::new()),
                Content::DateFormat(pattern) => (Shape::DateFormat(pattern.clone()), Vec::new()),
                Content::Exception { class, message } => (Shape::Exception(class.clone(), message.clone()), Vec::new()),
                Content::Connection(name) => (Shape::Connection(name.clone()), Vec::new()),
                Content::Statement(it) => (Shape::Statement(it.connection.clone(), it.sql.clone()), Vec::new()),
                Content::Results(_) => (Shape::Results, Vec::new()),
                Content::Columns(columns) => (Shape::Columns(columns.clone()), Vec::new()),
            };
            let values = values.iter().map(|value| self.save(value)).collect();
            self.heap.objects.push((shape, values));
        }
        self.heap
    }
}

fn number_of<T>(shared: &Arc<T>, numbers: &mut HashMap<usize, usize>, all: &mut Vec<Arc<T>>) -> usize {
    *numbers.entry(Arc::as_ptr(shared) as usize).or_insert_with(|| {
        all.push(shared.clone());
        all.len() - 1
    })
}

impl Heap {
    /// Roughly the memory that the values take.
    pub fn bytes(&self) -> usize {
        const OVERHEAD: usize = 96;
        let objects = self.objects.iter().map(|(shape, values)| {
            let own = if let Shape::Builder(text) | Shape::Exception(_, text) = shape { text.bytes_held() } else { 0 };
            own + values.len() * size_of::<Value>()
        });
        objects.chain(self.texts.iter().map(|text| text.bytes_held())).map(|bytes| bytes + OVERHEAD).sum()
    }

    /// Makes the objects anew, and returns what turns a saved value back.
    pub fn restore(&self) -> impl Fn(&Saved) -> Value {
        let objects: Arc<[Value]> = self.objects.iter().map(|_| Value::list(Vec::new())).collect();
        let all = objects.clone();
        let restore = move |saved: &Saved| match *saved {
            Saved::Null => Value::Null,
            Saved::Bool(truth) => truth.into(),
            Saved::Char(unit, is_data) => Value::Char { unit, is_data },
            Saved::Int(number) => Value::int(number),
            Saved::Long(number) => Value::long(number),
            Saved::Float(bits) => Value::Number(Number::Float(f32::from_bits(bits))),
            Saved::Double(bits) => Value::double(f64::from_bits(bits)),
            Saved::Numeral(text) => Value::Numeral(self.texts[text].clone()),
            Saved::Str(text) => Value::Str(self.texts[text].clone()),
            Saved::Date(time) => Value::Date(time),
            Saved::Object(object) => all[object].clone(),
        };
        for (object, (shape, values)) in objects.iter().zip(&self.objects) {
            if let Value::Object(object) = object {
                *object.lock() = shape.clone().filled(values.iter().map(&restore).collect());
            }
        }
        restore
    }
}

impl Shape {
    fn filled(self, values: Vec<Value>) -> Content {
        let map = |order, buckets| {
            let mut map = Map::new(order);
            map.buckets = map.buckets.max(buckets);
            // Each of these keys was accepted before.
            values.as_chunks().0.iter().for_each(|[key, value]| _ = map.insert(key.clone(), value.clone()));
            map
        };
        match self {
            Self::List => Content::List(values),
            Self::Array(kind) => Content::Array(kind, values),
            Self::Map(order, buckets) => Content::Map(map(order, buckets)),
            Self::Set(order, buckets) => Content::Set(map(order, buckets)),
            Self::Entry => Content::Entry(values[0].clone(), values[1].clone()),
            Self::Iterator => Content::Iterator(values),
            Self::Builder(text) => Content::Builder(text),
            Self::DateFormat(pattern) => Content::DateFormat(pattern),
            Self::Exception(class, message) => Content::Exception { class, message },
            Self::Connection(name) => Content::Connection(name),
            Self::Statement(connection, sql) => {
                Content::Statement(Box::new(Prepared { connection, sql, ..Prepared::default() }))
            }
            Self::Results => Content::Results(Box::default()),
            Self::Columns(columns) => Content::Columns(columns),
        }
    }
}
