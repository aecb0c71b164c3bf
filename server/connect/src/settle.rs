//! Columns whose type shows only in their values: all of SQLite's, and PostgreSQL's `numeric` without a size.
//!
//! A guess from the first rows could fail or round a later one. So such columns are read as text and the rows are
//! held, in memory and then in a file, until the last has been seen.

use std::{
    io::{Read, Seek, Write},
    sync::Arc,
};

use arrow::{
    array::{ArrayRef, BinaryArray, RecordBatch},
    datatypes::{DataType, Field, Schema, SchemaRef},
};
use lenswork_tables::{
    FieldType, ipc,
    parse::{self, Spelling},
    text::as_text,
    types,
};
use tempfile::SpooledTempFile;

use crate::{Context, Error, Result, Rows};

const MEMORY_BYTES: usize = 4 << 20;

/// What a column of text turns out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Settled {
    As(FieldType),
    /// From hexadecimal.
    Binary,
}

pub struct Unsettled {
    original: SchemaRef,
    schema: SchemaRef,
    frames: SpooledTempFile,
    frame_lengths: Vec<usize>,
}

impl Unsettled {
    pub fn new(schema: &SchemaRef, context: &Context) -> Self {
        let frames = SpooledTempFile::new_in(MEMORY_BYTES, &context.scratch);
        Self { original: schema.clone(), schema: types::portable_schema(schema), frames, frame_lengths: Vec::new() }
    }

    pub fn push(&mut self, columns: &[ArrayRef]) -> Result<()> {
        for frame in ipc::encode(columns, columns.first().map_or(0, |column| column.len()), &self.schema)? {
            self.frames.write_all(&frame.bytes)?;
            self.frame_lengths.push(frame.bytes.len());
        }
        Ok(())
    }

    /// The rows again, with each column that has a type in `kinds` read as that type.
    pub fn settle(mut self, kinds: Vec<Option<Settled>>) -> Result<Rows> {
        let fields =
            self.original.fields().iter().enumerate().map(|(at, field)| match kinds.get(at).copied().flatten() {
                Some(Settled::As(kind)) if kind != FieldType::Text => Field::new(field.name(), kind.arrow(), true),
                Some(Settled::Binary) => Field::new(field.name(), DataType::Binary, true),
                _ => Field::clone(field),
            });
        let schema = SchemaRef::new(Schema::new(fields.collect::<Vec<_>>()));
        self.frames.rewind()?;
        let settled = schema.clone();
        let batches = self.frame_lengths.into_iter().map(move |length| {
            let mut frame = vec![0; length];
            self.frames.read_exact(&mut frame)?;
            convert(&ipc::decode(frame.into())?, &kinds, &settled)
        });
        Ok(Rows { schema, batches: Box::new(batches) })
    }
}

fn convert(batch: &RecordBatch, kinds: &[Option<Settled>], schema: &SchemaRef) -> Result<RecordBatch> {
    let mut columns = batch.columns().to_vec();
    for ((column, kind), field) in columns.iter_mut().zip(kinds).zip(schema.fields()) {
        let kind = match kind {
            Some(Settled::As(kind)) => kind,
            Some(Settled::Binary) => {
                *column =
                    Arc::new(as_text(column)?.iter().map(|digits| hex::decode(digits?).ok()).collect::<BinaryArray>());
                continue;
            }
            None => continue,
        };
        let parsed = parse::column(column, *kind, Spelling::PROGRAM)?;
        if let Some((_, cause)) = parsed.bad.first() {
            return Err(Error::Database(format!("column `{}`: {cause}", field.name())));
        }
        *column = parsed.values;
    }
    Ok(types::conform(&columns, batch.num_rows(), schema)?)
}
