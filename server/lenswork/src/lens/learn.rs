//! `lenswork lens learn`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{anyhow, ensure};
use clap::Args;
use lenswork_engine::project::MODEL_FILE;
use lenswork_lens::{Example, Value};
use lenswork_tables::names::{count, quote};
use unicode_normalization::UnicodeNormalization;

use super::{Rows, labels, open_lens, print, score::scores};
use crate::{destination, progress::ProgressLine};

#[derive(Args)]
pub struct Learn {
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    columns: labels::LabelColumns,
    /// The folder to write, such as lenses/catalog
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A lens whose terms are to help
    #[arg(long)]
    lens: Option<String>,
    /// The same examples and seed give the same model
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Learn {
    pub fn execute(self) -> anyhow::Result<()> {
        ensure!(
            !self.output.is_file() && self.output.extension().is_none_or(|end| end != "yaml" && end != "yml"),
            "-o names a folder, such as lenses/catalog, and {} is a file's name",
            self.output.display()
        );
        let terms = self.lens.as_deref().map(open_lens).transpose()?.map(|lens| lens.definition.terms.clone());
        let (examples, line) = (self.examples()?, ProgressLine::new());
        eprintln!("learning from {}", count(examples.len() as u64, "text"));
        let progress = |done, all| line.announce(format!("{done} of {all} models learned"));
        let learned = lenswork_lens::learn(examples, terms.unwrap_or_default(), self.seed, progress);
        drop(line);
        let (text, report) = learned.map_err(|cause| anyhow!("{}: {cause}", self.rows.input.display()))?;
        let path = self.output.join(MODEL_FILE);
        destination::write_model(&path, &text)?;

        let parts = [
            ("category", report.categories),
            ("attributes", report.spans),
            ("standard forms", report.standard_forms),
            ("description", report.rewriting),
        ];
        print(format_args!(
            "On {}, each held out from the model that read it:\n",
            count(report.held_out as u64, "text")
        ))?;
        print(scores(parts.into_iter().filter(|(_, score)| score.gold > 0)))?;
        print(format_args!("\nwrote {}", path.display()))
    }

    /// Says what it skips.
    fn examples(&self) -> anyhow::Result<Vec<Example>> {
        let (mut examples, mut empty, mut absent) = (Vec::new(), 0, Vec::new());
        for ((_, text), rows) in labels::read(&self.rows, &self.columns)? {
            let (folded, mut example) = (text.to_lowercase(), Example { text, ..Example::default() });
            for labels in rows {
                example.category = example.category.or(labels.category.filter(|it| !it.is_empty()));
                example.rewritten = example.rewritten.or(labels.rewritten.filter(|it| !it.is_empty()));
                match labels.value {
                    Some((_, written, _)) if written.is_empty() => empty += 1,
                    Some((_, written, _)) if !folded.contains(&written.to_lowercase()) => absent.push(written),
                    Some((attribute, written, standard)) => example.values.push(Value { attribute, written, standard }),
                    None => {}
                }
            }
            let is_labelled = example.category.is_some() || example.rewritten.is_some() || !example.values.is_empty();
            examples.push((is_labelled && !folded.trim().is_empty()).then_some(example));
        }
        let first_absent = absent.first().map(|it| quote(it)).unwrap_or_default();
        let skipped = [
            (empty, "empty value", String::new()),
            (absent.len(), "value", format!(" not in the text, such as {first_absent}")),
            (examples.iter().filter(|it| it.is_none()).count(), "text", " without words or labels".to_owned()),
        ];
        for (number, what, why) in skipped.into_iter().filter(|(number, ..)| *number > 0) {
            eprintln!("skipped {}{why}", count(number as u64, what));
        }
        let mut examples = Vec::from_iter(examples.into_iter().flatten());
        unify(examples.iter_mut().flat_map(|example| &mut example.category).map(|category| ("", category)));
        unify(examples.iter_mut().flat_map(|Example { category, values, .. }| {
            values.iter_mut().map(|value| (category.as_deref().unwrap_or_default(), &mut value.attribute))
        }));
        Ok(examples)
    }
}

/// Labels of one scope that differ only as typing does get their commonest spelling.
fn unify<'a>(labels: impl Iterator<Item = (&'a str, &'a mut String)>) {
    let mut alike = BTreeMap::<(&str, String), BTreeMap<String, Vec<&mut String>>>::new();
    for (scope, label) in labels {
        let plain = label.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).filter(|it| !it.is_whitespace());
        alike.entry((scope, plain.collect())).or_default().entry(label.clone()).or_default().push(label);
    }
    for spellings in alike.into_values() {
        let Some(usual) = spellings.keys().min_by_key(|it| std::cmp::Reverse(spellings[*it].len())).cloned() else {
            continue;
        };
        for (spelling, labels) in spellings.into_iter().filter(|(spelling, _)| *spelling != usual) {
            eprintln!("read the label {} as {}", quote(&spelling), quote(&usual));
            labels.into_iter().for_each(|label| label.clone_from(&usual));
        }
    }
}
