//! Which field goes into which column.

use arrow::datatypes::{Field, Schema};
use lenswork_connect::{Destination, Slot, TableColumn, TableName, type_for};
use lenswork_script::{Column, Mapping, Tables, Text, sql::Dialect};
use lenswork_tables::{names, types::type_name};

use super::{KeyUse, Load};
use crate::{dsa::is_identifier, rows::field_position, run::Result};

/// In the work table, the order in which the rows came.
pub const ROW_NUMBER: &str = "lenswork_row";

pub struct Layout {
    pub table: TableName,
    pub work_table: String,
    /// Those that have a column, and then those that only the template's options read.
    pub fields: Vec<Placed>,
    pub columns: Vec<TableColumn>,
}

pub struct Placed {
    /// Its position in the rows.
    pub position: usize,
    pub slot: Slot,
    /// Its position among the table's columns.
    pub column: Option<usize>,
    pub is_key: bool,
    pub is_required: bool,
    is_numeric: bool,
}

impl Load {
    /// The positions of the fields that are loaded.
    fn chosen(&self, schema: &Schema) -> Result<Vec<usize>> {
        let position = |name: &String| {
            let hint = || names::hint(name, schema.fields().iter().map(|field| field.name()));
            field_position(schema, name).ok_or_else(|| format!("there is no field `{name}`; {}", hint()))
        };
        self.key.iter().chain(self.flags.values().flatten()).try_for_each(|name| position(name).map(drop))?;
        let named =
            self.fields.as_ref().map(|fields| fields.iter().map(position).collect::<Result<_, _>>()).transpose()?;
        Ok(named.unwrap_or_else(|| (0..schema.fields().len()).collect()))
    }

    /// The columns of a table that is made for `schema`, and then for `own`, which the template fills.
    pub(super) fn new_columns(&self, schema: &Schema, own: &[Field]) -> Result<Vec<TableColumn>> {
        if self.key.is_empty() && self.key_use.is_some() {
            return Err("the table is missing, and cannot be made without a `key`".into());
        }
        let (dialect, chosen) = (self.database.dialect(), self.chosen(schema)?);
        let columns = chosen.into_iter().map(|position| schema.field(position)).chain(own).map(|field| {
            let is_key = names::position(&self.key, field.name()).is_some();
            let (name, type_name) = (column_name(field.name(), dialect), type_for(field, is_key, dialect)?);
            let is_primary = is_key && self.key_use != Some(KeyUse::Versions);
            Ok(TableColumn {
                name,
                type_name,
                is_nullable: !is_primary,
                is_primary,
                is_computed: false,
                is_counted: false,
            })
        });
        columns.collect()
    }

    /// `is_read` says whether an option reads a field, which then needs no column.
    pub(super) fn lay_out(
        &self,
        schema: &Schema,
        table: TableName,
        columns: Vec<TableColumn>,
        suffix: &str,
        is_read: impl Fn(&str) -> bool,
    ) -> Result<Layout> {
        let (dialect, chosen, mut fields) = (self.database.dialect(), self.chosen(schema)?, Vec::new());
        let primary = columns.iter().filter(|column| column.is_primary && self.key_use != Some(KeyUse::Versions));
        let key: Vec<&String> =
            if self.key.is_empty() { primary.map(|column| &column.name).collect() } else { self.key.iter().collect() };
        for (position, field) in schema.fields().iter().enumerate() {
            let (name, all) = (field.name(), || columns.iter().map(|column| &column.name));
            let column = all()
                .position(|known| known == name)
                .or_else(|| names::position(all(), name))
                .filter(|_| chosen.contains(&position));
            let slot = match column.map(|at| &columns[at]) {
                Some(column) if column.is_computed => {
                    return Err(format!("the table computes its column `{name}`; leave it out of `fields`").into());
                }
                Some(column) => Slot { name: column.name.clone(), type_name: column.type_name.clone() },
                None if is_read(name) => {
                    Slot { name: column_name(name, dialect), type_name: type_for(field, false, dialect)? }
                }
                None if !chosen.contains(&position) => continue,
                None => {
                    let (field, hint) = (names::list([name]), names::hint(name, all()));
                    return Err(format!(
                        "the table has no column for the field {field} ({hint}); add one, or name the `fields` to load"
                    )
                    .into());
                }
            };
            let is_key = column.is_some() && names::position(&key, name).is_some();
            let is_required = is_key && self.key_use.is_some()
                || column.is_some_and(|at| !columns[at].is_nullable && !columns[at].is_counted);
            fields.push(Placed {
                position,
                slot,
                column,
                is_key,
                is_required,
                is_numeric: field.data_type().is_numeric(),
            });
        }
        fields.sort_by_key(|field| field.column.unwrap_or(usize::MAX));
        let unloaded = key
            .iter()
            .find(|name| names::position(fields.iter().filter(|it| it.is_key).map(|it| &it.slot.name), name).is_none());
        match (self.key_use, unloaded) {
            (Some(_), _) if key.is_empty() => {
                let cause = if self.key_use == Some(KeyUse::Unique) {
                    ", and the table has no primary key to take"
                } else {
                    ""
                };
                return Err(format!("its template needs a `key`{cause}").into());
            }
            (Some(_), Some(name)) => return Err(format!("the key's column `{name}` gets no field").into()),
            _ if fields.iter().all(|field| field.column.is_none()) => {
                return Err("no field has a column in the table".into());
            }
            _ => {}
        }
        let short: String = table.name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40).collect();
        let work_table = format!("{}C$_0{short}_{suffix}", if dialect == Dialect::SqlServer { "#" } else { "" });
        Ok(Layout { table, work_table, fields, columns })
    }

    pub(super) fn mapping(&self, layout: &Layout, schema: &Schema, suffix: String) -> Mapping {
        let describe = |name: &String, kind: &String, column: Option<&TableColumn>, field: Option<&Placed>| {
            let (is_mapped, is_key) = (field.is_some() && column.is_some(), field.is_some_and(|field| field.is_key));
            let usual = [
                ("MAP INS SRC", is_mapped),
                ("UPD", is_mapped && column.is_some_and(|column| !column.is_counted)),
                ("UK SCD_NK", is_key),
                ("SCD_INS", is_mapped && !is_key),
                ("PK", column.is_some_and(|column| column.is_primary)),
                ("REW", column.is_some_and(|column| !column.is_computed)),
                ("NULL", column.is_none_or(|column| column.is_nullable)),
            ];
            let usual = usual.into_iter().filter(|(_, holds)| *holds).flat_map(|(flags, _)| flags.split(' '));
            let given = self
                .flags
                .iter()
                .filter(|(_, fields)| names::position(*fields, name).is_some())
                .map(|(flag, _)| flag.as_str());
            Column {
                name: name.clone(),
                type_name: kind.clone(),
                field_type: field.map(|field| type_name(schema.field(field.position).data_type())),
                is_in_target: column.is_some(),
                flags: usual.filter(|flag| !self.flags.contains_key(*flag)).chain(given).map(str::to_owned).collect(),
            }
        };
        let of_table = layout.columns.iter().enumerate().map(|(at, column)| {
            describe(
                &column.name,
                &column.type_name,
                Some(column),
                layout.fields.iter().find(|field| field.column == Some(at)),
            )
        });
        let others = layout
            .fields
            .iter()
            .filter(|it| it.column.is_none())
            .map(|it| describe(&it.slot.name, &it.slot.type_name, None, Some(it)));
        let TableName { written, schema, name, .. } = layout.table.clone();
        let tables = Tables { target: written, work: layout.work_table.clone(), short_name: name, schema, suffix };
        Mapping { dialect: self.database.dialect(), columns: of_table.chain(others).collect(), tables: Some(tables) }
    }
}

impl Layout {
    pub fn of_target(&self) -> &[Placed] {
        &self.fields[..self.fields.partition_point(|field| field.column.is_some())]
    }

    pub fn key(&self) -> Vec<String> {
        self.fields.iter().filter(|field| field.is_key).map(|field| field.slot.name.clone()).collect()
    }

    /// In the rows.
    pub fn key_positions(&self) -> Vec<usize> {
        self.fields.iter().filter(|field| field.is_key).map(|field| field.position).collect()
    }

    pub fn target(&self) -> Destination {
        Destination {
            table: self.table.written.clone(),
            slots: self.of_target().iter().map(|field| field.slot.clone()).collect(),
        }
    }

    pub fn work(&self, is_numbered: bool, dialect: Dialect) -> Destination {
        let type_name = if dialect == Dialect::Oracle { "number(19)" } else { "bigint" }.to_owned();
        let number = is_numbered.then(|| Slot { name: dialect.fold(ROW_NUMBER), type_name });
        // So that `max` of a decimal that is too wide for SQLite's numbers is still the greatest.
        let slot = |Placed { slot, is_numeric, .. }: &Placed| match dialect {
            Dialect::Sqlite if *is_numeric && slot.type_name.eq_ignore_ascii_case("text") => {
                Slot { type_name: "text collate lenswork_decimal".to_owned(), ..slot.clone() }
            }
            _ => slot.clone(),
        };
        Destination { table: self.work_table.clone(), slots: self.fields.iter().map(slot).chain(number).collect() }
    }
}

/// A plain name gets the database's own case, so that SQL can name the column without quotes.
fn column_name(field: &str, dialect: Dialect) -> String {
    if is_identifier(field) { dialect.fold(field) } else { field.to_owned() }
}

/// Whether one of `options` has `name` as a word.
pub fn is_named_in<'a>(mut options: impl Iterator<Item = &'a Text>, name: &str) -> bool {
    options.any(|option| {
        names::position(option.as_str().split(|c: char| !c.is_alphanumeric() && c != '_'), name).is_some()
    })
}
