//! JSON Lines: one object a line. A key that a line leaves out is NULL.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use indexmap::IndexMap;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    Layout, Table, Unit,
    header::{self, Header},
    raw::{self, RawBuilder},
    separated::{self, Block, TextBlocks},
};
use crate::{
    Result,
    limits::{self, MAX_COLUMNS},
    names,
};

pub fn starts(head: &[u8]) -> bool {
    head.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
}

pub fn open(text: TextBlocks, layout: &Layout) -> Result<Table> {
    let mut keys = keys_of(&String::from_utf8_lossy(text.head()));
    if keys.is_empty() {
        // No line is whole or sound yet. Each is then reported for what it is, not as a missing column.
        keys.extend(layout.fields.iter().map(|field| field.name.clone()));
    }
    let header = Header::new(layout, &keys)?;

    let schema = raw::text_schema(&header.names);
    let mut columns: HashMap<String, Option<usize>> = keys.iter().map(|key| (key.clone(), None)).collect();
    let wanted = || header.sources.iter().enumerate().map(|(column, &source)| (&keys[source], column));
    columns.extend(wanted().map(|(key, column)| (key.clone(), Some(column))));
    let respelt = wanted().rev().map(|(key, column)| (header::key(key), column)).collect();
    let decoder =
        Decoder { layout: layout.clone(), schema: schema.clone(), columns, respelt, width: header.names.len() };
    let decoder = Arc::new(decoder);
    let last_row_end = |bytes: &[u8]| Ok(separated::last_line_end(bytes));
    let chunks = text.into_chunks(schema.fields().len(), last_row_end, move |block| decoder.decode(&block));
    Ok(Table { schema, unit: Unit::Line, chunks })
}

/// The first lines stand in for a header. `ID` in one line and `id` in another are one column, unless a line has both.
fn keys_of(head: &str) -> Vec<String> {
    let (mut forms, mut doubled) = (IndexMap::<Cow<'_, str>, String>::new(), HashSet::new());
    let mut last_lines: HashMap<String, usize> = HashMap::new();
    let objects = separated::lines(head).filter_map(|line| serde_json::from_str::<Object>(line).ok());
    for (line, object) in objects.enumerate() {
        for (key, _) in object.0 {
            let form = &*forms.entry(key).or_insert_with_key(|key| header::key(key));
            if last_lines.insert(form.clone(), line) == Some(line) {
                doubled.insert(form.clone());
            }
        }
    }
    let columns = forms.into_iter().filter(|(_, form)| last_lines.remove(form).is_some() || doubled.contains(form));
    columns.map(|(key, _)| key.into_owned()).collect()
}

struct Decoder {
    layout: Layout,
    schema: SchemaRef,
    /// The keys of the first lines, each with its column if it is wanted.
    columns: HashMap<String, Option<usize>>,
    /// The wanted columns by [`header::key`], for keys that are written otherwise.
    respelt: HashMap<String, usize>,
    width: usize,
}

impl Decoder {
    fn decode(&self, block: &Block) -> Result<RecordBatch> {
        let mut builder = RawBuilder::new(self.schema.clone());
        for (line, number) in separated::lines(block.text()?).zip(block.first_line..) {
            if line.trim().is_empty() {
                continue;
            }
            let mut cells = vec![None; self.width];
            let object = serde_json::from_str::<Object>(line).map_err(|error| malformed(line, &error));
            if object.as_ref().is_ok_and(|object| object.0.len() > MAX_COLUMNS) {
                return Err(limits::wide_row(Unit::Line.describe(number)));
            }
            let fault = object.and_then(|object| self.fill(line, object, &mut cells)).err();
            builder.push(number, cells);
            fault.into_iter().for_each(|fault| builder.fault(fault));
        }
        builder.finish()
    }

    fn fill<'a>(&self, line: &str, object: Object<'a>, cells: &mut [Option<Cow<'a, str>>]) -> Result<(), String> {
        for (key, value) in object.0 {
            let Some(column) = self.column(&key)? else { continue };
            let is_numeric = self.layout.fields.get(column).is_some_and(|field| field.kind.is_numeric());
            let cell = match value.get() {
                "null" => None,
                text if text.starts_with('"') => {
                    Some(serde_json::from_str::<Text>(text).map_err(|error| malformed(line, &error))?.0)
                }
                number if is_numeric => Some(self.layout.spelling.respell_number(number).into()),
                other => Some(other.into()),
            };
            if std::mem::replace(&mut cells[column], cell).is_some() {
                return Err(format!("the key {} comes twice", names::quote(&key)));
            }
        }
        Ok(())
    }

    fn column(&self, key: &str) -> Result<Option<usize>, String> {
        if let Some(column) = self.columns.get(key) {
            return Ok(*column);
        }
        let column = self.respelt.get(&header::key(key)).copied();
        if column.is_none() && self.layout.keep_extra {
            return Err(format!(
                "the key {} cannot be kept, since none of the file's first lines has it",
                names::quote(key)
            ));
        }
        Ok(column)
    }
}

fn malformed(line: &str, error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    format!("{} is not a JSON object: {cause}", names::quote(line))
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries with their values unparsed, so that numbers keep every digit. Of too many it has one more
/// than the limit.
struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((Text(key), value)) = entries.next_entry()? {
            if self.0.len() <= MAX_COLUMNS {
                self.0.push((key, value));
            }
        }
        Ok(self)
    }
}
