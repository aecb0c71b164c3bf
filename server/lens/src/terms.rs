//! Finds a lens's terms in text: whole words, in any case, the longest match first.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Definition, Mistake, words};

/// A stretch of scanned text.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Term { index: usize, written: &'a str },
    Other(&'a str),
}

/// A way to write a term.
#[derive(Debug)]
struct Variant {
    /// What follows the first word, folded.
    rest: String,
    term: usize,
}

#[derive(Debug)]
pub struct Terms {
    /// The variants that start with a folded word or sign, the longest first.
    by_first_word: HashMap<String, Vec<Variant>>,
    /// A bit for the [`sketch`] of each first word. Most words are in no term, and this tells so without a look-up.
    sketches: Vec<u64>,
    /// Whether some variant starts with an ASCII sign, as `#10` does.
    starts_with_signs: bool,
}

const SKETCH_BITS: u32 = 16;

impl Terms {
    pub fn new(definition: &Definition, mistakes: &mut Vec<Mistake>) -> Self {
        let mut meanings: HashMap<String, usize> = HashMap::default();
        for (term, (standard, variants)) in definition.terms.iter().enumerate() {
            for (position, variant) in variants.iter().enumerate() {
                let folded = words::fold_phrase(&variant.nfc().collect::<String>());
                let message = match *meanings.entry(folded).or_insert(term) {
                    _ if variant.trim().is_empty() => "a variant cannot be empty".to_owned(),
                    first if first == term => continue,
                    first => format!("`{variant}` is already a variant of `{}`", definition.terms.keys()[first]),
                };
                let path = vec!["terms".to_owned(), standard.clone(), position.to_string()];
                mistakes.push(Mistake { path, message, names_unknown_term: false });
            }
        }
        // A standard form means itself, unless it is listed as a variant of another.
        for (term, standard) in definition.terms.keys().enumerate() {
            meanings.entry(words::fold_phrase(&standard.nfc().collect::<String>())).or_insert(term);
        }

        let mut terms = Self {
            by_first_word: HashMap::default(),
            sketches: vec![0; 1 << (SKETCH_BITS - 6)],
            starts_with_signs: false,
        };
        for (composed, term) in meanings.into_iter().filter(|(phrase, _)| !phrase.is_empty()) {
            // A Mac may write é as e and an accent.
            let decomposed: String = composed.nfd().collect();
            if decomposed != composed {
                terms.add(&decomposed, term);
            }
            terms.add(&composed, term);
        }
        terms
            .by_first_word
            .values_mut()
            .for_each(|variants| variants.sort_by_key(|variant| std::cmp::Reverse(variant.rest.len())));
        terms
    }

    fn add(&mut self, phrase: &str, term: usize) {
        let (first, rest) = phrase.split_at(words::token_end(phrase, 0));
        let sketch = sketch(first.as_bytes());
        self.sketches[sketch / 64] |= 1 << (sketch % 64);
        self.starts_with_signs |= first.starts_with(|c: char| c.is_ascii_punctuation());
        self.by_first_word.entry(first.to_owned()).or_default().push(Variant { rest: rest.to_owned(), term });
    }

    /// Hands on all of `text`, in order, as terms and what lies between them.
    pub fn scan<'a>(&self, text: &'a str, mut take: impl FnMut(Piece<'a>)) {
        let bytes = text.as_bytes();
        let (mut taken, mut start) = (0, 0);
        let mut folded = String::new();
        while let Some(&first) = bytes.get(start) {
            let letters = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            if letters == 0 && first.is_ascii() && !(self.starts_with_signs && first.is_ascii_punctuation()) {
                start += 1;
                continue;
            }
            let is_plain = letters > 0 && bytes.get(start + letters).is_none_or(|&next| next == b' ');
            let end = if is_plain { start + letters } else { words::token_end(text, start) };
            match self.longest_match(text, start, end, &mut folded) {
                Some((index, end)) => {
                    take(Piece::Other(&text[taken..start]));
                    take(Piece::Term { index, written: &text[start..end] });
                    (taken, start) = (end, end);
                }
                None => start = end + usize::from(is_plain),
            }
        }
        take(Piece::Other(&text[taken..]));
    }

    /// The term whose first word is `text[start..end]`, and where it ends.
    #[inline]
    fn longest_match(&self, text: &str, start: usize, end: usize, folded: &mut String) -> Option<(usize, usize)> {
        let word = &text[start..end];
        let sketch = sketch(word.as_bytes());
        if self.sketches[sketch / 64] & 1 << (sketch % 64) == 0 && word.is_ascii() {
            return None;
        }
        folded.clear();
        if word.is_ascii() {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            folded.extend(word.chars().flat_map(words::fold));
        }
        self.by_first_word
            .get(folded)?
            .iter()
            .find_map(|variant| Some((variant.term, match_rest(text, end, &variant.rest)?)))
    }
}

/// A cheap hash of an ASCII word that ignores case.
#[inline]
fn sketch(word: &[u8]) -> usize {
    let letter = |at: usize| u32::from(word[at] | 0x20);
    let key = letter(0) | letter(word.len() / 2) << 8 | letter(word.len() - 1) << 16 | (word.len() as u32) << 24;
    (key.wrapping_mul(0x9E37_79B1) >> (32 - SKETCH_BITS)) as usize
}

/// Where the folded phrase `rest` ends, if `text` goes on with it at `at`.
fn match_rest(text: &str, mut at: usize, rest: &str) -> Option<usize> {
    if rest.is_empty() {
        return Some(at);
    }
    let mut wanted = rest.chars();
    while !wanted.as_str().is_empty() {
        let next = text[at..].chars().next()?;
        if next.is_whitespace() {
            wanted.next().filter(|c| *c == ' ')?;
            at = text.len() - text[at..].trim_start().len();
        } else {
            words::fold(next).all(|c| wanted.next() == Some(c)).then_some(())?;
            at += next.len_utf8();
        }
    }
    words::is_boundary(text, at).then_some(at)
}
