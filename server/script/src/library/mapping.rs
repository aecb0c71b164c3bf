//! The methods of `odiRef` that code templates use: column lists, names of tables, and parts of the flow's query.

use super::{Call, Method, method, odi::no_key, selector::selects};
use crate::{Column, Error, Kind, Piece, Result, Tables, Text, sql::Dialect, value::Value};

pub const COLUMNS: &[Method] = &[
    method("getColList", 2, 6, |call| column_list(call, |column| column.is_in_target && column.field_type.is_some())),
    method("getTargetColList", 2, 5, |call| column_list(call, |column| column.is_in_target)),
    method("getSrcColList", 5, 6, |call| {
        let [start, unmapped, mapped, separator, end] =
            <[Text; 5]>::try_from(texts(call)?).map_err(|_| call.inapplicable())?;
        let mapping = call.machine.world.mapping()?;
        let fields = mapping.columns.iter().filter(|column| column.field_type.is_some()).enumerate();
        let items =
            fields.map(|(at, it)| describe(if it.is_in_target { &mapped } else { &unmapped }, it, at, mapping.dialect));
        let list = joined(items.collect(), [&start, &separator, &end]);
        made(call, list)
    }),
];

pub const NAMES: &[Method] = &[
    method("getTable", 1, 3, |call| call.str(usize::from(call.has(2))).and_then(|key| table(call, &key))),
    method("getTableName", 1, 1, |call| match &*call.str(0)? {
        "TARG_SHORT_NAME" => code(&tables(call)?.short_name),
        key => table(call, &key.replace("_SHORT_", "_")),
    }),
    method("getTargetTable", 1, 1, |call| match &*call.str(0)? {
        "RES_NAME" | "TABLE_NAME" | "TABLE_ALIAS" => code(&tables(call)?.short_name),
        "SCHEMA" | "WORK_SCHEMA" => {
            tables(call)?.schema.clone().map_or_else(|| schema(call, "DEST"), |schema| code(&schema))
        }
        key => Err(no_key(call, key)),
    }),
    method("getObjectName", 1, 5, |call| {
        let mut name = Text::default();
        if call.has(3) {
            call.code(2).and_then(|connection| schema(call, &connection))?.append_to(&mut name, call.machine.zone)?;
            name.push_code(".");
        }
        let object = call.text(usize::from(call.has(2)))?;
        name.push(&if object.has_foreign_data() {
            Text::data(object.as_str(), Kind::Name)
        } else {
            object.into_owned()
        });
        made(call, name)
    }),
    method("getSchemaName", 0, 3, |call| {
        if call.has(1) { call.code(0).and_then(|name| schema(call, &name)) } else { schema(call, "DEST") }
    }),
    method("getPK", 1, 1, |call| match &*call.str(0)? {
        "KEY_NAME" => code(&format!("PK_{}", tables(call)?.short_name)),
        "MESS" => code("The primary key is not unique."),
        key => Err(no_key(call, key)),
    }),
];

/// The steps above a load have joined, filtered and grouped its rows, so its flow is one table without conditions.
pub const QUERY_PARTS: &[Method] = &[
    method("getFrom", 0, 1, |call| code(&tables(call)?.work)),
    method("getJoin", 0, 1, nothing),
    method("getFilter", 0, 1, nothing),
    method("getFilterList", 2, 5, nothing),
    method("getJrnFilter", 0, 1, nothing),
    method("getJrnInfo", 1, 1, nothing),
    method("getGrpBy", 0, 1, nothing),
    method("getHaving", 0, 1, nothing),
    method("getDataSetMin", 0, 0, |_| Ok(Value::int(0))),
    method("getDataSetMax", 0, 0, |_| Ok(Value::int(0))),
    method("getDataSet", 2, 2, |call| call.str(1).and_then(|key| flow_fact(call, &key))),
    method("getPop", 1, 1, |call| call.str(0).and_then(|key| flow_fact(call, &key))),
    method("getSrcTablesList", 2, 5, |call| {
        let ([start, pattern, separator, end, _], work) = (list_arguments(call)?, &tables(call)?.work);
        let is_name = |attribute: &str| matches!(attribute, "TABLE_NAME" | "RES_NAME" | "POP_TAB_ALIAS");
        let item = filled(&pattern, |attribute| is_name(attribute).then(|| Text::code(work)));
        made(call, joined(vec![item], [&start, &separator, &end]))
    }),
];

fn code(code: &str) -> Result<Value> {
    Ok(Text::code(code).into())
}

fn nothing(_: &mut Call<'_, '_>) -> Result<Value> {
    code("")
}

fn made(call: &mut Call<'_, '_>, text: Text) -> Result<Value> {
    call.machine.allocate(text.bytes_held()).map(|()| text.into())
}

pub fn tables<'c>(call: &'c Call<'_, '_>) -> Result<&'c Tables> {
    let tables = call.machine.world.mapping().ok().and_then(|mapping| mapping.tables.as_ref());
    tables.ok_or_else(|| Error::new(format!("`{}` is for the code template of a `load`", call.name)))
}

fn schema(call: &mut Call<'_, '_>, role: &str) -> Result<Value> {
    let connection = call.machine.world.connection(role)?;
    code(&call.machine.world.connection_fact(&connection, "SCHEMA")?.unwrap_or_default())
}

fn table(call: &Call<'_, '_>, key: &str) -> Result<Value> {
    let Tables { target, work, short_name, suffix, .. } = tables(call)?;
    let plain: String = short_name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40).collect();
    match key {
        "TARG_NAME" => code(target),
        "COLL_NAME" | "CT_NAME" => code(work),
        "INT_NAME" => code(&format!("I$_{plain}_{suffix}")),
        "ERR_NAME" => code(&format!("E$_{plain}")),
        "CHECK_NAME" => code("SNP_CHECK_TAB"),
        _ => Err(no_key(call, key)),
    }
}

fn flow_fact(call: &Call<'_, '_>, key: &str) -> Result<Value> {
    match key {
        "DISTINCT_ROWS" | "Operator" => code(""),
        "HAS_JRN" => code("0"),
        "POP_NAME" => Ok(Value::stamp(call.machine.world.step(crate::Which::Current)?.name)),
        _ => Err(no_key(call, key)),
    }
}

/// The arguments, without the number of a data set before them.
fn texts(call: &mut Call<'_, '_>) -> Result<Vec<Text>> {
    let first = usize::from(matches!(call.value(0), Value::Number(_)));
    (first..call.arguments.len()).map(|at| call.text(at).map(|text| text.into_owned())).collect()
}

/// Start, pattern, separator, end and selector. With three or fewer, there is no start and no end.
fn list_arguments(call: &mut Call<'_, '_>) -> Result<[Text; 5]> {
    let (given, mut all) = (texts(call)?, <[Text; 5]>::default());
    let places: &[usize] = if given.len() <= 3 { &[1, 2, 4] } else { &[0, 1, 2, 3, 4] };
    places.iter().zip(given).for_each(|(place, text)| all[*place] = text);
    Ok(all)
}

fn column_list(call: &mut Call<'_, '_>, is_listed: fn(&Column) -> bool) -> Result<Value> {
    let [start, pattern, separator, end, selector] = list_arguments(call)?;
    let columns = call.machine.world.mapping()?.columns.len();
    call.machine.allocate(columns * (pattern.bytes_held() + separator.bytes_held()))?;
    let (mapping, mut items) = (call.machine.world.mapping()?, Vec::new());
    for (at, column) in mapping.columns.iter().enumerate().filter(|(_, column)| is_listed(column)) {
        items.extend(
            selects(selector.as_str(), &column.flags)?.then(|| describe(&pattern, column, at, mapping.dialect)),
        );
    }
    made(call, joined(items, [&start, &separator, &end]))
}

/// Without items there is no start and no end either.
fn joined(items: Vec<Text>, [start, separator, end]: [&Text; 3]) -> Text {
    let mut list = Text::default();
    for (at, item) in items.iter().enumerate() {
        list.push(if at == 0 { start } else { separator });
        list.push(item);
    }
    items.first().into_iter().for_each(|_| list.push(end));
    list
}

/// The pattern with each `[ATTRIBUTE]` that `value` knows filled in.
fn filled(pattern: &Text, value: impl Fn(&str) -> Option<Text>) -> Text {
    let mut out = Text::default();
    for piece in pattern.pieces() {
        let Piece::Code(code) = piece else {
            out.push_piece(piece);
            continue;
        };
        let mut parts = code.split('[');
        out.push_code(parts.next().unwrap_or_default());
        for part in parts {
            let found = part.split_once(']').and_then(|(attribute, rest)| Some((value(attribute)?, rest)));
            let (text, rest) = found.unwrap_or((Text::code("["), part));
            out.push(&text);
            out.push_code(rest);
        }
    }
    out
}

fn describe(pattern: &Text, column: &Column, position: usize, dialect: Dialect) -> Text {
    let (bare, sizes) = column.type_name.split_once('(').unwrap_or((&column.type_name, ""));
    let size = |nth| {
        sizes.split([',', ')']).nth(nth).filter(|size| size.trim().parse::<u32>().is_ok()).unwrap_or_default().trim()
    };
    filled(pattern, |attribute| {
        Some(Text::code(match attribute {
            "COL_NAME" | "CX_COL_NAME" | "EXPRESSION" | "COL_HEADING" => {
                return Some(Text::data(&column.name, Kind::Name));
            }
            "DIFFERS" => return Some(describe(&Text::code(differs(column, dialect)), column, position, dialect)),
            "POS" => return Some(Text::code(&(position + 1).to_string())),
            "ALIAS_SEP" => "AS",
            "DEST_CRE_DT" | "DEST_WRI_DT" => &column.type_name,
            "DEST_DT" => bare,
            "SOURCE_DT" => column.field_type.as_deref().unwrap_or_default(),
            "LONGC" => size(0),
            "SCALE" => size(1),
            "COL_MANDATORY" => ["1", "0"][usize::from(column.flags.iter().any(|flag| flag == "NULL"))],
            "COL_FORMAT" | "COL_DESC" => "",
            _ => return None,
        }))
    })
}

/// Whether the rows `T` and `S` differ in the column. NULL is a value, and case counts whatever the collation says.
fn differs(column: &Column, dialect: Dialect) -> &'static str {
    let has = |words: &str| words.split(' ').any(|word| column.type_name.to_lowercase().contains(word));
    match dialect {
        Dialect::Sqlite => "T.[COL_NAME] is not S.[COL_NAME] collate binary",
        Dialect::Postgres if has("json xml citext point polygon path box circle") => {
            "T.[COL_NAME]::text is distinct from S.[COL_NAME]::text"
        }
        Dialect::Postgres => "T.[COL_NAME] is distinct from S.[COL_NAME]",
        Dialect::Mysql if has("char text json") => {
            "not (cast(T.[COL_NAME] as binary) <=> cast(S.[COL_NAME] as binary))"
        }
        Dialect::Mysql => "not (T.[COL_NAME] <=> S.[COL_NAME])",
        Dialect::Oracle if has("lob") => {
            "coalesce(dbms_lob.compare(T.[COL_NAME], S.[COL_NAME]), nvl2(T.[COL_NAME], 1, 0) + nvl2(S.[COL_NAME], 1, 0)) <> 0"
        }
        Dialect::Oracle => "decode(T.[COL_NAME], S.[COL_NAME], 0, 1) = 1",
        Dialect::SqlServer if has("char") => {
            "exists (select cast(T.[COL_NAME] as varbinary(max)) except select cast(S.[COL_NAME] as varbinary(max)))"
        }
        Dialect::SqlServer => "exists (select T.[COL_NAME] except select S.[COL_NAME])",
    }
}
