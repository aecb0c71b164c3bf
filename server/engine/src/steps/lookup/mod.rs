//! `lookup`: adds fields from a file, a query or a step, by key. It never multiplies or reorders rows.

mod index;
mod table;

use std::{collections::HashMap, sync::Arc, time::Instant};

use arrow::{
    array::Array,
    datatypes::{DataType, Schema, SchemaRef},
};
use index::Index;
use indexmap::IndexMap;
use lenswork_tables::{names, parse::Spelling};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use table::{Origin, TableSource};

use super::{Builder, Built, Fields, Operator, RowStep, query::QueryConfig, refuse_repeats};
use crate::{
    dsa::{FieldEntry, Names, Span},
    problem::Mistakes,
    rows::{Assignment, Outcome, Rows, field_position},
    run::{Desk, Held, Result, Spool, Spooler, StepContext},
};

/// The `lookup` step. It has one of `file`, `query` and `step`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Lookup")]
pub struct LookupConfig {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file under the project's `files` folder. It takes substitutions.
    file: Option<String>,
    /// The file's separator, if that cannot be found from the content.
    #[serde(default)]
    separator: String,
    /// The file's encoding, if it is neither UTF-8 nor marked as UTF-16.
    #[serde(default)]
    encoding: String,
    /// The file's sheet, if it is a workbook.
    #[serde(default)]
    sheet: String,
    /// How the table's text writes numbers and dates, such as `de-DE`.
    #[serde(default)]
    locale: String,
    /// A query that gives the table.
    query: Option<QueryConfig>,
    /// The `STEP` or `STEP.PORT` whose rows are the table.
    step: Option<String>,
    /// The fields to match: a name, a list, or `{FIELD: TABLE_FIELD}` where the names differ.
    key: Key,
    /// The table's fields to add: a name, or `{name: type}`. By default, all that the rows do not have yet.
    fields: Option<Vec<FieldEntry>>,
    /// For a row without a match: `keep` it with NULL in the new fields (the default), or `reject` it.
    #[serde(default)]
    missing: Missing,
    /// For a key that the table has twice with different values: `fail` (the default), or take the `first` or `last`.
    #[serde(default)]
    repeated: Repeated,
    /// How long the table of a file or query is kept between jobs, such as `5m`.
    cache: Option<Span>,
}

impl LookupConfig {
    pub fn take_table_from_step(&mut self) {
        (self.file, self.query, self.cache, self.step) = (None, None, None, Some(String::new()));
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a field, a list of fields, or {FIELD: TABLE_FIELD}")]
enum Key {
    Same(Names),
    Pairs(IndexMap<String, String>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Missing {
    #[default]
    Keep,
    Reject,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Repeated {
    #[default]
    Fail,
    First,
    Last,
}

pub fn build(config: &LookupConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let (row_keys, table_keys): (Vec<String>, Vec<String>) = match &config.key {
        Key::Same(names) => names.as_slice().iter().map(|name| (name.clone(), name.clone())).unzip(),
        Key::Pairs(pairs) => pairs.clone().into_iter().unzip(),
    };
    if row_keys.is_empty() {
        mistakes.add(&["key"], "a lookup needs at least one key");
    }
    let added = config.fields.iter().flatten().map(|field| &field.name);
    refuse_repeats(added, |position, _, message| mistakes.add(&["fields", &position.to_string()], message));
    let source = TableSource::new(config, builder, mistakes)?;
    let (reads, may_be_slow) = (Fields::named(&row_keys), !matches!(source, TableSource::Step));
    let lookup = Lookup {
        source,
        spelling: mistakes.check(&["locale"], Spelling::of_step(&config.locale))?,
        row_keys,
        table_keys,
        fields: config.fields.clone(),
        missing: config.missing,
        repeated: config.repeated,
        cache: config.cache.map(|span| (span, Mutex::default())),
    };
    let sets = Fields::named(config.fields.iter().flatten().map(|field| &field.name));
    Some(Built { tables: config.step.iter().cloned().collect(), sets, may_be_slow, ..Built::of_rows(lookup, reads) })
}

/// What a kept table depends on: its file's name or its query as they were made, and the types of the keys that it is matched with.
type CacheKey = (String, Vec<DataType>);
type Cache = Mutex<HashMap<CacheKey, (Instant, Arc<Index>)>>;

struct Lookup {
    source: TableSource,
    spelling: Spelling,
    row_keys: Vec<String>,
    table_keys: Vec<String>,
    fields: Option<Vec<FieldEntry>>,
    missing: Missing,
    repeated: Repeated,
    cache: Option<(Span, Cache)>,
}

impl Lookup {
    fn key_columns(&self, input: &Schema, mistakes: &mut Mistakes) -> Vec<usize> {
        self.row_keys.iter().filter_map(|name| mistakes.field(&["key"], name, input)).collect()
    }

    /// Their places and types.
    fn keys(&self, input: &Schema) -> Result<(Vec<usize>, Vec<DataType>)> {
        let mut mistakes = Mistakes::default();
        let columns = self.key_columns(input, &mut mistakes);
        mistakes.into_result()?;
        Ok(columns.into_iter().map(|at| (at, input.field(at).data_type().clone())).unzip())
    }

    /// Which of the table's `values` are added to rows of `input`, and how.
    fn assign(&self, input: &Schema, values: &Schema) -> (Vec<usize>, Assignment) {
        let is_added = |at: &usize| self.fields.is_some() || field_position(input, values.field(*at).name()).is_none();
        let added: Vec<usize> = (0..values.fields().len()).filter(is_added).collect();
        let assignment = Assignment::new(
            input,
            added.iter().map(|&at| (values.field(at).name().as_str(), values.field(at).data_type().clone())),
        );
        (added, assignment)
    }

    fn index(&self, key_types: Vec<DataType>, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Arc<Index>> {
        const MOST_KEPT: usize = 16;
        let origin: Origin<'_> = self.source.make(context)?;
        let Some((Span(lifetime), cache)) = &self.cache else {
            return self.load(origin, &key_types, tables, context).map(Arc::new);
        };
        let key = (origin.identity(), key_types);
        cache.lock().retain(|_, (loaded_at, _)| loaded_at.elapsed() < *lifetime);
        if let Some((_, index)) = cache.lock().get(&key) {
            return Ok(index.clone());
        }
        let (loaded_at, index) = (Instant::now(), Arc::new(self.load(origin, &key.1, tables, context)?));
        let mut cache = cache.lock();
        if cache.len() < MOST_KEPT {
            cache.insert(key, (loaded_at, index.clone()));
        }
        Ok(index)
    }
}

impl RowStep for Lookup {
    fn check(
        &self,
        input: &SchemaRef,
        tables: &[Option<SchemaRef>],
        _: &Fields,
        mistakes: &mut Mistakes,
    ) -> Option<SchemaRef> {
        self.key_columns(input, mistakes);
        let values = self.known_values(tables, mistakes)?;
        Some(self.assign(input, &values).1.schema)
    }

    fn start(&self, input: &SchemaRef, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Arc<dyn Operator>> {
        let (key_columns, key_types) = self.keys(input)?;
        let index = self.index(key_types, tables, context)?;
        let (added, assignment) = self.assign(input, index.values.schema_ref());
        let held = context.hold();
        held.grow(index.bytes)?;
        Ok(Arc::new(Matcher { index, key_columns, added, assignment, missing: self.missing, _held: held }))
    }

    fn own_table(&self, input: &SchemaRef, context: &StepContext<'_>) -> Result<Option<Arc<Spool>>> {
        let origin = match self.source.make(context)? {
            Origin::Step => return Ok(None),
            origin => origin,
        };
        let (schema, mut batches) = self.fetch(origin, &self.keys(input)?.1, &[], context)?;
        let mut spooler = Spooler::new(&schema);
        batches.try_for_each(|batch| spooler.push(&Rows::numbered(batch?()?, 0, 0), context.scratch()))?;
        Ok(Some(spooler.finish()))
    }

    fn preview(&self, desk: &mut Desk<'_>) -> Result<()> {
        self.source.preview(desk)
    }
}

struct Matcher {
    index: Arc<Index>,
    key_columns: Vec<usize>,
    added: Vec<usize>,
    assignment: Assignment,
    missing: Missing,
    _held: Held,
}

impl Operator for Matcher {
    fn schema(&self) -> &SchemaRef {
        &self.assignment.schema
    }

    fn apply(&self, rows: &Rows, _: &StepContext<'_>) -> Result<Outcome> {
        let keys: Vec<_> = self.key_columns.iter().map(|&at| rows.batch.column(at).clone()).collect();
        let (matches, mut bad) = self.index.find(&keys)?;
        if self.missing == Missing::Reject && matches.null_count() > 0 {
            let names = names::list(self.key_columns.iter().map(|&at| rows.batch.schema_ref().field(at).name()));
            let keys = lenswork_tables::text::columns_as_text(&keys)?;
            let unmatched = (0..rows.len()).filter(|&row| matches.is_null(row));
            bad.extend(
                unmatched.map(|row| (row, format!("the table has no match for {names} = {}", index::show(&keys, row)))),
            );
        }
        let values = self.added.iter().map(|&at| arrow::compute::take(self.index.values.column(at), &matches, None));
        Ok(Outcome::without(bad, rows, self.assignment.apply(rows, values.collect::<Result<Vec<_>, _>>()?)?)?)
    }
}
