//! The kinds of product that a lens knows, ready to be fitted to a text.

mod choose;
mod fit;
mod quantities;
mod rule;

use std::collections::HashSet;

pub use fit::{Fit, Role, Value};
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
pub use rule::{Rule, Takes};

use crate::{
    Definition,
    definition::{self, Mistakes},
    terms::Term,
    vocabulary::Vocabulary,
};

const MOST_ANCESTORS: usize = 32;
/// Among the bits of the kinds of quantity, one that every text has.
const ANY_TEXT: u32 = 1 << 30;

#[derive(Debug)]
pub struct Item {
    pub name: String,
    pub category: Option<String>,
    /// The names of its attributes, which rules and templates refer to by place.
    pub attributes: IndexSet<String>,
    pub rules: Vec<Rule>,
    /// The template, and the item in whose entry it is written.
    pub describe: Option<(String, String)>,
    /// Itself and then its ancestors, the nearest first.
    pub lineage: Vec<String>,
    pub keeps_unparsed: bool,
    /// Each way to name it, with the terms that it needs.
    when: Vec<Vec<Term>>,
    uses: HashMap<Term, Use>,
    /// Whether it needs no name, since it has none.
    is_open: bool,
    /// The kinds of quantity of which a text needs one, for the item to fit without its name.
    evidence_kinds: u32,
    /// The places of the rules that should find a value.
    expected: Vec<usize>,
    has_patterns: bool,
}

/// What a term is to an item.
#[derive(Clone, Copy, Debug, Default)]
struct Use {
    names: bool,
    excludes: bool,
    labels: bool,
    /// The rule that it is a value of, and its place in that rule's list.
    value: Option<(usize, usize)>,
}

#[derive(Debug, Default)]
pub struct Items {
    pub all: Vec<Item>,
    /// For each term, the items that it helps to name, and whether it does so alone.
    named_by: Vec<Vec<(usize, bool)>>,
    /// The items that can fit without being named.
    nameless: Vec<usize>,
    /// For each term, whether it names an item all by itself.
    pub is_name: Vec<bool>,
}

impl Items {
    pub fn new(definition: &Definition, vocabulary: &mut Vocabulary, mistakes: &mut Mistakes) -> Self {
        let parents: HashSet<&String> = definition.items.values().flat_map(|item| item.extends.iter()).collect();
        let mut items = Self::default();
        for (name, written) in &definition.items {
            let mut lineage = vec![name.clone()];
            ancestors(&definition.items, name, &mut vec![name], &mut lineage, mistakes);
            let whole =
                lineage[1..].iter().fold(written.clone(), |heir, parent| heir.inheriting(&definition.items[parent]));
            let item = Item::new(lineage, &whole, definition, vocabulary, mistakes);
            // One without a name that others extend is only there for them.
            if whole.when.is_empty() && parents.contains(name) {
                continue;
            }
            items.all.push(item);
        }
        items.named_by.resize(vocabulary.standard.len(), Vec::new());
        items.is_name.resize(vocabulary.standard.len(), false);
        for (place, item) in items.all.iter().enumerate() {
            for terms in &item.when {
                terms.iter().for_each(|term| items.named_by[*term].push((place, terms.len() == 1)));
                terms.iter().for_each(|term| items.is_name[*term] |= terms.len() == 1);
            }
            if item.evidence_kinds != 0 {
                items.nameless.push(place);
            }
        }
        items
    }
}

/// Adds the ancestors of `name` to `lineage`. `path` leads from the heir to `name`.
fn ancestors<'a>(
    items: &'a IndexMap<String, definition::Item>,
    name: &'a str,
    path: &mut Vec<&'a String>,
    lineage: &mut Vec<String>,
    mistakes: &mut Mistakes,
) {
    for parent in items[name].extends.iter() {
        let place = ["items", name, "extends"];
        if !items.contains_key(parent) {
            mistakes.unknown(&place, "item {}", parent, items.keys());
        } else if path.contains(&parent) {
            mistakes.add(&place, format!("`{name}` cannot extend `{parent}`, since it would then extend itself"));
        } else if lineage.len() > MOST_ANCESTORS {
            mistakes.add(&["items", path[0], "extends"], format!("an item has at most {MOST_ANCESTORS} ancestors"));
        } else if !lineage.contains(parent) {
            lineage.push(parent.clone());
            path.push(parent);
            ancestors(items, parent, path, lineage, mistakes);
            path.pop();
        }
    }
}

impl Item {
    fn new(
        lineage: Vec<String>,
        whole: &definition::Item,
        definition: &Definition,
        vocabulary: &mut Vocabulary,
        mistakes: &mut Mistakes,
    ) -> Self {
        let name = &lineage[0];
        let author = |wrote: &dyn Fn(&definition::Item) -> bool| {
            lineage.iter().find(|name| wrote(&definition.items[*name])).unwrap_or(name)
        };
        let (mut attributes, mut rules) = (IndexSet::new(), Vec::new());
        for (key, written) in &whole.attributes {
            let author = author(&|item| item.attributes.contains_key(key));
            let attribute = attributes.insert_full(written.alias.clone().unwrap_or(key.clone())).0;
            let rule = Rule::new(written, attribute, &["items", author, "attributes", key], vocabulary, mistakes);
            // What tells a resistor from other things does not tell which kind of resistor it is.
            let is_own = author == name || definition.items[author].when.is_empty();
            rules.extend(rule.map(|rule| Rule { identifies: rule.identifies && is_own, ..rule }));
        }
        rule::share_dimensions(&mut rules);

        let mut uses = HashMap::<Term, Use>::default();
        let mut terms = |key, phrases: &[String]| rule::terms(phrases, &["items", name, key], vocabulary, mistakes);
        let when: Vec<Vec<Term>> = whole.when.iter().map(|all| terms("when", all)).collect();
        when.iter().flatten().for_each(|term| uses.entry(*term).or_default().names = true);
        terms("unless", &whole.unless).into_iter().for_each(|term| uses.entry(term).or_default().excludes = true);
        for (place, rule) in rules.iter().enumerate() {
            rule.labels.iter().for_each(|term| uses.entry(*term).or_default().labels = true);
            rule.implies.iter().for_each(|term| _ = uses.entry(*term).or_default());
            let Takes::OneOf(values) = &rule.takes else { continue };
            for (order, term) in values.iter().enumerate() {
                uses.entry(*term).or_default().value.get_or_insert((place, order));
            }
        }
        let evidence =
            rules.iter().filter(|rule| rule.identifies).map(|rule| if rule.kinds == 0 { ANY_TEXT } else { rule.kinds });
        Self {
            name: name.clone(),
            category: whole.category.clone(),
            describe: whole.describe.clone().map(|text| (text, author(&|item| item.describe.is_some()).clone())),
            keeps_unparsed: whole.keep_unparsed.or(definition.keep_unparsed).unwrap_or(true),
            is_open: when.is_empty(),
            evidence_kinds: evidence.fold(if when.is_empty() { ANY_TEXT } else { 0 }, |all, kinds| all | kinds),
            expected: (0..rules.len()).filter(|place| rules[*place].is_expected).collect(),
            has_patterns: rules.iter().any(|rule| matches!(rule.takes, Takes::Pattern(_))),
            lineage,
            attributes,
            rules,
            when,
            uses,
        }
    }

    pub fn is_named_by(&self, term: Term) -> bool {
        self.when.iter().any(|all| all[..] == [term])
    }
}
