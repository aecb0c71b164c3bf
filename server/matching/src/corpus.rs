//! The records of one or two tables, and how much each word and trigram tells.

use std::ops::Range;

use foldhash::HashMap;

use crate::{
    Control, Error, Result, Tables,
    fields::Role,
    memory,
    record::{Record, Vocabulary, Word},
    text::Sort,
    variants,
};

pub const MOST_FIELDS: usize = 64;
/// A code that more records have than these begins to lose its force.
pub const CODE_HOLDERS: f32 = 3.0;
/// Weights are as if there were this many more records. Among three, a word that two share is not yet common.
const UNSEEN_RECORDS: f32 = 100.0;

/// Two places in [`Corpus::records`], as [`Corpus::pair`] orders them.
pub type Pair = [usize; 2];

pub struct Corpus {
    pub roles: Vec<Role>,
    pub vocabulary: Vocabulary,
    /// Those of the rows, and then those of the reference. Rows of one table that read the same are one record.
    pub records: Vec<Record>,
    /// Each table's records.
    pub sides: Vec<Range<usize>>,
    /// For each table, each row's record.
    pub record_of: Vec<Vec<u32>>,
    /// Each record's rows, in order.
    pub rows_of: Vec<smallvec::SmallVec<[u32; 2]>>,
    /// Whether most records with codes have one of their own. If not, a rare one is likely a rare package or series.
    pub codes_name_things: bool,
    /// For each word, how many records of each table have it.
    word_counts: Vec<[u32; 2]>,
    word_weights: Vec<f32>,
    variant_shares: Vec<f32>,
    squared_trigram_weights: Vec<f32>,
    /// For each record, the squared weight of all its trigrams, and of its title's.
    trigram_totals: Vec<[f32; 2]>,
}

impl Corpus {
    pub fn new(tables: &Tables<'_>, roles: Vec<Role>, control: Control<'_>) -> Result<Self> {
        if !(1..=MOST_FIELDS).contains(&roles.len()) {
            let count = roles.len();
            return Err(Error::Invalid(format!(
                "from 1 to {MOST_FIELDS} fields can be compared, but there are {count}"
            )));
        }
        let (mut vocabulary, mut records, mut sides, mut record_of) = <(Vocabulary, Vec<_>, Vec<_>, Vec<_>)>::default();
        let (mut rows_of, mut bytes) = (Vec::<smallvec::SmallVec<_>>::new(), 0);
        for table in tables.each() {
            let (first, mut known, mut places) = (records.len(), HashMap::default(), Vec::new());
            for (row, id) in table.ids.iter().enumerate() {
                control.report_at_times("reading", row, table.ids.len())?;
                let record = vocabulary.read(table, row, &roles);
                let record = record.map_err(|cause| Error::Invalid(format!("the row with the id '{id}': {cause}")))?;
                // Rows that say nothing are not known to be the same.
                let next = records.len();
                let place = if record.is_blank() { next } else { *known.entry(record.identity).or_insert(next) };
                if place == next {
                    bytes += memory::of_record(&record);
                    records.push(record);
                    rows_of.push(Default::default());
                }
                bytes += memory::OF_ROW;
                if !(control.has_room)(bytes + memory::of_vocabulary(&vocabulary)) {
                    return Err(Error::TooLarge);
                }
                rows_of[place].push(row as u32);
                places.push(place as u32);
            }
            sides.push(first..records.len());
            record_of.push(places);
        }

        let mut word_counts = vec![[0; 2]; vocabulary.word_count()];
        let mut trigram_counts = vec![0; vocabulary.trigram_count()];
        for (place, record) in records.iter().enumerate() {
            control.report_at_times("counting", place, records.len())?;
            let side = usize::from(place >= sides[0].end);
            record.words.iter().for_each(|word| word_counts[*word as usize][side] += 1);
            record.trigrams.iter().for_each(|trigram| trigram_counts[*trigram as usize / 2] += 1);
        }
        let all = records.len() as f32 + UNSEEN_RECORDS;
        let weight = |count: u32| (1.0 + all / count.max(1) as f32).ln() / (1.0 + all).ln();
        let squared_trigram_weights: Vec<f32> = trigram_counts.into_iter().map(|it| weight(it).powi(2)).collect();
        let totals = |record: &Record| {
            record.trigrams.iter().fold([0.0; 2], |[all, title], trigram| {
                let weight = squared_trigram_weights[*trigram as usize / 2];
                [all + weight, title + weight * (trigram % 2) as f32]
            })
        };
        let fewest_holders = records.iter().filter_map(|record| {
            let codes = record.tokens.iter().filter(|token| token.sort == Sort::Code && token.is_naming());
            codes.map(|code| word_counts[code.word as usize].iter().sum::<u32>()).min()
        });
        let lead: i64 = fewest_holders.map(|holders| if holders as f32 <= CODE_HOLDERS { 1 } else { -1 }).sum();
        Ok(Self {
            codes_name_things: lead >= 0,
            word_weights: word_counts.iter().map(|[a, b]| weight(a + b)).collect(),
            trigram_totals: records.iter().map(totals).collect(),
            variant_shares: variants::shares(&vocabulary, &records, &sides, control)?,
            roles,
            vocabulary,
            records,
            sides,
            record_of,
            rows_of,
            word_counts,
            squared_trigram_weights,
        })
    }

    pub fn is_one_table(&self) -> bool {
        self.sides.len() == 1
    }

    /// The rows' record first; within one table the shorter, so that the order of two rows does not matter.
    pub fn pair(&self, one: usize, other: usize) -> Pair {
        let key = |place: usize| (if self.is_one_table() { self.records[place].words.len() } else { 0 }, place);
        if key(one) <= key(other) { [one, other] } else { [other, one] }
    }

    pub fn pair_of_rows(&self, row: usize, counterpart: usize) -> Pair {
        self.pair(self.record_of[0][row] as usize, self.record_of[self.sides.len() - 1][counterpart] as usize)
    }

    pub fn records_of(&self, pair: Pair) -> [&Record; 2] {
        pair.map(|place| &self.records[place])
    }

    /// From near 0 for a word that every record has, to 1 for one that no other has.
    pub fn weight(&self, word: Word) -> f32 {
        self.word_weights[word as usize]
    }

    /// See [`variants::shares`].
    pub fn variant_share(&self, word: Word) -> f32 {
        self.variant_shares[word as usize]
    }

    pub fn count(&self, word: Word) -> u32 {
        self.word_counts[word as usize].iter().sum()
    }

    /// Whether a counterpart could have had it. A word that only one source uses says little by its absence.
    pub fn is_in_both_tables(&self, word: Word) -> bool {
        let [rows, reference] = self.word_counts[word as usize];
        if self.is_one_table() { rows > 1 } else { rows > 0 && reference > 0 }
    }

    pub fn overlap(&self, pair: Pair) -> Overlap {
        let ([a, b], mut shared) = (self.records_of(pair).map(|record| &*record.trigrams), [0.0; 4]);
        let (mut at_a, mut at_b) = (0, 0);
        while let (Some(&one), Some(&other)) = (a.get(at_a), b.get(at_b)) {
            if one / 2 == other / 2 {
                shared[(one % 2 + other % 2 * 2) as usize] += self.squared_trigram_weights[one as usize / 2];
            }
            at_a += usize::from(one / 2 <= other / 2);
            at_b += usize::from(other / 2 <= one / 2);
        }
        self.overlap_of(pair, shared)
    }

    /// The similarity of `record` to each of `others`: as [`Self::overlap`] has it, but in a fraction of the time.
    /// `marks` is for its own use, and must come empty or from an earlier call.
    pub fn similarities(&self, record: usize, others: &[usize], marks: &mut Vec<[f32; 2]>) -> Vec<f32> {
        marks.resize(self.squared_trigram_weights.len(), [0.0; 2]);
        let own = || self.records[record].trigrams.iter().map(|trigram| (*trigram as usize / 2, *trigram as usize % 2));
        own().for_each(|(trigram, in_title)| marks[trigram][in_title] = self.squared_trigram_weights[trigram]);
        let similarities = others.iter().map(|other| {
            let shared = self.records[*other].trigrams.iter().fold([0.0; 4], |sums, trigram| {
                let ([detail, title], in_title) = (marks[*trigram as usize / 2], (trigram % 2) as f32);
                let parts = [detail * (1.0 - in_title), title * (1.0 - in_title), detail * in_title, title * in_title];
                std::array::from_fn(|place| sums[place] + parts[place])
            });
            self.overlap_of([record, *other], shared).similarity()
        });
        let similarities = similarities.collect();
        own().for_each(|(trigram, _)| marks[trigram] = [0.0; 2]);
        similarities
    }

    /// `shared` is the weight of the common trigrams that are in neither title, the first, the second, and both.
    fn overlap_of(&self, pair: Pair, shared: [f32; 4]) -> Overlap {
        let [[all_a, title_a], [all_b, title_b]] = pair.map(|place| self.trigram_totals[place].map(|it| it.max(1e-6)));
        Overlap {
            cosine: shared.iter().sum::<f32>() / (all_a * all_b).sqrt(),
            title_cosine: shared[3] / (title_a * title_b).sqrt(),
            titles_found: [(shared[1] + shared[3]) / title_a, (shared[2] + shared[3]) / title_b],
        }
    }
}

/// What two records have in common, by the weight of their trigrams. Each is from 0 to 1.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub cosine: f32,
    pub title_cosine: f32,
    /// The share of each title that the other record has.
    pub titles_found: [f32; 2],
}

impl Overlap {
    pub fn similarity(&self) -> f32 {
        (self.cosine + self.title_cosine) / 2.0
    }
}
