//! Lenses: what product text means.
//!
//! A lens gives the same answer every time and never invents a value: what it does not understand is kept, and
//! lowers the quality. This crate does no I/O and knows nothing of Arrow.

mod definition;
mod short;
mod terms;
mod words;

use std::collections::HashMap;

pub use definition::{Definition, Mistake, Translation};
use terms::{Piece, Terms};

/// A compiled lens.
#[derive(Debug)]
pub struct Lens {
    terms: Terms,
    /// The standard form of each term: first as the lens writes it, then in each locale.
    wordings: Vec<Vec<String>>,
    /// A locale, in lower case with hyphens, and its place in `wordings`.
    locales: HashMap<String, usize>,
}

/// One of a lens's languages, from [`Lens::language`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language(usize);

/// What a lens made of a text. It can be used again for the next text, which saves allocating.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The text with each known term in its standard form, and all else as it was.
    pub description: String,
    /// The stretches of words that the lens does not know, joined by spaces.
    pub unparsed: String,
    /// The share of the text's letters and digits that the lens knows, from 0 to 100.
    pub quality: u8,
}

impl Lens {
    pub fn new(definition: &Definition) -> Result<Self, Vec<Mistake>> {
        let mut mistakes = definition.unknown_translations();
        let terms = Terms::new(definition, &mut mistakes);
        if !mistakes.is_empty() {
            return Err(mistakes);
        }

        let translations: HashMap<String, &Translation> =
            definition.locales.iter().map(|(locale, translation)| (locale_key(locale), translation)).collect();
        let mut lens =
            Self { terms, wordings: vec![definition.terms.keys().cloned().collect()], locales: HashMap::new() };
        for locale in translations.keys() {
            let translate = |term: &String| {
                let translated = fallbacks(locale).find_map(|locale| translations.get(locale)?.terms.get(term));
                translated.unwrap_or(term).clone()
            };
            lens.locales.insert(locale.clone(), lens.wordings.len());
            lens.wordings.push(definition.terms.keys().map(translate).collect());
        }
        Ok(lens)
    }

    /// The language for `locale`, falling back from `de-CH` to `de` to the lens's own words.
    pub fn language(&self, locale: &str) -> Language {
        Language(fallbacks(&locale_key(locale)).find_map(|locale| self.locales.get(locale).copied()).unwrap_or(0))
    }

    /// Only the description of [`Self::read`], which is quicker to make.
    pub fn describe(&self, text: &str, language: Language, description: &mut String) {
        description.clear();
        self.terms.scan(text, |piece| description.push_str(self.wording(piece, language)));
    }

    pub fn read(&self, text: &str, language: Language, reading: &mut Reading) {
        reading.description.clear();
        reading.unparsed.clear();
        let (mut known, mut unknown) = (0, 0);
        let weight = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
        self.terms.scan(text, |piece| {
            reading.description.push_str(self.wording(piece, language));
            match piece {
                Piece::Term { written, .. } => known += weight(written).max(1),
                Piece::Other(other) => {
                    for stretch in other.split_whitespace() {
                        let letters = weight(stretch);
                        if letters > 0 {
                            reading.unparsed.extend([if unknown == 0 { "" } else { " " }, stretch]);
                            unknown += letters;
                        }
                    }
                }
            }
        });
        reading.quality = (100 * known).checked_div(known + unknown).unwrap_or(0) as u8;
    }

    fn wording<'a>(&'a self, piece: Piece<'a>, language: Language) -> &'a str {
        match piece {
            Piece::Term { index, .. } => &self.wordings[language.0][index],
            Piece::Other(text) => text,
        }
    }
}

fn locale_key(locale: &str) -> String {
    locale.to_ascii_lowercase().replace('_', "-")
}

fn fallbacks(locale: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(locale), |locale| Some(locale.rsplit_once('-')?.0))
}

#[cfg(test)]
mod tests;
