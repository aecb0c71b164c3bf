//! The input: the caller's raw rows, checked and given their types.

use std::sync::Arc;

use arrow::{
    array::{Array, ArrayRef, AsArray, RecordBatch, UInt64Array},
    datatypes::{Schema, SchemaRef},
};
use lenswork_tables::{
    Field, FieldType,
    parse::{self, Spelling},
    read::{RAW_EXTRA_COLUMNS, Table},
    text, types,
};

use super::{Built, Feed, Source, Task};
use crate::{
    problem::Mistakes,
    rows::{BadRows, Origin, Outcome, Rows},
    run::{Result, Spool, StepContext},
};

pub fn build(fields: &[Field]) -> Built {
    let typing = Typing::new(fields.to_vec());
    Built { may_be_slow: false, ..Built::of_source(Input(Arc::new(typing))) }
}

struct Input(Arc<Typing>);

impl Source for Input {
    fn check(&self, _: &[Option<SchemaRef>], _: &mut Mistakes) -> Option<SchemaRef> {
        Some(self.0.typed.clone())
    }

    fn open(&self, _: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let table = context.take_input().ok_or("the job has no input")?;
        Ok(self.0.clone().feed(table, 0, context.arguments().spelling, context.arguments().filter_data.clone()))
    }
}

/// The fields of `schema`, all as text. Rejected input has them so, since it may not fit their types.
pub fn as_texts(schema: &Schema) -> SchemaRef {
    types::schema(schema.fields().iter().map(|field| (field.name(), FieldType::Text.arrow())))
}

/// Of raw rows that the step `node` has read.
pub fn origins(raw: &RecordBatch, node: usize) -> Result<UInt64Array> {
    let positions: &UInt64Array = raw.columns().last().ok_or("the input has no positions")?.as_primitive();
    Ok(if node == 0 { positions.clone() } else { positions.unary(|position| Origin::new(node, position).0) })
}

pub struct Typing {
    fields: Vec<Field>,
    pub typed: SchemaRef,
    texts: SchemaRef,
}

impl Typing {
    pub fn new(fields: Vec<Field>) -> Self {
        let typed = types::schema(fields.iter().map(|field| (&field.name, field.kind.arrow())));
        Self { texts: as_texts(&typed), typed, fields }
    }

    /// The rows of `table` as those of the step `node`. Its columns beyond the fields are text.
    pub fn feed(self: Arc<Self>, table: Table, node: usize, spelling: Spelling, kept_controls: Option<String>) -> Feed {
        let cells = &table.schema.fields()[..table.schema.fields().len() - RAW_EXTRA_COLUMNS];
        let typing = match &cells[self.fields.len()..] {
            [] => self,
            extra => Arc::new(Self::new(
                self.fields.iter().cloned().chain(extra.iter().map(|it| Field::text(it.name()))).collect(),
            )),
        };
        let (schema, rejected_schema) = (typing.typed.clone(), Some(typing.texts.clone()));
        let tasks = table.chunks.map(move |chunk| {
            let (chunk, typing, kept_controls) = (chunk?, typing.clone(), kept_controls.clone());
            Ok(Box::new(move || typing.apply(&chunk()?, node, spelling, kept_controls.as_deref())) as Task)
        });
        Feed { schema, more_schemas: Vec::new(), rejected_schema, tasks: Box::new(tasks) }
    }

    /// With `kept_controls`, all other control characters are dropped.
    fn apply(
        &self,
        raw: &RecordBatch,
        node: usize,
        spelling: Spelling,
        kept_controls: Option<&str>,
    ) -> Result<Outcome> {
        let [cells @ .., faults, _] = raw.columns() else { return Err("the input has no positions".into()) };
        let mut cells = cells.to_vec();
        if let Some(kept) = kept_controls {
            for cell in &mut cells {
                if let Some(texts) = cell.as_string_view_opt() {
                    *cell = Arc::new(text::without_controls(texts, kept));
                }
            }
        }

        let mut bad = BadRows::new();
        if faults.null_count() < faults.len() {
            bad.extend(
                text::as_text(faults)?.iter().enumerate().filter_map(|(row, fault)| Some((row, fault?.to_owned()))),
            );
        }
        let mut columns = Vec::with_capacity(cells.len());
        for (cell, field) in cells.iter().zip(&self.fields) {
            let parsed = parse::column(cell, field.kind, spelling)?;
            bad.extend(
                parsed.bad.into_iter().map(|(row, cause)| (row, ["field `", &field.name, "`: ", &cause].concat())),
            );
            columns.push(parsed.values);
        }
        let typed = Rows { batch: raw.clone(), origins: origins(raw, node)? }.with_columns(&self.typed, columns)?;
        if bad.is_empty() {
            return Ok(Outcome::of(typed));
        }
        let texts = text::columns_as_text(&cells)?.into_iter().map(|texts| Arc::new(texts) as ArrayRef);
        Ok(Outcome::without(bad, &typed.with_columns(&self.texts, texts.collect())?, typed)?)
    }
}
