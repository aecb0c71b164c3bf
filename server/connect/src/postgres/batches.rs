//! Many calls without a round trip for each. A plain insert also takes many rows in one statement.

use futures::{StreamExt, TryStreamExt, stream};
use lenswork_script::sql::{self, Dialect, PlainInsert};
use tokio_postgres::{Statement, types::ToSql};

use super::{Link, declared_type, failed};
use crate::{ArgumentType, Call, Result, session::Driver};

/// How many statements may be on their way.
const WINDOW: usize = 256;
const ROWS_PER_INSERT: usize = 128;
const MOST_ARGUMENTS: usize = i16::MAX as usize;

/// The statement that the last calls shared.
#[derive(Default)]
pub struct Prepared {
    key: (String, Vec<ArgumentType>),
    single: Option<Statement>,
    /// With its number of rows. The outer `None` means that it has not been needed yet.
    multiple: Option<Option<(Statement, usize)>>,
}

pub fn run(link: &mut Link, calls: &[Call<'_>]) -> Result<u64> {
    let [first, rest @ ..] = calls else { return Ok(0) };
    if calls.iter().any(|call| call.statement.may_change_session) {
        return calls.iter().try_fold(0, |count, call| Ok(count + link.run(*call, false)?.count));
    }
    if first.arguments.is_empty() || rest.iter().any(|call| !std::ptr::eq(call.statement, first.statement)) {
        return link.with_client(async |client| {
            let sent = calls.iter().map(async |call| {
                let typed = call.arguments.iter().map(|it| (it as &(dyn ToSql + Sync), declared_type(it.kind, false)));
                client.execute_typed(&call.statement.sql, &typed.collect::<Vec<_>>()).await
            });
            total(sent).await
        });
    }

    let key = (first.statement.sql.clone(), first.arguments.iter().map(|argument| argument.kind).collect());
    let single = match link.prepared.single.clone().filter(|_| link.prepared.key == key) {
        Some(single) => single,
        None => {
            let single = link.prepare(&key.0, &key.1)?;
            link.prepared = Prepared { key, single: Some(single.clone()), multiple: None };
            single
        }
    };
    if let (None, Some(insert), true) =
        (&link.prepared.multiple, &first.statement.plain_insert, calls.len() >= ROWS_PER_INSERT)
    {
        link.prepared.multiple = Some(prepare_multiple(link, first.statement, insert, &single)?);
    }
    let (multiple, size) = link.prepared.multiple.clone().flatten().unwrap_or((single.clone(), 1));
    let groups = calls.chunks_exact(size);
    let singles = groups.remainder().chunks(1).map(|group| (&single, group));
    let all = groups.map(|group| (&multiple, group)).chain(singles);
    link.with_client(async |client| {
        let sent = all.map(|(statement, group)| {
            client.execute_raw(statement, group.iter().flat_map(|call| call.arguments).collect::<Vec<_>>())
        });
        total(sent).await
    })
}

async fn total(sent: impl Iterator<Item = impl Future<Output = Result<u64, tokio_postgres::Error>>>) -> Result<u64> {
    stream::iter(sent).buffered(WINDOW).try_fold(0, async |sum, count| Ok(sum + count)).await.map_err(failed)
}

/// Unless the table has a trigger or a rule, which could tell the difference.
fn prepare_multiple(
    link: &mut Link,
    statement: &sql::Statement,
    insert: &PlainInsert,
    single: &Statement,
) -> Result<Option<(Statement, usize)>> {
    let ask = "select relkind = 'r' and not relhasrules and not relrowsecurity \
        and not exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal) \
        from pg_class c where oid = to_regclass($1)";
    let table = statement.sql[insert.table.clone()].trim();
    let answer = link.with_client(async |client| client.query_opt(ask, &[&table]).await.map_err(failed))?;
    if !answer.is_some_and(|row| row.get(0)) {
        return Ok(None);
    }
    let count = statement.places.len();
    let rows = ROWS_PER_INSERT.min(MOST_ARGUMENTS / count).max(1);
    let sql = statement.repeated(insert, rows, Dialect::Postgres.marks());
    let types: Vec<_> = single.params().iter().cycle().take(rows * count).cloned().collect();
    link.with_client(async |client| client.prepare_typed(&sql, &types).await.map(|it| Some((it, rows))).map_err(failed))
}
