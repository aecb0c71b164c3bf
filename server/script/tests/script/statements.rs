//! Where the statements of a command end.

use lenswork_script::{
    Text,
    sql::{self, Bindings, Dialect},
};

#[test]
fn a_block_is_one_statement() {
    // `|` stands where a semicolon ends a statement.
    let cases = [
        (Dialect::Oracle, "delete from t| begin null; end;"),
        (Dialect::Oracle, "begin update t set a = 1; commit; end;"),
        (Dialect::Oracle, "declare n number; begin select 1 into n from dual; end;"),
        (Dialect::Oracle, "create or replace procedure p as begin null; end;"),
        (Dialect::Oracle, "select q'[it's; here]' from dual| select 2 from dual"),
        (Dialect::SqlServer, "delete from t| declare @n int; set @n = 1;"),
        (Dialect::SqlServer, "merge t using s on t.a = s.a when matched then delete;"),
        (Dialect::Mysql, "create procedure p() begin if 1 then do 1; end if; end| call p()"),
        (Dialect::Sqlite, "create trigger g after insert on t begin select case 1 when 1 then 2 end; end| select 1"),
        (Dialect::Postgres, "do $$ begin perform 1; end $$| select ';' /* ; */"),
    ];
    for (dialect, marked) in cases {
        let found = sql::statements(&Text::code(&marked.replace('|', ";")), dialect, Bindings::default()).unwrap();
        let found: Vec<&str> = found.iter().map(|statement| statement.sql.trim()).collect();
        assert_eq!(found.join("| "), marked, "{dialect:?}");
    }
}
