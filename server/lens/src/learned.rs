//! The model of a lens, and how its opinion joins what the rules have found. A rule wins.

use std::{cell::LazyCell, fmt, ops::Range, sync::Arc};

use indexmap::IndexMap;
use lenswork_learn::{Example, Hint, Model, Report, file};
use serde::Deserialize;

use crate::{
    Definition, Lens, Reading, Span,
    quantity::BARE,
    reader::{Locales, Style},
    terms::{Piece, words},
    tokens::Tokenizer,
};

/// In bytes. A model reads only a text's first few hundred words.
const MOST_HINTED: usize = 16 << 10;

type Terms = IndexMap<String, Vec<String>>;

/// The value of a lens file's `model`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Learned(Arc<(Model, Hinter)>);

/// Finds terms and quantities for the model. The terms are those that it has learned with, whatever lens imports it.
struct Hinter(Lens, Style);

impl Hinter {
    fn new(terms: Terms) -> Result<Self, String> {
        let lens = Lens::new(&Definition { terms, ..Definition::default() });
        let lens = lens.map_err(|mistakes| mistakes[0].message.clone())?;
        let style = Style::new(&lens, &Locales::default());
        Ok(Self(lens, style))
    }

    fn hints(&self, text: &str, tokenizer: &mut Tokenizer) -> Vec<Hint> {
        tokenizer.read(&self.0, &self.1, &text[..text.floor_char_boundary(MOST_HINTED)]);
        let hints = tokenizer.tokens.iter().filter_map(|token| match token.term {
            Some(term) => Some(Hint::of_term(token.span.clone(), self.0.wording(term, 0))),
            None => (token.kinds & !BARE != 0).then(|| Hint::of_quantity(token.span.clone(), token.kinds)),
        });
        hints.collect()
    }
}

impl TryFrom<String> for Learned {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (model, terms) = file::decode(&text)?;
        Ok(Self(Arc::new((model, Hinter::new(terms)?))))
    }
}

impl fmt::Debug for Learned {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Learned")
    }
}

impl PartialEq for Learned {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Learned {
    pub(crate) fn model(&self) -> &Model {
        &self.0.0
    }
}

/// Returns the text of a lens file. `progress` and the error are those of [`lenswork_learn::learn`].
pub fn learn(
    mut examples: Vec<Example>,
    terms: Terms,
    seed: u64,
    progress: impl Fn(usize, usize) + Sync,
) -> Result<(String, Report), String> {
    let (hinter, mut tokenizer) = (Hinter::new(terms.clone())?, Tokenizer::default());
    examples.iter_mut().for_each(|example| example.hints = hinter.hints(&example.text, &mut tokenizer));
    let (model, report) = lenswork_learn::learn(&examples, seed, progress)?;
    let (texts, lines) = (examples.len(), file::encode(&(model, terms))?.join("\n  "));
    Ok((format!("description: Learned from {texts} texts, with the seed {seed}\nmodel: |\n  {lines}\n"), report))
}

/// What a model has added to a reading.
#[derive(Default)]
pub(crate) struct Guess<'a> {
    pub category: Option<&'a str>,
    /// Those of one attribute stand together, the best first.
    pub values: Vec<Guessed<'a>>,
    pub rewritten: Option<String>,
    /// As [`lenswork_learn::Opinion::chances`].
    chances: [Option<f32>; 3],
    /// As [`lenswork_learn::Opinion::likeness`], if the model has added anything.
    likeness: Option<f32>,
    /// The runs of letters that are in no example and no value, in order.
    unknown: Vec<Range<usize>>,
}

impl Guess<'_> {
    /// That all of it is right.
    pub fn chance(&self) -> f32 {
        self.chances.into_iter().chain([self.likeness]).flatten().product()
    }

    pub fn has_unknown(&self, bytes: &Range<usize>) -> bool {
        let first = self.unknown.partition_point(|word| word.end <= bytes.start);
        self.unknown.get(first).is_some_and(|word| word.start < bytes.end)
    }
}

pub(crate) struct Guessed<'a> {
    pub attribute: &'a str,
    pub value: String,
    pub written: String,
    bytes: Range<usize>,
}

impl<'a> Reading<'a> {
    /// Once the rules have chosen an item, or none. `known` is the category that the caller knows, if any.
    pub(crate) fn consult(&mut self, learned: &'a Learned, text: &str, known: &str) {
        let ((model, hinter), ruled) =
            (&*learned.0, self.item.and_then(|_| self.lens.languages[0].categories[self.fit.item].as_deref()));
        let hints = hinter.hints(text, &mut self.hint_tokenizer);
        let terms = LazyCell::new(|| self.terms_in(text));
        let opinion = model.read(text, &hints, ruled.unwrap_or(known.trim()), |word| by_terms(word, text, &terms));
        let values =
            opinion.values.into_iter().filter(|finding| self.best(finding.attribute).is_none()).map(|finding| {
                Guessed {
                    attribute: finding.attribute,
                    value: finding.value(text).to_owned(),
                    written: text[finding.bytes.clone()].to_owned(),
                    bytes: finding.bytes,
                }
            });
        let [category, attributes, rewriting] = opinion.chances;
        let (values, is_alone) = (Vec::from_iter(values), self.item.is_none());
        let chances = [
            category.filter(|_| ruled.is_none()),
            attributes.filter(|_| is_alone || !values.is_empty()),
            rewriting.filter(|_| is_alone),
        ];
        let likeness = chances.iter().any(Option::is_some).then_some(opinion.likeness);
        let (mut unknown, mut taken) = (opinion.unknown, Vec::from_iter(values.iter().map(|it| &it.bytes)));
        taken.sort_unstable_by_key(|bytes| bytes.start);
        let mut taken = taken.into_iter().peekable();
        unknown.retain(|word| {
            while taken.next_if(|value| value.end <= word.start).is_some() {}
            taken.peek().is_none_or(|value| word.end <= value.start)
        });
        self.guess =
            Guess { category: opinion.category, values, rewritten: opinion.rewritten, chances, likeness, unknown };
    }

    /// Where each of the lens's own terms stands, with its wording.
    fn terms_in(&self, text: &str) -> Vec<(Range<usize>, &'a str)> {
        let (lens, mut terms) = (self.lens, Vec::<(Range<usize>, &str)>::new());
        let mut last = None;
        if lens.vocabulary.declared > 0 {
            lens.vocabulary.terms.scan(text, self.style.languages, |piece| match piece {
                Piece::Term { term, written } if term < lens.vocabulary.declared => {
                    let bytes = words::span_of(written, text);
                    match (last.replace((term, written)), terms.last_mut()) {
                        (Some((same, before)), Some((both, _)))
                            if same == term && words::restates(before, written, text) =>
                        {
                            both.end = bytes.end
                        }
                        _ => terms.push((bytes, lens.wording(term, self.style.language()))),
                    }
                }
                _ => {}
            });
        }
        terms
    }

    /// Replaces what the rules could not explain.
    pub(crate) fn explain_guess(&self, spans: &mut Vec<Span>, doubts: &mut Vec<String>) {
        let Guess { values, chances, likeness, .. } = &self.guess;
        let is_guessed =
            |span: &Span| values.iter().any(|it| it.bytes.start < span.range.end && span.range.start < it.bytes.end);
        let is_unparsed =
            |span: &Span| if self.item.is_some() { !is_guessed(span) } else { self.guess.has_unknown(&span.range) };
        spans.retain(|span| !span.rule.is_empty() || is_unparsed(span));
        spans.extend(values.iter().map(|it| Span {
            range: it.bytes.clone(),
            rule: format!("{} (learned)", it.attribute),
            value: it.value.clone(),
        }));
        spans.sort_by_key(|span| span.range.start);
        for (what, chance) in ["category is", "attributes are all", "description is"].into_iter().zip(chances) {
            let percent = chance.map(|chance| (chance * 100.0).round()).filter(|percent| *percent < 95.0);
            doubts.extend(percent.map(|percent| format!("the learned {what} right for {percent}% of such texts")));
        }
        let percent = likeness.map(|likeness| (likeness * 100.0).round()).filter(|percent| *percent < 100.0);
        doubts.extend(
            percent.map(|percent| format!("the examples have few of the text's words, which leaves {percent}%")),
        );
    }
}

/// A word of `text` as `terms` rewrite it, if they touch it. A term of several words is written for its first.
fn by_terms(word: &str, text: &str, terms: &[(Range<usize>, &str)]) -> Option<String> {
    let Range { start: mut at, end } = words::span_of(word, text);
    let first = terms.partition_point(|(bytes, _)| bytes.end <= at);
    let mut out: Option<String> = None;
    for (bytes, wording) in terms[first..].iter().take_while(|(bytes, _)| bytes.start < end) {
        let out = out.get_or_insert_default();
        if bytes.start >= at {
            out.extend([&text[at..bytes.start], wording]);
        }
        at = bytes.end.min(end);
    }
    out.map(|out| out + &text[at..end])
}
