//! Workbooks, Parquet, and inputs too large for a script.

use std::fmt::Write;

use calamine::{Data, Reader};
use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::support::*;

const TYPED: &str = "
input:
  fields: [code, {qty: integer}, {price: decimal(20,2)}, {weight: number}, {ok: boolean}, {day: date}, {at: timestamp}]
steps: {out: {output: all}}";

const ROWS: &str = "code\tqty\tprice\tweight\tok\tday\tat
00420\t9007199254740993\t123456789012345678.90\t0.1\ttrue\t2027-03-28\t2027-03-28 02:30:00.123456
=1+1 µ\t-5\t2.50\t1e-7\tfalse\t1850-01-01\t2027-03-28 02:30:00
NA\t\t\t\t\t\t
";

#[test]
fn every_format_gives_back_what_was_written() {
    let project = Project::new(&[("dsas/typed.yaml", TYPED), ("in.tsv", ROWS)]);
    for format in ["tsv", "csv", "jsonl", "xlsx", "parquet"] {
        project.run(&format!("lenswork run dsas/typed.yaml in.tsv --raw -o out.{format}")).unwrap();
        assert_eq!(project.run(&format!("cat out.{format} | lenswork run dsas/typed.yaml")).unwrap(), ROWS, "{format}");
    }
    let sheet = calamine::open_workbook_auto(project.path("out.xlsx")).unwrap().worksheet_range_at(0).unwrap().unwrap();
    assert_eq!(
        [&sheet[(1, 0)], &sheet[(2, 0)], &sheet[(2, 2)]],
        [&Data::String("00420".into()), &Data::String("=1+1 µ".into()), &Data::Float(2.5)]
    );

    for format in ["xlsx", "parquet"] {
        let cut =
            project.run(&format!("head -c 700 out.{format} >cut && lenswork run dsas/typed.yaml cut")).unwrap_err();
        assert!(cut.starts_with("error: input: the ") && cut.lines().count() == 1, "{cut}");
    }
}

#[test]
fn a_workbook_is_read_as_its_author_sees_it() {
    let project = Project::new(&[(
        "dsas/sheet.yaml",
        "input: {fields: [zip, {price: decimal(6,3)}, day]}\nsteps: {out: {output: all}}",
    )]);
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Read me first").unwrap();
    let sheet = workbook.add_worksheet().set_name("Parts").unwrap();
    sheet.write(0, 1, "Spring order").unwrap().write_row(2, 1, ["Day", "ZIP ", "Price"]).unwrap();
    sheet.write_with_format(3, 1, 44000, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    sheet
        .write_with_format(3, 2, 420, &Format::new().set_num_format("00000"))
        .unwrap()
        .write(3, 3, 1.134 + 0.1)
        .unwrap();
    sheet.write(5, 2, 12345678901u64).unwrap().write(5, 3, "1,5").unwrap();
    workbook.save(project.path("in.xlsx")).unwrap();

    let expected = "zip\tprice\tday\n00420\t1.234\t2020-06-18\n12345678901\t1.500\t\n";
    assert_eq!(project.run("lenswork run dsas/sheet.yaml in.xlsx --input-locale de").unwrap(), expected);
    assert_contains(
        &project.run("lenswork run dsas/sheet.yaml in.xlsx --sheet Part").unwrap_err(),
        "did you mean `Parts`?",
    );
    assert_contains(&project.run("lenswork run dsas/sheet.yaml in.xlsx --sheet notes").unwrap_err(), "no column `zip`");

    // The 1904 date system, with the later element of the same name that has made readers forget it.
    let to_1904 = r#"
import zipfile
extension = '<extLst><ext uri="{1}" xmlns:x15="http://schemas.microsoft.com/office/spreadsheetml/2010/11/main"><x15:workbookPr chartTrackingRefBase="1"/></ext></extLst>'
with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("1904.xlsx", "w") as new:
    for name in old.namelist():
        text = old.read(name).decode()
        new.writestr(name, text.replace("<workbookPr", '<workbookPr date1904="1"').replace("</workbook>", extension + "</workbook>"))
"#;
    project.write("to_1904.py", to_1904);
    assert_eq!(
        project.run("python3 to_1904.py && lenswork run dsas/sheet.yaml 1904.xlsx").unwrap(),
        expected.replace("2020-06-18", "2024-06-19")
    );
}

#[test]
fn a_formula_that_was_never_worked_out_is_no_empty_cell() {
    let project = Project::new(&[("dsas/echo.yaml", ECHO)]);
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["id", "text", "other"]).unwrap();
    sheet.write_with_format(1, 0, 7, &Format::new().set_num_format("000")).unwrap();
    sheet.write_formula(1, 1, Formula::new("1+1").set_result("2")).unwrap().write_formula(1, 2, "2+2").unwrap();
    sheet.write(2, 0, 8).unwrap().write_formula(2, 1, "3+3").unwrap();
    workbook.save(project.path("in.xlsx")).unwrap();
    // As openpyxl writes a formula.
    let unsave = r#"
import sys, zipfile
with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("new.xlsx", "w") as new:
    for name in old.namelist():
        new.writestr(name, old.read(name).decode().replace(sys.argv[1] + "</f><v>0</v>", sys.argv[1] + "</f><v/>"))
"#;
    project.write("unsave.py", unsave);
    let run = |formula| project.run(&format!("python3 unsave.py {formula} && lenswork run dsas/echo.yaml new.xlsx"));
    assert_eq!(run("2+2").unwrap(), "id\ttext\n007\t2\n8\t0\n");
    assert_contains(&run("3+3").unwrap_err(), "row 3: field `text`: its formula has no saved value");
}

#[tokio::test]
async fn a_file_reads_the_same_when_run_uploaded_read_or_looked_up() {
    const FIELDS: &str = "{price: decimal(8,3)}, {due: date}, part name";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let mut workbook = Workbook::new();
    for (name, price) in [("Old", 9.0), ("New", 1.234)] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap().write(0, 0, "Prices").unwrap();
        sheet.write_row(2, 0, ["ID", "Part Name", "Due", "Price"]).unwrap();
        sheet.write_row(3, 0, ["1.000", "µ", "03.04.2027"]).unwrap().write(3, 3, price).unwrap();
    }
    type Options<'a> = &'a [(&'a str, &'a str)];
    let saved: [(Vec<u8>, Options); 6] = [
        ("\u{feff}Prices;;\r\n\r\n Due ;PRICE;note;Part_Name;id\r\n3 Apr 2027;1.234;x;µ;1000\r\n;;;;\r\n".into(), &[]),
        (utf16("\u{feff}sep=:\rid:price:due:part name\r1 000:1.234:20270403:µ"), &[]),
        ("{\"ID\":null}\r{\"id\":1000,\"price\":1.234,\"due\":\"2027-04-03\",\"Part Name\":\"µ\"}\r".into(), &[]),
        (
            b"id~price~due~part name\n1.000~1,234~03.04.2027~\xB5\n".into(),
            &[("separator", "'~'"), ("encoding", "windows-1252"), ("locale", "de")],
        ),
        ("id,price,due,part name\n\"1,000\",1.234,04/03/2027,µ\n".into(), &[("locale", "en-US")]),
        (workbook.save_to_buffer().unwrap(), &[("sheet", "New"), ("locale", "de")]),
    ];

    let project = Project::new(&[("id.csv", "id\n1000\n")]);
    let out = "some: {filter: id > 0}, out: {output: all}";
    project.write("dsas/input.yaml", format!("input: {{fields: [{{id: integer}}, {FIELDS}]}}\nsteps: {{{out}}}"));
    let server = Server::start(&project).await;
    let on = format!("--server {}", server.address);
    for (bytes, given) in saved {
        let flags: String = given.iter().map(|(key, value)| format!(" --{key} {value}")).collect();
        let flags = flags.replace("--locale", "--input-locale");
        let keys: String = given.iter().map(|(key, value)| format!(", {key}: {value}")).collect();
        project.write("files/saved", bytes);
        let read = format!("rows: {{read: {{file: saved, fields: [{{id: integer}}, {FIELDS}]{keys}}}}}");
        let lookup = format!("more: {{lookup: {{file: saved, key: id, fields: [{FIELDS}]{keys}}}}}");
        for (name, step) in [("read", read), ("lookup", lookup)] {
            project.write(
                &format!("{name}.yaml"),
                format!("input: {{fields: [{{id: integer}}]}}\nsteps: {{{step}, {out}}}"),
            );
        }
        for line in [
            format!("run dsas/input.yaml files/saved{flags}"),
            format!("job results {on} $(lenswork job start input files/saved {on} --wait{flags})"),
            "run read.yaml id.csv".to_owned(),
            "run lookup.yaml id.csv".to_owned(),
        ] {
            let rows = project.run(&format!("lenswork {line}"));
            assert_eq!(rows.unwrap(), "id\tprice\tdue\tpart name\n1000\t1.234\t2027-04-03\tµ\n", "{line}{keys}");
        }
    }
}

#[test]
fn a_key_that_could_mean_two_things_never_just_misses() {
    let dsa = |field: &str, fields: &str| {
        format!(
            "input: {{fields: [{field}]}}\nsteps: {{more: {{lookup: {{file: t.csv, key: day, fields: [{fields}]}}}}, out: {{output: all}}}}"
        )
    };
    let project =
        Project::new(&[("typed.yaml", &dsa("{day: date}", "n")), ("text.yaml", &dsa("day", "n, {day: date}"))]);
    let run = |dsa: &str, table: &str, row: &str| {
        project.write("files/t.csv", format!("day,n\n{table},1\n"));
        project.run(&format!("printf 'day\\n{row}' | lenswork run {dsa}.yaml"))
    };
    assert_eq!(run("typed", "no date,0\n13/04/2027", "2027-04-13").unwrap(), "day\tn\n2027-04-13\t1\n");
    assert_contains(
        &run("typed", "03/04/2027", "2027-04-03").unwrap_err(),
        "the key '03/04/2027' is ambiguous: the day or the month may come first; set the step's `locale`",
    );
    assert_contains(&run("text", "2027-04-03", "03/04/2027").unwrap_err(), "line 2: the key '03/04/2027' is ambiguous");
}

fn numbers(rows: u64) -> String {
    (0..rows).fold("n,text\n".to_owned(), |mut text, n| {
        writeln!(text, "{n},{:0>90}", n * 7919 % rows).unwrap();
        text
    })
}

#[test]
fn a_route_that_rejoins_spills_and_keeps_its_order() {
    let dsa = "
input: {fields: [{n: integer}, text]}
steps:
  split: {route: {rare: n % 1000 = 999, common: otherwise}}
  ratio: {from: split.common, map: {r: 6 / (n % 3)}}
  all: {from: [split.rare, ratio.rejected, ratio], output: [n]}";
    let project = Project::new(&[("dsas/rejoin.yaml", dsa), ("in.csv", &numbers(200_000))]);
    let mut expected: Vec<u64> = (0..200_000).collect();
    expected.sort_by_key(|n| (n % 1000 != 999, n % 1000 != 999 && n % 3 != 0));
    let given = project.run("lenswork run dsas/rejoin.yaml in.csv").unwrap();
    assert!(given.lines().skip(1).map(|n| n.parse::<u64>().unwrap()).eq(expected));
}

#[test]
fn sql_sorts_and_joins_more_than_its_memory_holds() {
    let dsa = "
input: {fields: [{n: integer}, text]}
steps:
  pairs: {sql: 'select a.text, b.n from input a join input b on a.text = b.text order by a.text desc'}
  out: {output: [text]}";
    let project =
        Project::new(&[("dsas/big.yaml", dsa), ("lenswork.yaml", "step_memory_mb: 64"), ("in.csv", &numbers(500_000))]);
    let given = project.run("lenswork run dsas/big.yaml in.csv").unwrap();
    assert!(given.lines().skip(1).map(|text| text.parse::<u64>().unwrap()).eq((0..500_000).rev()));
}

#[test]
fn sql_over_a_large_table_keeps_the_order_that_it_depends_on_and_survives_a_wrong_guess() {
    let project = Project::new(&[("lenswork.yaml", "step_memory_mb: 64"), ("in.csv", &numbers(150_000))]);
    let select = |sql: &str| {
        let dsa =
            format!("input: {{fields: [{{n: integer}}, text]}}\nsteps: {{s: {{sql: '{sql}'}}, out: {{output: all}}}}");
        project.write("dsas/big.yaml", dsa);
        let rows = project.run("lenswork run dsas/big.yaml in.csv").unwrap();
        rows.lines().skip(1).map(|n| n.parse().unwrap()).collect::<Vec<u64>>()
    };
    assert!(select("select n from input where n % 2 = 0").into_iter().eq((0..150_000).step_by(2)));
    assert_eq!(select("select last_value(n) as n from input group by n % 3 order by 1"), [149_997, 149_998, 149_999]);
    assert_eq!(select("select max(n) as n from (select n from input limit 5)"), [4]);
    assert_eq!(select("select count(text) as n from input group by n % 2 order by 1"), [75_000, 75_000]);
    // The tables are small enough for a hash join, but the sides that are joined are not.
    let wide = "(select n, repeat(cast(n as text), 100) as wide from input)";
    let joined = format!("select count(*) as n from {wide} a join {wide} b on a.n = b.n and a.wide >= b.wide");
    assert_eq!(select(&joined), [150_000]);
}

#[test]
fn sql_over_a_large_table_gets_the_fields_that_it_reads_without_naming_them() {
    let rows: String = (0..30_000).map(|n| format!("{n},{n:0>400}\n")).collect();
    let project = Project::new(&[("in.csv", &format!("n,Hidden\n{rows}"))]);
    let last = format!("{:0>400}", 29_999);
    for (sql, end) in [
        ("select * from input order by n", &*last),
        ("select t.* from input t order by n", &last),
        ("select b from input as t(a, b) order by a", &last),
        ("select b from (select * from input) as t(a, b) order by a", &last),
        ("with t(a, b) as (select * from input) select b from t order by a", &last),
        ("select * from input |> order by n", &last),
        ("select max(HIDDEN) as m from input", &last),
        ("select count(*) as c from input a natural join input b", "30000"),
        ("select count(*) as c from input where n * 2 >= 0", "30000"),
    ] {
        let dsa = format!(
            "input: {{fields: [{{n: integer}}, Hidden]}}\nsteps: {{s: {{sql: '{sql}'}}, out: {{output: all}}}}"
        );
        project.write("dsas/a.yaml", dsa);
        assert_contains(&project.run("lenswork run dsas/a.yaml in.csv | tail -1").unwrap(), end);
    }
}

#[test]
fn the_longest_chain_runs_and_a_longer_one_is_refused() {
    let project = Project::new(&[("in.csv", "n\n1\n")]);
    let run = |step: &str, terms: usize| {
        let step = step.replace("CHAIN", &vec!["n"; terms].join(" + "));
        project.write(
            "dsas/chain.yaml",
            format!("input: {{fields: [{{n: integer}}]}}\nsteps: {{s: {{{step}}}, out: {{output: [n]}}}}"),
        );
        project.run("lenswork run dsas/chain.yaml in.csv")
    };
    for step in ["map: {n: CHAIN}", "sql: select CHAIN as n from input"] {
        assert_eq!(run(step, 500).unwrap(), "n\n500\n");
        for terms in [2000, 200_000] {
            assert_contains(&run(step, terms).unwrap_err(), "this chains more than 500 operators");
        }
    }
}

#[cfg(not(feature = "ballista"))]
#[test]
fn a_build_without_the_cluster_says_how_to_get_it() {
    let project = Project::new(&[("dsas/a.yaml", "engine: cluster\nsteps: {a: {read: a.csv}, out: {output: all}}")]);
    assert_contains(&project.run("lenswork check").unwrap_err(), "build it with `--features ballista`");
}
