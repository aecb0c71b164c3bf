//! Why a reading is what it is.

use std::{fmt, ops::Range};

use crate::{
    Reading,
    items::{Item, Role, Takes, Value},
    quantity,
    terms::{Piece, words},
};

pub struct Explanation {
    pub item: Option<String>,
    pub spans: Vec<Span>,
    /// What lowered the quality, beside the words that were not understood.
    pub doubts: Vec<String>,
}

pub struct Span {
    /// Bytes of the text.
    pub range: Range<usize>,
    /// Empty if it was not understood.
    pub rule: String,
    pub value: String,
}

pub(crate) enum Doubt<'a> {
    Missing(&'a str),
    Several(&'a str),
    Quantity(&'a str, quantity::Doubt),
    Unnamed,
    Rival,
}

impl Doubt<'_> {
    pub fn percent_kept(&self) -> usize {
        match self {
            Self::Missing(_) | Self::Rival | Self::Quantity(_, quantity::Doubt::MilliOrMicro) => 60,
            Self::Several(_) => 70,
            Self::Quantity(_, quantity::Doubt::NoUnit | quantity::Doubt::MixedNumber) => 75,
            Self::Quantity(..) => 85,
            Self::Unnamed => 90,
        }
    }
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(name) => write!(out, "the text gives no `{name}`"),
            Self::Several(name) => write!(out, "the text gives more than one `{name}`"),
            Self::Quantity(name, quantity::Doubt::MilliOrMega) => write!(out, "the M of `{name}` may be milli or mega"),
            Self::Quantity(name, quantity::Doubt::Mark) => {
                write!(out, "the comma or point of `{name}` may or may not be a decimal mark")
            }
            Self::Quantity(name, quantity::Doubt::MilliOrMicro) => {
                write!(out, "the MF of `{name}` may be milli or micro")
            }
            Self::Quantity(name, quantity::Doubt::MixedNumber) => {
                write!(out, "the number before the fraction may not belong to `{name}`")
            }
            Self::Quantity(name, quantity::Doubt::NoUnit) => write!(out, "`{name}` is written without a unit"),
            Self::Unnamed => write!(out, "the text does not name the item"),
            Self::Rival => write!(out, "an item of another category fits as well"),
        }
    }
}

impl Reading<'_> {
    #[inline]
    pub(crate) fn doubts<'a>(&self, item: &'a Item, mut note: impl FnMut(Doubt<'a>)) {
        let fit = &self.fit;
        if fit.is_flawed {
            fit.missing(item).for_each(|rule| note(Doubt::Missing(&item.attributes[rule.attribute])));
            fit.conflicts(item).for_each(|rule| note(Doubt::Several(&item.attributes[rule.attribute])));
        }
        for taken in &fit.values {
            if let Value::Quantity(quantity::Quantity { doubt: Some(doubt), .. }) = taken.value {
                note(Doubt::Quantity(&item.attributes[taken.attribute], doubt));
            }
        }
        [(!fit.is_named).then_some(Doubt::Unnamed), fit.has_rival.then_some(Doubt::Rival)]
            .into_iter()
            .flatten()
            .for_each(note);
    }

    /// Without the numbers, which are nothing that an author could add to a lens.
    pub fn unparsed_words(&self) -> impl Iterator<Item = &str> {
        let trimmed = self.unparsed.split_whitespace().map(|word| word.trim_matches(|sign| ",;:.()[]".contains(sign)));
        trimmed.filter(|word| word.contains(char::is_alphabetic))
    }

    /// `text` is the one that was read.
    pub fn explain(&self, text: &str) -> Explanation {
        let mut explanation = self.explain_rules(text);
        if self.lens.learned.is_some() {
            self.explain_guess(&mut explanation.spans, &mut explanation.doubts);
        }
        explanation
    }

    fn explain_rules(&self, text: &str) -> Explanation {
        let Some(item) = self.item else { return self.explain_terms(text) };
        let (mut spans, mut doubts) = (Vec::<Span>::new(), Vec::new());
        let name = |value: usize| &item.attributes[self.fit.values[value].attribute];
        for (place, (token, role)) in self.tokenizer.tokens.iter().zip(&self.fit.roles).enumerate() {
            let term = token.term.map_or("", |term| self.lens.wording(term, self.style.language()));
            let (rule, value) = match *role {
                Role::Value(_) if place > 0 && self.fit.roles[place - 1] == *role => {
                    spans.last_mut().into_iter().for_each(|span| span.range.end = token.span.end);
                    continue;
                }
                Role::Unknown => (String::new(), ""),
                Role::Link => continue,
                Role::Term => ("term".to_owned(), term),
                Role::Name => ("when".to_owned(), term),
                Role::Label(value) => (format!("label of {}", name(value)), term),
                Role::Condition(value) => (format!("condition of {}", name(value)), ""),
                Role::Value(value) => {
                    let kind = match item.rules[self.fit.values[value].rule].takes {
                        Takes::Quantity(_) | Takes::Thread => "quantity",
                        Takes::OneOf(_) => "one_of",
                        Takes::Pattern(_) => "pattern",
                    };
                    (format!("{} ({kind})", name(value)), self.value(value))
                }
            };
            spans.push(Span { range: token.span.clone(), rule, value: value.to_owned() });
        }
        self.doubts(item, |doubt| doubts.push(doubt.to_string()));
        Explanation { item: Some(item.name.clone()), spans, doubts }
    }

    fn explain_terms(&self, text: &str) -> Explanation {
        let mut spans = Vec::new();
        let range = |part| words::span_of(part, text);
        self.lens.vocabulary.terms.scan(text, self.style.languages, |piece| match piece {
            Piece::Term { term, written } => {
                let value = self.lens.wording(term, self.style.language()).to_owned();
                spans.push(Span { range: range(written), rule: "term".to_owned(), value });
            }
            Piece::Other(other) => {
                let words = other.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
                spans.extend(words.map(|word| Span { range: range(word), rule: String::new(), value: String::new() }));
            }
        });
        let doubts = (!self.lens.items.all.is_empty()).then(|| "no item fits".to_owned());
        Explanation { item: None, spans, doubts: doubts.into_iter().collect() }
    }
}
