//! SQLite compares what is stored, and not what is meant: to it `7` and `'7'` are two keys in a column without a type,
//! and so are two spellings of one timestamp.

use lenswork_script::sql::Dialect;

use super::Slot;
use crate::{Result, Session};

/// SQL for a key's column.
struct Column {
    name: String,
    kind: Kind,
}

#[derive(PartialEq, Eq)]
enum Kind {
    Exact,
    Typeless,
    Timestamp,
}

impl Column {
    fn new(slot: &Slot, is_timestamp: bool) -> Self {
        let kind = match slot.type_name.to_lowercase().as_str() {
            name if is_timestamp || name.contains("datetime") || name.contains("timestamp") => Kind::Timestamp,
            "" => Kind::Typeless,
            _ => Kind::Exact,
        };
        Self { name: Dialect::Sqlite.quote(&slot.name), kind }
    }

    /// The same for all spellings of a value.
    fn meaning(&self, table: &str) -> String {
        let it = format!("{table}.{}", self.name);
        match self.kind {
            Kind::Exact => it,
            Kind::Typeless => format!("iif(typeof({it}) = 'blob', {it}, cast({it} as text))"),
            // SQLite's own functions stop at milliseconds.
            Kind::Timestamp => format!(
                "coalesce(iif(typeof({it}) = 'text', datetime({it}) || \
                 iif(substr({it}, 20, 1) = '.', cast(substr({it}, 20) as real), 0.0), null), {it})"
            ),
        }
    }

    /// A condition that an index can serve, and that holds for every spelling of the values in `work`.
    fn is_near(&self, work: &str) -> String {
        let name = &self.name;
        match self.kind {
            Kind::Exact => format!("T.{name} in (select {name} from {work})"),
            Kind::Typeless => format!(
                "T.{name} in (select {name} from {work} union all select +cast({name} as text) from {work} \
                 union all select +cast({name} as numeric) from {work})"
            ),
            Kind::Timestamp => format!(
                "T.{name} between (select min(coalesce(date({name}, '-1 day'), {name})) from {work}) \
                 and (select max(coalesce(date({name}, '+2 days'), {name})) from {work})"
            ),
        }
    }
}

impl Session {
    /// Gives each key in `work` the spelling that it has in `target`. A slot of `key` comes with whether it gets timestamps.
    pub fn respell_keys(&mut self, work: &str, target: &str, key: &[(&Slot, bool)]) -> Result<()> {
        let key: Vec<Column> = key.iter().map(|(slot, is_timestamp)| Column::new(slot, *is_timestamp)).collect();
        if self.dialect() != Dialect::Sqlite || key.iter().all(|column| column.kind == Kind::Exact) {
            return Ok(());
        }
        let each = |separator, part: &dyn Fn(&Column, usize) -> String| {
            key.iter().zip(0..).map(|(column, at)| part(column, at)).collect::<Vec<_>>().join(separator)
        };
        let known = each(", ", &|it, at| format!("T.{} as stored{at}, {} as meant{at}", it.name, it.meaning("T")));
        // One column leads to the rows. With more, SQLite would look up every combination of their values.
        let lead = key.iter().position(|column| column.kind != Kind::Timestamp).unwrap_or(0);
        let near = key.iter().enumerate().filter(|(at, column)| *at == lead || column.kind == Kind::Timestamp);
        let near = near.map(|(_, column)| column.is_near(work)).collect::<Vec<_>>().join(" and ");
        self.command(&format!(
            "with known as materialized (select {known} from {target} T where {near}), \
               found as materialized (select S.rowid as at, max({}) as is_exact, K.* from {work} S cross join known K on {} \
                 group by S.rowid) \
             update {work} set {} from found where found.at = {work}.rowid and not is_exact",
            each(" and ", &|it, at| format!("K.stored{at} = S.{}", it.name)),
            each(" and ", &|it, at| format!("K.meant{at} = {}", it.meaning("S"))),
            each(", ", &|it, at| format!("{} = found.stored{at}", it.name)),
        ))
        .map(drop)
    }
}
