//! The example project, and public data as its authors saved it.

use std::fs;

use crate::support::*;

#[test]
fn the_example_passes_its_own_tests() {
    assert_contains(
        &Project::of_example("parts").run("lenswork check && lenswork test").unwrap(),
        "2 passed, 0 failed",
    );
}

/// The same rows by StartArr, by StartDb from PostgreSQL, and by `lenswork run`.
async fn three_ways_agree(parts: &[(String, String)]) -> [Table; 2] {
    let (project, database) = (Project::of_example("parts"), Postgres::new().await);
    project.write("lenswork.yaml", database.settings().replace("db:", "erp:"));
    let (ids, descriptions): (Vec<_>, Vec<_>) = parts.iter().cloned().unzip();
    database
        .execute(
            "create table parts (id text, description text, plant int); insert into parts values ('other', 'res', 2)",
        )
        .await;
    database
        .client
        .execute("insert into parts select unnest($1::text[]), unnest($2::text[]), 1", &[&ids, &descriptions])
        .await
        .unwrap();
    let lines: Vec<String> = parts.iter().map(|(id, description)| format!("{id}\t{description}")).collect();
    project.write("in.tsv", format!("id\tdescription\n{}", lines.join("\n")));

    let server = Server::start(&project).await;
    let sent = server.start_lines(options("clean_parts"), &lines).await.unwrap();
    let queried = server.start_query(options("clean_stock"), &["1"]).await.unwrap();
    project.run("lenswork run dsas/clean_parts.yaml in.tsv -o '{step}.jsonl'").unwrap();
    let mut outputs = [Table::new(), Table::new()];
    for (step, rows) in ["cleaned", "doubtful"].into_iter().zip(&mut outputs) {
        *rows = server.rows(sent, step).await.unwrap();
        assert!(*rows == server.rows(queried, step).await.unwrap());
        let local = fs::read_to_string(project.path(&format!("{step}.jsonl"))).unwrap();
        let cells = |line| {
            let row: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).unwrap();
            row.values().map(|value| value.as_str().map_or(value.to_string(), str::to_owned)).collect::<Vec<_>>()
        };
        assert!(local.lines().map(cells).eq(rows.iter().cloned()));
    }
    let mut returned: Vec<&String> = outputs.iter().flatten().map(|row| &row[0]).collect();
    returned.sort();
    assert!(returned.into_iter().eq(&ids), "every row comes back once");
    outputs
}

#[tokio::test]
async fn the_example_gives_the_same_rows_every_way() {
    let parts = [("1", "res  4K7 smd"), ("2", "1/2\" glue stick")].map(|(id, text)| (id.to_owned(), text.to_owned()));
    let [cleaned, doubtful] = three_ways_agree(&parts).await;
    assert_eq!(cleaned, [["1", "Resistor, 4.7 kΩ, Surface Mount", "Passives/Resistors"]]);
    assert_eq!(doubtful, [["2", "1/2\" glue stick", "0", "1/2\" glue stick"]]);
}

#[tokio::test]
async fn real_descriptions_give_the_same_rows_every_way() {
    let Some(path) = shared_data("parts.tsv") else { return };
    let text = fs::read_to_string(path).unwrap();
    let mut rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    rows.sort();
    assert_eq!(rows.len(), 4105);
    let [cleaned, doubtful] =
        three_ways_agree(&rows.iter().map(|row| (row[0].to_owned(), row[1].to_owned())).collect::<Vec<_>>()).await;
    assert!(!doubtful.is_empty());
    let resistors: Vec<_> = rows.iter().filter(|row| row[1].starts_with("CHIP RESISTOR")).collect();
    assert!(
        !resistors.is_empty()
            && resistors
                .iter()
                .all(|row| cleaned.iter().any(|clean| clean[0] == row[0] && clean[2] == "Passives/Resistors"))
    );
}

fn read_all(file: &std::path::Path, fields: &str, options: &str) -> Vec<serde_json::Value> {
    let project = Project::new(&[(
        "dsas/all.yaml",
        &format!("input: {{fields: [{fields}], extra: keep}}\nsteps: {{out: {{output: all}}}}"),
    )]);
    let printed =
        project.run(&format!("lenswork run dsas/all.yaml '{}' --format jsonl {options}", file.display())).unwrap();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn csv_spectrum_is_read_right() {
    let Some(folder) = shared_data("csv-spectrum") else { return };
    let files: Vec<_> = fs::read_dir(folder.join("csvs")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 11);
    for file in files {
        let expected = fs::read(folder.join("json").join(file.with_extension("json").file_name().unwrap())).unwrap();
        assert_eq!(
            read_all(&file, "", ""),
            serde_json::from_slice::<Vec<serde_json::Value>>(&expected).unwrap(),
            "{}",
            file.display()
        );
    }
}

#[test]
fn real_bills_of_materials_are_read_whole() {
    let Some(folder) = shared_data("boms") else { return };
    for line in fs::read_to_string(folder.join("expected.tsv")).unwrap().lines().skip(1) {
        let [file, _, encoding, _, _, rows, columns, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        // Only a declared field tells a header from a title above it.
        let field = [("microbit-v1.5.csv", "Description"), ("stack-light.csv", "Id")]
            .iter()
            .find(|(name, _)| *name == file)
            .map_or("", |found| found.1);
        if encoding == "windows-1252" {
            let project =
                Project::new(&[("all.yaml", "input: {fields: [], extra: keep}\nsteps: {out: {output: all}}")]);
            let refusal = project.run(&format!("lenswork run all.yaml '{}'", folder.join(file).display()));
            assert_contains(&refusal.unwrap_err(), "give the file's encoding, such as windows-1252");
        }
        let given = read_all(
            &folder.join(file),
            field,
            if encoding == "windows-1252" { "--encoding windows-1252" } else { "" },
        );
        assert_eq!(
            [given.len(), given[0].as_object().unwrap().len()].map(|count| count.to_string()),
            [rows, columns],
            "{file}"
        );
    }
}
