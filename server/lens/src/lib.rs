//! Lenses: what product text means.
//!
//! A lens gives the same answer every time and never invents a value: what it does not understand is kept, and
//! lowers the quality. `tokens` cuts a text into terms and quantities in one pass, `items` fits each item that the
//! text names to those tokens, and `describe` words the best fit. `learned` adds what a model thinks.
//! This crate does no I/O and knows nothing of Arrow.

mod definition;
mod describe;
mod explain;
mod items;
mod language;
mod learned;
pub mod measures;
mod quantity;
mod reader;
mod template;
mod terms;
mod tokens;
mod vocabulary;

pub use definition::{Definition, List, Mistake};
pub use explain::{Explanation, Span};
use items::{Items, Takes};
use language::Language;
pub use learned::{Learned, learn};
pub use lenswork_learn::{Example, Score, Value};
pub use quantity::{Kind, Unit};
pub use reader::{Locales, Reader, Reading};
use terms::Term;
use vocabulary::Vocabulary;

/// The lens files that come with the program, by name.
pub const BUILT_IN: [(&str, &str); 2] = [
    ("electronics", include_str!("../built-in/electronics.yaml")),
    ("fasteners", include_str!("../built-in/fasteners.yaml")),
];

/// A compiled lens. A [`Reader`] applies it.
#[derive(Debug)]
pub struct Lens {
    vocabulary: Vocabulary,
    items: Items,
    /// The lens's own comes first.
    languages: Vec<Language>,
    finds_threads: bool,
    learned: Option<Learned>,
}

/// What an attribute is as a field.
#[derive(Clone, Copy, Debug)]
pub enum FieldKind {
    Number(&'static Unit),
    Text,
}

impl Lens {
    /// `definition` must have absorbed its imports.
    pub fn new(definition: &Definition) -> Result<Self, Vec<Mistake>> {
        let mut mistakes = definition::Mistakes::default();
        let mut vocabulary = Vocabulary::new(definition, &mut mistakes);
        let items = Items::new(definition, &mut vocabulary, &mut mistakes);
        let languages = language::all(definition, &items, &mut vocabulary, &mut mistakes);
        let finds_threads =
            items.all.iter().flat_map(|item| &item.rules).any(|rule| matches!(rule.takes, Takes::Thread));
        let learned = definition.model.clone();
        if mistakes.0.is_empty() {
            Ok(Self { vocabulary, items, languages, finds_threads, learned })
        } else {
            Err(mistakes.0)
        }
    }

    /// Each item's attributes. Of those with one name, the first says what the field is.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        let ruled = self.items.all.iter().flat_map(|item| {
            item.rules.iter().map(|rule| {
                let unit = rule.kind().map(|kind| rule.unit.unwrap_or(kind.base()));
                (item.attributes[rule.attribute].as_str(), unit.map_or(FieldKind::Text, FieldKind::Number))
            })
        });
        ruled.chain(
            self.learned.iter().flat_map(|learned| learned.model().attributes()).map(|name| (name, FieldKind::Text)),
        )
    }

    #[inline]
    fn wording(&self, term: Term, language: usize) -> &str {
        let translated = (language > 0).then(|| self.languages[language].words.get(&term)).flatten();
        translated.unwrap_or(&self.vocabulary.standard[term])
    }
}
