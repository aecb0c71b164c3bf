//! Applies lenses to one text after another, in buffers that it keeps.

use std::{ops::Range, sync::Arc};

use crate::{
    Lens, Unit,
    describe::Describer,
    items::{Fit, Item, Takes, Value},
    language,
    learned::{Guess, Guessed},
    quantity::{Figure, Quantity, Wanted},
    terms::{Languages, Piece, words},
    tokens::Tokenizer,
};

/// What a job says of its output and its input. Empty or `None` is nothing.
#[derive(Clone, Debug, Default)]
pub struct Locales {
    pub output: String,
    pub output_decimal_mark: Option<char>,
    pub input: String,
    pub input_decimal_mark: Option<char>,
}

/// [`Locales`] for one lens.
pub(crate) struct Style {
    /// Of the output, and of the input.
    pub languages: Languages,
    pub mark: char,
    pub input_mark: Option<char>,
}

impl Style {
    pub fn new(lens: &Lens, locales: &Locales) -> Self {
        Self {
            languages: [&locales.output, &locales.input].map(|locale| language::find(&lens.languages, locale)),
            mark: locales.output_decimal_mark.unwrap_or('.'),
            input_mark: locales.input_decimal_mark,
        }
    }

    pub fn language(&self) -> usize {
        self.languages[0]
    }
}

pub struct Reader<'a> {
    readings: Vec<Reading<'a>>,
    spare: Fit,
}

/// What a lens made of a text.
pub struct Reading<'a> {
    pub description: String,
    /// The stretches of the text that the lens does not understand, joined by spaces.
    pub unparsed: String,
    /// From 0 to 100.
    pub quality: u8,
    pub(crate) lens: &'a Lens,
    pub(crate) style: Style,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) item: Option<&'a Item>,
    pub(crate) fit: Fit,
    /// The fit's values in standard form, and where each stands in that text.
    pub(crate) values: (String, Vec<Range<usize>>),
    pub(crate) guess: Guess<'a>,
    pub(crate) hint_tokenizer: Tokenizer,
    /// The last category that was known beforehand, and its items.
    known: (String, Vec<usize>),
}

impl<'a> Reader<'a> {
    /// There must be at least one lens.
    pub fn new(lenses: &'a [Arc<Lens>], locales: &Locales) -> Self {
        let readings = lenses.iter().map(|lens| Reading {
            style: Style::new(lens, locales),
            description: String::new(),
            unparsed: String::new(),
            quality: 0,
            tokenizer: Tokenizer::default(),
            item: None,
            fit: Fit::default(),
            values: Default::default(),
            guess: Guess::default(),
            hint_tokenizer: Tokenizer::default(),
            known: Default::default(),
            lens,
        });
        Self { readings: readings.collect(), spare: Fit::default() }
    }

    /// The best of the lenses' readings: one with an item, named if there is one, and then the highest quality.
    /// If `category` is one of a lens's, or a level above some, only those items are tried.
    pub fn read(&mut self, text: &str, category: &str) -> &Reading<'a> {
        let mut best = (0, None);
        for (place, reading) in self.readings.iter_mut().enumerate() {
            reading.choose_item(text, category, &mut self.spare);
            reading.lens.learned.iter().for_each(|learned| reading.consult(learned, text, category));
            reading.judge(text);
            let merit =
                Some((reading.item.map(|_| (!reading.known.1.is_empty(), reading.fit.is_named)), reading.quality));
            best = if merit > best.1 { (place, merit) } else { best };
        }
        let reading = &mut self.readings[best.0];
        match (reading.item, reading.guess.rewritten.take()) {
            (Some(item), _) => Describer::run(reading, item, text),
            (None, Some(rewritten)) => reading.description = rewritten,
            (None, None) => reading.rewrite_terms(text),
        }
        reading
    }

    /// Only the description, which a lone lens of terms makes much sooner.
    pub fn describe(&mut self, text: &str, category: &str) -> &str {
        let lens = self.readings[0].lens;
        if self.readings.len() > 1 || !lens.items.all.is_empty() || lens.learned.is_some() {
            return &self.read(text, category).description;
        }
        self.readings[0].rewrite_terms(text);
        &self.readings[0].description
    }
}

impl<'a> Reading<'a> {
    pub fn category(&self) -> Option<&'a str> {
        let categories = &self.lens.languages[self.style.language()].categories;
        self.item.and_then(|_| categories.get(self.fit.item)?.as_deref()).or(self.guess.category)
    }

    /// Each attribute that has values, with those values, the best first.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, impl Iterator<Item = &str>)> {
        let ruled = self.item.into_iter().flat_map(|item| item.attributes.iter().enumerate());
        let ruled = ruled.filter(|(attribute, _)| self.fit.of(*attribute).next().is_some());
        let ruled = ruled.map(|(attribute, name)| (name.as_str(), Some(attribute), &[][..]));
        let guessed = self.guess.values.chunk_by(|one, other| one.attribute == other.attribute);
        ruled.chain(guessed.map(|values| (values[0].attribute, None, values))).map(|(name, attribute, guessed)| {
            let ruled =
                attribute.into_iter().flat_map(|attribute| self.fit.of(attribute)).map(|place| self.value(place));
            (name, ruled.chain(guessed.iter().map(|it| it.value.as_str())))
        })
    }

    /// An attribute's best value.
    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.best(attribute).map(|place| self.value(place)).or_else(|| Some(&self.guessed(attribute)?.value))
    }

    fn guessed(&self, attribute: &str) -> Option<&Guessed<'a>> {
        self.guess.values.iter().find(|it| it.attribute == attribute)
    }

    /// An attribute's best value in `unit`, if it is one number of that kind.
    pub fn number(&self, attribute: &str, unit: &Unit) -> Option<f64> {
        let Value::Quantity(quantity) = &self.fit.values[self.best(attribute)?].value else { return None };
        Some(Figure::new(unit.express(quantity.single().filter(|_| quantity.unit.kind == unit.kind)?)).to_f64())
    }

    /// Whether an attribute's best value is `expected`: in any case, as any variant, or in any unit.
    pub fn has_value(&self, attribute: &str, expected: &str) -> bool {
        let (Some(item), Some(place)) = (self.item, self.best(attribute)) else {
            return self.guessed(attribute).is_some_and(|it| it.value == expected || it.written == expected);
        };
        let (taken, expected) = (&self.fit.values[place], expected.trim());
        let rule = &item.rules[taken.rule];
        let is_same_word = || self.value(place).to_lowercase() == expected.to_lowercase();
        self.value(place) == expected
            || match (&taken.value, &rule.takes) {
                (Value::Quantity(found), Takes::Quantity(wanted)) => {
                    let wanted = Wanted { bare: Some(rule.unit.unwrap_or(wanted.kind.base())), ..wanted.clone() };
                    let spelt_out = rust_decimal::Decimal::from_scientific(expected).map(|number| number.to_string());
                    Quantity::parse(spelt_out.as_deref().unwrap_or(expected), &wanted).as_ref() == Some(found)
                }
                (Value::Term(term), _) => is_same_word() || self.lens.vocabulary.terms.exactly(expected) == Some(*term),
                _ => is_same_word(),
            }
    }

    pub(crate) fn best(&self, attribute: &str) -> Option<usize> {
        let item = self.item?;
        self.fit.of(item.attributes.get_index_of(attribute)?).next()
    }

    pub(crate) fn value(&self, place: usize) -> &str {
        &self.values.0[self.values.1[place].clone()]
    }

    fn choose_item(&mut self, text: &str, category: &str, spare: &mut Fit) {
        let (lens, items) = (self.lens, &self.lens.items);
        if self.known.0 != category {
            self.known = (category.to_owned(), lens.items_in(category.trim()));
        }
        self.item = None;
        if !items.all.is_empty() {
            self.tokenizer.read(lens, &self.style, text);
            let only = Some(&self.known.1[..]).filter(|only| !only.is_empty());
            let has_fit = items.fit(text, &self.tokenizer.tokens, only, &mut self.fit, spare);
            self.item = has_fit.then(|| &items.all[self.fit.item]);
        }
    }

    /// Finds the quality. Without an item, also what is unparsed.
    fn judge(&mut self, text: &str) {
        let by_rules = match self.item {
            Some(item) => {
                let mut quality = 40 + 60 * self.fit.coverage() / 100;
                self.doubts(item, |doubt| quality = quality * doubt.percent_kept() / 100);
                quality
            }
            None => match self.weigh_terms(text) {
                _ if self.lens.learned.is_some() => 100 * usize::from(!text.trim().is_empty()),
                share if self.lens.items.all.is_empty() => share,
                share => 40 * share / 100,
            },
        };
        self.quality = (by_rules as f32 * self.guess.chance() + 0.5) as u8;
    }

    /// The share of the text's letters and digits that belong to terms, from 0 to 100. The rest is unparsed, unless a
    /// model knows it.
    fn weigh_terms(&mut self, text: &str) -> usize {
        self.unparsed.clear();
        let (mut known, mut unknown, guess) = (0, 0, self.lens.learned.as_ref().map(|_| &self.guess));
        self.lens.vocabulary.terms.scan(text, self.style.languages, |piece| match piece {
            Piece::Term { written, .. } => known += words::weight(written).max(1),
            Piece::Other(other) => {
                let is_new = |stretch: &&str| guess.is_none_or(|it| it.has_unknown(&words::span_of(stretch, text)));
                for stretch in other.split_whitespace().filter(is_new) {
                    let letters = words::weight(stretch);
                    if letters > 0 {
                        self.unparsed.extend([if unknown == 0 { "" } else { " " }, stretch]);
                        unknown += letters;
                    }
                }
            }
        });
        (100 * known).checked_div(known + unknown).unwrap_or(0)
    }

    fn rewrite_terms(&mut self, text: &str) {
        let (lens, language, keeps_names) = (self.lens, self.style.language(), self.fit.is_misnamed);
        let out = &mut self.description;
        out.clear();
        // The term before: as it is written, and where it starts in the description.
        let mut last = (usize::MAX, text, 0);
        let is_rewritten =
            |term| term < lens.vocabulary.declared && !(keeps_names && lens.items.is_name.get(term) == Some(&true));
        lens.vocabulary.terms.scan(
            text,
            self.style.languages,
            #[inline(always)]
            |piece| match piece {
                Piece::Term { term, written } if is_rewritten(term) => {
                    let is_again = term == last.0 && words::restates(last.1, written, text);
                    if is_again {
                        out.truncate(last.2);
                    }
                    last = (term, written, out.len());
                    match written.as_bytes() {
                        [first, .., last]
                            if first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric() && !is_again =>
                        {
                            out.push_str(lens.wording(term, language))
                        }
                        _ => push_apart(out, lens.wording(term, language), written, text),
                    }
                }
                Piece::Term { written, .. } | Piece::Other(written) => out.push_str(written),
            },
        );
    }
}

/// Writes `standard` for the part `written` of `text`, so that `w/lid` does not become `withlid`.
#[cold]
fn push_apart(out: &mut String, standard: &str, written: &str, text: &str) {
    let end = words::span_of(written, text).end;
    if out.ends_with(words::joins) && standard.starts_with(words::joins) {
        out.push(' ');
    }
    out.push_str(standard);
    if standard.ends_with(words::joins) && text[end..].starts_with(words::joins) {
        out.push(' ');
    }
}

impl Lens {
    /// The items in or under `category`, as any of the lens's languages writes it.
    fn items_in(&self, category: &str) -> Vec<usize> {
        let prefix = category.to_lowercase() + "/";
        let is_within = |item: &usize| {
            let mut names = self.languages.iter().filter_map(|language| language.categories[*item].as_ref());
            names.any(|name| (name.to_lowercase() + "/").starts_with(&prefix))
        };
        (0..self.items.all.len()).filter(|_| !category.is_empty()).filter(is_within).collect()
    }
}
