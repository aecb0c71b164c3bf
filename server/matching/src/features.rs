//! A pair as the numbers that a model's trees ask about. A change to them needs a new format of the model file.

use crate::{
    candidates::Candidates,
    conflict,
    evidence::{Evidence, Finding, Tally, relative_gap},
    fields::Role,
    lexicon::{self, Cue, WordWeights},
    record::Record,
    rules, spelling,
    text::Sort,
};

/// Stands for a value that a pair does not have. It is below all others, so that a tree can set it apart.
pub const ABSENT: f32 = -100.0;

/// The trees start from these shares of what the rules and the words say. With all of the rules, they spend much of
/// their strength on undoing the ceilings.
const RULES_SHARE: f32 = 0.4;
const WORDS_SHARE: f32 = 0.7;

/// All that a model needs to know of a pair, and that does not depend on the model.
#[derive(Default)]
pub struct Inputs {
    pub by_rules: f32,
    pub cues: Vec<Cue>,
    features: Features,
}

impl Inputs {
    pub fn new(evidence: &Evidence<'_>, candidates: &Candidates) -> Self {
        let mut features = Features(Vec::with_capacity(160));
        features.add_words(evidence);
        features.add_codes(evidence);
        features.add_values(evidence);
        features.add_fields(evidence);
        features.add_competition(evidence, candidates);
        Self { by_rules: rules::log_odds(evidence), cues: lexicon::cues(evidence), features }
    }

    /// All features, and the log-odds that the trees correct.
    pub fn completed(&self, word_weights: &WordWeights) -> (Vec<f32>, f32) {
        let [by_words, worst_word] = word_weights.features(&self.cues);
        let features = [&self.features.0[..], &[self.by_rules, by_words, worst_word]].concat();
        (features, RULES_SHARE * self.by_rules + WORDS_SHARE * by_words)
    }
}

#[derive(Default)]
struct Features(Vec<f32>);

impl Features {
    fn add(&mut self, values: impl IntoIterator<Item = f32>) {
        self.0.extend(values);
    }

    /// Each record's value, since two sources differ in their habits; and the two sorted, which trees cannot do.
    fn add_both(&mut self, [a, b]: [f32; 2]) {
        self.add([a, b, a.min(b), a.max(b)]);
    }

    fn add_words(&mut self, evidence: &Evidence<'_>) {
        let (corpus, overlap, [a, b]) = (evidence.corpus, evidence.overlap, evidence.records());
        self.add([overlap.cosine, overlap.title_cosine]);
        self.add_both(overlap.titles_found);

        let titles = evidence.tally(Finding::is_title_word);
        self.add_both(titles.map(share));
        self.add_both(titles.map(|tally| tally.heaviest_missing));
        self.add_both(titles.map(|tally| tally.missing_count));
        self.add(titles.iter().flat_map(|tally| [tally.count, tally.missing_weight()]));
        self.add([titles[0].found_weight.min(titles[1].found_weight), titles[0].heaviest_found]);

        self.add_both(evidence.lone_variants());

        let telling = evidence.tally(|it| it.is_title_word() && corpus.is_in_both_tables(it.token.word));
        self.add_both(telling.map(|tally| tally.missing_weight()));
        self.add(telling.iter().flat_map(|tally| [share(*tally), tally.heaviest_missing]));

        self.add([(a, b), (b, a)].map(|(record, other)| share_of_all_words(evidence, record, other)));
        self.add(evidence.findings.iter().flat_map(|findings| {
            let title = || findings.iter().filter(|it| it.is_title_word());
            // A title starts with what matters most.
            let (found, all) = title().zip(1..).fold((0.0, 1e-6), |(found, all), (finding, place)| {
                (found + finding.credit / place as f32, all + 1.0 / place as f32)
            });
            [found / all, title().next().map_or(ABSENT, |first| first.credit)]
        }));
    }

    fn add_codes(&mut self, evidence: &Evidence<'_>) {
        let codes = evidence.tally(Finding::is_code);
        self.add_both(codes.map(share));
        self.add_both(codes.map(|tally| tally.heaviest_missing));
        let found = evidence.findings.iter().flatten().filter(|it| it.is_code() && !it.is_missing());
        let longest = found.map(|code| evidence.text(code).len()).max().unwrap_or(0);
        self.add([codes[0].heaviest_found.max(codes[1].heaviest_found), longest as f32]);

        // Two codes that nearly agree are one with a suffix, or else two models of one series.
        let mut nearest = [ABSENT; 5];
        let each = |side: usize| evidence.findings[side].iter().filter(|it| it.is_code()).take(6);
        for (one, other) in each(0).flat_map(|one| each(1).map(move |other| (one, other))) {
            if !one.is_missing() && !other.is_missing() {
                continue;
            }
            let [one, other] = [one, other].map(|code| evidence.text(code).as_bytes());
            let (common, short) = (spelling::common_length(one, other) as f32, one.len().min(other.len()) as f32);
            let likeness = 2.0 * common / (one.len() + other.len()) as f32;
            if likeness > nearest[0] {
                let digits = |code: &[u8]| code.iter().copied().filter(u8::is_ascii_digit).collect::<Vec<_>>();
                let start = spelling::shared_ends(one, other).0 as f32;
                nearest =
                    [likeness, common / short, short - common, start / short, f32::from(digits(one) == digits(other))];
            }
        }
        self.add(nearest);
    }

    fn add_values(&mut self, evidence: &Evidence<'_>) {
        let numbers = evidence.tally(|it| it.token.sort == Sort::Number && it.token.role == Role::Title);
        self.add_both(numbers.map(share));
        self.add_both(numbers.map(|tally| tally.missing_count));
        self.add([numbers[0].heaviest_found.max(numbers[1].heaviest_found)]);
        self.add(evidence.tally(|it| it.token.sort == Sort::Quantity).map(share));
        let decisive = evidence.conflicts.iter().filter(|conflict| conflict.is_decisive).count();
        let attributes = conflict::shared_attributes(evidence.records()).count();
        self.add([decisive, evidence.conflicts.len(), attributes].map(|count| count as f32));
        for amounts in evidence.amounts() {
            self.add(amounts.map_or([ABSENT; 4], |[a, b]| {
                let gap = relative_gap([a, b]);
                [gap, gap.copysign(a - b), (a - b).abs(), a.min(b).max(ABSENT)]
            }));
        }
    }

    fn add_fields(&mut self, evidence: &Evidence<'_>) {
        let [a, b] = evidence.records();
        let cells = a.squeezed_fields().zip(b.squeezed_fields());
        for (field, (role, (one, other))) in evidence.corpus.roles.iter().zip(cells).enumerate() {
            if *role != Role::Detail {
                continue;
            }
            self.add(evidence.tally(|it| it.token.is_wording() && usize::from(it.token.field) == field).map(share));
            let within = |cell: &str, record: &Record| match cell {
                "" => ABSENT,
                _ => f32::from(record.squeezed.contains(cell)) * cell.len().min(8) as f32,
            };
            self.add_both([within(one, b), within(other, a)]);
            let common = spelling::common_length(one.as_bytes(), other.as_bytes()) as f32;
            let [short, long] = [one.len().min(other.len()), one.len().max(other.len())].map(|it| it.min(64) as f32);
            self.add(if short == 0.0 { [ABSENT; 2] } else { [common / short, common / long] });
        }
    }

    fn add_competition(&mut self, evidence: &Evidence<'_>, candidates: &Candidates) {
        let ([a, b], similarity) = (evidence.pair, evidence.overlap.similarity());
        let rivals = [candidates.rivals(a, b), candidates.rivals(b, a)];
        self.add_both(rivals.clone().map(|mut rivals| similarity - rivals.next().map_or(0.0, |it| it.similarity)));
        self.add_both(rivals.clone().map(|rivals| rivals.filter(|it| it.similarity > similarity).count() as f32));

        // A word matters if the counterpart lacks it though a rival has it, or has it though the rivals lack it.
        let [of_a, of_b] = [0, 1].map(|side| {
            let nearest = rivals[side].clone().take(4).map(|it| &evidence.corpus.records[it.record as usize]);
            let words = evidence.findings[side].iter().filter(|it| it.is_title_word() || it.is_code());
            words.fold([0.0; 2], |[missed, singled_out], finding| {
                match (finding.is_missing(), nearest.clone().any(|rival| rival.has(finding.token.word))) {
                    (true, true) => [missed + finding.weight, singled_out],
                    (false, false) => [missed, singled_out + finding.weight * finding.credit],
                    _ => [missed, singled_out],
                }
            })
        });
        self.add_both([of_a[0], of_b[0]]);
        self.add_both([of_a[1], of_b[1]]);
    }
}

fn share(tally: Tally) -> f32 {
    tally.share().unwrap_or(ABSENT)
}

/// With those of its prose.
fn share_of_all_words(evidence: &Evidence<'_>, record: &Record, other: &Record) -> f32 {
    let (found, all) = record.wording().filter(|token| token.is_first).fold((0.0, 1e-6), |(found, all), token| {
        let weight = evidence.corpus.weight(token.word);
        (found + weight * f32::from(other.has(token.word)), all + weight)
    });
    found / all
}
