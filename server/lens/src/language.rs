//! How a lens words its results, by itself and in each of its locales.

use foldhash::HashMap;

use crate::{
    Definition, Kind,
    definition::{Mistakes, Translation},
    items::{Item, Items},
    quantity::Unit,
    template::{Flaw, Template},
    terms::{Piece, Term},
    vocabulary::Vocabulary,
};

#[derive(Debug)]
pub struct Language {
    /// In lower case with hyphens. The lens's own is empty.
    locale: String,
    pub words: HashMap<Term, String>,
    /// For each item; and so are the templates.
    pub categories: Vec<Option<String>>,
    pub templates: Vec<Option<Template>>,
    pub units: Vec<&'static Unit>,
}

fn key(locale: &str) -> String {
    locale.to_ascii_lowercase().replace('_', "-")
}

fn fallbacks(locale: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(locale), |locale| Some(locale.rsplit_once('-')?.0))
}

/// The place of the language for `locale`, falling back from `de-CH` to `de` to the lens's own, which is the first.
pub fn find(languages: &[Language], locale: &str) -> usize {
    fallbacks(&key(locale)).find_map(|locale| languages.iter().position(|known| known.locale == locale)).unwrap_or(0)
}

pub fn all(
    definition: &Definition,
    items: &Items,
    vocabulary: &mut Vocabulary,
    mistakes: &mut Mistakes,
) -> Vec<Language> {
    let mut languages = vec![Language::new("", 0, &Translation::default(), items, vocabulary, mistakes)];
    for (locale, own) in &definition.locales {
        check(locale, own, definition, vocabulary, mistakes);
        let mut translation = own.clone();
        for wider in fallbacks(&key(locale)).skip(1) {
            definition
                .locales
                .iter()
                .filter(|(name, _)| key(name) == wider)
                .for_each(|(_, other)| translation.fall_back_on(other));
        }
        languages.push(Language::new(locale, languages.len(), &translation, items, vocabulary, mistakes));
    }
    languages
}

fn check(locale: &str, own: &Translation, definition: &Definition, vocabulary: &Vocabulary, mistakes: &mut Mistakes) {
    let code = key(locale);
    if !code
        .split('-')
        .next()
        .is_some_and(|code| (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_alphabetic()))
    {
        mistakes.add(&["locales", locale], format!("`{locale}` is not a locale; write it as in de or de-CH"));
    }
    for term in own.terms.keys().filter(|term| !vocabulary.standard.contains(*term)) {
        mistakes.unknown(&["locales", locale, "terms", term], "term {} to translate", term, &vocabulary.standard);
    }
    let categories: indexmap::IndexSet<&String> = definition.items.values().flat_map(|item| &item.category).collect();
    for category in own.categories.keys().filter(|category| !categories.contains(category)) {
        mistakes.unknown(
            &["locales", locale, "categories", category],
            "category {} to translate",
            category,
            categories.iter().copied(),
        );
    }
    for item in own.describe.keys().filter(|item| !definition.items.contains_key(*item)) {
        mistakes.unknown(&["locales", locale, "describe", item], "item {}", item, definition.items.keys());
    }
    for (kind, unit) in own.units.iter().filter(|(kind, unit)| Unit::named(unit, **kind).is_none()) {
        mistakes.add(&["locales", locale, "units"], kind.not_a_unit(unit));
    }
}

impl Language {
    fn new(
        locale: &str,
        place: usize,
        translation: &Translation,
        items: &Items,
        vocabulary: &mut Vocabulary,
        mistakes: &mut Mistakes,
    ) -> Self {
        let known = translation
            .terms
            .iter()
            .filter_map(|(term, word)| Some((vocabulary.standard.get_index_of(term)?, word.clone())));
        let words: Vec<(Term, String)> = known.collect();
        for (term, word) in words.iter().filter(|(_, word)| !word.trim().is_empty()) {
            vocabulary.terms.add(word, place, *term);
        }
        let words: HashMap<Term, String> = words.into_iter().collect();

        let template = |item: &Item| {
            // A translated template goes down to the heirs of its item, as far as the one that it translates does.
            let mut heirs =
                item.lineage.split_inclusive(|name| item.describe.as_ref().is_some_and(|(_, author)| author == name));
            let own = heirs.next()?.iter().find_map(|name| translation.describe.get_key_value(name));
            let (text, path) = match own {
                Some((name, text)) => (text, vec!["locales", locale, "describe", name]),
                None => item.describe.as_ref().map(|(text, author)| (text, vec!["items", author, "describe"]))?,
            };
            let template = Template::parse(text, &item.attributes).map_err(|flaw| match flaw {
                Flaw::Unclosed => mistakes.add(&path, "a brace has no partner; write a value as {attribute}"),
                Flaw::UnknownAttribute(name) => mistakes.unknown(&path, "attribute {}", &name, &item.attributes),
            });
            Some(template.ok()?.with_words(|text| {
                if own.is_none() {
                    *text = translate(text, &words, vocabulary);
                }
                let says = vocabulary.intern_words(text, place);
                let is_name = says.iter().any(|term| item.is_named_by(*term));
                (says, is_name)
            }))
        };
        let category =
            |item: &Item| item.category.as_ref().map(|name| translation.categories.get(name).unwrap_or(name).clone());
        Self {
            locale: key(locale),
            templates: items.all.iter().map(template).collect(),
            categories: items.all.iter().map(category).collect(),
            units: translation.units.iter().filter_map(|(kind, unit)| Unit::named(unit, *kind)).collect(),
            words,
        }
    }

    pub fn unit(&self, kind: Kind) -> Option<&'static Unit> {
        self.units.iter().copied().find(|unit| unit.kind == kind)
    }
}

fn translate(text: &str, words: &HashMap<Term, String>, vocabulary: &Vocabulary) -> String {
    let mut translated = String::new();
    vocabulary.terms.scan(text, [0, 0], |piece| {
        translated.push_str(match piece {
            Piece::Term { term, written } => words.get(&term).map_or(written, String::as_str),
            Piece::Other(other) => other,
        })
    });
    translated
}
