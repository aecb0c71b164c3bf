//! A pair beside the other candidates of its two records. Most things stand only once in each table.

use crate::{
    candidates::{Candidate, Candidates},
    corpus::{Corpus, Pair},
    features::ABSENT,
    probability,
};

/// The log-odds of a rival that is not there.
const HOPELESS: f32 = -12.0;

/// Of `record`, beside `other`.
pub fn best(candidates: &Candidates, record: usize, other: usize) -> Option<&Candidate> {
    candidates.rivals(record, other).max_by(|a, b| a.log_odds.total_cmp(&b.log_odds))
}

fn best_log_odds(candidates: &Candidates, record: usize, other: usize) -> f32 {
    best(candidates, record, other).map_or(HOPELESS, |rival| rival.log_odds.max(HOPELESS))
}

/// For each of the two records, by how much the pair beats its best rival.
pub fn leads(candidates: &Candidates, [a, b]: Pair, log_odds: f32) -> [f32; 2] {
    [(a, b), (b, a)].map(|(record, other)| log_odds - best_log_odds(candidates, record, other))
}

/// What a model's second forest asks about.
pub fn features(corpus: &Corpus, candidates: &Candidates, pair: Pair, log_odds: f32) -> Vec<f32> {
    let [a, b] = leads(candidates, pair, log_odds);
    let mut features = vec![log_odds, a, b, a.min(b), a.max(b)];
    for [record, other] in [pair, [pair[1], pair[0]]] {
        let expected_matches = candidates.rivals(record, other).map(|rival| probability(rival.log_odds)).sum();
        features.push(expected_matches);
        features.extend(best(candidates, record, other).map_or([ABSENT; 3], |rival| {
            // A rival is no threat if it has a better partner, or is the same thing again.
            let elsewhere = best_log_odds(candidates, rival.record as usize, record) - rival.log_odds;
            [rival.log_odds, elsewhere, corpus.overlap([other, rival.record as usize]).similarity()]
        }));
    }
    features
}
