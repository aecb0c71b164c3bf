//! JSON Lines: one object a line. A key that a line leaves out is NULL.

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use indexmap::IndexSet;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    Layout, Table, Unit,
    header::{self, Header},
    raw::{self, RawBuilder},
    separated::{Block, TextBlocks},
};
use crate::{Result, names};

pub fn starts(head: &[u8]) -> bool {
    head.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
}

pub fn open(text: TextBlocks, layout: &Layout) -> Result<Table> {
    // The first lines stand in for a header.
    let head = String::from_utf8_lossy(text.head());
    let objects = head.lines().filter_map(|line| serde_json::from_str::<Object>(line).ok());
    let keys: IndexSet<String> = objects.flat_map(|object| object.0).map(|(key, _)| key.into_owned()).collect();
    let mut keys: Vec<String> = keys.into_iter().collect();
    if keys.is_empty() {
        // No line is whole or sound yet. Each is then reported for what it is, not as a missing column.
        keys.extend(layout.fields.iter().map(|field| field.name.clone()));
    }
    let header = Header::new(layout, &keys)?;

    let schema = raw::text_schema(&header.names);
    let mut columns: HashMap<String, Option<usize>> = keys.iter().map(|key| (key.clone(), None)).collect();
    columns.extend(header.sources.iter().enumerate().map(|(column, &source)| (keys[source].clone(), Some(column))));
    let decoder =
        Arc::new(Decoder { layout: layout.clone(), schema: schema.clone(), columns, width: header.names.len() });
    let chunks = text
        .into_chunks(|bytes| Ok(memchr::memrchr(b'\n', bytes).map(|at| at + 1)), move |block| decoder.decode(&block));
    Ok(Table { schema, unit: Unit::Line, chunks })
}

struct Decoder {
    layout: Layout,
    schema: SchemaRef,
    /// The keys of the first lines, each with its column if it is wanted.
    columns: HashMap<String, Option<usize>>,
    width: usize,
}

impl Decoder {
    fn decode(&self, block: &Block) -> Result<RecordBatch> {
        let mut builder = RawBuilder::new(self.schema.clone());
        for (line, number) in block.text()?.lines().zip(block.first_line..) {
            if line.trim().is_empty() {
                continue;
            }
            let mut cells = vec![None; self.width];
            let fault = self.fill(line, &mut cells).err();
            builder.push(number, cells);
            fault.into_iter().for_each(|fault| builder.fault(fault));
        }
        builder.finish()
    }

    fn fill<'a>(&self, line: &'a str, cells: &mut [Option<Cow<'a, str>>]) -> Result<(), String> {
        let malformed = |error: serde_json::Error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            format!("{} is not a JSON object: {cause}", names::quote(line))
        };
        for (key, value) in serde_json::from_str::<Object>(line).map_err(malformed)?.0 {
            let Some(column) = self.column(&key)? else { continue };
            let is_numeric = self.layout.fields.get(column).is_some_and(|field| field.kind.is_numeric());
            let cell = match value.get() {
                "null" => None,
                text if text.starts_with('"') => Some(serde_json::from_str::<Text>(text).map_err(malformed)?.0),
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
        let declared = self.layout.fields.iter().position(|field| header::key(&field.name) == header::key(key));
        if declared.is_none() && self.layout.keep_extra {
            return Err(format!(
                "the key {} cannot be kept, since none of the file's first lines has it",
                names::quote(key)
            ));
        }
        Ok(declared)
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries with their values unparsed, so that numbers keep every digit.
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
            self.0.push((key, value));
        }
        Ok(self)
    }
}
