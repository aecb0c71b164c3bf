//! `load`: rows into a table, through a code template. All of it is one transaction.

mod config;
mod fill;
mod integrate;
mod layout;
mod spared;

use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
pub use config::{CodeTemplate, KeyUse, LoadConfig};
use indexmap::IndexMap;
use integrate::Integration;
use layout::Layout;
use lenswork_connect::{Database, TableColumn, TableName};
use lenswork_tables::{FieldType, names, types};

use super::{
    Body, Builder, Built, Effect,
    procedure::{self, Task},
};
use crate::{
    plan::TextId,
    problem::Mistakes,
    run::{Desk, Error, Result, Work},
};

pub fn build(config: &LoadConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Option<Built> {
    Some(Built::slow(Body::Effect(Box::new(config.build(builder, mistakes)?))))
}

struct Load {
    connection: String,
    database: Arc<Database>,
    table: TextId,
    key: Vec<String>,
    key_use: Option<KeyUse>,
    fields: Option<Vec<String>>,
    flags: IndexMap<String, Vec<String>>,
    /// By the option that names each.
    own_columns: IndexMap<String, FieldType>,
    options: Vec<(String, TextId)>,
    tasks: Vec<Task>,
}

impl Load {
    fn failed(&self, error: lenswork_connect::Error) -> Error {
        Error::of_connection(&self.connection, error)
    }

    /// Makes the table's name and the options.
    fn open(&self, desk: &mut Desk<'_>) -> Result<TableName> {
        let table = TableName::new(&desk.render(self.table)?, self.database.dialect())?;
        for (name, text) in &self.options {
            let value = desk.render(*text)?;
            desk.world.setting.options.insert(name.clone(), value);
        }
        Ok(table)
    }

    fn columns_for(&self, schema: &Schema, desk: &Desk<'_>) -> Result<Vec<TableColumn>> {
        let own = self
            .own_columns
            .iter()
            .map(|(option, kind)| Field::new(desk.world.setting.options[option].as_str(), kind.arrow(), true));
        self.new_columns(schema, &own.collect::<Vec<_>>())
    }

    /// The table's columns, after making it if it is missing. A table whose name has the case as written is not missing.
    fn find_table(
        &self,
        table: &mut TableName,
        schema: &Schema,
        must_lock: bool,
        desk: &mut Desk<'_>,
    ) -> Result<Vec<TableColumn>> {
        let session = desk.world.session(&self.connection)?;
        let mut columns = if must_lock { Vec::new() } else { session.find(table).map_err(|it| self.failed(it))? };
        if columns.is_empty() {
            columns = session.lock_table(table).and_then(|()| session.find(table)).map_err(|it| self.failed(it))?;
        }
        if !columns.is_empty() {
            return Ok(columns);
        }
        let (new, session) = (self.columns_for(schema, desk)?, desk.world.session(&self.connection)?);
        let key: Vec<String> = self
            .key
            .iter()
            .filter_map(|name| Some(new[names::position(new.iter().map(|it| &it.name), name)?].name.clone()))
            .collect();
        let definitions: Vec<_> = new.iter().map(|column| (column.name.clone(), column.type_name.clone())).collect();
        let created = session.create_table(table, &definitions, &key, self.key_use != Some(KeyUse::Versions));
        let columns = created.and_then(|()| session.find(table)).map_err(|error| self.failed(error))?;
        desk.context().log(format!("made the table {}, with {}", table.written, names::count(columns.len(), "column")));
        Ok(columns)
    }

    /// Tells the template's scripts of the fields and the tables.
    fn map(&self, schema: &Schema, table: TableName, columns: Vec<TableColumn>, desk: &mut Desk<'_>) -> Result<Layout> {
        let (context, options) = (desk.context(), &desk.world.setting.options);
        let is_read = |name: &str| layout::is_named_in(options.values(), name) || context.is_marked_by(name);
        let layout = self.lay_out(schema, table, columns, &context.unique_suffix(), is_read)?;
        desk.world.setting.mapping = Some(self.mapping(&layout, schema, context.unique_suffix()));
        Ok(layout)
    }
}

impl Effect for Load {
    fn check(&self, input: Option<&SchemaRef>, mistakes: &mut Mistakes) -> Option<SchemaRef> {
        let named = [("key", &self.key)]
            .into_iter()
            .chain(self.fields.iter().map(|it| ("fields", it)))
            .chain(self.flags.values().map(|it| ("flags", it)));
        for (key, name) in named.flat_map(|(key, names)| names.iter().map(move |name| (key, name))) {
            mistakes.field(&[key], name, input?);
        }
        input.cloned()
    }

    fn takes_stream(&self) -> bool {
        self.database.keeps_receipts && self.tasks.iter().all(Task::may_be_covered)
    }

    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        let (context, (schema, rows)) = (work.desk.context(), work.take_rows()?);
        let mut table = self.open(&mut work.desk)?;
        let tasks = procedure::enabled(&self.tasks, &work.desk);
        // Only loads that do no more than add rows can share a table.
        let must_lock = tasks.iter().any(|task| !task.copies_rows && task.sets.is_none());
        let columns = self.find_table(&mut table, &schema, must_lock, &mut work.desk);
        let in_table = |error: Error| error.within(format!("table {}", table.written));
        let columns = columns.map_err(in_table)?;
        let layout = self.map(&schema, table.clone(), columns, &mut work.desk).map_err(in_table)?;
        let tasks = procedure::begin(&tasks, Some(&self.connection), work)?;
        let counts = Integration::new(self, &layout, &schema, work).run(&tasks, rows)?;
        context.count_changes(counts);
        Ok(())
    }

    fn clean_up<'a>(&'a self, work: &mut Work<'a>) -> Result<bool> {
        // Without a mapping, its template has not begun.
        if work.desk.world.setting.mapping.is_none() { Ok(false) } else { procedure::clean_up(&self.tasks, work) }
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        let (mut table, step) = (self.open(desk)?, desk.step_name());
        let found = desk
            .world
            .session(&self.connection)
            .ok()
            .and_then(|session| session.find(&mut table).ok())
            .unwrap_or_default();
        let assumed = || {
            let own =
                |name: &str| self.own_columns.keys().any(|option| desk.world.setting.options[option].as_str() == name);
            let fields = found
                .iter()
                .filter(|it| !it.is_computed && !own(&it.name))
                .map(|column| (&column.name, FieldType::Text.arrow()));
            (!found.is_empty()).then(|| types::schema(fields))
        };
        let Some(schema) = desk.known_input().or_else(assumed) else {
            desk.context()
                .log(format!("-- step `{step}` makes {} for rows whose fields show only when it runs", table.written));
            return Ok(());
        };
        let columns = if found.is_empty() { self.columns_for(&schema, desk)? } else { found };
        self.map(&schema, table, columns, desk)?;
        procedure::preview(&self.tasks, false, desk)
    }

    fn odi_type(&self) -> &'static str {
        "F"
    }
}
