//! Rows that wait for a later stage: the first in memory, the rest in a file that has no name.

use std::{
    fs::File,
    io::Write,
    os::unix::fs::FileExt,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use arrow::{
    array::{ArrayRef, AsArray, new_null_array},
    datatypes::{DataType, Schema, SchemaRef},
};

use lenswork_tables::{
    ipc::{self, Frame},
    names,
    text::as_text,
    types,
};

use super::Result;
use crate::{
    rows::{Outcome, Rows, common_type, field_position},
    steps::Task,
};

const MEMORY_BYTES: usize = 8 << 20;

pub struct Spool {
    schema: SchemaRef,
    entries: Vec<Entry>,
    file: Option<File>,
    file_bytes: u64,
    file_rows: u64,
}

enum Entry {
    Memory(Rows),
    File { offset: u64, length: usize },
}

/// Decides where a batch will lie, and encodes it if that is the file. Many threads use it at once.
pub struct Packer {
    /// The portable schema, with the origins as a last column.
    stored: SchemaRef,
    bytes: AtomicUsize,
}

pub enum Packed {
    Memory(Rows),
    Frames(Vec<Frame>),
}

impl Packer {
    pub fn new(schema: &Schema) -> Self {
        let portable = types::portable_schema(schema);
        let columns = portable.fields().iter().map(|field| ("", field.data_type().clone()));
        Self { stored: types::schema(columns.chain([("", DataType::UInt64)])), bytes: AtomicUsize::new(0) }
    }

    pub fn pack(&self, rows: &Rows) -> Result<Packed> {
        let size = rows.batch.get_array_memory_size() + rows.len() * size_of::<u64>();
        if self.bytes.fetch_add(size, Ordering::Relaxed) + size <= MEMORY_BYTES {
            return Ok(Packed::Memory(rows.clone()));
        }
        let columns = [rows.batch.columns(), &[Arc::new(rows.origins.clone()) as ArrayRef]].concat();
        Ok(Packed::Frames(ipc::encode(&columns, rows.len(), &self.stored)?))
    }
}

impl Spool {
    pub fn new(schema: SchemaRef) -> Self {
        Self { schema, entries: Vec::new(), file: None, file_bytes: 0, file_rows: 0 }
    }

    pub fn of_rows(rows: Rows) -> Self {
        let schema = rows.batch.schema();
        Self { entries: vec![Entry::Memory(rows)], ..Self::new(schema) }
    }

    pub fn push(&mut self, packed: Packed, scratch: &Path) -> Result<()> {
        let frames = match packed {
            Packed::Memory(rows) => {
                self.entries.push(Entry::Memory(rows));
                return Ok(());
            }
            Packed::Frames(frames) => frames,
        };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(scratch)?),
        };
        for Frame { bytes, rows } in frames {
            file.write_all(&bytes)?;
            self.entries.push(Entry::File { offset: self.file_bytes, length: bytes.len() });
            self.file_bytes += bytes.len() as u64;
            self.file_rows += rows as u64;
        }
        Ok(())
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn is_in_memory(&self) -> bool {
        self.file.is_none()
    }

    /// The mean size of the rows in the file, or 0 if all are in memory.
    pub fn bytes_per_row(&self) -> usize {
        self.file_bytes.checked_div(self.file_rows).unwrap_or(0) as usize
    }

    /// Its batches in order, each still to be read.
    pub fn parts(self: Arc<Self>) -> impl Iterator<Item = Part> {
        (0..self.entries.len()).map(move |entry| Part { spool: self.clone(), entry })
    }
}

pub struct Part {
    spool: Arc<Spool>,
    entry: usize,
}

impl Part {
    /// `schema` is the spool's, perhaps with other names and another kind of text.
    pub fn read_as(&self, schema: &SchemaRef) -> Result<Rows> {
        let (columns, origins) = match (&self.spool.entries[self.entry], &self.spool.file) {
            (Entry::Memory(rows), _) => (rows.batch.columns().to_vec(), rows.origins.clone()),
            (&Entry::File { offset, length }, file) => {
                let mut frame = vec![0; length];
                file.as_ref().ok_or("a spool has lost its file")?.read_exact_at(&mut frame, offset)?;
                let mut columns = ipc::decode(frame.into())?.columns().to_vec();
                let origins = columns.pop().ok_or("a spool has lost its origins")?;
                (columns, origins.as_primitive().clone())
            }
        };
        let rows = origins.len();
        // A column that is NULL by type was stored as text.
        let columns = columns.into_iter().zip(schema.fields());
        let columns: Vec<_> = columns
            .map(
                |(column, field)| {
                    if field.data_type().is_null() { new_null_array(&DataType::Null, rows) } else { column }
                },
            )
            .collect();
        Ok(Rows { batch: types::conform(&columns, rows, schema)?, origins })
    }
}

/// Spools read one after another, as `from: [a, b]` asks. Fields match by name; one that a spool lacks is NULL.
pub struct Concatenation {
    pub schema: SchemaRef,
    spools: Vec<Arc<Spool>>,
}

impl Concatenation {
    pub fn new(spools: Vec<Arc<Spool>>) -> Self {
        Self { schema: Self::schema_of(&spools.iter().map(|spool| spool.schema.clone()).collect::<Vec<_>>()), spools }
    }

    pub fn schema_of(schemas: &[SchemaRef]) -> SchemaRef {
        if schemas.iter().all(|schema| *schema == schemas[0]) {
            return schemas[0].clone();
        }
        let mut columns: Vec<(&String, DataType)> = Vec::new();
        for field in schemas.iter().flat_map(|schema| schema.fields()) {
            match names::position(columns.iter().map(|(name, _)| name), field.name()) {
                Some(at) => columns[at].1 = common_type(&columns[at].1, field.data_type()),
                None => columns.push((field.name(), field.data_type().clone())),
            }
        }
        types::schema(columns)
    }

    pub fn into_tasks(self) -> impl Iterator<Item = Result<Task>> {
        self.spools.into_iter().flat_map(Spool::parts).map(move |part| {
            let schema = self.schema.clone();
            Ok(Box::new(move || widen(&part.read_as(&part.spool.schema)?, &schema).map(Outcome::of)) as Task)
        })
    }
}

fn widen(rows: &Rows, schema: &SchemaRef) -> Result<Rows> {
    if rows.batch.schema_ref() == schema {
        return Ok(rows.clone());
    }
    let exact = arrow::compute::CastOptions { safe: false, ..Default::default() };
    let columns = schema.fields().iter().map(|field| {
        Ok(match field_position(rows.batch.schema_ref(), field.name()).map(|at| rows.batch.column(at)) {
            None => new_null_array(field.data_type(), rows.len()),
            Some(column) if field.data_type().is_string() => Arc::new(as_text(column)?),
            Some(column) => arrow::compute::cast_with_options(column, field.data_type(), &exact)?,
        })
    });
    Ok(rows.with_columns(schema, columns.collect::<Result<_>>()?)?)
}
