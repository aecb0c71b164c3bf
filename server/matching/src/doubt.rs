//! How sure fixed rules may be of a pair, however alike its words: a duplicate needs its differences explained.
//!
//! One writer who adds a word means something by it, as in `Phone 13` and `Phone 13 Pro`. Two writers, who show
//! themselves by another order or spelling, differ in what they mention; then a part number or values must agree.

use smallvec::SmallVec;

use crate::{
    corpus::CODE_HOLDERS,
    evidence::{Evidence, Finding, relative_gap},
    fields::Role,
    rules::{self, VARIANT_SHARE},
    spelling::{FAINT, SLIP},
    text::Sort,
};

/// Ceilings in the lower half of the doubtful band, which is no match, and in its upper half.
const POSSIBLE: f32 = -0.7;
const LIKELY: f32 = 0.1;
/// More words than these are rather a description than the name of a variant.
const MOST_VARIANT_WORDS: usize = 2;
const LONG_TITLE: f32 = 5.0;
/// So many quantities say which thing it is, whatever it is called.
const TELLING_QUANTITIES: f32 = 3.0;
/// Amounts that are nearer than this bear a pair out.
const NEAR_AMOUNTS: f32 = 0.25;

/// `ceiling` is only asked for if it can matter.
pub fn limit(log_odds: f32, ceiling: impl FnOnce() -> Option<f32>) -> f32 {
    (log_odds > POSSIBLE).then(ceiling).flatten().map_or(log_odds, |ceiling| rules::below(ceiling, log_odds))
}

pub fn ceiling(evidence: &Evidence<'_>) -> Option<f32> {
    let (corpus, lone) = (evidence.corpus, lone_words(evidence));
    let [quantities, _] = evidence.tally(|it| it.token.sort == Sort::Quantity && it.token.is_first && !it.is_missing());
    let has_other_code = rules::both_miss_some(evidence.tally(Finding::is_code));
    let has_code = corpus.codes_name_things && rules::identifying_code(evidence) > 0.5;
    if lone.is_empty() && !has_other_code {
        if has_other_repeat(evidence) || !has_code && has_lone_attribute(evidence) {
            return Some(POSSIBLE);
        }
        // `Corp` is short for `Corporation`, but `screw` is not for `screwdriver`.
        return (!has_code && quantities.count == 0.0 && has_short_form(evidence)).then_some(LIKELY);
    }

    let is_reworded = is_reworded(evidence);
    let has_lone_value = has_other_code || lone.iter().any(|it| evidence.text(it).contains(char::is_numeric));
    let has_all_values = !has_lone_value && quantities.count >= TELLING_QUANTITIES;
    if has_code && !has_other_code && (is_reworded || has_code_as_detail(evidence)) || is_reworded && has_all_values {
        return None;
    }
    let is_likely = if corpus.is_one_table() {
        is_reworded && (has_code || !has_lone_value && (quantities.count >= 2.0 || is_careless(evidence, &lone)))
    } else {
        is_reworded || has_code || is_habit_of_source(evidence, &lone)
    };
    Some(if is_likely { LIKELY } else { POSSIBLE })
}

/// A title may name the thing that an accessory is for, but a field of part numbers names the row's own.
fn has_code_as_detail(evidence: &Evidence<'_>) -> bool {
    let is_rare = |it: &Finding| evidence.corpus.count(it.token.word) as f32 <= CODE_HOLDERS;
    let is_shared_code = |it: &Finding| it.token.sort == Sort::Code && it.credit == 1.0 && is_rare(it);
    evidence.tally(|it| it.token.role == Role::Detail && is_shared_code(it)).iter().all(|codes| codes.count > 0.0)
}

/// Whether a long title has one word mistyped and one, which names no variant, left out.
fn is_careless(evidence: &Evidence<'_>, lone: &[&Finding]) -> bool {
    let [title, _] = evidence.tally(|it| it.is_title_word() && !it.is_missing());
    title.count >= LONG_TITLE
        && evidence.findings.iter().flatten().any(|it| it.credit == SLIP)
        && matches!(lone, [word] if evidence.corpus.variant_share(word.token.word) < VARIANT_SHARE)
}

/// Two tables have two writers, of whom one may describe a thing, put its maker first or add a stock number.
fn is_habit_of_source(evidence: &Evidence<'_>, lone: &[&Finding]) -> bool {
    let leading = || evidence.findings.iter().filter_map(|findings| Some(findings.first()?.token.word));
    lone.len() > MOST_VARIANT_WORDS
        || lone.iter().all(|it| leading().any(|word| word == it.token.word) || evidence.is_stock_number(it))
        || evidence.amounts().flatten().any(|amounts| relative_gap(amounts) < NEAR_AMOUNTS)
}

/// Those of either record that the other lacks.
fn lone_words<'a>(evidence: &'a Evidence<'_>) -> SmallVec<[&'a Finding; 8]> {
    evidence.findings.iter().flatten().filter(|it| it.is_compared_word() && it.credit <= FAINT).collect()
}

/// Whether the titles have their common words in another order or spelling.
fn is_reworded(evidence: &Evidence<'_>) -> bool {
    let title = |side: usize| evidence.findings[side].iter().filter(|it| it.is_title_word() && !it.is_optional);
    let common = |side: usize| {
        title(side).map(|it| it.token.word).filter(move |word| title(1 - side).any(|it| it.token.word == *word))
    };
    title(0).chain(title(1)).any(|it| it.credit > FAINT && it.credit < 1.0) || !common(0).eq(common(1))
}

/// As in `NPN/PNP transistor, NPN` and `NPN/PNP transistor, PNP`, which have the same words.
pub fn has_other_repeat(evidence: &Evidence<'_>) -> bool {
    (0..2).all(|side| evidence.lone_repeats(side).next().is_some())
}

fn has_lone_attribute(evidence: &Evidence<'_>) -> bool {
    (0..2).any(|side| evidence.lone_attributes(side).next().is_some())
}

/// Whether a word is only found as part of a much longer one.
fn has_short_form(evidence: &Evidence<'_>) -> bool {
    let [a, b] = evidence.findings.each_ref().map(|findings| {
        let cut =
            findings.iter().filter(|it| it.is_title_word() && !it.is_optional && it.credit != SLIP && it.credit < 1.0);
        cut.map(|it| evidence.text(it).len()).sum::<usize>()
    });
    a.abs_diff(b) > 2
}
