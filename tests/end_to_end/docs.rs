//! Keeps the READMEs true, and the reference pages in step with the code. `UPDATE_GENERATED=1` writes those anew.

use std::{collections::HashSet, fmt::Write, fs};

use serde_json::Value;

use crate::support::{Project, api, assert_contains, repository};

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
    require_current("docs/keys.md", &page);
}

fn require_current(name: &str, page: &str) {
    let path = repository().join(name);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "{name} is stale: run the tests with UPDATE_GENERATED=1");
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

#[test]
fn the_warehouse_example_does_what_its_readme_says() {
    let project = Project::of_example("warehouse");
    let printed = project.run("rm -f *.db*; grep '^lenswork' README.md | bash -e").unwrap();
    let counts = ["3\t0", "0\t1", "0\t0"].map(|counts| format!("rows_inserted\trows_updated\n{counts}\n")).concat();
    assert_contains(
        &printed,
        &(counts + "id\tdescription\tcategory\n1\tResistor, 10 kΩ, 5%, 0402\tPassives/Resistors\n2\tCap"),
    );
}

#[test]
fn the_page_of_methods_is_current() {
    let mut page = "# Methods of scripts and expressions

This page is generated from the code. [Substitutions](substitutions.md) explains those that are not Java's.

| of | members |
|---|---|
"
    .to_owned();
    for (owner, members) in lenswork_script::names_of_methods() {
        writeln!(page, "| {owner} | `{}` |", members.join("` `").replace("()", "")).unwrap();
    }
    require_current("docs/methods.md", &page);
}

#[test]
fn the_nightly_example_does_what_its_readme_says() {
    let project = Project::of_example("nightly");
    let printed = project.run("rm -rf *.db* files/reports; grep '^lenswork' README.md | bash -e").unwrap();
    assert_contains(&printed, "berlin\ttrue\t2\t\nlyon\ttrue\t2\t\nporto\tfalse\t0\t");
    assert_eq!(project.run("ls files/reports | xargs").unwrap(), "2026-12-31.csv 2027-01-04.csv\n");
}

#[test]
fn the_review_example_does_what_its_readme_says() {
    let printed = Project::of_example("review").run("grep '^lenswork\\|^printf' README.md | bash 2>&1").unwrap();
    assert_contains(&printed, "error: job 1 waits for review");
    assert_contains(&printed, "\tPassives/Resistors\n2\tThermal pad, 20 x 20 mm\tThermal\n");
    assert_contains(
        &printed,
        "id\ttext\tcategory\tnormalized\n2\tthermal pad 20x20mm\tThermal\tThermal pad, 20 x 20 mm\n",
    );
}

#[test]
fn the_catalog_example_does_what_its_readme_says() {
    let printed = Project::of_example("catalog").run("rm -rf lenses; grep '^lenswork' README.md | bash 2>&1").unwrap();
    assert_contains(&printed, "\n8\thard hat YEL ABS\tSafety/Helmets\tABS\tYellow\n");
    let (products, duplicates) =
        printed.rsplit_once("id\ttext\tcategory").unwrap().1.split_once("id\tmatch_id").unwrap();
    assert_eq!(products.lines().count(), 1 + 8, "{printed}");
    assert!(duplicates.contains("\n2\t1\t") && duplicates.contains("\n5\t4\t"), "{printed}");
}

#[test]
fn the_tutorial_gives_what_it_shows() {
    let (page, project) = (fs::read_to_string(repository().join("docs/tutorial.md")).unwrap(), Project::new(&[]));
    let (mut printed, mut compared) = (String::new(), 0);
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match (language, block.split_once('\n').unwrap()) {
            ("csv" | "yaml", (name, content)) => project.write(name.trim_start_matches("# "), content),
            ("sh", _) => printed = project.run(&format!("exec 2>&1\n{block}true")).unwrap(),
            ("text", _) => {
                assert_eq!(printed, block);
                compared += 1;
            }
            _ => {}
        }
    }
    assert_eq!(compared, 3);
}

#[test]
fn the_supplier_example_does_what_its_readme_says() {
    let project = Project::of_example("supplier");
    let printed = project.run("grep '^lenswork' README.md | bash 2>&1").unwrap();
    assert_contains(&printed, "id\tkept\nA-3\tA-1\nA-4\tA-2\nA-6\tA-2\n");
    project.write("dsas/look.yaml", "input: {fields: [id, price]}\nsteps: {out: {output: all}}");
    let parts = project.run("lenswork run dsas/look.yaml parts.xlsx").unwrap();
    assert_eq!(parts, "id\tprice\nA-1\t0.0035\nA-2\t0.009\nA-5\t0.004\n");
}

fn help_of(command: &str, project: &Project, page: &mut String) {
    let help = project.run(&format!("{command} -h")).unwrap();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // The cluster's commands are not in every build, and have a page of their own.
    let below: Vec<&str> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|it| !["help", "cluster"].contains(it))
        .collect();
    if below.is_empty() {
        let lines = help.lines().map(str::trim_end).filter(|line| !line.contains("-h, --help"));
        write!(page, "\n## `{command}`\n\n```text\n{}\n```\n", lines.collect::<Vec<_>>().join("\n")).unwrap();
    }
    below.iter().for_each(|name| help_of(&format!("{command} {name}"), project, page));
}

#[test]
fn the_page_of_commands_is_current() {
    let mut page =
        "# Commands\n\nThis page is generated from `--help`. `lenswork cluster` is in [the cluster's page](cluster.md).\n".to_owned();
    help_of("lenswork", &Project::new(&[]), &mut page);
    require_current("docs/commands.md", &page);
}

#[test]
fn the_table_of_errors_has_every_reason() {
    let page = fs::read_to_string(repository().join("docs/server.md")).unwrap();
    let reasons: Vec<_> = (1..).map_while(|number| api::ErrorReason::try_from(number).ok()).collect();
    assert!(reasons.len() > 20);
    for reason in reasons {
        let name = reason.as_str_name().trim_start_matches("ERROR_REASON_");
        assert_contains(&page, &format!("| `{name}` | {} |", reason as i32));
    }
}

#[test]
fn the_manuals_dsas_have_no_mistakes() {
    let settings = "
connections: {erp: {url: 'sqlite:erp.db'}, warehouse: {url: 'sqlite:warehouse.db'}}
mail: {url: 'smtp://127.0.0.1:1', from: jobs@example.com}
ftp: {CompanyCFG: {url: 'ftp://user@127.0.0.1:1/'}}
calendars: {office: {weekend: [sat, sun]}}";
    let files = [("lenswork.yaml", settings), ("lenses/parts.yaml", "import: [electronics]")];
    let (project, mut samples) = (Project::new(&files), 0);
    for page in repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&page).unwrap_or_default();
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("yaml\n"));
        for block in blocks.filter(|block| block.lines().any(|line| line.starts_with("steps:"))) {
            samples += 1;
            project.write(
                &format!("dsas/{}_{samples}.yaml", page.file_stem().unwrap().display()),
                block.replace("engine: cluster", ""),
            );
        }
    }
    assert!(samples > 8);
    project.run("lenswork check").unwrap();
}
