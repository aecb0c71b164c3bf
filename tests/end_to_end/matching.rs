//! Matching on public data, and a project's match models. `tests/scenarios/matching.txt` has the rest.

use std::{collections::HashSet, fs};

use lenswork_matching::Scores;
use serde_json::Value;

use crate::support::{Project, shared_data};

#[test]
fn a_model_links_two_shops_better_than_the_rules() {
    let Some(data) = shared_data("match/abt-buy") else { return };
    let [a, b, train, dev] = ["a", "b", "train", "dev"].map(|name| format!("'{}/{name}.tsv'", data.display()));
    let project = Project::new(&[]);
    project.run(&format!("lenswork match learn {a} {b} {train} -o shops.model")).unwrap();
    let apply = |options: &str| -> Vec<(String, bool)> {
        let printed = project.run(&format!("lenswork match apply {a} {b} {options} --format jsonl")).unwrap();
        let pairs = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let ids = |pair: &Value| ["a_id", "b_id"].map(|key| pair[key].as_str().unwrap()).join("\t");
        pairs.map(|pair| (ids(&pair), pair["match"].as_bool().unwrap())).collect()
    };
    let labels = fs::read_to_string(data.join("dev.tsv")).unwrap();
    let matches: HashSet<&str> = labels.lines().filter_map(|line| line.strip_suffix("\t1")).collect();
    let f1 = |options: &str| {
        let scored = apply(&format!("{options} --pairs {dev}"));
        Scores::of(scored.iter().map(|(ids, is_found)| (*is_found, matches.contains(ids.as_str())))).f1()
    };
    let (learned, by_rules) = (f1("--model shops.model"), f1(""));
    assert!(learned > 0.94 && by_rules > 0.8, "F1 is {learned} with the model and {by_rules} without");

    let among_candidates = apply("").iter().filter(|(ids, _)| matches.contains(ids.as_str())).count();
    assert!(100 * among_candidates >= 97 * matches.len(), "{among_candidates} of {}", matches.len());
}

#[test]
fn distinct_foods_are_hardly_ever_merged() {
    let Some(foods) = shared_data("foods.tsv") else { return };
    let command = format!("lenswork match apply '{}' --fields long_description --min-score 0.5", foods.display());
    let merged = Project::new(&[]).run(&command).unwrap().matches("\ttrue\t").count();
    assert!(merged < 30, "{merged} pairs");
}

#[test]
fn a_changed_model_changes_the_project() {
    let project = Project::new(&[("matchers/parts.model", "one")]);
    let fingerprint = || lenswork_engine::Project::fingerprint(&project.path(""));
    let before = fingerprint();
    project.write("matchers/parts.model", "another");
    assert_ne!(fingerprint(), before);
}
