//! Keeps the README true, and `docs/keys.md` in step with the types that parse the files. `UPDATE_GENERATED=1` writes
//! that page anew.

use std::{collections::HashSet, fmt::Write, fs};

use serde_json::Value;

use crate::support::{Project, repository};

const INTRODUCTION: &str = "# Keys of the project's files

This page is generated from the types that read the files. `lenswork schema dsa|lens|template|settings|test` prints the same
as JSON Schema, for an editor. A key in bold is required.
";

fn section(page: &mut String, level: &str, name: &str, schema: &Value) {
    let text = |schema: &Value| {
        schema["description"].as_str().unwrap_or_else(|| panic!("{name} lacks a description")).replace('\n', " ")
    };
    write!(page, "\n{level} {name}\n\n{}\n\n| key | meaning |\n|---|---|\n", text(schema)).unwrap();
    for (key, property) in schema["properties"].as_object().unwrap() {
        let bold = if schema["required"].as_array().is_some_and(|keys| keys.contains(&key.as_str().into())) {
            "**"
        } else {
            ""
        };
        writeln!(page, "| {bold}`{key}`{bold} | {} |", text(property)).unwrap();
    }
}

#[test]
fn the_page_of_keys_is_current() {
    let (mut page, mut seen) = (INTRODUCTION.to_owned(), HashSet::new());
    for kind in ["dsa", "lens", "template", "settings", "test"] {
        let schema: Value =
            serde_json::from_str(&Project::new(&[]).run(&format!("lenswork schema {kind}")).unwrap()).unwrap();
        section(&mut page, "##", schema["title"].as_str().unwrap(), &schema);
        for (name, part) in schema["$defs"].as_object().unwrap() {
            if part.get("properties").is_some() && seen.insert(name.clone()) {
                section(&mut page, "###", name, part);
            }
        }
    }
    let path = repository().join("docs/keys.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/keys.md is stale: run the tests with UPDATE_GENERATED=1");
}

#[test]
fn the_readmes_first_example_gives_what_it_shows() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let command = readme.lines().find(|line| line.starts_with("lenswork lens apply")).unwrap();
    let printed = Project::new(&[]).run(&format!("cd '{}' && {command}", repository().display())).unwrap();
    let shown = readme.lines().filter(|line| line.ends_with("Passives/Resistors |"));
    let shown: Vec<String> =
        shown.map(|line| line.trim_end_matches(" |").split(" | ").skip(1).collect::<Vec<_>>().join("\t")).collect();
    assert_eq!(shown.len(), 3);
    assert_eq!(printed.lines().skip(1).collect::<Vec<_>>(), shown);
}
