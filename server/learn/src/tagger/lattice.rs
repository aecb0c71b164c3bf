//! The probabilities of a text's spans, from the scores of its tokens.
//!
//! Two models share the features. In the first, each attribute chooses one span or none, as a slot is filled. In the
//! second, the attributes compete for the tokens, as in a semi-Markov CRF. Each mends faults of the other.

use std::ops::Range;

use wide::f32x8;

/// A token's scores for one attribute: as a span's start, end, inside and only token; for each model in turn.
pub type Roles = f32x8;
pub const ROLES: usize = 4;
pub const LANES: usize = 8;
/// For each role, the scores of as many attributes as a vector holds.
pub type Block = [f32x8; 2 * ROLES];
/// A span is no value until its features say so.
const PRIOR: f32 = -5.0;
const HOPELESS: f32 = -3.0;
/// No longer span is tried after one with less.
const DEAD_END: f32 = -7.0;
/// A span that is so far behind an attribute's best choice has a chance of under 2%.
const FAR_BEHIND: f32 = 4.0;
const IMPOSSIBLE: f32 = -60.0;

/// For each span and each model, a number for each attribute.
pub struct Lattice {
    pub tokens: usize,
    pub attributes: usize,
    /// The attributes, in whole vectors.
    width: usize,
    /// By their starts.
    pub spans: Vec<Range<usize>>,
    /// Scores, which [`Self::infer`] turns into probabilities.
    values: Vec<f32x8>,
    /// The same for the first model's choice of no span.
    none: Vec<f32x8>,
}

fn flat(vectors: &mut [f32x8]) -> &mut [f32] {
    wide::bytemuck::cast_slice_mut(vectors)
}

impl Lattice {
    /// `scores` has each token's blocks. A span is left out if it is hopeless even before its own features, unless it
    /// is `wanted`.
    pub fn new(scores: &[Block], attributes: usize, longest: usize, wanted: impl Fn(&Range<usize>) -> bool) -> Self {
        let width = attributes.div_ceil(LANES);
        let (tokens, mut prior) = (scores.len() / width, vec![f32x8::splat(f32::NEG_INFINITY); width]);
        flat(&mut prior)[..attributes].fill(PRIOR);
        let (mut spans, mut values) = (Vec::with_capacity(4 * tokens), Vec::with_capacity(8 * tokens * width));
        let mut open = vec![[f32x8::ZERO; 2]; width];
        for first in 0..tokens {
            for ((open, block), prior) in open.iter_mut().zip(&scores[first * width..]).zip(&prior) {
                *open = [block[0] + *prior, block[ROLES] + *prior];
            }
            for last in (first..tokens).take(longest) {
                let blocks = &scores[last * width..][..width];
                let score = |open: &[f32x8; 2], block: &Block, model: usize| {
                    let ended = open[model] + block[model * ROLES + 1];
                    if last == first { ended + block[model * ROLES + 3] } else { ended }
                };
                let [mut best, mut best_open] = [f32x8::splat(IMPOSSIBLE); 2];
                for (open, block) in open.iter_mut().zip(blocks) {
                    *open = [open[0] + block[2], open[1] + block[ROLES + 2]];
                    best = best.fast_max(score(open, block, 0).fast_max(score(open, block, 1)));
                    best_open = best_open.fast_max(open[0].fast_max(open[1]));
                }
                if best.simd_gt(f32x8::splat(HOPELESS)).any() || wanted(&(first..last + 1)) {
                    spans.push(first..last + 1);
                    for model in 0..2 {
                        values.extend(open.iter().zip(blocks).map(|(open, block)| score(open, block, model)));
                    }
                } else if best.fast_max(best_open).simd_lt(f32x8::splat(DEAD_END)).all()
                    && !(last + 2..=first + longest).any(|end| wanted(&(first..end)))
                {
                    break;
                }
            }
        }
        Self { tokens, attributes, width, spans, values, none: vec![f32x8::ZERO; width] }
    }

    /// For each model.
    #[inline]
    pub fn of(&mut self, span: usize) -> [&mut [f32]; 2] {
        let (first, second) = self.values[span * 2 * self.width..][..2 * self.width].split_at_mut(self.width);
        [first, second].map(|model| &mut flat(model)[..self.attributes])
    }

    pub fn none(&mut self) -> &mut [f32] {
        &mut flat(&mut self.none)[..self.attributes]
    }

    /// Adds the scores of a span's own features.
    #[inline]
    pub fn add(&mut self, span: usize, block: usize, [first, second]: [f32x8; 2]) {
        self.values[span * 2 * self.width + block] += first;
        self.values[(span * 2 + 1) * self.width + block] += second;
    }

    pub fn set_none(&mut self, block: usize, scores: f32x8) {
        self.none[block] = scores;
    }

    /// After [`Self::infer`]: each span and attribute whose chances in the two models add up to more than `least`.
    pub fn each_above(&self, least: f32, mut take: impl FnMut(&Range<usize>, usize, [f32; 2])) {
        for (span, values) in self.spans.iter().zip(self.values.chunks_exact(2 * self.width)) {
            for (block, (first, second)) in values.iter().zip(&values[self.width..]).enumerate() {
                let mut lanes = (*first + *second).simd_gt(f32x8::splat(least)).to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    take(span, block * LANES + lane, [first.as_array()[lane], second.as_array()[lane]]);
                    lanes &= lanes - 1;
                }
            }
        }
    }

    /// Leaves out the spans that are far behind for every attribute in the first model, which spares [`Self::infer`] much of its work.
    pub fn prune(&mut self) {
        let (width, mut least, mut kept) = (self.width, self.none.clone(), 0);
        for values in self.values.chunks_exact(2 * width) {
            least.iter_mut().zip(values).for_each(|(best, score)| *best = best.fast_max(*score));
        }
        least.iter_mut().for_each(|best| *best -= f32x8::splat(FAR_BEHIND));
        for span in 0..self.spans.len() {
            let values = span * 2 * width..(span + 1) * 2 * width;
            let leads = self.values[values.clone()].iter().zip(&least).map(|(score, least)| score.simd_gt(*least));
            if leads.fold(f32x8::ZERO, |any, lead| any | lead).any() {
                self.values.copy_within(values, kept * 2 * width);
                self.spans.swap(kept, span);
                kept += 1;
            }
        }
        self.spans.truncate(kept);
        self.values.truncate(kept * 2 * width);
    }

    pub fn infer(&mut self) {
        let (width, limit) = (self.width, f32x8::splat(-IMPOSSIBLE));
        self.values
            .iter_mut()
            .chain(&mut self.none)
            .for_each(|score| *score = score.fast_max(-limit).fast_min(limit).exp());
        for (at, none) in self.none.iter_mut().enumerate() {
            let total = self.values.iter().skip(at).step_by(2 * width).fold(*none, |total, odds| total + *odds);
            self.values.iter_mut().skip(at).step_by(2 * width).chain([none]).for_each(|odds| *odds /= total);
        }

        // The logarithms of the odds of all ways to cut the text before, and after, each place.
        let sum = |span: &[f32x8]| span[width..].iter().fold(f32x8::ZERO, |sum, odds| sum + *odds).reduce_add().ln();
        let odds: Vec<f32> = self.values.chunks(2 * width).map(sum).collect();
        let (mut before, mut after) = (vec![f32::NEG_INFINITY; self.tokens + 1], vec![0.0; self.tokens + 1]);
        before[0] = 0.0;
        let mut spans = self.spans.iter().zip(&odds).peekable();
        for token in 0..self.tokens {
            while let Some((span, odds)) = spans.next_if(|(span, _)| span.start == token) {
                before[span.end] = either(before[span.end], before[token] + odds);
            }
            before[token + 1] = either(before[token + 1], before[token]);
        }
        let mut spans = self.spans.iter().zip(&odds).rev().peekable();
        for token in (0..self.tokens).rev() {
            after[token] = after[token + 1];
            while let Some((span, odds)) = spans.next_if(|(span, _)| span.start == token) {
                after[token] = either(after[token], after[span.end] + odds);
            }
        }
        for (span, values) in self.spans.iter().zip(self.values.chunks_mut(2 * width)) {
            let around = (before[span.start] + after[span.end] - after[0]).exp();
            values[width..].iter_mut().for_each(|odds| *odds *= f32x8::splat(around));
        }
    }
}

/// The logarithm of a sum, from those of its terms.
#[inline]
fn either(one: f32, other: f32) -> f32 {
    let (high, gap) = (one.max(other), -(one - other).abs());
    if gap > -9.0 { high + gap.exp().ln_1p() } else { high }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_lattice(tokens: usize, spread: f32) -> Lattice {
        let mut random = fastrand::Rng::with_seed(1);
        let block = |_| std::array::from_fn(|_| f32x8::from(std::array::from_fn(|_| (random.f32() - 0.4) * spread)));
        Lattice::new(&Vec::from_iter((0..tokens).map(block)), 3, 3, |_| false)
    }

    #[test]
    fn a_span_is_as_likely_as_all_cuts_that_have_it() {
        let mut lattice = random_lattice(6, 4.0);
        let (spans, mut chances) = (lattice.spans.clone(), Vec::new());
        let odds =
            Vec::from_iter((0..spans.len()).map(|span| lattice.of(span)[1].iter().map(|it| it.exp()).sum::<f32>()));
        for choice in 0..1_u32 << spans.len() {
            let chosen = Vec::from_iter((0..spans.len()).filter(|span| choice >> span & 1 == 1));
            if chosen.array_windows().all(|[one, next]| spans[*one].end <= spans[*next].start) {
                chances.push((choice, chosen.iter().map(|span| odds[*span]).product::<f32>()));
            }
        }
        lattice.infer();
        assert!(spans.len() > 6);
        let total: f32 = chances.iter().map(|it| it.1).sum();
        for (span, tokens) in spans.iter().enumerate() {
            let expected = chances.iter().filter(|it| it.0 >> span & 1 == 1).map(|it| it.1).sum::<f32>() / total;
            assert!((lattice.of(span)[1].iter().sum::<f32>() - expected).abs() < 1e-4, "{tokens:?}");
        }
    }

    #[test]
    fn great_odds_in_a_long_text_stay_in_range() {
        let (mut lattice, mut covered) = (random_lattice(600, 40.0), [0.0; 600]);
        lattice.infer();
        lattice.each_above(0.0, |span, _, [_, chance]| covered[span.clone()].iter_mut().for_each(|it| *it += chance));
        // Logarithms in the ten thousands keep only two or three places.
        let (most, all) = (covered.into_iter().fold(0.0, f32::max), covered.iter().sum::<f32>());
        assert!(most < 1.05 && all > 500.0, "{most} {all}");
    }
}
