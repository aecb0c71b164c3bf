//! Values that cannot both be true of one thing, however alike the words around them.

use lenswork_lens::Kind;
use smallvec::SmallVec;

use crate::{
    corpus::{Corpus, Pair},
    record::{Record, Token, Word},
    text::Sort,
};

/// In more words than these, a quantity may as well be that of a part, a package or an accessory.
const MOST_PLAIN_WORDS: usize = 30;

/// Each record has a value of one subject that the other lacks.
#[derive(Clone, Copy)]
pub struct Conflict {
    subject: Subject,
    pub values: [Word; 2],
    /// Whether it rules a match out, unless a model has learned better. Otherwise it only speaks against one.
    pub is_decisive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Quantity(Kind),
    Attribute(Word),
}

impl Conflict {
    pub fn subject(&self, corpus: &Corpus) -> String {
        match self.subject {
            Subject::Quantity(Kind::TemperatureCoefficient) => "temperature coefficient".to_owned(),
            Subject::Quantity(Kind::LuminousIntensity) => "luminous intensity".to_owned(),
            Subject::Quantity(kind) => format!("{kind:?}").to_lowercase(),
            Subject::Attribute(name) => corpus.vocabulary.text(name).to_owned(),
        }
    }

    pub fn is_of_attribute(&self) -> bool {
        matches!(self.subject, Subject::Attribute(_))
    }

    /// `tolerated` are the subjects on which a model has seen true matches differ.
    pub fn rules_out(&self, corpus: &Corpus, tolerated: &[String]) -> bool {
        let is_firm = matches!(self.subject, Subject::Quantity(kind) if is_defining(kind));
        self.is_decisive && (is_firm || tolerated.is_empty() || !tolerated.contains(&self.subject(corpus)))
    }
}

/// Such a value is what the part is for, so no wording and no model can make up for it.
fn is_defining(kind: Kind) -> bool {
    matches!(kind, Kind::Resistance | Kind::Capacitance | Kind::Inductance)
}

pub type Conflicts = SmallVec<[Conflict; 2]>;

/// At most one for each subject.
pub fn find(corpus: &Corpus, pair: Pair) -> Conflicts {
    let (records, mut conflicts) = (corpus.records_of(pair), Conflicts::new());
    of_attributes(corpus, records, &mut conflicts);
    of_quantities(records, &mut conflicts);
    conflicts
}

fn of_quantities([a, b]: [&Record; 2], conflicts: &mut Conflicts) {
    if a.meanings.is_empty() || b.meanings.is_empty() {
        return;
    }
    let lone = |record: &Record, other: &Record| -> SmallVec<[(Word, bool); 8]> {
        let is_plain = |token: &Token| {
            token.is_naming() || record.wording().filter(|it| it.field == token.field).count() <= MOST_PLAIN_WORDS
        };
        let quantities = record.tokens.iter().filter(|token| token.sort == Sort::Quantity && token.is_first);
        quantities.filter(|it| !other.has_quantity(it.word, record)).map(|it| (it.word, is_plain(it))).collect()
    };
    let of_b = lone(b, a);
    for (one, is_plain) in lone(a, b) {
        for &(other, other_is_plain) in &of_b {
            let mut kinds = a.meanings_of(one).map(|meaning| meaning.kind);
            let Some(kind) = kinds.find(|kind| b.meanings_of(other).any(|meaning| meaning.kind == *kind)) else {
                continue;
            };
            let is_decisive = is_plain && other_is_plain || is_defining(kind);
            let conflict = Conflict { subject: Subject::Quantity(kind), values: [one, other], is_decisive };
            match conflicts.iter_mut().find(|known| known.subject == conflict.subject) {
                Some(known) if is_decisive && !known.is_decisive => *known = conflict,
                Some(_) => {}
                None => conflicts.push(conflict),
            }
        }
    }
}

/// One attribute's words in one record.
type Values<'a> = &'a [(Word, Word)];

/// The values of each attribute that both records have.
pub fn shared_attributes([a, b]: [&Record; 2]) -> impl Iterator<Item = [Values<'_>; 2]> {
    fn each(record: &Record) -> impl Iterator<Item = Values<'_>> {
        record.attributes.chunk_by(|one, next| one.0 == next.0)
    }
    each(a).filter_map(move |own| Some([own, each(b).find(|other| other[0].0 == own[0].0)?]))
}

fn of_attributes(corpus: &Corpus, [a, b]: [&Record; 2], conflicts: &mut Conflicts) {
    let agree = |one: Word, other: Word| {
        one == other || a.meanings_of(one).any(|own| b.meanings_of(other).any(|meaning| own.agrees_with(meaning)))
    };
    for [of_a, of_b] in shared_attributes([a, b]) {
        let one = of_a.iter().find(|(_, one)| !of_b.iter().any(|(_, other)| agree(*one, *other)));
        let other = of_b.iter().find(|(_, other)| !of_a.iter().any(|(_, one)| agree(*one, *other)));
        if let (Some(&(name, one)), Some(&(_, other))) = (one, other) {
            // Two words may be synonyms, but `0603` is not `0805`.
            let is_decisive = [one, other].iter().all(|it| corpus.vocabulary.text(*it).contains(char::is_numeric));
            conflicts.push(Conflict { subject: Subject::Attribute(name), values: [one, other], is_decisive });
        }
    }
}
