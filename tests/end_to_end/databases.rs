//! Queries and connections on database servers. SQLite's are in `scenarios/sqlite.txt`.

use crate::support::*;

fn query(project: &Project, sql: &str, options: &str) -> Result<String, String> {
    let dsa = "params: {plant: {default: '7'}}\nsteps: {out: {output: all}}\ninput:\n  query:\n    connection: db\n    sql: |\n      ";
    project.write("dsas/query.yaml", format!("{dsa}{sql}"));
    project.run(&format!("TZ=Europe/Berlin lenswork run dsas/query.yaml {options}"))
}

#[tokio::test]
async fn values_arrive_exactly() {
    let database = Postgres::new().await;
    database.execute("create type mood as enum ('ok'); create domain code as varchar(5)").await;
    let project = Project::new(&[("lenswork.yaml", &database.settings())]);
    let values = [
        ("1234567890123456789012345678901234.5678::numeric(38,4)", "1234567890123456789012345678901234.5678"),
        ("-0.00012::numeric(10,5)", "-0.00012"),
        ("20000::numeric(7,1)", "20000.0"),
        ("10000.0500::numeric", "10000.0500"),
        ("1e45::numeric", "\"1000000000000000000000000000000000000000000000\""),
        ("'NaN'::numeric", "\"NaN\""),
        ("(-32768)::int2", "-32768"),
        ("9223372036854775807", "9223372036854775807"),
        ("0.1::real", "0.1"),
        ("true", "true"),
        ("null::int", "null"),
        ("'007'::code", "\"007\""),
        ("'ok'::mood", "\"ok\""),
        ("date '1969-12-31'", "\"1969-12-31\""),
        ("timestamp '2027-03-28 02:30:00.123456'", "\"2027-03-28 02:30:00.123456\""),
        ("timestamptz '2027-01-01 12:00+02'", "\"2027-01-01T10:00:00Z\""),
        ("time '23:59:01'", "\"23:59:01\""),
        ("'\\x00ff'::bytea", "\"00ff\""),
        ("'[1]'::jsonb", "\"[1]\""),
        ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "\"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\""),
    ];
    let columns: Vec<String> = values.iter().enumerate().map(|(at, (sql, _))| format!("{sql} as c{at}")).collect();
    let expected: Vec<String> = values.iter().enumerate().map(|(at, (_, json))| format!("\"c{at}\":{json}")).collect();
    assert_eq!(
        query(&project, &format!("select {}", columns.join(", ")), "--format jsonl").unwrap(),
        format!("{{{}}}\n", expected.join(","))
    );

    let late_fraction = "select case when n = 30000 then 0.125 else n end as v from generate_series(1, 30000) n";
    assert_eq!(query(&project, late_fraction, "| sed -n '2p;$p'").unwrap(), "1.000\n0.125\n");
}

#[tokio::test]
async fn a_query_binds_its_values_and_cannot_write() {
    let database = Postgres::new().await;
    database.execute("create table t (id int, name text, plant int); insert into t values (1, 'a', 7), (2, 'it''s', 7), (3, 'c', 8)").await;
    let project = Project::new(&[("lenswork.yaml", &database.settings())]);
    let by_name = "select id, '?' as mark from t where plant = :plant and id>? and name = ? -- really?";
    assert_eq!(query(&project, by_name, "--query-param -1 --query-param \"it's\"").unwrap(), "id\tmark\n2\t?\n");
    assert_eq!(query(&project, by_name, "--query-param 0 --query-param \"' or ''='\"").unwrap(), "id\tmark\n");
    for (sql, options, cause) in [
        (by_name, "--query-param 1", "takes 2 query parameters, but got 1"),
        (by_name, "--query-param x --query-param a", "invalid input syntax for type integer: \"x\""),
        ("delete from t returning id", "", "read-only transaction"),
        ("select * from missing", "", "connection `db`: relation \"missing\" does not exist"),
        ("select id, id from t", "", "two columns are named `id`"),
        ("select array[1] as tags", "", "column `tags` has the type _int4"),
        ("select 'infinity'::date as due", "", "row 1: column `due` is infinite"),
        ("select 1 / (30000 - n) as v from generate_series(1, 30000) n", "-o out.csv", "division by zero"),
    ] {
        assert_contains(&query(&project, sql, options).unwrap_err(), cause);
    }
    assert!(!project.path("out.csv").exists());
    assert_eq!(database.client.query_one("select count(*) from t", &[]).await.unwrap().get::<_, i64>(0), 3);
}

#[tokio::test]
async fn a_password_is_used_and_never_shown() {
    let database = Postgres::new().await;
    database.execute("create user reader password 's3cret'").await;
    let url = database.url.replace("admin", "reader");
    let project = Project::new(&[("secret", "s3cret\n"), ("wrong", "hunter2")]);
    let connect = |connection: String| {
        project.write("lenswork.yaml", format!("connections: {{db: {{{connection}}}}}"));
        query(&project, "select current_user as name", "")
    };
    assert_eq!(connect(format!("url: '{url}', password: {{file: secret}}")).unwrap(), "name\nreader\n");
    for (connection, cause) in [
        (format!("url: '{url}', password: {{file: wrong}}"), "password authentication failed"),
        (format!("url: '{}'", url.replace("reader", "reader:hunter2")), "password authentication failed"),
        (format!("url: '{url}', password: {{env: LENSWORK_UNSET}}"), "LENSWORK_UNSET is not set"),
        (format!("url: '{url}', password: hunter2"), "{env: NAME}"),
    ] {
        let message = connect(connection).unwrap_err();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
async fn a_cached_lookup_table_is_kept_for_each_set_of_parameters() {
    let database = Postgres::new().await;
    database.execute("create table names (id int, plant text, name text); insert into names values (1, 'a', 'old a'), (1, 'b', 'old b')").await;
    let dsa = |cache| {
        let query = "query: {connection: db, sql: 'select id, name from names where plant = :plant'}";
        format!(
            "params: {{plant: {{}}}}\ninput: {{fields: [id]}}\nsteps: {{named: {{lookup: {{{query}, key: id{cache}}}}}, out: {{output: [name]}}}}"
        )
    };
    let project = Project::new(&[
        ("lenswork.yaml", &database.settings()),
        ("dsas/kept.yaml", &dsa(", cache: 1h")),
        ("dsas/brief.yaml", &dsa(", cache: 1ms")),
        ("dsas/fresh.yaml", &dsa("")),
    ]);
    let server = Server::start(&project).await;
    let name = async |dsa: &str, plant: &str| {
        let id = server
            .start_lines(api::JobOptions { params: [("plant".into(), plant.into())].into(), ..options(dsa) }, &["1"])
            .await
            .unwrap();
        server.rows(id, "").await.unwrap().remove(0).remove(0)
    };
    assert_eq!([name("kept", "a").await, name("brief", "a").await, name("fresh", "a").await], ["old a"; 3]);
    database.execute("update names set name = 'new ' || plant").await;
    assert_eq!(
        [name("kept", "a").await, name("kept", "b").await, name("brief", "a").await, name("fresh", "a").await],
        ["old a", "new b", "new a", "new a"]
    );
}

#[tokio::test]
async fn tls_is_used_and_checked() {
    let mariadb =
        "select variable_value <> '' as tls from information_schema.session_status where variable_name = 'ssl_cipher'";
    let postgres = "select ssl::int as tls from pg_stat_ssl where pid = pg_backend_pid()";
    for (kind, sql) in [(Kind::Postgres, postgres), (Kind::Mariadb, mariadb)] {
        let (db, project) = (Database::new(kind).await, Project::new(&[]));
        project.run(&repository().join("tests/certificate").display().to_string()).unwrap();
        let connect = |url: String| {
            project.write("lenswork.yaml", format!("connections: {{db: {{url: '{url}'}}}}"));
            query(&project, sql, "| tail -1")
        };
        let (url, authority) = (db.url(), &db.daemon().authority);
        assert_eq!(connect(url.clone()).unwrap(), "0\n");
        for options in ["sslmode=prefer".to_owned(), "sslmode=require".to_owned(), format!("sslrootcert={authority}")] {
            assert_eq!(connect(format!("{url}?{options}")).unwrap(), "1\n", "{kind:?}, {options}");
        }
        let by_name = format!("{}?sslrootcert={authority}", url.replace("127.0.0.1", "localhost"));
        for url in [format!("{url}?sslmode=verify-full"), format!("{url}?sslrootcert=ca.pem"), by_name] {
            assert_contains(&connect(url).unwrap_err(), "certificate");
        }
    }
}

#[tokio::test]
async fn connections_are_kept_and_start_afresh() {
    for kind in [Kind::Postgres, Kind::Mariadb] {
        let (keys, relay) = Database::new(kind).await.relayed().await;
        let dsa =
            "steps: {work: {procedure: [{target: {connection: db, sql: 'create temporary table mine (n int)'}}]}}";
        let settings = format!("connections: {{db: {{{keys}, max_connections: 1, receipts: false}}}}");
        let project = Project::new(&[("lenswork.yaml", &settings), ("dsas/work.yaml", dsa)]);
        let server = Server::start(&project).await;
        for n in 0..20 {
            // A kept connection that has broken is replaced, and no job notices.
            relay.plan((n == 10).then_some(Cut { moment: Moment::Message(0), fault: Fault::Close }));
            let id = server.start_query(options("work"), &[]).await.unwrap();
            assert_eq!(server.ended(id).await.error, None);
        }
        assert!((2..10).contains(&relay.connections()), "{kind:?} had {} connections", relay.connections());
    }
}

#[tokio::test]
async fn a_refused_row_is_found_among_those_that_were_sent_together() {
    let dsa = "
input: {fields: [{n: integer}]}
steps:
  store: {from: input, procedure: [{target: {connection: db, sql: 'insert into t values (:n)'}}]}
  bad: {from: store.rejected, output: [n]}";
    for kind in [Kind::Postgres, Kind::Mariadb] {
        let db = Database::new(kind).await;
        db.execute("create table t (n int check (n % 777 > 0))").await;
        let refused = db
            .project(&[("dsas/store.yaml", dsa)])
            .run("(echo n; seq 2000) >in.csv; lenswork run dsas/store.yaml in.csv");
        assert_eq!(refused.unwrap(), "n\n777\n1554\n");
        assert_eq!(db.rows("select count(*), count(distinct n) from t").await, "1998 1998");
    }
}

#[tokio::test]
async fn what_mariadb_only_warns_of_is_not_passed_over() {
    let db = Database::new(Kind::Mariadb).await;
    db.execute("create procedure twice() begin select 1 as n; signal sqlstate '45000' set message_text = 'late'; end")
        .await;
    let project = db.project(&[]);
    let deep =
        "with recursive c as (select 1 as n union all select n + 1 from c where n < 5000) select max(n) as n from c";
    for (sql, cause) in [
        (deep, "the server has cut the result short"),
        ("select repeat('x', 1e8) as text", "max_allowed_packet"),
        ("call twice()", "late"),
    ] {
        assert_contains(&query(&project, sql, "").unwrap_err(), cause);
    }
    // The server's own settings cut at three rows and at four bytes.
    let long = "select seq, (select length(group_concat(seq)) from seq_1_to_9) as size from seq_1_to_5";
    assert_eq!(query(&project, long, "| tail -1").unwrap(), "5\t17\n");
    assert_contains(
        &query(&project, "select '7a' + 1 as n", "2>&1").unwrap(),
        "the database warns: Truncated incorrect",
    );

    db.execute("create table t (n int)").await;
    project.write(
        "dsas/alone.yaml",
        "steps: {work: {procedure: [{autocommit: true, target: {connection: db, sql: insert into t values (1)}}]}}",
    );
    project.run("lenswork run dsas/alone.yaml").unwrap();
    assert_eq!(db.rows("select n from t").await, "1");
}

#[cfg(feature = "odbc")]
#[tokio::test]
async fn odbc_keeps_text_whole_in_any_locale_and_with_a_driver_that_has_no_wide_calls() {
    let postgres = Database::new(Kind::Odbc).await;
    let sqlite = "connections: {db: {url: 'odbc:Driver=SQLite3;Database=:memory:', dialect: sqlite}}";
    let dsa = "params: {p: {default: ħ六😀}}\nsteps:
  q: {query: {connection: db, sql: 'select ''größe ħ😀'' as \"naïve六\", :p as p, length(''ö六'') as n'}}
  out: {output: all}";
    for project in [postgres.project(&[]), Project::new(&[("lenswork.yaml", sqlite)])] {
        project.write("dsas/query.yaml", dsa);
        for locale in ["LC_ALL=C", "-u LC_ALL LANG=C", "LC_ALL=C.UTF-8"] {
            let rows = project.run(&format!("env {locale} lenswork run dsas/query.yaml"));
            assert_eq!(rows.unwrap(), "naïve六\tp\tn\ngröße ħ😀\tħ六😀\t2\n", "{locale}");
        }
    }
}
