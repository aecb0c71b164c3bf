//! Shares a text's quantities out among an item's rules.

use std::ops::Range;

use super::{Fit, Item, Role, Rule, Takes, Value, rule::Sides};
use crate::{
    quantity::{Found, Kind, Plainness, Quantity, Wanted},
    tokens::Token,
};

impl Fit {
    /// Labelled quantities go first, then each rule takes the one that suits it best, and then any that are left.
    pub(super) fn take_quantities(&mut self, item: &Item, text: &str, tokens: &[Token]) {
        let (mut open, mut kinds) = (smallvec::SmallVec::<[usize; 16]>::new(), 0);
        for (place, token) in tokens.iter().enumerate() {
            if token.kinds != 0 && !token.is_condition && self.is_free(place) {
                open.push(place);
                kinds |= token.kinds;
            }
        }
        let mut rules = smallvec::SmallVec::<[(usize, &Rule, &Wanted); 16]>::new();
        for (place, rule) in item.rules.iter().enumerate().filter(|(_, rule)| rule.kinds & kinds != 0) {
            match &rule.takes {
                Takes::Quantity(wanted) => rules.push((place, rule, wanted)),
                _ => self.take_threads(item, text, tokens, place),
            }
        }
        // In `6MM ID 12MM OD` the labels follow their values, as the last one shows.
        let is_label =
            |token: &Token| token.term.is_some_and(|term| rules.iter().any(|(_, rule, _)| rule.labels.contains(&term)));
        let last_label = self.has_label.then(|| tokens.iter().rposition(is_label)).flatten();
        let leads = last_label
            .and_then(|last| tokens.get(last + 1))
            .is_some_and(|next| next.kinds != 0 && next.follows_closely);
        for step in (if leads { [-1, 1] } else { [1, -1] }).into_iter().take(if self.has_label { 2 } else { 0 }) {
            for &(rule_place, rule, wanted) in &rules {
                for &place in &open {
                    let label = place.wrapping_add_signed(step);
                    let is_label =
                        |term| rule.labels.contains(&term) && matches!(self.roles[label], Role::Term | Role::Name);
                    if tokens.get(label).and_then(|token| token.term).is_some_and(is_label)
                        && tokens[place.max(label)].follows_closely
                        && (step < 0
                            || !text.as_bytes()[tokens[label].span.end - 1..]
                                .iter()
                                .take(2)
                                .any(|byte| b"=:".contains(byte)))
                        && let Some(offer) = self.offer(rule, wanted, tokens, place, true)
                        && let Some(value) = self.accept(item, text, tokens, rule_place, offer)
                    {
                        self.roles[label] = Role::Label(value);
                    }
                }
            }
        }
        let labelled = self.values.len();
        for &(rule_place, rule, wanted) in &rules {
            if self.values[..labelled].iter().any(|taken| taken.rule == rule_place) {
                continue;
            }
            let mut best: Option<Offer> = None;
            for &place in open.iter().filter(|place| tokens[**place].kinds & rule.kinds != 0 && self.is_free(**place)) {
                let Some(offer) = self.offer(rule, wanted, tokens, place, false) else { continue };
                if best.as_ref().is_none_or(|best| offer.merit > best.merit) {
                    best = Some(offer);
                }
            }
            if let Some(offer) = best {
                self.accept(item, text, tokens, rule_place, offer);
            }
        }
        for &place in &open {
            if !self.is_free(place) {
                continue;
            }
            for &(rule_place, rule, wanted) in rules.iter().filter(|(_, rule, _)| tokens[place].kinds & rule.kinds != 0)
            {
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

    fn take_threads(&mut self, item: &Item, text: &str, tokens: &[Token], rule: usize) {
        for (place, token) in tokens.iter().enumerate() {
            if let Some(Found::Thread(thread)) = token.found.filter(|_| self.is_free(place)) {
                self.take(item, text, rule, Value::Thread(thread), place..place + 1, 0);
                self.note_evidence(&item.rules[rule], Plainness::Explicit);
            }
        }
    }

    fn is_free(&self, place: usize) -> bool {
        matches!(self.roles[place], Role::Unknown | Role::Term)
    }

    /// The quantity at `place`, if `rule` can take it.
    #[inline(always)]
    fn offer(&self, rule: &Rule, wanted: &Wanted, tokens: &[Token], place: usize, is_labelled: bool) -> Option<Offer> {
        let written = tokens[place].measure()?;
        let is_plain_enough =
            |plainness: &Plainness| !rule.needs_unit || is_labelled || *plainness == Plainness::Explicit;
        let plainness =
            wanted.plainness(written).filter(|plainness| self.is_free(place) && is_plain_enough(plainness))?;
        let is_suitable = match (written.dimension, rule.sides) {
            // A bare number that is a term too, as `1206` is, or part of a code, is not a value.
            (0, _) if plainness == Plainness::Bare && !is_labelled => !rule.needs_label && tokens[place].stands_alone,
            (0, _) => is_labelled || !rule.needs_label,
            (1, Sides::All) => true,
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
        let is = |kind: Kind, token: &Token| token.kinds & kind.bit() != 0;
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
