//! How much a text is like the examples. A model's confidence says nothing of a text that is unlike them all.

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Example, Hint,
    sparse::{Key, key},
    text::{self, Token, join},
};

/// Of the held-out texts, this share may have fewer known letters than is usual.
const UNUSUAL: f32 = 0.05;
/// A text with this much of the usual share is still like the examples, so that a new brand or two cost nothing.
const ENOUGH: f32 = 0.75;

#[derive(Default, Serialize, Deserialize)]
pub struct Familiarity {
    /// The words and the hints of the examples.
    #[serde(with = "crate::sparse::sorted")]
    known: HashMap<Key, ()>,
    /// The least share of known letters that is usual.
    usual: f32,
}

fn key_of(hint: &Hint) -> Key {
    key(join(1, hint.feature))
}

impl Familiarity {
    pub fn learn(examples: &[&Example]) -> Self {
        let known = examples.iter().flat_map(|example| {
            let words = text::tokens(&example.text).filter(Token::is_word).map(|token| key(token.word));
            words.chain(example.hints.iter().map(key_of))
        });
        Self { known: known.map(|key| (key, ())).collect(), usual: 0.0 }
    }

    /// `shares` are those of held-out texts.
    pub fn calibrate(&mut self, mut shares: Vec<f32>) {
        shares.sort_by(f32::total_cmp);
        self.usual = shares.get((shares.len() as f32 * UNUSUAL) as usize).copied().unwrap_or(0.0);
    }

    /// The runs of letters that no example has had, in order; and the share of the text's letters that are known, in
    /// a word or as a hint.
    pub fn read(&self, text: &str, hints: &[Hint]) -> (Vec<Range<usize>>, f32) {
        let mut hints = hints.iter().filter(|hint| self.known.contains_key(&key_of(hint))).peekable();
        let (mut unknown, mut known, mut all) = (Vec::new(), 0, 0);
        for Token { bytes, word, .. } in text::tokens(text).filter(Token::is_word) {
            all += bytes.len();
            if self.known.contains_key(&key(word)) {
                known += bytes.len();
                continue;
            }
            while hints.next_if(|hint| hint.bytes.end <= bytes.start).is_some() {}
            known += if hints.peek().is_some_and(|hint| hint.bytes.start < bytes.end) { bytes.len() } else { 0 };
            unknown.push(bytes);
        }
        (unknown, known as f32 / all.max(1) as f32)
    }

    /// From 0 to 1, for a share from [`Self::read`].
    pub fn likeness(&self, share: f32) -> f32 {
        if share >= ENOUGH * self.usual { 1.0 } else { (share / (ENOUGH * self.usual)).powi(2) }
    }
}
