//! What a database says about a table.

use arrow::array::Array;
use lenswork_script::{Text, sql::Dialect};
use lenswork_tables::text::columns_as_text;

use super::TableName;
use crate::{Argument, ArgumentType, Error, Result, Session, Wish};

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: String,
    /// As in a `CREATE TABLE`.
    pub type_name: String,
    pub is_nullable: bool,
    pub is_primary: bool,
    /// Whether the database computes it.
    pub is_computed: bool,
    /// Whether the database numbers the rows in it, so that it needs no value and gets no other.
    pub is_counted: bool,
}

/// Each takes the schema, which may be NULL, and the name. The flags are 0 or 1; the last says that the table has no
/// transactions.
fn query(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Sqlite => {
            "select name, type, not \"notnull\", pk > 0, hidden > 0, pk > 0 and lower(type) = 'integer', 0 \
             from (select ? as owner, ? as wanted), pragma_table_xinfo(wanted, owner) order by cid"
        }
        Dialect::Postgres => {
            "select attname::text, format_type(atttypid, atttypmod), (not attnotnull)::int, \
               exists (select from pg_index where indrelid = attrelid and indisprimary and attnum = any(indkey))::int, \
               (attgenerated <> '')::int, (attidentity = 'a')::int, 0 \
             from pg_attribute where attrelid = to_regclass(concat(quote_ident(?::text) || '.', quote_ident(?::text))) \
               and attnum > 0 and not attisdropped order by attnum"
        }
        Dialect::Mysql => {
            "select column_name, concat(column_type, coalesce(concat(' collate ', collation_name), '')), is_nullable = 'YES', \
               column_key = 'PRI', extra regexp 'VIRTUAL|STORED', extra like '%auto_increment%', \
               coalesce((select e.transactions = 'NO' from information_schema.tables t join information_schema.engines e \
                 on e.engine = t.engine where t.table_schema = c.table_schema and t.table_name = cast(c.table_name as binary) limit 1), 0) \
             from information_schema.columns c where table_schema = coalesce(?, database()) and table_name = ? \
             order by ordinal_position"
        }
        Dialect::Oracle => {
            "select column_name, data_type || case when data_type = 'NUMBER' and data_precision is not null \
                 then '(' || data_precision || ',' || data_scale || ')' \
                 when char_length > 0 then '(' || char_length || case when data_type like 'N%' then ')' else ' char)' end \
                 when data_type = 'RAW' then '(' || data_length || ')' end, \
               decode(nullable, 'Y', 1, 0), \
               (select count(*) from all_constraints k join all_cons_columns p \
                 on p.owner = k.owner and p.constraint_name = k.constraint_name where k.constraint_type = 'P' \
                 and k.owner = c.owner and k.table_name = c.table_name and p.column_name = c.column_name), \
               decode(virtual_column, 'YES', 1, 0), 0, 0 \
             from all_tab_cols c where owner = coalesce(?, sys_context('USERENV', 'CURRENT_SCHEMA')) and table_name = ? \
               and hidden_column = 'NO' order by column_id"
        }
        Dialect::SqlServer => {
            "select name, system_type_name + coalesce(' collate ' + collation_name, ''), cast(is_nullable as int), \
               cast(coalesce(is_part_of_unique_key, 0) as int), cast(is_computed_column as int), 0, 0 \
             from sys.dm_exec_describe_first_result_set( \
               'select * from ' + coalesce(quotename(?) + '.', '') + quotename(?), null, 1) \
             where name is not null and is_hidden = 0 order by column_ordinal"
        }
    }
}

impl Session {
    /// The table's columns, or none if there is no such table. If there is one only with the case as it was written,
    /// `table` becomes that.
    pub fn find(&mut self, table: &mut TableName) -> Result<Vec<TableColumn>> {
        for name in [table.clone()].into_iter().chain(table.as_spelled.clone().map(|name| *name)) {
            let columns = self.columns_of(&name)?;
            if !columns.is_empty() {
                *table = name;
                return Ok(columns);
            }
        }
        Ok(Vec::new())
    }

    fn columns_of(&mut self, table: &TableName) -> Result<Vec<TableColumn>> {
        let arguments =
            [Argument { text: table.schema.as_deref(), kind: ArgumentType::Text }, table.name.as_str().into()];
        let reply =
            self.run_own(&Text::code(query(self.dialect())), &arguments, Wish { keeps_rows: true, ..Wish::default() })?;
        let mut columns = Vec::new();
        for batch in reply.rows.into_iter().flat_map(|rows| rows.batches) {
            let texts = columns_as_text(batch?.columns())?;
            for row in 0..texts[0].len() {
                let [is_nullable, is_primary, is_computed, is_counted, lacks_transactions] =
                    [2, 3, 4, 5, 6].map(|at| texts[at].is_valid(row) && texts[at].value(row) != "0");
                if lacks_transactions {
                    let message =
                        "the table's engine has no transactions, so a load could not be all or nothing; use InnoDB";
                    return Err(Error::Database(message.to_owned()));
                }
                let [name, type_name] = [0, 1].map(|at| texts[at].value(row).to_owned());
                columns.push(TableColumn { name, type_name, is_nullable, is_primary, is_computed, is_counted });
            }
        }
        Ok(columns)
    }
}
