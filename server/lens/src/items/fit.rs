//! Fits one item to a text's tokens.

use std::ops::Range;

use super::{Item, Items, Rule, Takes};
use crate::{
    quantity::{Doubt, Kind, Plainness, Quantity, Thread},
    terms::Term,
    tokens::Token,
};

/// This keeps the time linear, whatever a text holds.
const MOST_VALUES: usize = 32;

/// What it adds to an item's rank to account for one token.
pub(super) const TOKEN_RANK: i64 = 6;

/// What a token is to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Unknown,
    Term,
    Name,
    /// The `x` between two values.
    Link,
    /// Of the value at this place in [`Fit::values`]; and so are the next two.
    Label(usize),
    Value(usize),
    /// The `@ 100 MHz` after a value.
    Condition(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Quantity(Quantity),
    Thread(Thread),
    Term(Term),
    /// A stretch of the text.
    Text(Range<usize>),
}

#[derive(Debug)]
pub struct Taken {
    pub rule: usize,
    pub attribute: usize,
    pub value: Value,
    /// Where it is first written.
    pub tokens: Range<usize>,
    /// Of a term, its place in its rule's list.
    pub order: usize,
}

#[derive(Debug, Default)]
pub struct Fit {
    pub item: usize,
    /// One for each token.
    pub roles: Vec<Role>,
    /// The best of each attribute comes before its others.
    pub values: Vec<Taken>,
    pub is_named: bool,
    /// Whether an item of another category fits just as well.
    pub has_rival: bool,
    /// Whether some item was named by a word that most likely means something else here.
    pub is_misnamed: bool,
    pub(super) has_label: bool,
    /// A bit for each attribute that has a value. Past the 64th they share bits.
    present: u64,
    /// Whether some expected attribute has no value, or several.
    pub is_flawed: bool,
    pub(super) rank: i64,
    /// How plainly the value that identifies the item was written.
    pub(super) evidence: Option<Plainness>,
    pub(super) evidence_kind: Option<Kind>,
}

impl Fit {
    /// Whether `item` fits at all.
    pub(super) fn attempt(
        &mut self,
        items: &Items,
        place: usize,
        is_named: bool,
        text: &str,
        tokens: &[Token],
    ) -> bool {
        let item = &items.all[place];
        (self.item, self.is_named, self.has_rival, self.evidence) = (place, is_named || item.is_open, false, None);
        (self.has_label, self.present) = (false, 0);
        self.values.clear();
        self.roles.clear();
        self.roles.resize(tokens.len(), Role::Unknown);
        if item.has_patterns {
            self.take_patterns(item, text, tokens);
        }
        if !self.take_terms(items, item, text, tokens) {
            return false;
        }
        self.take_quantities(item, text, tokens);
        for place in 2..tokens.len() {
            if matches!(self.roles[place - 2..=place], [Role::Value(_), Role::Unknown, Role::Value(_)])
                && matches!(&text[tokens[place - 1].span.clone()], "x" | "X" | "×" | "*")
            {
                self.roles[place - 1] = Role::Link;
            }
        }
        let (missing, conflicts) = (self.missing(item).count(), self.conflicts(item).count());
        self.is_flawed = missing + conflicts > 0;
        if missing > 0 && self.missing(item).any(|rule| rule.is_required)
            || item.is_open && self.values.is_empty() && !item.rules.is_empty()
        {
            return false;
        }
        if self.is_far_fetched(item, tokens, missing) {
            self.is_misnamed = true;
            return false;
        }
        let counts = |role: &&Role| !matches!(role, Role::Unknown | Role::Term);
        let accounted = self.roles.iter().filter(counts).count() as i64;
        self.rank = TOKEN_RANK * (accounted - 2 * missing as i64) - conflicts as i64;
        true
    }

    /// Without its main value, a `CAP` among unknown words is more likely a lid, and a `Crystal` among many a brand.
    fn is_far_fetched(&self, item: &Item, tokens: &[Token], missing: usize) -> bool {
        let is_guess = |taken: &Taken| {
            item.rules[taken.rule].is_expected
                && matches!(taken.value, Value::Quantity(Quantity { doubt: Some(Doubt::NoUnit), .. }))
        };
        if missing == 0 && !self.values.iter().any(is_guess) || item.rules.iter().any(|rule| rule.is_required) {
            return false;
        }
        let names = || tokens.iter().zip(&self.roles).enumerate().filter(|(_, (_, role))| **role == Role::Name);
        let is_abbreviated = names().next().is_some() && names().all(|(_, (token, _))| token.is_abbreviated);
        let follows_noun = self.roles.first() == Some(&Role::Unknown) && !tokens[0].is_code;
        match self.roles.iter().filter(|role| **role == Role::Unknown).count() {
            0 => false,
            _ if is_abbreviated => self.values.is_empty() || follows_noun,
            unknown => unknown > 3 && self.values.is_empty(),
        }
    }

    /// The share of the tokens that are understood, from 0 to 100. Their length does not count, since a description
    /// spells them differently and must be read as its text was.
    pub fn coverage(&self) -> usize {
        (100 * self.roles.iter().filter(|role| **role != Role::Unknown).count())
            .checked_div(self.roles.len())
            .unwrap_or(0)
    }

    /// The rules of the attributes that should have a value, and have none.
    pub fn missing<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Rule> {
        item.expected.iter().map(|place| &item.rules[*place]).filter(|rule| self.of(rule.attribute).next().is_none())
    }

    /// The rules that should have one value, and have several.
    pub fn conflicts<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Rule> {
        let has_several = |place| self.values.iter().filter(|taken| taken.rule == place).nth(1).is_some();
        item.expected
            .iter()
            .filter(move |place| has_several(**place))
            .map(|place| &item.rules[*place])
            .filter(|rule| !rule.describes_all)
    }

    /// The places of an attribute's values, the best first.
    #[inline]
    pub fn of(&self, attribute: usize) -> impl Iterator<Item = usize> {
        let count = if self.present >> (attribute % 64) & 1 == 1 { self.values.len() } else { 0 };
        self.values[..count]
            .iter()
            .enumerate()
            .filter(move |(_, taken)| taken.attribute == attribute)
            .map(|(place, _)| place)
    }

    /// Gives `span` of the tokens to the value, which is new unless the attribute has it already.
    pub(super) fn take(
        &mut self,
        item: &Item,
        text: &str,
        rule: usize,
        value: Value,
        span: Range<usize>,
        order: usize,
    ) -> Option<usize> {
        let is_same = |known: &Value| match (known, &value) {
            (Value::Text(known), Value::Text(new)) => text[known.clone()] == text[new.clone()],
            (Value::Quantity(known), Value::Quantity(new)) => known == new && known.qualifier == new.qualifier,
            _ => *known == value,
        };
        let attribute = item.rules[rule].attribute;
        let known = self.of(attribute).find(|place| is_same(&self.values[*place].value));
        let place = known.or((self.values.len() < MOST_VALUES).then_some(self.values.len()))?;
        self.roles[span.clone()].fill(Role::Value(place));
        if known.is_none() {
            self.present |= 1 << (attribute % 64);
            self.values.push(Taken { rule, attribute, value, tokens: span, order });
        }
        Some(place)
    }

    fn take_patterns(&mut self, item: &Item, text: &str, tokens: &[Token]) {
        for (place, rule) in item.rules.iter().enumerate() {
            let Takes::Pattern(pattern) = &rule.takes else { continue };
            for whole in pattern.find_iter(text).take(MOST_VALUES) {
                let group =
                    (pattern.captures_len() > 1).then(|| pattern.captures_at(text, whole.start())?.get(1)).flatten();
                let found = group.unwrap_or(whole).range();
                // A word that is matched only in part stays in the description.
                let first = tokens.partition_point(|token| token.span.start < whole.start());
                let span = first..tokens.partition_point(|token| token.span.end <= whole.end()).max(first);
                let is_listed = |term| {
                    item.uses
                        .get(&term)
                        .and_then(|used| used.value)
                        .is_some_and(|(other, _)| item.rules[other].attribute == rule.attribute)
                };
                // The standard form that `one_of` gives is better than the text as it stands.
                if span.len() == 1 && tokens[first].term.is_some_and(is_listed) {
                    continue;
                }
                if !found.is_empty() && self.roles[span.clone()].iter().all(|role| *role == Role::Unknown) {
                    self.take(item, text, place, Value::Text(found), span, 0);
                    self.note_evidence(rule, Plainness::Explicit);
                }
            }
        }
    }

    /// Whether no term rules the item out.
    fn take_terms(&mut self, items: &Items, item: &Item, text: &str, tokens: &[Token]) -> bool {
        for (place, term) in tokens.iter().enumerate().filter_map(|(place, token)| Some((place, token.term?))) {
            let used = item.uses.get(&term);
            if used.is_some_and(|used| used.excludes) {
                return false;
            }
            if self.roles[place] != Role::Unknown {
                continue;
            }
            self.roles[place] = match used {
                Some(used) if used.names => Role::Name,
                // In `LED IND RED`, `IND` is no inductor.
                None if items.is_name.get(term) == Some(&true) => Role::Unknown,
                _ => Role::Term,
            };
            self.has_label |= used.is_some_and(|used| used.labels);
            if let Some((rule, order)) = used.and_then(|used| used.value) {
                self.take(item, text, rule, Value::Term(term), place..place + 1, order);
                self.note_evidence(&item.rules[rule], Plainness::Explicit);
            }
        }
        true
    }

    pub(super) fn note_evidence(&mut self, rule: &Rule, plainness: Plainness) {
        if rule.identifies && plainness > Plainness::Bare {
            (self.evidence, self.evidence_kind) = (self.evidence.max(Some(plainness)), rule.kind());
        }
    }
}
