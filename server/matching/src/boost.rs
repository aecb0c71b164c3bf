//! Gradient boosting of log-odds, with trees that ask one question a level.
//!
//! Such trees overfit less than free ones on a few hundred matches, and are applied without a branch. The crates
//! that boost log-odds either cannot be seeded, or change how the whole program parses JSON.

use serde::{Deserialize, Serialize};

use crate::probability;

const BINS: usize = 32;

pub struct Settings {
    pub trees: usize,
    pub depth: usize,
    pub rate: f32,
    /// Added to each leaf's curvature, so that a leaf of few examples changes little.
    pub caution: f32,
    /// The share of the features from which a level chooses.
    pub feature_share: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forest(Vec<Tree>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tree {
    /// Each level's feature, and the value that it is to exceed.
    questions: Vec<(u16, f32)>,
    /// By the answers, read as a binary number.
    leaves: Vec<f32>,
}

pub struct Example<'a> {
    pub features: &'a [f32],
    /// The log-odds that the trees are to correct.
    pub start: f32,
    pub is_match: bool,
}

/// One feature of all examples.
struct Column {
    feature: u16,
    cuts: Vec<f32>,
    /// For each example, how many cuts its value exceeds.
    bins: Vec<u8>,
}

/// The first and second derivative of the loss.
type Slopes = [f32; 2];

impl Forest {
    pub fn fit(examples: &[Example<'_>], settings: &Settings, seed: u64) -> Self {
        let features = 0..examples.first().map_or(0, |example| example.features.len());
        let mut columns: Vec<Column> = features.map(|feature| Column::new(examples, feature)).collect();
        columns.retain(|column| !column.cuts.is_empty());
        let mut log_odds: Vec<f32> = examples.iter().map(|example| example.start).collect();
        let mut random = fastrand::Rng::with_seed(seed);
        let trees = (0..settings.trees).map(|_| {
            let slopes = examples.iter().zip(&log_odds).map(|(example, log_odds)| {
                let chance = probability(*log_odds);
                [f32::from(example.is_match) - chance, chance * (1.0 - chance)]
            });
            let (tree, leaf_of) = Tree::grow(&columns, &slopes.collect::<Vec<_>>(), settings, &mut random);
            log_odds.iter_mut().zip(leaf_of).for_each(|(log_odds, leaf)| *log_odds += tree.leaves[usize::from(leaf)]);
            tree
        });
        Self(trees.collect())
    }

    /// One that gives the mean of what `forests` give.
    pub fn mean_of(forests: Vec<Self>) -> Self {
        let count = forests.len() as f32;
        let mut trees: Vec<Tree> = forests.into_iter().flat_map(|forest| forest.0).collect();
        trees.iter_mut().flat_map(|tree| &mut tree.leaves).for_each(|leaf| *leaf /= count);
        Self(trees)
    }

    pub fn correction(&self, features: &[f32]) -> f32 {
        let leaf = |tree: &Tree| {
            let answers =
                tree.questions.iter().map(|(at, cut)| features.get(usize::from(*at)).is_some_and(|it| it > cut));
            tree.leaves[answers.fold(0, |leaf, answer| 2 * leaf + usize::from(answer))]
        };
        self.0.iter().map(leaf).sum()
    }

    pub fn is_sound(&self) -> bool {
        self.0.iter().all(|tree| {
            tree.questions.len() <= 8
                && tree.leaves.len() == 1 << tree.questions.len()
                && tree.leaves.iter().all(|leaf| leaf.abs() < 100.0)
        })
    }
}

impl Column {
    fn new(examples: &[Example<'_>], feature: usize) -> Self {
        // Matches are few, so they get half of the cuts.
        let mut cuts = Vec::new();
        for class in [false, true] {
            let mut values: Vec<f32> =
                examples.iter().filter(|it| it.is_match == class).map(|it| it.features[feature]).collect();
            values.sort_unstable_by(f32::total_cmp);
            cuts.extend((0..BINS / 2 - 1).filter_map(|step| values.get((2 * step + 1) * values.len() / (BINS - 2))));
        }
        let values = || examples.iter().map(|example| example.features[feature]);
        cuts.extend(values().reduce(f32::min));
        cuts.sort_unstable_by(f32::total_cmp);
        cuts.dedup();
        // Halfway to the next value, which is the best guess for those that no example has.
        let halfway = |cut: f32| Some(cut.midpoint(values().filter(|value| *value > cut).reduce(f32::min)?));
        let cuts: Vec<f32> = cuts.into_iter().filter_map(halfway).collect();
        let bins = values().map(|value| cuts.partition_point(|cut| value > *cut) as u8).collect();
        Self { feature: feature as u16, cuts, bins }
    }

    /// The best cut's gain and place.
    fn best_cut(&self, sample: &[(u32, Slopes)], leaf_of: &[u8], leaves: usize, caution: f32) -> (f32, usize) {
        let mut sums = vec![[[0.0; 2]; BINS]; leaves];
        for (example, slopes) in sample {
            let (leaf, bin) = (leaf_of[*example as usize], self.bins[*example as usize]);
            add(&mut sums[usize::from(leaf)][usize::from(bin) % BINS], *slopes);
        }
        let (mut gains, gain) = ([0.0; BINS], |[slope, curvature]: Slopes| slope * slope / (curvature + caution));
        for sums in &mut sums {
            for bin in 1..BINS {
                let below = sums[bin - 1];
                add(&mut sums[bin], below);
            }
            let all = sums[BINS - 1];
            for (total, below) in gains.iter_mut().zip(sums) {
                *total += gain(*below) + gain([all[0] - below[0], all[1] - below[1]]);
            }
        }
        gains
            .into_iter()
            .zip(0..self.cuts.len())
            .fold((f32::MIN, 0), |best, next| if next.0 > best.0 { next } else { best })
    }
}

fn add(sum: &mut Slopes, more: Slopes) {
    *sum = [sum[0] + more[0], sum[1] + more[1]];
}

impl Tree {
    /// Also gives each example's leaf.
    fn grow(columns: &[Column], slopes: &[Slopes], settings: &Settings, random: &mut fastrand::Rng) -> (Self, Vec<u8>) {
        // Most examples are long settled. Each is drawn by its slope, and then stands for those that were not.
        let drawn = (0..).zip(slopes).filter_map(|(example, &[slope, curvature])| {
            let chance = (slope.abs() * 8.0).clamp(0.02, 0.7);
            (random.f32() < chance).then(|| (example, [slope / chance, curvature / chance]))
        });
        let sample: Vec<(u32, Slopes)> = drawn.collect();
        let (mut questions, mut leaf_of) = (Vec::new(), vec![0; slopes.len()]);
        for _ in 0..settings.depth {
            let offered = columns.iter().filter(|_| random.f32() < settings.feature_share);
            let cuts = offered.map(|it| (it.best_cut(&sample, &leaf_of, 1 << questions.len(), settings.caution), it));
            let Some(((_, cut), column)) = cuts.max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0)) else { continue };
            questions.push((column.feature, column.cuts[cut]));
            for (leaf, bin) in leaf_of.iter_mut().zip(&column.bins) {
                *leaf = 2 * *leaf + u8::from(usize::from(*bin) > cut);
            }
        }
        let mut sums = vec![[0.0; 2]; 1 << questions.len()];
        leaf_of.iter().zip(slopes).for_each(|(leaf, slopes)| add(&mut sums[usize::from(*leaf)], *slopes));
        let leaf =
            |[slope, curvature]: Slopes| settings.rate * (slope / (curvature + settings.caution)).clamp(-4.0, 4.0);
        (Self { questions, leaves: sums.into_iter().map(leaf).collect() }, leaf_of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: Settings = Settings { trees: 150, depth: 3, rate: 0.2, caution: 1.0, feature_share: 0.8 };

    #[test]
    fn it_learns_what_no_single_feature_tells() {
        let mut random = fastrand::Rng::with_seed(3);
        let points: Vec<[f32; 3]> = (0..1200).map(|_| [(); 3].map(|()| random.f32())).collect();
        let examples =
            points.iter().map(|it| Example { features: it, start: 0.0, is_match: (it[0] > 0.5) != (it[1] > 0.5) });
        let examples: Vec<Example<'_>> = examples.collect();
        let forest = Forest::fit(&examples[..1000], &SETTINGS, 1);
        let right = examples[1000..].iter().filter(|it| (forest.correction(it.features) > 0.0) == it.is_match).count();
        assert!(right >= 185, "{right} of 200");
        assert!(forest.is_sound());
        assert_eq!(forest, Forest::fit(&examples[..1000], &SETTINGS, 1));
    }

    #[test]
    fn without_a_telling_feature_it_learns_the_share_of_matches() {
        let examples = Vec::from_iter((0..100).map(|at| Example { features: &[1.0], start: 0.0, is_match: at < 20 }));
        let chance = probability(Forest::fit(&examples, &SETTINGS, 1).correction(&[1.0]));
        assert!((chance - 0.2).abs() < 0.001, "{chance}");
    }
}
