//! Scores the rows of one or two tables.

use crate::{
    Control, Error, Model, Result, Tables,
    candidates::{Candidates, KEPT},
    conflict::{self, Conflict},
    corpus::{Corpus, Pair},
    doubt,
    evidence::Evidence,
    features::Inputs,
    fields,
    lexicon::WordWeights,
    probability, rivals, rules,
    work::CHUNK,
};

/// The log-odds of a pair that cannot be a match, and of one that must be. Both round to a whole score.
pub(crate) const RULED_OUT: f32 = -20.0;
const CERTAIN: f32 = 20.0;

/// A row, a counterpart, and how likely they are the same thing: from 0 to 1, in thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    pub row: usize,
    pub counterpart: usize,
    pub score: f64,
}

/// Weighs a pair by itself.
pub(crate) struct Judge<'a> {
    pub model: Option<&'a Model>,
    word_weights: WordWeights,
}

impl<'a> Judge<'a> {
    pub fn new(corpus: &Corpus, model: Option<&'a Model>) -> Self {
        Self { model, word_weights: model.map(|model| model.lexicon.weights(corpus)).unwrap_or_default() }
    }

    pub fn veto(&self, corpus: &Corpus, conflicts: &[Conflict]) -> Option<Conflict> {
        let tolerated = self.model.map_or(&[][..], |model| &model.tolerated);
        conflicts.iter().find(|conflict| conflict.rules_out(corpus, tolerated)).copied()
    }

    /// The log-odds of a pair that needs no weighing.
    pub fn foregone(&self, corpus: &Corpus, pair: Pair) -> Option<f32> {
        match corpus.records_of(pair) {
            [a, b] if a.is_blank() || b.is_blank() => Some(RULED_OUT),
            [a, b] if a.identity == b.identity => Some(CERTAIN),
            _ => self.veto(corpus, &conflict::find(corpus, pair)).map(|_| RULED_OUT),
        }
    }

    pub fn alone(&self, corpus: &Corpus, candidates: &Candidates, pair: Pair) -> f32 {
        self.foregone(corpus, pair).unwrap_or_else(|| {
            let evidence = Evidence::new(corpus, pair);
            let log_odds = match self.model {
                // Between two tables, rivals are compared first.
                None if !corpus.is_one_table() => rules::log_odds(&evidence),
                None => doubt::limit(rules::log_odds(&evidence), || doubt::ceiling(&evidence)),
                Some(model) => {
                    let (features, start) = Inputs::new(&evidence, candidates).completed(&self.word_weights);
                    start + model.alone.correction(&features)
                }
            };
            log_odds.clamp(RULED_OUT + 1.0, CERTAIN - 1.0)
        })
    }

    /// `candidates` must have been weighed.
    pub fn listed_or_alone(&self, corpus: &Corpus, candidates: &Candidates, pair @ [a, b]: Pair) -> f32 {
        let listed = candidates.get(a, b).or_else(|| candidates.get(b, a));
        listed.map_or_else(|| self.alone(corpus, candidates, pair), |candidate| candidate.log_odds)
    }

    /// `candidates` must have been weighed.
    pub fn among_rivals(&self, corpus: &Corpus, candidates: &Candidates, pair: Pair) -> f32 {
        let alone = self.listed_or_alone(corpus, candidates, pair);
        match self.model {
            _ if alone == RULED_OUT || alone == CERTAIN => alone,
            Some(model) => {
                alone + model.among_rivals.correction(&rivals::features(corpus, candidates, pair, alone)) + model.shift
            }
            // One thing may stand in one table any number of times.
            None if corpus.is_one_table() => alone,
            None => doubt::limit(rules::among_rivals(alone, rivals::leads(candidates, pair, alone)), || {
                let ceiling = |other| doubt::ceiling(&Evidence::new(corpus, [pair[0], other]));
                let own = ceiling(pair[1])?;
                // A higher ceiling must not let it pass a rival that has more in common.
                let better = rivals::best(candidates, pair[0], pair[1]).filter(|rival| rival.log_odds > alone);
                Some(better.and_then(|rival| ceiling(rival.record as usize)).map_or(own, |it| own.min(it)))
            }),
        }
    }
}

pub struct Matcher<'a> {
    pub(crate) tables: &'a Tables<'a>,
    pub(crate) corpus: Corpus,
    pub(crate) candidates: Candidates,
    pub(crate) judge: Judge<'a>,
    pub(crate) control: Control<'a>,
}

impl<'a> Matcher<'a> {
    /// Finds and compares every row's candidates. `asked` are the rows and counterparts that [`Self::score`] will be
    /// asked about beside those. With a model, the tables must have its fields in its order.
    pub fn new(
        tables: &'a Tables<'a>,
        model: Option<&'a Model>,
        asked: &[(usize, usize)],
        control: Control<'a>,
    ) -> Result<Self> {
        let roles = model.map_or_else(|| fields::roles(tables), |it| it.fields.iter().map(|(_, role)| *role).collect());
        if roles.len() != tables.fields.len() {
            let (learned, given) = (roles.len(), tables.fields.len());
            return Err(Error::Invalid(format!("the model compares {learned} fields, but {given} are given")));
        }
        let corpus = Corpus::new(tables, roles, control)?;
        let asked: Vec<Pair> = asked.iter().map(|(row, counterpart)| corpus.pair_of_rows(*row, *counterpart)).collect();
        let (mut candidates, judge) = (Candidates::find(&corpus, tables, &asked, control)?, Judge::new(&corpus, model));
        candidates.weigh(&corpus, control, |candidates, pair| judge.alone(&corpus, candidates, pair))?;
        Ok(Self { tables, corpus, candidates, judge, control })
    }

    pub fn score(&self, row: usize, counterpart: usize) -> Link {
        let is_itself = self.tables.is_same_row(row, counterpart);
        let score = if is_itself { 0.0 } else { self.score_of(self.corpus.pair_of_rows(row, counterpart)) };
        Link { row, counterpart, score }
    }

    pub(crate) fn score_of(&self, pair: Pair) -> f64 {
        score(self.judge.among_rivals(&self.corpus, &self.candidates, pair))
    }

    /// For each row, its best counterparts in the reference, the best first: `most` of them, and never more than ten.
    pub fn links(&self, most: usize) -> Result<Vec<Vec<Link>>> {
        let ranked = self.control.map("ranking", (self.corpus.sides[0].len(), CHUNK), |record| {
            let log_odds =
                |other| self.judge.among_rivals(&self.corpus, &self.candidates, self.corpus.pair(record, other));
            let others = self.candidates.0[record].iter().map(|it| (it.record, log_odds(it.record as usize)));
            let mut ranked: Vec<(u32, f32)> = others.collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked
        })?;
        let links = self.corpus.record_of[0].iter().enumerate().map(|(row, record)| {
            let links = ranked[*record as usize].iter().flat_map(|&(other, log_odds)| {
                let counterparts = self.corpus.rows_of[other as usize].iter();
                counterparts.map(move |it| Link { row, counterpart: *it as usize, score: score(log_odds) })
            });
            links.filter(|link| !self.tables.is_same_row(row, link.counterpart)).take(most.min(KEPT)).collect()
        });
        Ok(links.collect())
    }
}

/// Rounded here, so that what is printed is what was compared with a threshold.
pub(crate) fn score(log_odds: f32) -> f64 {
    (f64::from(probability(log_odds)) * 1000.0).round() / 1000.0
}
