//! The few records that each record is compared with.

use crate::{
    Control, Result, Tables,
    corpus::{Corpus, Pair},
    index::{Index, Scratch},
    work::CHUNK,
};

pub const KEPT: usize = 10;
/// So many of the index's best are compared by all of their trigrams.
const RETRIEVED: usize = 40;
/// The entries of the index that all searches together may read, as long as that leaves each within `BUDGETS`.
const TOTAL_BUDGET: usize = 400_000_000;
const BUDGETS: (usize, usize) = (4000, 40_000);

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub record: u32,
    pub similarity: f32,
    /// Of the pair by itself, once it has been weighed.
    pub log_odds: f32,
}

/// For each record its candidates in the other table, or in its own if there is no other; the most similar first.
#[derive(Clone)]
pub struct Candidates(pub Vec<Vec<Candidate>>);

impl Candidates {
    /// Of the reference's records, only those get any that are a row's candidate, or in `also`.
    pub fn find(corpus: &Corpus, tables: &Tables<'_>, also: &[Pair], control: Control<'_>) -> Result<Self> {
        let mut found = Self(vec![Vec::new(); corpus.records.len()]);
        let of_rows = Index::new(corpus, corpus.sides[0].clone(), control)?;
        let Some(reference) = corpus.sides.get(1) else {
            found.search(corpus, tables, &of_rows, of_rows.records(), control)?;
            return Ok(found);
        };
        let of_reference = Index::new(corpus, reference.clone(), control)?;
        found.search(corpus, tables, &of_reference, of_rows.records(), control)?;
        let mut is_needed = vec![false; corpus.records.len()];
        found.0.iter().flatten().for_each(|candidate| is_needed[candidate.record as usize] = true);
        also.iter().for_each(|[_, counterpart]| is_needed[*counterpart] = true);
        found.search(corpus, tables, &of_rows, of_reference.records().filter(|it| is_needed[*it]), control)?;
        Ok(found)
    }

    fn search(
        &mut self,
        corpus: &Corpus,
        tables: &Tables<'_>,
        index: &Index<'_>,
        records: impl Iterator<Item = usize>,
        control: Control<'_>,
    ) -> Result<()> {
        let budget = (TOTAL_BUDGET / corpus.records.len().max(1)).clamp(BUDGETS.0, BUDGETS.1);
        let is_itself = |[a, b]: Pair| match (&corpus.rows_of[a][..], &corpus.rows_of[b][..]) {
            _ if corpus.is_one_table() => a == b,
            ([row], [counterpart]) => tables.is_same_row(*row as usize, *counterpart as usize),
            _ => false,
        };
        let mut lists: Vec<(usize, Vec<Candidate>)> = records.map(|record| (record, Vec::new())).collect();
        let scratch = <(Scratch, Vec<_>)>::default;
        control.for_each("searching", (&mut lists, CHUNK), scratch, |(scratch, marks), _, (record, list)| {
            let mut others = index.search(*record, RETRIEVED, budget, scratch);
            others.retain(|other| !is_itself([(*other).min(*record), (*other).max(*record)]));
            let candidate = |(other, similarity): (&usize, f32)| Candidate {
                record: *other as u32,
                similarity,
                log_odds: f32::NAN,
            };
            let mut candidates: Vec<Candidate> =
                others.iter().zip(corpus.similarities(*record, &others, marks)).map(candidate).collect();
            candidates.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
            *list = candidates[..candidates.len().min(KEPT)].to_vec();
        })?;
        lists.into_iter().for_each(|(record, list)| self.0[record] = list);
        Ok(())
    }

    pub fn get(&self, record: usize, other: usize) -> Option<&Candidate> {
        self.0[record].iter().find(|candidate| candidate.record as usize == other)
    }

    /// Those of `record` but `other`.
    pub fn rivals(&self, record: usize, other: usize) -> impl Iterator<Item = &Candidate> + Clone {
        self.0[record].iter().filter(move |candidate| candidate.record as usize != other)
    }

    /// Whether this entry is the one that stands for its pair, which two records may both list.
    pub fn stands_for_pair(&self, record: usize, other: usize) -> bool {
        record < other || self.get(other, record).is_none()
    }

    /// Sets all log-odds. `weigh` is called once for each pair.
    pub fn weigh(
        &mut self,
        corpus: &Corpus,
        control: Control<'_>,
        weigh: impl Fn(&Self, Pair) -> f32 + Sync,
    ) -> Result<()> {
        let weighed = control.map("comparing", (self.0.len(), CHUNK), |record| {
            let mut log_odds = [f32::NAN; KEPT];
            for (log_odds, candidate) in log_odds.iter_mut().zip(&self.0[record]) {
                if self.stands_for_pair(record, candidate.record as usize) {
                    *log_odds = weigh(self, corpus.pair(record, candidate.record as usize));
                }
            }
            log_odds
        })?;
        for (record, weighed) in weighed.into_iter().enumerate() {
            for (place, log_odds) in weighed.into_iter().enumerate().take(self.0[record].len()) {
                let twin = || self.get(self.0[record][place].record as usize, record).map(|twin| twin.log_odds);
                self.0[record][place].log_odds = if log_odds.is_nan() { twin().unwrap_or(log_odds) } else { log_odds };
            }
        }
        Ok(())
    }
}
