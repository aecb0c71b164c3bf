//! Texts as tokens, and features as numbers. A model holds those numbers, so a change here needs a new model format.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

pub type Feature = u64;

/// What a lens knows of a stretch of the text: a term, or a kind of quantity.
#[derive(Clone, Debug)]
pub struct Hint {
    pub(crate) bytes: Range<usize>,
    pub(crate) feature: Feature,
}

impl Hint {
    pub fn of_term(bytes: Range<usize>, standard: &str) -> Self {
        Self { bytes, feature: hash(standard) }
    }

    /// `kinds` has a bit for each that it may be of.
    pub fn of_quantity(bytes: Range<usize>, kinds: u32) -> Self {
        Self { bytes, feature: kinds.into() }
    }
}

pub fn hash(text: &str) -> Feature {
    xxh3_64(text.as_bytes())
}

#[inline]
pub fn join(first: Feature, second: Feature) -> Feature {
    let mixed = (first.rotate_left(23) ^ second).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 29).wrapping_add(0x632B_E59B_D9B4_E019)
}

/// The feature of the given kind that these parts make.
#[inline]
pub fn feature<const N: usize>(kind: u64, parts: [Feature; N]) -> Feature {
    parts.into_iter().fold(join(kind, 0), join)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Upper,
    Lower,
    Digit,
    Sign,
}

fn class(character: char) -> Class {
    match character {
        'a'..='z' => Class::Lower,
        '0'..='9' => Class::Digit,
        _ if character.is_uppercase() => Class::Upper,
        // Scripts without spaces are read sign by sign.
        '\u{2e80}'..='\u{9fff}' => Class::Sign,
        _ if character.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&character) => Class::Lower,
        _ => Class::Sign,
    }
}

/// Each run of one class of characters, as in `Aa-0`.
pub fn shape(text: &str) -> Feature {
    let (mut shape, mut last) = (0, 0);
    for character in text.chars() {
        let code = if class(character) == Class::Sign { u64::from(character) + 8 } else { class(character) as u64 + 1 };
        shape = if std::mem::replace(&mut last, code) == code { shape } else { join(shape, code) };
    }
    shape
}

/// In lower case.
#[inline]
pub fn word(text: &str) -> Feature {
    if text.is_ascii() {
        text.bytes().fold(1, |word, byte| join(word, byte.to_ascii_lowercase().into()))
    } else {
        text.chars().flat_map(char::to_lowercase).fold(1, |word, character| join(word, character.into()))
    }
}

/// A run of letters, a run of digits, or one sign.
#[derive(Clone)]
pub struct Token {
    pub bytes: Range<usize>,
    pub word: Feature,
    pub shape: Feature,
    pub is_sign: bool,
    pub is_digits: bool,
    /// Whether no space parts it from the token before.
    pub is_joined: bool,
}

impl Token {
    #[inline]
    pub fn new(text: &str, bytes: Range<usize>, is_joined: bool) -> Self {
        let written = &text[bytes.clone()];
        let is_digits = written.starts_with(|first: char| first.is_ascii_digit());
        let is_sign = !is_digits && !written.starts_with(char::is_alphabetic);
        Self { bytes, word: word(written), shape: shape(written), is_sign, is_digits, is_joined }
    }

    pub fn is_word(&self) -> bool {
        !self.is_sign && !self.is_digits
    }
}

/// A capital after a small letter starts a token, since texts from web pages often lack the space there.
pub fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let (mut characters, mut last_end) = (text.char_indices().peekable(), usize::MAX);
    std::iter::from_fn(move || {
        let (start, first) = characters.find(|(_, character)| !character.is_whitespace())?;
        let (mut end, mut last) = (start + first.len_utf8(), class(first));
        while let Some((at, next)) = characters.next_if(|(_, next)| {
            use Class::*;
            matches!((last, class(*next)), (Upper, Upper | Lower) | (Lower, Lower) | (Digit, Digit))
        }) {
            (end, last) = (at + next.len_utf8(), class(next));
        }
        Some(Token::new(text, start..end, std::mem::replace(&mut last_end, end) == start))
    })
}

pub fn prefix(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

pub fn suffix(text: &str, characters: usize) -> &str {
    text.char_indices().nth_back(characters - 1).map_or(text, |(start, _)| &text[start..])
}

/// 0, 1, 2, 3, 4 to 5, 6 to 7, 8 to 11 and so on.
pub fn bucket(number: usize) -> u64 {
    if number < 4 { number as u64 } else { u64::from(number.ilog2()) * 2 + (number >> (number.ilog2() - 1) & 1) as u64 }
}

pub fn capitalized(word: &str) -> String {
    let first = prefix(word, 1);
    first.to_uppercase() + &word[first.len()..].to_lowercase()
}
