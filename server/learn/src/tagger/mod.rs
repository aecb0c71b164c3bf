//! Attributes: which span of a text is the value of each.

mod features;
mod lattice;
mod lexicon;
mod train;

use std::ops::Range;

use features::Scene;
use indexmap::{IndexMap, IndexSet};
use lattice::{Lattice, Roles};
use lexicon::{GRADES, Lexicon};
use serde::{Deserialize, Serialize};
use wide::i16x8;

use crate::{Hint, sparse::Rows, text::Feature};

/// Weights are kept as whole multiples of one over this.
const SCALE: f32 = 64.0;
/// Of the spans that a model has an opinion on at all.
const FAINT: f32 = 1e-3;

#[derive(Serialize, Deserialize)]
pub struct Tagger {
    pub attributes: IndexSet<String>,
    /// Each category's attributes. The texts without a category are under an empty one.
    groups: IndexMap<String, Vec<u16>>,
    lexicon: Lexicon,
    /// In tokens.
    longest: usize,
    /// By attribute, where the one after the last is shared by all. A row has a few of them, or every one.
    weights: Rows<(u16, [i16; 8])>,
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

/// Sums of weights for the attributes of one group, and then for all.
struct Sums<'a> {
    weights: &'a Rows<(u16, [i16; 8])>,
    members: Vec<u16>,
    /// Each attribute's place among the sums. Those of other groups share a last one.
    places: Vec<u16>,
    sums: Vec<i16x8>,
    rows: Vec<&'a [(u16, [i16; 8])]>,
}

impl Sums<'_> {
    #[inline]
    fn of(&mut self, features: &[Feature], out: &mut Vec<Roles>) {
        self.sums.fill(i16x8::ZERO);
        // All are looked up first, so that their waits for memory overlap.
        self.rows.clear();
        self.rows.extend(features.iter().map(|feature| self.weights.get(*feature)));
        for row in &self.rows {
            if row.len() == self.places.len() {
                self.sums
                    .iter_mut()
                    .zip(&self.members)
                    .for_each(|(sum, at)| *sum += i16x8::from(row[usize::from(*at)].1));
            } else {
                row.iter().for_each(|(at, weights)| {
                    self.sums[usize::from(self.places[usize::from(*at)])] += i16x8::from(*weights)
                });
            }
        }
        out.extend(
            self.sums[..self.members.len()]
                .iter()
                .map(|sum| wide::i32x8::from_i16x8(*sum).round_float() * (1.0 / SCALE)),
        );
    }
}

impl Tagger {
    /// For each attribute of `category`, its likely values, the best first. Nothing, if it has no attributes.
    pub fn tag(&self, text: &str, hints: &[Hint], category: &str) -> Option<Vec<Candidate>> {
        let (group, _, members) = self.groups.get_full(category).or_else(|| self.groups.get_full(""))?;
        let mut scene =
            Scene { text, tokens: Vec::new(), hints, group: group as u64, lexicon: &self.lexicon, own: None };
        self.lexicon.tokens(text, &mut scene.tokens);
        let members: Vec<u16> = members.iter().copied().chain([self.attributes.len() as u16]).collect();
        let (count, mut places) = (members.len() - 1, vec![members.len() as u16; self.attributes.len() + 1]);
        members.iter().zip(0..).for_each(|(attribute, place)| places[usize::from(*attribute)] = place);
        let mut sums = Sums {
            weights: &self.weights,
            sums: vec![i16x8::ZERO; count + 2],
            rows: Vec::with_capacity(64),
            members,
            places,
        };

        let (mut roles, mut features) = (Vec::with_capacity(scene.tokens.len() * (count + 1)), Vec::new());
        scene.each_token(|_, features| sums.of(features, &mut roles));
        let mut lattice = Lattice::new(&roles, count, self.longest, |_| false);
        for span in 0..lattice.spans.len() {
            for (attribute, grade) in scene.span(lattice.spans[span].clone(), &mut features) {
                let scores =
                    lattice.of(span).map(|model| model.get_mut(usize::from(sums.places[usize::from(attribute)])));
                scores.into_iter().flatten().zip(self.bonus[grade]).for_each(|(score, bonus)| *score += bonus);
            }
            roles.clear();
            sums.of(&features, &mut roles);
            lattice.add(span, &roles);
        }
        roles.clear();
        sums.of(&Vec::from_iter(scene.general()), &mut roles);
        lattice.none().iter_mut().zip(&roles).for_each(|(none, roles)| *none = roles.to_array()[0]);
        lattice.infer();
        Some(candidates(&scene, lattice, &sums.members))
    }
}

/// Spans with the same text are one value, and add up.
fn candidates(scene: &Scene<'_>, mut lattice: Lattice, members: &[u16]) -> Vec<Candidate> {
    let mut found: Vec<(Candidate, [f32; 2])> = Vec::new();
    for (span, tokens) in lattice.spans.clone().into_iter().enumerate() {
        let bytes = scene.tokens[tokens.start].bytes.start..scene.tokens[tokens.end - 1].bytes.end;
        let [chosen, tagged] = lattice.of(span);
        for ((chosen, tagged), attribute) in
            chosen.iter().zip(&*tagged).zip(members).filter(|((a, b), _)| **a + **b > FAINT)
        {
            let new = Candidate { attribute: usize::from(*attribute), bytes: bytes.clone(), confidence: *chosen };
            let is_same = |it: &Candidate| {
                it.attribute == new.attribute && scene.text[it.bytes.clone()] == scene.text[bytes.clone()]
            };
            match found.iter_mut().find(|(known, _)| is_same(known)) {
                Some((known, sums)) => {
                    *sums = [sums[0] + chosen, 1.0 - (1.0 - sums[1]) * (1.0 - tagged)];
                    *known = if new.confidence > known.confidence { new } else { known.clone() };
                }
                None => found.push((new, [*chosen, *tagged])),
            }
        }
    }
    let both = found
        .into_iter()
        .map(|(it, [chosen, tagged])| Candidate { confidence: (chosen * tagged).sqrt().min(1.0), ..it });
    let mut found: Vec<Candidate> = both.filter(|it| it.confidence > 10.0 * FAINT).collect();
    found.sort_by(|one, other| one.attribute.cmp(&other.attribute).then(other.confidence.total_cmp(&one.confidence)));
    found
}
