//! A tagger's weights, and their sums for the attributes of one group.
//!
//! Most features of a text are among a few thousand common ones. Each group has those laid out as the lattice needs them.

use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use wide::{f32x8, i16x8, i32x8};

use super::lattice::{LANES, ROLES};
use crate::{
    sparse::{Key, Rows, key},
    text::Feature,
};

/// Weights are kept as whole multiples of one over this.
const SCALE: f32 = 64.0;
const MOST_COMMON: usize = 8192;
/// For the common features of all groups together.
const MOST_BYTES: usize = 64 << 20;
const SLOTS: usize = 4 * MOST_COMMON;

/// As it is learned: a feature, how often it was seen, and its weights by attribute.
type Row = (Key, u32, Vec<(u16, f32x8)>);
/// An attribute with its weight in each role.
type Entry = (u16, [i16; 8]);
/// For each role, the weights of as many attributes as a vector holds.
type Block = [i16x8; 2 * ROLES];

#[derive(Serialize, Deserialize)]
pub struct Weights {
    /// The attribute with this number is shared by all.
    attributes: usize,
    /// A row has a few attributes, or every one.
    rows: Rows<Entry>,
    common: Vec<Key>,
    /// By the last bits of a common feature's key: that key and its place. No two have the same bits.
    #[serde(skip)]
    slots: OnceLock<Vec<(Key, u32)>>,
}

impl Weights {
    pub fn new(mut rows: Vec<Row>, attributes: usize, groups: &IndexMap<String, Group>) -> Self {
        rows.sort_unstable_by_key(|(key, uses, _)| (std::cmp::Reverse(*uses), *key));
        let rows = Vec::from_iter(rows.into_iter().map(|(key, _, row)| {
            let rounded = |weights: f32x8| weights.to_array().map(|weight| (weight * SCALE).round() as i16);
            let mut row = Vec::from_iter(row.into_iter().map(|(attribute, weights)| (attribute, rounded(weights))));
            row.sort_unstable();
            // It is quicker to pick a group's attributes from a whole row than to pass over all others.
            if row.len() > 4 + attributes / 4 {
                let sparse = std::mem::replace(&mut row, (0..=attributes as u16).map(|it| (it, [0; 8])).collect());
                sparse.into_iter().for_each(|entry| row[usize::from(entry.0)] = entry);
            }
            (key, row)
        }));
        let blocks: usize = groups.values().map(|group| group.members.len().div_ceil(LANES)).sum();
        let (most, mut is_taken) = (MOST_BYTES / size_of::<Block>() / blocks.max(1), vec![false; SLOTS]);
        let common = rows.iter().map(|row| row.0).filter(|key| !std::mem::replace(&mut is_taken[slot(*key)], true));
        let common = common.take(most.min(MOST_COMMON)).collect();
        Self { attributes, rows: Rows::new(rows), common, slots: OnceLock::new() }
    }

    fn slots(&self) -> &[(Key, u32)] {
        self.slots.get_or_init(|| {
            // An empty slot has a key that belongs in another.
            let mut slots = Vec::from_iter((0..SLOTS as Key).map(|slot| (!slot, 0)));
            self.common.iter().zip(0..).for_each(|(key, place)| slots[slot(*key)] = (*key, place));
            slots
        })
    }
}

#[inline]
fn slot(key: Key) -> usize {
    key as usize % SLOTS
}

/// The attributes of one category.
#[derive(Default, Serialize, Deserialize)]
pub struct Group {
    pub members: Vec<u16>,
    /// By common feature and block. It is made for the group's first text.
    #[serde(skip)]
    common: OnceLock<Vec<Block>>,
}

/// Sums the weights of many lists of features. It takes each step for all lists before the next, so that the waits for
/// memory overlap.
pub struct Sums<'a> {
    weights: &'a Weights,
    rare: Rare<'a>,
    common: &'a [Block],
    keys: Vec<Key>,
    /// Of each list, in `keys`.
    ends: Vec<usize>,
}

/// Sums rows as they are stored.
struct Rare<'a> {
    members: &'a [u16],
    /// Each attribute's place among the sums.
    places: Vec<u16>,
    /// For the members in whole blocks, then for what all share, and last for the attributes of other groups.
    sums: Vec<i16x8>,
}

impl<'a> Rare<'a> {
    fn new(attributes: usize, members: &'a [u16]) -> Self {
        let shared = members.len().next_multiple_of(LANES);
        let mut places = vec![shared as u16 + 1; attributes + 1];
        members.iter().zip(0..).for_each(|(attribute, place)| places[usize::from(*attribute)] = place);
        places[attributes] = shared as u16;
        Self { members, places, sums: vec![i16x8::ZERO; shared + 2] }
    }

    #[inline]
    fn sum(&mut self, rows: &[&[Entry]]) {
        let (sums, places) = (&mut self.sums[..], &self.places[..]);
        sums.fill(i16x8::ZERO);
        for row in rows {
            if row.len() == places.len() {
                sums.iter_mut().zip(self.members).for_each(|(sum, at)| *sum += i16x8::from(row[usize::from(*at)].1));
                sums[sums.len() - 2] += i16x8::from(row[row.len() - 1].1);
            } else {
                row.iter().for_each(|(at, it)| sums[usize::from(places[usize::from(*at)])] += i16x8::from(*it));
            }
        }
    }

    #[inline]
    fn block(&self, block: usize) -> Block {
        let (own, shared) = (self.sums.as_chunks::<LANES>().0[block], self.sums[self.sums.len() - 2]);
        i16x8::transpose(own.map(|own| own + shared))
    }
}

impl<'a> Sums<'a> {
    pub fn new(weights: &'a Weights, group: &'a Group) -> Self {
        let mut rare = Rare::new(weights.attributes, &group.members);
        let common = group.common.get_or_init(|| {
            let width = group.members.len().div_ceil(LANES);
            let mut blocks = Vec::with_capacity(weights.common.len() * width);
            for key in &weights.common {
                rare.sum(&[weights.rows.at(*key)]);
                blocks.extend((0..width).map(|block| rare.block(block)));
            }
            blocks
        });
        Self { weights, rare, common, keys: Vec::with_capacity(1024), ends: Vec::with_capacity(128) }
    }

    /// An attribute's place among the members. It is past them if it is none.
    pub fn place(&self, attribute: u16) -> usize {
        self.rare.places[usize::from(attribute)].into()
    }

    #[inline]
    pub fn push(&mut self, features: &[Feature]) {
        self.keys.extend(features.iter().map(|feature| key(*feature)));
        self.ends.push(self.keys.len());
    }

    /// Gives `take` the number of each list and block, with its sums in `N` roles: all, the first of each model, or the
    /// very first.
    pub fn drain<const N: usize>(&mut self, mut take: impl FnMut(usize, usize, [f32x8; N])) {
        let (slots, width) = (&self.weights.slots()[..SLOTS], self.rare.members.len().div_ceil(LANES));
        let found = Vec::from_iter(self.keys.iter().map(|key| slots[slot(*key)]));
        // Each list's common features go to `places`, and its others stay in `keys`: without a branch, which could not
        // be foreseen.
        let (keys, mut places, mut start, mut common) = (&mut self.keys[..], vec![0; found.len()], 0, 0);
        let ends = Vec::from_iter(self.ends.drain(..).map(|end| {
            for at in std::mem::replace(&mut start, end)..end {
                let (key, (known, place)) = (keys[at], found[at]);
                (places[common], keys[at - common]) = (place, key);
                common += usize::from(known == key);
            }
            (common, end - common)
        }));
        let rows = Vec::from_iter(keys[..start - common].iter().map(|key| self.weights.rows.at(*key)));
        self.keys.clear();

        let mut starts = (0, 0);
        for (list, ends) in ends.into_iter().enumerate() {
            let (places, rows) = (&places[starts.0..ends.0], &rows[starts.1..ends.1]);
            let has_rare = rows.iter().any(|row| !row.is_empty());
            if has_rare {
                self.rare.sum(rows);
            }
            for block in 0..width {
                let pick = |block: &Block| std::array::from_fn(|at| block[at * block.len() / N]);
                let mut sums: [i16x8; N] = if has_rare { pick(&self.rare.block(block)) } else { [i16x8::ZERO; N] };
                for place in places {
                    let weights: [i16x8; N] = pick(&self.common[*place as usize * width + block]);
                    sums = std::array::from_fn(|at| sums[at] + weights[at]);
                }
                take(list, block, sums.map(|sum| i32x8::from_i16x8(sum).round_float() * (1.0 / SCALE)));
            }
            starts = ends;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_rare_and_unknown_features_add_up_as_they_are_stored() {
        const ATTRIBUTES: u16 = 30;
        let mut random = fastrand::Rng::with_seed(1);
        let features = Vec::from_iter((0..2 * MOST_COMMON).map(|_| random.u64(..)));
        let rows = features[1000..].iter().map(|feature| {
            let count = random.usize(1..20);
            let row = random.choose_multiple(0..=ATTRIBUTES, count).into_iter();
            (key(*feature), 1, row.map(|it| (it, std::array::from_fn(|_| random.f32() - 0.5).into())).collect())
        });
        let group = Group { members: (0..ATTRIBUTES).rev().step_by(3).collect(), ..Group::default() };
        let groups = IndexMap::from([(String::new(), group)]);
        let weights = Weights::new(rows.collect(), ATTRIBUTES.into(), &groups);
        let (mut sums, mut checked) = (Sums::new(&weights, &groups[0]), 0);
        let lists = Vec::from_iter(features.chunks(7));
        lists.iter().for_each(|list| sums.push(list));
        sums.drain::<8>(|list, block, sums| {
            for (lane, member) in groups[0].members[block * LANES..].iter().take(LANES).enumerate() {
                let entries = lists[list].iter().flat_map(|feature| weights.rows.get(*feature));
                let own = entries.filter(|(attribute, _)| [*member, ATTRIBUTES].contains(attribute));
                let expected = own.fold(i16x8::ZERO, |sum, entry| sum + i16x8::from(entry.1));
                assert_eq!(sums.map(|role| (role.as_array()[lane] * SCALE) as i16), expected.to_array());
                checked += 1;
            }
        });
        assert_eq!(checked, lists.len() * 10);
    }
}
