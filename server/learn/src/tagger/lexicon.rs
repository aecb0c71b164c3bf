//! How often each word and phrase of the examples was a value, and of which attribute.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    sparse::{Key, key},
    text::{self, Feature, Token, join},
};

/// Only so many of a text's first tokens are tagged.
const MOST_TOKENS: usize = 600;
pub const GRADES: usize = 12;

/// A run of tokens, as two features.
#[derive(Clone, Copy)]
pub struct Phrase {
    pub words: Feature,
    /// The shapes of its tokens.
    pub outline: Feature,
}

impl Phrase {
    #[inline]
    pub fn new(first: &Token) -> Self {
        Self { words: join(11, first.word), outline: join(12, first.shape) }
    }

    #[inline]
    pub fn with(self, next: &Token) -> Self {
        Self { words: join(self.words, next.word), outline: join(self.outline, next.shape + u64::from(next.is_joined)) }
    }

    pub fn of(tokens: &[Token]) -> Self {
        tokens[1..].iter().fold(Self::new(&tokens[0]), Self::with)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    /// The texts that hold it.
    pub texts: u32,
    /// Those in which it is a value or part of one, by attribute.
    pub values: Vec<(u16, u32)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Lexicon {
    #[serde(with = "crate::sparse::sorted")]
    pub counts: HashMap<Key, Counts>,
    /// The words of which only the start has been a value, as `Men` is of `Mens`: with the bytes of that start.
    #[serde(with = "crate::sparse::sorted")]
    pub cuts: HashMap<Key, u8>,
}

/// What one example has added. It is left out while that example is learned from, so that the example seems as new as
/// later texts will.
pub type Share = HashSet<(Key, u16)>;

impl Lexicon {
    pub fn tokens(&self, text: &str, out: &mut Vec<Token>) {
        out.clear();
        out.reserve(MOST_TOKENS.min(text.len() / 3));
        for token in text::tokens(text).take(MOST_TOKENS) {
            let cut = self.cuts.get(&key(token.word)).map(|length| token.bytes.start + usize::from(*length));
            match cut.filter(|cut| *cut < token.bytes.end && text.is_char_boundary(*cut)) {
                Some(cut) => out.extend([
                    Token::new(text, token.bytes.start..cut, token.is_joined),
                    Token::new(text, cut..token.bytes.end, true),
                ]),
                None => out.push(token),
            }
        }
    }

    pub fn add_values(&mut self, share: &Share) {
        for (key, attribute) in share {
            let values = &mut self.counts.entry(*key).or_default().values;
            match values.binary_search_by_key(attribute, |(known, _)| *known) {
                Ok(at) => values[at].1 += 1,
                Err(at) => values.insert(at, (*attribute, 1)),
            }
        }
    }

    /// For each example, once all values are added.
    pub fn add_text(&mut self, tokens: &[Token], longest: usize) {
        let mut keys: HashSet<Key> = tokens.iter().map(|token| key(token.word)).collect();
        keys.iter().for_each(|key| _ = self.counts.entry(*key).or_default());
        keys.extend((0..tokens.len()).flat_map(|first| {
            (first..tokens.len()).take(longest).map(move |last| key(Phrase::of(&tokens[first..=last]).words))
        }));
        keys.iter().for_each(|key| self.counts.get_mut(key).into_iter().for_each(|counts| counts.texts += 1));
    }

    /// The other texts that hold it; and each attribute of which it has been a value, with a grade for how surely
    /// (by threes) and how often.
    #[inline]
    pub fn look_up<'a>(
        &'a self,
        feature: Feature,
        own: Option<&'a Share>,
    ) -> (u32, impl Iterator<Item = (u16, usize)> + Clone + 'a) {
        let counts = self.counts.get(&key(feature));
        let texts = counts.map_or(0, |counts| counts.texts.saturating_sub(own.is_some().into()));
        let grades = counts.map_or(&[][..], |counts| &counts.values).iter().filter_map(move |&(attribute, count)| {
            let count = count - u32::from(own.is_some_and(|own| own.contains(&(key(feature), attribute))));
            let sureness = [count * 10 >= texts, count * 3 >= texts, count * 3 >= texts * 2].map(usize::from);
            (count > 0).then(|| {
                (attribute, sureness.iter().sum::<usize>() * 3 + usize::from(count > 1) + usize::from(count > 4))
            })
        });
        (texts, grades)
    }
}
