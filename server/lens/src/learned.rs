//! The model of a lens, and how its opinion joins what the rules have found. A rule wins.

use std::{fmt, ops::Range, sync::Arc};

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
        tokenizer.read(&self.0, &self.1, text);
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
}

pub(crate) struct Guessed<'a> {
    pub attribute: &'a str,
    pub value: String,
    pub written: String,
    bytes: Range<usize>,
}

impl<'a> Reading<'a> {
    /// After the rules. `known` is the category that the caller knows, if any.
    pub(crate) fn consult(&mut self, learned: &'a Learned, text: &str, known: &str) {
        let ((model, hinter), ruled) =
            (&*learned.0, self.item.and_then(|_| self.lens.languages[0].categories[self.fit.item].as_deref()));
        let hints = hinter.hints(text, &mut self.hint_tokenizer);
        let terms = self.terms_in(text);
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
        self.guess = Guess { category: opinion.category, values, rewritten: opinion.rewritten, chances };
        let by_rules = if is_alone { 100.0 * f32::from(!text.trim().is_empty()) } else { self.quality.into() };
        self.quality = (by_rules * chances.into_iter().flatten().product::<f32>()).round() as u8;
        if is_alone {
            let is_taken = |word: Range<usize>| {
                let mut spans =
                    terms.iter().map(|(bytes, _)| bytes).chain(self.guess.values.iter().map(|it| &it.bytes));
                spans.any(|bytes| bytes.start < word.end && word.start < bytes.end)
            };
            let unknown =
                text.split_whitespace().filter(|word| !model.knows(word) && !is_taken(words::span_of(word, text)));
            self.unparsed = unknown.collect::<Vec<_>>().join(" ");
        }
    }

    /// Where each of the lens's own terms stands, with its wording.
    fn terms_in(&self, text: &str) -> Vec<(Range<usize>, &'a str)> {
        let (lens, mut terms) = (self.lens, Vec::new());
        if lens.vocabulary.declared > 0 {
            lens.vocabulary.terms.scan(text, self.style.languages, |piece| match piece {
                Piece::Term { term, written } if term < lens.vocabulary.declared => {
                    terms.push((words::span_of(written, text), lens.wording(term, self.style.language())))
                }
                _ => {}
            });
        }
        terms
    }

    /// Replaces what the rules could not explain.
    pub(crate) fn explain_guess(&self, text: &str, spans: &mut Vec<Span>, doubts: &mut Vec<String>) {
        let Guess { values, chances, .. } = &self.guess;
        let is_guessed =
            |span: &Span| values.iter().any(|it| it.bytes.start < span.range.end && span.range.start < it.bytes.end);
        let is_unparsed = |span: &Span| self.unparsed.contains(&text[span.range.clone()]) && !is_guessed(span);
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
