use super::*;

fn table(columns: usize, rows: usize) -> String {
    let line = |cell: &dyn Fn(usize) -> String| (1..columns).map(|at| "\t".to_owned() + &cell(at)).collect::<String>();
    let rows = (0..rows).map(|row| format!("{row}{}\n", line(&|at| (at + row).to_string())));
    format!("id{}\n{}", line(&|at| format!("the_column_with_number_{at}")), rows.collect::<String>())
}

#[test]
fn a_field_of_a_megabyte_passes_through_every_format_that_can_hold_it() {
    let project = project();
    let rows = format!("id\ttext\n1\t\"{}\"\n2\tshort\n", "µ, \"\"a\"\"\t\n;".repeat(110_000));
    project.write("in.tsv", &rows);
    for format in ["tsv", "csv", "jsonl", "parquet"] {
        let line =
            format!("lenswork run dsas/all.yaml in.tsv -o out.{format} && lenswork run dsas/all.yaml out.{format}");
        assert!(passes(&project, &line).out == rows, "{format}");
    }
    refused(&project, "lenswork run dsas/all.yaml in.tsv -o out.xlsx", "field `text` of result row 1 does not fit");
}

#[test]
fn the_most_columns_pass_and_one_more_is_refused() {
    let project = project();
    project.write("most.tsv", table(20_000, 2));
    assert!(passes(&project, "lenswork run dsas/all.yaml most.tsv").out == table(20_000, 2));
    project.write("wide.tsv", table(20_001, 1));
    file_refused(&project, "wide.tsv", "the header has more than the limit of 20000 columns");
    let keys: String = (0..20_000).map(|at| format!(",\"{at}\":0")).collect();
    project.write("wide.jsonl", format!("{}{{\"id\":2{keys}}}\n", "{\"id\":1}\n".repeat(40_000)));
    file_refused(&project, "wide.jsonl", "the row on line 40001 has more than the limit of 20000 columns");
}

#[test]
fn short_rows_under_a_wide_header_take_little_memory() {
    let project = project();
    project.write("short.tsv", table(10_000, 0) + &"1\n".repeat(100_000));
    file_refused(&project, "short.tsv", "the row on line 2: 1 field where 10000 are due");
}

#[test]
#[ignore = "slow"]
fn time_is_linear_in_the_columns() {
    let project = project();
    for format in ["tsv", "jsonl", "xlsx", "parquet"] {
        let seconds = [2_000, 16_000].map(|columns| {
            let rows = table(columns, 10);
            let fields = rows.lines().next().unwrap().replace('\t', ", ");
            project.write("wide.yaml", ALL.replace("[id]", &format!("[{fields}]")));
            project.write("in.tsv", &rows);
            let run = passes(
                &project,
                &format!("lenswork run wide.yaml in.tsv -o out.{format} && lenswork run wide.yaml out.{format}"),
            );
            assert!(run.out == rows, "{format}");
            run.seconds
        });
        assert!(seconds[1] < 2.0 * 8.0 * seconds[0], "{format}: {seconds:?}");
    }
}

#[test]
#[ignore = "slow"]
fn the_longest_row_passes_and_a_longer_one_is_refused() {
    const MOST: usize = 64 << 20;
    let project = project();
    project.write("most.csv", format!("id,b\n1,{}\n2,b\n", "a".repeat(MOST - 3)));
    assert_eq!(passes(&project, "lenswork run dsas/all.yaml most.csv | wc -c").out.trim(), (MOST + 9).to_string());
    let too_long = "is longer than the limit of 64 MiB";
    for (name, start, filler, end, cause) in [
        ("long.csv", "id,b\n1,", "a", "\n", too_long),
        ("open.csv", "id,b\n1,\"", "a", "\n", "line 2 has an unclosed quote, or is longer than the limit"),
        ("long.jsonl", "{\"id\":\"", "a", "\"}\n", too_long),
        ("header.csv", "id,", "a", "\n", "the header does not end within the limit of the file's first 4 MiB"),
    ] {
        project.write(name, [start, &filler.repeat(MOST), end].concat());
        file_refused(&project, name, cause);
    }
    project.write("commas.csv", format!("id,b\n{}\n", ",".repeat(MOST - 1)));
    file_refused(&project, "commas.csv", "the row on line 2 has more than the limit of 20000 columns");
}
