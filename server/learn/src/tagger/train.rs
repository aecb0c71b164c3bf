//! Learns a tagger by AdaGrad. Features are dropped at random, so that it learns to do without the words that it knows.

use std::ops::Range;

use fastrand::Rng;
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use wide::f32x8;

use super::{
    Tagger,
    features::Scene,
    lattice::{Block, LANES, Lattice, ROLES, Roles},
    lexicon::{GRADES, Lexicon, Phrase, Share},
    weights::{self, Group},
};
use crate::{
    Example,
    sparse::{Key, key},
    text::{self, Feature, Token},
};

const LONGEST_SPAN: usize = 40;
/// Many examples need fewer passes, and get about this many steps.
const STEPS: usize = 150_000;
const MOST_PASSES: usize = 10;
const RATE: f32 = 0.05;
const RATE_OF_BONUS: f32 = 0.3;
const DROPPED_OF_TOKENS: f32 = 0.3;
const DROPPED_OF_SPANS: f32 = 0.1;
const MARGIN: f32 = 1.5;
const WEIGHT_OF_NO_LABEL: f32 = 0.6;
const SMALLEST_WEIGHT: f32 = 0.05;
/// A gradient below this is not worth its step.
const TINY: f32 = 0.005;

/// An example as spans.
struct Lesson<'a> {
    example: &'a Example,
    group: usize,
    /// Each place at which a value stands, with the place of its attribute in the group.
    gold: Vec<(Range<usize>, usize)>,
    /// The attributes that have a value, though it may be no span.
    given: Vec<usize>,
    share: Share,
}

/// The spans of `tokens` that read `value`; in any case, if none does exactly.
fn occurrences(text: &str, tokens: &[Token], value: &str) -> Vec<Range<usize>> {
    let find = |is_same: &dyn Fn(&str) -> bool| {
        let found = tokens.iter().enumerate().filter_map(|(first, token)| {
            let end = token.bytes.start + value.len();
            text.get(token.bytes.start..end).filter(|part| is_same(part))?;
            Some(first..first + 1 + tokens[first..].binary_search_by_key(&end, |token| token.bytes.end).ok()?)
        });
        Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    find(&|part| part == value).or_else(|| find(&|part| text::word(part) == text::word(value))).unwrap_or_default()
}

/// The words in which a value ends, where that has happened more than once.
fn cuts(examples: &[&Example]) -> HashMap<Key, u8> {
    let mut counts = std::collections::BTreeMap::<(Key, u8), u32>::new();
    for Example { text, values, .. } in examples {
        let tokens: Vec<Token> = text::tokens(text).collect();
        let ends_at = |end: usize| tokens.iter().find(|token| token.bytes.start < end && end <= token.bytes.end);
        for value in values {
            let starts = tokens.iter().filter(|token| text[token.bytes.start..].starts_with(&value.written));
            let ends: Vec<_> = starts
                .map(|token| token.bytes.start + value.written.len())
                .filter_map(|end| Some((ends_at(end)?, end)))
                .collect();
            let cut =
                ends.first().filter(|_| ends.iter().all(|(token, end)| token.bytes.end > *end && token.is_word()));
            cut.into_iter().for_each(|(token, end)| {
                *counts.entry((key(token.word), (end - token.bytes.start) as u8)).or_default() += 1
            });
        }
    }
    let mut cuts: Vec<_> = counts.into_iter().filter(|(_, count)| *count >= 2).collect();
    cuts.sort_by_key(|(_, count)| *count);
    cuts.into_iter().map(|(cut, _)| cut).collect()
}

impl Tagger {
    pub fn learn(examples: &[&Example], seed: u64) -> Self {
        let (mut attributes, mut groups) = (IndexSet::new(), IndexMap::<String, Group>::new());
        let (mut lexicon, mut lessons, mut tokens) =
            (Lexicon { cuts: cuts(examples), ..Lexicon::default() }, Vec::new(), Vec::new());
        for example in examples {
            let entry = groups.entry(example.category.clone().unwrap_or_default());
            let (group, members) = (entry.index(), &mut entry.or_default().members);
            let mut lesson = Lesson { example, group, gold: Vec::new(), given: Vec::new(), share: Share::default() };
            lexicon.tokens(&example.text, &mut tokens);
            for value in &example.values {
                let attribute = attributes.insert_full(value.attribute.clone()).0 as u16;
                members.extend((!members.contains(&attribute)).then_some(attribute));
                let place = members.iter().position(|member| *member == attribute).unwrap_or_default();
                lesson.given.push(place);
                for span in occurrences(&example.text, &tokens, &value.written) {
                    let (tokens, phrase) = (&tokens[span.clone()], Phrase::of(&tokens[span.clone()]));
                    let features = tokens.iter().map(|token| token.word).chain([phrase.words, phrase.outline]);
                    lesson.share.extend(features.map(|feature| (key(feature), attribute)));
                    lesson.gold.extend(Some((span, place)).filter(|gold| !lesson.gold.contains(gold)));
                }
            }
            lexicon.add_values(&lesson.share);
            lessons.push(lesson);
        }
        let mut lengths: Vec<usize> =
            lessons.iter().flat_map(|lesson| &lesson.gold).map(|(span, _)| span.len()).collect();
        lengths.sort_unstable();
        let longest = (lengths.get(lengths.len() * 995 / 1000).unwrap_or(&0) + 2).min(LONGEST_SPAN);
        for lesson in &mut lessons {
            lexicon.tokens(&lesson.example.text, &mut tokens);
            lexicon.add_text(&tokens, longest);
            lesson.gold.retain(|(span, _)| span.len() <= longest);
        }

        let mut trainer = Trainer::new(&lexicon, &groups, attributes.len(), longest, seed);
        let passes = (STEPS / lessons.len().max(1)).clamp(2, MOST_PASSES);
        for pass in 0..passes {
            trainer.random.shuffle(&mut lessons);
            trainer.weights.rate = RATE * if pass * 4 >= passes * 3 { 0.4 } else { 1.0 };
            lessons.iter().for_each(|lesson| trainer.learn_from(lesson));
        }
        let (weights, bonus) = (
            trainer.weights.finish(attributes.len(), &groups),
            trainer.bonus.map(|grade| grade.map(|(bonus, _)| bonus)),
        );
        Self { attributes, groups, lexicon, longest, weights, bonus }
    }
}

/// A feature has weights for an attribute only once the two have met.
#[derive(Default)]
struct Weights {
    rate: f32,
    /// Each with the sum of its squared gradients.
    values: Vec<[f32x8; 2]>,
    places: HashMap<(Key, u16), u32>,
    /// For a feature and a group, where the places for the group's attributes start in `lists`, and how often
    /// the two have met.
    rows: HashMap<(Key, usize), (u32, u32)>,
    lists: Vec<u32>,
}

impl Weights {
    /// The place of weights that are still zero.
    const UNMET: u32 = 0;

    fn row(&mut self, feature: Feature, group: usize, members: &[u16]) -> (Key, u32) {
        let (row, uses) = self.rows.entry((key(feature), group)).or_insert_with(|| {
            self.lists.extend(
                members.iter().map(|member| *self.places.get(&(key(feature), *member)).unwrap_or(&Self::UNMET)),
            );
            ((self.lists.len() - members.len()) as u32, 0)
        });
        *uses = uses.saturating_add(1);
        (key(feature), *row)
    }

    fn add(&self, (_, row): (Key, u32), share: f32, sums: &mut [Roles]) {
        sums.iter_mut()
            .zip(&self.lists[row as usize..])
            .for_each(|(sum, place)| *sum += self.values[*place as usize][0] * share);
    }

    /// `gradients` are by the place of their attribute among `members`.
    fn step(&mut self, (key, row): (Key, u32), members: &[u16], gradients: &[(usize, Roles)]) {
        for &(member, gradient) in gradients {
            let place = &mut self.lists[row as usize + member];
            if *place == Self::UNMET {
                *place = *self.places.entry((key, members[member])).or_insert_with(|| {
                    self.values.push([f32x8::ZERO, f32x8::splat(0.3)]);
                    self.values.len() as u32 - 1
                });
            }
            let [weight, squares] = &mut self.values[*place as usize];
            *squares += gradient * gradient;
            *weight -= gradient / squares.sqrt() * self.rate;
        }
    }

    fn finish(self, attributes: usize, groups: &IndexMap<String, Group>) -> weights::Weights {
        let mut rows = HashMap::<Key, (u32, Vec<(u16, Roles)>)>::default();
        for ((key, attribute), place) in self.places {
            let weights = self.values[place as usize][0];
            if weights.to_array().iter().any(|weight| weight.abs() > SMALLEST_WEIGHT) {
                rows.entry(key).or_default().1.push((attribute, weights));
            }
        }
        for ((key, _), (_, uses)) in self.rows {
            rows.entry(key).and_modify(|(all, _)| *all = all.saturating_add(uses));
        }
        weights::Weights::new(rows.into_iter().map(|(key, (uses, row))| (key, uses, row)).collect(), attributes, groups)
    }
}

struct Trainer<'a> {
    lexicon: &'a Lexicon,
    /// Each group's attributes, and then the one that all share.
    groups: Vec<Vec<u16>>,
    longest: usize,
    weights: Weights,
    /// Each with the sum of its squared gradients.
    bonus: [[(f32, f32); 2]; GRADES],
    random: Rng,
}

impl<'a> Trainer<'a> {
    fn new(
        lexicon: &'a Lexicon,
        groups: &IndexMap<String, Group>,
        attributes: usize,
        longest: usize,
        seed: u64,
    ) -> Self {
        let groups = groups.values().map(|group| [&group.members[..], &[attributes as u16]].concat()).collect();
        let weights = Weights { values: vec![[f32x8::ZERO; 2]], ..Weights::default() };
        Self { lexicon, groups, longest, weights, bonus: [[(0.0, 1.0); 2]; GRADES], random: Rng::with_seed(seed) }
    }

    fn learn_from(&mut self, lesson: &Lesson<'_>) {
        let (Self { lexicon, groups, longest, weights, bonus, random }, Lesson { example, group, .. }) = (self, lesson);
        let members = &groups[*group];
        let (text, hints, count) = (&*example.text, &*example.hints, members.len() - 1);
        let mut scene =
            Scene { text, tokens: Vec::new(), hints, group: *group as u64, lexicon, own: Some(&lesson.share) };
        lexicon.tokens(text, &mut scene.tokens);

        let (mut roles, mut token_rows) = (vec![Roles::ZERO; scene.tokens.len() * members.len()], Vec::new());
        scene.each_token(|token, features| {
            for feature in features.iter().filter(|_| random.f32() >= DROPPED_OF_TOKENS) {
                let (_, row) = token_rows.push_mut((token, weights.row(*feature, *group, members)));
                weights.add(
                    *row,
                    1.0 / (1.0 - DROPPED_OF_TOKENS),
                    &mut roles[token * members.len()..][..members.len()],
                );
            }
        });
        let scores = Vec::from_iter(roles.chunks(members.len()).flat_map(blocks));
        let mut lattice =
            Lattice::new(&scores, count, *longest, |span| lesson.gold.iter().any(|(gold, _)| gold == span));
        let (mut span_rows, mut known, mut sums) = (Vec::new(), Vec::new(), vec![Roles::ZERO; members.len()]);
        scene.each_span(&lattice.spans.clone(), |span, features, grades| {
            for &(attribute, grade) in grades {
                let Some(place) = members.iter().position(|member| *member == attribute) else { continue };
                lattice.of(span).into_iter().zip(bonus[grade]).for_each(|(model, (bonus, _))| model[place] += bonus);
                known.push((span, place, grade));
            }
            sums.fill(Roles::ZERO);
            for feature in features.iter().filter(|_| random.f32() >= DROPPED_OF_SPANS) {
                let (_, row) = span_rows.push_mut((span, weights.row(*feature, *group, members)));
                weights.add(*row, 1.0, &mut sums);
            }
            blocks(&sums).enumerate().for_each(|(at, block)| lattice.add(span, at, [block[0], block[ROLES]]));
        });
        let general: Vec<_> = scene.general().map(|feature| weights.row(feature, *group, members)).collect();
        sums.fill(Roles::ZERO);
        general.iter().for_each(|row| weights.add(*row, 1.0, &mut sums));
        lattice.none().iter_mut().zip(&sums).for_each(|(none, sums)| *none = sums.to_array()[0]);

        into_gradients(&mut lattice, lesson);
        let (mut gradients, none) = (Vec::new(), lattice.none().iter().map(|it| for_span([it * 0.5, 0.0])).enumerate());
        gradients.extend(none.filter(|(_, gradient)| is_worthwhile(gradient)));
        general.into_iter().for_each(|row| weights.step(row, members, &gradients));
        for rows in span_rows.chunk_by(|one, other| one.0 == other.0) {
            let [first, second] = lattice.of(rows[0].0);
            with_shared(first.iter().zip(&*second).map(|(first, second)| for_span([*first, *second])), &mut gradients);
            rows.iter().for_each(|(_, row)| weights.step(*row, members, &gradients));
        }
        let roles = role_gradients(&mut lattice);
        for rows in token_rows.chunk_by(|one, other| one.0 == other.0) {
            with_shared(roles[rows[0].0 * count..][..count].iter().copied(), &mut gradients);
            rows.iter().for_each(|(_, row)| weights.step(*row, members, &gradients));
        }
        for (span, place, grade) in known {
            for (model, (bonus, squares)) in lattice.of(span).into_iter().zip(&mut bonus[grade]) {
                *squares += model[place] * model[place];
                *bonus -= RATE_OF_BONUS * model[place] / squares.sqrt();
            }
        }
    }
}

/// `sums` are for each attribute, and then for all.
fn blocks(sums: &[Roles]) -> impl Iterator<Item = Block> {
    let (own, shared) = (&sums[..sums.len() - 1], sums[sums.len() - 1]);
    let block = move |own: &[Roles]| std::array::from_fn(|at| own.get(at).map_or(Roles::ZERO, |own| *own + shared));
    own.chunks(LANES).map(block).map(f32x8::transpose)
}

fn for_span([first, second]: [f32; 2]) -> Roles {
    Roles::from([first, 0.0, 0.0, 0.0, second, 0.0, 0.0, 0.0])
}

fn is_worthwhile(gradient: &Roles) -> bool {
    gradient.to_array().iter().any(|it| it.abs() > TINY)
}

/// Sets `out` to each attribute's gradient and then their sum, as far as they are worthwhile.
fn with_shared(gradients: impl Iterator<Item = Roles> + Clone, out: &mut Vec<(usize, Roles)>) {
    let shared = gradients.clone().fold(Roles::ZERO, |sum, gradient| sum + gradient);
    out.clear();
    out.extend(gradients.chain([shared]).enumerate().filter(|(_, gradient)| is_worthwhile(gradient)));
}

/// Turns the scores into the gradients of both models' losses.
fn into_gradients(lattice: &mut Lattice, lesson: &Lesson<'_>) {
    let gold =
        lesson.gold.iter().filter_map(|(span, place)| Some((lattice.spans.iter().position(|it| it == span)?, *place)));
    let mut gold: Vec<(usize, usize)> = gold.collect();
    // The right spans must win by a margin.
    gold.iter().for_each(|&(span, place)| lattice.of(span).into_iter().for_each(|model| model[place] -= MARGIN));
    lattice.infer();

    // The second model needs one way to cut the text. Of values that overlap it takes the longer, or else the likelier.
    let mut chances: Vec<f32> =
        gold.iter().map(|&(span, place)| lattice.of(span)[0][place] + f32::MIN_POSITIVE).collect();
    let mut totals = vec![0.0; lattice.attributes];
    gold.iter().zip(&chances).for_each(|((_, place), chance)| totals[*place] += chance);
    chances.iter_mut().zip(&gold).for_each(|(chance, (_, place))| *chance /= totals[*place]);
    let mut ranked: Vec<_> = gold.drain(..).zip(chances).collect();
    ranked.sort_by(|one, other| {
        lattice.spans[other.0.0].len().cmp(&lattice.spans[one.0.0].len()).then(other.1.total_cmp(&one.1))
    });
    let mut is_taken = vec![false; lattice.tokens];
    for ((span, place), chance) in ranked {
        let is_taken = &mut is_taken[lattice.spans[span].clone()];
        let is_free = !is_taken.contains(&true);
        is_free.then(|| is_taken.fill(true));
        let [first, second] = lattice.of(span);
        (first[place], second[place]) = (first[place] - chance, second[place] - f32::from(is_free));
    }
    for place in (0..lattice.attributes).filter(|place| totals[*place] == 0.0) {
        // Labels are often incomplete, so a missing one says less than one that is there.
        let weight = if lesson.given.contains(&place) { 0.0 } else { WEIGHT_OF_NO_LABEL };
        lattice.none()[place] = (lattice.none()[place] - 1.0) * weight;
        (0..lattice.spans.len()).for_each(|span| lattice.of(span)[0][place] *= weight);
    }
}

/// By token and attribute.
fn role_gradients(lattice: &mut Lattice) -> Vec<Roles> {
    let (count, mut roles) = (lattice.attributes, vec![[0.0; 2 * ROLES]; lattice.tokens * lattice.attributes]);
    for (span, tokens) in lattice.spans.clone().into_iter().enumerate() {
        for (model, gradients) in lattice.of(span).into_iter().enumerate() {
            for (place, gradient) in gradients.iter().enumerate().filter(|(_, gradient)| gradient.abs() > TINY / 50.0) {
                let ends = [(tokens.start, 0), (tokens.end - 1, 1)]
                    .into_iter()
                    .chain((tokens.len() == 1).then_some((tokens.start, 3)));
                for (token, role) in ends.chain(tokens.clone().map(|token| (token, 2))) {
                    roles[token * count + place][model * ROLES + role] += gradient;
                }
            }
        }
    }
    roles.into_iter().map(Roles::from).collect()
}
