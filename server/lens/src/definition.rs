//! The lens file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Kind, Learned, terms::Terms};

/// A lens: `lenses/NAME.yaml`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Lens")]
pub struct Definition {
    /// What the lens is for.
    pub description: String,
    /// Other lenses, whose terms, items and locales this one adds to. Where they disagree, the later one wins.
    pub import: List<String>,
    /// Each standard form, with the variants that mean it. They match whole words in any case, the longest first.
    pub terms: IndexMap<String, Vec<String>>,
    /// The kinds of product, by name.
    pub items: IndexMap<String, Item>,
    /// With `false`, a description has only what its template says.
    pub keep_unparsed: Option<bool>,
    /// The wording of the output for each locale, such as `de` or `de-CH`.
    pub locales: IndexMap<String, Translation>,
    /// What `lenswork lens learn` has written.
    #[schemars(with = "Option<String>")]
    pub model: Option<Learned>,
}

/// A kind of product.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Item {
    /// The items whose attributes it inherits, and any other key that it lacks.
    pub extends: List<String>,
    /// Its category, with `/` between the levels.
    pub category: Option<String>,
    /// The terms of which one names it. A list within the list needs all of its terms.
    pub when: List<List<String>>,
    /// The terms that rule it out.
    pub unless: List<String>,
    /// What to look for, by name. Of two attributes that could take a value, the first does.
    pub attributes: IndexMap<String, Attribute>,
    /// The standard description, with `{attribute}` for each value. Without it, words are rewritten in place.
    pub describe: Option<String>,
    /// As for the lens.
    pub keep_unparsed: Option<bool>,
}

/// An attribute of an item. It has one of `quantity`, `one_of` and `pattern`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Attribute {
    /// The kind of quantity, such as `resistance`, `length` or `thread`.
    pub quantity: Option<Kind>,
    /// The terms that are its values. Other words stand for themselves.
    pub one_of: Vec<String>,
    /// A regular expression. The value is its first group, or else the whole match.
    pub pattern: Option<String>,
    /// Without it, the item does not fit.
    pub required: bool,
    /// Without it, the quality drops.
    pub expected: bool,
    /// With it, the item fits a text that names no item, if it accounts for most of that text.
    pub identifies: bool,
    /// The unit to convert a quantity to.
    pub unit: Option<String>,
    /// The least and the most that is plausible, as in `[1 mW, 500 W]`. Other values are not taken.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub range: Option<Vec<String>>,
    /// A narrower range, which settles an M that `range` leaves open.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub usual: Option<Vec<String>>,
    /// The unit of a number that is written without one. By default, such a number is not taken.
    pub bare: Option<String>,
    /// Takes a quantity only with its unit or its label, and so no `10K`.
    pub needs_unit: bool,
    /// The terms that mark a quantity next to them as this attribute's.
    pub label: List<String>,
    /// Takes a quantity only with its label, or as its `dimension`.
    pub only_labelled: bool,
    /// With `true`, takes only a quantity with `±`; with `false`, never one.
    pub plus_minus: Option<bool>,
    /// Which of the dimensions in `10x20x5mm` it takes: `1`, `2`, `3` or `all`.
    #[schemars(with = "Option<serde_json::Value>")]
    pub dimension: Option<String>,
    /// Describes all of its values, in the order of `one_of`, and not just the first.
    pub several: bool,
    /// The terms that go without saying once it has a value.
    pub implies: List<String>,
    /// Gives its values to another attribute, which so has two rules.
    #[serde(rename = "as")]
    pub alias: Option<String>,
}

/// One locale of a lens.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Translation {
    /// Each standard form, with its translation.
    pub terms: IndexMap<String, String>,
    /// Each category, with its translation.
    pub categories: IndexMap<String, String>,
    /// Each item's template. By default, the item's own with its terms translated.
    pub describe: IndexMap<String, String>,
    /// The unit for each kind of quantity, as in `{length: in}`.
    pub units: IndexMap<Kind, String>,
}

/// A list, or its only entry.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, or a list of names")]
pub enum List<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> List<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(entry) => std::slice::from_ref(entry),
            Self::Many(entries) => entries,
        }
    }
}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

/// Something wrong in a lens file.
#[derive(Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The keys that lead to it.
    pub path: Vec<String>,
    pub message: String,
    /// A name that is wrong, and the names that would be right.
    pub choices: Option<(String, Vec<String>)>,
}

#[derive(Default)]
pub(crate) struct Mistakes(pub Vec<Mistake>);

impl Mistakes {
    pub fn add(&mut self, path: &[&str], message: impl Into<String>) {
        let mistake = Mistake {
            path: path.iter().map(|key| (*key).to_owned()).collect(),
            message: message.into(),
            choices: None,
        };
        // Each heir of an item would find its mistakes again.
        if self.0.len() < 200
            && !self.0.iter().any(|known| (&known.path, &known.message) == (&mistake.path, &mistake.message))
        {
            self.0.push(mistake);
        }
    }

    pub fn unknown<'a>(&mut self, path: &[&str], what: &str, name: &str, known: impl IntoIterator<Item = &'a String>) {
        let count = self.0.len();
        self.add(path, format!("there is no {}", what.replace("{}", &format!("`{name}`"))));
        if let Some(mistake) = self.0.get_mut(count) {
            mistake.choices = Some((name.to_owned(), known.into_iter().cloned().collect()));
        }
    }
}

impl Definition {
    /// Adds what `imported` has, wherever this lens does not say otherwise.
    pub fn absorb(&mut self, imported: &Self) {
        let mut own = Terms::new();
        for phrase in self.terms.iter().flat_map(|(standard, variants)| variants.iter().chain([standard])) {
            own.add(phrase, 0, 0);
        }
        for (standard, variants) in &imported.terms {
            let free = variants.iter().filter(|variant| own.exactly(variant).is_none()).cloned();
            self.terms.entry(standard.clone()).or_default().extend(free);
        }
        let mut items = imported.items.clone();
        for (name, item) in self.items.drain(..) {
            let item = items.get(&name).map_or_else(|| item.clone(), |earlier| item.inheriting(earlier));
            items.insert(name, item);
        }
        self.items = items;
        self.model = self.model.take().or_else(|| imported.model.clone());
        self.keep_unparsed = self.keep_unparsed.or(imported.keep_unparsed);
        for (locale, theirs) in &imported.locales {
            self.locales.entry(locale.clone()).or_default().fall_back_on(theirs);
        }
    }
}

impl Item {
    pub(crate) fn inheriting(&self, parent: &Self) -> Self {
        let mut attributes = parent.attributes.clone();
        attributes.extend(self.attributes.clone());
        Self {
            extends: if self.extends.is_empty() { &parent.extends } else { &self.extends }.clone(),
            category: self.category.clone().or(parent.category.clone()),
            when: if self.when.is_empty() { &parent.when } else { &self.when }.clone(),
            unless: if self.unless.is_empty() { &parent.unless } else { &self.unless }.clone(),
            describe: self.describe.clone().or(parent.describe.clone()),
            keep_unparsed: self.keep_unparsed.or(parent.keep_unparsed),
            attributes,
        }
    }
}

impl Translation {
    pub(crate) fn fall_back_on(&mut self, other: &Self) {
        fn fill<K: Clone + Eq + std::hash::Hash>(own: &mut IndexMap<K, String>, other: &IndexMap<K, String>) {
            other.iter().for_each(|(key, value)| _ = own.entry(key.clone()).or_insert_with(|| value.clone()));
        }
        fill(&mut self.terms, &other.terms);
        fill(&mut self.categories, &other.categories);
        fill(&mut self.describe, &other.describe);
        fill(&mut self.units, &other.units);
    }
}
