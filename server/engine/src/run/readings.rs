//! How well a lens step has read its rows.

use serde::{Deserialize, Serialize};

const MOST_WORDS: usize = 40;
const MOST_WORD_BYTES: usize = 60;

/// This is stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Readings {
    /// The rows in each tenth of the range of `quality`.
    pub qualities: [u64; 10],
    /// The most frequent unparsed words. A word is counted from the batch in which it got among them.
    pub words: Vec<(String, u64)>,
}

/// The same for one batch, with every word.
#[derive(Default)]
pub struct BatchReadings {
    qualities: [u64; 10],
    words: foldhash::HashMap<String, u64>,
}

impl BatchReadings {
    pub fn count(&mut self, reading: &lenswork_lens::Reading<'_>) {
        self.qualities[usize::from(reading.quality.min(99) / 10)] += 1;
        for word in reading.unparsed_words().filter(|word| word.len() <= MOST_WORD_BYTES) {
            match self.words.get_mut(word) {
                Some(count) => *count += 1,
                None => _ = self.words.insert(word.to_owned(), 1),
            }
        }
    }
}

impl From<Readings> for BatchReadings {
    fn from(Readings { qualities, words }: Readings) -> Self {
        Self { qualities, words: words.into_iter().collect() }
    }
}

impl Readings {
    pub(super) fn include(&mut self, BatchReadings { qualities, mut words }: BatchReadings) {
        self.qualities.iter_mut().zip(qualities).for_each(|(total, more)| *total += more);
        self.words.drain(..).for_each(|(word, count)| *words.entry(word).or_default() += count);
        self.words.extend(words);
        let by_count = |a: &(String, u64), b: &(String, u64)| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0));
        if self.words.len() > MOST_WORDS {
            self.words.select_nth_unstable_by(MOST_WORDS, by_count);
            self.words.truncate(MOST_WORDS);
        }
        self.words.sort_unstable_by(by_count);
    }
}
