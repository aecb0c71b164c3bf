//! What speaks for and against a pair, before anything is weighed.

use smallvec::SmallVec;

use crate::{
    conflict::{self, Conflicts},
    corpus::{CODE_HOLDERS, Corpus, Overlap, Pair},
    fields::Role,
    record::{Record, Token, Word},
    spelling::{self, FAINT, SLIP},
    text::Sort,
};

/// The credit of a word that the other record has too, but with a space more or less.
const WRITTEN_APART: f32 = 0.95;
/// A word that so many records have is no slip, unless `SLIPS_APART` times as many have the other.
const USUAL_COUNT: u32 = 3;
const SLIPS_APART: u32 = 10;
/// One writer has them and another does not, and no thing is told from another by them.
const FILLERS: [&str; 4] = ["and", "the", "of", "by"];
/// One may be left out, but one for another makes two firms.
const LEGAL_FORMS: [&str; 5] = ["inc", "corp", "ltd", "llc", "gmbh"];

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
    /// Whether it is a filler, or a detail whose field the other record has left empty.
    pub is_optional: bool,
}

type Findings = SmallVec<[Finding; 32]>;

impl Finding {
    pub fn is_missing(&self) -> bool {
        self.credit == 0.0
    }

    pub fn is_title_word(&self) -> bool {
        self.token.role == Role::Title && self.token.is_wording()
    }

    /// Whether the other record differs by lacking it.
    pub fn is_compared_word(&self) -> bool {
        self.token.is_wording() && self.token.is_first && !self.is_optional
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

    /// Whether it is long, has digits and is rare, and so names no variant that other things come in too.
    pub fn is_stock_number(&self, finding: &Finding) -> bool {
        let (text, holders) = (self.text(finding), self.corpus.count(finding.token.word));
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        finding.token.sort == Sort::Word
            && text.len() >= 5
            && digits >= 3
            && holders as f32 <= CODE_HOLDERS
            && !text.ends_with(char::is_alphabetic)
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

    /// The words that one record repeats, and the other does not.
    pub fn lone_repeats(&self, side: usize) -> impl Iterator<Item = Word> {
        let (own, other) = (self.records()[side], self.records()[1 - side]);
        own.repeated.iter().copied().filter(|word| !other.repeated.contains(word))
    }

    /// The names and values of one record's attributes, where the other lacks the value.
    pub fn lone_attributes(&self, side: usize) -> impl Iterator<Item = (Word, Word)> {
        let (own, other) = (self.records()[side], self.records()[1 - side]);
        own.attributes.iter().copied().filter(move |(_, word)| !other.has(*word) && !other.has_quantity(*word, own))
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
    let is_spare = |word| !record.has(word) || other.repeated.contains(&word) && !record.repeated.contains(&word);
    let spare = other.tokens.iter().filter(|it| it.sort == Sort::Word && it.is_naming() && is_spare(it.word));
    let spare: SmallVec<[&str; 16]> = spare.map(text).collect();
    let is_empty: SmallVec<[bool; 8]> = other.squeezed_fields().map(str::is_empty).collect();
    let is_filler = |word| {
        FILLERS.contains(&word) || LEGAL_FORMS.contains(&word) && !spare.iter().any(|it| LEGAL_FORMS.contains(it))
    };
    let credit = |at: usize, token: &Token| match token.sort {
        _ if other.has(token.word) => 1.0,
        Sort::Quantity => f32::from(other.has_quantity(token.word, record)),
        Sort::Code => other.squeezed.find(text(token)).map_or(0.0, |start| of_code(corpus, text(token), start, other)),
        Sort::Word => of_word(corpus, (record, at), other, &spare),
        Sort::Number | Sort::Figure => 0.0,
    };
    let tokens = record.tokens.iter().enumerate().filter(|(_, token)| token.is_naming() && token.sort != Sort::Figure);
    let findings = tokens.map(|(at, token)| Finding {
        token: *token,
        weight: corpus.weight(token.word),
        credit: credit(at, token),
        is_optional: token.role == Role::Detail && is_empty[usize::from(token.field)] || is_filler(text(token)),
    });
    findings.collect()
}

/// The credit of the word at a place in `record`, which `other` lacks. `spare` are those that `other` has more of.
fn of_word(corpus: &Corpus, (record, at): (&Record, usize), other: &Record, spare: &[&str]) -> f32 {
    let word = corpus.vocabulary.text(record.tokens[at].word);
    match other.squeezed.find(word) {
        Some(start) if word.len() >= 4 && word.contains(|sign: char| sign.is_ascii_digit()) => {
            WRITTEN_APART * of_code(corpus, word, start, other)
        }
        // `male` is in `female`, but that is no other way to write it.
        Some(_) if word.len() >= 4 && !other.wording().any(|it| corpus.vocabulary.text(it.word).contains(word)) => {
            WRITTEN_APART
        }
        Some(_) if is_glued_to_neighbour(corpus, (record, at), other) => WRITTEN_APART,
        _ => spare.iter().map(|spare| likeness(corpus, word, spare)).fold(0.0, f32::max),
    }
}

/// Two words that look alike are not one if the tables use both freely, or if one is a compound of the other.
fn likeness(corpus: &Corpus, one: &str, other: &str) -> f32 {
    let likeness = spelling::likeness(one, other);
    if likeness <= FAINT {
        return likeness;
    }
    let known = |text: &str| corpus.vocabulary.find(text).filter(|word| corpus.is_in_both_tables(*word));
    let [a, b] = [one, other].map(|text| known(text).map_or(0, |word| corpus.count(word)));
    let are_both_usual = likeness == SLIP && a.min(b) >= USUAL_COUNT && a.max(b) < SLIPS_APART * a.min(b);
    let rest = one.strip_prefix(other).or_else(|| other.strip_prefix(one));
    let is_compound = a.min(b) > 0 && rest.is_some_and(|rest| rest.len() > 2 && known(rest).is_some());
    if are_both_usual || is_compound { FAINT } else { likeness }
}

/// As either word of `128 GB` is in `128GB`, and the `b` of `QX-470/b` in `qx470b`.
fn is_glued_to_neighbour(corpus: &Corpus, (record, at): (&Record, usize), other: &Record) -> bool {
    let (text, own) = (|token: &Token| corpus.vocabulary.text(token.word), &record.tokens[at]);
    let before = record.tokens[..at].iter().rfind(|it| it.is_wording()).map(|before| [before, own]);
    let after = record.tokens[at + 1..].iter().find(|it| it.is_wording()).map(|after| [own, after]);
    before.into_iter().chain(after).any(|[head, tail]| {
        let (head, tail) = (text(head), text(tail));
        other.wording().map(text).any(|glued| {
            glued.strip_prefix(head).is_some_and(|rest| rest.starts_with(tail))
                || glued.strip_suffix(tail).is_some_and(|rest| rest.ends_with(head))
        })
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
