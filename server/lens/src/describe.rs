//! Words a fit: its values in standard form, the description, and what was not understood.
//!
//! Callers write the description over their own, so whatever the template does not say follows it.

use smallvec::SmallVec;

use crate::{
    Lens, Reading,
    items::{Fit, Item, Role, Value},
    reader::Style,
    template::Filling,
    terms::{Term, words},
    tokens::Token,
};

/// A term is not said twice, as far as this many are remembered.
const MOST_REMEMBERED: usize = 64;

pub struct Describer<'a> {
    lens: &'a Lens,
    style: &'a Style,
    item: &'a Item,
    fit: &'a Fit,
    text: &'a str,
    tokens: &'a [Token],
    values: &'a (String, Vec<std::ops::Range<usize>>),
    said_terms: SmallVec<[Term; 16]>,
    /// A bit for each of the fit's values.
    said_values: u64,
}

impl Describer<'_> {
    pub fn run(reading: &mut Reading<'_>, item: &Item, text: &str) {
        let Reading { lens, style, fit, values, description, unparsed, tokenizer, .. } = reading;
        let language = &lens.languages[style.language()];
        values.0.clear();
        values.1.clear();
        for taken in &fit.values {
            let (out, start) = (&mut values.0, values.1.last().map_or(0, |last| last.end));
            match &taken.value {
                Value::Quantity(quantity) => {
                    quantity.write(language.unit(quantity.unit.kind).or(item.rules[taken.rule].unit), style.mark, out)
                }
                Value::Thread(thread) => thread.write(style.mark, out),
                Value::Term(term) => out.push_str(lens.wording(*term, style.language())),
                Value::Text(span) => out.push_str(&text[span.clone()]),
            }
            values.1.push(start..out.len());
        }

        let (tokens, said_terms) = (&tokenizer.tokens[..], SmallVec::new());
        let mut describer = Describer { lens, style, item, fit, text, tokens, values, said_terms, said_values: 0 };
        description.clear();
        match &language.templates[fit.item] {
            Some(template) => {
                template.fill(&mut describer, description);
                if item.keeps_unparsed {
                    describer.write_rest(description);
                }
            }
            None => describer.write_in_place(description),
        }
        describer.write_unparsed(unparsed);
    }

    /// A value with what qualifies it: `250 VAC`, `600 Ω @ 100 MHz`.
    fn write_value(&mut self, place: usize, out: &mut String) {
        let taken = &self.fit.values[place];
        out.push_str(&self.values.0[self.values.1[place].clone()]);
        self.said_values |= 1 << place;
        match &taken.value {
            Value::Term(term) => self.said(&[*term]),
            Value::Quantity(quantity) if !quantity.qualifier.is_empty() => out.push_str(quantity.qualifier),
            _ => {}
        }
        let conditions =
            (taken.tokens.end..self.tokens.len()).take_while(|at| self.fit.roles[*at] == Role::Condition(place));
        for (count, at) in conditions.enumerate() {
            out.push_str(if count == 0 { " @ " } else { "," });
            match self.tokens[at].measure().and_then(|written| written.on_its_own()) {
                Some(condition) => {
                    condition.write(None, self.style.mark, out);
                    out.push_str(condition.qualifier);
                }
                None => out.push_str(self.text[self.tokens[at].span.clone()][1..].trim_start()),
            }
        }
    }

    /// What stands between the token at `place` and the one before.
    fn gap(&self, place: usize) -> &str {
        &self.text[place.checked_sub(1).map_or(0, |before| self.tokens[before].span.end)..self.tokens[place].span.start]
    }

    /// Writes the token at `place`, in standard form if it is understood.
    fn write_token(&mut self, place: usize, out: &mut String) {
        let token = &self.tokens[place];
        match (self.fit.roles[place], token.term) {
            // Outside the template, nothing says what a pattern's group is a part of.
            (Role::Value(value), _) if matches!(self.fit.values[value].value, Value::Text(_)) => {
                let span = &self.fit.values[value].tokens;
                let last = if span.contains(&place) { span.end - 1 } else { place };
                out.push_str(&self.text[token.span.start..self.tokens[last].span.end]);
                self.said_values |= 1 << value;
            }
            (Role::Value(value), _) => self.write_value(value, out),
            (Role::Unknown, _) | (_, None) => out.push_str(self.text[token.span.clone()].trim_start()),
            (_, Some(term)) => {
                out.push_str(self.lens.wording(term, self.style.language()));
                self.said(&[term]);
            }
        }
    }

    /// Writes what the template has not said. Neighbours stay together; a comma parts the others, so that they do
    /// not become a phrase that the text did not have.
    fn write_rest(&mut self, out: &mut String) {
        let (item, fit) = (self.item, self.fit);
        let is_implied = |term| fit.values.iter().any(|taken| item.rules[taken.rule].implies.contains(&term));
        let mut goes_on = false;
        for (place, token) in self.tokens.iter().enumerate() {
            let is_said = |value: usize| self.said_values >> value & 1 == 1;
            let is_term_said = || token.term.is_some_and(|term| self.said_terms.contains(&term) || is_implied(term));
            let role = self.fit.roles[place];
            let is_skipped = match role {
                Role::Unknown => false,
                Role::Condition(_) | Role::Link => true,
                Role::Value(value) => {
                    is_said(value) || matches!(self.fit.values[value].value, Value::Term(_)) && is_term_said()
                }
                Role::Label(value) if !is_said(value) => false,
                _ => is_term_said(),
            };
            if is_skipped {
                goes_on = false;
                continue;
            }
            let gap = self.gap(place);
            let is_spaced = self.text[token.span.clone()].starts_with(' ');
            let is_value = |role: Role| matches!(role, Role::Value(_));
            let before = self.fit.roles[place.saturating_sub(1)];
            let is_labelled = matches!(role, Role::Label(_)) || matches!(before, Role::Label(_));
            if !goes_on
                || (is_value(role) || is_value(before)) && !is_labelled
                || !gap.bytes().all(|byte| b" /-_.=:".contains(&byte))
            {
                out.push_str(if out.is_empty() { "" } else { ", " });
            } else if gap.contains(' ') || is_spaced || gap.is_empty() && self.would_run_together(place) {
                let signs = gap.trim();
                out.extend([if gap.starts_with(' ') && !signs.is_empty() { " " } else { "" }, signs, " "]);
            } else {
                out.push_str(gap);
            }
            self.write_token(place, out);
            goes_on = true;
        }
    }

    /// Whether the token at `place` touches the one before, and one of them is rewritten.
    fn would_run_together(&self, place: usize) -> bool {
        let roles = &self.fit.roles[place.saturating_sub(1)..=place];
        place > 0
            && roles.iter().any(|role| *role != Role::Unknown)
            && self.text[self.tokens[place].span.start..].starts_with(words::joins)
    }

    fn write_in_place(&mut self, out: &mut String) {
        for (place, token) in self.tokens.iter().enumerate() {
            let role = self.fit.roles[place];
            let is_inside = |value: usize| {
                let first = &self.fit.values[value].tokens;
                place > first.start && place < first.end
                    || token.measure().is_some_and(|side| side.dimension > 1) && self.fit.roles[place - 1] == role
            };
            let (gap, written) = (self.gap(place), &self.text[token.span.clone()]);
            let restates = |before: usize| {
                let Token { term, span, .. } = &self.tokens[before];
                term.is_some()
                    && *term == token.term
                    && !self.fit.roles[before..=place].contains(&Role::Unknown)
                    && words::restates(&self.text[span.clone()], written, self.text)
            };
            if matches!(role, Role::Condition(_))
                || matches!(role, Role::Value(value) if is_inside(value))
                || place.checked_sub(1).is_some_and(restates)
            {
                continue;
            }
            // The token of a second dimension, or of a thread's length, starts with its `x`.
            let is_side = token.measure().is_some() && written.trim_start().starts_with(['x', 'X', '×', '*']);
            out.push_str(match role {
                Role::Value(_) if is_side => " x ",
                _ if written.starts_with(' ') || gap.is_empty() && self.would_run_together(place) => " ",
                _ => gap,
            });
            self.write_token(place, out);
        }
        out.push_str(&self.text[self.tokens.last().map_or(0, |last| last.span.end)..]);
    }

    fn write_unparsed(&self, out: &mut String) {
        out.clear();
        for (place, token) in
            self.tokens.iter().enumerate().filter(|(place, _)| self.fit.roles[*place] == Role::Unknown)
        {
            let touches = place > 0 && self.fit.roles[place - 1] == Role::Unknown && self.gap(place).is_empty();
            let written = &self.text[token.span.clone()];
            out.extend(if touches {
                ["", written]
            } else {
                [if out.is_empty() { "" } else { " " }, written.trim_start()]
            });
        }
    }
}

impl Filling for Describer<'_> {
    fn has(&self, attribute: usize) -> bool {
        self.fit.of(attribute).next().is_some()
    }

    fn write(&mut self, attribute: usize, out: &mut String) {
        let (fit, item) = (self.fit, self.item);
        let Some(best) = fit.of(attribute).next() else { return };
        if !item.rules[fit.values[best].rule].describes_all {
            return self.write_value(best, out);
        }
        let mut places: SmallVec<[usize; 8]> = fit.of(attribute).collect();
        places.sort_by_key(|place| fit.values[*place].order);
        for (count, place) in places.into_iter().enumerate() {
            out.push_str(if count == 0 { "" } else { ", " });
            self.write_value(place, out);
        }
    }

    fn said(&mut self, terms: &[Term]) {
        if self.said_terms.len() < MOST_REMEMBERED {
            terms.iter().for_each(|term| self.said_terms.push(*term));
        }
    }
}
