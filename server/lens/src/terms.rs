//! Finds a lens's terms in text: whole words, in any case, the longest match first.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Definition, Mistake, short, words};

/// A stretch of scanned text.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Term { index: usize, written: &'a str },
    Other(&'a str),
}

/// A way to write a term.
#[derive(Clone, Debug)]
struct Variant {
    /// What follows the first word, folded.
    rest: String,
    term: usize,
}

#[derive(Debug)]
pub struct Terms {
    /// The variants that start with a folded word or sign, the longest first.
    by_first_word: HashMap<String, Vec<Variant>>,
    /// The same for the first words that have a [`short::Key`].
    by_key: HashMap<short::Key, Vec<Variant>>,
    /// The starts of the first words. Most words are in no term, and this tells so without a look-up.
    sieve: short::Sieve,
    /// Whether some variant starts with an ASCII sign, as `#10` does.
    starts_with_signs: bool,
}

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
            by_key: HashMap::default(),
            sieve: short::Sieve::new(),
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
        let keyed =
            terms.by_first_word.iter().filter_map(|(word, variants)| Some((short::key(word)?, variants.clone())));
        terms.by_key = keyed.collect();
        terms
    }

    fn add(&mut self, phrase: &str, term: usize) {
        let (first, rest) = phrase.split_at(words::token_end(phrase, 0));
        self.sieve.add(first);
        self.starts_with_signs |= first.starts_with(|c: char| c.is_ascii_punctuation());
        self.by_first_word.entry(first.to_owned()).or_default().push(Variant { rest: rest.to_owned(), term });
    }

    /// Hands on all of `text`, in order, as terms and what lies between them.
    #[inline]
    pub fn scan<'a>(&self, text: &'a str, mut take: impl FnMut(Piece<'a>)) {
        let mut taken = 0;
        let mut take_term = |start, (index, end)| {
            take(Piece::Other(&text[taken..start]));
            take(Piece::Term { index, written: &text[start..end] });
            taken = end;
            end
        };
        let (mut start, mut folded) = (0, String::new());
        match short::Text::new(text).filter(|_| !self.starts_with_signs) {
            Some(short) => {
                for (word, key) in short.candidates(&self.sieve) {
                    let found = match key {
                        _ if word.start < start => None,
                        Some(key) => self.by_key.get(&key).and_then(|variants| longest(variants, text, word.end)),
                        None if words::starts_token(text, word.start) => {
                            self.look_up(text, word.start, &mut folded).ok()
                        }
                        None => None,
                    };
                    start = found.map_or(start, |found| take_term(word.start, found));
                }
            }
            None => {
                while let Some(&first) = text.as_bytes().get(start) {
                    let may_start = first.is_ascii_alphanumeric()
                        || !first.is_ascii()
                        || self.starts_with_signs && first.is_ascii_punctuation();
                    start = if may_start {
                        self.look_up(text, start, &mut folded).map_or_else(|end| end, |found| take_term(start, found))
                    } else {
                        start + 1
                    };
                }
            }
        }
        take(Piece::Other(&text[taken..]));
    }

    /// The term that starts at `start` and where it ends, or else where the word or sign there ends.
    fn look_up(&self, text: &str, start: usize, folded: &mut String) -> Result<(usize, usize), usize> {
        let end = words::token_end(text, start);
        let word = &text[start..end];
        folded.clear();
        if word.is_ascii() {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            folded.extend(word.chars().flat_map(words::fold));
        }
        self.by_first_word.get(folded).and_then(|variants| longest(variants, text, end)).ok_or(end)
    }
}

/// Of the variants whose first word ends at `at`, the term of the first that `text` goes on with, and where it ends.
#[inline]
fn longest(variants: &[Variant], text: &str, at: usize) -> Option<(usize, usize)> {
    variants.iter().find_map(|variant| {
        Some((variant.term, if variant.rest.is_empty() { at } else { match_rest(text, at, &variant.rest)? }))
    })
}

/// Where the folded phrase `rest` ends, if `text` goes on with it at `at`.
fn match_rest(text: &str, mut at: usize, rest: &str) -> Option<usize> {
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
