//! Connections, statements and result sets, shaped as JDBC's.

use std::mem;

use super::{Call, Method, collections::list, method};
use crate::{
    Error, Kind, Result, Text, dates,
    error::quote,
    value::{Content, Number, Prepared, Primitive, Results, Type, Value},
};

/// A statement takes as long as so many steps, and an endless loop of them must end soon too.
const STEPS_PER_STATEMENT: usize = 200;
/// What each row of a long result may cost without counting against the limit.
const STEPS_PER_ROW: u64 = 200;

fn nothing(_: &mut Call<'_, '_>) -> Result<Value> {
    Ok(Value::Null)
}

pub static CONNECTION: &[Method] = &[
    method("createStatement", 0, 2, |call| prepare(call, None)),
    method("prepareStatement", 1, 3, |call| call.text(0).and_then(|sql| prepare(call, Some(sql.into_owned())))),
    // The step commits at its end, and closes its connections itself.
    method("commit", 0, 0, nothing),
    method("setAutoCommit", 1, 1, nothing),
    method("close", 0, 0, nothing),
];

pub static STATEMENT: &[Method] = &[
    method("executeQuery", 0, 1, |call| {
        let results = execute(call).and_then(|()| with_statement(call, |it| mem::take(&mut it.results)))?;
        if results.is_null() {
            Err(Error::sql("the statement returned no rows; use `executeUpdate`"))
        } else {
            Ok(results)
        }
    }),
    method("executeUpdate", 0, 1, |call| {
        execute(call).and_then(|()| with_statement(call, |it| Value::int(it.count.max(0))))
    }),
    method("execute", 0, 1, |call| execute(call).and_then(|()| with_statement(call, |it| (it.count < 0).into()))),
    method("getResultSet", 0, 0, |call| with_statement(call, |it| it.results.clone())),
    method("getUpdateCount", 0, 0, |call| with_statement(call, |it| Value::int(it.count))),
    method("addBatch", 0, 1, |call| {
        let (sql, arguments) = pending(call)?;
        call.machine.allocate(sql.bytes_held() + arguments.iter().map(Text::bytes_held).sum::<usize>())?;
        call.machine.step(STEPS_PER_STATEMENT)?;
        with_statement(call, |it| it.batch.push((sql, arguments))).map(Value::from)
    }),
    method("executeBatch", 0, 0, |call| {
        let (connection, batch) = with_statement(call, |it| (it.connection.clone(), mem::take(&mut it.batch)))?;
        let replies = batch.iter().map(|(sql, arguments)| call.machine.world.execute(&connection, sql, arguments));
        let counts = replies.map(|reply| Ok(Value::int(reply?.count))).collect::<Result<_>>()?;
        list(call, counts)
    }),
    method("setString", 2, 2, |call| bind(call, Some(Kind::Text))),
    method("setInt", 2, 2, |call| bind(call, Some(Kind::Number))),
    method("setLong", 2, 2, |call| bind(call, Some(Kind::Number))),
    method("setDouble", 2, 2, |call| bind(call, Some(Kind::Number))),
    method("setBigDecimal", 2, 2, |call| bind(call, Some(Kind::Number))),
    method("setBoolean", 2, 2, |call| bind(call, Some(Kind::Boolean))),
    method("setNull", 1, 2, |call| bind(call, Some(Kind::Null))),
    method("setTimestamp", 2, 2, |call| bind(call, None)),
    method("setObject", 2, 2, |call| bind(call, None)),
    method("clearParameters", 0, 0, |call| with_statement(call, |it| it.arguments.clear()).map(Value::from)),
    method("close", 0, 0, nothing),
];

pub static RESULTS: &[Method] = &[
    method("next", 0, 0, |call| {
        let (has_row, rows_read) = with_results(call, |it| {
            it.row = it.cursor.as_mut().ok_or_else(|| Error::sql("the result set is closed"))?.next_row()?;
            it.rows_read += 1;
            Ok::<_, Error>((it.row.is_some(), it.rows_read))
        })??;
        call.machine.allow(if has_row && rows_read > 1000 { STEPS_PER_ROW } else { 0 });
        Ok(has_row.into())
    }),
    method("getString", 1, 1, |call| cell(call).map(Value::string)),
    method("getObject", 1, 1, |call| cell(call).map(|cell| Value::typed(cell.into()))),
    method("getBigDecimal", 1, 1, |call| cell(call).map(|cell| Value::pasted(cell.into()))),
    method("getDate", 1, 1, |call| cell(call).map(Value::string)),
    method("getTimestamp", 1, 1, |call| cell(call).map(Value::string)),
    method("getInt", 1, 1, |call| Type::Primitive(Primitive::Int).assign(Value::long(number(call)?.as_i64()))),
    method("getLong", 1, 1, |call| Ok(Value::long(number(call)?.as_i64()))),
    method("getDouble", 1, 1, |call| Ok(Value::double(number(call)?.as_f64()))),
    method("getBoolean", 1, 1, |call| Ok((number(call)?.as_f64() != 0.0).into())),
    method("wasNull", 0, 0, |call| with_results(call, |it| it.was_null.into())),
    method("getMetaData", 0, 0, |call| {
        let columns = with_results(call, |it| it.columns.clone())?;
        let count = columns.len();
        call.object(Content::Columns(columns), 8 * count)
    }),
    method("close", 0, 0, |call| with_results(call, |it| (it.cursor, it.row) = (None, None)).map(Value::from)),
];

pub static COLUMNS: &[Method] = &[
    method("getColumnCount", 0, 0, |call| columns(call).map(|columns| Value::int(columns.len()))),
    method("getColumnName", 1, 1, |call| column(call).map(|(name, _)| name.into())),
    method("getColumnLabel", 1, 1, |call| column(call).map(|(name, _)| name.into())),
    method("getColumnTypeName", 1, 1, |call| column(call).map(|(_, kind)| Text::code(&kind).into())),
];

fn with_statement<T>(call: &Call<'_, '_>, change: impl FnOnce(&mut Prepared) -> T) -> Result<T> {
    call.content(|content| if let Content::Statement(statement) = content { Some(change(statement)) } else { None })
}

fn with_results<T>(call: &Call<'_, '_>, change: impl FnOnce(&mut Results) -> T) -> Result<T> {
    call.content(|content| if let Content::Results(results) = content { Some(change(results)) } else { None })
}

fn prepare(call: &mut Call<'_, '_>, sql: Option<Text>) -> Result<Value> {
    let connection = call.content(|it| if let Content::Connection(name) = it { Some(name.clone()) } else { None })?;
    call.machine.allocate(sql.as_ref().map_or(0, Text::bytes_held))?;
    Ok(Content::Statement(Box::new(Prepared { connection, sql, ..Prepared::default() })).into())
}

/// Without a kind, the value's own type decides.
fn bind(call: &mut Call<'_, '_>, kind: Option<Kind>) -> Result<Value> {
    const MOST_ARGUMENTS: i64 = 32_767;
    let index = Some(call.int(0)?).filter(|index| (1..=MOST_ARGUMENTS).contains(index));
    let index = index.ok_or_else(|| Error::sql("the `?`s of a statement are counted from 1"))? as usize;
    let argument = match (call.value(1), kind) {
        (Value::Null, _) | (_, Some(Kind::Null)) => Text::null(),
        (Value::Date(time), _) => {
            Text::data(&dates::format(*time, "yyyy-MM-dd HH:mm:ss.SSS", call.machine.zone)?, Kind::Text)
        }
        (value, kind) => {
            let text = call.text_of(value)?;
            let own = match value {
                Value::Number(_) => Kind::Number,
                Value::Bool(_) => Kind::Boolean,
                _ => text.kind().unwrap_or(Kind::Text),
            };
            Text::data(text.as_str(), kind.unwrap_or(own))
        }
    };
    call.machine.allocate(argument.bytes_held() + index)?;
    with_statement(call, |it| {
        it.arguments.resize(it.arguments.len().max(index), None);
        it.arguments[index - 1] = Some(argument);
        Value::Null
    })
}

/// The SQL that was given, or else what was prepared with its arguments.
fn pending(call: &mut Call<'_, '_>) -> Result<(Text, Vec<Text>)> {
    if call.has(0) {
        return Ok((call.text(0)?.into_owned(), Vec::new()));
    }
    let (sql, arguments) = with_statement(call, |it| (it.sql.clone(), it.arguments.clone()))?;
    let unset = |at: usize| Error::sql(format!("the `?` number {} has no value", at + 1));
    let arguments = arguments.into_iter().enumerate().map(|(at, argument)| argument.ok_or_else(|| unset(at)));
    Ok((sql.ok_or_else(|| Error::sql(format!("`{}` needs its SQL", call.name)))?, arguments.collect::<Result<_>>()?))
}

fn execute(call: &mut Call<'_, '_>) -> Result<()> {
    call.machine.step(STEPS_PER_STATEMENT)?;
    let ((sql, arguments), connection) = (pending(call)?, with_statement(call, |it| it.connection.clone())?);
    let reply = call.machine.world.execute(&connection, &sql, &arguments)?;
    let count = if reply.rows.is_some() { -1 } else { reply.count as i64 };
    let results =
        reply.rows.map(|cursor| Results { columns: cursor.columns(), cursor: Some(cursor), ..Results::default() });
    let results = results.map(|results| Content::Results(Box::new(results))).into();
    with_statement(call, |it| (it.results, it.count) = (results, count))
}

/// By its number from 1, or by its name in any case.
fn position(columns: &[(Text, String)], wanted: &Value) -> Result<usize> {
    let (found, shown) = match (wanted, wanted.number()) {
        (Value::Str(name), _) => {
            let folded = name.as_str().to_lowercase();
            (columns.iter().position(|(known, _)| known.as_str().to_lowercase() == folded), quote(name.as_str()))
        }
        (_, number) => {
            let number = number.map_or(0, Number::as_i64);
            (usize::try_from(number).ok().and_then(|number| number.checked_sub(1)), number.to_string())
        }
    };
    found.filter(|at| *at < columns.len()).ok_or_else(|| Error::sql(format!("the result has no column {shown}")))
}

fn cell(call: &mut Call<'_, '_>) -> Result<Text> {
    let cell = with_results(call, |it| {
        let row = it.row.as_ref().ok_or_else(|| Error::sql("the result set is not on a row; call `next` first"))?;
        let cell = row[position(&it.columns, call.value(0))?].clone();
        it.was_null = cell.value().is_none();
        Ok::<_, Error>(cell)
    })??;
    call.machine.allocate(cell.bytes_held()).map(|()| cell)
}

fn number(call: &mut Call<'_, '_>) -> Result<Number> {
    match cell(call)?.value() {
        None | Some("false") => Ok(Number::Int(0)),
        Some("true") => Ok(Number::Int(1)),
        Some(text) => Number::parse(text.trim()).ok_or_else(|| Error::sql(format!("{} is not a number", quote(text)))),
    }
}

fn columns(call: &Call<'_, '_>) -> Result<Vec<(Text, String)>> {
    call.content(|content| if let Content::Columns(columns) = content { Some(columns.clone()) } else { None })
}

fn column(call: &Call<'_, '_>) -> Result<(Text, String)> {
    let mut columns = columns(call)?;
    position(&columns, call.value(0)).map(|at| columns.swap_remove(at))
}
