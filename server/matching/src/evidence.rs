//! What speaks for and against a pair, before anything is weighed.

use smallvec::SmallVec;

use crate::{
    conflict::{self, Conflicts},
    corpus::{Corpus, Overlap, Pair},
    fields::Role,
    record::{Record, Token},
    spelling,
    text::Sort,
};

/// The credit of a word that the other record has too, but with a space more or less.
const WRITTEN_APART: f32 = 0.95;

pub struct Evidence<'a> {
    pub corpus: &'a Corpus,
    pub pair: Pair,
    pub overlap: Overlap,
    /// For each record, the tokens of its title and details.
    pub findings: [Findings; 2],
    pub conflicts: Conflicts,
}

/// A token as the other record has it.
#[derive(Clone, Copy)]
pub struct Finding {
    pub token: Token,
    pub weight: f32,
    /// 1 if it has the same, 0 if it has nothing like it.
    pub credit: f32,
}

type Findings = SmallVec<[Finding; 32]>;

impl Finding {
    pub fn is_missing(&self) -> bool {
        self.credit == 0.0
    }

    pub fn is_title_word(&self) -> bool {
        self.token.role == Role::Title && self.token.is_wording()
    }

    pub fn is_code(&self) -> bool {
        self.token.sort == Sort::Code && self.token.is_first
    }
}

/// The sums over some of a record's findings.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: f32,
    pub weight: f32,
    pub found_weight: f32,
    pub heaviest_found: f32,
    pub missing_count: f32,
    pub heaviest_missing: f32,
}

impl Tally {
    /// `None` if there was nothing to find.
    pub fn share(&self) -> Option<f32> {
        (self.count > 0.0).then(|| self.found_weight / self.weight)
    }

    pub fn missing_weight(&self) -> f32 {
        self.weight - self.found_weight
    }
}

impl<'a> Evidence<'a> {
    pub fn new(corpus: &'a Corpus, pair: Pair) -> Self {
        let [a, b] = corpus.records_of(pair);
        let findings = [findings(corpus, a, b), findings(corpus, b, a)];
        Self { corpus, pair, overlap: corpus.overlap(pair), findings, conflicts: conflict::find(corpus, pair) }
    }

    pub fn records(&self) -> [&'a Record; 2] {
        self.corpus.records_of(self.pair)
    }

    pub fn text(&self, finding: &Finding) -> &'a str {
        self.corpus.vocabulary.text(finding.token.word)
    }

    pub fn tally(&self, is_counted: impl Fn(&Finding) -> bool) -> [Tally; 2] {
        self.findings.each_ref().map(|findings| {
            let mut tally = Tally::default();
            for finding in findings.iter().filter(|finding| is_counted(finding)) {
                tally.count += 1.0;
                tally.weight += finding.weight;
                tally.found_weight += finding.weight * finding.credit;
                tally.heaviest_found = tally.heaviest_found.max(finding.weight * finding.credit);
                if finding.is_missing() {
                    tally.missing_count += 1.0;
                    tally.heaviest_missing = tally.heaviest_missing.max(finding.weight);
                }
            }
            tally
        })
    }

    /// For each title, the greatest [`Corpus::variant_share`] among its words that the other record lacks.
    pub fn lone_variants(&self) -> [f32; 2] {
        self.findings.each_ref().map(|findings| {
            let lone = findings.iter().filter(|it| it.is_title_word() && it.is_missing());
            lone.map(|it| self.corpus.variant_share(it.token.word)).fold(0.0, f32::max)
        })
    }

    /// For each field that is an amount, the two values if both are there.
    pub fn amounts(&self) -> impl Iterator<Item = Option<[f32; 2]>> {
        let [a, b] = self.records();
        a.amounts.iter().zip(&b.amounts).map(|(a, b)| Some([(*a)?, (*b)?]))
    }
}

/// 0 for equal amounts, 0.5 if one is twice the other, and at most 1.
pub fn relative_gap([a, b]: [f32; 2]) -> f32 {
    ((a - b).abs() / a.abs().max(b.abs()).max(f32::MIN_POSITIVE)).min(1.0)
}

fn findings(corpus: &Corpus, record: &Record, other: &Record) -> Findings {
    let text = |token: &Token| corpus.vocabulary.text(token.word);
    let spare = other.tokens.iter().filter(|it| it.sort == Sort::Word && it.is_naming() && !record.has(it.word));
    let spare: SmallVec<[&str; 16]> = spare.map(text).collect();
    let credit = |at: usize, token: &Token| match token.sort {
        _ if other.has(token.word) => 1.0,
        Sort::Quantity => f32::from(other.has_quantity(token.word, record)),
        Sort::Code => other.squeezed.find(text(token)).map_or(0.0, |start| of_code(corpus, text(token), start, other)),
        Sort::Word => of_word(corpus, (record, at), other, &spare),
        Sort::Number | Sort::Figure => 0.0,
    };
    let tokens = record.tokens.iter().enumerate().filter(|(_, token)| token.is_naming() && token.sort != Sort::Figure);
    tokens
        .map(|(at, token)| Finding { token: *token, weight: corpus.weight(token.word), credit: credit(at, token) })
        .collect()
}

/// The credit of the word at a place in `record`, which `other` lacks. `spare` are those that only `other` has.
fn of_word(corpus: &Corpus, (record, at): (&Record, usize), other: &Record, spare: &[&str]) -> f32 {
    let word = corpus.vocabulary.text(record.tokens[at].word);
    match other.squeezed.find(word) {
        Some(start) if word.len() >= 4 && word.contains(|sign: char| sign.is_ascii_digit()) => {
            WRITTEN_APART * of_code(corpus, word, start, other)
        }
        // `male` is in `female`, but that is no other way to write it.
        Some(_) if word.len() >= 4 && !spare.iter().any(|spare| spare.contains(word)) => WRITTEN_APART,
        Some(_) if is_glued_to_neighbour(corpus, (record, at), other) => WRITTEN_APART,
        _ => spare.iter().map(|spare| spelling::likeness(word, spare)).fold(0.0, f32::max),
    }
}

/// As either word of `128 GB` is in `128GB`.
fn is_glued_to_neighbour(corpus: &Corpus, (record, at): (&Record, usize), other: &Record) -> bool {
    let (text, own) = (|token: &Token| corpus.vocabulary.text(token.word), &record.tokens[at]);
    let before = record.tokens[..at].iter().rfind(|it| it.is_wording()).map(|before| [before, own]);
    let after = record.tokens[at + 1..].iter().find(|it| it.is_wording()).map(|after| [own, after]);
    before.into_iter().chain(after).any(|[head, tail]| {
        other.wording().any(|it| text(it).strip_prefix(text(head)).is_some_and(|rest| rest.starts_with(text(tail))))
    })
}

/// The credit of a code that stands at `start` in the other's squeezed text. `x100` is only half in `x1000`.
fn of_code(corpus: &Corpus, code: &str, start: usize, other: &Record) -> f32 {
    let is_digit = |at: usize| other.squeezed.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut numbers = code.split(|sign: char| !sign.is_ascii_digit());
    let ends = [(numbers.clone().next(), start.wrapping_sub(1)), (numbers.next_back(), start + code.len())];
    let cuts_number = ends.iter().any(|(number, beside)| {
        let is_whole =
            |number: &str| number.is_empty() || corpus.vocabulary.find(number).is_some_and(|it| other.has(it));
        is_digit(*beside) && !number.is_some_and(is_whole)
    });
    if cuts_number { 0.4 } else { 1.0 }
}
