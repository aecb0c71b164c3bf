//! A lens's terms with their standard forms: those that it declares, and then the words that its items use.

use indexmap::IndexSet;

use crate::{
    Definition,
    definition::Mistakes,
    terms::{Term, Terms, words},
};

#[derive(Debug)]
pub struct Vocabulary {
    pub terms: Terms,
    pub standard: IndexSet<String, foldhash::fast::RandomState>,
    /// How many stand under `terms`.
    pub declared: usize,
}

impl Vocabulary {
    pub fn new(definition: &Definition, mistakes: &mut Mistakes) -> Self {
        let mut terms = Terms::new();
        for (term, (standard, variants)) in definition.terms.iter().enumerate() {
            for (position, variant) in variants.iter().enumerate() {
                let message = match (!variant.trim().is_empty()).then(|| terms.add(variant, 0, term)) {
                    None => "a variant cannot be empty".to_owned(),
                    Some(first) if first == term => continue,
                    Some(first) => format!("`{variant}` is already a variant of `{}`", definition.terms.keys()[first]),
                };
                mistakes.add(&["terms", standard, &position.to_string()], message);
            }
        }
        // A standard form means itself, unless it is listed as a variant of another.
        for (term, standard) in definition.terms.keys().enumerate().filter(|(_, standard)| !standard.trim().is_empty())
        {
            terms.add(standard, 0, term);
        }
        Self { terms, standard: definition.terms.keys().cloned().collect(), declared: definition.terms.len() }
    }

    /// The term that `phrase` is or means. If there is none, it becomes one.
    pub fn intern(&mut self, phrase: &str) -> Term {
        self.standard.get_index_of(phrase).unwrap_or_else(|| {
            let term = self.terms.add(phrase, 0, self.standard.len());
            if term == self.standard.len() {
                self.standard.insert(phrase.to_owned());
            }
            term
        })
    }

    /// The terms in `text`, and as new ones its other words. A description is then understood when it is read again.
    pub fn intern_words(&mut self, text: &str, language: usize) -> Vec<Term> {
        let (mut found, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let word = at..words::token_end(text, at);
            let known = self.terms.starting_with(text, word.clone(), [language, 0]);
            let new = || (words::weight(&text[word.clone()]) > 0).then(|| (self.intern(&text[word.clone()]), word.end));
            let term = known.or_else(new);
            found.extend(term.map(|(term, _)| term));
            at = term.map_or(word.end, |(_, end)| end);
        }
        found
    }
}
