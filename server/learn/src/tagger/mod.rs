//! Attributes: which span of a text is the value of each.

mod features;
mod lattice;
mod lexicon;
mod train;
mod weights;

use std::ops::Range;

use features::Scene;
use foldhash::{HashMap, HashMapExt};
use indexmap::{IndexMap, IndexSet};
use lattice::{LANES, Lattice};
use lexicon::{GRADES, Lexicon};
use serde::{Deserialize, Serialize};
use weights::{Group, Sums, Weights};

use crate::Hint;

/// Of the spans that a model has an opinion on at all.
const FAINT: f32 = 4e-3;
/// Of the values that are worth naming.
const UNLIKELY: f32 = 0.01;

#[derive(Serialize, Deserialize)]
pub struct Tagger {
    pub attributes: IndexSet<String>,
    /// Each category's attributes. The texts without a category are under an empty one.
    groups: IndexMap<String, Group>,
    lexicon: Lexicon,
    /// In tokens.
    longest: usize,
    weights: Weights,
    /// For a span that has been a value of the attribute: by grade and model.
    bonus: [[f32; 2]; GRADES],
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub attribute: usize,
    /// Where it stands, or stands most likely.
    pub bytes: Range<usize>,
    pub confidence: f32,
}

impl Tagger {
    /// For each attribute of `category`, its likely values, the best first. Nothing, if it has no attributes.
    pub fn tag(&self, text: &str, hints: &[Hint], category: &str) -> Option<Vec<Candidate>> {
        let (number, _, group) = self.groups.get_full(category).or_else(|| self.groups.get_full(""))?;
        let mut scene =
            Scene { text, tokens: Vec::new(), hints, group: number as u64, lexicon: &self.lexicon, own: None };
        self.lexicon.tokens(text, &mut scene.tokens);
        let (mut sums, count) = (Sums::new(&self.weights, group), group.members.len());
        let mut scores = Vec::with_capacity(scene.tokens.len() * count.div_ceil(LANES));
        scene.each_token(|_, features| sums.push(features));
        sums.drain(|_, _, block| scores.push(block));
        let mut lattice = Lattice::new(&scores, count, self.longest, |_| false);
        scene.each_span(&lattice.spans.clone(), |span, features, grades| {
            for (attribute, grade) in grades {
                let scores = lattice.of(span).map(|model| model.get_mut(sums.place(*attribute)));
                scores.into_iter().flatten().zip(self.bonus[*grade]).for_each(|(score, bonus)| *score += bonus);
            }
            sums.push(features);
        });
        sums.drain(|span, block, scores| lattice.add(span, block, scores));
        sums.push(&Vec::from_iter(scene.general()));
        sums.drain(|_, block, [scores]| lattice.set_none(block, scores));
        lattice.prune();
        lattice.infer();
        Some(candidates(&scene, &lattice, &group.members))
    }
}

/// Spans with the same text are one value, and add up.
fn candidates(scene: &Scene<'_>, lattice: &Lattice, members: &[u16]) -> Vec<Candidate> {
    let mut found: Vec<(Candidate, [f32; 2])> = Vec::with_capacity(64);
    let mut places = HashMap::with_capacity(64);
    lattice.each_above(FAINT, |tokens, place, [chosen, tagged]| {
        let bytes = scene.tokens[tokens.start].bytes.start..scene.tokens[tokens.end - 1].bytes.end;
        let at = *places.entry((place, &scene.text[bytes.clone()])).or_insert(found.len());
        let new = Candidate { attribute: members[place].into(), bytes, confidence: chosen };
        match found.get_mut(at) {
            Some((known, sums)) => {
                *sums = [sums[0] + chosen, 1.0 - (1.0 - sums[1]) * (1.0 - tagged)];
                *known = if new.confidence > known.confidence { new } else { known.clone() };
            }
            None => found.push((new, [chosen, tagged])),
        }
    });
    let both = found
        .into_iter()
        .map(|(it, [chosen, tagged])| Candidate { confidence: (chosen * tagged).sqrt().min(1.0), ..it });
    let mut found: Vec<Candidate> = both.filter(|it| it.confidence > UNLIKELY).collect();
    found.sort_by(|one, other| one.attribute.cmp(&other.attribute).then(other.confidence.total_cmp(&one.confidence)));
    found
}
