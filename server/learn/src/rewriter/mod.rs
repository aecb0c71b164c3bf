//! Rewriting: each word becomes one of the phrases that it might, as its neighbours suggest.

mod align;
mod memory;

use foldhash::HashMap;
use memory::{Choice, Memory};
use serde::{Deserialize, Serialize};

use crate::{
    Example,
    sparse::{Key, key},
    text::{self, Feature, bucket, feature, join},
};

/// Aligning takes time with the square of the length.
pub const MOST_WORDS: usize = 120;
const SCALE: f32 = 256.0;

#[derive(Serialize, Deserialize)]
pub struct Rewriter {
    memory: Memory,
    #[serde(with = "crate::sparse::sorted")]
    weights: HashMap<Key, i16>,
}

/// A text that is being rewritten.
struct Scene<'a> {
    memory: &'a Memory,
    words: &'a [&'a str],
    /// Whether it has no small letters, or no capitals.
    style: u64,
    /// The last word that has been written, the phrase that the word before has become, and that word's kind of change.
    written: [Feature; 2],
}

impl<'a> Scene<'a> {
    fn new(memory: &'a Memory, words: &'a [&'a str]) -> Self {
        let has = |is: fn(char) -> bool| u64::from(words.iter().skip(1).any(|word| word.contains(is)));
        Self { memory, words, style: has(char::is_lowercase) * 2 + has(char::is_uppercase), written: [0; 2] }
    }

    /// `own` are the pairs of words that the example being learned from has there, which must not count.
    fn features(&self, at: usize, choice: &Choice, own: Option<[Feature; 3]>, out: &mut Vec<Key>) {
        let near = |by: isize| at.checked_add_signed(by).and_then(|at| self.words.get(at)).copied().unwrap_or("");
        let [second_before, before, word, after, second_after] = [-2, -1, 0, 1, 2].map(|by| text::word(near(by)));
        let (phrase, shape, next) =
            (text::hash(&choice.phrase), text::shape(near(0)), self.memory.commonest(near(1)).unwrap_or(near(1)));
        let (first, last) =
            ends(&choice.phrase).unwrap_or((text::hash(next.split(' ').next().unwrap_or("")), self.written[0]));
        let next = text::hash(next.split(' ').next().unwrap_or(""));
        let usage = |feature: Feature| {
            bucket(
                (self.memory.usage(feature).saturating_sub(own.is_some_and(|own| own.contains(&feature)).into()))
                    .min(64) as usize,
            )
        };
        let (is_empty, place) =
            (u64::from(choice.phrase.is_empty()), at.min(2) as u64 + 3 * u64::from(at + 1 == self.words.len()));
        out.clear();
        out.extend(
            [
                feature(1, [phrase]),
                feature(2, [phrase, word]),
                feature(3, [phrase, text::hash(near(0)), self.style]),
                feature(4, [phrase, shape, place]),
                feature(5, [phrase, self.written[1]]),
                feature(6, [phrase, word, self.written[1]]),
                feature(7, [phrase, next]),
                feature(8, [phrase, word, after]),
                feature(9, [phrase, word, before]),
                feature(10, [phrase, second_after]),
                feature(11, [phrase, second_before]),
                feature(12, [phrase, word, place]),
                feature(13, [phrase, text::shape(near(1))]),
                feature(14, [phrase, text::shape(near(-1))]),
                feature(15, [usage(first), is_empty, choice.phrase.contains(' ').into()]),
                feature(16, [usage(join(self.written[0], first)), is_empty]),
                feature(17, [usage(join(last, next)), is_empty]),
                feature(18, [text::shape(&choice.phrase), shape, self.style]),
                feature(19, [phrase, shape, bucket(near(0).len())]),
                // It may be part of what the word before has become.
                feature(
                    20,
                    [is_empty, (self.written[1] == text::hash(&[near(-1), near(0)].concat().to_lowercase())).into()],
                ),
            ]
            .map(key),
        );
        out.extend(
            self.words
                .iter()
                .skip(at.saturating_sub(4))
                .take(9)
                .map(|other| key(feature(21, [phrase, word, text::word(other)]))),
        );
        for reason in &choice.reasons {
            out.extend(
                [*reason, feature(22, [*reason, shape, self.style]), feature(23, [*reason, usage(first).min(4)])]
                    .map(key),
            );
        }
    }

    fn write(&mut self, phrase: &str) {
        self.written = [ends(phrase).map_or(self.written[0], |(_, last)| last), text::hash(phrase)];
    }
}

/// A word also ends with a comma or a semicolon, as in `BEEF,RIB,CKD`, unless that stands between digits.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in text.split_whitespace() {
        let mut start = 0;
        for (at, _) in run.match_indices([',', ';']) {
            let is_in_number = run[..at].ends_with(char::is_numeric) && run[at + 1..].starts_with(char::is_numeric);
            if !is_in_number && at + 1 < run.len() {
                words.push(&run[start..=at]);
                start = at + 1;
            }
        }
        words.push(&run[start..]);
    }
    words
}

/// The first and the last word.
fn ends(phrase: &str) -> Option<(Feature, Feature)> {
    let mut words = phrase.split_whitespace().map(text::hash);
    words.next().map(|first| (first, words.next_back().unwrap_or(first)))
}

/// Turns scores into probabilities.
fn softmax(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

impl Rewriter {
    pub fn learn(examples: &[&Example], seed: u64) -> Self {
        let pairs = examples
            .iter()
            .filter_map(|it| Some((words(&it.text), Vec::from_iter(it.rewritten.as_ref()?.split_whitespace()))));
        let pairs: Vec<_> = pairs.filter(|(words, target)| words.len().max(target.len()) <= MOST_WORDS).collect();
        let aligned = align::align(&pairs);
        let texts =
            || pairs.iter().zip(&aligned).filter_map(|((words, _), phrases)| Some((&words[..], phrases.as_deref()?)));
        let memory = Memory::new(texts());

        // For each word: the features of each choice, and which is right.
        let mut lessons: Vec<(Vec<Vec<Key>>, usize)> = Vec::new();
        for (words, phrases) in texts() {
            let mut scene = Scene::new(&memory, words);
            for (at, phrase) in phrases.iter().enumerate() {
                let choices = memory.choices(words[at], Some(phrase));
                let next = phrases[at + 1..].iter().find_map(|it| ends(it)).map_or(0, |(first, _)| first);
                let (first, last) = ends(phrase).unwrap_or((next, scene.written[0]));
                if let Some(right) =
                    choices.iter().position(|choice| choice.phrase == *phrase).filter(|_| choices.len() > 1)
                {
                    let mut features = vec![Vec::new(); choices.len()];
                    let own = Some([first, join(scene.written[0], first), join(last, next)]);
                    choices.iter().zip(&mut features).for_each(|(choice, out)| scene.features(at, choice, own, out));
                    lessons.push((features, right));
                }
                scene.write(phrase);
            }
        }
        Self { memory, weights: fit(lessons, seed) }
    }

    /// The rewritten text, and the confidence in all of it. `fixed` says what a word becomes, where a rule knows.
    pub fn rewrite(&self, text: &str, fixed: impl Fn(&str) -> Option<String>) -> (String, f32) {
        let words = words(text);
        let (mut scene, mut out, mut confidence, mut features) =
            (Scene::new(&self.memory, &words), String::new(), 1.0, Vec::new());
        for (at, word) in words.iter().enumerate() {
            let only = fixed(word).map(|phrase| vec![Choice { phrase, reasons: Vec::new() }]);
            let choices = only.unwrap_or_else(|| self.memory.choices(word, None));
            let scores = choices.iter().map(|choice| {
                (choices.len() > 1).then(|| scene.features(at, choice, None, &mut features));
                features.iter().flat_map(|key| self.weights.get(key)).map(|weight| f32::from(*weight)).sum::<f32>()
                    / SCALE
            });
            let mut chances: Vec<f32> = scores.collect();
            softmax(&mut chances);
            let Some((choice, chance)) = choices.iter().zip(chances).min_by(|one, other| other.1.total_cmp(&one.1))
            else {
                continue;
            };
            // What a word has never been seen to become may be none of the choices.
            confidence *= chance * if self.memory.commonest(word).is_some() { 1.0 } else { 0.85 };
            scene.write(&choice.phrase);
            out.extend([if out.is_empty() || choice.phrase.is_empty() { "" } else { " " }, &choice.phrase]);
        }
        (out, confidence)
    }
}

/// A log-linear model by AdaGrad.
fn fit(mut lessons: Vec<(Vec<Vec<Key>>, usize)>, seed: u64) -> HashMap<Key, i16> {
    const PASSES: usize = 6;
    const RATE: f32 = 0.1;
    const MARGIN: f32 = 1.0;
    let (mut weights, mut random) = (HashMap::<Key, (f32, f32)>::default(), fastrand::Rng::with_seed(seed));
    for _ in 0..PASSES {
        random.shuffle(&mut lessons);
        for (choices, right) in &lessons {
            let score =
                |features: &Vec<Key>| features.iter().flat_map(|key| weights.get(key)).map(|(weight, _)| weight).sum();
            let mut gradients: Vec<f32> = choices.iter().map(score).collect();
            gradients[*right] -= MARGIN;
            softmax(&mut gradients);
            gradients[*right] -= 1.0;
            for (features, gradient) in choices.iter().zip(gradients).filter(|(_, gradient)| gradient.abs() > 0.005) {
                for key in features {
                    let (weight, squares) = weights.entry(*key).or_insert((0.0, 0.5));
                    *squares += gradient * gradient;
                    *weight -= RATE * gradient / squares.sqrt();
                }
            }
        }
    }
    weights
        .into_iter()
        .map(|(key, (weight, _))| (key, (weight * SCALE).round() as i16))
        .filter(|(_, weight)| weight.abs() > 2)
        .collect()
}
