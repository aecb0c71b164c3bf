//! The words that tell variants apart, such as colours and editions, found without labels.
//!
//! Such a word is often the only one in which two titles of one table differ.

use std::ops::Range;

use crate::{
    Control, Result,
    fields::Role,
    record::{Record, Vocabulary, Word},
    text::Sort,
};

/// Added to a word's count, so that a slip of the pen, which is always the only difference, is not taken for one.
const CAUTION: f32 = 8.0;
const LEAST_WORDS: usize = 3;

/// For each word, about the share of the titles with it that have a twin with another word in its place.
pub fn shares(
    vocabulary: &Vocabulary,
    records: &[Record],
    tables: &[Range<usize>],
    control: Control<'_>,
) -> Result<Vec<f32>> {
    let hash = |word: Word| fastrand::Rng::with_seed(word.into()).u64(..);
    // Variants have their own part numbers too.
    let is_plain = |word: &Word| !vocabulary.text(*word).bytes().any(|byte| byte.is_ascii_digit());
    let mut counts = vec![[0.0; 2]; vocabulary.word_count()];
    for table in tables {
        let mut remainders: Vec<(u64, Word)> = Vec::new();
        for (place, record) in records[table.clone()].iter().enumerate() {
            control.report_at_times("finding variants", place, table.len())?;
            let title = record.tokens.iter().filter(|token| token.role == Role::Title && token.sort == Sort::Word);
            let words: Vec<Word> = title.map(|token| token.word).filter(is_plain).collect();
            let whole = words.iter().fold(0, |whole, word| whole ^ hash(*word));
            remainders.extend(words.iter().filter(|_| words.len() >= LEAST_WORDS).map(|it| (whole ^ hash(*it), *it)));
        }
        remainders.sort_unstable();
        remainders.dedup();
        for twins in remainders.chunk_by(|one, next| one.0 == next.0) {
            for (_, word) in twins {
                let [all, swapped] = &mut counts[*word as usize];
                (*all, *swapped) = (*all + 1.0, *swapped + f32::from(twins.len() > 1));
            }
        }
    }
    Ok(counts.into_iter().map(|[all, swapped]| (swapped - 1.0_f32).max(0.0) / (all + CAUTION)).collect())
}
