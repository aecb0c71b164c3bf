//! Categories: a linear support vector machine for each category and for each level above it.
//!
//! A category's score is its own and a part of those above it, so a rare one gains from its better known kin.

use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Example, Hint,
    sparse::{Key, Rows, key},
    text::{self, Feature, feature, join},
};

const MOST_WORDS: usize = 400;
/// A text's first words mostly name the product, and the rest talks about it.
const HEAD_WORDS: usize = 12;
const WEIGHT_OF_PAIRS: f32 = 0.4;
const WEIGHT_OF_GRAMS: f32 = 0.4;
/// Of the levels above a category, beside its own score.
const WEIGHT_OF_LEVELS: f32 = 0.5;
/// The SVM's C.
const COST: f32 = 2.0;
const SMALLEST_WEIGHT: f32 = 0.02;
const SCALE: f32 = 1024.0;

#[derive(Serialize, Deserialize)]
pub struct Classifier {
    /// The categories, and then the levels above them that are none themselves.
    nodes: IndexSet<String>,
    /// For each category, the nodes above it.
    above: Vec<Vec<u32>>,
    /// A feature's first entry is its rarity, and each other is a node with its weight.
    weights: Rows<(u32, i16)>,
}

/// Each feature of a text, with how much it counts. One may come several times.
fn observe(text: &str, hints: &[Hint], out: &mut Vec<(Feature, f32)>) {
    out.clear();
    let words: Vec<text::Token> = text::tokens(text).filter(|token| !token.is_sign).take(MOST_WORDS).collect();
    let mut before = 0;
    for (at, token) in words.iter().enumerate() {
        let written = &text[token.bytes.clone()];
        let stem = written.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 2).map_or(token.word, text::word);
        let from_end = words.len() - 1 - at;
        // Its last words often name a shelf.
        let weight =
            1.0 + 2.0 / (1.0 + (at as f32 / HEAD_WORDS as f32).powi(4)) + 1.0 / (1.0 + (from_end as f32 / 4.0).powi(4));
        out.push((feature(1, [stem]), weight));
        out.push((feature(2, [before, stem]), weight * WEIGHT_OF_PAIRS));
        if at < HEAD_WORDS {
            out.push((feature(3, [stem]), 1.0));
        }
        if at < HEAD_WORDS && !token.is_digits {
            let padded: Vec<u8> = [b' ']
                .into_iter()
                .chain(written.bytes().take(24).map(|it| it.to_ascii_lowercase()))
                .chain([b' '])
                .collect();
            let grams = padded.array_windows().map(|gram| feature(4, [u32::from_le_bytes(*gram).into()]));
            out.extend(grams.map(|gram| (gram, WEIGHT_OF_GRAMS)));
        }
        before = if token.is_digits { token.shape } else { stem };
    }
    out.extend(hints.iter().take(HEAD_WORDS).map(|hint| (join(5, hint.feature), 1.0)));
    out.sort_unstable_by_key(|(feature, _)| *feature);
    out.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
    // The tenth time says less than the first.
    out.iter_mut().filter(|(_, count)| *count > 1.0).for_each(|(_, count)| *count = count.powf(0.6));
}

const BIAS: Feature = u64::MAX;
const BIAS_VALUE: f32 = 0.3;

impl Classifier {
    pub fn learn(examples: &[&Example], seed: u64) -> Self {
        let mut nodes: IndexSet<String> = examples.iter().flat_map(|example| example.category.clone()).collect();
        let mut above = Vec::new();
        for category in nodes.clone() {
            let levels =
                category.match_indices('/').map(|(end, _)| nodes.insert_full(category[..end].to_owned()).0 as u32);
            above.push(levels.collect::<Vec<u32>>());
        }
        let (vectors, features) = vectors(examples);
        let labels: Vec<usize> = examples.iter().flat_map(|it| nodes.get_index_of(it.category.as_ref()?)).collect();
        let solve_node = |node: usize| {
            let is_within: Vec<bool> =
                labels.iter().map(|it| *it == node || above[*it].contains(&(node as u32))).collect();
            let weights = solve(&vectors, &is_within, features.len(), seed).into_iter().enumerate();
            weights
                .filter(|(_, weight)| weight.abs() > SMALLEST_WEIGHT)
                .map(|(at, it)| (at, (it * SCALE).round() as i16))
                .collect()
        };
        let solved: Vec<Vec<(usize, i16)>> = (0..nodes.len()).into_par_iter().map(solve_node).collect();
        let mut rows: Vec<_> =
            features.iter().map(|(key, rarity)| (*key, vec![(0, (rarity * SCALE) as i16)])).collect();
        for (node, weights) in (0..).zip(solved) {
            weights.into_iter().for_each(|(at, weight)| rows[at].1.push((node, weight)));
        }
        Self { nodes, above, weights: Rows::new(rows) }
    }

    pub fn categories(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().take(self.above.len()).map(String::as_str)
    }

    /// The best category and its confidence, unless no feature of the text is known. With `within`, the best at or
    /// under that level.
    pub fn classify(&self, text: &str, hints: &[Hint], within: &str) -> Option<(&str, f32)> {
        let (mut observed, mut scores, mut length) = (Vec::new(), vec![0.0_f32; self.nodes.len()], 0.0);
        observe(text, hints, &mut observed);
        for (feature, count) in observed {
            let Some(((_, rarity), weights)) = self.weights.get(feature).split_first() else { continue };
            let value = count * f32::from(*rarity) / SCALE;
            length += value * value;
            weights.iter().for_each(|(node, weight)| scores[*node as usize] += value * f32::from(*weight));
        }
        if length == 0.0 {
            return None;
        }
        scores.iter_mut().for_each(|score| *score /= length.sqrt() * SCALE);
        self.weights
            .get(BIAS)
            .iter()
            .skip(1)
            .for_each(|(node, it)| scores[*node as usize] += BIAS_VALUE * f32::from(*it) / SCALE);

        let level = (!within.is_empty()).then(|| self.nodes.iter().position(|node| node.eq_ignore_ascii_case(within)));
        let level = level.flatten().map(|level| level as u32);
        let candidates = self.above.iter().enumerate().filter(|(_, above)| level.is_none_or(|it| above.contains(&it)));
        let totals = candidates.map(|(category, above)| {
            let levels = above.iter().map(|node| scores[*node as usize]).sum::<f32>() / above.len().max(1) as f32;
            (category, scores[category] + WEIGHT_OF_LEVELS * if above.is_empty() { scores[category] } else { levels })
        });
        let totals: Vec<(usize, f32)> = totals.collect();
        let &(best, score) = totals.iter().max_by(|one, other| one.1.total_cmp(&other.1))?;
        const SHARPNESS: f32 = 4.0;
        let rivals = totals.iter().map(|(_, other)| SHARPNESS * (other - score)).filter(|gap| *gap > -9.0);
        Some((&self.nodes[best], 1.0 / rivals.map(f32::exp).sum::<f32>()))
    }
}

type Vector = Vec<(u32, f32)>;

/// Each example as TF-IDF of length 1, and each feature's key and rarity.
fn vectors(examples: &[&Example]) -> (Vec<Vector>, Vec<(Key, f32)>) {
    let observed = examples.par_iter().map(|example| {
        let mut observed = Vec::new();
        observe(&example.text, &example.hints, &mut observed);
        observed
    });
    let (observed, mut texts) = (observed.collect::<Vec<_>>(), HashMap::<Key, u32>::default());
    observed.iter().flatten().for_each(|(feature, _)| *texts.entry(key(*feature)).or_default() += 1);
    // What only one example has would be most of a large model.
    let fewest = if examples.len() > 30_000 { 2 } else { 1 };
    let (mut places, mut features) = (HashMap::default(), vec![(key(BIAS), 0.0)]);
    let vectors = observed.into_iter().map(|observed| {
        let known =
            observed.into_iter().map(|(feature, count)| (key(feature), count)).filter(|(key, _)| texts[key] >= fewest);
        let values = known.map(|(key, count)| {
            let rarity = || 1.0 + ((1 + examples.len()) as f32 / (1 + texts[&key]) as f32).ln();
            let place = *places.entry(key).or_insert_with(|| {
                features.push((key, rarity()));
                features.len() - 1
            });
            (place as u32, count * features[place].1)
        });
        let values: Vector = values.collect();
        let length = values.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        values.into_iter().map(|(place, value)| (place, value / length)).chain([(0, BIAS_VALUE)]).collect()
    });
    (vectors.collect(), features)
}

/// Minimizes the squared hinge loss by coordinate descent on its dual.
fn solve(vectors: &[Vector], is_within: &[bool], features: usize, seed: u64) -> Vec<f32> {
    const PASSES: usize = 16;
    /// Between the passes over all examples, only those near the border are looked at.
    const WHOLE_EVERY: usize = 5;
    let diagonal = 0.5 / COST;
    let (mut weights, mut duals, mut random) =
        (vec![0.0; features], vec![0.0_f32; vectors.len()], fastrand::Rng::with_seed(seed));
    let mut near: Vec<usize> = Vec::new();
    for pass in 0..PASSES {
        if pass % WHOLE_EVERY == 0 && pass + 1 < PASSES {
            near = (0..vectors.len()).collect();
        }
        random.shuffle(&mut near);
        near.retain(|&at| {
            let (vector, sign) = (&vectors[at], if is_within[at] { 1.0 } else { -1.0 });
            let margin = sign * vector.iter().map(|(place, value)| weights[*place as usize] * value).sum::<f32>();
            let slope = margin - 1.0 + diagonal * duals[at];
            let step = (-slope / (1.0 + BIAS_VALUE * BIAS_VALUE + diagonal)).max(-duals[at]);
            if step != 0.0 {
                duals[at] += step;
                vector.iter().for_each(|(place, value)| weights[*place as usize] += sign * step * value);
            }
            duals[at] > 0.0 || slope < 0.05
        });
    }
    weights
}
