//! Runs the scripts in `tests/scenarios/`. `UPDATE_GENERATED=1` records their output anew; read that diff as code.
//!
//! A script is a series of blocks. `--- PATH` writes the lines below it to a file (or runs them as SQL, for a `.db`).
//! `$ COMMAND` runs a shell command; below it stand its output and, behind `! `, its errors. `## ` starts a comment.

use std::fs;

use crate::support::{Project, repository};

/// Plays a script with these environment `variables`, and gives each block that comes out otherwise.
pub fn differences(name: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let path = repository().join(format!("tests/scenarios/{name}.txt"));
    let script = fs::read_to_string(&path).unwrap();
    let mut blocks: Vec<String> = Vec::new();
    for line in script.split_inclusive('\n') {
        match blocks.last_mut() {
            Some(block) if !["--- ", "$ ", "## "].iter().any(|start| line.starts_with(start)) => block.push_str(line),
            _ => blocks.push(line.to_owned()),
        }
    }

    let project = Project::new(&[]);
    let played: Vec<String> = blocks.iter().map(|block| play_block(&project, block, variables)).collect();
    if std::env::var_os("UPDATE_GENERATED").is_some() && variables.is_empty() {
        fs::write(path, played.concat()).unwrap();
        return Vec::new();
    }
    let differing = blocks.iter().zip(played).filter(|(expected, given)| *expected != given);
    differing.map(|(expected, given)| format!("in {name}.txt, expected\n{expected}\nbut got\n{given}")).collect()
}

fn play_block(project: &Project, block: &str, variables: &[(&str, &str)]) -> String {
    let (head, body) = block.split_once('\n').unwrap();
    match head.split_once(' ').unwrap() {
        ("---", file) if file.ends_with(".db") => {
            rusqlite::Connection::open(project.path(file)).unwrap().execute_batch(body).unwrap()
        }
        ("---", file) => project.write(file, body.trim_end_matches('\n').to_owned() + "\n"),
        ("$", command) => {
            let output = project.shell(command).envs(variables.iter().copied()).output().unwrap();
            let errors: String =
                String::from_utf8_lossy(&output.stderr).lines().map(|line| format!("! {line}\n")).collect();
            let has_error = errors.lines().any(|line| !line.starts_with("! warning: "));
            assert_eq!(output.status.success(), !has_error, "{command} ended with {}: {errors}", output.status);
            let gap = if block.ends_with("\n\n") { "\n" } else { "" };
            return format!("{head}\n{}{errors}{gap}", String::from_utf8_lossy(&output.stdout));
        }
        _ => {}
    }
    block.to_owned()
}

macro_rules! scenarios {
    ($($name:ident),*) => {
        $(#[test]
        fn $name() {
            let differences = differences(stringify!($name), &[]);
            assert!(differences.is_empty(), "{}", differences.join("\n"));
        })*

        #[test]
        fn every_script_is_played() {
            assert_eq!(fs::read_dir(repository().join("tests/scenarios")).unwrap().count(), [$(stringify!($name)),*].len());
        }
    };
}

scenarios!(
    built_in_lenses,
    check,
    command_line,
    executor,
    expressions,
    file_steps,
    input_files,
    learning,
    lenses,
    loading,
    lookup,
    matching,
    people,
    procedures,
    routing,
    schedules,
    sql,
    sqlite,
    step_keys,
    substitutions,
    variables
);
