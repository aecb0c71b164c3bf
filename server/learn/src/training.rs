//! Learns a model from all examples, and scores and calibrates it with others that have each lacked a part of them.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::{
    Example, Model, Opinion, calibration::Curve, classifier::Classifier, familiarity::Familiarity,
    normalizer::Normalizer, rewriter::Rewriter, tagger::Tagger, text,
};

const FEWEST_EXAMPLES: usize = 10;
const MOST_CATEGORIES: usize = 20_000;
const MOST_ATTRIBUTES: usize = 5_000;
const FOLDS: u64 = 5;
/// Held-out texts that are enough to score and calibrate on.
const ENOUGH: usize = 1500;

/// Of slots, each of which has one answer at most.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub gold: u64,
    pub answered: u64,
    pub right: u64,
}

#[derive(Debug, Default)]
pub struct Report {
    pub held_out: usize,
    pub categories: Score,
    /// An attribute's best span is right if it is any of its values, and then so is its standard form.
    pub spans: Score,
    pub standard_forms: Score,
    pub rewriting: Score,
}

impl Score {
    pub fn add(&mut self, more: Self) {
        *self = Self {
            gold: self.gold + more.gold,
            answered: self.answered + more.answered,
            right: self.right + more.right,
        };
    }

    fn count(&mut self, answer: Option<bool>) -> bool {
        let is_right = answer == Some(true);
        self.add(Self { gold: 1, answered: answer.is_some().into(), right: is_right.into() });
        is_right
    }
}

fn with<'a>(examples: &[&'a Example], has: fn(&Example) -> bool) -> Vec<&'a Example> {
    examples.iter().copied().filter(|example| has(example)).collect()
}

type Test = fn(&Example) -> bool;

const LABELS: [(&str, Test); 3] = [
    ("a category", |example| example.category.is_some()),
    ("an attribute's value", |example| !example.values.is_empty()),
    ("a rewritten form", |example| example.rewritten.is_some()),
];

fn check(examples: &[&Example]) -> Result<(), String> {
    let counts = LABELS.map(|(_, has)| with(examples, has).len());
    if let Some(((label, _), count)) = LABELS.iter().zip(counts).find(|(_, count)| (1..FEWEST_EXAMPLES).contains(count))
    {
        return Err(format!(
            "too few texts have {label} to learn from: {count}; it takes {FEWEST_EXAMPLES}, and a few hundred to learn well"
        ));
    }
    let categories: BTreeSet<&String> = examples.iter().flat_map(|example| &example.category).collect();
    let attributes: BTreeSet<&String> =
        examples.iter().flat_map(|example| &example.values).map(|it| &it.attribute).collect();
    match (categories.first(), counts) {
        (_, [0, 0, 0]) => Err(format!(
            "no text has a label; it takes {FEWEST_EXAMPLES} labelled texts, and a few hundred to learn well"
        )),
        (Some(only), [_, 0, 0]) if categories.len() == 1 => {
            Err(format!("all texts have the one category `{only}`; add examples of at least one other"))
        }
        _ if categories.len() == counts[0] && counts[0] > 0 => {
            Err("no two texts have the same category; give several examples of each".to_owned())
        }
        _ if categories.len() > MOST_CATEGORIES || attributes.len() > MOST_ATTRIBUTES => {
            Err(format!("a lens learns at most {MOST_CATEGORIES} categories and {MOST_ATTRIBUTES} attributes"))
        }
        _ => Ok(()),
    }
}

fn fit(examples: &[&Example], seed: u64) -> Model {
    let [categorized, tagged, rewritten] = LABELS.map(|(_, has)| Some(with(examples, has)).filter(|it| !it.is_empty()));
    let categories: BTreeSet<&String> = examples.iter().flat_map(|example| &example.category).collect();
    let tagger = tagged.map(|examples| Tagger::learn(&examples, seed));
    let mut pairs = BTreeMap::<usize, Vec<(&str, &str)>>::new();
    for value in examples.iter().flat_map(|example| &example.values) {
        let attribute = tagger.as_ref().and_then(|tagger| tagger.attributes.get_index_of(&value.attribute));
        attribute
            .zip(value.standard.first())
            .into_iter()
            .for_each(|(at, form)| pairs.entry(at).or_default().push((&value.written, form)));
    }
    Model {
        classifier: categorized.filter(|_| categories.len() > 1).map(|examples| Classifier::learn(&examples, seed)),
        only_category: categories.first().filter(|_| categories.len() == 1).map(|only| (*only).clone()),
        normalizers: pairs.into_iter().map(|(attribute, pairs)| (attribute, Normalizer::learn(&pairs, seed))).collect(),
        rewriter: rewritten.map(|examples| Rewriter::learn(&examples, seed)),
        familiarity: Familiarity::learn(examples),
        curves: Default::default(),
        tagger,
    }
}

/// `progress` hears how many models are done, and of how many. The error says what the examples lack.
pub fn learn(
    examples: &[Example],
    seed: u64,
    progress: impl Fn(usize, usize) + Sync,
) -> Result<(Model, Report), String> {
    let examples = Vec::from_iter(examples);
    check(&examples)?;
    let folds = (ENOUGH * FOLDS as usize).div_ceil(examples.len()).min(FOLDS as usize);
    // The same text is never on both sides.
    let fold_of = |example: &Example| (text::join(seed, text::word(&example.text)) % FOLDS) as usize;
    let done = std::sync::atomic::AtomicUsize::new(0);
    progress(0, folds + 1);
    let models = (0..folds + 1).into_par_iter().with_max_len(1).map(|fold| {
        let model =
            fit(&Vec::from_iter(examples.iter().copied().filter(|it| fold == folds || fold_of(it) != fold)), seed);
        progress(1 + done.fetch_add(1, std::sync::atomic::Ordering::Relaxed), folds + 1);
        model
    });
    let mut models: Vec<Model> = models.collect();
    let mut shares = Vec::new();
    let (mut whole, mut report, mut answers) =
        (models.pop().unwrap_or_default(), Report::default(), [const { Vec::new() }; 3]);
    for (example, model) in examples.iter().filter_map(|example| Some((example, models.get(fold_of(example))?))) {
        let read = |known| model.read_uncalibrated(&example.text, &example.hints, known, |_| None);
        // The attributes are judged with the category given, so that no mistake counts twice.
        let (blind, informed) = (read(""), read(example.category.as_deref().unwrap_or_default()));
        let outcomes = [
            example
                .category
                .as_ref()
                .filter(|_| whole.classifier.is_some())
                .map(|gold| report.categories.count(blind.category.map(|it| it == gold))),
            report.count_values(example, &informed),
            example.rewritten.as_ref().map(|gold| {
                report.rewriting.count(blind.rewritten.as_ref().map(|it| it.split(' ').eq(gold.split_whitespace())))
            }),
        ];
        for ((answers, is_right), confidence) in
            answers.iter_mut().zip(outcomes).zip([blind.chances[0], informed.chances[1], blind.chances[2]])
        {
            answers.extend(is_right.map(|is_right| (confidence.unwrap_or(0.0), is_right)));
        }
        shares.push(model.familiarity.read(&example.text, &example.hints).1);
        report.held_out += 1;
    }
    whole.familiarity.calibrate(shares);
    Ok((Model { curves: answers.map(Curve::fit), ..whole }, report))
}

impl Report {
    /// Returns whether all of the example's attributes are right, if it has any.
    fn count_values(&mut self, example: &Example, opinion: &Opinion<'_>) -> Option<bool> {
        let attributes: BTreeSet<&String> = example.values.iter().map(|value| &value.attribute).collect();
        let outcomes = attributes.into_iter().map(|attribute| {
            let (gold, text) = (|| example.values.iter().filter(|value| value.attribute == *attribute), &example.text);
            let best = opinion.values.iter().find(|finding| finding.attribute == attribute);
            let is_span = self.spans.count(best.map(|it| gold().any(|value| value.written == text[it.bytes.clone()])));
            let mut forms = gold().flat_map(|value| &value.standard).peekable();
            if forms.peek().is_none() {
                is_span
            } else {
                self.standard_forms.count(best.map(|it| forms.any(|form| form == it.value(text))))
            }
        });
        outcomes.reduce(|all, next| all && next)
    }
}
