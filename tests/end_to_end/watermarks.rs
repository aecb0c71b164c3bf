//! `incremental`: every row comes once.

use crate::support::*;

on_each_database!(
    a_row_that_shares_the_mark_comes_once,
    a_late_row_comes_within_the_lag,
    a_failed_load_leaves_the_mark,
    rows_stay_known_when_the_fields_change
);

fn project(db: &Database, incremental: &str) -> Project {
    let dsa = format!(
        "steps:
  new: {{query: {{connection: db, sql: select * from source, incremental: {{{incremental}}}}}}}
  store: {{load: {{connection: db, table: target}}}}"
    );
    db.project(&[("dsas/keep.yaml", &dsa)])
}

/// Runs the load, and returns the mark.
fn keep(project: &Project) -> String {
    project.run("lenswork run dsas/keep.yaml && lenswork variable get keep/new").unwrap().trim().to_owned()
}

const IDS: &str = "select id from target order by id";

async fn a_row_that_shares_the_mark_comes_once(db: Database) {
    db.execute(&format!("create table source (id integer, updated {})", db.timestamp())).await;
    let project = project(&db, "field: updated");
    assert_eq!(keep(&project), "");
    for (values, ids) in [
        ("(1, '2027-01-05 10:00:00')", "1"),
        ("(2, '2027-01-05 10:00:00')", "1, 2"),
        // Its twin is another row.
        ("(2, '2027-01-05 10:00:00')", "1, 2, 2"),
        ("(3, null), (4, '9999-12-31 00:00:00')", "1, 2, 2, 3, 4"),
    ] {
        db.execute(&format!("insert into source values {values}")).await;
        assert_eq!([keep(&project), keep(&project)], ["2027-01-05 10:00:00"; 2]);
        assert_eq!(db.rows(IDS).await, ids);
    }
}

async fn a_late_row_comes_within_the_lag(db: Database) {
    db.execute(&format!("create table source (id integer, updated {})", db.timestamp())).await;
    let project = project(&db, "field: updated, lag: 5m");
    for values in ["(2, '2027-01-05 10:01:00')", "(1, '2027-01-05 10:00:00')"] {
        db.execute(&format!("insert into source values {values}")).await;
        assert_eq!([keep(&project), keep(&project)], ["2027-01-05 10:01:00"; 2]);
    }
    db.execute("insert into source values (3, '2027-01-05 10:05:30.25')").await;
    assert_eq!([keep(&project), keep(&project)], ["2027-01-05 10:05:30.250"; 2]);
    assert_eq!(db.rows(IDS).await, "1, 2, 3");
}

async fn a_failed_load_leaves_the_mark(db: Database) {
    db.execute(
        "create table source (id integer); create table target (id integer primary key); insert into source values (10)",
    )
    .await;
    let project = project(&db, "field: id");
    assert_eq!(keep(&project), "10");
    db.execute("insert into source values (11), (12), (13); insert into target values (13)").await;
    assert_contains(&project.run("lenswork run dsas/keep.yaml").unwrap_err(), "where `id` is '13'");
    assert_eq!(project.run("lenswork variable get keep/new").unwrap(), "10\n");
    db.execute("delete from target where id = 13").await;
    assert_eq!(keep(&project), "13");
    // The rows that the failed job was to load are in by now.
    assert_contains(&project.run("lenswork job retry 2 --data .lenswork").unwrap_err(), "job 3 has moved the variable");
    assert_eq!(db.rows(IDS).await, "10, 11, 12, 13");
}

#[tokio::test]
async fn a_row_of_a_long_transaction_is_not_passed_by() {
    let db = Database::new(Kind::Postgres).await;
    let project = project(&db, "field: updated, lag: 5m");
    db.execute(
        "create table source (id integer, updated timestamptz); insert into source values (2, '2027-01-05 10:01Z')",
    )
    .await;
    db.execute("begin; insert into source values (1, '2027-01-05 10:00Z')").await;
    assert_eq!(keep(&project), "2027-01-05 10:01:00");
    db.execute("commit").await;
    assert_eq!(keep(&project), "2027-01-05 10:01:00");
    assert_eq!(db.rows(IDS).await, "1, 2");
}

async fn rows_stay_known_when_the_fields_change(db: Database) {
    let name = if db.kind == Kind::Mariadb { "`Order`" } else { "\"Order\"" };
    db.execute(&format!(
        "create table source (id integer, old integer, {name} integer); insert into source values (1, 0, 1), (2, 0, 2)"
    ))
    .await;
    let project = project(&db, "field: order, lag: 10");
    project.run("sed -i 's/table: target/&, fields: [id]/' dsas/keep.yaml").unwrap();
    for change in ["select 1", "alter table source add extra integer default 7", "alter table source drop column old"] {
        db.execute(change).await;
        assert_eq!(keep(&project), "2");
    }
    project.run("sed -i 's/lag: 10/&, key: id/' dsas/keep.yaml").unwrap();
    db.execute("update source set extra = 8; insert into source values (3, 1, 0)").await;
    assert_eq!(keep(&project), "2");
    assert_eq!(db.rows(IDS).await, "1, 2, 3");
}
