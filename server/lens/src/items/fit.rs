//! Fits items to a text's tokens, and picks the item that accounts for the most.

use std::ops::Range;

use super::{Item, Items, Rule, Takes, rule::Sides};
use crate::{
    quantity::{Found, Kind, Plainness, Quantity, Thread, Wanted, Written},
    terms::Term,
    tokens::Token,
};

/// These two keep the time linear, whatever a text holds.
const MOST_CANDIDATES: usize = 32;
const MOST_VALUES: usize = 32;

/// What it adds to an item's rank to account for one token.
const TOKEN_RANK: i64 = 6;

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
    rank: i64,
    /// How plainly the value that identifies the item was written.
    evidence: Option<Plainness>,
    evidence_kind: Option<Kind>,
}

impl Items {
    /// Leaves the best fit in `best`, if there is one. With `only`, no item outside it is tried, and none needs a name.
    pub fn fit(&self, text: &str, tokens: &[Token], only: Option<&[usize]>, best: &mut Fit, spare: &mut Fit) -> bool {
        let mut named = smallvec::SmallVec::<[(usize, usize); 8]>::new();
        for (place, term) in tokens.iter().enumerate().filter_map(|(place, token)| Some((place, token.term?))) {
            for &item in self.named_by.get(term).into_iter().flatten() {
                if named.len() < MOST_CANDIDATES && !named.iter().any(|(known, _)| *known == item) {
                    named.push((item, place));
                }
            }
        }
        let has = |term: &Term| tokens.iter().any(|token| token.term == Some(*term));
        named.retain(|(item, _)| {
            only.is_none_or(|only| only.contains(item)) && self.all[*item].when.iter().any(|all| all.iter().all(has))
        });

        spare.is_misnamed = false;
        let mut has_fit = false;
        let mut try_item = |item: usize, is_named: bool, bonus: i64| {
            if !spare.attempt(self, item, is_named, text, tokens)
                || !is_named && !spare.stands_without_name(self, tokens)
            {
                return has_fit;
            }
            spare.rank += bonus;
            let (new, old) = (&self.all[item], &self.all[best.item]);
            let is_tie = has_fit && spare.rank == best.rank;
            let is_heir = is_tie && is_named && only.is_none() && new.lineage.contains(&old.name);
            if !has_fit || spare.rank > best.rank || is_heir {
                std::mem::swap(best, spare);
            } else if is_tie && new.category != old.category && !old.lineage.contains(&new.name) {
                // Of two nameless items that read the text alike, the lens has put the commoner first.
                best.has_rival |= only.is_none() && (is_named || best.evidence_kind != spare.evidence_kind);
            }
            has_fit = true;
            true
        };
        // Catalogues put the noun first: a `DIODE` for a `RELAY` is not a relay.
        let first = named.first().map(|(_, place)| *place);
        let mut found = false;
        for &(item, place) in &named {
            found = try_item(item, true, if Some(place) == first { TOKEN_RANK * 3 / 2 } else { 0 });
        }
        if !found {
            for &item in only.unwrap_or(&self.nameless) {
                found = try_item(item, only.is_some(), 0);
            }
        }
        best.is_misnamed = spare.is_misnamed;
        // `4u7` alone is a capacitor as much as an inductor.
        found && (best.is_named || !best.has_rival)
    }
}

impl Fit {
    /// Whether `item` fits at all.
    fn attempt(&mut self, items: &Items, place: usize, is_named: bool, text: &str, tokens: &[Token]) -> bool {
        let item = &items.all[place];
        (self.item, self.is_named, self.has_rival, self.evidence) = (place, is_named || item.is_open, false, None);
        self.values.clear();
        self.roles.clear();
        self.roles.resize(tokens.len(), Role::Unknown);
        self.take_patterns(item, text, tokens);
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
        if self.missing(item).any(|rule| rule.is_required)
            || item.is_open && self.values.is_empty() && !item.rules.is_empty()
        {
            return false;
        }
        if self.values.is_empty() && self.missing(item).next().is_some() && self.is_far_fetched(tokens) {
            self.is_misnamed = true;
            return false;
        }
        let counts = |role: &&Role| !matches!(role, Role::Unknown | Role::Term);
        let accounted = self.roles.iter().filter(counts).count() as i64;
        self.rank =
            TOKEN_RANK * (accounted - 2 * self.missing(item).count() as i64) - self.conflicts(item).count() as i64;
        true
    }

    /// A `CAP` among unknown words is more likely a hat, and a `Crystal` among many is a brand.
    fn is_far_fetched(&self, tokens: &[Token]) -> bool {
        let is_spelt_out =
            tokens.iter().zip(&self.roles).any(|(token, role)| *role == Role::Name && !token.is_abbreviated);
        self.roles.iter().filter(|role| **role == Role::Unknown).count() > if is_spelt_out { 3 } else { 0 }
    }

    fn stands_without_name(&self, items: &Items, tokens: &[Token]) -> bool {
        let least = match self.evidence {
            _ if items.all[self.item].is_open => return true,
            None => return false,

            Some(Plainness::Explicit) if self.values.len() > 1 => 50,
            Some(Plainness::Explicit) => 60,
            Some(_) => 90,
        };
        let is_foreign = |(token, role): (&Token, &Role)| {
            *role == Role::Unknown && token.measure().is_some_and(Written::names_its_unit)
        };
        self.coverage() >= least
            && self.missing(&items.all[self.item]).next().is_none()
            && !tokens.iter().zip(&self.roles).any(is_foreign)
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
        item.rules.iter().filter(|rule| rule.is_expected && self.of(item, rule.attribute).next().is_none())
    }

    /// The rules that should have one value, and have several.
    pub fn conflicts<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Rule> {
        let has_several = |place| self.values.iter().filter(|taken| taken.rule == place).nth(1).is_some();
        let rules = item.rules.iter().enumerate();
        rules
            .filter(move |(place, rule)| rule.is_expected && !rule.describes_all && has_several(*place))
            .map(|(_, rule)| rule)
    }

    /// The places of an attribute's values, the best first.
    pub fn of<'a>(&'a self, item: &'a Item, attribute: usize) -> impl Iterator<Item = usize> + 'a {
        (0..self.values.len()).filter(move |place| item.rules[self.values[*place].rule].attribute == attribute)
    }

    /// Gives `span` of the tokens to the value, which is new unless the attribute has it already.
    fn take(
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
        let known = self.of(item, item.rules[rule].attribute).find(|place| is_same(&self.values[*place].value));
        let place = known.or((self.values.len() < MOST_VALUES).then_some(self.values.len()))?;
        self.roles[span.clone()].fill(Role::Value(place));
        if known.is_none() {
            self.values.push(Taken { rule, value, tokens: span, order });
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
                let first = tokens.partition_point(|token| token.span.start < found.start);
                let span = first..tokens.partition_point(|token| token.span.end <= found.end).max(first);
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
            if let Some((rule, order)) = used.and_then(|used| used.value) {
                self.take(item, text, rule, Value::Term(term), place..place + 1, order);
                self.note_evidence(&item.rules[rule], Plainness::Explicit);
            }
        }
        true
    }

    fn note_evidence(&mut self, rule: &Rule, plainness: Plainness) {
        if rule.identifies && plainness > Plainness::Bare {
            (self.evidence, self.evidence_kind) = (self.evidence.max(Some(plainness)), rule.kind());
        }
    }

    /// Labelled quantities go first, then each rule takes the one that suits it best, and then any that are left.
    fn take_quantities(&mut self, item: &Item, text: &str, tokens: &[Token]) {
        let mut open = smallvec::SmallVec::<[usize; 16]>::new();
        open.extend((0..tokens.len()).filter(|place| tokens[*place].found.is_some() && !tokens[*place].is_condition));
        let rules = || {
            item.rules.iter().enumerate().filter_map(|(place, rule)| match &rule.takes {
                Takes::Quantity(wanted) => Some((place, rule, wanted)),
                _ => None,
            })
        };
        for &place in &open {
            if let Some(Found::Thread(thread)) = tokens[place].found.filter(|_| self.is_free(place))
                && let Some(rule) = item.rules.iter().position(|rule| matches!(rule.takes, Takes::Thread))
            {
                self.take(item, text, rule, Value::Thread(thread), place..place + 1, 0);
                self.note_evidence(&item.rules[rule], Plainness::Explicit);
            }
        }
        for step in [-1, 1] {
            for (rule_place, rule, wanted) in rules().filter(|(_, rule, _)| !rule.labels.is_empty()) {
                for &place in &open {
                    let label = place.wrapping_add_signed(step);
                    let is_label =
                        |term| rule.labels.contains(&term) && matches!(self.roles[label], Role::Term | Role::Name);
                    if tokens.get(label).and_then(|token| token.term).is_some_and(is_label)
                        && tokens[place.max(label)].follows_closely
                        && let Some(offer) = self.offer(rule, wanted, tokens, place, true)
                        && let Some(value) = self.accept(item, text, tokens, rule_place, offer)
                    {
                        self.roles[label] = Role::Label(value);
                    }
                }
            }
        }
        for (rule_place, rule, wanted) in rules() {
            if self.values.iter().any(|taken| taken.rule == rule_place) {
                continue;
            }
            let offers = open.iter().filter_map(|place| self.offer(rule, wanted, tokens, *place, false));
            if let Some(offer) = offers.reduce(|best, next| if next.merit > best.merit { next } else { best }) {
                self.accept(item, text, tokens, rule_place, offer);
            }
        }
        open.retain(|place| self.is_free(*place));
        for place in open {
            for (rule_place, rule, wanted) in rules() {
                let Some(offer) = self.offer(rule, wanted, tokens, place, false) else { continue };
                let is_repeat = || self.values.iter().any(|taken| taken.value == Value::Quantity(offer.quantity));
                if offer.plainness == Plainness::Explicit
                    || offer.plainness == Plainness::Implied && (rule.is_expected || is_repeat())
                {
                    self.accept(item, text, tokens, rule_place, offer);
                }
            }
        }
    }

    fn is_free(&self, place: usize) -> bool {
        matches!(self.roles[place], Role::Unknown | Role::Term)
    }

    /// The quantity at `place`, if `rule` can take it.
    #[inline]
    fn offer(&self, rule: &Rule, wanted: &Wanted, tokens: &[Token], place: usize, is_labelled: bool) -> Option<Offer> {
        let written = tokens[place].measure()?;
        let is_plain_enough =
            |plainness: &Plainness| !rule.needs_unit || is_labelled || *plainness == Plainness::Explicit;
        let plainness =
            wanted.plainness(written).filter(|plainness| self.is_free(place) && is_plain_enough(plainness))?;
        let is_suitable = match (written.dimension, rule.sides) {
            // A bare number that is a term too, as `1206` is, or part of a code, is not a value.
            (0, _) if plainness == Plainness::Bare && !is_labelled => !rule.needs_label && tokens[place].stands_alone,
            (0, _) | (1, Sides::All) => is_labelled || !rule.needs_label,
            (side, sides) => sides == Sides::One(side),
        };
        (is_suitable && rule.plus_minus.is_none_or(|only| only == written.is_plus_minus)).then_some(())?;
        let (mut quantity, mut end) = (wanted.take(written)?, place + 1);
        while let Some(side) =
            tokens.get(end).and_then(Token::measure).filter(|side| side.dimension > 1 && rule.sides == Sides::All)
        {
            (quantity, end) = (quantity.times(wanted.take(side).filter(|_| self.is_free(end))?), end + 1);
        }
        let is_unconditional = !tokens.get(end).is_some_and(|next| next.is_condition);
        // Plainness comes last, since a description makes every value plain and must be read the same again.
        let merit =
            (plainness > Plainness::Bare, written.dimension > 0, is_unconditional, quantity.is_plain(), plainness);
        Some(Offer { quantity, tokens: place..end, plainness, merit })
    }

    fn accept(&mut self, item: &Item, text: &str, tokens: &[Token], rule: usize, offer: Offer) -> Option<usize> {
        let (end, count) = (offer.tokens.end, self.values.len());
        let value = self.take(item, text, rule, Value::Quantity(offer.quantity), offer.tokens, 0)?;
        // A repeated value's condition has no place beside the first, and so stays where it is.
        for place in (end..tokens.len()).take_while(|place| tokens[*place].is_condition && value == count) {
            self.roles[place] = Role::Condition(value);
        }
        // `6P` is six pins before it is picofarads, and `9mΩ@20A` is a transistor's.
        let is =
            |kind, token: &Token| token.measure().is_some_and(|written| Wanted::any(kind).plainness(written).is_some());
        if !is(Kind::Pins, &tokens[end - 1])
            && tokens.get(end).is_none_or(|next| !next.is_condition || is(Kind::Frequency, next))
        {
            self.note_evidence(&item.rules[rule], offer.plainness);
        }
        Some(value)
    }
}

struct Offer {
    quantity: Quantity,
    tokens: Range<usize>,
    plainness: Plainness,
    merit: (bool, bool, bool, bool, Plainness),
}
