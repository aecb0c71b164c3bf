//! The probabilities of a text's spans, from the scores of its tokens.
//!
//! Two models share the features. In the first, each attribute chooses one span or none, as a slot is filled. In the
//! second, the attributes compete for the tokens, as in a semi-Markov CRF. Each mends faults of the other.

use std::ops::Range;

use wide::f32x8;

/// A token's scores for one attribute: as a span's start, end, inside and only token; for each model in turn.
pub type Roles = f32x8;
pub const ROLES: usize = 4;
const LANES: usize = 8;
/// A span is no value until its features say so.
const PRIOR: f32 = -5.0;
const HOPELESS: f32 = -3.0;
/// No longer span is tried after one with less.
const DEAD_END: f32 = -7.0;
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
    /// `roles` has a row for each token: each attribute, and then what all share. A span is left out if it is hopeless
    /// even before its own features, unless it is `wanted`.
    pub fn new(roles: &[Roles], attributes: usize, longest: usize, wanted: impl Fn(&Range<usize>) -> bool) -> Self {
        let (tokens, width) = (roles.len() / (attributes + 1), attributes.div_ceil(LANES));
        // By token, role, model and attribute.
        let mut turned = vec![f32x8::splat(IMPOSSIBLE); tokens * 2 * ROLES * width];
        for (row, turned) in roles.chunks(attributes + 1).zip(turned.chunks_mut(2 * ROLES * width)) {
            for (attribute, roles) in row[..attributes].iter().enumerate() {
                for (lane, score) in (*roles + row[attributes]).to_array().into_iter().enumerate() {
                    flat(turned)[(lane % ROLES * 2 + lane / ROLES) * width * LANES + attribute] = score;
                }
            }
        }
        let role = |token: usize, role: usize| &turned[(token * ROLES + role) * 2 * width..][..2 * width];
        let (mut spans, mut values, mut open) = (Vec::new(), Vec::new(), vec![f32x8::ZERO; 2 * width]);
        for first in 0..tokens {
            open.iter_mut().zip(role(first, 0)).for_each(|(open, start)| *open = *start + PRIOR);
            for last in (first..tokens).take(longest) {
                let (start, mut best) = (values.len(), f32x8::splat(IMPOSSIBLE));
                for (at, open) in open.iter_mut().enumerate() {
                    *open += role(last, 2)[at];
                    let score = *open + role(last, 1)[at] + if last == first { role(last, 3)[at] } else { f32x8::ZERO };
                    best = best.fast_max(score);
                    values.push(score);
                }
                if best.to_array().iter().any(|best| *best > HOPELESS) || wanted(&(first..last + 1)) {
                    spans.push(first..last + 1);
                } else {
                    values.truncate(start);
                    let is_dead = open
                        .iter()
                        .fold(best, |best, open| best.fast_max(*open))
                        .to_array()
                        .iter()
                        .all(|best| *best < DEAD_END);
                    if is_dead && !(last + 2..=first + longest).any(|end| wanted(&(first..end))) {
                        break;
                    }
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

    /// `roles` are a span's own, for each attribute and then for all.
    #[inline]
    pub fn add(&mut self, span: usize, roles: &[Roles]) {
        let ([first, second], shared) = (self.of(span), roles[roles.len() - 1]);
        for ((first, second), roles) in first.iter_mut().zip(second).zip(roles) {
            let scores = (*roles + shared).to_array();
            (*first, *second) = (*first + scores[0], *second + scores[ROLES]);
        }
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
