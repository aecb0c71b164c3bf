//! Learns a model from labelled pairs.
//!
//! A model has three parts, each of which reads what the one before it gives. So that none learns to trust its
//! predecessor too much, it sees only what that gave for examples from which it had not learned.

use std::collections::BTreeMap;

use crate::{
    Control, Error, MATCH_SCORE, Model, Result, Tables,
    boost::{Example, Forest, Settings},
    candidates::Candidates,
    conflict,
    corpus::{Corpus, Pair},
    evidence::Evidence,
    features::Inputs,
    fields,
    lexicon::WordWeights,
    matcher::{self, Judge},
    rivals,
    work::CHUNK,
};

const FOLDS: usize = 5;
/// Of matches, and of other pairs: one for each fold, with those that are held out.
const LEAST_OF_EACH: usize = 5;
const ALONE: Settings = Settings { trees: 400, depth: 4, rate: 0.05, caution: 3.0, feature_share: 0.2 };
const AMONG_RIVALS: Settings = Settings { trees: 80, depth: 3, rate: 0.06, caution: 10.0, feature_share: 0.5 };

#[derive(Clone, Copy, Debug)]
pub struct Labelled {
    pub row: usize,
    pub counterpart: usize,
    pub is_match: bool,
}

pub struct Learned {
    /// From all pairs.
    pub model: Model,
    /// Each counted once.
    pub pairs: usize,
    pub matches: usize,
    /// On a fifth of the pairs, of a model that has learned from the others.
    pub held_out: Scores,
    /// On the same pairs.
    pub without_model: Scores,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scores {
    pub pairs: usize,
    /// By their labels.
    pub matches: usize,
    pub found: usize,
    pub rightly_found: usize,
}

impl Scores {
    /// Of each pair, whether it was found to match, and whether it does.
    pub fn of(verdicts: impl IntoIterator<Item = (bool, bool)>) -> Self {
        verdicts.into_iter().fold(Self::default(), |sum, (is_found, is_match)| Self {
            pairs: sum.pairs + 1,
            matches: sum.matches + usize::from(is_match),
            found: sum.found + usize::from(is_found),
            rightly_found: sum.rightly_found + usize::from(is_found && is_match),
        })
    }

    pub fn precision(&self) -> f32 {
        self.rightly_found as f32 / self.found.max(1) as f32
    }

    pub fn recall(&self) -> f32 {
        self.rightly_found as f32 / self.matches.max(1) as f32
    }

    pub fn f1(&self) -> f32 {
        2.0 * self.rightly_found as f32 / (self.found + self.matches).max(1) as f32
    }
}

#[derive(Default)]
struct Case {
    pair: Pair,
    is_match: bool,
    inputs: Inputs,
}

struct Learner<'a> {
    names: &'a [String],
    corpus: &'a Corpus,
    candidates: &'a Candidates,
    seed: u64,
    control: Control<'a>,
}

pub fn learn(tables: &Tables<'_>, labelled: &[Labelled], seed: u64, control: Control<'_>) -> Result<Learned> {
    let labelled = &distinct(tables, labelled)?;
    require_enough(labelled)?;
    let corpus = &Corpus::new(tables, fields::roles(tables), control)?;
    let pairs: Vec<Pair> = labelled.iter().map(|it| corpus.pair_of_rows(it.row, it.counterpart)).collect();
    let candidates = &Candidates::find(corpus, tables, &pairs, control)?;
    let mut cases = control.map("comparing", (pairs.len(), CHUNK), |place| {
        let inputs = Inputs::new(&Evidence::new(corpus, pairs[place]), candidates);
        Case { pair: pairs[place], is_match: labelled[place].is_match, inputs }
    })?;
    // Every fifth case is then a fair sample of both classes.
    fastrand::Rng::with_seed(seed).shuffle(&mut cases);
    cases.sort_by_key(|case| case.is_match);

    let learner = Learner { names: &tables.fields, corpus, candidates, seed, control };
    let all: Vec<&Case> = cases.iter().collect();
    let held_out: Vec<&Case> = all.iter().copied().step_by(FOLDS).collect();
    let trial = learner.fit(&outside_fold(&all, 0).copied().collect::<Vec<_>>())?;
    Ok(Learned {
        held_out: learner.test(Some(&trial), &held_out)?,
        without_model: learner.test(None, &held_out)?,
        model: learner.fit(&all)?,
        pairs: all.len(),
        matches: all.iter().filter(|case| case.is_match).count(),
    })
}

/// A pair that stood twice could be both learned from and held out.
fn distinct(tables: &Tables<'_>, labelled: &[Labelled]) -> Result<Vec<Labelled>> {
    let mut seen = BTreeMap::new();
    for pair @ &Labelled { row, counterpart, is_match } in labelled {
        let is_turned = tables.reference.is_none() && row > counterpart;
        let key = if is_turned { (counterpart, row) } else { (row, counterpart) };
        if seen.entry(key).or_insert(*pair).is_match != is_match {
            let (a, b) = (tables.rows.ids[row], tables.counterparts().ids[counterpart]);
            return Err(Error::Invalid(format!("the pair of '{a}' and '{b}' is labelled both 1 and 0")));
        }
    }
    Ok(seen.into_values().filter(|pair| !tables.is_same_row(pair.row, pair.counterpart)).collect())
}

fn require_enough(labelled: &[Labelled]) -> Result<()> {
    let matches = labelled.iter().filter(|pair| pair.is_match).count();
    let cause = match (matches, labelled.len() - matches) {
        (LEAST_OF_EACH.., LEAST_OF_EACH..) => return Ok(()),
        (0, 0) => "there are no labelled pairs".to_owned(),
        (0, _) => "no pair is labelled as a match".to_owned(),
        (_, 0) => "every pair is labelled as a match".to_owned(),
        (matches, others) => format!("there are too few pairs: {matches} labelled 1, and {others} labelled 0"),
    };
    Err(Error::Invalid(format!(
        "{cause}; learning needs at least {LEAST_OF_EACH} matches and {LEAST_OF_EACH} pairs that are none, and does well \
         from about a hundred of each. Matching also works without a model"
    )))
}

fn outside_fold<T>(items: &[T], fold: usize) -> impl Iterator<Item = &T> {
    items.iter().enumerate().filter(move |(place, _)| place % FOLDS != fold).map(|(_, item)| item)
}

impl Learner<'_> {
    fn test(&self, model: Option<&Model>, cases: &[&Case]) -> Result<Scores> {
        let (corpus, judge, mut candidates) = (self.corpus, Judge::new(self.corpus, model), self.candidates.clone());
        candidates.weigh(corpus, self.control, |candidates, pair| judge.alone(corpus, candidates, pair))?;
        let is_found = |case: &Case| matcher::score(judge.among_rivals(corpus, &candidates, case.pair)) >= MATCH_SCORE;
        Ok(Scores::of(cases.iter().map(|case| (is_found(case), case.is_match))))
    }

    fn fit(&self, cases: &[&Case]) -> Result<Model> {
        let corpus = self.corpus;
        let word_examples: Vec<_> =
            cases.iter().map(|case| (&case.inputs.cues[..], case.inputs.by_rules, case.is_match)).collect();
        let word_weights = self.control.map("learning words", (FOLDS + 1, 1), |fold| {
            // No example is in the last fold, which so learns from all.
            WordWeights::fit(corpus, &outside_fold(&word_examples, fold).copied().collect::<Vec<_>>(), self.seed)
        })?;
        let completed =
            cases.iter().enumerate().map(|(place, case)| case.inputs.completed(&word_weights[place % FOLDS]));
        let (features, starts): (Vec<_>, Vec<_>) = completed.unzip();
        let (alone, log_odds) = self.fit_folds("learning pairs", cases, &features, &starts, &ALONE)?;
        let mut model = Model {
            fields: self.names.iter().cloned().zip(corpus.roles.iter().copied()).collect(),
            tolerated: tolerated(corpus, cases),
            lexicon: word_weights[FOLDS].to_lexicon(corpus),
            alone,
            among_rivals: Forest::default(),
            shift: 0.0,
        };

        let unseen: BTreeMap<Pair, f32> = cases.iter().map(|case| case.pair).zip(log_odds.iter().copied()).collect();
        let (judge, mut candidates) = (Judge::new(corpus, Some(&model)), self.candidates.clone());
        candidates.weigh(corpus, self.control, |candidates, pair| match unseen.get(&pair) {
            Some(log_odds) => judge.foregone(corpus, pair).unwrap_or(*log_odds),
            None => judge.alone(corpus, candidates, pair),
        })?;
        let features =
            cases.iter().zip(&log_odds).map(|(case, it)| rivals::features(corpus, &candidates, case.pair, *it));
        let (among_rivals, last) =
            self.fit_folds("learning rivals", cases, &features.collect::<Vec<_>>(), &log_odds, &AMONG_RIVALS)?;
        // Where scores are probabilities, F1 is best at a threshold of half that F1. Searching for it would fit noise.
        let f1 = Scores::of(last.iter().zip(cases).map(|(log_odds, case)| (*log_odds > 0.0, case.is_match))).f1();
        let threshold = (f1 / 2.0).max(0.3);
        (model.among_rivals, model.shift) = (among_rivals, ((1.0 - threshold) / threshold).ln());
        Ok(model)
    }

    /// The mean of a forest for each fold, and each case's log-odds by the forest that has not seen it.
    fn fit_folds(
        &self,
        task: &'static str,
        cases: &[&Case],
        features: &[Vec<f32>],
        starts: &[f32],
        settings: &Settings,
    ) -> Result<(Forest, Vec<f32>)> {
        let places: Vec<usize> = (0..cases.len()).collect();
        let example =
            |&at: &usize| Example { features: &features[at], start: starts[at], is_match: cases[at].is_match };
        let forests = self.control.map(task, (FOLDS, 1), |fold| {
            let examples: Vec<Example<'_>> = outside_fold(&places, fold).map(example).collect();
            Forest::fit(&examples, settings, self.seed.wrapping_add(fold as u64))
        })?;
        let unseen = places.iter().map(|&at| starts[at] + forests[at % FOLDS].correction(&features[at])).collect();
        Ok((Forest::mean_of(forests), unseen))
    }
}

/// The subjects of which a conflict does not rule out a match in this data. One such label may be a slip.
fn tolerated(corpus: &Corpus, cases: &[&Case]) -> Vec<String> {
    let mut counts = BTreeMap::<String, [usize; 2]>::new();
    for case in cases {
        for conflict in conflict::find(corpus, case.pair).iter().filter(|conflict| conflict.is_decisive) {
            counts.entry(conflict.subject(corpus)).or_default()[usize::from(case.is_match)] += 1;
        }
    }
    let is_tolerated = |[others, matches]: [usize; 2]| matches >= 2 && 200 * matches >= others;
    counts.into_iter().filter(|(_, counts)| is_tolerated(*counts)).map(|(subject, _)| subject).collect()
}
