//! Loads a lookup's table.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow::{
    array::{ArrayRef, RecordBatch},
    compute::concat_batches,
    datatypes::{DataType, Schema, SchemaRef},
};
use lenswork_tables::{
    Field, FieldType, names,
    parse::{self, Spelling},
    read::{FileOptions, Layout},
    text::compact,
    types,
};

use super::{Index, Lookup, LookupConfig};
use crate::{
    dsa::FieldEntry,
    problem::Mistakes,
    run::{Desk, Error, Result, Spool, StepContext, ordered},
    steps::{
        Builder, Task,
        files::{self, FileName},
        input::Typing,
        query::{Made, Query},
    },
};

pub enum TableSource {
    File(FileName, FileOptions),
    Query(Query),
    Step,
}

/// The source, with its substitutions made for one job.
pub enum Origin<'a> {
    File((String, PathBuf), &'a FileOptions),
    Query(&'a Query, Made),
    Step,
}

impl Origin<'_> {
    pub fn identity(&self) -> String {
        match self {
            Self::File((name, _), _) => name.clone(),
            Self::Query(_, made) => made.identity(),
            Self::Step => String::new(),
        }
    }
}

/// A batch that any thread may decode.
type Pending = Box<dyn FnOnce() -> Result<RecordBatch> + Send>;
type Batches = Box<dyn Iterator<Item = Result<Pending>> + Send>;

impl TableSource {
    pub fn new(config: &LookupConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        match (&config.file, &config.query, &config.step) {
            (Some(file), None, None) => {
                let name = FileName::new(file, "lookup", builder, mistakes);
                let options = FileOptions {
                    separator: config.separator.clone(),
                    encoding: config.encoding.clone(),
                    sheet: config.sheet.clone(),
                };
                Some(Self::File(name, options))
            }
            (None, Some(query), None) => {
                Query::new(query, false, builder, &["lookup", "query"], mistakes).map(Self::Query)
            }
            (None, None, Some(_)) => {
                if config.cache.is_some() {
                    mistakes.add(&["cache"], "a step's rows belong to one job, so they cannot be cached");
                }
                Some(Self::Step)
            }
            _ => mistakes.check(&[], Err("a lookup needs exactly one of `file`, `query` and `step`".to_owned())),
        }
    }

    pub fn make(&self, context: &StepContext<'_>) -> Result<Origin<'_>> {
        Ok(match self {
            Self::File(name, options) => Origin::File(context.at_desk(|desk| name.make(desk))?, options),
            Self::Query(query) => Origin::Query(query, context.at_desk(|desk| query.make(desk))?),
            Self::Step => Origin::Step,
        })
    }

    pub fn preview(&self, desk: &mut Desk<'_>) -> Result<()> {
        if let Self::Query(query) = self { query.show(desk) } else { Ok(()) }
    }
}

/// Where a table has the keys and the values, and the type that each value is to have if the DSA gives one.
struct Selection {
    keys: Vec<usize>,
    values: Vec<(usize, Option<FieldType>)>,
    schema: SchemaRef,
}

impl Lookup {
    /// The fields that the table offers, if they can be known before a job runs.
    pub(super) fn known_values(&self, tables: &[Option<SchemaRef>], mistakes: &mut Mistakes) -> Option<SchemaRef> {
        match (tables.first(), &self.source) {
            (Some(table), _) => Some(self.select(table.as_ref()?, mistakes).schema),
            (None, TableSource::File(..)) => {
                Some(Typing::new(self.fields.as_ref()?.iter().map(FieldEntry::field).collect()).typed)
            }
            (None, _) => None,
        }
    }

    fn select(&self, table: &Schema, mistakes: &mut Mistakes) -> Selection {
        let keys: Vec<usize> =
            self.table_keys.iter().filter_map(|name| mistakes.field(&["key"], name, table)).collect();
        let named: Vec<(&String, usize, Option<FieldType>)> = match &self.fields {
            Some(fields) => fields
                .iter()
                .filter_map(|field| Some((&field.name, mistakes.field(&["fields"], &field.name, table)?, field.kind)))
                .collect(),
            None => (0..table.fields().len())
                .filter(|at| !keys.contains(at))
                .map(|at| (table.field(at).name(), at, None))
                .collect(),
        };
        let columns = named.iter().map(|(name, at, kind)| {
            (*name, kind.map_or_else(|| table.field(*at).data_type().clone(), FieldType::arrow))
        });
        Selection {
            keys,
            schema: types::schema(columns),
            values: named.iter().map(|(_, at, kind)| (*at, *kind)).collect(),
        }
    }

    pub(super) fn fetch(
        &self,
        origin: Origin<'_>,
        key_types: &[DataType],
        tables: &[Arc<Spool>],
        context: &StepContext<'_>,
    ) -> Result<(SchemaRef, Batches)> {
        match origin {
            Origin::File((name, path), options) => self.read_file(name, &path, options, key_types, context),
            Origin::Query(query, made) => {
                let (schema, batches) = query.run(made, context)?;
                Ok((schema, Box::new(batches.map(|batch| Ok(Box::new(|| batch) as Pending)))))
            }
            Origin::Step => {
                let (schema, parts) = (tables[0].schema().clone(), tables[0].clone().parts());
                let read = parts.zip(std::iter::repeat(schema.clone()));
                Ok((
                    schema,
                    Box::new(
                        read.map(|(part, schema)| Ok(Box::new(move || Ok(part.read_as(&schema)?.batch)) as Pending)),
                    ),
                ))
            }
        }
    }

    pub(super) fn load(
        &self,
        origin: Origin<'_>,
        key_types: &[DataType],
        tables: &[Arc<Spool>],
        context: &StepContext<'_>,
    ) -> Result<Index> {
        let (schema, batches) = self.fetch(origin, key_types, tables, context)?;
        let mut mistakes = Mistakes::default();
        let selection = self.select(&schema, &mut mistakes);
        mistakes.into_result().map_err(|message| format!("in the lookup's table, {message}"))?;

        let key_schema = Arc::new(schema.project(&selection.keys)?);
        let (mut keys, mut values, mut bytes, held) = (Vec::new(), Vec::new(), 0, context.hold());
        let pick = |batch: Pending| {
            let batch = context.check_stop().and_then(|()| batch())?;
            let key_columns: Vec<ArrayRef> = selection.keys.iter().map(|&at| compact(batch.column(at))).collect();
            let value_columns = selection
                .values
                .iter()
                .map(|&(at, kind)| Ok(compact(&typed(&batch, at, kind, self.spelling)?)))
                .collect::<Result<Vec<_>>>()?;
            let conform = |columns: &[ArrayRef], schema| types::conform(columns, batch.num_rows(), schema);
            Ok([conform(&key_columns, &key_schema)?, conform(&value_columns, &selection.schema)?])
        };
        let keep = |[key, value]: [RecordBatch; 2]| {
            bytes +=
                key.get_array_memory_size() + value.get_array_memory_size() + key.num_rows() * Index::BYTES_PER_KEY;
            if bytes > context.environment().step_memory_bytes() {
                let message =
                    "the lookup's table does not fit in `step_memory_mb`; raise that, or join in an `sql` step";
                return Err(Error::Limit(message.to_owned()));
            }
            keys.push(key);
            values.push(value);
            held.grow_to(bytes)
        };
        ordered::for_each(context.threads(), batches, pick, keep, |_| {})?;
        let mut index = Index::new(
            &concat_batches(&key_schema, &keys)?,
            concat_batches(&selection.schema, &values)?,
            key_types,
            self.spelling,
            self.repeated,
        )?;
        index.bytes = bytes;
        context.log(format!("loaded a table of {}", names::count(index.values.num_rows(), "row")));
        Ok(index)
    }

    fn read_file(
        &self,
        name: String,
        path: &Path,
        options: &FileOptions,
        key_types: &[DataType],
        context: &StepContext<'_>,
    ) -> Result<(SchemaRef, Batches)> {
        let mut fields: Vec<Field> = self.fields.iter().flatten().map(FieldEntry::field).collect();
        let declared = fields.len();
        for (key, row_type) in self.table_keys.iter().zip(key_types) {
            if names::position(fields.iter().map(|field| &field.name), key).is_none() {
                // With this type, the reader spells a number of a workbook or of JSON as the locale does.
                fields.push(Field { name: key.clone(), kind: types::type_name(row_type).parse().unwrap_or_default() });
            }
        }
        let mut layout = Layout { fields, keep_extra: self.fields.is_none(), spelling: self.spelling };
        let table = files::read::open(&name, path, &layout, options, context)?;
        // Text is typed by the index, where a key of another type is no error. Parquet's types are never respelt.
        for (key, found) in layout.fields.iter_mut().zip(table.schema.fields()).skip(declared) {
            if key.kind != FieldType::Text {
                key.kind = types::type_name(found.data_type()).parse().unwrap_or_default();
            }
        }
        let (unit, feed) = (table.unit, Arc::new(Typing::new(layout.fields)).feed(table, 0, self.spelling, None));
        let read = move |task: Result<Task>| {
            let mut outcome = task?()?;
            match outcome.rejected {
                Some((rows, causes)) => {
                    Err(Error::from(format!("{}: {}", unit.describe(rows.origins.value(0)), causes[0])))
                }
                None => Ok(outcome.ports.remove(0).batch),
            }
        };
        let pending = feed.tasks.map(move |task| {
            let place = format!("the file `{name}`");
            Ok(Box::new(move || read(task).map_err(|error| error.within(place))) as Pending)
        });
        Ok((feed.schema, Box::new(pending)))
    }
}

fn typed(batch: &RecordBatch, column: usize, kind: Option<FieldType>, spelling: Spelling) -> Result<ArrayRef> {
    let Some(kind) = kind else { return Ok(batch.column(column).clone()) };
    let parsed = parse::column(batch.column(column), kind, spelling)?;
    match parsed.bad.first() {
        Some((_, cause)) => {
            Err(format!("in the lookup's table, field `{}`: {cause}", batch.schema_ref().field(column).name()).into())
        }
        None => Ok(parsed.values),
    }
}
