//! Finds what each word of a text has become in its rewritten form. Examples do not say, so all of them together decide.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::text::{self, Feature, join};

const MOST_TARGET_WORDS: usize = 5;
const ROUNDS: usize = 3;

/// How often each source, a word or a shape, has become each phrase; and how often it occurs.
type Counts = HashMap<(Feature, Feature), f32>;
const ANYTHING: Feature = 0;

fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// How likely a word is to become a phrase, by their spelling alone.
fn likeness(word: &str, phrase: &str, words: usize) -> f32 {
    let mut rest = phrase.chars();
    let is_short_for = !word.is_empty() && word.chars().all(|letter| rest.any(|it| it == letter));
    match words {
        0 => 0.004,
        _ if word == phrase && !word.is_empty() => 1.0 / words as f32,
        _ if is_short_for && word.starts_with(text::prefix(phrase, 1)) => 0.1 / (words as f32).powi(3),
        _ => {
            (0.002 + 0.1 * strsim::normalized_damerau_levenshtein(word, phrase).powi(4) as f32)
                / 8_f32.powi(words as i32 - 1)
        }
    }
}

/// Each word's phrase, which may be empty. Nothing, if the rewritten text is too long for that.
fn align_one(words: &[&str], target: &[&str], counts: &Counts, earlier: Option<&[String]>) -> Option<Vec<String>> {
    let (bare, bare_target): (Vec<_>, Vec<_>) =
        (words.iter().map(|it| letters(it)).collect(), target.iter().map(|it| letters(it)).collect());
    // For so many words and target words: the least cost, and how many of each the last step took.
    let mut best = vec![vec![(f32::INFINITY, 0, 0); target.len() + 1]; words.len() + 1];
    best[0][0].0 = 0.0;
    for (at, word) in words.iter().enumerate() {
        let sources = [text::word(word), join(1, text::shape(word))];
        for start in 0..=target.len() {
            let cost = best[at][start].0;
            for end in (start..=target.len()).take(MOST_TARGET_WORDS + 1).filter(|_| cost.is_finite()) {
                let phrase = text::word(&target[start..end].join(" "));
                // This example's own earlier choice would only confirm itself.
                let own = [earlier.is_some_and(|it| text::word(&it[at]) == phrase), earlier.is_some()].map(f32::from);
                let count = |source, target, own: f32| (counts.get(&(source, target)).unwrap_or(&0.0) - own).max(0.0);
                let [of_word, of_shape] = sources.map(|it| (count(it, phrase, own[0]), count(it, ANYTHING, own[1])));
                let prior = likeness(&bare[at], &bare_target[start..end].concat(), end - start)
                    + 0.3 * of_shape.0 / (of_shape.1 + 5.0);
                let mut steps = vec![(1, ((of_word.0 + prior) / (of_word.1 + 1.0)).max(prior * 0.02))];
                // Words that have become one: the first gets it.
                let merges = (2..=3).filter(|more| {
                    end == start + 1
                        && bare
                            .get(at..at + more)
                            .is_some_and(|it| it.iter().all(|it| !it.is_empty()) && it.concat() == bare_target[start])
                });
                steps.extend(merges.map(|more| (more, 1.0)));
                for (taken, chance) in steps {
                    let (next, total) = (&mut best[at + taken][end], cost - chance.ln());
                    *next = if total < next.0 { (total, taken, end - start) } else { *next };
                }
            }
        }
    }
    let (mut phrases, mut at, mut end) = (vec![String::new(); words.len()], words.len(), target.len());
    while at > 0 {
        let (_, taken, given) = Some(best[at][end]).filter(|step| step.0.is_finite())?;
        phrases[at - taken] = target[end - given..end].join(" ");
        (at, end) = (at - taken, end - given);
    }
    Some(phrases)
}

/// For each pair of a text's words and its rewritten words.
pub fn align(pairs: &[(Vec<&str>, Vec<&str>)]) -> Vec<Option<Vec<String>>> {
    let mut aligned: Vec<Option<Vec<String>>> = vec![None; pairs.len()];
    for _ in 0..ROUNDS {
        let mut counts = Counts::default();
        for (word, phrase) in
            pairs.iter().zip(&aligned).flat_map(|((words, _), phrases)| words.iter().zip(phrases.iter().flatten()))
        {
            for source in [text::word(word), join(1, text::shape(word))] {
                [text::word(phrase), ANYTHING]
                    .into_iter()
                    .for_each(|target| *counts.entry((source, target)).or_default() += 1.0);
            }
        }
        aligned = pairs
            .par_iter()
            .zip(&aligned)
            .map(|((words, target), earlier)| align_one(words, target, &counts, earlier.as_deref()))
            .collect();
    }
    aligned
}
