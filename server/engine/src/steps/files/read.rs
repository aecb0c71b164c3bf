//! `read`: rows from a file.

use std::{path::Path, sync::Arc};

use arrow::datatypes::SchemaRef;
use lenswork_tables::{
    Field,
    parse::Spelling,
    read::{self, Content, FileOptions, Layout, Table},
    write::Format,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::FileName;
use crate::{
    dsa::{FieldEntry, OrText},
    problem::Mistakes,
    rows::{Outcome, Rows},
    run::{Error, Result, Spool, StepContext},
    steps::{
        Builder, Built, Feed, Source, Task,
        input::{self, Typing},
        refuse_repeats,
    },
};

/// The `read` step. Its file alone may stand in its place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Read")]
pub struct ReadConfig {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file under the project's `files` folder, with substitutions.
    file: String,
    /// The fields to read: a name for text, or `{name: type}`. By default, every column: as text, or with its type in Parquet.
    fields: Option<Vec<FieldEntry>>,
    /// Its separator, if that cannot be found from the content.
    #[serde(default)]
    separator: String,
    /// Its encoding, if it is neither UTF-8 nor marked as UTF-16.
    #[serde(default)]
    encoding: String,
    /// Its sheet, if it is a workbook.
    #[serde(default)]
    sheet: String,
    /// How it writes numbers and dates, such as `de-DE`.
    #[serde(default)]
    locale: String,
}

impl From<String> for ReadConfig {
    fn from(file: String) -> Self {
        Self { file, ..Self::default() }
    }
}

pub fn build(OrText(config): &OrText<ReadConfig>, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    let fields: Vec<Field> = config.fields.iter().flatten().map(FieldEntry::field).collect();
    refuse_repeats(fields.iter().map(|field| &field.name), |_, _, message| mistakes.add(&["fields"], message));
    let (name, spelling) = (
        FileName::new(&config.file, "read", builder, mistakes),
        mistakes.check(&["locale"], Spelling::of_step(&config.locale))?,
    );
    let options = FileOptions {
        separator: config.separator.clone(),
        encoding: config.encoding.clone(),
        sheet: config.sheet.clone(),
    };
    let (layout, is_parquet) = (
        Layout { keep_extra: fields.is_empty(), fields, spelling },
        Format::of_path(Path::new(&config.file)) == Ok(Format::Parquet),
    );
    Some(Built::of_source(Read { name, layout, options, is_parquet }))
}

pub struct Read {
    pub name: FileName,
    pub layout: Layout,
    options: FileOptions,
    /// As far as its name says.
    pub is_parquet: bool,
}

impl Read {
    /// The rows of `table` as those of the step `node`.
    pub fn feed(&self, table: Table, node: usize) -> Result<Feed> {
        let cells: Vec<usize> = (0..table.schema.fields().len() - read::RAW_EXTRA_COLUMNS).collect();
        // Only Parquet has types of its own, and it has no malformed rows.
        if !self.layout.keep_extra || cells.iter().all(|&at| table.schema.field(at).data_type().is_string()) {
            return Ok(Arc::new(Typing::new(self.layout.fields.clone())).feed(table, node, self.layout.spelling, None));
        }
        let schema = table.schema.project(&cells)?.into();
        let tasks = table.chunks.map(move |chunk| {
            let raw = chunk?()?;
            let rows = Rows { batch: raw.project(&cells)?, origins: input::origins(&raw, node)? };
            Ok(Box::new(move || Ok(Outcome::of(rows))) as Task)
        });
        Ok(Feed { schema, more_schemas: Vec::new(), rejected_schema: None, tasks: Box::new(tasks) })
    }
}

pub fn open(
    name: &str,
    path: &Path,
    layout: &Layout,
    options: &FileOptions,
    context: &StepContext<'_>,
) -> Result<Table> {
    let folder = context.environment().settings.files.display();
    let content = Content::open(path).map_err(|error| format!("it cannot be read from the folder `{folder}`: {error}"));
    let table = content.map_err(Error::from).and_then(|content| Ok(read::file(content, layout, options)?));
    table.map_err(|error| error.within(format!("the file `{name}`")))
}

impl Source for Read {
    fn check(&self, _: &[Option<SchemaRef>], _: &mut Mistakes) -> Option<SchemaRef> {
        (!self.layout.keep_extra).then(|| Typing::new(self.layout.fields.clone()).typed)
    }

    fn open(&self, _: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Feed> {
        let (name, path) = context.at_desk(|desk| self.name.make(desk))?;
        let table = open(&name, &path, &self.layout, &self.options, context)?;
        context.log(format!("reads the file `{name}`"));
        context.set_unit(table.unit);
        self.feed(table, context.node())
    }
}
