//! Tables that rows are loaded into: what they are, how they are made, and how they are filled.

mod catalog;
mod fill;
mod name;
mod respell;
mod types;

pub use catalog::TableColumn;
pub use fill::{Destination, Slot};
use lenswork_script::{Text, sql::Dialect};
pub use name::TableName;
pub use types::{ORIGINAL_TYPE, type_for};

use crate::{Result, Session, Wish};

impl Session {
    fn command(&mut self, sql: &str) -> Result<u64> {
        self.run_own(&Text::code(sql), &[], Wish::default()).map(|reply| reply.count)
    }

    /// Until this transaction ends, no other load changes or makes the table.
    pub fn lock_table(&mut self, table: &TableName) -> Result<()> {
        let lock = match self.dialect() {
            Dialect::Postgres => "select pg_advisory_xact_lock(hashtext(?)) is null",
            Dialect::Mysql => {
                "select get_lock(concat('lenswork ', md5(concat(coalesce(database(), ''), ?))), 31536000)"
            }
            Dialect::SqlServer => "exec sp_getapplock ?, 'Exclusive'",
            Dialect::Sqlite | Dialect::Oracle => return self.begin(),
        };
        self.run_own(&Text::code(lock), &[table.name.as_str().into()], Wish::default()).map(drop)
    }

    /// `columns` are names with their types. Without `is_unique`, `key` gets an index and no constraint.
    pub fn create_table(
        &mut self,
        table: &TableName,
        columns: &[(String, String)],
        key: &[String],
        is_unique: bool,
    ) -> Result<()> {
        let (dialect, name) = (self.dialect(), &table.written);
        let primary = if is_unique && !key.is_empty() {
            format!(", primary key ({})", quoted(key, dialect))
        } else {
            String::new()
        };
        self.command(&format!("create table {name} ({}{primary})", definitions(columns, dialect)))?;
        if !is_unique && !key.is_empty() {
            let index = dialect.quote(&format!("{}_key", &table.name[..table.name.floor_char_boundary(50)]));
            let target = if dialect == Dialect::Sqlite { dialect.quote(&table.name) } else { name.clone() };
            self.command(&format!("create index {index} on {target} ({})", quoted(key, dialect)))?;
        }
        Ok(())
    }

    /// A table that only this connection sees, and that no crash leaves behind. In Oracle it is an ordinary one,
    /// which is dropped with the session.
    pub fn create_work_table(&mut self, name: &str, columns: &[(String, String)], key: &[String]) -> Result<()> {
        let dialect = self.dialect();
        // MySQL updates through a join only by an index, and the target's key may have none.
        let parts = columns.iter().filter(|(column, _)| dialect == Dialect::Mysql && key.contains(column)).map(
            |(column, kind)| {
                let size = kind.split(['(', ')']).nth(1).and_then(|size| size.parse::<u32>().ok());
                let is_long =
                    ["text", "blob"].iter().any(|it| kind.split(' ').next().is_some_and(|kind| kind.ends_with(it)))
                        || size > Some(100);
                dialect.quote(column) + if is_long { "(100)" } else { "" }
            },
        );
        let index = Some(parts.take(7).collect::<Vec<_>>().join(", ")).filter(|parts| !parts.is_empty());
        let index = index.map_or(String::new(), |parts| format!(", index ({parts})"));
        let kind = if matches!(dialect, Dialect::Oracle | Dialect::SqlServer) { "" } else { "temporary" };
        if dialect == Dialect::Oracle {
            self.driver.run_at_end(format!("drop table {name} purge"))?;
        }
        self.command(&format!("create {kind} table {name} ({}{index})", definitions(columns, dialect))).map(drop)
    }

    /// Lets the planner know how many rows it has.
    pub fn analyze(&mut self, name: &str) -> Result<()> {
        if self.dialect() == Dialect::Postgres { self.command(&format!("analyze {name}")).map(drop) } else { Ok(()) }
    }

    pub fn empty_table(&mut self, name: &str) -> Result<()> {
        self.command(&format!(
            "{} {name}",
            if self.dialect() == Dialect::Postgres { "truncate" } else { "delete from" }
        ))
        .map(drop)
    }

    pub fn delete_where_null(&mut self, name: &str, column: &str) -> Result<()> {
        self.command(&format!("delete from {name} where {column} is null")).map(drop)
    }

    /// Of the rows with one `key`, as the database compares them, keeps the one with the greatest `order`.
    pub fn keep_last_of_each_key(&mut self, name: &str, key: &[String], order: &str) -> Result<()> {
        if !self.has_repeats(name, key)? {
            return Ok(());
        }
        let key = quoted(key, self.dialect());
        let ranked = format!(
            "select {order}, row_number() over (partition by {key} order by {order} desc) as lenswork_rank from {name}"
        );
        let earlier = format!("select {order} from ({ranked}) ranked where lenswork_rank > 1");
        if self.dialect() != Dialect::Mysql {
            return self.command(&format!("delete from {name} where {order} in ({earlier})")).map(drop);
        }
        // MySQL cannot name a temporary table twice in one statement.
        self.command(&format!("create temporary table lenswork_earlier (primary key ({order})) {earlier}"))?;
        self.command(&format!("delete {name} from {name} join lenswork_earlier using ({order})"))?;
        self.command("drop temporary table lenswork_earlier").map(drop)
    }

    /// Most loads have none, and asking takes a fraction of the time of finding them.
    fn has_repeats(&mut self, name: &str, key: &[String]) -> Result<bool> {
        let columns = quoted(key, self.dialect());
        let condition = match key {
            [_] => format!("having count(*) > count(distinct {columns})"),
            _ => format!("group by {columns} having count(*) > 1"),
        };
        self.command(&format!("select count(*) from {name} {condition}")).map(|rows| rows > 0)
    }

    /// Returns how many rows it has copied.
    pub fn copy_table(&mut self, from: &str, into: &str, columns: &[String]) -> Result<u64> {
        let columns = quoted(columns, self.dialect());
        let as_given = if self.dialect() == Dialect::Postgres { " overriding system value" } else { "" };
        self.command(&format!("insert into {into} ({columns}){as_given} select {columns} from {from}"))
    }
}

fn quoted<S: AsRef<str>>(names: &[S], dialect: Dialect) -> String {
    names.iter().map(|name| dialect.quote(name.as_ref())).collect::<Vec<_>>().join(", ")
}

fn definitions(columns: &[(String, String)], dialect: Dialect) -> String {
    columns.iter().map(|(name, kind)| format!("{} {kind}", dialect.quote(name))).collect::<Vec<_>>().join(", ")
}
