//! Learned lenses on public data and on random text. `tests/scenarios/learning.txt` has their commands.

use std::{fs, sync::LazyLock};

use proptest::prelude::*;
use regex::Regex;

use super::{lens, reader};
use crate::support::*;

#[test]
fn quality_is_calibrated_on_shop_titles() {
    let Some(folder) = shared_data("extract/oa-mine") else { return };
    let command = format!(
        "lenswork lens learn '{0}/dev.tsv' -o m >/dev/null && lenswork lens score m '{0}/train.tsv'",
        folder.display()
    );
    let printed = Project::new(&[]).run(&command).unwrap();
    let bands = Regex::new(r"(?m)^(\d+)-\d+ +(\d+) +([\d.]+)%").unwrap();
    let bands = bands.captures_iter(&printed).map(|band| [1, 2, 3].map(|at| band[at].parse::<f64>().unwrap()));
    let (gap, texts) = bands
        .fold((0.0, 0.0), |(gap, all), [from, texts, right]| (gap + texts * (from + 5.0 - right).abs(), all + texts));
    assert!(texts > 1000.0 && gap / texts < 10.0, "{printed}");
}

static CATALOG: LazyLock<String> = LazyLock::new(|| {
    let project = Project::of_example("catalog");
    project.run("lenswork lens learn examples.csv -o m --lens fasteners").unwrap();
    fs::read_to_string(project.path("m/model.yaml")).unwrap()
});

#[test]
fn any_text_is_read_and_its_values_are_spans_of_it() {
    let lenses = lens(&CATALOG);
    let words = "(gloves|blk|HSS|7\\.5|mm|10 pcs|size L|İß|é\u{301}|钻头|\\PC{0,3}| |,|\t){0,40}";
    let config = proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(text in words)| {
        let mut reader = reader(&lenses, "");
        let reading = reader.read(&text, "");
        let spans = reading.explain(&text).spans;
        prop_assert!(reading.quality <= 100 && spans.iter().all(|span| text.get(span.range.clone()).is_some()));
        for (name, mut values) in reading.attributes() {
            prop_assert!(values.all(|value| spans.iter().any(|span| span.rule.starts_with(name) && span.value == value)));
        }
    });
}

#[test]
fn a_text_unlike_the_examples_has_a_low_quality() {
    let rows = (0..60).map(|n| format!("rye bread {n} sliced,Bread\nbeef steak {n} lean,Meat\n"));
    let project = Project::new(&[("examples.csv", &format!("text,category\n{}", String::from_iter(rows)))]);
    project.run("lenswork lens learn examples.csv -o m").unwrap();
    let lenses = lens(&fs::read_to_string(project.path("m/model.yaml")).unwrap());
    let mut reader = reader(&lenses, "");
    for text in ["lean beef steak", "Acme rye bread, sliced"] {
        assert!(reader.read(text, "").quality > 85, "{text}");
    }
    for text in ["sliding door", "bread knife with wooden handle", "12"] {
        let reading = reader.read(text, "");
        assert!(reading.category().is_some() && reading.quality < 20, "{text}");
        assert!(reading.explain(text).doubts.iter().any(|doubt| doubt.contains("few of the text's words")));
    }
}

#[test]
fn a_long_text_is_read_and_explained_in_linear_time() {
    let lenses = lens(&format!("{}terms: {{Nitrile: [nitr]}}", *CATALOG));
    let text = "nitr gloves zorbly ".repeat(50_000);
    let (mut reader, start) = (reader(&lenses, ""), std::time::Instant::now());
    let reading = reader.read(&text, "");
    assert!(reading.unparsed.matches("zorbly").count() > 49_000 && reading.explain(&text).spans.len() > 99_000);
    assert!(start.elapsed().as_secs() < 20);
}
