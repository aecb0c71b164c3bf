//! The `load` step on every database. What does not depend on the database is in `scenarios/loading.txt`.

use crate::support::*;

on_each_database!(
    templates_change_what_they_should_and_count_it,
    history_keeps_every_version,
    a_load_is_all_or_nothing,
    bad_rows_can_be_rejected,
    a_null_key_is_never_merged,
    a_rejected_row_is_not_a_missing_one,
    a_row_that_is_rejected_above_the_load_is_not_a_missing_one,
    history_takes_a_flag_of_text_and_keeps_utc,
    the_jython_task_of_owb_runs_unchanged,
    loads_at_once_do_not_collide
);

/// Loads `rows`, each `id,name,qty`, and returns the counts of inserted, updated and deleted rows.
fn load(project: &Project, keys: &str, rows: &str) -> Result<String, String> {
    let dsa = format!(
        "input: {{fields: [{{id: integer}}, name, {{qty: integer}}]}}\nvariables: {{TOP: {{default: none}}}}\nsteps:
  store: {{load: {{connection: db, table: parts, {keys}}}}}
  out: {{from: store.stats, output: [rows_inserted, rows_updated, rows_deleted]}}"
    );
    project.write("dsas/load.yaml", dsa);
    project.write("in.csv", format!("id,name,qty\n{}", rows.replace(' ', "\n")));
    project.run("lenswork run dsas/load.yaml in.csv --format csv | tail -1").map(|counts| counts.trim().to_owned())
}

const ALL: &str = "select id, name, qty from parts order by id";
const SETS_TOP: &str = "CT_VARIABLE_NAME: TOP, CT_VARIABLE_ACTION: max(qty)";

async fn templates_change_what_they_should_and_count_it(db: Database) {
    let project = db.project(&[]);
    let sets_top = format!("options: {{{SETS_TOP}}}");
    for (keys, rows, counts, table, top) in [
        ("key: id".to_owned(), "1,a,5 2,b,", "2,0,0", "1 a 5, 2 b NULL", "none"),
        (sets_top.clone(), "3,c,7", "1,0,0", "1 a 5, 2 b NULL, 3 c 7", "7"),
        (format!("template: merge, {sets_top}"), "", "0,0,0", "1 a 5, 2 b NULL, 3 c 7", "7"),
        // The last row of a key wins, a change of case is a change, and an equal row is not touched.
        (
            format!("template: merge, {sets_top}"),
            "4,x,99 1,A,5 2,b, 3,c, 4,d,8",
            "1,2,0",
            "1 A 5, 2 b NULL, 3 c NULL, 4 d 8",
            "8",
        ),
        ("template: merge, options: {DELETE_MISSING: true}".into(), "2,b,1 4,d,8", "0,1,2", "2 b 1, 4 d 8", "8"),
        ("template: merge, fields: [id, qty]".into(), "2,other,3", "0,1,0", "2 b 3, 4 d 8", "8"),
        ("template: merge, key: [id, name]".into(), "2,b,4 4,d,8 2,b,5", "0,1,0", "2 b 5, 4 d 8", "8"),
        (format!("template: replace, {sets_top}"), "9,z,2", "1,0,2", "9 z 2", "2"),
        ("template: replace".into(), "", "0,0,1", "", "2"),
    ] {
        assert_eq!(load(&project, &keys, rows).unwrap(), counts, "{keys}");
        assert_eq!(db.rows(ALL).await, table, "{keys}");
        assert_eq!(project.run("lenswork variable get TOP").unwrap().trim(), top, "{keys}");
    }
}

async fn history_keeps_every_version(db: Database) {
    let (project, keys) = (db.project(&[]), format!("template: history, key: id, options: {{{SETS_TOP}}}"));
    for (rows, counts) in
        [("1,a,5 2,b,", "2,0,0"), ("1,a,6 2,b, 3,c,1", "2,1,0"), ("1,a,5", "1,1,0"), ("1,a,5", "0,0,0")]
    {
        assert_eq!(load(&project, &keys, rows).unwrap(), counts, "{rows}");
    }
    let versions = "select id, qty, case when is_current then 'now' else 'old' end, \
        (select count(*) from parts n where n.id = p.id and n.valid_from = p.valid_to) from parts p order by id, valid_from";
    assert_eq!(db.rows(versions).await, "1 5 old 1, 1 6 old 1, 1 5 now 0, 2 NULL now 0, 3 1 now 0");
    assert_eq!(project.run("lenswork variable get TOP").unwrap(), "5\n");
}

const STRICT: &str =
    "create table parts (id integer primary key, name varchar(9) not null unique, qty integer check (qty > 0));
    insert into parts values (1, 'a', 1)";

async fn a_load_is_all_or_nothing(db: Database) {
    db.execute(STRICT).await;
    let project = db.project(&[]);
    for template in ["append", "replace", "merge"] {
        let keys = format!("template: {template}, options: {{{SETS_TOP}}}");
        assert_contains(&load(&project, &keys, "2,b,2 3,c,0").unwrap_err(), "qty");
        // The rows are in by the time that this fails.
        assert_contains(
            &load(&project, &keys.replace("max(qty)", "max(nothing_such)"), "2,b,2").unwrap_err(),
            "nothing_such",
        );
        assert_eq!(db.rows(ALL).await, "1 a 1");
    }
    assert_contains(&load(&project, "", "2,b,2 3,c,0").unwrap_err(), "line 3");
    assert_contains(&load(&project, "", "2,b,2 3,c,x").unwrap_err(), "line 3");
    assert_eq!(db.rows(ALL).await, "1 a 1");
    assert_eq!(project.run("lenswork variable get TOP").unwrap(), "none\n");
}

async fn bad_rows_can_be_rejected(db: Database) {
    let dsa = "
input: {fields: [{id: integer}, name, {qty: integer}]}
steps:
  blank: {map: {name: \"nullif(name, '')\"}}
  store: {load: {connection: db, table: parts, template: TEMPLATE}}
  good: {output: [id]}
  bad: {from: store.rejected, output: [id, error]}";
    let filler: String = (10..300).map(|id| format!("{id},n{id},1\n")).collect();
    let project = db.project(&[("in.csv", &format!("id,name,qty\n2,b,2\n3,,3\n{filler}4,d,0\n1,e,5\n6,b,6\n7,g,7\n"))]);
    for (template, bad, kept) in
        [("append", "3 4 1 6", "1 a 1, 2 b 2, 7 g 7"), ("merge", "3 4 6", "1 e 5, 2 b 2, 7 g 7")]
    {
        db.execute(&format!("drop table if exists parts; {STRICT}")).await;
        project.write("dsas/load.yaml", dsa.replace("TEMPLATE", template));
        project.run("lenswork run dsas/load.yaml in.csv -o '{step}.tsv'").unwrap();
        assert_eq!(project.run("tail -n+2 bad.tsv | cut -f1 | xargs").unwrap().trim(), bad);
        assert_contains(&project.run("cat bad.tsv").unwrap(), "3\tthe row on line 3: field `name` is NULL");
        assert_eq!(db.rows("select id, name, qty from parts where id < 10 order by id").await, kept);
        assert_eq!(db.rows("select count(*) from parts").await, "293");
        assert_eq!(project.run("cat good.tsv bad.tsv | grep -c '^[0-9]'").unwrap(), "296\n");
    }
}

async fn a_null_key_is_never_merged(db: Database) {
    db.execute("create table parts (id integer, name varchar(9), qty integer)").await;
    let project = db.project(&[]);
    let refusal = load(&project, "template: merge, key: [name, id]", ",S1,5").unwrap_err();
    assert_contains(&refusal, "field `id` is NULL, which a key cannot be");
    assert_eq!(db.rows(ALL).await, "");
}

async fn the_jython_task_of_owb_runs_unchanged(db: Database) {
    let Some(document) = shared_data("../sources/owb-runtime-variables.txt") else { return };
    let document = std::fs::read_to_string(document).unwrap();
    let task = document[document.find("import java.sql").unwrap()..].replace('\n', "\n        ");
    let template = format!(
        "options: {{CT_VARIABLE_NAME: {{}}, CT_VARIABLE_ACTION: {{}}}}
tasks:
  - name: UPDATE_CT_VARIABLE
    after_integration: true
    target:
      python: |
        {task}
  - copy_rows: true"
    );
    let project = db.project(&[("templates/owb.yaml", &template)]);
    for (rows, top) in [("1,a,5 2,b,41", "41\n"), ("", "41\n"), ("3,c,7", "7\n")] {
        load(&project, &format!("template: owb, options: {{{SETS_TOP}}}"), rows).unwrap();
        assert_eq!(project.run("lenswork variable get TOP").unwrap(), top);
    }
    assert_eq!(db.rows(ALL).await, "1 a 5, 2 b 41, 3 c 7");
}

async fn loads_at_once_do_not_collide(db: Database) {
    let dsa = |table, template| {
        format!(
            "input: {{fields: [{{id: integer}}, job]}}\nsteps: {{store: {{load: {{connection: db, table: {table}, template: {template}, key: id}}}}}}"
        )
    };
    let project =
        db.project(&[("dsas/merged.yaml", &dsa("merged", "merge")), ("dsas/added.yaml", &dsa("added", "append"))]);
    let (server, mut jobs) = (Server::start(&project).await, Vec::new());
    for job in 0..6 {
        for (dsa, first) in [("merged", job * 50), ("added", job * 100)] {
            let lines: Vec<_> = (first..first + 100).map(|id| format!("{id}\t{job}")).collect();
            jobs.push(server.start_lines(api::JobOptions { priority: job % 4, ..options(dsa) }, &lines).await.unwrap());
        }
    }
    let mut inserted = 0;
    for id in jobs {
        let job = server.ended(id).await;
        assert_eq!(job.error, None);
        assert_eq!(job.steps[0].rows_inserted + job.steps[0].rows_updated, 100);
        inserted += job.steps[0].rows_inserted;
    }
    assert_eq!(inserted, 950);
    assert_eq!(db.rows("select (select count(*) from merged), (select count(*) from added)").await, "350 600");
}

const COPY: &str = "
input: {query: {connection: from, sql: select * from original}}
steps: {store: {load: {connection: to, table: TABLE}}}";

/// Copies `original` into a table that is made for it.
fn copy(from: &Database, to: &Database, table: &str) -> Result<String, String> {
    let settings = format!("connections: {{from: {{{}}}, to: {{{}}}}}", from.keys(), to.keys());
    Project::new(&[("lenswork.yaml", &settings), ("dsas/copy.yaml", &COPY.replace("TABLE", table))])
        .run("TZ=Europe/Berlin lenswork run dsas/copy.yaml")
}

#[tokio::test]
async fn values_cross_every_database_exactly() {
    let columns = [
        ("numeric(38,4)", "1234567890123456789012345678901234.5678"),
        ("numeric(60,10)", "-12345678901234567890123456789012345678901234567890.0123456789"),
        ("numeric(9,2)", "-0.10"),
        ("bigint", "-9223372036854775808"),
        ("double precision", "0.30000000000000004"),
        ("boolean", "t"),
        ("date", "1969-12-31"),
        ("time", "23:59:01.000005"),
        ("timestamp", "2027-03-28 02:30:00.123456"),
        ("timestamptz", "2027-03-28 01:30:00.5+00"),
        ("bytea", "\\x00ff5c27"),
        ("jsonb", "{\"a\": [1, \"\\\\\"]}"),
        ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("text", " 007\t\\N\n\u{1f600} "),
        ("text", ""),
    ];
    let list = |each: fn(usize, &str, &str) -> String| {
        columns.iter().enumerate().map(|(at, (kind, value))| each(at, kind, value)).collect::<Vec<_>>().join(", ")
    };
    let (definitions, values) = (list(|at, kind, _| format!("c{at} {kind}")), list(|_, _, value| format!("'{value}'")));
    let home = Database::new(Kind::Postgres).await;
    home.execute(&format!(
        "set timezone = 'UTC'; create table original ({definitions}); insert into original values ({values}); insert into original default values"
    ))
    .await;
    let expected = [columns.map(|(_, value)| Some(value.to_owned())), [const { None }; 15]];
    for kind in [
        Kind::Postgres,
        Kind::Sqlite,
        Kind::Mariadb,
        #[cfg(feature = "odbc")]
        Kind::Odbc,
    ] {
        let away = Database::new(kind).await;
        copy(&home, &away, "original").unwrap();
        home.execute("drop table if exists back; create table back (like original)").await;
        copy(&away, &home, "back").unwrap();
        assert_eq!(home.cells("select * from back order by c0").await, expected, "{kind:?}");
        if kind == Kind::Postgres {
            let types =
                "select format_type(atttypid, atttypmod) from pg_attribute where attrelid = 'original'::regclass";
            assert_eq!(away.rows(types).await, home.rows(types).await);
        }
    }
}

#[tokio::test]
async fn mariadb_has_values_that_others_lack() {
    let (mariadb, postgres) = (Database::new(Kind::Mariadb).await, Database::new(Kind::Postgres).await);
    mariadb
        .execute(
            "set sql_mode = ''; create table original (small int unsigned, large bigint unsigned, day date, bits bit(9));
            insert into original values (4000000001, 18446744073709551614, '0000-00-00', 258), (2, 2, '2027-02-03', 0), (3, 3, '2027-05-00', 1)",
        )
        .await;
    let project = mariadb.project(&[(
        "dsas/read.yaml",
        "input: {query: {connection: db, sql: select day from original}}\nsteps: {out: {output: all}}",
    )]);
    assert_contains(
        &project.run("lenswork run dsas/read.yaml 2>&1").unwrap(),
        "column `day` has 2 invalid dates, read as NULL",
    );
    for to in [&postgres, &mariadb, &Database::new(Kind::Sqlite).await] {
        copy(&mariadb, to, "copied").unwrap();
        let rows = to.rows("select * from copied order by small").await;
        assert_eq!(rows, "2 2 2027-02-03 0, 3 3 NULL 1, 4000000001 18446744073709551614 NULL 258");
    }
    mariadb.execute("alter table original add place point").await;
    assert_contains(&copy(&mariadb, &postgres, "more").unwrap_err(), "column `place` has a type that cannot be read");
    mariadb.execute("alter table original drop place; alter table copied engine = MyISAM").await;
    assert_contains(&copy(&mariadb, &mariadb, "copied").unwrap_err(), "has no transactions");
}

async fn a_rejected_row_is_not_a_missing_one(db: Database) {
    db.execute(&format!("{STRICT}, (2, 'b', 2), (3, 'c', 3), (4, 'd', 4)")).await;
    let dsa = "
input: {fields: [{id: integer}, name, {qty: integer}]}
steps:
  blank: {map: {name: \"nullif(name, '')\"}}
  store: {load: {connection: db, table: parts, template: merge, options: {DELETE_MISSING: true}}}
  bad: {from: store.rejected, output: [id]}";
    let project = db.project(&[("dsas/load.yaml", dsa), ("in.csv", "id,name,qty\n1,,5\n2,b,0\n3,d,7\n")]);
    assert_eq!(project.run("lenswork run dsas/load.yaml in.csv").unwrap(), "id\n1\n2\n");
    assert_eq!(db.rows(ALL).await, "1 a 1, 2 b 2, 3 d 7");
}

async fn a_row_that_is_rejected_above_the_load_is_not_a_missing_one(db: Database) {
    db.execute(&format!("{STRICT}, (2, 'b', 2), (3, 'c', 3), (4, 'd', 4)")).await;
    let dsa = "
input: {fields: [{id: integer}, name, qty, {extra: integer}]}
steps:
  typed: {map: {qty: cast(qty as integer)}}
  store: {load: {connection: db, table: parts, fields: [id, name, qty], template: merge, options: {DELETE_MISSING: true}}}
  bad: {from: [input.rejected, typed.rejected], output: [name]}";
    let project = db.project(&[("dsas/load.yaml", dsa)]);
    let run = |rows: &str| {
        project.write("in.csv", format!("id,name,qty,extra\n{rows}\n"));
        project.run("lenswork run dsas/load.yaml in.csv 2>&1").unwrap()
    };
    for rows in ["1,a,5,\ntwo,b,2,", "1,a,5,\n9,2,b,2,0"] {
        assert_contains(
            &run(rows),
            "task `Delete` is left out, since `input` has rejected a row whose key is not known",
        );
        assert_eq!(db.rows(ALL).await, "1 a 5, 2 b 2, 3 c 3, 4 d 4");
    }
    assert_eq!(run("1,a,6,\n2,b,two,\n3,c,3,x"), "name\nc\nb\n");
    assert_eq!(db.rows(ALL).await, "1 a 6, 2 b 2, 3 c 3");

    // A key that is made on the way is not that of a row which has not come so far.
    project.write("dsas/load.yaml", dsa.replace("qty: cast(", "id: id + 1, qty: cast("));
    assert_contains(&run("0,a,7,\n1,b,two,"), "since `typed` has rejected a row whose key is not known");
    assert_eq!(db.rows(ALL).await, "1 a 7, 2 b 2, 3 c 3");
}

async fn history_takes_a_flag_of_text_and_keeps_utc(db: Database) {
    let time = db.timestamp();
    db.execute(&format!(
        "create table parts (id integer, name text, valid_from {time}, valid_to {time}, is_current char(1));
        insert into parts values (1, 'a', '2020-01-01', null, 'Y'), (2, 'b', '2020-01-01', null, '1')"
    ))
    .await;
    let dsa = "timezone: Asia/Tokyo
steps:
  rows: {sql: \"select * from (values (1, 'a'), (2, 'c')) as t(id, name)\"}
  store: {load: {connection: db, table: parts, template: history, key: id}}";
    let before = chrono::Utc::now().naive_utc();
    db.project(&[("dsas/load.yaml", dsa)]).run("lenswork run dsas/load.yaml").unwrap();
    let is_now = format!("valid_from between '{before}' and '{}'", chrono::Utc::now().naive_utc());
    let rows = db
        .rows(&format!("select name, is_current, case when {is_now} then 1 else 0 end from parts order by name"))
        .await;
    assert_eq!(rows, "a Y 0, b N 0, c Y 1");
}

#[tokio::test]
async fn mariadb_joins_by_an_index_and_hashes_only_without_one() {
    let db = Database::new(Kind::Mariadb).await;
    db.execute("create table keyed (id int primary key) select seq as id from seq_1_to_2000").await;
    db.execute("create table bare select * from keyed").await;
    for (table, way) in [("keyed", "\teq_ref\t"), ("bare", "\thash_ALL\t")] {
        let sql = format!("explain select T.id from bare S left join {table} T on T.id = S.id");
        let dsa = format!("steps: {{plan: {{query: {{connection: db, sql: '{sql}'}}}}, out: {{output: all}}}}");
        assert_contains(&db.project(&[("dsas/a.yaml", &dsa)]).run("lenswork run dsas/a.yaml").unwrap(), way);
    }
}

#[tokio::test]
async fn tables_are_found_as_they_are_written() {
    let (postgres, mariadb) = (Database::new(Kind::Postgres).await, Database::new(Kind::Mariadb).await);
    postgres
        .execute(
            r#"create schema "Sales"; create table original as select 1 as id, 'a' as name;
            create table "Sales"."Order" (id int generated always as identity, name text primary key)"#,
        )
        .await;
    for _ in 0..2 {
        copy(&postgres, &postgres, "Sales.Order, template: merge").unwrap();
        assert_eq!(postgres.rows(r#"select * from "Sales"."Order""#).await, "1 a");
    }
    mariadb.execute("create table twin (id int, name text); create table TWIN (id int, name text)").await;
    copy(&postgres, &mariadb, "twin, template: merge, key: name").unwrap();
    assert_eq!(mariadb.rows("select * from twin union all select * from TWIN").await, "1 a");
}

#[tokio::test]
async fn types_last_through_parquet_and_wide_decimals_compare_as_numbers() {
    let dsa = r"
variables: {TOP: {}}
steps:
  made: {query: {connection: pg, sql: 'select n::numeric(20,2), ''\x00ff''::bytea as b from unnest(array[9.5, 10.5, -20]) n'}}
  save: {write: rows.parquet}
  again: {read: rows.parquet}
  store: {load: {connection: db, table: t, options: {CT_VARIABLE_NAME: TOP, CT_VARIABLE_ACTION: max(n)}}}";
    let (postgres, sqlite) = (Database::new(Kind::Postgres).await, Database::new(Kind::Sqlite).await);
    let settings = format!("connections: {{pg: {{{}}}, db: {{{}}}}}", postgres.keys(), sqlite.keys());
    let project = Project::new(&[("lenswork.yaml", &settings), ("dsas/load.yaml", dsa)]);
    assert_eq!(project.run("lenswork run dsas/load.yaml && lenswork variable get TOP").unwrap(), "10.50\n");
    assert_eq!(sqlite.rows("select distinct b from t").await, "[0, ff]");
}

#[tokio::test]
async fn a_variable_holds_a_time_as_text_for_the_date_functions_of_the_source() {
    let dsa = r#"
variables: {SINCE: {default: "01.01.1970 00:00:00"}}
steps:
  changed: {query: {connection: db, sql: "select * from source where at > to_timestamp('#SINCE', 'DD.MM.YYYY HH24:MI:SS')"}}
  store:
    load:
      connection: db
      table: copy
      options: {CT_VARIABLE_NAME: SINCE, CT_VARIABLE_ACTION: "to_char(max(at), 'DD.MM.YYYY HH24:MI:SS')"}"#;
    let db = Database::new(Kind::Postgres).await;
    db.execute("create table source (id integer, at timestamp)").await;
    let project = db.project(&[("dsas/load.yaml", dsa)]);
    for (row, since) in
        [("1, '2027-01-31 23:00'", "31.01.2027 23:00:00\n"), ("2, '2027-02-01'", "01.02.2027 00:00:00\n")]
    {
        db.execute(&format!("insert into source values ({row})")).await;
        assert_eq!(project.run("lenswork run dsas/load.yaml && lenswork variable get SINCE").unwrap(), since);
    }
    assert_eq!(db.rows("select id from copy order by id").await, "1, 2");
}

#[tokio::test]
async fn sqlite_finds_a_key_however_it_is_spelt() {
    let db = Database::new(Kind::Sqlite).await;
    let project = db.project(&[]);
    for (columns, stored, fields, rows, table) in [
        ("id primary key", "('7', 'old'), (8, 'old')", "{id: integer}", "7,a 8,b 9,c", "8 b, 9 c, 7 a"),
        ("id primary key", "(7, 'old'), ('8', 'old')", "id", "7,a 8,b 007,c", "7 a, 007 c, 8 b"),
        ("id primary key", "(7, 'old'), ('7', 'old')", "id", "7,a", "7 old, 7 a"),
        (
            "id timestamp primary key",
            "('2027-01-01T10:00:00', 'old'), ('2027-01-02T00:30:00.000+01:00', 'old'), ('2027-01-03T10:00:00.000001Z', 'old')",
            "{id: timestamp}",
            "2027-01-01T10:00:00,a 2027-01-01T23:30:00,b 2027-01-03T10:00:00.000002,c",
            "2027-01-01T10:00:00 a, 2027-01-02T00:30:00.000+01:00 b, 2027-01-03 10:00:00.000002 c, 2027-01-03T10:00:00.000001Z old",
        ),
        (
            "id text primary key",
            "('2027-01-01T10:00', 'old')",
            "{id: timestamp}",
            "2027-01-01T10:00:00,a",
            "2027-01-01T10:00 a",
        ),
    ] {
        db.execute(&format!(
            "drop table if exists t; create table t ({columns}, word text); insert into t values {stored}"
        ))
        .await;
        let load = "{load: {connection: db, table: t, template: merge}}";
        project.write("dsas/load.yaml", format!("input: {{fields: [{fields}, word]}}\nsteps: {{store: {load}}}"));
        project.write("in.csv", format!("id,word\n{}", rows.replace(' ', "\n")));
        project.run("lenswork run dsas/load.yaml in.csv").unwrap();
        assert_eq!(db.rows("select * from t order by id").await, table, "{columns}");
    }

    db.execute("create table h (part text, at datetime, word text, primary key (part, at));
        insert into h values ('a', '2027-01-01T10:00:00', 'old'), ('b', '2027-01-01 10:00:00.000', 'old'), ('c', '2027-01-01', 'old')").await;
    let load = "{load: {connection: db, table: h, template: merge, options: {DELETE_MISSING: true}}}";
    project.write(
        "dsas/load.yaml",
        format!("input: {{fields: [part, {{at: timestamp}}, word]}}\nsteps: {{store: {load}}}"),
    );
    project.write("in.csv", "part,at,word\na,2027-01-01 10:00:00,new\nb,2027-01-01 10:00:00,new\n");
    project.run("lenswork run dsas/load.yaml in.csv").unwrap();
    assert_eq!(db.rows("select * from h order by 1").await, "a 2027-01-01T10:00:00 new, b 2027-01-01 10:00:00.000 new");
}
