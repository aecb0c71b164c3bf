//! Groups the rows of one table that are the same thing, and chooses the one that stays.
//!
//! Links are taken from the best down. Two clusters join only if none of their records rule each other out and those of
//! one match those of the other, so a vague row cannot bridge 10 kΩ and 100 kΩ or red and blue, nor a chain drift.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use smallvec::{SmallVec, smallvec};

use crate::{DOUBTFUL_SCORE, Link, MATCH_SCORE, Matcher, Result, conflict, record::Record, work::CHUNK};

/// Of a larger cluster, only so many records are scored, the survivor among them.
const SAMPLED: usize = 6;

/// Which row of a cluster stays. The fullest has the most filled fields, and then the most words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Survivor {
    #[default]
    First,
    Last,
    Fullest,
}

impl std::str::FromStr for Survivor {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

pub struct Clusters {
    /// The score from which rows were joined.
    pub joined: f64,
    /// For each row, the survivor of its cluster.
    pub survivors: Vec<usize>,
    /// Each row that reads as another does is linked to the one of them that would survive; those are linked by their
    /// scores, the likelier survivor as the counterpart. In the order of the rows, and then the best first.
    pub links: Vec<Link>,
}

impl Clusters {
    pub fn are_together(&self, link: &Link) -> bool {
        self.survivors[link.row] == self.survivors[link.counterpart]
    }
}

/// The clusters so far, as trees of records whose root is the one that would survive.
struct Forest {
    parents: Vec<u32>,
    /// For each root, one record for each set of quantities and attributes in its cluster.
    witnesses: Vec<SmallVec<[u32; 2]>>,
    /// For each root, up to [`SAMPLED`] records of its cluster.
    samples: Vec<SmallVec<[u32; 2]>>,
}

impl Forest {
    fn root(&mut self, mut record: usize) -> usize {
        while self.parents[record] as usize != record {
            self.parents[record] = self.parents[self.parents[record] as usize];
            record = self.parents[record] as usize;
        }
        record
    }

    fn join(&mut self, root: usize, other: usize, records: &[Record]) {
        self.parents[other] = root as u32;
        let sample = std::mem::take(&mut self.samples[other]);
        self.samples[root].extend(sample);
        self.samples[root].truncate(SAMPLED);
        let facts = |record: u32| {
            let record = &records[record as usize];
            record.meanings.iter().map(|(word, _)| (*word, *word)).chain(record.attributes.iter().copied())
        };
        for witness in std::mem::take(&mut self.witnesses[other]) {
            if !self.witnesses[root].iter().any(|known| facts(*known).eq(facts(witness))) {
                self.witnesses[root].push(witness);
            }
        }
    }
}

impl Matcher<'_> {
    /// For one table. Rows join from the score `joined` on, and links are listed from `listed` on.
    pub fn clusters(&self, joined: f64, listed: f64, survivor: Survivor) -> Result<Clusters> {
        let (corpus, count) = (&self.corpus, self.corpus.records.len());
        let record_of = |row: usize| corpus.record_of[0][row] as usize;
        let merits: Vec<_> = (0..self.tables.rows.ids.len()).map(|row| self.merit(row, survivor)).collect();
        let leader = |rows: &SmallVec<[u32; 2]>| rows.iter().map(|row| *row as usize).max_by_key(|row| merits[*row]);
        let leaders: Vec<usize> = corpus.rows_of.iter().filter_map(leader).collect();
        let by_merit = |a: usize, b: usize| if merits[leaders[a]] > merits[leaders[b]] { [a, b] } else { [b, a] };

        let links = self.control.map("ranking", (count, CHUNK), |record| {
            let others = self.candidates.0[record].iter().map(|candidate| candidate.record as usize);
            let links = others.filter(|other| self.candidates.stands_for_pair(record, *other)).map(|other| {
                let [counterpart, row] = by_merit(record, other).map(|record| leaders[record]);
                Link { row, counterpart, score: self.score_of(corpus.pair(record, other)) }
            });
            links.filter(|link| link.score >= listed.min(joined)).collect::<Vec<_>>()
        })?;
        let mut links: Vec<Link> = links.into_iter().flatten().collect();
        links.sort_unstable_by_key(|link| (Reverse(link.score.to_bits()), link.row, link.counterpart));

        let each_alone = || (0..count as u32).map(|record| smallvec![record]).collect();
        let mut forest =
            Forest { parents: (0..count as u32).collect(), witnesses: each_alone(), samples: each_alone() };
        // The rules keep a sign of another variant just below a match. A model has no such ceiling.
        let least_score = joined.min(if self.judge.model.is_some() { DOUBTFUL_SCORE } else { MATCH_SCORE });
        for (place, link) in links.iter().take_while(|link| link.score >= joined).enumerate() {
            self.control.report_at_times("clustering", place, links.len())?;
            let [root, other] = by_merit(forest.root(record_of(link.row)), forest.root(record_of(link.counterpart)));
            if root != other && self.may_join(&forest, [root, other], least_score) {
                forest.join(root, other, &corpus.records);
            }
        }

        let copies = (0..merits.len()).map(|row| Link { row, counterpart: leaders[record_of(row)], score: 1.0 });
        links.extend(copies.filter(|link| link.row != link.counterpart));
        links.retain(|link| link.score >= listed);
        links.sort_by_key(|link| link.row);
        Ok(Clusters {
            joined,
            survivors: (0..merits.len()).map(|row| leaders[forest.root(record_of(row))]).collect(),
            links,
        })
    }

    /// The greatest survives.
    fn merit(&self, row: usize, survivor: Survivor) -> (usize, usize, isize) {
        let (table, record) = (&self.tables.rows, &self.corpus.records[self.corpus.record_of[0][row] as usize]);
        match survivor {
            Survivor::First => (0, 0, -(row as isize)),
            Survivor::Last => (0, 0, row as isize),
            Survivor::Fullest => {
                let filled = (0..table.columns.len()).filter(|field| !table.cell(*field, row).is_empty()).count();
                (filled, record.wording().count(), -(row as isize))
            }
        }
    }

    fn may_join(&self, forest: &Forest, [a, b]: [usize; 2], least_score: f64) -> bool {
        let corpus = &self.corpus;
        let rule_out = |one: u32, other: u32| {
            self.judge.veto(corpus, &conflict::find(corpus, corpus.pair(one as usize, other as usize))).is_some()
        };
        let differ = |one: u32, other: u32| self.score_of(corpus.pair(one as usize, other as usize)) < least_score;
        let any = |records: &[SmallVec<[u32; 2]>], is_so: &dyn Fn(u32, u32) -> bool| {
            records[a].iter().any(|one| records[b].iter().any(|other| is_so(*one, *other)))
        };
        !any(&forest.witnesses, &rule_out) && !any(&forest.samples, &differ)
    }
}
