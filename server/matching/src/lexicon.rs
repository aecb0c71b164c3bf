//! What single words say of a pair: a lone `upgrade` speaks against it, and a lone `new` does not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{corpus::Corpus, evidence::Evidence, probability, record::Word};

const ROUNDS: usize = 12;
const RATE: f32 = 0.15;
const DECAY: f32 = 0.02;
/// A word that fewer records have would only name the examples.
const LEAST_RECORDS: u32 = 4;

/// For each word, its log-odds where only the first record has it, only the second, or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon(BTreeMap<String, [f32; 3]>);

/// A word, and the place of its weight.
pub type Cue = (Word, usize);

pub fn cues(evidence: &Evidence<'_>) -> Vec<Cue> {
    let mut cues = Vec::new();
    for (side, findings) in evidence.findings.iter().enumerate() {
        for finding in findings.iter().filter(|it| it.token.is_wording() && it.token.is_first) {
            if finding.is_missing() {
                cues.push((finding.token.word, side));
            } else if side == 0 {
                cues.push((finding.token.word, 2));
            }
        }
    }
    cues
}

/// A lexicon's weights, by the words of one corpus.
#[derive(Default)]
pub struct WordWeights(foldhash::HashMap<Word, [f32; 3]>);

impl WordWeights {
    /// A logistic regression on what the rules get wrong. An example has its cues, the rules' log-odds, and its label.
    pub fn fit(corpus: &Corpus, examples: &[(&[Cue], f32, bool)], seed: u64) -> Self {
        let (mut weights, mut slope, mut bias) = (Self::default(), 1.0, 0.0);
        let (mut order, mut random) = (examples.to_vec(), fastrand::Rng::with_seed(seed));
        for round in 0..ROUNDS {
            let rate = RATE / (1.0 + round as f32 / 2.0);
            random.shuffle(&mut order);
            for &(cues, by_rules, is_match) in &order {
                let error = f32::from(is_match) - probability(bias + slope * by_rules + weights.sum(cues));
                (bias, slope) = (bias + 0.2 * rate * error, slope + 0.02 * rate * error * by_rules);
                for &(word, place) in cues.iter().filter(|(word, _)| corpus.count(*word) >= LEAST_RECORDS) {
                    let of_word = weights.0.entry(word).or_default();
                    of_word[place] += rate * (error - DECAY * of_word[place]);
                    // What a lone word says in one record, it mostly says in the other too.
                    if place < 2 {
                        of_word[1 - place] += 0.5 * rate * error;
                    }
                }
            }
        }
        weights
    }

    fn each(&self, cues: &[Cue]) -> impl Iterator<Item = f32> {
        cues.iter().filter_map(|(word, place)| Some(self.0.get(word)?[*place]))
    }

    fn sum(&self, cues: &[Cue]) -> f32 {
        self.each(cues).sum()
    }

    /// Their sum, and the worst.
    pub fn features(&self, cues: &[Cue]) -> [f32; 2] {
        self.each(cues).fold([0.0; 2], |[sum, worst], weight| [sum + weight, worst.min(weight)])
    }

    pub fn to_lexicon(&self, corpus: &Corpus) -> Lexicon {
        let rounded = self.0.iter().map(|(word, weights)| (word, weights.map(|it| (it * 100.0).round() / 100.0)));
        let telling = rounded.filter(|(_, weights)| weights.iter().any(|weight| weight.abs() > 0.01));
        Lexicon(telling.map(|(word, weights)| (corpus.vocabulary.text(*word).to_owned(), weights)).collect())
    }
}

impl Lexicon {
    pub fn weights(&self, corpus: &Corpus) -> WordWeights {
        WordWeights(self.0.iter().filter_map(|(text, it)| Some((corpus.vocabulary.find(text)?, *it))).collect())
    }
}
