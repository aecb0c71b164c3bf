//! BM25 over trigrams, words and pairs of words, with a bound on the work for each search.
//!
//! A search reads the lists of its rarest terms whole, and of the others only a window. Records are numbered in the
//! order of their rarest shared words, and the windows lie around the place that the searching record would have. So
//! they hold the same few likely records, even where every term is common, and a search takes as long among a million
//! records as among a hundred thousand.

use std::ops::Range;

use crate::{Control, Result, corpus::Corpus, record::Record, work::CHUNK};

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const LEAST_WINDOW: usize = 16;

/// A record's rarest words among those that another record has too, since a typing error is rarer still.
type SortKey = [(u32, u32); 6];

fn sort_key(corpus: &Corpus, record: &Record) -> SortKey {
    let words = record.wording().filter(|token| token.is_first && token.is_naming());
    let mut words: Vec<_> = words.map(|it| (corpus.count(it.word), it.word)).filter(|(count, _)| *count > 1).collect();
    words.sort_unstable();
    std::array::from_fn(|place| words.get(place).copied().unwrap_or_default())
}

pub struct Index<'a> {
    corpus: &'a Corpus,
    /// The records by their numbers here.
    entries: Vec<(SortKey, u32)>,
    /// BM25's factor for each one's length.
    brevity: Vec<f32>,
    pair_buckets: usize,
    /// Where each term's list starts in `lists`.
    starts: Vec<usize>,
    lists: Vec<u32>,
}

/// What one thread needs for its searches.
#[derive(Default)]
pub struct Scratch {
    scores: Vec<f32>,
    touched: Vec<u32>,
    terms: Vec<usize>,
    ranked: Vec<u64>,
}

impl<'a> Index<'a> {
    pub fn new(corpus: &'a Corpus, records: Range<usize>, control: Control<'_>) -> Result<Self> {
        let count = records.len();
        let pair_buckets = (16 * count).next_power_of_two();
        let term_count = corpus.vocabulary.trigram_count() + corpus.vocabulary.word_count() + pair_buckets;
        let (entries, starts) = (sorted(corpus, records, control)?, vec![0; term_count + 1]);
        let mut index = Self { corpus, entries, brevity: Vec::new(), pair_buckets, starts, lists: Vec::new() };
        let mut terms = Vec::new();
        for number in 0..count {
            control.report_at_times("indexing", number, 2 * count)?;
            index.terms(index.entries[number].1 as usize, &mut terms);
            terms.iter().for_each(|term| index.starts[*term] += 1);
            index.brevity.push(terms.len() as f32);
        }
        // Each start is first its list's end, and moves down as the list is filled from there.
        (0..term_count).for_each(|term| index.starts[term + 1] += index.starts[term]);
        index.lists = vec![0; index.starts[term_count]];
        for number in (0..count).rev() {
            control.report_at_times("indexing", 2 * count - number, 2 * count)?;
            index.terms(index.entries[number].1 as usize, &mut terms);
            for term in &terms {
                index.starts[*term] -= 1;
                index.lists[index.starts[*term]] = number as u32;
            }
        }
        let mean = index.lists.len().max(1) as f32 / index.entries.len().max(1) as f32;
        for length in &mut index.brevity {
            *length = 1.0 / (1.0 + SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * *length / mean));
        }
        Ok(index)
    }

    /// Its records, with like ones near each other.
    pub fn records(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|(_, record)| *record as usize)
    }

    fn terms(&self, record: usize, terms: &mut Vec<usize>) {
        let (record, vocabulary) = (&self.corpus.records[record], &self.corpus.vocabulary);
        let (first_word, first_pair) =
            (vocabulary.trigram_count(), vocabulary.trigram_count() + vocabulary.word_count());
        terms.clear();
        terms.extend(record.trigrams.iter().map(|trigram| *trigram as usize / 2));
        terms.extend(record.words.iter().map(|word| first_word + *word as usize));
        let naming = record.wording().filter(|token| token.is_naming()).map(|token| u64::from(token.word));
        for (one, next) in naming.clone().zip(naming.skip(1)) {
            let mixed = (one.min(next) << 32 | one.max(next)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            terms.push(first_pair + (mixed >> 32) as usize % self.pair_buckets);
        }
    }

    fn list(&self, term: usize) -> &[u32] {
        &self.lists[self.starts[term]..self.starts[term + 1]]
    }

    /// The `count` records that score best for `record`, best first, found in about `budget` entries of the lists.
    pub fn search(&self, record: usize, count: usize, budget: usize, scratch: &mut Scratch) -> Vec<usize> {
        let Scratch { scores, touched, terms, ranked } = scratch;
        scores.resize(self.entries.len(), 0.0);
        self.terms(record, terms);
        // With its length above it, a term sorts by that.
        ranked.clear();
        ranked.extend(terms.iter().map(|term| (self.list(*term).len() as u64) << 32 | *term as u64));
        ranked.sort_unstable();
        let own_entry = (sort_key(self.corpus, &self.corpus.records[record]), record as u32);
        let own_number = self.entries.partition_point(|entry| *entry < own_entry) as u32;

        let mut left = budget;
        for (place, term) in ranked.iter().enumerate() {
            let mut list = self.list(*term as u32 as usize);
            let rarity = (1.0 + (self.entries.len() as f32 + 1.0) / (list.len() as f32 + 0.5)).ln();
            let window = (left / (ranked.len() - place)).max(LEAST_WINDOW);
            if list.len() > window && list.len() + budget / 4 > left {
                let middle = list.partition_point(|number| *number < own_number);
                list = &list[middle.saturating_sub(window / 2).min(list.len() - window)..][..window];
            }
            left = left.saturating_sub(list.len());
            // Each is written, and kept only if it is new: a branch here would be mispredicted half of the time.
            let mut kept = touched.len();
            touched.resize(kept + list.len(), 0);
            for number in list {
                let score = &mut scores[*number as usize];
                touched[kept] = *number;
                kept += usize::from(*score == 0.0);
                *score += rarity;
            }
            touched.truncate(kept);
        }

        ranked.clear();
        ranked.extend(touched.drain(..).map(|number| {
            let score = std::mem::take(&mut scores[number as usize]) * self.brevity[number as usize];
            // Positive floats sort as their bits do. Of equals the next one wins, or else all of a large family of
            // records would choose the same few.
            u64::from(!score.to_bits()) << 32 | u64::from(number.wrapping_sub(own_number))
        }));
        if ranked.len() > count {
            ranked.select_nth_unstable(count);
        }
        ranked.truncate(count);
        ranked.sort_unstable();
        ranked.iter().map(|key| self.entries[own_number.wrapping_add(*key as u32) as usize].1 as usize).collect()
    }
}

fn sorted(corpus: &Corpus, records: Range<usize>, control: Control<'_>) -> Result<Vec<(SortKey, u32)>> {
    let entry = |place: usize| (sort_key(corpus, &corpus.records[place]), place as u32);
    let mut entries = control.map("sorting", (records.len(), CHUNK), |at| entry(records.start + at))?;
    entries.sort_unstable();
    Ok(entries)
}
