//! Picks the item that accounts for the most of a text.

use super::{Fit, Items, Role, fit::TOKEN_RANK};
use crate::{
    quantity::{Plainness, Written},
    terms::Term,
    tokens::Token,
};

/// This keeps the time linear, however many items a text names.
const MOST_CANDIDATES: usize = 32;

impl Items {
    /// Leaves the best fit in `best`, if there is one. With `only`, no item outside it is tried.
    pub fn fit(&self, text: &str, tokens: &[Token], only: Option<&[usize]>, best: &mut Fit, spare: &mut Fit) -> bool {
        let mut named = smallvec::SmallVec::<[(usize, usize); 8]>::new();
        let (mut tried, has) = (smallvec::SmallVec::<[usize; 8]>::new(), |term: &Term| {
            tokens.iter().any(|token| token.term == Some(*term))
        });
        for (place, token) in tokens.iter().enumerate() {
            let Some(items) = token.term.and_then(|term| self.named_by.get(term)) else { continue };
            for &(item, is_alone) in items {
                if tried.len() == MOST_CANDIDATES
                    || tried.contains(&item)
                    || only.is_some_and(|only| !only.contains(&item))
                {
                    continue;
                }
                tried.push(item);
                if is_alone || self.all[item].when.iter().any(|all| all.iter().all(has)) {
                    named.push((item, place));
                }
            }
        }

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
            let kinds = tokens.iter().fold(super::ANY_TEXT, |kinds, token| kinds | token.kinds);
            // A known category stands in for the name, unless it is a level above several.
            let is_one_category =
                only.is_some_and(|only| only.iter().all(|item| self.all[*item].category == self.all[only[0]].category));
            let may_fit = |item: &&usize| is_one_category || self.all[**item].evidence_kinds & kinds != 0;
            for &item in only.unwrap_or(&self.nameless).iter().filter(may_fit) {
                found = try_item(item, is_one_category, 0);
            }
        }
        best.is_misnamed = spare.is_misnamed;
        // `4u7` alone is a capacitor as much as an inductor.
        found && (best.is_named || !best.has_rival)
    }
}

impl Fit {
    fn stands_without_name(&self, items: &Items, tokens: &[Token]) -> bool {
        let least = match self.evidence {
            _ if items.all[self.item].is_open => return true,
            None => return false,
            Some(Plainness::Explicit) if self.values.len() > 1 => 50,
            Some(Plainness::Explicit) => 60,
            Some(_) if self.values.len() > 2 => 70,
            Some(_) => 90,
        };
        let is_foreign = |(token, role): (&Token, &Role)| {
            *role == Role::Unknown && token.measure().is_some_and(Written::names_its_unit)
        };
        // Catalogues put the noun first, so `SPEAKER 4 OHM 3W` has a name, though not one that the lens knows.
        self.coverage() >= least
            && !self.is_flawed
            && (self.roles[0] != Role::Unknown || tokens[0].is_code || self.values.len() > 3)
            && !tokens.iter().zip(&self.roles).any(is_foreign)
    }
}
