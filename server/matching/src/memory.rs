//! About how many bytes the whole work will take, known while the rows are read, so that too many are refused early.

use crate::record::{Record, Vocabulary};

/// Its verdict, its links and its reason.
pub const OF_ROW: usize = 200;
/// A record's candidates, its share of the index's buckets, and its cluster.
const BESIDE_RECORD: usize = 550;
/// Its text, its counts and its list in the index.
const OF_TERM: usize = 80;

pub fn of_record(record: &Record) -> usize {
    let Record { tokens, words, repeated, trigrams, meanings, attributes, amounts, squeezed, identity: _ } = record;
    let in_index = size_of::<u32>() * (trigrams.len() + words.len() + tokens.len());
    let terms = size_of_val(&**tokens) + size_of_val(&**words) + size_of_val(&**trigrams) + squeezed.len();
    let values =
        size_of_val(&**meanings) + size_of_val(&**attributes) + size_of_val(&**amounts) + size_of_val(&**repeated);
    size_of::<Record>() + terms + values + in_index + BESIDE_RECORD
}

pub fn of_vocabulary(vocabulary: &Vocabulary) -> usize {
    OF_TERM * (vocabulary.word_count() + vocabulary.trigram_count())
}
